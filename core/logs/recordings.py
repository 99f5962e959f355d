"""Recordings are flights and walks as files hold them. Every reader builds them with these helpers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..geo.arrays import Bools, Floats
from ..geo.projection import GEOD
from ..values.errors import InputError
from ..values.limits import MAX_VERTICES

COLUMNS = 8
LON, LAT, HEIGHT, TIME, PITCH, YAW, CHARGE, ABOVE_SEA = range(COLUMNS)
"""An array of fixes has these columns, in degrees, metres and seconds, with NaN for what is not known.

The camera's pitch is 0 at the horizon and -90 straight down, and its yaw counts clockwise from true north. The
charge is the percentage that is left in the battery. `ABOVE_SEA` is filled only beside heights above the ground.
"""
DAY_S = 86_400
DATED_FROM_S = 1e8
"""Smaller times count from the start of a log, not from 1970."""
FIX_3D = 3
"""A receiver's fix type is at least this once it knows its position in three dimensions."""

PictureFrame = tuple[int, int, float]
"""A frame is a picture's width and height in pixels, and its diagonal angle in degrees."""


@dataclass(frozen=True)
class LogClock:
    """A log clock holds what the user says of logs' times: local time's hours ahead of UTC, and the order of dates."""

    utc_offset_h: float | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        if self.utc_offset_h is not None and not -12 <= self.utc_offset_h <= 14:
            raise InputError(f"No clock is {self.utc_offset_h:g} h ahead of UTC. Give -12 to 14.", "utc_offset_h")
        if self.date_order not in (None, "day-first", "month-first"):
            raise InputError(f"“{self.date_order}” is no order of a date. Give day-first or month-first.", "date_order")


UNKNOWN_CLOCK = LogClock()


@dataclass(frozen=True, kw_only=True, eq=False)
class Recording:
    """A recording holds one drone's segments, each an array of fixes.

    Its `kind` is "plan" if the legs are meant as they are; "track" if a receiver recorded it, with its faults; "photos"
    if each fix is one look; "assignment", "outline" or "drawing" if nobody is known to have searched it; or "line" if
    the file does not say. `record` has the fields that the file holds for it, which may be those of a path layer. It
    `is_mission` if the file is that of a flight app.

    `home` is the take-off point's longitude and latitude, and `home_m` its height above sea level. `frame` and
    `is_thermal` describe the camera's picture. `is_local_time` marks the times of a local clock, which are stored as if
    they were UTC. If it `lacks_zone`, the file does not say whether its times are local or UTC. `model` is
    the type of aircraft, if the log names it.
    """

    name: str
    segments: Sequence[Floats]
    kind: str
    height_reference: str = "unknown"
    record: Mapping[str, object] = field(default_factory=dict)
    is_mission: bool = False
    home: tuple[float, float] | None = None
    home_m: float | None = None
    frame: PictureFrame | None = None
    is_thermal: bool = False
    is_local_time: bool = False
    lacks_zone: bool = False
    model: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "segments", [_with_all_columns(segment) for segment in self.segments])


@dataclass(frozen=True, kw_only=True)
class FlightFile:
    """A flight file holds the recordings of one log, one mission or one folder of photos.

    Files with the same `plan` belong together: a drone's name means the same drone in each.
    """

    name: str
    plan: str
    recordings: Sequence[Recording]


def check_positions(files: Sequence[FlightFile]) -> None:
    """Refuse files that hold more positions than a path layer may."""
    count = sum(len(segment) for file in files for recording in file.recordings for segment in recording.segments)
    if count > MAX_VERTICES:
        raise InputError(f"The files hold {count:,} positions; the limit is {MAX_VERTICES:,}. Import fewer at once.")


def leg_lengths_m(fixes: Floats) -> Floats:
    """Return the distance from each fix to the next, on the ellipsoid."""
    return np.array(GEOD.line_lengths(fixes[:, LON], fixes[:, LAT]), dtype=float)


def is_on_earth(lon: float, lat: float) -> bool:
    """Return whether a position is in range, and is not the 0, 0 that a receiver without a fix writes."""
    return abs(lon) <= 180 and abs(lat) <= 90 and (lon, lat) != (0, 0)


def are_on_earth(fixes: Floats) -> Bools:
    """Return for each fix whether its position is in range, and is not 0, 0."""
    degrees = np.abs(fixes[:, [LON, LAT]])
    return np.asarray((degrees <= (180, 90)).all(axis=1) & degrees.any(axis=1))


def first_on_earth(positions: Iterable[Sequence[float]]) -> tuple[float, float] | None:
    """Return the first longitude and latitude that are in range and are not 0, 0, or None if there are none."""
    return next(((lon, lat) for lon, lat in positions if is_on_earth(lon, lat)), None)


def as_charge(percent: Floats) -> Floats:
    """Return a battery's percentages, with NaN for the -1, 0 or 255 that a log has while nothing is measured."""
    return np.where((percent > 0) & (percent <= 100), percent, np.nan)


def number(value: Any) -> float:
    """Return a value as a number, or NaN if it is missing. Anything else is refused."""
    if value is None or value == "":
        return math.nan
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"“{str(value)[:30]}” is not a number") from None


def number_or_nan(text: str | None) -> float:
    """Return text as a number, or NaN if it is none. A decimal comma is read as a point."""
    try:
        return float((text or "").replace(",", "."))
    except ValueError:
        return math.nan


def to_fixes(rows: Iterable[Sequence[object]]) -> Floats:
    """Return rows of longitude, latitude, height and time as an array. A row may lack the last two."""
    padded = ((*row, None, None, None, None)[:4] for row in rows)
    return np.array([[number(value) for value in row] for row in padded]).reshape(-1, 4)


def timed_by_points(recording: Recording, points: Floats) -> Recording:
    """Return a line as a track, if most of its vertices are among the timed `points`.

    A satellite tracker's feed has both the line and the points. Any other recording is returned as it is.
    """
    if recording.kind != "line":
        return recording
    times_s: dict[tuple[float, ...], list[float]] = {}
    for point in points[np.argsort(points[:, TIME])]:
        times_s.setdefault(tuple(point[:HEIGHT].round(5)), []).append(point[TIME])
    segments = [segment.copy() for segment in recording.segments]
    for fix in (fix for segment in segments for fix in segment):
        visits_s = times_s.get(tuple(fix[:HEIGHT].round(5)))
        fix[TIME] = visits_s.pop(0) if visits_s else np.nan
    is_timed = np.isfinite(np.concatenate(segments)[:, TIME])
    return replace(recording, segments=segments, kind="track") if is_timed.sum() > len(is_timed) / 2 else recording


def _with_all_columns(segment: Floats) -> Floats:
    """Return the fixes with NaN in the columns that they lack."""
    if not len(segment):
        return np.empty((0, COLUMNS))
    unknown = np.full((len(segment), COLUMNS - segment.shape[1]), np.nan)
    return np.hstack([segment, unknown]) if unknown.size else segment
