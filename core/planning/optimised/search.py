"""Putting the stages together, and keeping the best plan by the exact score."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...flight.plan_from_layer import Flight, Track
from ...flight.sorties import within_budget
from ...geo.arrays import Floats, distances_along
from ...scoring.scoring import gains_of
from ...sensing.coverage import sightings
from ...values.errors import InputError
from ...values.feedback import SILENT, Feedback
from ...values.limits import MAX_OPTIMISED_SORTIES, MAX_OPTIMISED_SWATHS
from ..problem import Job, Plan
from .drafting import draft, unflown_sorties
from .polishing import Sortie, polish, respaced

_POLISHING_STEPS = 60
_STRAIGHTNESS_COST = 0.003  # the share of the score that may be given up for fewer waypoints
_AHEAD = 1 + 1e-9  # a lead that survives rounding


def optimise(job: Job, baselines: Sequence[Callable[[Job], list[Floats]]]) -> Plan:
    """The best plan found, which is never worse than any of `baselines` with the same seed."""
    feedback, mission = job.feedback, job.mission
    most_m = MAX_OPTIMISED_SWATHS * mission.track_spacing_m
    if mission.drones * job.range_m > most_m or mission.drones * mission.sorties > MAX_OPTIMISED_SORTIES:
        raise InputError(
            f"With tracks {mission.track_spacing_m:.3g} m apart, the planner optimised plans at most "
            f"{most_m / 1000:,.4g} km in {MAX_OPTIMISED_SORTIES} sorties for the whole team. Lower the budget or the "
            "overlap, or use a pattern.",
            "budget_m",
        )
    rivals = _baseline_plans(job, baselines, feedback.part(0, 0.1))
    floor, fallback = max(rivals, key=lambda rival: rival[0], default=(-1.0, []))

    stages = [1] if job.settings.objective == "probability" else [3, 8]
    marks = np.linspace(0.1, 0.7, len(stages) + 1)
    drafts = [draft(job, count, 1 / len(stages), feedback.part(*marks[at : at + 2])) for at, count in enumerate(stages)]
    best = max(drafts, key=lambda each: _worth(job, _finished(job, each))) if len(drafts) > 1 else drafts[0]
    plans = _refinements(job, best, feedback.part(0.7, 0.9))
    if max(worth for worth, _ in plans) * (1 - _STRAIGHTNESS_COST) < floor:
        plans += _refinements(job, _as_sorties(job, fallback), feedback.part(0.9, 1))
    enough = max(max(worth for worth, _ in plans) * (1 - _STRAIGHTNESS_COST), floor * _AHEAD)
    good = [plan for worth, plan in plans if worth >= enough] + [fallback] * (floor * _AHEAD >= enough)
    return min(good, key=lambda plan: sum(len(xy) for sorties in plan for xy in sorties))


def _refinements(job: Job, sorties: list[Sortie], feedback: Feedback) -> list[tuple[float, Plan]]:
    """Polished versions with ever fewer vertices, each with its score."""
    radius_m, steps = job.mission.footprint_radius_m, math.ceil(_POLISHING_STEPS * math.sqrt(job.settings.effort))
    sorties = [respaced(job, each, 0.02 * radius_m, 4 * radius_m) for each in sorties]
    sorties = polish(job, sorties, steps, (0.12, 0.03), feedback.part(0, 0.55))
    plans = [_finished(job, sorties)]
    for done, tolerance in enumerate((0.12, 0.25, 0.4)):
        sorties = [respaced(job, each, tolerance * radius_m) for each in sorties]
        sorties = polish(job, sorties, steps // 3, (0.05, 0.015), feedback.part(0.55 + 0.15 * done, 0.7 + 0.15 * done))
        plans.append(_finished(job, sorties))
    return [(_worth(job, plan), plan) for plan in plans]


def _as_sorties(job: Job, plan: Plan) -> list[Sortie]:
    """A baseline's plan, ready for polishing. It may leave sorties unflown."""
    flown = [
        each[min(number, len(each) - 1)][slice(None) if number < len(each) else [0, 0]]
        for each in plan
        for number in range(job.mission.sorties)
    ]
    return [
        replace(sortie, xy=xy, comes_home=bool((xy[0] == xy[-1]).all()), fixed=min(sortie.fixed, len(xy)))
        for sortie, xy in zip(unflown_sorties(job), flown, strict=True)
    ]


def _baseline_plans(
    job: Job, baselines: Sequence[Callable[[Job], list[Floats]]], feedback: Feedback
) -> list[tuple[float, Plan]]:
    rivals = []
    for done, planner in enumerate(baselines):
        feedback.progress(done / len(baselines))
        own = replace(job, feedback=replace(SILENT, is_cancelled=feedback.is_cancelled))
        try:
            plan = own.fly(planner(own))
        except InputError:
            continue  # this pattern does not fit this mission
        rivals.append((_worth(job, plan), plan))
    return rivals


def _finished(job: Job, sorties: list[Sortie]) -> Plan:
    """Each sortie held exactly to the budget, by drone. Later sorties that go nowhere are left out."""
    count = job.mission.sorties
    paths = [within_budget(each.xy, job.mission.budget_m, job.airspace, each.comes_home)[0] for each in sorties]
    drones = [paths[first : first + count] for first in range(0, len(paths), count)]
    return [[xy for xy in flown if (xy != xy[0]).any()] or flown[:1] for flown in drones]


def _worth(job: Job, plan: Plan) -> float:
    """The plan's exact score, on the whole map as the user will score it."""
    mission, flights = job.mission, []
    for drone, sorties in enumerate(plan):
        tracks: list[Track] = []
        for xy in sorties:
            start_s = tracks[-1].time_s[-1] + mission.turnaround_s if tracks else 0.0
            tracks.append(Track(xy, start_s + distances_along(xy) / mission.speed_mps))
        flights.append(Flight(str(drone), tuple(tracks)))
    scenario = job.scored_on
    seen = sightings(
        scenario.grid, flights, mission.footprint_radius_m, replace(SILENT, is_cancelled=job.feedback.is_cancelled)
    )
    return float(gains_of(scenario, seen, mission)[job.settings.objective].sum())
