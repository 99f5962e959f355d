"""Convert between shapes and cells: the cells that shapes mark, their shares and distances, and cells' outlines.

GDAL's rasteriser cannot tell which polygons hold no cell centre, and its rule for lines differs between versions.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from scipy.ndimage import distance_transform_edt

from .arrays import Bools, Floats, Geometries, Ints, expand, line_edges, polygon_edges, rings_of, simple_parts
from .grid import Grid

_TOUCH = 1e-7  # cells: a line that runs less than this through a cell only touches it

_LINE_SPACING_M = 5.0
_MOST_LINES = 20  # through a row

_CELLS_PER_BATCH = 100_000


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
    del by_layer  # to make room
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


def distances_to(grid: Grid, geometries: Geometries, within_m: float) -> Floats:
    """Return the distance from each cell's centre to the nearest point, line or outline; inf well beyond `within_m`.

    Each cell that an edge passes through remembers its nearest one. Any other cell measures to the edge of the nearest
    such cell, which is exact for a straight line. Among bends it is up to a cell's diagonal too long, but seldom.
    """
    margin = math.ceil(within_m / grid.cell_m) + 1
    padded = grid.padded(margin)
    start, end = _edges(geometries)
    start = padded.to_cell_units(start)
    step = padded.to_cell_units(end) - start
    edge_of_cell = _nearest_edges(padded, start, step)
    if (edge_of_cell < 0).all():
        return np.full(grid.shape, np.inf, np.float32)
    rows, columns = _window_around(edge_of_cell >= 0, margin + 1)
    padded_m = np.full(padded.shape, np.inf, np.float32)
    corner = np.array([columns.start, rows.start])
    padded_m[rows, columns] = grid.cell_m * _distances_within(
        edge_of_cell[rows, columns], start - corner, step, margin + 1
    )
    return padded_m[margin:-margin, margin:-margin]


def _window_around(is_marked: Bools, margin: int) -> tuple[slice, slice]:
    """Return the rows and the columns within `margin` of the box around the marked cells."""
    rows = np.flatnonzero(is_marked.any(axis=1))
    columns = np.flatnonzero(is_marked.any(axis=0))
    return (
        slice(max(rows[0] - margin, 0), rows[-1] + margin + 1),
        slice(max(columns[0] - margin, 0), columns[-1] + margin + 1),
    )


def _distances_within(edge_of_cell: Ints, start: Floats, step: Floats, reach: int) -> Floats:
    """Return each cell's distance to the edge of the nearest cell that has one, if that lies within `reach` cells."""
    edge_of_cell = np.ascontiguousarray(edge_of_cell)
    distances = np.full(edge_of_cell.shape, np.inf, np.float32)
    nearest_row, nearest_column = distance_transform_edt(edge_of_cell < 0, return_distances=False, return_indices=True)
    columns = np.arange(distances.shape[1], dtype=np.int32)
    rows_per_batch = max(_CELLS_PER_BATCH // len(columns), 1)
    for first in range(0, len(distances), rows_per_batch):
        batch = slice(first, first + rows_per_batch)
        rows = np.arange(len(distances), dtype=np.int32)[batch, np.newaxis]
        is_near = (nearest_row[batch] - rows) ** 2 + (nearest_column[batch] - columns) ** 2 <= reach**2
        row, column = np.nonzero(is_near)
        edge = edge_of_cell.take((nearest_row[batch] * len(columns) + nearest_column[batch])[is_near])
        distances[batch][is_near] = _distances_to_edges(
            column, first + row, start.take(edge, axis=0), step.take(edge, axis=0)
        )
    return distances


def _edges(geometries: Geometries) -> tuple[Floats, Floats]:
    """Return the start and the end of every edge. A point is an edge of no length."""
    parts, _ = simple_parts(geometries)
    dimension = shapely.get_dimensions(parts)
    start, end, _ = line_edges(np.concatenate([parts[dimension == 1], rings_of(parts[dimension == 2])[0]]))
    points = shapely.get_coordinates(parts[dimension == 0])
    return np.concatenate([start, points]), np.concatenate([end, points])


def _nearest_edges(grid: Grid, start: Floats, step: Floats) -> Ints:
    """Return for each cell the edge in it that comes nearest to its centre, or -1. The edges are in cell units."""
    counts = np.ceil(2 * np.hypot(*step.T)).astype(np.int64).clip(1)
    edge, rank = expand(counts)
    start, step = start.take(edge, axis=0), step.take(edge, axis=0)
    samples = start + step * ((rank + 0.5) / counts[edge])[:, np.newaxis]
    column, row = np.floor(samples).astype(np.int64).T
    cells = grid.flat_index(row, column)
    farthest_first = np.argsort(-_distances_to_edges(column, row, start, step), kind="stable")
    farthest_first = farthest_first[cells[farthest_first] >= 0]
    edge_of_cell = np.full(grid.shape, -1, np.int32)
    edge_of_cell.ravel()[cells[farthest_first]] = edge[farthest_first]
    return edge_of_cell


def _distances_to_edges(column: Ints, row: Ints, start: Floats, step: Floats) -> Floats:
    """Return the distance from each cell's centre to its edge, in cells."""
    across = column + 0.5 - start[:, 0]
    down = row + 0.5 - start[:, 1]
    step_across, step_down = step.T
    along = (across * step_across + down * step_down) / (step_across**2 + step_down**2 + 1e-12)
    along = along.clip(0, 1)
    return np.asarray(np.sqrt((across - along * step_across) ** 2 + (down - along * step_down) ** 2))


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
