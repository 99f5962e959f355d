"""From a path layer to the lines that an export flies: their aircraft, launch points, zones and heights."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import geopandas as gpd
import numpy as np

from ..export.dji_models import FLY_MODEL
from ..export.mission_files import SHORTEST_M, Line
from ..export.own_heights import own_heights_of
from ..export.settings import ExportSettings
from ..flight.airspace import positions_at_launch
from ..flight.layers.plan_fields import LOG_FIELDS
from ..flight.layers.plan_from_layer import plan_from_layer
from ..flight.mission import Mission
from ..flight.plan import Plan, lines_of
from ..flight.resolving import impossibilities
from ..flight.resource import Flight
from ..flight.zone_layers import as_zones
from ..geo.polygons import Polygons
from ..geo.projection import to_xy
from ..landscape.landscape import Landscape
from ..values.aircraft import USUAL_AIRCRAFT, Aircraft
from ..values.errors import InputError, blaming
from ..values.feedback import SILENT, Feedback
from .missions import mission_of

_OF_A_RECORDING = [f"{prefix}{name}" for name in (*LOG_FIELDS, "height_m") for prefix in ("", "ogr_")]


def plan_to_export(
    paths: gpd.GeoDataFrame,
    given: Mapping[str, Any],
    no_fly: Polygons,
    level: Landscape,
    settings: ExportSettings,
    feedback: Feedback,
) -> Plan:
    """Return the paths' plan over level ground, with the zones that are given beside its own.

    Logs and mission files are read as plain lines, since they are to be flown anew.
    """
    mission = mission_of({key: value for key, value in given.items() if key != "launch"}, feedback)
    lines = paths.drop(columns=_OF_A_RECORDING, errors="ignore")
    aircraft = FLY_MODEL if settings.format == "djifly" else USUAL_AIRCRAFT
    usual = Mission(aircraft=aircraft) if aircraft != USUAL_AIRCRAFT else None
    plan = plan_from_layer(lines, level, mission, feedback, usual=usual)
    if settings.limits.is_for_aircraft and any(map(_is_ideal, plan.flights)):
        feedback.warn(
            f"The paper's drone, ideal, cannot fly a file, so its paths are timed and checked as the {aircraft}. Give "
            "the aircraft if another will fly them."
        )
        real = plan_from_layer(lines, level, replace(mission, aircraft=aircraft), SILENT)
        pairs = zip(plan.flights, real.flights, strict=True)
        plan = replace(plan, flights=tuple(new if _is_ideal(old) else old for old, new in pairs))

    if settings.limits.is_for_aircraft:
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


def lines_to_export(
    plan: Plan, paths: gpd.GeoDataFrame, given: Mapping[str, Any], settings: ExportSettings, feedback: Feedback
) -> list[Line]:
    """Return a line for each of the plan's flights. An altitude that is given overrules a file's own heights."""
    positions = positions_at_launch(Mission(drones=len(plan.by_drone), launch=given.get("launch")), feedback)
    launches = [np.array(to_xy(position, plan.crs)) for position in positions]
    heights = {} if given.get("altitude_m") is not None else own_heights_of(paths, plan.crs)

    lines = []
    for flight, owner, number in zip(plan.flights, plan.owners, plan.sortie_numbers, strict=True):
        own = heights[flight.row].pop(0) if heights.get(flight.row) else None
        launch = launches[owner % len(launches)] if launches else None
        if launch is None and own is not None and settings.limits.is_for_aircraft:
            launch = own.home
        lines.append(Line(flight=flight, heights=own, launch=launch))

        drone = flight.resource
        if flight.length_m < SHORTEST_M:
            feedback.warn(f"Sortie {number} of drone {drone.name} goes nowhere, and gets no file.")
        if "altitude_m" in drone.assumed and own is None:
            feedback.warn(f"A path records no altitude, so {drone.altitude_m:g} m is used. Give one to change that.")
        if "speed_mps" in drone.assumed:
            feedback.warn(f"A path records no speed, so {drone.speed_mps:g} m/s is used. Give one to change that.")
    if all(flight.length_m < SHORTEST_M for flight in plan.flights):
        raise InputError("No path is longer than a metre. Choose another layer.")
    return lines


def _check_own_aircraft(plan: Plan, mission: Mission) -> None:
    """Refuse what an aircraft from the user's table cannot do. `check` knows the limits of the presets only."""
    for flight, owner in zip(plan.flights, plan.owners.tolist(), strict=True):
        if isinstance(aircraft := mission.value_for("aircraft", owner), Aircraft):
            for error in impossibilities(aircraft, vars(flight.resource)):
                raise error


def _is_ideal(flight: Flight) -> bool:
    """Return whether the paper's drone flies it."""
    return not flight.resource.is_aircraft and not flight.resource.is_on_foot
