"""Writing Litchi's CSV. `tabular` reads it."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ...flight.mission_files import MissionFile
from ...geo.arrays import Floats
from ...geo.projection import GEOD

_ACTIONS = 15
_NONE = -1
_ABOVE_TAKE_OFF = 0


def write_litchi(mission: MissionFile, path: Path) -> None:
    """Each heading points along the next leg. The gimbal and the camera are left to the pilot."""
    waypoints = zip(mission.waypoints.tolist(), _headings_deg(mission.waypoints), strict=True)
    rows = [_row(waypoint, heading_deg, mission) for waypoint, heading_deg in waypoints]
    lines = [",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _headings_deg(waypoints: Floats) -> list[int]:
    """The last waypoint keeps the heading of the leg to it."""
    lon, lat, _ = waypoints.T
    azimuths_deg = GEOD.inv(lon[:-1], lat[:-1], lon[1:], lat[1:])[0]
    headings_deg = (np.round(azimuths_deg).astype(int) % 360).tolist()
    return [*headings_deg, headings_deg[-1]]


def _row(waypoint: list[float], heading_deg: int, mission: MissionFile) -> dict[str, object]:
    """The cells by their headings, in the order that Litchi expects."""
    lon, lat, height_m = waypoint
    actions = {}
    for number in range(1, _ACTIONS + 1):
        actions[f"actiontype{number}"] = _NONE
        actions[f"actionparam{number}"] = 0
    return {
        "latitude": f"{lat:.8f}",
        "longitude": f"{lon:.8f}",
        "altitude(m)": height_m,
        "heading(deg)": heading_deg,
        "curvesize(m)": 0,
        "rotationdir": 0,
        "gimbalmode": 0,
        "gimbalpitchangle": 0,
        **actions,
        "altitudemode": _ABOVE_TAKE_OFF,
        "speed(m/s)": mission.speed_mps,
        "poi_latitude": 0,
        "poi_longitude": 0,
        "poi_altitude(m)": 0,
        "poi_altitudemode": 0,
        "photo_timeinterval": _NONE,
        "photo_distinterval": _NONE,
    }
