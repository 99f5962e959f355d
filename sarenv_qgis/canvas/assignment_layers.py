"""The period's assignments are a layer of polygons, which the user may redraw."""

from __future__ import annotations

from hashlib import sha256

import geopandas as gpd
import shapely
from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsVectorLayer

from ...core.reports import styles
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import from_frame
from ..incident import records_of
from . import periods, project_files
from .map_tools import transform

_AS_SUGGESTED = "qsarenv/as suggested"
_FIGURES = ("area_km2", "walk_in_min", "poa", "planned_pod", "pos")


def add_assignments(assignments: gpd.GeoDataFrame, period: int) -> QgsVectorLayer:
    are_routes = not assignments.area.any()
    file = project_files.vector_file(from_frame(assignments, "MultiLineString" if are_routes else "MultiPolygon"))
    style = styles.assignments(assignments["drone"], are_routes)
    return periods.add(file, tr("Assignments"), "assignments", style, period)


def mark_as_suggested(layer: QgsVectorLayer) -> None:
    layer.setCustomProperty(_AS_SUGGESTED, digest(layer))


def is_as_suggested(layer: QgsVectorLayer) -> bool:
    """Return whether nothing was done to the assignments since they were suggested, so that others may follow."""
    return bool(layer.customProperty(_AS_SUGGESTED) == digest(layer) and not layer.isEditable())


def digest(layer: QgsVectorLayer) -> str:
    """Return a text that changes with a layer's shapes and cells, but not with the figures that follow from those."""
    records = records_of(layer)
    columns = [at for at, name in enumerate(records.fields) if name not in _FIGURES]
    return sha256(repr([records.wkb, [[row[at] for at in columns] for row in records.rows]]).encode()).hexdigest()


def write_figures(layer: QgsVectorLayer, assignments: gpd.GeoDataFrame) -> None:
    """Put the figures that the shapes now have into the layer's file. That is no edit of the user's."""
    ids = records_of(layer).ids
    if layer.isEditable() or len(ids) != len(assignments):
        return
    columns = [layer.fields().indexOf(name) for name in _FIGURES]
    rows = from_frame(assignments[list(_FIGURES)], "NoGeometry").rows
    cells = {key: dict(zip(columns, row, strict=True)) for key, row in zip(ids, rows, strict=True)}
    layer.dataProvider().changeAttributeValues(cells)


def in_layer(polygon: shapely.Polygon, layer: QgsVectorLayer) -> QgsGeometry:
    """Return a polygon in degrees as a shape for the layer."""
    shape = QgsGeometry.fromWkt(polygon.wkt)
    shape.transform(transform(QgsCoordinateReferenceSystem("EPSG:4326"), layer.crs()))
    shape.convertToMultiType()
    return shape
