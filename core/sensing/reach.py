"""How far over the ground a camera's views may reach."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import minimum_filter

from ..geo.arrays import Floats
from ..landscape.terrain import Terrain
from .frustum import Frustum, Motions

_RELIEF_STEP_M = 40.0
_MOST_RELIEF_STEPS = 1_500
_DIP_M = 10.0  # below the lowest sample, for gullies between them


@dataclass(frozen=True, eq=False)
class Reach:
    motions: Motions
    frustum: Frustum
    terrain: Terrain | None

    @cached_property
    def boxes(self) -> tuple[Floats, Floats]:
        """The south-west and north-east corners of a box around all ground that each view may see."""
        return _bounds(self.motions, self.frustum, self.terrain)


def _bounds(motions: Motions, frustum: Frustum, terrain: Terrain | None) -> tuple[Floats, Floats]:
    rays = np.concatenate([np.tensordot(frustum.rays, axes, 1) for axes in (motions.first_axes, motions.last_axes)])
    fall_per_depth = np.maximum(-rays[:, 2].max(axis=0), 1e-6)
    highest_m = motions.origin[2] + np.maximum(motions.move[2], 0)
    depth_m = np.minimum(highest_m / fall_per_depth, motions.farthest_m)
    if terrain is not None:
        spread = np.hypot(rays[:, 0], rays[:, 1]).max(axis=0)
        depth_m = _depths_m(motions, terrain, highest_m, fall_per_depth, spread)
    low = np.minimum(rays[:, :2].min(axis=0), 0) * depth_m + np.minimum(motions.move[:2], 0)
    high = np.maximum(rays[:, :2].max(axis=0), 0) * depth_m + np.maximum(motions.move[:2], 0)
    return (motions.origin[:2] + low).T, (motions.origin[:2] + high).T


def _depths_m(motions: Motions, terrain: Terrain, highest_m: Floats, fall_per_depth: Floats, spread: Floats) -> Floats:
    """The depth at which each frustum is surely below the ground.

    The lowest ground within a frustum's reach limits its depth, and so its reach. That is repeated in ever smaller
    squares, for the views that fit them.
    """
    middle = (motions.origin[:2] + motions.move[:2] / 2).T
    half_move_m = np.hypot(*motions.move[:2]) / 2
    depth_m = motions.farthest_m
    reach_m = float((depth_m * spread + half_move_m).max())
    step_m = max(_RELIEF_STEP_M, (np.ptp(middle, axis=0).max() + 2 * reach_m) / _MOST_RELIEF_STEPS)
    steps = int(reach_m / step_m) + 2
    place = np.rint(middle / step_m).astype(np.int64)
    corner = place.min(axis=0) - steps
    x, y = np.indices((place.max(axis=0) + steps + 1 - corner).tolist()) + corner[:, np.newaxis, np.newaxis]
    ground_m = terrain.heights_at(np.column_stack([x.ravel(), y.ravel()]) * step_m).reshape(x.shape)
    ground_m[np.isnan(ground_m)] = np.inf

    while steps >= 2:
        lowest_m = minimum_filter(ground_m, 2 * steps + 1)[tuple((place - corner).T)] - _DIP_M
        fits = depth_m * spread + half_move_m <= (steps - 0.5) * step_m
        depth_m = np.where(fits, np.clip((highest_m - lowest_m) / fall_per_depth, 0, depth_m), depth_m)
        steps = steps * 3 // 4
    return depth_m
