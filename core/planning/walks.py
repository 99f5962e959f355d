"""The paper's baselines that step from cell to cell: greedy and random."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..geo.arrays import Bools, Floats
from ..geo.grid import Grid
from ..scoring.published import published_map
from ..values.errors import InputError
from ..values.limits import MAX_VERTICES
from .problem import PlanningProblem

# Counter-clockwise from east. A tie goes to the first.
_EAST = np.array([1, 1, 0, -1, -1, -1, 0, 1])
_NORTH = np.array([0, 1, 1, 1, 0, -1, -1, -1])
_STEPS_PER_REPORT = 256


def greedy(problem: PlanningProblem) -> list[Floats]:
    """Drones take turns to step to the neighbour whose footprint holds the most unseen probability."""
    return _routes(problem, look=True)


def random_walk(problem: PlanningProblem) -> list[Floats]:
    """Each step goes to a random neighbour."""
    return _routes(problem, look=False)


@dataclass(frozen=True)
class _Board:
    """The cells that may be stepped on, and where each drone starts. `stretch` lengthens steps east and north."""

    grid: Grid
    probability: Floats
    allowed: Bools
    starts: Floats
    stretch: Floats


def _routes(problem: PlanningProblem, *, look: bool) -> list[Floats]:
    scenario, drones = problem.scenario, problem.mission.drones
    if not problem.published:
        allowed = scenario.contains(*scenario.grid.centre_axes())
        if problem.airspace.area is not None:
            allowed[allowed] = problem.airspace.searches(scenario.grid.centres(np.flatnonzero(allowed)))
        starts = np.array([_start(scenario.grid, allowed, launch) for launch in (begun[-1] for begun in problem.begun)])
        return _walk(_Board(scenario.grid, scenario.probability, allowed, starts, np.ones(2)), problem, look)
    cut = published_map(scenario)
    allowed = scenario.contains(*cut.to_ground(cut.grid.centres(np.arange(cut.probability.size))).T).reshape(
        cut.grid.shape
    )
    # The nudge sends an IPP on a cell's corner north-east, as the authors' truncation does.
    home = cut.grid.centres(cut.grid.cells_at(cut.to_grid(np.array([scenario.ipp_xy])) + 1e-6))
    angles = 2 * math.pi * np.arange(drones) / drones
    offsets = np.trunc(2 * np.column_stack([np.cos(angles), np.sin(angles)])) * (angles > 0)[:, np.newaxis]
    board = _Board(cut.grid, cut.probability, allowed, home + offsets * cut.grid.cell_m, cut.stretch)
    return [cut.to_ground(route) for route in _walk(board, problem, look)]


def _start(grid: Grid, allowed: Bools, launch: Floats) -> Floats:
    """The launch point or, if that is outside the area, the nearest cell in it."""
    if (cell := grid.cells_at(launch[np.newaxis])[0]) >= 0 and allowed.take(cell):
        return launch
    return np.asarray(
        grid.centres(np.flatnonzero(allowed)[[grid.distances_m((launch[0], launch[1]))[allowed].argmin()]])[0]
    )


def _walk(board: _Board, problem: PlanningProblem, look: bool) -> list[Floats]:
    cell_m, radius_m, budget_m = board.grid.cell_m, problem.radius_m, problem.range_m
    if len(board.starts) * budget_m / cell_m > MAX_VERTICES:
        raise InputError(
            f"Steps of {cell_m:g} m would give more than {MAX_VERTICES:,} vertices. Lower the budget, or use a map "
            "with larger cells.",
            "budget_m",
        )
    # The margin keeps every footprint of every neighbour on the grid.
    reach = math.floor(radius_m / cell_m)
    grid, allowed = board.grid.padded(reach + 2), np.pad(board.allowed, reach + 2).ravel()
    unseen = np.pad(board.probability, reach + 2)
    for x, y in board.starts:
        near, window = grid.crop((x, y), radius_m)
        unseen[window][near.distances_m((x, y)) <= radius_m] = 0
    unseen = unseen.ravel()

    east, north = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    moves = grid.step(_EAST, _NORTH)
    views = moves[:, np.newaxis] + grid.step(east, north)[np.hypot(east, north) * cell_m <= radius_m]
    move_m = (np.hypot(_EAST * board.stretch[0], _NORTH * board.stretch[1]) * cell_m).tolist()

    homes = grid.cells_at(board.starts).tolist()
    if (board.grid.cells_at(board.starts) < 0).any():
        raise InputError("The map is too small for the published starts. Use a larger size.", "size")
    # A drone starts anywhere in its cell, so its first step may be a cell shorter than it is counted.
    routes, flown_m = [[home] for home in homes], [-cell_m] * len(homes)
    while flying := [drone for drone in range(len(homes)) if flown_m[drone] < budget_m]:
        if len(routes[flying[0]]) % _STEPS_PER_REPORT == 1:
            problem.feedback.progress(max(flown_m[flying[0]], 0) / budget_m)
        for drone in flying:
            here = routes[drone][-1]
            possible = allowed.take(here + moves)
            gains = unseen.take(here + views).sum(axis=1) * possible if look else None
            if gains is None or gains[move := int(gains.argmax())] <= 0:
                options = possible.nonzero()[0]
                if not len(options):
                    flown_m[drone] = math.inf
                    continue
                move = int(options[int(problem.rng.random() * len(options))])
            unseen[here + views[move]] = 0
            flown_m[drone] += move_m[move]
            routes[drone].append(here + int(moves[move]))
    return [
        np.concatenate([[start], grid.centres(np.array(route[1:], dtype=int))])
        for start, route in zip(board.starts, routes, strict=True)
    ]
