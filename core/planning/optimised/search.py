"""Put the optimised planner's stages together, and keep the best plan by the exact score."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from ...geo.arrays import Floats
from ...sensing.sweeps import sensor_of
from ...values.errors import InputError
from ...values.feedback import Feedback
from ...values.limits import MAX_OPTIMISED_SORTIES, MAX_OPTIMISED_SWATHS
from ..best_ground import found_along
from ..problem import PlanningProblem, Routes
from .candidates import (
    Baseline,
    Candidate,
    DraftSortie,
    best_baseline,
    has_little_ground,
    nearly_best_score,
    quiet,
    straightest_of_the_best,
    unflown_sorties,
    within_budget,
)
from .drafting import draft
from .polishing import candidates_of, respaced, tidied, versions_of
from .raster import GainRaster, build_raster
from .raster_drafting import RasterDrafter

_WORK = 1_000_000
_MOST_WORK_PER_SWATH = 16_000
_USUAL_SWATHS = 1_000
_MOST_SWATHS_ON_RASTER = 20_000
_MOST_PLAIN_SWATHS_ON_RASTER = 320
_DRAFT_WIDTH = 60
_FIRST_SHARE = 0.96  # of the budget, for the first plan: one that fits need not be timed again
_WORK_PER_DRAFTED_SWATH = 600
_MOST_DRAFTS = 8
_LATTICE_SHARE = 0.2
_ENOUGH_EFFORT = 0.1  # for one drone, which is a little less than each of five has
_WELL_USED = 0.85  # of the batteries


def optimise(problem: PlanningProblem, baselines: Sequence[Baseline]) -> Routes:
    """Return the best plan found, which is about level with the best of `baselines` or ahead of it.

    1. Draft plans on a raster and on a lattice, and polish them into versions with ever fewer vertices.
    2. Unless such a plan is known to be ahead, score the baselines that may come near, and polish the best if it does.
    3. Of the candidates that are nearly the best, take the one with the fewest vertices.
    """
    _check_size(problem)
    feedback = problem.feedback
    if not _sees_alike(problem):
        in_turn = Candidate.scored(problem, _one_after_another(problem, feedback.part(0, 0.85)))
        return _best_of(problem, [in_turn], baselines)

    raster = _raster_for(problem)
    drafts = _drafts(problem, raster, feedback.part(0, 0.65))
    versions = []
    for done, sorties in enumerate(drafts):
        step = feedback.part(0.65, 0.85).part(done / len(drafts), (done + 1) / len(drafts))
        versions.append(versions_of(problem, sorties, step))
    routes = versions[0].polished[0]
    if raster is None or not _is_ahead_of_patterns(problem, routes):
        routes = _best_of(problem, [each for own in versions for each in candidates_of(problem, own)], baselines)
    return [_richest_first(problem, routes[0])] if _has_sectors(problem) else routes


def _sees_alike(problem: PlanningProblem) -> bool:
    return len({sensor_of(drone) for drone in problem.team}) == 1


def _is_ahead_of_patterns(problem: PlanningProblem, routes: Routes) -> bool:
    """Return whether a plan from the raster is of a kind that patterns do not reach, so that they need not be tried.

    That is an aircraft's which has ground to choose from, was searched for with some effort, and uses its batteries.
    """
    if problem.clock.is_even or has_little_ground(problem) or problem.settings.effort < _ENOUGH_EFFORT:
        return False
    flown_s = sum(problem.estimator.legs_s(xy).sum() for sorties in routes for xy in sorties)
    budget_m = len(problem.team) * problem.lead.sorties * problem.lead.route_budget_m
    return problem.clock.metres_in(float(flown_s)) >= _WELL_USED * budget_m


def _best_of(problem: PlanningProblem, candidates: list[Candidate], baselines: Sequence[Baseline]) -> Routes:
    """Return the routes of the straightest of the best among the candidates and the baselines."""
    feedback = problem.feedback
    baseline = best_baseline(problem, baselines, nearly_best_score(candidates), feedback.part(0.85, 0.95))
    if _sees_alike(problem) and nearly_best_score(candidates) < baseline.score:
        versions = versions_of(problem, _as_sorties(problem, baseline.routes), feedback.part(0.95, 1))
        candidates = candidates + candidates_of(problem, versions)
    return straightest_of_the_best(candidates, baseline).routes


def first_plan(problem: PlanningProblem) -> Routes:
    """Return a good plan in little time. It leaves the problem's random numbers alone."""
    _check_size(problem)
    problem = replace(problem, feedback=quiet(problem.feedback))
    raster = build_raster(problem) if problem.swaths <= _MOST_SWATHS_ON_RASTER else None
    sorties = []
    if raster is not None:
        unflown = [replace(each, budget_m=_FIRST_SHARE * each.budget_m) for each in unflown_sorties(problem)]
        drafter = RasterDrafter(problem, raster, unflown)
        sorties = drafter.sorties_of(drafter.drafted(_DRAFT_WIDTH // 3, False, problem.feedback))
    if all(len(sortie.xy) <= sortie.fixed + 1 for sortie in sorties):
        sorties = draft(problem, problem.clock.usual_pace, stages=1, share=0.02, feedback=problem.feedback)
    if not problem.clock.is_even:
        return within_budget(problem, [tidied(problem, sortie) for sortie in sorties], 1 - _FIRST_SHARE)
    return within_budget(problem, [respaced(problem, sortie, 0.25 * problem.radius_m) for sortie in sorties])


def unpolished_sorties(problem: PlanningProblem) -> list[DraftSortie]:
    """Return an aircraft's drafted sorties, which take a small part of the planner's time and may exceed the budget."""
    _check_size(problem)
    return _drafts(problem, _raster_for(problem), problem.feedback)[0]


def _has_sectors(problem: PlanningProblem) -> bool:
    """Return whether the problem is one aircraft's, whose sorties should each have ground of their own.

    Where early finds count for more, the first sortie should have the best of all the ground instead.
    """
    drone = problem.lead
    return len(problem.team) == 1 and drone.is_aircraft and drone.sorties > 1 and not problem.discount_rate_per_s


def _richest_first(problem: PlanningProblem, sorties: list[Floats]) -> list[Floats]:
    """Return an aircraft's sorties in order of about what each finds. One with a drawn line stays first."""
    given = 1 if len(problem.prefixes[0]) > 1 else 0
    others = sorted(sorties[given:], key=lambda xy: -found_along(problem, xy))
    return [*sorties[:given], *others]


def _check_size(problem: PlanningProblem) -> None:
    """Refuse a team that flies too far, or too many sorties, to be optimised."""
    count = len(problem.team)
    most_m = MAX_OPTIMISED_SWATHS * problem.spacing_m
    if count * problem.range_m > most_m or count * problem.lead.sorties > MAX_OPTIMISED_SORTIES:
        raise InputError(
            f"With tracks {problem.spacing_m:.3g} m apart, the planner optimised plans at most "
            f"{most_m / 1000:,.4g} km in {MAX_OPTIMISED_SORTIES} sorties for the whole team. Lower the budget or the "
            "overlap, or use a pattern.",
            "budget_m",
        )


def _one_after_another(problem: PlanningProblem, feedback: Feedback) -> Routes:
    """Return the routes of drones that see differently. Each is planned for on what those before it leave."""
    routes: Routes = []
    teammates = problem.teammates
    count = len(problem.team)
    for index in range(count):
        step = feedback.part(index / count, (index + 1) / count)
        alone = replace(problem.alone(index), teammates=teammates, feedback=step)
        routes += optimise(alone, ())
        teammates += tuple(alone.plan_of(routes[-1:]).flights)
    return routes


def _raster_for(problem: PlanningProblem) -> GainRaster | None:
    """Return the raster to draft on, or None if the lattice drafts alone, as for a large team in the paper's world."""
    suits_raster = problem.swaths <= _MOST_SWATHS_ON_RASTER
    if _is_plain(problem):
        suits_raster = problem.swaths <= _MOST_PLAIN_SWATHS_ON_RASTER and problem.coverable_m2 < problem.area.area
    return build_raster(problem) if suits_raster else None


def _is_plain(problem: PlanningProblem) -> bool:
    """Return whether the problem is of the paper's world, where only length takes time and one pass finds all."""
    return problem.clock.is_even and not problem.expected_gain.missed


def _drafts(problem: PlanningProblem, raster: GainRaster | None, feedback: Feedback) -> list[list[DraftSortie]]:
    """Return the drafts to polish, from the lattice, the raster or both.

    The lattice lays tracks side by side without waste, but knows neither hills, turns nor second passes. So in the
    paper's world it drafts beside the raster. Aircraft, whose turns take time, gain nothing by it. In any other world,
    its draft is one of several that are improved on the raster.
    """
    if raster is None:
        return [_lattice_draft(problem, problem.clock.usual_pace, 1, feedback)]

    drafter = RasterDrafter(problem, raster, unflown_sorties(problem))
    swaths = problem.swaths
    work = min(_WORK * math.sqrt(max(swaths / _USUAL_SWATHS, 1)), _MOST_WORK_PER_SWATH * swaths)
    work *= problem.settings.effort
    count = min(max(round(work / swaths / _WORK_PER_DRAFTED_SWATH), 1), _MOST_DRAFTS)
    if _has_sectors(problem):
        drafter.share_out(_DRAFT_WIDTH // 2, feedback.part(0, 0))
    rerouters = [
        drafter.drafted(_DRAFT_WIDTH, done > 0, feedback.part(0.2 * done / count, 0.2 * (done + 1) / count))
        for done in range(count)
    ]
    work = max(work - sum(rerouter.work for rerouter in rerouters), work / 2)
    if _is_plain(problem):
        on_lattice = _lattice_draft(problem, 1, 1, feedback.part(0.2, 0.4))
        return [on_lattice, drafter.best_of(rerouters, work, feedback.part(0.4, 1))]
    if problem.lead.is_aircraft:
        return [drafter.best_of(rerouters, work, feedback.part(0.2, 1))]
    on_lattice = _lattice_draft(problem, rerouters[0].pace(), _LATTICE_SHARE, feedback.part(0.2, 0.4))
    return [drafter.best_of([*rerouters, drafter.traced(on_lattice)], work, feedback.part(0.4, 1))]


def _lattice_draft(problem: PlanningProblem, pace: float, share: float, feedback: Feedback) -> list[DraftSortie]:
    """Return a draft in one stage or, where early finds count for more, the better of two in several stages."""
    if not problem.discount_rate_per_s:
        return draft(problem, pace, stages=1, share=share, feedback=feedback)
    drafts = [
        draft(problem, pace, stages=3, share=share / 2, feedback=feedback.part(0, 0.5)),
        draft(problem, pace, stages=8, share=share / 2, feedback=feedback.part(0.5, 1)),
    ]
    return max(drafts, key=lambda sorties: Candidate.scored(problem, within_budget(problem, sorties)).score)


def _as_sorties(problem: PlanningProblem, routes: Routes) -> list[DraftSortie]:
    """Return a baseline's plan, ready for polishing. A sortie that it leaves unflown stays at its launch point."""
    paths = []
    for flown in routes:
        for number in range(problem.lead.sorties):
            paths.append(flown[number] if number < len(flown) else flown[-1][[0, 0]])
    return [
        replace(sortie, xy=xy, comes_home=bool((xy[0] == xy[-1]).all()), fixed=min(sortie.fixed, len(xy)))
        for sortie, xy in zip(unflown_sorties(problem), paths, strict=True)
    ]
