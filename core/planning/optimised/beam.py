"""A beam search finds the way between two cells of the raster that gains most for its time.

Many ways grow at once, a stroke at a time, and the most promising are kept. A stroke along a trail finds most, and one
along the contour takes least time, so the ways follow both. Each way remembers what it has seen itself.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...geo.arrays import Floats, Ints
from .raster import LONGEST, ROW_BLOCK, STILL, SWATH, GainRaster, number_of, strokes

_UNSEEN = 255
_SWEPT_BY_USUAL = 27
_SHORTLIST = 4  # times the beam's width
_NEIGHBOURHOOD = 3  # cells: of the ways that end this near each other, and head alike, only the best goes on
_LONG_STROKES = 50
_DETOUR = 1.15  # the way to the target is seldom as quick as it might be
_LATENESS = 4.0  # times the price, for each second too late
_GRACE_SHARE = 0.1


@dataclass(frozen=True, kw_only=True)
class BeamQuery:
    """A query asks for a way from the cell `start` to `target`, or to anywhere if that is None.

    The stroke `before` leads to the start, and `after` leaves the target. The way should take at most `most_s`. A
    second costs `price` while the ways grow, and `last_price` in the final choice. What is found after t seconds counts
    exp(-`rate_per_s` × t).
    """

    start: int
    target: int | None
    before: int = STILL
    after: int = STILL
    most_s: float
    price: float
    last_price: float
    rate_per_s: float = 0.0


class _Ways(NamedTuple):
    """Each way has the one it grew from, its last stroke and cell, its vertical speed, its time and its gain."""

    parent: Ints
    stroke: Ints
    cell: Ints
    vertical_mps: Floats
    time_s: Floats
    gain: Floats

    def take(self, index: Ints) -> _Ways:
        return _Ways._make([values[index] for values in self])


class Beam:
    """A beam keeps `width` ways. `left` is what a pass detects in each cell of the raster, after all other flights.

    A way's memory is a small table with the share that it has left of each cell, by the last bits of the cell's index.
    """

    def __init__(self, raster: GainRaster, left: Floats, query: BeamQuery, width: int) -> None:
        self._raster = raster
        self._left = left
        self._query = query
        self._width = width
        is_long = query.most_s * raster.estimator.clock.speed_mps > _LONG_STROKES * SWATH * raster.grid.cell_m
        self._memories = np.full((1, ROW_BLOCK**2 * (4 if is_long else 1)), _UNSEEN, np.uint8)
        self._grace_s = 0 if query.target is None else _GRACE_SHARE * query.most_s
        self.steps = 0

    def best_way(self) -> Ints | None:
        """Return the cells of the best way, with both ends, or None if no way reaches the target in time."""
        query = self._query
        zero = np.zeros(1, np.float32)
        ways = _Ways(np.zeros(1, int), np.array([query.before]), np.array([query.start]), zero, zero, zero)
        history = []
        best = (-np.inf, 0, 0)
        while len(ways.cell):
            history.append(ways)
            merit, index = self._best_ending(ways)
            best = max(best, (merit, len(history), index))
            ways = self._flown(ways, self._most_promising(self._continuations(ways)))
            self.steps += 1
        merit, length, index = best
        if merit == -np.inf:
            return None

        backwards = []
        for ways in reversed(history[:length]):
            backwards.append(ways.cell[index])
            index = ways.parent[index]
        arrival = [] if query.target in (None, backwards[0]) else [query.target]
        return np.array([*backwards[::-1], *arrival])

    def _continuations(self, ways: _Ways) -> _Ways:
        """Return each way with each further stroke that is allowed. Its gain is estimated from a few probes."""
        raster = self._raster
        tried = strokes().usual[np.newaxis] if ways.stroke[0] == STILL else strokes().onward[ways.stroke]
        start = ways.cell[:, np.newaxis]
        allowed = raster.allows_usual(start, tried).ravel().nonzero()[0]
        parent = allowed // tried.shape[1]
        stroke = tried.take(allowed)
        start = ways.cell.take(parent)

        stroke_s, vertical_mps = raster.stroke_s(start, stroke)
        jolt_mps = (vertical_mps - ways.vertical_mps.take(parent)) * (self.steps > 0)
        time_s = ways.time_s.take(parent) + stroke_s + raster.corner_s(ways.stroke.take(parent), stroke, jolt_mps)
        probes = start[:, np.newaxis] + raster.probes.take(stroke, axis=0)
        shares = self._memories.take(self._slots(parent, probes)).astype(np.float32)
        found = np.einsum("ij,ij->i", self._left.take(probes), shares)
        found *= strokes().length.take(stroke) * (SWATH / probes.shape[1] / _UNSEEN)
        gain = ways.gain.take(parent) + self._discounted(found, time_s)
        return _Ways(parent, stroke, start + raster.reach.take(stroke), vertical_mps, time_s, gain)

    def _most_promising(self, ways: _Ways) -> _Ways:
        """Return the best of the ways that can still arrive about in time, and of those that end alike only one."""
        query = self._query
        to_go_s = 0 if query.target is None else _DETOUR * self._raster.least_time_s(ways.cell, query.target)
        late_s = np.maximum(ways.time_s + to_go_s - query.most_s, 0)
        cost = query.price * (ways.time_s + _LATENESS * late_s) - ways.gain
        in_time = (late_s <= self._grace_s).nonzero()[0]
        ranked = in_time[cost.take(in_time).argsort()[: _SHORTLIST * self._width]]

        row, column = np.divmod(ways.cell.take(ranked), self._raster.grid.columns)
        block = row // _NEIGHBOURHOOD * self._raster.grid.columns + column // _NEIGHBOURHOOD
        likeness = block * 8 + strokes().octant.take(ways.stroke.take(ranked))
        order = likeness.argsort(kind="stable")
        likeness = likeness.take(order)
        is_first = np.ones(len(ranked), bool)
        is_first[order[1:]] = likeness[1:] != likeness[:-1]
        return ways.take(ranked[is_first][: self._width])

    def _flown(self, parents: _Ways, ways: _Ways) -> _Ways:
        """Return the ways with the gains of all cells that their last strokes sweep, which they now remember."""
        cells = parents.cell.take(ways.parent)[:, np.newaxis] + self._raster.swept[ways.stroke, :_SWEPT_BY_USUAL]
        weights = strokes().weights[ways.stroke, :_SWEPT_BY_USUAL]
        self._memories = self._memories.take(ways.parent, axis=0)
        slots = self._slots(np.arange(len(cells)), cells)
        shares = self._memories.take(slots)
        self._memories.put(slots, np.where(weights > 0, shares * np.float32(self._raster.missed), shares))
        found = np.einsum("ij,ij->i", self._left.take(cells), shares * weights) / _UNSEEN
        return ways._replace(gain=parents.gain.take(ways.parent) + self._discounted(found, ways.time_s))

    def _best_ending(self, ways: _Ways) -> tuple[float, int]:
        """Return the merit and the index of the way that is best if it ends now, with one more stroke to any target."""
        raster = self._raster
        query = self._query
        if query.target is None:
            merits = ways.gain - query.last_price * ways.time_s
            return float(merits.max()), int(merits.argmax())
        rows, columns = raster.offsets_to(ways.cell, query.target)
        near = (np.maximum(np.abs(rows), np.abs(columns)) <= LONGEST).nonzero()[0]
        if not len(near):
            return -np.inf, 0
        ways = ways.take(near)
        stroke = number_of(rows[near], columns[near])
        stroke_s, vertical_mps = raster.stroke_s(ways.cell, stroke)
        corners_s = raster.corner_s(ways.stroke, stroke, vertical_mps - ways.vertical_mps)
        time_s = ways.time_s + stroke_s + corners_s + raster.turns_s[stroke, query.after]
        cells = ways.cell[:, np.newaxis] + raster.swept[stroke]
        shares = self._memories.take(self._slots(near, cells)) * strokes().weights[stroke]
        found = np.einsum("ij,ij->i", self._left.take(cells), shares) / _UNSEEN
        lateness = _LATENESS * query.price * np.maximum(time_s - query.most_s, 0)
        merits = ways.gain + self._discounted(found, time_s) - query.last_price * time_s - lateness
        merits[~raster.allows(ways.cell, stroke)] = -np.inf
        return float(merits.max()), int(near[merits.argmax()])

    def _slots(self, ways: Ints, cells: Ints) -> Ints:
        """Return where in the memories each way keeps its row of cells."""
        size = self._memories.shape[1]
        return (cells & (size - 1)) + (ways * size)[:, np.newaxis]

    def _discounted(self, found: Floats, time_s: Floats) -> Floats:
        rate_per_s = self._query.rate_per_s
        return found * np.exp(-rate_per_s * time_s) if rate_per_s else found
