"""The ways in which a plan differs from what the mission gives a planner, so that a ranking is not like for like."""

from __future__ import annotations

import math
from collections.abc import Iterator

import shapely

from ..flight.airspace import launch_points
from ..flight.budget import Budget, with_budgets
from ..flight.plan import Plan
from ..flight.resource import Resource
from ..flight.rules import outlasts_battery
from ..flight.team import Team
from ..probability.scenario import Scenario
from ..sensing.sweeps import sensor_of

_BUDGET_TOLERANCE = 0.001


def differences(plan: Plan, scenario: Scenario, mission: Team) -> list[str]:
    """Return a few words for each difference. None of them makes a plan unsafe: that is for `check` to say."""
    notes = [*_of_start(plan, scenario, mission), *_of_budget(plan, scenario, mission), *_of_settings(plan, mission)]
    if _stays_away(plan, scenario, mission):
        notes.append("does not return")
    if len(plan.by_drone) > mission.drones:
        notes.append(f"uses {len(plan.by_drone)} drones, not {mission.drones}")
    return notes


def _of_start(plan: Plan, scenario: Scenario, mission: Team) -> Iterator[str]:
    """Yield how far from the mission's launch points the drones start, if that is more than they see."""
    launches = shapely.multipoints(launch_points(scenario, mission))
    # An aircraft that starts away from its own launch point breaks a rule.
    starts = [
        flights[0].xy[0] if flights[0].resource.aircraft is None else plan.launch_of(name)
        for name, flights in plan.by_drone.items()
    ]
    start_m = launches.distance(shapely.points(starts)).max()
    if start_m > sensor_of(Resource.of(mission)).swath_m / 2:
        yield f"starts up to {start_m:,.0f} m from the {'launch point' if mission.launches else 'IPP'}"


def _stays_away(plan: Plan, scenario: Scenario, mission: Team) -> bool:
    """Return whether a drone that has to return does not. An aircraft always does, since its time counts the way."""
    if not mission.return_to_launch or plan.has_aircraft:
        return False
    launches = shapely.multipoints(launch_points(scenario, mission))
    end_m = max(launches.distance(shapely.Point(flights[-1].xy[-1])) for flights in plan.by_drone.values())
    return bool(end_m > sensor_of(Resource.of(mission)).swath_m / 2)


def _of_budget(plan: Plan, scenario: Scenario, mission: Team) -> Iterator[str]:
    """Yield how far the plan is over the mission's budget. A sortie that outlasts its own battery breaks a rule."""
    spares_m = [0.0]
    for place, flights in enumerate(plan.by_drone.values()):
        drones = with_budgets(flights, Resource.of(mission, place), mission.sorties)
        for flight, drone in zip(flights, drones, strict=True):
            if not outlasts_battery(flight):
                spares_m.append(Budget(drone, scenario.landscape, plan.zones).spare_m(flight.xy))
    over_m = -min(spares_m)
    if over_m <= mission.budget_m * _BUDGET_TOLERANCE:
        return
    if not mission.has_aircraft:
        yield f"up to {over_m / 1000:,.2f} km over the budget"
    else:
        yield f"up to {Resource.of(mission).seconds_for(over_m) / 60:,.1f} min over the budget"


def _of_settings(plan: Plan, mission: Team) -> Iterator[str]:
    drones = [flight.resource for flight in plan.flights]
    usual_cameras = [Resource.of(mission, place).camera for place in range(mission.drones)]
    if other_cameras := [drone.camera for drone in drones if drone.camera not in usual_cameras]:
        yield "has no camera" if other_cameras[0] is None else f"has the camera {other_cameras[0]}"
    for key, words in (("altitude_m", "flies at {:g} m"), ("fov_deg", "sees {:g}°"), ("speed_mps", "flies {:g} m/s")):
        if key == "altitude_m" and mission.auto_altitude:
            continue
        usual = getattr(mission, key)
        values = [getattr(drone, key) for drone in drones if key != "fov_deg" or drone.camera is None]
        if others := [value for value in values if not math.isclose(value, usual, rel_tol=1e-6)]:
            yield f"{words.format(max(others))}, not {usual:g}"
