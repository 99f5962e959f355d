"""Find how far before each waypoint an aircraft may begin its turn, which DJI calls the damping distance.

The turn lies in the triangle between the waypoint and the two points at that distance along its legs. Each damping
starts as long as the legs and the waypoint's radius allow, and shrinks until that triangle is clear of the zones and at
its height above the ground. A damping of 0 is a stop.
"""

from __future__ import annotations

import numpy as np
import shapely

from ..flight.multicopter import WAYPOINT_RADIUS_M
from ..flight.waypoints import ZoneMargin
from ..geo.arrays import Bools, Floats, Geometries, Ints
from ..landscape.terrain import Terrain

SHORTEST_DAMPING_M = 0.2
"""This is the least that DJI's own files hold, and that its SDK takes."""
_LONGEST_M = 15.0  # a bend that allows more can be flown at full speed with this
_SHARE_OF_LEG = 0.49
_SHRINKING = 0.8
_ROUNDING_M = 0.05
_SAFE_SHARE = 0.95  # of the height tolerance: the rest is for the terrain between samples
_STEPS = 15  # between the samples along a side of a triangle


def dampings_m(xyz: Floats, zones: ZoneMargin, terrain: Terrain | None, height_tolerance_m: float) -> Floats:
    """Return the damping of each waypoint, rounded down to centimetres. The first and the last are stops."""
    found_m = _widest_m(xyz)
    unchecked = np.flatnonzero(found_m)
    while len(unchecked):
        triangles = _triangles(xyz, unchecked, found_m[unchecked])
        is_safe = zones.allow_each(_from_above(triangles))
        if terrain is not None:
            is_safe &= _keep_height(triangles, terrain, _SAFE_SHARE * height_tolerance_m)
        unsafe = unchecked[~is_safe]
        found_m[unsafe] = _as_written(_SHRINKING * found_m[unsafe])
        unchecked = unsafe[found_m[unsafe] > 0]
    return found_m


def corners_cutting(xyz: Floats, zones: ZoneMargin) -> Floats:
    """Return the x and y of the waypoints whose turns would touch a zone, if each used all of the waypoint's radius."""
    widest_m = _widest_m(xyz)
    turns = np.flatnonzero(widest_m)
    if not len(turns):
        return xyz[:0, :2]
    triangles = _triangles(xyz, turns, widest_m[turns])
    return xyz[turns[~zones.allow_each(_from_above(triangles))], :2]


def _widest_m(xyz: Floats) -> Floats:
    """Return the longest dampings that leave a part of each leg straight, and pass within each waypoint's radius."""
    steps = np.diff(xyz, axis=0)
    level_m = np.hypot(steps[:, 0], steps[:, 1])
    by_legs_m = _SHARE_OF_LEG * np.minimum(level_m[:-1], level_m[1:])

    # An app may measure a damping on the level or along the slope.
    level_bend = np.linalg.norm(np.diff(_per_level_metre(steps), axis=0), axis=1)
    sloping_bend = np.linalg.norm(np.diff(_per_metre(steps), axis=0), axis=1)
    bend = np.maximum(level_bend, sloping_bend)
    by_radius_m = 2 * (WAYPOINT_RADIUS_M - _ROUNDING_M) / np.maximum(bend, 1e-9)

    widest_m = np.minimum(np.minimum(by_legs_m, by_radius_m), _LONGEST_M)
    return np.pad(_as_written(widest_m), 1)


def _as_written(lengths_m: Floats) -> Floats:
    """Return dampings as a file holds them: in whole centimetres, and 0 where they are too short."""
    centimetres = np.floor(lengths_m * 100)
    return np.where(lengths_m >= SHORTEST_DAMPING_M, centimetres / 100, 0.0)


def _per_level_metre(steps: Floats) -> Floats:
    return np.asarray(steps / np.maximum(np.linalg.norm(steps[:, :2], axis=1, keepdims=True), 1e-9))


def _per_metre(steps: Floats) -> Floats:
    return np.asarray(steps / np.maximum(np.linalg.norm(steps, axis=1, keepdims=True), 1e-9))


def _triangles(xyz: Floats, turns: Ints, lengths_m: Floats) -> Floats:
    """Return each turn's waypoint, start and end. Measured on the level, it holds the turn measured on the slope."""
    waypoints = xyz[turns]
    reach_m = lengths_m[:, np.newaxis]
    starts = waypoints + reach_m * _per_level_metre(xyz[turns - 1] - waypoints)
    ends = waypoints + reach_m * _per_level_metre(xyz[turns + 1] - waypoints)
    return np.stack([waypoints, starts, ends], axis=1)


def _from_above(triangles: Floats) -> Geometries:
    """Return the triangles as shapes on the map."""
    return np.asarray(shapely.convex_hull(shapely.multipoints(triangles[:, :, :2])))


def _keep_height(triangles: Floats, terrain: Terrain, within_m: float) -> Bools:
    """Return whether all of each triangle is as high above the ground as its waypoint. Unknown ground fails."""
    shares = [(_STEPS - start - end, start, end) for start in range(_STEPS + 1) for end in range(_STEPS + 1 - start)]
    samples = np.array(shares) / _STEPS @ triangles
    ground_m = terrain.heights_at(samples[:, :, :2].reshape(-1, 2)).reshape(len(triangles), -1)
    above_ground_m = samples[:, :, 2] - ground_m
    at_waypoint_m = above_ground_m[:, :1]
    return np.asarray((np.abs(above_ground_m - at_waypoint_m) <= within_m).all(axis=1))
