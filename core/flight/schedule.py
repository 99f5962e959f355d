"""Schedule the take-offs, so that aircraft take turns in the air around a launch point that they share."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ..geo.arrays import Floats
from ..values.sortie_states import OVER
from .clocks import HOME_M
from .resource import Flight

SHARED_RADIUS_M = 100.0
"""Around a launch point that drones share, they are kept apart by their times and not by their routes."""
SAME_LAUNCH_M = 1.0
SLOT_S = 30.0
"""Two take-offs or landings at one point are at least this far apart. Pilots count in half minutes."""
ROUNDING_S = 1e-2
_SPARE_S = SLOT_S / 2  # between two visits, and as much again after a landing
_SCHEDULED_RADIUS_M = SHARED_RADIUS_M + 5  # export and corners move an aircraft off its line


def staggered(flights: Sequence[Flight], *, only_take_offs: bool = False) -> tuple[Flight, ...]:
    """Put each flight off until it has the shared ground to itself whenever it is there, with time to spare.

    That holds for its take-off, its landing, and each pass in between. A drone's later sorties keep their turnaround.
    Flights without an aircraft, and those that have begun, are not moved. `only_take_offs` is for flights that still
    grow, whose take-off cannot wait for a landing that is not yet known.
    """
    if not any(map(_takes_turns, flights)):
        return tuple(flights)
    waiting: dict[str, deque[int]] = {}
    for index, flight in enumerate(flights):
        waiting.setdefault(flight.resource.name, deque()).append(index)

    timed = list(flights)
    departed = [(each, _needed_s(each) + each.start_s) for each in flights if each.has_begun and _takes_turns(each)]
    while queues := [queue for queue in waiting.values() if queue]:
        queue = min(queues, key=lambda each: timed[each[0]].start_s)
        index = queue.popleft()
        flight = timed[index]
        if not _takes_turns(flight):
            continue
        if len(waiting) > 1 and not flight.has_begun:
            visits_s = _take_off_s(flight) if only_take_offs else _needed_s(flight)
            taken_s = [times_s for other, times_s in departed if _share_launch(flight, other)]
            flight = timed[index] = _not_before(flight, _first_free_s(flight.start_s, visits_s, taken_s))
            departed.append((flight, visits_s + flight.start_s))
        if queue and not (timed[queue[0]].is_recorded or timed[queue[0]].has_begun):
            timed[queue[0]] = _not_before(timed[queue[0]], flight.end_s + flight.resource.turnaround_s)
    return tuple(timed)


def take_off_in_turn(flights: Sequence[Flight]) -> bool:
    """Return whether the aircraft that share a launch point leave it at least a slot apart."""
    pairs = combinations(filter(_takes_turns, flights), 2)
    return not any(
        abs(one.start_s - other.start_s) < SLOT_S - ROUNDING_S and _share_launch(one, other) for one, other in pairs
    )


def visits_of(flight: Flight, radius_m: float = SHARED_RADIUS_M) -> Floats:
    """Return when a flight is within `radius_m` of its launch point, as rows of a first and a last second.

    The first visit begins with the take-off, and the last ends with the landing. A route that ends elsewhere is
    followed by the straight way home, at the drone's speed.
    """
    xy, time_s = flight.xy - flight.xy[0], flight.time_s
    if (away_m := math.hypot(*xy[-1])) >= HOME_M:
        xy = np.vstack([xy, xy[0]])
        time_s = np.append(time_s, time_s[-1] + flight.resource.clock.seconds_for(away_m))

    # Each leg is inside the circle between the two roots of a quadratic, as shares of its length.
    starts, steps = xy[:-1], np.diff(xy, axis=0)
    squares_m2 = np.maximum((steps**2).sum(axis=1), 1e-12)
    nearest = -(starts * steps).sum(axis=1) / squares_m2
    half_chords = np.sqrt(np.maximum(nearest**2 + (radius_m**2 - (starts**2).sum(axis=1)) / squares_m2, 0))
    enters, leaves = np.clip(nearest - half_chords, 0, 1), np.clip(nearest + half_chords, 0, 1)
    legs = np.flatnonzero(enters < leaves)
    first_s, last_s = (time_s[legs] + share[legs] * np.diff(time_s)[legs] for share in (enters, leaves))

    is_new = first_s[1:] > last_s[:-1] + ROUNDING_S
    return np.column_stack(
        [[flight.start_s, *first_s[1:][is_new]], [*last_s[:-1][is_new], max(time_s[-1], flight.end_s)]]
    )


def _needed_s(flight: Flight) -> Floats:
    """Return the times from a flight's start for which it needs the shared ground, with a pause after it lands."""
    visits_s = visits_of(flight, _SCHEDULED_RADIUS_M) - flight.start_s
    visits_s[-1, 1] += SLOT_S - _SPARE_S
    return visits_s


def _take_off_s(flight: Flight) -> Floats:
    """Return the time from a flight's start until it could have left the shared ground, as its only visit."""
    leaving_s = flight.take_off_s + SHARED_RADIUS_M / flight.resource.clock.slowest_mps
    return np.array([[0, SLOT_S * math.ceil(leaving_s / SLOT_S) - _SPARE_S]])


def _takes_turns(flight: Flight) -> bool:
    return flight.resource.is_aircraft and not (flight.is_recorded or flight.state in OVER) and flight.length_m > 0


def _share_launch(one: Flight, other: Flight) -> bool:
    return one.resource.name != other.resource.name and math.dist(one.xy[0], other.xy[0]) <= SAME_LAUNCH_M


def _first_free_s(earliest_s: float, visits_s: Floats, taken_s: Sequence[Floats]) -> float:
    """Return the first start at which visits, counted from it, keep clear of those that are taken.

    A start that has to wait falls on a whole slot.
    """
    if not taken_s:
        return earliest_s
    taken = np.concatenate(taken_s)
    closes_s = np.subtract.outer(taken[:, 0], visits_s[:, 1]).ravel() - _SPARE_S + ROUNDING_S
    opens_s = np.subtract.outer(taken[:, 1], visits_s[:, 0]).ravel() + _SPARE_S - ROUNDING_S
    start_s = earliest_s
    while (is_closed := (closes_s < start_s) & (start_s < opens_s)).any():
        start_s = SLOT_S * math.ceil(opens_s[is_closed].max() / SLOT_S)
    return start_s


def _not_before(flight: Flight, start_s: float) -> Flight:
    return flight if flight.start_s > start_s - ROUNDING_S else flight.starting_at(start_s)
