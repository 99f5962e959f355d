"""The situation of a search is what is done or in the air at a moment, and what each drone has left to fly."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np

from ..flight.airspace import launch_position
from ..flight.layers.recorded_drones import drones_of_plan
from ..flight.mission import Mission
from ..flight.plan import Plan
from ..flight.resolving import DEFAULTS, WIND
from ..flight.resource import Flight, Resource, team_of
from ..flight.rules import LAUNCH_RADIUS_M
from ..flight.schedule import SLOT_S
from ..geo.arrays import Floats
from ..geo.projection import to_position, to_xy
from ..values.clock_times import clock_text, later
from ..values.errors import InputError
from ..values.feedback import SILENT, Feedback
from ..values.lists import first_few
from ..values.position import is_auto
from ..values.sortie_states import ABORTED, PLANNED, TASKED, UNDER_WAY, sortie_title

SortieKey = tuple[str, int]
"""A sortie is known by its drone's name and its number."""

_NOTABLE_S = 60.0
_MOST_NAMES = 20


@dataclass(frozen=True, kw_only=True, eq=False)
class Situation:
    """A situation is that of a `plan`, `now_s` after its `start`.

    The flights that are `kept` are over or under way, or are walks. The pilots may have files for the sorties that are
    `withdrawn`. Each drone of the `team` can still fly, has the batteries that are left as its `sorties`, and the
    settings and the wind of now. Every drone, in the order of the plan, has its point in `launches`, and in `batteries`
    the number that it has in all.
    """

    plan: Plan
    start: datetime | None
    now_s: float
    kept: tuple[Flight, ...]
    withdrawn: tuple[SortieKey, ...]
    team: tuple[Resource, ...]
    launches: dict[str, Floats]
    batteries: dict[str, int]

    @classmethod
    def of(
        cls,
        plan: Plan,
        mission: Mission,
        now_s: float,
        failed: Collection[str],
        batteries: Mapping[str, int],
        feedback: Feedback,
    ) -> Situation:
        """Return the situation of a plan whose flights have their states. The mission says what has changed.

        A drone has the batteries that the mission gives it, or else its `batteries`, or else one for each sortie. The
        present is never before the landing of a sortie that is over, since nothing new keeps apart from that one.
        """
        start = plan.start or mission.start_moment
        plan = replace(plan, flights=tuple(with_start(each, each.resource.start or start) for each in plan.flights))
        flights = {name: _in_flying_order(own, feedback) for name, own in plan.by_drone.items()}
        passed_s = [
            each.end_s if each.is_over else each.start_s
            for own in flights.values()
            for _, each in own
            if each.has_begun
        ]
        asked_s, now_s = now_s, SLOT_S * math.ceil(max([now_s, *passed_s]) / SLOT_S)
        if asked_s and now_s - asked_s > _NOTABLE_S:
            feedback.info(f"By the plan's times, the states that are set hold from {_describe_time(start, now_s)} on.")

        kept, withdrawn = _kept_and_withdrawn(flights, asked_s or now_s, failed, feedback)
        drones = _drones(plan, mission, batteries, failed, feedback)
        team = [
            replace(drone, sorties=left)
            for drone in drones
            if drone.name not in failed
            and (left := drone.sorties - sum(each.resource.name == drone.name for each in kept)) > 0
        ]
        launches = _launches(plan, team, kept, feedback)
        team = [replace(each, launch=to_position(*launches[each.name].tolist(), plan.crs)) for each in team]  # type: ignore[call-arg]
        counts = {name: batteries.get(name, len(own)) for name, own in flights.items()}
        return cls(
            plan=plan,
            start=start,
            now_s=now_s,
            kept=tuple(kept),
            withdrawn=tuple(withdrawn),
            team=tuple(_fit_for_the_wind(team, feedback)),
            launches=launches,
            batteries=counts | {each.name: each.sorties for each in drones},
        )

    def describe_now(self) -> str:
        """Return the present as a clock time, or else as a minute of the plan."""
        return _describe_time(self.start, self.now_s)


def with_start(flight: Flight, start: datetime | None) -> Flight:
    """Return a flight whose times count from this moment."""
    return replace(flight, resource=replace(flight.resource, start=start))


def describe_sorties(keys: Sequence[SortieKey]) -> str:
    """Return words such as “Hawk/2, Kite/1”, which is how states are given. Bare numbers are spelt out."""
    names = (f"drone {name}'s sortie {number}" if name.isdecimal() else f"{name}/{number}" for name, number in keys)
    return first_few(names, _MOST_NAMES)


