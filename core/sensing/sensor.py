"""What a sensor must be able to say. Scores, live figures, planners and the update ask nothing else of it."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar, NamedTuple

import numpy as np
import shapely

from ..flight.plan import lines_of
from ..flight.resource import Flight
from ..geo.arrays import Bools, Floats, Ints
from ..landscape.landscape import Landscape
from ..values.errors import InputError
from ..values.feedback import Feedback
from .tile_hits import TileHits
from .tiling import Tiling


class Passes(NamedTuple):
    """Hits that each begin a pass, with the chance to notice a person in view, and the share of persons in view.

    Only a hit on a whole tile may have a share below 1. One with a POD of 0 is ground that the terrain hid.
    """

    hits: TileHits
    pod: Floats
    in_view: Floats

    @staticmethod
    def even(hits: TileHits, pod: float) -> Passes:
        """With one POD, and nobody under cover."""
        return Passes(hits, np.full(len(hits.mask), pod), np.ones(len(hits.mask), np.float32))

    @staticmethod
    def none() -> Passes:
        no_ints = np.zeros(0, np.int32)
        return Passes.even(TileHits(no_ints, no_ints, np.zeros(0, np.uint64), np.zeros(0, np.int64), no_ints), 1.0)

    @staticmethod
    def in_a_row(several: Sequence[Passes]) -> Passes:
        hits, pods, in_view = zip(*several, strict=True)
        return Passes(TileHits.joined(hits), np.concatenate(pods), np.concatenate(in_view))

    @staticmethod
    def joined(several: Sequence[Passes]) -> Passes:
        """By tile and time."""
        unsorted = several[0] if len(several) == 1 else Passes.in_a_row(several)
        return unsorted.take(unsorted.hits.order())

    def take(self, index: Ints) -> Passes:
        return Passes(self.hits.take(index), self.pod.take(index), self.in_view.take(index))

    def in_sight(self) -> Passes:
        return self if self.pod.all() else self.take(np.flatnonzero(self.pod))


class PersonPasses(NamedTuple):
    """For each pass over a person: the person's index, the time, the flight's index, and the figures of `Passes`."""

    person: Ints
    time_s: Floats
    flight: Ints
    pod: Floats
    in_view: Floats

    @staticmethod
    def none() -> PersonPasses:
        return PersonPasses(np.zeros(0, np.int64), np.zeros(0), np.zeros(0, np.int32), np.zeros(0), np.zeros(0))

    @staticmethod
    def in_a_row(several: Sequence[PersonPasses]) -> PersonPasses:
        return PersonPasses._make(np.concatenate(values) for values in zip(*several, strict=True))

    def take(self, chosen: Ints | Bools) -> PersonPasses:
        return PersonPasses._make(values[chosen] for values in self)


class Sensor(ABC):
    """What a flight sees, and with what POD. Sensors are values: equal ones see alike.

    A pass is one continuous stay of a spot in view. `flight` in each result is an index into `flights`.
    """

    pod: float
    """The chance that one pass at the usual height detects a person in the open."""
    minds_cover: ClassVar[bool] = False
    """Whether trees and roofs hide persons from it."""

    @property
    @abstractmethod
    def swath_m(self) -> float:
        """The width of the level ground that a straight leg sees."""

    @property
    @abstractmethod
    def tile_m(self) -> float:
        """The widest tile that it can work with."""

    @property
    def is_sure(self) -> bool:
        """Whether all ground in view is cleared at once."""
        return self.pod == 1 and not self.minds_cover

    @abstractmethod
    def in_view(self, tiling: Tiling, flights: Sequence[Flight], feedback: Feedback) -> Iterator[TileHits]:
        """The ground that comes into view, and when, in batches and in no order. A spot may come more than once."""

    @abstractmethod
    def passes(self, tiling: Tiling, flights: Sequence[Flight], feedback: Feedback) -> Passes:
        """The start of each pass over each spot, in no order."""

    @abstractmethod
    def passes_over(
        self, persons: Floats, landscape: Landscape, flights: Sequence[Flight], feedback: Feedback
    ) -> PersonPasses:
        """The start of each pass over each of the points `persons`."""

    def outline(self, lines: shapely.Geometry, rough: bool = False) -> shapely.Geometry:
        """The level ground that is seen from the lines. A `rough` polygon is quicker, and good for the eye."""
        radius_m = self.swath_m / 2
        if rough:
            return lines.simplify(radius_m / 50, preserve_topology=False).buffer(radius_m, quad_segs=6)
        return lines.buffer(radius_m)

    def ground_seen(self, landscape: Landscape, flights: Sequence[Flight], rough: bool = False) -> shapely.Geometry:
        """Like `outline`, with whatever the flights' logs tell."""
        return self.outline(lines_of(flights), rough)

    def most_area_m2(self, length_m: float, starts: int) -> float:
        """The level ground that flights of this total length, from this many places, can pass over."""
        return self.swath_m * length_m + starts * math.pi * (self.swath_m / 2) ** 2


def check_length(length_m: float, longest_m: float) -> None:
    """Of the flights that one sensor is asked about."""
    if length_m > longest_m:
        raise InputError(
            f"The paths are {length_m / 1000:,.0f} km long; with this footprint and cell size the limit is "
            f"{longest_m / 1000:,.0f} km. Look for a stray vertex or a wrong coordinate system, or score fewer paths."
        )
