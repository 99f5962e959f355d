"""Measure how far each cell lies from the nearest of many points and lines."""

from __future__ import annotations

import math

import numpy as np
import shapely
from scipy.ndimage import distance_transform_edt

from .arrays import Bools, Floats, Geometries, Ints, expand, line_edges, simple_parts
from .grid import Grid

_CELLS_PER_BATCH = 100_000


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
    distances = np.full(edge_of_cell.shape, np.inf, np.float32)
    nearest_row, nearest_column = distance_transform_edt(edge_of_cell < 0, return_distances=False, return_indices=True)
    columns = np.arange(distances.shape[1], dtype=np.int32)
    rows_per_batch = max(_CELLS_PER_BATCH // len(columns), 1)
    for first in range(0, len(distances), rows_per_batch):
        batch = slice(first, first + rows_per_batch)
        rows = np.arange(len(distances))[batch, np.newaxis]
        is_near = (nearest_row[batch] - rows) ** 2 + (nearest_column[batch] - columns) ** 2 <= reach**2
        row, column = np.nonzero(is_near)
        edge = edge_of_cell[nearest_row[batch][is_near], nearest_column[batch][is_near]]
        distances[batch][is_near] = _distances_to_edges(
            column, first + row, start.take(edge, axis=0), step.take(edge, axis=0)
        )
    return distances


def _edges(geometries: Geometries) -> tuple[Floats, Floats]:
    """Return the start and the end of every edge. A point is an edge of no length."""
    parts, _ = simple_parts(geometries)
    dimension = shapely.get_dimensions(parts)
    start, end, _ = line_edges(np.concatenate([parts[dimension == 1], shapely.get_rings(parts[dimension == 2])]))
    points = shapely.get_coordinates(parts[dimension == 0])
    return np.concatenate([start, points]), np.concatenate([end, points])


def _nearest_edges(grid: Grid, start: Floats, step: Floats) -> Ints:
    """Return for each cell the edge in it that comes nearest to its centre, or -1. The edges are in cell units."""
    counts = np.ceil(2 * np.hypot(*step.T)).astype(np.int64).clip(1)
    edge, rank = expand(counts)
    samples = start[edge] + step[edge] * ((rank + 0.5) / counts[edge])[:, np.newaxis]
    column, row = np.floor(samples).astype(np.int64).T
    cells = grid.flat_index(row, column)
    farthest_first = np.argsort(-_distances_to_edges(column, row, start[edge], step[edge]), kind="stable")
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
