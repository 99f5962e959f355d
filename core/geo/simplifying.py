"""Simplify lines with any number of coordinates, by Douglas and Peucker's method."""

from __future__ import annotations

import numpy as np

from .arrays import Floats, Ints, expand, group_maxima


def salient_points(points: Floats, most_apart: int = 32) -> Ints:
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
