"""The paper's baselines that step from cell to cell: greedy and random."""

from __future__ import annotations

import math

import numpy as np

from ...values.errors import InputError
from ...values.feedback import Feedback
from ...values.limits import MAX_VERTICES
from ...values.mission import Mission
from ..arrays import Floats
from ..scenario import Scenario

# Counter-clockwise from east. A tie goes to the first.
_EAST = np.array([1, 1, 0, -1, -1, -1, 0, 1])
_NORTH = np.array([0, 1, 1, 1, 0, -1, -1, -1])
_STEPS_PER_REPORT = 256


def greedy(scenario: Scenario, mission: Mission, rng: np.random.Generator, feedback: Feedback) -> list[Floats]:
    """Drones take turns to step to the neighbour whose footprint holds the most unseen probability."""
    return _walk(scenario, mission, rng, feedback, look=True)


def random_walk(scenario: Scenario, mission: Mission, rng: np.random.Generator, feedback: Feedback) -> list[Floats]:
    """Each step goes to a random neighbour."""
    return _walk(scenario, mission, rng, feedback, look=False)


def _walk(
    scenario: Scenario, mission: Mission, rng: np.random.Generator, feedback: Feedback, *, look: bool
) -> list[Floats]:
    cell_m, radius_m = scenario.grid.cell_m, mission.footprint_radius_m
    if mission.drones * mission.budget_m / cell_m > MAX_VERTICES:
        raise InputError(
            f"Steps of {cell_m:g} m would give more than {MAX_VERTICES:,} vertices. Lower the budget, or use a map "
            "with larger cells.",
            "budget_m",
        )
    # The margin keeps every footprint of every neighbour on the grid.
    reach = math.floor(radius_m / cell_m)
    grid = scenario.grid.padded(reach + 2)
    allowed = np.pad(scenario.contains(*scenario.grid.centre_axes()), reach + 2).ravel()
    unseen = np.pad(scenario.probability, reach + 2)
    near, window = grid.crop(scenario.ipp_xy, radius_m)
    unseen[window][near.distances_m(scenario.ipp_xy) <= radius_m] = 0
    unseen = unseen.ravel()

    east, north = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    footprint = grid.step(east, north)[np.hypot(east, north) * cell_m <= radius_m]
    moves = grid.step(_EAST, _NORTH)
    views = moves[:, np.newaxis] + footprint
    move_m = (np.hypot(_EAST, _NORTH) * cell_m).tolist()

    ipp = np.array([scenario.ipp_xy])
    home = int(grid.cells_at(ipp)[0])
    if scenario.grid.cells_at(ipp)[0] < 0 or not allowed[home + moves].any():
        raise InputError("No cell next to the IPP lies in the search area. Move the IPP into it.", "ipp")
    first_move_m = np.hypot(*(grid.centres(home + moves) - ipp).T).tolist()

    routes, flown_m = [[home] for _ in range(mission.drones)], [0.0] * mission.drones
    while flying := [drone for drone in range(mission.drones) if flown_m[drone] < mission.budget_m]:
        if len(routes[flying[0]]) % _STEPS_PER_REPORT == 1:
            feedback.progress(flown_m[flying[0]] / mission.budget_m)
        for drone in flying:
            here = routes[drone][-1]
            possible = allowed.take(here + moves)
            gains = unseen.take(here + views).sum(axis=1) * possible if look else None
            if gains is None or gains[move := int(gains.argmax())] <= 0:
                options = possible.nonzero()[0]
                if not len(options):
                    flown_m[drone] = math.inf
                    continue
                move = int(options[int(rng.random() * len(options))])
            unseen[here + views[move]] = 0
            flown_m[drone] += (move_m if len(routes[drone]) > 1 else first_move_m)[move]
            routes[drone].append(here + int(moves[move]))
    return [np.concatenate([ipp, grid.centres(np.array(route[1:]))]) for route in routes]
