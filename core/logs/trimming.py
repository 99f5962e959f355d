"""Keeping a part of each log, by time and by area, so that the drive to the site does not count as searched."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import geopandas as gpd
import numpy as np
import shapely

from ..geo.arrays import Floats
from ..geo.polygons import Polygons, as_polygon
from ..geo.projection import WGS84
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from .recorded_plans import as_recorded
from .recordings import DATED_FROM_S, LAT, LON, TIME, Clock, FlightFile, Recording
from .recordings_to_layer import Trim
from .run_cutting import Area, are_kept, cut_run
from .time_limits import DAY_S, TimeLimit, parse_time_limit

_ALWAYS = (-math.inf, math.inf)
_FARTHEST_FROM_USUAL_S = 30 * DAY_S  # further off is a clock that was not yet set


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
