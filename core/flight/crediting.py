"""Decide what counts of a search on the ground and in the air, so that nothing counts twice or before it is done.

An assignment counts with its team's track, else with the POD that the team reports, else as planned.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from ..values.feedback import Feedback
from ..values.lists import first_few
from ..values.sortie_states import ABORTED, FLOWN, as_over, sortie_title
from .layers.drone_names import name_within
from .layers.repeats import NothingNewError
from .plan import Plan
from .resource import Flight

_BESIDE_M = 50.0  # a track this near an area is in it
_SHARE_OF_OWN_TRACK = 0.2
_SHARE_OF_ANY_TRACK = 0.5
_CROSSINGS = 2.0  # a track that goes this many times across an area has searched it
_LATEST_START_S = 12 * 3600  # of a track, after that of its assignment
_SAME_SHARE = 0.02


class NothingOverError(NothingNewError):
    """The search has begun, and none of its sorties and assignments is over."""


def with_areas(plan: Plan, areas: Sequence[Flight], earlier: Sequence[Plan], feedback: Feedback) -> Plan:
    """Return a plan with the flights of assignments, in place of any of their numbers that it holds.

    One that an `earlier` period has counted is left out. One that a track stands for is over, and has no POD.
    """
    given = {_key(each) for each in areas}
    flights = [*(each for each in plan.flights if each.area is None or _key(each) not in given), *areas]
    if not any(each.area for each in flights):
        return plan
    past = [each for period in earlier for each in period.flights]
    teams = {each.resource.name for each in (*flights, *past) if each.area}
    past_areas = [each for each in past if each.area]
    unclaimed = [each for each in past if not any(_is_walked_in([each], area, teams) for area in past_areas)]

    kept = []
    for flight in flights:
        if flight.area is None:
            kept.append(flight)
        elif same := next((each for each in past_areas if _is_same(flight, each)), None):
            _tell_of_repeat(flight, same, feedback)
        elif _is_walked_in(flights, flight, teams):
            reported = ", and not by the reported POD as well" if flight.area.is_reported else ""
            feedback.info(f"{_title(flight)} counts by its track{reported}.")
            kept.append(_without_pod(flight))
        elif flight.is_over and _is_walked_in(unclaimed, flight, teams):
            feedback.warn(
                f"{_title(flight)} is left out, since an earlier search has counted its track. If the team searched "
                "there again, give the assignment its start."
            )
        else:
            kept.append(flight)
    if not kept:
        raise NothingNewError("These assignments are part of an earlier search of this map, and count once.")
    order = {name: place for place, name in enumerate(dict.fromkeys(each.resource.name for each in kept))}
    return replace(plan, flights=tuple(sorted(kept, key=lambda each: order[each.resource.name])))


def with_tracks_for_reports(earlier: Sequence[Plan], plan: Plan, feedback: Feedback) -> list[Plan]:
    """Return earlier periods without the PODs of the assignments whose tracks have now come in with this plan."""
    teams = {each.resource.name for period in (*earlier, plan) for each in period.flights if each.area}
    areas = [each for each in plan.flights if each.area]
    tracks = [each for each in plan.flights if not any(_is_walked_in([each], area, teams) for area in areas)]
    periods = []
    for period in earlier:
        found = [each for each in period.flights if each.area and each.area.pod and _is_walked_in(tracks, each, teams)]
        for flight in found:
            feedback.warn(f"{_title(flight)} of an earlier search now counts by its track, in place of its POD.")
        flights = tuple(_without_pod(each) if each in found else each for each in period.flights)
        periods.append(replace(period, flights=flights) if found else period)
    return periods


def only_searched(plan: Plan, has_states: bool, areas: Sequence[Flight], feedback: Feedback) -> Plan:
    """Return what has cleared ground, marked as over. Once anything has begun, that is only what is over.

    Until then all is taken to have gone as planned. So are lines whose layer has no states to mark them by. `areas` are
    all assignments that were given, with those that an earlier period has counted.
    """
    has_begun = any(each.has_begun for each in (*plan.flights, *areas))
    has_logs = any(each.is_log for each in plan.flights)

    def counts(flight: Flight) -> bool:
        if flight.area is not None:
            return flight.is_over or not (has_begun or has_logs or flight.area.is_tracked)
        return flight.is_over or not (has_begun and has_states)

    titles = {flight: _title(flight, number) for flight, number in zip(plan.flights, plan.sortie_numbers, strict=True)}
    kept = [each for each in plan.flights if counts(each)]
    if not kept:
        raise NothingOverError("No sortie or assignment is over yet. Mark those that are, or give a reported POD.")
    if waiting := [titles[each] for each in plan.flights if not counts(each) and (each.area or each.length_m)]:
        feedback.warn(f"Not over, and so not counted: {_listed(waiting)}. Mark what is flown or done.")
    unreported = [each for each in kept if each.area and not each.area.is_reported]
    if as_planned := [titles[each] for each in unreported if each.area and each.area.pod]:
        feedback.warn(f"Counted at the planned POD, with no track and no report: {_listed(as_planned)}.")
    if aborted := [titles[each] for each in unreported if each.state == ABORTED]:
        feedback.info(f"Aborted, so only a track or a reported POD counts: {_listed(aborted)}.")
    if has_begun or any(each.area for each in kept):
        kept = [each if each.is_over else replace(each, state=FLOWN) for each in kept]
    return replace(plan, flights=tuple(kept))


def _listed(titles: Iterable[str]) -> str:
    return first_few(titles, 8, "; ")


def _title(flight: Flight, number: int = 1) -> str:
    if flight.area is None:
        return sortie_title(flight.resource.name, number)
    return f"{flight.resource.name}'s assignment {flight.area.number}"


def _key(flight: Flight) -> tuple[str, int | None]:
    return flight.resource.name, None if flight.area is None else flight.area.number


def _without_pod(flight: Flight) -> Flight:
    area = flight.area and replace(flight.area, pod=0.0)
    return replace(flight, area=area, state=as_over(flight.state))


def _is_same(one: Flight, other: Flight) -> bool:
    """Return whether two are one assignment, which has its team and its number, and may have been redrawn."""
    if one.area is None or other.area is None or _key(one) != _key(other):
        return False
    starts = one.resource.start, other.resource.start
    if starts[0] and starts[1] and abs(starts[0].timestamp() - starts[1].timestamp()) > one.route_s:
        return False
    smaller_m2 = min(one.area.ground.area, other.area.ground.area)
    return bool(one.area.ground.intersection(other.area.ground).area >= smaller_m2 / 2)


def _tell_of_repeat(flight: Flight, counted: Flight, feedback: Feedback) -> None:
    text = f"{_title(flight)} is part of an earlier search of this map, and counts once"
    new, old = flight.area, counted.area
    if new and old and new.is_reported and old.pod and abs(new.pod - old.pod) > _SAME_SHARE:
        feedback.warn(f"{text}, at its POD of {old.pod:.0%}. If it was searched again, give it another number.")
    else:
        feedback.info(f"{text}.")


def _is_walked_in(flights: Iterable[Flight], assignment: Flight, teams: Collection[str]) -> bool:
    """Return whether some of the flights are the track of an assignment. A track may name none of the `teams`."""
    tracks = [each for each in flights if each.resource.is_on_foot and each.is_over and each.length_m]
    tracks = [each for each in tracks if _may_be_of_its_time(each, assignment)]
    if assignment.area is None or not tracks:
        return False
    ground = assignment.area.ground
    near = ground.buffer(_BESIDE_M, quad_segs=2)
    for name in dict.fromkeys(each.resource.name for each in tracks):
        team = name if name in teams else name_within(name, list(teams))
        if team not in (None, assignment.resource.name):
            continue
        own = [each for each in tracks if each.resource.name == name]
        inside_m = sum(each.line.intersection(near).length for each in own)
        share = inside_m / sum(each.length_m for each in own)
        if share >= _SHARE_OF_ANY_TRACK:
            return True
        if team is not None and (share >= _SHARE_OF_OWN_TRACK or inside_m >= _CROSSINGS * math.sqrt(ground.area) > 0):
            return True
    return False


def _may_be_of_its_time(track: Flight, assignment: Flight) -> bool:
    """Return whether a track is not known to have ended before an assignment began, or to have begun long after."""
    start = assignment.resource.start
    if start is None or track.dating is None or track.dating.zone != "utc":
        return True
    zero_s = track.dating.zero_s - start.timestamp()
    return zero_s + track.end_s > 0 and zero_s + track.start_s < max(_LATEST_START_S, assignment.end_s)
