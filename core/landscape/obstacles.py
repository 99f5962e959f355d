"""Set hazards on the terrain, and find how high an aircraft must be to pass over them."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import geopandas as gpd
import numpy as np
import shapely
from scipy.spatial import KDTree

from ..geo.arrays import Bools, Floats, Geometries, Ints, batches_of, expand
from .hazards import LANDING_PLACES, PEAK, SUPPORT, Hazards
from .landscape import Landscape
from .terrain import Terrain

ACROSS_M = 30.0
ABOVE_M = 20.0
"""Within `ACROSS_M` of a hazard, an aircraft stays this far above it."""

_SAME_SUPPORT_M = 1.0
_HIGHEST_PEAK_M = 300.0  # above the raster: a greater `ele` may be in feet, so the place is flown around
_PIECE_M = 100.0
_POINTS_PER_BOX = 16
_BOXES_PER_RUN = 8
_BOXES_PER_BATCH = 20_000
_QUARTER_CORNERS = 3
_ROUND = 1 / np.cos(np.pi / 4 / _QUARTER_CORNERS)  # a buffer this much wider has its chords outside the true circle


@dataclass(frozen=True, kw_only=True, eq=False)
class Obstacles:
    """Obstacles are hazards in three dimensions: straight pieces from `starts` to `ends`, and `closed` polygons.

    The pieces' ends are rows of x, y and the top's height above the sea, or above level ground. A mast's are alike.
    Each piece binds within `reaches_m` of it. The polygons cannot be flown over: they lie around landing places, and
    around hazards whose tops are not known. `owners` and `closed_owners` are rows of the hazards' `shapes`.
    """

    shapes: gpd.GeoDataFrame = field(repr=False)
    starts: Floats
    ends: Floats
    reaches_m: Floats
    owners: Ints
    closed: Geometries
    closed_owners: Ints

    @cached_property
    def _tree(self) -> shapely.STRtree:
        reaches_m = self.reaches_m[:, np.newaxis]
        lows = np.minimum(self.starts, self.ends)[:, :2] - reaches_m
        highs = np.maximum(self.starts, self.ends)[:, :2] + reaches_m
        return shapely.STRtree(shapely.box(*lows.T, *highs.T))

    @cached_property
    def _spans(self) -> Floats:
        """Return as seven rows each piece's start, its step to its end, and its length over the ground."""
        steps = (self.ends - self.starts).T
        return np.array([*self.starts.T, *steps, np.hypot(*steps[:2])])

    def pieces_near(self, shape: shapely.Geometry) -> Ints:
        """Return the indices of the pieces that may bind somewhere in a shape."""
        return np.asarray(self._tree.query(shape, predicate="intersects"))

    def closed_near(self, shape: shapely.Geometry) -> shapely.Geometry | None:
        """Return as one shape the closed polygons that touch a shape, or None if none does."""
        near = self.closed[shapely.intersects(self.closed, shape)]
        return shapely.union_all(near) if len(near) else None

    def floors_at(self, xy: Floats, spare_m: Floats | float = 0.0, above_m: Floats | float = -np.inf) -> Floats:
        """Return the least height that clears the pieces at each point, and -inf where none binds.

        That holds for anywhere within `spare_m` of the point. It is quickest if each point is near the one before. A
        caller to whom only heights over `above_m` matter may get -inf for lower ones.
        """
        floors_m = np.full(len(xy), -np.inf)
        tops_m = np.maximum(self.starts[:, 2], self.ends[:, 2]) + ABOVE_M
        if tops_m.max(initial=-np.inf) < np.min(above_m):
            return floors_m
        spares_m = np.broadcast_to(spare_m, len(xy))
        firsts = np.arange(0, len(xy), _POINTS_PER_BOX)
        box_spares_m = np.maximum.reduceat(spares_m, firsts)
        lows = np.array([np.minimum.reduceat(values, firsts) for values in xy.T]) - box_spares_m
        highs = np.array([np.maximum.reduceat(values, firsts) for values in xy.T]) + box_spares_m
        boxes, pieces = self._boxes_and_pieces(lows, highs)
        least_m = np.minimum.reduceat(np.broadcast_to(above_m, len(xy)), firsts)
        matters = ~(tops_m[pieces] < least_m[boxes])
        boxes, pieces = boxes[matters], pieces[matters]
        counts = np.minimum(len(xy) - firsts[boxes], _POINTS_PER_BOX)
        for batch in batches_of(counts, _BOXES_PER_BATCH * _POINTS_PER_BOX):
            pair, rank = expand(counts[batch])
            points = firsts[boxes[batch]][pair] + rank
            np.maximum.at(floors_m, points, self._floors_of(pieces[batch][pair], xy[points], spares_m[points]))
        return floors_m

    def _boxes_and_pieces(self, lows: Floats, highs: Floats) -> tuple[Ints, Ints]:
        """Return pairs of a box and a piece that may bind in it. Most boxes are far from any, so runs go first."""
        runs = np.arange(0, lows.shape[1], _BOXES_PER_RUN)
        around = shapely.box(*np.fmin.reduceat(lows, runs, axis=1), *np.fmax.reduceat(highs, runs, axis=1))
        is_near = np.zeros(len(runs), bool)
        is_near[self._tree.query(around)[0]] = True
        near = np.flatnonzero(is_near.repeat(_BOXES_PER_RUN)[: lows.shape[1]])
        boxes, pieces = self._tree.query(shapely.box(*lows[:, near], *highs[:, near]))
        return near[boxes], pieces

    def _floors_of(self, pieces: Ints, xy: Floats, spares_m: Floats | float) -> Floats:
        """Return for pairs of a piece and a point the height that clears the part of the piece in reach, or -inf."""
        start_x, start_y, start_m, east, north, rise_m, length_m = self._spans.take(pieces, axis=1)
        x, y = xy[:, 0] - start_x, xy[:, 1] - start_y
        divisor_m = np.maximum(length_m, 1e-9)
        along_m = (x * east + y * north) / divisor_m

        # The circle of reach around the point cuts a chord out of the piece's line.
        half_chord_m2 = (self.reaches_m[pieces] + spares_m) ** 2 - (x**2 + y**2 - along_m**2)
        half_chord_m = np.sqrt(np.maximum(half_chord_m2, 0))
        first_m = np.maximum(along_m - half_chord_m, 0)
        last_m = np.minimum(along_m + half_chord_m, length_m)
        tops_m = start_m + rise_m * np.where(rise_m > 0, last_m, first_m) / divisor_m
        return np.where((half_chord_m2 >= 0) & (first_m <= last_m), tops_m + ABOVE_M, -np.inf)

    def highest_at(self, xy: Floats, *, with_peaks: bool = True) -> int | None:
        """Return the row of the hazard that needs the greatest height at a point, or None if none binds there."""
        pieces = self.pieces_near(shapely.Point(xy))
        if not with_peaks:
            pieces = pieces[self.shapes["kind"].to_numpy()[self.owners[pieces]] != PEAK]
        floors_m = self._floors_of(pieces, np.broadcast_to(xy, (len(pieces), 2)), 0.0)
        return int(self.owners[pieces[floors_m.argmax()]]) if np.isfinite(floors_m).any() else None

    def in_words(self, row: int) -> str:
        """Return how a message names a hazard, such as “the gondola Canillo”."""
        kind, name = self.shapes[["kind", "name"]].iloc[row]
        return f"the {kind} “{name}”" if isinstance(name, str) and name else f"the {kind}"


