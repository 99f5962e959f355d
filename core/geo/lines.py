"""Cut lines that are held as arrays of vertices."""

from __future__ import annotations

import numpy as np

from .arrays import Floats, distances_along

_SAME_M = 1e-9


def points_at(vertices: Floats, along_m: Floats, stations_m: Floats) -> Floats:
    """Return the points at some distances along a line. `along_m` holds the distance at each vertex."""
    return np.column_stack([np.interp(stations_m, along_m, values) for values in vertices.T])


def stretch(xy: Floats, along_m: Floats, start_m: float, end_m: float) -> Floats:
    """Return the part of a line between two distances along it."""
    first, last = np.searchsorted(along_m, [start_m + _SAME_M, end_m - _SAME_M])
    near = slice(max(min(first, last) - 1, 0), max(first, last) + 1)
    ends = points_at(xy[near], along_m[near], np.array([start_m, end_m]))
    return np.concatenate([ends[:1], xy[first:last], ends[1:]])


def equal_pieces(xy: Floats, count: int) -> list[Floats]:
    """Return a line in `count` pieces of equal length."""
    if len(xy) < 2:
        return [xy] * count
    along_m = distances_along(xy)
    cuts_m = np.linspace(0, along_m[-1], count + 1)
    return [stretch(xy, along_m, cuts_m[index], cuts_m[index + 1]) for index in range(count)]
