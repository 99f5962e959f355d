"""A square lattice at swath spacing, on which tracks abut without overlap."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ...geo.arrays import Bools, Floats
from ..problem import PlanningProblem

_MOST_NODES_ACROSS = 600
_FAR = 1e9


@dataclass(frozen=True, eq=False)
class Lattice:
    """Nodes by flat index. `value` is what a pass detects in the square around a node.

    `steps[node]` lists the changes of index that lead to a neighbour without leaving the area.
    """

    width: int
    spacing_m: float
    xy: Floats
    value: Floats
    usable: Bools
    steps: list[tuple[int, ...]]

    def distances(self, problem: PlanningProblem, origin: Floats) -> Floats:
        """The length of the way from `origin` to every node, in lattice steps."""
        distances_m = problem.airspace.distances(origin, self.xy[self.usable])
        steps = np.full(len(self.xy), _FAR)
        steps[self.usable] = np.minimum(distances_m / self.spacing_m, _FAR)
        return steps


def lay_lattice(problem: PlanningProblem, angle: float, shift: Floats) -> Lattice:
    """The lattice over the ground in reach, turned by `angle` radians and shifted by a share of its spacing."""
    spacing_m = problem.spacing_m
    centre, half_width_m = _window(problem)
    width = 2 * math.ceil(half_width_m / spacing_m) + 5
    axes = spacing_m * np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    row, column = np.divmod(np.arange(width**2), width)
    xy = centre + (np.column_stack([column, row]) - width // 2 + shift) @ axes

    # The border stays unused, so that every usable node has four neighbours.
    usable = (np.minimum(row, column) > 0) & (np.maximum(row, column) < width - 1)
    usable &= np.hypot(*(xy - problem.scenario.ipp_xy).T) <= problem.scenario.radius_m + spacing_m / 2
    usable[usable] = problem.airspace.searches(xy[usable])
    value = _node_values(problem, xy, usable, axes)
    return Lattice(width, spacing_m, xy, value, usable, _allowed_steps(problem, xy, usable, width))


def _node_values(problem: PlanningProblem, xy: Floats, usable: Bools, axes: Floats) -> Floats:
    """What a pass detects in the square around each node, from 3 by 3 samples."""
    spacing_m = problem.spacing_m
    value = np.zeros(len(xy))
    thirds = np.mgrid[-1:2, -1:2].reshape(2, -1).T / 3
    for offset in thirds @ axes:
        value[usable] += problem.worth.at(xy[usable] + offset) * spacing_m**2 / 9
    return value


def _allowed_steps(problem: PlanningProblem, xy: Floats, usable: Bools, width: int) -> list[tuple[int, ...]]:
    """For each node, the changes of index that lead to a usable neighbour without leaving the area."""
    steps = (1, width, -1, -width)
    # Bit n of a node's mask is set if it allows steps[n]. A step's opposite is two bits on.
    masks = np.zeros(len(xy), int)
    for bit, step in enumerate(steps[:2]):
        starts = np.flatnonzero(usable & np.roll(usable, -step))
        starts = starts[problem.airspace.inside.allows(xy[starts], xy[starts + step])]
        masks[starts] |= 1 << bit
        masks[starts + step] |= 1 << (bit + 2)
    steps_by_mask = [tuple(step for bit, step in enumerate(steps) if mask & (1 << bit)) for mask in range(16)]
    return [steps_by_mask[mask] for mask in masks.tolist()]


def _window(problem: PlanningProblem) -> tuple[Floats, float]:
    """The centre and half the width of the ground to plan on: all in reach or, if that is too much, its best part."""
    scenario = problem.scenario
    cells = np.flatnonzero(scenario.probability)
    xy = scenario.grid.centres(cells)
    launches = np.unique(problem.airspace.launches, axis=0)
    from_launch_m = np.min([np.hypot(*(xy - launch).T) for launch in launches], axis=0)
    in_reach = from_launch_m <= max(problem.budget_m, from_launch_m.min())
    cells = cells[in_reach]
    xy = xy[in_reach]

    centre = (xy.min(axis=0) + xy.max(axis=0)) / 2
    half_width_m = float(np.hypot(*(xy - centre).T).max()) + scenario.grid.cell_m
    most_m = _MOST_NODES_ACROSS / 2 * problem.spacing_m
    if half_width_m <= most_m:
        return centre, half_width_m
    return xy[scenario.probability.take(cells).argmax()], most_m
