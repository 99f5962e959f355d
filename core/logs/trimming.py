"""Trimming keeps a part of each log, by time and by area, so that the drive to the site does not count as searched.

A station is a position along a run of fixes: 2 is its third fix, and 2.5 is halfway to the fourth.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timezone
from functools import cached_property
from itertools import chain

import geopandas as gpd
import numpy as np
import shapely

from ..geo.arrays import Bools, Floats
from ..geo.projection import WGS84, transformer
from ..geo.shapes import Polygons, as_polygon
from ..values.clock_times import typed_time
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from .cleaning import FARTHEST_FROM_USUAL_S
from .recorded_plans import with_layer_fields
from .recordings import DATED_FROM_S, DAY_S, LAT, LON, TIME, YAW, FlightFile, LogClock, Recording, are_on_earth
from .recordings_to_layer import Trim

_ALWAYS = (-math.inf, math.inf)

_MOST_MINUTES = 1_000  # so that 1520 is not taken for minutes where 15:20 was meant
_MINUTES = re.compile(r"(\d{1,9}(?:[.,]\d{1,9})?) ?(?:min|mins|minutes?)?")

_LEAST_SHARE = 1e-6  # of a leg: a cut nearer to a fix is at that fix


@dataclass(frozen=True, kw_only=True)
class _TimeLimit:
    """A time limit is a time that the user typed. Its `kind` is "minutes", "time of day" or "date".

    `seconds` count from a log's start, from midnight or from 1970 accordingly. `zone_s` is how far its clock is ahead
    of UTC, if the text says so. `key` is the parameter that it came from.
    """

    key: str
    text: str
    kind: str
    seconds: float
    zone_s: float | None = None

    def on_clock_s(self, first_s: float, last_s: float) -> float:
        """Return the limit in seconds since 1970 on its own clock, where the logs span `first_s` to `last_s`."""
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


@dataclass(frozen=True)
class _Area:
    """An area is a prepared `shape` in the projection `crs`. Its edge belongs to it."""

    shape: shapely.Geometry
    crs: str

    def project(self, fixes: Floats) -> Floats:
        return np.column_stack(transformer(WGS84, self.crs).transform(fixes[:, LON], fixes[:, LAT]))


@dataclass(frozen=True, eq=False)
class _Log:
    """A log is a recording with its times as `path_layer` hands them on: in UTC where that is known."""

    file_name: str
    recording: Recording
    clock: LogClock

    @cached_property
    def fixes(self) -> Floats:
        """Return the fixes that have a position."""
        fixes = np.concatenate(self.recording.segments)
        return fixes[are_on_earth(fixes)]

    @cached_property
    def span_s(self) -> tuple[float, float]:
        """Return the first time and the last, or NaN for a log without times."""
        times_s = np.sort(self.fixes[np.isfinite(self.fixes[:, TIME]), TIME])
        if not len(times_s):
            return math.nan, math.nan
        times_s = times_s[np.abs(times_s - times_s[len(times_s) // 2]) < FARTHEST_FROM_USUAL_S]
        if self.may_be_local and times_s[0] > DATED_FROM_S:
            times_s -= (self.clock.utc_offset_h or 0) * 3600
        return float(times_s[0]), float(times_s[-1])

    @cached_property
    def _positions(self) -> Floats:
        return np.unique(_position_keys(self.fixes))

    @property
    def may_be_local(self) -> bool:
        return self.recording.is_local_time or self.recording.lacks_zone

    @property
    def has_fixed_times(self) -> bool:
        """Return whether this is a saved plan with a time for each vertex in a field, which a cut would upset."""
        return "times_s" in self.recording.record

    def can_take(self, limit: _TimeLimit) -> bool:
        """Return whether the log has the times, or the dates, that a limit needs."""
        return math.isfinite(self.span_s[0]) if limit.kind == "minutes" else self.span_s[0] > DATED_FROM_S

    def is_during(self, run: Floats) -> bool:
        return not (run[-1, TIME] < self.span_s[0] or run[0, TIME] > self.span_s[1])

    def has_positions_of(self, run: Floats) -> bool:
        positions = _position_keys(run)
        nearest = np.searchsorted(self._positions, positions).clip(max=len(self._positions) - 1)
        return bool((self._positions[nearest] == positions).all())


@dataclass(frozen=True)
class Trimming:
    """A trimming holds the times and the area that the user wants kept. None is no limit."""

    start: _TimeLimit | None = None
    end: _TimeLimit | None = None
    within: Polygons | None = None

    @classmethod
    def parse(cls, keep_from: str | None, keep_until: str | None, keep_within: Polygons | None) -> Trimming:
        """Return the trimming for the times as they were typed. A bare polygon is in longitude and latitude."""
        if isinstance(keep_within, shapely.Geometry):
            keep_within = gpd.GeoDataFrame(geometry=[keep_within], crs=WGS84)
        return cls(_parse_time_limit(keep_from, "keep_from"), _parse_time_limit(keep_until, "keep_until"), keep_within)

    def for_files(self, files: Sequence[FlightFile], clock: LogClock, feedback: Feedback) -> Trim | None:
        """Return the function that trims the runs of these files, or None if there is nothing to trim.

        Tracks are cut at the limits, and photos are kept or dropped whole.
        """
        if self.start is None and self.end is None and self.within is None:
            return None
        logs = [
            _Log(file.name, with_layer_fields(each), clock)
            for file in files
            for each in file.recordings
            if each.segments
        ]
        logs = sorted((log for log in logs if len(log.fixes)), key=lambda log: len(log.fixes))
        if not logs:
            return None
        windows_s = self._windows_s(logs, feedback)
        area = self._area(logs, feedback)

        def trim(run: Floats) -> list[Floats]:
            log = _log_of(run, logs)
            if log is None:  # a plan that was joined from several files
                return _cut_run(run, _ALWAYS, area)
            if log.recording.kind == "photos":
                return [run[_are_kept(run, windows_s[log], area)]]
            return [run] if log.has_fixed_times else _cut_run(run, windows_s[log], area)

        return trim

    def _windows_s(self, logs: Sequence[_Log], feedback: Feedback) -> dict[_Log, tuple[float, float]]:
        starts_s = _limits_s(self.start, logs, feedback) if self.start else {}
        ends_s = _limits_s(self.end, logs, feedback) if self.end else {}
        return {log: self._window_s(log, starts_s.get(log, -math.inf), ends_s.get(log, math.inf)) for log in logs}

    def _window_s(self, log: _Log, start_s: float, end_s: float) -> tuple[float, float]:
        """Return the times between which a log is kept, which may lie on either side of midnight."""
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

    def _area(self, logs: Sequence[_Log], feedback: Feedback) -> _Area | None:
        """Return the area to keep, in a projection that is centred on the longest log."""
        if self.within is None:
            return None
        if whole := [log for log in logs if log.has_fixed_times]:
            feedback.warn(f"The plans in {_names(whole)} carry their own times, and are not cut at the area's edge.")
        middle = logs[-1].fixes[len(logs[-1].fixes) // 2]
        crs = f"+proj=aeqd +lon_0={middle[LON]:.2f} +lat_0={middle[LAT]:.2f} +datum=WGS84"
        with blaming("keep_within"):
            shape = as_polygon(self.within, crs, feedback)
        shapely.prepare(shape)
        return _Area(shape, crs)


def _log_of(run: Floats, logs: Sequence[_Log]) -> _Log | None:
    """Return the first log that has all of the run's positions.

    Cleaning may mend times, so those only decide between several.
    """
    during = (log for log in logs if log.is_during(run))
    return next((log for log in chain(during, logs) if log.has_positions_of(run)), None)


def _limits_s(limit: _TimeLimit, logs: Sequence[_Log], feedback: Feedback) -> dict[_Log, float]:
    """Return the limit on the clock of each log that has the times for it, and warn of the other logs."""
    timed = [log for log in logs if log.can_take(limit)]
    if untimed := [log for log in logs if not log.can_take(limit)]:
        lack = "no times" if limit.kind == "minutes" else "no date"
        if not timed:
            instead = "Trim by area" if limit.kind == "minutes" else "Give minutes into the log, or trim by area"
            raise InputError(f"The lines in {_names(untimed)} have {lack}. {instead}.", limit.key)
        feedback.warn(f"Lines with {lack} in {_names(untimed)} are not trimmed at {limit.text}. Trim those by area.")
    if limit.kind == "minutes":
        return {log: log.span_s[0] + limit.seconds for log in timed}
    ahead_s = _ahead_of_logs_s(limit, timed)
    first_s = min(log.span_s[0] for log in timed)
    last_s = max(log.span_s[1] for log in timed)
    return dict.fromkeys(timed, limit.on_clock_s(first_s + ahead_s, last_s + ahead_s) - ahead_s)


def _ahead_of_logs_s(limit: _TimeLimit, logs: Sequence[_Log]) -> float:
    """Return how far the limit's clock is ahead of the logs'. That is never guessed."""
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


def _position_keys(fixes: Floats) -> Floats:
    """Return one number for each position, by which it can be looked up."""
    return fixes[:, LON] + 1j * fixes[:, LAT]


def _names(logs: Sequence[_Log]) -> str:
    return ", ".join(dict.fromkeys(f"“{log.file_name}”" for log in logs))


def _parse_time_limit(text: str | None, key: str) -> _TimeLimit | None:
    """Parse minutes, a time of day, or a date with a time. Return None for no text."""
    typed = " ".join(str("" if text is None else text).split())
    if not typed:
        return None
    minutes = _MINUTES.fullmatch(typed.lower())
    if minutes and (count := float(minutes[1].replace(",", "."))) < _MOST_MINUTES:
        return _TimeLimit(key=key, text=typed, kind="minutes", seconds=count * 60)
    clock = typed_time(typed)
    if clock is None or clock.days_ahead is not None:
        raise InputError(
            f"“{typed[:40]}” is not a time. Give minutes into the log (5, and fewer than {_MOST_MINUTES:,}), a time of "
            "day (15:20), or a date and time with the year first (2025-06-14 15:20).",
            key,
        )
    kind = "date" if clock.day else "time of day"
    seconds = datetime.combine(clock.day or date(1970, 1, 1), clock.time_of_day, timezone.utc).timestamp()
    return _TimeLimit(key=key, text=typed, kind=kind, seconds=seconds, zone_s=clock.ahead_s)


def _are_kept(fixes: Floats, window_s: tuple[float, float], area: _Area | None) -> Bools:
    """Return for each fix whether it is within the times and the area. One without a time is within any times."""
    is_kept = ~((fixes[:, TIME] < window_s[0]) | (fixes[:, TIME] > window_s[1]))
    if area is not None:
        is_kept &= shapely.intersects_xy(area.shape, area.project(fixes))
    return np.asarray(is_kept)


def _cut_run(run: Floats, window_s: tuple[float, float], area: _Area | None) -> list[Floats]:
    """Return the stretches within the times and the area. Each is cut exactly at a limit, in all its columns."""
    cuts = _time_crossings(run[:, TIME], window_s)
    if area is not None:
        cuts = np.append(cuts, _edge_crossings(area.project(run), area.shape))
    stations = np.union1d(np.arange(len(run)), cuts[np.abs(cuts - cuts.round()) > _LEAST_SHARE])
    is_kept = _are_kept(_fixes_at(run, (stations[:-1] + stations[1:]) / 2), window_s, area)
    changes = np.flatnonzero(np.diff(is_kept, prepend=False, append=False))
    fixes = _fixes_at(run, stations)
    return [fixes[first : last + 1] for first, last in changes.reshape(-1, 2)]


def _time_crossings(times_s: Floats, window_s: tuple[float, float]) -> Floats:
    """Return the stations at which a run passes the two times."""
    crossings = []
    for limit_s in window_s:
        legs = np.flatnonzero((times_s[:-1] < limit_s) & (limit_s < times_s[1:]))
        crossings.append(legs + (limit_s - times_s[legs]) / (times_s[legs + 1] - times_s[legs]))
    return np.concatenate(crossings)


def _edge_crossings(xy: Floats, shape: shapely.Geometry) -> Floats:
    """Return the stations at which a run crosses the shape's edge."""
    edge = shape.boundary
    shapely.prepare(edge)
    lines = shapely.linestrings(np.stack([xy[:-1], xy[1:]], axis=1))
    lengths_m = shapely.length(lines)
    crossing = np.flatnonzero(shapely.intersects(edge, lines) & (lengths_m > 0))
    points, owners = shapely.get_coordinates(shapely.intersection(lines[crossing], edge), return_index=True)
    legs = crossing[owners]
    return np.asarray(legs + np.hypot(*(points - xy[legs]).T) / lengths_m[legs])


def _fixes_at(run: Floats, stations: Floats) -> Floats:
    """Return the fixes at these stations.

    Longitudes and headings go the short way round. A value that one end of a leg lacks is the other end's.
    """
    before = run[np.floor(stations).astype(int)]
    after = run[np.ceil(stations).astype(int)]
    before = np.where(np.isnan(before), after, before)
    steps = np.nan_to_num(after - before)
    steps[:, [LON, YAW]] = (steps[:, [LON, YAW]] + 180) % 360 - 180
    fixes = before + steps * (stations % 1)[:, None]
    fixes[:, LON] -= 360 * np.sign(fixes[:, LON]) * (np.abs(fixes[:, LON]) > 180)
    fixes[:, YAW] %= 360
    return np.asarray(fixes)
