"""Cleaning takes out of a recording what was not searched. A run is an unbroken array of fixes.

It removes a receiver's faults, puts shuffled fixes in order while telling them from a faulty clock, and sets apart the
lines that a search manager drew and nobody is known to have searched, such as assignments and sectors' outlines.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import shapely
from scipy.ndimage import median_filter

from ..flight.layers.plan_fields import UNSEARCHED_KINDS
from ..geo.arrays import Bools, Floats
from ..geo.projection import GEOD, is_ring
from ..values.aircraft import FASTEST_MPS
from ..values.feedback import Feedback
from ..values.limits import MAX_HEIGHT_M
from ..values.lists import first_few
from .recorded_plans import with_layer_fields
from .recordings import DAY_S, HEIGHT, LAT, LON, TIME, FlightFile, Recording, leg_lengths_m

LATEST_TIME_S = 9e9
FARTHEST_FROM_USUAL_S = 30 * DAY_S
"""A time this far from a log's median was written by a clock that was not yet set."""
# A leg is a hole in the record if it lasts this long, and this many times the usual, and is this long.
_HOLE_S = 10.0
_HOLE_RATIO = 10
_HOLE_M = 50.0
_SPARSE_S = 110.0  # between the fixes of a tracker that reports every two minutes or less often, the way is not known
# Not so in a thinned record, if it ends within this share of its length of where a neighbour's velocity leads.
_STEADY_SHARE = 0.2
# Nor if it is brief, and so fast beside its slower neighbour that it leaves no time for a detour.
_BRIEF_S = 30.0
_DIRECT_SHARE = 0.8
_UNEVEN_SHARE = 0.15  # of the intervals: a receiver with more that are longer than usual has no fixed rate
_STRAIGHT = 0.99  # the distance between a stretch's ends, over its length
# Without times: a jump is this many times the usual leg, and this long; a spike, which comes back, a quarter of that.
_JUMP_RATIO = 100
_JUMP_M = 2_000.0
_SHORTEST_S = 0.3  # over less, the scatter of fixes would pass for speed
_SPIKE_FIXES = 3  # the most in a row whose heights can be told to be false
_HEIGHT_SCATTER_M = 50.0

_RESTART_FIXES = 3  # a clock that stays behind for so many has started again

_THINNEST = 0.1  # area over that of a circle as long: a strip of 1 by 29 has it, and a sweep of 7 lanes less
_NARROWEST_M = 5.0  # a way there and back is less wide than any sector
_MOST_WINDING = 2.0  # length over that of the convex hull: a strip in the shape of a U has 1.5, a sweep of 7 lanes 2.25
_ALOFT_M = 5


@dataclass
class Faults:
    """Faults count what was left out of a file. The last three count what was mended or let pass."""

    points: int = 0
    heights: int = 0
    spikes: int = 0
    jumps: int = 0
    holes: int = 0
    empty: int = 0
    clocks: int = 0
    trimmed: int = 0
    sorted: int = 0
    restarts: int = 0
    long_legs: int = 0

    def __str__(self) -> str:
        counts = {
            "points at 0, 0 or without a position": self.points,
            f"heights beyond {MAX_HEIGHT_M:,g} m": self.heights,
            "heights that leap and come back": self.spikes,
            "jumps": self.jumps,
            "legs across holes in the record": self.holes,
            "tracks without a leg": self.empty,
            "clocks that stand still or run backwards": self.clocks,
            "tracks that are trimmed away whole": self.trimmed,
        }
        return ", ".join(f"{words}: {count:,}" for words, count in counts.items() if count)


def _are_placed(fixes: Floats) -> Bools:
    """Return for each fix whether its position is in range, and more than about a metre from 0, 0."""
    degrees = np.abs(fixes[:, [LON, LAT]])
    return np.asarray((degrees <= (180, 90)).all(axis=1) & (degrees > 1e-5).any(axis=1))


