"""Polish a draft into finished plans with ever fewer vertices.

The vertices of all sorties move freely up the gradient of the score, while each sortie keeps its time.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from ...geo.arrays import Bools, Floats, expand
from ...values.feedback import Feedback
from ..problem import PlanningProblem, Routes
from .candidates import Candidate, DraftSortie, optimistic_score, within_budget
from .gradient import DraftLegs, cost_gradients, costs_m, score_gradient
from .moves import aircraft_move, allowed_part
from .shortening import shortened
from .untangling import untangled

_POLISHING_STEPS = 60
_AIRCRAFT_STEPS = 28
_USUAL_SWATHS = 1_200  # a smaller plan is quicker to polish, and gets more steps
_MOST_SIZE_FACTOR = 8
_TOLERANCES_RADII = (0.12, 0.25, 0.4)
_AIRCRAFT_TOLERANCE_RADII = 0.2
_FIRST_STRIDE = (0.2, 0.03)
_LATER_STRIDE = (0.08, 0.015)
_AIRCRAFT_SHARE = 0.6  # of the steps, for the first polish
_FITTING_STEPS = 3
_MOST_FITTINGS = 4
_POLISHED_AWAY = 0.01  # the share of a budget that a later polish can be relied on to save
_UNUSED_SHARE = 0.006  # of a battery, that is not worth another fitting

_MOMENTUM = 0.8
_MOST_GROWTH = 0.002  # the share of its budget by which a short sortie is lengthened in a step
_MOST_STRIDES = 3  # that a vertex moves in a step
_TINY = 1e-30  # keeps a divisor from 0


class Versions(NamedTuple):
    """These are a `draft`, and its `polished` versions as routes that keep the budget."""

    draft: list[DraftSortie]
    polished: list[Routes]


def versions_of(problem: PlanningProblem, sorties: list[DraftSortie], feedback: Feedback) -> Versions:
    """Return the sorties before and after polishing. An aircraft's have one polished version."""
    size_factor = min(max(_USUAL_SWATHS / problem.swaths, 1), _MOST_SIZE_FACTOR)
    usual_steps = _POLISHING_STEPS if problem.clock.is_even else _AIRCRAFT_STEPS
    steps = math.ceil(usual_steps * math.sqrt(problem.settings.effort * size_factor))
    versions = _even_versions if problem.clock.is_even else _aircraft_versions
    draft, *plans = versions(problem, sorties, steps, feedback)
    return Versions(draft, [within_budget(problem, plan) for plan in plans])


def candidates_of(problem: PlanningProblem, versions: Versions) -> list[Candidate]:
    """Return the polished versions with their scores, and the draft too if that beats them all."""
    polished = [Candidate.scored(problem, routes) for routes in versions.polished]
    to_beat = max(each.score for each in polished)
    if not problem.clock.is_even and optimistic_score(problem, [sortie.xy for sortie in versions.draft], 1) <= to_beat:
        return polished
    unpolished = Candidate.scored(problem, within_budget(problem, versions.draft))
    return [unpolished, *polished] if unpolished.score > to_beat else polished


