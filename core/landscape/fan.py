"""A fan samples the ground on straight rays from a launch point, as radio waves and an autopilot's way home run.

Its rays and ranges do not depend on what is asked, so that a plan is checked on the samples that it was made on.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely
from contourpy import FillType, contour_generator

from ..geo.arrays import Bools, Floats, Ints
from .relief import Relief
from .terrain import Terrain

RAYS = 1_440
OWN_CELLS = 1.5
"""The cells within this many of the launch point give its own height, and cannot tell what stands beside it."""

_STEPS_PER_CELL = 4
_FINEST_STEP_M = 2.0
_COARSEST_STEP_M = 10.0
_GROWTH = 1 / 300  # of the range, which is the step far away
_AT_OPEN_SAMPLES = 0.99  # the level at which an outline runs between an open sample, 1, and a closed one, 0


@dataclass(frozen=True, kw_only=True, eq=False)
class Fan:
    """A fan has a sample at each of `ranges_m` on each ray from `origin`. Its arrays are indexed by ray and by range.

    `angles` are radians counter-clockwise from east, and multiples of `turn`. Without `terrain`, the ground is at 0.
    """

    origin: Floats
    angles: Floats
    turn: float
    ranges_m: Floats
    terrain: Terrain | None

    @classmethod
    def around(cls, origin: Floats, radius_m: float, terrain: Terrain | None) -> Fan:
        """Return the fan of all directions that reaches at least to this radius."""
        turn = 2 * math.pi / RAYS
        ranges_m = _ranges_m(radius_m, terrain)
        return cls(origin=origin, angles=turn * np.arange(RAYS), turn=turn, ranges_m=ranges_m, terrain=terrain)

    @classmethod
    def towards(cls, origin: Floats, xy: Floats, terrain: Terrain | None) -> tuple[Fan, tuple[Ints, Ints]]:
        """Return the fan of only the rays nearest to some points, and the index of the last sample before each."""
        whole = cls.around(origin, np.hypot(*(xy - origin).T).max(), terrain)
        rays, steps = whole.last_samples(xy)
        needed, rays = np.unique(rays, return_inverse=True)
        return replace(whole, angles=whole.angles[needed]), (rays, steps)

    def last_samples(self, xy: Floats) -> tuple[Ints, Ints]:
        """Return the index of the last sample before each point on its nearest ray, in a fan that goes all around."""
        east_m, north_m = (xy - self.origin).T
        rays = np.rint(np.arctan2(north_m, east_m) / self.turn).astype(np.intp) % len(self.angles)
        return rays, np.maximum(np.searchsorted(self.ranges_m, np.hypot(east_m, north_m)) - 1, 0)

    @cached_property
    def _offsets_m(self) -> tuple[Floats, Floats]:
        """Return how far east and how far north of the origin each sample lies."""
        ranges_m = self.ranges_m.astype(np.float32)
        east, north = np.array([np.cos(self.angles), np.sin(self.angles)], np.float32)
        return np.outer(east, ranges_m), np.outer(north, ranges_m)

    @cached_property
    def xy(self) -> Floats:
        """Return the samples' places, with x and y on a third axis."""
        planes = np.array(self._offsets_m, float)
        planes += self.origin[:, np.newaxis, np.newaxis]
        return np.moveaxis(planes, 0, -1)

    @cached_property
    def gaps_m(self) -> Floats:
        """Return for each range how far a point at that range may be from the nearest sample."""
        return np.asarray(np.hypot(np.gradient(self.ranges_m), self.turn * self.ranges_m) / 2)

    @cached_property
    def _relief(self) -> Relief | None:
        return None if self.terrain is None else self.terrain.around(self.origin[np.newaxis])

    @cached_property
    def ground_m(self) -> Floats:
        """Return the ground's height at each sample, with NaN where none is known."""
        if self._relief is None:
            return np.zeros_like(self._offsets_m[0])
        return self._relief.heights_at(*self._offsets_m)

    @cached_property
    def cells_m(self) -> Floats:
        """Return the own value of the elevation's cell at each sample."""
        return self.ground_m if self._relief is None else self._relief.cell_values_at(*self._offsets_m)

    def outline(self, is_open: Bools) -> shapely.Geometry:
        """Return as polygons the ground between the open samples of a fan that goes all around."""
        rays = len(self.angles)
        polygons = []
        # A polygon that went all around would touch itself, so each third is traced by itself.
        for first in range(0, rays, rays // 3):
            third = is_open.take(np.arange(first, first + rays // 3 + 1), axis=0, mode="wrap")
            tracer = contour_generator(z=third.astype(float), fill_type=FillType.OuterOffset)
            for places, ring_starts in zip(*tracer.filled(_AT_OPEN_SAMPLES, 2), strict=True):
                angles = (places[:, 1] + first) * self.turn
                ranges_m = np.interp(places[:, 0], np.arange(len(self.ranges_m)), self.ranges_m)
                xy = self.origin + ranges_m[:, np.newaxis] * np.column_stack([np.cos(angles), np.sin(angles)])
                shell, *holes = np.split(xy, ring_starts[1:-1])
                polygons.append(shapely.Polygon(shell, holes))
        # The small widening closes the seams between the thirds.
        return shapely.union_all(shapely.buffer(shapely.simplify(polygons, 0.2), 0.3, join_style="bevel"))


def _ranges_m(radius_m: float, terrain: Terrain | None) -> Floats:
    """Return the ranges from 0 to the radius or just beyond. They are even at first, and then grow with the range."""
    step_m = _COARSEST_STEP_M
    if terrain is not None:
        step_m = min(max(terrain.cell_m / _STEPS_PER_CELL, _FINEST_STEP_M), step_m)
    even_until_m = step_m / _GROWTH
    count = math.ceil(math.log(max(radius_m / even_until_m, 1)) / math.log1p(_GROWTH)) + 2
    ranges_m = np.concatenate(
        [np.arange(0, even_until_m - 1, step_m), even_until_m * (1 + _GROWTH) ** np.arange(count)]
    )
    if terrain is not None:
        ranges_m = np.union1d(ranges_m, [OWN_CELLS * terrain.cell_m])
    return ranges_m[: max(int(np.searchsorted(ranges_m, radius_m)), 2) + 1]
