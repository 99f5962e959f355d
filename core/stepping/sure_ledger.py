"""The account in the paper's world, where a disc clears all that it sees and time is length / speed.

A new leg changes nothing about the legs before it, so it costs only the few tiles that it moves onto. For so few,
plain Python is several times quicker than numpy.
"""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ..flight.mission import Mission
from ..geo.arrays import Floats
from ..probability.scenario import Scenario
from ..sensing.disc import Disc
from ..sensing.disc_hits import hits_of_leg
from ..sensing.legs import legs_of_edge
from ..sensing.tile_masks import POINTS
from ..sensing.tiling import Tiling
from .ledger import Ledger

Firsts = tuple[tuple[int, int], ...]
"""Of a tile: pairs of a time in milliseconds, and the mask of the points that are first seen then."""


@dataclass
class _Progress:
    """How much of a route is in the account."""

    vertices: int = 0
    length_m: float = 0.0


class SureLedger(Ledger):
    """All drones have the same `disc`."""

    def __init__(self, scenario: Scenario, mission: Mission, tiling: Tiling, disc: Disc) -> None:
        super().__init__(scenario, mission, tiling)
        self._disc = disc
        self._rate_per_ms = mission.discount_rate_per_s / 1000
        self._points_per_cell = POINTS * tiling.split**2
        self._clear()

    def _clear(self) -> None:
        self._firsts: dict[int, Firsts] = {}
        self._points_seen: dict[tuple[int, int], int] = defaultdict(int)
        self._progress = [_Progress() for _ in self._routes]
        self._tree = cKDTree(self._persons) if len(self._persons) else None

    def follow(self, place: int) -> list[int]:
        route = self._routes[place]
        done = self._progress[place]
        legs = []
        if not done.vertices:
            legs.append(np.array([[*route.xy[0], 0.0]] * 2))
            done.vertices = 1
        for vertex in range(done.vertices, len(route.xy)):
            start, end = route.xy[vertex - 1 : vertex + 1].tolist()
            start_s = route.resource.clock.seconds_for(done.length_m)
            done.length_m += math.dist(start, end)
            edge = np.array([[*start, start_s], [*end, route.resource.clock.seconds_for(done.length_m)]])
            legs += legs_of_edge(edge[0], edge[1], self._disc.swath_m)
        done.vertices = len(route.xy)

        found = []
        for leg in legs:
            self._search_ground(leg)
            found += self._find_persons(leg)
        return found

    def _search_ground(self, leg: Floats) -> None:
        """The leg is two rows of x, y and time."""
        tiling = self._tiling
        split = tiling.split
        rows = tiling.grid.rows * split
        columns = tiling.grid.columns * split
        start, end = tiling.to_tile_units(leg[:, :2]).tolist()
        start_s, end_s = leg[:, 2].tolist()
        duration_ms = (end_s - start_s) * 1000
        start_ms = start_s * 1000 + 0.5

        top, left, hits = hits_of_leg(start, end, self._disc.radius_m / tiling.tile_m)
        points: dict[tuple[int, int], int] = defaultdict(int)
        discounted: dict[tuple[int, int], float] = defaultdict(float)
        for down, across, mask, share in hits:
            row = top + down
            column = left + across
            if 0 <= row < rows and 0 <= column < columns:
                new_points, gain = self._see(row * columns + column, mask, int(duration_ms * share + start_ms))
                if gain or new_points:
                    cell = row // split, column // split
                    points[cell] += new_points
                    discounted[cell] += gain
        for cell, new_points in points.items():
            self._credit(cell, new_points, discounted[cell])

    def _see(self, tile: int, mask: int, time_ms: int) -> tuple[int, float]:
        """How many of the points are new, and what the discounted number of points gains.

        Drones may be moved in any order, so a point may now be seen sooner than the account had it.
        """
        firsts = []
        known = 0
        lost = 0.0
        for first_ms, held in self._firsts.get(tile, ()):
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

    def _credit(self, cell: tuple[int, int], new_points: int, discounted_points: float) -> None:
        per_point = self._scenario.probability.item(cell) / self._points_per_cell
        self.probability += per_point * new_points
        self.discounted_probability += per_point * discounted_points
        self._points_seen[cell] += new_points
        self.remaining[cell] = per_point * (self._points_per_cell - self._points_seen[cell])

    def _find_persons(self, leg: Floats) -> list[int]:
        """Those within the disc's radius of the leg who were not found before."""
        if self._tree is None:
            return []
        (x, y, _), (end_x, end_y, _) = leg.tolist()
        dx = end_x - x
        dy = end_y - y
        length_m = math.hypot(dx, dy)
        near = self._tree.query_ball_point((x + dx / 2, y + dy / 2), length_m / 2 + 1.001 * self._disc.radius_m)
        missing = [person for person in near if person not in self.found]
        if not missing:
            return []
        east_m, north_m = (self._persons[missing] - (x, y)).T
        share = np.clip((east_m * dx + north_m * dy) / max(length_m**2, 1e-18), 0, 1)
        in_reach = np.hypot(east_m - share * dx, north_m - share * dy) <= self._disc.radius_m
        found: list[int] = np.compress(in_reach, missing).tolist()
        self.found.update(found)
        return found
