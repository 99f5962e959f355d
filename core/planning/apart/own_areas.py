"""Each drone's own airspace: its share of the ground, less a gap to its neighbours."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment

from ...flight.clocks import STRAY_M
from ...flight.schedule import SAME_LAUNCH_M, SHARED_RADIUS_M
from ...geo.arrays import Floats, Ints
from ...values.errors import InputError
from .sides import sides_of
from .wedges import most_wedges, wedges_of

_ROOM_M = 1.5  # on each side of a drawn line, and around a launch point
_NARROWEST_M = 0.9
_WIDTHS = (1.4, 2.2, 3.5)  # in gaps: lanes that bend need more room than straight ones
_TURNS = (0.0, 0.5, 0.25, 0.75)
_GOOD_ENOUGH = 0.97


@dataclass(frozen=True, kw_only=True, eq=False)
class Claim:
    """A drone's needs. It has `begun` with its launch point or a drawn line, may use `free`, and flies `range_m`."""

    begun: Floats
    free: shapely.Geometry
    range_m: float

    @property
    def given(self) -> shapely.Geometry:
        """The ground that it has whatever the others get."""
        shape = shapely.Point(self.begun[0]) if len(self.begun) == 1 else shapely.LineString(self.begun)
        return shape.buffer(_ROOM_M, quad_segs=1)

    def reachable(self, space: shapely.Geometry) -> shapely.Geometry:
        """The part of `space` that the drone can get to from its launch point, by ways wide enough to route through."""
        allowed = space.union(self.given).intersection(self.free).buffer(0)
        parts = shapely.get_parts(allowed.buffer(-_NARROWEST_M / 2, join_style="mitre"))
        near = shapely.union_all(parts[shapely.intersects(parts, self.given)])
        widened = near.buffer(_NARROWEST_M / 2, join_style="mitre", mitre_limit=2)
        return widened.union(self.given).intersection(allowed).buffer(0)


@dataclass(frozen=True, kw_only=True, eq=False)
class OwnArea:
    """The drone may fly over `free`, which near a shared launch point is others' too. It searches `ground` alone."""

    free: shapely.Geometry
    ground: shapely.Geometry


def own_areas(claims: Sequence[Claim], targets: Floats, world: shapely.Geometry, separation_m: float) -> list[OwnArea]:
    """Areas that keep the separation, and share the points `targets` by the drones' ranges.

    1. Cut the world into a side for each launch point, and each side into a wedge for each of its drones. Of several
       ways to do so, take that in which the drones can reach most.
    2. Give each drone what it can reach of its wedge, less a gap along the sides.
    3. Let each take in whatever else it can reach without coming near another: the way through the ground around a
       shared launch point, and what zones cut off from a neighbour.
    """
    team = _Team(claims, gap_m=separation_m + 2 * STRAY_M)
    best_merit = -1.0
    for shares in team.ways_to_share(targets, world):
        merit = _merit(team.cores(shares), targets)
        if merit > best_merit:
            best_merit, best_shares = merit, shares
        if merit >= _GOOD_ENOUGH * _merit([share.buffer(-team.gap_m / 2) for share in shares], targets):
            break

    spaces = team.cores(best_shares)
    for _ in range(2):
        for at, claim in enumerate(claims):
            spaces[at] = claim.reachable(spaces[at].union(world.difference(team.too_near(at, spaces))))
    return team.areas(spaces, best_shares)


def _merit(spaces: Sequence[shapely.Geometry], targets: Floats) -> float:
    """Grows with the targets that the spaces hold, and with how evenly they hold them."""
    shapely.prepare(spaces)
    return float(sum(np.sqrt(shapely.contains_xy(space, *targets.T).sum()) for space in spaces))


