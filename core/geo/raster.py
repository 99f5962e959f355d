"""A raster in any coordinate system, as opposed to a metric grid."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyproj

from .arrays import Floats


@dataclass(frozen=True, eq=False)
class Raster:
    """One band as it is stored, with NaN for NoData. `geotransform` is in GDAL's notation."""

    values: Floats
    geotransform: tuple[float, ...]
    crs: str
    tags: Mapping[str, str]
    unit: str = ""
    is_8_bit: bool = False
    has_palette: bool = False

    def to_xy(self, column: Floats, row: Floats) -> tuple[Floats, Floats]:
        """The coordinates of fractional columns and rows."""
        corner_x, x_per_column, x_per_row, corner_y, y_per_column, y_per_row = self.geotransform
        x = corner_x + column * x_per_column + row * x_per_row
        y = corner_y + column * y_per_column + row * y_per_row
        return x, y

    def to_cell_units(self, xy: Floats) -> Floats:
        """Points in the raster's CRS as fractional columns and rows."""
        (column_per_x, column_per_y), (row_per_x, row_per_y) = self._cells_per_unit
        x = xy[..., 0] - self.geotransform[0]
        y = xy[..., 1] - self.geotransform[3]
        return np.stack([x * column_per_x + y * column_per_y, x * row_per_x + y * row_per_y], axis=-1)

    def locate(self, xy: Floats, size: tuple[int, ...] | None = None) -> Floats:
        """Like `to_cell_units`, but a longitude counts from the side that is nearest, as it must across 180°.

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
