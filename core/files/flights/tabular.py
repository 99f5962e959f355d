"""Tables: Litchi's missions, Airdata's logs, and any other with latitude and longitude."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np

from ...flight.recordings import Recording
from ...flight.waypoints import MissionFile
from ...geo.arrays import Floats
from ...geo.projection import GEOD
from ...values.errors import InputError
from ...values.feedback import Feedback
from ..tables.tables import Row, Table, read_table
from .fields import seconds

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
_TIMES = "(?:gps_)?(?:date_?time|time_?stamp)(?:_utc|_local|_s)?|utc|elapsed(?:_s)?|"
_TIMES += "(?:gps_|utc_|elapsed_|flight_)?time(?:_utc|_local|_s|_sec|_seconds?)?"
_SPREADSHEET_DAYS_TO_1970 = 25_569
_LITCHI_ACTIONS = [f"action{part}{number}" for number in range(1, 16) for part in ("type", "param")]
_LITCHI_COLUMNS = [
    *[
        "latitude",
        "longitude",
        "altitude(m)",
        "heading(deg)",
        "curvesize(m)",
        "rotationdir",
        "gimbalmode",
        "gimbalpitchangle",
    ],
    *_LITCHI_ACTIONS,
    *["altitudemode", "speed(m/s)", "poi_latitude", "poi_longitude", "poi_altitude(m)", "poi_altitudemode"],
    *["photo_timeinterval", "photo_distinterval"],
]


def read_tabular(path: Path, feedback: Feedback) -> list[Recording]:
    table = read_table(
        path,
        lambda keys: bool(_key(keys, _LATITUDE) and _key(keys, _LONGITUDE)),
        "the columns “latitude” and “longitude”",
        feedback,
    )
    lon, lat = (_numbers(table, _key(table.keys, pattern), strict=True) for pattern in (_LONGITUDE, _LATITUDE))
    key, reference = next(
        ((key, name) for pattern, name in _HEIGHTS.items() if (key := _key(table.keys, pattern))), ("", "unknown")
    )
    heights_m = _numbers(table, key) * (0.3048 if key.endswith(("_ft", "_feet")) else 1)
    if np.isnan(heights_m).all() and any(row[key] for row in table.rows if key):
        feedback.warn(f"The heights under “{key}” in “{table.name}” are not plain numbers, and are left out.")
    is_litchi = bool(_key(table.keys, f"curvesize{_UNIT}|rotationdir|gimbalmode"))
    if is_litchi:
        modes = set(np.nan_to_num(_numbers(table, "altitudemode")))
        reference = "take-off" if modes == {0} else "ground" if modes == {1} else "unknown"
    fixes, drone = np.column_stack([lon, lat, heights_m, _times_s(table, feedback)]), _key(table.keys, _DRONES)
    names = np.array([row[drone] if drone else "" for row in table.rows], dtype=object)
    kind = "plan" if is_litchi else "track"
    return [
        Recording(name=name, segments=[fixes[names == name]], kind=kind, height_reference=reference)
        for name in dict.fromkeys(names)
    ]


def write_litchi(mission: MissionFile, path: Path) -> None:
    """Each heading points along the next leg. The gimbal and the camera are left to the pilot."""
    lon, lat, height = mission.waypoints.T
    headings = np.round(GEOD.inv(lon[:-1], lat[:-1], lon[1:], lat[1:])[0]).astype(int) % 360
    rows = [
        [f"{y:.8f}", f"{x:.8f}", z, heading, 0, 0, 0, 0, *[-1, 0] * 15, 0, mission.speed_mps, 0, 0, 0, 0, -1, -1]
        for x, y, z, heading in zip(lon, lat, height.tolist(), [*headings, headings[-1]], strict=True)
    ]
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [_LITCHI_COLUMNS, *rows]), encoding="utf-8")


def _key(keys: Collection[str], pattern: str) -> str:
    return next((key for key in keys if re.fullmatch(pattern, key)), "")


def _numbers(table: Table, key: str, strict: bool = False) -> Floats:
    """NaN for empty cells and, unless `strict`, for text."""

    def read(row: Row) -> float:
        try:
            return (
                row.number(key)
                if key and row[key].casefold() not in ("", "nan", "na", "n/a", "null", "none", "-")
                else np.nan
            )
        except InputError:
            if strict:
                raise
            return np.nan

    return np.array([read(row) for row in table.rows], dtype=float)


def _times_s(table: Table, feedback: Feedback) -> Floats:
    """Milliseconds give the finer times, and dates place them."""
    key, counter = _key(table.keys, _TIMES), _key(table.keys, _MILLISECONDS)
    times_s = _numbers(table, key)
    if np.isfinite(times_s).sum() > len(times_s) / 2:
        if key.startswith("date") and 30_000 < np.nanmedian(times_s) < 80_000:
            times_s = (times_s - _SPREADSHEET_DAYS_TO_1970) * 86_400
        # Times since 1970 come in seconds, milliseconds and microseconds.
        times_s /= 1000 ** int(np.searchsorted([1e11, 1e14], np.nanmedian(times_s)))
    elif key:
        times_s = seconds([f"{row['date']} {row[key]}" if len(row[key]) < 16 else row[key] for row in table.rows])
    if key and np.isnan(times_s).all() and any(row[key] for row in table.rows):
        feedback.warn(f"The times under “{key}” in “{table.name}” cannot be read. Write them as 2025-06-30 14:05:00.")
    counted_s = np.array([_milliseconds(row[counter] if counter else "") / 1000 for row in table.rows])
    if not np.isfinite(counted_s).any():
        return times_s
    # The counter starts again with each battery.
    for rows in np.split(np.arange(len(counted_s)), np.flatnonzero(np.diff(counted_s) < -1) + 1):
        offsets_s = (times_s - counted_s)[rows][np.isfinite((times_s - counted_s)[rows])]
        if len(offsets_s) and np.nanmin(counted_s[rows]) < 1e8:
            counted_s[rows] += np.ceil(np.median(offsets_s))
    return counted_s


def _milliseconds(text: str) -> float:
    """Whole ones, which a spreadsheet may have given thousands separators."""
    digits = re.sub(r"[.,\s'’](?=\d{3}(?!\d))|[.,]\d*$", "", text)
    return float(digits) if digits.isdecimal() and len(digits) < 20 else np.nan
