"""Find how far a person can walk in a given time, by Tobler's hiking function."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter
from scipy.sparse import coo_matrix, csr_matrix
from scipy.sparse.csgraph import dijkstra

from ..geo.arrays import Bools, Floats, Ints
from ..geo.grid import Grid, Window
from ..geo.rasterise import outline_of_cells
from ..values.feedback import SILENT
from ..values.vocabulary import SEA
from .landscape import COVERS, Landscape

FASTEST_M_PER_H = 6000.0
_OFF_THE_TRAIL = 0.6
_WAYS = ("road", "linear")
_GRADING_M = 60.0
# With the knight's moves, no straight walk comes out more than 3% too long.
_MOVES = ((0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (1, -2), (2, 1), (2, -1))


def walkable_area(landscape: Landscape, starts_xy: Floats, hours: float) -> shapely.Geometry:
    """Return the part of the landscape's grid that someone who never rests can reach from any of the starts.

    Only the sea stops them, and ground of unknown height is level.
    """
    grid = landscape.grid
    starts = grid.cells_at(starts_xy)
    hours_to = dijkstra(walking_graph(landscape), indices=starts[starts >= 0], min_only=True, limit=hours)
    row, column = np.nonzero(hours_to.reshape(grid.shape) <= hours)
    return outline_of_cells(row, column, grid.west, grid.north, grid.cell_m).simplify(grid.cell_m)


def walking_graph(landscape: Landscape, is_barred: Bools | None = None) -> csr_matrix:
    """Return the hours from each cell to its neighbours. Nobody enters the sea, or a barred cell that has no way."""
    grid = landscape.grid
    cover = landscape.cover(("water", *_WAYS), SILENT)
    is_way = np.isin(cover, [COVERS.index(name) for name in _WAYS])
    is_land = cover != COVERS.index(SEA)
    moves: Sequence[tuple[int, int]] = _MOVES
    if is_barred is not None:
        is_land &= is_way | ~is_barred
        moves = _MOVES[:4]  # a knight's move would jump a river
    heights_m = landscape.ground_on(grid)

    steps = zip(*_steps(grid, heights_m, is_way, is_land, moves), strict=True)
    sources, targets, step_hours = (np.concatenate(arrays) for arrays in steps)
    return coo_matrix((step_hours, (sources, targets)), shape=(cover.size, cover.size)).tocsr()


def pace_on(slope: Floats) -> Floats:
    """Return the speed up a slope as a share of that on level ground."""
    return _speed_m_per_h(slope) / _speed_m_per_h(np.zeros(1))


def _speed_m_per_h(slope: Floats) -> Floats:
    """Return the speed of walking on a trail with this slope. It is highest on a slight descent."""
    return np.asarray(FASTEST_M_PER_H * np.exp(-3.5 * np.abs(slope.clip(-10, 10) + 0.05)))


def _graded(heights_m: Floats, is_way: Bools, cell_m: float) -> Floats:
    """Return the heights smoothed along the ways.

    From cell to cell, a level trail on a hillside would go up and down.
    """
    is_counted = is_way & ~np.isnan(heights_m)
    width = max(_GRADING_M / cell_m, 1.5)
    total_m = gaussian_filter(np.where(is_counted, heights_m, 0.0), width)
    weight = gaussian_filter(is_counted.astype(float), width)
    return np.asarray(np.divide(total_m, weight, out=heights_m.copy(), where=is_counted))


def _steps(
    grid: Grid, heights_m: Floats, is_way: Bools, is_land: Bools, moves: Sequence[tuple[int, int]]
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Yield for each move and its reverse the cells that it leaves, those that it reaches, and its hours."""
    cells = np.arange(heights_m.size, dtype=np.int32).reshape(grid.shape)
    graded_m = _graded(heights_m, is_way, grid.cell_m)
    for down, across in moves:
        here, there = _windows(grid, down, across)
        is_open = is_land[here] & is_land[there]
        length_m = grid.cell_m * float(np.hypot(down, across))
        on_way = is_way[here] & is_way[there]
        rise_m = np.where(on_way, graded_m[there] - graded_m[here], heights_m[there] - heights_m[here])
        slope = np.nan_to_num(rise_m[is_open]) / length_m
        effort_m = np.where(on_way[is_open], length_m, length_m / _OFF_THE_TRAIL)
        yield cells[here][is_open], cells[there][is_open], effort_m / _speed_m_per_h(slope)
        yield cells[there][is_open], cells[here][is_open], effort_m / _speed_m_per_h(-slope)


def _windows(grid: Grid, down: int, across: int) -> tuple[Window, Window]:
    """Return the cells from which a move stays on the grid, and those where it ends."""
    left = max(-across, 0)
    right = grid.columns - max(across, 0)
    here = (slice(0, grid.rows - down), slice(left, right))
    there = (slice(down, grid.rows), slice(left + across, right + across))
    return here, there
