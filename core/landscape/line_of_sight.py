"""Find what the terrain hides from an antenna at a launch point.

The horizon at a sample of a fan is the steepest slope up to the ground so far on its ray. A point is hidden if the
slope up to it is less than the horizon on its nearest ray.
"""

from __future__ import annotations

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..geo.arrays import Bools, Floats
from .fan import OWN_CELLS, Fan
from .terrain import Terrain

ANTENNA_M = 2.0
_LEAST_RADIUS_M = 500.0
_EARTH_RADIUS_M = 4 / 3 * 6_371_000  # the standard atmosphere bends radio waves as if the earth were larger


def hidden_points(terrain: Terrain, launch: Floats, xyz: Floats) -> tuple[Bools, Bools]:
    """Return whether known ground hides each point from the antenna, and otherwise whether unknown ground might."""
    least_m, crosses_void = lowest_in_sight_m(terrain, launch, xyz[:, :2])
    is_hidden = xyz[:, 2] < least_m
    return is_hidden, ~is_hidden & (crosses_void | np.isnan(xyz[:, 2] - least_m))


def lowest_in_sight_m(terrain: Terrain, launch: Floats, xy: Floats) -> tuple[Floats, Bools]:
    """Return the height above the sea from which known ground hides nothing at each point, and if a void may do so."""
    distances_m = np.maximum(np.hypot(*(xy - launch).T), 1e-3)
    doublings = math.ceil(math.log2(max(distances_m.max() / _LEAST_RADIUS_M, 1)))
    horizon = _horizon(terrain, float(launch[0]), float(launch[1]), _LEAST_RADIUS_M * 2**doublings)
    last_samples = horizon.fan.last_samples(xy)
    rise_m = horizon.slopes[last_samples] * distances_m + distances_m**2 / (2 * _EARTH_RADIUS_M)
    return horizon.antenna_m + rise_m, horizon.crosses_void[last_samples]


class _Horizon(NamedTuple):
    """A horizon has for each of a fan's samples the steepest slope to known ground so far, and if any was unknown."""

    fan: Fan
    antenna_m: float
    slopes: Floats
    crosses_void: Bools


@lru_cache(maxsize=8)
def _horizon(terrain: Terrain, x: float, y: float, radius_m: float) -> _Horizon:
    """Return the horizon around a launch point. The last ones are kept, since a planner times many routes from each."""
    fan = Fan.around(np.array([x, y]), radius_m, terrain)
    slopes = _ground_slopes(fan)
    return _Horizon(
        fan=replace(fan),  # without the arrays that it has worked out
        antenna_m=float(fan.ground_m[0, 0]) + ANTENNA_M,
        slopes=np.fmax.accumulate(slopes, axis=1).astype(np.float32),
        crosses_void=np.logical_or.accumulate(np.isnan(slopes), axis=1),
    )


def in_sight(fan: Fan, above_ground_m: float) -> Bools:
    """Return whether a drone at this height over each of a fan's samples is known to be in the antenna's sight."""
    horizon = np.maximum.accumulate(_ground_slopes(fan), axis=1)
    return np.asarray(_slopes(fan, fan.ground_m + above_ground_m, fan.ranges_m) >= horizon)


def _ground_slopes(fan: Fan) -> Floats:
    """Return the slope up to the ground at each sample. The pilot's own cells, and level ground, hide nothing."""
    own_m = np.inf if fan.terrain is None else OWN_CELLS * fan.terrain.cell_m
    return np.where(fan.ranges_m < own_m, -np.inf, _slopes(fan, fan.ground_m, fan.ranges_m))


def _slopes(fan: Fan, heights_m: Floats, distances_m: Floats) -> Floats:
    """Return the slopes up to points as seen from the antenna at a fan's origin, with the earth falling away."""
    antenna_m = fan.ground_m[0, 0] + ANTENNA_M
    distances_m = np.maximum(distances_m, 1e-3)
    return np.asarray((heights_m - antenna_m - distances_m**2 / (2 * _EARTH_RADIUS_M)) / distances_m)
