"""From a draft to finished plans, with ever fewer vertices."""

from __future__ import annotations

import math

from ...values.feedback import Feedback
from ..problem import PlanningProblem
from .candidates import Candidate, within_budget
from .polishing import Sortie, paced, polish, respaced

_POLISHING_STEPS = 60
_USUAL_SWATHS = 1_200  # a smaller plan is quicker to polish, and gets more steps
_MOST_SIZE_FACTOR = 8
_TOLERANCES_RADII = (0.12, 0.25, 0.4)
_AIRCRAFT_TOLERANCES_RADII = (0.12, 0.25)
_FIRST_STRIDE = (0.2, 0.03)
_LATER_STRIDE = (0.08, 0.015)
_FITTING_STEPS = 3
_MOST_FITTINGS = 4
_UNUSED_SHARE = 0.006  # of a battery, that is not worth another fitting


def refinements(problem: PlanningProblem, sorties: list[Sortie], feedback: Feedback) -> list[Candidate]:
    """Polished versions of the sorties. Each is simplified more than the one before, and polished again."""
    radius_m = problem.radius_m
    size_factor = min(max(_USUAL_SWATHS / problem.swaths, 1), _MOST_SIZE_FACTOR)
    steps = math.ceil(_POLISHING_STEPS * math.sqrt(problem.settings.effort * size_factor))
    is_even = problem.clock.is_even
    # By an even clock, a vertex costs no time, so the first polish gets more of them to work with.
    longest_m = 4 * radius_m if is_even else math.inf
    sorties = [respaced(problem, sortie, tolerance_m=0.02 * radius_m, longest_m=longest_m) for sortie in sorties]
    sorties = polish(problem, paced(problem, sorties), steps, stride=_FIRST_STRIDE, feedback=feedback.part(0, 0.5))
    plans = [sorties] if is_even else []
    tolerances_radii = _TOLERANCES_RADII if is_even else _AIRCRAFT_TOLERANCES_RADII
    for done, tolerance_radii in enumerate(tolerances_radii):
        part = feedback.part(0.5, 1).part(done / len(tolerances_radii), (done + 1) / len(tolerances_radii))
        sorties = [respaced(problem, sortie, tolerance_m=tolerance_radii * radius_m) for sortie in sorties]
        sorties = polish(problem, paced(problem, sorties), steps // 3, stride=_LATER_STRIDE, feedback=part)
        plans.append(sorties if is_even else _fitted(problem, sorties, part.part(1, 1)))
    return [Candidate.scored(problem, within_budget(problem, plan)) for plan in plans]


def _fitted(problem: PlanningProblem, sorties: list[Sortie], feedback: Feedback) -> list[Sortie]:
    """The sorties nudged until they just fit the battery, which loses less than cutting off their ends.

    The clock jumps when export needs one more waypoint over the terrain, so each try is timed.
    """
    budget = problem.budgets[0]
    unused_m = _UNUSED_SHARE * budget.resource.budget_m
    best: dict[int, tuple[float, Sortie]] = {}
    for _ in range(_MOST_FITTINGS):
        spares_m = [budget.spare_m(sortie.xy) for sortie in sorties]
        for place, (sortie, spare_m) in enumerate(zip(sorties, spares_m, strict=True)):
            if 0 <= spare_m < best.get(place, (math.inf,))[0]:
                best[place] = (spare_m, sortie)
        if len(best) == len(sorties) and max(spare_m for spare_m, _ in best.values()) < unused_m:
            break
        aims = paced(problem, sorties, [spare_m - unused_m / 2 for spare_m in spares_m])
        sorties = polish(problem, aims, _FITTING_STEPS, stride=(0.02, 0.01), feedback=feedback)
    return [best[place][1] if place in best else sortie for place, sortie in enumerate(sorties)]
