"""Sorties that are searched for on a chart, or improved there."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...flight.sorties import joined
from ...geo.arrays import Floats, distances_along
from ...values.feedback import Feedback
from ..problem import PlanningProblem
from .chart import Chart
from .polishing import Sortie
from .rerouting import Rerouter, Route

_SLACK = 1.015  # polishing straightens the strokes, which frees about this much time


class Charting:
    """Takes the `unflown` sorties of a problem to the chart and back.

    On the chart, a sortie runs from the open cell nearest to where it is given so far, and back to that nearest home.
    """

    def __init__(self, problem: PlanningProblem, chart: Chart, unflown: list[Sortie]) -> None:
        self._problem = problem
        self._chart = chart
        self._unflown = unflown
        ends = {sortie.xy[at].tobytes(): sortie.xy[at] for sortie in unflown for at in (0, -1)}
        self._cell_near = {key: chart.nearest_open_cell(xy) for key, xy in ends.items()}
        self._empty_routes = [self._empty_route(sortie) for sortie in unflown]

    def drafted(self, width: int, is_roaming: bool, feedback: Feedback) -> Rerouter:
        """A route for each sortie, by a beam of this width."""
        rerouter = self._rerouter(self._empty_routes)
        rerouter.draft(width, is_roaming, feedback)
        return rerouter

    def best_of(self, rivals: list[Rerouter], work: float, feedback: Feedback) -> list[Sortie]:
        """The rivals are improved in rounds that each get a like share of the work. The worse half drops out."""
        rounds = math.ceil(math.log2(len(rivals))) + 1
        for done in range(rounds):
            step = feedback.part(done / rounds, (done + 1) / rounds)
            for place, rival in enumerate(rivals):
                rival.improve(work / rounds / len(rivals), step.part(place / len(rivals), (place + 1) / len(rivals)))
            rivals = sorted(rivals, key=Rerouter.merit, reverse=True)[: math.ceil(len(rivals) / 2)]
        return self.sorties_of(rivals[0])

    def traced(self, sorties: list[Sortie]) -> Rerouter:
        """The routes along sorties that were drafted in another way."""
        routes = []
        for sortie, empty in zip(sorties, self._empty_routes, strict=True):
            first, last = self._chart.grid.centres(empty.cells[[0, -1]])
            between = sortie.xy[sortie.fixed : len(sortie.xy) - sortie.comes_home]
            xy = np.array([first, *between, *([last] if sortie.comes_home else [])])
            routes.append(replace(empty, cells=self._chart.route_along(xy)))
        return self._rerouter(routes)

    def sorties_of(self, rerouter: Rerouter) -> list[Sortie]:
        """Its routes as sorties that keep to the airspace."""
        sorties = []
        for sortie, route in zip(self._unflown, rerouter.routes, strict=True):
            between = route.cells[1:-1] if sortie.comes_home else route.cells[1:]
            xy = self._chart.grid.centres(between[self._chart.is_open[between]])
            home = [sortie.xy[:1]] if sortie.comes_home else []
            xy = joined([sortie.xy, *self._allowed_runs(xy), *home], self._problem.airspace)
            sorties.append(replace(sortie, xy=xy if len(xy) > 1 else xy[[0, 0]]))
        return sorties

    def _allowed_runs(self, xy: Floats) -> list[Floats]:
        """The line, parted at each leg that cuts a corner of the area or crosses a zone narrower than a stroke."""
        if not len(xy):
            return []
        return np.split(xy, np.flatnonzero(~self._problem.airspace.inside.allows(xy[:-1], xy[1:])) + 1)

    def _rerouter(self, routes: list[Route]) -> Rerouter:
        return Rerouter(self._chart, routes, self._problem.discount_rate_per_s, self._problem.rng)

    def _empty_route(self, sortie: Sortie) -> Route:
        """One that goes straight to its end, with the time that is left of the sortie after the ways to the chart."""
        problem = self._problem
        drone = problem.lead
        ends = [sortie.xy[-1], sortie.xy[0] if sortie.comes_home else sortie.xy[-1]]
        cells = [self._cell_near[xy.tobytes()] for xy in ends]
        first, last = self._chart.grid.centres(np.array(cells))
        way_in_s = self._time_s(joined([sortie.xy, first[np.newaxis]], problem.airspace))
        way_home_s = self._time_s(problem.airspace.way(sortie.xy[0], last)) if sortie.comes_home else 0
        return Route(
            cells=self._chart.way(*cells),
            has_target=sortie.comes_home,
            start_s=sortie.start_s + way_in_s,
            most_s=max(_SLACK * drone.clock.seconds_for(sortie.budget_m) - way_in_s - way_home_s, 0),
        )

    def _time_s(self, xy: Floats) -> float:
        pace = self._problem.pace
        rises_m = np.diff(np.nan_to_num(pace.heights_at(xy)))
        return float(pace.clock.straight_s(np.diff(distances_along(xy)), rises_m).sum())
