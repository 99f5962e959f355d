"""A raster in any coordinate system, as opposed to a metric grid."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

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
        x, x_per_column, x_per_row, y, y_per_column, y_per_row = self.geotransform
        return x + column * x_per_column + row * x_per_row, y + column * y_per_column + row * y_per_row

    def to_cell_units(self, xy: Floats) -> Floats:
        """Points in the raster's CRS as fractional columns and rows."""
        matrix = np.reshape(self.geotransform, (2, 3))
        return np.asarray((xy - matrix[:, 0]) @ np.linalg.pinv(matrix[:, 1:]).T)
