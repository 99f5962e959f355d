"""Take the crossings out of a route, and keep the ground that it covers.

Where a route crosses itself, four ends meet, which can be paired in two other ways. Both keep the same lines, but
make two corners that merely touch. The gentler way costs little time, but may split a loop off the route.
"""

from __future__ import annotations

import numpy as np
import shapely
from scipy.cluster.hierarchy import DisjointSet

from ...geo.arrays import Bools, Floats, Ints, distances_along
from ...geo.lines import points_at

# The four ends at a crossing are those of the first pass, before and after it, and likewise of the second.
_PAIRINGS = np.array([[[0, 2], [1, 3]], [[0, 3], [1, 2]]])
_CORNER_SHARE = 0.9  # of the shorter of its legs, by which a new corner is cut


def crossing_legs(starts: Floats, ends: Floats) -> tuple[Ints, Ints]:
    """Return the indices of each pair of legs that cross, with the lower one first. To touch is not to cross."""
    legs = shapely.linestrings(np.stack([starts, ends], axis=1))
    one, other = shapely.STRtree(legs).query(legs)
    one, other = one[one < other], other[one < other]
    crosses = do_cross(starts[one], ends[one], starts[other], ends[other])
    return one[crosses], other[crosses]


def do_cross(start: Floats, end: Floats, other_start: Floats, other_end: Floats) -> Bools:
    """Return for pairs of legs whether each has the ends of the other to both sides of its line."""
    leg, other = end - start, other_end - other_start
    parts_other = _cross(leg, other_start - start) * _cross(leg, other_end - start) < 0
    return np.asarray(parts_other & (_cross(other, start - other_start) * _cross(other, end - other_start) < 0))


def _cross(first: Floats, second: Floats) -> Floats:
    return np.asarray(first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0])


def untangled(xy: Floats) -> tuple[Floats, Floats]:
    """Return a route over the same lines and between the same ends, and the shifts that part its new corners."""
    one, other = crossing_legs(xy[:-1], xy[1:])
    if not len(one):
        return xy, np.zeros_like(xy)
    vectors = np.diff(xy, axis=0)
    along_m = distances_along(xy)
    lengths_m = np.diff(along_m)
    legs = np.column_stack([one, other])
    between = xy[other] - xy[one]
    shares = np.column_stack([_cross(between, vectors[other]), _cross(between, vectors[one])])
    shares /= _cross(vectors[one], vectors[other])[:, np.newaxis]
    passed_m = along_m[legs] + shares * lengths_m[legs]

    # The crossings cut the route into pieces. Piece n has the ends 2n and 2n + 1.
    rank = passed_m.ravel().argsort().argsort().reshape(-1, 2)
    ends = (2 * rank[..., np.newaxis] + [1, 2]).reshape(-1, 4)
    directions = vectors[legs] / lengths_m[legs, np.newaxis]
    angles = np.arccos((directions[:, 0] * directions[:, 1]).sum(axis=1).clip(-1, 1))
    partner = _partners(ends, np.pi - 2 * angles)

    cuts_m = np.sort(passed_m, axis=None)
    pieces = np.split(xy, np.searchsorted(along_m, cuts_m))
    corners = points_at(xy, along_m, cuts_m)
    parts = [pieces[0]]
    end = 1
    while end in partner:
        piece, is_backwards = divmod(partner[end], 2)
        parts += [corners[(end - 1) // 2][np.newaxis], pieces[piece][:: 1 - 2 * is_backwards]]
        end = partner[end] ^ 1
    route = np.concatenate(parts)
    return route, _corner_cuts(route, np.cumsum([len(part) for part in parts])[:-1:2])


def _partners(ends: Ints, sharper_by: Floats) -> dict[int, int]:
    """Return the end that each end is joined to, so that all pieces make one route.

    At each crossing, the first pairing turns `sharper_by` so many radians than the second, and the gentler is taken.
    Where two loops then touch, the other pairing makes them one. The mildest of those changes are made, as in Kruskal's
    spanning tree.
    """
    gentler = (sharper_by > 0).astype(int)
    pairs = ends[np.arange(len(ends))[:, np.newaxis, np.newaxis], _PAIRINGS[gentler]]
    loops = DisjointSet(range(2 * len(ends) + 1))
    for first, last in (pairs // 2).reshape(-1, 2).tolist():
        loops.merge(first, last)
    for crossing in np.argsort(np.abs(sharper_by), kind="stable"):
        if loops.merge(*(pairs[crossing, :, 0] // 2).tolist()):
            pairs[crossing] = ends[crossing, _PAIRINGS[1 - gentler[crossing]]]
    return dict(np.concatenate([pairs, pairs[..., ::-1]]).reshape(-1, 2).tolist())


def _corner_cuts(xy: Floats, corners: Ints) -> Floats:
    """Return a shift for each vertex, which moves those at `corners` a little towards the inside of their turns."""
    arms = np.stack([xy[corners - 1], xy[corners + 1]]) - xy[corners]
    lengths_m = np.linalg.norm(arms, axis=2, keepdims=True).clip(1e-9)
    shifts = np.zeros_like(xy)
    shifts[corners] = (arms / lengths_m).mean(axis=0) * _CORNER_SHARE * lengths_m.min(axis=0)
    return shifts
