"""A mission with its defaults filled in, as the dock takes it."""

from __future__ import annotations

from dataclasses import dataclass, fields

from .mission import Mission
from .resolving import DEFAULTS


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
