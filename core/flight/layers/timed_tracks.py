"""Tell whether two records are of one flight, and join or part them.

Nobody is in one place twice at one time, so two records that agree on where and when show the same flight.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from ...geo.arrays import Bools, Floats, Ints, distances_along
from ..recorded import Dating

X, Y, Z, TIME, PITCH, YAW = range(6)
"""These are the columns of a track's fixes."""

_SAME_PLACE_M = 8.0  # subtitles with four decimals of a degree are up to 7 m off
_SAME_UNDATED_M = 3.0
_SAME_FIX_M = 0.2
_AGREEING_SHARE = 0.9
_CLOCK_ERRORS_S = np.arange(-20, 20.1, 0.25)
_ZONES_S = np.arange(-14 * 3600, 14 * 3600 + 1, 900)
_LEAST_WAY_M = 30.0  # over less, two flights from one launch point agree too
_SEAM_S = 3.0
_SAME_PHOTO_S = 0.3
_OTHER_LENS_S = 1.5
_ROUNDING_S = 2e-3
_PROBES = 100
_FEW_PROBES = 30
_LANDMARKS = 7


@dataclass(frozen=True, eq=False)
class TimedTrack:
    """A track has fixes in a metric projection, in the order of their times. `runs` numbers each fix's stretch."""

    fixes: Floats
    runs: Ints
    dating: Dating | None
    is_photos: bool

    @classmethod
    def of(cls, parts: Sequence[Floats], dating: Dating | None, is_photos: bool) -> TimedTrack:
        """Return the track of these stretches. Fixes that a coarse clock gave one time are spread over its step."""
        fixes = np.concatenate(parts)
        times_s, firsts = np.unique(fixes[:, TIME], return_index=True)
        if 1 < len(times_s) < len(fixes) and not is_photos:
            end_s = times_s[-1] + np.diff(times_s).min()
            fixes[:, TIME] = np.interp(np.arange(len(fixes)), [*firsts, len(fixes)], [*times_s, end_s])
        return cls(fixes, np.repeat(np.arange(len(parts)), [len(part) for part in parts]), dating, is_photos)

    @cached_property
    def times_s(self) -> Floats:
        return np.ascontiguousarray(self.fixes[:, TIME])

    @property
    def xy(self) -> Floats:
        return self.fixes[:, :Z]

    @cached_property
    def parts(self) -> list[Floats]:
        return np.split(self.fixes, np.flatnonzero(np.diff(self.runs)) + 1)

    @cached_property
    def step_s(self) -> float:
        """Return the usual time between two fixes."""
        return float(np.median(np.diff(self.times_s)))

    @cached_property
    def spans_s(self) -> Floats:
        """Return the first and the last time of each unbroken stretch."""
        return np.array([part[[0, -1], TIME] for part in self.parts])

    @cached_property
    def line(self) -> shapely.LineString:
        return shapely.linestrings(self.xy)

    @cached_property
    def along_m(self) -> Floats:
        return distances_along(self.xy)

    def xy_at(self, times_s: Floats) -> Floats:
        return np.stack([np.interp(times_s, self.times_s, self.fixes[:, axis]) for axis in (X, Y)], axis=-1)

    def runs_at(self, times_s: Floats) -> Bools:
        """Return whether each time lies within one of the stretches."""
        return _are_within(times_s, self.spans_s + np.array([-_ROUNDING_S, _ROUNDING_S]))

    def looks_at(self, times_s: Floats, photo_s: float) -> Bools:
        """Return whether the track shows each moment. A photo shows those within `photo_s` of its own."""
        if self.is_photos:
            return _are_within(times_s, np.add.outer(self.times_s, [-photo_s, photo_s]))
        return self.runs_at(times_s)

    def later(self, shift_s: float) -> TimedTrack:
        """Return the track with `shift_s` added to its times, for setting it against another."""
        fixes = self.fixes.copy()
        fixes[:, TIME] += shift_s
        return replace(self, fixes=fixes)


