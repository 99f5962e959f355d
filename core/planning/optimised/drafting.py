"""Draft the whole team's sorties by annealing them on the best of several lattices."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...flight.airspace import joined
from ...geo.arrays import Floats, distances_along
from ...values.feedback import Feedback
from ..problem import PlanningProblem
from .annealing import Annealer, Lattice, LatticeRoute, lay_lattice
from .candidates import DraftSortie, unflown_sorties

_MOVES = 480_000
_USUAL_NODES = 1_500
_SLACK = 1.05  # polishing cuts the lattice's corners, which frees about this much length
# Temperatures, in values of the marginal node.
_HOT = 1.0
_WARM = 0.45
_COOL = 0.06
_COLD = 0.02


@dataclass(frozen=True)
class _Stage:
    """A stage anneals a piece of some sorties together. It has their indices, its length for each, and may end them."""

    sorties: range
    budgets_m: list[float]
    is_last: bool


def draft(problem: PlanningProblem, pace: float, stages: int, share: float, feedback: Feedback) -> list[DraftSortie]:
    """Return sorties that are flown at a share `pace` of the full speed, drafted with a `share` of the effort.

    More `stages` plan the early flying first, which favours early finds.

    1. Anneal the first stage briefly on several lattices, and keep the best.
    2. On that lattice, anneal each stage on what the earlier ones have left, and add its routes to the sorties.
    3. Bring the sorties home, and put each drone's richest first.
    """
    sorties = unflown_sorties(problem)
    schedule = _schedule(problem, sorties, pace, stages)
    moves, tries = _effort(problem, share)
    moves /= len(schedule)
    lattice, annealer = _best_lattice(problem, sorties, schedule[0], tries, moves / 2, feedback.part(0, 0.5))

    unearned = lattice.value.copy()
    earned = np.zeros(len(sorties))
    for done, stage in enumerate(schedule):
        stage_feedback = feedback.part(0.5, 1).part(done / len(schedule), (done + 1) / len(schedule))
        if done == 0:
            annealer.anneal(int(moves / 2), _WARM, _COLD, stage_feedback)
        else:
            annealer = Annealer(lattice, unearned, _routes(problem, lattice, sorties, stage), problem.rng)
            annealer.anneal(int(moves), _WARM, _COLD, stage_feedback)
        for index, route in zip(stage.sorties, annealer.routes, strict=True):
            if lattice.usable[route.nodes[0]] and route.most > 0:
                sorties[index] = _extended(problem, sorties[index], lattice.xy[route.nodes])
            earned[index] += unearned[route.nodes].sum()
            unearned[route.nodes] = 0
    return _richest_first([_completed(problem, sortie) for sortie in sorties], earned, problem.lead.sorties)


def _schedule(problem: PlanningProblem, sorties: list[DraftSortie], pace: float, stages: int) -> list[_Stage]:
    """Return one stage for all sorties, or else at least `stages`.

    These take every drone's first sortie piece by piece, and then the next.
    """
    per_drone = problem.lead.sorties
    pieces = math.ceil(stages / per_drone)
    left_m = [max(pace * sortie.budget_m - distances_along(sortie.xy)[-1], 0) for sortie in sorties]
    if stages == 1:
        groups = [range(len(sorties))]
    else:
        groups = [range(number, len(sorties), per_drone) for number in range(per_drone)]
    schedule = []
    for group in groups:
        budgets_m = [left_m[index] * _SLACK / pieces for index in group]
        schedule += [_Stage(group, budgets_m, is_last=piece + 1 == pieces) for piece in range(pieces)]
    return schedule


def _effort(problem: PlanningProblem, share: float) -> tuple[float, int]:
    """Return how many moves to anneal with, and how many lattices to try. Both follow the nodes that can be visited."""
    nodes = problem.swaths
    size_factor = min(max(1, math.sqrt(nodes / _USUAL_NODES)), 10)
    moves = min(_MOVES * share * size_factor, 2_000 * nodes) * problem.settings.effort
    tries = max(2, min(12, round(moves / nodes / 130)))
    return moves, tries


def _best_lattice(
    problem: PlanningProblem, sorties: list[DraftSortie], stage: _Stage, tries: int, moves: float, feedback: Feedback
) -> tuple[Lattice, Annealer]:
    """Return the lattice on which `stage` earns most, and its annealer, of `tries` turned and shifted at random."""

    def trial(index: int) -> tuple[Lattice, Annealer]:
        angle = (index + problem.rng.random()) / tries * math.pi / 2
        shift = problem.rng.random(2) - 0.5
        lattice = lay_lattice(problem, angle, shift)
        annealer = Annealer(lattice, lattice.value, _routes(problem, lattice, sorties, stage), problem.rng)
        annealer.anneal(int(moves / tries), _HOT, _COOL, feedback.part(index / tries, (index + 1) / tries))
        return lattice, annealer

    # Lattices are large, so the trials are made one by one and only the best is kept.
    return max(map(trial, range(tries)), key=lambda tried: tried[1].merit())


def _completed(problem: PlanningProblem, sortie: DraftSortie) -> DraftSortie:
    """Return the sortie with its way home, if it comes home, and with at least two vertices."""
    if sortie.comes_home:
        sortie = _extended(problem, sortie, sortie.xy[:1])
    if len(sortie.xy) == 1:
        sortie = replace(sortie, xy=sortie.xy[[0, 0]])
    return sortie


def _richest_first(sorties: list[DraftSortie], earned: Floats, per_drone: int) -> list[DraftSortie]:
    """Return the sorties with each drone's round trips, which can be flown in any order, sorted by what they earn."""
    ordered = list(sorties)
    for first in range(0, len(sorties), per_drone):
        of_drone = range(first, first + per_drone)
        round_trips = [index for index in of_drone if sorties[index].is_round_trip]
        richest_first = sorted(round_trips, key=lambda index: -earned[index])
        for slot, index in zip(round_trips, richest_first, strict=True):
            ordered[slot] = replace(sorties[index], start_s=sorties[slot].start_s)
    return ordered


def _routes(
    problem: PlanningProblem, lattice: Lattice, all_sorties: Sequence[DraftSortie], stage: _Stage
) -> list[LatticeRoute]:
    """Return an empty route that goes on from each sortie of the stage. In the last stage it pays for the way home."""
    sorties = [all_sorties[index] for index in stage.sorties]
    ends = np.unique(np.concatenate([sortie.xy[[0, -1]] for sortie in sorties]), axis=0)
    steps_from = {tuple(point): lattice.distances(problem, point).tolist() for point in ends}
    no_steps = [0.0] * len(lattice.value)
    routes = []
    for sortie, budget_m in zip(sorties, stage.budgets_m, strict=True):
        lead_in = steps_from[tuple(sortie.xy[-1])]
        lead_out = steps_from[tuple(sortie.xy[0])] if sortie.comes_home and stage.is_last else no_steps
        routes.append(LatticeRoute(most=budget_m / lattice.spacing_m, lead_in=lead_in, lead_out=lead_out))
    return routes


def _extended(problem: PlanningProblem, sortie: DraftSortie, xy: Floats) -> DraftSortie:
    return replace(sortie, xy=joined([sortie.xy, xy], problem.airspace))
