"""A front end's values become a mission here, with the tables of the team, aircraft and cameras that they name."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ..files.tables.team import equipment_file, equipment_files, looked_up, read_team
from ..flight.mission import Mission
from ..values.feedback import Feedback
from ..values.parameters.mission import mission_fields
from ..values.position import is_pair
from .scenarios import stored_time_zone


def mission_of(given: Mapping[str, Any], feedback: Feedback, scenario: str | Path | None = None) -> Mission:
    """Return the mission of a dialog's or a command's values, which are in km and minutes.

    An aircraft or a camera may also be FILE, or FILE|NAME for one of several. The `team` is rows, or whatever
    `read_team` takes. In a step that asks for no number of drones, several launch points tell it. A start
    without a time zone is read in any that the case of the stored `scenario` has.
    """
    values = dict(given)
    if scenario is not None and given.get("start") and not given.get("time_zone"):
        values["time_zone"] = stored_time_zone(scenario)
    for key in ("aircraft", "camera"):
        if (value := given.get(key)) is not None:
            listed = value if isinstance(value, list | tuple) else [value]
            values[key] = [looked_up(key, each, feedback) for each in listed]
    team = values.pop("team", None)
    if isinstance(team, str | PathLike | pd.DataFrame):
        team = read_team(team, feedback)
    launch = given.get("launch")
    if team is None and "drones" not in given and isinstance(launch, list) and len(launch) > 1 and not is_pair(launch):
        values["drones"] = len(launch)
    mission = Mission(team=team, **mission_fields(values))
    if mission.camera is not None and mission.fov_deg is not None:
        feedback.warn(f"The field of view of {mission.fov_deg:g}° is not used, because the camera has its own.")
    return mission


def tables_named_by(names: Iterable[str], team: str | pd.DataFrame | None, folder: Path = Path()) -> list[Path]:
    """Return the tables that these aircraft and cameras are read from, and those that a team's cells name.

    The `folder` is where a frame's tables are.
    """
    files = [file for file in map(equipment_file, names) if file]
    return files if team is None else files + equipment_files(team, folder)