def placed_runs(segment: Floats, kind: str, faults: Faults) -> list[Floats]:
    """Return a segment's runs, without impossible heights and without the points that have no position.

    A track breaks at such a point. In a plan it means “where the drone is”.
    """
    segment = segment.copy()
    has_place = _are_placed(segment)
    is_too_high = np.abs(segment[:, HEIGHT]) > MAX_HEIGHT_M
    segment[is_too_high, HEIGHT] = np.nan
    faults.heights += int((is_too_high & has_place).sum())
    faults.points += int((~has_place).sum())
    if kind in ("plan", "photos"):
        return [segment[has_place]]
    # A timed log may have rows for other sensors between its fixes. Their times tell whether that leaves a hole.
    is_other_sensor = np.isnan(segment[:, LON]) & np.isfinite(segment[:, TIME])
    breaks_before = np.cumsum(~has_place & ~is_other_sensor)[has_place]
    return np.split(segment[has_place], np.flatnonzero(np.diff(breaks_before)) + 1)


def with_repaired_times(runs: list[Floats], faults: Faults) -> list[Floats]:
    """Return the runs with missing and backward times filled in between their neighbours.

    If most times are missing or backward, none is kept.
    """
    if not runs:
        return runs
    fixes = np.concatenate(runs)
    times_s = _plausible_times_s(fixes[:, TIME])
    in_order = np.flatnonzero(times_s >= np.fmax.accumulate(times_s))
    if len(in_order) > len(fixes) / 2 and times_s[in_order[-1]] > times_s[in_order[0]]:
        fixes[:, TIME] = np.interp(np.arange(len(fixes)), in_order, times_s[in_order])
    else:
        if np.isfinite(fixes[:, TIME]).any():
            faults.clocks += 1
        fixes[:, TIME] = np.nan
    return np.split(fixes, np.cumsum([len(run) for run in runs])[:-1])


def cleaned(run: Floats, kind: str, max_speed_mps: float, faults: Faults) -> list[Floats]:
    """Return a run's pieces, without the legs that were not flown as drawn and the stretches that jumped aside."""
    legs_m = leg_lengths_m(run)
    if np.isfinite(run[0, TIME]):
        run = _without_height_spikes(run, faults)
        jumps, holes = _timed_faults(run, legs_m, max_speed_mps, faults)
    else:
        jumps = _untimed_jumps(run, legs_m, kind)
        holes = np.zeros_like(jumps)
    faults.jumps += int(jumps.sum())
    faults.holes += int(holes.sum())
    cuts = np.flatnonzero(jumps | holes)
    return _without_detours(np.split(run, cuts + 1), jumps[cuts])


def _valid_times_s(recorded_s: Floats) -> Floats:
    """Return the times with NaN for those of a clock that was not yet set."""
    times_s = np.where(np.abs(recorded_s) < LATEST_TIME_S, recorded_s, np.nan)
    if np.isfinite(times_s).any():
        times_s[np.abs(times_s - np.nanmedian(times_s)) > FARTHEST_FROM_USUAL_S] = np.nan
    return times_s


def _plausible_times_s(recorded_s: Floats) -> Floats:
    """Return the times with NaN for those of a clock that was not yet set, and for single ones ahead of the next."""
    times_s = _valid_times_s(recorded_s)
    runs_ahead = (times_s[1:-1] > times_s[2:]) & (times_s[:-2] <= times_s[2:])
    times_s[1:-1][runs_ahead] = np.nan
    return times_s


def _without_height_spikes(run: Floats, faults: Faults) -> Floats:
    """Return the run with NaN for heights further from their neighbours' median than any aircraft could climb in time.

    A camera would otherwise see square kilometres from one false height.
    """
    known = np.flatnonzero(np.isfinite(run[:, HEIGHT]))
    window = 2 * _SPIKE_FIXES + 1
    if len(known) < window:
        return run
    heights_m = run[known, HEIGHT]
    times_s = np.pad(run[known, TIME], _SPIKE_FIXES, mode="edge")
    before_s = run[known, TIME] - times_s[: len(known)]
    after_s = times_s[-len(known) :] - run[known, TIME]
    possible_m = _HEIGHT_SCATTER_M + FASTEST_MPS * np.maximum(before_s, after_s)
    spikes = known[np.abs(heights_m - median_filter(heights_m, window, mode="mirror")) > possible_m]
    faults.spikes += len(spikes)
    run = run.copy()
    run[spikes, HEIGHT] = np.nan
    return run


