"""A mission's parameters as each step and the dock take them, and the way from their values to `Mission`'s fields."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..checks import check_keys
from ..vocabulary import AUTO_ALTITUDE
from .drone import DroneSettings, UsualPod
from .fields import parameters_of
from .kinds import Choice, DefaultChoice, Number, Parameter, Point
from .team import TeamSettings

_BY_FIELD = parameters_of(TeamSettings)
_FIRST = ("drones", "budget_km", "battery_min", "reserve_percent")
_ALL = sorted(_BY_FIELD.values(), key=lambda each: each.key not in _FIRST)
_USUAL_POD = UsualPod(0.8)
_POD_TO_PLAN_WITH = _BY_FIELD["pod"].but(
    help="The chance that one pass detects a person in view. Below 1, optimised may fly a spot again.",
    default=None,
    if_empty="the camera's, or else 1",
    advanced=True,
    command={},
    dock=None,
)
_OF_AN_AIRCRAFT = ("corners", "separation_m", "vertical_separation_m")

OF_A_SENSOR = ("camera", "altitude_m", "fov_deg", "speed_mps", "pod", "sweep_width_m")
"""The settings that decide what a search saw."""

USER_NAMES = {name: parameter.key for name, parameter in _BY_FIELD.items() if name != parameter.key}
"""What dialogs and commands call the fields that they give in other units."""

PLANNED_SETTINGS = tuple(name for name, each in parameters_of(DroneSettings).items() if "plan" in each.steps)
"""The drone's settings that a plan is made with."""


def mission_parameters(step: str) -> list[Parameter]:
    """What the command and the algorithms of one of `STEPS` take, or of "coverage", which needs only the sensor."""
    if step == "coverage":
        return [each for each in mission_parameters("score") if each.key in OF_A_SENSOR]
    parameters = [parameter for parameter in _ALL if step in parameter.steps]
    if step == "plan":
        return [*(_or_auto(each) if each.key == "altitude_m" else each for each in parameters), _POD_TO_PLAN_WITH]
    if step == "export":
        return [_as_planned(parameter) for parameter in parameters]
    if step in ("score", "update"):
        parameters = [_as_recorded(parameter) for parameter in parameters]
    if step == "update":
        return [_always_given(parameter) if parameter.key == "pod" else parameter for parameter in parameters]
    return parameters


def dock_parameters() -> list[Parameter]:
    """What the dock shows, saves and plans with."""
    return [parameter.in_dock() for parameter in mission_parameters("plan") if parameter.dock is not None]


def mission_fields(given: Mapping[str, Any]) -> dict[str, Any]:
    """Users' values as `Mission`'s fields, in core's units. None is no value, and an unknown key is refused."""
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


def _or_auto(altitude: Parameter) -> Parameter:
    help = f"{altitude.help} With {AUTO_ALTITUDE}, it is chosen for each drone, under the ceiling."
    return altitude.but_as_option(word=AUTO_ALTITUDE, metavar=f"X|{AUTO_ALTITUDE}", help=help)


def _as_planned(parameter: Parameter) -> Parameter:
    """An export changes only what the user gives."""
    if isinstance(parameter, Point):
        help = "Where the drones take off, and what heights count from."
        return parameter.but(help=help, if_empty="each path's first vertex")
    if parameter.key == "aircraft":
        help = "Its battery is checked, and the format wpml names it. Without one, wpml is written for the M3E."
        return parameter.but(help=help, default=DefaultChoice("M3E"), if_empty="as the paths record it")
    if parameter.key == "camera":
        return parameter.but(help="Its picture sets the distance between photos.", if_empty="as the paths record it")
    if isinstance(parameter, Number | Choice):
        if_empty = "as the paths record it, or else the planners' default"
        return parameter.but(default=None, dialog_default=None, if_empty=if_empty)
    return parameter


def _as_recorded(parameter: Parameter) -> Parameter:
    """What concerns an aircraft is empty until the user gives it, so that it overrules no plan unasked."""
    if parameter.key == "aircraft":
        help = "With one, time counts take-off, climbs, corners, the way home and landing."
        if_empty = "as the paths record it, or else time is length / speed"
        return parameter.but(help=help, dialog_default=None, if_empty=if_empty)
    if parameter.key == "camera":
        return parameter.but(if_empty="as the paths record it, or else a disc with one POD for all ground")
    if parameter.key == "reserve_percent":
        help = "The share of a battery that is not flown. A plan keeps its own unless a battery is given too."
        return _as_planned(parameter).but(help=help)
    if parameter.key in _OF_AN_AIRCRAFT:
        return _as_planned(parameter)
    return parameter


def _always_given(pod: Parameter) -> Parameter:
    """An update takes its POD from the user or from a camera, never from a plan."""
    return pod.but(default=_USUAL_POD, command={"default": None, "if_empty": "the camera's; without one, it is needed"})
