"""Putting the stages together, and keeping the best plan by the exact score."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...flight.budget import within_budget
from ...geo.arrays import Floats
from ...scoring.gains import gains_of
from ...sensing.coverage import sightings
from ...values.errors import InputError
from ...values.feedback import SILENT, Feedback
from ...values.limits import MAX_OPTIMISED_SORTIES, MAX_OPTIMISED_SWATHS
from ..problem import PlanningProblem, Routes
from .drafting import draft, unflown_sorties
from .polishing import Sortie, polish, respaced

_POLISHING_STEPS = 60
_STRAIGHTNESS_COST = 0.003  # the share of the score that may be given up for fewer waypoints
_AHEAD = 1 + 1e-9  # a lead that survives rounding


def optimise(problem: PlanningProblem, baselines: Sequence[Callable[[PlanningProblem], list[Floats]]]) -> Routes:
    """The best plan found, which is never worse than any of `baselines` with the same seed."""
    feedback, mission = problem.feedback, problem.mission
    most_m = MAX_OPTIMISED_SWATHS * mission.track_spacing_m
    if mission.drones * problem.range_m > most_m or mission.drones * mission.sorties > MAX_OPTIMISED_SORTIES:
        raise InputError(
            f"With tracks {mission.track_spacing_m:.3g} m apart, the planner optimised plans at most "
            f"{most_m / 1000:,.4g} km in {MAX_OPTIMISED_SORTIES} sorties for the whole team. Lower the budget or the "
            "overlap, or use a pattern.",
            "budget_m",
        )
    rivals = _baseline_plans(problem, baselines, feedback.part(0, 0.1))
    floor, fallback = max(rivals, key=lambda rival: rival[0], default=(-1.0, []))

    stages = [1] if problem.settings.objective == "probability" else [3, 8]
    marks = np.linspace(0.1, 0.7, len(stages) + 1)
    drafts = [
        draft(problem, count, 1 / len(stages), feedback.part(*marks[at : at + 2])) for at, count in enumerate(stages)
    ]
    best = max(drafts, key=lambda each: _worth(problem, _finished(problem, each))) if len(drafts) > 1 else drafts[0]
    plans = _refinements(problem, best, feedback.part(0.7, 0.9))
    if max(worth for worth, _ in plans) * (1 - _STRAIGHTNESS_COST) < floor:
        plans += _refinements(problem, _as_sorties(problem, fallback), feedback.part(0.9, 1))
    enough = max(max(worth for worth, _ in plans) * (1 - _STRAIGHTNESS_COST), floor * _AHEAD)
    good = [plan for worth, plan in plans if worth >= enough] + [fallback] * (floor * _AHEAD >= enough)
    return min(good, key=lambda plan: sum(len(xy) for sorties in plan for xy in sorties))


def _refinements(problem: PlanningProblem, sorties: list[Sortie], feedback: Feedback) -> list[tuple[float, Routes]]:
    """Polished versions with ever fewer vertices, each with its score."""
    radius_m, steps = problem.radius_m, math.ceil(_POLISHING_STEPS * math.sqrt(problem.settings.effort))
    sorties = [respaced(problem, each, 0.02 * radius_m, 4 * radius_m) for each in sorties]
    sorties = polish(problem, sorties, steps, (0.12, 0.03), feedback.part(0, 0.55))
    plans = [_finished(problem, sorties)]
    for done, tolerance in enumerate((0.12, 0.25, 0.4)):
        sorties = [respaced(problem, each, tolerance * radius_m) for each in sorties]
        sorties = polish(
            problem, sorties, steps // 3, (0.05, 0.015), feedback.part(0.55 + 0.15 * done, 0.7 + 0.15 * done)
        )
        plans.append(_finished(problem, sorties))
    return [(_worth(problem, plan), plan) for plan in plans]


def _as_sorties(problem: PlanningProblem, plan: Routes) -> list[Sortie]:
    """A baseline's plan, ready for polishing. It may leave sorties unflown."""
    flown = [
        each[min(number, len(each) - 1)][slice(None) if number < len(each) else [0, 0]]
        for each in plan
        for number in range(problem.mission.sorties)
    ]
    return [
        replace(sortie, xy=xy, comes_home=bool((xy[0] == xy[-1]).all()), fixed=min(sortie.fixed, len(xy)))
        for sortie, xy in zip(unflown_sorties(problem), flown, strict=True)
    ]


def _baseline_plans(
    problem: PlanningProblem, baselines: Sequence[Callable[[PlanningProblem], list[Floats]]], feedback: Feedback
) -> list[tuple[float, Routes]]:
    rivals = []
    for done, planner in enumerate(baselines):
        feedback.progress(done / len(baselines))
        own = replace(problem, feedback=replace(SILENT, is_cancelled=feedback.is_cancelled))
        try:
            plan = own.as_sorties(planner(own))
        except InputError:
            continue  # this pattern does not fit this mission
        rivals.append((_worth(problem, plan), plan))
    return rivals


def _finished(problem: PlanningProblem, sorties: list[Sortie]) -> Routes:
    """Each sortie held exactly to the budget, by drone. Later sorties that go nowhere are left out."""
    count = problem.mission.sorties
    paths = [
        within_budget(each.xy, problem.drones[at // count], problem.airspace.way if each.comes_home else None)[0]
        for at, each in enumerate(sorties)
    ]
    drones = [paths[first : first + count] for first in range(0, len(paths), count)]
    return [[xy for xy in flown if (xy != xy[0]).any()] or flown[:1] for flown in drones]


def _worth(problem: PlanningProblem, plan: Routes) -> float:
    """The plan's exact score, on the whole map as the user will score it."""
    scenario = problem.scored_on
    quiet = replace(SILENT, is_cancelled=problem.feedback.is_cancelled)
    seen = sightings(scenario.grid, problem.plan_of(plan).flights, quiet)
    return float(gains_of(scenario, seen, problem.mission)[problem.settings.objective].sum())