class _Team:
    """The claims, grouped by the launch points that they share."""

    def __init__(self, claims: Sequence[Claim], gap_m: float) -> None:
        self.claims = claims
        self.gap_m = gap_m
        launches = np.array([claim.begun[0] for claim in claims])
        first_alike = (np.linalg.norm(launches[:, np.newaxis] - launches, axis=2) <= SAME_LAUNCH_M / 2).argmax(axis=1)
        firsts, self._pad_of = np.unique(first_alike, return_inverse=True)
        self._pads = launches[firsts]
        self._shared = [shapely.Point(pad).buffer(SHARED_RADIUS_M - STRAY_M, quad_segs=4) for pad in self._pads]
        if (crowd := np.bincount(self._pad_of).max()) > most_wedges(gap_m):
            raise InputError(
                f"{crowd} drones cannot leave one launch point and stay apart; at most {most_wedges(gap_m)} can. Give "
                "more launch points, or a smaller separation.",
                "launch",
            )

    def ways_to_share(self, targets: Floats, world: shapely.Geometry) -> Iterator[list[shapely.Geometry]]:
        """Each time a share for each drone. Together they tile the world."""
        ranges_m = np.array([claim.range_m for claim in self.claims])
        pad_gap_m = self.gap_m + 2 * _ROOM_M
        sides = sides_of(self._pads, np.bincount(self._pad_of, ranges_m), targets, world, pad_gap_m)
        for width, turn in product(_WIDTHS, _TURNS):
            shares: dict[int, shapely.Geometry] = {}
            for number, (pad, side) in enumerate(zip(self._pads, sides, strict=True)):
                drones = np.flatnonzero(self._pad_of == number)
                own_targets = targets[shapely.contains_xy(side, *targets.T)]
                if not len(own_targets):
                    own_targets = shapely.get_coordinates(side.centroid)
                wedges = wedges_of(pad, ranges_m[drones], own_targets, world.length / 2, width * self.gap_m, turn)
                shares.update(zip(drones.tolist(), side.intersection(self._dealt(drones, wedges)), strict=True))
            yield [shares[at] for at in range(len(self.claims))]

    def _dealt(self, drones: Ints, wedges: list[shapely.Geometry]) -> list[shapely.Geometry]:
        """The wedges in the drones' order, unless a drone has a drawn line: that gets the wedge where it ends."""
        if all(len(self.claims[at].begun) == 1 for at in drones):
            return wedges
        ends = shapely.points([self.claims[at].begun[-1] for at in drones])
        _, places = linear_sum_assignment(shapely.distance(ends[:, np.newaxis], wedges))
        return [wedges[place] for place in places]

    def cores(self, shares: Sequence[shapely.Geometry]) -> list[shapely.Geometry]:
        """What each drone can reach of its share, less the gaps to the other shares and to others' drawn lines."""
        given = [claim.given for claim in self.claims]
        cores = []
        for at, (claim, share) in enumerate(zip(self.claims, shares, strict=True)):
            core = share.buffer(-self.gap_m / 2, join_style="mitre").difference(self.too_near(at, given))
            shared = self._shared[self._pad_of[at]]
            core = claim.reachable(core.union(shared)).intersection(core).buffer(0)
            lane = shapely.shortest_line(shapely.Point(claim.begun[0]), core.buffer(-_ROOM_M))
            lanes = [lane.buffer(_ROOM_M, quad_segs=1)] if shared.covers(lane) else []
            cores.append(shapely.union_all([core, claim.given, *lanes]))
        return cores

    def too_near(self, at: int, spaces: Sequence[shapely.Geometry]) -> shapely.Geometry:
        """Where drone `at` would be within the gap of another's space, with either outside their shared ground."""
        near = []
        for other, space in enumerate(spaces):
            if other == at:
                continue
            if self._pad_of[other] == self._pad_of[at]:
                shared = self._shared[self._pad_of[at]]
                near += [self._widened(space).difference(shared), self._widened(space.difference(shared))]
            else:
                near.append(self._widened(space))
        return shapely.union_all(near)

    def _widened(self, space: shapely.Geometry) -> shapely.Geometry:
        # Rounding leaves slivers along the shared ground's edge, which are no space to fly in.
        solid = space.buffer(-0.01, join_style="mitre")
        return solid.buffer(self.gap_m, join_style="mitre", mitre_limit=1.2)

    def areas(self, spaces: Sequence[shapely.Geometry], shares: Sequence[shapely.Geometry]) -> list[OwnArea]:
        """A drone's ground is its share, with what it has taken in and without what others have."""
        taken = [
            space.difference(self._shared[pad]).buffer(self.gap_m / 2 - 0.1, join_style="mitre", mitre_limit=1.2)
            for space, pad in zip(spaces, self._pad_of, strict=True)
        ]
        areas = []
        for at, (space, share) in enumerate(zip(spaces, shares, strict=True)):
            others = shapely.union_all([*taken[:at], *taken[at + 1 :]])
            areas.append(OwnArea(free=space, ground=share.union(taken[at]).difference(others).buffer(0)))
        return areas
