"""Measure what each flight in a log took from its battery, against its cost in seconds of a hover at sea level."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter

from ..flight.battery import spent_s
from ..flight.conditions import Conditions
from ..flight.recorded import AIRBORNE_M
from ..geo.arrays import Floats, Ints
from ..geo.projection import GEOD
from ..values.vocabulary import DEFAULT_MAX_SPEED_MPS
from .cleaning import Faults, cleaned, in_time_order, placed_runs, with_repaired_times
from .recordings import ABOVE_SEA, CHARGE, DATED_FROM_S, HEIGHT, LAT, LON, TIME, Recording
from .telemetry import latest_at

GroundHeight = Callable[[float, float], float]
"""This gives the ground's height above the sea at a longitude and a latitude, or NaN if it is not known."""

_LEAST_PERCENT = 3  # of one flight
_HOLE_S = 30.0
_MOST_RESTARTS_SHARE = 0.05
_SWAP_PERCENT = 5  # a gauge flickers by 2
_LEAP_PERCENT = 15
_SMOOTHING_S = 7
_HEIGHT_NOISE_M = 2.0
_MOVING_MPS = 2.0
_STALLED = 3  # a gauge that stands for so many times its usual step is on the ground, or stuck
_LEAST_STALL_S = 30

_MARK_S = 60
_SAME_PLACE_M = 10.0
_SAME_START_S = 20.0
_SAME_DURATION_S = 5.0
_ZONE_STEP_S = 900
_FARTHEST_ZONE_S = 14 * 3600


@dataclass(frozen=True, kw_only=True)
class Discharge:
    """A discharge is one flight's `used_percent` of a battery, over a stretch that costs `cost_s`.

    The flight is in the file `source`, starts at `start_s` on its clock with `first_percent`, and lasts `air_s`.
    `marks` has the longitudes and latitudes of its start and of a minute later. If it `lacks_height`, it is taken to
    have started at sea level.
    """

    source: str
    model: str
    used_percent: float
    cost_s: float
    first_percent: float
    start_s: float
    air_s: float
    marks: Sequence[Sequence[float]]
    lacks_height: bool

    @property
    def battery_min(self) -> float:
        """Return how long a whole battery would last in a hover at sea level."""
        return self.cost_s / 60 * 100 / self.used_percent

    def is_same_flight(self, other: Discharge) -> bool:
        """Return whether both begin alike, and either at the same moment or, where no clock parts them, last alike."""
        apart_m = GEOD.inv(*np.transpose(self.marks), *np.transpose(other.marks))[2]
        if max(apart_m) > _SAME_PLACE_M or abs(self.first_percent - other.first_percent) > 2:
            return False
        lasts_alike = (
            abs(self.air_s - other.air_s) <= _SAME_DURATION_S and abs(self.used_percent - other.used_percent) <= 1
        )
        if min(self.start_s, other.start_s) < DATED_FROM_S:
            return lasts_alike
        apart_s = abs(self.start_s - other.start_s)
        is_other_zone = apart_s <= _FARTHEST_ZONE_S and (apart_s + _SAME_START_S) % _ZONE_STEP_S <= 2 * _SAME_START_S
        return apart_s <= _SAME_START_S or (is_other_zone and lasts_alike)


def each_once(discharges: Sequence[Discharge]) -> list[Discharge]:
    """Return the discharges in their order, with only the longest record of each flight."""
    kept: list[Discharge] = []
    for discharge in sorted(discharges, key=lambda each: -each.air_s):
        if not any(map(discharge.is_same_flight, kept)):
            kept.append(discharge)
    return sorted(kept, key=discharges.index)


def what_is_lacking(recording: Recording) -> str | None:
    """Return the first thing that a recording lacks for measuring its battery, or None if it has all."""
    needs = {CHARGE: "no battery percentage that changes", TIME: "no times", HEIGHT: "no heights"}
    for column, lack in needs.items():
        values = np.concatenate([[], *(segment[:, column] for segment in recording.segments)])
        known = values[np.isfinite(values)]
        if not len(known) or (column != HEIGHT and not np.ptp(known)):
            return lack
    return None


