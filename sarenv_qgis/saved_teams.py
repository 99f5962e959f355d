"""Teams are kept in QGIS's settings for the next call-out, without their launch points and zones."""

from __future__ import annotations

import json
from typing import Any

from qgis.core import QgsSettings

from ..core.jobs.live_team import TeamForm
from .state import FORMAT_VERSION, State, team_changes, team_from_version_2

_SETTING = "qsarenv/teams"


def names() -> list[str]:
    return sorted(_all(), key=str.casefold)


def name_of(team: TeamForm) -> str | None:
    """Return the name under which a team is saved, if it is."""
    kept = team.without_launches()
    return next((name for name, saved in _all().items() if saved == kept), None)


def changes_for(name: str, state: State) -> dict[str, Any]:
    """Return the changes that make a saved team the state's. Launch points that are set stay."""
    return team_changes(_all()[name].with_launches_of(state.team))


def save(name: str, team: TeamForm) -> None:
    _store(_all() | {name: team.without_launches()})


def forget(name: str) -> None:
    _store({other: team for other, team in _all().items() if other != name})


def _all() -> dict[str, TeamForm]:
    stored = dict(json.loads(QgsSettings().value(_SETTING, "{}")))
    teams = {name: team if "format_version" in team else team_from_version_2(team) for name, team in stored.items()}
    return {name: State.of(team).team.without_launches() for name, team in teams.items()}


def _store(teams: dict[str, TeamForm]) -> None:
    stored = {name: team_changes(team) | {"format_version": FORMAT_VERSION} for name, team in teams.items()}
    QgsSettings().setValue(_SETTING, json.dumps(stored))
