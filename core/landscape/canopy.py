"""The canopy hides a person from above. A gap is the share of persons who are in view from straight above."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import geopandas as gpd
import numpy as np
import shapely

from ..geo.arrays import Floats, Geometries, Ints, simple_parts
from ..geo.grid import Grid
from ..geo.raster import fingerprint_of
from ..geo.rasterise import area_shares

# All four are assumptions. Brush is heath or lawn, which does not reach over a person, so it counts as open.
OPEN_GAP = 1.0
SCRUB_GAP = 0.6
WOODLAND_GAP = 0.3
BUILDING_GAP = 0.1
CLASS_GAPS = {"structure": BUILDING_GAP, "woodland": WOODLAND_GAP, "scrub": SCRUB_GAP}
"""These classes hide a person. Where they overlap, the first counts."""
LAND_COVER = (*CLASS_GAPS, "brush", "field", "rock")
"""Areas of these classes say what hides a person, or that nothing does."""

OSM_SOURCE = "the land cover in OpenStreetMap"
GAP_DECIMALS = 3
"""Gaps are rounded to these, so that they are the same before and after they are saved."""
_LEAST_SHARE = 0.01


@dataclass(frozen=True, kw_only=True, eq=False)
class Canopy:
    """A canopy holds the `gap` of each cell of `grid`, with words for where it came from and for whom to credit.

    `is_from_features` marks one that can be made again from the scenario's features.
    """

    grid: Grid
    gap: Floats = field(repr=False)
    source: str = "a canopy raster"
    credit: str = ""
    is_from_features: bool = False

    def crop(self, grid: Grid) -> Canopy:
        """Return the canopy on another grid in the same CRS. Ground beyond its own counts as open."""
        if grid == self.grid:
            return self
        cells = self.grid.cells_at(grid.centres(np.arange(grid.rows * grid.columns)))
        gap = np.where(cells >= 0, self.gap.ravel()[cells], OPEN_GAP)
        return replace(self, grid=grid, gap=gap.reshape(grid.shape))

    @cached_property
    def fingerprint(self) -> str:
        """Return a short text that changes with any gap, and with the grid's place."""
        return fingerprint_of(self.grid.geotransform, np.rint(self.gap * 10**GAP_DECIMALS).astype("<i2"))


@dataclass(frozen=True, kw_only=True)
class CanopyRecord:
    """A map keeps this record of its canopy."""

    fingerprint: str
    source: str
    credit: str
    is_from_features: bool

    @classmethod
    def of(cls, canopy: Canopy) -> CanopyRecord:
        return cls(**{each.name: getattr(canopy, each.name) for each in fields(cls)})


@dataclass(frozen=True, kw_only=True, eq=False)
class StoredCanopy:
    """A stored canopy is read when a step first needs it. `record` is what its map says of it, if anything."""

    read: Callable[[], Canopy | None] = field(repr=False)
    record: CanopyRecord | None = None

    @cached_property
    def canopy(self) -> Canopy | None:
        """Return the canopy, or None if it turns out that nothing is known. A damaged file is an InputError."""
        return self.read()

    @property
    def credit(self) -> str:
        return self.record.credit if self.record else ""

    @property
    def is_from_features(self) -> bool:
        return self.record is None or self.record.is_from_features


@dataclass(frozen=True, kw_only=True, eq=False)
class MappedCover:
    """Features give each cell a `gap`, and the shares of its area under `trees` and under `buildings`."""

    gap: Floats
    trees: Floats
    buildings: Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class RasterCover:
    """Rasters give each cell a `gap`, with NaN where they have no data, and its share under `trees`.

    `land_cover` has indexes into `COVERS`, if any of the rasters holds classes. `has_buildings` says whether the gaps
    already allow for the mapped buildings.
    """

    gap: Floats
    trees: Floats
    land_cover: Ints | None
    source: str
    credit: str
    has_buildings: bool = False


def gap_under_crowns(canopy_share: Floats) -> Floats:
    """Return the gap where crowns cover a share of the ground, from 0 to 1."""
    return OPEN_GAP - (OPEN_GAP - WOODLAND_GAP) * canopy_share


def tells_of_cover(shapes: gpd.GeoDataFrame) -> bool:
    """Return whether any area of land cover or any building is mapped.

    Without one, open ground cannot be told from unmapped forest.
    """
    candidates = shapes.geometry.to_numpy()[shapes["class"].isin(LAND_COVER).to_numpy()]
    return bool((shapely.get_dimensions(candidates) == 2).any())


def mapped_cover(grid: Grid, shapes: gpd.GeoDataFrame, area: shapely.Geometry | None = None) -> MappedCover:
    """Return the cover of the shapes' polygons, by their shares of each cell's area.

    If the shapes end at `area`, a cell on its rim is like the part of it that lies inside. Cells outside count as open.
    """
    beyond = shapely.Polygon() if area is None else shapely.box(*grid.bounds).difference(area)
    classes = shapes["class"].to_numpy()
    geometries = shapes.geometry.to_numpy()
    layers = [_polygons_in(np.array([beyond])), *(_polygons_in(geometries[classes == name]) for name in CLASS_GAPS)]
    by_layer = area_shares(grid, layers)
    known = np.maximum(1 - next(by_layer), _LEAST_SHARE).astype(np.float32)
    shares = {name: np.divide(next(by_layer), known, dtype=np.float32) for name in CLASS_GAPS}
    del by_layer, known  # to make room
    gap = np.full(grid.shape, OPEN_GAP)
    for name, share in shares.items():
        gap -= (OPEN_GAP - CLASS_GAPS[name]) * share
    return MappedCover(gap=gap.round(GAP_DECIMALS, out=gap), trees=shares["woodland"], buildings=shares["structure"])


def _polygons_in(geometries: Geometries) -> Geometries:
    parts, _ = simple_parts(geometries)
    return np.asarray(parts[shapely.get_dimensions(parts) == 2])
