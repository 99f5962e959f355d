"""A table gives each row a place, in the columns “lat” and “lon”, “position” or “wkt”."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely

from ...geo.positions import parse_ping
from ...geo.projection import WGS84
from ...values.errors import InputError
from ...values.feedback import SILENT, Feedback
from ...values.position import Position
from ..vectors.vector import geometry_types
from .tables import Row, Table, read_table

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".ods")
PLACE_KEYS = {
    "lat": ("lat", "latitude"),
    "lon": ("lon", "lng", "long", "longitude"),
    "position": ("position", "aml"),
    "wkt": ("wkt", "geometry"),
}
_EXPECTED = "the columns “lat” and “lon”, or “position”, or “wkt”"
_MOST_ROWS = 100_000


def read_places(path: Path, feedback: Feedback, most_rows: int) -> Table:
    """Return a table that has the columns of a place."""
    return read_table(path, _has_places, _EXPECTED, feedback, most_rows=most_rows)


def is_plain_table(path: Path) -> bool:
    """Return whether a file is a table in which GDAL finds no shapes."""
    if path.suffix.lower() not in TABLE_SUFFIXES:
        return False
    return path.suffix.lower() != ".csv" or not any(geometry_types(path).values())


def layer_of_places(path: Path) -> gpd.GeoDataFrame:
    """Return a table as a layer in WGS 84, with its other columns as text."""
    table = read_places(path, SILENT, _MOST_ROWS)
    if len(table) > _MOST_ROWS:
        raise InputError(f"“{path.name}” has over {_MOST_ROWS:,} rows. Give only those near the search.")
    return _with_shapes(table, [_shape_in(row) for row in table.rows])


def places_with_gaps(path: Path, most_rows: int) -> gpd.GeoDataFrame:
    """Return a table as `layer_of_places` does, but with no geometry for a row whose place cannot be read."""
    table = read_places(path, SILENT, most_rows)
    shapes: list[shapely.Geometry | None] = []
    for row in table.rows:
        try:
            shapes.append(_shape_in(row))
        except InputError:
            shapes.append(None)
    return _with_shapes(table, shapes)


def _shape_in(row: Row) -> shapely.Geometry:
    """Return a row's place as a shape in WGS 84, and refuse a row without one."""
    place, _ = place_in(row, SILENT)
    if place is None:
        raise row.error(f"There is no place. Fill in {_EXPECTED}.")
    return shapely.Point(place.lon, place.lat) if isinstance(place, Position) else place


def _with_shapes(table: Table, shapes: list[shapely.Geometry | None]) -> gpd.GeoDataFrame:
    """Return a layer of these shapes, with the table's columns that give no place."""
    of_places = {key for keys in PLACE_KEYS.values() for key in keys}
    columns = {key: table.column(key) for key in table.keys if key and key not in of_places}
    return gpd.GeoDataFrame(columns, geometry=shapes, crs=WGS84)


def _has_places(keys: Collection[str]) -> bool:
    """Return whether a table with these keys gives a place in one of the known ways."""

    def has(field: str) -> bool:
        return any(key in keys for key in PLACE_KEYS[field])

    return (has("lat") and has("lon")) or has("position") or has("wkt")


def place_in(row: Row, feedback: Feedback) -> tuple[Position | shapely.Geometry | None, float | None]:
    """Return a row's place, with any radius that the text of its position states."""
    filled = {field: next((key for key in keys if row[key]), None) for field, keys in PLACE_KEYS.items()}
    degrees = [row.number(key) for key in (filled["lat"], filled["lon"]) if key]
    try:
        if len(degrees) == 2:
            return Position(lat=degrees[0], lon=degrees[1]), None
        if key := filled["position"]:
            return parse_ping(row[key], feedback)
    except InputError as error:
        raise row.error(str(error)) from None
    try:
        with np.errstate(all="ignore"):  # a coordinate that is not finite is refused later
            return shapely.from_wkt(row[filled["wkt"] or "wkt"], on_invalid="ignore"), None
    except NotImplementedError:
        raise row.error(
            "The shape has curves. Give it straight edges (in QGIS: Segmentize by maximum angle)."
        ) from None
