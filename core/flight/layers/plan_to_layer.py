"""Write a plan as a layer that records all of it. `plan_from_layer` is the way back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import datetime
from itertools import groupby
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ...geo.arrays import Floats
from ...geo.projection import to_position
from ...landscape.landscape import Landscape
from ...values.cameras import Camera
from ...values.clock_times import describe_moment, moment_text
from ...values.sortie_states import FLOWN_SHARE, PLANNED, STATE
from ..plan import Plan, lines_of
from ..recorded import Sight
from ..resolving import DEFAULTS
from ..resource import Flight, Resource
from ..zones import NoFlyZones
from .plan_fields import (
    BUDGET,
    ELEVATION,
    HAZARDS,
    LAUNCH,
    MARGIN,
    RESERVE,
    RETURN_HEIGHT,
    SCHEDULE,
    SETTINGS,
    TURNAROUND,
    ZONES,
    zones_as_text,
)
from .searched_areas import area_cells

_LEAST_REACH_M = 20_000
_DEFAULTS_FOR_AIRCRAFT_ONLY = {
    name: DEFAULTS[name] for name in ("corners", "link", "separation_m", "vertical_separation_m", "wind_mps")
}


def sortie_layer(plan: Plan) -> gpd.GeoDataFrame:
    """Return a plan as a layer with a line for each flight. An aborted one keeps the whole route that was planned."""
    zones = _zones_cell(plan)
    numbered = all(name.isdecimal() and str(int(name)) == name for name in plan.by_drone)
    rows = [
        {
            "drone": int(flight.resource.name) if numbered else flight.resource.name,
            "sortie": number,
            **_state_cells(flight),
            **({} if plan.planner is None else {"planner": plan.planner, "conventions": plan.conventions}),
            "length_km": flight.as_planned.length_m / 1000,
            "start_min": flight.start_s / 60,
            "flight_min": flight.duration_s / 60,
            **_clock_cells([flight]),
            **({} if flight.battery_left is None else {"battery_left": flight.battery_left}),
            "waypoints": len(flight.xy),
            "turns": flight.turns,
            **_drone_cells(flight.resource, zones, plan.lacks_zones),
            **_ground_cells(plan),
            **_launch_cells(plan, flight),
            **_recorded_times([flight]),
            **({} if plan.planner is None else {"batteries": flight.resource.sorties}),
            "geometry": flight.as_planned.line,
            **area_cells(flight),
        }
        for flight, number in zip(plan.flights, plan.sortie_numbers, strict=True)
    ]
    shapes = [row.pop("geometry") for row in rows]
    return gpd.GeoDataFrame(rows, geometry=shapes, crs=plan.crs)


def drone_layer(plan: Plan) -> gpd.GeoDataFrame:
    """Return a layer with a feature for each drone, and a further one where its settings change. Flights are parts."""
    zones = _zones_cell(plan)
    rows = []
    for name, flights in plan.by_drone.items():
        sortie = 1
        for (drone, *_), group in groupby(flights, _what_a_feature_shares):
            parts = list(group)
            schedule = {
                "sortie": sortie,
                "start_min": parts[0].start_s / 60,
                SCHEDULE: " ".join(repr(flight.start_s / 60) for flight in parts),
                **_clock_cells(parts),
                **({} if parts[0].state == PLANNED else _state_cells(parts[0])),
            }
            cells = _drone_cells(drone, zones, plan.lacks_zones) | _ground_cells(plan) | _launch_cells(plan, parts[0])
            shape = area_cells(parts[0]) or _shape([flight.as_planned for flight in parts])
            rows.append({"drone": name, **schedule, **cells, **_recorded_times(parts)} | shape)
            sortie += len(parts)
    return gpd.GeoDataFrame(pd.DataFrame(rows), geometry="geometry", crs=plan.crs)


def mission_cells(drone: Resource, launch: Floats, landscape: Landscape, zones: NoFlyZones) -> dict[str, Any]:
    """Return the cells that a line should record which is still to be drawn from `launch`."""
    plan = Plan.of_routes([drone], [[np.array([launch, launch])]], landscape, all_zones=zones)
    return _drone_cells(drone, _zones_cell(plan)) | _ground_cells(plan) | _launch_cells(plan, plan.flights[0])


def _what_a_feature_shares(flight: Flight) -> tuple[Resource, bool, object, object, object]:
    sight = flight.area or (flight.sight and (flight.row, *flight.sight.columns))
    state = flight.state, flight.flown_share, flight.return_height_m
    return flight.resource, flight.is_recorded, flight.dating, sight, state


def _state_cells(flight: Flight) -> dict[str, Any]:
    cells = {STATE: flight.state, FLOWN_SHARE: math.nan if flight.flown_share is None else flight.flown_share}
    return cells if flight.return_height_m is None else cells | {RETURN_HEIGHT: flight.return_height_m}


def _logged_shape(flights: Sequence[Flight], sights: Sequence[Sight]) -> dict[str, Any]:
    """Return a log's cells and geometry as an import gives them.

    The heights are above the ground, and take the place of the altitude.
    """
    columns = {name: [sight.columns[name] for sight in sights] for name in sights[0].columns}
    cells = {"kind": "photos" if sights[0].is_photos else "track", "geometry": lines_of(flights)}
    if heights_m := columns.pop("height_m", None):
        parts = [np.column_stack([flight.xy, z]) for flight, z in zip(flights, heights_m, strict=True)]
        cells |= {"height_reference": "ground", "altitude_m": math.nan, "geometry": shapely.MultiLineString(parts)}
    if sights[0].is_route:
        cells["kind"] = "plan"
    return cells | {name: times_as_text(np.concatenate(values)) for name, values in columns.items()}


def _shape(flights: Sequence[Flight]) -> dict[str, Any]:
    """Return a feature's geometry, with the cells that describe it.

    A log's lines keep their heights and angles. So do a mission file's, whose times depend on its heights.
    """
    if sights := [flight.sight for flight in flights if flight.sight is not None]:
        return _logged_shape(flights, sights)
    if not all(flight.has_own_heights for flight in flights):
        return {"geometry": lines_of(flights)}
    lines = shapely.MultiLineString([np.column_stack([flight.xy, flight.z]) for flight in flights])
    return {"kind": "plan", "height_reference": "take-off", "geometry": lines}


def _ground_cells(plan: Plan) -> dict[str, Any]:
    """Return the cells that record the plan's elevation, its hazards and its scope, where it has them."""
    cells = {ELEVATION: plan.elevation, HAZARDS: " ".join(plan.hazards)}
    return {name: cell for name, cell in cells.items() if cell} | dict(plan.scope)


