"""The paper's sensor is a disc of level ground below the drone, with one POD for all of it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..flight.resource import Flight
from ..geo.arrays import Floats, Ints, expand
from ..landscape.landscape import Landscape
from ..values.errors import InputError
from ..values.feedback import SILENT, Feedback
from ..values.limits import MAX_SWATH_TILES
from .disc_hits import disc_hits, entry_share, pass_starts
from .disc_steps import ClearedByDisc
from .legs import Legs, legs_of
from .pieces import ROUNDING_S, points_near, same_rows, start_of_last_stay
from .sensor import ClearedGround, Passes, PersonPasses, Revision, Sensor, Tracker, check_length
from .tiles import TileHits, Tiling

_TILES_PER_SWATH = 6
_FARTHEST_TILE = 2**30
_PERSONS_PER_BATCH = 20_000

_FARTHEST_SQUARE = 2**30
_ROW = 2**32  # a square's number is its row times this, plus its column


@dataclass(frozen=True, kw_only=True)
class Disc(Sensor):
    """A disc sees all ground within `radius_m` of the path, whatever the terrain and the cover."""

    radius_m: float
    pod: float = 1.0

    @property
    def swath_m(self) -> float:
        return 2 * self.radius_m

    @property
    def tile_m(self) -> float:
        return self.swath_m / _TILES_PER_SWATH

    def in_view(self, tiling: Tiling, flights: Sequence[Flight], feedback: Feedback) -> Iterator[TileHits]:
        return disc_hits(_in_tiles(self.legs(tiling, flights), tiling), self.radius_m / tiling.tile_m, feedback)

    def passes(self, tiling: Tiling, flights: Sequence[Flight], feedback: Feedback) -> Passes:
        return self.passes_along(tiling, self.legs(tiling, flights), feedback)

    def passes_over(
        self, persons: Floats, landscape: Landscape, flights: Sequence[Flight], feedback: Feedback
    ) -> PersonPasses:
        return self.passes_along_over(persons, _legs(tuple(flights), self.swath_m), feedback)

    def tracker(self, tiling: Tiling, persons: Floats) -> Tracker:
        return _LegTracker(self, tiling, persons)

    def cleared_ground(self, tiling: Tiling, persons: Floats, discount_rate_per_s: float) -> ClearedGround:
        return ClearedByDisc(self.radius_m, tiling, persons, discount_rate_per_s)

    def passes_along(self, tiling: Tiling, legs: Legs, feedback: Feedback) -> Passes:
        """Return the start of each pass over each spot, for some of the flights' legs."""
        hits = pass_starts(_in_tiles(legs, tiling), self.radius_m / tiling.tile_m, feedback)
        return Passes.even(hits, self.pod)

    def passes_along_over(self, persons: Floats, legs: Legs, feedback: Feedback) -> PersonPasses:
        """Return the start of each pass over each person, for some of the flights' legs.

        A leg that reaches a person must come after the leg that was flown before it.
        """
        length_m, _ = legs.lengths_and_directions()
        reach_m = 1.001 * (self.radius_m + float(length_m.max(initial=0)) / 2)
        middles = Neighbours((legs.start + legs.end) / 2, reach_m)
        batches = []
        for first in range(0, len(persons), _PERSONS_PER_BATCH):
            feedback.progress(first / len(persons))
            batch = self._entries(persons[first : first + _PERSONS_PER_BATCH], legs, middles)
            batches.append(batch._replace(person=batch.person + first))
        return PersonPasses.in_a_row(batches)

    def legs(self, tiling: Tiling, flights: Sequence[Flight]) -> Legs:
        """Return the flights as short legs. Flights that are too long are refused."""
        check_length(sum(flight.length_m for flight in flights), self.longest_m(tiling))
        return _legs(tuple(flights), self.swath_m)

    def longest_m(self, tiling: Tiling) -> float:
        """Return the greatest length of flights that can be scored at once."""
        return MAX_SWATH_TILES * tiling.tile_m**2 / self.swath_m

    def _entries(self, persons: Floats, legs: Legs, middles: Neighbours) -> PersonPasses:
        """Return a pass for each leg that reaches a person who was not in the disc at the end of the leg before."""
        person, leg = middles.around(persons)
        length_m, direction = legs.take(leg).lengths_and_directions()
        dx, dy = (persons[person] - legs.start[leg]).T
        cos, sin = direction.T
        along_m = dx * cos + dy * sin
        across_m = dy * cos - dx * sin

        in_reach = np.hypot(along_m - np.clip(along_m, 0, length_m), across_m) <= self.radius_m
        was_outside = np.hypot(*(persons[person] - legs.end[leg - 1]).T) > self.radius_m
        enters = in_reach & (was_outside | legs.takes_off[leg])

        share = entry_share(along_m[enters], across_m[enters], length_m[enters], self.radius_m)
        leg = leg[enters]
        time_s = legs.start_s[leg] + share * (legs.end_s[leg] - legs.start_s[leg])
        return PersonPasses(person[enters], time_s, legs.flight[leg], np.full(len(leg), self.pod), np.ones(len(leg)))


