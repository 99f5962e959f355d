"""Work out what to set on each aircraft for the autopilot's own way home, which is straight."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import shapely

from ..geo.arrays import Floats, Ints, distances_along
from ..geo.lines import points_at
from ..geo.projection import to_position
from ..landscape.landscape import Landscape
from ..values.feedback import Feedback
from ..values.position import Position
from .plan import Plan
from .resource import Flight

_WAYS_HOME = 200
_LIMIT_STEP_M = 5


@dataclass(frozen=True, kw_only=True)
class ReturnHeights:
    """These are one sortie's heights above its launch point, whose own is `ground_m` above the sea if that is known.

    The route's highest waypoint is at `top_m`. From `clear_m` up, the straight way home from anywhere clears the
    ground, and `return_m` is the height to set for it. That way `crosses_zone` if it does so from any point.
    """

    ground_m: float | None
    top_m: float
    clear_m: float
    return_m: float
    crosses_zone: bool

    @property
    def height_limit_m(self) -> float:
        """Return the least that the aircraft's own height limit may be set to, with a little room."""
        return _LIMIT_STEP_M * (math.floor(max(self.top_m, self.return_m) / _LIMIT_STEP_M) + 1)


def returns_of(plan: Plan, landscape: Landscape, feedback: Feedback) -> list[ReturnHeights]:
    """Return the heights of each flight. An aircraft has one return height for all its sorties.

    That is above its route and apart from other aircraft's, as far as its height limit leaves room. It always clears
    the ground.
    """
    returns = [_return_of(flight, plan, landscape, feedback) for flight in plan.flights]
    if not plan.has_aircraft:
        return returns

    flying = [index for index, drone in enumerate(plan.drones) if not drone.is_on_foot]
    drones = replace(plan, flights=tuple(plan.flights[index] for index in flying))
    levels_m = _return_levels_m(drones, [returns[index] for index in flying])
    for index, owner in zip(flying, drones.owners, strict=True):
        own = returns[index]
        returns[index] = replace(
            own,
            return_m=math.ceil(levels_m[owner] - (own.ground_m or 0) - 1e-6),
            crosses_zone=own.crosses_zone
            or _crosses_at_level(plan.flights[index].xy, levels_m[owner], plan, landscape),
        )
    return returns


def _return_levels_m(plan: Plan, returns: Sequence[ReturnHeights]) -> Floats:
    """Return the height above the sea at which each drone comes home, given what each flight needs by itself."""
    ground_m = np.array([each.ground_m or 0 for each in returns])
    firsts = np.flatnonzero(np.diff(plan.owners, prepend=-1))
    limits_m = np.floor([drone.max_height_m or math.inf for drone in plan.drones])
    allowed_m = np.minimum.reduceat(ground_m + limits_m, firsts)
    clear_m = np.maximum.reduceat(ground_m + [each.clear_m for each in returns], firsts)
    wanted_m = np.maximum.reduceat(ground_m + np.ceil([each.return_m - 1e-6 for each in returns]), firsts)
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


def _return_of(flight: Flight, plan: Plan, landscape: Landscape, feedback: Feedback) -> ReturnHeights:
    """Return the heights of a flight by itself."""
    xyz = flight.as_flown(landscape, plan.zones)
    xy, top_m = xyz[:, :2], float(xyz[:, 2].max())
    ground_m, clear_m = None, flight.resource.clock.clearance_m
    if (terrain := landscape.terrain) is not None:
        over_launch_m = landscape.rise_along(xy[:1])[0]  # of trees or a roof, if the launch point's height is given
        ground_m = round(float(terrain.heights_along(xy[:1])[0] - over_launch_m), 2)
        clear_m += terrain.highest_on_ways(_spread_along(xy), xy[0], feedback) - ground_m
    crosses_zone = _crosses(xy, plan.zones)
    if crosses_zone and not plan.all_zones.always_bind:
        crosses_zone = _crosses(xy, plan.all_zones.binding([flight.resource], xy[:1], terrain))
    return ReturnHeights(
        ground_m=ground_m,
        top_m=top_m,
        clear_m=clear_m,
        return_m=max(top_m, clear_m),
        crosses_zone=crosses_zone,
    )


def _spread_along(xy: Floats) -> Floats:
    along_m = distances_along(xy)
    stations_m = np.linspace(0, along_m[-1], _WAYS_HOME)
    return points_at(xy, along_m, stations_m)


def _crosses_at_level(xy: Floats, level_m: float, plan: Plan, landscape: Landscape) -> bool:
    """Return whether a straight way home at the return height enters a zone, which the route may pass beneath."""
    zones = plan.all_zones.near(shapely.multipoints(xy).envelope, 0).zones
    return any(_crosses(xy, zone.part_at_level(level_m, landscape.terrain)) for zone in zones)


def _crosses(xy: Floats, zones: shapely.Geometry | None) -> bool:
    """Return whether a straight way home from the route enters a zone.

    The ways home from a leg fill the triangle between it and the launch point.
    """
    if zones is None:
        return False
    corners = np.stack([np.broadcast_to(xy[0], xy[1:].shape), xy[:-1], xy[1:]], axis=1)
    shapely.prepare(zones)
    return bool(shapely.intersects(zones, shapely.convex_hull(shapely.multipoints(corners))).any())


@dataclass(frozen=True, kw_only=True)
class Briefing:
    """A briefing has one sortie's figures. Heights are above `launch`, which is `launch_height_m` above the sea.

    A drone has one return height and one height limit for all its sorties. `files` are the names of its mission files,
    in the order in which they are flown.
    """

    drone: str
    sortie: int
    aircraft: str | None
    launch: Position
    launch_height_m: float | None
    start_min: float
    flight_min: float
    return_height_m: int
    height_limit_m: float
    files: tuple[str, ...] = ()


def briefings_of(plan: Plan, returns: Sequence[ReturnHeights]) -> list[Briefing]:
    """Return a briefing for each of the plan's flights, from the `returns_of` it."""
    briefings = []
    for flight, owner, number, home in zip(plan.flights, plan.owners, plan.sortie_numbers, returns, strict=True):
        own = [each for each, its_owner in zip(returns, plan.owners, strict=True) if its_owner == owner]
        return_m = math.ceil(max(each.return_m for each in own))
        limit_m = max(each.height_limit_m for each in own)
        if flight.resource.max_height_m is not None and return_m <= flight.resource.max_height_m:
            limit_m = min(limit_m, flight.resource.max_height_m)
        briefings.append(
            Briefing(
                drone=flight.resource.name,
                sortie=number,
                aircraft=flight.resource.aircraft,
                launch=to_position(flight.xy[0, 0], flight.xy[0, 1], plan.crs),
                launch_height_m=home.ground_m,
                start_min=round(flight.start_s / 60, 2),
                flight_min=round(flight.duration_s / 60, 2),
                return_height_m=return_m,
                height_limit_m=float(limit_m),
            )
        )
    return briefings