def _launch_cells(plan: Plan, flight: Flight) -> dict[str, float]:
    """Return an aircraft's launch point, by which a line that was cut or moved is known to start somewhere else."""
    has_launch = flight.resource.is_aircraft or flight.resource.name in plan.launches
    if not has_launch or flight.is_log:
        return {}
    x, y = plan.launch_of(flight.resource.name)
    launch = to_position(x, y, plan.crs)
    return dict(zip(LAUNCH, (round(launch.lon, 8), round(launch.lat, 8)), strict=True))


def settings_of(drone: Resource) -> dict[str, Any]:
    """Return the settings that a plan records of a drone, by their fields. The margin is left out."""
    settings = {name: getattr(drone, name) for name in SETTINGS} | {"aircraft": drone.aircraft_name}
    if not drone.is_aircraft:
        settings = {name: value for name, value in settings.items() if value != _DEFAULTS_FOR_AIRCRAFT_ONLY.get(name)}
    elif math.isfinite(drone.battery_s):
        settings[RESERVE] = drone.reserve_percent
    return {name: value for name, value in settings.items() if value is not None} | {
        BUDGET: drone.budget_s / 60 if math.isfinite(drone.budget_s) else math.nan,
        TURNAROUND: drone.turnaround_s / 60,
    }


def _drone_cells(drone: Resource, zones: str | None, lacks_zones: bool = False) -> dict[str, Any]:
    """Return what each of a drone's features records. A margin shows that there are zones, if their text is lost."""
    return {name: _plain(value) for name, value in settings_of(drone).items()} | {
        MARGIN: float(drone.no_fly_margin_m) if zones or lacks_zones else math.nan,
        ZONES: None if lacks_zones else zones,
    }


def times_as_text(times_s: Floats) -> str:
    """Return numbers as the text of one cell, to three decimals, which for times is the millisecond."""
    return " ".join(f"{time:.3f}".rstrip("0").rstrip(".") for time in times_s)


def _clock_cells(flights: Sequence[Flight]) -> dict[str, str]:
    """Return the first take-off and the last landing in words, which no program takes for a log's dates."""
    if flights[0].resource.start is None or not any(flight.length_m for flight in flights):
        return {}
    moments = {"take_off": flights[0].take_off, "landing": flights[-1].landing}
    return {name: f"at {describe_moment(moment)}" for name, moment in moments.items() if moment is not None}


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return moment_text(value)
    return str(value) if isinstance(value, str | Camera) else float(value)  # type: ignore[arg-type]


def _recorded_times(flights: Sequence[Flight]) -> dict[str, str]:
    if not flights[0].is_recorded:
        return {}
    first = flights[0]
    date = {} if first.dating is None else first.dating.cells(first.start_s)
    return date | {"times_s": " ".join(times_as_text(flight.time_s - first.start_s) for flight in flights)}


def _zones_cell(plan: Plan) -> str | None:
    """Return as text the zones that a drone could reach, also after its line is edited or its altitude is changed."""
    if not plan.all_zones.zones:
        return None
    budgets_m = [flight.resource.budget_m for flight in plan.flights if math.isfinite(flight.resource.budget_m)]
    scene = lines_of(plan.flights).envelope
    return zones_as_text(plan.all_zones.near(scene, max([*budgets_m, _LEAST_REACH_M])), plan.crs) or None
