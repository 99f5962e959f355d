"""A mission from what a user typed, with any tables of aircraft and cameras that it names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ..files.tables.team import equipment_file, looked_up, read_team
from ..flight.mission import Mission
from ..values.feedback import Feedback
from ..values.parameters.mission import mission_fields


def mission_of(given: Mapping[str, Any], feedback: Feedback) -> Mission:
    """Return the mission of a dialog's or a command's values, which are in km and minutes.

    An aircraft or a camera may also be FILE, or FILE|NAME for one of several. The `team` may be a file or a frame.
    """
    values = dict(given)
    for key in ("aircraft", "camera"):
        if (value := given.get(key)) is not None:
            listed = value if isinstance(value, list | tuple) else [value]
            values[key] = [looked_up(key, each, feedback) for each in listed]
    team = values.pop("team", None)
    if isinstance(team, str | Path | pd.DataFrame):
        team = read_team(team, feedback)
    mission = Mission(team=team, **mission_fields(values))
    if mission.camera is not None and mission.fov_deg is not None:
        feedback.warn(f"The field of view of {mission.fov_deg:g}° is not used, because the camera has its own.")
    return mission


def aircraft_files(names: Iterable[str]) -> list[Path]:
    """The tables that these aircraft or cameras are read from."""
    return [file for file in map(equipment_file, names) if file]
