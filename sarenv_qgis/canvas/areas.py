"""No-fly zones and segments are layers of the project, which the user draws or opens from a file."""

from __future__ import annotations

from pathlib import Path

import geopandas as gpd
import shapely
from qgis.core import QgsGeometry, QgsProject, QgsVectorLayer, QgsVectorLayerUtils

from ...core.files.zones.reading import read_zones
from ...core.flight.zone_layers import zone_shapes
from ...core.geo.projection import WGS84
from ...core.reports import styles
from ...core.values.errors import OutputError
from ...core.values.feedback import Feedback
from ...processing_provider.parameters.zone_sources import zone_source
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import Records, from_frame, place_in_layer, to_frame
from ...processing_provider.runtime.styling import apply_style
from . import project_files, project_layers

_TYPES = ("MultiPoint", "MultiLineString", "MultiPolygon")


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


def zone_records(path: Path, feedback: Feedback) -> list[Records]:
    """Return a file's zones, with a layer for each type of shape."""
    return [records for frame in read_zones(path, [], feedback) for records in _by_type(frame)]


def zones_for_algorithm(layer: QgsVectorLayer) -> list[QgsVectorLayer | str]:
    """Return copies of a layer's zones, or its source where the file holds more than QGIS shows, or both."""
    source = zone_source(layer)
    shown = _by_type(to_frame(source.records)) if source.records and source.records.rows else []
    copies = [project_layers.in_memory(records, layer.name()) for records in shown]
    return [*copies, layer.source()] if source.file else [*copies]


def _by_type(zones: gpd.GeoDataFrame) -> list[Records]:
    """Return the points, the lines and the polygons apart, as QGIS's layers hold them."""
    shapes = zone_shapes(zones)
    # A file in SQLite has no two fields that differ only in their letter case.
    shapes = shapes.loc[:, ~shapes.columns.str.lower().duplicated(keep="last")]
    by_dimension = shapes.groupby(shapely.get_dimensions(shapes.geometry.to_numpy()))
    return [from_frame(alike, _TYPES[dimension]) for dimension, alike in by_dimension]


def add_zone_layers(name: str, layers: list[Records]) -> list[str]:
    """Add the layers to the top of the project as the user's own, to edit or filter, and return their ids."""
    added = []
    for records in layers:
        layer = QgsVectorLayer(project_files.vector_file(records), name)
        if records.geometry_type == "MultiPolygon":
            apply_style(layer, styles.published_zones())
        QgsProject.instance().layerTreeRoot().insertLayer(0, QgsProject.instance().addMapLayer(layer, False))
        added.append(layer.id())
    return added
