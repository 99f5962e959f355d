"""Read the canopy onto a map's cells, from the user's rasters or from a download."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely

from ...geo.arrays import Floats
from ...geo.grid import Grid
from ...geo.raster import Raster, cell_m_at, reaches
from ...geo.rasterise import centres_inside
from ...landscape.canopy import OPEN_GAP, WOODLAND_GAP, RasterCover, gap_under_crowns
from ...landscape.landscape import COVERS, UNMAPPED
from ...values.checks import check_choice
from ...values.errors import InputError, blaming
from ...values.feedback import Feedback
from ...values.server import WORLDCOVER, Server
from ...values.vocabulary import CANOPY_UNITS
from . import worldcover
from .raster import read_raster, warp
from .sources import Rasters, RasterSource, naming
from .stored import CANOPY_TAG, ELEVATION_TAG, MAP_TAG

_BLOCK_CELLS = 2_000  # of a raster, along the side of what is read at once
_MOST_CELLS_ACROSS = 40_000  # of a raster, from one side of the map to the other

_FRACTION = "fraction"
_PERCENT = "percent"
_WORLDCOVER = "worldcover"
_HIDDEN = "hidden"
"""A scenario's own canopy file holds the share of persons who are hidden."""
_UNIT_WORDS = {
    _FRACTION: "the share of the ground under crowns, from 0 to 1",
    _PERCENT: "the share of the ground under crowns, in per cent",
    _WORLDCOVER: f"the classes of {worldcover.NAME}",
    _HIDDEN: "a scenario's cover: the share of persons who are hidden",
}

_HIGHEST = {_FRACTION: 1, _PERCENT: 100, _WORLDCOVER: 100, _HIDDEN: 1}
_ROUNDING = 1.001
_TALL_TREES_M = 60
_MOST_CLASSES = 20
_CODES_OF_VEGETATION = {10, 20, 30, 40}
_LENGTH_UNITS = {"m", "metre", "metres", "meter", "meters", "cm", "dm", "ft", "foot", "feet", "us survey foot"}
_PERCENT_UNITS = {"%", "percent", "per cent", "percentage"}
_NOT_HEIGHTS = (
    "A canopy raster holds the share of the ground under crowns. From heights of trees, make one that is 1 where they "
    "are over 3 m, and else 0 (in QGIS: Raster calculator)."
)


@dataclass(frozen=True, kw_only=True)
class CanopySource(RasterSource):
    """The canopy comes from rasters of shares or of classes, or from a download of ESA WorldCover."""

    service = WORLDCOVER

    @classmethod
    def given(cls, given: Rasters | None, unit: str | None = None, server: Server | None = None) -> CanopySource | None:
        """Return the source for what a user gives, and refuse a unit that no canopy has."""
        source = super().given(given, unit, server)
        if unit is not None:
            check_choice(unit, CANOPY_UNITS, "unit of a canopy", "canopy_unit")
        return source


def read_cover(source: CanopySource, grid: Grid, feedback: Feedback) -> RasterCover:
    """Return the cover that a source gives each cell. Where rasters overlap, the first that has data counts."""
    cells = _Cells(grid)
    with blaming("canopy"):
        if source.rasters:
            return _read_rasters(source, cells, feedback)
        area = _outline(*grid.bounds)
        for part, outline in worldcover.download_parts(area, grid.crs, source.download_server(), feedback):
            cells.add(part, outline, _WORLDCOVER)
    return cells.cover(worldcover.NAME, worldcover.credit())


