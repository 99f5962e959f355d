"""The conditions are the day's weather, as the clocks and the pilots need it."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ..values.wind import MPS_PER_UNIT, compass_point


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """A steady and even wind blows at `wind_mps`, from `wind_from_deg` clockwise from true north."""

    wind_mps: float = 0.0
    wind_from_deg: float = 0.0

    def wind_on_grid(self, north_deg: float) -> tuple[float, float]:
        """Return the air's velocity along the x and y of a grid on which true north has this bearing."""
        bearing = math.radians(self.wind_from_deg + north_deg)
        return -self.wind_mps * math.sin(bearing), -self.wind_mps * math.cos(bearing)

    def describe_wind(self) -> str:
        """Return “still air”, or words such as “a wind of 7 m/s (25 km/h) from W (270°)”."""
        if not self.wind_mps:
            return "still air"
        speed = f"{round(self.wind_mps, 1):g} m/s ({self.wind_mps / MPS_PER_UNIT['km/h']:.0f} km/h)"
        return f"a wind of {speed} from {compass_point(self.wind_from_deg)} ({self.wind_from_deg:g}°)"
