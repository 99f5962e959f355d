"""A mission with its defaults filled in, as the dock takes it."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields

from .mission import Mission
from .resolving import DEFAULTS
from .resource import has_aircraft, team_of


@dataclass(frozen=True, kw_only=True)
class Team(Mission):
    """A `Mission` that names its aircraft and has its defaults filled in.

    Example:
        >>> Team.of(Mission(drones=2)).budget_m
        18240.0
    """

    budget_m: float = DEFAULTS["budget_m"]
    altitude_m: float = DEFAULTS["altitude_m"]
    speed_mps: float = DEFAULTS["speed_mps"]
    no_fly_margin_m: float = 0.0

    @classmethod
    def of(cls, mission: Mission) -> Team:
        """Return the team that flies a mission."""
        filled = mission.with_defaults()
        return cls(**{each.name: getattr(filled, each.name) for each in fields(Mission)})

    @property
    def has_aircraft(self) -> bool:
        """Whether its drones are real aircraft."""
        return has_aircraft(team_of(self))

    @property
    def has_distance_budget(self) -> bool:
        """Whether `budget_m` ends a sortie before the longest battery would, on a straight and level way."""
        longest_m = max(self.usable_s(place) for place in self.distinct_indices) * self.speed_mps
        return self.budget_m < longest_m and not math.isclose(self.budget_m, longest_m)
