"""The dock's team becomes the parameters of an algorithm's dialog."""

from __future__ import annotations

from typing import Any

from ..core import Team
from ..core.jobs.live_team import MARGIN, save_team
from ..core.values.feedback import SILENT
from ..processing_provider.parameters.per_drone import FILE_KEYS
from .canvas import project_files
from .state import State


def mission_from(state: State) -> Team:
    """Return the state's mission with its defaults filled in."""
    return Team.of(state.team.mission(SILENT))


def mission_arguments(state: State) -> dict[str, Any]:
    """Return the dock's team as an algorithm's parameters. One that they cannot hold goes into a team table."""
    team = state.team
    values = team.values_for_all()
    if team.rows or isinstance(values.get("aircraft"), dict):
        file = project_files.scratch_folder() / "team.csv"
        save_team(team, file, SILENT)
        return {"TEAM": str(file), "RETURN_TO_LAUNCH": state.return_to_launch, MARGIN.upper(): values.get(MARGIN)}
    arguments = {}
    for key, value in values.items():
        if key in FILE_KEYS and "|" in value:
            arguments[FILE_KEYS[key]] = value
        else:
            arguments["LAUNCH_TEXT" if key == "launch" else key.upper()] = value
    return arguments
