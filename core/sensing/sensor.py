"""What a sensor must be able to say. Scores, live figures, planners and the update ask nothing else of it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import shapely

from ..flight.drone import Flight
from ..geo.arrays import Floats, Ints
from ..values.feedback import Feedback
from .tile_hits import TileHits
from .tiling import Tiling


class PersonPasses(NamedTuple):
    """For each pass over a person: the person's index, the time, the flight's index, and the chance to detect."""

    person: Ints
    time_s: Floats
    flight: Ints
    pod: Floats


class Sensor(ABC):
    """What a flight sees, and with what POD. Sensors are values: equal ones see alike.

    A pass is one continuous stay of a spot in view. `flight` in each result is an index into `flights`.
    """

    pod: float
    """The chance that one pass detects a person in view."""

    @property
    @abstractmethod
    def swath_m(self) -> float:
        """The width of the ground that a straight leg sees."""

    @abstractmethod
    def in_view(self, tiling: Tiling, flights: Sequence[Flight], feedback: Feedback) -> Iterator[TileHits]:
        """The ground that comes into view, and when, in batches and in no order. A spot may come more than once."""

    @abstractmethod
    def passes(self, tiling: Tiling, flights: Sequence[Flight], feedback: Feedback) -> tuple[TileHits, Floats]:
        """A hit for the start of each pass over each spot, and the POD of each hit."""

    @abstractmethod
    def passes_over(self, persons: Floats, flights: Sequence[Flight], feedback: Feedback) -> PersonPasses:
        """The start of each pass over each of the points `persons`."""

    @abstractmethod
    def outline(self, lines: shapely.Geometry, rough: bool = False) -> shapely.Geometry:
        """The ground that is seen from the lines, as a polygon. A `rough` one is quicker, and good for the eye."""

    @abstractmethod
    def most_area_m2(self, length_m: float, starts: int) -> float:
        """The area that no flights of this total length, from this many places, can exceed."""
