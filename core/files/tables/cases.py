"""Read tables of past cases: where each person was found, or how far from the IPP."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path

from ...geo.positions import parse_position
from ...geo.projection import distance_between_m
from ...probability.validation import PastCase
from ...values.errors import InputError
from ...values.feedback import Feedback
from ...values.limits import MAX_CASES, MAX_RADIUS_KM
from ...values.position import Position
from ...values.vocabulary import CLIMATES, TERRAINS
from .tables import Row, read_table, shortened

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
"""Each way to give a distance has these patterns for its keys. The find's keys come last."""
_EXPECTED = (
    "a column such as “distance_km” or “distance_m”, the four columns “ipp_lat”, “ipp_lon”, “find_lat” and "
    "“find_lon”, or the two columns “ipp” and “find”"
)


def read_cases_km(path: Path, feedback: Feedback) -> list[float]:
    """Return the distance of each case. Rows without one are left out and counted."""
    table = read_table(path, lambda keys: bool(_columns(keys)), _EXPECTED, feedback)
    columns = _columns(table.keys)
    if columns == ["distance"]:
        raise InputError(f"The column “distance” of “{path.name}” has no unit. Call it distance_km or distance_m.")
    filled = _with_finds(table.rows, columns[len(columns) // 2 :], feedback)
    distances_km = [_distance_km(row, columns, feedback) for row in filled]
    for row, distance_km in zip(filled, distances_km, strict=True):
        _check_distance(row, distance_km)
    return distances_km


def read_past_cases(path: Path, feedback: Feedback) -> list[PastCase]:
    """Return each case with its find and, where that is filled in, its IPP.

    Rows without a find are left out and counted.
    """
    expected = "the columns “find_lat” and “find_lon”, or a column “find”"
    table = read_table(path, lambda keys: bool(_place_columns(keys, "find")), expected, feedback, most_rows=MAX_CASES)
    of_find = _place_columns(table.keys, "find")
    of_ipp = _place_columns(table.keys, "ipp")
    if not of_ipp and (strays := [key for key in table.keys if re.search("(^|_)(ipp|lkp|pls)", key)]):
        raise InputError(f"“{path.name}” has a column “{strays[0]}”. Call the IPP's columns ipp_lat and ipp_lon.")
    subject_key = next((key for key in ("subject", "category") if key in table.keys), None)
    if subject_key is None and (strays := [key for key in table.keys if re.search("subject|category", key)]):
        feedback.warn(f"The column “{strays[0]}” is not read. If it says who was missing, call it subject.")
    if not of_ipp and (strays := [key for key in table.keys if _is_latitude(key) and key not in of_find]):
        feedback.warn(f"The column “{strays[0]}” is not read. If it is the IPP's, call the two ipp_lat and ipp_lon.")
    cases = []
    for row in _with_finds(table.rows, of_find, feedback):
        has_ipp = any(row[key] for key in of_ipp)
        case = PastCase(
            line=row.line,
            find=_position(row, of_find, feedback),
            ipp=_position(row, of_ipp, feedback) if has_ipp else None,
            subject=None if subject_key is None else row[subject_key].casefold(),
            terrain=_one_of(row, "terrain", TERRAINS),
            climate=_one_of(row, "climate", CLIMATES),
        )
        if case.ipp is not None:
            _check_distance(row, distance_between_m(case.ipp, case.find) / 1000)
        cases.append(case)
    if not cases:
        raise InputError(f"“{path.name}” has no finds. Add a row for each case.")
    return cases


def _is_latitude(key: str) -> bool:
    return any(re.fullmatch(_AXES[0], word) for word in key.split("_"))


def _with_finds(rows: list[Row], columns: list[str], feedback: Feedback) -> list[Row]:
    filled = [row for row in rows if any(row[key] for key in columns)]
    if blank := sorted({row.line for row in rows} - {row.line for row in filled}):
        feedback.warn(
            f"Left out {len(blank):,} of {len(rows):,} cases, which have no distance or find: line "
            f"{', '.join(map(str, blank))}."
        )
    return filled


def _check_distance(row: Row, distance_km: float) -> None:
    if not 0 <= distance_km <= 5 * MAX_RADIUS_KM:
        raise row.error(f"the distance comes to {distance_km:,.1f} km. Check the unit, the signs and the order.")


def _one_of(row: Row, key: str, choices: Collection[str]) -> str:
    """Return a row's cell in lower case. It must be empty or one of the `choices`."""
    if (value := row[key].casefold()) and value not in choices:
        raise row.error(
            f"there is no {key} “{shortened(row[key])}”. Use {' or '.join(choices)}, or leave the cell empty."
        )
    return value


def _place_columns(keys: Collection[str], end: str) -> list[str]:
    """Return the keys of the latitude and the longitude of "ipp" or "find", or else of its text, or none."""
    found = [_matching(keys, f"{end}_?{axis}|{axis}_?{end}") for axis in _AXES]
    if all(found):
        return found
    return [end] if end in keys else []


def _matching(keys: Collection[str], pattern: str) -> str:
    return next((key for key in keys if re.fullmatch(pattern, key)), "")


def _columns(keys: Collection[str]) -> list[str]:
    """Return the keys that give a case's distance, or none."""
    for patterns in _LAYOUTS:
        found = [_matching(keys, pattern) for pattern in patterns]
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
    return distance_between_m(ipp, find) / 1000


def _position(row: Row, columns: list[str], feedback: Feedback) -> Position:
    """Return a row's position from one column of text, or from two of latitude and longitude."""
    degrees = [row.number(key) for key in columns] if len(columns) == 2 else None
    try:
        return Position(lat=degrees[0], lon=degrees[1]) if degrees else parse_position(row[columns[0]], feedback)
    except InputError as error:
        raise row.error(str(error)) from None
