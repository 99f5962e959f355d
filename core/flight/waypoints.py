"""Turn a sortie's line into the waypoints of mission files: thinned, over terrain and hazards, and cut to fit."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely

from ..geo.arrays import Bools, Floats, Geometries, Ints, distances_along
from ..geo.lines import points_at
from ..landscape.landscape import Landscape
from ..landscape.line_of_sight import lowest_in_sight_m
from ..landscape.obstacles import obstacles_in
from ..landscape.terrain import Terrain
from .clearance import SPARE_ACROSS_M, Clearance, heights_and_cells_at, with_ramps

_SAMPLE_M = 1.0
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


def over_terrain(xy: Floats, terrain: Terrain | None, height_tolerance_m: float) -> Floats:
    """Return the route with the vertices that following the terrain needs."""
    if terrain is None:
        return xy
    points, stations_m, vertices = _stations(xy, np.diff(distances_along(xy)) // _SAMPLE_M)
    profile = _Profile(stations_m=stations_m, heights_m=terrain.heights_along(points))
    return points[profile.waypoints(vertices, height_tolerance_m)]


def over_obstacles(
    xy: Floats,
    landscape: Landscape,
    clearance: Clearance,
    height_tolerance_m: float,
    take_off_m: float | None = None,
) -> Floats:
    """Return the waypoints of an aircraft that follows the terrain, and climbs over what is in its way where it may.

    They are rows of x, y and the height above `take_off_m`, which by default is that of the route's start.
    """
    obstacles = obstacles_in(landscape)
    box = shapely.box(*xy.min(axis=0) - SPARE_ACROSS_M, *xy.max(axis=0) + SPARE_ACROSS_M)
    if landscape.terrain is None and (obstacles is None or not len(obstacles.pieces_near(box))):
        return np.column_stack([xy, np.full(len(xy), clearance.altitude_m)])

    points, stations_m, vertices = _stations(xy, np.diff(distances_along(xy)) // _SAMPLE_M)
    ground_m, cells_m = heights_and_cells_at(landscape, points, 2 * _SAMPLE_M)
    if landscape.terrain is not None and np.isnan(ground_m).any():
        ground_m = landscape.terrain.heights_along(points)
    if take_off_m is None:
        take_off_m = float(ground_m[0] - landscape.rise_along(xy[:1])[0])

    floors_m = clearance.floors_m(landscape, points, cells_m, SPARE_ACROSS_M)
    caps_m = clearance.caps_m(ground_m, take_off_m)
    usual_m = ground_m + clearance.altitude_m
    lifts_m = with_ramps(clearance.lifts_m(floors_m, ground_m, caps_m), stations_m)
    caps_m = np.minimum(caps_m, usual_m + lifts_m + _SAFE_SHARE * clearance.tolerance_m())
    sight_m = np.full(len(points), -np.inf)
    if clearance.keeps_link and landscape.terrain is not None:
        sight_m, _ = lowest_in_sight_m(landscape.terrain, xy[0], points)
        lifts_m = np.maximum(lifts_m, with_ramps(clearance.lifts_m(sight_m, ground_m, caps_m), stations_m))
    heights_m = usual_m + np.minimum(lifts_m, np.maximum(caps_m - usual_m, 0))

    # Where the limits leave no room, no number of waypoints would help. The rules find those places.
    floors_m, sight_m = (np.where(each <= heights_m, each, -np.inf) for each in (floors_m, sight_m))
    profile = _Profile(
        stations_m=stations_m,
        heights_m=heights_m,
        floors_m=np.maximum(floors_m, sight_m),
        caps_m=np.where(lifts_m > _ROUNDING_M, np.maximum(caps_m, heights_m), np.inf),
    )
    kept = profile.waypoints(vertices, height_tolerance_m)
    return np.column_stack([points[kept], heights_m[kept] - take_off_m])


@dataclass(frozen=True, kw_only=True, eq=False)
class _Profile:
    """A profile has the heights to fly at along a route, and any floors and caps between which the legs must stay."""

    stations_m: Floats
    heights_m: Floats
    floors_m: Floats | None = None
    caps_m: Floats | None = None

    def waypoints(self, vertices: Ints, height_tolerance_m: float) -> list[int]:
        """Return the indices of the route's vertices, and of few enough stations between them to follow the profile."""
        tolerance_m = _SAFE_SHARE * height_tolerance_m

        def offsets_m(first: int, last: int) -> Floats:
            ends, between = [first, last], slice(first, last)
            chord_m = np.interp(self.stations_m[between], self.stations_m[ends], self.heights_m[ends])
            gaps_m: Floats = np.abs(self.heights_m[between] - chord_m)
            if gaps_m.max() > tolerance_m:
                return gaps_m
            if self.floors_m is not None and self.caps_m is not None:
                is_outside = (chord_m < self.floors_m[between]) | (chord_m > self.caps_m[between] + _ROUNDING_M)
                gaps_m[is_outside] += 2 * tolerance_m
            return gaps_m

        return _subdivide(vertices.tolist(), offsets_m, tolerance_m)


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
