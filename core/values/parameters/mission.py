"""Deal a mission's parameters out to the steps and the dock, and turn their values into `Mission`'s fields."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..aircraft import IDEAL
from ..checks import check_keys
from ..vocabulary import AUTO_ALTITUDE
from .day import DaySettings
from .fields import parameters_of
from .kinds import Layer, Number, Parameter, Point
from .team import TeamSettings

_BY_FIELD = parameters_of(TeamSettings)
_FIRST = ("drones", "budget_km", "battery_min", "reserve_percent")
_ALL = sorted(_BY_FIELD.values(), key=lambda each: each.key not in _FIRST)
_RECORDED = {parameter.key for name, parameter in _BY_FIELD.items() if getattr(TeamSettings, name) is None}
_RECORDED -= {"drones", "launch", "budget_km"}

_TIME = ("start", "time_zone")
_OF_THE_WHOLE_TEAM: tuple[str, ...] = ("drones", "auto_altitude", "return_to_launch", "overlap", "horizon_s", "wind")
_OF_THE_WHOLE_TEAM += (*parameters_of(DaySettings), *_TIME)

COLUMNS = {name: parameter for name, parameter in _BY_FIELD.items() if name not in _OF_THE_WHOLE_TEAM}
"""A team table has a column for each parameter that does not concern the whole team. The keys are their fields."""

TEAM = Layer(
    key="team",
    title="Team table",
    help="A row for each drone, team on foot or dog, with its name and whatever is its own, such as aircraft, camera, "
    "altitude_m, speed_mps, batteries or launch. A layer's points are the launch points. An empty cell takes the value "
    "that is given for all. Paths find their rows by their field drone.",
    holds="points",
    may_be_table=True,
    dock=None,
)
"""Every step takes a team table but the benchmark, which varies the number of drones."""

OF_A_SENSOR = ("team", "aircraft", "camera", "altitude_m", "fov_deg", "speed_mps", "pod", "sweep_width_m")
"""These settings decide what a search saw."""

_ONLY_FOR_ROUTES = ("auto_altitude", "turnaround_min", "overlap", "horizon_min")
_NOT_TAKEN = {
    "fleet": ("drones", "sorties", "horizon_min"),
    "reach": (*_ONLY_FOR_ROUTES, *_TIME),
    "sites": (*_ONLY_FOR_ROUTES, "launch"),
}
_OF_A_NEW_PLAN = ("drones", "sorties", "auto_altitude", "turnaround_min")

USER_NAMES = {name: parameter.key for name, parameter in _BY_FIELD.items() if name != parameter.key}
"""Dialogs and commands have these names for the fields that they give in other units."""


def mission_parameters(step: str) -> list[Parameter]:
    """Return what a step takes: one of `STEPS`, or assign, compare, replan, coverage, sites, reach or fleet.

    A parameter has no default there if the paths or the aircraft may decide it, so that only what is typed is given.
    """
    if step == "assign":
        team = TEAM.replace(
            help="A row for each team, with its name, its kind (foot or dog), and any searchers, sweep_width_m, "
            "speed_mps, call_sign and radio_channel. Drones may stand beside them."
        )
        start = _BY_FIELD["start"].replace(help="When the teams leave the road. In the dark, searchers see less.")
        return [team, start, _BY_FIELD["time_zone"]]
    if step == "coverage":
        return [each for each in mission_parameters("update") if each.key in (*OF_A_SENSOR, *_TIME)]
    if step in _NOT_TAKEN:
        return [each for each in mission_parameters("plan") if each.key not in _NOT_TAKEN[step]]
    if step == "replan":
        return [_for_replanning(each) for each in mission_parameters("compare") if each.key not in _OF_A_NEW_PLAN]
    if step == "compare":
        return [_left_empty(each) if each.key in _RECORDED else each for each in mission_parameters("plan")]
    parameters = [each.replace(default=None) if each.if_empty else each for each in _ALL if step in each.steps]
    if step == "plan":
        return [TEAM, *(_or_auto(each) if each.key == "altitude_m" else each for each in parameters)]
    if step == "benchmark":
        return [each.replace(if_empty=IDEAL) if each.key == "aircraft" else each for each in parameters]
    return [TEAM, *(_for_paths(each, step) for each in parameters)]


def dock_parameters() -> list[Parameter]:
    """Return what the dock shows, saves and plans with. Its list of aircraft has no empty entry."""
    parameters = (_BY_FIELD[each.key] if each.key == "aircraft" else each for each in mission_parameters("plan"))
    return [parameter.in_dock() for parameter in parameters if parameter.dock is not None]


def mission_fields(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return users' values as `Mission`'s fields, in core's units. None is no value, and an unknown key is refused."""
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
    return altitude.replace_in_command(word=AUTO_ALTITUDE, metavar=f"X|{AUTO_ALTITUDE}", help=help)


def _left_empty(parameter: Parameter) -> Parameter:
    """Return the parameter without its default, which its help then states."""
    if parameter.default is None:
        return parameter
    usual = f"{parameter.default:g}{parameter.suffix}" if isinstance(parameter, Number) else parameter.default
    return parameter.replace(default=None, if_empty=usual)


def _for_replanning(parameter: Parameter) -> Parameter:
    """Return the parameter as a step takes it that changes a plan. What is left empty stays as it was."""
    if parameter.key == "altitude_m":
        parameter = _left_empty(_BY_FIELD["altitude_m"])
    if parameter.key == "launch":
        parameter = parameter.replace(help="Where the new sorties take off.", command={})
    if parameter.key == "start":
        return parameter.replace(help="When the plan began, if it does not record that.", if_empty="the plan's own")
    is_recorded = parameter.key in (*_RECORDED, "launch") and parameter.key != "time_zone"
    return parameter.replace(if_empty="as the plan records it") if is_recorded else parameter


def _for_paths(parameter: Parameter, step: str) -> Parameter:
    """Return the parameter as a step takes it whose paths may record their own value."""
    if isinstance(parameter, Point):
        help = "Where the drones take off, and what heights count from."
        return parameter.replace(help=help, if_empty="each path's first vertex")
    if parameter.key not in _RECORDED:
        return parameter
    if step == "update" and parameter.key == "aircraft":
        help = "What was flown, with its own camera. Unless the paths record one, give this, a camera or a POD."
        return parameter.replace(help=help, if_empty="as the paths record it")
    if step == "update" and parameter.key == "pod":
        return parameter.replace(if_empty="as the paths record it, or else the camera's")
    empty = _left_empty(parameter)
    return empty.replace(if_empty=", or else ".join(filter(None, ["as the paths record it", empty.if_empty])))
