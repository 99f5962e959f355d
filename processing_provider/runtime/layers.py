"""QGIS's layers become data frames and back, by way of plain records that may cross threads."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import geopandas as gpd
import pandas as pd
import shapely
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureIterator,
    QgsFeatureSink,
    QgsFeedback,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsVariantUtils,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QMetaType, Qt, QTime

from ...core.jobs.layers import check_crs
from ...core.values.errors import CancelledError, OutputError

_FIELD_TYPES = {
    "b": QMetaType.Type.Bool,
    "i": QMetaType.Type.LongLong,
    "u": QMetaType.Type.LongLong,
    "f": QMetaType.Type.Double,
}


@dataclass(frozen=True)
class Records:
    """Records are a layer's contents in plain Python.

    `fields` gives each name with its numpy kind. `wkb` is None in a table.
    """

    fields: dict[str, str]
    rows: list[list[Any]]
    wkb: list[bytes | None] | None
    crs: str | None
    geometry_type: str = "NoGeometry"
    ids: list[int] = field(default_factory=list)


def crs_text(crs: QgsCoordinateReferenceSystem) -> str | None:
    """Return a CRS as pyproj reads it, or None if it is not valid."""
    if not crs.isValid():
        return None
    return str(crs.authid() if crs.authid().startswith("EPSG:") else crs.toWkt(Qgis.CrsWktVariant.Preferred))


def read_records(
    features: QgsFeatureIterator, fields: QgsFields, crs: QgsCoordinateReferenceSystem, feedback: QgsFeedback
) -> Records:
    """Return the features as records, in the layer's order. Call it on QGIS's thread."""
    records: list[tuple[Any, ...]] = []
    keeps_z = "height_reference" in fields.names()  # the heights of an imported mission
    for feature in features:
        if feedback.isCanceled():
            raise CancelledError("Cancelled.")
        cells = [_plain(value) for value in feature.attributes()]
        records.append((feature.id(), cells, _plain_wkb(feature.geometry(), keeps_z)))
    records.sort(key=lambda record: place_in_layer(record[0]))
    names = dict.fromkeys(fields.names(), "O")
    ids, rows, wkb = ([record[at] for record in records] for at in range(3))
    return Records(names, rows, wkb, crs_text(crs), ids=ids)


def place_in_layer(feature_id: int) -> tuple[bool, int]:
    """Return a key that sorts saved features first, and then the unsaved ones as they were drawn."""
    return feature_id < 0, abs(feature_id)


def _plain(value: Any) -> Any:
    """Return a field's value as one of Python's own types, with a date or a time as ISO text."""
    if isinstance(value, str | int | float):
        return value
    if QgsVariantUtils.isNull(value):
        return None
    return value.toString(Qt.DateFormat.ISODate) if isinstance(value, QDate | QDateTime | QTime) else str(value)


def _plain_wkb(geometry: QgsGeometry, keeps_z: bool) -> bytes | None:
    """Return a geometry as WKB with straight segments and no measures, or None if there is none."""
    if geometry.isNull():
        return None
    geometry.convertToStraightSegment()
    if not keeps_z:
        geometry.get().dropZValue()
    geometry.get().dropMValue()
    return bytes(geometry.asWkb())


def to_frame(records: Records) -> gpd.GeoDataFrame:
    """Return records as a frame. Geometries that GEOS cannot hold, such as a line of one vertex, become None."""
    table = pd.DataFrame(records.rows, columns=list(records.fields)).drop(columns="geometry", errors="ignore")
    geometry = shapely.from_wkb(pd.Series(records.wkb, dtype=object).to_numpy(), on_invalid="ignore")
    frame = gpd.GeoDataFrame(table, geometry=geometry, crs=records.crs)
    check_crs(frame)
    return frame


def from_frame(frame: pd.DataFrame, geometry_type: str) -> Records:
    """Return a frame as records. `geometry_type` is a name in `Qgis.WkbType`."""
    spatial = isinstance(frame, gpd.GeoDataFrame)
    table = pd.DataFrame(frame.drop(columns=frame.geometry.name)) if spatial else frame
    rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    return Records(
        {str(name): dtype.kind for name, dtype in table.dtypes.items()},
        rows,
        shapely.to_wkb(frame.geometry.to_numpy(), flavor="iso").tolist() if spatial else None,
        frame.crs.to_string() if spatial else None,
        geometry_type,
    )


def qgis_fields(records: Records, text_length: int = 0) -> QgsFields:
    """Return the fields of records for QGIS. A `text_length` of 0 leaves that length to the format."""
    fields = QgsFields()
    for name, kind in records.fields.items():
        field = QgsField(name, _FIELD_TYPES.get(kind, QMetaType.Type.QString))
        if kind not in _FIELD_TYPES:
            field.setLength(text_length)
        fields.append(field)
    return fields


def write_records(records: Records, sink: QgsFeatureSink, feedback: QgsFeedback) -> None:
    """Write records to a sink. Call it on QGIS's thread."""
    fields = qgis_fields(records)
    for index, row in enumerate(records.rows):
        if feedback.isCanceled():
            raise CancelledError("Cancelled.")
        feature = QgsFeature(fields)
        feature.setAttributes(row)
        if records.wkb is not None and records.wkb[index] is not None:
            geometry = QgsGeometry()
            geometry.fromWkb(records.wkb[index])
            if records.geometry_type.startswith("Multi"):
                geometry.convertToMultiType()
            feature.setGeometry(geometry)
        if not sink.addFeature(feature, QgsFeatureSink.Flag.FastInsert):
            raise OutputError(
                f"Cannot write a feature: {sink.lastError()} Check the format, and that the disk has room."
            )
    if not sink.flushBuffer():
        raise OutputError(f"Cannot finish the layer: {sink.lastError()} Check that the disk has room.")
