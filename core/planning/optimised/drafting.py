"""A first plan for the whole team, annealed on the best of several lattices."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...flight.sorties import joined
from ...geo.arrays import Floats, distances_along
from ...values.feedback import Feedback
from ..problem import PlanningProblem
from .annealing import Annealer, Route
from .lattice import Lattice, lay_lattice
from .polishing import Sortie

_MOVES = 480_000
_USUAL_NODES = 1_500
_SLACK = 1.05  # polishing cuts the lattice's corners, which frees about this much length
# Temperatures, in values of the marginal node.
_HOT, _WARM, _COOL, _COLD = 1.0, 0.45, 0.06, 0.02


def draft(problem: PlanningProblem, stages: int, share: float, feedback: Feedback) -> list[Sortie]:
    """Sorties, for a `share` of the effort. More `stages` plan the early flying first, which favours early finds."""
    mission, rng, sorties = problem.mission, problem.rng, unflown_sorties(problem)
    # A round plans a piece of some sorties: of all at once, or of the first ones first.
    pieces, everyone = math.ceil(stages / mission.sorties), range(len(sorties))
    teams = [everyone] if stages == 1 else [everyone[first :: mission.sorties] for first in range(mission.sorties)]
    rounds = [(team, piece + 1 == pieces) for team in teams for piece in range(pieces)]
    budgets_m = [max(mission.budget_m - distances_along(each.xy)[-1], 0) * _SLACK / pieces for each in sorties]
    nodes = mission.drones * problem.range_m / mission.track_spacing_m
    moves = (
        min(_MOVES * share * min(max(1, math.sqrt(nodes / _USUAL_NODES)), 10), 2_000 * nodes) * problem.settings.effort
    )
    tries = max(2, min(12, round(moves / nodes / 130)))
    moves /= len(rounds)

    def annealer(lattice: Lattice, value: Floats, team: range, last: bool) -> Annealer:
        routes = _routes(
            problem, lattice, [sorties[index] for index in team], [budgets_m[index] for index in team], last
        )
        return Annealer(lattice, value, routes, rng)

    trials: list[tuple[float, Lattice, Annealer]] = []
    for index in range(tries):
        lattice = lay_lattice(problem, (index + rng.random()) / tries * math.pi / 2, rng.random(2) - 0.5)
        trial = annealer(lattice, lattice.value, *rounds[0])
        trial.anneal(int(moves / 2 / tries), _HOT, _COOL, feedback.part(index / tries / 2, (index + 1) / tries / 2))
        trials = [max([*trials, (trial.worth(), lattice, trial)], key=lambda each: each[0])]
    _, lattice, best = trials[0]

    value, earned, marks = lattice.value.copy(), np.zeros(len(sorties)), np.linspace(0.5, 1, len(rounds) + 1)
    for done, (team, last) in enumerate(rounds):
        best = annealer(lattice, value, team, last) if done else best
        best.anneal(int(moves if done else moves / 2), _WARM, _COLD, feedback.part(*marks[done : done + 2]))
        for index, route in zip(team, best.routes, strict=True):
            if lattice.usable[route.nodes[0]] and route.most > 0:
                sorties[index] = _extended(problem, sorties[index], lattice.xy[route.nodes])
            earned[index] += value[route.nodes].sum()
            value[route.nodes] = 0
    sorties = [_extended(problem, each, each.xy[:1]) if each.comes_home else each for each in sorties]
    sorties = [each if len(each.xy) > 1 else replace(each, xy=each.xy[[0, 0]]) for each in sorties]
    return _richest_first(sorties, earned, mission.sorties)


def _richest_first(sorties: list[Sortie], earned: Floats, per_drone: int) -> list[Sortie]:
    """A drone's round trips can be flown in any order."""
    ordered = list(sorties)
    for first in range(0, len(sorties), per_drone):
        places = [at for at in range(first, first + per_drone) if sorties[at].comes_home and sorties[at].fixed == 1]
        for place, source in zip(places, sorted(places, key=lambda at: -earned[at]), strict=True):
            ordered[place] = replace(sorties[source], start_s=sorties[place].start_s)
    return ordered


def unflown_sorties(problem: PlanningProblem) -> list[Sortie]:
    """Every sortie of every drone, as far as it is given."""
    mission = problem.mission
    cycle_s = problem.drones[0].budget_s + mission.turnaround_s
    return [
        Sortie(
            xy=begun[:1] if number else begun,
            start_s=number * cycle_s,
            comes_home=mission.return_to_launch or number + 1 < mission.sorties,
            fixed=1 if number else len(begun),
        )
        for begun in problem.begun
        for number in range(mission.sorties)
    ]


def _routes(
    problem: PlanningProblem, lattice: Lattice, sorties: Sequence[Sortie], budgets_m: Sequence[float], last: bool
) -> list[Route]:
    """A route that goes on from each sortie, and in the `last` stage pays for the way home."""
    ends = np.unique(np.concatenate([each.xy[[0, -1]] for each in sorties]), axis=0)
    steps_from = {tuple(point): lattice.distances(problem, point).tolist() for point in ends}
    free = [0.0] * len(lattice.value)
    return [
        Route(
            budget_m / lattice.spacing_m,
            steps_from[tuple(each.xy[-1])],
            steps_from[tuple(each.xy[0])] if each.comes_home and last else free,
        )
        for each, budget_m in zip(sorties, budgets_m, strict=True)
    ]


def _extended(problem: PlanningProblem, sortie: Sortie, xy: Floats) -> Sortie:
    return replace(sortie, xy=joined([sortie.xy, xy], problem.airspace))
