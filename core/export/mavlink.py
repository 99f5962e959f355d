"""Write MAVLink missions: QGroundControl's .plan, and Mission Planner's .waypoints."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ..logs import mavlink as mav
from ..logs.mavlink import Item
from ..values.product import NAME
from .mission_files import MissionFile

_SAME_THROTTLE = -1
_STRAIGHT_DOWN_DEG = -90
_BY_THESE_ANGLES = 2  # the gimbal's mode MAVLINK_TARGETING
_FIRST_PHOTO_AT_ONCE = 1


def write_plan(mission: MissionFile, path: Path) -> None:
    """Write a mission for QGroundControl, as the plan of a multirotor with any firmware.

    It holds no climb or descent rate, because it is not known what PX4 makes of those commands.
    """
    items = _items(mission, any_yaw=None)
    document = {
        "fileType": "Plan",
        "geoFence": {"circles": [], "polygons": [], "version": 2},
        "groundStation": NAME,
        "mission": {
            "cruiseSpeed": mission.speed_mps,
            "firmwareType": 0,
            "globalPlanAltitudeMode": 1,
            "hoverSpeed": mission.speed_mps,
            "items": [_plan_entry(item, number) for number, item in enumerate(items, start=1)],
            "plannedHomePosition": _home(mission),
            "vehicleType": 2,
            "version": 2,
        },
        "rallyPoints": {"points": [], "version": 2},
        "version": 1,
    }
    path.write_text(json.dumps(document, indent=4) + "\n", encoding="utf-8")


def write_waypoints(mission: MissionFile, path: Path) -> None:
    """Write a mission for Mission Planner, whose first row is the home point."""
    home = Item(mav.WAYPOINT, mav.ABOVE_SEA, [0, 0, 0, 0, *_home(mission)])
    rows = [_waypoints_row(item, index) for index, item in enumerate([home, *_items(mission, any_yaw=0)])]
    path.write_text("\n".join(["QGC WPL 110", *rows, ""]), encoding="utf-8")


def _home(mission: MissionFile) -> list[float]:
    """Return the latitude, the longitude and the height above sea level of the take-off point."""
    lon, lat = mission.home
    return [lat, lon, mission.home_m or 0]


def _items(mission: MissionFile, any_yaw: float | None) -> list[Item]:
    """Return a mission's items. `any_yaw` is how the format says that the heading is left to the autopilot.

    The first waypoint follows the take-off at the same place, because ArduPilot climbs wherever it stands.
    """
    points = [[0, 0, 0, any_yaw, lat, lon, height_m] for lon, lat, height_m in mission.waypoints.tolist()]
    items = []
    if mission.take_off:
        items.append(Item(mav.TAKE_OFF, mav.ABOVE_HOME, points[0]))
    speeds_mps = {
        mav.GROUND_SPEED: mission.speed_mps,
        mav.CLIMB_RATE: mission.climb_mps,
        mav.DESCENT_RATE: mission.descent_mps,
    }
    items += [_command(mav.CHANGE_SPEED, kind, mps, _SAME_THROTTLE) for kind, mps in speeds_mps.items() if mps]
    first, *others = [Item(mav.WAYPOINT, mav.ABOVE_HOME, point) for point in points]
    ahead_from = mission.looks_ahead_from
    start, stop = _recording(mission)
    # A command runs when the waypoint before it is reached.
    if ahead_from:
        others.insert(ahead_from, _point_gimbal(0))
    items += [first, _point_gimbal(0 if ahead_from == 0 else _STRAIGHT_DOWN_DEG), *start, *others, *stop]
    if mission.return_home:
        items.append(_command(mav.RETURN_TO_LAUNCH))
    return items


def _point_gimbal(pitch_deg: float) -> Item:
    """Return the item that turns the gimbal to a pitch."""
    return Item(mav.POINT_GIMBAL, mav.NO_POSITION, [pitch_deg, 0, 0, 0, 0, 0, _BY_THESE_ANGLES])


def _recording(mission: MissionFile) -> tuple[list[Item], list[Item]]:
    """Return the items that start the recording, and those that stop it."""
    if mission.recording == "video":
        return [_command(mav.START_VIDEO)], [_command(mav.STOP_VIDEO)]
    if mission.recording == "photos":
        start = _command(mav.PHOTOS_BY_DISTANCE, mission.photo_spacing_m, 0, _FIRST_PHOTO_AT_ONCE)
        return [start], [_command(mav.PHOTOS_BY_DISTANCE, 0)]
    return [], []


def _command(command: int, *first_parameters: float) -> Item:
    """Return an item without a position, whose remaining parameters are 0."""
    unused = [0] * (7 - len(first_parameters))
    return Item(command, mav.NO_POSITION, [*first_parameters, *unused])


def _plan_entry(item: Item, number: int) -> dict[str, Any]:
    """Return an item as an entry of a .plan file."""
    entry = {
        "autoContinue": True,
        "command": item.command,
        "doJumpId": number,
        "frame": item.frame,
        "params": item.parameters,
        "type": "SimpleItem",
    }
    if item.frame != mav.ABOVE_HOME:
        return entry
    return {"AMSLAltAboveTerrain": None, "Altitude": item.parameters[6], "AltitudeMode": 1, **entry}


def _waypoints_row(item: Item, index: int) -> str:
    """Return an item as a line of a .waypoints file."""
    is_current = 1 if index == 0 else 0
    parameters = [f"{value:.8f}" for value in item.parameters]
    continues = 1
    return "\t".join(map(str, [index, is_current, item.frame, item.command, *parameters, continues]))