def shift_onto(one: TimedTrack, other: TimedTrack) -> float | None:
    """Return what to add to the times of `other` to get those of `one`, or None if they are different flights.

    They are one flight if they are in the same places for all the time that they share, or if one goes on where and
    when the other ends. Clocks may be some seconds off, and those of different kinds also by any time zone.
    """
    if one.dating is None or other.dating is None:
        return _undated_shift_s(one, other)
    stated_s = other.dating.zero_s - one.dating.zero_s
    # An import gives its dates in whole seconds, and its times exactly.
    shifts_s = (stated_s if abs(stated_s) >= 1 else 0) + (
        np.zeros(1) if one.dating.zone == other.dating.zone else _ZONES_S
    )
    reach_s = _CLOCK_ERRORS_S[-1] + _seam_s(one, other)
    earliest_s, latest_s = one.times_s[0] - other.times_s[-1], one.times_s[-1] - other.times_s[0]
    for shift_s in shifts_s[(shifts_s > earliest_s - reach_s) & (shifts_s < latest_s + reach_s)].tolist():
        moved = other.later(shift_s)
        if _goes_on(one, moved) or _goes_on(moved, one):
            return float(shift_s)
        if _best_shift_s(one, moved, np.zeros(1), _SAME_PLACE_M, 0) is not None:
            return float(shift_s)
        if (error_s := _best_shift_s(one, moved, _CLOCK_ERRORS_S, _SAME_PLACE_M, _LEAST_WAY_M)) is not None:
            return float(shift_s + error_s)
    return None


def joined(one: TimedTrack, other: TimedTrack) -> TimedTrack:
    """Return `one` with the fixes of `other`, which is on the same clock, for the times that it lacks."""
    is_new = ~one.looks_at(other.times_s, _SAME_PHOTO_S)
    if not is_new.any():
        return one
    fixes = np.concatenate([one.fixes, other.fixes[is_new]])
    order = np.argsort(fixes[:, TIME], kind="stable")
    times_s = fixes[order, TIME]
    middles_s = (times_s[:-1] + times_s[1:]) / 2
    is_seam = np.diff(order < len(one.fixes)) & (np.diff(times_s) <= _seam_s(one, other))
    is_flown = one.runs_at(middles_s) | other.runs_at(middles_s) | is_seam | one.is_photos
    runs = np.append(0, np.cumsum(~is_flown))
    has_leg = np.bincount(runs)[runs] > 1
    return replace(one, fixes=fixes[order][has_leg], runs=runs[has_leg])


def without(track: TimedTrack, other: TimedTrack, footprint_m: float) -> TimedTrack | None:
    """Return what `other`, which is on the same clock, does not show of a track, or None if that is nothing.

    Where they meet, the length of a footprint is left out too, since the ground there would get two passes.
    """
    if track.is_photos:
        fixes = track.fixes[~other.looks_at(track.times_s, _OTHER_LENS_S)]
        parts = [np.repeat(fixes, 2, axis=0) if len(fixes) == 1 else fixes] if len(fixes) else []
    else:
        parts = track.parts
        spans_s = np.column_stack([other.times_s] * 2) if other.is_photos else other.spans_s
        for first_s, last_s in _widened(spans_s, track, other, footprint_m):
            windows_s = ((-math.inf, first_s), (last_s, math.inf))
            parts = [piece for part in parts for window_s in windows_s for piece in _during(part, *window_s)]
    return TimedTrack.of(parts, track.dating, track.is_photos) if parts else None


def _widened(spans_s: Floats, track: TimedTrack, other: TimedTrack, footprint_m: float) -> Floats:
    """Return those of the spans of `other` that touch a track, each longer by a footprint at both ends."""
    seam_s = _seam_s(track, other)
    spans_s = spans_s[(spans_s[:, 1] >= track.times_s[0] - seam_s) & (spans_s[:, 0] <= track.times_s[-1] + seam_s)]
    beyond_m = np.linalg.norm(other.xy_at(spans_s) - track.xy_at(spans_s), axis=-1)
    beyond_m *= np.sign(spans_s - spans_s.clip(track.times_s[0], track.times_s[-1]))
    ends_m = np.interp(spans_s, track.times_s, track.along_m) + beyond_m + np.array([-footprint_m, footprint_m])
    return np.asarray(np.interp(ends_m, track.along_m, track.times_s, left=-math.inf, right=math.inf))


def _during(part: Floats, first_s: float, last_s: float) -> list[Floats]:
    """Return the piece of a stretch between two times, if there is one."""
    times_s = part[:, TIME]
    if first_s <= times_s[0] and times_s[-1] <= last_s:
        return [part]
    first_s, last_s = max(first_s, times_s[0]), min(last_s, times_s[-1])
    if last_s - first_s < _SEAM_S / 100:
        return []
    kept_s = [first_s, *times_s[(times_s > first_s) & (times_s < last_s)], last_s]
    columns = [*part[:, :YAW].T, np.unwrap(part[:, YAW], period=360)]
    return [np.column_stack([np.interp(kept_s, times_s, column) for column in columns])]


