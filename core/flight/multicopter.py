"""Work out how long a multicopter takes from waypoint to waypoint, in a steady and even wind.

Flying through corners follows ArduCopter's way: each leg is an S-curve from rest to rest, and the next begins while
the last still brakes, as early as keeps the aircraft near the waypoint. The constants are ArduCopter's defaults, but
for `_LAG_S` and `_SETTLING`, which are fitted to runs of its simulator (docs/figures.md).
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..geo.arrays import Floats

WAYPOINT_RADIUS_M = 2.0
_VERTICAL_ACCELERATION_MPS2 = 1.0
_JERK_MPS3 = 1.0
_LAG_S = 0.5  # by which the aircraft trails a change of its target speed
_SETTLING = 0.15  # the share of a change of vertical speed that is not hidden in the S-curves
_SPOOL_UP_S = 5.0
_HOVER_BEFORE_LANDING_S = 5.0
_LANDING_FROM_M = 10.0
_LANDING_MPS = 0.5
_SAME_M = 1e-6
_NEWTON_STEPS = 4


@dataclass(frozen=True, kw_only=True)
class Performance:
    """These figures limit how fast an aircraft moves. One that `stops` comes to rest at each waypoint.

    It is asked for `speed_mps` over the ground, and makes at most `airspeed_mps` through the air. The air moves at
    `wind_mps` along x and y.
    """

    speed_mps: float
    airspeed_mps: float
    wind_mps: tuple[float, float] = (0.0, 0.0)
    climb_mps: float
    descent_mps: float
    acceleration_mps2: float
    stops: bool


@dataclass(frozen=True, kw_only=True, eq=False)
class _Legs:
    """Each straight leg in three dimensions allows a speed and an acceleration along itself."""

    length_m: Floats
    direction: Floats
    top_mps: Floats
    acceleration_mps2: Floats


def arrival_times_s(xyz: Floats, performance: Performance) -> Floats:
    """Return when each waypoint is passed, from rest at the first to rest at the last."""
    legs_s, _ = times_and_airspeeds(xyz, performance)
    return np.concatenate([[0], legs_s.cumsum()])


def times_and_airspeeds(xyz: Floats, performance: Performance) -> tuple[Floats, Floats]:
    """Return the seconds of each leg between some waypoints, and its airspeed where it is fastest."""
    steps = np.diff(xyz, axis=0)
    moves = np.linalg.norm(steps, axis=1) > _SAME_M
    legs_s, airspeeds_mps = np.zeros((2, len(steps)))
    if moves.any():
        legs = _legs(steps[moves], performance)
        peak_mps = _even_peak_mps(legs) if performance.stops else _peak_mps(legs)
        legs_s[moves] = (_with_stops_s if performance.stops else _through_corners_s)(legs, peak_mps)
        airspeeds_mps[moves] = airspeed_mps(peak_mps[:, np.newaxis] * legs.direction[:, :2], performance)
    return legs_s, airspeeds_mps


def ground_speed_mps(headings: Floats, performance: Performance) -> Floats | float:
    """Return the speed over the ground along unit vectors: that which is asked for, or what the wind leaves."""
    wind_mps = math.hypot(*performance.wind_mps)
    if performance.speed_mps + wind_mps <= performance.airspeed_mps:
        return performance.speed_mps
    tail_mps = headings @ performance.wind_mps
    most_mps = tail_mps + np.sqrt(np.maximum(performance.airspeed_mps**2 - wind_mps**2 + tail_mps**2, 0))
    return np.asarray(most_mps.clip(_SAME_M, performance.speed_mps))


def airspeed_mps(velocities_mps: Floats, performance: Performance) -> Floats:
    """Return the speed through the air at each of some velocities over the ground."""
    x_mps, y_mps = performance.wind_mps
    return np.asarray(np.hypot(velocities_mps[:, 0] - x_mps, velocities_mps[:, 1] - y_mps))


def take_off_s(height_m: float, performance: Performance) -> float:
    """Return the time from starting the motors to a hover at this height."""
    return _SPOOL_UP_S + _vertical_s(max(height_m, 0), performance)


def landing_s(height_m: float, performance: Performance) -> float:
    """Return the time from a hover at this height to the ground. The last metres are slow."""
    slow_m = min(max(height_m, 0), _LANDING_FROM_M)
    descent_s = _vertical_s(-max(height_m - slow_m, 0), performance)
    return _HOVER_BEFORE_LANDING_S + descent_s + slow_m / min(_LANDING_MPS, performance.descent_mps)


@lru_cache(maxsize=64)
def _vertical_s(rise_m: float, performance: Performance) -> float:
    return float(arrival_times_s(np.array([[0, 0, 0], [0, 0, rise_m]], float), performance)[-1])


def _legs(steps: Floats, performance: Performance) -> _Legs:
    length_m = np.linalg.norm(steps, axis=1)
    direction = steps / length_m[:, np.newaxis]
    level = np.maximum(np.hypot(direction[:, 0], direction[:, 1]), 1e-12)
    vertical = np.maximum(np.abs(direction[:, 2]), 1e-12)
    vertical_mps = np.where(direction[:, 2] > 0, performance.climb_mps, performance.descent_mps)
    level_mps = ground_speed_mps(direction[:, :2] / level[:, np.newaxis], performance)
    return _Legs(
        length_m=length_m,
        direction=direction,
        top_mps=np.minimum(level_mps / level, vertical_mps / vertical),
        acceleration_mps2=np.minimum(performance.acceleration_mps2 / level, _VERTICAL_ACCELERATION_MPS2 / vertical),
    )


def _even_peak_mps(legs: _Legs) -> Floats:
    """Return each leg's top speed, or on a short one that which an even acceleration reaches halfway."""
    return np.asarray(np.minimum(legs.top_mps, np.sqrt(legs.length_m * legs.acceleration_mps2)))


