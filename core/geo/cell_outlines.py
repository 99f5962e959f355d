"""Turn cells into a polygon."""

from __future__ import annotations

import numpy as np
import shapely

from .arrays import Ints


def outline_of_cells(row: Ints, column: Ints, west: float, north: float, cell_m: float) -> shapely.Geometry:
    """Return the union of the cells, which are sorted by row and then by column. `west` and `north` bound cell 0, 0."""
    if not len(row):
        return shapely.MultiPolygon()
    breaks = np.flatnonzero((np.diff(row) != 0) | (np.diff(column) > 1)) + 1
    first = np.append(0, breaks)
    last = np.append(breaks, len(row)) - 1
    runs = shapely.box(column[first], row[first], column[last] + 1, row[first] + 1)
    in_cells = shapely.union_all(runs).simplify(0)
    return shapely.transform(in_cells, lambda xy: xy * (cell_m, -cell_m) + (west, north))