class _Cells:
    """A map's cells are filled with cover from one part of a raster after another."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self._gap = np.full(grid.shape, np.nan)
        self._trees = np.zeros(grid.shape, np.float32)
        self._land_cover = np.full(grid.shape, COVERS.index(UNMAPPED), np.uint8)
        self._is_settled = np.zeros(grid.shape, bool)
        self._units: set[str] = set()

    def add(self, part: Raster, outline: shapely.Polygon, unit: str) -> None:
        """Return fill cells from a part that was read for `outline`.

        The next may better those whose centres lie beyond it.
        """
        west, south, east, north = outline.bounds
        reach_m = max(east - west, north - south) / 2
        grid, window = self.grid.crop(((west + east) / 2, (south + north) / 2), reach_m)
        if not grid.rows or not grid.columns:
            return
        self._units.add(unit)
        gap = warp(replace(part, values=_gaps_of(part, unit)), grid, "average")
        taken = ~np.isnan(gap) & ~self._is_settled[window]
        self._gap[window][taken] = gap[taken]
        self._is_settled[window] |= taken & centres_inside(grid, np.array([outline]))[0]
        if unit == _WORLDCOVER:
            # As with a polygon, a cell has the class at its centre.
            covers = warp(replace(part, values=worldcover.covers_of(part.values)), grid, "nearest")
            taken &= ~np.isnan(covers)
            self._land_cover[window][taken] = covers[taken]
            self._trees[window][taken] = covers[taken] == COVERS.index("woodland")
        else:
            self._trees[window][taken] = np.minimum((OPEN_GAP - gap[taken]) / (OPEN_GAP - WOODLAND_GAP), 1)

    def cover(self, source: str, credit: str) -> RasterCover:
        return RasterCover(
            gap=self._gap,
            trees=self._trees,
            land_cover=self._land_cover if _WORLDCOVER in self._units else None,
            source=source,
            credit=credit if self._units else "",
            has_buildings=self._units == {_HIDDEN},
        )


def _gaps_of(part: Raster, unit: str) -> Floats:
    if unit == _WORLDCOVER:
        return worldcover.gaps_of(part.values)
    share = np.minimum(part.values / 100 if unit == _PERCENT else part.values, 1)
    return 1 - share if unit == _HIDDEN else gap_under_crowns(share)


def _read_rasters(source: CanopySource, cells: _Cells, feedback: Feedback) -> RasterCover:
    names = []
    credits = []
    for raster, name, step in source.each_tile(feedback):
        with naming(name):
            sample = _sample_of(raster, cells.grid)
            blocks = _blocks(sample, cells.grid)
            values = _ValueRange.of(part for part, _ in _parts(raster, blocks, step.part(0, 0.3)))
            if values is None:
                feedback.info(f"“{name}” is not used, because it has no data near the map.")
                continue
            unit = _unit_of(name, sample, values, source.unit)
            feedback.info(f"“{name}” has {values} near the map, which are taken as {_UNIT_WORDS[unit]}.")
            if not values.high:
                feedback.warn(f"“{name}” is 0 all over the map, so no tree hides anyone. Check the file.")
            for part, outline in _parts(raster, blocks, step.part(0.3, 1)):
                cells.add(part, outline, unit)
        names.append(worldcover.NAME if unit == _WORLDCOVER else name)
        credits.append(_credit_of(sample, unit))
    if not names:
        listed = ", ".join(f"“{Path(raster).name}”" for raster in source.rasters)
        raise InputError(
            f"There is no data for the map in {listed}. Give a raster that covers the search area, or check its "
            "coordinate system."
        )
    return cells.cover(", ".join(dict.fromkeys(names)), "; ".join(dict.fromkeys(filter(None, credits))))


def _credit_of(raster: Raster, unit: str) -> str:
    if unit == _WORLDCOVER:
        return worldcover.credit(raster.tags.get("time_start", worldcover.LATEST_YEAR)[:4])
    return raster.tags.get("TIFFTAG_COPYRIGHT", "")


def _sample_of(raster: str, grid: Grid) -> Raster:
    """Return a few cells of a raster from the middle of the grid, with its metadata."""
    return read_raster(raster, gpd.GeoSeries([shapely.box(*grid.bounds).centroid], crs=grid.crs))


def _blocks(sample: Raster, grid: Grid) -> gpd.GeoSeries:
    """Return squares of whole cells that make up the grid, each small enough to read of the raster at once."""
    west, south, east, north = grid.bounds
    cell_m = cell_m_at(sample, np.array([west + east, south + north]) / 2, grid.crs)
    finest_m = max(east - west, north - south) / _MOST_CELLS_ACROSS
    if cell_m < finest_m:
        raise InputError(
            f"Its cells of {cell_m:.2g} m are too small for a map of this size. Resample it to at least "
            f"{math.ceil(finest_m * 10) / 10:g} m (in QGIS: Warp, with the method Average)."
        )
    side_m = grid.cell_m * max(min(_BLOCK_CELLS * cell_m // grid.cell_m, _BLOCK_CELLS), 1)
    corners = itertools.product(np.arange(west, east, side_m), np.arange(south, north, side_m))
    return gpd.GeoSeries(
        [_outline(x, y, min(x + side_m, east), min(y + side_m, north)) for x, y in corners], crs=grid.crs
    )


def _parts(raster: str, blocks: gpd.GeoSeries, feedback: Feedback) -> Iterator[tuple[Raster, shapely.Polygon]]:
    """Yield the raster's part for each block that it reaches."""
    for done, block in enumerate(blocks):
        feedback.progress(done / len(blocks))
        part = read_raster(raster, blocks.iloc[[done]])
        if reaches(part, block, blocks.crs.srs):
            yield part, block


def _outline(west: float, south: float, east: float, north: float) -> shapely.Polygon:
    """Return a rectangle with enough vertices to keep its shape in another CRS."""
    box = shapely.box(west, south, east, north)
    return box.segmentize(box.length / 40)


