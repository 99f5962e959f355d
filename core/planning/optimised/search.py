"""Putting the stages together, and keeping the best plan by the exact score."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ...geo.arrays import Floats
from ...scoring.gains import gains_of
from ...sensing.coverage import sightings
from ...sensing.outcome import outcome_of
from ...sensing.searched import earlier_sweeps
from ...values.errors import InputError
from ...values.feedback import SILENT, Feedback
from ...values.limits import MAX_OPTIMISED_SORTIES, MAX_OPTIMISED_SWATHS
from ..problem import PlanningProblem, Routes
from .drafting import draft, unflown_sorties
from .pace import expected_length_m, paced
from .polishing import Sortie, polish, respaced

_POLISHING_STEPS = 60
_STRAIGHTNESS_COST = 0.003  # the share of the score that may be given up for fewer waypoints
_AHEAD = 1 + 1e-9  # a lead that survives rounding

Baseline = Callable[[PlanningProblem], list[Floats]]


@dataclass(frozen=True)
class _Candidate:
    """A plan that keeps all constraints, and its exact score."""

    routes: Routes
    score: float

    @property
    def vertices(self) -> int:
        return sum(len(xy) for sorties in self.routes for xy in sorties)


def optimise(problem: PlanningProblem, baselines: Sequence[Baseline]) -> Routes:
    """The best plan found, which is never worse than any of `baselines` with the same seed.

    1. Score the baselines.
    2. Draft a plan on a lattice, and polish it into candidates with ever fewer vertices.
    3. Unless those clearly beat the best baseline, polish that too.
    4. Of the candidates that are nearly the best, take the one with the fewest vertices.
    """
    _check_size(problem)
    feedback = problem.feedback
    baseline = _best_baseline(problem, baselines, feedback.part(0, 0.1))
    sorties = _best_draft(problem, feedback.part(0.1, 0.7))
    candidates = _refinements(problem, sorties, feedback.part(0.7, 0.9))
    if _nearly_best_score(candidates) < baseline.score:
        candidates += _refinements(problem, _as_sorties(problem, baseline.routes), feedback.part(0.9, 1))

    nearly_best = _nearly_best_score(candidates)
    above_baseline = baseline.score * _AHEAD
    good = [candidate for candidate in candidates if candidate.score >= max(nearly_best, above_baseline)]
    if above_baseline >= nearly_best:
        good.append(baseline)
    return min(good, key=lambda candidate: candidate.vertices).routes


def _check_size(problem: PlanningProblem) -> None:
    mission = problem.mission
    most_m = MAX_OPTIMISED_SWATHS * problem.spacing_m
    if mission.drones * problem.range_m > most_m or mission.drones * mission.sorties > MAX_OPTIMISED_SORTIES:
        raise InputError(
            f"With tracks {problem.spacing_m:.3g} m apart, the planner optimised plans at most "
            f"{most_m / 1000:,.4g} km in {MAX_OPTIMISED_SORTIES} sorties for the whole team. Lower the budget or the "
            "overlap, or use a pattern.",
            "budget_m",
        )


def _nearly_best_score(candidates: list[_Candidate]) -> float:
    """The least score that is accepted for the sake of fewer waypoints."""
    return max(candidate.score for candidate in candidates) * (1 - _STRAIGHTNESS_COST)


def _best_baseline(problem: PlanningProblem, baselines: Sequence[Baseline], feedback: Feedback) -> _Candidate:
    """The best plan of `baselines` or, if none fits the mission, an empty one that any plan beats."""
    best = _Candidate(routes=[], score=-1.0)
    for done, planner in enumerate(baselines):
        feedback.progress(done / len(baselines))
        # A copy of the problem draws its random numbers afresh, as the planner does when it runs alone.
        fresh = replace(problem, feedback=_quiet(feedback))
        try:
            routes = fresh.as_sorties(planner(fresh))
        except InputError:
            continue  # this pattern does not fit this mission
        candidate = _scored(problem, routes)
        if candidate.score > best.score:
            best = candidate
    return best


def _best_draft(problem: PlanningProblem, feedback: Feedback) -> list[Sortie]:
    """A draft in one stage or, where early finds count for more, the better of two drafts in several stages."""
    budget_m = expected_length_m(problem, feedback.part(0, 0))
    if problem.settings.objective == "probability":
        return draft(problem, budget_m, stages=1, share=1, feedback=feedback)
    drafts = [
        draft(problem, budget_m, stages=3, share=0.5, feedback=feedback.part(0, 0.5)),
        draft(problem, budget_m, stages=8, share=0.5, feedback=feedback.part(0.5, 1)),
    ]
    return max(drafts, key=lambda sorties: _scored(problem, _finished(problem, sorties)).score)


def _refinements(problem: PlanningProblem, sorties: list[Sortie], feedback: Feedback) -> list[_Candidate]:
    """Polished versions of the sorties, with ever fewer vertices."""
    radius_m = problem.radius_m
    steps = math.ceil(_POLISHING_STEPS * math.sqrt(problem.settings.effort))
    sorties = [respaced(problem, sortie, tolerance_m=0.02 * radius_m, longest_m=4 * radius_m) for sortie in sorties]
    sorties = polish(problem, paced(problem, sorties), steps, stride=(0.12, 0.03), feedback=feedback.part(0, 0.55))
    plans = [_finished(problem, sorties)]
    for done, tolerance_radii in enumerate((0.12, 0.25, 0.4)):
        part = feedback.part(0.55 + 0.15 * done, 0.7 + 0.15 * done)
        sorties = [respaced(problem, sortie, tolerance_m=tolerance_radii * radius_m) for sortie in sorties]
        sorties = polish(problem, paced(problem, sorties), steps // 3, stride=(0.05, 0.015), feedback=part)
        plans.append(_finished(problem, sorties))
    return [_scored(problem, routes) for routes in plans]


def _as_sorties(problem: PlanningProblem, routes: Routes) -> list[Sortie]:
    """A baseline's plan, ready for polishing. A sortie that it leaves unflown stays at its launch point."""
    paths = []
    for flown in routes:
        for number in range(problem.mission.sorties):
            paths.append(flown[number] if number < len(flown) else flown[-1][[0, 0]])
    return [
        replace(sortie, xy=xy, comes_home=bool((xy[0] == xy[-1]).all()), fixed=min(sortie.fixed, len(xy)))
        for sortie, xy in zip(unflown_sorties(problem, problem.mission.budget_m), paths, strict=True)
    ]


