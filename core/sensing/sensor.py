"""This module declares what a sensor answers. Scores, live figures, `Search`, planners and the update ask no more."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import shapely

from ..flight.clocks import Clock
from ..flight.plan import lines_of
from ..flight.resource import Flight
from ..geo.arrays import Bools, Floats, Ints
from ..landscape.landscape import Landscape
from ..values.errors import InputError
from ..values.feedback import SILENT, Feedback
from ..values.limits import MAX_CAMERA_SWATHS
from .looks import Blocks, SpotPasses
from .tiles import WHOLE, TileHits, Tiling

FINEST_TILE_M = 2.0
"""A sensor that judges each tile by one spot has no narrower tiles than this."""
_SPOTS_PER_SWATH = 10
_SAME_START_M = 0.001

Cell = tuple[int, int]
"""A cell is given by its row and its column."""
ClearedCell = tuple[Cell, float, float, float]
"""A cleared cell comes with the share of it that is new, the gain in its discounted share, and the share left."""


class Passes(NamedTuple):
    """Passes are the hits that begin them, with the chance to notice a person in view, and the share in view.

    Only a hit on a whole tile may have a share below 1. One with a POD of 0 is ground that the terrain hid.
    """

    hits: TileHits
    pod: Floats
    in_view: Floats

    @staticmethod
    def even(hits: TileHits, pod: float) -> Passes:
        """Return passes that all have one POD, and leave nobody under cover."""
        return Passes(hits, np.full(len(hits.mask), pod), np.ones(len(hits.mask), np.float32))

    @staticmethod
    def on_whole_tiles(row: Ints, column: Ints, found: PersonPasses | SpotPasses) -> Passes:
        """Return the passes over spots as passes over the whole tiles that the spots stand for."""
        time_ms = np.rint(found.time_s * 1000).astype(np.int64)
        return Passes(TileHits(row, column, np.full(len(row), WHOLE), time_ms, found.flight), found.pod, found.in_view)

    @staticmethod
    def none() -> Passes:
        no_ints = np.zeros(0, np.int32)
        return Passes.even(TileHits(no_ints, no_ints, np.zeros(0, np.uint64), np.zeros(0, np.int64), no_ints), 1.0)

    @staticmethod
    def in_a_row(several: Sequence[Passes]) -> Passes:
        """Return several sets of passes as one, in the order given."""
        hits, pods, in_view = zip(*several, strict=True)
        return Passes(TileHits.joined(hits), np.concatenate(pods), np.concatenate(in_view))

    @staticmethod
    def joined(several: Sequence[Passes]) -> Passes:
        """Return several sets of passes as one, sorted by tile and time."""
        unsorted = several[0] if len(several) == 1 else Passes.in_a_row(several)
        return unsorted.take(unsorted.hits.order())

    def take(self, index: Ints) -> Passes:
        return Passes(self.hits.take(index), self.pod.take(index), self.in_view.take(index))

    def in_sight(self) -> Passes:
        """Return the passes that the terrain does not hide."""
        return self if self.pod.all() else self.take(np.flatnonzero(self.pod))


class PersonPasses(NamedTuple):
    """Each pass over a person has the person's index, the time, the flight's index, and the figures of `Passes`."""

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
    """A sensor tells what a flight sees, and with what POD. Sensors are values: equal ones see alike.

    A new sensor needs only `pod`, `swath_m` and `passes_over`. All else follows from these, and is overridden only to
    be quicker or more exact.

    A pass is one continuous stay of a spot in view. `flight` in each result is an index into `flights`.
    """

    pod: float
    """This is the chance that one pass at the usual height detects a person in the open."""
    minds_cover: ClassVar[bool] = False
    """This is true if trees and roofs hide persons from the sensor."""

    @property
    @abstractmethod
    def swath_m(self) -> float:
        """Return the width of the level ground that a straight leg sees."""

    @abstractmethod
    def passes_over(
        self, persons: Floats, landscape: Landscape, flights: Sequence[Flight], feedback: Feedback
    ) -> PersonPasses:
        """Return the start of each pass over each of the points `persons`."""

    @property
    def tile_m(self) -> float:
        """Return the width of the widest tile that the sensor can work with."""
        return max(self.swath_m / _SPOTS_PER_SWATH, FINEST_TILE_M)

    @property
    def is_sure(self) -> bool:
        """Return whether all ground in view is cleared at once."""
        return self.pod == 1 and not self.minds_cover

    def passes(self, tiling: Tiling, flights: Sequence[Flight], feedback: Feedback) -> Passes:
        """Return the start of each pass over each tile, in no order.

        By default a tile is judged as a person at one spot of it would be, and only the tiles within `swath_m` of the
        flights' lines are tried. A sensor that sees farther must override this.
        """
        check_length(sum(flight.length_m for flight in flights), self.swath_m * MAX_CAMERA_SWATHS)
        blocks = Blocks(tiling)
        numbers = blocks.along([flight.xy for flight in flights], self.swath_m)
        found = self.passes_over(blocks.spots_of(numbers).xy, tiling.landscape, flights, feedback)
        row, column = (values.take(found.person) for values in blocks.tiles_of(numbers))
        return Passes.on_whole_tiles(row, column, found)

    def in_view(self, tiling: Tiling, flights: Sequence[Flight], feedback: Feedback) -> Iterator[TileHits]:
        """Yield the ground that comes into view, and when, in batches and in no order. A spot may come repeatedly."""
        yield self.passes(tiling, flights, feedback).in_sight().hits

    def tracker(self, tiling: Tiling, persons: Floats) -> Tracker:
        """Return a tracker for one flight with this sensor. The default one reads the whole flight at each change."""
        return _WholeTracker(self, tiling, persons)

    def cleared_ground(self, tiling: Tiling, persons: Floats, discount_rate_per_s: float) -> ClearedGround | None:
        """Return a sure sensor's own, quicker way to follow a team's flights, or None if it has none."""
        return None

    def outline(self, lines: shapely.Geometry, rough: bool = False) -> shapely.Geometry:
        """Return the level ground that is seen from the lines. A `rough` polygon is quicker, and good for the eye."""
        radius_m = self.swath_m / 2
        if rough:
            return lines.simplify(radius_m / 50, preserve_topology=False).buffer(radius_m, quad_segs=6)
        return lines.buffer(radius_m)

    def ground_seen(self, landscape: Landscape | None, flights: Sequence[Flight], rough: bool) -> shapely.Geometry:
        """Return the ground that the flights see as a polygon. With the landscape, it follows what their logs tell."""
        return self.outline(lines_of(flights), rough)

    def most_area_m2(self, length_m: float, starts: int) -> float:
        """Return the level ground that flights of this total length, from this many places, can pass over."""
        return self.swath_m * length_m + starts * math.pi * (self.swath_m / 2) ** 2

    def most_area_along_m2(self, flights: Sequence[Flight]) -> float:
        """Return the level ground that any flights with the lengths, times and starts of these can pass over."""
        starts = np.array([flight.xy[0] for flight in flights])
        places = {(x, y) for x, y in np.rint((starts - starts[0]) / _SAME_START_M).tolist()}
        return self.most_area_m2(sum(flight.length_m for flight in flights), len(places))


class Revision(NamedTuple):
    """A revision holds all passes of a flight that begin at `since_ms` or later, over tiles and over persons.

    It may also hold earlier ones, which are wrong and do not count.
    """

    since_ms: float
    passes: Passes
    person_passes: PersonPasses

    @staticmethod
    def none() -> Revision:
        """Return the revision that changes nothing."""
        return Revision(math.inf, Passes.none(), PersonPasses.none())


class Tracker(ABC):
    """A tracker follows one flight that changes, and tells what changes in its passes.

    A move may change what the flight before it saw, or when: a camera looks along its course, and an aircraft no longer
    brakes where it now flies on.
    """

    @abstractmethod
    def follow(self, flight: Flight) -> Revision:
        """Return the revision that turns the passes of the flight's last version, if any, into those of this one."""


