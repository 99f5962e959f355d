"""Candidates are plans that keep all constraints, and are chosen among by their exact scores.

One is the best plan of the other planners, which takes the place of a poorer one of optimised.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from ...flight.airspace import joined, start_inside
from ...flight.budget import UNUSED_SHARE, Budget
from ...flight.resource import Flight
from ...geo.arrays import Floats, distances_along
from ...geo.lines import stretch
from ...scoring.gains import gains_of
from ...sensing.detection import outcome_of
from ...sensing.searched import earlier_sweeps
from ...values.errors import InputError
from ...values.feedback import SILENT, Feedback
from ...values.limits import USUAL_TOLERANCE_M
from ..patterns import concentric, lawnmower, pizza, spiral, trails
from ..problem import PlanningProblem, Routes

_STRAIGHTNESS_COST = 0.003  # the share of the score that may be given up for fewer waypoints
_AHEAD = 1 + 1e-9  # a lead that survives rounding
_MANY_VERTICES = 200
_FAR_FEWER = 3

_HOPELESS = 0.9  # of the score to beat
_CLOSE = 0.96  # of the score to beat
_SEARCHED_TWICE = 0.7  # of what the battery covers: in less ground than this, a second pass pays
_STRONGEST = (lawnmower, trails)
_FROM_THE_IPP_OUTWARDS = (spiral, concentric, pizza)
_ENOUGH_GROUND = 1.3  # times what the battery covers: farther out, those patterns need not be laid out

Baseline = Callable[[PlanningProblem], list[Floats]]


@dataclass(frozen=True)
class DraftSortie:
    """A draft's first `fixed` vertices stay as they are, and its last too if it `comes_home`.

    It may take as long as `budget_m` of straight and level flight.
    """

    xy: Floats
    start_s: float
    comes_home: bool
    fixed: int
    budget_m: float

    @property
    def is_round_trip(self) -> bool:
        """Return whether the sortie goes from the launch point and back to it, with no drawn line to fly first."""
        return self.comes_home and self.fixed == 1


@dataclass(frozen=True)
class Candidate:
    """A candidate is a plan's routes with their exact score."""

    routes: Routes
    score: float

    @classmethod
    def scored(cls, problem: PlanningProblem, routes: Routes) -> Candidate:
        return cls(routes, score_of(problem, problem.plan_of(routes).flights))

    @property
    def vertices(self) -> int:
        return sum(len(xy) for sorties in self.routes for xy in sorties)


def score_of(problem: PlanningProblem, flights: Sequence[Flight]) -> float:
    """Return the flights' score on the whole map and beside the teammates' flights, as the user will score them."""
    scenario = problem.scored_on
    flights = [*problem.teammates, *flights]
    outcome = outcome_of(scenario.landscape, flights, earlier_sweeps(scenario), quiet(problem.feedback))
    return float(gains_of(scenario, outcome.detected, problem.mission)[problem.settings.objective].sum())


def nearly_best_score(candidates: Sequence[Candidate]) -> float:
    """Return the least score that is accepted for the sake of fewer waypoints."""
    return max(candidate.score for candidate in candidates) * (1 - _STRAIGHTNESS_COST)


def straightest_of_the_best(candidates: Sequence[Candidate], baseline: Candidate) -> Candidate:
    """Return the candidate with the fewest vertices among those that are nearly the best.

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


def within_budget(problem: PlanningProblem, sorties: list[DraftSortie], unused_share: float = UNUSED_SHARE) -> Routes:
    """Return each drone's sorties, held exactly to the budget. One that is cut may leave a share of it unused.

    Sorties that go nowhere are left out, but a drone keeps one.
    """
    per_drone = problem.lead.sorties
    routes = []
    for index, budget in enumerate(problem.budgets):
        paths = []
        for sortie in sorties[index * per_drone : (index + 1) * per_drone]:
            way_home = problem.airspace.way if sortie.comes_home else None
            xy, _ = budget.within(_with_last_leg_extended(problem, sortie, budget), way_home, unused_share)
            paths.append(xy)
        moving = [xy for xy in paths if (xy != xy[0]).any()]
        routes.append(moving or paths[:1])
    return routes


def _with_last_leg_extended(problem: PlanningProblem, sortie: DraftSortie, budget: Budget) -> Floats:
    """Return a sortie's vertices. One that need not come home spends what thinning left over on its last leg."""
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
    """Return feedback that says nothing, but can still be cancelled."""
    return replace(SILENT, is_cancelled=feedback.is_cancelled)


