"""The team, its budget and its sensor."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..values.aircraft import as_aircraft
from ..values.errors import InputError, blaming
from ..values.parameters import planning
from ..values.parameters.fields import check_declared, parameters_of, setting
from ..values.parameters.kinds import Default, as_default, as_given, is_given
from ..values.parameters.mission import PLANNED_SETTINGS, mission_fields
from ..values.parameters.team import TeamSettings
from ..values.position import Position, is_pair, text_or_position
from ..values.vocabulary import AUTO_ALTITUDE

DISCOUNT_AT_HORIZON = 0.05
_PER_DRONE = {name: each.title for name, each in parameters_of(TeamSettings).items() if each.per_drone}


@dataclass(frozen=True, kw_only=True)
class Mission(TeamSettings):
    """How a search is flown. Where paths record a drone's setting that is not given here, theirs counts.

    Attributes:
        drones: How many fly. All start at time 0, but aircraft that share a launch point take off in turn.
        budget_m: How far each drone may fly in a sortie, in metres. If it is not given, a battery's time sets it.
        aircraft: A preset's name, such as "M3T", or an `Aircraft`; one for all drones or a sequence with one for each.
            Time then counts take-off, climbs, corners, the way home and landing. Planned sorties return on their
            battery, and the drones stay apart. Without one, time is length / speed.
        battery_min: The minutes until a battery is empty, in place of the aircraft's own; for all or for each.
        reserve_percent: The share of that time that is not flown.
        climb_mps: The fastest climb in metres a second, in place of the aircraft's own; for all or for each.
        descent_mps: The same for the fastest descent.
        acceleration_mps2: The hardest level acceleration, in place of the aircraft's own.
        corners: "through" or "stop": whether the aircraft flies through its waypoints, or stops at each.
        max_height_m: The most that an aircraft may fly above its launch point, in metres.
        max_range_m: The farthest that an aircraft may fly from its launch point, in metres.
        separation_m: The least level distance between two drones' routes, in metres.
        vertical_separation_m: The difference in height, in metres, from which routes may be nearer than that.
        altitude_m: The height above the ground, in metres. "auto" sets `auto_altitude`.
        auto_altitude: Whether `plan_paths` chooses each drone's height: that at which it is estimated to find most.
        ceiling_m: The most above the ground that a drone may fly, in metres. A chosen height stays under this or 120.
        camera: A preset's name, such as "M3T-thermal", or a `Camera`; one for all drones or a sequence with one for
            each. The swath is then its picture's, and the POD falls with height and under trees.
        fov_deg: Without a camera: the full angle of the disc that a drone sees, in degrees.
        speed_mps: The speed over the ground, in metres a second.
        pod: The chance that one pass detects a person in view, in place of a camera's own. The planner
            optimised flies a spot again where that finds more than new ground.
        sweep_width_m: The effective sweep width in metres, in place of `pod`.
        launch: A position for all drones or a sequence with one for each, as text such as "47.11, 9.58" or as
            (latitude, longitude) in degrees. None is the IPP.
        return_to_launch: Whether the last sortie ends at the launch point too, inside the budget. With an aircraft,
            it always does.
        sorties: How many each drone flies. It returns to its launch point between them.
        turnaround_s: The time on the ground between sorties, in seconds.
        no_fly_margin_m: The distance to keep from no-fly zones, in metres.
        overlap: The share of a swath that the next track covers again, from 0 to below 1.
        horizon_s: The time, in seconds, at which a find counts 5% as much as one at the start.

    Example:
        >>> mission = Mission(drones=2, budget_m=3000, altitude_m=50, fov_deg=90, overlap=0.2)
        >>> round(mission.footprint_radius_m), round(mission.track_spacing_m)
        (50, 80)
    """

    def __post_init__(self) -> None:
        if isinstance(self.altitude_m, str) and self.altitude_m == AUTO_ALTITUDE:
            object.__setattr__(self, "auto_altitude", True)
            object.__setattr__(self, "altitude_m", TeamSettings.altitude_m)
        super().__post_init__()
        if self.auto_altitude:
            # What a plan then records counts in its scores.
            object.__setattr__(self, "altitude_m", as_default(self.altitude_m))
        if len(self.launches) not in (0, 1, self.drones):
            raise InputError(
                f"There are {len(self.launches)} launch points for {self.drones} drones. Give one for all, or one for "
                "each.",
                "launch",
            )
        if self.aircraft is not None:
            object.__setattr__(self, "return_to_launch", True)
        places = range(max(len(value) for value in [(None,), *self._lists().values()]))
        self.check_team(len(places))
        longest_s = max(self.usable_s(place) for place in places)
        if math.isfinite(longest_s) and not is_given(self.budget_m):
            object.__setattr__(self, "budget_m", Default(longest_s * self.speed_mps))

    @classmethod
    def from_user_units(cls, given: Mapping[str, Any]) -> Mission:
        """The mission of a dialog's or a command's values, which are in km and minutes. An unknown key is refused.

        `battery_min`, less `reserve_percent`, takes the place of `budget_km`.
        """
        values = mission_fields(given)
        if "battery_min" in values:
            values.pop("budget_m", None)
        return cls(**values)

    def check_team(self, drones: int) -> None:
        """Refuse a setting that is given neither once nor for each of this many drones."""
        for name, values in self._lists().items():
            if len(values) != drones:
                raise InputError(
                    f"“{_PER_DRONE[name]}” is given {len(values)} times, for {drones} drones. Give it once for all, or "
                    "once for each.",
                    name,
                )

    def value_for(self, name: str, place: int) -> Any:
        """A setting of the drone at `place`, counted from 0."""
        value = getattr(self, name)
        return value[place % len(value)] if name in self._lists() else value

    def usable_s(self, place: int) -> float:
        """The battery's time less the reserve, for the drone at `place`. It is infinite if none is known."""
        aircraft = self.value_for("aircraft", place)
        own_min = None if aircraft is None else as_aircraft(aircraft).battery_min
        minutes = self.value_for("battery_min", place) or own_min or math.inf
        return float(minutes * 60 * (1 - self.reserve_percent / 100))

    def alone(self, place: int) -> Mission:
        """The mission of the drone at `place` by itself."""
        launch = self.launches[place % len(self.launches)] if self.launches else None
        return replace(self, drones=1, launch=launch, **{name: self.value_for(name, place) for name in _PER_DRONE})

    def _lists(self) -> dict[str, tuple[Any, ...]]:
        return {name: getattr(self, name) for name in _PER_DRONE if isinstance(getattr(self, name), tuple)}

    @property
    def launches(self) -> tuple[str | Position, ...]:
        """The launch points that were given: none, one, or one per drone."""
        if self.launch is None:
            return ()
        is_one = isinstance(self.launch, str) or is_pair(self.launch) or not isinstance(self.launch, Iterable)
        listed: Any = [self.launch] if is_one else self.launch
        with blaming("launch"):
            return tuple(map(text_or_position, listed))

    def insisting(self) -> Mission:
        """This mission with settings of its drones that overrule a plan's, even as defaults."""
        return replace(self, **{name: as_given(getattr(self, name)) for name in PLANNED_SETTINGS})

    def yielding(self) -> Mission:
        """This mission with settings of its drones that serve only where a plan records none."""
        return replace(self, **{name: as_default(getattr(self, name)) for name in PLANNED_SETTINGS})

    @property
    def track_spacing_m(self) -> float:
        """Distance between neighbouring tracks of a pattern."""
        return 2 * self.footprint_radius_m * (1 - self.overlap)

    @property
    def discount_rate_per_s(self) -> float:
        """A find at time t is weighted by exp(-rate × t)."""
        return -math.log(DISCOUNT_AT_HORIZON) / self.horizon_s


@dataclass(frozen=True, kw_only=True)
class PlannerSettings:
    """Choices about planning, as opposed to flying. `effort` multiplies the optimised planner's work."""

    conventions: str = setting(planning.RULES)
    objective: str = setting(planning.OBJECTIVE)
    effort: float = setting(planning.EFFORT)
    heading_deg: float | None = setting(planning.HEADING_DEG)

    def __post_init__(self) -> None:
        check_declared(self)