def count_sorties(flights: Sequence[Flight]) -> str:
    """Return words such as “2 sorties”."""
    return "1 sortie" if len(flights) == 1 else f"{len(flights)} sorties"


def _describe_time(start: datetime | None, time_s: float) -> str:
    return f"minute {time_s / 60:,.0f}" if start is None else clock_text(later(start, time_s))


def _in_flying_order(flights: Sequence[Flight], feedback: Feedback) -> list[tuple[int, Flight]]:
    """Return a drone's flights with their numbers, those that have begun first.

    One that began ahead of its turn takes the time of the one that it has overtaken.
    """
    numbered = list(enumerate(flights, start=1))
    begun = [(number, each) for number, each in numbered if each.has_begun]
    ordered: list[tuple[int, Flight]] = []
    for turn, (number, flight) in enumerate(begun, start=1):
        if number != turn:
            title = sortie_title(flight.resource.name, number)
            feedback.warn(f"{title} began before an earlier sortie of that drone, and is now its sortie {turn}.")
            flight = flight.starting_at(flights[turn - 1].start_s)
        ordered.append((number, flight))
    return ordered + [(number, each) for number, each in numbered if not each.has_begun]


def _kept_and_withdrawn(
    flights: Mapping[str, Sequence[tuple[int, Flight]]], now_s: float, failed: Collection[str], feedback: Feedback
) -> tuple[list[Flight], list[SortieKey]]:
    """Return the flights that stay in the plan, and the tasked sorties that do not.

    A tasked sortie whose take-off has passed counts as under way, unless its drone has failed.
    """
    kept: list[Flight] = []
    withdrawn: list[SortieKey] = []
    taken_off: list[SortieKey] = []
    missed: list[SortieKey] = []
    for name, own in flights.items():
        is_out = _out_by_the_clock(own, now_s)
        for number, flight in _broken_off(own, is_out, feedback) if name in failed else own:
            if flight.has_begun or flight.resource.is_on_foot:
                kept.append(flight)
            elif number in is_out and name not in failed:
                kept.append(flight.with_state(UNDER_WAY))
                taken_off.append((name, number))
            elif flight.state == TASKED and flight.length_m:
                withdrawn.append((name, number))
            elif flight.length_m and flight.start_s < now_s and name not in failed:
                missed.append((name, number))
    overdue = [
        (name, number)
        for name, own in flights.items()
        for number, each in own
        if each.state == UNDER_WAY and name not in failed and each.end_s + _NOTABLE_S < now_s
    ]
    if overdue:
        feedback.warn(
            f"Under way and past the landing time, so taken to land now: {describe_sorties(overdue)}. Ask the pilot. "
            "Mark any that has landed as flown, since its route bars the other drones until then."
        )
    if taken_off:
        feedback.warn(
            f"Tasked and past the take-off time, so taken to be under way: {describe_sorties(taken_off)}. Mark any "
            "that has landed as flown, and any that never left as planned."
        )
    if missed:
        feedback.warn(
            f"Past the take-off time but only planned, so taken to be on the ground: {describe_sorties(missed)}. If "
            "any has left, mark it and plan again: the new sorties do not keep clear of it."
        )
    return kept, withdrawn


def _out_by_the_clock(flights: Sequence[tuple[int, Flight]], now_s: float) -> set[int]:
    """Return the numbers of a drone's tasked sorties whose take-off has passed, up to the first that is not flown."""
    out = set()
    for number, flight in flights:
        if flight.has_begun:
            continue
        if flight.state == PLANNED or flight.start_s >= now_s or not flight.length_m:
            break
        out.add(number)
    return out


def _broken_off(
    flights: Sequence[tuple[int, Flight]], is_out: Collection[int], feedback: Feedback
) -> list[tuple[int, Flight]]:
    """Return the flights of a drone that has failed, which is in the air no more.

    Unless one of its sorties is known to be aborted, the one that was out is, and counts for nothing.
    """
    lost = [number for number, each in flights if each.state == UNDER_WAY]
    if not lost and not any(each.state == ABORTED for _, each in flights):
        lost = sorted(is_out)
    for number in lost:
        feedback.warn(
            f"{sortie_title(flights[0][1].resource.name, number)} counts for nothing, since its drone has failed and "
            "it is not known how far it got. Mark it as flown or aborted, or give its log."
        )
    return [(number, each.with_state(ABORTED, 0) if number in lost else each) for number, each in flights]