def _with_stops_s(legs: _Legs, peak_mps: Floats) -> Floats:
    """Return each leg's time from rest to rest at an even acceleration, as DJI's own estimates have it."""
    return np.asarray(legs.length_m / peak_mps + peak_mps / legs.acceleration_mps2)


def _through_corners_s(legs: _Legs, peak_mps: Floats) -> Floats:
    """Return each leg's time where the next begins while it still brakes."""
    ramp_s = _ramp_s(peak_mps, legs.acceleration_mps2)
    rest_to_rest_s = legs.length_m / peak_mps + ramp_s

    overlap_s = np.minimum(_corner_s(legs), np.minimum(ramp_s[:-1], ramp_s[1:]))
    settling_s = _SETTLING * np.abs(np.diff(peak_mps * legs.direction[:, 2])) / _VERTICAL_ACCELERATION_MPS2
    saved_s = np.pad(overlap_s - settling_s, 1)
    return np.asarray(rest_to_rest_s - (saved_s[:-1] + saved_s[1:]) / 2)


def _ramp_s(speed_mps: Floats, acceleration_mps2: Floats) -> Floats:
    """Return the time from rest to a speed. A short ramp ends before the jerk has built up the full acceleration."""
    build_up_s = acceleration_mps2 / _JERK_MPS3
    long_s = speed_mps / acceleration_mps2 + build_up_s
    short_s = 2 * np.sqrt(speed_mps / _JERK_MPS3)
    return np.where(speed_mps > acceleration_mps2 * build_up_s, long_s, short_s) + _LAG_S


def _peak_mps(legs: _Legs) -> Floats:
    """Return each leg's top speed, or on a short one the highest that leaves room to reach it and to brake."""
    acceleration_mps2 = legs.acceleration_mps2
    build_up_s = acceleration_mps2 / _JERK_MPS3
    # The speed times `_ramp_s` is the leg's length. For a long ramp, that is a quadratic in the speed.
    half_mps = acceleration_mps2 * (build_up_s + _LAG_S) / 2
    long_mps = np.sqrt(half_mps**2 + legs.length_m * acceleration_mps2) - half_mps

    # For a short one it is a cubic in the speed's root, which Newton's method nears from above.
    cubic = 2 / math.sqrt(_JERK_MPS3)
    root = np.minimum(np.cbrt(legs.length_m / cubic), np.sqrt(legs.length_m / _LAG_S))
    for _ in range(_NEWTON_STEPS):
        root -= ((cubic * root + _LAG_S) * root**2 - legs.length_m) / ((3 * cubic * root + 2 * _LAG_S) * root)
    return np.asarray(np.minimum(legs.top_mps, np.where(long_mps > acceleration_mps2 * build_up_s, long_mps, root**2)))


def _corner_s(legs: _Legs) -> Floats:
    """Return how long legs may overlap: twice the time in which an S-curve from rest strays by a waypoint's radius."""
    bend = np.linalg.norm(np.diff(legs.direction, axis=0), axis=1)
    reach_m = WAYPOINT_RADIUS_M / np.maximum(bend, 1e-9)
    acceleration_mps2 = np.minimum(legs.acceleration_mps2[:-1], legs.acceleration_mps2[1:])
    build_up_s = acceleration_mps2 / _JERK_MPS3

    while_building_up_s = np.cbrt(6 * reach_m / _JERK_MPS3)
    afterwards_s = build_up_s / 2 + np.sqrt(np.maximum(2 * reach_m / acceleration_mps2 - build_up_s**2 / 12, 0))
    return np.asarray(2 * np.where(while_building_up_s < build_up_s, while_building_up_s, afterwards_s) + _LAG_S)
