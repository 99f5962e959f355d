"""What paths see, and when. Every score and every live figure comes from here.

Cells are split into tiles no wider than a third of the footprint's radius. Each short leg of a path gives a mask
and a time to the tiles that its footprint moves onto; the earliest mask to hold a point sees it. A leg's masks
depend on that leg alone, so adding legs never takes anything away and the order of the drones does not matter.
The work follows the length of the paths, not the size of the map.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ..flight.plan_from_layer import Flight
from ..geo.arrays import Bools, Floats, Ints, expand
from ..geo.grid import Grid
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.limits import MAX_SWATH_TILES
from .tile_hits import Glimpses, first_glimpses
from .tile_masks import FRINGE, POINTS, count_points, half_plane

_TILES_PER_RADIUS = 3
_TILES_PER_BATCH = 100_000
_GLIMPSES_PER_MERGE = 5_000_000
_FARTHEST_TILE = 2**30
_PERSONS_PER_BATCH = 20_000


@dataclass(frozen=True, eq=False)
class Sightings:
    """Patches of ground, each listed once: its cell (-1 off the grid), its area, when first seen and by whom."""

    cell: Ints
    area_m2: Floats
    time_s: Floats
    drone: Ints

    def take(self, chosen: Bools) -> Sightings:
        return Sightings(self.cell[chosen], self.area_m2[chosen], self.time_s[chosen], self.drone[chosen])


class Legs(NamedTuple):
    """Straight pieces of flight. A track starts with a leg without length, which is its first footprint.

    That leg `takes_off`, unless the track goes on near the end of that drone's last, as after a dropout.
    """

    start: Floats
    end: Floats
    start_s: Floats
    end_s: Floats
    drone: Ints
    takes_off: Bools


@dataclass(frozen=True)
class Tiling:
    """A grid whose cells are each cut into `split` × `split` tiles."""

    grid: Grid
    split: int

    @classmethod
    def fitting(cls, grid: Grid, radius_m: float) -> Tiling:
        return cls(grid, math.ceil(_TILES_PER_RADIUS * grid.cell_m / radius_m))

    @property
    def tile_m(self) -> float:
        return self.grid.cell_m / self.split

    def legs(self, flights: Sequence[Flight], radius_m: float) -> Legs:
        """The flights as short legs, measured in tiles. Flights that are too long are refused."""
        length_m = sum(flight.length_m for flight in flights)
        if length_m > (longest_m := MAX_SWATH_TILES * self.tile_m**2 / (2 * radius_m)):
            raise InputError(
                f"The paths are {length_m / 1000:,.0f} km long; with this footprint and cell size the limit is "
                f"{longest_m / 1000:,.0f} km. Look for a stray vertex or a wrong coordinate system, or score fewer "
                "paths."
            )
        legs, to_cells = legs_of(flights, 2 * radius_m), self.grid.to_cell_units
        legs = legs._replace(start=to_cells(legs.start) * self.split, end=to_cells(legs.end) * self.split)
        if not np.abs(legs.end).max() < _FARTHEST_TILE:
            raise InputError(
                "The paths lie farther from the map than the Earth is wide. Check their coordinate system."
            )
        return legs

    def glimpses(self, legs: Legs, radius_m: float, feedback: Feedback) -> Glimpses:
        """What the legs see, each point once, by tile and time."""
        merged: list[Glimpses] = []
        waiting: list[Glimpses] = []
        for batch in self.every_glimpse(legs, radius_m, feedback.part(0, 0.8)):
            waiting.append(batch)
            if sum(len(glimpses.mask) for glimpses in waiting) > _GLIMPSES_PER_MERGE:
                merged, waiting = [*merged, first_glimpses(waiting)], []
        return first_glimpses(merged + waiting)

    def every_glimpse(self, legs: Legs, radius_m: float, feedback: Feedback) -> Iterator[Glimpses]:
        """What each leg moves onto, in no order."""
        radius = radius_m / self.tile_m
        return (_glimpses(batch, width, radius) for batch, width in _batches(legs, radius, feedback))

    def sightings(self, seen: Glimpses, points: Floats | None = None) -> Sightings:
        """`points` says how many of each glimpse's points count, if not all do."""
        return Sightings(
            cell=self.grid.flat_index(seen.row // self.split, seen.column // self.split),
            area_m2=(count_points(seen.mask) if points is None else points) * (self.tile_m**2 / POINTS),
            time_s=seen.time_ms / 1000,
            drone=seen.drone,
        )


def sightings(grid: Grid, flights: Sequence[Flight], radius_m: float, feedback: Feedback) -> Sightings:
    """All ground within `radius_m` of the flights."""
    tiling = Tiling.fitting(grid, radius_m)
    seen = tiling.glimpses(tiling.legs(flights, radius_m), radius_m, feedback)
    feedback.progress(1)
    return tiling.sightings(seen)


def first_seen(
    xy: Floats, flights: Sequence[Flight], radius_m: float, missed: Ints, feedback: Feedback
) -> tuple[Floats, Ints]:
    """When each point is found, and by which flight: infinity and -1 if never.

    That is when it comes within `radius_m` of one, after it has been `missed` on that many passes.
    """
    legs = legs_of(flights, 2 * radius_m)
    middles = cKDTree((legs.start + legs.end) / 2, balanced_tree=False, compact_nodes=False)
    length, direction = _lengths_and_directions(legs)
    time_s, drone = np.full(len(xy), np.inf), np.full(len(xy), -1)
    for first in range(0, len(xy), _PERSONS_PER_BATCH):
        feedback.progress(first / len(xy))
        batch = cKDTree(xy[first : first + _PERSONS_PER_BATCH])
        near = batch.sparse_distance_matrix(middles, 2.001 * radius_m, output_type="ndarray")
        point, leg = near["i"] + first, near["j"]
        (dx, dy), (cos, sin) = (xy[point] - legs.start[leg]).T, direction[leg].T
        along, across = dx * cos + dy * sin, dy * cos - dx * sin
        hit = np.hypot(along - np.clip(along, 0, length[leg]), across) <= radius_m
        hit &= (np.hypot(*(xy[point] - legs.end[leg - 1]).T) > radius_m) | legs.takes_off[leg]
        point, leg = point[hit], leg[hit]
        entry = _entry_share(along[hit], across[hit], length[leg], radius_m)
        times = legs.start_s[leg] + entry * (legs.end_s - legs.start_s)[leg]
        order = np.lexsort((legs.drone[leg], times, point))
        found, earliest, passes = np.unique(point[order], return_index=True, return_counts=True)
        found, earliest = (values[missed[found] < passes] for values in (found, earliest + missed[found]))
        time_s[found], drone[found] = times[order[earliest]], legs.drone[leg[order[earliest]]]
    return time_s, drone


def legs_of(flights: Sequence[Flight], longest_m: float) -> Legs:
    """The flights as legs of at most `longest_m`, cut from each edge's start so that a longer edge only adds legs."""
    tracks = [(drone, track) for drone, flight in enumerate(flights) for track in flight.tracks]
    end = np.concatenate([np.column_stack([track.xy, track.time_s]) for _, track in tracks])
    owner, vertex = expand(np.array([len(track.xy) for _, track in tracks]))
    start = end.take(np.arange(len(end)) - (vertex > 0), axis=0)
    change = end - start
    length = np.sqrt(change[:, 0] ** 2 + change[:, 1] ** 2)
    edge, place = expand(np.where(vertex == 0, 1, np.ceil(length / longest_m)).astype(np.int64))
    # With the legs along the last axis, numpy's inner loops are long.
    share, start, change = (
        longest_m / np.maximum(length[edge], 1e-12),
        start.T.take(edge, axis=1),
        change.T.take(edge, axis=1),
    )
    first, last = ((start + np.minimum(n * share, 1) * change).T for n in (place, place + 1))
    drones = np.array([drone for drone, _ in tracks], dtype=np.int32)
    goes_on = [False, *(a == b and math.dist(u.xy[-1], v.xy[0]) <= longest_m for (a, u), (b, v) in pairwise(tracks))]
    takes_off = (vertex[edge] == 0) & ~np.array(goes_on)[owner[edge]]
    return Legs(first[:, :2], last[:, :2], first[:, 2], last[:, 2], drones[owner[edge]], takes_off)


def _lengths_and_directions(legs: Legs) -> tuple[Floats, Floats]:
    dx, dy = (legs.end - legs.start).T
    length = np.sqrt(dx * dx + dy * dy)
    return length, (np.array([dx + (length == 0), dy]) / (length + (length == 0))).T


def _entry_share(along: Floats, across: Floats, length: Floats, radius: float) -> Floats:
    """The share of a leg flown when the footprint first reaches a point."""
    ahead = np.sqrt(np.maximum(radius**2 - across * across, 0))
    share: Floats = np.minimum(np.maximum((along - ahead) / (length + 1e-9), 0), 1)
    return share


def _batches(legs: Legs, radius: float, feedback: Feedback) -> Iterator[tuple[Legs, int]]:
    """Legs in batches that fit the processor's cache, each with the width in tiles of the square that holds a leg."""
    widths = np.ceil(np.maximum(*np.abs(legs.end - legs.start).T) + 2 * (radius + FRINGE)).astype(np.int64)
    done = 0
    for width in np.unique(widths).tolist():
        members, size = np.flatnonzero(widths == width), max(1, _TILES_PER_BATCH // width**2)
        for first in range(0, len(members), size):
            feedback.progress(done / len(widths))
            batch = members[first : first + size]
            done += len(batch)
            yield Legs._make(values[batch] for values in legs), width


def _glimpses(legs: Legs, width: int, radius: float) -> Glimpses:
    """The tiles that each leg's footprint moves onto. All lengths are in tiles."""
    reach = radius + FRINGE
    corner = np.ceil(np.minimum(legs.start, legs.end) - reach - 0.5)
    length, direction = (values.astype(np.float32) for values in _lengths_and_directions(legs))
    cos, sin = np.ascontiguousarray(direction.T)
    heading = np.arctan2(sin, cos)

    # Legs run along the last axis, which makes numpy's inner loops long.
    steps = np.arange(width, dtype=np.float32)[:, np.newaxis]
    dx, dy = (steps + offset for offset in (corner + 0.5 - legs.start).astype(np.float32).T)
    along = (dx * cos)[np.newaxis] + (dy * sin)[:, np.newaxis]
    across = (dy * cos)[:, np.newaxis] - (dx * sin)[np.newaxis]
    across_squared = across**2
    # Ahead of the start, beyond the footprint there, and within reach of the leg.
    behind = np.where(length == 0, np.float32(-np.inf), np.float32(-FRINGE))
    new = along > behind
    scratch = np.square(along)
    scratch += across_squared
    new &= scratch > np.where(length == 0, -1, (radius - FRINGE) ** 2).astype(np.float32)
    np.subtract(along, np.minimum(np.maximum(along, 0, out=scratch), length, out=scratch), out=scratch)
    scratch *= scratch
    scratch += across_squared
    new &= scratch < reach**2
    index = np.flatnonzero(new)

    along, across, distance = along.take(index), across.take(index), np.sqrt(scratch.take(index))
    tile = index.astype(np.int32) // len(length)
    leg, row = index - tile * len(length), tile // width
    length, heading = length.take(leg), heading.take(leg)
    beyond = along - np.minimum(np.maximum(along, 0), length)
    # At the round ends the tangent overshoots the arc, by this much on average over a tile.
    overshoot = (beyond != 0) * np.float32(1 / (24 * radius))
    mask = half_plane(heading + _bearing(across, beyond, distance), radius - distance - overshoot)
    side = np.flatnonzero(np.abs(across) > radius - FRINGE)
    aside = across.take(side)
    mask[side] &= half_plane(heading.take(side) + np.copysign(np.float32(math.pi / 2), aside), radius - np.abs(aside))

    time_ms = ((legs.end_s - legs.start_s) * 1000).take(leg)
    time_ms *= _entry_share(along, across, length, radius)
    time_ms += (legs.start_s * 1000 + 0.5).take(leg)
    left, top = corner.astype(np.int32).T
    return Glimpses(
        top.take(leg) + row, left.take(leg) + (tile - row * width), mask, time_ms.astype(np.int64), legs.drone.take(leg)
    )


def _bearing(across: Floats, beyond: Floats, distance: Floats) -> Floats:
    """arctan2(across, beyond) to a tenth of a degree, by the half angle's tangent, in a quarter of the time."""
    tangent = across / (distance + np.abs(beyond) + 1e-9)
    squared = tangent * tangent
    angle: Floats = tangent * (1.9907 + squared * (0.1587 * squared - 0.5774))
    behind = np.flatnonzero(beyond < 0)
    angle[behind] = math.pi - angle[behind]
    return angle
