"""Find the points that the terrain hides from an antenna at a launch point."""

from __future__ import annotations

import numpy as np

from ..geo.arrays import Bools, Floats, Ints
from .terrain import Terrain

_EARTH_RADIUS_M = 4 / 3 * 6_371_000  # the standard atmosphere bends radio waves as if the earth were larger
_OWN_CELLS = 1.5  # the cells that give the pilot's own height cannot tell what stands beside the pilot
_FINEST_STEP_M = 2.0
_MOST_STEPS = 400


def hidden_points(terrain: Terrain, launch: Floats, xyz: Floats, above_launch_m: float) -> tuple[Bools, Bools]:
    """Return whether known ground hides each point from an antenna, and otherwise whether unknown ground might.

    The ground is sampled on a fan of rays from the antenna. The horizon at a distance is the steepest slope up to the
    ground so far on a ray. A point is hidden if the slope up to it is less than the horizon on its nearest ray.
    """
    east_m, north_m = (xyz[:, :2] - launch).T
    distance_m = np.maximum(np.hypot(east_m, north_m), 1e-3)
    step_m = max(terrain.cell_m / 2, _FINEST_STEP_M, distance_m.max() / _MOST_STEPS)
    ranges_m = np.arange(_OWN_CELLS * terrain.cell_m, distance_m.max(), step_m)

    turn = step_m / max(distance_m.max(), step_m)
    directions, ray = np.unique(np.rint(np.arctan2(north_m, east_m) / turn), return_inverse=True)
    steps_before = np.searchsorted(ranges_m, distance_m)
    steps_needed = np.zeros(len(directions), int)
    np.maximum.at(steps_needed, ray, steps_before)
    ground_m = _ground_on_rays(terrain, launch, directions * turn, ranges_m, steps_needed)

    antenna_m = terrain.heights_at(launch[np.newaxis])[0] + above_launch_m
    ground_slopes = np.pad(_slopes(ground_m - antenna_m, ranges_m), [(0, 0), (1, 0)], constant_values=-np.inf)
    slopes = _slopes(xyz[:, 2] - antenna_m, distance_m)
    is_hidden = slopes < np.fmax.accumulate(ground_slopes, axis=1)[ray, steps_before]
    crosses_void = np.logical_or.accumulate(np.isnan(ground_slopes), axis=1)[ray, steps_before]
    return is_hidden, ~is_hidden & (crosses_void | np.isnan(slopes))


def _ground_on_rays(terrain: Terrain, launch: Floats, angles: Floats, ranges_m: Floats, steps: Ints) -> Floats:
    """Return a row of heights for each ray, with NaN beyond its number of steps. Angles are in radians from east."""
    rays, columns = np.nonzero(np.arange(len(ranges_m)) < steps[:, np.newaxis])
    offsets_m = np.column_stack([np.cos(angles), np.sin(angles)])[rays] * ranges_m[columns, np.newaxis]
    ground_m = np.full((len(angles), len(ranges_m)), np.nan)
    ground_m[rays, columns] = terrain.heights_at(launch + offsets_m)
    return ground_m


def _slopes(rise_m: Floats, distance_m: Floats) -> Floats:
    """Return the slopes up to points as seen from the antenna, with the earth falling away."""
    return (rise_m - distance_m**2 / (2 * _EARTH_RADIUS_M)) / distance_m
