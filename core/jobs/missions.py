"""A mission from what a user typed, with any tables of aircraft and cameras that it names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..files.tables.aircraft import read_aircraft
from ..files.tables.cameras import read_camera
from ..flight.mission import Mission
from ..values.aircraft import find_preset, is_ideal
from ..values.cameras import find_camera
from ..values.feedback import Feedback

_READERS = {"aircraft": read_aircraft, "camera": read_camera}


def mission_of(given: Mapping[str, Any], feedback: Feedback) -> Mission:
    """As `Mission.from_user_units`. An aircraft or a camera may also be FILE, or FILE|NAME for one of several."""
    values = dict(given)
    for key in _READERS:
        if (value := given.get(key)) is not None:
            listed = value if isinstance(value, list | tuple) else [value]
            values[key] = [_looked_up(key, each, feedback) for each in listed]
    mission = Mission.from_user_units(values)
    if mission.camera is not None and mission.fov_deg is not None:
        feedback.warn(f"The field of view of {mission.fov_deg:g}° is not used, because the camera has its own.")
    return mission


def aircraft_files(names: Iterable[str]) -> list[Path]:
    """The tables that these aircraft or cameras are read from."""
    return [file for file in map(_table_of, names) if file]


def _table_of(name: Any) -> Path | None:
    if not isinstance(name, str) or is_ideal(name) or find_preset(name) or find_camera(name):
        return None
    file = Path(name.partition("|")[0])
    return file if file.suffix or file.is_file() else None


def _looked_up(key: str, name: Any, feedback: Feedback) -> Any:
    file = _table_of(name)
    return name if file is None else _READERS[key](file, name.partition("|")[2] or None, feedback)
