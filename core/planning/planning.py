"""Running a planner by name, and holding its lines to the mission."""

from __future__ import annotations

from typing import TypedDict

import geopandas as gpd
import numpy as np
import shapely

from ..flight.airspace import Airspace, constrain, launch_points
from ..flight.mission import Mission, PlannerSettings
from ..flight.plan_from_layer import Paths, as_flights, count_turns
from ..flight.sorties import within_budget
from ..geo.arrays import Floats, distances_along
from ..geo.polygons import Polygons
from ..probability.scenario import Scenario
from ..values.checks import check_choice, check_kind, check_seed
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from ..values.planners import planner_names
from . import patterns, walks
from . import team_patterns as sweeps
from .optimised.search import optimise
from .own import run_own_planner
from .problem import Job, Plan

_ROUTE_PLANNERS = {
    "spiral": patterns.spiral,
    "concentric": patterns.concentric,
    "pizza": patterns.pizza,
    "greedy": walks.greedy,
    "random": walks.random_walk,
    "lawnmower": sweeps.lawnmower,
    "square": sweeps.square,
}


class PlanOptions(TypedDict, total=False):
    """Keywords of `plan_paths`, for those who hand them on."""

    no_fly: Polygons
    within: Polygons
    conventions: str
    objective: str
    effort: float
    heading_deg: float | None


def plan_paths(
    scenario: Scenario,
    planner: str,
    mission: Mission | None = None,
    seed: int = 0,
    *,
    no_fly: Polygons = None,
    within: Polygons = None,
    after: Paths | None = None,
    conventions: str = "exact",
    objective: str = "probability",
    effort: float = 1.0,
    heading_deg: float | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> gpd.GeoDataFrame:
    """A line per drone and sortie, in the scenario's CRS. Each starts at its launch point and keeps the budget.

    No line enters `no_fly`, and the search stays in `within`: GeoDataFrames in any CRS, shapely polygons in the
    scenario's, or a list of those.
    `after` has lines that drones fly first, one each; the plan goes on from their ends with what is left of
    the budget. `objective` and `effort` are for the planner optimised; `heading_deg` for lawnmower and square.
    """
    mission = Mission() if mission is None else mission
    check_kind(scenario, Scenario, "scenario", "Open it with load_scenario.")
    check_kind(mission, Mission, "mission", "Make one, as in Mission(drones=2).")
    settings = PlannerSettings(conventions=conventions, objective=objective, effort=effort, heading_deg=heading_deg)
    check_choice(planner, planner_names(), "planner", "planner")
    check_seed(seed)
    if scenario.ipp_is_assumed and not mission.launches:
        feedback.warn(f"The raster records no IPP, so the drones start at its centre, {scenario.ipp}. Give the IPP.")
    feedback.progress(0)
    with blaming("after"):
        drawn = {} if after is None else _drawn_lines(after, scenario, mission, feedback)
    if conventions == "exact":
        searched, airspace = constrain(
            scenario, mission, no_fly, within, {at: xy[0] for at, xy in drawn.items()}, feedback
        )
    elif (
        no_fly is None
        and within is None
        and not drawn
        and not (mission.launches or mission.return_to_launch or mission.sorties > 1)
    ):
        searched, airspace = scenario, Airspace(launches=launch_points(scenario, mission))
    else:
        raise InputError(
            "The published conventions know no launch points, sorties, returns or zones. Use exact.", "conventions"
        )
    for at, xy in drawn.items():
        if not airspace.anywhere.allows(xy[:-1], xy[1:]).all():
            raise InputError(f"The line of drone {at + 1} enters a no-fly zone or its margin. Move it out.", "after")
        flown_m = within_budget(xy, mission.budget_m, airspace, mission.return_to_launch or mission.sorties > 1)[1]
        if (cut_m := distances_along(xy)[-1] - flown_m) > 0.01:
            feedback.warn(
                f"The line of drone {at + 1} does not keep the budget, with any way home, so its last "
                f"{cut_m / 1000:,.2f} km are cut off."
            )

    begun = [drawn.get(at, launch[np.newaxis]) for at, launch in enumerate(airspace.launches)]
    job = Job(
        scenario=searched,
        scored_on=scenario,
        mission=mission,
        airspace=airspace,
        begun=begun,
        settings=settings,
        seed=seed,
        feedback=feedback,
    )
    if planner == "optimised":
        plan = optimise(job, list(_ROUTE_PLANNERS.values()))
    else:
        plan = job.fly(_ROUTE_PLANNERS[planner](job) if planner in _ROUTE_PLANNERS else run_own_planner(planner, job))
    feedback.progress(1)
    paths = _as_layer(plan, planner, job)
    if idle := (paths.groupby("drone")["length_km"].sum() == 0).sum():
        feedback.warn(f"The planner {planner} leaves {idle} of {mission.drones} drones nothing to fly in this area.")
    return paths


def describe_paths(paths: gpd.GeoDataFrame) -> str:
    """What a pilot wants to know of a plan, as a line for a log."""
    length_km = max(paths["length_km"].sum(), 1e-9)
    return (
        f"{len(paths)} paths, {length_km:,.2f} km in all, with {paths['turns'].sum() / length_km:.1f} turns and "
        f"{paths['waypoints'].sum() / length_km:.1f} waypoints per km; conventions {paths['conventions'].iloc[0]}"
    )


def _drawn_lines(paths: Paths, scenario: Scenario, mission: Mission, feedback: Feedback) -> dict[int, Floats]:
    """By the index of the drone: the one of that number, or else in their order."""
    flights = as_flights(paths, scenario.crs, mission, None, feedback)
    if len(flights) > mission.drones:
        raise InputError(f"There are {len(flights)} lines, and the number of drones is {mission.drones}. Raise it.")
    if any(len(flight.tracks) > 1 for flight in flights):
        raise InputError("A drone has several lines or parts. Give one unbroken line for each drone.")
    numbered = {flight.drone for flight in flights} <= {str(at + 1) for at in range(mission.drones)}
    return {int(flight.drone) - 1 if numbered else at: flight.tracks[0].xy for at, flight in enumerate(flights)}


def _as_layer(plan: Plan, planner: str, job: Job) -> gpd.GeoDataFrame:
    mission, routes = job.mission, [xy for sorties in plan for xy in sorties]
    lines = [shapely.linestrings(xy) for xy in routes]
    length_km, turns, waypoints = (
        shapely.length(lines) / 1000,
        np.array([count_turns(xy) for xy in routes]),
        np.array([len(xy) for xy in routes]),
    )
    flight_min = length_km * 1000 / mission.speed_mps / 60
    sortie = np.concatenate([np.arange(len(sorties)) for sorties in plan])
    elapsed_min = np.concatenate([[0], np.cumsum(flight_min + mission.turnaround_s / 60)[:-1]])
    columns = {
        "drone": np.cumsum(sortie == 0),
        "sortie": sortie + 1,
        "planner": planner,
        "conventions": job.settings.conventions,
        "length_km": length_km,
        "start_min": elapsed_min - elapsed_min[np.arange(len(sortie)) - sortie],
        "flight_min": flight_min,
        "waypoints": waypoints,
        "turns": turns,
        "altitude_m": float(mission.altitude_m),
        "fov_deg": float(mission.fov_deg),
        "speed_mps": float(mission.speed_mps),
        "margin_m": np.nan if job.airspace.free is None else float(mission.no_fly_margin_m),
    }
    return gpd.GeoDataFrame(columns, geometry=lines, crs=job.scenario.crs)
