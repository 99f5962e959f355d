"""Tables of past cases: how far from the IPP each person was found."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path

from ...geo.positions import parse_position
from ...geo.projection import GEOD
from ...values.errors import InputError
from ...values.feedback import Feedback
from ...values.limits import MAX_RADIUS_KM
from ...values.position import Position
from .tables import Row, read_table

_KM_PER_UNIT = {
    "km|kilomet(?:er|re)s": 1.0,
    "m|met(?:er|re)s": 0.001,
    "mi|miles": 1.609344,
    "ft|feet": 0.0003048,
}
_DISTANCE = "dist(?:ance)?_?(?:in_)?"
_AXES = ("lat(?:itude)?", "(?:lon|lng|long|longitude)")
_LAYOUTS = (
    [f"{_DISTANCE}(?:{'|'.join(_KM_PER_UNIT)})"],
    [f"{end}_?{axis}|{axis}_?{end}" for end in ("ipp", "find") for axis in _AXES],
    ["ipp", "find"],
    ["distance"],
)
"""The patterns of the keys of each way to give a distance. Those of the find come last."""
_EXPECTED = (
    "a column such as “distance_km” or “distance_m”, the four columns “ipp_lat”, “ipp_lon”, “find_lat” and "
    "“find_lon”, or the two columns “ipp” and “find”"
)


def read_cases_km(path: Path, feedback: Feedback) -> list[float]:
    """The distance of each case. Rows without one are left out and counted."""
    table = read_table(path, lambda keys: bool(_columns(keys)), _EXPECTED, feedback)
    columns = _columns(table.keys)
    if columns == ["distance"]:
        raise InputError(f"The column “distance” of “{path.name}” has no unit. Call it distance_km or distance_m.")
    of_the_find = columns[len(columns) // 2 :]
    filled = [row for row in table.rows if any(row[key] for key in of_the_find)]
    if blank := sorted({row.line for row in table.rows} - {row.line for row in filled}):
        feedback.warn(
            f"Left out {len(blank):,} of {len(table.rows):,} cases, which have no distance or find: line "
            f"{', '.join(map(str, blank))}."
        )
    distances_km = [_distance_km(row, columns, feedback) for row in filled]
    for row, distance_km in zip(filled, distances_km, strict=True):
        if not 0 <= distance_km <= 5 * MAX_RADIUS_KM:
            raise row.error(f"the distance comes to {distance_km:,.1f} km. Check the unit, the signs and the order.")
    return distances_km


def _columns(keys: Collection[str]) -> list[str]:
    """The keys that give a case's distance, or none."""
    for patterns in _LAYOUTS:
        found = [next((key for key in keys if re.fullmatch(pattern, key)), "") for pattern in patterns]
        if all(found):
            return found
    return []


def _distance_km(row: Row, columns: list[str], feedback: Feedback) -> float:
    if len(columns) == 1:
        unit = re.sub(f"^{_DISTANCE}", "", columns[0])
        km_per_unit = next(km for pattern, km in _KM_PER_UNIT.items() if re.fullmatch(pattern, unit))
        return row.number(columns[0], may_be_thousands=km_per_unit < 1) * km_per_unit
    half = len(columns) // 2
    ipp = _position(row, columns[:half], feedback)
    find = _position(row, columns[half:], feedback)
    return float(GEOD.inv(ipp.lon, ipp.lat, find.lon, find.lat)[2]) / 1000


def _position(row: Row, columns: list[str], feedback: Feedback) -> Position:
    """From one column of text, or from two of latitude and longitude."""
    degrees = [row.number(key) for key in columns] if len(columns) == 2 else None
    try:
        return Position(lat=degrees[0], lon=degrees[1]) if degrees else parse_position(row[columns[0]], feedback)
    except InputError as error:
        raise row.error(str(error)) from None
