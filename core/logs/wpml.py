"""DJI's WPML is read here. It is a KMZ with a template, and the waylines that Pilot 2 builds from that."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..files.markup import Node
from .kml import coordinates
from .missions import at_any_heading_deg, mission_recording, with_pitch
from .recordings import HEIGHT, Recording, is_on_earth, number, number_or_nan

_REFERENCES = {
    "relativeToStartPoint": "take-off",
    "WGS84": "ellipsoid",
    "EGM96": "sea level",
    "aboveGroundLevel": "ground",
    "realTimeFollowSurface": "ground",
}


def is_wpml(root: Node) -> bool:
    """Return whether a KML document is a DJI mission."""
    return any(root.every("missionConfig"))


def read_wpml(root: Node) -> list[Recording]:
    """Return a plan for each wayline, or each template of waypoints. A mapping template holds only an outline."""
    recordings = []
    for folder in root.every("Folder"):
        waypoints = [placemark for placemark in folder.every("Placemark") if any(placemark.every("Point"))]
        waypoints.sort(key=lambda waypoint: number(waypoint.value("index")))
        if waypoints:
            wayline = _wayline(folder, waypoints)
            link = {"link": "ignore"} if root.value("exitOnRCLost") == "goContinue" else {}
            recordings.append(replace(wayline, home=_home(root), record={**wayline.record, **link}))
    return recordings


def _home(root: Node) -> tuple[float, float] | None:
    """Return the longitude and latitude of the take-off point that the mission was planned for, if it names one."""
    lat, lon, *_ = map(number_or_nan, [*root.value("takeOffRefPoint").split(","), ""])
    return (lon, lat) if is_on_earth(lon, lat) else None


def _wayline(folder: Node, waypoints: list[Node]) -> Recording:
    placed = [waypoint for waypoint in waypoints if waypoint.value("coordinates")]
    heights_m = [_height_m(waypoint, folder) for waypoint in placed]
    segment = np.concatenate([coordinates(waypoint)[:1] for waypoint in waypoints])
    segment[:, HEIGHT] = heights_m
    # A waypoint's speed is that of the leg after it.
    speeds_mps = [_speed_mps(waypoint, folder) for waypoint in placed[:-1]]
    reference = _REFERENCES.get(folder.value("executeHeightMode") or folder.value("heightMode"), "unknown")
    stops = all(_stops_at(waypoint, folder) for waypoint in placed[1:-1] or placed)
    segment = with_pitch(segment, *_pitches_deg(folder, placed))
    return mission_recording([segment], reference, heights_m, speeds_mps, stops)


def _pitches_deg(folder: Node, waypoints: list[Node]) -> tuple[list[float], list[float]]:
    """Return the gimbal's pitch on arrival at each waypoint, and on leaving it."""
    pitch_deg = math.nan
    for group in folder.every("startActionGroup"):
        pitch_deg, _ = _after_actions(group, pitch_deg)
    arriving_deg, leaving_deg = [], []
    for waypoint in waypoints:
        if folder.value("gimbalPitchMode") == "usePointSetting" and waypoint.value("gimbalPitchAngle"):
            pitch_deg = _pitch_on_leg_deg(number(waypoint.value("gimbalPitchAngle")), waypoint, folder)
        arriving_deg.append(pitch_deg)
        on_leaving_deg, at_next_deg = _after_actions(waypoint, pitch_deg)
        leaving_deg.append(_pitch_on_leg_deg(on_leaving_deg, waypoint, folder))
        pitch_deg = _pitch_on_leg_deg(at_next_deg, waypoint, folder)
    return arriving_deg, leaving_deg


def _after_actions(node: Node, pitch_deg: float) -> tuple[float, float]:
    """Return the pitch after the actions in `node`, and that at the end of the next leg."""
    at_next_deg = None
    for action in node.every("action"):
        angle_deg = number_or_nan(action.value("gimbalPitchRotateAngle"))
        if math.isnan(angle_deg) or action.value("gimbalPitchRotateEnable") == "0":
            continue
        name = action.value("actionActuatorFunc")
        if name == "gimbalEvenlyRotate":
            at_next_deg = angle_deg
        elif name == "gimbalRotate" and action.value("gimbalYawRotateEnable") != "1":
            pitch_deg = angle_deg
        else:
            pitch_deg = at_any_heading_deg(angle_deg)
    return pitch_deg, pitch_deg if at_next_deg is None else at_next_deg


def _pitch_on_leg_deg(pitch_deg: float, waypoint: Node, folder: Node) -> float:
    """Return the pitch that counts on the leg after a waypoint, where the aircraft may not face along its way."""
    own = "" if waypoint.value("useGlobalHeadingParam") == "1" else waypoint.value("waypointHeadingMode")
    mode = own or folder.value("waypointHeadingMode")
    return pitch_deg if mode in ("", "followWayline") else at_any_heading_deg(pitch_deg)


def _height_m(waypoint: Node, folder: Node) -> float:
    own = "" if waypoint.value("useGlobalHeight") == "1" else waypoint.value("height")
    return number(waypoint.value("executeHeight") or own or folder.value("globalHeight"))


def _stops_at(waypoint: Node, folder: Node) -> bool:
    own = "" if waypoint.value("useGlobalTurnParam") == "1" else waypoint.value("waypointTurnMode")
    return (own or folder.value("globalWaypointTurnMode")).startswith("toPointAndStop")


def _speed_mps(waypoint: Node, folder: Node) -> float:
    own = "" if waypoint.value("useGlobalSpeed") == "1" else waypoint.value("waypointSpeed")
    return number_or_nan(own or folder.value("autoFlightSpeed"))
