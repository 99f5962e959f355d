"""Work out what to set on each aircraft for the autopilot's own way home, and whether that way is safe."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise

import numpy as np
import shapely

from ..geo.arrays import Floats, Ints, distances_along
from ..geo.lines import points_at
from ..geo.projection import to_position
from ..landscape.fan import Fan
from ..landscape.landscape import Landscape
from ..landscape.obstacles import obstacles_in
from ..values.feedback import SILENT, Feedback
from ..values.position import Position
from .clearance import SPARE_ABOVE_M
from .clocks import HOME_M, Clock, Drain
from .conditions import Conditions
from .plan import Plan
from .resource import Flight
from .ways_home import first_crossing, needed_along_m

_WAYS_APART_M = 5.0
_MOST_WAYS = 20_000
_WAYS_OVER_VOIDS = 200
_LIMIT_STEP_M = 5
_ROUNDING_M = 0.01
_USABLE_RESERVE = 0.5
"""A way home that was not planned may use this share of the reserve."""


@dataclass(frozen=True, kw_only=True)
class ReturnHeights:
    """These are one sortie's heights above its launch point, whose own is `ground_m` above the sea if that is known.

    The route's highest waypoint is at `top_m`. An aircraft that is higher than its return height keeps its own.
    `clear_m` is the least return height with which the straight way home from anywhere clears the ground and the
    hazards, and `return_m` is the one to set. That way first crosses a zone, or other closed ground, from the x and y
    of `crosses_from`. It is worst for the battery from `latest_from`, where it takes `overrun_s` too much if above 0.
    """

    ground_m: float | None
    top_m: float
    clear_m: float
    return_m: float
    crosses_from: tuple[float, ...] | None = None
    latest_from: tuple[float, ...] | None = None
    overrun_s: float = 0.0

    @property
    def crosses_zone(self) -> bool:
        return self.crosses_from is not None

    @property
    def height_limit_m(self) -> float:
        """Return the least that the aircraft's own height limit may be set to, with a little room."""
        return _LIMIT_STEP_M * (math.floor(max(self.top_m, self.return_m) / _LIMIT_STEP_M) + 1)


@dataclass(frozen=True, kw_only=True, eq=False)
class _WaysHome:
    """The ways home of a flight start at the points `xyz` along its `waypoints`.

    Heights are above the take-off, at `ground_m`, and each way is clear from `needed_m` up. For each zone that leaves
    some heights open, `zone_levels_m` has the levels between which each way may be in it. The way from `crosses_from`
    crosses ground that is closed to the flight.
    """

    flight: Flight
    clock: Clock
    waypoints: Floats
    xyz: Floats
    ground_m: float | None
    needed_m: Floats
    zone_levels_m: list[tuple[Floats, Floats]]
    crosses_from: Floats | None

    @property
    def clear_m(self) -> float:
        """Return the least return height, which counts only for the ways whose own height is not enough."""
        too_low = self.xyz[:, 2] < self.needed_m - _ROUNDING_M
        return float(self.needed_m[too_low].max(initial=self.flight.resource.clearance.on_way_home_m))

    @property
    def wanted_m(self) -> float:
        """Return the least return height, but no less than the altitude, for the sake of trees and unmapped things."""
        return math.ceil(max(self.clear_m, self.flight.resource.altitude_m) - _ROUNDING_M)

    @property
    def allowed_m(self) -> float:
        """Return the greatest return height under the height limit, and under the zones that the ways pass beneath."""
        allowed_m = self.flight.resource.clearance.max_height_m
        levels_m = np.maximum(self.xyz[:, 2], self.clear_m)
        for lowest_m, _ in self.zone_levels_m:
            allowed_m = min(allowed_m, float(lowest_m[levels_m <= lowest_m].min(initial=math.inf)) - SPARE_ABOVE_M)
        return float(np.floor(allowed_m))

    def heights(self, return_m: float) -> ReturnHeights:
        """Return the flight's heights, and what its ways home come to, at this return height."""
        levels_m = np.maximum(self.xyz[:, 2], return_m)
        crosses_from = self.crosses_from
        for lowest_m, highest_m in self.zone_levels_m:
            is_inside = (levels_m > lowest_m + _ROUNDING_M) & (levels_m <= highest_m)
            if crosses_from is None and is_inside.any():
                crosses_from = self.xyz[is_inside.argmax(), :2]
        heights = ReturnHeights(
            ground_m=self.ground_m,
            top_m=float(self.xyz[:, 2].max()),
            clear_m=self.clear_m,
            return_m=return_m,
            crosses_from=None if crosses_from is None else tuple(crosses_from.tolist()),
        )
        drone = self.flight.resource
        if math.isinf(drone.battery_s) or self.flight.drain is None:
            return heights
        latest, spent_s = self._costliest_way(levels_m, self.flight.drain)
        overrun_s = spent_s - drone.battery_s - _USABLE_RESERVE * drone.reserve_s
        return replace(heights, latest_from=tuple(self.xyz[latest, :2].tolist()), overrun_s=overrun_s)

    def _costliest_way(self, levels_m: Floats, drain: Drain) -> tuple[int, float]:
        """Return the index of the way that leaves least battery, by an estimate, and exactly what is spent by then."""
        clock, home = self.clock, self.xyz[0, :2]
        along_m = distances_along(self.xyz[:, :2])
        spent_s = np.interp(along_m, distances_along(self.waypoints[:, :2]), drain.at_waypoints_s)
        x_m, y_m = (home - self.xyz[:, :2]).T
        away_m = np.hypot(x_m, y_m)
        levels_m = np.where(away_m < HOME_M, self.xyz[:, 2], levels_m)

        upright = np.zeros(len(away_m))
        level_s = clock.straight_s(away_m * clock.wind_factor(x_m, y_m), upright)
        up_and_down_s = clock.straight_s(upright, levels_m - self.xyz[:, 2]) + clock.straight_s(upright, -levels_m)
        worst = int((spent_s + level_s + up_and_down_s).argmax())
        return worst, float(spent_s[worst]) + clock.way_home(self.xyz[worst], home, float(levels_m[worst])).spent_s


