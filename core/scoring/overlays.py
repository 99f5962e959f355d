"""This module works out what the map window shows of a plan, beside its lines."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import shapely

from ..flight.budget import Budget, Way, resource_for, straight, with_budgets, with_way_home
from ..flight.clocks import HOME_M
from ..flight.mission import Mission
from ..flight.plan import Plan
from ..flight.resource import Flight, Resource
from ..geo.arrays import Floats, distances_along
from ..geo.lines import stretch
from ..landscape.landscape import Landscape
from ..probability.scenario import Scenario
from ..sensing.detection import outcome_of, share_left
from ..sensing.searched import earlier_sweeps
from ..sensing.sweeps import sensor_of
from ..values.feedback import Feedback

_PIECE_S = 10.0
_MOST_PIECES = 2000
_NEVER_S = 1e12


@dataclass(frozen=True, kw_only=True)
class Spending:
    """Spending is what a sortie has `used` of its budget with its way home, and what is `left`.

    Both are minutes of battery from take-off to landing if it `is_timed`, and else km. Over the budget, `left` is
    below 0.
    """

    used: float
    left: float
    is_timed: bool


def next_resource(plan: Plan, mission: Mission) -> Resource:
    """Return the mission's first resource that has no flight in the plan."""
    rows = [mission.index_of(name) for name in plan.by_drone]
    taken = {index if row is None else row for index, row in enumerate(rows)}
    return Resource.of(mission, min(set(range(len(rows) + 1)) - taken))


def budget_of(flight: Flight | None, plan: Plan, mission: Mission, landscape: Landscape) -> Budget:
    """Return the budget that the mission gives to one of the plan's flights, or to a new drone's."""
    landscape = landscape.with_voids_bridged()
    if flight is None:
        return Budget(next_resource(plan, mission), landscape, plan.zones)
    flights = plan.by_drone[flight.resource.name]
    index = list(plan.by_drone).index(flight.resource.name)
    drones = with_budgets(flights, resource_for(mission, flight.resource.name, index))
    return Budget(drones[flights.index(flight)], landscape, plan.zones)


def spending(flight: Flight | None, budget: Budget, mission: Mission) -> Spending:
    """Return what a sortie spends of its budget. None stands for a sortie that is still to be drawn."""
    drone = budget.resource
    length_m = 0.0
    if flight is not None:
        length_m = float(distances_along(with_way_home(flight.xy, _way_home(drone, mission)))[-1])
    left_m = drone.budget_m - length_m
    if drone.clock.is_even:
        return Spending(used=length_m / 1000, left=left_m / 1000, is_timed=False)
    used_s, left_s = 0.0, drone.battery_s
    if flight is not None and flight.spent_s:
        # What is left lasts as long as if the sortie went on in the same way.
        used_s = flight.duration_s
        left_s = budget.spare_s(flight) * flight.duration_s / flight.spent_s
    return Spending(used=used_s / 60, left=min(left_s, drone.clock.seconds_for(left_m)) / 60, is_timed=True)


def over_budget(plan: Plan, mission: Mission, landscape: Landscape) -> shapely.MultiLineString:
    """Return the parts of the plan that the mission's budget does not cover."""
    parts = []
    for flight in plan.flights:
        budget = budget_of(flight, plan, mission, landscape)
        if spending(flight, budget, mission).left < 0:
            parts.append(budget.beyond(flight.xy, _way_home(flight.resource, mission)))
    return shapely.MultiLineString([xy for xy in parts if len(xy)])


def leg_over_budget(whole: Flight, before: Flight | None, budget: Budget, mission: Mission) -> Floats:
    """Return the part of a flight's last leg that the budget does not cover. `before` is the flight without that leg.

    Timing an aircraft is costly, so the budget's end is searched for only if it lies on that leg.
    """
    leg = whole.xy[-2:]
    if spending(whole, budget, mission).left >= 0:
        return leg[:0]
    if spending(before, budget, mission).left <= 0:
        return leg
    return budget.beyond(whole.xy, _way_home(whole.resource, mission))[-2:]


