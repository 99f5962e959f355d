"""Keeping a part of each log, by time and by area, so that the drive to the site does not count as searched."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timezone
from functools import cached_property
from itertools import chain

import geopandas as gpd
import numpy as np
import shapely

from ..geo.arrays import Bools, Floats
from ..geo.polygons import Polygons, as_polygon
from ..geo.projection import WGS84, transformer
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from .recorded_plans import as_recorded
from .recordings import DATED_FROM_S, DAY_S, LAT, LON, TIME, YAW, Clock, FlightFile, Recording
from .recordings_to_layer import Trim

_ALWAYS = (-math.inf, math.inf)
_FARTHEST_FROM_USUAL_S = 30 * DAY_S  # further off is a clock that was not yet set

_MOST_MINUTES = 1_000  # so that 1520 is not taken for minutes where 15:20 was meant
_MINUTES = re.compile(r"(\d{1,9}(?:[.,]\d{1,9})?) ?(?:min|mins|minutes?)?")
_CLOCK = re.compile(
    r"(?:(?P<year>\d{4})-(?P<month>\d\d?)-(?P<day>\d\d?)[ t])?"
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))? ?(?P<half>am|pm)? ?"
    r"(?P<zone>z|utc|(?:utc)?(?P<sign>[-+])(?P<zone_h>0?\d|1[0-4])(?::?(?P<zone_min>[0-5]\d))?)?"
)

_LEAST_SHARE = 1e-6  # of a leg: a cut nearer to a fix is at that fix


@dataclass(frozen=True, eq=False)
class _Log:
    """A recording, with its times as `path_layer` hands them on: in UTC where that is known."""

    file_name: str
    recording: Recording
    clock: Clock

    @cached_property
    def fixes(self) -> Floats:
        """Those that have a place."""
        fixes = np.concatenate(self.recording.segments)
        degrees = np.abs(fixes[:, [LON, LAT]])
        return fixes[(degrees <= (180, 90)).all(axis=1) & degrees.any(axis=1)]

    @cached_property
    def span_s(self) -> tuple[float, float]:
        """The first time and the last, or NaN."""
        times_s = np.sort(self.fixes[np.isfinite(self.fixes[:, TIME]), TIME])
        if not len(times_s):
            return math.nan, math.nan
        times_s = times_s[np.abs(times_s - times_s[len(times_s) // 2]) < _FARTHEST_FROM_USUAL_S]
        if self.may_be_local and times_s[0] > DATED_FROM_S:
            times_s -= (self.clock.utc_offset_h or 0) * 3600
        return float(times_s[0]), float(times_s[-1])

    @cached_property
    def _places(self) -> Floats:
        return np.unique(_as_places(self.fixes))

    @property
    def may_be_local(self) -> bool:
        return self.recording.is_local_time or self.recording.lacks_zone

    @property
    def has_fixed_times(self) -> bool:
        """A plan that comes back from a file may have a time for each vertex in a field, which a cut would upset."""
        return "times_s" in self.recording.record

    def can_take(self, limit: TimeLimit) -> bool:
        return math.isfinite(self.span_s[0]) if limit.kind == "minutes" else self.span_s[0] > DATED_FROM_S

    def is_during(self, run: Floats) -> bool:
        return not (run[-1, TIME] < self.span_s[0] or run[0, TIME] > self.span_s[1])

    def has_places_of(self, run: Floats) -> bool:
        places = _as_places(run)
        nearest = np.searchsorted(self._places, places).clip(max=len(self._places) - 1)
        return bool((self._places[nearest] == places).all())


@dataclass(frozen=True)
class Trimming:
    """What the user wants kept. None is no limit."""

    start: TimeLimit | None = None
    end: TimeLimit | None = None
    within: Polygons | None = None

    @classmethod
    def given(cls, keep_from: str | None, keep_until: str | None, keep_within: Polygons | None) -> Trimming:
        """From the times as they were typed. A bare polygon is in longitude and latitude."""
        if isinstance(keep_within, shapely.Geometry):
            keep_within = gpd.GeoDataFrame(geometry=[keep_within], crs=WGS84)
        return cls(parse_time_limit(keep_from, "keep_from"), parse_time_limit(keep_until, "keep_until"), keep_within)

    def of(self, files: Sequence[FlightFile], clock: Clock, feedback: Feedback) -> Trim | None:
        """What trims the runs of these files. Tracks are cut at the limits, and photos are kept or dropped whole."""
        if self.start is None and self.end is None and self.within is None:
            return None
        logs = [
            _Log(file.name, as_recorded(each), clock) for file in files for each in file.recordings if each.segments
        ]
        logs = sorted((log for log in logs if len(log.fixes)), key=lambda log: len(log.fixes))
        if not logs:
            return None
        windows_s = self._windows_s(logs, feedback)
        area = self._area(logs, feedback)

        def trim(run: Floats) -> list[Floats]:
            log = _log_of(run, logs)
            if log is None:  # a plan that was joined from several files
                return cut_run(run, _ALWAYS, area)
            if log.recording.kind == "photos":
                return [run[are_kept(run, windows_s[log], area)]]
            return [run] if log.has_fixed_times else cut_run(run, windows_s[log], area)

        return trim

    def _windows_s(self, logs: Sequence[_Log], feedback: Feedback) -> dict[_Log, tuple[float, float]]:
        starts_s = _moments_s(self.start, logs, feedback) if self.start else {}
        ends_s = _moments_s(self.end, logs, feedback) if self.end else {}
        return {log: self._window_s(log, starts_s.get(log, -math.inf), ends_s.get(log, math.inf)) for log in logs}

    def _window_s(self, log: _Log, start_s: float, end_s: float) -> tuple[float, float]:
        if start_s < end_s or self.start is None or self.end is None:
            return start_s, end_s
        if self.start.kind == self.end.kind == "time of day" and start_s - end_s > DAY_S / 2:
            is_before_midnight = log.span_s[0] > (start_s + end_s) / 2
            return (start_s, end_s + DAY_S) if is_before_midnight else (start_s - DAY_S, end_s)
        if (self.start.kind == "minutes") != (self.end.kind == "minutes"):
            return start_s, end_s  # of this log nothing is kept, but another may start earlier
        raise InputError(
            f"{self.end.text} is not after {self.start.text}, so nothing would be kept. Swap them.", self.end.key
        )

    def _area(self, logs: Sequence[_Log], feedback: Feedback) -> Area | None:
        if self.within is None:
            return None
        if whole := [log for log in logs if log.has_fixed_times]:
            feedback.warn(f"The plans in {_names(whole)} carry their own times, and are not cut at the area's edge.")
        middle = logs[-1].fixes[len(logs[-1].fixes) // 2]
        crs = f"+proj=aeqd +lon_0={middle[LON]:.2f} +lat_0={middle[LAT]:.2f} +datum=WGS84"
        with blaming("keep_within"):
            shape = as_polygon(self.within, crs, feedback)
        shapely.prepare(shape)
        return Area(shape, crs)


def _log_of(run: Floats, logs: Sequence[_Log]) -> _Log | None:
    """The first that has all of the run's places. Cleaning may mend times, so those only decide between several."""
    during = (log for log in logs if log.is_during(run))
    return next((log for log in chain(during, logs) if log.has_places_of(run)), None)


