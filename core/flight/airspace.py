"""The airspace says where the drones start, where they search and where they must not fly, and holds routes to it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from ..geo.arrays import Bools, Floats, distances_along, simple_parts
from ..geo.positions import parse_position
from ..geo.projection import to_position, to_xy
from ..geo.routing import MOST_CORNERS, Router, corners_of
from ..geo.shapes import Polygons, as_polygon, mitred
from ..probability.scenario import Scenario
from ..values.errors import InputError, blaming
from ..values.feedback import SILENT, Feedback
from ..values.limits import MAX_RADIUS_KM
from ..values.position import Position, is_auto
from .mission import Mission
from .resource import Resource
from .zone_layers import GivenZones, as_zones
from .zones import NoFlyZones

GUARD_M = 0.1  # keeps paths clear of an edge through rounding and reprojection
_NARROWEST_M = 0.5
_WIDEST_CLOSED_M = 1_000
_NOTABLE_SHARE = 0.005

_SAME_M = 1e-6
_RUNS_AHEAD = 6


@dataclass(frozen=True, kw_only=True, eq=False)
class Airspace:
    """An airspace has a point per drone in `launches`, the `free` space to fly over, and the `area` in it to search.

    `zones` is the part of `all_zones` that binds at any of the drones' heights. None stands for no limit. Drones leave
    `area` only on their way to it, from it and between its parts. One that `is_own_area` is a single drone's part of
    the team's.
    """

    launches: Floats
    free: shapely.Geometry | None = None
    area: shapely.Geometry | None = None
    zones: shapely.Geometry | None = None
    all_zones: NoFlyZones | None = None
    is_own_area: bool = False

    @cached_property
    def anywhere(self) -> Router:
        """Return the router for ways that only avoid the zones."""
        return Router(self.free)

    @cached_property
    def inside(self) -> Router:
        """Return the router for ways that stay in the area."""
        return Router(None if self.area is None else mitred(self.area, GUARD_M / 2))

    def searches(self, xy: Floats) -> Bools:
        """Return whether each point lies in the area to search."""
        shapely.prepare(self.area)
        return np.ones(len(xy), bool) if self.area is None else np.asarray(shapely.contains_xy(self.area, *xy.T))

    def way(self, origin: Floats, target: Floats) -> Floats:
        """Return the shortest way inside the area if there is one, and else the shortest that avoids the zones."""
        stays = self.inside.allows(origin[np.newaxis], origin[np.newaxis])[0]
        found = self.inside.way(origin, target) if stays else None
        if found is None and (found := self.anywhere.way(origin, target)) is None:
            raise InputError(
                "A part of the search area cannot be reached without crossing a no-fly zone, or only through a very "
                "narrow gap. Change the zones or the margin, or give a polygon to search within.",
                "no_fly",
            )
        return found

    def distances(self, origin: Floats, points: Floats) -> Floats:
        """Return the length of the `way` from the origin to each point."""
        if self.area is None or not self.inside.allows(origin[np.newaxis], origin[np.newaxis])[0]:
            return self.anywhere.distances(origin, points)
        length_m = self.inside.distances(origin, points)
        length_m[np.isinf(length_m)] = self.anywhere.distances(origin, points[np.isinf(length_m)])
        return length_m


def positions_at_launch(mission: Mission, feedback: Feedback = SILENT) -> list[Position]:
    """Return the launch points that the mission names, as positions. If any is left to be chosen, return none."""
    if any(map(is_auto, mission.launches)):
        return []
    return [launch_position(each, feedback) for each in mission.launches]


def launch_position(launch: str | Position, feedback: Feedback = SILENT) -> Position:
    """Return a launch point as a position, if it is typed."""
    with blaming("launch"):
        return parse_position(launch, feedback) if isinstance(launch, str) else launch


def launch_points(scenario: Scenario, team: Sequence[Resource], feedback: Feedback = SILENT) -> Floats:
    """Return the x and y of each resource's launch point. The IPP stands in for none, and for one still to choose."""
    points: dict[str | Position | None, tuple[float, float]] = {}
    for launch in dict.fromkeys(each.launch for each in team):
        if launch is None or is_auto(launch):
            points[launch] = scenario.ipp_xy
            continue
        position = launch_position(launch, feedback)
        points[launch] = to_xy(position, scenario.crs)
        if not np.hypot(*np.subtract(points[launch], scenario.ipp_xy)) <= 2000 * MAX_RADIUS_KM:
            raise InputError(
                f"The launch point {position} is far from the IPP {scenario.ipp}. Check it, and the order of "
                "latitude and longitude.",
                "launch",
            )
    return np.array([points[each.launch] for each in team], dtype=float)


