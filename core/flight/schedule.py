"""Schedule the take-offs, so that aircraft take turns in the air around a launch point that they share."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, permutations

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
_MOST_ORDERS = 24
_MOST_REORDERED = 100  # flights: each order costs a whole schedule
_WORTH_REORDERING_S = 45.0


@dataclass(frozen=True, kw_only=True, eq=False)
class _Turn:
    """A turn is a flight as the schedule knows it.

    It needs the shared ground during `visits_s`, which count from its start, and its `rivals` are the turns of the
    other drones at its launch point.
    """

    flight: Flight
    visits_s: Floats
    rivals: list[int]


def staggered(flights: Sequence[Flight], *, only_take_offs: bool = False) -> tuple[Flight, ...]:
    """Put each flight off until it has the shared ground to itself whenever it is there, with time to spare.

    That holds for its take-off, its landing, and each pass in between. A drone's later sorties keep their turnaround.
    Drones that are ready together leave in the order given, unless another order ends the search sooner.
    Flights without an aircraft, and those that have begun, are not moved. `only_take_offs` is for flights that still
    grow, whose take-off cannot wait for a landing that is not yet known.
    """
    if not any(map(_takes_turns, flights)):
        return tuple(flights)
    by_drone: dict[str, list[int]] = {}
    for index, flight in enumerate(flights):
        by_drone.setdefault(flight.resource.name, []).append(index)
    queues = list(by_drone.values())
    turns = _turns_of(flights, only_take_offs)

    starts_s, end_s = _starts_s(turns, queues, math.inf)
    end_s -= _WORTH_REORDERING_S
    keeps_order = only_take_offs or len(flights) > _MOST_REORDERED
    for order in [] if keeps_order else _other_orders(turns, queues):
        other_starts_s, other_end_s = _starts_s(turns, order, end_s)
        if other_end_s < end_s:
            starts_s, end_s = other_starts_s, other_end_s
    return tuple(map(_not_before, flights, starts_s))


def _turns_of(flights: Sequence[Flight], only_take_offs: bool) -> list[_Turn]:
    taking_turns = [index for index, flight in enumerate(flights) if _takes_turns(flight)]
    turns = []
    for flight in flights:
        others = taking_turns if _takes_turns(flight) else []
        rivals = [other for other in others if _share_launch(flight, flights[other])]
        visits_s: Floats = np.empty((0, 2))
        if rivals:
            visits_s = _take_off_s(flight) if only_take_offs and not flight.has_begun else _needed_s(flight)
        turns.append(_Turn(flight=flight, visits_s=visits_s, rivals=rivals))
    return turns


def _other_orders(turns: Sequence[_Turn], queues: Sequence[list[int]]) -> list[list[list[int]]]:
    """Return other orders of the drones, if two at one point are ready together: all, or else a fixed sample."""
    firsts = {queue[0]: turns[queue[0]] for queue in queues}
    if not any(
        rival in firsts and abs(firsts[rival].flight.start_s - turn.flight.start_s) < ROUNDING_S
        for turn in firsts.values()
        for rival in turn.rivals
    ):
        return []
    if math.factorial(len(queues)) <= _MOST_ORDERS:
        return [list(order) for order in permutations(queues)][1:]
    rng = np.random.default_rng(0)
    return [[queues[index] for index in rng.permutation(len(queues))] for _ in range(_MOST_ORDERS)]


def _starts_s(turns: Sequence[_Turn], queues: Sequence[list[int]], too_late_s: float) -> tuple[list[float], float]:
    """Return the start of each turn and the last landing, if each drone of `queues` goes before those after it.

    It gives up at the first landing after `too_late_s`.
    """
    starts_s = [turn.flight.start_s for turn in turns]
    taken_s = {index: turn.visits_s + starts_s[index] for index, turn in enumerate(turns) if turn.flight.has_begun}
    waiting = [deque(queue) for queue in queues]
    last_s = 0.0
    while last_s < too_late_s and (waiting := [queue for queue in waiting if queue]):
        queue = min(waiting, key=lambda each: starts_s[each[0]])
        index = queue.popleft()
        turn = turns[index]
        if not _takes_turns(turn.flight):
            continue
        if not turn.flight.has_begun:
            by_rivals_s = [taken_s[rival] for rival in turn.rivals if rival in taken_s]
            starts_s[index] = _first_free_s(starts_s[index], turn.visits_s, by_rivals_s)
            taken_s[index] = turn.visits_s + starts_s[index]
        landing_s = starts_s[index] + turn.flight.end_s - turn.flight.start_s
        last_s = max(last_s, landing_s)
        if queue and not (turns[queue[0]].flight.is_recorded or turns[queue[0]].flight.has_begun):
            starts_s[queue[0]] = max(starts_s[queue[0]], landing_s + turn.flight.resource.turnaround_s)
    return starts_s, last_s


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