def _moments_s(limit: TimeLimit, logs: Sequence[_Log], feedback: Feedback) -> dict[_Log, float]:
    """The limit on the clock of each log that has the times for it."""
    able = [log for log in logs if log.can_take(limit)]
    if unable := [log for log in logs if not log.can_take(limit)]:
        lack = "no times" if limit.kind == "minutes" else "no date"
        if not able:
            instead = "Trim by area" if limit.kind == "minutes" else "Give minutes into the log, or trim by area"
            raise InputError(f"The lines in {_names(unable)} have {lack}. {instead}.", limit.key)
        feedback.warn(f"Lines with {lack} in {_names(unable)} are not trimmed at {limit.text}. Trim those by area.")
    if limit.kind == "minutes":
        return {log: log.span_s[0] + limit.seconds for log in able}
    ahead_s = _ahead_of_logs_s(limit, able)
    first_s = min(log.span_s[0] for log in able)
    last_s = max(log.span_s[1] for log in able)
    return dict.fromkeys(able, limit.on_clock_s(first_s + ahead_s, last_s + ahead_s) - ahead_s)


def _ahead_of_logs_s(limit: TimeLimit, logs: Sequence[_Log]) -> float:
    """How far the limit's clock is ahead of the logs'. That is never guessed."""
    utc_offset_h = logs[0].clock.utc_offset_h
    if utc_offset_h is not None:
        return utc_offset_h * 3600 if limit.zone_s is None else limit.zone_s
    if limit.zone_s is None:
        if not (in_utc := [log for log in logs if not log.may_be_local]):
            return 0
        raise InputError(
            f"{limit.text} is a local time, but the times in {_names(in_utc)} are UTC. Give local time's offset from "
            f"UTC (utc_offset_h), or write {limit.text}Z if you mean UTC.",
            limit.key,
        )
    if local := [log for log in logs if log.recording.is_local_time]:
        raise InputError(
            f"The times in {_names(local)} are local, but {limit.text} is not. Give local time's offset from UTC "
            "(utc_offset_h).",
            limit.key,
        )
    return limit.zone_s


