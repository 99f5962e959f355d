"""Cells are cut into tiles, which are small beside a swath. What is seen is worked out tile by tile."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ..geo.arrays import Floats, Ints
from ..geo.grid import Grid
from ..landscape.landscape import Landscape
from .tile_hits import TileHits
from .tile_masks import POINTS


@dataclass(frozen=True, eq=False)
class Sightings:
    """Sightings are patches of ground, each with its cell (-1 off the grid), its area, its time and its flight."""

    cell: Ints
    area_m2: Floats
    time_s: Floats
    flight: Ints


@dataclass(frozen=True)
class Tiling:
    """A tiling cuts each of a landscape's cells into `split` × `split` tiles."""

    landscape: Landscape
    split: int

    @classmethod
    def fitting(cls, landscape: Landscape, tile_m: float) -> Tiling:
        """Return the coarsest tiling whose tiles are no wider than `tile_m`."""
        return cls(landscape, math.ceil(landscape.grid.cell_m / tile_m - 1e-12))

    @property
    def grid(self) -> Grid:
        return self.landscape.grid

    @property
    def tile_m(self) -> float:
        return self.grid.cell_m / self.split

    def to_tile_units(self, xy: Floats) -> Floats:
        return self.grid.to_cell_units(xy) * self.split

    def sightings(self, hits: TileHits, points: Floats | Ints) -> Sightings:
        """Return the hits as patches of ground, each with the area of so many of a tile's `points`."""
        return Sightings(
            cell=self.grid.flat_index(hits.row // self.split, hits.column // self.split),
            area_m2=points * (self.tile_m**2 / POINTS),
            time_s=hits.time_ms / 1000,
            flight=hits.flight,
        )
