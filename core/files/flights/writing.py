"""The writer of each format."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from ...flight.mission_files import MissionFile
from .gpx import write_gpx
from .kml import write_kml
from .litchi_writing import write_litchi
from .mavlink_writing import write_plan, write_waypoints
from .wpml_writing import write_djifly, write_wpml

WRITERS: dict[str, Callable[[MissionFile, Path], None]] = {
    "gpx": write_gpx,
    "kml": write_kml,
    "plan": write_plan,
    "waypoints": write_waypoints,
    "litchi": write_litchi,
    "wpml": write_wpml,
    "djifly": write_djifly,
}