def returns_of(plan: Plan, landscape: Landscape, feedback: Feedback) -> list[ReturnHeights]:
    """Return the heights of each flight. An aircraft has one return height for all its sorties.

    That is apart from other aircraft's, as far as its height limit and the zones above it leave room. It always clears
    the ground and the hazards. A sortie that records the height which its pilot was given keeps that, and the others
    keep apart from it. Sorties that are over count as they were planned, so that no landing changes a height.
    """
    ways = [_ways_home(flight.as_planned, plan, landscape, feedback) for flight in plan.flights]
    returns_m = [each.wanted_m for each in ways]
    if any(flight.return_height_m is not None for flight in plan.flights):
        returns_m = _beside_given_m(plan, ways)
    elif plan.has_aircraft:
        flying = [index for index, drone in enumerate(plan.drones) if not drone.is_on_foot]
        drones = replace(plan, flights=tuple(plan.flights[index] for index in flying))
        levels_m = _return_levels_m(drones, [ways[index] for index in flying])
        for index, owner in zip(flying, drones.owners, strict=True):
            returns_m[index] = math.ceil(levels_m[owner] - (ways[index].ground_m or 0) - _ROUNDING_M)
    return [each.heights(return_m) for each, return_m in zip(ways, returns_m, strict=True)]


def returns_by_flight(plan: Plan, landscape: Landscape) -> dict[Flight, ReturnHeights]:
    """Return the heights of each of the plan's sorties by aircraft, as an export would give them. Logs have none."""
    flights = tuple(each for each in plan.of_aircraft().flights if not each.is_log)
    returns = returns_of(replace(plan, flights=flights), landscape.with_voids_bridged(), SILENT)
    return dict(zip(flights, returns, strict=True))


def _beside_given_m(plan: Plan, ways: Sequence[_WaysHome]) -> list[float]:
    """Return each flight's return height: the one that it records, or else one for all others of its drone."""
    step_m = max(drone.vertical_separation_m for drone in plan.drones)
    in_use: list[tuple[str, float]] = []
    last_m: dict[str, float] = {}
    open_ways: dict[str, list[_WaysHome]] = {}
    for flight, way in zip(plan.flights, ways, strict=True):
        name = flight.resource.name
        if flight.return_height_m is not None:
            last_m[name] = (way.ground_m or 0) + flight.return_height_m
            in_use += [] if flight.is_over else [(name, last_m[name])]
        elif way.flight.length_m and not flight.resource.is_on_foot:
            open_ways.setdefault(name, []).append(way)

    heights_m: dict[str, float] = {}
    for name, own in sorted(open_ways.items(), key=lambda each: (each[0] not in last_m, _room_of(each[1]))):
        ground_m = own[-1].ground_m or 0
        needed, wished = (
            [level_m - ground_m for other, level_m in levels if other != name] for levels in (in_use, last_m.items())
        )
        heights_m[name] = _free_height_m(own, last_m.get(name, math.nan) - ground_m, needed, wished, step_m)
        in_use.append((name, ground_m + heights_m[name]))
    return [
        flight.return_height_m or heights_m.get(flight.resource.name, way.wanted_m)
        for flight, way in zip(plan.flights, ways, strict=True)
    ]