def obstacles_in(landscape: Landscape) -> Obstacles | None:
    """Return a landscape's hazards as they stand on its terrain, or None if it has none."""
    if landscape.hazards is None or landscape.hazards.shapes.empty:
        return None
    return _obstacles(landscape.hazards, landscape.terrain)


@lru_cache(maxsize=4)
def _obstacles(hazards: Hazards, terrain: Terrain | None) -> Obstacles:
    """Return the obstacles that hazards make. A wire runs straight from the top of one support to the next."""
    shapes = hazards.shapes
    geometries = shapes.geometry.to_numpy()
    radii_m = shapes["radius_m"].fillna(0).to_numpy(float)
    counts = ~shapes["is_open"].to_numpy(bool)
    is_landing_place = shapes["kind"].isin(LANDING_PLACES).to_numpy()

    standing = np.flatnonzero(counts & ~is_landing_place)
    xy, index = shapely.get_coordinates(geometries[standing], return_index=True)
    rows = standing[index]
    tops = np.column_stack([xy, _tops_m(shapes, xy, rows, terrain)])
    is_point = shapely.get_dimensions(geometries)[rows] == 0
    firsts = np.flatnonzero(is_point | (rows == np.append(rows[1:], -1)))
    starts, ends, owners = tops[firsts], tops[firsts + ~is_point[firsts]], rows[firsts]

    is_unknown = np.isnan(starts[:, 2] + ends[:, 2])
    unknown = shapely.linestrings(np.stack([starts, ends], axis=1)[is_unknown, :, :2])
    landing_places = np.flatnonzero(counts & is_landing_place)
    closed = [
        *widened(geometries[landing_places], radii_m[landing_places]),
        *widened(unknown, ACROSS_M + radii_m[owners[is_unknown]]),
    ]
    stands = np.isfinite(starts[:, 2] + ends[:, 2])
    starts_of_pieces, ends_of_pieces, spans = in_pieces(starts[stands], ends[stands], _PIECE_M)
    return Obstacles(
        shapes=shapes,
        starts=starts_of_pieces,
        ends=ends_of_pieces,
        reaches_m=ACROSS_M + radii_m[owners[stands][spans]],
        owners=owners[stands][spans],
        closed=np.array(closed, dtype=object),
        closed_owners=np.concatenate([landing_places, owners[is_unknown]]),
    )


