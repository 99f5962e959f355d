"""A beam search finds the way between two cells of the raster that gains most for its time.

Many ways grow at once, a stroke at a time, and the most promising are kept. A stroke along a trail finds most, and one
along the contour takes least time, so the ways follow both. Each way remembers what it has seen itself.

A step's time goes mostly into the calls and not the arithmetic, so the ways of several queries grow in the same arrays.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...geo.arrays import Floats, Ints
from .raster import LONGEST, ROW_BLOCK, STILL, SWATH, GainRaster, number_of, strokes

_UNSEEN = 255
_SWEPT_BY_USUAL = 27
_NEIGHBOURHOOD = 3  # cells: of the ways that end this near each other, and head alike, only the best goes on
_BLOCKS = 32  # neighbourhoods along each axis that are told apart
_LONG_STROKES = 50
_DETOUR = 1.15  # the way to the target is seldom as quick as it might be
_LATENESS = 4.0  # times the price, for each second too late
_GRACE_SHARE = 0.1


@dataclass(frozen=True, kw_only=True)
class BeamQuery:
    """A query asks for a way from the cell `start` to `target`, or to anywhere if that is None.

    The stroke `before` leads to the start, and `after` leaves the target. The way should take at most `most_s`. A
    second costs `price` while the ways grow, and `last_price` in the final choice.
    """

    start: int
    target: int | None
    before: int = STILL
    after: int = STILL
    most_s: float
    price: float
    last_price: float


class _Ways(NamedTuple):
    """Each way has its query, the way it grew from, its last stroke, cell and vertical speed, its time and gain."""

    query: Ints
    parent: Ints
    stroke: Ints
    cell: Ints
    vertical_mps: Floats
    time_s: Floats
    gain: Floats

    def take(self, index: Ints) -> _Ways:
        return _Ways._make([values.take(index) for values in self])


class _Endings(NamedTuple):
    """Each ending has the index of its way, a last stroke to the target, and a column of the shares left along that."""

    way: Ints
    stroke: Ints
    shares: Ints


class Beam:
    """A beam keeps `width` ways for each query. What is found after t seconds counts exp(-`rate_per_s` × t).

    `left` has a row for each query, with what a pass detects in each cell of the raster after all other flights. A
    way's memory is a small table with the share that it has left of each cell, by the last bits of the cell's index.
    """

    def __init__(
        self, raster: GainRaster, left: Floats, queries: Sequence[BeamQuery], width: int, rate_per_s: float
    ) -> None:
        self._raster = raster
        self._left = left
        self._queries = queries
        self._width = width
        self._rate_per_s = rate_per_s
        self._target = np.array([-1 if query.target is None else query.target for query in queries])
        self._after = np.array([query.after for query in queries])
        self._most_s = np.array([query.most_s for query in queries], np.float32)
        self._price = np.array([query.price for query in queries], np.float32)
        self._last_price = np.array([query.last_price for query in queries], np.float32)
        self._grace_s = np.where(self._target < 0, 0, _GRACE_SHARE * self._most_s)
        longest_m = raster.estimator.clock.metres_in(float(self._most_s.max()))
        is_long = longest_m > _LONG_STROKES * SWATH * raster.grid.cell_m
        self._memories = np.full((len(queries), ROW_BLOCK**2 * (4 if is_long else 1)), _UNSEEN, np.uint8)
        self._best_of_kind = np.empty(len(queries) * _BLOCKS**2 * 8, np.int32)
        self.steps = 0
        """This counts the strokes by which the queries' ways have grown."""

    def best_ways(self) -> list[Ints | None]:
        """Return for each query the cells of the best way, with both ends, or None if none arrives in time."""
        numbers = np.arange(len(self._queries))
        starts, strokes_before = np.array([(query.start, query.before) for query in self._queries]).T
        zero = np.zeros(len(numbers), np.float32)
        ways = _Ways(numbers, numbers, strokes_before, starts, zero, zero, zero)
        history: list[_Ways] = []
        endings = []
        counts = [0]
        while len(ways.cell):
            endings += self._endings(ways, first_index=counts[-1])
            grown = self._continuations(ways, is_first=not history)
            history.append(ways)
            counts.append(counts[-1] + len(ways.cell))
            ways = self._flown(ways, self._most_promising(grown))
        if not endings:
            return [None] * len(numbers)

        every_way = _Ways._make(map(np.concatenate, zip(*history, strict=True)))
        # Each way's parent, by its index among all. The first ways have none.
        parents = every_way.parent + np.repeat([-len(numbers), *counts[:-2]], np.diff(counts))
        ending = _Endings._make(np.concatenate(each, axis=-1) for each in zip(*endings, strict=True))
        merits = np.full(counts[-1], -np.inf, np.float32)
        merits[ending.way] = self._merits(every_way.take(ending.way), ending)
        best = [np.where(every_way.query == number, merits, -np.inf) for number in numbers]
        return [_traced(query, each, every_way.cell, parents) for query, each in zip(self._queries, best, strict=True)]

    def _continuations(self, ways: _Ways, is_first: bool) -> _Ways:
        """Return each way with each further stroke that is allowed. Its gain is estimated from a few probes."""
        raster = self._raster
        tried = np.tile(strokes().usual, (len(ways.cell), 1)) if is_first else strokes().onward.take(ways.stroke, 0)
        allowed = raster.allows_usual(ways.cell[:, np.newaxis], tried).ravel().nonzero()[0]
        parent = allowed // tried.shape[1]
        stroke = tried.take(allowed)
        query, start = ways.query.take(parent), ways.cell.take(parent)

        stroke_s, vertical_mps = raster.stroke_s(start, stroke)
        jolt_mps = np.zeros_like(vertical_mps) if is_first else vertical_mps - ways.vertical_mps.take(parent)
        time_s = ways.time_s.take(parent) + stroke_s + raster.corner_s(ways.stroke.take(parent), stroke, jolt_mps)
        probes = raster.probes.take(stroke, axis=1)
        probes += self._places(query, start)
        shares = self._memories.take(self._slots(parent, probes))
        found = (self._left.take(probes) * shares).sum(axis=0)
        found *= strokes().length.take(stroke) * (SWATH / len(probes) / _UNSEEN)
        gain = ways.gain.take(parent) + self._discounted(found, time_s)
        return _Ways(query, parent, stroke, start + raster.reach.take(stroke), vertical_mps, time_s, gain)

    def _most_promising(self, ways: _Ways) -> _Ways:
        """Return each query's best ways that can still arrive about in time, and of those that end alike only one."""
        to_go_s = _DETOUR * self._raster.least_time_s(ways.cell, self._targets_of(ways))
        late_s = np.maximum(ways.time_s + to_go_s - self._most_s.take(ways.query), 0)
        cost = self._price.take(ways.query) * (ways.time_s + _LATENESS * late_s) - ways.gain
        in_time = (late_s <= self._grace_s.take(ways.query)).nonzero()[0]
        ranked = in_time.take(cost.take(in_time).argsort())

        cell = ways.cell.take(ranked)
        row = cell // self._raster.grid.columns
        column = cell - row * self._raster.grid.columns
        block = (row // _NEIGHBOURHOOD & _BLOCKS - 1) * _BLOCKS + (column // _NEIGHBOURHOOD & _BLOCKS - 1)
        kind = (ways.query.take(ranked) * _BLOCKS**2 + block) * 8 + strokes().octant.take(ways.stroke.take(ranked))
        self._best_of_kind[kind[::-1]] = ranked[::-1]
        ranked = ranked[self._best_of_kind.take(kind) == ranked]

        ranked = ranked.take(ways.query.take(ranked).astype(np.uint8).argsort(kind="stable"))
        query = ways.query.take(ranked)
        rank = np.arange(len(ranked)) - query.searchsorted(query)
        self.steps += len(rank) - int(np.count_nonzero(rank))
        return ways.take(ranked[rank < self._width])

    def _flown(self, parents: _Ways, ways: _Ways) -> _Ways:
        """Return the ways with the gains of all cells that their last strokes sweep, which they now remember."""
        places = self._raster.swept[:_SWEPT_BY_USUAL].take(ways.stroke, axis=1)
        places += self._places(ways.query, parents.cell.take(ways.parent))
        weights = strokes().weights[:_SWEPT_BY_USUAL].take(ways.stroke, axis=1)
        self._memories = self._memories.take(ways.parent, axis=0)
        slots = self._slots(np.arange(len(ways.cell)), places)
        shares = self._memories.take(slots)
        self._memories.put(slots, np.where(weights > 0, shares * np.float32(self._raster.missed), shares))
        found = (self._left.take(places) * shares * weights).sum(axis=0) / _UNSEEN
        return ways._replace(gain=parents.gain.take(ways.parent) + self._discounted(found, ways.time_s))

    def _endings(self, ways: _Ways, first_index: int) -> list[_Endings]:
        """Return the endings of the ways that are within a stroke of their targets, if there are any."""
        rows, columns = self._raster.offsets_to(ways.cell, self._targets_of(ways))
        near = (np.maximum(np.abs(rows), np.abs(columns)) <= LONGEST).nonzero()[0]
        if not len(near):
            return []
        stroke = number_of(rows[near], columns[near])
        places = self._places(ways.query, ways.cell).take(near) + self._raster.swept.take(stroke, axis=1)
        return [_Endings(first_index + near, stroke, self._memories.take(self._slots(near, places)))]

    def _merits(self, ways: _Ways, endings: _Endings) -> Floats:
        """Return each way's merit with its ending, or -inf if that is not allowed."""
        raster, stroke = self._raster, endings.stroke
        stroke_s, vertical_mps = raster.stroke_s(ways.cell, stroke)
        corners_s = raster.corner_s(ways.stroke, stroke, vertical_mps - ways.vertical_mps)
        time_s = ways.time_s + stroke_s + corners_s + raster.turns_s[stroke, self._after.take(ways.query)]
        left = self._left.take(self._places(ways.query, ways.cell) + raster.swept.take(stroke, axis=1))
        found = (left * endings.shares * strokes().weights.take(stroke, axis=1)).sum(axis=0) / _UNSEEN
        late_s = np.maximum(time_s - self._most_s.take(ways.query), 0)
        cost = self._last_price.take(ways.query) * time_s + _LATENESS * self._price.take(ways.query) * late_s
        merit = ways.gain + self._discounted(found, time_s) - cost
        return np.where(raster.allows(ways.cell, stroke), merit, -np.inf)

    def _targets_of(self, ways: _Ways) -> Ints:
        """Return each way's target. One that may end anywhere is there already."""
        target = self._target.take(ways.query)
        return np.where(target < 0, ways.cell, target)

    def _places(self, query: Ints, cell: Ints) -> Ints:
        """Return the flat indices of some queries' cells in `left`."""
        return cell + query * int(self._left.shape[1])

    def _slots(self, ways: Ints, places: Ints) -> Ints:
        """Return where in the memories each way keeps its column of places."""
        size = self._memories.shape[1]
        slots = places & (size - 1)
        slots += ways * size
        return slots

    def _discounted(self, found: Floats, time_s: Floats) -> Floats:
        return found * np.exp(-self._rate_per_s * time_s) if self._rate_per_s else found


def _traced(query: BeamQuery, merits: Floats, cells: Ints, parents: Ints) -> Ints | None:
    """Return the cells of the way with the greatest merit, from the query's start to any target."""
    index = int(merits.argmax())
    if merits[index] == -np.inf:
        return None
    backwards = [] if query.target in (None, cells[index]) else [query.target]
    while index >= 0:
        backwards.append(cells[index])
        index = parents[index]
    return np.array(backwards[::-1])
