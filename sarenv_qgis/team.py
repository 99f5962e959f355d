"""The dock's team as a mission, and as the parameters of an algorithm."""

from __future__ import annotations

import math
from typing import Any

from ..core.flight.team import Team
from ..core.jobs.missions import mission_of
from ..core.values.aircraft import Aircraft, as_aircraft, is_ideal
from ..core.values.errors import InputError
from ..core.values.feedback import SILENT, Feedback
from ..processing_provider.parameters.per_drone import FILE_KEYS, each_key
from ..processing_provider.resources import tr
from .state import MISSION_PARAMETERS, State


def mission_from(state: State, feedback: Feedback = SILENT) -> Team:
    team = Team.of(mission_of(_values(state), feedback))
    if team.has_aircraft and math.isinf(team.usable_s(0)):
        raise _no_battery()
    return team


def mission_arguments(state: State) -> dict[str, Any]:
    """Without launch points that differ, which an algorithm takes only as a layer."""
    values = _values(state)
    if isinstance(launch := values.pop("launch"), str):
        values["launch_text"] = launch
    arguments = {}
    for key, value in values.items():
        if isinstance(value, list):
            arguments[each_key(key)] = "; ".join(map(str, value))
        elif key in FILE_KEYS and "|" in (value or ""):
            arguments[FILE_KEYS[key]] = value
        else:
            arguments[key.upper()] = value
    return arguments


def _values(state: State) -> dict[str, Any]:
    """By the table's keys, in users' units. What differs between the drones is a list."""
    team = state.team()
    of_each = {key: [drone[key] for drone in team] for key in team[0]}
    if len(set(map(is_ideal, of_each["aircraft"]))) > 1:
        raise InputError(tr("Only some drones are the paper's. On the page Team, choose that for all or for none."))
    if any(of_each["camera"]) and None in map(camera_of, team):
        raise InputError(tr("Only some drones have a camera. On the page Team, give one to all or to none."))
    if any(of_each["launch"]):
        of_each["launch"] = [launch or state.built.get("ipp", state.ipp) for launch in of_each["launch"]]
    if any(of_each["camera"]):
        of_each["camera"] = [camera_of(drone) for drone in team]
    if state.own and state.counts("battery_min"):
        of_each["battery_min"] = [drone["battery_min"] or _own_battery_min(drone["aircraft"]) for drone in team]

    values = {key: getattr(state, key) for key in MISSION_PARAMETERS}
    for key, listed in of_each.items():
        values[key] = listed if len(set(listed)) > 1 else (listed[0] or None)
    return {key: value for key, value in values.items() if state.counts(key)}


def camera_of(drone: dict[str, Any]) -> str | None:
    """Return the camera that is chosen for one of the state's drones, or else its aircraft's own, if it has one."""
    if drone["camera"] is not None or is_ideal(drone["aircraft"]):
        return drone["camera"] and str(drone["camera"])
    return str(_aircraft(drone["aircraft"]).camera)


def _aircraft(choice: str) -> Aircraft:
    return as_aircraft(mission_of({"aircraft": choice}, SILENT).aircraft)


def _own_battery_min(aircraft: str) -> float:
    minutes = _aircraft(aircraft).battery_min
    if minutes is None:
        raise _no_battery()
    return minutes


def _no_battery() -> InputError:
    return InputError(tr("The aircraft's battery is not known. Type its minutes on the page Team."))