def has_launch_points(team: Sequence[Resource]) -> bool:
    """Return whether any resource is given a launch point."""
    return any(each.launch is not None for each in team)


def constrain(
    scenario: Scenario,
    team: Sequence[Resource],
    no_fly: GivenZones,
    within: Polygons,
    starts: Mapping[int, Floats],
    feedback: Feedback,
    *,
    has_altitudes: bool = True,
) -> tuple[Scenario, Airspace]:
    """Return the scenario cut to `within`, and the team's airspace. What cannot be flown is refused here.

    `starts` take the place of some drones' launch points. The zones bind at the team's heights. Until it
    `has_altitudes`, only those bind that cover all heights.
    """
    launches = launch_points(scenario, team, feedback)
    launches[list(starts)] = np.reshape(list(starts.values()), (-1, 2))
    if within is not None:
        with blaming("within"):
            scenario = _cut_to(scenario, as_polygon(within, scenario.crs, feedback))
    free = area = zones = all_zones = None
    if no_fly is not None:
        drones = list(dict.fromkeys(replace(each, name="", launch=None) for each in team)) if has_altitudes else []
        with blaming("no_fly"):
            all_zones = as_zones(no_fly, scenario.crs, scene_of(scenario, launches), feedback)
        zones = all_zones.binding(drones, launches, scenario.landscape.terrain)
        if drones:
            feedback.info(all_zones.summary(drones, launches, scenario.landscape.terrain, scenario.search_area))
    if zones is not None or scenario.boundary is not None:
        area = scenario.boundary if scenario.boundary is not None else scenario.search_area.envelope.buffer(1)
    if zones is not None and area is not None:
        with blaming("no_fly"):
            free = _free_space(zones, scenario, team, launches, feedback)
        area = area.intersection(free)
    airspace = Airspace(
        launches=launches,
        free=free,
        zones=zones,
        all_zones=all_zones,
        area=None if area is None else mitred(area, -GUARD_M),
    )
    _check_reach(scenario, team, airspace, feedback)
    return scenario, airspace


def scene_of(scenario: Scenario, launches: Floats) -> shapely.Geometry:
    """Return the box that holds the search area and the launch points."""
    return shapely.GeometryCollection([scenario.search_area, shapely.multipoints(launches)]).envelope


def _cut_to(scenario: Scenario, polygon: shapely.Geometry) -> Scenario:
    """Return the scenario inside a polygon, which must hold some of its probability."""
    boundary = polygon if scenario.boundary is None else polygon.intersection(scenario.boundary)
    x, y = scenario.grid.centre_axes()
    if not scenario.probability[shapely.intersects_xy(boundary, x, y)].any():
        raise InputError("The polygon holds none of the map's probability. Check its place, and the size.")
    reach_m = shapely.hausdorff_distance(boundary, shapely.Point(scenario.ipp_xy))
    return replace(scenario, boundary=boundary.buffer(0), radius_m=min(scenario.radius_m, reach_m)).trimmed()


def _free_space(
    zones: shapely.Geometry, scenario: Scenario, team: Sequence[Resource], launches: Floats, feedback: Feedback
) -> shapely.Geometry:
    """Return the connected space around the launch points that keeps the margin from the zones."""
    # A buffer's chords cut inside the true margin, by 2% with four to a quarter circle.
    margin_m = max(each.no_fly_margin_m + each.clock.stray_m for each in team)
    zones = zones.buffer(margin_m * 1.03 + GUARD_M, quad_segs=4)
    for x, y in np.unique(launches, axis=0):
        if shapely.intersects_xy(zones, x, y):
            raise InputError(
                f"The launch point {to_position(x, y, scenario.crs)} lies inside a no-fly zone, or within "
                f"{margin_m:g} m of one. Give a launch point outside it.",
                "launch",
            )
    farthest_m = max(each.budget_m for each in team)
    world = mitred(scene_of(scenario, launches), min(farthest_m, 50_000) + 100)
    spaces = [
        space
        for space in shapely.get_parts(_passable(world, zones, launches, feedback))
        if shapely.intersects_xy(space, *launches.T).any()
    ]
    if len(spaces) > 1:
        raise InputError(
            "No-fly zones part the launch points from each other. Plan for each side separately.", "launch"
        )
    return spaces[0]


