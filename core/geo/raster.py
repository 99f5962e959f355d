"""A raster lies in any coordinate system, as opposed to a metric grid."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyproj
import shapely

from .arrays import Floats, Ints
from .projection import transformer


@dataclass(frozen=True, eq=False)
class Raster:
    """A raster is one band as it is stored, with NaN for NoData. `geotransform` is in GDAL's notation."""

    values: Floats
    geotransform: tuple[float, ...]
    crs: str
    tags: Mapping[str, str]
    unit: str = ""
    is_8_bit: bool = False
    has_palette: bool = False

    def to_xy(self, column: Floats, row: Floats) -> tuple[Floats, Floats]:
        """Return the coordinates of fractional columns and rows."""
        corner_x, x_per_column, x_per_row, corner_y, y_per_column, y_per_row = self.geotransform
        x = corner_x + column * x_per_column + row * x_per_row
        y = corner_y + column * y_per_column + row * y_per_row
        return x, y

    def to_cell_units(self, xy: Floats) -> Floats:
        """Return points in the raster's CRS as fractional columns and rows."""
        (column_per_x, column_per_y), (row_per_x, row_per_y) = self._cells_per_unit
        x = xy[..., 0] - self.geotransform[0]
        y = xy[..., 1] - self.geotransform[3]
        return np.stack([x * column_per_x + y * column_per_y, x * row_per_x + y * row_per_y], axis=-1)

    def locate(self, xy: Floats, size: tuple[int, ...] | None = None) -> Floats:
        """Return points as fractional columns and rows, with longitudes counted from the nearest side of 180°.

        `size` is the columns and rows of a raster whose values have not been read.
        """
        if not self._is_in_degrees:
            return self.to_cell_units(xy)
        columns, rows = size or self.values.shape[::-1]
        middle, _ = self.to_xy(np.array(columns / 2), np.array(rows / 2))
        turns = np.round(np.nan_to_num(xy[:, 0] - middle, posinf=0, neginf=0) / 360)
        return self.to_cell_units(np.column_stack([xy[:, 0] - 360 * turns, xy[:, 1]]))

    @cached_property
    def _cells_per_unit(self) -> Floats:
        return np.linalg.pinv(np.reshape(self.geotransform, (2, 3))[:, 1:])

    @cached_property
    def _is_in_degrees(self) -> bool:
        return bool(pyproj.CRS(self.crs).axis_info[0].unit_name.lower().startswith("degree"))


def cells_of(raster: Raster, xy: Floats, crs: str) -> Floats:
    """Return points in `crs` as the raster's fractional columns and rows."""
    if crs != raster.crs:
        xy = np.column_stack(transformer(crs, raster.crs).transform(*xy.T))
    return raster.locate(xy)


def cell_m_at(raster: Raster, at: Floats, crs: str) -> float:
    """Return the side of a square with the area of the raster's cells at a point in the metric `crs`."""
    corners = at + np.array([[0, 0], [1, 0], [0, 1]])
    cells = cells_of(raster, corners, crs)
    return float(abs(np.linalg.det(cells[1:] - cells[0])) ** -0.5)


def spacing_m_at(raster: Raster, at: Floats, crs: str) -> tuple[float, float]:
    """Return the distance between the raster's rows and that between its columns, at a point in the metric `crs`."""
    cells = cells_of(raster, at + np.array([[0, 0], [1, 0], [0, 1]]), crs)
    column_step, row_step = np.linalg.inv(cells[1:] - cells[0])
    return float(np.hypot(*row_step)), float(np.hypot(*column_step))


def reaches(raster: Raster, area: shapely.Polygon, crs: str) -> bool:
    """Return whether any of the raster's cells lies in `area`, which is in `crs`."""
    rows, columns = raster.values.shape
    outline = cells_of(raster, shapely.get_coordinates(area.exterior), crs)
    return bool(shapely.multipoints(outline).convex_hull.intersects(shapely.box(0, 0, columns, rows)))


def fingerprint_of(geotransform: tuple[float, ...], values: Floats | Ints) -> str:
    """Return a short text that changes with any byte of the values, and with their shape and their place."""
    place = " ".join(f"{number + 0.0:.10g}" for number in (*geotransform, *values.shape))
    return hashlib.sha256(place.encode() + values.tobytes()).hexdigest()[:16]