class _LegTracker(Tracker):
    """This tracker revises a disc's passes from its first leg that changes. No leg alters the passes before it."""

    def __init__(self, disc: Disc, tiling: Tiling, persons: Floats) -> None:
        self._disc = disc
        self._tiling = tiling
        self._persons = persons
        self._ends: Floats = np.zeros((0, 3))

    def follow(self, flight: Flight) -> Revision:
        disc = self._disc
        legs = disc.legs(self._tiling, [flight])
        ends = np.column_stack([legs.end, legs.end_s])
        kept = same_rows(ends, self._ends)
        if kept == len(ends) == len(self._ends):
            return Revision.none()
        self._ends = ends
        since_s = legs.end_s[kept - 1] - ROUNDING_S if kept else -math.inf

        # The legs before the revision tell which spots are in view already.
        reach_m = disc.radius_m + self._tiling.tile_m
        boxes = np.stack([np.minimum(legs.start, legs.end) - reach_m, np.maximum(legs.start, legs.end) + reach_m], 1)
        revised = int(np.searchsorted(legs.end_s, since_s - ROUNDING_S))
        legs = legs.take(np.arange(start_of_last_stay(boxes[: revised + 1]), len(ends)))

        over_persons = PersonPasses.none()
        if len(near := points_near(self._persons, boxes[revised:])):
            over_persons = disc.passes_along_over(self._persons[near], legs, SILENT)
            over_persons = over_persons._replace(person=near[over_persons.person])
        return Revision(since_s * 1000, disc.passes_along(self._tiling, legs, SILENT), over_persons)


@lru_cache(maxsize=1)
def _legs(flights: tuple[Flight, ...], longest_m: float) -> Legs:
    """Return the flights as legs. The last result is kept, since a score asks for the map and then for the persons."""
    return legs_of(flights, longest_m)


def _in_tiles(legs: Legs, tiling: Tiling) -> Legs:
    """Return the legs in units of tiles. Legs that are impossibly far from the map are refused."""
    legs = legs._replace(start=tiling.to_tile_units(legs.start), end=tiling.to_tile_units(legs.end))
    if not np.abs(legs.end).max() < _FARTHEST_TILE:
        raise InputError("The paths lie farther from the map than the Earth is wide. Check their coordinate system.")
    return legs


class Neighbours:
    """This index finds which of the points `xy` lie near others, by sorting them into squares with sides of `reach_m`.

    That is quicker to set up than a tree.
    """

    def __init__(self, xy: Floats, reach_m: float) -> None:
        self._reach_m = reach_m
        squares = self._squares_of(xy)
        self._order = np.argsort(squares)
        self._squares = squares.take(self._order)
        self._x, self._y = xy.T.take(self._order, axis=1)

    def around(self, others: Floats) -> tuple[Ints, Ints]:
        """Return the index in `others` and the index in `xy` of each pair of points within reach of each other.

        Only the nine squares around each of `others` are searched.
        """
        middles = (self._squares_of(others)[:, np.newaxis] + np.array([-_ROW, 0, _ROW])).ravel()
        firsts = np.searchsorted(self._squares, middles - 1)
        counts = np.searchsorted(self._squares, middles + 1, "right") - firsts
        strip, rank = expand(counts)
        other = strip // 3
        point = firsts.take(strip) + rank

        dx = self._x.take(point) - others[:, 0].take(other)
        dy = self._y.take(point) - others[:, 1].take(other)
        near = np.flatnonzero(dx * dx + dy * dy <= self._reach_m**2)
        return other.take(near), self._order.take(point.take(near))

    def _squares_of(self, xy: Floats) -> Ints:
        column, row = np.floor(xy / self._reach_m).clip(-_FARTHEST_SQUARE, _FARTHEST_SQUARE).astype(np.int64).T
        return np.asarray(row * _ROW + column)