def _passable(
    world: shapely.Geometry, zones: shapely.Geometry, launches: Floats, feedback: Feedback
) -> shapely.Geometry:
    """Return the world less the zones, without gaps too narrow to route through, and with few enough corners.

    Detail is kept around the launch points.
    """
    exact, gap_m, pads = world.difference(zones), 2 * _NARROWEST_M, shapely.multipoints(launches)

    def reachable(space: shapely.Geometry) -> shapely.Geometry:
        parts = shapely.get_parts(mitred(space, -_NARROWEST_M))
        near = shapely.union_all(parts[shapely.dwithin(parts, pads, 3 * _NARROWEST_M)])
        return mitred(near, _NARROWEST_M).intersection(space).buffer(0)

    free = reachable(exact)
    while len(corners_of(free)) > MOST_CORNERS and gap_m < _WIDEST_CLOSED_M:
        gap_m *= 2
        coarse = mitred(zones.buffer(gap_m / 2, quad_segs=1).simplify(gap_m / 5), -gap_m / 7)
        free = reachable(exact.difference(coarse.difference(pads.buffer(gap_m, quad_segs=1))))
    if gap_m > 2 * _NARROWEST_M:
        feedback.warn(
            f"The no-fly zones are very detailed, so they are widened by up to {gap_m / 2:g} m, and gaps under "
            f"{gap_m:g} m are closed."
        )
    return shapely.union_all([free, pads.buffer(2 * _NARROWEST_M, quad_segs=1).intersection(exact)])


