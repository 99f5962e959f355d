"""The terrain gives the height of the ground, and says where that is unknown or doubtful."""

from __future__ import annotations

import copy
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import product
from pathlib import Path

import numpy as np
import shapely
from scipy.ndimage import distance_transform_edt, map_coordinates

from ..geo.arrays import Bools, Floats, distances_along
from ..geo.grid import Grid
from ..geo.lines import points_at
from ..geo.projection import to_position, transformer
from ..geo.raster import Raster, fingerprint_of
from ..geo.rasterise import outline_of_cells
from ..geo.smooth_maps import mapped
from ..values.checks import check_choice
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.vocabulary import ELEVATION_UNITS
from . import elevation_checks as checks
from .relief import Relief

DEEP_M = -10.0
"""Polders and tidal flats lie above this height. Lower ground is the sea bed, or one of a few dry basins."""
_STRAIGHT_M = 500.0  # an edge this short is straight in any projection
_PLACED_WITHIN_M = 0.001
_BLOCK_M = 4_000
_BLOCK_CELLS = (32, 256)
_HAIR = 1e-7  # of a cell: a point on an edge stays there, whatever the rounding
_WAY_STEP_M = 10.0
_HIDDEN_PEAK_M = 300.0  # by which a summit in a void may top the raster's highest cell
_MOST_STEPS = 100_000
_DECLARE_NODATA = "declare it as NoData (in QGIS: Translate) and fill the gap (Fill NoData), or plan around it"


@dataclass(frozen=True, kw_only=True)
class TerrainOrigin:
    """An origin says where heights came from. Later steps repeat the `warnings` given when they were read."""

    source: str = ""
    credit: str = ""
    warnings: tuple[str, ...] = ()


