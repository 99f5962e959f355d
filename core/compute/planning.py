"""Running a planner by name, and holding its lines to the mission."""

from __future__ import annotations

import math

import geopandas as gpd
import numpy as np
import shapely

from ..values.checks import check_choice, check_seed
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from ..values.mission import Mission
from ..values.planners import planner_names
from ..values.vocabulary import CONVENTIONS
from .arrays import Floats
from .planners import patterns, walks
from .planners.job import Job
from .planners.lines import cut_at
from .planners.own import run_own_planner
from .scenario import Scenario

_PLANNERS = {
    "spiral": patterns.spiral,
    "concentric": patterns.concentric,
    "pizza": patterns.pizza,
    "greedy": walks.greedy,
    "random": walks.random_walk,
}
# Coordinates in the millions round by nanometres at each vertex; this keeps the sum inside the budget.
_BUDGET_MARGIN_M = 1e-6


def plan_paths(
    scenario: Scenario,
    planner: str,
    mission: Mission | None = None,
    seed: int = 0,
    *,
    conventions: str = "exact",
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> gpd.GeoDataFrame:
    """One line per drone, in the scenario's CRS. Each ends within the budget.

    Each starts at the IPP, except that with the conventions `published` a drone appears where its planner starts it.
    """
    mission = mission or Mission()
    check_choice(planner, planner_names(), "planner", "planner")
    check_choice(conventions, CONVENTIONS, "conventions", "conventions")
    check_seed(seed)
    if scenario.ipp_is_assumed:
        feedback.warn(f"The raster records no IPP, so the drones start at its centre, {scenario.ipp}. Give the IPP.")
    feedback.progress(0)
    job = Job(
        scenario=scenario,
        mission=mission,
        rng=np.random.default_rng(seed),
        feedback=feedback,
        published=conventions == "published",
    )
    routes = _PLANNERS[planner](job) if planner in _PLANNERS else run_own_planner(planner, job)
    if not job.published:
        routes = [_from(scenario.ipp_xy, route) for route in routes]
    feedback.progress(1)
    budget_m = max(mission.budget_m - _BUDGET_MARGIN_M, 0)
    lines = [shapely.linestrings(cut_at(route, budget_m)) for route in routes]
    length_m = shapely.length(lines)
    columns = {
        "drone": np.arange(1, len(lines) + 1),
        "planner": planner,
        "conventions": conventions,
        "length_km": length_m / 1000,
        "flight_min": length_m / mission.speed_mps / 60,
        "altitude_m": float(mission.altitude_m),
        "fov_deg": float(mission.fov_deg),
        "speed_mps": float(mission.speed_mps),
    }
    return gpd.GeoDataFrame(columns, geometry=lines, crs=scenario.crs)


def _from(start: tuple[float, float], route: Floats) -> Floats:
    """`route` with the way to it."""
    return route if math.dist(start, route[0]) < 1e-6 else np.concatenate([[start], route])
