"""Plan for the light that there is: a colour camera's sorties end by dusk, and teams on foot keep closer at night."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..flight.budget import Budget
from ..flight.daylight import (
    advice_in_dark,
    at_night,
    dark_spans_s,
    describe_lack_of_light,
    flying_for,
    in_the_light,
    light_left_s,
    with_battery,
)
from ..flight.plan import Plan
from ..flight.resource import Flight, Resource
from ..geo.arrays import Floats
from ..geo.projection import to_position
from ..landscape.landscape import Landscape
from ..values.clock_times import clock_text, later
from ..values.errors import InputError
from ..values.feedback import Feedback
from .problem import PlanningProblem, Routes

_SPARE_S = 2.0
_CUT_WITHIN_S = 300.0  # a sortie that lands this near dusk was shortened for it, or has no time to spare
_STEP_S = 45.0
_MOST_ROUNDS = 40


def team_to_plan_for(team: Sequence[Resource], launches: Floats, landscape: Landscape) -> dict[int, Resource]:
    """Return the resources that can search, by their indices, each as it is to be planned for.

    A team on foot that walks mostly in the dark has the night's sweep width.
    """
    planned = {}
    for index, resource in enumerate(in_the_light(team, launches, landscape)):
        if resource is not None and resource.is_on_foot and resource.start is not None:
            place = to_position(launches[index, 0], launches[index, 1], landscape.grid.crs)
            walked_s = resource.sorties * (resource.budget_s + resource.turnaround_s) - resource.turnaround_s
            if np.diff(dark_spans_s(resource.start, place, 0, walked_s).clip(0, walked_s)).sum() > walked_s / 2:
                resource = at_night(resource)
        if resource is not None:
            planned[index] = resource
    return planned


def problem_in_the_light(problem: PlanningProblem) -> PlanningProblem:
    """Return the problem of the `team_to_plan_for`. A line to fly first is refused if its drone has no light."""
    planned = team_to_plan_for(problem.team, problem.airspace.launches, problem.scored_on.landscape)
    if tuple(planned.values()) == problem.team:
        return problem
    for index, (drone, xy) in enumerate(zip(problem.team, problem.prefixes, strict=True)):
        if len(xy) > 1 and index not in planned:
            raise InputError(
                f"Drone {drone.name} has a line, but no light for its colour camera. Leave it out.", "after"
            )
    return replace(problem.part(list(planned)), team=tuple(planned.values()))


def with_grounded(routes: Routes, lit: PlanningProblem, whole: PlanningProblem) -> Routes:
    """Return the routes of the `lit` problem as those of the `whole` one, whose other drones go nowhere."""
    if len(lit.team) == len(whole.team):
        return routes
    by_name = {drone.name: sorties for drone, sorties in zip(lit.team, routes, strict=False)}
    return [by_name.get(drone.name, [xy[[0, 0]]]) for drone, xy in zip(whole.team, whole.prefixes, strict=True)]


def last_sortie_problem(problem: PlanningProblem, earlier: list[Floats]) -> PlanningProblem | None:
    """Return the problem of one drone's sortie after some `earlier` ones, or None if no light is left for it."""
    flights = problem.plan_of([earlier]).flights
    light_s = light_left_s(problem.lead, flights[0].place) - flights[-1].end_s - problem.lead.turnaround_s
    launch = problem.prefixes[0][:1]
    drone = flying_for(replace(problem.lead, sorties=1), light_s, launch[0], problem.scored_on.landscape)
    if drone is None:
        return None
    return replace(problem, team=(drone,), prefixes=[launch], teammates=(*problem.teammates, *flights))


def is_last_sortie_cut(problem: PlanningProblem) -> bool:
    """Return whether the problem is one drone's, and dusk may cut the last of its several sorties."""
    drone = problem.lead
    if len(problem.team) > 1 or drone.sorties == 1 or drone.start is None:
        return False
    x, y = problem.airspace.launches[0]
    all_s = drone.sorties * (drone.budget_s + drone.turnaround_s) - drone.turnaround_s
    return light_left_s(drone, to_position(x, y, problem.scored_on.crs)) < all_s