def _as_places(fixes: Floats) -> Floats:
    """One number for each position, by which it can be looked up."""
    return fixes[:, LON] + 1j * fixes[:, LAT]


def _names(logs: Sequence[_Log]) -> str:
    return ", ".join(dict.fromkeys(f"“{log.file_name}”" for log in logs))


@dataclass(frozen=True, kw_only=True)
class TimeLimit:
    """`seconds` count from a log's start, from midnight or from 1970, as `kind` is minutes, time of day or date.

    `zone_s` is how far its clock is ahead of UTC, if the text says so. `key` is the parameter that it came from.
    """

    key: str
    text: str
    kind: str
    seconds: float
    zone_s: float | None = None

    def on_clock_s(self, first_s: float, last_s: float) -> float:
        """Since 1970 on its own clock, on which the logs last from `first_s` to `last_s`."""
        if self.kind == "date":
            return self.seconds
        if last_s - first_s >= DAY_S:
            raise InputError(
                f"The logs span more than a day, so {self.text} comes more than once. Give the date too, as in "
                "2025-06-14 15:20.",
                self.key,
            )
        moments_s = [math.floor(end_s / DAY_S) * DAY_S + self.seconds for end_s in (first_s, last_s)]
        return min(moments_s, key=lambda moment_s: abs(moment_s - (first_s + last_s) / 2))


def parse_time_limit(text: str | None, key: str) -> TimeLimit | None:
    """None for no text."""
    typed = " ".join(str("" if text is None else text).split())
    if not typed:
        return None
    minutes = _MINUTES.fullmatch(typed.lower())
    if minutes and (count := float(minutes[1].replace(",", "."))) < _MOST_MINUTES:
        return TimeLimit(key=key, text=typed, kind="minutes", seconds=count * 60)
    clock = _CLOCK.fullmatch(typed.lower())
    if clock is None or (seconds := _clock_s(clock)) is None:
        raise InputError(
            f"“{typed[:40]}” is not a time. Give minutes into the log (5, and fewer than {_MOST_MINUTES:,}), a time of "
            "day (15:20), or a date and time with the year first (2025-06-14 15:20).",
            key,
        )
    kind = "date" if clock["year"] else "time of day"
    return TimeLimit(key=key, text=typed, kind=kind, seconds=seconds, zone_s=_zone_s(clock))


