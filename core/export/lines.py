"""Turn a plan or a path layer into the lines that an export flies, with their drones, launch points and heights."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import geopandas as gpd
import numpy as np

from ..flight.airspace import launch_position
from ..flight.checking import violation_of
from ..flight.clocks import HOME_M
from ..flight.layers.plan_fields import BUDGET, LOG_FIELDS, RESERVE, SETTINGS
from ..flight.layers.plan_from_paths import plan_from_paths
from ..flight.mission import Mission
from ..flight.plan import Plan, lines_of
from ..flight.resolving import Settings, impossibilities, resolved, usable_s
from ..flight.resource import Flight, Resource
from ..flight.schedule import staggered
from ..flight.violations import refuse
from ..flight.zone_layers import as_zones
from ..geo.arrays import Floats
from ..geo.projection import to_xy
from ..geo.shapes import Polygons
from ..landscape.landscape import Landscape
from ..values.aircraft import FIGURES, IDEAL, RATINGS, USUAL_AIRCRAFT, Aircraft, find_preset, is_ideal
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from ..values.lists import first_few
from ..values.position import is_auto
from .dji_models import FLY_MODEL, other_format
from .own_heights import OwnHeights, own_heights_of
from .settings import ExportSettings

SHORTEST_M = 1.0
"""A shorter sortie goes nowhere, and gets no file."""

_RECORDING_FIELDS = [f"{prefix}{name}" for name in (*LOG_FIELDS, "height_m") for prefix in ("", "ogr_")]
_MARGIN = "no_fly_margin_m"
_KEPT_SETTINGS = (*SETTINGS, _MARGIN, RESERVE)


@dataclass(frozen=True, kw_only=True, eq=False)
class Line:
    """A line is a planned flight on its way to export, with any `heights` of its own and any other `launch` point.

    The launch point is its file's own, unless it `is_launch_given`. The line `is_left_out` if it is walked and the
    format is for aircraft. It gets no file either if it is exported by `other_settings` than its teammates', or
    unless it `is_wanted`. It still takes its turn in the air then.
    """

    flight: Flight
    heights: OwnHeights | None = None
    launch: Floats | None = None
    is_launch_given: bool = False
    is_left_out: bool = False
    other_settings: ExportSettings | None = None
    is_wanted: bool = True

    @property
    def xy(self) -> Floats:
        """Return the route, beginning with any way to it from the launch point."""
        if self.launch is None or math.dist(self.launch, self.flight.xy[0]) < HOME_M:
            return self.flight.xy
        return np.vstack([self.launch, self.flight.xy])


def plan_to_export(
    paths: Plan | gpd.GeoDataFrame,
    mission: Mission,
    no_fly: Polygons,
    level: Landscape,
    settings: ExportSettings,
    feedback: Feedback,
) -> Plan:
    """Return the plan with the settings that the mission overrules, and with the given zones beside its own.

    A layer is read over level ground. Its logs and mission files count as plain lines, since they are to be flown anew.
    """
    aircraft = FLY_MODEL if settings.format == "djifly" else USUAL_AIRCRAFT
    lines = paths.decided() if isinstance(paths, Plan) else paths.drop(columns=_RECORDING_FIELDS, errors="ignore")
    plan = _plan_with_recorded_aircraft(lines, level, mission, aircraft, feedback)

    if settings.limits.is_for_aircraft:
        plan = _with_real_aircraft(plan, mission, aircraft, level, feedback)
        _check_own_aircraft(plan, mission)
    if no_fly is not None:
        with blaming("no_fly"):
            plan = plan.with_zones(as_zones(no_fly, plan.crs, lines_of(plan.flights), feedback), level)
    if plan.lacks_zones and settings.limits.is_for_aircraft:
        raise InputError(
            "The paths were planned around no-fly zones that their file does not hold, so the files cannot be kept out "
            "of them. Give the zones, or export the plan from a GeoPackage, which keeps them.",
            "no_fly",
        )
    return plan


def _plan_with_recorded_aircraft(
    paths: Plan | gpd.GeoDataFrame, level: Landscape, mission: Mission, aircraft: str, feedback: Feedback
) -> Plan:
    """Return the paths as a plan, in which `aircraft` flies the lines that record none.

    If the mission gives the paper's drone, that stands in only for such lines. It never takes the place of a real
    aircraft, whose battery and limits would be lost.
    """
    default = None if aircraft == USUAL_AIRCRAFT else aircraft
    stand_ins = [IDEAL if is_ideal(mission.value_for("aircraft", at)) else default for at in mission.distinct_indices]
    usual = Mission(aircraft=stand_ins) if any(stand_ins) else None  # type: ignore[arg-type]
    if IDEAL not in stand_ins:
        return plan_from_paths(paths, level, mission, feedback, usual=usual)

    plan = plan_from_paths(paths, level, _without_ideal(mission), feedback, usual=usual)
    given = mission.given_to(plan.by_drone)
    kept = [each.aircraft for each in plan.drones if each.aircraft and is_ideal(given[each.name].get("aircraft"))]
    if kept:
        feedback.warn(
            f"The paper's drone, {IDEAL}, is given, but the paths are for the {' and the '.join(dict.fromkeys(kept))}. "
            "The files keep to that aircraft, with its battery and its limits."
        )
    return plan


def _without_ideal(mission: Mission) -> Mission:
    """Return the mission in which no aircraft is given to those drones that were given the paper's."""
    listed = mission.aircraft if isinstance(mission.aircraft, tuple) else [mission.aircraft]
    changes: dict[str, Any] = {"aircraft": [None if is_ideal(each) else each for each in listed]}
    if mission.team is not None:
        changes["team"] = [{**row, "aircraft": None} if is_ideal(row.get("aircraft")) else row for row in mission.team]
    return replace(mission, **changes)


