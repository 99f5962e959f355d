"""Teams that are kept in QGIS's settings for the next call-out. Their launch points and zones are not."""

from __future__ import annotations

import json
from typing import Any

from qgis.core import QgsSettings

from .state import FORMAT_VERSION, MISSION_PARAMETERS, State, team_from_version_2

_SETTING = "qsarenv/teams"
_KEYS = tuple(key for key in MISSION_PARAMETERS if key != "launch")


def names() -> list[str]:
    return sorted(_all(), key=str.casefold)


def team_of(state: State) -> dict[str, Any]:
    """What would be saved. Drones that differ only in their launch points are alike."""
    team = [{key: value for key, value in drone.items() if key != "launch"} for drone in state.team()]
    is_alike = all(drone == team[0] for drone in team)
    return state.values(_KEYS) | team[0] | {"own": [] if is_alike else team}


def name_of(state: State) -> str | None:
    """That of a saved team which is the state's."""
    return next((name for name, team in _all().items() if team == team_of(state)), None)


def changes_for(name: str, state: State) -> dict[str, Any]:
    """What makes it the state's team. Launch points that are set stay."""
    team = _all()[name]
    changes = {key: team[key] for key in _KEYS}
    launches = [drone["launch"] for drone in state.team()]
    own = team["own"]
    if not own and len(set(launches)) > 1:
        own = [{key: changes[key] for key in ("aircraft", "camera", "battery_min")}] * changes["drones"]
    own = [drone | {"launch": launches[min(place, len(launches) - 1)]} for place, drone in enumerate(own)]
    return changes | {"own": own, "launch": launches[0]}


def save(name: str, state: State) -> None:
    _store(_all() | {name: team_of(state)})


def forget(name: str) -> None:
    _store({other: team for other, team in _all().items() if other != name})


def _all() -> dict[str, dict[str, Any]]:
    stored = dict(json.loads(QgsSettings().value(_SETTING, "{}")))
    teams = {name: team if "format_version" in team else team_from_version_2(team) for name, team in stored.items()}
    usual = team_of(State())
    return {name: {key: team.get(key, value) for key, value in usual.items()} for name, team in teams.items()}


def _store(teams: dict[str, dict[str, Any]]) -> None:
    QgsSettings().setValue(
        _SETTING, json.dumps({name: team | {"format_version": FORMAT_VERSION} for name, team in teams.items()})
    )
