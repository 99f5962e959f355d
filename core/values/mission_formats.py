"""The formats of mission files are declared here, with their limits."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Format:
    """A format has the `title` of its app, and limits for each file, with heights above take-off.

    One that `holds_plan` keeps a path layer's fields too. One that `can_stop` says at each waypoint whether the
    aircraft stops, or how early it turns. One that `is_mavlink` leaves the turns to the autopilot. A format with
    `corners` is always flown that way, whatever was planned. One that `holds_rates` sets the climb and the descent.
    Legs are measured along their slope.
    """

    title: str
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
    "gpx": Format(title="GPX", extension=".gpx", holds_plan=True),
    "kml": Format(title="KML (Google Earth)", extension=".kml", holds_plan=True),
    "plan": Format(
        title="QGroundControl",
        extension=".plan",
        waypoints=500 - _OTHER_ITEMS,
        leg_m=(0, _PX4_LEG_M),
        corners="through",
        is_mavlink=True,
    ),
    "waypoints": Format(
        title="Mission Planner",
        extension=".waypoints",
        waypoints=299 - _OTHER_ITEMS - _RATE_ITEMS,
        corners="through",
        holds_rates=True,
        is_mavlink=True,
    ),
    "litchi": Format(
        title="Litchi",
        extension=".csv",
        waypoints=99,
        leg_m=(0.7, 1_950),
        length_m=29_800,
        height_m=(-200, 500),
        speed_mps=15,
        can_stop=True,
    ),
    "wpml": Format(
        title="DJI Pilot 2",
        extension=".kmz",
        waypoints=65_535,
        height_m=(-1_500, 1_500),
        speed_mps=15,
        can_stop=True,
        holds_lost_link=True,
    ),
    # DJI Fly bends the legs into splines unless the aircraft stops at each waypoint.
    "djifly": Format(
        title="DJI Fly (unofficial)",
        extension=".kmz",
        waypoints=200,
        height_m=(-1_500, 1_500),
        speed_mps=15,
        can_stop=True,
        corners="stop",
        holds_lost_link=True,
    ),
}
