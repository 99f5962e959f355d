"""Find the ground that an aircraft can fly over from a launch point, and keep all rules of safe flight.

The rules are in `rules` and `clear_air`. The ground here keeps a little more than they ask, since export thins a route
and lets its height stray.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import shapely
from scipy.ndimage import minimum_filter

from ..geo.arrays import Bools, Floats, Ints
from ..geo.projection import to_position
from ..geo.routing import MOST_CORNERS, corners_of
from ..geo.shapes import mitred
from ..landscape.fan import Fan
from ..landscape.landscape import Landscape
from ..landscape.line_of_sight import in_sight
from ..landscape.obstacles import ABOVE_M, Obstacles, in_pieces, obstacles_in, widened
from ..landscape.terrain import Terrain
from ..values.errors import InputError
from ..values.limits import USUAL_TOLERANCE_M
from .clearance import SPARE_ABOVE_M, SPARE_ACROSS_M, Clearance
from .clocks import STRAY_M
from .resource import Flight, Resource
from .schedule import SAME_LAUNCH_M, SHARED_RADIUS_M
from .ways_home import behind, needed_heights_m
from .zones import NoFlyZones, Zone, heights_of

_SAMPLES_PER_CELL = 2
_ROOM_AT_LAUNCH_M = 4.0
_RANGE_CORNERS = 16  # to a quarter of the circle
_ROUNDING_M = 0.01
_THINNING_M = USUAL_TOLERANCE_M + 0.5

_RETURN_HEIGHTS = 8

_SHORT_PIECE_M = 10.0
_AROUND = np.exp(2j * np.pi * np.arange(16) / 16)
_PROBES = np.concatenate([[0], _AROUND[::2] / 3, _AROUND * 2 / 3, _AROUND])
"""The ground beside a hazard is probed at these points of the unit circle, whose real part is east."""

_MOST_OWN_CORNERS = 250
_NEAREST_RING_M = 125.0
_FINEST_SHARE = 0.003  # of the distance from the launch point, by which an outline is smoothed
_COARSEST_SHARE = 0.1


def within_reach(
    space: shapely.Geometry,
    launch: Floats,
    drone: Resource,
    landscape: Landscape,
    zones: NoFlyZones | None,
) -> shapely.Geometry:
    """Return the part of `space` in which a drone keeps its limits and its link, clears hazards and has a way home.

    `space` is outside the zones that bind the drone already. A launch point that leaves no room is refused.
    """
    if drone.max_range_m is not None:
        space = space.intersection(shapely.Point(launch).buffer(drone.max_range_m, quad_segs=_RANGE_CORNERS))
    if not drone.is_aircraft:
        return space
    _check_height_limit(drone)
    check_take_off(launch, drone, landscape)
    space = _with_known_hazards(space, launch, landscape)

    radius_m = min(shapely.hausdorff_distance(shapely.Point(launch), space.envelope), drone.budget_m / 2)
    fan = Fan.around(launch, radius_m + SHARED_RADIUS_M, landscape.terrain)
    disc = shapely.Point(launch).buffer(radius_m + SHARED_RADIUS_M / 2, quad_segs=_RANGE_CORNERS)
    limited = [] if zones is None else zones.limited_near(disc)
    clearance = _clearance_beneath(limited, drone, landscape.terrain)

    is_open = _open_samples(fan, drone, clearance, landscape, limited)
    ground = disc if is_open.all() else fan.outline(is_open).buffer(-USUAL_TOLERANCE_M, join_style="bevel")
    closed = _closed_by_hazards(ground.envelope, launch, clearance, landscape)
    if not is_open.all() or not closed.is_empty:
        space = space.intersection(_simple_part_around(launch, ground.difference(closed))).buffer(0)
    if drone.lost_link == "return":
        space = _without_ground_behind(space, launch, drone, landscape, zones)
    return space


def _check_height_limit(drone: Resource) -> None:
    """Refuse an altitude above the height limit."""
    if drone.altitude_m > drone.clearance.max_height_m:
        fix = (
            f"Lower it: the {drone.aircraft} climbs no more" if drone.is_capped else "Lower the one, or raise the other"
        )
        raise InputError(
            f"The altitude of {drone.altitude_m:g} m is above the height limit of {drone.height_limit_m:g} m. {fix}.",
            "altitude_m" if drone.is_capped else "max_height_m",
        )


def check_take_off(launch: Floats, drone: Resource, landscape: Landscape) -> None:
    """Refuse a launch point under a wire or beside another hazard, or with too little room from what is closed."""
    obstacles = obstacles_in(landscape)
    if obstacles is None:
        return
    row = obstacles.highest_at(launch, with_peaks=False)
    room = shapely.Point(launch).buffer(_ROOM_AT_LAUNCH_M)
    if row is None:
        closed, owners = _closed_shapes(obstacles, room.envelope, launch, drone.clearance, landscape)
        touching = owners[shapely.intersects(closed, room)]
        row = int(touching[0]) if len(touching) else None
    if row is not None:
        raise InputError(
            f"The launch point {to_position(launch[0], launch[1], landscape.grid.crs)} is too near "
            f"{obstacles.in_words(row)} to take off. Give another, or let the launch point be chosen for you (auto).",
            "launch",
        )


def _with_known_hazards(space: shapely.Geometry, launch: Floats, landscape: Landscape) -> shapely.Geometry:
    """Return the part of `space` whose hazards are known, and those of its ways home.

    If they are not known at the launch point either, that is all of it. Export then asks for them.
    """
    known = None if landscape.hazards is None else landscape.hazards.known_area
    if known is None or not known.contains(shapely.Point(launch).buffer(SHARED_RADIUS_M)):
        return space
    unknown = space.convex_hull.difference(mitred(known, -STRAY_M))
    return space if unknown.is_empty else space.difference(unknown.union(behind(unknown, launch, space)))


def _clearance_beneath(zones: Sequence[Zone], drone: Resource, terrain: Terrain | None) -> Clearance:
    """Return the drone's clearance for planning. It has no room to climb if a climb could enter a zone."""
    low_m, high_m = heights_of(drone)
    for zone in zones:
        climbing = zone.part_between(low_m, drone.clearance.ceiling_m, terrain)
        if climbing.area > zone.part_between(low_m, high_m, terrain).area:
            ceiling_m = min(drone.altitude_m + SPARE_ABOVE_M, drone.clearance.ceiling_m)
            return Clearance(
                altitude_m=drone.altitude_m, ceiling_m=ceiling_m, max_height_m=drone.clearance.max_height_m
            )
    return drone.clearance


