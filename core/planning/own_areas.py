"""Split a team's planning problem into one for each resource, inside its own area and its own limits.

An area is a share of the ground, less a gap to its neighbours, so the drones stay apart whenever they are launched.
Straight lines part the launch points from each other, and drones that share one get wedges around it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment

from ..flight.airspace import GUARD_M, Airspace
from ..flight.clocks import STRAY_M
from ..flight.plan import Plan
from ..flight.reach import clear_of_flights, with_known_ground, within_reach
from ..flight.resource import Resource
from ..flight.rules import check
from ..flight.schedule import SAME_LAUNCH_M, SHARED_RADIUS_M
from ..geo.arrays import Bools, Floats, Ints
from ..geo.shapes import mitred
from ..probability.scenario import Scenario
from ..values.errors import InputError
from ..values.parameters.drone import LIMITS
from .problem import PlanningProblem

_BEYOND_M = 300  # how far beyond the area and the launch points a drone may go around something
_MOST_TARGETS = 4_000
_COVERED_SHARE = 0.7  # of the length that a battery would last for, straight and level
_NOTABLE_SHARE = 0.005
_LARGE_SHARE = 0.4
_SMALL_SHARE = 0.25  # of an equal share

_ROOM_M = 1.5  # on each side of a drawn line, and around a launch point
_NARROWEST_M = 0.9
_WIDTHS = (1.4, 2.2, 3.5)  # in gaps: lanes that bend need more room than straight ones
_TURNS = (0.0, 0.5, 0.25, 0.75)
_GOOD_ENOUGH = 0.97

_DIRECTIONS = 180
_DETOUR_COST = 0.3  # of a mean way as long as the ground is wide, against the share of it on the wrong side

_FULL = 2 * math.pi
_GROWTH = 1.35  # of the radius, from one corner of a wedge's side to the next
_ARC_POINTS = 9
_LANE_M = 8.0


def split_by_resource(problem: PlanningProblem) -> list[PlanningProblem | None]:
    """Return a problem for each resource, or None for one that can reach no ground of its own.

    Aircraft keep their separation, and to ground of known height.
    """
    world = world_of(problem)
    space = world if problem.airspace.free is None else world.intersection(problem.airspace.free)
    aircraft = [each for each in problem.team if each.is_aircraft]
    claims = _claims(problem, _without_voids(problem, space) if aircraft else space)
    if len(claims) == 1:
        areas = [_OwnArea(free=claims[0].reachable(world), ground=world)]
    else:
        targets = _targets(problem, claims)
        separation_m = max((each.separation_m for each in aircraft), default=0)
        key = (world, targets.tobytes(), separation_m, *((c.prefix.tobytes(), c.free, c.range_m) for c in claims))
        if key not in problem.known_ground:
            problem.known_ground[key] = _own_areas(claims, targets, world, separation_m)
        areas = problem.known_ground[key]
        _warn_of_small_shares(problem, areas, targets)
    problems = [_alone(problem, index, area) for index, area in enumerate(areas)]
    if not any(problems) and len(claims) > 1:
        raise InputError(
            "What the drones can reach of the search area is too small to share, with a gap between them. Plan for "
            "one drone, or for a larger area.",
            "drones",
        )
    if not any(problems):
        raise _out_of_reach()
    _report_limits(problem, claims, space)
    return problems


def world_of(problem: PlanningProblem) -> shapely.Geometry:
    """Return a box around all the ground that the drones may need."""
    shapes = [problem.scenario.search_area, shapely.multipoints(np.concatenate(problem.prefixes))]
    box = shapely.GeometryCollection(shapes).envelope
    zones = problem.airspace.zones
    if zones is not None:
        parts = shapely.get_parts(zones)
        box = shapely.GeometryCollection([box, *parts[shapely.intersects(parts, box)]]).envelope
    return mitred(box, _BEYOND_M + 2 * max(each.no_fly_margin_m for each in problem.team))


def _without_voids(problem: PlanningProblem, space: shapely.Geometry) -> shapely.Geometry:
    """Return the part of `space` whose height is known, and warn of any search area that is lost by that."""
    known = with_known_ground(space, problem.prefixes, problem.scored_on.landscape.terrain)
    if known is not space and (area_m2 := problem.area.intersection(space).difference(known).area) > 1:
        problem.feedback.warn(
            f"The elevation has no height for about {area_m2 / 1e6:,.2g} km² of the search area, so the drones keep "
            "away from that. Add a raster that covers it, or download the elevation."
        )
    return known


def _claims(problem: PlanningProblem, space: shapely.Geometry) -> list[_Claim]:
    """Return each resource's claim on the part of `space` that is within its limits."""
    feedback, landscape = problem.feedback.without_repeats(), problem.scored_on.landscape
    by_limits = problem.known_ground
    claims = []
    for drone, prefix in zip(problem.team, problem.prefixes, strict=True):
        if drone.is_aircraft and drone.max_height_m is not None and landscape.terrain is None:
            feedback.warn("The map has no elevation, so the height limit is kept only if the ground is level.")
        key = (space, prefix[0].tobytes(), replace(drone, name="", launch=None))
        if key not in by_limits:
            by_limits[key] = within_reach(space, prefix[0], drone, landscape, problem.airspace.all_zones)
        free = clear_of_flights(by_limits[key], drone, prefix[0], problem.in_the_air)
        claim = _Claim(prefix=prefix, free=free, range_m=drone.range_m)
        if len(prefix) > 1 and not claim.free.covers(shapely.LineString(prefix)):
            _check_drawn_line(problem, drone, prefix)
            claim = replace(claim, free=claim.free.union(claim.given))
        claims.append(claim)
    return claims