def discharges_of(recording: Recording, source: str, conditions: Conditions, ground_m: GroundHeight) -> list[Discharge]:
    """Return a discharge for each flight of a recording that lacks nothing, unless it is too short to measure.

    `ground_m` is asked only if the log does not tell its height above the sea.
    """
    logs = (_timed_fixes(part) for segment in recording.segments for part in _by_clock(segment))
    return [
        each for fixes in logs if len(fixes) > 1 for each in _measured(fixes, recording, source, conditions, ground_m)
    ]


def _by_clock(segment: Floats) -> list[Floats]:
    """Return a part for each time that the clock starts again, as with a new battery, unless the rows are shuffled."""
    restarts = np.flatnonzero(np.diff(segment[:, TIME]) < -_HOLE_S) + 1
    return np.split(segment, restarts) if len(restarts) < len(segment) * _MOST_RESTARTS_SHARE else [segment]


def _measured(
    fixes: Floats, recording: Recording, source: str, conditions: Conditions, ground_m: GroundHeight
) -> list[Discharge]:
    """Return the discharges in a recording's fixes. A hole in the record or a leap of the charge ends a flight."""
    fixes[:, CHARGE] = median_filter(fixes[:, CHARGE], 5, mode="nearest")
    above_start_m, above_sea_m, lacks_height = _heights_m(recording, fixes, ground_m)
    fixes[:, HEIGHT] = above_start_m
    fixes[:, ABOVE_SEA] = above_sea_m
    # A height above the ground changes with the hills below, and so shows no climbs.
    has_climbs = recording.height_reference != "ground" or _has_sea_heights(recording)

    changes = np.diff(fixes[:, CHARGE])
    breaks = (np.diff(fixes[:, TIME]) > _HOLE_S) | (changes > _SWAP_PERCENT) | (changes < -_LEAP_PERCENT)
    discharges = []
    for run in np.split(fixes, np.flatnonzero(breaks) + 1):
        for flight, velocities_mps in _flights(_each_second(run)):
            costs_s = _costs_s(flight, velocities_mps, conditions, has_climbs)
            used_percent, cost_s = _fitted(flight[:, CHARGE], costs_s)
            if used_percent >= _LEAST_PERCENT:
                discharges.append(
                    Discharge(
                        source=source,
                        model=recording.model,
                        used_percent=used_percent,
                        cost_s=cost_s,
                        first_percent=float(flight[0, CHARGE]),
                        start_s=float(flight[0, TIME]),
                        air_s=float(len(flight)),
                        marks=flight[[0, min(_MARK_S, len(flight) - 1)], :HEIGHT].tolist(),
                        lacks_height=lacks_height,
                    )
                )
    return discharges


def _timed_fixes(part: Floats) -> Floats:
    """Return the cleaned fixes that have a time, a height and a charge, in order. A reading holds until the next."""
    faults = Faults()
    segments = [segment.copy() for segment in in_time_order([part], faults)]
    for segment in segments:
        segment[:, [CHARGE, ABOVE_SEA]] = pd.DataFrame(segment[:, [CHARGE, ABOVE_SEA]]).ffill().to_numpy()
    runs = [run for segment in segments for run in placed_runs(segment, "track", faults) if len(run) > 1]
    runs = with_repaired_times(runs, faults)
    pieces = [piece for run in runs for piece in cleaned(run, "track", DEFAULT_MAX_SPEED_MPS, faults)]
    if not pieces:
        return np.empty(0)
    fixes = np.concatenate(pieces)
    return np.asarray(fixes[np.isfinite(fixes[:, [TIME, HEIGHT, CHARGE]]).all(axis=1)])


def _has_sea_heights(recording: Recording) -> bool:
    return any(np.isfinite(segment[:, ABOVE_SEA]).any() for segment in recording.segments)


