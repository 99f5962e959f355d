"""What a built-in planner is given."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..flight.airspace import Airspace
from ..flight.budget import Budget
from ..flight.drone import Drone
from ..flight.mission import Mission, PlannerSettings
from ..flight.plan import Plan
from ..flight.sorties import keep_inside, sorties_along
from ..geo.arrays import Floats
from ..probability.scenario import Scenario
from ..sensing.sweeps import sensor_of
from ..values.feedback import Feedback

Routes = list[list[Floats]]
"""For each drone, the vertices of each of its sorties."""


@dataclass(frozen=True, kw_only=True)
class PlanningProblem:
    """`scenario` is cut to the polygon to search within; `scored_on` is the map before that cut.

    `begun` has the start of each drone's first sortie: its launch point, or a line from there that the user drew.
    The drones are numbered from `first_number`.
    """

    scenario: Scenario
    scored_on: Scenario
    mission: Mission
    airspace: Airspace
    begun: list[Floats]
    settings: PlannerSettings
    seed: int
    feedback: Feedback
    first_number: int = 1

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    @cached_property
    def drones(self) -> list[Drone]:
        drones = [Drone.of(self.mission, index) for index in range(self.mission.drones)]
        return [replace(drone, name=str(self.first_number + index)) for index, drone in enumerate(drones)]

    @cached_property
    def budgets(self) -> list[Budget]:
        return [Budget(drone, self.scored_on.landscape, self.airspace.zones) for drone in self.drones]

    @cached_property
    def radius_m(self) -> float:
        """Half the width of the narrowest swath."""
        return sensor_of(self.mission).swath_m / 2

    @property
    def spacing_m(self) -> float:
        """The distance between neighbouring tracks."""
        return 2 * self.radius_m * (1 - self.mission.overlap)

    @property
    def published(self) -> bool:
        return self.settings.conventions == "published"

    @property
    def range_m(self) -> float:
        """The most that one drone can fly in all its sorties."""
        return self.mission.budget_m * self.mission.sorties

    def as_sorties(self, routes: list[Floats]) -> Routes:
        """A route per drone, held to all constraints. With the conventions `published`, a drone starts on its route."""
        starts = [route[:1] for route in routes] if self.published else self.begun
        planned = []
        stranded = []
        for budget, route, start in zip(self.budgets, routes, starts, strict=False):
            route = keep_inside(route, self.airspace)
            planned.append(sorties_along(route, start, budget, self.mission, self.airspace))
            if len(route) and np.hypot(*(np.concatenate(planned[-1]) - route[0]).T).min() > 0.01:
                stranded.append(budget.drone.name)
        if stranded:
            self.feedback.warn(
                f"The budget does not take drone {', '.join(stranded[:20])} as far as its part of the pattern. Search "
                "a smaller area, or use the planner optimised."
            )
        return planned

    def plan_of(self, routes: Routes) -> Plan:
        """The sorties as they are flown."""
        return Plan.of_routes(self.drones, routes, self.scored_on.landscape, self.airspace.zones)
