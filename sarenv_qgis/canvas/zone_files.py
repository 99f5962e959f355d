"""Files of no-fly zones as layers of the project, with their circles, heights and names."""

from __future__ import annotations

from pathlib import Path

import geopandas as gpd
import shapely
from qgis.core import QgsProject, QgsVectorLayer

from ...core.files.zones.reading import read_zones
from ...core.flight.zone_layers import zone_shapes
from ...core.reports import styles
from ...core.values.feedback import Feedback
from ...processing_provider.parameters.zone_sources import zone_source
from ...processing_provider.runtime.layers import Records, from_frame, to_frame
from ...processing_provider.runtime.styling import apply_style
from . import project_files, project_layers

_TYPES = ("MultiPoint", "MultiLineString", "MultiPolygon")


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