def home_by_dusk(team: PlanningProblem, alone: Mapping[int, PlanningProblem], routes: Routes) -> Routes:
    """Return the routes of which each colour camera's land by dusk, on the schedule that all of them make together.

    Each comes home sooner through its drone's own area, which is that of the problem at its index in `alone`. A
    shorter sortie moves the others' take-offs, so this is repeated. What is still late after many rounds is left out.
    """
    if not any(each.needs_light and each.start is not None for each in team.team):
        return routes
    routes = [list(sorties) for sorties in routes]
    landscape = team.scored_on.landscape
    rounds_left = _MOST_ROUNDS
    while late := _first_late_sorties(team.plan_of(routes)):
        rounds_left -= 1
        for index, (position, flight, light_s) in late.items():
            sorties = routes[index][:position]
            if rounds_left > 0 and flying_for(flight.resource, light_s, flight.xy[0], landscape) is not None:
                drone = with_battery(flight.resource, flight.spent_s * (light_s - _SPARE_S) / flight.duration_s)
                budget = Budget(drone, landscape, team.airspace.zones)
                sorties.append(budget.within(flight.xy, alone.get(index, team).airspace.way)[0])
            routes[index] = sorties or [flight.xy[[0, 0]]]
    return routes


def _first_late_sorties(plan: Plan) -> dict[int, tuple[int, Flight, float]]:
    """Return, by drone, the first sortie that lands after dusk, with its index and the seconds that it may take.

    One that waits for others may only be waiting for its landing's turn, so that part is taken off step by step.
    """
    late = {}
    for index, flights in enumerate(plan.by_drone.values()):
        dusk_s = light_left_s(flights[0].resource, flights[0].place)
        for position, flight in enumerate(flights):
            if flight.end_s > dusk_s and flight.length_m:
                ready_s = flights[position - 1].end_s + flight.resource.turnaround_s if position else flight.earliest_s
                light_s = max(dusk_s - flight.start_s, min(flight.duration_s - _STEP_S, dusk_s - ready_s))
                late[index] = (position, flight, light_s)
                break
    return late


def without_light(plan: Plan, team: Sequence[Resource], lit: Sequence[Resource]) -> list[Resource]:
    """Return the drones of a team that fly nothing, and that the dark keeps from being among the `lit` as they are."""
    idle = [each for each in team if not any(flight.length_m for flight in plan.by_drone.get(each.name, ()))]
    return [each for each in idle if each.needs_light and each not in lit]


def report_light_left(plan: Plan, team: Sequence[Resource], lit: Sequence[Resource], feedback: Feedback) -> None:
    """Tell which of a team's drones stay on the ground for lack of light, and whose sorties dusk cuts short."""
    planned = {each.name: each for each in lit}
    grounded = without_light(plan, team, lit)
    if grounded:
        first = grounded[0]
        place = plan.by_drone.get(first.name, plan.flights)[0].place
        feedback.warn(
            f"Drone {', '.join(each.name for each in grounded)} stays on the ground, and the others share the search. "
            f"{describe_lack_of_light(first, place)} {advice_in_dark(first, place)}"
        )
    cut, dusk = [], None
    for drone in team:
        flights = plan.by_drone.get(drone.name)
        if drone.start is None or not drone.needs_light or drone in grounded or not flights:
            continue
        light_s = light_left_s(drone, flights[0].place)
        if planned[drone.name] != drone or light_s - flights[-1].end_s < _CUT_WITHIN_S:
            flown = sum(each.length_m > 0 for each in flights)
            cut.append(f"{drone.name} ({flown} of {drone.sorties} sorties)" if flown < drone.sorties else drone.name)
            dusk = later(drone.start, light_s)
    if dusk is not None:
        feedback.warn(
            f"A colour camera must land by dusk at {clock_text(dusk)}, which leaves less to fly for drone "
            f"{', '.join(cut)}. Start earlier, or fly a thermal camera."
        )
