"""The raster grid is the one place that converts between metres and rows and columns."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from .arrays import Floats, Ints

Window = tuple[slice, slice]


@dataclass(frozen=True, kw_only=True)
class Grid:
    """A grid has square cells in a metric CRS. Row 0 is in the north; a cell's flat index is row × columns + column."""

    crs: str
    west: float
    north: float
    cell_m: float
    rows: int
    columns: int

    @classmethod
    def around(cls, crs: str, centre: tuple[float, float], radius_m: float, cell_m: float) -> Grid:
        """Return the grid with a cell centred on `centre` that holds every cell whose centre is within the radius."""
        reach = math.ceil(radius_m / cell_m)
        half_m = (reach + 0.5) * cell_m
        count = 2 * reach + 1
        return cls(crs=crs, west=centre[0] - half_m, north=centre[1] + half_m, cell_m=cell_m, rows=count, columns=count)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def cell_area_m2(self) -> float:
        return self.cell_m**2

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """Return the grid's west, south, east and north."""
        south = self.north - self.rows * self.cell_m
        east = self.west + self.columns * self.cell_m
        return self.west, south, east, self.north

    @property
    def geotransform(self) -> tuple[float, ...]:
        """Return the grid in GDAL's notation."""
        return self.west, self.cell_m, 0.0, self.north, 0.0, -self.cell_m

    def to_cell_units(self, xy: Floats) -> Floats:
        """Return points as fractional (column, row): cell (0, 0) spans 0 to 1 in both."""
        return (xy - (self.west, self.north)) / (self.cell_m, -self.cell_m)

    def flat_index(self, row: Ints, column: Ints) -> Ints:
        """Return the flat index of each cell, or -1 where it is off the grid."""
        inside = (row >= 0) & (row < self.rows) & (column >= 0) & (column < self.columns)
        return np.where(inside, row * self.columns + column, -1)

    def cells_at(self, xy: Floats) -> Ints:
        """Return the flat index of the cell that holds each point, or -1 where it is off the grid."""
        column, row = np.floor(self.to_cell_units(xy)).astype(np.int64).T
        return self.flat_index(row, column)

    def centres(self, cells: Ints) -> Floats:
        """Return the centres of cells given by flat index."""
        row, column = np.divmod(cells, self.columns)
        return np.column_stack([self.west + (column + 0.5) * self.cell_m, self.north - (row + 0.5) * self.cell_m])

    def thinned(self, step: int) -> Grid:
        """Return the grid whose centres are those of every `step`th row and column, from the first."""
        shift_m = (step - 1) / 2 * self.cell_m
        return Grid(
            crs=self.crs,
            west=self.west - shift_m,
            north=self.north + shift_m,
            cell_m=step * self.cell_m,
            rows=math.ceil(self.rows / step),
            columns=math.ceil(self.columns / step),
        )

    def centre_axes(self) -> tuple[Floats, Floats]:
        """Return the x and the y of all cell centres, as a row and a column that broadcast to the grid's shape."""
        x = self.west + (np.arange(self.columns) + 0.5) * self.cell_m
        y = self.north - (np.arange(self.rows) + 0.5) * self.cell_m
        return x[np.newaxis, :], y[:, np.newaxis]

    def distances_m(self, point: tuple[float, float]) -> Floats:
        """Return the distance from `point` to every cell centre, to the micrometre so that equal distances tie."""
        x, y = self.centre_axes()
        distances: Floats = np.sqrt((x - point[0]) ** 2 + (y - point[1]) ** 2)
        return distances.round(6, out=distances)

    def step(self, east: Ints, north: Ints) -> Ints:
        """Return the change of flat index for a move by whole cells."""
        return east - north * self.columns

    def padded(self, cells: int) -> Grid:
        """Return this grid with more cells on every side, as `numpy.pad` adds them."""
        return replace(
            self,
            west=self.west - cells * self.cell_m,
            north=self.north + cells * self.cell_m,
            rows=self.rows + 2 * cells,
            columns=self.columns + 2 * cells,
        )

    def crop(self, centre: tuple[float, float], reach_m: float) -> tuple[Grid, Window]:
        """Return the part of the grid within `reach_m` of `centre` along both axes, and the slices that cut it out."""
        rows, columns = self.window(np.subtract(centre, reach_m), np.add(centre, reach_m))
        return self._part(columns.start, rows.start, columns.stop, rows.stop)

    def window(self, south_west: Floats, north_east: Floats) -> Window:
        """Return the slices of the cells that meet the box with these corners."""
        corners = np.array([[south_west[0], north_east[1]], [north_east[0], south_west[1]]])
        north_west, south_east = np.floor(self.to_cell_units(corners))
        left, top = np.clip(north_west, 0, (self.columns, self.rows))
        right, bottom = np.clip(south_east + 1, 0, (self.columns, self.rows))
        return slice(int(top), int(bottom)), slice(int(left), int(right))

    def crop_by_truncation(self, centre: tuple[float, float], reach_m: float) -> tuple[Grid, Window]:
        """Crop the grid as the SAREnv authors do: counted from the south-west, and with both ends truncated."""
        corners = (np.add(centre, [[-reach_m], [reach_m]]) - self.bounds[:2]) / self.cell_m
        south_west, north_east = np.clip(np.trunc(corners), 0, (self.columns, self.rows))
        left, low = south_west
        right, high = north_east
        return self._part(left, self.rows - high, right, self.rows - low)

    def window_of(self, part: Grid) -> Window:
        """Return the slices that cut out a grid which was cropped from this one."""
        left, top = np.rint(self.to_cell_units(np.array([part.west, part.north]))).astype(int)
        return slice(top, top + part.rows), slice(left, left + part.columns)

    def _part(self, left: float, top: float, right: float, bottom: float) -> tuple[Grid, Window]:
        part = replace(
            self,
            west=float(self.west + left * self.cell_m),
            north=float(self.north - top * self.cell_m),
            rows=int(bottom - top),
            columns=int(right - left),
        )
        return part, (slice(int(top), int(bottom)), slice(int(left), int(right)))
