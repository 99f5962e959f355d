"""Give each team on the ground a route along trails and roads, from one road to another.

A route grows by the stretch that finds most for its time, for as long as the team can still get back to a road.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from scipy.ndimage import uniform_filter
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from ..flight.assignment import Assignment, level_metres
from ..flight.resource import Resource
from ..geo.arrays import Floats, Ints, line_edges, simple_parts
from ..landscape.footing import STEEPEST, STRIDE_M
from ..sensing.sweeps import sensor_of
from ..values.errors import InputError
from .ground_work import GroundWork, spread_starts
from .problem import Trails

_STARTS = 6
_STRETCHES = (2, 4)  # a route is tried with each number of them, or more
_LEAST_RATE = 0.05  # of the mean so far, below which a stretch is not worth walking
_TOLERANCE_M = 3.0


@dataclass(frozen=True, kw_only=True, eq=False)
class _Network:
    """A network has the points `xy` along the trails, and a step from `here` to `there` between neighbours.

    Each point stands for `length_m` of trail, lies in one of the `cells`, and is `walk_s` from the nearest road.
    """

    xy: Floats
    here: Ints
    there: Ints
    length_m: Floats
    cells: Ints
    walk_s: Floats

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.xy)


class _Route(NamedTuple):
    found: float
    points: list[int]


def trail_routes(work: GroundWork) -> dict[int, Assignment]:
    """Return a route for each team that has a trail in reach, by the team's index."""
    network = _network(work)
    grid = work.footing.grid
    left = work.left.copy()
    routes = {}
    for done, index in enumerate(work.strongest_first):
        work.feedback.progress(done / len(work.teams))
        team = work.teams[index]
        sensor = sensor_of(team)
        density = uniform_filter(left, max(round(sensor.swath_m / grid.cell_m), 1)).clip(0) / grid.cell_area_m2
        gains = density.take(network.cells) * network.length_m * sensor.swath_m * sensor.pod
        promise = density.take(network.cells) * work.time_left(network.walk_s)
        starts = spread_starts(network.xy, promise, team.speed_mps * 3600 * work.hours / 10, _STARTS)
        level_m = level_metres(work.footing, network.xy[network.here], network.xy[network.there], team)
        steps = csr_matrix((level_m, (network.here, network.there)), shape=(len(gains),) * 2)
        tried = [
            _route(network, steps, gains, team, work.hours, start, count) for start in starts for count in _STRETCHES
        ]
        if (best := max(tried, default=None)) is not None and len(best.points) > 1:
            routes[index] = route = work.assignment(index, shapely.linestrings(network.xy[best.points]))
            left.ravel()[route.cells] *= 1 - route.planned_pod
    return routes


def _network(work: GroundWork) -> _Network:
    """Return the network of the trails and roads on the map, without the steps that are too steep or taken."""
    footing = work.footing
    lines = Trails(work.scenario, ("linear", "road")).lines
    if not len(lines):
        raise InputError("The map has no trails or roads. Give the scenario's folder, or assign areas.", "routes")
    # The lines are simplified only once they are cut at their junctions, which would otherwise come apart.
    pieces, _ = simple_parts(np.array([shapely.union_all(lines, grid_size=0.5)]))
    start, end, _ = line_edges(shapely.segmentize(shapely.simplify(pieces, _TOLERANCE_M), STRIDE_M))
    is_kept = (np.abs(footing.slopes_along(start, end)) <= STEEPEST) & (start != end).any(axis=1)
    if not work.taken.is_empty:
        in_sight = work.taken.buffer(max(team.footprint_radius_m for team in work.teams))
        shapely.prepare(in_sight)
        is_kept &= ~shapely.intersects(in_sight, shapely.linestrings(np.stack([start, end], axis=1)))
    for each in (start, end):
        is_kept &= work.scenario.contains(*each.T) & (footing.grid.cells_at(each) >= 0)
    xy, ends = np.unique(np.concatenate([start[is_kept], end[is_kept]]), axis=0, return_inverse=True)
    one, other = ends.reshape(2, -1)
    here, there = np.unique(np.column_stack([np.append(one, other), np.append(other, one)]), axis=0).T
    cells = footing.grid.cells_at(xy)
    return _Network(
        xy=xy,
        here=here,
        there=there,
        length_m=np.bincount(here, np.hypot(*(xy[here] - xy[there]).T), len(xy)) / 2,
        cells=cells,
        walk_s=footing.walk_s.take(cells),
    )


def _route(
    network: _Network, steps: csr_matrix, gains: Floats, team: Resource, hours: float, start: int, stretches: int
) -> _Route:
    """Return a route from a point, which looks so far ahead that it has at least this many stretches.

    `steps` has the level metres that take as long as each.
    """
    gains = gains.copy()
    missed = 1 - sensor_of(team).pod
    points, found = [start], 0.0
    left_s = 3600 * hours - network.walk_s[start]
    ahead_m = max(team.speed_mps * 3600 * hours / stretches, steps.data.max(initial=1))
    while True:
        level_m, came_from = dijkstra(steps, indices=points[-1], limit=ahead_m, return_predecessors=True)
        reached = np.flatnonzero(came_from >= 0)
        seconds = level_m[reached] / team.speed_mps
        # A little time is added to each stretch, so that a route does not go to and fro on its best spot.
        rates = _sums_on_the_way(gains, came_from, reached) / (seconds + 0.2 * ahead_m / team.speed_mps)
        rates[seconds + network.walk_s[reached] > left_s] = 0
        if not rates.max(initial=0) > _LEAST_RATE * found / (3600 * hours):
            return _Route(found, points)
        way = [int(reached[rates.argmax()])]
        while came_from[way[-1]] != points[-1]:
            way.append(int(came_from[way[-1]]))
        points += way[::-1]
        found += float(gains[way].sum())
        beside = network.tree.query_ball_point(network.xy[way], team.footprint_radius_m)
        gains[np.unique(np.concatenate(beside))] *= missed
        gains[way] = 0  # so that a route turns back only where it must
        left_s -= seconds[rates.argmax()]


def _sums_on_the_way(gains: Floats, came_from: Ints, reached: Ints) -> Floats:
    """Return for each point that is reached the sum of the gains on the way to it, in rounds that double the step."""
    place = np.full(len(gains), len(reached))
    place[reached] = np.arange(len(reached))
    sums = np.append(gains[reached], 0)
    before = np.append(place[came_from[reached]], len(reached))
    for _ in range(math.ceil(math.log2(len(reached) + 1))):
        sums = sums + sums[before]
        before = before[before]
    return np.asarray(sums[:-1])