class Terrain:
    """Terrain gives heights above sea level at points in the metric `crs`, interpolated between cell centres.

    `heights_m` has a value for each cell of `raster`, whose cells are about `cell_m` wide, and NaN where none is known.
    They are searched for fill values, unless `fill` gives those. `filled_voids` are the cells whose heights were
    interpolated. `low_land` are the deep cells that are known to be land, or None if no coast has been consulted.
    `file` is the stored file that they were loaded from, and `reference` is how outputs name it. Where the unit
    `is_unit_assumed`, nothing has confirmed that the heights are metres, and no mission may follow them.
    """

    def __init__(
        self,
        raster: Raster,
        heights_m: Floats,
        cell_m: float,
        crs: str,
        *,
        fill: checks.Fill | None = None,
        filled_voids: Bools | None = None,
        low_land: Bools | None = None,
        origin: TerrainOrigin | None = None,
        file: Path | None = None,
        reference: str | None = None,
        is_unit_assumed: bool = False,
    ) -> None:
        self.is_unit_assumed = is_unit_assumed
        self.origin = origin or TerrainOrigin()
        self.file = file
        self.reference = reference
        self.low_land = low_land
        self.filled_voids = np.zeros(heights_m.shape, dtype=bool) if filled_voids is None else filled_voids
        self._raster = raster
        self.cell_m = cell_m
        self.crs = crs
        self._to_raster = transformer(crs, raster.crs)
        self._is_in_own_crs = self._to_raster.name == "noop"
        self._fill = fill or checks.find_fill(heights_m, cell_m)
        self._void = np.isnan(heights_m) | self._fill.certain
        self._heights_m = np.ascontiguousarray(np.where(self._void, 0, heights_m))
        self._bridges_voids = False

    @property
    def heights(self) -> Raster:
        """Return the heights in metres on their own grid, with NaN where none is known.

        An assumed unit is not named.
        """
        unit = "" if self.is_unit_assumed else "m"
        return replace(self._raster, values=np.where(self._void, np.nan, self._heights_m), tags={}, unit=unit)

    @property
    def doubtful(self) -> Bools:
        """Return the cells of `heights` that may hold a fill value."""
        return self._fill.doubtful

    @cached_property
    def fingerprint(self) -> str:
        """Return a short text that changes with any height as it is stored, and with the grid's place."""
        heights_m = np.where(self._void, np.inf, self._heights_m + 0.0).astype("<f4")
        return fingerprint_of(self._raster.geotransform, heights_m)

    def heights_at(self, xy: Floats) -> Floats:
        """Return the heights at points, with NaN where none is known."""
        samples = self._sample(xy)
        return np.where(samples.lacking, np.nan, samples.heights_m)

    def heights_on(self, grid: Grid) -> Floats:
        """Return the heights at a grid's centres. They are taken in blocks so small that a fit places their points."""
        x, y = grid.centre_axes()
        side = int(np.clip(_BLOCK_M / grid.cell_m, *_BLOCK_CELLS))
        heights_m = np.empty(grid.shape)
        for top, left in product(range(0, grid.rows, side), range(0, grid.columns, side)):
            rows, columns = slice(top, top + side), slice(left, left + side)
            xy = np.stack(np.broadcast_arrays(x[:, columns], y[rows]), axis=-1)
            heights_m[rows, columns] = self.heights_at(xy.reshape(-1, 2)).reshape(xy.shape[:2])
        return heights_m

    def heights_and_cells_at(self, xy: Floats, border_m: float = 0.0) -> tuple[Floats, Floats]:
        """Return the heights at points, and the own values of the cells that they lie in, with NaN for unknown ones.

        A point within `border_m` of several cells has the highest of their values.
        """
        samples = self._sample(xy)
        border = border_m / self.cell_m
        last = np.subtract(self._void.shape, 1)[:, np.newaxis]
        (top, left), (bottom, right) = (
            np.rint(samples.places + by).clip(0, last).astype(int) for by in (-border, border)
        )
        rows = top * self._void.shape[1], bottom * self._void.shape[1]
        cells_m = reduce(np.maximum, (self._heights_m.take(row + column) for row in rows for column in (left, right)))
        return np.where(samples.lacking, np.nan, samples.heights_m), np.where(samples.lacking, np.nan, cells_m)

    def unknown_in(self, area: shapely.Geometry) -> shapely.Geometry:
        """Return the part of an area that has no height: beyond the raster, or where a void has a part in it."""
        unknown = area.difference(self._outline)
        return unknown.union(area.intersection(self._voids)) if self._void.any() else unknown

    def possibly_between(self, area: shapely.Geometry, lowest_m: float, highest_m: float) -> shapely.Geometry:
        """Return the part of an area in which the ground may lie between two heights, as it may where none is known."""
        not_lower, not_higher = self._heights_m >= lowest_m, self._heights_m <= highest_m
        if not_lower.all() and not_higher.all():
            return area
        blocks = _blocks_with(not_lower) & _blocks_with(not_higher)
        return self.unknown_in(area).union(area.intersection(self._outline_of(blocks)))

    @cached_property
    def _outline(self) -> shapely.Geometry:
        return self._placed(shapely.box(0, 0, *self._void.shape[::-1]))

    @cached_property
    def _voids(self) -> shapely.Geometry:
        """Return the voids as a polygon. A void cell has a part in each height as far as its neighbours' centres."""
        return self._outline_of(_blocks_with(self._void))

    def _outline_of(self, blocks: Bools) -> shapely.Geometry:
        """Return as a polygon the squares between the cells' centres that are marked."""
        rows, columns = np.nonzero(blocks)
        outline = outline_of_cells(rows, columns, west=-0.5, north=0.5, cell_m=1)
        return self._placed(shapely.transform(outline, lambda xy: xy * (1, -1)))

    def _placed(self, in_cells: shapely.Geometry) -> shapely.Geometry:
        """Return a polygon of columns and rows in the metric CRS."""
        return shapely.transform(in_cells.segmentize(max(_STRAIGHT_M / self.cell_m, 1)), self.points_of).buffer(0)

    def points_of(self, cells: Floats) -> Floats:
        """Return the points in the metric CRS at rows of a fractional column and row."""
        return np.column_stack(transformer(self._raster.crs, self.crs).transform(*self._raster.to_xy(*cells.T)))

    def with_sea(self, sea: Bools, surface_m: float, low_land: Bools) -> Terrain:
        """Return the terrain with the cells `sea` at `surface_m`, and with `low_land` known to be no sea bed."""
        heights_m = np.where(sea, surface_m, self.heights.values)
        return Terrain(
            replace(self._raster, values=heights_m),
            heights_m,
            self.cell_m,
            self.crs,
            fill=checks.Fill(certain=np.zeros_like(sea), doubtful=self.doubtful & ~sea),
            filled_voids=self.filled_voids & ~sea,
            low_land=low_land,
            origin=self.origin,
            file=self.file,
            reference=self.reference,
            is_unit_assumed=self.is_unit_assumed,
        )

    def with_unit(self, unit: str | None) -> Terrain:
        """Return the terrain with the unit that a user gives, "m" or "ft", in place of one that was assumed."""
        if unit is None or (unit == "m" and not self.is_unit_assumed):
            return self
        check_choice(unit, ELEVATION_UNITS, "unit of the elevation", "elevation_unit")
        if not self.is_unit_assumed:
            raise InputError(
                "The unit ft is given, but the scenario's elevation is stored in metres. Leave the unit out, or give "
                "the raster that is in feet too.",
                "elevation_unit",
            )
        heights_m = self.heights.values * (checks.M_PER_FOOT if unit == "ft" else 1)
        return Terrain(
            replace(self._raster, values=heights_m),
            heights_m,
            self.cell_m,
            self.crs,
            fill=self._fill,
            filled_voids=self.filled_voids,
            low_land=self.low_land,
            origin=self.origin,
            file=self.file,
            reference=self.reference,
        )

    def possible_sea_bed(self, route: Floats) -> tuple[Floats, float] | None:
        """Return a route's lowest point over deep ground that is not known to be land, and the height there.

        The raster may hold the sea's depths, and a route that followed those would run under water.
        """
        if self._heights_m.min() >= DEEP_M:
            return None
        xy = _stations(route, self.cell_m / 2)
        samples = self._sample(xy)
        is_known = samples.lacking if self.low_land is None else samples.lacking | samples.touches(self.low_land)
        heights_m = np.where(is_known, 0, samples.heights_m)
        lowest = int(heights_m.argmin())
        return (xy[lowest], float(heights_m[lowest])) if heights_m[lowest] < DEEP_M else None

    def around(self, anchors: Floats) -> Relief:
        """Return a relief, which gives many heights near these points more quickly than `heights_at` does."""
        column, row = np.nan_to_num(self._cells_at(anchors) + 0.5, nan=-1, posinf=-1, neginf=-1).astype(np.float32).T
        return replace(self._relief, column=column, row=row)

    @cached_property
    def _relief(self) -> Relief:
        rows, columns = self._void.shape
        middle = transformer(self._raster.crs, self.crs).transform(*self._raster.to_xy(columns / 2, rows / 2))
        cells = self._cells_at(np.add(middle, [(0, 0), (1, 0), (0, 1)]))
        heights_m = np.pad(self.heights.values.astype(np.float32), 1, mode="edge")
        no_anchors = np.zeros(0)
        return Relief(
            heights_m=heights_m,
            column=no_anchors,
            row=no_anchors,
            cells_per_m=(cells[1:] - cells[0]).T,
            cell_m=self.cell_m,
        )

    def _cells_at(self, xy: Floats) -> Floats:
        if self._is_in_own_crs:
            return self._raster.locate(xy)
        return mapped(self._exact_cells_at, xy, _PLACED_WITHIN_M / self.cell_m)

    def _exact_cells_at(self, xy: Floats) -> Floats:
        return self._raster.locate(np.column_stack(self._to_raster.transform(*xy.T)))

    def with_voids_bridged(self) -> Terrain:
        """Return a terrain whose `heights_along` runs evenly across each void, and level beyond the last known ground.

        That serves to time a line that is given, but never to fly one.
        """
        return self if self._bridges_voids else self._bridged

    @cached_property
    def _bridged(self) -> Terrain:
        bridged = copy.copy(self)
        bridged._bridges_voids = True
        return bridged

    def void_under(self, route: Floats) -> tuple[Floats, float] | None:
        """Return a route's first point over unknown ground, and how many metres of it run over such ground."""
        xy = _stations(route, self.cell_m / 2)
        lacking = self._sample(xy).lacking
        if not lacking.any():
            return None
        shares = (lacking[:-1].astype(float) + lacking[1:]) / 2
        return xy[lacking.argmax()], float(np.diff(distances_along(xy)) @ shares)

    def heights_along(self, xy: Floats) -> Floats:
        """Return the heights along a route. A void, a fill value or an edge under it is an error that says where."""
        samples = self._sample(xy)
        if not samples.lacking.any():
            return samples.heights_m
        if self._bridges_voids:
            along_m, known = distances_along(xy), ~samples.lacking
            return np.interp(along_m, along_m[known], samples.heights_m[known]) if known.any() else np.zeros(len(xy))
        at = int(samples.lacking.argmax())
        place = self._place_along(xy, at)
        if samples.outside[at]:
            raise InputError(f"The elevation raster ends before {place}. Give one that covers the whole route.")
        if samples.touches(self._fill.certain)[at]:
            raise InputError(
                f"The elevation raster has a patch of {self._patch_value(samples, at, self._fill.certain):g} at "
                f"{place}. Its edges are sheer, so that is a fill value and not the ground: {_DECLARE_NODATA}."
            )
        raise InputError(
            f"The elevation raster has a void at {place}. Fill it (in QGIS: Fill NoData), or plan around it."
        )

    def highest_possible_at(self, xy: Floats) -> Floats:
        """Return how high the ground may be at points in voids. Beyond the raster, nothing can be said of it."""
        samples = self._sample(xy)
        if not self._void.any():
            return np.where(samples.outside, checks.LOWEST_M, samples.heights_m)
        tops_m = map_coordinates(self._void_tops_m, samples.places, order=1, mode="nearest")
        return np.where(samples.outside, checks.LOWEST_M, tops_m)

    def warn_of_gaps_on_ways(self, starts: Floats, end: Floats, feedback: Feedback) -> None:
        """Warn if a straight way from any of `starts` to `end` crosses a void, or what may be a fill value."""
        if not (self._void.any() or self._fill.doubtful.any()):
            return
        steps = min(int(np.hypot(*(starts - end).T).max() / _WAY_STEP_M), 10_000) + 2
        xy = np.linspace(starts, end, steps).reshape(-1, 2)
        samples = self._sample(xy)
        unknown = samples.lacking | samples.touches(self._fill.doubtful)
        if unknown.any():
            x, y = xy[unknown.argmax()]
            feedback.warn(
                f"A straight way home to {to_position(end[0], end[1], self.crs)} crosses {to_position(x, y, self.crs)}"
                ", where the elevation raster has no height, or what looks like a fill value. The return height allows "
                "for a void to rise at 45° from its rim: check the place on a map, or give a raster without gaps."
            )

    @cached_property
    def _void_tops_m(self) -> Floats:
        """Return the heights, with each void rising at 45° from its rim, up to a little above all known ground."""
        away_m, nearest = distance_transform_edt(self._void, sampling=self.cell_m, return_indices=True)
        return np.asarray(np.minimum(self._heights_m[tuple(nearest)] + away_m, self._heights_m.max() + _HIDDEN_PEAK_M))

    def _sample(self, xy: Floats) -> _Samples:
        column, row = self._cells_at(xy).T
        rows, columns = self._void.shape
        outside = ~((np.minimum(column, row) >= -_HAIR) & (column <= columns + _HAIR) & (row <= rows + _HAIR))
        places = np.array([row, column]) - 0.5
        places[:, outside] = 0
        heights_m = map_coordinates(self._heights_m, places, order=1, mode="nearest")
        return _Samples(places, heights_m, outside, lacking=outside | _touches(self._void, places))

    def _place_along(self, xy: Floats, at: int) -> str:
        position = to_position(xy[at, 0], xy[at, 1], self.crs)
        return f"{position}, {distances_along(xy)[at] / 1000:,.2f} km along the route"

    def _patch_value(self, samples: _Samples, at: int, patches: Bools) -> float:
        """Return the commonest stored value among the cells of `patches` near a sample."""
        near = tuple(slice(max(int(index) - 5, 0), int(index) + 7) for index in samples.places[:, at])
        values, counts = np.unique(self._raster.values[near][patches[near]], return_counts=True)
        return float(values[counts.argmax()])

    def range_under(self, routes: list[Floats]) -> str:
        """Return a sentence on the known heights under the routes, if there are any."""
        samples = self._sample(np.concatenate([_stations(xy, self.cell_m / 2) for xy in routes]))
        known_m = samples.heights_m[~samples.lacking]
        if not known_m.size:
            return ""
        return f" The ground under the routes is then {known_m.min():,.0f} to {known_m.max():,.0f} m above sea level."

    def warn_of_doubtful_fill(self, routes: list[Floats], feedback: Feedback) -> None:
        """Warn of each route over a patch that may be a fill value, and once of all routes over filled voids."""
        over_voids = []
        for xy in (_stations(route, self.cell_m / 2) for route in routes):
            samples = self._sample(xy)
            doubtful = samples.touches(self._fill.doubtful)
            if doubtful.any():
                at = int(doubtful.argmax())
                feedback.warn(
                    f"The elevation raster has a patch of {self._patch_value(samples, at, self._fill.doubtful):g} "
                    f"with sheer edges at {self._place_along(xy, at)}. It is flown as water under cliffs, or as a "
                    f"roof. If it is a fill value, the heights there are wrong: {_DECLARE_NODATA}."
                )
            filled = samples.touches(self.filled_voids)
            if filled.any():
                over_voids.append(self._place_along(xy, int(filled.argmax())))
        if over_voids:
            feedback.warn(
                f"Small voids in the elevation lie under {len(over_voids):,} of {len(routes):,} routes, first at "
                f"{over_voids[0]}. They were filled from their rims, so a peak or a mast there is not known. Check "
                "the place on a map."
            )


