"""What hides a person from above. A gap is the share of persons who are in view from straight above."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import geopandas as gpd
import numpy as np
import shapely

from ..geo.arrays import Floats, Geometries, simple_parts
from ..geo.grid import Grid
from ..geo.rasterise import centres_inside

# All of these are assumptions. Brush is heath or lawn, which is lower than a person, so it counts as open.
OPEN_GAP = 1.0
SCRUB_GAP = 0.6
WOODLAND_GAP = 0.3
BUILDING_GAP = 0.1
CLASS_GAPS = {"scrub": SCRUB_GAP, "woodland": WOODLAND_GAP, "structure": BUILDING_GAP}
"""The classes that hide a person, the densest last."""

_SAMPLE_M = 6.0
_MOST_SAMPLES = 9  # along a cell's side
_BAND_SAMPLES = 4_000_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Canopy:
    """The `gap` of each cell of `grid`, with words for where it came from and for whom to credit."""

    grid: Grid
    gap: Floats = field(repr=False)
    source: str = "a canopy raster"
    credit: str = ""

    def crop(self, grid: Grid) -> Canopy:
        """The canopy on another grid in the same CRS. Ground beyond its own counts as open."""
        if grid == self.grid:
            return self
        cells = self.grid.cells_at(grid.centres(np.arange(grid.rows * grid.columns)))
        gap = np.where(cells >= 0, self.gap.ravel()[cells], OPEN_GAP)
        return replace(self, grid=grid, gap=gap.reshape(grid.shape))


def gap_under(canopy_share: Floats) -> Floats:
    """The gap where crowns cover a share of the ground, from 0 to 1."""
    return OPEN_GAP - (OPEN_GAP - WOODLAND_GAP) * canopy_share


def mapped_gaps(grid: Grid, shapes: gpd.GeoDataFrame) -> Floats:
    """Each cell's gap: the mean over points about 6 m apart, at each of which the densest class counts."""
    samples = min(math.ceil(grid.cell_m / _SAMPLE_M), _MOST_SAMPLES)
    polygons = {name: _polygons_of(shapes, name) for name in CLASS_GAPS}
    band_rows = max(_BAND_SAMPLES // max(grid.columns * samples**2, 1), 1)
    gaps = np.full(grid.shape, OPEN_GAP)
    for top in range(0, grid.rows, band_rows):
        rows = min(band_rows, grid.rows - top)
        north = grid.north - top * grid.cell_m
        fine = replace(
            grid, north=north, cell_m=grid.cell_m / samples, rows=rows * samples, columns=grid.columns * samples
        )
        at_points = np.full(fine.shape, OPEN_GAP)
        for name, gap in CLASS_GAPS.items():
            at_points[centres_inside(fine, polygons[name])[0]] = gap
        gaps[top : top + rows] = at_points.reshape(rows, samples, grid.columns, samples).mean(axis=(1, 3))
    return gaps.round(6)


def _polygons_of(shapes: gpd.GeoDataFrame, name: str) -> Geometries:
    parts, _ = simple_parts(shapes.geometry.to_numpy()[(shapes["class"] == name).to_numpy()])
    return np.asarray(parts[shapely.get_dimensions(parts) == 2])
