"""This module wraps a `Search` as a Gymnasium environment. `gym.gym_env` makes and describes it."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any

import geopandas as gpd
import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from ..flight.mission import Mission
from ..geo.arrays import Floats
from ..geo.shapes import Polygons
from ..jobs.arguments import Files
from ..jobs.persons import sample_persons
from ..probability.scenario import Scenario
from ..values.checks import check_choice, check_count
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.limits import MAX_PERSONS
from ..values.vocabulary import OBJECTIVES
from .search import Search

Observation = dict[str, NDArray[np.float32]]

_DIRECTIONS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))
_MOST_VIEW_CELLS = 2000
_PATIENCE = 2  # times the steps that the budget allows; only drones that keep running into no-fly zones take so many


class SearchEnv(gymnasium.Env[Observation, ArrayLike]):
    """This environment moves each drone by one cell a step.

    `search` is the episode so far, and `persons` are those that were drawn for it.
    """

    def __init__(
        self,
        scenario: Scenario,
        mission: Mission | None,
        person_count: int,
        objective: str,
        view_cells: int,
        no_fly: Polygons | Files,
        feedback: Feedback,
    ) -> None:
        check_count(person_count, "The number of persons", "person_count", at_least=0, at_most=MAX_PERSONS)
        check_choice(objective, OBJECTIVES, "objective", "objective")
        check_count(view_cells, "The view", "view_cells", at_least=0, at_most=_MOST_VIEW_CELLS)
        self.search = Search(scenario, mission, no_fly=no_fly, feedback=feedback)
        self.persons: gpd.GeoDataFrame | None = None
        self._scenario = scenario
        self._person_count = person_count
        self._objective = objective
        self._view_cells = view_cells
        self._feedback = feedback
        self._best_cell = float(scenario.probability.max())
        self._budgets_m = self.search.budget_left_m
        self._most_steps = _PATIENCE * math.ceil(max(self._budgets_m.values()) / scenario.grid.cell_m + 1)
        self._steps = 0
        self._rewarded = 0.0

        drones = len(self._budgets_m)
        side = 2 * view_cells + 1
        launch_m = max(math.dist(xy, scenario.ipp_xy) for xy in self.search.positions.values())
        farthest = (launch_m + max(self._budgets_m.values()) + scenario.grid.cell_m) / scenario.radius_m
        self.action_space = spaces.MultiDiscrete([len(_DIRECTIONS)] * drones)
        self.observation_space = spaces.Dict(
            remaining=spaces.Box(0, 1, (drones, side, side), np.float32),
            position=spaces.Box(-farthest, farthest, (drones, 2), np.float32),
            budget_left=spaces.Box(0, 1, (drones,), np.float32),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start an episode. The same `seed` draws the same persons, in this episode and in those that follow."""
        super().reset(seed=seed)
        if self._person_count:
            persons_seed = int(self.np_random.integers(2**31 - 1))
            self.persons = sample_persons(
                self._scenario, self._person_count, seed=persons_seed, feedback=self._feedback
            )
        self.search.reset(self.persons)
        self._steps = 0
        self._rewarded = 0.0
        return self._observation(), self._info()

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Move each drone by one cell. The first reward includes what the drones saw from their launch points."""
        directions = np.asarray(action)
        if not self.action_space.contains(directions):
            raise InputError(
                f"The action is {action!r}. Give a whole number from 0 to 7 for each of {len(self._budgets_m)} drones.",
                "action",
            )
        search = self.search
        cell_m = self._scenario.grid.cell_m
        for (drone, (x, y)), direction in zip(search.positions.items(), directions.tolist(), strict=True):
            east, north = _DIRECTIONS[direction]
            # A step over unknown ground, or one from which no way leads home, leaves the drone where it is.
            with suppress(InputError):
                search.move(drone, (x + east * cell_m, y + north * cell_m))
        self._steps += 1
        is_terminated = not search.flying
        is_truncated = not is_terminated and self._steps >= self._most_steps
        if is_truncated:
            for drone in search.flying:
                search.go_home(drone)

        score: float = getattr(search, self._objective)
        reward = score - self._rewarded
        self._rewarded = score
        return self._observation(), reward, is_terminated, is_truncated, self._info()

    def _observation(self) -> Observation:
        scenario = self._scenario
        xy = np.array(list(self.search.positions.values()))
        left_m = self.search.budget_left_m
        flying = self.search.flying
        shares = [
            left_m[drone] / whole_m if drone in flying and whole_m else 0 for drone, whole_m in self._budgets_m.items()
        ]
        return {
            "remaining": (self._views(xy) / self._best_cell).astype(np.float32),
            "position": ((xy - scenario.ipp_xy) / scenario.radius_m).astype(np.float32),
            "budget_left": np.clip(shares, 0, 1).astype(np.float32),
        }

    def _views(self, xy: Floats) -> Floats:
        """Return the map that remains around each point, with 0 off the map."""
        grid = self._scenario.grid
        column, row = np.floor(grid.to_cell_units(xy)).astype(np.int64).T[:, :, np.newaxis, np.newaxis]
        offsets = np.arange(-self._view_cells, self._view_cells + 1)
        cells = grid.flat_index(row + offsets[:, np.newaxis], column + offsets)
        return np.where(cells >= 0, self.search.remaining.take(cells), 0)

    def _info(self) -> dict[str, Any]:
        return {"persons_found": self.search.persons_found} if self._person_count else {}