def _room_of(ways: Sequence[_WaysHome]) -> tuple[float, float]:
    """Return the greatest return height that one drone's flights allow, and the least that they want."""
    return min(each.allowed_m for each in ways), max(each.wanted_m for each in ways)


def _free_height_m(
    ways: Sequence[_WaysHome], last_m: float, needed_m: Sequence[float], wished_m: Sequence[float], step_m: float
) -> float:
    """Return one drone's return height, as far as `step_m` from the `needed_m`, and if it can from the `wished_m` too.

    It is the drone's last one if that still serves, or else the lowest that it wants, or else the highest that clears.
    """
    allowed_m, wanted_m = _room_of(ways)
    clear_m = math.ceil(max(each.clear_m for each in ways) - _ROUNDING_M)
    above_all_m = max([wanted_m, *needed_m, *wished_m]) + step_m + 1
    heights_m = np.arange(clear_m, max(min(allowed_m, max(above_all_m, last_m)), clear_m) + 1)

    def lack_m(others_m: Sequence[float]) -> Floats:
        apart_m = np.abs(np.subtract.outer(heights_m, others_m)).min(axis=1, initial=math.inf)
        return np.asarray(np.maximum(step_m - _ROUNDING_M - apart_m, 0))

    is_new = ~(np.abs(heights_m - last_m) < 0.5)
    order = np.lexsort((heights_m, is_new, np.maximum(wanted_m - heights_m, 0), lack_m(wished_m) > 0, lack_m(needed_m)))
    return float(heights_m[order[0]])


def _return_levels_m(plan: Plan, ways: Sequence[_WaysHome]) -> Floats:
    """Return the height above the sea at which each drone comes home, given what each flight needs by itself."""
    ground_m = np.array([each.ground_m or 0 for each in ways])
    firsts = np.flatnonzero(np.diff(plan.owners, prepend=-1))
    limits_m = [each.allowed_m for each in ways]
    allowed_m = np.minimum.reduceat(ground_m + limits_m, firsts)
    clear_m = np.maximum.reduceat(ground_m + [each.clear_m for each in ways], firsts)
    wanted_m = np.maximum.reduceat(ground_m + [each.wanted_m for each in ways], firsts)
    step_m = max(drone.vertical_separation_m for drone in plan.drones)

    order = np.argsort(wanted_m, kind="stable")
    levels_m = _stacked_m(wanted_m, order, step_m)
    if (levels_m > allowed_m).any() and len(set(limits_m)) > 1:
        # The drones with the lowest limits take the lowest levels.
        order = np.lexsort((wanted_m, allowed_m))
        levels_m = _stacked_m(wanted_m, order, step_m)

    above_m = math.inf
    for owner in order[::-1]:
        levels_m[owner] = above_m = max(min(levels_m[owner], allowed_m[owner], above_m - step_m), clear_m[owner])
    return levels_m


def _stacked_m(wanted_m: Floats, order: Ints, step_m: float) -> Floats:
    """Return the levels, raised by whole metres until each is at least `step_m` above the one before it in `order`."""
    levels_m = wanted_m.copy()
    for lower, upper in pairwise(order):
        rise_m = max(levels_m[lower] + step_m - levels_m[upper], 0)
        levels_m[upper] += math.ceil(rise_m - 1e-6)
    return levels_m


