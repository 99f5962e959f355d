"""Take a problem's sorties to the raster, draft them there, and bring the best drafts back."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...flight.airspace import joined
from ...geo.arrays import Floats, distances_along
from ...values.feedback import Feedback
from ..problem import PlanningProblem
from .candidates import DraftSortie
from .raster import GainRaster
from .rerouting import RasterRoute, Rerouter
from .sectors import sectors_of

_SLACK = 1.015  # polishing straightens the strokes, which frees about this much time


class RasterDrafter:
    """A drafter takes the `unflown` sorties of a problem to the raster and back.

    On the raster, a sortie runs from the open cell nearest to where it is given so far, and back to that nearest home.
    """

    def __init__(self, problem: PlanningProblem, raster: GainRaster, unflown: list[DraftSortie]) -> None:
        self._problem = problem
        self._raster = raster
        self._unflown = unflown
        ends = {sortie.xy[at].tobytes(): sortie.xy[at] for sortie in unflown for at in (0, -1)}
        self._cell_near = {key: raster.nearest_start(xy) for key, xy in ends.items()}
        self._empty_routes = [self._empty_route(sortie) for sortie in unflown]

    def drafted(self, width: int, is_roaming: bool, feedback: Feedback) -> Rerouter:
        """Return a rerouter with a route for each sortie, found by a beam of this width."""
        rerouter = self._rerouter(self._empty_routes)
        rerouter.draft(width, is_roaming, feedback)
        return rerouter

    def share_out(self, width: int, feedback: Feedback) -> None:
        """Give each of one drone's round trips a sector in all later drafts, if it has several.

        A draft without sectors shows where the time is best spent, and each sector gets a like share of that.
        """
        trips = [index for index, sortie in enumerate(self._unflown) if sortie.is_round_trip]
        if len(trips) < 2:
            return
        routes = self.drafted(width, False, feedback).routes
        passed = np.concatenate([routes[index].cells for index in trips])
        sectors = sectors_of(self._raster.grid, self._unflown[0].xy[0], passed, len(trips))
        for index, sector in zip(trips, sectors, strict=True):
            self._empty_routes[index] = replace(self._empty_routes[index], sector=sector)

    def best_of(self, rerouters: list[Rerouter], work: float, feedback: Feedback) -> list[DraftSortie]:
        """Return the sorties of the best rerouter.

        They are improved in rounds that each get a like share of the work. After each, the worse half drops out.
        """
        rounds = math.ceil(math.log2(len(rerouters))) + 1
        for done in range(rounds):
            step = feedback.part(done / rounds, (done + 1) / rounds)
            for index, rerouter in enumerate(rerouters):
                rerouter.improve(
                    work / rounds / len(rerouters), step.part(index / len(rerouters), (index + 1) / len(rerouters))
                )
            rerouters = sorted(rerouters, key=Rerouter.merit, reverse=True)[: math.ceil(len(rerouters) / 2)]
        return self.sorties_of(rerouters[0])

    def traced(self, sorties: list[DraftSortie]) -> Rerouter:
        """Return a rerouter whose routes follow sorties that were drafted in another way."""
        routes = []
        for sortie, empty in zip(sorties, self._empty_routes, strict=True):
            first, last = self._raster.grid.centres(empty.cells[[0, -1]])
            between = sortie.xy[sortie.fixed : len(sortie.xy) - sortie.comes_home]
            xy = np.array([first, *between, *([last] if sortie.comes_home else [])])
            routes.append(replace(empty, cells=self._raster.route_along(xy)))
        return self._rerouter(routes)

    def sorties_of(self, rerouter: Rerouter) -> list[DraftSortie]:
        """Return a rerouter's routes as sorties that keep to the airspace."""
        sorties = []
        for sortie, route in zip(self._unflown, rerouter.routes, strict=True):
            between = route.cells[1:-1] if sortie.comes_home else route.cells[1:]
            xy = self._raster.grid.centres(between[self._raster.is_open[between]])
            home = [sortie.xy[:1]] if sortie.comes_home else []
            xy = joined([sortie.xy, *self._allowed_runs(xy), *home], self._problem.airspace)
            sorties.append(replace(sortie, xy=xy if len(xy) > 1 else xy[[0, 0]]))
        return sorties

    def _allowed_runs(self, xy: Floats) -> list[Floats]:
        """Return the line, parted at each leg that cuts a corner of the area or a zone narrower than a stroke."""
        if not len(xy):
            return []
        return np.split(xy, np.flatnonzero(~self._problem.airspace.inside.allows(xy[:-1], xy[1:])) + 1)

    def _rerouter(self, routes: list[RasterRoute]) -> Rerouter:
        return Rerouter(self._raster, routes, self._problem.discount_rate_per_s, self._problem.rng)

    def _empty_route(self, sortie: DraftSortie) -> RasterRoute:
        """Return a route straight to the sortie's end, with the time that is left after the ways to the raster."""
        problem = self._problem
        drone = problem.lead
        ends = [sortie.xy[-1], sortie.xy[0] if sortie.comes_home else sortie.xy[-1]]
        cells = [self._cell_near[xy.tobytes()] for xy in ends]
        first, last = self._raster.grid.centres(np.array(cells))
        way_in_s = self._time_s(joined([sortie.xy, first[np.newaxis]], problem.airspace))
        way_home_s = self._time_s(problem.airspace.way(sortie.xy[0], last)) if sortie.comes_home else 0
        return RasterRoute(
            cells=self._raster.way(*cells),
            has_target=sortie.comes_home,
            start_s=sortie.start_s + way_in_s,
            most_s=max(_SLACK * drone.clock.seconds_for(sortie.budget_m) - way_in_s - way_home_s, 0),
        )

    def _time_s(self, xy: Floats) -> float:
        estimator = self._problem.estimator
        rises_m = np.diff(np.nan_to_num(estimator.heights_at(xy)))
        lengths_m = np.diff(distances_along(xy)) * estimator.clock.wind_factor(*np.diff(xy, axis=0).T)
        return float(estimator.clock.straight_s(lengths_m, rises_m).sum())