def lines_to_export(
    plan: Plan,
    paths: Plan | gpd.GeoDataFrame,
    mission: Mission,
    settings: ExportSettings,
    teammates: Mapping[str, ExportSettings],
    feedback: Feedback,
) -> list[Line]:
    """Return a line for each flight of the plan that was made of these `paths`.

    Only a layer's lines can have heights of their own. An altitude that is given for their drone overrules those.
    The `teammates` get their files from another export, by these settings.
    """
    given = mission.given_to(plan.by_drone)
    launches = _given_launches(plan, mission, feedback)
    keeps_heights = {
        drone.name for drone in plan.drones if "altitude_m" not in given[drone.name] and not drone.is_on_foot
    }
    heights = own_heights_of(paths, plan.crs) if keeps_heights and not isinstance(paths, Plan) else {}

    lines = []
    for flight, number in zip(plan.flights, plan.sortie_numbers, strict=True):
        drone = flight.resource
        if drone.is_on_foot and settings.limits.is_for_aircraft:
            lines.append(Line(flight=flight, is_left_out=True))
            continue
        own = heights[flight.row].pop(0) if drone.name in keeps_heights and heights.get(flight.row) else None
        launch = launches.get(drone.name)
        if launch is None and own is not None and settings.limits.is_for_aircraft:
            launch = own.home
        lines.append(Line(flight=flight, heights=own, launch=launch, is_launch_given=drone.name in launches))

        if flight.length_m < SHORTEST_M:
            feedback.warn(f"Sortie {number} of drone {drone.name} goes nowhere, and gets no file.")
        if "altitude_m" in drone.assumed and own is None and not drone.is_on_foot:
            feedback.warn(f"A path records no altitude, so {drone.altitude_m:g} m is used. Give one to change that.")
        if "speed_mps" in drone.assumed:
            feedback.warn(f"A path records no speed, so {drone.speed_mps:g} m/s is used. Give one to change that.")
    if teammates:
        return [replace(line, other_settings=teammates.get(line.flight.resource.name)) for line in lines]
    _check_something_is_left(plan, lines, settings, feedback)
    return _with_other_formats(lines, settings, feedback)


def with_wanted(
    lines: list[Line], plan: Plan, only: Collection[tuple[str, int]] | None, feedback: Feedback
) -> list[Line]:
    """Return the lines, of which those are wanted that have not begun. `only` narrows them by drone and number."""
    begun = sum(line.flight.has_begun for line in lines)
    if begun == len(lines):
        raise InputError("Every sortie is under way or over, so none needs a file. Plan what is left first.")
    if begun and only is None:
        feedback.info(f"Sorties that are under way or over get no files: {begun:,} of {len(lines):,}.")
    return [
        replace(line, is_wanted=not line.flight.has_begun and (only is None or (drone.name, number) in only))
        for line, drone, number in zip(lines, plan.drones, plan.sortie_numbers, strict=True)
    ]


def _with_other_formats(lines: list[Line], settings: ExportSettings, feedback: Feedback) -> list[Line]:
    """Return the lines with the format of each aircraft that the app does not fly, if it flies any of the others."""
    formats = {line: other_format(line.flight.resource.aircraft, settings.format) for line in lines}
    to_fly = [each for each in lines if not (each.is_left_out or each.flight.has_begun)]
    to_fly = [each for each in to_fly if each.flight.length_m >= SHORTEST_M]
    if all(formats[line] for line in to_fly):
        formats |= dict.fromkeys(to_fly)
    for name, format in {line.flight.resource.name: formats[line] for line in to_fly if formats[line]}.items():
        feedback.warn(
            f"Drone {name} gets no files, since its aircraft needs another app. Export the same plan in the format "
            f"{format} too, into another folder."
        )
    return [
        line if format is None else replace(line, other_settings=settings.for_format(format))
        for line, format in formats.items()
    ]


def _given_launches(plan: Plan, mission: Mission, feedback: Feedback) -> dict[str, Floats]:
    """Return the x and y of the launch point of each drone that is given one."""
    if mission.team is None and len(mission.launches) > 1:
        mission = replace(mission, drones=len(plan.by_drone))  # which refuses another number of launch points
    places = {name: given["launch"] for name, given in mission.given_to(plan.by_drone).items() if "launch" in given}
    places = {name: place for name, place in places.items() if not is_auto(place)}
    points = {place: to_xy(launch_position(place, feedback), plan.crs) for place in dict.fromkeys(places.values())}
    return {name: np.array(points[place]) for name, place in places.items()}