def _without_detours(pieces: list[Floats], ends_in_jump: Bools) -> list[Floats]:
    """Drop each piece that the track jumps to and comes back from, if it has fewer fixes than went before."""
    kept = pieces[:1]
    kept_fixes = len(pieces[0])
    for index, piece in enumerate(pieces[1:], start=1):
        is_between_jumps = index < len(ends_in_jump) and ends_in_jump[index - 1] and ends_in_jump[index]
        if is_between_jumps and len(piece) < kept_fixes:
            aside_m = _distance_m(kept[-1][-1], piece[0])
            across_m = _distance_m(kept[-1][-1], pieces[index + 1][0])
            if across_m < aside_m / 2:
                continue
        kept.append(piece)
        kept_fixes += len(piece)
    return kept


def _distance_m(one: Floats, other: Floats) -> float:
    return float(leg_lengths_m(np.array([one, other]))[0])


def _timed_faults(run: Floats, legs_m: Floats, max_speed_mps: float, faults: Faults) -> tuple[Bools, Bools]:
    """Return which legs are jumps, and which cross a hole in the record."""
    times_s = run[:, TIME]
    steps_s = np.diff(times_s)
    usual_s = float(np.median(steps_s[steps_s > 0])) if steps_s.any() else 1.0
    # A log may repeat a position until the next fix comes, and may stamp only whole seconds or minutes.
    has_moved = np.append(True, legs_m[:-1] > 0)
    arrivals = np.maximum.accumulate(np.where(has_moved, np.arange(len(legs_m)), 0))
    taken_s = np.minimum(times_s[1:] - times_s[arrivals], steps_s + 1)
    shortest_s = _SHORTEST_S if steps_s.all() else max(min(usual_s, 60), _SHORTEST_S)

    jumps = legs_m > max_speed_mps * np.maximum(taken_s, shortest_s)
    hole_s = min(max(_HOLE_S, _HOLE_RATIO * usual_s), _SPARSE_S)
    holes = ~jumps & (steps_s > hole_s) & (legs_m > _HOLE_M)
    is_uneven = np.mean((steps_s > 1.5 * usual_s) & (steps_s <= hole_s)) > _UNEVEN_SHARE
    if holes.any() and usual_s <= _BRIEF_S and (is_uneven or not _records_straights(run, legs_m, hole_s)):
        flown = holes & _is_steady(run) & (steps_s <= _SPARSE_S)
        faults.long_legs += int(flown.sum())
        holes &= ~flown
    return jumps, holes


def _records_straights(run: Floats, legs_m: Floats, hole_s: float) -> bool:
    """Return whether the run has a straight stretch, with its fixes, that lasts as long as a hole.

    Some receivers write few fixes while the way is straight. One that has such a stretch is not of that sort, so its
    silence means that something failed.
    """
    times_s = run[:, TIME]
    ends = np.searchsorted(times_s, times_s + hole_s)
    starts = np.flatnonzero(ends < len(run))
    ends = ends[starts]
    silences = np.append(0, np.cumsum(np.diff(times_s) > hole_s / 2))
    along_m = np.append(0, np.cumsum(legs_m))
    across_m = np.asarray(GEOD.inv(run[starts, LON], run[starts, LAT], run[ends, LON], run[ends, LAT])[2])
    is_straight = across_m > _STRAIGHT * (along_m[ends] - along_m[starts])
    return bool((is_straight & (silences[starts] == silences[ends])).any())


