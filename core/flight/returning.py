"""What to set on each aircraft for the autopilot's own way home, which is straight."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
import shapely

from ..geo.arrays import Floats, distances_along
from ..geo.lines import points_at
from ..landscape.landscape import Landscape
from ..values.feedback import Feedback
from .drone import HOME_M, Flight
from .plan import Plan
from .waypoints import Zones

_WAYS_HOME = 200
_LIMIT_STEP_M = 5


@dataclass(frozen=True, kw_only=True)
class Return:
    """Of one sortie. Heights are above the launch point, whose own is `ground_m` above the sea if that is known.

    The route's highest waypoint is at `top_m`. At `return_m`, the straight way home from anywhere clears the ground.
    That way `crosses_zone` if it does so from any point of the route. From its end, the sortie `may_return` by itself.
    """

    ground_m: float | None
    top_m: float
    return_m: float
    crosses_zone: bool
    may_return: bool

    @property
    def height_limit_m(self) -> float:
        """The least that the aircraft's own limit may be set to, with a little room."""
        return _LIMIT_STEP_M * (math.floor(max(self.top_m, self.return_m) / _LIMIT_STEP_M) + 1)


def returns_of(plan: Plan, landscape: Landscape, feedback: Feedback) -> list[Return]:
    """For each flight. An aircraft has one return height for all its sorties, which no other aircraft shares."""
    returns = [_return_of(flight, plan, landscape, feedback) for flight in plan.flights]
    if not plan.has_aircraft:
        return returns

    needed_m = np.full(len(plan.by_drone), -np.inf)
    np.maximum.at(needed_m, plan.owners, [each.return_m + (each.ground_m or 0) for each in returns])
    step_m = max(flight.drone.vertical_separation_m for flight in plan.flights)
    below_m = -math.inf
    for owner in np.argsort(needed_m, kind="stable"):
        level_m = max(needed_m[owner], below_m + step_m)
        for place in np.flatnonzero(plan.owners == owner):
            ground_m = returns[place].ground_m or 0
            returns[place] = replace(returns[place], return_m=math.ceil(level_m - ground_m - 1e-6))
            below_m = max(below_m, ground_m + returns[place].return_m)
    return returns


def _return_of(flight: Flight, plan: Plan, landscape: Landscape, feedback: Feedback) -> Return:
    xyz = flight.as_flown(landscape, plan.zones)
    xy, top_m = xyz[:, :2], float(xyz[:, 2].max())
    is_home = math.dist(xy[0], xy[-1]) < HOME_M
    is_clear = is_home or (not plan.lacks_zones and Zones(plan.zones, flight.drone.no_fly_margin_m).allow(xy[[-1, 0]]))
    crosses_zone = _crosses(xy, plan.zones)
    terrain = landscape.terrain
    if terrain is None:
        return Return(ground_m=None, top_m=top_m, return_m=top_m, crosses_zone=crosses_zone, may_return=is_clear)

    ground_m = round(float(terrain.heights_along(xy[:1])[0]), 2)
    from_anywhere_m = terrain.highest_on_ways(_spread_along(xy), xy[0], feedback) - ground_m
    from_end_m = terrain.highest_on_ways(xy[-1:], xy[0], feedback) - ground_m
    return Return(
        ground_m=ground_m,
        top_m=top_m,
        return_m=max(top_m, max(from_anywhere_m, from_end_m) + flight.drone.clearance_m),
        crosses_zone=crosses_zone,
        may_return=is_clear and bool(xyz[-1, 2] >= from_end_m + flight.drone.clearance_m),
    )


def _spread_along(xy: Floats) -> Floats:
    along_m = distances_along(xy)
    stations_m = np.linspace(0, along_m[-1], _WAYS_HOME)
    return points_at(xy, along_m, stations_m)


def _crosses(xy: Floats, zones: shapely.Geometry | None) -> bool:
    """The ways home from a leg fill the triangle between it and the launch point."""
    if zones is None:
        return False
    corners = np.stack([np.broadcast_to(xy[0], xy[1:].shape), xy[:-1], xy[1:]], axis=1)
    shapely.prepare(zones)
    return bool(shapely.intersects(zones, shapely.convex_hull(shapely.multipoints(corners))).any())
