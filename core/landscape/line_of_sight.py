"""Find what the terrain hides from an antenna at a launch point.

The horizon at a sample of a fan is the steepest slope up to the ground so far on its ray. A point is hidden if the
slope up to it is less than the horizon on its nearest ray.
"""

from __future__ import annotations

import numpy as np

from ..geo.arrays import Bools, Floats
from .fan import OWN_CELLS, Fan
from .terrain import Terrain

ANTENNA_M = 2.0
_EARTH_RADIUS_M = 4 / 3 * 6_371_000  # the standard atmosphere bends radio waves as if the earth were larger


def hidden_points(terrain: Terrain, launch: Floats, xyz: Floats) -> tuple[Bools, Bools]:
    """Return whether known ground hides each point from the antenna, and otherwise whether unknown ground might."""
    fan, last_samples = Fan.towards(launch, xyz[:, :2], terrain)
    ground_slopes = _ground_slopes(fan)
    slopes = _slopes(fan, xyz[:, 2], np.hypot(*(xyz[:, :2] - launch).T))
    is_hidden = slopes < np.fmax.accumulate(ground_slopes, axis=1)[last_samples]
    crosses_void = np.logical_or.accumulate(np.isnan(ground_slopes), axis=1)[last_samples]
    return is_hidden, ~is_hidden & (crosses_void | np.isnan(slopes))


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