def _is_steady(run: Floats) -> Bools:
    """Return which legs have the speed and the heading of the leg before or the leg after, or are brief and direct."""
    headings_deg, _, legs_m = GEOD.inv(run[:-1, LON], run[:-1, LAT], run[1:, LON], run[1:, LAT])
    speeds_mps = legs_m / np.maximum(np.diff(run[:, TIME]), _SHORTEST_S)
    velocities = speeds_mps * np.exp(1j * np.radians(headings_deg))
    changes_mps = np.abs(np.diff(velocities, prepend=np.nan, append=np.nan))
    beside_mps = np.pad(speeds_mps, 1, constant_values=np.nan)
    is_direct = speeds_mps >= _DIRECT_SHARE * np.fmin(beside_mps[:-2], beside_mps[2:])
    is_steady = np.fmin(changes_mps[:-1], changes_mps[1:]) <= _STEADY_SHARE * speeds_mps
    return np.asarray(is_steady | (is_direct & (np.diff(run[:, TIME]) <= _BRIEF_S)))


def _untimed_jumps(run: Floats, legs_m: Floats, kind: str) -> Bools:
    """Return which legs are jumps: both legs of each spike, and in a track also those far longer than the rest."""
    usual_m = float(np.median(legs_m))
    jumps = np.zeros(len(legs_m), dtype=bool)
    if len(run) > 3:
        across_m = np.asarray(GEOD.inv(run[:-2, LON], run[:-2, LAT], run[2:, LON], run[2:, LAT])[2])
        spikes = (legs_m[1:] > max(_JUMP_M / 4, _JUMP_RATIO * usual_m / 2)) & (across_m < legs_m[1:] / 10)
        jumps[:-1] |= spikes
        jumps[1:] |= spikes
    if kind == "track":
        jumps |= legs_m > max(_JUMP_M, _JUMP_RATIO * usual_m)
    return jumps


def in_time_order(segments: Sequence[Floats], faults: Faults) -> list[Floats]:
    """Return the segments in the order of their starts, each sorted by time."""
    pieces = [piece for segment in segments if len(segment) for piece in _ordered(segment, faults)]
    starts_s = [pd.Series(_valid_times_s(piece[:, TIME])).min() for piece in pieces]
    if not np.isfinite(starts_s).all():
        return pieces
    return [pieces[index] for index in np.argsort(starts_s, kind="stable")]


def _ordered(segment: Floats, faults: Faults) -> list[Floats]:
    """Return a segment sorted by time, or else split where its clock starts again.

    Sorting untangles shuffled rows, and so shortens the track. Where it would tangle it, the clock is at fault.
    """
    times_s = pd.Series(_valid_times_s(segment[:, TIME])).ffill().bfill().to_numpy()
    steps_back = np.flatnonzero(np.diff(times_s) < 0) + 1
    if not len(steps_back):
        return [segment]
    forward = segment[np.argsort(times_s, kind="stable")]
    # Rows that stand newest first do so also where their times are equal.
    backward = segment[::-1][np.argsort(times_s[::-1], kind="stable")]
    by_time = min(forward, backward, key=_length_m)
    if _length_m(by_time) <= _length_m(segment) * (1 + 1e-9) or _are_separate_flights(np.split(times_s, steps_back)):
        faults.sorted += 1
        return [by_time]
    return _split_at_restarts(segment, times_s, faults)


def _length_m(fixes: Floats) -> float:
    placed = fixes[_are_placed(fixes)]
    return float(leg_lengths_m(placed).sum()) if len(placed) > 1 else 0.0


def _are_separate_flights(stretches_s: Sequence[Floats]) -> bool:
    """Return whether the stretches of time are whole flights that were pasted together in the wrong order."""
    in_order = sorted(stretches_s, key=lambda times_s: times_s[0])
    ends_s = np.array([times_s[[0, -1]] for times_s in in_order]).ravel()
    return min(map(len, in_order)) >= _RESTART_FIXES and bool((np.diff(ends_s) >= 0).all())


