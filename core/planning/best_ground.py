"""Fit a pattern to the budget: find the best ground in reach, and as much of it as the sorties can search."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from scipy import ndimage

from ..geo.arrays import Bools, Floats, distances_along, simple_parts
from ..geo.grid import Grid
from ..geo.lines import points_at
from ..geo.rasterise import centres_inside
from .problem import PlanningProblem

_MOST_CELLS_ACROSS = 240
_BLURS = (0.08, 0.25)  # of a patch's width: the one follows a valley, and the other keeps the patch round
_LEVEL_STEPS = 10
_MOST_SIZES = 3
_USUAL_SHARE = 0.7  # of the ground that could be searched flying straight and level, without the ways there and back
_NEARLY_ALL = 0.95  # of a pattern: if the estimate has time for this much, its size is right
_SAMPLES_PER_SPACING = 3


@dataclass(frozen=True, eq=False)
class Trial:
    """A trial is a pattern's `route`, the `share` of it that there is time for, and about what that `finds`.

    The share is over 1 where there is time to spare.
    """

    route: Floats
    share: float
    finds: float

    @classmethod
    def of(cls, problem: PlanningProblem, route: Floats) -> Trial:
        """Return the trial of a route that the team's sorties fly one piece after another."""
        along_m = distances_along(route)
        if not along_m[-1]:
            return cls(route, math.inf, 0)
        times_s = np.append(0, problem.estimator.legs_s(route).cumsum())
        searching_s = _searching_s(problem, route, times_s)
        finds = found_along(problem, route, float(np.interp(searching_s, times_s, along_m)))
        return cls(route, searching_s / times_s[-1], finds)


def _searching_s(problem: PlanningProblem, route: Floats, times_s: Floats) -> float:
    """Return the time that the sorties have for a route, after any drawn lines and the ways there and back."""
    estimator, lead = problem.estimator, problem.lead
    drawn_m = sum(distances_along(prefix)[-1] for prefix in problem.prefixes)
    count = len(problem.team) * lead.sorties
    all_s = problem.clock.seconds_for(count * min(lead.route_budget_m, lead.budget_m) - drawn_m)
    homes = problem.airspace.launches.repeat(lead.sorties, axis=0)
    starts = homes.copy()
    starts[:: lead.sorties] = [prefix[-1] for prefix in problem.prefixes]
    comes_home = lead.return_to_launch | (np.arange(count) % lead.sorties + 1 < lead.sorties)

    searching_s = all_s
    for _ in range(3):
        cuts = points_at(route, times_s, np.linspace(0, min(searching_s, times_s[-1]), count + 1))
        ways = np.array([[*starts, *cuts[1:][comes_home]], [*cuts[:-1], *homes[comes_home]]])
        rises_m = np.nan_to_num(np.diff(estimator.heights_at(ways), axis=0)[0])
        searching_s = max(all_s - float(estimator.straight_s(ways[1] - ways[0], rises_m).sum()), 0)
    return searching_s


def found_along(problem: PlanningProblem, route: Floats, most_m: float = math.inf) -> float:
    """Return a figure for what a route finds, up to a distance along it. Ground that it passes again counts less."""
    along_m = distances_along(route)
    stations_m = np.arange(0, min(most_m, along_m[-1]), problem.spacing_m / _SAMPLES_PER_SPACING)
    samples = points_at(route, along_m, stations_m)
    if not len(samples):
        return 0.0
    squares = np.floor(samples / (problem.spacing_m / _SAMPLES_PER_SPACING * 2)) @ [1, 1j]
    _, square, counts = np.unique(squares, return_inverse=True, return_counts=True)
    return float(problem.expected_gain.at(samples) @ np.minimum(_SAMPLES_PER_SPACING / counts[square], 1))


