"""The best plan of the other planners, which the planner optimised never falls behind."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import shapely

from ...flight.sorties import joined, keep_inside
from ...geo.arrays import Floats, distances_along
from ...geo.lines import stretch
from ...values.errors import InputError
from ...values.feedback import Feedback
from ...values.limits import USUAL_TOLERANCE_M
from ..patterns import concentric, pizza, spiral
from ..problem import PlanningProblem
from ..team_patterns import square
from .candidates import Candidate, quiet, score_of

_HOPELESS = 0.9  # of the score to beat
_FROM_THE_IPP_OUTWARDS = (spiral, concentric, pizza, square)
_ENOUGH_GROUND = 1.3  # times what the battery covers: farther out, those patterns need not be laid out

Baseline = Callable[[PlanningProblem], list[Floats]]


def best_baseline(
    problem: PlanningProblem, baselines: Sequence[Baseline], to_beat: float, feedback: Feedback
) -> Candidate:
    """Of those that fit the mission and may come near the score `to_beat`. Without one, a plan that any other beats."""
    best = Candidate(routes=[], score=-1.0)
    for done, planner in enumerate(baselines):
        feedback.progress(done / len(baselines))
        # A copy of the problem draws its random numbers afresh, as the planner does when it runs alone.
        fresh = replace(problem, feedback=quiet(feedback))
        try:
            if not problem.clock.is_even and _flattered_score(fresh, planner) < _HOPELESS * to_beat:
                continue
            fresh = replace(fresh)
            candidate = Candidate.scored(problem, fresh.as_sorties(planner(fresh)))
        except InputError:
            continue  # this pattern does not fit this mission
        if candidate.score > best.score:
            best = candidate
    return best


def _flattered_score(problem: PlanningProblem, planner: Baseline) -> float:
    """What an aircraft would score that never had to come home. Fitting a route to its clock takes far longer."""
    drone = problem.lead
    if planner in _FROM_THE_IPP_OUTWARDS:
        radius_m = problem.radius_holding(_ENOUGH_GROUND * problem.coverable_m2)
        [route] = planner(replace(problem, scenario=problem.scenario.within_radius(radius_m)))
    else:
        [route] = planner(problem)
    route = keep_inside(route, problem.airspace)
    route = joined([problem.begun[0], route], problem.airspace) if len(route) else problem.begun[0]
    along_m = distances_along(route)
    if not along_m[-1]:
        return 0.0
    line = shapely.linestrings(stretch(route, along_m, 0, min(along_m[-1], problem.range_m)))
    route = shapely.get_coordinates(line.simplify(USUAL_TOLERANCE_M, preserve_topology=False))
    along_m = distances_along(route)
    usable_s = problem.lead.sorties * (drone.battery_s - drone.clock.up_and_down_s)
    reach_m = np.interp(usable_s, np.append(0, problem.pace.legs_s(route).cumsum()), along_m)
    return score_of(problem, [drone.fly_evenly(stretch(route, along_m, 0, reach_m), problem.scored_on.landscape)])
