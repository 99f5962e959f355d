"""Find the cells that points, lines and polygons mark, and the share of each cell that polygons take.

GDAL's rasteriser cannot tell which polygons hold no cell centre, and its rule for lines differs between versions.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from .arrays import Bools, Floats, Geometries, Ints, expand, line_edges, polygon_edges, simple_parts
from .grid import Grid

_TOUCH = 1e-7  # cells: a line that runs less than this through a cell only touches it

_LINE_SPACING_M = 5.0
_MOST_LINES = 20  # through a row


class _Crossings(NamedTuple):
    """A crossing is where an `edge` passes a whole `number`, with the `share` of the edge before that."""

    edge: Ints
    number: Ints
    share: Floats


def marked_cells(grid: Grid, geometries: Geometries) -> Bools:
    """Return the cells that geometries mark.

    A line marks every cell it passes through. A polygon marks the centres it holds, or else the cell it is in.
    """
    parts, _ = simple_parts(geometries)
    dimension = shapely.get_dimensions(parts)
    polygons = parts[dimension == 2]
    marked, holds_centre = centres_inside(grid, polygons)
    points = np.concatenate([parts[dimension == 0], shapely.point_on_surface(polygons[~holds_centre])])
    under_points = grid.cells_at(shapely.get_coordinates(points))
    under_lines = _crossed_cells(grid, parts[dimension == 1])
    cells = np.concatenate([under_points, under_lines])
    marked.ravel()[cells[cells >= 0]] = True
    return marked


def centres_inside(grid: Grid, polygons: Geometries) -> tuple[Bools, Bools]:
    """Return the cells whose centres lie in any of the single `polygons`, and whether each polygon holds a centre.

    Each row of centres is scanned from the west. An edge counts 1 where the scan enters a polygon and -1 where it
    leaves, so the running sum is the number of polygons around a centre.
    """
    start, end, owner = polygon_edges(polygons)
    # In these units, centres lie on whole numbers.
    start_column, start_row = (grid.to_cell_units(start) - 0.5).T
    end_column, end_row = (grid.to_cell_units(end) - 0.5).T
    edge, row, share = _crossings(start_row, end_row, grid.rows)
    next_column = np.ceil(start_column[edge] + share * (end_column - start_column)[edge])
    next_column = np.clip(next_column, 0, grid.columns).astype(np.int64)
    entering = np.where(end_row[edge] < start_row[edge], 1, -1).astype(np.int32)

    changes = np.zeros((grid.rows, grid.columns + 1), np.int32)
    np.add.at(changes, (row, next_column), entering)
    is_inside = changes.cumsum(axis=1, dtype=np.int32)[:, :-1] > 0
    centres_held = np.bincount(owner[edge], -entering * next_column, minlength=len(polygons))
    return np.ascontiguousarray(is_inside), centres_held > 0


def _crossed_cells(grid: Grid, lines: Geometries) -> Ints:
    """Return the cells that lines pass through: those of the stretches between their crossings of grid lines."""
    start, end, _ = line_edges(lines)
    edge, share = _middles_of_stretches(grid, grid.to_cell_units(start), grid.to_cell_units(end))
    return grid.cells_at(start[edge] + share[:, np.newaxis] * (end - start)[edge])


def _middles_of_stretches(grid: Grid, start: Floats, end: Floats) -> tuple[Ints, Floats]:
    """Return the edge of each stretch within one cell, and the share of that edge before the stretch's middle.

    The edges are in cell units.
    """
    columns = _crossings(start[:, 0], end[:, 0], grid.columns + 1)
    rows = _crossings(start[:, 1], end[:, 1], grid.rows + 1)
    # Each edge is cut at its two ends and at its crossings.
    all_edges = np.arange(len(start))
    edge = np.concatenate([all_edges, all_edges, columns.edge, rows.edge])
    share = np.concatenate([np.zeros(len(start)), np.ones(len(start)), columns.share, rows.share])
    order = np.lexsort((share, edge))
    edge = edge[order]
    share = share[order]
    # From one edge to the next the share falls, so that is no stretch.
    lengths = np.diff(share) * np.hypot(*(end - start).T)[edge[:-1]]
    stretch = np.flatnonzero(lengths > _TOUCH)
    return edge[stretch], (share[stretch] + share[stretch + 1]) / 2


def _crossings(start: Floats, end: Floats, count: int) -> _Crossings:
    """Return where edges, given by one coordinate of their ends, pass the whole numbers from 0 to below `count`."""
    low = np.clip(np.ceil(np.minimum(start, end)), 0, count).astype(np.int64)
    high = np.clip(np.ceil(np.maximum(start, end)), 0, count).astype(np.int64)
    edge, rank = expand(high - low)
    number = low[edge] + rank
    return _Crossings(edge, number, share=(number - start[edge]) / (end - start)[edge])


def area_shares(grid: Grid, layers: Sequence[Geometries]) -> Iterator[Floats]:
    """Yield for each layer of single polygons the share of each cell that lies in it and in no earlier layer.

    Lines run from west to east through each row of cells. Along a line the shares are exact, and a cell has the mean of
    its lines.
    """
    lines = min(math.ceil(grid.cell_m / _LINE_SPACING_M), _MOST_LINES)
    by_layer = [_line_crossings(grid, lines, polygons) for polygons in layers]
    line, column, entering = (np.concatenate(each) for each in zip(*by_layer, strict=True))
    layer = np.repeat(np.arange(len(layers)), [len(passages[0]) for passages in by_layer])
    order = np.argsort(line * (grid.columns + 1.0) + column)

    is_taken = np.zeros(len(order), bool)
    for number in range(len(layers)):
        is_inside = np.cumsum((entering * (layer == number))[order]) > 0
        steps = np.diff((is_inside & ~is_taken).astype(np.int8), prepend=0)
        is_taken |= is_inside
        at = order[steps != 0]
        yield _cell_means(grid, line[at] // lines, column[at], steps[steps != 0] / lines)


def _line_crossings(grid: Grid, lines: int, polygons: Geometries) -> tuple[Ints, Floats, Ints]:
    """Return where lines meet edges: the line, the fractional column, and 1 if it enters a polygon or else -1."""
    start, end, _ = polygon_edges(polygons)
    start_column, start_row = grid.to_cell_units(start).T
    end_column, end_row = grid.to_cell_units(end).T
    edge, line, share = _crossings(start_row * lines - 0.5, end_row * lines - 0.5, grid.rows * lines)
    column = start_column[edge] + share * (end_column - start_column)[edge]
    entering = np.where(end_row[edge] < start_row[edge], 1, -1)
    return line, column.clip(0, grid.columns), entering


def _cell_means(grid: Grid, row: Ints, column: Floats, step: Floats) -> Floats:
    """Return each cell's mean of a value that starts at 0 in the west, and changes by `step` at these places."""
    whole_column = column.astype(np.int64)
    share_before = column - whole_column
    changes = np.zeros((grid.rows, grid.columns + 2))
    np.add.at(changes, (row, whole_column), step * (1 - share_before))
    np.add.at(changes, (row, whole_column + 1), step * share_before)
    changes.cumsum(axis=1, out=changes)
    return changes.clip(0, 1, out=changes)[:, :-2]