def _open_samples(
    fan: Fan, drone: Resource, clearance: Clearance, landscape: Landscape, zones: Sequence[Zone]
) -> Bools:
    """Return whether each of a fan's samples is under the limits, has a way home, and is in sight if it must be."""
    take_off_m = landscape.take_off_m(fan.origin)
    caps_m = clearance.caps_m(fan.ground_m, take_off_m) + _ROUNDING_M
    # A cell's own value is farthest above the ground at its corners, which the samples may miss by a step.
    lowest_ground_m = minimum_filter(np.nan_to_num(fan.ground_m, nan=np.inf), 3, mode=("wrap", "nearest"))
    is_closed = fan.ground_m + clearance.altitude_m > caps_m
    is_closed |= (
        fan.cells_m + clearance.over_cells_m + SPARE_ABOVE_M
        > clearance.caps_m(lowest_ground_m, take_off_m) + _ROUNDING_M
    )

    keeps_out = list(zones) if drone.lost_link == "return" else []
    if drone.height_limit_m is not None or keeps_out:
        is_closed |= ~_has_way_home(fan, drone, landscape, keeps_out)
    is_open = minimum_filter(~is_closed, 3, mode=("wrap", "nearest"))
    if not is_open[:, :2].all():
        raise _no_room(drone, bool(keeps_out))

    if drone.link == "keep" and fan.terrain is not None:
        is_open &= in_sight(fan, drone.altitude_m)
    return np.asarray(is_open)


def _has_way_home(fan: Fan, drone: Resource, landscape: Landscape, zones: Sequence[Zone]) -> Bools:
    """Return whether the way home from each sample stays under the height limit, and out of zones of some heights.

    All ways share one return height. A greater one clears more ground and fits under fewer zones, so several are tried,
    and the one counts that leaves most samples open.
    """
    take_off_m = landscape.take_off_m(fan.origin)
    limit_m = take_off_m + drone.clearance.max_height_m
    needed_m = needed_heights_m(fan, landscape, drone.clearance, above_m=-np.inf if zones else limit_m)
    is_under_limit = needed_m <= limit_m + _ROUNDING_M
    if not zones:
        return np.asarray(is_under_limit)

    stray_m = 0.0 if fan.terrain is None else drone.clock.height_stray_m
    low_m = fan.ground_m + drone.altitude_m - stray_m
    levels = [zone.levels_on(fan, STRAY_M) for zone in zones]

    def has_way_at(return_m: float) -> Bools:
        has_way = is_under_limit & (needed_m <= np.maximum(low_m, return_m))
        high_m = np.maximum(low_m + 2 * stray_m, return_m + SPARE_ABOVE_M)
        for lowest_m, highest_m in levels:
            has_way &= (high_m <= lowest_m) | (low_m > highest_m)
        return np.asarray(has_way)

    least_m = take_off_m + drone.clearance.on_way_home_m
    most_m = float(needed_m[is_under_limit & (low_m < needed_m)].max(initial=least_m))
    returns_m = take_off_m + np.geomspace(least_m - take_off_m, most_m - take_off_m, _RETURN_HEIGHTS) + _ROUNDING_M
    return max(map(has_way_at, returns_m), key=np.count_nonzero)