@dataclass(frozen=True, eq=False)
class _WholeTracker(Tracker):
    """This tracker suits any sensor, since it revises all passes."""

    sensor: Sensor
    tiling: Tiling
    persons: Floats

    def follow(self, flight: Flight) -> Revision:
        over_persons = PersonPasses.none()
        if len(self.persons):
            over_persons = self.sensor.passes_over(self.persons, self.tiling.landscape, [flight], SILENT)
        return Revision(-math.inf, self.sensor.passes(self.tiling, [flight], SILENT), over_persons)


class ClearedGround(ABC):
    """Cleared ground is what a team has seen whose flights all have one sure sensor and even clocks, from time 0."""

    @abstractmethod
    def extend(self, flight: int, xy: Floats, clock: Clock) -> tuple[list[ClearedCell], list[int]]:
        """Let a flight go on so that its whole route is `xy`. Return the cells that change, and who is newly found."""


def check_length(length_m: float, longest_m: float) -> None:
    """Refuse flights of one sensor that are together too long to be scored."""
    if length_m > longest_m:
        raise InputError(
            f"The paths are {length_m / 1000:,.0f} km long; with this footprint and cell size the limit is "
            f"{longest_m / 1000:,.0f} km. Look for a stray vertex or a wrong coordinate system, or score fewer paths."
        )
