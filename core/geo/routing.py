"""Shortest ways inside a polygon with holes, over the graph of its corners that see each other."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import shapely
from scipy.sparse.csgraph import shortest_path

from .arrays import Bools, Floats, Ints, polygon_edges, simple_parts

_CLEARANCE_M = 0.3
MOST_CORNERS = 400


def legs_within(region: shapely.Geometry, start: Floats, end: Floats) -> Bools:
    """Whether each straight leg lies in the prepared `region`. The ends broadcast against each other."""
    start, end = np.broadcast_arrays(start, end)
    if not len(start):
        return np.zeros(0, bool)
    legs = shapely.linestrings(np.stack([start, end], axis=1))
    still = (start == end).all(axis=1)
    legs[still] = shapely.points(start[still])
    return np.asarray(shapely.covers(region, legs))


class Router:
    """Ways that stay in `region`. Without one, every way is straight."""

    def __init__(self, region: shapely.Geometry | None) -> None:
        self._region = region
        shapely.prepare(region)

    def allows(self, start: Floats, end: Floats) -> Bools:
        """Whether each straight leg stays in the region."""
        if self._region is None:
            return np.ones(max(len(start), len(end)), bool)
        return legs_within(self._region, start, end)

    def distances(self, origin: Floats, points: Floats) -> Floats:
        """The length of the way from `origin` to each point, which is infinite where there is none."""
        return self._last_corners(origin, points)[0]

    def way(self, origin: Floats, target: Floats) -> Floats | None:
        """The vertices of the shortest way, both ends included."""
        (length_m,), (last,) = self._last_corners(origin, target[np.newaxis])
        if not np.isfinite(length_m):
            return None
        if last < 0:
            return np.array([origin, target])
        corners, between_m, before = self._graph
        chain = [int(last)]
        first = int(np.argmin(self._to_visible(origin) + between_m[:, last]))
        while chain[-1] != first:
            chain.append(int(before[first, chain[-1]]))
        return np.concatenate([[origin], corners[chain[::-1]], [target]])

    def _last_corners(self, origin: Floats, points: Floats) -> tuple[Floats, Ints]:
        """The length of each way, and its last corner, or -1 if it is straight."""
        length_m, last = np.hypot(*(points - origin).T), np.full(len(points), -1)
        hidden = np.flatnonzero(~self.allows(origin[np.newaxis], points))
        length_m[hidden] = np.inf
        hidden = hidden[self.allows(points[hidden], points[hidden])]
        if not len(hidden) or not len(self._graph[0]):
            return length_m, last
        corners, between_m, _ = self._graph
        to_corner_m = (self._to_visible(origin)[:, np.newaxis] + between_m).min(axis=0)
        for batch in np.array_split(hidden, len(hidden) // 5000 + 1):
            totals_m = to_corner_m + np.linalg.norm(points[batch, np.newaxis] - corners, axis=2)
            order, waiting = np.argsort(totals_m, axis=1), np.arange(len(batch))
            # The first corner that sees a point, in order of total length, ends its shortest way.
            for rank in range(int(np.isfinite(to_corner_m).sum())):
                seen = self.allows(corners[order[waiting, rank]], points[batch[waiting]])
                done, waiting = waiting[seen], waiting[~seen]
                length_m[batch[done]], last[batch[done]] = totals_m[done, order[done, rank]], order[done, rank]
                if not len(waiting):
                    break
        return length_m, last

    def _to_visible(self, origin: Floats) -> Floats:
        corners = self._graph[0]
        return np.where(self.allows(origin[np.newaxis], corners), np.hypot(*(corners - origin).T), np.inf)

    @cached_property
    def _graph(self) -> tuple[Floats, Floats, Ints]:
        """The corners, the shortest distances between them, and the corner before each on those ways."""
        clearance_m = _CLEARANCE_M
        while len(corners := corners_of(self._region, clearance_m)) > MOST_CORNERS:
            clearance_m *= 2
        first, second = np.triu_indices(len(corners), 1)
        visible = self.allows(corners[first], corners[second])
        first, second = first[visible], second[visible]
        direct_m = np.zeros((len(corners), len(corners)))
        direct_m[first, second] = np.hypot(*(corners[first] - corners[second]).T) + 1e-6
        if not len(corners):
            return corners, direct_m, direct_m.astype(int)
        between_m, before = shortest_path(direct_m, "D", directed=False, return_predecessors=True)
        return corners, between_m, before


def corners_of(region: shapely.Geometry, clearance_m: float = _CLEARANCE_M) -> Floats:
    """Points just inside the region, off the corners that jut into it."""
    inset = shapely.simplify(shapely.buffer(region, -clearance_m, join_style="mitre"), clearance_m / 2)
    start, end, _ = polygon_edges(simple_parts(np.array([inset]))[0])
    following = {tuple(a): b - a for a, b in zip(start, end, strict=True)}
    turn = [
        (b - a)[0] * following[tuple(b)][1] - (b - a)[1] * following[tuple(b)][0]
        for a, b in zip(start, end, strict=True)
    ]
    return np.asarray(end[np.array(turn) > 0].reshape(-1, 2))
