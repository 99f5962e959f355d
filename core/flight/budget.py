"""One rule holds for budgets: a sortie, with any way home, fits its battery's seconds and any distance that is set."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from ..geo.arrays import Floats, distances_along
from ..geo.lines import points_at, stretch
from ..landscape.landscape import Landscape
from .mission import Mission
from .resource import Flight, Resource

Way = Callable[[Floats, Floats], Floats]
"""A way is a function that gives the vertices of the way between two points, both included."""

_MARGIN_M = 1e-6  # coordinates in the millions round by nanometres at each vertex; this keeps the sum inside
_BISECTIONS = 24
_UNNOTICED_M = 0.01
_PLANNED_SHARE = 0.995  # of a battery's time: the rest is for a format's own waypoints, and for rounding
_MOST_TIMINGS = 16
_PLAIN_TRIES = 2
_STATIONS = 200
_LEAST_GROWTH = 0.05

UNUSED_SHARE = 0.003
"""A route that is cut to fit by the clock may leave this share of the budget unused."""


def straight(origin: Floats, target: Floats) -> Floats:
    """Return the straight way between two points."""
    return np.array([origin, target])


def with_way_home(route: Floats, way_home: Way | None, home: Floats | None = None) -> Floats:
    """Return the route followed by the way back to `home`, or else to its start, if there is to be one."""
    home = route[0] if home is None else home
    if way_home is None or (route[-1] == home).all():
        return route
    return np.concatenate([route, way_home(home, route[-1])[-2::-1]])


@dataclass(frozen=True, eq=False)
class Budget:
    """A budget decides what a resource can fly in one sortie, over this ground and around these zones."""

    resource: Resource
    landscape: Landscape
    zones: shapely.Geometry | None = None

    def spare_m(self, route: Floats) -> float:
        """Return how far the drone could fly on after the route, straight and level. Below 0, it is over the budget."""
        return self._tried(route)[0]

    def _tried(self, route: Floats) -> tuple[float, Flight | None]:
        """Return a route's `spare_m`, and its flight if the length alone does not decide."""
        drone = self.resource
        by_length_m = self.spare_by_length_m(float(distances_along(route)[-1]))
        if math.isinf(drone.battery_s) or by_length_m < -drone.budget_m:
            return by_length_m, None
        flight = drone.fly(route, self.landscape, zones=self.zones)
        return min(by_length_m, drone.clock.metres_in(self.spare_s(flight))), flight

    def spare_by_length_m(self, length_m: float) -> float:
        """Return what a route of this length leaves of the distance. Without a battery, that is all that counts."""
        return self.resource.budget_m - _MARGIN_M - length_m

    def spare_s(self, flight: Flight) -> float:
        """Return what an aircraft's flight leaves of the battery's seconds that may be planned."""
        return self.resource.battery_s * _PLANNED_SHARE - flight.spent_s

    def within(self, route: Floats, way_home: Way | None, unused_share: float = UNUSED_SHARE) -> tuple[Floats, float]:
        """Return the longest start of `route` that keeps the budget, with any way home, and how far along that gets."""
        if len(route) == 1:
            route = route[[0, 0]]
        along_m = distances_along(route)

        def sortie(reach_m: float) -> Floats:
            part = route if reach_m >= along_m[-1] else stretch(route, along_m, 0, reach_m)
            return with_way_home(part, way_home)

        longest_m = min(max(self.resource.budget_m - _MARGIN_M, 0), float(along_m[-1]))
        if not self.resource.clock.is_even:
            reach_m = self._reach_by_clock_m(sortie, longest_m, unused_share * self.resource.budget_m)
        elif way_home is None:
            reach_m = longest_m
        else:
            reach_m = self._reach_by_length_m(sortie, longest_m)
        return sortie(reach_m), reach_m

    def beyond(self, route: Floats, way_home: Way | None) -> Floats:
        """Return the end of a route that the budget does not cover. It may be empty."""
        along_m = distances_along(route)
        if self.spare_m(with_way_home(route, way_home)) > -_UNNOTICED_M:
            return route[:0]
        return stretch(route, along_m, self.within(route, way_home)[1], along_m[-1])

    def _reach_by_length_m(self, sortie: Callable[[float], Floats], long_m: float) -> float:
        """Return how far along a route, up to `long_m`, a sortie can go. It is found by bisection."""
        if self.spare_m(sortie(long_m)) >= 0:
            return long_m
        short_m = 0.0
        for _ in range(_BISECTIONS):
            middle_m = (short_m + long_m) / 2
            if self.spare_m(sortie(middle_m)) >= 0:
                short_m = middle_m
            else:
                long_m = middle_m
        return short_m

    def _reach_by_clock_m(self, sortie: Callable[[float], Floats], long_m: float, near_enough_m: float) -> float:
        """Return how far along a route, up to `long_m`, a sortie can go.

        Each timing is costly, so it is found by false position, on a scale of what turning home at each point is
        likely to cost. After the first tries, the end that stays put loses weight, so that it too moves.
        """
        spare_m, flight = self._tried(sortie(long_m))
        if spare_m >= 0:
            return long_m
        stations_m = np.linspace(0, long_m, _STATIONS)
        costs: Floats = stations_m
        aim_m = _MARGIN_M
        if flight is not None and flight.length_m and spare_m < self.spare_by_length_m(flight.length_m):
            # The battery binds, and the clock jumps with each waypoint. So the aim is the middle of what is accepted.
            costs, aim_m = self._costs_of_turning_home_m(flight, stations_m), near_enough_m / 2
        short_m, under_m, over_m = 0.0, self.resource.budget_m, aim_m - spare_m
        for done in range(_MOST_TIMINGS):
            low, high = np.interp([short_m, long_m], stations_m, costs)
            middle_m = float(np.interp(low + (high - low) * under_m / (under_m + over_m), costs, stations_m))
            spare_m = self.spare_m(sortie(middle_m))
            weight = 1 if done < _PLAIN_TRIES else 0.5
            if spare_m >= 0:
                short_m, under_m, over_m = middle_m, spare_m - aim_m, weight * over_m
            else:
                long_m, under_m, over_m = middle_m, weight * under_m, aim_m - spare_m
            if 0 <= spare_m < near_enough_m or long_m - short_m < near_enough_m / 2:
                break
        return short_m

    def _costs_of_turning_home_m(self, flight: Flight, stations_m: Floats) -> Floats:
        """Return about what a flight would cost if it went straight home from each station. The costs always grow."""
        clock = self.resource.clock.at(flight.xy[0], self.landscape)
        track = np.column_stack([flight.xy, flight.z, flight.time_s])
        x_m, y_m, rise_m, time_s = (points_at(track, distances_along(flight.xy), stations_m) - track[0]).T
        home_s = clock.straight_s(np.hypot(x_m, y_m) * clock.wind_factor(-x_m, -y_m), -rise_m)
        costs_s = np.maximum.accumulate(time_s * flight.spent_s / flight.duration_s + home_s)
        return np.asarray(costs_s * clock.speed_mps + _LEAST_GROWTH * stations_m)


def resource_for(mission: Mission, name: str, index: int) -> Resource:
    """Return the mission's resource for a plan's drone: the team's row of its name, or else the one at its index."""
    row = mission.index_of(name)
    return Resource.of(mission, index if row is None else row)


def with_budgets(flights: Sequence[Flight], allowed: Resource) -> list[Resource]:
    """Return the resource of each of one drone's flights, with what the sorties of `allowed` leave for that flight.

    A flight that takes off uses up a whole battery. Otherwise, only the length that is flown is spent.
    """
    left_m = allowed.range_m
    resources = []
    for flight in flights:
        battery_s = flight.resource.battery_s if allowed.clock.is_even else allowed.battery_s
        resources.append(replace(flight.resource, budget_m=min(allowed.budget_m, left_m), battery_s=battery_s))
        left_m -= flight.length_m if flight.resource.clock.is_even else allowed.budget_m
    return resources
