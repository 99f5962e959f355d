"""Write Litchi's CSV."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..geo.arrays import Floats
from ..geo.projection import GEOD
from .mission_files import MissionFile
from .turns import SHORTEST_DAMPING_M

_ACTIONS = 15
_NONE = -1
_ABOVE_TAKE_OFF = 0
_START_VIDEO = 2
_STOP_VIDEO = 3
_TILT = 5
_INTERPOLATE = 2  # the gimbal's mode that keeps to each waypoint's pitch
_STRAIGHT_DOWN_DEG = -90


def write_litchi(mission: MissionFile, path: Path) -> None:
    """Write a mission as Litchi's CSV, with each heading along the next leg."""
    rows = [_row(mission, index, heading_deg) for index, heading_deg in enumerate(_headings_deg(mission.waypoints))]
    lines = [",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _headings_deg(waypoints: Floats) -> list[int]:
    """Return the heading at each waypoint. The last keeps that of the leg to it."""
    lon, lat, _ = waypoints.T
    azimuths_deg = GEOD.inv(lon[:-1], lat[:-1], lon[1:], lat[1:])[0]
    headings_deg = (np.round(azimuths_deg).astype(int) % 360).tolist()
    return [*headings_deg, headings_deg[-1]]


def _actions(mission: MissionFile, index: int) -> dict[str, int]:
    """Return the cells of a waypoint's actions, by their headings."""
    actions = []
    if index == mission.looks_ahead_from:
        actions.append((_TILT, 0))
    elif index == 0:
        actions.append((_TILT, _STRAIGHT_DOWN_DEG))
    if mission.recording == "video" and index == 0:
        actions.append((_START_VIDEO, 0))
    if mission.recording == "video" and index == len(mission.waypoints) - 1:
        actions.append((_STOP_VIDEO, 0))
    actions += [(_NONE, 0)] * (_ACTIONS - len(actions))

    cells = {}
    for number, (action, parameter) in enumerate(actions, start=1):
        cells[f"actiontype{number}"] = action
        cells[f"actionparam{number}"] = parameter
    return cells


def _row(mission: MissionFile, index: int, heading_deg: int) -> dict[str, object]:
    """Return a waypoint's cells by their headings, in Litchi's order. An interval holds for the leg after it.

    DJI's aircraft take no curve size of 0, so a stop gets the least that they do take.
    """
    lon, lat, height_m = mission.waypoints[index].tolist()
    takes_photos = mission.recording == "photos" and index < len(mission.waypoints) - 1
    looks_ahead = mission.looks_ahead_from is not None and index > mission.looks_ahead_from
    return {
        "latitude": f"{lat:.8f}",
        "longitude": f"{lon:.8f}",
        "altitude(m)": height_m,
        "heading(deg)": heading_deg,
        "curvesize(m)": f"{max(mission.dampings_m[index], SHORTEST_DAMPING_M):g}",
        "rotationdir": 0,
        "gimbalmode": _INTERPOLATE,
        "gimbalpitchangle": 0 if looks_ahead else _STRAIGHT_DOWN_DEG,
        **_actions(mission, index),
        "altitudemode": _ABOVE_TAKE_OFF,
        "speed(m/s)": mission.speed_mps,
        "poi_latitude": 0,
        "poi_longitude": 0,
        "poi_altitude(m)": 0,
        "poi_altitudemode": 0,
        "photo_timeinterval": _NONE,
        "photo_distinterval": mission.photo_spacing_m if takes_photos else _NONE,
    }
