"""Read tables of past cases, and add to them: where each person was found, or how far from the IPP."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ...geo.positions import parse_position
from ...geo.projection import distance_between_m
from ...probability.validation import PastCase
from ...values.case_record import FOUND, Closing
from ...values.errors import InputError, OutputError
from ...values.feedback import SILENT, Feedback
from ...values.limits import MAX_CASES, MAX_RADIUS_KM
from ...values.position import Position
from ...values.typed_text import name_key
from ...values.vocabulary import CLIMATES, TERRAINS
from ..staging import Staging
from .editing import KeptTable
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
_SAME_CASE_S = 7 * 24 * 3600
_EXPECTED = (
    "a column such as “distance_km” or “distance_m”, the four columns “ipp_lat”, “ipp_lon”, “find_lat” and "
    "“find_lon”, or the two columns “ipp” and “find”"
)


def read_cases_km(path: Path, feedback: Feedback, subject: str | None = None) -> list[float]:
    """Return the distance of each case, or of each one of a `subject`. Rows without one are left out and counted."""
    table = read_table(path, lambda keys: bool(_columns(keys)), _EXPECTED, feedback)
    columns = _columns(table.keys)
    if columns == ["distance"]:
        raise InputError(f"The column “distance” of “{path.name}” has no unit. Call it distance_km or distance_m.")
    rows = _of_subject(table.rows, _subject_key(table.keys), subject, feedback)
    filled = _with_finds(rows, columns[len(columns) // 2 :], feedback)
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
    subject_key = _subject_key(table.keys)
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


@dataclass(frozen=True, kw_only=True)
class CaseRow:
    """A case row is a closed case as a table of cases holds it. `figures` get a column each, which nothing reads."""

    incident: str
    subject: str
    terrain: str
    climate: str
    ipp: Position | None
    last_seen: datetime | None
    closing: Closing
    earlier_closings: Collection[datetime]
    figures: Mapping[str, float | None]


def add_case(case: CaseRow, file: Path, staging: Staging, feedback: Feedback) -> None:
    """Stage a table with a row for the case, in the columns that the table has. It replaces the same case's row."""
    if file.suffix.lower() != ".csv":
        raise OutputError(f"Cases are added to a CSV table, so “{file.name}” must end in .csv.")
    staged = staging.path_for(file)
    is_new = not file.exists() or not file.stat().st_size
    table = KeptTable([list(_cells(case, ()))], encoding="utf-8-sig") if is_new else KeptTable.read(file, _is_header)
    if table is None or _columns(table.keys) == ["distance"]:
        raise OutputError(f"“{file.name}” exists, and has no header line with {_EXPECTED}. Choose another name.")
    count = _count_rows(file) if any(map(any, table.rows)) else 0
    cells = _cells(case, table.keys)
    if table.rows and _subject_key(table.keys) is None:
        feedback.warn(f"“{file.name}” gets a column subject. Fill it in for the earlier cases, or they are left out.")
    if row := next((each for each in table.rows if _is_same_case(table, each, case, cells)), None):
        feedback.warn(f"“{file.name}” had a row for this case, which is replaced.")
    table.put(row, cells)
    table.write(staged)
    if _count_rows(staged) > count + (row is None):
        raise OutputError(f"“{file.name}” has a row of totals, which would then be read as a case. Remove it.")


def _is_header(keys: Collection[str]) -> bool:
    return bool(_columns(keys) or _place_columns(keys, "find"))


def _count_rows(file: Path) -> int:
    """Return how many rows a table of cases is read with. One that cannot be read is refused."""
    return len(read_table(file, _is_header, _EXPECTED, SILENT).rows)


