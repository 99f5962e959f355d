"""The settings that each drone may have of its own."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields

from .. import limits
from ..errors import InputError
from .kinds import Number, check_declared, declared


@dataclass(frozen=True, kw_only=True)
class DroneSettings:
    """A field that is declared here is one of `Mission` and of `Drone` too, and a path layer records it."""

    altitude_m: float = declared(Number(noun="The altitude", default=80, unit=" m", above=0))
    fov_deg: float = declared(Number(noun="The field of view", default=45, unit="°", above=0, below=180))
    speed_mps: float = declared(Number(noun="The speed", default=10, unit=" m/s", at_least=0.01, at_most=1_000))
    pod: float = declared(Number(noun="The POD", default=1, above=0, at_most=1))
    sweep_width_m: float | None = declared(Number(noun="The sweep width", unit=" m", at_least=0.001))

    def __post_init__(self) -> None:
        check_declared(self)
        if not limits.MIN_FOOTPRINT_RADIUS_M <= self.footprint_radius_m <= limits.MAX_FOOTPRINT_RADIUS_M:
            raise InputError(
                f"A field of view of {self.fov_deg:g}° at {self.altitude_m:g} m sees a footprint with a radius of "
                f"{self.footprint_radius_m:,.4g} m. Change the field of view or the altitude so that it lies between "
                f"{limits.MIN_FOOTPRINT_RADIUS_M:g} and {limits.MAX_FOOTPRINT_RADIUS_M:,g} m.",
                "fov_deg",
            )

    @property
    def footprint_radius_m(self) -> float:
        """How far to each side the camera sees level ground."""
        return self.altitude_m * math.tan(math.radians(self.fov_deg) / 2)

    @classmethod
    def is_number(cls, key: str) -> bool:
        return any(each.name == key and isinstance(each.metadata.get("parameter"), Number) for each in fields(cls))
