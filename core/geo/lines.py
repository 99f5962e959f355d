"""Cut and simplify lines that are held as arrays of vertices."""

from __future__ import annotations

import numpy as np

from .arrays import Floats, Ints, distances_along, expand, group_maxima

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


def douglas_peucker(points: Floats, most_apart: int = 32) -> Ints:
    """Return the rows to keep so that no other lies more than 1 from the line through them. Scale each column to suit.

    All stretches are split in one round. Keeping a point every `most_apart` rows keeps the rounds few.
    """
    columns = np.ascontiguousarray((points - points[0]).T, np.float32)
    columns = columns[columns.any(axis=1)]
    is_kept = np.zeros(len(points), bool)
    is_kept[::most_apart] = True
    is_kept[-1] = True
    kept = np.flatnonzero(is_kept)
    first = kept[:-1]
    last = kept[1:]
    while (has_inside := last - first > 1).any():
        first = first[has_inside]
        last = last[has_inside]
        farthest, squared = _farthest_between(columns, first, last)
        is_split = squared > 1
        is_kept[farthest[is_split]] = True
        first = np.concatenate([first[is_split], farthest[is_split]])
        last = np.concatenate([farthest[is_split], last[is_split]])
    return np.flatnonzero(is_kept)


def _farthest_between(columns: Floats, first: Ints, last: Ints) -> tuple[Ints, Floats]:
    """Return for each stretch the point that is farthest from its chord, and the square of that distance."""
    counts = last - first - 1
    stretch, rank = expand(counts)
    start = columns.take(first, axis=1)
    chord = (columns.take(last, axis=1) - start).take(stretch, axis=1)
    index = first[stretch] + rank + 1
    offset = columns.take(index, axis=1) - start.take(stretch, axis=1)
    share = (offset * chord).sum(axis=0) / ((chord * chord).sum(axis=0) + 1e-12)
    squared = np.square(offset - share.clip(0, 1) * chord).sum(axis=0)
    farthest = group_maxima(squared, np.cumsum(counts) - counts)
    return index[farthest], squared[farthest]
