"""How long an aircraft's sorties may be. Drafting and polishing count metres, and its battery counts minutes."""

from __future__ import annotations

from dataclasses import replace

from ...geo.arrays import distances_along
from ...values.feedback import Feedback
from ..problem import PlanningProblem
from .drafting import draft
from .polishing import Sortie, respaced

_USUAL_PACE = 0.75  # of the length that the battery would last for, straight and level
_TRIAL_SHARE = 0.05
_SMOOTHING_RADII = 0.4


def expected_length_m(problem: PlanningProblem, feedback: Feedback) -> float:
    """That of a sortie, at the pace of a quick draft over the same ground."""
    if problem.mission.aircraft is None:
        return problem.mission.budget_m
    trial = draft(problem, _USUAL_PACE * problem.mission.budget_m, stages=1, share=_TRIAL_SHARE, feedback=feedback)
    smooth = [respaced(problem, sortie, tolerance_m=_SMOOTHING_RADII * problem.radius_m) for sortie in trial]
    return sum(sortie.budget_m for sortie in paced(problem, smooth)) / len(smooth)


def paced(problem: PlanningProblem, sorties: list[Sortie]) -> list[Sortie]:
    """Each sortie with the length that would use up its battery, at the pace of its present shape."""
    if problem.mission.aircraft is None:
        return sorties
    result = []
    for place, sortie in enumerate(sorties):
        budget = problem.budgets[place // problem.mission.sorties]
        flight = budget.drone.fly(sortie.xy, budget.landscape, zones=budget.zones)
        if flight.route_s > 0:
            pace_mps = distances_along(sortie.xy)[-1] / flight.route_s
            length_m = pace_mps * (flight.route_s + budget.spare_s(flight))
            sortie = replace(sortie, budget_m=min(max(length_m, 0), budget.drone.budget_m))
        result.append(sortie)
    return result