def _undated_shift_s(one: TimedTrack, other: TimedTrack) -> float | None:
    """Return the shift between two tracks of which only the places and the pace can tell that they are one flight."""
    shifts_s = [one.times_s[0] - other.times_s[0], *_passings_s(one, other), *-_passings_s(other, one)]
    least_m = min(_LEAST_WAY_M, *(float(np.ptp(track.xy, axis=0).max()) / 2 for track in (one, other)))
    for tolerance_m, way_m in ((_SAME_UNDATED_M, least_m), (_SAME_FIX_M, _SAME_UNDATED_M)):
        if (shift_s := _best_shift_s(one, other, np.array(shifts_s), tolerance_m, way_m)) is not None:
            return shift_s
    if any(math.dist(track.xy[0], track.xy[-1]) < _SAME_UNDATED_M for track in (one, other)):
        return None
    for sign, before, after in ((1, one, other), (-1, other, one)):
        step_m, gap_m = math.dist(*before.xy[-2:]), math.dist(before.xy[-1], after.xy[0])
        if step_m > _SAME_FIX_M and gap_m <= 1.25 * step_m:
            gap_s = before.step_s if gap_m > _SAME_FIX_M else 0
            return sign * float(before.times_s[-1] + gap_s - after.times_s[0])
    return None


def _passings_s(one: TimedTrack, other: TimedTrack) -> Floats:
    """Return, for a few fixes of `other` that lie on `one`, how much later that is there."""
    fixes = other.fixes[np.linspace(0, len(other.fixes) - 1, _LANDMARKS).astype(int)]
    points = shapely.points(fixes[:, :Z])
    shapely.prepare(one.line)
    is_near = shapely.dwithin(one.line, points, _SAME_UNDATED_M)
    along_m = shapely.line_locate_point(one.line, points[is_near])
    return np.asarray(np.interp(along_m, one.along_m, one.times_s) - fixes[is_near, TIME])


def _best_shift_s(
    one: TimedTrack, other: TimedTrack, shifts_s: Floats, tolerance_m: float, least_way_m: float
) -> float | None:
    """Return the shift of `other` with which the tracks agree best, if with any they do over `least_way_m` or more."""
    sign, dense, sparse = (1, one, other) if one.step_s <= other.step_s else (-1, other, one)
    # A few fixes rule out most shifts at once.
    few = sparse.fixes[:: max(len(sparse.fixes) // _FEW_PROBES, 1)]
    moments_s = np.add.outer(sign * shifts_s, few[:, TIME])
    is_shared = dense.runs_at(moments_s)
    is_apart = is_shared & (np.linalg.norm(dense.xy_at(moments_s) - few[:, :Z], axis=-1) > tolerance_m)
    shifts_s = shifts_s[is_apart.sum(axis=1) <= is_shared.sum(axis=1) / 2 + 1]

    misses_m = {}
    for shift_s in shifts_s.tolist():
        first, last = np.searchsorted(sparse.times_s, dense.times_s[[0, -1]] - sign * shift_s + [-1e-3, 1e-3])
        probes = sparse.fixes[first : last : max((last - first) // _PROBES, 1)]
        probes = probes[dense.runs_at(probes[:, TIME] + sign * shift_s)]
        apart_m = np.hypot(*(dense.xy_at(probes[:, TIME] + sign * shift_s) - probes[:, :Z]).T)
        agree = len(probes) and (apart_m <= tolerance_m).mean() >= _AGREEING_SHARE
        if agree and np.ptp(probes[:, :Z], axis=0).max() >= least_way_m:
            misses_m[shift_s] = apart_m.mean()
    return min(misses_m, key=misses_m.__getitem__, default=None)


def _goes_on(before: TimedTrack, after: TimedTrack) -> bool:
    """Return whether a stretch of `after` begins where and when one of `before` ends, and they share no time."""
    if before.runs_at(after.times_s).any() or after.runs_at(before.times_s).any():
        return False
    gaps_s = np.subtract.outer(after.spans_s[:, 0], before.spans_s[:, 1])
    for later, earlier in np.argwhere((gaps_s > 0) & (gaps_s <= _seam_s(before, after))).tolist():
        legs = before.parts[earlier][-2:], after.parts[later][:2]
        speed_mps = max(math.dist(*leg[:, :Z]) / max(float(np.ptp(leg[:, TIME])), 0.1) for leg in legs)
        if math.dist(legs[0][-1, :Z], legs[1][0, :Z]) <= _SAME_UNDATED_M + 1.5 * speed_mps * gaps_s[later, earlier]:
            return True
    return False


def _seam_s(one: TimedTrack, other: TimedTrack) -> float:
    """Return the longest time between two files of one flight over which the way is still known."""
    return max(_SEAM_S, 1.5 * min(one.step_s, other.step_s))


def _are_within(times_s: Floats, spans_s: Floats) -> Bools:
    latest = np.searchsorted(spans_s[:, 0], times_s, "right") - 1
    return np.asarray((latest >= 0) & (times_s <= spans_s[latest, 1]))