def _cells(case: CaseRow, keys: Collection[str]) -> dict[str, object]:
    """Return a case's cells, with its places and its distance in the way of a table that has these keys."""
    find = case.closing.place
    cells: dict[str, object] = {
        "incident": case.incident,
        "outcome": case.closing.outcome,
        _subject_key(keys) or "subject": case.subject,
        "terrain": case.terrain,
        "climate": case.climate,
    }
    for end, place in (("ipp", case.ipp), ("find", find)):
        columns = _place_columns(keys, end) or [f"{end}_lat", f"{end}_lon"]
        if place is None:
            cells |= dict.fromkeys(columns)
        elif len(columns) == 1:
            cells[end] = f"{abs(place.lat):.6f} {'NS'[place.lat < 0]}, {abs(place.lon):.6f} {'EW'[place.lon < 0]}"
        else:
            cells |= {columns[0]: round(place.lat, 6), columns[1]: round(place.lon, 6)}
    if len(columns := _columns(keys)) == 1:
        cells[columns[0]] = None
        if case.ipp is not None and find is not None:  # with two decimals, which no reader takes for thousands
            cells[columns[0]] = round(distance_between_m(case.ipp, find) / 1000 / _km_per_unit(columns[0]), 2)
    cells["last_seen"] = _minute_text(case.last_seen)
    cells["closed"] = _minute_text(case.closing.time)
    return cells | {key: None if value is None else round(value, 4) for key, value in case.figures.items()}


def _is_same_case(table: KeptTable, row: list[str], case: CaseRow, cells: Mapping[str, object]) -> bool:
    """Return whether a row is that of a case, which has these cells.

    A name may be used twice, and many searches start from one place. So beside those two, something else must agree:
    the time last seen, the find, or the time of closing. Two finds without a name are never one by their week alone.
    """

    def is_alike(keys: Collection[str]) -> bool:
        return all(_plain(table.cell(row, key)) == _plain(str(cells[key] or "")) for key in keys)

    if not table.cell(row, "outcome") or not is_alike(["incident", *_place_columns(cells, "ipp")]):
        return False
    if table.cell(row, "closed") in map(_minute_text, case.earlier_closings):
        return True
    if case.last_seen and table.cell(row, "last_seen"):
        return is_alike(["last_seen"])
    if case.closing.place is not None and is_alike(_place_columns(cells, "find")):
        return True
    try:
        closed = datetime.fromisoformat(table.cell(row, "closed"))
    except ValueError:
        return False
    is_recent = abs(closed.timestamp() - case.closing.time.timestamp()) < _SAME_CASE_S
    return is_recent and bool(case.incident or table.cell(row, "outcome") != FOUND)


def _plain(cell: str) -> str | float:
    """Return a cell's number, however a spreadsheet has saved it, or else its text."""
    text = name_key(cell).replace("−", "-")
    return float(text.replace(",", ".")) if re.fullmatch(r"[-+]?\d+([.,]\d+)?(e[-+]?\d+)?", text) else text


def _minute_text(moment: datetime | None) -> str | None:
    return None if moment is None else moment.isoformat(timespec="minutes")


def _subject_key(keys: Collection[str]) -> str | None:
    return next((key for key in ("subject", "category") if key in keys), None)


def _of_subject(rows: list[Row], key: str | None, subject: str | None, feedback: Feedback) -> list[Row]:
    """Return the rows of a subject. Without one, return all, and warn if they are of several."""
    if key is None:
        return rows
    subjects = ", ".join(names := sorted({row[key].casefold() for row in rows} - {""}))
    if not subject:
        if len(names) > 1:
            feedback.warn(f"The cases are of several subjects ({subjects}), and are fitted as one. Name a subject.")
        return rows
    if subject.casefold() not in names:
        raise InputError(f"No case is of the subject “{subject}”. The table has: {subjects or 'none'}.", "subject")
    return [row for row in rows if row[key].casefold() == subject.casefold()]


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


def _km_per_unit(key: str) -> float:
    unit = re.sub(f"^{_DISTANCE}", "", key)
    return next(km for pattern, km in _KM_PER_UNIT.items() if re.fullmatch(pattern, unit))


def _distance_km(row: Row, columns: list[str], feedback: Feedback) -> float:
    if len(columns) == 1:
        km_per_unit = _km_per_unit(columns[0])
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
