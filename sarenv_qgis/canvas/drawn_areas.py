"""The dock's own layers of no-fly zones and of segments, which the user draws into."""

from __future__ import annotations

import shapely
from qgis.core import QgsGeometry, QgsVectorLayer, QgsVectorLayerUtils

from ...core.geo.projection import WGS84
from ...core.values.errors import OutputError
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import Records, place_in_layer
from . import project_files, project_layers


def add_area(polygon: shapely.Polygon, role: str, title: str, style: str) -> QgsVectorLayer:
    """Add a polygon in degrees to the layer of this role, which is made if need be. Areas are named A, B and so on."""
    layer = next(iter(project_layers.with_role(role)), None)
    if layer is None:
        file = project_files.vector_file(Records({"name": "O"}, [], [], WGS84, "Polygon"))
        layer = project_layers.add(file, title, role, style)
    laps, letter = divmod(layer.featureCount(), 26)
    name = chr(ord("A") + letter) + (str(laps + 1) if laps else "")
    cells = {layer.fields().indexOf("name"): name}
    was_editable = layer.isEditable()
    layer.startEditing()
    is_added = layer.addFeature(QgsVectorLayerUtils.createFeature(layer, QgsGeometry.fromWkt(polygon.wkt), cells))
    if not is_added or not (was_editable or layer.commitChanges()):
        raise OutputError(tr("The area cannot be added to “{}”. Check that its file can be written.").format(title))
    project_layers.show(layer)
    layer.triggerRepaint()
    return layer


def remove_last_area(layer: QgsVectorLayer) -> None:
    """The one that was drawn last."""
    if ids := sorted(layer.allFeatureIds(), key=place_in_layer):
        was_editable = layer.isEditable()
        layer.startEditing()
        layer.deleteFeature(ids[-1])
        if not was_editable:
            layer.commitChanges()
        layer.triggerRepaint()