def _split_at_restarts(segment: Floats, times_s: Floats, faults: Faults) -> list[Floats]:
    """Return a piece for each start of the clock, as with a new battery. Each begins when the one before ends."""
    reached_s = pd.Series(times_s).rolling(_RESTART_FIXES).min().shift(1).to_numpy()
    coming_s = pd.Series(times_s[::-1]).rolling(_RESTART_FIXES).max().to_numpy()[::-1]
    restarts = np.flatnonzero(coming_s < reached_s)
    faults.restarts += len(restarts)
    pieces = np.split(segment.copy(), restarts)
    delays_s = np.cumsum(times_s[restarts - 1] - times_s[restarts])
    for piece, delay_s in zip(pieces[1:], delays_s, strict=True):
        piece[:, TIME] += delay_s
    return pieces


def with_unsearched_marked(file: FlightFile) -> FlightFile:
    """Return the file with a kind of their own for outlines, and for what was only drawn beside recorded tracks."""
    recordings = [replace(each, kind="outline") if _is_outline(each) else each for each in file.recordings]
    if any(each.kind == "track" for each in recordings):
        recordings = [replace(each, kind="drawing") if _is_drawn(each) else each for each in recordings]
    return replace(file, recordings=recordings)


def without_unsearched(files: Sequence[FlightFile], feedback: Feedback) -> list[FlightFile]:
    """Return the files without the lines that nobody searched, and warn of those.

    If there are no other lines, the user can only have meant these, and they stay.
    """
    has_others = any(each.kind not in UNSEARCHED_KINDS for file in files for each in file.recordings)
    kept = []
    for file in files:
        for kind in UNSEARCHED_KINDS:
            if names := [each.name or "unnamed" for each in file.recordings if each.kind == kind]:
                feedback.warn(_unsearched_warning(file.name, kind, names, is_left_out=has_others))
        others = [each for each in file.recordings if each.kind not in UNSEARCHED_KINDS]
        if others or not has_others or not file.recordings:
            kept.append(replace(file, recordings=others) if has_others else file)
    return kept


def _unsearched_warning(file_name: str, kind: str, names: Sequence[str], is_left_out: bool) -> str:
    lines = f"{UNSEARCHED_KINDS[kind]}: {len(names):,} ({first_few(names, 5)})"
    advice = ""
    if kind == "outline":
        advice += " Rank segments takes them as segments."
    if kind in ("outline", "drawing"):
        advice += " If they were flown, import them without cleaning."
    if is_left_out:
        return f"Left out of “{file_name}”: {lines}.{advice}"
    return f"“{file_name}” holds no searched track, only {lines}. They are read as routes still to be flown.{advice}"


def _is_drawn(recording: Recording) -> bool:
    """Return whether a recording is a route or a line that has no fields of a path layer."""
    return recording.kind in ("plan", "line") and not with_layer_fields(recording).record


def _is_outline(recording: Recording) -> bool:
    """Return whether a recording is the closed outline of an area.

    A flight may close too, but it has times, or a height above the ground, or the fields of a plan.
    """
    if with_layer_fields(recording).kind not in ("track", "line") or not recording.segments:
        return False
    fixes = np.concatenate(recording.segments)
    is_aloft = recording.height_reference in ("take-off", "ground") and (fixes[:, HEIGHT] > _ALOFT_M).any()
    # Some programs stamp each point with the time of the export.
    is_timed = len(np.unique(fixes[np.isfinite(fixes[:, TIME]), TIME])) > 1
    if is_aloft or is_timed or not _are_placed(fixes).all():
        return False
    return all(map(_encloses_an_area, recording.segments))


def _encloses_an_area(fixes: Floats) -> bool:
    """Return whether a line is a ring around an area, and not a way there and back or a sweep that returns."""
    if not is_ring(fixes):
        return False
    east = np.unwrap(fixes[:-1, LON], period=360) * np.cos(np.radians(fixes[0, LAT]))
    polygon = shapely.Polygon(np.column_stack([east, fixes[:-1, LAT]]))
    is_compact = 4 * np.pi * polygon.area > _THINNEST * polygon.length**2
    width_m = 2 * polygon.area * leg_lengths_m(fixes).sum() / max(polygon.length**2, 1e-18)
    return bool(is_compact or (width_m > _NARROWEST_M and polygon.length < _MOST_WINDING * polygon.convex_hull.length))
