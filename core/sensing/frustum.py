"""A frustum is the space that a camera sees. This module tells when a point is inside it, and how far it may reach."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter

from ..geo.arrays import Floats, Ints
from ..landscape.terrain import Terrain
from .views import PITCH, TIME, Views, axes_of

_CONE_SIDES = 24

_RELIEF_STEP_M = 40.0
_MOST_RELIEF_STEPS = 1_500
_DIP_M = 10.0  # below the lowest sample, for gullies between them


@dataclass(frozen=True, eq=False)
class Frustum:
    """A frustum is a pyramid through the picture's `corners`.

    They run counter-clockwise, and are metres right and up for each metre of depth.
    """

    corners: Floats

    @classmethod
    def of_frame(cls, half_width: float, half_height: float) -> Frustum:
        """Return the frustum of a rectangular picture."""
        return cls(np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) * (half_width, half_height))

    @classmethod
    def of_cone(cls, radius: float) -> Frustum:
        """Return a frustum with so many sides that it is round to within 1%, and exactly as wide as the cone."""
        angles = (np.arange(_CONE_SIDES) + 0.5) * (2 * math.pi / _CONE_SIDES)
        return cls(np.column_stack([np.cos(angles), np.sin(angles)]) * radius / math.cos(math.pi / _CONE_SIDES))

    @cached_property
    def rays(self) -> Floats:
        """Return the corners with a third column, which is their depth of 1."""
        return np.column_stack([self.corners, np.ones(len(self.corners))])

    @cached_property
    def sides(self) -> list[list[float]]:
        """Return each side's unit normal, which points inwards."""
        normals = np.cross(self.rays, np.roll(self.rays, -1, axis=0))
        sides: list[list[float]] = (normals / np.linalg.norm(normals, axis=1, keepdims=True)).round(9).tolist()
        return sides


class Motions(NamedTuple):
    """Motions are views in the form that the geometry needs, along the last axis of each array.

    They hold where each view starts, how far it moves, its axes at both ends, and the depth beyond which it sees
    nothing. If no view turns, the first and last axes are one array.
    """

    origin: Floats
    move: Floats
    first_axes: Floats
    last_axes: Floats
    farthest_m: Floats

    @staticmethod
    def of(views: Views, farthest_m: Floats) -> Motions:
        origin = np.ascontiguousarray(views.start[:, :PITCH].T)
        move = (views.end[:, :PITCH].T - origin).astype(np.float32)
        first_axes = axes_of(views.start)
        turns = not np.array_equal(views.start[:, PITCH:TIME], views.end[:, PITCH:TIME])
        last_axes = axes_of(views.end) if turns else first_axes
        return Motions(origin, move, first_axes, last_axes, farthest_m.astype(np.float32))

    def take(self, index: Ints) -> Motions:
        first_axes = self.first_axes.take(index, axis=-1)
        return Motions(
            origin=self.origin.take(index, axis=-1),
            move=self.move.take(index, axis=-1),
            first_axes=first_axes,
            last_axes=first_axes if self.last_axes is self.first_axes else self.last_axes.take(index, axis=-1),
            farthest_m=self.farthest_m.take(index),
        )


class Stays(NamedTuple):
    """A stay has the shares of its view at which a point `enters` the frustum and `leaves` it.

    The two depths are the point's at the start and at the end of the view.
    """

    enters: Floats
    leaves: Floats
    first_depth_m: Floats
    last_depth_m: Floats

    @property
    def inside(self) -> Ints:
        """Return the flat indexes of the points that are in the frustum at some time."""
        return np.flatnonzero(self.enters <= self.leaves)


