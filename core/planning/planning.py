"""Run a planner by its name, and hold its lines to the mission."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..flight.airspace import Airspace, constrain, has_launch_points, launch_points
from ..flight.layers.plan_from_layer import Paths
from ..flight.layers.plan_from_paths import plan_from_paths
from ..flight.layers.plan_scope import scope_cells
from ..flight.mission import Mission, PlannerSettings
from ..flight.notes import describe_resource, report_aircraft, report_budget, to_plan_for
from ..flight.plan import Plan
from ..flight.resource import Resource, check_plannable, has_aircraft, team_of
from ..flight.rules import LAUNCH_RADIUS_M
from ..flight.zone_layers import GivenZones
from ..geo.arrays import Floats, distances_along
from ..geo.shapes import Polygons, as_polygon
from ..probability.parts import radius_holding
from ..probability.scenario import Scenario
from ..sensing.notes import report_sensors
from ..sensing.searched import earlier_periods
from ..values.checks import check_choice
from ..values.errors import InputError, blaming
from ..values.feedback import SILENT, Feedback
from ..values.parameters.planning import SEED
from ..values.planners import Planner, is_own_planner, name_of, planner_names
from . import patterns, walks
from .altitudes import with_best_altitudes
from .coming_home import with_battery_for_ways_home
from .launch_choice import with_chosen_launches
from .light import (
    home_by_dusk,
    is_last_sortie_cut,
    last_sortie_problem,
    problem_in_the_light,
    report_light_left,
    with_grounded,
    without_light,
)
from .optimised.search import first_plan, optimise
from .own_areas import split_by_resource
from .own_planners import is_written_for_sarenv, run_own_planner
from .problem import KnownGround, PlanningProblem, Routes, Trails

_PUBLISHED_AIRCRAFT = (
    "The published conventions know only the paper's drone. Choose the aircraft ideal, or use the conventions exact."
)
_ROUTE_PLANNERS = {
    "spiral": patterns.spiral,
    "concentric": patterns.concentric,
    "pizza": patterns.pizza,
    "greedy": walks.greedy,
    "random": walks.random_walk,
    "lawnmower": patterns.lawnmower,
    "square": patterns.square,
    "contour": patterns.contour,
    "trails": patterns.trails,
}


def plan_sorties(
    scenario: Scenario,
    planner: Planner,
    mission: Mission,
    seed: int,
    *,
    no_fly: GivenZones = None,
    within: Polygons = None,
    after: Paths | Plan | None = None,
    settings: PlannerSettings,
    preview: Callable[[Plan], None] | None = None,
    known_ground: KnownGround | None = None,
    will_be_scored: bool = False,
    feedback: Feedback,
) -> Plan:
    """Plan the sorties of a mission's team. `preview` is given the first plan that optimised has.

    If the plan `will_be_scored`, it is left to that to tell any broken rules.
    """
    if not callable(planner):
        check_choice(planner, planner_names(), "planner", "planner")
    SEED.check(seed)
    mission = with_usual_aircraft(mission, [planner], settings.conventions)
    with blaming("after"):
        begun = None if after is None else _drawn_plan(after, scenario, mission, feedback)
        mission = to_plan_for(mission, feedback, () if begun is None else begun.by_drone)
        drawn = {} if begun is None else _lines_by_drone(begun, mission)
    mission = mission if begun is None else _on_day_of(begun, mission)
    mission = in_last_wind(mission, scenario, feedback)
    team = team_of(mission)
    check_plannable(team)
    scenario = area_to_plan_in(scenario, planner, mission, has_polygon=within is not None)
    if scenario.ipp_is_assumed and any(each.launch is None for each in team):
        feedback.warn(f"The raster records no IPP, so the drones start at its centre, {scenario.ipp}. Give the IPP.")
    feedback.progress(0)

    starts = {index: xy[0] for index, xy in drawn.items()}
    once = feedback.without_repeats()
    if settings.conventions == "exact":
        mission = with_chosen_launches(scenario, mission, no_fly, within, feedback, starts)
        team = team_of(mission)
        has_altitudes = not mission.auto_altitude
        searched, airspace = constrain(scenario, team, no_fly, within, starts, once, has_altitudes=has_altitudes)
    else:
        refuse_constraints(team, has_others=no_fly is not None or within is not None or bool(drawn))
        searched, airspace = scenario, Airspace(launches=launch_points(scenario, team))
    problem = PlanningProblem(
        scenario=searched,
        scored_on=scenario,
        mission=mission,
        team=team,
        airspace=airspace,
        trails=Trails(scenario),
        prefixes=[drawn.get(index, launch[np.newaxis]) for index, launch in enumerate(airspace.launches)],
        settings=settings,
        seed=seed,
        known_ground={} if known_ground is None else known_ground,
        feedback=feedback,
    )
    if mission.auto_altitude:
        problem = _with_zones_at_its_heights(with_best_altitudes(problem), starts, once)
    for resource in problem.team:
        resource.check_ceiling(scenario.landscape)
    lit = problem_in_the_light(problem)
    for index in (index for index, xy in enumerate(lit.prefixes) if len(xy) > 1):
        _check_drawn_line(lit.prefixes[index], index, lit)
    polygon = None if within is None else as_polygon(within, scenario.crs, SILENT)
    scope = scope_cells(scenario.crs, polygon, scenario.size, mission.overlap, settings.heading_deg)

    def plan_of(routes: Routes) -> Plan:
        plan = problem.plan_of(with_grounded(routes, lit, problem))
        return replace(plan.decided(), scope=scope, planner=name_of(planner), conventions=settings.conventions)

    def show(routes: Routes) -> None:
        if preview is not None:
            preview(plan_of(routes))

    plan = plan_of(team_routes(lit, planner, show if preview and planner == "optimised" else None))
    _report(plan, problem, lit, checks_rules=not will_be_scored)
    feedback.progress(1)
    return plan


def _report(plan: Plan, problem: PlanningProblem, lit: PlanningProblem, checks_rules: bool) -> None:
    """Tell what a new plan assumes, and which drones have no light or nothing to fly."""
    feedback, scenario = problem.feedback, problem.scored_on
    if problem.mission.team is not None:
        for resource in problem.team:
            feedback.detail(describe_resource(resource))
    grounded = without_light(plan, problem.team, lit.team)
    report_light_left(plan, problem.team, lit.team, feedback)
    report_budget(problem.mission, plan.flights, feedback)
    report_aircraft(plan, scenario.landscape, feedback, checks_rules)
    report_sensors(plan, scenario.landscape, feedback)
    idle = sum(not any(flight.length_m for flight in flights) for flights in plan.by_drone.values())
    if idle := idle - len(grounded):
        feedback.warn(
            f"The planner {plan.planner} leaves {idle} of {len(problem.team)} drones nothing to fly in this area."
        )


def with_usual_aircraft(mission: Mission, planners: Iterable[Planner], conventions: str) -> Mission:
    """Return the mission with the paper's drone if it names none, and the conventions or a planner are the paper's."""
    is_the_papers = conventions == "published" or any(map(is_written_for_sarenv, planners))
    return mission.or_ideal() if is_the_papers else mission


def in_last_wind(mission: Mission, scenario: Scenario, feedback: Feedback) -> Mission:
    """Return a mission of aircraft in the wind of the last flights on its map, unless it gives a wind itself."""
    periods = [plan.of_aircraft().flights for plan in earlier_periods(scenario) if plan.has_aircraft]
    if mission.wind_mps is not None or not periods:
        return mission
    known = [each for each in periods[-1] if each.resource.wind_mps or not each.is_log]
    last = max(known, key=lambda each: each.start_s).resource if known else None
    drones = [each for each in team_of(mission) if not each.is_on_foot]
    if last is None or not last.wind_mps or not drones or not all(each.is_aircraft for each in drones):
        return mission
    feedback.warn(
        f"No wind is given, so the last search's counts: {last.conditions.describe_wind()}. If it has changed, give "
        "it, or “calm”."
    )
    return replace(mission, wind_mps=last.wind_mps, wind_from_deg=last.wind_from_deg)


def area_to_plan_in(scenario: Scenario, planner: Planner, mission: Mission, has_polygon: bool) -> Scenario:
    """Return the part of the map that a planner searches.

    A size or a polygon that the user chose counts. Otherwise the planners that would spread too thinly over a larger
    area keep to the medium ring. Patterns that fit themselves to the budget need no ring, and nor does the planner
    optimised if it has an aircraft or a camera.
    """
    if scenario.size is not None or has_polygon or scenario.boundary is not None or scenario.profile is None:
        return scenario
    is_equipped = mission.auto_altitude or any(each.is_aircraft or each.camera is not None for each in team_of(mission))
    is_pattern = planner in ("lawnmower", "square", "contour") and not is_own_planner(planner)
    is_fitted = is_pattern and patterns.is_fitted(team_of(mission))
    if is_fitted or (planner == "optimised" and is_equipped):
        return scenario
    return scenario.within_radius(radius_holding(scenario.parts, "medium"))


def team_routes(problem: PlanningProblem, planner: Planner, show: Callable[[Routes], None] | None) -> Routes:
    """Return the routes of all resources. Beside drones, teams on foot are planned last, on what those leave."""
    walkers = [index for index, each in enumerate(problem.team) if each.is_on_foot]
    drones = [index for index, each in enumerate(problem.team) if not each.is_on_foot]
    if not walkers or not drones or problem.can_share_ground:
        return _group_routes(problem, planner, show)
    routes = [[xy[[0, 0]]] for xy in problem.prefixes]

    def take(indices: list[int], planned: Routes) -> None:
        for index, sorties in zip(indices, planned, strict=False):
            routes[index] = sorties

    def show_drones(planned: Routes) -> None:
        take(drones, planned)
        if show is not None:
            show(routes)

    share = len(drones) / len(problem.team)
    in_the_air = replace(problem.part(drones), feedback=problem.feedback.part(0, share))
    flown = _group_routes(in_the_air, planner, show_drones if show else None)
    take(drones, flown)
    on_foot = replace(
        problem.part(walkers), teammates=in_the_air.plan_of(flown).flights, feedback=problem.feedback.part(share, 1)
    )
    take(walkers, _group_routes(on_foot, planner, None))
    return routes


def _group_routes(group: PlanningProblem, planner: Planner, show: Callable[[Routes], None] | None) -> Routes:
    """Return the routes of drones, or of teams on foot. `show` is given a first plan.

    Aircraft must keep apart, and resources that move differently cannot share a pattern. Each of those is planned for
    by itself, in an area of its own.
    """
    if group.can_share_ground:
        if show:
            show(first_plan(group))
        return _routes(group, planner)
    alone = split_by_resource(group.in_reach() if planner == "optimised" else group)
    problems = {index: problem for index, problem in enumerate(alone) if problem is not None}
    routes = [
        [budget.within(xy, group.airspace.way)[0]] for budget, xy in zip(group.budgets, group.prefixes, strict=True)
    ]

    def shortened() -> Routes:
        return home_by_dusk(group, problems, with_battery_for_ways_home(group, problems, routes))

    if show:
        for index, problem in problems.items():
            [routes[index]] = first_plan(problem)
        show(shortened())
    feedback = group.feedback.without_repeats()
    for index, problem in problems.items():
        step = feedback.part(index / len(group.team), (index + 1) / len(group.team))
        [routes[index]] = _routes(replace(problem, feedback=step), planner)
    flown = shortened()
    # The ground of a drone whose turn to take off comes too late goes to the others.
    staying = [index for index in problems if _goes_nowhere(flown[index]) and not _goes_nowhere(routes[index])]
    if not staying or len(staying) == len(group.team):
        return flown
    others = group.part([index for index in range(len(group.team)) if index not in staying])
    return with_grounded(_group_routes(others, planner, None), others, group)


def _goes_nowhere(sorties: Sequence[Floats]) -> bool:
    return not any(np.ptp(xy, axis=0).any() for xy in sorties)


def _routes(problem: PlanningProblem, planner: Planner) -> Routes:
    """Run a planner once, and return its routes as sorties that can be flown."""
    if callable(planner) or is_own_planner(planner):
        return problem.as_sorties(run_own_planner(planner, problem))
    if planner == "optimised":
        return _optimised_routes(problem)
    return problem.as_sorties(_ROUTE_PLANNERS[planner](problem))


def _optimised_routes(problem: PlanningProblem) -> Routes:
    """Return the routes of the planner optimised. A last sortie that dusk cuts is planned after the whole ones."""
    baselines = list(_ROUTE_PLANNERS.values())
    if not is_last_sortie_cut(problem):
        return optimise(problem, baselines)
    drone, feedback = problem.lead, problem.feedback
    share = 1 - 1 / drone.sorties
    whole = replace(problem, team=(replace(drone, sorties=drone.sorties - 1),), feedback=feedback.part(0, share))
    [sorties] = optimise(whole, baselines)
    last = last_sortie_problem(replace(problem, feedback=feedback.part(share, 1)), sorties)
    return [sorties if last is None else sorties + optimise(last, baselines)[0]]


def refuse_constraints(team: Sequence[Resource], has_others: bool) -> None:
    """Refuse what the published conventions do not know, of which the caller `has_others` beside the team's."""
    if has_aircraft(team):
        raise InputError(_PUBLISHED_AIRCRAFT, "conventions")
    if has_others or has_launch_points(team) or any(each.return_to_launch or each.sorties > 1 for each in team):
        raise InputError(
            "The published conventions know no launch points, sorties, returns or zones. Use exact.",
            "conventions",
        )
    if len({(each.speed_mps, each.budget_m, each.turnaround_s) for each in team}) > 1:
        raise InputError(
            "The published conventions know only drones of one speed and budget. Use exact.", "conventions"
        )


