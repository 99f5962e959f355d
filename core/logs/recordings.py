"""Flights as files hold them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..geo.arrays import Floats
from ..geo.projection import GEOD
from ..values.errors import InputError

COLUMNS = 6
LON, LAT, HEIGHT, TIME, PITCH, YAW = range(COLUMNS)
"""The columns of an array of fixes, in degrees, metres and seconds, with NaN for what is not known.

The camera's pitch is 0 at the horizon and -90 straight down, and its yaw counts clockwise from true north.
"""
DAY_S = 86_400
DATED_FROM_S = 1e8
"""Smaller times count from the start of a log, not from 1970."""


@dataclass(frozen=True)
class Clock:
    """What the user says of logs' clocks: the hours that a local one is ahead of UTC, and how dates are written."""

    utc_offset_h: float | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        if self.utc_offset_h is not None and not -12 <= self.utc_offset_h <= 14:
            raise InputError(f"No clock is {self.utc_offset_h:g} h ahead of UTC. Give -12 to 14.", "utc_offset_h")
        if self.date_order not in (None, "day-first", "month-first"):
            raise InputError(f"“{self.date_order}” is no order of a date. Give day-first or month-first.", "date_order")


UNKNOWN_CLOCK = Clock()


@dataclass(frozen=True, kw_only=True, eq=False)
class Recording:
    """One drone's segments, each an array of fixes.

    Its `kind` is plan, whose legs are meant as they are; track, which a receiver recorded with its faults; photos,
    where each fix is one look; assignment or outline, which nobody is known to have searched; or line, where the file
    does not say. `record` has the fields that the file holds for it, which may be those of a path layer. It
    `is_mission` if the file is that of a flight app.

    `home` is the take-off point's longitude and latitude, and `home_m` its height above sea level. `frame` is a
    picture's width and height in pixels, and its diagonal angle; `is_thermal` is said of it.
    `is_local_time` marks the times of a local clock,
    which are written as if they were UTC. If it `lacks_zone`, the file does not say which they are.
    """

    name: str
    segments: Sequence[Floats]
    kind: str
    height_reference: str = "unknown"
    record: Mapping[str, object] = field(default_factory=dict)
    is_mission: bool = False
    home: tuple[float, float] | None = None
    home_m: float | None = None
    frame: tuple[int, int, float] | None = None
    is_thermal: bool = False
    is_local_time: bool = False
    lacks_zone: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "segments", [_with_all_columns(segment) for segment in self.segments])


@dataclass(frozen=True, kw_only=True)
class FlightFile:
    """Files with the same `plan` belong together: a drone's name means the same drone in each."""

    name: str
    plan: str
    recordings: Sequence[Recording]


def leg_lengths_m(fixes: Floats) -> Floats:
    """From each fix to the next, on the ellipsoid."""
    return np.array(GEOD.line_lengths(fixes[:, LON], fixes[:, LAT]), dtype=float)


def _with_all_columns(segment: Floats) -> Floats:
    if not len(segment):
        return np.empty((0, COLUMNS))
    unknown = np.full((len(segment), COLUMNS - segment.shape[1]), np.nan)
    return np.hstack([segment, unknown]) if unknown.size else segment


def number(value: Any) -> float:
    """NaN for a missing value."""
    if value is None or value == "":
        return math.nan
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"“{str(value)[:30]}” is not a number") from None


def number_or_nan(text: str | None) -> float:
    """NaN also for text that is no number. A decimal comma is read as a point."""
    try:
        return float((text or "").replace(",", "."))
    except ValueError:
        return math.nan


def fixes(rows: Iterable[Sequence[object]]) -> Floats:
    """Rows of longitude, latitude, height and time, of which the last two may be missing."""
    padded = ((*row, None, None, None, None)[:4] for row in rows)
    return np.array([[number(value) for value in row] for row in padded]).reshape(-1, 4)


def timed_by_points(recording: Recording, points: Floats) -> Recording:
    """Return a line as a track, if its vertices are among these fixes. A satellite tracker's feed has both."""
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
