"""Declare the formats of mission files with their limits, and check the settings of an export."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from ..values.errors import InputError
from ..values.parameters import export
from ..values.parameters.fields import check_declared, setting


@dataclass(frozen=True, kw_only=True)
class Format:
    """A format has limits for each file, with heights above take-off.

    One that `holds_plan` keeps a path layer's fields too. One that `can_stop` says at each waypoint whether the
    aircraft stops, or how early it turns. One that `is_mavlink` leaves the turns to the autopilot. A format with
    `corners` is always flown that way, whatever was planned. One that `holds_rates` sets the climb and the descent.
    Legs are measured along their slope.
    """

    extension: str
    waypoints: int = 10**9
    leg_m: tuple[float, float] = (0.0, math.inf)
    length_m: float = math.inf
    height_m: tuple[float, float] = (-math.inf, math.inf)
    speed_mps: float = math.inf
    holds_plan: bool = False
    can_stop: bool = False
    corners: str | None = None
    holds_rates: bool = False
    holds_lost_link: bool = False
    is_mavlink: bool = False

    @property
    def is_for_aircraft(self) -> bool:
        """Return whether an aircraft flies its files. The others are for looking at, and may break any rule."""
        return not self.holds_plan


# PX4 holds 500 items by default, and small ArduPilot boards about 300, of which home is one.
_OTHER_ITEMS = 6  # take-off, speed, gimbal, the start and the end of the recording, and return
_RATE_ITEMS = 2
_PX4_LEG_M = 890  # older PX4 rejects 900 m, which it measures on a sphere
FORMATS = {
    "gpx": Format(extension=".gpx", holds_plan=True),
    "kml": Format(extension=".kml", holds_plan=True),
    "plan": Format(
        extension=".plan", waypoints=500 - _OTHER_ITEMS, leg_m=(0, _PX4_LEG_M), corners="through", is_mavlink=True
    ),
    "waypoints": Format(
        extension=".waypoints",
        waypoints=299 - _OTHER_ITEMS - _RATE_ITEMS,
        corners="through",
        holds_rates=True,
        is_mavlink=True,
    ),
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
    # DJI Fly bends the legs into splines unless the aircraft stops at each waypoint.
    "djifly": Format(
        extension=".kmz",
        waypoints=200,
        height_m=(-1_500, 1_500),
        speed_mps=15,
        can_stop=True,
        corners="stop",
        holds_lost_link=True,
    ),
}


@dataclass(frozen=True, kw_only=True)
class ExportSettings:
    """These settings choose the format, what the files make the aircraft do, and how a path is fitted to them."""

    format: str = setting(export.FORMAT)
    recording: str = setting(export.RECORDING)
    level_ground: bool = setting(export.LEVEL_GROUND)
    launch_height_m: float | None = setting(export.LAUNCH_HEIGHT_M)
    photo_overlap: float = setting(export.PHOTO_OVERLAP)
    lost_link: str | None = setting(export.LOST_LINK)
    payload: str | None = setting(export.PAYLOAD)
    dji_model: str | None = setting(export.DJI_MODEL)
    tolerance_m: float = setting(export.TOLERANCE_M)
    height_tolerance_m: float = setting(export.HEIGHT_TOLERANCE_M)
    max_waypoints: int | None = setting(export.MAX_WAYPOINTS)

    def __post_init__(self) -> None:
        check_declared(self)
        for name, noun in (("payload", "A payload"), ("dji_model", "A DJI model")):
            if getattr(self, name) is not None and self.format != "wpml":
                raise InputError(f"{noun} counts only for the format wpml. Choose that, or leave it out.", name)
        if self.format == "djifly" and self.recording == "photos":
            raise InputError(
                "DJI Fly cannot take photos by interval in a mission. Record video, or record nothing and work the "
                "camera by hand.",
                "recording",
            )

    def for_format(self, format: str) -> ExportSettings:
        """Return the settings in another format, without those that only some formats take."""
        return replace(self, format=format, recording="video", payload=None, dji_model=None, max_waypoints=None)

    @property
    def limits(self) -> Format:
        """Return what the chosen format allows."""
        return FORMATS[self.format]
