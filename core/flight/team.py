"""A mission with its defaults filled in, as planners take it."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from typing import Any

from ..values.aircraft import IDEAL, Aircraft, find_preset, is_ideal
from ..values.errors import InputError
from .mission import Mission
from .resolving import DEFAULTS, resolved
from .resource import Resource

_FILLED_IN = (
    "altitude_m",
    "speed_mps",
    "corners",
    "ceiling_m",
    "separation_m",
    "vertical_separation_m",
    "reserve_percent",
    "no_fly_margin_m",
)


@dataclass(frozen=True, kw_only=True)
class Team(Mission):
    """A `Mission` that names its aircraft and has its defaults filled in. A planner of yours is given one.

    It has either a `camera` or a `fov_deg`. `budget_m` is the farthest that any of its drones may fly in a sortie.

    Example:
        >>> team = Team.of(Mission(drones=2))
        >>> team.aircraft, team.camera.name, team.altitude_m, team.budget_m
        ('M3T', 'M3T-thermal', 80.0, 18240.0)
    """

    budget_m: float = DEFAULTS["budget_m"]
    altitude_m: float = DEFAULTS["altitude_m"]
    speed_mps: float = DEFAULTS["speed_mps"]
    separation_m: float = DEFAULTS["separation_m"]
    vertical_separation_m: float = DEFAULTS["vertical_separation_m"]
    reserve_percent: float = DEFAULTS["reserve_percent"]
    no_fly_margin_m: float = 0.0

    @classmethod
    def of(cls, mission: Mission) -> Team:
        """Return the team that flies a mission, which must be all of real aircraft or all without."""
        if isinstance(mission, Team):
            return mission
        settings = [resolved(mission.given_for(place)) for place in mission.unlike_places]
        if len({each["aircraft"] is None for each in settings}) > 1:
            raise InputError(
                f"Real aircraft cannot be planned together with teams on foot or with {IDEAL}. Plan them one after "
                f"the other, or choose the aircraft {IDEAL} for all.",
                "aircraft",
            )

        first = settings[0]
        has_camera = any(each["camera"] is not None for each in settings)
        if has_camera and any(each["camera"] is None for each in settings):
            raise InputError("Only some drones have a camera. Give one to all or to none.", "camera")
        values: dict[str, Any] = {each.name: getattr(mission, each.name) for each in fields(Mission)}
        values |= {name: first[name] for name in _FILLED_IN}
        values |= {
            "aircraft": _once_or_each([_by_name(each["aircraft"]) for each in settings], mission.aircraft),
            "camera": _once_or_each([each["camera"] for each in settings], mission.camera),
            "fov_deg": None if has_camera else first["fov_deg"],
            "return_to_launch": mission.return_to_launch or first["aircraft"] is not None,
        }
        if mission.budget_m is None:
            values["budget_m"] = max(Resource.of(mission, place).budget_m for place in mission.unlike_places)
        return cls(**values)

    @property
    def has_aircraft(self) -> bool:
        """Whether its drones are real aircraft, and neither the paper's drone nor teams on foot."""
        return not is_ideal(self.value_for("aircraft", 0))

    @property
    def has_distance_budget(self) -> bool:
        """Whether `budget_m` ends a sortie before the longest battery would, on a straight and level way."""
        longest_m = max(self.usable_s(place) for place in self.unlike_places) * self.speed_mps
        return self.budget_m < longest_m and not math.isclose(self.budget_m, longest_m)


def _by_name(aircraft: Aircraft | None) -> str | Aircraft:
    """Return a preset's name, and a team's own aircraft as it is."""
    if aircraft is None:
        return IDEAL
    return aircraft.name if find_preset(aircraft.name) == aircraft else aircraft


def _once_or_each(values: list[Any], given: object) -> Any:
    """Return one value if all are alike. A list that was given stays one, so that its length can be checked."""
    return values[0] if len(set(values)) == 1 and not isinstance(given, tuple) else tuple(values)