def _drones(
    plan: Plan, mission: Mission, batteries: Mapping[str, int], failed: Collection[str], feedback: Feedback
) -> list[Resource]:
    """Return the drones with all their batteries, and with what the mission gives in place of what the plan records.

    With a team, a drone that has no row flies no more, and a row that the plan lacks joins it. Unless a wind is given,
    all fly in that of the plan's latest sortie.
    """
    latest = {name: own[-1] for name, own in plan.by_drone.items() if not own[-1].resource.is_on_foot}
    if not latest:
        raise InputError("The paths have no drone. Give a plan of drones.", "paths")
    if mission.team is not None:
        latest = _those_in_team(latest, mission, failed, feedback)
    given = mission.given_to(latest)
    to_fly = tuple(each.with_state(PLANNED) for each in latest.values())
    resolved = drones_of_plan(replace(plan, flights=to_fly), mission, SILENT)

    drones = []
    for name, drone in zip(latest, resolved, strict=True):
        # A mission always has these two, so its default is taken for “not given”, unless a row states it.
        own = {key: value for key, value in given[name].items() if value != DEFAULTS[key]}
        own |= {} if (index := mission.index_of(name)) is None else mission.row_of(index)
        changes: dict[str, Any] = {
            "name": name,
            "sorties": own.get("sorties", batteries.get(name, len(plan.by_drone[name]))),
            "turnaround_s": own.get("turnaround_s", drone.turnaround_s),
            "launch": own.get("launch"),
            "return_to_launch": drone.is_aircraft or own.get("return_to_launch", False),
            "budget_m": min(drone.budget_m, given[name].get("budget_m", math.inf)),
        }
        drones.append(replace(drone, **changes))
    if mission.team is not None:
        planned = {mission.index_of(name) for name in plan.by_drone}
        drones += [each for index, each in enumerate(team_of(mission)) if index not in planned and not each.is_on_foot]

    timed = [each for each in plan.flights if each.resource.is_aircraft and each.length_m]
    if mission.wind_mps is not None or not timed:
        return drones
    last = max(timed, key=lambda each: each.start_s).resource
    wind = {name: getattr(last, name) for name in WIND}
    return [replace(each, **wind) if each.is_aircraft else each for each in drones]


def _those_in_team(
    latest: dict[str, Flight], mission: Mission, failed: Collection[str], feedback: Feedback
) -> dict[str, Flight]:
    """Return the entries of the drones that have a row in the team, and warn of the others."""
    known = {name: flight for name, flight in latest.items() if mission.index_of(name) is not None}
    if not known:
        raise InputError(
            f"The team has none of the plan's drones, {', '.join(list(latest)[:_MOST_NAMES])}. Give its rows those "
            "names, or leave the team out.",
            "team",
        )
    if missing := [name for name in latest if name not in known and name not in failed]:
        feedback.warn(f"The team has no row for drone {', '.join(missing)}, which gets no more sorties.")
    return known


def _launches(plan: Plan, team: Sequence[Resource], kept: Sequence[Flight], feedback: Feedback) -> dict[str, Floats]:
    """Return each drone's launch point. It moves to one that is given, unless the drone is in the air.

    A drone that joins without a point of its own shares that of the first.
    """
    launches = {name: own[-1].xy[0] for name, own in plan.by_drone.items()}
    for drone in team:
        name = drone.name
        if drone.launch is None or is_auto(drone.launch):
            launches.setdefault(name, launches[team[0].name if team[0].name in launches else next(iter(launches))])
            continue
        given = np.array(to_xy(launch_position(drone.launch), plan.crs))
        away_m = math.dist(given, launches.setdefault(name, given))
        if away_m <= LAUNCH_RADIUS_M:
            continue
        if any(each.resource.name == name and each.state == UNDER_WAY for each in kept):
            feedback.warn(f"Drone {name} is in the air, so it keeps its launch point. Plan again once it has landed.")
        else:
            feedback.warn(f"Drone {name} moves {away_m:,.0f} m to its new launch point. No time is allowed for that.")
            launches[name] = given
    return launches


def _fit_for_the_wind(team: Sequence[Resource], feedback: Feedback) -> list[Resource]:
    """Return the drones that can fly in their wind, and warn of the others. If none can, that is refused."""
    fit, refusals = [], {}
    for drone in team:
        try:
            drone.check_wind()
            fit.append(drone)
        except InputError as error:
            refusals[drone.name] = error
    if refusals and not fit:
        raise next(iter(refusals.values()))
    for name, refusal in refusals.items():
        feedback.warn(f"Drone {name} gets no more sorties. {refusal}")
    return fit
