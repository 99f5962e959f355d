"""The team, its budget and its sensor."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..values.errors import InputError, blaming
from ..values.parameters import planning
from ..values.parameters.fields import check_declared, setting
from ..values.parameters.kinds import as_default, as_given
from ..values.parameters.mission import PLANNED_SETTINGS, battery_s, mission_fields
from ..values.parameters.team import TeamSettings
from ..values.position import Position, is_pair, text_or_position

DISCOUNT_AT_HORIZON = 0.05


@dataclass(frozen=True, kw_only=True)
class Mission(TeamSettings):
    """How a search is flown. Where paths record a drone's setting that is not given here, theirs counts.

    Attributes:
        drones: How many fly. All start at time 0.
        budget_m: How far each drone may fly in a sortie, in metres.
        altitude_m: The height above the ground, in metres.
        fov_deg: The camera's full field of view, in degrees.
        speed_mps: The speed over the ground, in metres a second.
        pod: The chance that one pass detects a person in view. It counts in scores; planners take it to be 1.
        sweep_width_m: The effective sweep width in metres, in place of `pod`.
        launch: A position for all drones or a sequence with one for each, as text such as "47.11, 9.58" or as
            (latitude, longitude) in degrees. None is the IPP.
        return_to_launch: Whether the last sortie ends at the launch point too, inside the budget.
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
        super().__post_init__()
        if len(self.launches) not in (0, 1, self.drones):
            raise InputError(
                f"There are {len(self.launches)} launch points for {self.drones} drones. Give one for all, or one for "
                "each.",
                "launch",
            )

    @classmethod
    def from_user_units(cls, given: Mapping[str, Any]) -> Mission:
        """The mission of a dialog's or a command's values, which are in km and minutes. An unknown key is refused.

        `battery_min`, less `reserve_percent`, takes the place of `budget_km`.
        """
        mission = cls(**mission_fields(given))
        usable_s = battery_s(given)
        return mission if usable_s is None else replace(mission, budget_m=usable_s * mission.speed_mps)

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
