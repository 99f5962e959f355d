"""The paper's baselines greedy and random step from cell to cell."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..geo.arrays import Bools, Floats, Ints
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
    """Return routes in which drones take turns to step to the neighbour whose footprint holds most that is unseen."""
    return _routes(problem, is_greedy=True)


def random_walk(problem: PlanningProblem) -> list[Floats]:
    """Return a route for each drone, in which each step goes to a random neighbour."""
    return _routes(problem, is_greedy=False)


@dataclass(frozen=True)
class _WalkGrid:
    """This holds the cells that may be stepped on, and each drone's start. `stretch` lengthens steps east and north."""

    grid: Grid
    probability: Floats
    allowed: Bools
    starts: Floats
    stretch: Floats


def _routes(problem: PlanningProblem, *, is_greedy: bool) -> list[Floats]:
    if problem.published:
        return _published_routes(problem, is_greedy)
    scenario = problem.scenario
    grid = scenario.grid
    allowed = scenario.contains(*grid.centre_axes())
    if problem.airspace.area is not None:
        allowed[allowed] = problem.airspace.searches(grid.centres(np.flatnonzero(allowed)))
    if problem.airspace.is_own_area:
        allowed = _main_part(allowed, scenario.probability)
    starts = np.array([_start(grid, allowed, prefix[-1]) for prefix in problem.prefixes])
    ground = _WalkGrid(grid, scenario.probability, allowed, starts, stretch=np.ones(2))
    return _walk(ground, problem, is_greedy)


def _main_part(allowed: Bools, probability: Floats) -> Bools:
    """Return the connected cells that hold most. The narrow tip of a drone's own area leaves a few by themselves."""
    parts, _ = ndimage.label(allowed, np.ones((3, 3)))
    return np.asarray(allowed & (parts == np.bincount(parts[allowed], probability[allowed]).argmax()))


def _start(grid: Grid, allowed: Bools, launch: Floats) -> Floats:
    """Return the launch point or, if that is outside the area, the centre of the nearest cell in it."""
    cell = grid.cells_at(launch[np.newaxis])[0]
    if cell >= 0 and allowed.take(cell):
        return launch
    distances_m = grid.distances_m((launch[0], launch[1]))[allowed]
    nearest = np.flatnonzero(allowed)[distances_m.argmin()]
    return np.asarray(grid.centres(np.array([nearest]))[0])


def _published_routes(problem: PlanningProblem, is_greedy: bool) -> list[Floats]:
    """Return the walks on the SAREnv authors' cut of the map. The first drone starts at the IPP, others around it."""
    scenario = problem.scenario
    cut = published_map(scenario)
    centres = cut.to_ground(cut.grid.centres(np.arange(cut.probability.size)))
    allowed = scenario.contains(*centres.T).reshape(cut.grid.shape)

    # The nudge sends an IPP on a cell's corner north-east, as the authors' truncation does.
    ipp = cut.to_grid(np.array([scenario.ipp_xy])) + 1e-6
    ipp_cell_centre = cut.grid.centres(cut.grid.cells_at(ipp))
    angles = 2 * math.pi * np.arange(len(problem.team)) / len(problem.team)
    offset_cells = np.trunc(2 * np.column_stack([np.cos(angles), np.sin(angles)]))
    offset_cells[0] = 0
    starts = ipp_cell_centre + offset_cells * cut.grid.cell_m

    ground = _WalkGrid(cut.grid, cut.probability, allowed, starts, cut.stretch)
    return [cut.to_ground(route) for route in _walk(ground, problem, is_greedy)]


class _Stepper:
    """A stepper chooses steps, and keeps the probability that no drone has seen yet.

    Cells are flat indices into `grid`, whose margin holds every footprint of every neighbour. A direction is an index
    into `_EAST` and `_NORTH`.
    """

    def __init__(self, ground: _WalkGrid, radius_m: float, rng: np.random.Generator) -> None:
        cell_m = ground.grid.cell_m
        reach = math.floor(radius_m / cell_m)
        margin = reach + 2
        self.grid = ground.grid.padded(margin)
        self._rng = rng
        self._allowed = np.pad(ground.allowed, margin).ravel()

        unseen = np.pad(ground.probability, margin)
        for x, y in ground.starts:
            near, window = self.grid.crop((x, y), radius_m)
            unseen[window][near.distances_m((x, y)) <= radius_m] = 0
        self._unseen = unseen.ravel()

        # By direction: the change of cell, the step's length, and the cells seen after it.
        self._steps = self.grid.step(_EAST, _NORTH)
        self.step_m: list[float] = (np.hypot(_EAST * ground.stretch[0], _NORTH * ground.stretch[1]) * cell_m).tolist()
        east, north = np.mgrid[-reach : reach + 1, -reach : reach + 1]
        footprint = self.grid.step(east, north)[np.hypot(east, north) * cell_m <= radius_m]
        self._footprints: Ints = self._steps[:, np.newaxis] + footprint

    def direction(self, cell: int, is_greedy: bool) -> int | None:
        """Return the direction that sees most if `is_greedy` and any sees something, and else a random one.

        Return None if the cell is shut in.
        """
        is_open = self._allowed.take(cell + self._steps)
        if is_greedy:
            gains = self._unseen.take(cell + self._footprints).sum(axis=1)
            gains[~is_open] = 0
            best = int(gains.argmax())
            if gains[best] > 0:
                return best
        options = is_open.nonzero()[0]
        if not len(options):
            return None
        return int(options[int(self._rng.random() * len(options))])

    def step(self, cell: int, direction: int) -> int:
        """Return the neighbour of `cell` in `direction`, whose footprint counts as seen from now on."""
        self._unseen[cell + self._footprints[direction]] = 0
        return cell + int(self._steps[direction])


def _walk(ground: _WalkGrid, problem: PlanningProblem, is_greedy: bool) -> list[Floats]:
    """Return a route per drone. The drones step in turn, until each has used its range or is shut in."""
    range_m = problem.range_m
    _check_ground(ground, range_m)
    stepper = _Stepper(ground, problem.radius_m, problem.rng)
    routes = [[cell] for cell in stepper.grid.cells_at(ground.starts).tolist()]
    # A drone starts anywhere in its cell, so its first step may be a cell shorter than it is counted.
    flown_m = [-ground.grid.cell_m] * len(routes)
    while flying := [drone for drone in range(len(routes)) if flown_m[drone] < range_m]:
        if len(routes[flying[0]]) % _STEPS_PER_REPORT == 1:
            problem.feedback.progress(max(flown_m[flying[0]], 0) / range_m)
        for drone in flying:
            cells = routes[drone]
            direction = stepper.direction(cells[-1], is_greedy)
            if direction is None:
                flown_m[drone] = math.inf
            else:
                cells.append(stepper.step(cells[-1], direction))
                flown_m[drone] += stepper.step_m[direction]
    return [
        np.concatenate([[start], stepper.grid.centres(np.array(cells[1:], dtype=int))])
        for start, cells in zip(ground.starts, routes, strict=True)
    ]


def _check_ground(ground: _WalkGrid, range_m: float) -> None:
    cell_m = ground.grid.cell_m
    if len(ground.starts) * range_m / cell_m > MAX_VERTICES:
        raise InputError(
            f"Steps of {cell_m:g} m would give more than {MAX_VERTICES:,} vertices. Lower the budget, or use a map "
            "with larger cells.",
            "budget_m",
        )
    if (ground.grid.cells_at(ground.starts) < 0).any():
        raise InputError("The map is too small for the published starts. Use a larger size.", "size")
