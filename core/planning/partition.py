"""Share the ground among drones, with a gap between neighbours, so that they stay apart whenever they are launched.

Straight lines part the launch points from each other, and drones that share one get wedges around it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product

import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment

from ..flight.clocks import STRAY_M
from ..flight.schedule import SAME_LAUNCH_M, SHARED_RADIUS_M
from ..geo.arrays import Floats, Ints
from ..geo.shapes import mitred
from ..values.errors import InputError

_ROOM_M = 1.5  # on each side of a drawn line, and around a launch point
_NARROWEST_M = 0.9
_WIDTHS = (1.4, 2.2, 3.5)  # in gaps: lanes that bend need more room than straight ones
_TURNS = (0.0, 0.5, 0.25, 0.75)
_GOOD_ENOUGH = 0.97
_NOTABLE_M2 = 25.0

_DIRECTIONS = 180
_DETOUR_COST = 0.3  # of a mean way as long as the ground is wide, against the share of it on the wrong side

_FULL = 2 * math.pi
_GROWTH = 1.35  # of the radius, from one corner of a wedge's side to the next
_ARC_POINTS = 9
_LANE_M = 8.0


@dataclass(frozen=True, kw_only=True, eq=False)
class Claim:
    """A drone starts with `prefix`, its launch point or a drawn line. It may use `free`, and flies `range_m`."""

    prefix: Floats
    free: shapely.Geometry
    range_m: float

    @cached_property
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
class OwnArea:
    """The drone may fly over `free`, which near a shared launch point is others' too. It searches `ground` alone."""

    free: shapely.Geometry
    ground: shapely.Geometry


def own_areas(claims: Sequence[Claim], targets: Floats, world: shapely.Geometry, separation_m: float) -> list[OwnArea]:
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
        most_merit = _merit([share.buffer(-partition.gap_m / 2) for share in shares], targets)
        if most_merit <= best_merit:
            continue
        cores = partition.cores(shares)
        merit = _merit(cores, targets)
        if merit > best_merit:
            best_merit, best_shares, spaces = merit, shares, cores
        if merit >= _GOOD_ENOUGH * most_merit:
            break

    for _ in range(2):
        before = list(spaces)
        for index, claim in enumerate(claims):
            spaces[index] = claim.reachable(spaces[index].union(world.difference(partition.too_near(index, spaces))))
        # Only ground that one of them has lost, since it is cut off, can give the others more.
        if shapely.area(shapely.difference(before, spaces)).max() < _NOTABLE_M2:
            break
    return partition.areas(spaces, best_shares)


def _merit(spaces: Sequence[shapely.Geometry], targets: Floats) -> float:
    """Return a figure that grows with the targets that the spaces hold, and with how evenly they hold them."""
    shapely.prepare(spaces)
    return float(sum(np.sqrt(shapely.contains_xy(space, *targets.T).sum()) for space in spaces))


class _Partition:
    """A partition shares the ground among claims, which it groups by their launch points."""

    def __init__(self, claims: Sequence[Claim], gap_m: float) -> None:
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
        cores = []
        for index, (claim, share) in enumerate(zip(self.claims, shares, strict=True)):
            core = mitred(share, -self.gap_m / 2).difference(self._near_given[index])
            shared = self._shared[self._pad_of[index]]
            core = claim.reachable(core.union(shared)).intersection(core).buffer(0)
            lane = shapely.shortest_line(shapely.Point(claim.prefix[0]), core.buffer(-_ROOM_M))
            lanes = [lane.buffer(_ROOM_M, quad_segs=1)] if shared.covers(lane) else []
            cores.append(shapely.union_all([core, claim.given, *lanes]))
        return cores

    @cached_property
    def _near_given(self) -> list[shapely.Geometry]:
        """Return for each drone where it would be too near the ground that the others have in any case."""
        given = [claim.given for claim in self.claims]
        return [self.too_near(index, given) for index in range(len(given))]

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

    def areas(self, spaces: Sequence[shapely.Geometry], shares: Sequence[shapely.Geometry]) -> list[OwnArea]:
        """Return each drone's area. Its ground is its share, with what it has taken in and without what others have."""
        taken = [
            mitred(space.difference(self._shared[pad]), self.gap_m / 2 - 0.1, limit=1.2)
            for space, pad in zip(spaces, self._pad_of, strict=True)
        ]
        areas = []
        for index, (space, share) in enumerate(zip(spaces, shares, strict=True)):
            others = shapely.union_all([*taken[:index], *taken[index + 1 :]])
            areas.append(OwnArea(free=space, ground=share.union(taken[index]).difference(others).buffer(0)))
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