def _no_room(drone: Resource, has_zones: bool) -> InputError:
    """Return the error for a launch point around which the limits close all ground."""
    limits = [f"the ceiling of {drone.ceiling_m:g} m"] if drone.max_height_m is None else []
    limits += [] if drone.max_height_m is None else [f"the height limit of {drone.max_height_m:g} m"]
    limits += ["the no-fly zones"] if has_zones else []
    return InputError(
        f"At an altitude of {drone.altitude_m:g} m, the ground around the launch point leaves no room under "
        f"{' and '.join(limits)}. Raise the limit, fly lower, or launch from higher ground.",
        "launch" if drone.max_height_m is None else "max_height_m",
    )


def _closed_by_hazards(
    box: shapely.Geometry, launch: Floats, clearance: Clearance, landscape: Landscape
) -> shapely.Geometry:
    """Return as one shape the ground in a box that hazards close to an aircraft from this launch point."""
    obstacles = obstacles_in(landscape)
    if obstacles is None:
        return shapely.Polygon()
    return shapely.union_all(_closed_shapes(obstacles, box, launch, clearance, landscape)[0])


def _closed_shapes(
    obstacles: Obstacles, box: shapely.Geometry, launch: Floats, clearance: Clearance, landscape: Landscape
) -> tuple[np.ndarray, Ints]:
    """Return polygons around the hazards in a box that the aircraft may not climb over, and the row of each hazard.

    A short piece of wire is closed if its top, with the clearance, is above the ceiling over any ground beside it.
    """
    box = mitred(box, SPARE_ACROSS_M + STRAY_M)
    near = np.sort(obstacles.pieces_near(box))
    starts, ends, pieces = in_pieces(obstacles.starts[near], obstacles.ends[near], _SHORT_PIECE_M)
    reaches_m = obstacles.reaches_m[near][pieces] + SPARE_ACROSS_M + _THINNING_M

    ground_m = np.zeros(len(starts))
    if landscape.terrain is not None and len(starts):
        probes = (reaches_m + np.hypot(*(ends - starts)[:, :2].T) / 2) * _PROBES[:, np.newaxis]
        relief = landscape.terrain.around((starts + ends)[:, :2] / 2)
        ground_m = np.fmin.reduce(relief.heights_at(probes.real, probes.imag), axis=0)
    wanted_m = np.maximum(starts[:, 2], ends[:, 2]) + ABOVE_M + SPARE_ABOVE_M
    is_closed = wanted_m > clearance.caps_m(ground_m, landscape.take_off_m(launch))

    # Closed pieces that follow each other make one straight line.
    goes_on = np.append(False, is_closed[:-1] & is_closed[1:] & (pieces[:-1] == pieces[1:]))
    firsts = np.flatnonzero(is_closed & ~goes_on)
    lasts = np.flatnonzero(is_closed & ~np.append(goes_on[1:], False)[: len(is_closed)])
    lines = shapely.linestrings(np.stack([starts[firsts, :2], ends[lasts, :2]], axis=1))
    always = np.flatnonzero(shapely.intersects(obstacles.closed, box))
    shapes = [widened(lines, reaches_m[firsts]), shapely.buffer(obstacles.closed[always], STRAY_M, join_style="mitre")]
    return np.concatenate(shapes), np.concatenate(
        [obstacles.owners[near][pieces[firsts]], obstacles.closed_owners[always]]
    )


def _without_ground_behind(
    space: shapely.Geometry, launch: Floats, drone: Resource, landscape: Landscape, zones: NoFlyZones | None
) -> shapely.Geometry:
    """Return the part of `space` from which the straight way home crosses no zone, and no other closed ground."""
    hull = shapely.GeometryCollection([space, shapely.Point(launch)]).convex_hull
    shapes = []
    if zones is not None:
        binding = zones.near(hull, drone.no_fly_margin_m).binding([drone], launch[np.newaxis], landscape.terrain)
        if binding is not None:
            shapes.append(binding.buffer(max(drone.no_fly_margin_m, _THINNING_M + 1), quad_segs=2))
    if (obstacles := obstacles_in(landscape)) is not None and (closed := obstacles.closed_near(hull)) is not None:
        shapes.append(mitred(closed, _THINNING_M))
    if not shapes:
        return space
    return space.difference(behind(shapely.union_all(shapes).intersection(hull), launch, space))