def _check_reach(scenario: Scenario, team: Sequence[Resource], airspace: Airspace, feedback: Feedback) -> None:
    """Refuse a search area that cannot be reached, and warn if zones shut off a notable part of it."""
    if airspace.area is None and not has_launch_points(team):
        return
    cells = np.flatnonzero(scenario.probability)
    centres = scenario.grid.centres(cells)
    open_to_fly = airspace.searches(centres)
    if not open_to_fly.any() and airspace.free is None:
        raise InputError(
            f"The polygon is too narrow for the map's cells of {scenario.grid.cell_m:g} m. Widen it, or build the map "
            "with smaller cells.",
            "within",
        )
    if not open_to_fly.any():
        raise InputError(
            "The search area cannot be reached: no-fly zones cover it or part it from the launch point. "
            "Change the zones, the margin or the launch point.",
            "no_fly",
        )
    shut = scenario.probability.take(cells[~open_to_fly]).sum() / scenario.total
    if airspace.free is not None and shut > _NOTABLE_SHARE:
        feedback.warn(f"{shut:.1%} of the search area's probability lies in no-fly zones or behind them.")
    centres = centres[open_to_fly]
    for launch in np.unique(airspace.launches, axis=0):
        sample = np.concatenate(
            [centres[np.argsort(np.hypot(*(centres - launch).T))[:50]], centres[:: len(centres) // 200 + 1]]
        )
        way_m = airspace.distances(launch, sample).min()
        here = [each for each, xy in zip(team, airspace.launches, strict=True) if (xy == launch).all()]
        farthest = max(here, key=lambda each: each.budget_m)
        needed_m = way_m * (2 if farthest.return_to_launch or farthest.sorties > 1 else 1)
        if needed_m >= farthest.budget_m + 2 * scenario.grid.cell_m:
            raise InputError(
                f"The search area cannot be reached from {to_position(launch[0], launch[1], scenario.crs)}: the way "
                f"{'there and back' if needed_m > way_m else 'there'} is {needed_m / 1000:,.1f} km, and the budget "
                f"{farthest.budget_m / 1000:,.4g} km. Launch nearer, or raise the budget.",
                "launch",
            )


def keep_inside(route: Floats, airspace: Airspace) -> Floats:
    """Return the route's parts in the area, in their order, joined by the shortest ways. It may come out empty."""
    if airspace.area is None or len(route) < 2:
        return route[airspace.searches(route)]
    shapely.prepare(airspace.area)
    starts, ends = route[:-1], route[1:]
    low, high = np.add(np.reshape(airspace.area.bounds, (2, 2)), [[-GUARD_M], [GUARD_M]])
    is_near = ((np.maximum(starts, ends) >= low) & (np.minimum(starts, ends) <= high)).all(axis=1)
    whole = is_near.copy()
    whole[is_near] = airspace.inside.allows(starts[is_near], ends[is_near])
    if whole.all():
        return route
    is_cut = is_near & ~whole
    legs = np.empty(len(whole), object)
    legs[is_cut] = shapely.linestrings(np.stack([starts[is_cut], ends[is_cut]], axis=1))
    is_cut[is_cut] = shapely.intersects(airspace.area, legs[is_cut])
    pieces: list[Floats] = []
    run_starts = whole & ~np.append(False, whole[:-1])
    run_ends = iter(np.flatnonzero(whole & ~np.append(whole[1:], False)))
    for index in np.flatnonzero(run_starts | is_cut):
        if whole[index]:
            pieces.append(route[index : next(run_ends) + 2])
            continue
        parts, _ = simple_parts(np.array([legs[index].intersection(airspace.area)]))
        pairs = [shapely.get_coordinates(part)[[0, -1]] for part in parts if part.length > _SAME_M]
        pairs = [pair[np.argsort(np.hypot(*(pair - route[index]).T))] for pair in pairs]
        pieces += sorted(pairs, key=lambda pair: math.dist(pair[0], route[index]))
    return joined(_to_and_fro(pieces) if airspace.is_own_area else pieces, airspace)


def start_inside(route: Floats, airspace: Airspace, least_m: float) -> Floats:
    """Return what `keep_inside` makes of enough of a route to be this long. A pattern may be a hundred times that."""
    if len(route) < 2:
        return keep_inside(route, airspace)
    along_m = distances_along(route)
    taken_m = max(least_m, 1)
    while True:
        taken_m *= 3
        kept = keep_inside(route[: np.searchsorted(along_m, taken_m) + 1], airspace)
        if not taken_m < along_m[-1] or (len(kept) and distances_along(kept)[-1] > least_m):
            return kept


def _to_and_fro(pieces: list[Floats]) -> list[Floats]:
    """Return the unbroken runs of the pieces, roughly in their order, each entered at its nearer end.

    A drone's own area cuts a pattern's rings into arcs that all run one way.
    """
    grouped: list[list[Floats]] = []
    for piece in pieces:
        if grouped and math.dist(grouped[-1][-1][-1], piece[0]) <= _SAME_M:
            grouped[-1].append(piece[1:])
        else:
            grouped.append([piece])
    waiting = dict(enumerate(map(np.concatenate, grouped)))

    runs = [waiting.pop(0)] if waiting else []
    while waiting:
        earliest = next(iter(waiting))
        indices = [index for index in range(earliest, earliest + _RUNS_AHEAD) if index in waiting]
        choices = [(index, run) for index in indices for run in (waiting[index], waiting[index][::-1])]
        index, run = min(choices, key=lambda choice: math.dist(runs[-1][-1], choice[1][0]))
        runs.append(run)
        del waiting[index]
    return runs


def joined(pieces: list[Floats], airspace: Airspace) -> Floats:
    """Return the pieces as one route, with the shortest way across each gap."""
    vertices = [piece[:1] for piece in pieces[:1]] or [np.zeros((0, 2))]
    for piece in pieces:
        if math.dist(vertices[-1][-1], piece[0]) > _SAME_M:
            vertices.append(airspace.way(vertices[-1][-1], piece[0])[1:])
        if len(piece) > 1:
            vertices.append(piece[1:])
    return np.concatenate(vertices)