def _finished(problem: PlanningProblem, sorties: list[Sortie]) -> Routes:
    """Each sortie held exactly to the budget, by drone. Those that go nowhere are left out, but a drone keeps one."""
    per_drone = problem.mission.sorties
    routes = []
    for index, budget in enumerate(problem.budgets):
        paths = []
        for sortie in sorties[index * per_drone : (index + 1) * per_drone]:
            way_home = problem.airspace.way if sortie.comes_home else None
            xy, _ = budget.within(sortie.xy, way_home)
            paths.append(xy)
        moving = [xy for xy in paths if (xy != xy[0]).any()]
        routes.append(moving or paths[:1])
    return routes


def _scored(problem: PlanningProblem, routes: Routes) -> _Candidate:
    """The plan with its exact score, on the whole map as the user will score it."""
    scenario = problem.scored_on
    flights = problem.plan_of(routes).flights
    if problem.mission.camera is None:
        seen = sightings(scenario.landscape, flights, _quiet(problem.feedback))
    else:
        seen = outcome_of(scenario.landscape, flights, earlier_sweeps(scenario), _quiet(problem.feedback)).detected
    gains = gains_of(scenario, seen, problem.mission)[problem.settings.objective]
    return _Candidate(routes, float(gains.sum()))


def _quiet(feedback: Feedback) -> Feedback:
    """Feedback that says nothing, but can still be cancelled."""
    return replace(SILENT, is_cancelled=feedback.is_cancelled)
