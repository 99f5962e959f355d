"""Reading tables: Litchi's missions, Airdata's logs, and any other with latitude and longitude."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...flight.recordings import HEIGHT, UNKNOWN_CLOCK, Clock, Recording
from ...geo.arrays import Floats
from ...values.errors import InputError
from ...values.feedback import Feedback
from ..tables.tables import Row, Table, read_table
from .fields import seconds
from .missions import mission_recording

_OF_THE_DRONE = "(?:(?:gps|osd|aircraft|drone|position)_)?"
_LATITUDE = _OF_THE_DRONE + "lat(?:itude)?(?:_deg(?:rees)?|_dd|_wgs_?84)?"
_LONGITUDE = _OF_THE_DRONE + "(?:lon|lng|long|longitude)(?:_deg(?:rees)?|_dd|_wgs_?84)?"
_DRONES = "(?:drone|uav|vehicle|aircraft)(?:_id|_name)?|(?:track|flight)_(?:id|name)"
_UNIT = "(?:_(?:m|meters|metres|ft|feet))?"
_HEIGHTS = {
    f"height_above_takeoff{_UNIT}|osd_height{_UNIT}": "take-off",
    f"height_above_ground\\w*?{_UNIT}|agl{_UNIT}": "ground",
    f"(?:altitude_above_sea_?level|a?msl|ele|elevation){_UNIT}": "sea level",
    f"{_OF_THE_DRONE}(?:alt|altitude|height){_UNIT}": "unknown",
}
_MILLISECONDS = "(?:time|timestamp|elapsed)_(?:ms|milliseconds?)"
_TIMES = (
    "(?:gps_)?(?:date_?time|time_?stamp)(?:_utc|_local|_s)?|utc|elapsed(?:_s)?|"
    "(?:gps_|utc_|elapsed_|flight_)?time(?:_utc|_local|_s|_sec|_seconds?)?"
)
_ONLY_IN_LITCHI = f"curvesize{_UNIT}|rotationdir|gimbalmode"
_NO_VALUE = ("", "nan", "na", "n/a", "null", "none", "-")
_M_PER_FOOT = 0.3048
_SPREADSHEET_DAYS_TO_1970 = 25_569
_SHORTEST_DATE_AND_TIME = len("2025-06-30 14:05")


def read_tabular(path: Path, feedback: Feedback, clock: Clock = UNKNOWN_CLOCK) -> list[Recording]:
    """A recording for each drone that the table names, or one for all its rows."""
    table = read_table(path, _has_positions, "the columns “latitude” and “longitude”", feedback)
    lon = _numbers(table, _key(table.keys, _LONGITUDE), strict=True)
    lat = _numbers(table, _key(table.keys, _LATITUDE), strict=True)
    heights_m, reference = _heights_m(table, feedback)
    fixes = np.column_stack([lon, lat, heights_m, _times_s(table, feedback)])

    drone_key = _key(table.keys, _DRONES)
    names = np.array([row[drone_key] if drone_key else "" for row in table.rows], dtype=object)
    rows_of = {name: names == name for name in dict.fromkeys(names)}
    if not _key(table.keys, _ONLY_IN_LITCHI):
        return [
            Recording(name=name, segments=[fixes[rows]], kind="track", height_reference=reference)
            for name, rows in rows_of.items()
        ]
    speeds_mps = _numbers(table, "speed_m_s")
    curves = _numbers(table, _key(table.keys, f"curvesize{_UNIT}"))
    return [
        replace(_litchi_mission(fixes[rows], speeds_mps[rows], curves[rows], _litchi_reference(table)), name=name)
        for name, rows in rows_of.items()
    ]


def _has_positions(keys: Collection[str]) -> bool:
    return bool(_key(keys, _LATITUDE) and _key(keys, _LONGITUDE))


def _key(keys: Collection[str], pattern: str) -> str:
    """The first that matches, or an empty one."""
    return next((key for key in keys if re.fullmatch(pattern, key)), "")


def _litchi_mission(fixes: Floats, speeds_mps: Floats, curves: Floats, reference: str) -> Recording:
    """A waypoint's speed is that of the leg after it. 0 leaves it to the app. Without a curve, the aircraft stops."""
    stops = len(curves) > 2 and bool((curves[1:-1] == 0).all())
    return mission_recording([fixes], reference, fixes[:, HEIGHT].tolist(), speeds_mps[:-1].tolist(), stops)