def _with_zones_at_its_heights(
    problem: PlanningProblem, starts: dict[int, Floats], feedback: Feedback
) -> PlanningProblem:
    """Return the problem with the zones that bind at the altitudes that were chosen for it."""
    if (zones := problem.airspace.all_zones) is None:
        return problem
    _, airspace = constrain(problem.scenario, problem.team, zones, None, starts, feedback)
    return replace(problem, airspace=airspace)


def _drawn_plan(paths: Paths | Plan, scenario: Scenario, mission: Mission, feedback: Feedback) -> Plan:
    """Return the lines to fly first as the mission's drones fly them."""
    reading = mission.alone(0).with_defaults() if mission.team is None else mission
    return plan_from_paths(paths, scenario.landscape, reading, feedback)


def _on_day_of(begun: Plan, mission: Mission) -> Mission:
    """Return the mission in the wind and with the start of the lines to fly first, which have any that it gives."""
    windiest = max(begun.drones, key=lambda drone: drone.wind_mps)
    if windiest.wind_mps:
        mission = replace(mission, wind_mps=windiest.wind_mps, wind_from_deg=windiest.wind_from_deg)
    return mission if begun.start is None else replace(mission, start=begun.start)


def _lines_by_drone(begun: Plan, mission: Mission) -> dict[int, Floats]:
    """Return each line by the index of its drone: the one of that name or number, or else by their order."""
    drones = begun.by_drone
    if len(drones) > mission.drones:
        raise InputError(f"There are {len(drones)} lines, and the number of drones is {mission.drones}. Raise it.")
    if any(len(flights) > 1 for flights in drones.values()):
        raise InputError("A drone has several lines or parts. Give one unbroken line for each drone.")
    names = [mission.name_of(index) for index in range(mission.drones)]
    indices = [names.index(name) for name in drones] if set(drones) <= set(names) else range(len(drones))
    return {index: flights[0].xy for index, flights in zip(indices, drones.values(), strict=True)}


def _check_drawn_line(xy: Floats, index: int, problem: PlanningProblem) -> None:
    """Refuse a line to fly first that enters a zone, and warn if it is cut or starts away from its row's launch."""
    airspace, budget, drone = problem.airspace, problem.budgets[index], problem.team[index]
    if not airspace.anywhere.allows(xy[:-1], xy[1:]).all():
        raise InputError(f"The line of drone {drone.name} enters a no-fly zone or its margin. Move it out.", "after")
    if "launch" in problem.mission.row_of(index):
        away_m = math.dist(xy[0], launch_points(problem.scored_on, [drone])[0])
        if away_m > LAUNCH_RADIUS_M:
            problem.feedback.warn(
                f"The line of drone {drone.name} starts {away_m:,.0f} m from the launch point in its row, and the "
                "drone is planned to take off where the line starts. Move the one or the other."
            )
    comes_home = drone.return_to_launch or drone.sorties > 1
    _, flown_m = budget.within(xy, airspace.way if comes_home else None)
    if (cut_m := distances_along(xy)[-1] - flown_m) > 0.01:
        problem.feedback.warn(
            f"The line of drone {drone.name} does not keep the budget, with any way home, so its last "
            f"{cut_m / 1000:,.2f} km are cut off."
        )
