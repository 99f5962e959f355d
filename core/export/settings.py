"""Declare the formats of mission files with their limits, and the settings of an export."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ..values.errors import InputError
from ..values.limits import USUAL_HEIGHT_TOLERANCE_M, USUAL_TOLERANCE_M
from ..values.parameters.fields import check_declared, setting
from ..values.parameters.kinds import Choice, Count, Number, Switch
from .dji_models import PAYLOADS, PILOT_MODELS


@dataclass(frozen=True, kw_only=True)
class Format:
    """A format has limits for each file, with heights above take-off.

    One that `holds_plan` keeps a path layer's fields too. One that `can_stop` says at each waypoint whether the
    aircraft stops, or how early it turns. One that `is_mavlink` leaves the turns to the autopilot.
    """

    extension: str
    waypoints: int = 10**9
    leg_m: tuple[float, float] = (0.0, math.inf)
    length_m: float = math.inf
    height_m: tuple[float, float] = (-math.inf, math.inf)
    speed_mps: float = math.inf
    holds_plan: bool = False
    can_stop: bool = False
    holds_lost_link: bool = False
    is_mavlink: bool = False

    @property
    def is_for_aircraft(self) -> bool:
        """Return whether an aircraft flies its files. The others are for looking at, and may break any rule."""
        return not self.holds_plan


# PX4 holds 500 items by default, and small ArduPilot boards about 300, of which home is one.
_OTHER_ITEMS = 6  # take-off, speed, gimbal, the start and the end of the recording, and return
FORMATS = {
    "gpx": Format(extension=".gpx", holds_plan=True),
    "kml": Format(extension=".kml", holds_plan=True),
    "plan": Format(extension=".plan", waypoints=500 - _OTHER_ITEMS, is_mavlink=True),
    "waypoints": Format(extension=".waypoints", waypoints=299 - _OTHER_ITEMS, is_mavlink=True),
    "litchi": Format(
        extension=".csv",
        waypoints=99,
        leg_m=(0.7, 1_950),
        length_m=29_800,
        height_m=(-200, 500),
        speed_mps=15,
        can_stop=True,
    ),
    "wpml": Format(
        extension=".kmz", waypoints=65_535, height_m=(-1_500, 1_500), speed_mps=15, can_stop=True, holds_lost_link=True
    ),
    "djifly": Format(
        extension=".kmz", waypoints=200, height_m=(-1_500, 1_500), speed_mps=15, can_stop=True, holds_lost_link=True
    ),
}


@dataclass(frozen=True, kw_only=True)
class ExportSettings:
    """These settings choose the format, what the files make the aircraft do, and how a path is fitted to them."""

    format: str = setting(
        Choice(
            title="Format",
            help="plan: QGroundControl. waypoints: Mission Planner. litchi: Litchi's CSV. wpml: DJI Pilot 2. "
            "djifly: DJI Fly, unofficial.",
            choices=FORMATS,
            glossary="gpx: for GPS units and map apps. kml: Google Earth.",
            default="gpx",
            command={"required": True, "default": None},
        )
    )
    recording: str = setting(
        Choice(
            title="Recording",
            help="What the camera records, pointing straight down. GPX and KML cannot hold it.",
            choices=("video", "photos", "none"),
            default="video",
        )
    )
    level_ground: bool = setting(
        Switch(
            title="The ground is level",
            help="Without elevation, files for an aircraft are written only if you state this. They keep one height "
            "above take-off, and fly into any ground that rises.",
        )
    )
    launch_height_m: float | None = setting(
        Number(
            title="Height of the launch point",
            help="Above sea level, from a map. Give it where the elevation is a surface model that has trees or a roof "
            "there. A GPS receiver may show the height above the ellipsoid, which is another.",
            if_empty="the elevation's",
            unit="m",
            at_least=-500,
            at_most=9_000,
            advanced=True,
        )
    )
    photo_overlap: float = setting(
        Number(
            title="Photo overlap",
            help="The share of the footprint's length that each photo has in common with the last.",
            default=0.6,
            decimals=2,
            at_least=0,
            at_most=0.95,
            advanced=True,
        )
    )
    lost_link: str | None = setting(
        Choice(
            title="On a lost link",
            help="What the aircraft does without its remote control. Only the formats wpml and djifly hold it.",
            if_empty="return",
            choices=("return", "hover", "land", "continue"),
        )
    )
    payload: str | None = setting(
        Choice(
            title="Payload",
            help="The camera of an M300 or M350, for the format wpml.",
            if_empty="that of its camera",
            choices=PAYLOADS,
            advanced=True,
        )
    )
    dji_model: str | None = setting(
        Choice(
            title="DJI model",
            help="Which model an aircraft of your own is, for the format wpml.",
            if_empty="the aircraft is a preset",
            choices=PILOT_MODELS,
            advanced=True,
        )
    )
    tolerance_m: float = setting(
        Number(
            title="Tolerance",
            help="How far the thinned path may lie from the plan.",
            default=USUAL_TOLERANCE_M,
            unit="m",
            at_least=0,
            at_most=1_000,
        )
    )
    height_tolerance_m: float = setting(
        Number(
            title="Height tolerance",
            help="How far the height above the ground may stray from the altitude.",
            default=USUAL_HEIGHT_TOLERANCE_M,
            unit="m",
            at_least=0.5,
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
        for name, noun in (("payload", "A payload"), ("dji_model", "A DJI model")):
            if getattr(self, name) is not None and self.format != "wpml":
                raise InputError(f"{noun} counts only for the format wpml. Choose that, or leave it out.", name)

    @property
    def limits(self) -> Format:
        """Return what the chosen format allows."""
        return FORMATS[self.format]
