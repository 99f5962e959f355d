"""Find what lies on the straight ways home to a launch point: ground, hazards and zones.

An autopilot that loses its link climbs to its return height, keeps its own if that is greater, and flies straight.
Heights here are above the sea, or above level ground.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np
import shapely

from ..geo.arrays import Floats, line_edges, simple_parts
from ..landscape.fan import Fan
from ..landscape.landscape import Landscape
from .clearance import Clearance

RECENT_ROUTES = 32
_SLIVER_M = 0.1


def needed_heights_m(fan: Fan, landscape: Landscape, clearance: Clearance, above_m: float = -np.inf) -> Floats:
    """Return for each of a fan's samples the least level at which the way home clears the ground and the hazards.

    A void is taken to be as high as it may be. Hazards that are cleared at `above_m` may be left out.
    """
    ground_m = fan.ground_m
    if landscape.terrain is not None and (is_unknown := np.isnan(ground_m)).any():
        ground_m = ground_m.copy()
        ground_m[is_unknown] = landscape.terrain.highest_possible_at(fan.xy[is_unknown])
    gaps_m = np.broadcast_to(fan.gaps_m, ground_m.shape).ravel()
    over_ground_m = ground_m + clearance.on_way_home_m
    anyway_m = np.maximum(np.maximum.accumulate(over_ground_m, axis=1), above_m).ravel()
    floors_m = clearance.floors_m(landscape, fan.xy.reshape(-1, 2), fan.cells_m.ravel(), gaps_m, anyway_m)
    least_m = np.fmax(over_ground_m, floors_m.reshape(ground_m.shape))
    return np.asarray(np.maximum.accumulate(least_m, axis=1))


def needed_height_m(start: Floats, launch: Floats, landscape: Landscape, clearance: Clearance) -> float:
    """Return the least level at which the way home from one point clears the ground and the hazards."""
    return float(_needed_from_m(np.array([launch, start], float), landscape, clearance)[1])


def needed_along_m(xy: Floats, landscape: Landscape, clearance: Clearance) -> Floats:
    """Return the same for each point of a route, whose first is home.

    The last routes' are kept, since planning, the rules and the reports each ask for them.
    """
    return _needed_along_m(np.asarray(xy, float).tobytes(), landscape.under_flights, clearance).copy()


@lru_cache(maxsize=RECENT_ROUTES)
def _needed_along_m(line: bytes, landscape: Landscape, clearance: Clearance) -> Floats:
    return _needed_from_m(np.frombuffer(line).reshape(-1, 2), landscape, clearance)


def _needed_from_m(xy: Floats, landscape: Landscape, clearance: Clearance) -> Floats:
    fan, last_samples = Fan.towards(xy[0], xy, landscape.terrain)
    return np.asarray(needed_heights_m(fan, landscape, clearance)[last_samples])


def behind(shapes: shapely.Geometry, launch: Floats, space: shapely.Geometry) -> shapely.Geometry:
    """Return a polygon around all of `space` from which the straight way to the launch point crosses some polygons."""
    parts = simple_parts(np.array([shapes]))[0]
    rings = shapely.get_rings(parts[shapely.get_dimensions(parts) == 2])
    if not len(rings):
        return shapely.Polygon()
    point = shapely.Point(launch)
    scale = 1 + shapely.hausdorff_distance(point, space.envelope) / max(point.distance(shapes), _SLIVER_M)
    edges = np.stack(line_edges(rings)[:2], axis=1)
    shadows = shapely.multipoints(np.concatenate([edges, launch + scale * (edges - launch)], axis=1))
    widened = shapely.buffer(shapely.convex_hull(shadows), _SLIVER_M, join_style="bevel")
    return shapely.union_all(widened).simplify(_SLIVER_M)


def first_crossing(xy: Floats, shapes: shapely.Geometry | None) -> Floats | None:
    """Return the first point of a route from which the straight way to its start crosses some polygons, or None.

    The ways home from a leg fill the triangle between it and the start.
    """
    if shapes is None:
        return None
    corners = np.stack([np.broadcast_to(xy[0], xy[1:].shape), xy[:-1], xy[1:]], axis=1)
    shapely.prepare(shapes)
    crosses = shapely.intersects(shapes, shapely.convex_hull(shapely.multipoints(corners)))
    if not crosses.any():
        return None
    first, last = corners[crosses.argmax(), 1:]
    points = np.linspace(first, last, 200)
    ways = shapely.linestrings(np.stack([np.broadcast_to(xy[0], points.shape), points], axis=1))
    return np.asarray(points[shapely.distance(shapes, ways).argmin()])
