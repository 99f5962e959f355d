"""Turn a sortie's line into the waypoints of mission files: thinned, at the terrain's height, and cut to fit."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import shapely

from ..geo.arrays import Bools, Floats, Geometries, Ints, distances_along
from ..geo.lines import points_at
from ..landscape.terrain import Terrain

_SAMPLE_M = 1.0
_ROOM_TO_CLIMB = 1.2  # a format's longest leg is measured along the slope
_ROUNDING_M = 0.02  # files hold positions to about a centimetre
_SAFE_SHARE = 0.9  # of the height tolerance: the rest is for the terrain between samples


class ZoneMargin:
    """This tells whether lines keep a margin from some no-fly polygons."""

    def __init__(self, polygons: shapely.Geometry | None, margin_m: float) -> None:
        self._polygons, self._margin_m = polygons, margin_m
        shapely.prepare(polygons)

    def allow(self, xy: Floats, spare_m: float = _ROUNDING_M) -> bool:
        """Return whether the line through these vertices keeps the margin, with `spare_m` to spare."""
        return self._polygons is None or not shapely.dwithin(
            self._polygons, shapely.linestrings(xy), self._margin_m + spare_m
        )

    def allow_each(self, shapes: Geometries) -> Bools:
        """Return whether each shape keeps the margin."""
        if self._polygons is None:
            return np.ones(len(shapes), bool)
        return np.asarray(~shapely.dwithin(self._polygons, shapes, self._margin_m + _ROUNDING_M))


def needed_vertices(xy: Floats, within_m: float, zones: ZoneMargin) -> list[int]:
    """Return the indices of the fewest vertices that stay `within_m` of the line and out of the zones.

    They are chosen by the method of Douglas and Peucker.
    """

    def offsets_m(first: int, last: int) -> Floats:
        chord, points = xy[last] - xy[first], xy[first:last] - xy[first]
        along = np.clip(points @ chord / max(chord @ chord, 1e-12), 0, 1)
        gaps_m: Floats = np.hypot(*(points - along[:, np.newaxis] * chord).T)
        # A stretch that doubles back along the chord is a further pass, and stays.
        gaps_m = np.maximum(gaps_m, (np.maximum.accumulate(along) - along) * math.hypot(*chord) / 2)
        if gaps_m.max() <= tolerance_m and not zones.allow(xy[[first, last]]):
            gaps_m[1:] += 2 * tolerance_m
        return gaps_m

    tolerance_m = max(within_m - _ROUNDING_M, 1e-3)
    return _subdivide([0, len(xy) - 1], offsets_m, tolerance_m)


def over_terrain(xy: Floats, terrain: Terrain | None, height_tolerance_m: float, longest_m: float) -> Floats:
    """Return the route with the vertices that following the terrain needs. No leg is longer than `longest_m`."""
    legs_m = np.diff(distances_along(xy))
    if terrain is None:
        return _stations(xy, np.ceil(legs_m / longest_m))[0]

    points, stations_m, vertices = _stations(xy, legs_m // _SAMPLE_M)
    heights_m = terrain.heights_along(points)
    tolerance_m = _SAFE_SHARE * height_tolerance_m

    def offsets_m(first: int, last: int) -> Floats:
        ends = [first, last]
        chord_m = np.interp(stations_m[first:last], stations_m[ends], heights_m[ends])
        gaps_m: Floats = np.abs(heights_m[first:last] - chord_m)
        if gaps_m.max() <= tolerance_m and np.ptp(stations_m[ends]) > longest_m / _ROOM_TO_CLIMB:
            gaps_m[len(gaps_m) // 2] = math.inf
        return gaps_m

    return points[_subdivide(vertices.tolist(), offsets_m, tolerance_m)]


def _stations(xy: Floats, steps: Floats) -> tuple[Floats, Floats, Ints]:
    """Return points that cut each leg into its steps, how far along each lies, and which are the old vertices."""
    along_m = distances_along(xy)
    vertices = np.concatenate([[0], np.maximum(steps, 1).astype(int).cumsum()])
    stations_m = np.interp(np.arange(vertices[-1] + 1), vertices, along_m)
    return points_at(xy, along_m, stations_m), stations_m, vertices


def _subdivide(kept: list[int], offsets: Callable[[int, int], Floats], tolerance: float) -> list[int]:
    """Return `kept` with the index of the greatest offset between each two, until no offset exceeds the tolerance."""
    waiting = list(pairwise(kept))
    while waiting:
        first, last = waiting.pop()
        if last - first > 1 and (gaps := offsets(first, last)).max() > tolerance:
            kept.append(worst := first + int(gaps.argmax()))
            waiting += [(first, worst), (worst, last)]
    return sorted(kept)
