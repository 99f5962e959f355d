"""DJI's drones write subtitles (.srt) beside a video, in these dialects:

    [latitude: 47.11] [longitude: 9.58] [rel_alt: 40.0 abs_alt: 1340.0] [gb_yaw: 90.0 gb_pitch: -90.0]
    [latitude : 47.11] [longtitude : 9.58] [altitude: 1340.0]
    GPS (9.58, 47.11, 18), HOME (9.58, 47.11, 1300.0m), H 40.00m, G.PRY (-90.0°, 0.0°, 90.0°)
    HOME(9.58,47.11) GPS(9.58,47.11,18) BAROMETER:40.0
    GPS(47.11,9.58,0.0M) BAROMETER:40.0M
    GPS(47.11,9.58,1340.0) BAROMETER(40.0) HOME(47.11,9.58)

The last two have the latitude first. They are told by the height in the place of the number of satellites.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..geo.arrays import Bools, Floats
from ..values.errors import InputError
from ..values.feedback import Feedback
from .photos import FILM_DIAGONAL_MM
from .recordings import PictureFrame, Recording, first_on_earth
from .telemetry import Telemetry, or_else

# A number counts only if something follows it, so that the end of a file that was cut short gives no wrong one.
_DIGITS = r"[-+]?\d{1,9}(?:\.\d{1,20})?"
_NUMBER = rf"({_DIGITS})(?![\d.]|\Z|,\d+ ?\])"
_PAIR = rf" ?\( ?({_DIGITS}) ?, ?({_DIGITS}) ?[,)]"
_ANGLES = rf"\.pry ?\( ?({_DIGITS})[^,\n]{{0,3}},[^,\n]{{1,12}}, ?{_NUMBER}"
_FIRST_CUE = re.compile(rb"\d+[ \t]*[\r\n]+(\d+:\d\d:\d\d[,.]\d+ *-->|\d{4}[-.]\d\d?[-.]\d\d? \d\d?:\d\d:\d\d)")
_CUE_NUMBER = re.compile(r"^\d+[ \t]*$", re.MULTILINE)
_VIDEO_TIME = r"(?m)^(\d{1,3}):(\d\d):(\d\d[,.]\d{1,3}) *-->"
_DATE = r"(\d{4})[-.](\d\d?)[-.](\d\d?) (\d\d?):(\d\d):(\d\d(?:[,.]\d{3})?)"
_LATITUDE_FIRST = re.compile(rf"gps{_PAIR} ?(?:{_DIGITS}m ?\) ?barometer ?: ?{_DIGITS}m|-?\d+\.\d+ ?\) ?barometer ?\()")
_LONGITUDE_FIRST = re.compile(rf"(?:gps|rtk){_PAIR} ?\d{{1,2}} ?\)(?! ?barometer ?: ?{_DIGITS}m)")
_ZOOMED = 1.1
_TELE_MM = (65, 1000)
_VIDEO_PX = (1920, 1080)
_UNZOOMED_RATIO = 10_000  # as some models write a zoom of 1


def is_subtitles(start: bytes) -> bool:
    """Return whether a file with these first ASCII characters holds subtitles."""
    return _FIRST_CUE.match(start) is not None


def read_subtitles(text: str, name: str, feedback: Feedback) -> list[Recording]:
    """Return the track of the video called `name`. Its dates are those of the drone's local clock."""
    text = text.lower().replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    cues = _CUE_NUMBER.split(text)[1:]
    lon, lat, home = _positions(cues, text)
    is_zoomed = _are_zoomed(cues, name, feedback)
    lon[is_zoomed] = lat[is_zoomed] = 0
    dates_s = _dates_s(cues)
    video_times_s = _numbers(cues, _VIDEO_TIME) @ np.array([3600, 60, 1])
    gimbal = _numbers(cues, "g" + _ANGLES)
    aircraft_yaw_deg = or_else(_named(cues, "drone_yaw|drone: ?yaw"), _numbers(cues, "f" + _ANGLES)[:, 1])
    relative_m = or_else(_named(cues, "rel_alt|barometer|hb"), _numbers(cues, rf", ?h ({_DIGITS})m")[:, 0])
    telemetry = Telemetry(
        lon=lon,
        lat=lat,
        time_s=or_else(dates_s, video_times_s),
        above_take_off_m=relative_m,
        above_sea_m=_named(cues, "abs_alt|altitude"),
        pitch_deg=or_else(_named(cues, "gb_pitch"), gimbal[:, 0]),
        yaw_deg=or_else(or_else(_named(cues, "gb_yaw"), gimbal[:, 1]), aircraft_yaw_deg),
        home=home,
        is_local_time=bool(np.isfinite(dates_s).any()),
    )
    recording = replace(telemetry.recording(name, feedback), frame=_tele_frame(_focal_lengths_mm(cues)))
    if recording.height_reference == "sea level":
        feedback.warn(
            f"“{name}” has no heights above one take-off point, and DJI's other altitudes may count from anywhere. "
            "Give the altitude when you score it, or import the flight's log."
        )
        return [replace(recording, height_reference="unknown")]
    return [recording]


