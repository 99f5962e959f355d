"""The mission files that can be exported: what each format allows, and how a path is made to fit."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ..values.parameters.fields import check_declared, setting
from ..values.parameters.kinds import Choice, Count, Number


@dataclass(frozen=True, kw_only=True)
class Format:
    """Heights are above take-off. A format that `holds_plan` keeps a path layer's fields too.

    One that `can_stop` can make an aircraft stop at each waypoint.
    """

    extension: str
    waypoints: int = 10**9
    leg_m: tuple[float, float] = (0.0, math.inf)
    length_m: float = math.inf
    height_m: tuple[float, float] = (-math.inf, math.inf)
    speed_mps: float = math.inf
    holds_plan: bool = False
    can_stop: bool = False


# PX4 holds 500 items by default, and small ArduPilot boards about 300; home, take-off, speed and return are items too.
FORMATS = {
    "gpx": Format(extension=".gpx", holds_plan=True),
    "kml": Format(extension=".kml", holds_plan=True),
    "plan": Format(extension=".plan", waypoints=497),
    "waypoints": Format(extension=".waypoints", waypoints=296),
    "litchi": Format(
        extension=".csv",
        waypoints=99,
        leg_m=(0.7, 1_950),
        length_m=29_800,
        height_m=(-200, 500),
        speed_mps=15,
        can_stop=True,
    ),
    "wpml": Format(extension=".kmz", waypoints=65_535, height_m=(-1_500, 1_500), speed_mps=15, can_stop=True),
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
    """The format of the files, and how a path is made to fit it."""

    format: str = setting(
        Choice(
            title="Format",
            help="plan: QGroundControl. waypoints: Mission Planner. litchi: Litchi's CSV. wpml: DJI Pilot 2.",
            choices=FORMATS,
            default="gpx",
            command={"required": True, "default": None},
        )
    )
    tolerance_m: float = setting(
        Number(
            title="Tolerance",
            help="How far the thinned path may lie from the plan.",
            default=2,
            unit="m",
            at_least=0,
            at_most=1_000,
        )
    )
    height_tolerance_m: float = setting(
        Number(
            title="Height tolerance",
            help="How far the height above the ground may stray from the altitude.",
            default=5,
            unit="m",
            at_least=0.5,
            advanced=True,
        )
    )
    ceiling_m: float = setting(
        Number(
            title="Ceiling",
            help="More than this above the ground gets a warning.",
            default=120,
            unit="m",
            above=0,
            advanced=True,
        )
    )
    max_waypoints: int | None = setting(
        Count(
            title="Waypoints per file",
            noun="The number of waypoints",
            if_empty="the format's limit",
            at_least=2,
            at_most=65_535,
            advanced=True,
        )
    )

    def __post_init__(self) -> None:
        check_declared(self)

    @property
    def limits(self) -> Format:
        return FORMATS[self.format]