def _check_drawn_line(problem: PlanningProblem, drone: Resource, xy: Floats) -> None:
    """Refuse a line to fly first that leaves the ground in reach, if it breaks one of the rules that bound that."""
    landscape, airspace = problem.scored_on.landscape, problem.airspace
    there_and_back = np.concatenate([xy, xy[-2::-1]])
    plan = Plan.of_routes([drone], [[there_and_back]], landscape, airspace.zones, airspace.all_zones)
    for violation in check(plan, landscape):
        if violation.rule not in ("battery", "aircraft", "elevation"):
            raise InputError(f"The line of drone {drone.name} {violation.summary}. Move it.", "after")


def _targets(problem: PlanningProblem, claims: list[_Claim]) -> Floats:
    """Return points spread evenly over the best ground in reach, as much of it as the team can search."""
    scenario = problem.scenario
    cells = np.flatnonzero(scenario.probability)
    centres = scenario.grid.centres(cells)
    way_m = np.full(len(cells), np.inf)
    for claim in {(claim.prefix[0].tobytes(), id(claim.free)): claim for claim in claims}.values():
        is_open = _holds(claim.reachable(claim.free), centres)
        way_m[is_open] = np.minimum(way_m, np.hypot(*(centres - claim.prefix[0]).T))[is_open]

    # Far ground is worth less, by the share of a sortie that the way there, and any way back, takes.
    gain = scenario.probability.take(cells) * np.maximum(1 - way_m / problem.reach_m, 0)
    if any(each.camera is not None for each in problem.team) and (gaps := problem.scored_on.landscape.gaps) is not None:
        gain *= gaps.take(problem.scored_on.grid.cells_at(centres))
    searched_m2 = _COVERED_SHARE * sum(claim.range_m for claim in claims) * problem.spacing_m
    best = np.argsort(-gain)[: math.ceil(searched_m2 / scenario.grid.cell_area_m2)]
    best = best[gain[best] > 0]
    if not len(best):
        raise _out_of_reach()
    return np.asarray(centres[best[:: len(best) // _MOST_TARGETS + 1]])


def _alone(problem: PlanningProblem, index: int, own: _OwnArea) -> PlanningProblem | None:
    """Return the problem of one resource in its own area, or None if that holds no probability.

    It is credited only with its own ground, so that two do not both go for the strip between them.
    """
    whole = problem.scenario
    allowed = whole.search_area.envelope.buffer(1) if problem.airspace.area is None else problem.airspace.area
    area = mitred(allowed.intersection(own.free).intersection(own.ground), -GUARD_M)
    airspace = Airspace(
        launches=problem.airspace.launches[index : index + 1],
        free=own.free,
        area=area,
        zones=problem.airspace.zones,
        all_zones=problem.airspace.all_zones,
        is_own_area=True,
    )
    if not _holds(area, whole.grid.centres(np.flatnonzero(whole.probability))).any():
        return None
    return replace(
        problem.alone(index),
        scenario=_within(whole, own.ground),
        scored_on=_within(problem.scored_on, own.ground),
        airspace=airspace,
    )


def _within(scenario: Scenario, ground: shapely.Geometry) -> Scenario:
    boundary = ground if scenario.boundary is None else ground.intersection(scenario.boundary).buffer(0)
    return replace(scenario, boundary=boundary).trimmed()


def _holds(shape: shapely.Geometry, xy: Floats) -> Bools:
    shapely.prepare(shape)
    return np.asarray(shapely.contains_xy(shape, *xy.T))


def _out_of_reach() -> InputError:
    return InputError(
        "No drone can reach the search area on its battery, in sight and within its limits. Launch nearer or higher, "
        "or raise the range or the height limit. With a relay, the radio link can be ignored.",
        "launch",
    )


def _warn_of_small_shares(problem: PlanningProblem, areas: list[_OwnArea], targets: Floats) -> None:
    shares = [_holds(area.free.intersection(area.ground), targets).mean() * len(areas) for area in areas]
    if poor := [drone.name for drone, share in zip(problem.team, shares, strict=True) if share < _SMALL_SHARE]:
        problem.feedback.warn(
            f"Keeping the drones apart leaves little of the best ground to drone {', '.join(poor)}. Launch from "
            "another place, or fly fewer drones with more sorties."
        )


def _report_limits(problem: PlanningProblem, claims: list[_Claim], space: shapely.Geometry) -> None:
    """Tell how much of the probability lies beyond the drones' limits. It is a warning if the user set any."""
    if problem.in_the_air or all(claim.free == space for claim in claims):
        return
    scenario = problem.scenario
    cells = np.flatnonzero(scenario.probability)
    centres = scenario.grid.centres(cells)
    distinct = {id(claim.free): claim for claim in claims}.values()
    in_reach = _holds(shapely.union_all([claim.reachable(claim.free) for claim in distinct]), centres)
    shut = scenario.probability.take(cells[problem.airspace.searches(centres) & ~in_reach]).sum() / scenario.total
    if shut <= _NOTABLE_SHARE:
        return
    text = f"{shut:.1%} of the search area's probability lies"
    if any(getattr(each, name) is not None for each in problem.team for name in LIMITS):
        problem.feedback.warn(f"{text} beyond the range or the height limit, or is out of reach otherwise.")
    else:
        advice = " Another launch point may reach more." if shut > _LARGE_SHARE else ""
        problem.feedback.info(f"{text} out of reach: too far, out of sight, at a hazard or behind a zone.{advice}")


@dataclass(frozen=True, kw_only=True, eq=False)
class _Claim:
    """A drone starts with `prefix`, its launch point or a drawn line. It may use `free`, and flies `range_m`."""

    prefix: Floats
    free: shapely.Geometry
    range_m: float

    @property
    def given(self) -> shapely.Geometry:
        """Return the ground that the drone has whatever the others get."""
        shape = shapely.Point(self.prefix[0]) if len(self.prefix) == 1 else shapely.LineString(self.prefix)
        return shape.buffer(_ROOM_M, quad_segs=1)

    def reachable(self, space: shapely.Geometry) -> shapely.Geometry:
        """Return the part of `space` that the drone can get to from its launch point, by ways wide enough to route."""
        allowed = space.union(self.given).intersection(self.free).buffer(0)
        parts = shapely.get_parts(mitred(allowed, -_NARROWEST_M / 2))
        near = shapely.union_all(parts[shapely.intersects(parts, self.given)])
        widened = mitred(near, _NARROWEST_M / 2, limit=2)
        return widened.union(self.given).intersection(allowed).buffer(0)


@dataclass(frozen=True, kw_only=True, eq=False)
class _OwnArea:
    """The drone may fly over `free`, which near a shared launch point is others' too. It searches `ground` alone."""

    free: shapely.Geometry
    ground: shapely.Geometry


def _own_areas(
    claims: Sequence[_Claim], targets: Floats, world: shapely.Geometry, separation_m: float
) -> list[_OwnArea]:
    """Return areas that keep the separation, and share the points `targets` by the drones' ranges.

    1. Cut the world into a side for each launch point, and each side into a wedge for each of its drones. Of several
       ways to do so, take that in which the drones can reach most.
    2. Give each drone what it can reach of its wedge, less a gap along the sides.
    3. Let each take in whatever else it can reach without coming near another: the way through the ground around a
       shared launch point, and what zones cut off from a neighbour.
    """
    partition = _Partition(claims, gap_m=separation_m + 2 * STRAY_M)
    best_merit = -1.0
    for shares in partition.ways_to_share(targets, world):
        merit = _merit(partition.cores(shares), targets)
        if merit > best_merit:
            best_merit, best_shares = merit, shares
        if merit >= _GOOD_ENOUGH * _merit([share.buffer(-partition.gap_m / 2) for share in shares], targets):
            break

    spaces = partition.cores(best_shares)
    for _ in range(2):
        for index, claim in enumerate(claims):
            spaces[index] = claim.reachable(spaces[index].union(world.difference(partition.too_near(index, spaces))))
    return partition.areas(spaces, best_shares)


def _merit(spaces: Sequence[shapely.Geometry], targets: Floats) -> float:
    """Return a figure that grows with the targets that the spaces hold, and with how evenly they hold them."""
    shapely.prepare(spaces)
    return float(sum(np.sqrt(shapely.contains_xy(space, *targets.T).sum()) for space in spaces))


class _Partition:
    """A partition shares the ground among claims, which it groups by their launch points."""

    def __init__(self, claims: Sequence[_Claim], gap_m: float) -> None:
        self.claims = claims
        self.gap_m = gap_m
        self._widened_spaces: dict[shapely.Geometry, shapely.Geometry] = {}
        launches = np.array([claim.prefix[0] for claim in claims])
        first_alike = (np.linalg.norm(launches[:, np.newaxis] - launches, axis=2) <= SAME_LAUNCH_M / 2).argmax(axis=1)
        firsts, self._pad_of = np.unique(first_alike, return_inverse=True)
        self._pads = launches[firsts]
        self._shared = [shapely.Point(pad).buffer(SHARED_RADIUS_M - STRAY_M, quad_segs=4) for pad in self._pads]
        if (crowd := np.bincount(self._pad_of).max()) > _most_wedges(gap_m):
            raise InputError(
                f"{crowd} drones cannot leave one launch point and stay apart; at most {_most_wedges(gap_m)} can. Give "
                "more launch points, or a smaller separation.",
                "launch",
            )

    def ways_to_share(self, targets: Floats, world: shapely.Geometry) -> Iterator[list[shapely.Geometry]]:
        """Yield lists with a share for each drone. The shares of one list tile the world."""
        ranges_m = np.array([claim.range_m for claim in self.claims])
        pad_gap_m = self.gap_m + 2 * _ROOM_M
        sides = _sides_of(self._pads, np.bincount(self._pad_of, ranges_m), targets, world, pad_gap_m)
        for width, turn in product(_WIDTHS, _TURNS):
            shares: dict[int, shapely.Geometry] = {}
            for number, (pad, side) in enumerate(zip(self._pads, sides, strict=True)):
                drones = np.flatnonzero(self._pad_of == number)
                own_targets = targets[shapely.contains_xy(side, *targets.T)]
                if not len(own_targets):
                    own_targets = shapely.get_coordinates(side.centroid)
                wedges = _wedges_of(pad, ranges_m[drones], own_targets, world.length / 2, width * self.gap_m, turn)
                shares.update(zip(drones.tolist(), side.intersection(self._assigned(drones, wedges)), strict=True))
            yield [shares[index] for index in range(len(self.claims))]

    def _assigned(self, drones: Ints, wedges: list[shapely.Geometry]) -> list[shapely.Geometry]:
        """Return the wedges in the drones' order, but one with a drawn line gets the wedge where that ends."""
        if all(len(self.claims[index].prefix) == 1 for index in drones):
            return wedges
        ends = shapely.points([self.claims[index].prefix[-1] for index in drones])
        _, chosen = linear_sum_assignment(shapely.distance(ends[:, np.newaxis], wedges))
        return [wedges[index] for index in chosen]

    def cores(self, shares: Sequence[shapely.Geometry]) -> list[shapely.Geometry]:
        """Return what each drone can reach of its share, less the gaps to other shares and to others' drawn lines."""
        given = [claim.given for claim in self.claims]
        cores = []
        for index, (claim, share) in enumerate(zip(self.claims, shares, strict=True)):
            core = mitred(share, -self.gap_m / 2).difference(self.too_near(index, given))
            shared = self._shared[self._pad_of[index]]
            core = claim.reachable(core.union(shared)).intersection(core).buffer(0)
            lane = shapely.shortest_line(shapely.Point(claim.prefix[0]), core.buffer(-_ROOM_M))
            lanes = [lane.buffer(_ROOM_M, quad_segs=1)] if shared.covers(lane) else []
            cores.append(shapely.union_all([core, claim.given, *lanes]))
        return cores

    def too_near(self, index: int, spaces: Sequence[shapely.Geometry]) -> shapely.Geometry:
        """Return where a drone would be within the gap of another's space, with either outside their shared ground."""
        near = []
        for other, space in enumerate(spaces):
            if other == index:
                continue
            if self._pad_of[other] == self._pad_of[index]:
                shared = self._shared[self._pad_of[index]]
                near += [self._widened(space).difference(shared), self._widened(space.difference(shared))]
            else:
                near.append(self._widened(space))
        return shapely.union_all(near)

    def _widened(self, space: shapely.Geometry) -> shapely.Geometry:
        if space not in self._widened_spaces:
            # Rounding leaves slivers along the shared ground's edge, which are no space to fly in.
            solid = mitred(space, -0.01)
            self._widened_spaces[space] = mitred(solid, self.gap_m, limit=1.2)
        return self._widened_spaces[space]

    def areas(self, spaces: Sequence[shapely.Geometry], shares: Sequence[shapely.Geometry]) -> list[_OwnArea]:
        """Return each drone's area. Its ground is its share, with what it has taken in and without what others have."""
        taken = [
            mitred(space.difference(self._shared[pad]), self.gap_m / 2 - 0.1, limit=1.2)
            for space, pad in zip(spaces, self._pad_of, strict=True)
        ]
        areas = []
        for index, (space, share) in enumerate(zip(spaces, shares, strict=True)):
            others = shapely.union_all([*taken[:index], *taken[index + 1 :]])
            areas.append(_OwnArea(free=space, ground=share.union(taken[index]).difference(others).buffer(0)))
        return areas


def _sides_of(
    pads: Floats, weights: Floats, targets: Floats, world: shapely.Geometry, gap_m: float
) -> list[shapely.Geometry]:
    """Return a convex part of `world` around each pad, which holds its share by `weights` of the points `targets`.

    Each pad lies more than half of `gap_m` from the other parts.
    """
    if len(pads) == 1:
        return [world]
    normal, offset_m = _best_line(pads, weights, targets, gap_m)
    is_behind = pads @ normal < offset_m
    sides: dict[int, shapely.Geometry] = {}
    for sign, chosen in ((-1, is_behind), (1, ~is_behind)):
        half = _half_of(world, sign * normal, sign * offset_m)
        own_targets = targets[sign * (targets @ normal - offset_m) >= 0]
        parts = _sides_of(pads[chosen], weights[chosen], own_targets if len(own_targets) else pads[chosen], half, gap_m)
        sides.update(zip(np.flatnonzero(chosen).tolist(), parts, strict=True))
    return [sides[index] for index in range(len(pads))]


def _best_line(pads: Floats, weights: Floats, targets: Floats, gap_m: float) -> tuple[Floats, float]:
    """Return the normal and the offset of the line between the pads with the fairest shares and the shortest ways."""
    between = (pads[:, np.newaxis] - pads).reshape(-1, 2)
    angles = [*np.linspace(0, math.pi, _DIRECTIONS, endpoint=False), *np.arctan2(between[:, 1], between[:, 0])]
    width_m = float(np.ptp(np.concatenate([targets, pads]), axis=0).max())
    to_pads_m = np.linalg.norm(targets[:, np.newaxis] - pads, axis=2)

    lines = []
    for angle in angles:
        normal = np.array([math.cos(angle), math.sin(angle)])
        order = np.argsort(pads @ normal)
        pads_m, targets_m = pads[order] @ normal, targets @ normal
        for last in np.flatnonzero(np.diff(pads_m) > gap_m):
            behind, ahead = order[: last + 1], order[last + 1 :]
            due = weights[behind].sum() / weights.sum()
            fair_m = np.quantile(targets_m, due)
            offset_m = float(np.clip(fair_m, pads_m[last] + gap_m / 2, pads_m[last + 1] - gap_m / 2))
            is_behind = targets_m < offset_m
            ways_m = np.where(is_behind, to_pads_m[:, behind].min(axis=1), to_pads_m[:, ahead].min(axis=1))
            lines.append((abs(is_behind.mean() - due) + _DETOUR_COST * ways_m.mean() / width_m, normal, offset_m))
    if not lines:
        raise InputError(
            f"The launch points are too near each other to keep the drones apart. Put them more than {gap_m:.0f} m "
            "apart, or give the same point to the drones that take off together.",
            "launch",
        )
    return min(lines, key=lambda line: line[0])[1:]


def _half_of(world: shapely.Geometry, normal: Floats, offset_m: float) -> shapely.Geometry:
    """Return the part of `world` whose points lie beyond `offset_m` along `normal`."""
    centre = shapely.get_coordinates(world.centroid)[0]
    foot = centre + (offset_m - centre @ normal) * normal
    along = world.length * np.array([-normal[1], normal[0]])
    beyond = world.length * normal
    return world.intersection(
        shapely.Polygon([foot - along, foot + along, foot + along + beyond, foot - along + beyond])
    )


def _most_wedges(gap_m: float) -> int:
    """Return how many wedges still hold a lane, `gap_m` from its neighbours, where they leave the shared ground."""
    half_chord = (gap_m + _LANE_M) / 2 / (SHARED_RADIUS_M - _LANE_M)
    return math.floor(math.pi / math.asin(half_chord)) if half_chord < 1 else 1


def _wedges_of(
    pad: Floats, weights: Floats, targets: Floats, reach_m: float, least_width_m: float, turn: float
) -> list[shapely.Geometry]:
    """Return a wedge for each of `weights` out to `reach_m`, with that share of the points `targets`.

    The first begins in the widest direction without targets, or a share `turn` of itself later. Near the pad, the
    sides of narrow wedges fan out, so that none is less than `least_width_m` across where there is room for that.
    """
    if len(weights) == 1:
        return [shapely.Point(pad).buffer(2 * reach_m, quad_segs=1)]
    far_sides = _fair_angles(pad, weights, targets, turn)
    rings = math.ceil(math.log(2 * reach_m / SHARED_RADIUS_M, _GROWTH)) + 1
    radii_m = SHARED_RADIUS_M * _GROWTH ** np.arange(rings)
    sides = np.array([_fanned_out(far_sides, least_width_m / radius_m) for radius_m in radii_m]).T

    wedges = []
    for first, last in pairwise(sides):
        angles = np.concatenate([first, np.linspace(first[-1], last[-1], _ARC_POINTS)[1:-1], last[::-1]])
        lengths_m = np.concatenate([radii_m, np.full(_ARC_POINTS - 2, radii_m[-1]), radii_m[::-1]])
        outline = pad + lengths_m[:, np.newaxis] * np.column_stack([np.cos(angles), np.sin(angles)])
        wedges.append(shapely.Polygon([pad, *outline]).buffer(0).simplify(0.01))
    return wedges


def _fair_angles(pad: Floats, weights: Floats, targets: Floats, turn: float) -> Floats:
    """Return the angles of the wedges' sides, counter-clockwise. The last is the first again, a full turn later."""
    east, north = (targets - pad).T
    angles = np.sort(np.arctan2(north, east))
    gaps = np.diff(angles, append=angles[0] + _FULL)
    start = angles[gaps.argmax()] + gaps.max() / 2
    angles = np.concatenate([[0], np.sort((angles - start) % _FULL), [_FULL]]) + start

    shares = np.concatenate([[0], weights.cumsum()]) / weights.sum()
    shares += turn * shares[1]
    whole_turns, rest = np.divmod(shares, 1)
    return np.asarray(np.interp(rest, np.linspace(0, 1, len(angles)), angles) + _FULL * whole_turns)


def _fanned_out(sides: Floats, least_angle: float) -> Floats:
    """Return the sides, moved as little as makes each wedge `least_angle` wide, or all equal if that is too much."""
    widths = np.diff(sides)
    least_angle = min(least_angle, _FULL / len(widths))
    if widths.min() >= least_angle:
        return sides
    spare = np.maximum(widths - least_angle, 0)
    wider = least_angle + spare * (_FULL - least_angle * len(widths)) / spare.sum()
    fanned = np.concatenate([[0], wider.cumsum()])
    return np.asarray(fanned + (sides[:-1] - fanned[:-1]).mean())
