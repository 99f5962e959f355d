"""Reading DJI's WPML: a KMZ with a template and the waylines that Pilot 2 builds from it."""

from __future__ import annotations

import numpy as np

from ...flight.logs.recordings import HEIGHT, Recording
from .fields import number, number_or_nan
from .kml import coordinates
from .markup import Node
from .missions import mission_recording

_REFERENCES = {
    "relativeToStartPoint": "take-off",
    "WGS84": "ellipsoid",
    "EGM96": "sea level",
    "aboveGroundLevel": "ground",
    "realTimeFollowSurface": "ground",
}


def is_wpml(root: Node) -> bool:
    return any(root.every("missionConfig"))


def read_wpml(root: Node) -> list[Recording]:
    """Waylines, or a template of waypoints. The template of a mapping mission holds only an outline."""
    recordings = []
    for folder in root.every("Folder"):
        waypoints = [placemark for placemark in folder.every("Placemark") if any(placemark.every("Point"))]
        waypoints.sort(key=lambda waypoint: number(waypoint.value("index")))
        if waypoints:
            recordings.append(_wayline(folder, waypoints))
    return recordings


def _wayline(folder: Node, waypoints: list[Node]) -> Recording:
    placed = [waypoint for waypoint in waypoints if waypoint.value("coordinates")]
    heights_m = [_height_m(waypoint, folder) for waypoint in placed]
    segment = np.concatenate([coordinates(waypoint)[:1] for waypoint in waypoints])
    segment[:, HEIGHT] = heights_m
    # A waypoint's speed is that of the leg after it.
    speeds_mps = [_speed_mps(waypoint, folder) for waypoint in placed[:-1]]
    reference = _REFERENCES.get(folder.value("executeHeightMode") or folder.value("heightMode"), "unknown")
    stops = all(_stops_at(waypoint, folder) for waypoint in placed[1:-1] or placed)
    return mission_recording([segment], reference, heights_m, speeds_mps, stops)


def _height_m(waypoint: Node, folder: Node) -> float:
    own = "" if waypoint.value("useGlobalHeight") == "1" else waypoint.value("height")
    return number(waypoint.value("executeHeight") or own or folder.value("globalHeight"))


def _stops_at(waypoint: Node, folder: Node) -> bool:
    own = "" if waypoint.value("useGlobalTurnParam") == "1" else waypoint.value("waypointTurnMode")
    return (own or folder.value("globalWaypointTurnMode")).startswith("toPointAndStop")


def _speed_mps(waypoint: Node, folder: Node) -> float:
    own = "" if waypoint.value("useGlobalSpeed") == "1" else waypoint.value("waypointSpeed")
    return number_or_nan(own or folder.value("autoFlightSpeed"))
