"""Running a planner by name, and holding its lines to the mission."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypedDict

import geopandas as gpd
import numpy as np

from ..flight.airspace import Airspace, constrain, launch_points
from ..flight.basis import describe_basis
from ..flight.budget import Budget
from ..flight.budget_notes import report_budget
from ..flight.flight_notes import report_aircraft
from ..flight.layers.plan_from_layer import Paths, plan_from_layer
from ..flight.layers.plan_to_layer import sortie_layer
from ..flight.mission import Mission, PlannerSettings
from ..flight.plan import Plan
from ..flight.resource import Resource
from ..flight.team import Team
from ..flight.zone_layers import GivenZones
from ..geo.arrays import Floats, distances_along
from ..geo.polygons import Polygons
from ..probability.parts import radius_holding
from ..probability.scenario import Scenario
from ..sensing.notes import report_sensors
from ..values.checks import check_choice
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from ..values.parameters.planning import SEED
from ..values.planners import Planner, is_own_planner, name_of, planner_names
from . import mountain_patterns, patterns, team_patterns, walks
from .altitudes import with_best_altitudes
from .apart.splitting import one_for_each
from .optimised.search import first_plan, optimise
from .own import is_written_for_sarenv, run_own_planner
from .problem import PlanningProblem, Routes
from .trails import Trails

_PUBLISHED_AIRCRAFT = (
    "The published conventions know only the paper's drone. Choose the aircraft ideal, or use the conventions exact."
)
_ROUTE_PLANNERS = {
    "spiral": patterns.spiral,
    "concentric": patterns.concentric,
    "pizza": patterns.pizza,
    "greedy": walks.greedy,
    "random": walks.random_walk,
    "lawnmower": team_patterns.lawnmower,
    "square": team_patterns.square,
    "contour": mountain_patterns.contour,
    "trails": mountain_patterns.trails,
}


class PlanOptions(TypedDict, total=False):
    """Keywords of `plan_paths`, for those who hand them on."""

    no_fly: GivenZones
    within: Polygons
    conventions: str
    objective: str
    effort: float
    heading_deg: float | None


def plan_paths(
    scenario: Scenario,
    planner: Planner,
    mission: Mission | None = None,
    seed: int = 0,
    *,
    no_fly: GivenZones = None,
    within: Polygons = None,
    after: Paths | None = None,
    conventions: str = "exact",
    objective: str = "probability",
    effort: float = 1.0,
    heading_deg: float | None = None,
    preview: Callable[[gpd.GeoDataFrame], None] | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> gpd.GeoDataFrame:
    """The public function of this name, once its files are read."""
    settings = PlannerSettings(conventions=conventions, objective=objective, effort=effort, heading_deg=heading_deg)
    if not callable(planner):
        check_choice(planner, planner_names(), "planner", "planner")
    name = name_of(planner)
    SEED.check(seed)
    given = with_usual_aircraft(mission or Mission(), [planner], conventions)
    mission = Team.of(given)
    check_drones(mission)
    scenario = area_to_plan_in(scenario, planner, mission, has_polygon=within is not None)
    if scenario.ipp_is_assumed and not mission.launches:
        feedback.warn(f"The raster records no IPP, so the drones start at its centre, {scenario.ipp}. Give the IPP.")
    feedback.progress(0)
    with blaming("after"):
        drawn = {} if after is None else _drawn_lines(after, scenario, mission, feedback)
    starts = {at: xy[0] for at, xy in drawn.items()}
    once = feedback.without_repeats()
    if conventions == "exact":
        searched, airspace = constrain(scenario, mission, no_fly, within, starts, once)
    else:
        refuse_constraints(mission, has_others=no_fly is not None or within is not None or bool(drawn))
        searched, airspace = scenario, Airspace(launches=launch_points(scenario, mission))
    problem = PlanningProblem(
        scenario=searched,
        scored_on=scenario,
        mission=mission,
        airspace=airspace,
        trails=Trails(scenario),
        begun=[drawn.get(at, launch[np.newaxis]) for at, launch in enumerate(airspace.launches)],
        settings=settings,
        seed=seed,
        feedback=feedback,
    )
    if mission.auto_altitude:
        problem = with_best_altitudes(problem)
        problem = _with_zones_at_its_heights(problem, starts, once)
    for drone in problem.drones:
        drone.check_ceiling(scenario.landscape)
    for at, xy in drawn.items():
        _check_drawn_line(xy, problem.budgets[at], problem)

    def show(routes: Routes) -> None:
        if preview is not None:
            preview(_layer(problem.plan_of(routes), name, conventions))

    plan = problem.plan_of(_team_routes(problem, planner, show if preview and planner == "optimised" else None))
    feedback.info(describe_basis(plan.drones, scenario.origin.model))
    report_budget(given, plan.flights, feedback)
    report_aircraft(plan, scenario.landscape, feedback)
    report_sensors(plan, scenario.landscape, feedback)
    paths = _layer(plan, name, conventions)
    feedback.progress(1)
    if idle := (paths.groupby("drone")["length_km"].sum() == 0).sum():
        feedback.warn(f"The planner {name} leaves {idle} of {mission.drones} drones nothing to fly in this area.")
    return paths


def with_usual_aircraft(mission: Mission, planners: Iterable[Planner], conventions: str) -> Mission:
    """Return the mission with the paper's drone if it names none, and the conventions or a planner are the paper's."""
    is_the_papers = conventions == "published" or any(map(is_written_for_sarenv, planners))
    return mission.or_ideal() if is_the_papers else mission


def describe_paths(paths: gpd.GeoDataFrame) -> str:
    """What a pilot wants to know of a plan, as a line for a log."""
    length_km = max(paths["length_km"].sum(), 1e-9)
    return (
        f"{len(paths)} paths, {length_km:,.2f} km in all, with {paths['turns'].sum() / length_km:.1f} turns and "
        f"{paths['waypoints'].sum() / length_km:.1f} waypoints per km; conventions {paths['conventions'].iloc[0]}"
    )


def area_to_plan_in(scenario: Scenario, planner: Planner, team: Team, has_polygon: bool) -> Scenario:
    """Return the part of the map that a planner searches.

    A size or a polygon that the user chose counts. Otherwise the patterns, which would spread too thinly over a
    larger area, keep to the medium ring. The planner optimised needs no ring if it has an aircraft or a camera.
    """
    if scenario.size is not None or has_polygon or scenario.boundary is not None or scenario.profile is None:
        return scenario
    is_equipped = team.has_aircraft or team.camera is not None or team.auto_altitude
    if planner == "optimised" and is_equipped:
        return scenario
    return scenario.within_radius(radius_holding(scenario.parts, "medium"))


def _layer(plan: Plan, planner: str, conventions: str) -> gpd.GeoDataFrame:
    paths = sortie_layer(plan)
    paths.insert(2, "planner", planner)
    paths.insert(3, "conventions", conventions)
    return paths


def _team_routes(team: PlanningProblem, planner: Planner, show: Callable[[Routes], None] | None) -> Routes:
    """Each aircraft is planned for by itself, in an area of its own. `show` is given the plans on the way."""
    if not team.mission.has_aircraft:
        if show:
            show(first_plan(team))
        return _routes(team, planner)

    alone = one_for_each(team.in_reach() if planner == "optimised" else team)
    problems = {place: problem for place, problem in enumerate(alone) if problem is not None}
    routes = [[budget.within(xy, team.airspace.way)[0]] for budget, xy in zip(team.budgets, team.begun, strict=True)]
    if show:
        for place, problem in problems.items():
            [routes[place]] = first_plan(problem)
    feedback = team.feedback.without_repeats()
    for place, problem in problems.items():
        if show:
            show(routes)
        step = feedback.part(place / team.mission.drones, (place + 1) / team.mission.drones)
        [routes[place]] = _routes(replace(problem, feedback=step), planner)
    return routes


def _routes(problem: PlanningProblem, planner: Planner) -> Routes:
    if callable(planner) or is_own_planner(planner):
        return problem.as_sorties(run_own_planner(planner, problem))
    if planner == "optimised":
        return optimise(problem, list(_ROUTE_PLANNERS.values()))
    return problem.as_sorties(_ROUTE_PLANNERS[planner](problem))


def check_drones(mission: Team) -> None:
    """Refuse a team with a drone that cannot be planned for."""
    mission.check_team(mission.drones)
    if not mission.has_aircraft and isinstance(mission.battery_min, tuple):
        raise InputError("Drones can have different batteries only with a real aircraft. Name one.", "aircraft")
    for place in range(mission.drones):
        drone = Resource.of(mission, place)
        for error in drone.impossibilities():
            raise error
        if drone.aircraft is not None and math.isinf(drone.battery_s):
            raise InputError(
                f"The time that a battery of the aircraft {drone.aircraft} lasts is not known. Give it in minutes.",
                "battery_min",
            )
        if drone.up_and_down_s >= drone.battery_s:
            raise InputError(
                f"Take-off and landing alone take {drone.up_and_down_s / 60:,.1f} minutes, and the battery less the "
                f"reserve lasts {drone.battery_s / 60:,.1f}. Check the battery's time, the reserve and the altitude.",
                "battery_min",
            )


def refuse_constraints(mission: Team, has_others: bool) -> None:
    if mission.has_aircraft:
        raise InputError(_PUBLISHED_AIRCRAFT, "conventions")
    if has_others or mission.launches or mission.return_to_launch or mission.sorties > 1:
        raise InputError(
            "The published conventions know no launch points, sorties, returns or zones. Use exact.",
            "conventions",
        )


def _with_zones_at_its_heights(
    problem: PlanningProblem, starts: dict[int, Floats], feedback: Feedback
) -> PlanningProblem:
    """Return the problem with the zones that bind at the altitudes that were chosen for it."""
    if (zones := problem.airspace.all_zones) is None:
        return problem
    _, airspace = constrain(problem.scenario, problem.mission, zones, None, starts, feedback, problem.drones)
    return replace(problem, airspace=airspace)


def _drawn_lines(paths: Paths, scenario: Scenario, mission: Team, feedback: Feedback) -> dict[int, Floats]:
    """By the index of the drone: the one of that number, or else in their order."""
    drones = plan_from_layer(paths, scenario.landscape, mission.alone(0), feedback).by_drone
    if len(drones) > mission.drones:
        raise InputError(f"There are {len(drones)} lines, and the number of drones is {mission.drones}. Raise it.")
    if any(len(flights) > 1 for flights in drones.values()):
        raise InputError("A drone has several lines or parts. Give one unbroken line for each drone.")
    are_numbered = set(drones) <= {str(at + 1) for at in range(mission.drones)}
    places = [int(name) - 1 for name in drones] if are_numbered else range(len(drones))
    return {at: flights[0].xy for at, flights in zip(places, drones.values(), strict=True)}


def _check_drawn_line(xy: Floats, budget: Budget, problem: PlanningProblem) -> None:
    airspace, drone = problem.airspace, budget.resource
    if not airspace.anywhere.allows(xy[:-1], xy[1:]).all():
        raise InputError(f"The line of drone {drone.name} enters a no-fly zone or its margin. Move it out.", "after")
    comes_home = problem.mission.return_to_launch or problem.mission.sorties > 1
    _, flown_m = budget.within(xy, airspace.way if comes_home else None)
    if (cut_m := distances_along(xy)[-1] - flown_m) > 0.01:
        problem.feedback.warn(
            f"The line of drone {drone.name} does not keep the budget, with any way home, so its last "
            f"{cut_m / 1000:,.2f} km are cut off."
        )
