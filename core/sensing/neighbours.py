"""Which points lie near others, found by sorting them into squares. That is quicker to set up than a tree."""

from __future__ import annotations

import numpy as np

from ..geo.arrays import Floats, Ints, expand

_FARTHEST_SQUARE = 2**30
_ROW = 2**32  # a square's number is its row times this, plus its column


class Neighbours:
    """The points `xy`, in squares whose side is `reach_m`."""

    def __init__(self, xy: Floats, reach_m: float) -> None:
        self._reach_m = reach_m
        squares = self._squares_of(xy)
        self._order = np.argsort(squares)
        self._squares = squares.take(self._order)
        self._x, self._y = xy.T.take(self._order, axis=1)

    def around(self, places: Floats) -> tuple[Ints, Ints]:
        """Pairs of the index of a place and that of a point within the reach, which lies in the nine squares there."""
        middles = (self._squares_of(places)[:, np.newaxis] + np.array([-_ROW, 0, _ROW])).ravel()
        firsts = np.searchsorted(self._squares, middles - 1)
        counts = np.searchsorted(self._squares, middles + 1, "right") - firsts
        strip, rank = expand(counts)
        place = strip // 3
        point = firsts.take(strip) + rank

        dx = self._x.take(point) - places[:, 0].take(place)
        dy = self._y.take(point) - places[:, 1].take(place)
        near = np.flatnonzero(dx * dx + dy * dy <= self._reach_m**2)
        return place.take(near), self._order.take(point.take(near))

    def _squares_of(self, xy: Floats) -> Ints:
        column, row = np.floor(xy / self._reach_m).clip(-_FARTHEST_SQUARE, _FARTHEST_SQUARE).astype(np.int64).T
        return np.asarray(row * _ROW + column)
