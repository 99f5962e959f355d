"""A first plan for the whole team, annealed on the best of several lattices."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ....values.feedback import Feedback
from ...arrays import Floats, distances_along
from ...sorties import joined
from ..job import Job
from .annealing import Annealer, Route
from .lattice import Lattice, lay_lattice
from .polishing import Sortie

_MOVES = 480_000
_USUAL_NODES = 1_500
_SLACK = 1.05  # polishing cuts the lattice's corners, which frees about this much length
# Temperatures, in values of the marginal node.
_HOT, _WARM, _COOL, _COLD = 1.0, 0.45, 0.06, 0.02


def draft(job: Job, stages: int, share: float, feedback: Feedback) -> list[Sortie]:
    """Sorties, for a `share` of the effort. More `stages` plan the early flying first, which favours early finds."""
    mission, rng, sorties = job.mission, job.rng, unflown_sorties(job)
    nodes = mission.drones * job.range_m / mission.track_spacing_m
    moves = _MOVES * job.settings.effort * share * min(max(1, math.sqrt(nodes / _USUAL_NODES)), 10) / stages
    moves = min(moves, 2_000 * nodes * job.settings.effort)
    tries = max(2, min(12, round(moves * stages / nodes / 130)))
    budgets_m = [max(mission.budget_m - distances_along(each.xy)[-1], 0) * _SLACK / stages for each in sorties]

    trials: list[tuple[float, Lattice, Annealer]] = []
    for index in range(tries):
        lattice = lay_lattice(job, (index + rng.random()) / tries * math.pi / 2, rng.random(2) - 0.5)
        trial = Annealer(lattice, lattice.value, _routes(job, lattice, sorties, budgets_m, stages == 1), rng)
        trial.anneal(int(moves / 2 / tries), _HOT, _COOL, feedback.part(index / tries / 2, (index + 1) / tries / 2))
        trials = [max([*trials, (trial.worth(), lattice, trial)], key=lambda each: each[0])]
    _, lattice, best = trials[0]

    value = lattice.value.copy()
    for stage in range(stages):
        if stage:
            best = Annealer(lattice, value, _routes(job, lattice, sorties, budgets_m, stage + 1 == stages), rng)
        part = feedback.part(0.5 + stage / stages / 2, 0.5 + (stage + 1) / stages / 2)
        best.anneal(int(moves if stage else moves / 2), _WARM, _COLD, part)
        for index, route in enumerate(best.routes):
            if lattice.usable[route.nodes[0]] and route.most > 0:
                sorties[index] = _extended(job, sorties[index], lattice.xy[route.nodes])
            value[route.nodes] = 0
    sorties = [_extended(job, each, each.xy[:1]) if each.comes_home else each for each in sorties]
    return [each if len(each.xy) > 1 else replace(each, xy=each.xy[[0, 0]]) for each in sorties]


def unflown_sorties(job: Job) -> list[Sortie]:
    """Every sortie of every drone, as far as it is given."""
    mission = job.mission
    cycle_s = mission.budget_m / mission.speed_mps + mission.turnaround_s
    return [
        Sortie(
            xy=begun[:1] if number else begun,
            start_s=number * cycle_s,
            comes_home=mission.return_to_launch or number + 1 < mission.sorties,
            fixed=1 if number else len(begun),
        )
        for begun in job.begun
        for number in range(mission.sorties)
    ]


def _routes(
    job: Job, lattice: Lattice, sorties: Sequence[Sortie], budgets_m: Sequence[float], last: bool
) -> list[Route]:
    """A route that goes on from each sortie, and in the `last` stage pays for the way home."""
    ends = np.unique(np.concatenate([each.xy[[0, -1]] for each in sorties]), axis=0)
    steps_from = {tuple(point): lattice.distances(job, point).tolist() for point in ends}
    free = [0.0] * len(lattice.value)
    return [
        Route(
            budget_m / lattice.spacing_m,
            steps_from[tuple(each.xy[-1])],
            steps_from[tuple(each.xy[0])] if each.comes_home and last else free,
        )
        for each, budget_m in zip(sorties, budgets_m, strict=True)
    ]


def _extended(job: Job, sortie: Sortie, xy: Floats) -> Sortie:
    return replace(sortie, xy=joined([sortie.xy, xy], job.airspace))
