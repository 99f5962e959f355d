"""Turn a sortie's line into the waypoints of mission files: thinned, over terrain and hazards, and cut to fit."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import shapely

from ..geo.arrays import Bools, Floats, Geometries, Ints, distances_along
from ..geo.lines import points_at
from ..landscape.landscape import Landscape
from ..landscape.line_of_sight import lowest_in_sight_m
from ..landscape.obstacles import obstacles_in
from ..landscape.terrain import Terrain
from .clearance import SPARE_ABOVE_M, SPARE_ACROSS_M, Clearance, heights_and_cells_at, with_ramps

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

    tolerance_m = max(within_m - _ROUNDING_M, 1e-3)
    points = xy @ np.array([1, 1j])

    def offsets_m(spans: _Spans) -> Floats:
        chords = (points[spans.lasts] - points[spans.firsts])[spans.span]
        offsets = points[spans.index] - points[spans.firsts][spans.span]
        lengths_m = np.abs(chords)
        along = np.clip((offsets * chords.conj()).real / np.maximum(lengths_m**2, 1e-12), 0, 1)
        # A stretch that doubles back along the chord is a further pass, and stays.
        farthest = np.maximum.accumulate(along + spans.span) - spans.span
        gaps_m: Floats = np.maximum(np.abs(offsets - along * chords), (farthest - along) * lengths_m / 2)
        is_near = spans.greatest(gaps_m) <= tolerance_m
        ends = np.stack([xy[spans.firsts[is_near]], xy[spans.lasts[is_near]]], axis=1)
        enters_zone = is_near.copy()
        enters_zone[is_near] = ~zones.allow_each(shapely.linestrings(ends))
        gaps_m[enters_zone[spans.span]] += 2 * tolerance_m
        return gaps_m

    return _subdivide(np.array([0, len(xy) - 1]), offsets_m, tolerance_m)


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

    usual_m = ground_m + clearance.altitude_m
    lowest_m = usual_m - max(height_tolerance_m, SPARE_ABOVE_M)
    floors_m = clearance.floors_m(landscape, points, cells_m, SPARE_ACROSS_M, lowest_m)
    caps_m = clearance.caps_m(ground_m, take_off_m)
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

        def offsets_m(spans: _Spans) -> Floats:
            ends = np.column_stack([spans.firsts, spans.lasts]).ravel()
            chord_m = np.interp(self.stations_m[spans.index], self.stations_m[ends], self.heights_m[ends])
            gaps_m: Floats = np.abs(self.heights_m[spans.index] - chord_m)
            if self.floors_m is not None and self.caps_m is not None:
                is_outside = (chord_m < self.floors_m[spans.index]) | (chord_m > self.caps_m[spans.index] + _ROUNDING_M)
                is_near = spans.greatest(gaps_m) <= tolerance_m
                gaps_m[is_outside & is_near[spans.span]] += 2 * tolerance_m
            return gaps_m

        return _subdivide(vertices, offsets_m, tolerance_m)


def _stations(xy: Floats, steps: Floats) -> tuple[Floats, Floats, Ints]:
    """Return points that cut each leg into its steps, how far along each lies, and which are the old vertices."""
    along_m = distances_along(xy)
    vertices = np.concatenate([[0], np.maximum(steps, 1).astype(int).cumsum()])
    stations_m = np.interp(np.arange(vertices[-1] + 1), vertices, along_m)
    return points_at(xy, along_m, stations_m), stations_m, vertices


class _Spans:
    """Spans lie between some `firsts` and `lasts`. `index` lists all that is inside, and `span` whose it is."""

    def __init__(self, firsts: Ints, lasts: Ints) -> None:
        self.firsts, self.lasts = firsts, lasts
        counts = lasts - firsts - 1
        self._starts = counts.cumsum() - counts
        self.span = np.arange(len(counts)).repeat(counts)
        self.index = np.arange(len(self.span)) + (firsts + 1 - self._starts).repeat(counts)

    def greatest(self, values: Floats) -> Floats:
        """Return the greatest value in each span."""
        return np.maximum.reduceat(values, self._starts)

    def index_of(self, values: Floats, wanted: Floats) -> Ints:
        """Return the first index in each span whose value is not below the span's wanted one."""
        found = np.flatnonzero(~(values < wanted[self.span]))
        return np.asarray(self.index[found[np.searchsorted(found, self._starts)]])


def _subdivide(ends: Ints, offsets: Callable[[_Spans], Floats], tolerance: float) -> list[int]:
    """Return `ends` with the index of the greatest offset between each two, until no offset exceeds the tolerance."""
    kept = ends.tolist()
    firsts, lasts = ends[:-1], ends[1:]
    while (has_inside := lasts - firsts > 1).any():
        spans = _Spans(firsts[has_inside], lasts[has_inside])
        gaps = offsets(spans)
        greatest = spans.greatest(gaps)
        is_split = greatest > tolerance
        worst = spans.index_of(gaps, greatest)[is_split]
        kept += worst.tolist()
        firsts = np.column_stack([spans.firsts[is_split], worst]).ravel()
        lasts = np.column_stack([worst, spans.lasts[is_split]]).ravel()
    return sorted(kept)
