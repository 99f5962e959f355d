"""Plans that keep all constraints, with their exact scores, and the choice among them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from ...flight.budget import Budget
from ...flight.resource import Flight
from ...geo.arrays import Floats
from ...scoring.gains import gains_of
from ...sensing.outcome import outcome_of
from ...sensing.searched import earlier_sweeps
from ...values.feedback import SILENT, Feedback
from ..problem import PlanningProblem, Routes
from .polishing import Sortie

_STRAIGHTNESS_COST = 0.003  # the share of the score that may be given up for fewer waypoints
_AHEAD = 1 + 1e-9  # a lead that survives rounding
_MANY_VERTICES = 200
_FAR_FEWER = 3


@dataclass(frozen=True)
class Candidate:
    routes: Routes
    score: float

    @classmethod
    def scored(cls, problem: PlanningProblem, routes: Routes) -> Candidate:
        return cls(routes, score_of(problem, problem.plan_of(routes).flights))

    @property
    def vertices(self) -> int:
        return sum(len(xy) for sorties in self.routes for xy in sorties)


def score_of(problem: PlanningProblem, flights: Sequence[Flight]) -> float:
    """On the whole map and beside the teammates' flights, as the user will score them."""
    scenario = problem.scored_on
    flights = [*problem.teammates, *flights]
    outcome = outcome_of(scenario.landscape, flights, earlier_sweeps(scenario), quiet(problem.feedback))
    return float(gains_of(scenario, outcome.detected, problem.mission)[problem.settings.objective].sum())


def nearly_best_score(candidates: Sequence[Candidate]) -> float:
    """The least score that is accepted for the sake of fewer waypoints."""
    return max(candidate.score for candidate in candidates) * (1 - _STRAIGHTNESS_COST)


def straightest_of_the_best(candidates: Sequence[Candidate], baseline: Candidate) -> Candidate:
    """Of those that are nearly the best, the one with the fewest vertices.

    If none is ahead of the baseline, that is returned, unless it has very many vertices and one has far fewer.
    """
    least_score = nearly_best_score([*candidates, baseline])
    nearly_best = [candidate for candidate in candidates if candidate.score >= least_score]
    good = [candidate for candidate in nearly_best if candidate.score >= baseline.score * _AHEAD]
    if not good and baseline.vertices > _MANY_VERTICES:
        good = [candidate for candidate in nearly_best if _FAR_FEWER * candidate.vertices < baseline.vertices]
    if baseline.score * _AHEAD >= least_score:
        good.append(baseline)
    return min(good or [baseline], key=lambda candidate: candidate.vertices)


def within_budget(problem: PlanningProblem, sorties: list[Sortie]) -> Routes:
    """Each sortie held exactly to the budget, by drone. Those that go nowhere are left out, but a drone keeps one."""
    per_drone = problem.lead.sorties
    routes = []
    for index, budget in enumerate(problem.budgets):
        paths = []
        for sortie in sorties[index * per_drone : (index + 1) * per_drone]:
            way_home = problem.airspace.way if sortie.comes_home else None
            xy, _ = budget.within(_flown_on(problem, sortie, budget), way_home)
            paths.append(xy)
        moving = [xy for xy in paths if (xy != xy[0]).any()]
        routes.append(moving or paths[:1])
    return routes


def _flown_on(problem: PlanningProblem, sortie: Sortie, budget: Budget) -> Floats:
    """Thinning leaves some budget over. A sortie that need not come home spends it by going on along its last leg."""
    xy = sortie.xy
    if sortie.comes_home or len(xy) <= sortie.fixed or (xy[-1] == xy[-2]).all():
        return xy
    direction = (xy[-1] - xy[-2]) / math.dist(xy[-1], xy[-2])
    end = xy[-1:] + max(budget.spare_m(xy), 0) * direction
    if problem.airspace.area is not None and not problem.airspace.inside.allows(xy[-1:], end).all():
        return xy
    is_searched = shapely.intersects_xy(problem.area, *end[0])
    return np.concatenate([xy[:-1], end]) if is_searched else xy


def quiet(feedback: Feedback) -> Feedback:
    """Feedback that says nothing, but can still be cancelled."""
    return replace(SILENT, is_cancelled=feedback.is_cancelled)
