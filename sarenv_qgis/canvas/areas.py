"""No-fly zones, hazards and segments are layers of the project, which the user draws or opens from a file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import geopandas as gpd
import shapely
from qgis.core import QgsGeometry, QgsProject, QgsVectorLayer, QgsVectorLayerUtils

from ...core.jobs.live_setup import zone_layers
from ...core.reports import styles
from ...core.values.errors import OutputError
from ...core.values.feedback import Feedback
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import Records, from_frame, place_in_layer
from ...processing_provider.runtime.styling import apply_style
from . import project_files, project_layers

MULTI_TYPES = ("MultiPoint", "MultiLineString", "MultiPolygon")
"""Shapes of the dimensions 0, 1 and 2 go into layers of these types."""


def add_area(polygon: shapely.Polygon, role: str, title: str, style: str) -> QgsVectorLayer:
    """Add a polygon in degrees to the layer of this role, which is made if need be. Areas are named A, B and so on."""
    layer = next(iter(project_layers.with_role(role)), None)
    if layer is None:
        file = project_files.vector_file(Records({"name": "O"}, [], [], "EPSG:4326", "Polygon"))
        layer = project_layers.add(file, title, role, style)
    laps, letter = divmod(layer.featureCount(), 26)
    name = chr(ord("A") + letter) + (str(laps + 1) if laps else "")
    add_shape(layer, polygon, {"name": name})
    return layer


def add_shape(layer: QgsVectorLayer, shape: shapely.Geometry, cells: Mapping[str, object]) -> None:
    """Add a feature to a layer, and switch that on. The edit is saved, unless the user is editing the layer."""
    attributes = {layer.fields().indexOf(name): cell for name, cell in cells.items()}
    was_editable = layer.isEditable()
    layer.startEditing()
    is_added = layer.addFeature(QgsVectorLayerUtils.createFeature(layer, QgsGeometry.fromWkt(shape.wkt), attributes))
    if not is_added or not (was_editable or layer.commitChanges()):
        raise OutputError(tr("Nothing can be added to “{}”. Check that its file can be written.").format(layer.name()))
    project_layers.show(layer)
    layer.triggerRepaint()


def remove_last_shape(layer: QgsVectorLayer) -> None:
    """Remove the shape that was drawn last."""
    if ids := sorted(layer.allFeatureIds(), key=place_in_layer):
        was_editable = layer.isEditable()
        layer.startEditing()
        layer.deleteFeature(ids[-1])
        if not was_editable:
            layer.commitChanges()
        layer.triggerRepaint()


def zone_records(path: Path, feedback: Feedback) -> list[Records]:
    """Return a file's zones, with a layer for each type of shape."""
    return records_by_type(zone_layers(path, feedback))


def records_by_type(layers: Sequence[tuple[gpd.GeoDataFrame, int]]) -> list[Records]:
    """Return the records of frames, of which each comes with the dimension of its shapes."""
    return [from_frame(frame, MULTI_TYPES[dimension]) for frame, dimension in layers]


def add_as_layers(name: str, layers: list[Records]) -> list[str]:
    """Add the layers to the top of the project as the user's own, to edit or filter, and return their ids."""
    added = []
    for records in layers:
        layer = QgsVectorLayer(project_files.vector_file(records), name)
        if records.geometry_type == "MultiPolygon":
            apply_style(layer, styles.published_zones())
        QgsProject.instance().layerTreeRoot().insertLayer(0, QgsProject.instance().addMapLayer(layer, False))
        added.append(layer.id())
    return added