def _way_home(drone: Resource, mission: Mission) -> Way | None:
    """Return the way home to add to a drone's route, if any. A clock that is not even counts that way by itself."""
    return straight if mission.return_to_launch and drone.clock.is_even else None


def ways_home(flights: Iterable[Flight]) -> list[Floats]:
    """Return the straight ways that the clock counts for aircraft whose routes end away from their launch points."""
    timed = [flight for flight in flights if flight.homeward_s > 0]
    return [flight.xy[[-1, 0]] for flight in timed if math.dist(flight.xy[0], flight.xy[-1]) >= HOME_M]


def legs_in_zones(routes: Iterable[tuple[Floats, Resource]], zones: shapely.Geometry | None) -> shapely.MultiLineString:
    """Return the legs that enter the zones, or the margin that their route's resource keeps from them."""
    if zones is None:
        return shapely.MultiLineString()
    shapely.prepare(zones)
    entering = []
    for xy, resource in routes:
        legs = shapely.linestrings(np.stack([xy[:-1], xy[1:]], axis=1))
        entering += [leg for leg in legs if zones.dwithin(leg, resource.no_fly_margin_m)]
    return shapely.MultiLineString(entering)


def unsearched(scenario: Scenario, plan: Plan, feedback: Feedback) -> Floats:
    """Return each cell's probability, less what the plan would find."""
    outcome = outcome_of(scenario.landscape, plan.flights, earlier_sweeps(scenario), feedback)
    return scenario.probability * share_left(scenario.grid, outcome.detected)


def timed_pieces(plan: Plan, landscape: Landscape) -> gpd.GeoDataFrame:
    """Return the flights in pieces of even speed.

    A drone flies a piece from `start_s` to `end_s`, and waits until `next_s`.
    """
    rows = []
    for name, flights in plan.by_drone.items():
        pieces = [piece for flight in flights for piece in _pieces_with_swath(flight, landscape)]
        next_starts_s = [*(start_s for start_s, *_ in pieces[1:]), _NEVER_S]
        for (start_s, end_s, swath_m, xy), next_s in zip(pieces, next_starts_s, strict=True):
            rows.append((name, start_s, end_s, next_s, swath_m, shapely.linestrings(xy)))
    return gpd.GeoDataFrame(rows, columns=["drone", "start_s", "end_s", "next_s", "swath_m", "geometry"], crs=plan.crs)


def _pieces_with_swath(flight: Flight, landscape: Landscape) -> Iterator[tuple[float, float, float, Floats]]:
    """Yield the start, the end, the swath and the vertices of each of a flight's pieces.

    An aircraft's speed changes at its waypoints, which follow the ground. On its way home it searches nothing.
    """
    finer = flight
    if flight.waypoints is not None and not flight.has_own_heights:
        finer = flight.resource.fly_waypoints(flight.waypoints, landscape, flight.start_s)
    for start_s, end_s, xy in _even_pieces(finer):
        yield start_s, end_s, sensor_of(flight.resource).swath_m, xy
    for xy in ways_home([flight]):
        yield float(flight.time_s[-1]), flight.end_s, 0.0, xy


def _even_pieces(flight: Flight) -> Iterator[tuple[float, float, Floats]]:
    """Yield the start, the end and the vertices of each piece of a flight in which its speed is about even."""
    along_m = distances_along(flight.xy)
    times_s = flight.time_s[[0, -1]]
    at_even_speed_s = np.interp(along_m, along_m[[0, -1]], times_s)
    if not np.allclose(at_even_speed_s, flight.time_s, rtol=0, atol=1):
        count = min(int(flight.route_s / _PIECE_S), _MOST_PIECES) + 1
        times_s = np.linspace(flight.time_s[0], flight.time_s[-1], count + 1)
    cuts_m = np.interp(times_s, flight.time_s, along_m)
    for at in range(len(times_s) - 1):
        yield times_s[at], times_s[at + 1], stretch(flight.xy, along_m, cuts_m[at], cuts_m[at + 1])
