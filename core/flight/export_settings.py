"""The mission files that can be exported: what each format allows, and how a path is made to fit."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ..values.checks import check_choice, check_count, check_number


@dataclass(frozen=True, kw_only=True)
class Format:
    """Heights are above take-off. A format that `holds_plan` keeps a path layer's fields too."""

    extension: str
    waypoints: int = 10**9
    leg_m: tuple[float, float] = (0.0, math.inf)
    length_m: float = math.inf
    height_m: tuple[float, float] = (-math.inf, math.inf)
    speed_mps: float = math.inf
    holds_plan: bool = False


# PX4 holds 500 items by default, and small ArduPilot boards about 300; home, take-off, speed and return are items too.
FORMATS = {
    "gpx": Format(extension=".gpx", holds_plan=True),
    "kml": Format(extension=".kml", holds_plan=True),
    "plan": Format(extension=".plan", waypoints=497),
    "waypoints": Format(extension=".waypoints", waypoints=296),
    "litchi": Format(
        extension=".csv", waypoints=99, leg_m=(0.7, 1_950), length_m=29_800, height_m=(-200, 500), speed_mps=15
    ),
    "wpml": Format(extension=".kmz", waypoints=65_535, height_m=(-1_500, 1_500), speed_mps=15),
}
# DJI's numbers for the aircraft, its variant and its built-in camera.
AIRCRAFT = {
    "M3E": (77, 0, 66),
    "M3T": (77, 1, 67),
    "M30": (67, 0, 52),
    "M30T": (67, 1, 53),
    "M3D": (91, 0, 80),
    "M3TD": (91, 1, 81),
    "M300": (60, 0, None),
    "M350": (89, 0, None),
}


@dataclass(frozen=True, kw_only=True)
class ExportSettings:
    """`max_waypoints` takes the place of the format's limit. Above `ceiling_m` over ground, there is a warning."""

    format: str = "gpx"
    tolerance_m: float = 2.0
    height_tolerance_m: float = 5.0
    ceiling_m: float = 120.0
    max_waypoints: int | None = None
    aircraft: str = "M3E"

    def __post_init__(self) -> None:
        check_choice(self.format, FORMATS, "format", "format")
        check_choice(self.aircraft, AIRCRAFT, "aircraft", "aircraft")
        check_number(self.tolerance_m, "The tolerance", "tolerance_m", at_least=0, at_most=1_000, unit=" m")
        check_number(self.height_tolerance_m, "The height tolerance", "height_tolerance_m", at_least=0.5, unit=" m")
        check_number(self.ceiling_m, "The ceiling", "ceiling_m", above=0, unit=" m")
        if self.max_waypoints is not None:
            check_count(self.max_waypoints, "The number of waypoints", "max_waypoints", at_least=2, at_most=65_535)

    @property
    def limits(self) -> Format:
        return FORMATS[self.format]