def _numbers(cues: Sequence[str], pattern: str) -> Floats:
    """Return a row for each cue and a column for each of the pattern's groups, with NaN where a cue has no match."""
    compiled = re.compile(pattern)
    rows = np.full((len(cues), compiled.groups), np.nan)
    for row, match in enumerate(map(compiled.search, cues)):
        if match:
            rows[row] = [float(group.replace(",", ".")) for group in match.groups()]
    return rows


def _named(cues: Sequence[str], names: str) -> Floats:
    """Return each cue's number after one of the names and a colon or a bracket."""
    return _numbers(cues, rf"(?:{names}) ?[:(] ?{_NUMBER}")[:, 0]


def _positions(cues: Sequence[str], text: str) -> tuple[Floats, Floats, tuple[float, float] | None]:
    """Return the cues' longitudes, their latitudes, and the first home point."""
    lat = _named(cues, "latitude")
    if np.isfinite(lat).any():
        return _named(cues, "longt?itude"), lat, None
    pairs = _numbers(cues, "(?:gps|rtk)" + _PAIR)
    if np.isnan(pairs).all():
        raise InputError(
            "these subtitles hold no positions. Choose those that a DJI drone wrote beside its video, or import the "
            "flight's log"
        )
    homes = _numbers(cues, "home" + _PAIR)
    if _is_latitude_first(pairs, text):
        pairs = pairs[:, ::-1]
        homes = homes[:, ::-1]
    return pairs[:, 0], pairs[:, 1], first_on_earth(homes.tolist())


def _is_latitude_first(pairs: Floats, text: str) -> bool:
    """Return whether the latitude comes first. A value beyond 90 is a longitude; otherwise the dialect must tell."""
    placed = pairs[(np.abs(pairs) > 0).any(axis=1)]
    first, second = np.median(placed, axis=0) if len(placed) else (0, 0)
    if max(abs(first), abs(second)) > 90:
        return bool(abs(second) > 90)
    is_latitude_first = _LATITUDE_FIRST.search(text) is not None
    # The last cue may have lost the unit that tells the dialects apart.
    is_longitude_first = _LONGITUDE_FIRST.search(text, endpos=max(text.rfind("-->"), 1000)) is not None
    if is_latitude_first == is_longitude_first:
        raise InputError(
            f"its positions, such as {first:.4f}, {second:.4f}, are in a dialect that does not tell whether the "
            "latitude or the longitude comes first. Import the flight's log, or a table with named columns"
        )
    return is_latitude_first


def _dates_s(cues: Sequence[str]) -> Floats:
    """Return each cue's date and time in seconds since 1970, as if its clock showed UTC."""
    parts = _numbers(cues, _DATE)
    packed_days = pd.Series(np.nan_to_num(parts[:, :3] @ np.array([10_000, 100, 1]))).astype(int).astype(str)
    days = pd.to_datetime(packed_days, format="%Y%m%d", errors="coerce").to_numpy("datetime64[s]")
    midnights_s = (days - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    return np.asarray(midnights_s + parts[:, 3:] @ np.array([3600, 60, 1]))


def _focal_lengths_mm(cues: Sequence[str]) -> Floats:
    """Return each cue's focal length for 35 mm film, or NaN. Models that write no decimals count in tenths."""
    lengths = _named(cues, "focal_len")
    has_decimals = any(re.search(r"focal_len ?: ?\d+\.", cue) for cue in cues[:10])
    is_in_tenths = not has_decimals and not (lengths < 100).any()
    return np.where(lengths > 0, lengths / (10 if is_in_tenths else 1), np.nan)


def _tele_frame(focal_lengths_mm: Floats) -> PictureFrame | None:
    """Return the frame of a video that is all taken through a telephoto lens, as no preset has one."""
    shortest_mm = np.fmin.reduce(focal_lengths_mm, initial=math.inf)
    if not _TELE_MM[0] < shortest_mm < _TELE_MM[1]:
        return None
    return *_VIDEO_PX, round(math.degrees(2 * math.atan(FILM_DIAGONAL_MM / 2 / shortest_mm)), 2)


def _are_zoomed(cues: Sequence[str], name: str, feedback: Feedback) -> Bools:
    """Return which cues count for nothing, since their picture shows far less than the camera's whole frame."""
    digital = _numbers(cues, rf"dzoom(?:_ratio ?:)? ?({_DIGITS})")[:, 0]
    digital = np.where(digital >= _UNZOOMED_RATIO, digital / _UNZOOMED_RATIO, digital)
    focal_lengths_mm = _focal_lengths_mm(cues)
    shortest_mm = np.fmin.reduce(focal_lengths_mm, initial=math.inf)
    is_zoomed = (digital > _ZOOMED) | (focal_lengths_mm > min(_ZOOMED * shortest_mm, _TELE_MM[1]))
    if is_zoomed.all():
        raise InputError(
            "the camera is zoomed in throughout, so the ground that it saw is not known. Import another lens's file"
        )
    if is_zoomed.any():
        feedback.warn(
            f"The camera is zoomed in for {is_zoomed.mean():.0%} of “{name}”, which does not count as searched."
        )
    return np.asarray(is_zoomed)
