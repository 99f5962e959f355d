"""Find how a plan differs from what the mission gives a planner, so that a ranking is not like for like."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import shapely

from ..flight.airspace import has_launch_points, launch_points
from ..flight.budget import Budget, with_budgets
from ..flight.mission import Mission
from ..flight.plan import Plan
from ..flight.resource import Resource, resource_for, team_of
from ..flight.rules import outlasts_battery
from ..probability.scenario import Scenario
from ..sensing.sweeps import sensor_of
from ..values.cameras import Camera

_BUDGET_TOLERANCE = 0.001


def differences(plan: Plan, scenario: Scenario, mission: Mission) -> list[str]:
    """Return a few words for each difference. None of them makes a plan unsafe: that is for `check` to say."""
    team = team_of(mission)
    allowed = [resource_for(mission, name, index) for index, name in enumerate(plan.by_drone)]
    launches = shapely.multipoints(launch_points(scenario, team))
    half_swath_m = sensor_of(team[0]).swath_m / 2

    notes = []
    if (start_m := _farthest_start_m(plan, launches)) > half_swath_m:
        notes.append(f"starts up to {start_m:,.0f} m from the {'launch point' if has_launch_points(team) else 'IPP'}")
    notes += _budget_notes(plan, scenario, allowed)
    notes += _setting_notes(plan, allowed, [each.camera for each in team], mission.auto_altitude)
    # An aircraft always returns, since its clock counts the way.
    ends = [
        flights[-1].xy[-1]
        for flights, resource in zip(plan.by_drone.values(), allowed, strict=True)
        if resource.return_to_launch and not flights[-1].resource.is_aircraft
    ]
    if ends and launches.distance(shapely.points(ends)).max() > half_swath_m:
        notes.append("does not return")
    if len(plan.by_drone) > len(team):
        notes.append(f"uses {len(plan.by_drone)} drones, not {len(team)}")
    return notes


def _farthest_start_m(plan: Plan, launches: shapely.Geometry) -> float:
    """Return how far from the mission's launch points any drone starts.

    An aircraft counts by its own launch point, because it breaks a rule if its line starts elsewhere.
    """
    starts = [
        plan.launch_of(name) if flights[0].resource.is_aircraft else flights[0].xy[0]
        for name, flights in plan.by_drone.items()
    ]
    return float(launches.distance(shapely.points(starts)).max())


def _budget_notes(plan: Plan, scenario: Scenario, allowed: Sequence[Resource]) -> Iterator[str]:
    """Yield how far the plan is over the mission's budget. A sortie that outlasts its own battery breaks a rule."""
    over_m, worst = 0.0, allowed[0]
    for flights, resource in zip(plan.by_drone.values(), allowed, strict=True):
        for flight, drone in zip(flights, with_budgets(flights, resource), strict=True):
            if outlasts_battery(flight):
                continue
            spare_m = Budget(drone, scenario.landscape, plan.zones).spare_m(flight.xy)
            if -spare_m > over_m:
                over_m, worst = -spare_m, resource
    if over_m <= worst.budget_m * _BUDGET_TOLERANCE:
        return
    if worst.clock.is_even:
        yield f"up to {over_m / 1000:,.2f} km over the budget"
    else:
        yield f"up to {worst.clock.seconds_for(over_m) / 60:,.1f} min over the budget"


def _setting_notes(
    plan: Plan, allowed: Sequence[Resource], cameras: Sequence[Camera | None], auto_altitude: bool
) -> Iterator[str]:
    """Yield each way in which the plan's drones are set otherwise than the mission's."""
    if others := [drone.camera for drone in plan.drones if drone.camera not in cameras]:
        yield "has no camera" if others[0] is None else f"has the camera {others[0]}"
    for key, words in (("altitude_m", "flies at {:g} m"), ("fov_deg", "sees {:g}°"), ("speed_mps", "flies {:g} m/s")):
        pairs = [
            (getattr(drone, key), getattr(allowed[owner], key))
            for drone, owner in zip(plan.drones, plan.owners, strict=True)
            if (key != "fov_deg" or drone.camera is None)
            and not (key == "altitude_m" and auto_altitude and key in allowed[owner].assumed)
        ]
        if unlike := [pair for pair in pairs if not math.isclose(*pair, rel_tol=1e-6)]:
            value, usual = max(unlike)
            yield f"{words.format(value)}, not {usual:g}"
