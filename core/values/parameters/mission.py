"""A mission's parameters as each step and the dock take them, and the way from their values to `Mission`'s fields."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..checks import check_keys
from .drone import DroneSettings
from .fields import parameters_of
from .kinds import Choice, Number, Parameter, Point
from .team import BATTERY_MIN, RESERVE_PERCENT, TeamSettings

_BY_FIELD = parameters_of(TeamSettings)
_FIRST = ("drones", "budget_km", "battery_min", "reserve_percent")
_ALL = sorted([*_BY_FIELD.values(), BATTERY_MIN, RESERVE_PERCENT], key=lambda each: each.key not in _FIRST)
_USUAL_POD = 0.8

USER_NAMES = {name: parameter.key for name, parameter in _BY_FIELD.items() if name != parameter.key}
"""What dialogs and commands call the fields that they give in other units."""

PLANNED_SETTINGS = tuple(name for name, each in parameters_of(DroneSettings).items() if "plan" in each.steps)
"""The drone's settings that a plan is made with."""


def mission_parameters(step: str) -> list[Parameter]:
    """What the command and the algorithms of one of `STEPS` take."""
    parameters = [parameter for parameter in _ALL if step in parameter.steps]
    if step == "export":
        return [_as_planned(parameter) for parameter in parameters]
    if step == "update":
        return [_always_given(parameter) if parameter.key == "pod" else parameter for parameter in parameters]
    return parameters


def dock_parameters() -> list[Parameter]:
    """What the dock shows, saves and plans with."""
    return [parameter.in_dock() for parameter in mission_parameters("plan") if parameter.dock is not None]


def mission_fields(given: Mapping[str, Any]) -> dict[str, Any]:
    """Users' values as `Mission`'s fields, in core's units. None is no value, and an unknown key is refused.

    The battery's time and the reserve are no fields, and are left out.
    """
    check_keys(given, [parameter.key for parameter in _ALL], "A mission")
    values = {}
    for name, parameter in _BY_FIELD.items():
        value = given.get(parameter.key)
        if value is None:
            continue
        if isinstance(parameter, Number) and parameter.core_unit:
            parameter.check(value, name)
            value = parameter.to_core(value)
        values[name] = value
    return values


def battery_s(given: Mapping[str, Any]) -> float | None:
    """The time that a battery is flown for, if users' values give one."""
    minutes = given.get(BATTERY_MIN.key)
    if minutes is None:
        return None
    reserve_percent = given.get(RESERVE_PERCENT.key, RESERVE_PERCENT.default)
    BATTERY_MIN.check(minutes)
    RESERVE_PERCENT.check(reserve_percent)
    return float(minutes * 60 * (1 - reserve_percent / 100))


def _as_planned(parameter: Parameter) -> Parameter:
    """An export changes only what the user gives."""
    if isinstance(parameter, Point):
        help = "Where the drones take off, and what heights count from."
        return parameter.but(help=help, if_empty="each path's first vertex")
    if isinstance(parameter, Number | Choice):
        if_empty = "as the paths record it, or else the planners' default"
        return parameter.but(default=None, dialog_default=None, if_empty=if_empty)
    return parameter


def _always_given(pod: Parameter) -> Parameter:
    """An update takes its POD from the user, never from a plan."""
    return pod.but(default=_USUAL_POD, command={"default": None, "required": True})
