"""The share of each cell's area that polygons take.

Lines run from west to east through each row of cells. Along a line the shares are exact, and a cell has the mean of
its lines.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from .arrays import Floats, Geometries, Ints, polygon_edges
from .grid import Grid
from .rasterise import crossings

_LINE_SPACING_M = 5.0
_MOST_LINES = 20  # through a row


def area_shares(grid: Grid, layers: Sequence[Geometries]) -> Iterator[Floats]:
    """For each layer of single polygons, the share of each cell that lies in it and in no earlier layer."""
    lines = min(math.ceil(grid.cell_m / _LINE_SPACING_M), _MOST_LINES)
    by_layer = [_passages(grid, lines, polygons) for polygons in layers]
    line, column, entering = (np.concatenate(each) for each in zip(*by_layer, strict=True))
    layer = np.repeat(np.arange(len(layers)), [len(passages[0]) for passages in by_layer])
    order = np.argsort(line * (grid.columns + 1.0) + column)

    is_taken = np.zeros(len(order), bool)
    for number in range(len(layers)):
        is_inside = np.cumsum((entering * (layer == number))[order]) > 0
        steps = np.diff((is_inside & ~is_taken).astype(np.int8), prepend=0)
        is_taken |= is_inside
        at = order[steps != 0]
        yield _summed(grid, line[at] // lines, column[at], steps[steps != 0] / lines)


def _passages(grid: Grid, lines: int, polygons: Geometries) -> tuple[Ints, Floats, Ints]:
    """Each place where a line meets an edge: the line, the fractional column, and 1 if it enters or else -1."""
    start, end, _ = polygon_edges(polygons)
    start_column, start_row = grid.to_cell_units(start).T
    end_column, end_row = grid.to_cell_units(end).T
    edge, line, share = crossings(start_row * lines - 0.5, end_row * lines - 0.5, grid.rows * lines)
    column = start_column[edge] + share * (end_column - start_column)[edge]
    entering = np.where(end_row[edge] < start_row[edge], 1, -1)
    return line, column.clip(0, grid.columns), entering


def _summed(grid: Grid, row: Ints, column: Floats, step: Floats) -> Floats:
    """Each cell's mean of a value that starts at 0 in the west, and changes by `step` at these places."""
    whole_column = column.astype(np.int64)
    share_before = column - whole_column
    changes = np.zeros((grid.rows, grid.columns + 2))
    np.add.at(changes, (row, whole_column), step * (1 - share_before))
    np.add.at(changes, (row, whole_column + 1), step * share_before)
    changes.cumsum(axis=1, out=changes)
    return changes.clip(0, 1, out=changes)[:, :-2]
