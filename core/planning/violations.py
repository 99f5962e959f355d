"""The ways in which a plan has more than the mission gives a planner."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
import shapely

from ..flight.airspace import launch_points
from ..flight.budget import Budget, with_budgets
from ..flight.conflicts import conflicts_of
from ..flight.drone import Drone
from ..flight.plan import Plan
from ..flight.team import Team
from ..probability.scenario import Scenario
from ..sensing.sweeps import sensor_of
from ..values.feedback import SILENT

_BUDGET_TOLERANCE = 0.001
_ROUNDING_M = 1.0
NO_RETURN = "does not return"
TOO_NEAR = "drones come too near each other"


def violations(plan: Plan, scenario: Scenario, mission: Team, no_fly: shapely.Geometry | None = None) -> str:
    """As a few words each, for a ranking."""
    places = list(_of_places(plan, scenario, mission))
    notes = [note for note in places if note != NO_RETURN]
    notes += [*_of_budget(plan, scenario, mission), *_of_limits(plan, mission), *_of_settings(plan, mission)]
    if NO_RETURN in places:
        notes.append(NO_RETURN)
    margin_m = mission.no_fly_margin_m
    if no_fly is not None and any(no_fly.dwithin(flight.line, margin_m) for flight in plan.flights):
        notes.append("enters a no-fly zone or its margin" if margin_m else "enters a no-fly zone")
    if plan.has_aircraft and len(conflicts_of(plan, scenario.landscape, SILENT)):
        notes.append(TOO_NEAR)
    if len(plan.by_drone) > mission.drones:
        notes.append(f"uses {len(plan.by_drone)} drones, not {mission.drones}")
    return "; ".join(notes)


def _of_places(plan: Plan, scenario: Scenario, mission: Team) -> Iterator[str]:
    launches = shapely.multipoints(launch_points(scenario, mission))
    near_m = sensor_of(Drone.of(mission)).swath_m / 2
    start_m = max(launches.distance(shapely.Point(flights[0].xy[0])) for flights in plan.by_drone.values())
    end_m = max(launches.distance(shapely.Point(flights[-1].xy[-1])) for flights in plan.by_drone.values())
    if start_m > near_m:
        yield f"starts up to {start_m:,.0f} m from the {'launch point' if mission.launches else 'IPP'}"
    if mission.return_to_launch and end_m > near_m:
        yield NO_RETURN


def _of_budget(plan: Plan, scenario: Scenario, mission: Team) -> Iterator[str]:
    spares_m = []
    for place, flights in enumerate(plan.by_drone.values()):
        drones = with_budgets(flights, Drone.of(mission, place), mission.sorties)
        for flight, drone in zip(flights, drones, strict=True):
            spares_m.append(Budget(drone, scenario.landscape, plan.zones).spare_m(flight.xy))
    over_m = -min(spares_m)
    if over_m <= mission.budget_m * _BUDGET_TOLERANCE:
        return
    if not mission.has_aircraft:
        yield f"up to {over_m / 1000:,.2f} km over the budget"
    else:
        yield f"up to {Drone.of(mission).seconds_for(over_m) / 60:,.1f} min over the budget"


def _of_limits(plan: Plan, mission: Team) -> Iterator[str]:
    """Only an aircraft's heights are known here."""
    routes = [flight.waypoints for flight in plan.flights if flight.waypoints is not None]
    top_m = max((xyz[:, 2].max() for xyz in routes), default=0)
    if mission.max_height_m is not None and top_m > mission.max_height_m + _ROUNDING_M:
        yield f"climbs to {top_m:,.0f} m, and the limit is {mission.max_height_m:g} m"
    farthest_m = max(np.hypot(*(flight.xy - flight.xy[0]).T).max() for flight in plan.flights)
    if mission.max_range_m is not None and farthest_m > mission.max_range_m + _ROUNDING_M:
        yield f"goes {farthest_m:,.0f} m away, and the range is {mission.max_range_m:g} m"


def _of_settings(plan: Plan, mission: Team) -> Iterator[str]:
    drones = [flight.drone for flight in plan.flights]
    usual_cameras = [Drone.of(mission, place).camera for place in range(mission.drones)]
    if other_cameras := [drone.camera for drone in drones if drone.camera not in usual_cameras]:
        yield "has no camera" if other_cameras[0] is None else f"has the camera {other_cameras[0]}"
    for key, words in (("altitude_m", "flies at {:g} m"), ("fov_deg", "sees {:g}°"), ("speed_mps", "flies {:g} m/s")):
        if key == "altitude_m" and mission.auto_altitude:
            continue
        usual = getattr(mission, key)
        values = [getattr(drone, key) for drone in drones if key != "fov_deg" or drone.camera is None]
        if others := [value for value in values if not math.isclose(value, usual, rel_tol=1e-6)]:
            yield f"{words.format(max(others))}, not {usual:g}"