def _heights_m(recording: Recording, fixes: Floats, ground_m: GroundHeight) -> tuple[Floats, Floats, bool]:
    """Return the heights above the take-off or the ground, those above the sea, and whether the latter are assumed."""
    heights_m = fixes[:, HEIGHT].copy()
    reference = recording.height_reference
    above_start_m = heights_m if reference in ("take-off", "ground") else heights_m - np.median(heights_m[:5])
    if reference == "sea level":
        return above_start_m, heights_m, False
    if np.isfinite(fixes[:, ABOVE_SEA]).any():
        return above_start_m, pd.Series(fixes[:, ABOVE_SEA]).bfill().to_numpy(), False
    start_m = recording.home_m
    if start_m is None:
        start_m = ground_m(*(recording.home or fixes[0, :HEIGHT].tolist()))
    return above_start_m, above_start_m + np.nan_to_num(start_m), bool(np.isnan(start_m))


def _each_second(run: Floats) -> Floats:
    """Return a fix for each second of a run, so that logs of any rate are treated alike. The charge moves in steps."""
    times_s = np.arange(run[0, TIME], run[-1, TIME] + 1e-3)
    columns = run.T.copy()
    columns[LON] = np.unwrap(columns[LON], period=360)
    fixes = np.column_stack([np.interp(times_s, run[:, TIME], column) for column in columns])
    fixes[:, CHARGE] = latest_at(times_s, run[:, TIME], run[:, CHARGE])
    return fixes


def _flights(fixes: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Yield the fixes of each stretch in the air, a second apart, with their velocities east and north."""
    if len(fixes) <= _SMOOTHING_S:
        return
    headings_deg, _, steps_m = GEOD.inv(fixes[:-1, LON], fixes[:-1, LAT], fixes[1:, LON], fixes[1:, LAT])
    steps = np.column_stack([np.sin(np.radians(headings_deg)), np.cos(np.radians(headings_deg))]) * steps_m[:, None]
    velocities_mps = median_filter(steps, (_SMOOTHING_S, 1), mode="nearest")
    fixes = fixes[:-1]
    is_aloft = np.abs(median_filter(fixes[:, HEIGHT], _SMOOTHING_S, mode="nearest")) > AIRBORNE_M
    is_flying = is_aloft | (np.hypot(*velocities_mps.T) > _MOVING_MPS)
    for first, end in np.flatnonzero(np.diff(is_flying, prepend=False, append=False)).reshape(-1, 2):
        yield fixes[first:end], velocities_mps[first:end]


def _costs_s(flight: Floats, velocities_mps: Floats, conditions: Conditions, has_climbs: bool) -> Floats:
    """Return the cost of each second of a flight. A height that wavers within the sensors' noise is level."""
    heights_m = median_filter(flight[:, ABOVE_SEA], _SMOOTHING_S, mode="nearest")
    steady_m = list(accumulate(heights_m.tolist(), _steadied_m))
    rises_m = np.diff(steady_m, append=steady_m[-1]) if has_climbs else 0.0
    airspeeds_mps = np.hypot(*(velocities_mps - conditions.wind_on_grid(0)).T)
    return spent_s(1.0, heights_m, airspeeds_mps, rises_m)


def _steadied_m(last_m: float, read_m: float) -> float:
    """Return the height nearest to the last one that the reading allows."""
    return min(max(last_m, read_m - _HEIGHT_NOISE_M), read_m + _HEIGHT_NOISE_M)


def _fitted(charges: Floats, costs_s: Floats) -> tuple[float, float]:
    """Return the percent that a flight used and its cost, from lines through the moments at which the gauge fell.

    A gauge shows whole percents, so only those moments are exact. What lies before the first and after the last is
    left out, as is a stall between two: the aircraft may have stood on ground that is not as high as its take-off.
    """
    levels = np.minimum.accumulate(np.floor(charges + 1e-6))
    falls: Ints = np.flatnonzero(np.diff(levels)) + 1
    if len(falls) < 2:
        return 0.0, 0.0
    waits_s = np.diff(falls)
    stalls = np.flatnonzero(waits_s > max(_STALLED * float(np.median(waits_s)), _LEAST_STALL_S))
    so_far_s = np.cumsum(costs_s)
    used_percent = cost_s = 0.0
    for steady in np.split(falls, stalls + 1):
        if len(steady) > 1:
            percent = float(np.ptp(levels[steady]))
            used_percent += percent
            cost_s -= percent * float(np.polyfit(levels[steady], so_far_s[steady], 1)[0])
    return used_percent, cost_s