def _ways_home(flight: Flight, plan: Plan, landscape: Landscape, feedback: Feedback) -> _WaysHome:
    """Return the ways home from a flight's waypoints, and from points between them."""
    waypoints = flight.as_flown(landscape, plan.zones)
    xy, terrain = waypoints[:, :2], landscape.terrain
    along_m = distances_along(xy)
    count = min(int(along_m[-1] / _WAYS_APART_M), _MOST_WAYS)
    between_m = np.linspace(0, along_m[-1], count + 2)[1:-1]
    xyz = np.insert(waypoints, np.searchsorted(along_m, between_m), points_at(waypoints, along_m, between_m), axis=0)

    ground_m = None
    if terrain is not None:
        over_launch_m = landscape.rise_along(xy[:1])[0]  # of trees or a roof, if the launch point's height is given
        ground_m = round(float(terrain.heights_along(xy[:1])[0] - over_launch_m), 2)
        terrain.warn_of_gaps_on_ways(xyz[:: len(xyz) // _WAYS_OVER_VOIDS + 1, :2], xy[0], feedback)

    hull = shapely.multipoints(xy).convex_hull
    zone_levels_m = []
    for zone in plan.all_zones.limited_near(hull):
        fan, last_samples = Fan.towards(xy[0], xyz[:, :2], terrain)
        lowest_m, highest_m = (levels_m[last_samples] - (ground_m or 0) for levels_m in zone.levels_on(fan))
        zone_levels_m.append((lowest_m, highest_m))
    return _WaysHome(
        flight=flight,
        clock=flight.resource.clock.at(xy[0], landscape),
        waypoints=waypoints,
        xyz=xyz,
        ground_m=ground_m,
        needed_m=needed_along_m(xyz[:, :2], landscape, flight.resource.clearance) - (ground_m or 0),
        zone_levels_m=zone_levels_m,
        crosses_from=first_crossing(xy, _closed_ground(flight, hull, plan, landscape)),
    )


def _closed_ground(flight: Flight, hull: shapely.Geometry, plan: Plan, landscape: Landscape) -> shapely.Geometry | None:
    """Return the zones that bind a flight, with the ground in the hull of its route that hazards close."""
    zones = plan.zones
    if zones is not None and not plan.all_zones.always_bind:
        zones = plan.all_zones.binding([flight.resource], flight.xy[:1], landscape.terrain)
    obstacles = obstacles_in(landscape)
    closed = None if obstacles is None else obstacles.closed_near(hull)
    return zones if closed is None else shapely.union_all([zones, closed])


@dataclass(frozen=True, kw_only=True)
class Briefing:
    """A briefing has one sortie's figures. Heights are above `launch`, which is `launch_height_m` above the sea.

    A drone has one return height and one height limit for all sorties that are handed out together. `files` are the
    names of its mission files, in the order in which they are flown. `battery_left` is the share at landing, in the
    day's `conditions`. `take_off` and `landing` are datetimes in the search's zone, or None if it has no start.
    """

    drone: str
    sortie: int
    aircraft: str | None
    launch: Position
    launch_height_m: float | None
    start_min: float
    flight_min: float
    take_off: datetime | None
    landing: datetime | None
    battery_left: float | None
    conditions: Conditions
    return_height_m: int
    height_limit_m: float
    files: tuple[str, ...] = ()


def briefings_of(plan: Plan, returns: Sequence[ReturnHeights]) -> list[Briefing]:
    """Return a briefing for each of the plan's flights, from the `returns_of` it."""
    briefings = []
    for flight, owner, number, home in zip(plan.flights, plan.owners, plan.sortie_numbers, returns, strict=True):
        own = [
            each
            for each, other, its_owner in zip(returns, plan.flights, plan.owners, strict=True)
            if its_owner == owner and other.return_height_m == flight.return_height_m
        ]
        return_m = math.ceil(max(each.return_m for each in own))
        limit_m = max(each.height_limit_m for each in own)
        if return_m <= flight.resource.clearance.max_height_m:
            limit_m = min(limit_m, flight.resource.clearance.max_height_m)
        briefings.append(
            Briefing(
                drone=flight.resource.name,
                sortie=number,
                aircraft=flight.resource.aircraft,
                launch=to_position(flight.xy[0, 0], flight.xy[0, 1], plan.crs),
                launch_height_m=home.ground_m,
                start_min=round(flight.start_s / 60, 2),
                flight_min=round(flight.duration_s / 60, 2),
                take_off=flight.take_off,
                landing=flight.landing,
                battery_left=None if flight.battery_left is None else round(flight.battery_left, 3),
                conditions=flight.resource.conditions,
                return_height_m=return_m,
                height_limit_m=float(limit_m),
            )
        )
    return briefings