def _tops_m(shapes: gpd.GeoDataFrame, xy: Floats, rows: Ints, terrain: Terrain | None) -> Floats:
    """Return the height of the top at each vertex of some rows' shapes.

    It is NaN where it is not known, and -inf for a peak that the terrain holds already.
    """
    kinds = shapes["kind"].to_numpy()[rows]
    heights_m = shapes["height_m"].to_numpy(float)[rows]
    is_support: Bools = kinds == SUPPORT
    if is_support.any():
        on_wires = np.flatnonzero(shapely.get_dimensions(shapes.geometry.to_numpy())[rows] == 1)
        gaps_m, nearest = KDTree(xy[is_support]).query(xy[on_wires], distance_upper_bound=_SAME_SUPPORT_M)
        has_support = np.isfinite(gaps_m)
        heights_m[on_wires[has_support]] = heights_m[is_support][nearest[has_support]]
    if terrain is None:
        return np.where(kinds == PEAK, -np.inf, heights_m)

    ground_m = terrain.heights_at(xy)
    peaks_m = shapes["top_m"].to_numpy(float)[rows]
    peaks_m = np.where(peaks_m > ground_m, peaks_m, -np.inf)
    peaks_m[peaks_m > ground_m + _HIGHEST_PEAK_M] = np.nan
    return np.where(kinds == PEAK, peaks_m, ground_m + heights_m)


def in_pieces(starts: Floats, ends: Floats, longest_m: float) -> tuple[Floats, Floats, Ints]:
    """Return the starts and the ends of equal pieces of straight spans, and the index of each piece's span."""
    steps = ends - starts
    counts = np.maximum(np.ceil(np.hypot(steps[:, 0], steps[:, 1]) / longest_m), 1).astype(int)
    spans, ranks = expand(counts)
    steps = steps[spans] / counts[spans, np.newaxis]
    firsts = starts[spans] + ranks[:, np.newaxis] * steps
    return firsts, firsts + steps, spans


def widened(shapes: Geometries, distances_m: Floats) -> Geometries:
    """Return polygons of few corners that hold all ground within each distance of its shape."""
    return np.asarray(shapely.buffer(shapes, _ROUND * np.maximum(distances_m, 0.01), quad_segs=_QUARTER_CORNERS))