def stays_of(offsets: list[Floats], motions: Motions, frustum: Frustum, margin_m: Floats | None = None) -> Stays:
    """Return when points are in the frustum. Their `offsets` are x, y and z from each view's start.

    A point counts as inside up to `margin_m` outside. Over a short view, a point's distance from each side changes
    evenly, so each side cuts off a start or an end.
    """
    first = [_along(axis, offsets) for axis in motions.first_axes]
    changes = _changes(offsets, first, motions)
    lost_at_start = np.zeros_like(first[0])
    lost_at_end = np.zeros_like(first[0])

    def cut_off(outside_m: Floats, change_m: Floats) -> None:
        if margin_m is not None:
            outside_m -= margin_m
        per_m = 1 / (np.abs(change_m) + 1e-6)
        outside_m *= per_m
        np.maximum(lost_at_start, outside_m, out=lost_at_start)
        outside_m += change_m * per_m
        np.maximum(lost_at_end, outside_m, out=lost_at_end)

    cut_off(first[2] - motions.farthest_m, changes[2])
    for side in frustum.sides:
        cut_off(_outside(side, first), _outside(side, changes))
    return Stays(lost_at_start, 1 - lost_at_end, first[2], first[2] + changes[2])


def _changes(offsets: list[Floats], first: list[Floats], motions: Motions) -> list[Floats]:
    """Return how far each point goes right, up and deeper during its view. Without a turn, all points go alike."""
    if motions.first_axes is motions.last_axes or np.array_equal(motions.first_axes, motions.last_axes):
        return [-_along(axis, list(motions.move)) for axis in motions.first_axes]
    moved = [offset - move for offset, move in zip(offsets, motions.move, strict=True)]
    return [_along(axis, moved) - before for axis, before in zip(motions.last_axes, first, strict=True)]


def _along(axis: Floats, offsets: list[Floats]) -> Floats:
    """Return how far each offset goes along an axis."""
    total: Floats = axis[0] * offsets[0]
    total += axis[1] * offsets[1]
    total += axis[2] * offsets[2]
    return total


def _outside(side: list[float], point: list[Floats]) -> Floats:
    """Return how far a point, given as right, up and depth, lies outside one side."""
    total: Floats = point[2] * -side[2]
    for part, values in zip(side[:2], point, strict=False):
        if part:
            total -= part * values
    return total


@dataclass(frozen=True, eq=False)
class Reach:
    """A reach tells how far over the ground a camera's views may see."""

    motions: Motions
    frustum: Frustum
    terrain: Terrain | None

    @cached_property
    def boxes(self) -> tuple[Floats, Floats]:
        """Return the south-west and north-east corners of a box around all ground that each view may see."""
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
    """Return the depth at which each frustum is surely below the ground.

    The lowest ground within a frustum's reach limits its depth, and so its reach. That is repeated in ever smaller
    squares, for the views that fit them.
    """
    middle = (motions.origin[:2] + motions.move[:2] / 2).T
    half_move_m = np.hypot(*motions.move[:2]) / 2
    depth_m = motions.farthest_m
    reach_m = float((depth_m * spread + half_move_m).max())
    step_m = max(_RELIEF_STEP_M, (np.ptp(middle, axis=0).max() + 2 * reach_m) / _MOST_RELIEF_STEPS)
    steps = int(reach_m / step_m) + 2
    node = np.rint(middle / step_m).astype(np.int64)
    corner = node.min(axis=0) - steps
    x, y = np.indices((node.max(axis=0) + steps + 1 - corner).tolist()) + corner[:, np.newaxis, np.newaxis]
    ground_m = terrain.heights_at(np.column_stack([x.ravel(), y.ravel()]) * step_m).reshape(x.shape)
    ground_m[np.isnan(ground_m)] = np.inf

    while steps >= 2:
        lowest_m = minimum_filter(ground_m, 2 * steps + 1)[tuple((node - corner).T)] - _DIP_M
        fits = depth_m * spread + half_move_m <= (steps - 0.5) * step_m
        depth_m = np.where(fits, np.clip((highest_m - lowest_m) / fall_per_depth, 0, depth_m), depth_m)
        steps = steps * 3 // 4
    return depth_m
