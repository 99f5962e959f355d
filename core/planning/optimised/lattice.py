"""A square lattice at swath spacing, on which tracks abut without overlap."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import shapely

from ...geo.arrays import Bools, Floats
from ..problem import PlanningProblem
from .field import density_at

_MOST_NODES_ACROSS = 600
_FAR = 1e9


@dataclass(frozen=True, eq=False)
class Lattice:
    """Nodes by flat index. `value` is the probability of the square around a node.

    `steps[node]` lists the changes of index that lead to a neighbour without leaving the area.
    """

    width: int
    spacing_m: float
    xy: Floats
    value: Floats
    usable: Bools
    steps: list[tuple[int, ...]]

    def distances(self, problem: PlanningProblem, origin: Floats) -> Floats:
        """From `origin` to every node, in lattice steps."""
        steps = np.full(len(self.xy), _FAR)
        steps[self.usable] = np.minimum(problem.airspace.distances(origin, self.xy[self.usable]) / self.spacing_m, _FAR)
        return steps


def lay_lattice(problem: PlanningProblem, angle: float, shift: Floats) -> Lattice:
    """The lattice over the ground in reach, turned by `angle` and shifted by a share of its spacing."""
    scenario, spacing_m = problem.scenario, problem.mission.track_spacing_m
    centre, half_m = _window(problem)
    width = 2 * math.ceil(half_m / spacing_m) + 5
    axes = spacing_m * np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    row, column = np.divmod(np.arange(width**2), width)
    xy = centre + (np.column_stack([column, row]) - width // 2 + shift) @ axes

    usable = (np.minimum(row, column) > 0) & (np.maximum(row, column) < width - 1)
    usable &= np.hypot(*(xy - scenario.ipp_xy).T) <= scenario.radius_m + spacing_m / 2
    usable[usable] = problem.airspace.searches(xy[usable])
    value = np.zeros(len(xy))
    for offset in (np.mgrid[-1:2, -1:2].reshape(2, -1).T / 3) @ axes:
        value[usable] += density_at(scenario, xy[usable] + offset) * spacing_m**2 / 9
    for line in (shapely.linestrings(begun) for begun in problem.begun if len(begun) > 1):
        shapely.prepare(line)
        nodes = np.flatnonzero(value)
        nodes = nodes[shapely.dwithin(line, shapely.points(xy[nodes]), spacing_m)]
        value[nodes] *= shapely.distance(line, shapely.points(xy[nodes])) / spacing_m

    moves, code = (1, width, -1, -width), np.zeros(len(xy), int)
    for bit, move in enumerate(moves[:2]):
        start = np.flatnonzero(usable & np.roll(usable, -move))
        start = start[problem.airspace.inside.allows(xy[start], xy[start + move])]
        code[start] |= 1 << bit
        code[start + move] |= 4 << bit
    choices = [tuple(move for bit, move in enumerate(moves) if each >> bit & 1) for each in range(16)]
    return Lattice(width, spacing_m, xy, value, usable, [choices[each] for each in code.tolist()])


def _window(problem: PlanningProblem) -> tuple[Floats, float]:
    """The centre and half the width of the ground to plan on: all in reach or, if that is too much, its best part."""
    scenario, mission = problem.scenario, problem.mission
    cells = np.flatnonzero(scenario.probability)
    xy = scenario.grid.centres(cells)
    gap_m = np.min([np.hypot(*(xy - launch).T) for launch in np.unique(problem.airspace.launches, axis=0)], axis=0)
    near = gap_m <= max(mission.budget_m, gap_m.min())
    cells, xy = cells[near], xy[near]
    centre, most_m = (xy.min(axis=0) + xy.max(axis=0)) / 2, _MOST_NODES_ACROSS / 2 * mission.track_spacing_m
    half_m = float(np.hypot(*(xy - centre).T).max()) + scenario.grid.cell_m
    return (centre, half_m) if half_m <= most_m else (xy[scenario.probability.take(cells).argmax()], most_m)
