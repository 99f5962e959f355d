"""The dock's map and the sheets' maps make these layers alike."""

from __future__ import annotations

from collections.abc import Collection

import geopandas as gpd
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeedback,
    QgsMapLayer,
    QgsMemoryProviderUtils,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ..core import Scenario
from ..core.jobs import live_maps
from ..core.jobs.hazards import hazard_layers
from ..core.values.errors import OutputError
from .resources import tr
from .runtime.layers import Records, from_frame, qgis_fields, write_records
from .runtime.styling import apply_style


def styled_layer(source: str | Records, name: str, style: str) -> QgsMapLayer:
    """Return a file, or records in memory, as a layer with this style that is in no project."""
    if isinstance(source, Records):
        layer = _in_memory(source, name)
    else:
        layer = QgsRasterLayer(source, name) if source.endswith(".tif") else QgsVectorLayer(source, name)
    if not layer.isValid():
        raise OutputError(f"QGIS cannot open the layer “{name}”. Check that the disk has room.")
    apply_style(layer, style)
    return layer


def _in_memory(records: Records, name: str) -> QgsVectorLayer:
    """Return the records as a read-only layer that is in no project."""
    kind, crs = getattr(Qgis.WkbType, records.geometry_type), QgsCoordinateReferenceSystem(records.crs)
    layer = QgsMemoryProviderUtils.createMemoryLayer(name, qgis_fields(records), kind, crs)
    write_records(records, layer.dataProvider(), QgsFeedback())
    layer.setReadOnly(True)
    return layer


def hazard_records(scenario: Scenario) -> list[tuple[Records, str, str]]:
    """Return the records, the title and the style of each layer of hazards that holds something, the lowest first."""
    titles = (tr("Landing places"), tr("Wires"), tr("Masts, peaks and helipads"))
    layers = zip(
        hazard_layers(scenario).values(), titles, ("MultiPolygon", "MultiLineString", "MultiPoint"), strict=True
    )
    return [(from_frame(frame, kind), title, style) for (frame, style), title, kind in layers if len(frame)]


def direction_arrow(scenario: Scenario) -> gpd.GeoDataFrame | None:
    """Return a labelled line from the IPP, if a direction of travel is known."""
    return live_maps.direction_arrow(scenario, tr("heading {}°"))


def drop_categories(layer: QgsVectorLayer, values: Collection[str]) -> None:
    """Take these values out of a layer's style, and so out of its legend."""
    for value in values:
        layer.renderer().deleteCategory(layer.renderer().categoryIndexForValue(value))
    layer.emitStyleChanged()
    layer.legendChanged.emit()
