"""Flights are cut into short straight legs for the disc's engine."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..flight.resource import Flight
from ..geo.arrays import Bools, Floats, Ints, expand


class Legs(NamedTuple):
    """Legs are straight pieces of flight. A flight starts with a leg without length, which is its first footprint.

    That leg `takes_off`, unless the flight begins near the end of that drone's last, as after a dropout.
    """

    start: Floats
    end: Floats
    start_s: Floats
    end_s: Floats
    flight: Ints
    takes_off: Bools

    def take(self, chosen: Ints | Bools) -> Legs:
        return Legs._make(values[chosen] for values in self)

    def lengths_and_directions(self) -> tuple[Floats, Floats]:
        """Return each leg's length and unit vector. A leg without length points east."""
        dx, dy = (self.end - self.start).T
        length = np.sqrt(dx * dx + dy * dy)
        stands_still = length == 0
        return length, (np.array([dx + stands_still, dy]) / (length + stands_still)).T


def legs_of(flights: Sequence[Flight], longest_m: float) -> Legs:
    """Return the flights as legs of at most `longest_m`.

    They are cut from each edge's start, so that a longer edge only adds legs.
    """
    # An edge of x, y and time ends at each vertex. That of a flight's first vertex has no length.
    edge_end = np.concatenate([np.column_stack([flight.xy, flight.time_s]) for flight in flights])
    flight, vertex = expand(np.array([len(flight.xy) for flight in flights]))
    edge_start = edge_end.take(np.arange(len(edge_end)) - (vertex > 0), axis=0)
    change = edge_end - edge_start
    length_m = np.sqrt(change[:, 0] ** 2 + change[:, 1] ** 2)

    has_first_footprint = np.array([not each.goes_on for each in flights])[flight]
    edge, rank = expand(np.where(vertex == 0, has_first_footprint, np.ceil(length_m / longest_m)).astype(np.int64))
    share = longest_m / np.maximum(length_m[edge], 1e-12)

    # With the legs along the last axis, numpy's inner loops are long.
    origin = edge_start.T.take(edge, axis=1)
    change = change.T.take(edge, axis=1)
    start = (origin + np.minimum(rank * share, 1) * change).T
    end = (origin + np.minimum((rank + 1) * share, 1) * change).T

    takes_off = (vertex[edge] == 0) & ~resumes(flights, longest_m)[flight[edge]]
    return Legs(start[:, :2], end[:, :2], start[:, 2], end[:, 2], flight[edge].astype(np.int32), takes_off)


def legs_of_edge(start: Floats, end: Floats, longest_m: float) -> list[Floats]:
    """Return a single edge, whose ends are x, y and time, as legs of at most `longest_m`. Each leg is two such rows."""
    change = end - start
    length_m = math.sqrt(change[0] ** 2 + change[1] ** 2)
    share = longest_m / max(length_m, 1e-12)
    shares = [min(rank * share, 1) for rank in range(math.ceil(length_m / longest_m) + 1)]
    ends = start + np.multiply.outer(shares, change)
    return [ends[rank : rank + 2] for rank in range(len(ends) - 1)]


def resumes(flights: Sequence[Flight], within_m: float) -> Bools:
    """Return whether each flight begins near the end of the one before it, by the same drone."""
    goes_on = [
        before.resource.name == after.resource.name and math.dist(before.xy[-1], after.xy[0]) <= within_m
        for before, after in pairwise(flights)
    ]
    return np.array([False, *goes_on])