@dataclass(frozen=True)
class _ValueRange:
    """A raster's values run from `low` to `high`. `whole` has the distinct ones, if all are integers from 0 to 100."""

    low: float
    high: float
    whole: frozenset[int] | None

    @classmethod
    def of(cls, parts: Iterable[Raster]) -> _ValueRange | None:
        """Return the range of the values in the parts of a raster, or None if they have no data."""
        each = [cls._of_part(part) for part in parts if not np.isnan(part.values).all()]
        if not each:
            return None
        sets = [values.whole for values in each if values.whole is not None]
        whole = frozenset[int]().union(*sets) if len(sets) == len(each) else None
        return cls(min(values.low for values in each), max(values.high for values in each), whole)

    @classmethod
    def _of_part(cls, part: Raster) -> _ValueRange:
        known = part.values[~np.isnan(part.values)]
        low = float(known.min())
        high = float(known.max())
        if low < 0 or high > _HIGHEST[_PERCENT] or (known % 1).any():
            return cls(low, high, None)
        return cls(low, high, frozenset(np.flatnonzero(np.bincount(known.astype(np.uint8))).tolist()))

    @property
    def are_codes(self) -> bool:
        return self.whole is not None and self.whole <= {worldcover.NO_DATA, *worldcover.CLASS_OF_CODE}

    def __str__(self) -> str:
        return f"values from {self.low:g} to {self.high:g}"


def _unit_of(name: str, raster: Raster, values: _ValueRange, given: str | None) -> str:
    """Return the unit of the `values` near the map, in the file `name` of which `raster` is any part.

    Shares of the ground in per cent, heights of trees, low elevations and codes of land cover can all lie between 0 and
    100. Only what can hardly be anything else is taken unasked.
    """
    if MAP_TAG in raster.tags or ELEVATION_TAG in raster.tags:
        raise InputError("It is a scenario's probability map or elevation, and no canopy raster. Choose another file.")
    unit = given or _stated_unit(name, raster, values)
    if values.low < 0 or values.high > _HIGHEST[_PERCENT] * _ROUNDING:
        raise InputError(
            f"It has {values} near the map, so it is no share from 0 to 1 or in per cent. Is it an elevation? If a "
            "value means “no data” or water, declare it as NoData (in QGIS: Translate)."
        )
    unit = unit or _evident_unit(raster, values)
    if values.high > _HIGHEST[unit] * _ROUNDING or (unit == _WORLDCOVER and not values.are_codes):
        raise InputError(
            f"It has {values} near the map, which are not {_UNIT_WORDS[unit]}. Check the file and its unit."
            + (" Resample classes by nearest neighbour only." if unit == _WORLDCOVER else ""),
            "canopy_unit" if given else None,
        )
    return unit


def _stated_unit(name: str, raster: Raster, values: _ValueRange) -> str | None:
    """Return the unit that a file's metadata or its name states, or None."""
    if CANOPY_TAG in raster.tags:
        return _HIDDEN
    if raster.unit.strip().lower() in _LENGTH_UNITS:
        raise InputError(f"Its unit is “{raster.unit}”, so it holds heights. {_NOT_HEIGHTS}")
    if raster.unit.strip().lower() in _PERCENT_UNITS:
        return _PERCENT
    # A mask of trees that was made from a tile may keep the tile's name and metadata.
    names_worldcover = _WORLDCOVER in f"{name} {raster.tags.get('title', '')}".lower()
    is_mask = values.high <= 1 or values.whole == frozenset({0, 100})
    return _WORLDCOVER if names_worldcover and not is_mask else None


def _evident_unit(raster: Raster, values: _ValueRange) -> str:
    if values.high <= _ROUNDING:
        return _FRACTION
    whole = values.whole or frozenset()
    if values.are_codes and whole & _CODES_OF_VEGETATION:
        raise InputError(
            f"Its values near the map ({', '.join(map(str, sorted(whole)))}) may be the classes of {worldcover.NAME}, "
            f"or per cent. Give the canopy's unit: {_WORLDCOVER} or {_PERCENT}.",
            "canopy_unit",
        )
    if values.low > 0 and 2 < len(whole) <= _MOST_CLASSES:
        raise InputError(
            f"It has only {len(whole)} distinct {values} near the map, like codes of land cover. Of those, only "
            f"{worldcover.NAME}'s are known. If they are per cent of the ground, give the canopy's unit: {_PERCENT}.",
            "canopy_unit",
        )
    ends_at_100 = values.high * _ROUNDING >= _HIGHEST[_PERCENT]
    if ends_at_100 or (values.high > _TALL_TREES_M and (raster.is_8_bit or 0 < len(whole) <= 2)):
        return _PERCENT
    raise InputError(
        f"Its {values} near the map may be per cent, or heights of trees or of the ground. If they are per cent, give "
        f"the canopy's unit: {_PERCENT}. {_NOT_HEIGHTS}",
        "canopy_unit",
    )
