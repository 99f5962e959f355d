"""Which cells points, lines and polygons mark.

GDAL's rasteriser cannot tell which polygons hold no cell centre, and its rule for lines differs between versions.
"""

from __future__ import annotations

import numpy as np
import shapely

from .arrays import Bools, Floats, Geometries, Ints, expand, line_edges, polygon_edges, simple_parts
from .grid import Grid

_TOUCH = 1e-7  # cells: a line that runs less than this through a cell only touches it


def marked_cells(grid: Grid, geometries: Geometries) -> Bools:
    """A line marks every cell it passes through. A polygon marks the centres it holds, or else the cell it is in."""
    parts, _ = simple_parts(geometries)
    dimension = shapely.get_dimensions(parts)
    polygons = parts[dimension == 2]
    marked, holds_centre = centres_inside(grid, polygons)
    points = np.concatenate([parts[dimension == 0], shapely.point_on_surface(polygons[~holds_centre])])
    cells = np.concatenate([grid.cells_at(shapely.get_coordinates(points)), _crossed(grid, parts[dimension == 1])])
    marked.ravel()[cells[cells >= 0]] = True
    return marked


def centres_inside(grid: Grid, polygons: Geometries) -> tuple[Bools, Bools]:
    """The cells whose centres lie in any of the single `polygons`, and whether each polygon holds a centre."""
    start, end, owner = polygon_edges(polygons)
    start, end = grid.to_cell_units(start) - 0.5, grid.to_cell_units(end) - 0.5
    edge, row, share = _crossings(start[:, 1], end[:, 1], grid.rows)
    column = np.clip(np.ceil(start[edge, 0] + share * (end - start)[edge, 0]), 0, grid.columns).astype(np.int64)
    entering = np.where(end[edge, 1] < start[edge, 1], 1, -1).astype(np.int32)
    depth = np.zeros((grid.rows, grid.columns + 1), np.int32)
    np.add.at(depth, (row, column), entering)
    held = np.bincount(owner[edge], -entering * column, minlength=len(polygons))
    return np.ascontiguousarray(depth.cumsum(axis=1, dtype=np.int32)[:, :-1] > 0), held > 0


def _crossed(grid: Grid, lines: Geometries) -> Ints:
    """The cells that lines pass through: those of the stretches between their crossings of grid lines."""
    start, end, _ = line_edges(lines)
    first, last = grid.to_cell_units(start), grid.to_cell_units(end)
    across = _crossings(first[:, 0], last[:, 0], grid.columns + 1)
    down = _crossings(first[:, 1], last[:, 1], grid.rows + 1)
    every = np.arange(len(start))
    edge = np.concatenate([every, every, across[0], down[0]])
    share = np.concatenate([np.zeros(len(every)), np.ones(len(every)), across[2], down[2]])
    order = np.lexsort((share, edge))
    edge, share = edge[order], share[order]
    stretch = np.flatnonzero(np.diff(share) * np.hypot(*(last - first).T)[edge[:-1]] > _TOUCH)
    middle = (share[stretch] + share[stretch + 1]) / 2
    return grid.cells_at(start[edge[stretch]] + middle[:, np.newaxis] * (end - start)[edge[stretch]])


def _crossings(start: Floats, end: Floats, count: int) -> tuple[Ints, Ints, Floats]:
    """Where edges pass the whole numbers below `count`: the edge, the number, and the share of the edge."""
    low = np.clip(np.ceil(np.minimum(start, end)), 0, count).astype(np.int64)
    high = np.clip(np.ceil(np.maximum(start, end)), 0, count).astype(np.int64)
    edge, place = expand(high - low)
    number = low[edge] + place
    return edge, number, (number - start[edge]) / (end - start)[edge]
