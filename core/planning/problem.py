"""What a built-in planner is given."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..flight.airspace import Airspace
from ..flight.mission import Mission, PlannerSettings
from ..flight.sorties import keep_inside, sorties_along
from ..geo.arrays import Floats
from ..probability.scenario import Scenario
from ..values.feedback import Feedback

Plan = list[list[Floats]]
"""For each drone, the vertices of each of its sorties."""


@dataclass(frozen=True, kw_only=True)
class Job:
    """`scenario` is cut to the polygon to search within; `scored_on` is the map before that cut.

    `begun` has the start of each drone's first sortie: its launch point, or a line from there that the user drew.
    """

    scenario: Scenario
    scored_on: Scenario
    mission: Mission
    airspace: Airspace
    begun: list[Floats]
    settings: PlannerSettings
    seed: int
    feedback: Feedback

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    @property
    def published(self) -> bool:
        return self.settings.conventions == "published"

    @property
    def range_m(self) -> float:
        """The most that one drone can fly in all its sorties."""
        return self.mission.budget_m * self.mission.sorties

    def fly(self, routes: list[Floats]) -> Plan:
        """A route per drone, held to all constraints. With the conventions `published`, a drone starts on its route."""
        starts = [route[:1] for route in routes] if self.published else self.begun
        pairs = [(keep_inside(route, self.airspace), start) for route, start in zip(routes, starts, strict=False)]
        plan = [sorties_along(route, start, self.mission, self.airspace) for route, start in pairs]
        if stranded := [
            str(drone)
            for drone, ((route, _), sorties) in enumerate(zip(pairs, plan, strict=True), start=1)
            if len(route) and np.hypot(*(np.concatenate(sorties) - route[0]).T).min() > 0.01
        ]:
            self.feedback.warn(
                f"The budget does not take drone {', '.join(stranded[:20])} as far as its part of the pattern. Search "
                "a smaller area, or use the planner optimised."
            )
        return plan