def unflown_sorties(problem: PlanningProblem) -> list[DraftSortie]:
    """Return every sortie of every drone as far as it is given: its launch point, or for a first one any drawn line."""
    drone = problem.lead
    cycle_s = drone.budget_s + drone.turnaround_s
    budget_m = drone.route_budget_m
    sorties = []
    for prefix in problem.prefixes:
        for number in range(drone.sorties):
            xy = prefix if number == 0 else prefix[:1]
            comes_home = drone.return_to_launch or number + 1 < drone.sorties
            sorties.append(
                DraftSortie(xy=xy, start_s=number * cycle_s, comes_home=comes_home, fixed=len(xy), budget_m=budget_m)
            )
    return sorties


def has_little_ground(problem: PlanningProblem) -> bool:
    """Return whether the team could search the whole area, and has time left for a second pass."""
    return bool(problem.area.area < _SEARCHED_TWICE * problem.coverable_m2)


def best_baseline(
    problem: PlanningProblem, baselines: Sequence[Baseline], to_beat: float, feedback: Feedback
) -> Candidate:
    """Return the best plan of the baselines that fit the mission and may come near the score `to_beat`.

    If there is none, return a plan that any other beats. Where an aircraft has ground to choose from, the other
    patterns find little more than lawnmower or trails. So they are left out unless one of those comes close.
    """
    best = Candidate(routes=[], score=-1.0)
    tries_all = problem.clock.is_even or has_little_ground(problem)
    for done, planner in enumerate(sorted(baselines, key=lambda planner: planner not in _STRONGEST)):
        if planner not in _STRONGEST and not tries_all:
            break
        feedback.progress(done / len(baselines))
        try:
            routes = _promising_routes(problem.afresh(quiet(feedback)), planner, to_beat)
            if routes is None:
                continue
            candidate = Candidate.scored(problem, problem.afresh(quiet(feedback)).as_sorties(routes))
        except InputError:
            tries_all = True
            continue  # this pattern does not fit this mission
        tries_all |= candidate.score >= _CLOSE * to_beat
        if candidate.score > best.score:
            best = candidate
    return best


def _promising_routes(problem: PlanningProblem, planner: Baseline, to_beat: float) -> list[Floats] | None:
    """Return a baseline's routes, or None if an aircraft would fall well short of the score `to_beat` on them.

    That is judged as if it never had to come home. Fitting a route to its clock is far slower.
    """
    if problem.clock.is_even:
        return planner(problem)
    is_cut = planner in _FROM_THE_IPP_OUTWARDS
    if is_cut:
        radius_m = problem.radius_holding(_ENOUGH_GROUND * problem.coverable_m2, np.array(problem.scenario.ipp_xy))
        routes = planner(replace(problem, scenario=problem.scenario.within_radius(radius_m)))
    else:
        routes = planner(problem)
    route = start_inside(routes[0], problem.airspace, problem.range_m)
    route = joined([problem.prefixes[0], route], problem.airspace) if len(route) else problem.prefixes[0]
    if optimistic_score(problem, [route], problem.lead.sorties) < _HOPELESS * to_beat:
        return None
    return planner(problem) if is_cut else routes


def optimistic_score(problem: PlanningProblem, routes: Sequence[Floats], batteries: int) -> float:
    """Return what an aircraft would score that flew each route for as long as some batteries last, and stopped."""
    drone = problem.lead
    usable_s = batteries * (drone.battery_s - drone.clock.up_and_down_s)
    flights = []
    for whole in routes:
        along_m = distances_along(whole)
        if not along_m[-1]:
            continue
        line = shapely.linestrings(stretch(whole, along_m, 0, min(along_m[-1], batteries * drone.budget_m)))
        xy = shapely.get_coordinates(line.simplify(USUAL_TOLERANCE_M, preserve_topology=False))
        along_m = distances_along(xy)
        reach_m = np.interp(usable_s, np.append(0, problem.estimator.legs_s(xy).cumsum()), along_m)
        flights.append(drone.fly_evenly(stretch(xy, along_m, 0, reach_m), problem.scored_on.landscape))
    return score_of(problem, flights) if flights else 0.0