def _litchi_reference(table: Table) -> str:
    modes = set(np.nan_to_num(_numbers(table, "altitudemode")))
    if modes == {0}:
        return "take-off"
    return "ground" if modes == {1} else "unknown"


def _heights_m(table: Table, feedback: Feedback) -> tuple[Floats, str]:
    """The most useful of the table's heights, and what they stand above."""
    for pattern, reference in _HEIGHTS.items():
        if key := _key(table.keys, pattern):
            heights = _numbers(table, key)
            if np.isnan(heights).all() and any(row[key] for row in table.rows):
                feedback.warn(f"The heights under “{key}” in “{table.name}” are not plain numbers, and are left out.")
            return (heights * _M_PER_FOOT if key.endswith(("_ft", "_feet")) else heights), reference
    return np.full(len(table.rows), np.nan), "unknown"


def _numbers(table: Table, key: str, strict: bool = False) -> Floats:
    """NaN for empty cells and, unless `strict`, for text."""
    return np.array([_number(row, key, strict) for row in table.rows], dtype=float)


def _number(row: Row, key: str, strict: bool) -> float:
    if not key or row[key].casefold() in _NO_VALUE:
        return np.nan
    try:
        return row.number(key)
    except InputError:
        if strict:
            raise
        return np.nan


def _times_s(table: Table, feedback: Feedback) -> Floats:
    """A counter of milliseconds gives the finer times, and the clock's times place them."""
    clock_s = _clock_s(table, feedback)
    counter = _key(table.keys, _MILLISECONDS)
    if not counter:
        return clock_s
    counted_s = np.array([_milliseconds(row[counter]) / 1000 for row in table.rows])
    if not np.isfinite(counted_s).any():
        return clock_s
    # The counter starts again with each battery.
    restarts = np.flatnonzero(np.diff(counted_s) < -1) + 1
    for rows in np.split(np.arange(len(counted_s)), restarts):
        offsets_s = clock_s[rows] - counted_s[rows]
        offsets_s = offsets_s[np.isfinite(offsets_s)]
        if len(offsets_s) and np.nanmin(counted_s[rows]) < 1e8:
            counted_s[rows] += np.ceil(np.median(offsets_s))
    return counted_s


def _clock_s(table: Table, feedback: Feedback) -> Floats:
    """The column of times, which holds numbers, dates, or times of day beside a column of dates."""
    key = _key(table.keys, _TIMES)
    numbers = _numbers(table, key)
    if not key:
        return numbers
    if np.isfinite(numbers).sum() > len(numbers) / 2:
        return _as_seconds(numbers, may_be_days=key.startswith("date"))
    texts = [f"{row['date']} {row[key]}" if len(row[key]) < _SHORTEST_DATE_AND_TIME else row[key] for row in table.rows]
    times_s = seconds(texts)
    if np.isnan(times_s).all() and any(row[key] for row in table.rows):
        feedback.warn(f"The times under “{key}” in “{table.name}” cannot be read. Write them as 2025-06-30 14:05:00.")
    return times_s


def _as_seconds(times: Floats, may_be_days: bool) -> Floats:
    """Their size tells a spreadsheet's days, and the microseconds or milliseconds since 1970, from seconds."""
    usual = np.nanmedian(times)
    if may_be_days and 30_000 < usual < 80_000:
        return (times - _SPREADSHEET_DAYS_TO_1970) * 86_400
    if usual > 1e14:
        return times / 1e6
    return times / 1000 if usual > 1e11 else times


def _milliseconds(text: str) -> float:
    """Whole ones, which a spreadsheet may have given thousands separators."""
    digits = re.sub(r"[.,\s'’](?=\d{3}(?!\d))|[.,]\d*$", "", text)
    return float(digits) if digits.isdecimal() and len(digits) < 20 else np.nan
