"""When each sortie takes off."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence

from .drone import Flight

SHARED_RADIUS_M = 100.0
"""Around a launch point that drones share, they are kept apart by their take-off times and not by their routes."""
SAME_LAUNCH_M = 1.0
_SLOT_S = 30.0  # pilots count in half minutes
_ROUNDING_S = 1e-3


def staggered(flights: Sequence[Flight]) -> tuple[Flight, ...]:
    """The flights, each put off until the aircraft that last left its launch point is clear of it.

    A drone's later sorties keep their turnaround. Flights without an aircraft, and recorded ones, are not moved.
    """
    if not any(map(_takes_turns, flights)):
        return tuple(flights)
    waiting: dict[str, deque[int]] = {}
    for place, flight in enumerate(flights):
        waiting.setdefault(flight.drone.name, deque()).append(place)

    timed = list(flights)
    departed: list[Flight] = []
    while queues := [queue for queue in waiting.values() if queue]:
        queue = min(queues, key=lambda each: timed[each[0]].start_s)
        place = queue.popleft()
        if not _takes_turns(timed[place]):
            continue
        before = [each for each in departed if math.dist(each.xy[0], timed[place].xy[0]) <= SAME_LAUNCH_M]
        timed[place] = _not_before(timed[place], max(map(_clear_s, before), default=0))
        departed.append(timed[place])
        if queue and not timed[queue[0]].is_recorded:
            timed[queue[0]] = _not_before(timed[queue[0]], timed[place].end_s + timed[place].drone.turnaround_s)
    return tuple(timed)


def _takes_turns(flight: Flight) -> bool:
    return flight.drone.aircraft is not None and not flight.is_recorded and flight.length_m > 0


def _clear_s(flight: Flight) -> float:
    """When it has climbed and could have left the shared ground, rounded up to a slot."""
    needed_s = flight.take_off_s + flight.drone.seconds_for(SHARED_RADIUS_M)
    return flight.start_s + _SLOT_S * math.ceil(needed_s / _SLOT_S)


def _not_before(flight: Flight, start_s: float) -> Flight:
    return flight if flight.start_s > start_s - _ROUNDING_S else flight.starting_at(start_s)