def _simple_part_around(launch: Floats, ground: shapely.Geometry) -> shapely.Geometry:
    """Return a polygon of few corners inside the part of `ground` that holds the launch point.

    It is smoothed the more the farther it is from there, in rings that each have twice the radius of the one before.
    """
    point = shapely.Point(launch)
    ground = _part_at(point, ground)
    rings = math.ceil(math.log2(max(shapely.hausdorff_distance(point, ground.envelope) / _NEAREST_RING_M, 1))) + 1
    radii_m = _NEAREST_RING_M * 2.0 ** np.arange(rings)
    discs = shapely.buffer(point, 1.1 * radii_m, quad_segs=2)
    pieces = shapely.intersection(ground, shapely.buffer(point, 1.3 * radii_m, quad_segs=2))
    share = _FINEST_SHARE
    while True:
        # Simplifying moves an outline by up to the tolerance either way, and narrowing takes that back.
        smooth = [
            mitred(piece.simplify(by_m), -by_m, limit=2) for piece, by_m in zip(pieces, share * radii_m, strict=True)
        ]
        simple = _part_at(point, shapely.union_all(shapely.intersection(smooth, discs)))
        if share > _COARSEST_SHARE or len(corners_of(simple)) <= _MOST_OWN_CORNERS:
            return simple
        share *= 1.5


def _part_at(point: shapely.Point, shape: shapely.Geometry) -> shapely.Geometry:
    """Return the polygon of a shape that holds a point. If none does, return a little room around the point."""
    parts = shapely.get_parts(shape)
    holding = parts[shapely.intersects(parts, point)]
    return holding[0] if len(holding) else point.buffer(_ROOM_AT_LAUNCH_M, quad_segs=1)


def with_known_ground(space: shapely.Geometry, prefixes: Sequence[Floats], terrain: Terrain | None) -> shapely.Geometry:
    """Return the part of `space` whose height is known, with room for export to move a line.

    `prefixes` are the launch points or the lines drawn from them, near which the unknown ground keeps its exact
    outline.
    """
    if terrain is None:
        return space
    world = shapely.box(*space.bounds)
    unknown = terrain.unknown_in(mitred(world, STRAY_M))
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
    exact = mitred(unknown, STRAY_M, limit=math.sqrt(2))
    if len(corners_of(world.difference(exact))) <= MOST_CORNERS:
        return space.difference(exact)
    coarse = _with_few_corners(exact, world, terrain.cell_m / _SAMPLES_PER_CELL)
    return space.difference(exact.union(coarse.difference(starts.buffer(SHARED_RADIUS_M, quad_segs=2))))


def _with_few_corners(exact: shapely.Geometry, world: shapely.Geometry, tolerance_m: float) -> shapely.Geometry:
    """Return a polygon around `exact` that is simple enough to route around, and no finer than the tolerance."""
    while True:
        widening_m = tolerance_m + USUAL_TOLERANCE_M
        outline = mitred(exact.simplify(tolerance_m), widening_m, limit=math.sqrt(2))
        if len(corners_of(world.difference(outline))) <= MOST_CORNERS:
            return outline
        tolerance_m *= 1.5
        exact = mitred(exact.buffer(tolerance_m, quad_segs=1), -tolerance_m / 2).union(exact)


def clear_of_flights(
    space: shapely.Geometry, drone: Resource, launch: Floats, in_the_air: Sequence[Flight]
) -> shapely.Geometry:
    """Return the part of `space` that keeps the gap from other aircraft's routes, except on their shared ground."""
    for flight in in_the_air:
        if flight.resource.name == drone.name or not (drone.is_aircraft and flight.resource.is_aircraft):
            continue
        gap_m = max(drone.separation_m, flight.resource.separation_m) + 2 * STRAY_M
        near = flight.line.buffer(gap_m, quad_segs=3)
        if math.dist(launch, flight.xy[0]) <= SAME_LAUNCH_M:
            shared = shapely.Point(launch).buffer(SHARED_RADIUS_M - STRAY_M, quad_segs=4)
            near = near.difference(shared).union(flight.line.difference(shared).buffer(gap_m, quad_segs=3))
        space = space.difference(near.simplify(0.5)).buffer(0)
    return space
