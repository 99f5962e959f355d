"""Find where a drone can fly within its height limit and its range from the pilot, and over ground of known height."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import shapely

from ..geo.arrays import Bools, Floats, line_edges, simple_parts
from ..geo.projection import to_position
from ..geo.routing import MOST_CORNERS, corners_of
from ..landscape.terrain import Terrain
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.limits import USUAL_TOLERANCE_M
from .clocks import STRAY_M
from .resource import Resource
from .schedule import SHARED_RADIUS_M

_MOST_SAMPLES = 700  # along a side of the ground that is looked at
_SAMPLES_PER_CELL = 2
_ROOM_AT_LAUNCH_M = 4.0
_SLIVER_M = 0.1
_RANGE_CORNERS = 16  # to a quarter of the circle


def within_reach(
    space: shapely.Geometry, launch: Floats, drone: Resource, terrain: Terrain | None, feedback: Feedback
) -> shapely.Geometry:
    """Return the part of `space` in which the drone keeps its limits, if it takes off at `launch`."""
    if drone.max_range_m is not None:
        space = space.intersection(shapely.Point(launch).buffer(drone.max_range_m, quad_segs=_RANGE_CORNERS))
    if drone.max_height_m is None:
        return space
    if drone.altitude_m > drone.max_height_m:
        raise InputError(
            f"The altitude of {drone.altitude_m:g} m is above the height limit of {drone.max_height_m:g} m. Lower the "
            "one, or raise the other.",
            "max_height_m",
        )
    if terrain is None:
        feedback.warn("The map has no elevation, so the height limit is kept only if the ground is level.")
        return space

    highest_m = float(terrain.heights_along(launch[np.newaxis])[0]) + drone.max_height_m - drone.altitude_m

    def is_above(height_m: float, corners_m: Floats) -> Bools:
        """Return whether squares may reach above a height. A crest may top the samples by half their range."""
        return np.asarray(corners_m.max(axis=0) + np.ptp(corners_m, axis=0) / 2 > height_m)

    too_high = _ground_where(partial(is_above, highest_m), space.bounds, terrain)
    if shapely.intersects_xy(too_high, *launch):
        raise InputError(
            f"At an altitude of {drone.altitude_m:g} m, the ground around the launch point leaves no room under the "
            f"height limit of {drone.max_height_m:g} m. Raise the limit, fly lower, or launch from higher ground.",
            "max_height_m",
        )
    # The autopilot's way home is straight, and must clear the ground under the limit too.
    in_the_way = _ground_where(
        partial(is_above, highest_m + drone.altitude_m - drone.clock.clearance_m), space.bounds, terrain
    )
    return space.difference(too_high).difference(_behind(in_the_way.intersection(too_high), launch, space))


def _behind(obstacles: shapely.Geometry, launch: Floats, space: shapely.Geometry) -> shapely.Geometry:
    """Return a polygon around all of `space` from which the straight way to the launch point crosses an obstacle."""
    parts = simple_parts(np.array([obstacles]))[0]
    rings = shapely.get_rings(parts[shapely.get_dimensions(parts) == 2])
    if not len(rings):
        return shapely.Polygon()
    point = shapely.Point(launch)
    scale = 1 + shapely.hausdorff_distance(point, space.envelope) / point.distance(obstacles)
    edges = np.stack(line_edges(rings)[:2], axis=1)
    shadows = shapely.multipoints(np.concatenate([edges, launch + scale * (edges - launch)], axis=1))
    return shapely.union_all(shapely.buffer(shapely.convex_hull(shadows), _SLIVER_M, join_style="bevel")).simplify(
        _SLIVER_M
    )


def with_known_ground(space: shapely.Geometry, prefixes: Sequence[Floats], terrain: Terrain | None) -> shapely.Geometry:
    """Return the part of `space` whose height is known, with room for export to move a line.

    `prefixes` are the launch points or the lines drawn from them, near which the unknown ground keeps its exact
    outline.
    """
    if terrain is None:
        return space
    world = shapely.box(*space.bounds)
    unknown = terrain.unknown_in(world.buffer(STRAY_M, join_style="mitre"))
    if unknown.is_empty:
        return space
    starts = shapely.union_all([shapely.linestrings(xy) if len(xy) > 1 else shapely.points(xy[0]) for xy in prefixes])
    if unknown.dwithin(starts, STRAY_M + _ROOM_AT_LAUNCH_M):
        x, y = shapely.get_coordinates(shapely.shortest_line(starts, unknown))[0]
        is_launch = any(math.dist(xy[0], (x, y)) < _ROOM_AT_LAUNCH_M for xy in prefixes)
        raise InputError(
            f"The elevation has no height at or right beside {to_position(x, y, terrain.crs)}, "
            f"{'the launch point. Launch elsewhere' if is_launch else 'on a line to fly first. Move the line'}, or "
            "add a raster that covers the place.",
            "launch" if is_launch else "after",
        )
    exact = unknown.buffer(STRAY_M, join_style="mitre", mitre_limit=math.sqrt(2))
    if len(corners_of(world.difference(exact))) <= MOST_CORNERS:
        return space.difference(exact)
    coarse = _with_few_corners(exact, world, terrain.cell_m / _SAMPLES_PER_CELL)
    return space.difference(exact.union(coarse.difference(starts.buffer(SHARED_RADIUS_M, quad_segs=2))))


def _ground_where(is_such: Callable[[Floats], Bools], bounds: tuple[float, ...], terrain: Terrain) -> shapely.Geometry:
    """Return a polygon of few corners around all ground that passes a test, with room for export to move a line.

    `is_such` judges small squares by the heights of their four corners.
    """
    west, south, east, north = bounds
    step_m = max(terrain.cell_m / _SAMPLES_PER_CELL, max(east - west, north - south) / _MOST_SAMPLES)
    x, y = np.meshgrid(np.arange(west, east + step_m, step_m), np.arange(south, north + step_m, step_m))
    heights_m = terrain.heights_at(np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape)

    corners_m = np.stack([heights_m[:-1, :-1], heights_m[:-1, 1:], heights_m[1:, :-1], heights_m[1:, 1:]])
    row, column = np.nonzero(np.diff(np.pad(is_such(corners_m), ((0, 0), (1, 1))), axis=1))
    runs = shapely.box(x[0, column[::2]], y[row[::2], 0], x[0, column[1::2]], y[row[::2] + 1, 0])
    return _with_few_corners(shapely.union_all(runs), shapely.box(*bounds), step_m)


def _with_few_corners(exact: shapely.Geometry, world: shapely.Geometry, tolerance_m: float) -> shapely.Geometry:
    """Return a polygon around `exact` that is simple enough to route around, and no finer than the tolerance."""
    while True:
        widening_m = tolerance_m + USUAL_TOLERANCE_M
        outline = exact.simplify(tolerance_m).buffer(widening_m, join_style="mitre", mitre_limit=math.sqrt(2))
        if len(corners_of(world.difference(outline))) <= MOST_CORNERS:
            return outline
        tolerance_m *= 1.5
        exact = exact.buffer(tolerance_m, quad_segs=1).buffer(-tolerance_m / 2, join_style="mitre").union(exact)
