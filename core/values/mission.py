"""The team, its budget and its sensor."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from . import limits
from .checks import check_count, check_number
from .errors import InputError

DISCOUNT_AT_HORIZON = 0.05


@dataclass(frozen=True, kw_only=True)
class Mission:
    """How a search is flown.

    `budget_m` is per drone. `fov_deg` is the camera's full field of view. `overlap` is the share of a swath that
    the next track covers again. A find at `horizon_s` counts 5% as much as one at the start.
    """

    drones: int = 5
    budget_m: float = 20_000.0
    altitude_m: float = 80.0
    fov_deg: float = 45.0
    overlap: float = 0.0
    speed_mps: float = 10.0
    horizon_s: float = 3_600.0

    def __post_init__(self) -> None:
        check_count(self.drones, "The number of drones", "drones", at_least=1, at_most=limits.MAX_DRONES)
        check_number(self.budget_m, "The budget", "budget_m", above=0, at_most=limits.MAX_BUDGET_M, unit=" m")
        check_number(self.altitude_m, "The altitude", "altitude_m", above=0, unit=" m")
        check_number(self.fov_deg, "The field of view", "fov_deg", above=0, below=180, unit="°")
        check_number(self.overlap, "The overlap", "overlap", at_least=0, below=1)
        check_number(self.speed_mps, "The speed", "speed_mps", at_least=0.01, at_most=1_000, unit=" m/s")
        check_number(self.horizon_s, "The time horizon", "horizon_s", above=0, unit=" s")
        if not limits.MIN_FOOTPRINT_RADIUS_M <= self.footprint_radius_m <= limits.MAX_FOOTPRINT_RADIUS_M:
            raise InputError(
                f"A field of view of {self.fov_deg:g}° at {self.altitude_m:g} m sees a footprint with a radius of "
                f"{self.footprint_radius_m:,.4g} m. Change the field of view or the altitude so that it lies between "
                f"{limits.MIN_FOOTPRINT_RADIUS_M:g} and {limits.MAX_FOOTPRINT_RADIUS_M:,g} m.",
                "fov_deg",
            )

    @classmethod
    def from_user_units(cls, given: Mapping[str, Any]) -> Mission:
        """The mission among a dialog's or a command's values, which have `budget_km` and `horizon_min`."""
        values = {field.name: given[field.name] for field in fields(cls) if field.name in given}
        if "budget_km" in given:
            check_number(
                given["budget_km"], "The budget", "budget_m", above=0, at_most=limits.MAX_BUDGET_M / 1000, unit=" km"
            )
            values["budget_m"] = given["budget_km"] * 1000
        if "horizon_min" in given:
            check_number(given["horizon_min"], "The time horizon", "horizon_s", above=0, unit=" min")
            values["horizon_s"] = given["horizon_min"] * 60
        return cls(**values)

    @property
    def footprint_radius_m(self) -> float:
        """Radius of the disc of ground that the camera sees."""
        return self.altitude_m * math.tan(math.radians(self.fov_deg) / 2)

    @property
    def track_spacing_m(self) -> float:
        """Distance between neighbouring tracks of a pattern."""
        return 2 * self.footprint_radius_m * (1 - self.overlap)

    @property
    def discount_rate_per_s(self) -> float:
        """A find at time t is weighted by exp(-rate × t)."""
        return -math.log(DISCOUNT_AT_HORIZON) / self.horizon_s