@dataclass(frozen=True, eq=False)
class _Samples:
    """Samples are points as fractional rows and columns, with their heights, unless `outside` or `lacking` one."""

    places: Floats
    heights_m: Floats
    outside: Bools
    lacking: Bools

    def touches(self, cells: Bools) -> Bools:
        return _touches(cells, self.places) & ~self.outside


def _blocks_with(cells: Bools) -> Bools:
    """Return for each square between four cells' centres whether any of the four is marked."""
    padded = np.pad(cells, 1)
    return np.asarray(padded[:-1, :-1] | padded[:-1, 1:] | padded[1:, :-1] | padded[1:, 1:])


def _touches(cells: Bools, places: Floats) -> Bools:
    """Return whether any of `cells` has a part in the height at each place."""
    window = tuple(slice(max(int(each.min(initial=1e9)), 0), int(each.max(initial=0)) + 2) for each in places)
    if not cells[window].any():
        return np.zeros(places.shape[1], bool)
    return np.asarray(map_coordinates(cells, places, output=float, order=1, mode="nearest") > _HAIR)


def _stations(xy: Floats, step_m: float) -> Floats:
    """Return a route's vertices, and points about `step_m` apart between them."""
    along_m = distances_along(xy)
    steps = min(int(along_m[-1] / step_m), _MOST_STEPS) + 2
    stations_m = np.union1d(along_m, np.linspace(0, along_m[-1], steps))
    return points_at(xy, along_m, stations_m)
