"""A sortie counts once, whether it comes as its planned line, as its log, or again after a map was updated with it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from ...values.feedback import Feedback
from ...values.lists import first_few
from ...values.sortie_states import FLOWN, OVER, as_over
from ..log_matching import Course, are_one_flight, followed_sorties
from ..plan import Plan, lines_of
from ..resource import Flight
from .repeats import NothingNewError

_SAME_VERTEX_M = 0.5
_LATEST_TAKE_OFF_S = 2 * 3600  # from the planned one: any later, the same route was flown again


def with_sorties_once(plan: Plan, searched: Sequence[Plan], clears_ground: bool, feedback: Feedback) -> Plan:
    """Return the plan without the planned lines whose logs it has, and without what the `searched` periods hold.

    A line that nobody has marked as flown or aborted may be flown again, so no earlier period holds it. Unless the plan
    `clears_ground`, what is left out keeps its place and its times, and sees nothing. If it does, and any sortie is
    left out, the search has begun, and only what is over counts.
    """
    if clears_ground and any(_is_blind(each) for each in plan.flights):
        plan = replace(plan, flights=tuple(each.as_planned if _is_blind(each) else each for each in plan.flights))
    logged = _with_logs(plan)
    counted = _counted_before(plan, [each for period in searched for each in _records(period)])
    if not logged and not counted:
        return plan
    for flights, text in (
        (logged, "The log counts in place of the planned line"),
        (counted, "An earlier search of this map has counted it, and it counts once"),
    ):
        numbered = zip(plan.flights, plan.sortie_numbers, strict=True)
        if names := [f"{each.resource.name}/{number}" for each, number in numbered if each in flights]:
            feedback.info(f"{text}: {first_few(names)}.")
    repeats = logged | counted
    if not clears_ground:
        return replace(plan, flights=tuple(_blind(each) if each in repeats else each for each in plan.flights))
    others = [each for each in plan.flights if each not in repeats]
    if waiting := sum(not each.is_over for each in others if each.length_m):
        feedback.warn(f"Sorties that have no log and are not marked as flown or aborted do not count: {waiting}.")
    if not (left := tuple(each for each in others if each.is_over or each.area)):
        raise NothingNewError(
            "These sorties are part of an earlier search of this map, and each counts once. Give new ones, or use the "
            "map from before that search."
        )
    return replace(plan, flights=left)


def _records(plan: Plan) -> list[list[Flight]]:
    """Return each planned flight that goes somewhere by itself, and the parts of each log together."""
    groups = groupby(plan.flights, lambda each: (each.resource.name, each.row) if each.is_log else each)
    records = [list(group) for _, group in groups]
    return [flights for flights in records if any(each.length_m for each in flights)]


def _with_logs(plan: Plan) -> set[Flight]:
    """Return the planned flights that a log of the same plan follows."""
    planned = [each for each in plan.flights if not each.is_log and each.as_planned.length_m]
    logs = [flights for flights in _records(plan) if flights[0].is_log] if planned else []
    routes = [Course(each.as_planned.line) for each in planned] if logs else []
    return {
        planned[index]
        for log in logs
        for index in followed_sorties(Course(lines_of(log)), routes, [""] * len(routes), None)
    }


def _counted_before(plan: Plan, earlier: Sequence[Sequence[Flight]]) -> set[Flight]:
    """Return the flights that one of the `earlier` records holds. Two logs are compared more closely elsewhere."""
    done = [flights for flights in _records(plan) if flights[0].is_over] if earlier else []
    return {each for flights in done if any(_is_same(flights, other) for other in earlier) for each in flights}


def _is_same(new: Sequence[Flight], old: Sequence[Flight]) -> bool:
    one, other = new[0], old[0]
    moments_s = [_take_off_s(one), _take_off_s(other)]
    if (one.is_log and other.is_log) or np.ptp(moments_s) > _LATEST_TAKE_OFF_S:
        return False
    if not one.is_log and not other.is_log:
        xy, other_xy = one.as_planned.xy, other.as_planned.xy
        return xy.shape == other_xy.shape and bool(np.abs(xy - other_xy).max() < _SAME_VERTEX_M)
    log, sortie = (new, other) if one.is_log else (old, one)
    # A line that nobody marked is taken to be a log's only if their clocks agree.
    is_known = sortie.state in OVER or np.isfinite(moments_s).all()
    return bool(is_known) and are_one_flight(Course(lines_of(log)), Course(sortie.line))


def _take_off_s(flight: Flight) -> float:
    """Return the timestamp of a take-off, or NaN if it is not known."""
    if flight.dating is not None and flight.dating.zone == "utc":
        return flight.dating.zero_s + flight.start_s
    return np.nan if flight.is_log or flight.take_off is None else flight.take_off.timestamp()


def _blind(flight: Flight) -> Flight:
    """Return a flight that is over, with its times and its planned route, and nothing to see."""
    spot = flight.up_to(0)
    state = as_over(flight.state)
    return replace(
        spot, homeward_s=flight.end_s - spot.time_s[-1], state=state, whole=replace(flight.as_planned, state=state)
    )


def _is_blind(flight: Flight) -> bool:
    return flight.state == FLOWN and flight.whole is not None
