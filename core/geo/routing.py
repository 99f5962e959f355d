"""Find shortest ways inside a polygon with holes, over the graph of its corners that see each other."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from scipy.sparse.csgraph import connected_components, shortest_path

from .arrays import Bools, Floats, Ints, polygon_edges, simple_parts

_CLEARANCE_M = 0.3
_HAIR_M = 1e-6
_POINTS_PER_BATCH = 5000
_LEGS_AT_ONCE = 16
MOST_CORNERS = 400


class _Graph(NamedTuple):
    """A graph holds the shortest ways between corners.

    `between_m[a, b]` is the length of the way from corner a to b, and `before[a, b]` its last corner but one.
    """

    corners: Floats
    between_m: Floats
    before: Ints


class Router:
    """A router finds ways that stay in `region`. Without one, every way is straight."""

    def __init__(self, region: shapely.Geometry | None) -> None:
        self._region = region
        self._seen_from: tuple[bytes, Floats] = (b"", np.zeros(0))

    @cached_property
    def _with_outline(self) -> shapely.Geometry:
        """Return the region with its outline inside it. To stay off an outline is far quicker to test than to cover."""
        widened = shapely.buffer(self._region, _HAIR_M, join_style="bevel")
        shapely.prepare(widened)
        return widened

    def allows(self, start: Floats, end: Floats) -> Bools:
        """Return whether each straight leg stays in the region. The ends broadcast against each other."""
        if self._region is None:
            return np.ones(max(len(start), len(end)), bool)
        ends = np.empty((len(end) if len(start) == 1 else len(start), 2, 2))
        ends[:, 0], ends[:, 1] = start, end
        if not len(ends):
            return np.zeros(0, bool)
        return np.asarray(shapely.contains_properly(self._with_outline, shapely.linestrings(ends)))

    def distances(self, origin: Floats, points: Floats) -> Floats:
        """Return the length of the way from `origin` to each point, which is infinite where there is none."""
        lengths_m, _ = self._shortest_ways(origin, points)
        return lengths_m

    def way(self, origin: Floats, target: Floats) -> Floats | None:
        """Return the vertices of the shortest way, both ends included, or None if there is no way."""
        lengths_m, last_corners = self._shortest_ways(origin, target[np.newaxis])
        if not np.isfinite(lengths_m[0]):
            return None
        last = int(last_corners[0])
        if last < 0:
            return np.array([origin, target])
        graph = self._graph
        first = int(np.argmin(self._straight_to_corners_m(origin) + graph.between_m[:, last]))
        backwards = [last]
        while backwards[-1] != first:
            backwards.append(int(graph.before[first, backwards[-1]]))
        return np.concatenate([[origin], graph.corners[backwards[::-1]], [target]])

    def _shortest_ways(self, origin: Floats, points: Floats) -> tuple[Floats, Ints]:
        """Return the length of the way to each point, and its last corner, or -1 if it is straight."""
        lengths_m = np.hypot(*(points - origin).T)
        last_corners = np.full(len(points), -1)
        hidden = np.flatnonzero(~self.allows(origin[np.newaxis], points))
        if not len(hidden):
            return lengths_m, last_corners
        lengths_m[hidden] = np.inf
        hidden = hidden[self.allows(points[hidden], points[hidden])]  # no way leads to a point outside the region
        if not len(hidden) or not len(self._graph.corners):
            return lengths_m, last_corners
        to_corners_m = (self._straight_to_corners_m(origin)[:, np.newaxis] + self._graph.between_m).min(axis=0)
        for batch in np.array_split(hidden, len(hidden) // _POINTS_PER_BATCH + 1):
            lengths_m[batch], last_corners[batch] = self._by_corners(to_corners_m, points[batch])
        return lengths_m, last_corners

    def _by_corners(self, to_corners_m: Floats, points: Floats) -> tuple[Floats, Ints]:
        """Return the length and the last corner of the way to each hidden point, given the lengths to the corners.

        The first corner that sees a point, in order of total length, ends the shortest way to it.
        """
        corners = self._graph.corners
        totals_m = to_corners_m + np.linalg.norm(points[:, np.newaxis] - corners, axis=2)
        shortest_first = np.argsort(totals_m, axis=1)
        lengths_m = np.full(len(points), np.inf)
        last_corners = np.full(len(points), -1)
        waiting = np.arange(len(points))
        rank, count = 0, int(np.isfinite(to_corners_m).sum())
        while len(waiting) and rank < count:
            tried = shortest_first[waiting, rank : min(rank + _LEGS_AT_ONCE // len(waiting) + 1, count)]
            is_seen = self.allows(corners[tried.ravel()], points[waiting.repeat(tried.shape[1])]).reshape(tried.shape)
            is_reached = is_seen.any(axis=1)
            reached = waiting[is_reached]
            last_corners[reached] = tried[is_reached, is_seen[is_reached].argmax(axis=1)]
            lengths_m[reached] = totals_m[reached, last_corners[reached]]
            waiting = waiting[~is_reached]
            rank += tried.shape[1]
        return lengths_m, last_corners

    def _straight_to_corners_m(self, origin: Floats) -> Floats:
        """Return the distance to each corner that `origin` sees, and infinity for the others. The last are kept."""
        key, lengths_m = self._seen_from
        if key != origin.tobytes():
            corners = self._graph.corners
            lengths_m = np.where(self.allows(origin[np.newaxis], corners), np.hypot(*(corners - origin).T), np.inf)
            self._seen_from = (origin.tobytes(), lengths_m)
        return lengths_m

    @cached_property
    def _graph(self) -> _Graph:
        # More clearance smooths the outline, and so leaves fewer corners.
        clearance_m = _CLEARANCE_M
        while len((turns := _turns_of(self._region, clearance_m)).corners) > MOST_CORNERS:
            clearance_m *= 2
        corners = turns.corners
        if not len(corners):
            return _Graph(corners, np.zeros((0, 0)), np.zeros((0, 0), int))
        straight_m = np.zeros((len(corners), len(corners)))

        def join(pairs: Bools) -> None:
            first, second = np.nonzero(np.triu(pairs, 1))
            is_visible = self.allows(corners[first], corners[second])
            first, second = first[is_visible], second[is_visible]
            straight_m[first, second] = np.hypot(*(corners[first] - corners[second]).T) + 1e-6  # 0 would mean no leg

        # A shortest way only grazes its corners. Other legs are needed just through gaps narrower than the clearance.
        grazes = turns.grazed_towards_others()
        join(grazes & grazes.T)
        _, parts = connected_components(straight_m, directed=False)
        join(parts[:, np.newaxis] != parts)
        between_m, before = shortest_path(straight_m, "D", directed=False, return_predecessors=True)
        return _Graph(corners, between_m, before)


class _Turns(NamedTuple):
    """An outline turns at each of some corners, from the direction `arriving` to the direction `leaving`."""

    corners: Floats
    arriving: Floats
    leaving: Floats

    def grazed_towards_others(self) -> Bools:
        """Return for each corner and each other whether the line through both leaves the first's edges to one side."""
        east, north = np.moveaxis(self.corners - self.corners[:, np.newaxis], -1, 0)
        arriving = self.arriving[:, :1] * north - self.arriving[:, 1:] * east
        leaving = self.leaving[:, :1] * north - self.leaving[:, 1:] * east
        return np.asarray(arriving * leaving <= 1e-3)


def corners_of(region: shapely.Geometry, clearance_m: float = _CLEARANCE_M) -> Floats:
    """Return points just inside the region, off the corners that jut into it."""
    return _turns_of(region, clearance_m).corners


def _turns_of(region: shapely.Geometry, clearance_m: float) -> _Turns:
    """Return the corners that jut into a region once it is narrowed by the clearance."""
    inset = shapely.simplify(shapely.buffer(region, -clearance_m, join_style="mitre"), clearance_m / 2)
    polygons, _ = simple_parts(np.array([inset]))
    starts, ends, _ = polygon_edges(polygons)
    arriving = ends - starts
    edge_from = {tuple(start): edge for edge, start in enumerate(starts)}
    leaving = arriving[[edge_from[tuple(end)] for end in ends]]
    # The inside is to the right, so the outline turns left around a corner that juts in.
    turns_left = arriving[:, 0] * leaving[:, 1] - arriving[:, 1] * leaving[:, 0] > 0
    return _Turns(ends[turns_left], arriving[turns_left], leaving[turns_left])
