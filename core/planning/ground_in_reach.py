"""Find the ground that planners give one drone from a launch point, without planning."""

from __future__ import annotations

import math

import numpy as np
import shapely

from ..flight.airspace import constrain
from ..flight.clocks import Clock
from ..flight.mission import Mission, PlannerSettings
from ..flight.reach import with_known_ground, within_reach
from ..flight.resource import Resource
from ..flight.zones import NoFlyZones
from ..geo.arrays import Floats
from ..probability.scenario import Scenario
from ..values.feedback import SILENT
from .own_areas import world_of
from .problem import PlanningProblem, Trails

_ANGLES = np.linspace(0, 2 * np.pi, 128, endpoint=False)
_HEADINGS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def sortie_m(resource: Resource) -> float:
    """Return the straight and level length of a resource's sortie."""
    return min(resource.budget_m, resource.route_budget_m)


def reach_m(resource: Resource) -> float:
    """Return the farthest that a resource can get from its launch point, straight and level, with any way home."""
    return min(sortie_m(resource) / (2 if resource.return_to_launch else 1), resource.max_range_m or math.inf)


def way_factor(clock: Clock, offsets_m: Floats) -> Floats:
    """Return how many times as much as at sea level in still air the level ways to some points and back cost."""
    x_m, y_m = offsets_m.T
    both_ways = np.broadcast_to(clock.wind_factor(x_m, y_m) + clock.wind_factor(-x_m, -y_m), len(offsets_m))
    return np.asarray(clock.straight_s(both_ways / 2, np.zeros(len(offsets_m))) / clock.seconds_for(1))


def track_factor(clock: Clock) -> float:
    """Return the `way_factor` of a search's tracks, of which half run on the cheapest heading and half on any."""
    factors = way_factor(clock, _HEADINGS)
    return float(factors.min() + factors.mean()) / 2


def _within_battery(resource: Resource, clock: Clock, launch: Floats) -> shapely.Polygon:
    """Return the ground to which a level sortie can get, with any way home. It is an oval across the wind."""
    lengths_m = np.minimum(resource.budget_m, resource.route_budget_m / way_factor(clock, _HEADINGS))
    ways = 2 if resource.return_to_launch else 1
    return shapely.Polygon(launch + _HEADINGS * lengths_m[:, np.newaxis] / ways)


def ground_in_reach(scenario: Scenario, kind: Resource, launch: Floats, zones: NoFlyZones) -> shapely.Geometry:
    """Return the ground that planners give a drone that is alone, as far as its battery reaches."""
    kind.check_ceiling(scenario.landscape)
    _, airspace = constrain(scenario, [kind], zones if zones.zones else None, None, {0: launch}, SILENT)
    problem = PlanningProblem(
        scenario=scenario,
        scored_on=scenario,
        mission=Mission(drones=1),
        team=(kind,),
        airspace=airspace,
        trails=Trails(scenario),
        prefixes=[launch[np.newaxis]],
        settings=PlannerSettings(),
        seed=0,
        feedback=SILENT,
    )
    space = world_of(problem) if airspace.free is None else world_of(problem).intersection(airspace.free)
    if kind.is_aircraft:
        space = with_known_ground(space, problem.prefixes, scenario.landscape.terrain)
    point = shapely.Point(launch)
    ground = within_reach(space, launch, kind, scenario.landscape, airspace.all_zones)
    parts = shapely.get_parts(ground.intersection(_within_battery(kind, problem.clock, launch)))
    return shapely.multipolygons(parts[shapely.dwithin(parts, point, 1) & (shapely.area(parts) > 0)])