def _check_something_is_left(plan: Plan, lines: list[Line], settings: ExportSettings, feedback: Feedback) -> None:
    """Refuse an export that would have no files, and else name the teams on foot that it leaves out."""
    moving = [index for index, line in enumerate(lines) if line.flight.length_m >= SHORTEST_M]
    if not moving:
        raise InputError("No path is longer than a metre. Choose another layer.")
    walked = [index for index in moving if lines[index].is_left_out]
    if walked == moving:
        summary, fix = "is that of a team on foot", "Use the format gpx or kml."
        refuse([violation_of(plan, index, "aircraft", summary, fix, parameter="format") for index in walked])
    if names := list(dict.fromkeys(plan.flights[index].resource.name for index in walked)):
        listed = first_few(names)
        feedback.warn(
            f"The format {settings.format} is for aircraft, so the teams on foot ({listed}) get no files. Export their "
            "routes as GPX or KML."
        )


def _check_own_aircraft(plan: Plan, mission: Mission) -> None:
    """Refuse what an aircraft from the user's table cannot do. `check` knows the limits of the presets only."""
    given = mission.given_to(plan.by_drone)
    for drone in plan.drones:
        if drone.is_aircraft and isinstance(aircraft := given[drone.name].get("aircraft"), Aircraft):
            for error in impossibilities(aircraft, vars(drone)):
                raise error


def _with_real_aircraft(plan: Plan, mission: Mission, aircraft: str, level: Landscape, feedback: Feedback) -> Plan:
    """Return the plan with this aircraft in place of the paper's drone, which cannot fly a file."""
    if all(drone.is_aircraft or drone.is_on_foot for drone in plan.drones):
        return plan
    feedback.warn(
        f"The paper's drone, ideal, cannot fly a file, so its paths are timed and checked as the {aircraft}. Give "
        "the aircraft if another will fly them."
    )
    given = mission.given_to(plan.by_drone)
    drones = []
    for drone in plan.drones:
        is_real = drone.is_aircraft or drone.is_on_foot
        drones.append(drone if is_real else _overruled(drone, given[drone.name] | {"aircraft": aircraft}))
    return _flown_by(plan, drones, level)


def _settings_of(drone: Resource) -> dict[str, Any]:
    """Return the settings that were decided for a drone, in the form that `resolved` takes."""
    values = {name: getattr(drone, name) for name in _KEPT_SETTINGS if name not in drone.assumed}
    values = {name: value for name, value in values.items() if value is not None}
    values["aircraft"] = IDEAL
    if drone.aircraft is not None:
        figures = {name: getattr(drone, name) for name in (*FIGURES, *RATINGS)}
        values["aircraft"] = find_preset(drone.aircraft) or Aircraft(name=drone.aircraft, **figures)
    if math.isfinite(drone.battery_s):
        values[BUDGET] = drone.battery_s / 60
        values["battery_min"] = values[BUDGET] / (1 - drone.reserve_percent / 100)
    return values


def _overruled(drone: Resource, given: Settings) -> Resource:
    """Return the drone with the given settings in place of its own. Its budget stays the same time at another speed."""
    settings = resolved(given, _settings_of(drone))
    aircraft: Aircraft | None = settings["aircraft"]
    values = {name: settings[name] for name in _KEPT_SETTINGS}
    values["aircraft"] = None if aircraft is None else aircraft.name
    battery_s = math.inf if aircraft is None else usable_s(settings)
    if math.isclose(battery_s, drone.battery_s) and all(getattr(drone, name) == values[name] for name in values):
        return drone
    budget_s = drone.budget_s if aircraft is None else battery_s
    return replace(drone, **values, battery_s=battery_s, budget_m=budget_s * settings["speed_mps"])


def _flown_by(plan: Plan, drones: list[Resource], level: Landscape) -> Plan:
    """Return the plan with this drone on each of its flights. If any differs, they are timed and scheduled again.

    No flight starts earlier than it was planned to.
    """
    is_unchanged = drones == plan.drones
    flights = [replace(flight, resource=drone) for flight, drone in zip(plan.flights, drones, strict=True)]
    names = {old.name: new.name for old, new in zip(plan.drones, drones, strict=True)}
    launches = {names[name]: xy for name, xy in plan.launches.items() if name in names}
    plan = replace(plan, flights=tuple(flights), launches=launches)
    if is_unchanged:
        return plan

    plan = plan.with_zones_over(level)
    timed: list[Flight] = []
    for own in plan.by_drone.values():
        ready_s = 0.0
        for flight in own:
            start_s = flight.start_s if flight.has_begun else max(flight.start_s, ready_s)
            again = flight.resource.fly(flight.as_planned.xy, level, start_s, plan.zones)
            again = again.with_state_of(flight)
            timed.append(replace(again, row=flight.row, earliest_s=start_s))
            ready_s = again.end_s + flight.resource.turnaround_s
    return replace(plan, flights=staggered(timed))
