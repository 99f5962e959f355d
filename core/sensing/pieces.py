"""Sensors cut a flight into short pieces. This module tells which of them a change of the flight bears on.

Each piece has a box around the ground that it may see. Boxes are indexed by piece, by corner (south-west and then
north-east), and by x and y.
"""

from __future__ import annotations

import numpy as np

from ..geo.arrays import Floats, Ints

ROUNDING_S = 0.005
"""A revision begins this much before a piece does, so that it takes in the passes whose times were rounded down."""
_SAME = 1e-7  # in metres, seconds and degrees


def same_rows(one: Floats, other: Floats) -> int:
    """Return how many rows at the start of two arrays are the same."""
    common = min(len(one), len(other))
    differing = np.flatnonzero(np.abs(one[:common] - other[:common]) > _SAME)
    return int(differing[0]) // one.shape[1] if len(differing) else common


def start_of_last_stay(boxes: Floats) -> int:
    """Return the last piece from which on no spot lies in all boxes, or 0 if there is none.

    A pass that is under way at the end of the pieces has not begun before that one.
    """
    low = np.maximum.accumulate(boxes[::-1, 0])
    high = np.minimum.accumulate(boxes[::-1, 1])
    apart = np.flatnonzero((low > high).any(axis=1))
    return len(boxes) - 1 - int(apart[0]) if len(apart) else 0


def points_near(xy: Floats, boxes: Floats) -> Ints:
    """Return the indexes of the points that lie in the box around all of the boxes."""
    return np.flatnonzero(((xy >= boxes[:, 0].min(axis=0)) & (xy <= boxes[:, 1].max(axis=0))).all(axis=1))