def _even_versions(
    problem: PlanningProblem, sorties: list[DraftSortie], steps: int, feedback: Feedback
) -> list[list[DraftSortie]]:
    """Return the draft and its polished versions for an even clock. Each is simplified more than the one before.

    There, a vertex costs no time, so the first polish gets more of them to work with.
    """
    radius_m = problem.radius_m
    plans = [[respaced(problem, sortie, tolerance_m=0.02 * radius_m) for sortie in sorties]]
    sorties = [respaced(problem, sortie, tolerance_m=0.02 * radius_m, longest_m=4 * radius_m) for sortie in sorties]
    plans.append(_polish(problem, sorties, steps, stride=_FIRST_STRIDE, feedback=feedback.part(0, 0.5)))
    for done, tolerance_radii in enumerate(_TOLERANCES_RADII):
        part = feedback.part(0.5, 1).part(done / len(_TOLERANCES_RADII), (done + 1) / len(_TOLERANCES_RADII))
        sorties = [respaced(problem, sortie, tolerance_m=tolerance_radii * radius_m) for sortie in plans[-1]]
        plans.append(_polish(problem, sorties, steps // 3, stride=_LATER_STRIDE, feedback=part))
    return plans


def _aircraft_versions(
    problem: PlanningProblem, sorties: list[DraftSortie], steps: int, feedback: Feedback
) -> list[list[DraftSortie]]:
    """Return the draft and its polished version for aircraft. Before each polish, the sorties are untangled."""
    draft = [tidied(problem, sortie) for sortie in sorties]
    sorties = _polish(
        problem, _calibrated(problem, draft), math.ceil(_AIRCRAFT_SHARE * steps), _FIRST_STRIDE, feedback.part(0, 0.5)
    )
    for part in (feedback.part(0.5, 0.75), feedback.part(0.75, 1)):
        sorties = [tidied(problem, sortie) for sortie in sorties]
        sorties = _polish(
            problem, _nearly_fitting(problem, _calibrated(problem, sorties)), steps // 3, _LATER_STRIDE, part
        )
    return [draft, _fitted(problem, sorties, feedback.part(1, 1))]


def _nearly_fitting(problem: PlanningProblem, sorties: list[DraftSortie]) -> list[DraftSortie]:
    """Return the sorties without the vertices that keep them further over their budgets than polishing makes up."""
    fitting = []
    for sortie in sorties:
        estimate_m = problem.clock.metres_in(float(problem.estimator.legs_s(sortie.xy).sum()))
        fitting.append(shortened(problem, sortie, estimate_m - (1 + _POLISHED_AWAY) * sortie.budget_m))
    return fitting


def tidied(problem: PlanningProblem, sortie: DraftSortie) -> DraftSortie:
    """Return an aircraft's sortie without its crossings, and without the vertices that are not worth their time."""
    xy, shifts = untangled(sortie.xy[sortie.fixed - 1 :])
    legs = DraftLegs(xy=xy, sortie=np.zeros(len(xy), int), first=np.arange(len(xy) - 1))
    xy = np.concatenate([sortie.xy[: sortie.fixed - 1], allowed_part(problem, legs, xy + shifts)])
    tolerance_m = _AIRCRAFT_TOLERANCE_RADII * problem.radius_m / _slowness_across_contours(problem, xy)
    sortie = respaced(problem, replace(sortie, xy=xy), tolerance_m)
    # Untangling reverses stretches, and an aircraft may climb at another rate than it descends.
    if sortie.is_round_trip and not problem.discount_rate_per_s:
        return replace(sortie, xy=min(sortie.xy, sortie.xy[::-1], key=lambda xy: _needed_s(problem, xy)))
    return sortie


def _needed_s(problem: PlanningProblem, xy: Floats) -> float:
    """Return about what budget a sortie needs, for itself or for the autopilot's ways home."""
    legs_s = problem.estimator.legs_s(xy)
    return max(float(legs_s.sum()), problem.estimator.needed_for_ways_home_s(xy, legs_s))


def _spare_m(problem: PlanningProblem, xy: Floats) -> float:
    """Return how much longer a sortie could be, straight and level, by the clock and by the autopilot's ways home."""
    for_ways_home_s = problem.estimator.needed_for_ways_home_s(xy, problem.estimator.legs_s(xy))
    return min(problem.budgets[0].spare_m(xy), problem.lead.route_budget_m - problem.clock.metres_in(for_ways_home_s))


def _slowness_across_contours(problem: PlanningProblem, xy: Floats) -> float:
    """Return how many times as long as level flight it takes to go straight up and down the slopes under some points.

    The slower that is, the more vertices a route needs to keep to the contours.
    """
    rises = np.nan_to_num(np.hypot(*problem.estimator.slopes_at(xy, problem.spacing_m).T))
    per_metre_s = problem.clock.straight_s(np.ones(2 * len(rises)), np.concatenate([rises, -rises])).mean()
    return problem.clock.metres_in(float(per_metre_s))


def _fitted(problem: PlanningProblem, sorties: list[DraftSortie], feedback: Feedback) -> list[DraftSortie]:
    """Return the sorties nudged until they just fit the battery, which loses less than cutting off their ends.

    The clock jumps when export needs one more waypoint over the terrain, so each try is timed.
    """
    unused_m = _UNUSED_SHARE * problem.lead.budget_m
    best: dict[int, tuple[float, DraftSortie]] = {}
    for _ in range(_MOST_FITTINGS):
        spares_m = [_spare_m(problem, sortie.xy) for sortie in sorties]
        for index, (sortie, spare_m) in enumerate(zip(sorties, spares_m, strict=True)):
            if 0 <= spare_m < best.get(index, (math.inf,))[0]:
                best[index] = (spare_m, sortie)
        if len(best) == len(sorties) and max(spare_m for spare_m, _ in best.values()) < unused_m:
            break
        aims = _calibrated(problem, sorties, [spare_m - unused_m / 2 for spare_m in spares_m])
        sorties = _polish(problem, aims, _FITTING_STEPS, stride=(0.02, 0.01), feedback=feedback)
    return [best[index][1] if index in best else sortie for index, sortie in enumerate(sorties)]


def _polish(
    problem: PlanningProblem, sorties: list[DraftSortie], steps: int, stride: tuple[float, float], feedback: Feedback
) -> list[DraftSortie]:
    """Return the sorties after `steps` of gradient ascent. `stride` is the first and last step, in footprint radii.

    Each step:
    1. takes the score's gradient, and scales it for each vertex;
    2. follows it with momentum, holding each sortie's time to the budget;
    3. holds back the vertices whose legs would break the airspace, or tangle an aircraft's sortie.
    """
    legs, is_movable = _legs_of(sorties)
    start_s = np.array([sortie.start_s for sortie in sorties])
    budget_m = np.array([sortie.budget_m for sortie in sorties])[legs.sortie]
    velocity: Floats = np.zeros_like(legs.xy)
    for done, stride_m in enumerate(problem.radius_m * np.geomspace(*stride, steps)):
        feedback.progress(done / steps)
        softness_m = max(2 * stride_m, problem.radius_m / 16)
        leg_costs_m = costs_m(problem.estimator, legs)
        gradient, density, delay_costs = score_gradient(problem, legs, leg_costs_m, start_s, softness_m)
        weights = np.array([np.ones(len(legs.first)), delay_costs])
        cost_gradient, delay_gradient = cost_gradients(problem.estimator, legs, weights, stride_m)
        spare_m = budget_m - np.bincount(legs.sortie[legs.first], leg_costs_m, len(sorties))[legs.sortie]
        scale = _step_scale(legs, density, problem.radius_m, stride_m)
        scale[~is_movable] = 0
        most_growth_m = _MOST_GROWTH * budget_m
        gradient -= delay_gradient
        step, velocity = _step_within_budget(legs, gradient, cost_gradient, scale, velocity, spare_m, most_growth_m)
        moved = legs.xy + _capped(step, _MOST_STRIDES * stride_m)
        hold = allowed_part if problem.clock.is_even else aircraft_move
        legs = replace(legs, xy=hold(problem, legs, moved))
    return [replace(sortie, xy=legs.xy[legs.sortie == index]) for index, sortie in enumerate(sorties)]


def _legs_of(sorties: list[DraftSortie]) -> tuple[DraftLegs, Bools]:
    """Return the legs of all sorties, and whether each vertex may move."""
    owner, vertex = expand(np.array([len(sortie.xy) for sortie in sorties]))
    is_last = np.append(owner[:-1] != owner[1:], True)
    is_given = vertex < np.array([sortie.fixed for sortie in sorties])[owner]
    is_home = is_last & np.array([sortie.comes_home for sortie in sorties])[owner]
    legs = DraftLegs(xy=np.concatenate([sortie.xy for sortie in sorties]), sortie=owner, first=np.flatnonzero(~is_last))
    return legs, ~(is_given | is_home)


def _step_scale(legs: DraftLegs, density: Floats, radius_m: float, stride_m: float) -> Floats:
    """Return a column of each vertex's step per unit of gradient. Densities span decades, and short legs are stiff."""
    leg_stiffness = legs.length_m / 2 + 4 * radius_m * stride_m / legs.length_m
    both_ends = np.concatenate([legs.first, legs.first + 1])
    stiffness = np.bincount(both_ends, np.tile(leg_stiffness, 2), len(legs.xy))
    mean_density = legs.sortie_sums(density) / legs.sortie_sums(np.ones(len(legs.xy))) + _TINY
    scale = stride_m / ((density + mean_density) * (stiffness + radius_m / 2))
    return np.asarray(scale[:, np.newaxis])


def _step_within_budget(
    legs: DraftLegs,
    gradient: Floats,
    cost_gradient: Floats,
    scale: Floats,
    velocity: Floats,
    spare_m: Floats,
    most_growth_m: Floats,
) -> tuple[Floats, Floats]:
    """Return the step of each vertex, and the velocity to carry into the next step."""
    lengthening = scale * cost_gradient
    # How many metres a sortie's cost grows if its vertices move by `lengthening`.
    response_m = legs.sortie_sums((scale * cost_gradient**2).sum(axis=1)) + _TINY

    # Time has a price in each sortie, its Lagrange multiplier, at which following the gradient adds none.
    price = np.maximum(legs.sortie_sums((lengthening * gradient).sum(axis=1)) / response_m, 0)
    velocity = _MOMENTUM * velocity + scale * (gradient - price[:, np.newaxis] * cost_gradient)

    # A sortie over its budget is shortened to it. One under it grows a little, if time is worth anything.
    excess_m = legs.sortie_sums((velocity * cost_gradient).sum(axis=1)) - spare_m
    correction = np.maximum(excess_m, np.where(price > 0, -most_growth_m, 0)) / response_m
    return velocity - lengthening * correction[:, np.newaxis], velocity


def _capped(steps: Floats, longest_m: float) -> Floats:
    """Return the vectors, each shortened to at most `longest_m`."""
    length_m = np.maximum(np.hypot(*steps.T), 1e-12)
    return np.asarray(steps * np.minimum(1, longest_m / length_m)[:, np.newaxis])


def _calibrated(
    problem: PlanningProblem, sorties: list[DraftSortie], spares_m: list[float] | None = None
) -> list[DraftSortie]:
    """Return each sortie with a budget of its estimated time plus what it has to spare, by default by the clock.

    That makes up for the estimate's error.
    """
    spares_m = spares_m or [_spare_m(problem, sortie.xy) for sortie in sorties]
    estimates_m = [problem.clock.metres_in(float(problem.estimator.legs_s(sortie.xy).sum())) for sortie in sorties]
    return [
        replace(sortie, budget_m=max(estimate_m + spare_m, 0))
        for sortie, estimate_m, spare_m in zip(sorties, estimates_m, spares_m, strict=True)
    ]


def respaced(
    problem: PlanningProblem, sortie: DraftSortie, tolerance_m: float, longest_m: float = math.inf
) -> DraftSortie:
    """Return the sortie without the vertices within `tolerance_m` of a straight leg, and no leg over `longest_m`."""
    given = sortie.xy[: sortie.fixed - 1]
    free = sortie.xy[sortie.fixed - 1 :]
    if len(free) < 2:
        return sortie
    line = _simplified(problem, free, tolerance_m)
    if math.isfinite(longest_m) and line.length > 0:
        line = line.segmentize(longest_m)
    return replace(sortie, xy=np.concatenate([given, shapely.get_coordinates(line)]))


def _simplified(problem: PlanningProblem, xy: Floats, tolerance_m: float) -> shapely.LineString:
    """Return the line through `xy` with fewer vertices. A leg that would break the airspace gets some of them back."""
    numbered = shapely.linestrings(np.column_stack([xy, np.arange(len(xy))]))
    simple = shapely.simplify(numbered, tolerance_m, preserve_topology=False)
    kept = np.union1d(shapely.get_coordinates(simple, include_z=True)[:, 2].astype(int), [0, len(xy) - 1])
    first, last = kept[:-1], kept[1:]
    while len(first) and problem.airspace.area is not None:
        is_refused = (last - first > 1) & ~problem.airspace.inside.allows(xy[first], xy[last])
        first, last = first[is_refused], last[is_refused]
        middle = np.array([start + _farthest(xy[start : end + 1]) for start, end in zip(first, last, strict=True)], int)
        kept = np.union1d(kept, middle)
        first, last = np.concatenate([first, middle]), np.concatenate([middle, last])
    return shapely.linestrings(xy[kept])


def _farthest(xy: Floats) -> int:
    """Return the index of the inner vertex that is farthest from the straight leg between a line's ends."""
    return 1 + int(shapely.distance(shapely.points(xy[1:-1]), shapely.linestrings(xy[[0, -1]])).argmax())