class BestGround:
    """This is a coarse map of what the area is worth to a pattern. Far ground is worth less, by the way there."""

    def __init__(self, problem: PlanningProblem) -> None:
        self._problem = problem
        launches = problem.airspace.launches
        reach = shapely.box(*launches.min(axis=0) - problem.reach_m, *launches.max(axis=0) + problem.reach_m)
        near = problem.area.envelope.intersection(reach)
        west, south, east, north = (near if near.area else problem.area).bounds
        cell_m = max(problem.spacing_m / 2, max(east - west, north - south) / _MOST_CELLS_ACROSS)
        rows, columns = math.ceil((north - south) / cell_m), math.ceil((east - west) / cell_m)
        self._grid = Grid(crs="", west=west, north=north, cell_m=cell_m, rows=rows, columns=columns)
        self._is_inside = centres_inside(self._grid, simple_parts(np.array([problem.area]))[0])[0]
        self._xy = self._grid.centres(np.flatnonzero(self._is_inside))
        self._usual_m2 = _USUAL_SHARE * problem.coverable_m2

    @cached_property
    def _worths(self) -> list[Floats]:
        """Return what the ground around each cell is worth, for each of the blurs."""
        problem = self._problem
        starts = np.unique([prefix[-1] for prefix in problem.prefixes], axis=0)
        ways_m = np.min([np.hypot(*(self._xy - start).T) for start in starts], axis=0)
        worth = np.zeros(self._grid.shape)
        worth[self._is_inside] = problem.expected_gain.at(self._xy) * np.maximum(1 - ways_m / problem.reach_m, 1e-3)
        width = math.sqrt(min(self._usual_m2, problem.area.area)) / self._grid.cell_m
        return [ndimage.gaussian_filter(worth, blur * width, mode="constant") * self._is_inside for blur in _BLURS]

    def fitted(self, lay_out: Callable[[shapely.Geometry], Floats]) -> tuple[shapely.Geometry, Floats]:
        """Return the ground to search, and the route that `lay_out` gives for it.

        That is the whole area if there is time for it. Otherwise, patches of the best ground are grown or shrunk until
        they just use the time, and the one that finds most is taken.
        """
        problem = self._problem
        tried = []
        if problem.area.area <= problem.coverable_m2 or not len(self._xy):
            tried.append((problem.area, Trial.of(problem, lay_out(problem.area))))
            if tried[0][1].share >= _NEARLY_ALL or not len(self._xy):
                return problem.area, tried[0][1].route
        for worth in self._worths:
            size_m2 = self._usual_m2
            for _ in range(_MOST_SIZES):
                patch = self._patch(worth, size_m2)
                trial = Trial.of(problem, lay_out(patch))
                tried.append((patch, trial))
                if _NEARLY_ALL <= trial.share <= 1:
                    break
                size_m2 = patch.area * np.clip(trial.share / math.sqrt(_NEARLY_ALL), 0.3, 3)
        patch, trial = max(tried, key=lambda each: each[1].finds)
        return patch, trial.route

    def centres(self) -> Floats:
        """Return some points around which the ground is best: the richest cells, and the middles of their patches."""
        if not len(self._xy):
            return np.asarray(shapely.get_coordinates(self._problem.area.point_on_surface()))
        peaks = self._grid.centres(np.array([worth.argmax() for worth in self._worths]))
        middle = shapely.get_coordinates(self._patch(self._worths[-1], self._usual_m2).centroid)
        return np.concatenate([peaks, middle])

    def _patch(self, worth: Floats, size_m2: float) -> shapely.Geometry:
        """Return the area's part in a convex outline around the best ground that hangs together, of about this size."""
        ranked = np.sort(worth[self._is_inside])[::-1]
        few, many = 0.0, math.log(len(ranked))
        outline = self._outline(worth, self._is_inside & (worth >= ranked[0]))
        for _ in range(_LEVEL_STEPS):
            middle = (few + many) / 2
            wider = self._outline(worth, self._is_inside & (worth >= ranked[round(math.exp(middle)) - 1]))
            if wider.intersection(self._problem.area).area <= size_m2:
                few, outline = middle, wider
            else:
                many = middle
        return shapely.buffer(outline.intersection(self._problem.area), 0)

    def _outline(self, worth: Floats, is_good: Bools) -> shapely.Geometry:
        """Return the convex outline of those good cells that hang together and are worth most."""
        parts, _ = ndimage.label(is_good, np.ones((3, 3)))
        best = parts == 1 + np.bincount(parts[is_good] - 1, worth[is_good]).argmax()
        rim = self._grid.centres(np.flatnonzero(best & ~(np.roll(best, 1, axis=1) & np.roll(best, -1, axis=1))))
        return shapely.multipoints(rim).convex_hull.buffer(
            self._grid.cell_m / 2, cap_style="square", join_style="mitre"
        )
