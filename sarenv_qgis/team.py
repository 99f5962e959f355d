"""The dock's team as a mission, and as the parameters of an algorithm."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from ..core.flight.mission import Mission
from ..core.values.aircraft import as_aircraft
from ..core.values.errors import InputError
from ..core.values.feedback import SILENT, Feedback
from ..core.values.parameters.kinds import as_default
from ..core.workflows.missions import mission_of
from ..processing_provider.parameters.per_drone import FILE_KEYS, each_key
from ..processing_provider.resources import tr
from .state import MISSION_PARAMETERS, State


def mission_from(state: State, feedback: Feedback = SILENT) -> Mission:
    mission = mission_of(_values(state), feedback)
    if mission.aircraft is not None and math.isinf(mission.usable_s(0)):
        raise _no_battery()
    # The dock's layers record a budget with this reserve taken off, so it is not one that overrules them.
    return replace(mission, reserve_percent=as_default(mission.reserve_percent))


def mission_arguments(state: State) -> dict[str, Any]:
    """Without launch points that differ, which an algorithm takes only as a layer."""
    values = _values(state)
    if isinstance(launch := values.pop("launch"), str):
        values["launch_text"] = launch
    if values.get("reserve_percent") == MISSION_PARAMETERS["reserve_percent"].default:
        del values["reserve_percent"]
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
    for key, noun in (("aircraft", tr("an aircraft")), ("camera", tr("a camera"))):
        if None in of_each[key] and any(of_each[key]):
            raise InputError(tr("Only some drones have {}. On the page Team, give one to all or to none.").format(noun))
    if any(of_each["launch"]):
        of_each["launch"] = [launch or state.built.get("ipp", state.ipp) for launch in of_each["launch"]]
    if state.own and state.counts("battery_min"):
        of_each["battery_min"] = [drone["battery_min"] or _own_battery_min(drone["aircraft"]) for drone in team]

    values = {key: getattr(state, key) for key in MISSION_PARAMETERS}
    for key, listed in of_each.items():
        values[key] = listed if len(set(listed)) > 1 else (listed[0] or None)
    return {key: value for key, value in values.items() if state.counts(key)}


def _own_battery_min(aircraft: str) -> float:
    minutes = as_aircraft(mission_of({"aircraft": aircraft}, SILENT).value_for("aircraft", 0)).battery_min
    if minutes is None:
        raise _no_battery()
    return minutes


def _no_battery() -> InputError:
    return InputError(tr("The aircraft's battery is not known. Type its minutes on the page Team."))