def _clock_s(clock: re.Match[str]) -> float | None:
    """None for a day or an hour that does not exist."""
    hour = int(clock["hour"])
    if clock["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + (12 if clock["half"] == "pm" else 0)
    try:
        day = datetime(int(clock["year"] or 1970), int(clock["month"] or 1), int(clock["day"] or 1))
        time_of_day = time(hour, int(clock["minute"]), int(clock["second"] or 0))
    except ValueError:
        return None
    return datetime.combine(day, time_of_day, timezone.utc).timestamp()


def _zone_s(clock: re.Match[str]) -> float | None:
    if not clock["zone"]:
        return None
    ahead_s = int(clock["zone_h"] or 0) * 3600 + int(clock["zone_min"] or 0) * 60
    return -ahead_s if clock["sign"] == "-" else ahead_s


@dataclass(frozen=True)
class Area:
    """A prepared `shape` in the projection `crs`. Its edge belongs to it."""

    shape: shapely.Geometry
    crs: str

    def project(self, fixes: Floats) -> Floats:
        return np.column_stack(transformer(WGS84, self.crs).transform(fixes[:, LON], fixes[:, LAT]))


def are_kept(fixes: Floats, window_s: tuple[float, float], area: Area | None) -> Bools:
    """For each fix, whether it is within both limits. One without a time is within any times."""
    is_kept = ~((fixes[:, TIME] < window_s[0]) | (fixes[:, TIME] > window_s[1]))
    if area is not None:
        is_kept &= shapely.intersects_xy(area.shape, area.project(fixes))
    return np.asarray(is_kept)


def cut_run(run: Floats, window_s: tuple[float, float], area: Area | None) -> list[Floats]:
    """The stretches within both limits. Each ends exactly at a limit, with all columns interpolated."""
    cuts = _time_crossings(run[:, TIME], window_s)
    if area is not None:
        cuts = np.append(cuts, _edge_crossings(area.project(run), area.shape))
    stations = np.union1d(np.arange(len(run)), cuts[np.abs(cuts - cuts.round()) > _LEAST_SHARE])
    is_kept = are_kept(_fixes_at(run, (stations[:-1] + stations[1:]) / 2), window_s, area)
    changes = np.flatnonzero(np.diff(is_kept, prepend=False, append=False))
    fixes = _fixes_at(run, stations)
    return [fixes[first : last + 1] for first, last in changes.reshape(-1, 2)]


def _time_crossings(times_s: Floats, window_s: tuple[float, float]) -> Floats:
    crossings = []
    for limit_s in window_s:
        legs = np.flatnonzero((times_s[:-1] < limit_s) & (limit_s < times_s[1:]))
        crossings.append(legs + (limit_s - times_s[legs]) / (times_s[legs + 1] - times_s[legs]))
    return np.concatenate(crossings)


def _edge_crossings(xy: Floats, shape: shapely.Geometry) -> Floats:
    edge = shape.boundary
    shapely.prepare(edge)
    lines = shapely.linestrings(np.stack([xy[:-1], xy[1:]], axis=1))
    lengths_m = shapely.length(lines)
    crossing = np.flatnonzero(shapely.intersects(edge, lines) & (lengths_m > 0))
    points, owners = shapely.get_coordinates(shapely.intersection(lines[crossing], edge), return_index=True)
    legs = crossing[owners]
    return np.asarray(legs + np.hypot(*(points - xy[legs]).T) / lengths_m[legs])


def _fixes_at(run: Floats, stations: Floats) -> Floats:
    """Longitudes and headings go the short way round. A value that one end of a leg lacks is the other end's."""
    before = run[np.floor(stations).astype(int)]
    after = run[np.ceil(stations).astype(int)]
    before = np.where(np.isnan(before), after, before)
    steps = np.nan_to_num(after - before)
    steps[:, [LON, YAW]] = (steps[:, [LON, YAW]] + 180) % 360 - 180
    fixes = before + steps * (stations % 1)[:, None]
    fixes[:, LON] -= 360 * np.sign(fixes[:, LON]) * (np.abs(fixes[:, LON]) > 180)
    fixes[:, YAW] %= 360
    return np.asarray(fixes)
