"""This is the disc's engine for steps in the paper's world: it clears all that it sees, and time is length / speed.

A new leg changes nothing about the legs before it, so it costs only the few tiles that it moves onto. For so few,
plain Python is several times quicker than numpy.
"""

from __future__ import annotations

import math
from collections import defaultdict

import numpy as np
from scipy.spatial import cKDTree

from ..flight.clocks import Clock
from ..geo.arrays import Floats
from .disc_hits import hits_of_leg
from .legs import legs_of_edge
from .sensor import Cell, ClearedCell, ClearedGround
from .tiles import POINTS, Tiling

_Firsts = tuple[tuple[int, int], ...]
"""A tile has pairs of a time in milliseconds and the mask of the points that are first seen then."""


class ClearedByDisc(ClearedGround):
    """This is the ground that discs of one radius have cleared, with the time at which each point was first seen."""

    def __init__(self, radius_m: float, tiling: Tiling, persons: Floats, discount_rate_per_s: float) -> None:
        self._radius_m = radius_m
        self._tiling = tiling
        self._persons = persons
        self._rate_per_ms = discount_rate_per_s / 1000
        self._tree = cKDTree(persons) if len(persons) else None
        self._found: set[int] = set()
        self._firsts: dict[int, _Firsts] = {}
        self._points_seen: dict[Cell, int] = defaultdict(int)
        self._vertices_and_lengths_m: dict[int, tuple[int, float]] = {}

    def extend(self, flight: int, xy: Floats, clock: Clock) -> tuple[list[ClearedCell], list[int]]:
        cells = []
        persons = []
        for leg in self._new_legs(flight, xy, clock):
            cells += self._clear_along(leg)
            persons += self._persons_along(leg)
        return cells, persons

    def _new_legs(self, flight: int, xy: Floats, clock: Clock) -> list[Floats]:
        """Return the legs that a flight's route has gained, each as two rows of x, y and time."""
        legs = []
        if flight not in self._vertices_and_lengths_m:
            legs.append(np.array([[*xy[0], 0.0]] * 2))
        vertices, length_m = self._vertices_and_lengths_m.get(flight, (1, 0.0))
        for vertex in range(vertices, len(xy)):
            start, end = xy[vertex - 1 : vertex + 1].tolist()
            start_s = clock.seconds_for(length_m)
            length_m += math.dist(start, end)
            edge = np.array([[*start, start_s], [*end, clock.seconds_for(length_m)]])
            legs += legs_of_edge(edge[0], edge[1], 2 * self._radius_m)
        self._vertices_and_lengths_m[flight] = len(xy), length_m
        return legs

    def _clear_along(self, leg: Floats) -> list[ClearedCell]:
        """Clear the ground that a leg sees, and return the cells that change."""
        tiling = self._tiling
        split = tiling.split
        rows = tiling.grid.rows * split
        columns = tiling.grid.columns * split
        start, end = tiling.to_tile_units(leg[:, :2]).tolist()
        start_s, end_s = leg[:, 2].tolist()
        duration_ms = (end_s - start_s) * 1000
        start_ms = start_s * 1000 + 0.5

        top, left, hits = hits_of_leg(start, end, self._radius_m / tiling.tile_m)
        points: dict[Cell, int] = defaultdict(int)
        discounted: dict[Cell, float] = defaultdict(float)
        for down, across, mask, share in hits:
            row = top + down
            column = left + across
            if 0 <= row < rows and 0 <= column < columns:
                new_points, gain = self._see(row * columns + column, mask, int(duration_ms * share + start_ms))
                if gain or new_points:
                    cell = row // split, column // split
                    points[cell] += new_points
                    discounted[cell] += gain

        whole = POINTS * split**2
        cells = []
        for cell, new_points in points.items():
            self._points_seen[cell] += new_points
            cells.append((cell, new_points / whole, discounted[cell] / whole, 1 - self._points_seen[cell] / whole))
        return cells

    def _see(self, tile: int, mask: int, time_ms: int) -> tuple[int, float]:
        """Note that points of a tile are seen. Return how many are new, and what their discounted number gains.

        Drones may be moved in any order, so a point may now be seen sooner than it was before.
        """
        if tile not in self._firsts:
            self._firsts[tile] = ((time_ms, mask),)
            points = mask.bit_count()
            return points, points * math.exp(-self._rate_per_ms * time_ms)
        firsts = []
        known = 0
        lost = 0.0
        for first_ms, held in self._firsts[tile]:
            known |= held
            if first_ms <= time_ms:
                mask &= ~held
                if not mask:
                    return 0, 0.0
            else:
                lost += (held & mask).bit_count() * math.exp(-self._rate_per_ms * first_ms)
                held &= ~mask
            if held:
                firsts.append((first_ms, held))
        self._firsts[tile] = (*firsts, (time_ms, mask))
        return (mask & ~known).bit_count(), mask.bit_count() * math.exp(-self._rate_per_ms * time_ms) - lost

    def _persons_along(self, leg: Floats) -> list[int]:
        """Return the persons within the disc's radius of a leg who were not found before."""
        if self._tree is None:
            return []
        (x, y, _), (end_x, end_y, _) = leg.tolist()
        dx = end_x - x
        dy = end_y - y
        length_m = math.hypot(dx, dy)
        near = self._tree.query_ball_point((x + dx / 2, y + dy / 2), length_m / 2 + 1.001 * self._radius_m)
        missing = [person for person in near if person not in self._found]
        if not missing:
            return []
        east_m, north_m = (self._persons[missing] - (x, y)).T
        share = np.clip((east_m * dx + north_m * dy) / max(length_m**2, 1e-18), 0, 1)
        in_reach = np.hypot(east_m - share * dx, north_m - share * dy) <= self._radius_m
        found: list[int] = np.compress(in_reach, missing).tolist()
        self._found.update(found)
        return found
