"""The team, its budget and its sensor."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from ..values import limits
from ..values.checks import check_choice, check_count, check_number
from ..values.errors import InputError, blaming
from ..values.parameters.drone import DroneSettings
from ..values.parameters.kinds import Default
from ..values.position import Position, is_pair, text_or_position
from ..values.vocabulary import CONVENTIONS, OBJECTIVES

DISCOUNT_AT_HORIZON = 0.05
DEFAULT_RESERVE_PERCENT = 20.0
Place = str | Position | tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Mission(DroneSettings):
    """How a search is flown.

    `budget_m` is per drone and sortie. `fov_deg` is the camera's full field of view. `overlap` is the share of a
    swath that the next track covers again. A find at `horizon_s` counts 5% as much as one at the start.

    `launch` is a position for all drones or a sequence with one for each, as text such as "47.11, 9.58" or as
    (latitude, longitude); without it they start at the IPP.
    A drone returns between sorties, and takes off again `turnaround_s` later.

    `pod` is the probability that one pass detects a person in view. It counts in scores; planners take it to be 1.
    """

    drones: int = 5
    budget_m: float = 20_000.0
    overlap: float = 0.0
    horizon_s: float = 3_600.0
    launch: Place | Sequence[Place] | None = None
    return_to_launch: bool = False
    sorties: int = 1
    turnaround_s: float = 300.0
    no_fly_margin_m: float = Default(0)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count(self.drones, "The number of drones", "drones", at_least=1, at_most=limits.MAX_DRONES)
        check_number(self.budget_m, "The budget", "budget_m", above=0, at_most=limits.MAX_BUDGET_M, unit=" m")
        check_number(self.overlap, "The overlap", "overlap", at_least=0, below=1)
        check_number(self.horizon_s, "The time horizon", "horizon_s", above=0, unit=" s")
        check_count(self.sorties, "The number of sorties", "sorties", at_least=1, at_most=limits.MAX_SORTIES)
        check_number(self.turnaround_s, "The turnaround", "turnaround_s", at_least=0, at_most=86_400, unit=" s")
        check_number(self.no_fly_margin_m, "The margin", "no_fly_margin_m", at_least=0, at_most=50_000, unit=" m")
        if len(self.launches) not in (0, 1, self.drones):
            raise InputError(
                f"There are {len(self.launches)} launch points for {self.drones} drones. Give one for all, or one for "
                "each.",
                "launch",
            )

    @classmethod
    def from_user_units(cls, given: Mapping[str, Any]) -> Mission:
        """The mission among a dialog's or a command's values, which are in km and minutes.

        `battery_min`, less `reserve_percent`, takes the place of `budget_km`.
        """
        values = {field.name: given[field.name] for field in fields(cls) if given.get(field.name) is not None}
        if "budget_km" in given:
            check_number(
                given["budget_km"], "The budget", "budget_m", above=0, at_most=limits.MAX_BUDGET_M / 1000, unit=" km"
            )
            values["budget_m"] = given["budget_km"] * 1000
        if "horizon_min" in given:
            check_number(given["horizon_min"], "The time horizon", "horizon_s", above=0, unit=" min")
            values["horizon_s"] = given["horizon_min"] * 60
        if "turnaround_min" in given:
            check_number(
                given["turnaround_min"], "The turnaround", "turnaround_s", at_least=0, at_most=1440, unit=" min"
            )
            values["turnaround_s"] = given["turnaround_min"] * 60
        if given.get("battery_min") is not None:
            check_number(given["battery_min"], "The battery's time", "battery_min", above=0, at_most=1440, unit=" min")
            check_number(given["reserve_percent"], "The reserve", "reserve_percent", at_least=0, below=100, unit="%")
            usable_s = given["battery_min"] * 60 * (1 - given["reserve_percent"] / 100)
            values["budget_m"] = usable_s * cls(**values).speed_mps
        return cls(**values)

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
        """This mission with an altitude, a field of view and a speed that overrule a plan's, even as defaults."""
        return replace(
            self, altitude_m=float(self.altitude_m), fov_deg=float(self.fov_deg), speed_mps=float(self.speed_mps)
        )

    def yielding(self) -> Mission:
        """This mission with an altitude, a field of view and a speed that serve only where a plan records none."""
        return replace(
            self, altitude_m=Default(self.altitude_m), fov_deg=Default(self.fov_deg), speed_mps=Default(self.speed_mps)
        )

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

    conventions: str = CONVENTIONS[0]
    objective: str = OBJECTIVES[0]
    effort: float = 1.0
    heading_deg: float | None = None

    def __post_init__(self) -> None:
        check_choice(self.conventions, CONVENTIONS, "conventions", "conventions")
        check_choice(self.objective, OBJECTIVES, "objective", "objective")
        check_number(self.effort, "The effort", "effort", above=0, at_most=1000)
        if self.heading_deg is not None:
            check_number(self.heading_deg, "The heading", "heading_deg", at_least=0, at_most=360, unit="°")
