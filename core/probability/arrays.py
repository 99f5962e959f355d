"""A Python user's array as the cells of a map."""

from __future__ import annotations

import numpy as np
import shapely
from numpy.typing import ArrayLike

from ..geo.arrays import Floats
from ..geo.grid import Grid
from ..geo.projection import to_xy, utm_crs
from ..values.checks import check_choice
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.limits import MAX_CELLS, MAX_RADIUS_KM
from ..values.parameters.maps import CELL_M
from ..values.position import Position

_ROUNDING = 1e-5


def array_as_probability(values: ArrayLike, first_row: str, feedback: Feedback) -> Floats:
    """A copy with row 0 in the north, and a sum of at most 1."""
    check_choice(first_row, ("north", "south"), "side for the first row", "first_row")
    try:
        cells = np.ma.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError("The values are not numbers in rows of equal length. Give a 2-D array.") from None
    if cells.ndim != 2:
        raise InputError(f"The array has the shape {cells.shape}. Give one with rows and columns.")
    if cells.size > MAX_CELLS:
        raise InputError(f"The array has {cells.size:,} cells; the limit is {MAX_CELLS:,}. Use larger cells.")
    filled = np.where(np.isnan(cells.filled(0)), 0, cells.filled(0))
    if (filled < 0).any() or np.isinf(filled).any():
        raise InputError("The array has negative or infinite values. Set those that mean “no data” to NaN.")
    total = filled.sum()
    if total == 0:
        raise InputError("Every value is 0 or NaN, so the array holds no probability. Give another.")
    if total > 1 + _ROUNDING:
        feedback.info(f"The array sums to {total:.6g}, and is scaled to 1.")
        filled /= total
    return filled if first_row == "north" else filled[::-1]


def grid_of_array(shape: tuple[int, ...], ipp: Position, cell_m: float, south_west: tuple[float, float] | None) -> Grid:
    """In the IPP's UTM zone."""
    CELL_M.check(cell_m)
    rows, columns = shape
    if max(shape) * cell_m > 2001 * MAX_RADIUS_KM:
        raise InputError(f"The array is more than {2 * MAX_RADIUS_KM:g} km across. Check the size of a cell.", "cell_m")
    crs = utm_crs(ipp)
    x, y = to_xy(ipp, crs)
    west, south = (x - columns * cell_m / 2, y - rows * cell_m / 2) if south_west is None else south_west
    grid = Grid(crs=crs, west=west, north=south + rows * cell_m, cell_m=float(cell_m), rows=rows, columns=columns)
    if not shapely.intersects_xy(shapely.box(*grid.bounds), x, y):
        raise InputError(
            f"The IPP {ipp} is at {x:.0f}, {y:.0f} in {crs}, outside the array. Check the corner, and the order of "
            "latitude and longitude.",
            "south_west",
        )
    return grid
