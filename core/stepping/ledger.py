"""The account of what a team's growing routes have found."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from ..flight.mission import Mission
from ..geo.arrays import Floats
from ..probability.scenario import Scenario
from ..sensing.tiling import Tiling
from .route import Route


class Ledger(ABC):
    """The scores of the routes, the probability that they leave in each cell, and the indexes of the persons found."""

    def __init__(self, scenario: Scenario, mission: Mission, tiling: Tiling) -> None:
        self._scenario = scenario
        self._mission = mission
        self._tiling = tiling
        self._routes: Sequence[Route] = ()
        self._persons: Floats = np.zeros((0, 2))
        self.remaining = scenario.probability.copy()
        self.probability = 0.0
        self.discounted_probability = 0.0
        self.found: set[int] = set()

    def open(self, routes: Sequence[Route], persons: Floats) -> None:
        """Start again, with what the drones see from their launch points. `remaining` stays the same array."""
        self._routes = routes
        self._persons = persons
        np.copyto(self.remaining, self._scenario.probability)
        self.probability = 0.0
        self.discounted_probability = 0.0
        self.found = set()
        self._clear()
        for place in range(len(routes)):
            self.follow(place)

    @abstractmethod
    def follow(self, place: int) -> list[int]:
        """Take in how the route at `place` has grown. Gives the persons who are newly found."""

    @abstractmethod
    def _clear(self) -> None:
        """Forget the routes and the persons from before."""
