"""The writer of each format."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from .lines_to_view import write_gpx, write_kml
from .litchi import write_litchi
from .mavlink import write_plan, write_waypoints
from .mission_files import MissionFile
from .wpml import write_djifly, write_wpml

WRITERS: dict[str, Callable[[MissionFile, Path], None]] = {
    "gpx": write_gpx,
    "kml": write_kml,
    "plan": write_plan,
    "waypoints": write_waypoints,
    "litchi": write_litchi,
    "wpml": write_wpml,
    "djifly": write_djifly,
}
