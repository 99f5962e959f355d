"""Run a user's planner, and check what it returns."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from ..flight.mission import Mission
from ..geo.arrays import Floats
from ..geo.projection import reproject
from ..values.errors import CancelledError, PlannerError, described
from ..values.limits import MAX_VERTICES
from ..values.planners import OwnPlanner, Planner, is_own_planner, name_of, own_planner
from .problem import PlanningProblem
from .sarenv_planners import SarenvPlanner, names_their_keywords, takes_only_keywords

_FARTHEST_RADII = 10


def run_own_planner(planner: Planner, problem: PlanningProblem) -> list[Floats]:
    """Run a user's planner, and return the vertices of each line that it gives."""
    name = name_of(planner)
    function = own_planner(planner)
    try:
        result = _called(function, problem)
        lines = _as_lines(result, problem)  # a generator runs the user's code only here
    except CancelledError:
        raise
    except (Exception, SystemExit) as error:
        raise PlannerError(f"The planner “{name}” failed: {described(error)}.") from error
    if not 1 <= len(lines) <= len(problem.team):
        raise PlannerError(
            f"The planner “{name}” gave {len(lines)} lines for {len(problem.team)} drones. "
            "It must return a list with a line for each."
        )
    return [_vertices(name, line, problem) for line in lines]


def is_written_for_sarenv(planner: Planner) -> bool:
    """Return whether this is a planner for the SAREnv authors' library, which is known by its parameters."""
    if not callable(planner) and not is_own_planner(planner):
        return False
    function = own_planner(planner)
    return isinstance(function, SarenvPlanner) or names_their_keywords(function) or takes_only_keywords(function)


def _called(function: OwnPlanner, problem: PlanningProblem) -> Any:
    """Return what a planner gives. Its mission has every number filled in, a disc's POD too."""
    mission = _filled_mission(problem)
    if not isinstance(function, SarenvPlanner) and is_written_for_sarenv(function):
        function = SarenvPlanner(function)
    if isinstance(function, SarenvPlanner):
        lines = _as_lines(function(problem.scenario, mission, problem.rng, problem.published), problem)
        # Their planners give an empty line to a drone that has nothing to fly.
        return [
            problem.prefixes[index % len(problem.prefixes)][-1:] if getattr(line, "is_empty", False) else line
            for index, line in enumerate(lines)
        ]
    if mission.camera is None and mission.pod is None:
        mission = replace(mission, pod=1.0)
    return function(problem.scenario, mission, problem.rng)


def _filled_mission(problem: PlanningProblem) -> Mission:
    """Return the mission with its defaults and the chosen altitudes. A setting that all rows share is also its own."""
    mission = problem.mission.with_defaults()
    changes: dict[str, Any] = {}
    if mission.team is not None:
        first, *others = map(mission.row_of, range(mission.drones))
        changes = {name: value for name, value in first.items() if all(row.get(name) == value for row in others)}
        changes |= {"sorties": problem.lead.sorties, "turnaround_s": problem.lead.turnaround_s}
    if mission.auto_altitude:
        changes |= {"auto_altitude": False, "altitude_m": min(each.altitude_m for each in problem.team)}
        if mission.team is not None:
            pairs = zip(mission.team, problem.team, strict=True)
            changes["team"] = [
                row if each.is_on_foot else {**row, "altitude_m": each.altitude_m} for row, each in pairs
            ]
    return replace(mission, **changes)


def _as_lines(result: Any, problem: PlanningProblem) -> list[Any]:
    """Return the items of a planner's result, not yet checked. A layer that has a CRS is put into the scenario's."""
    if result is None:
        return []
    if isinstance(result, gpd.GeoDataFrame | gpd.GeoSeries):
        frame = gpd.GeoDataFrame(geometry=result.geometry)
        if frame.crs is not None:
            frame = reproject(frame, problem.scenario.crs)
        return list(frame.geometry)
    if isinstance(result, shapely.Geometry):
        return list(shapely.get_parts(result))
    is_one_line = isinstance(result, np.ndarray) and result.ndim == 2
    return [result] if is_one_line else list(result)


def _vertices(name: str, line: Any, problem: PlanningProblem) -> Floats:
    """Return the x and y of a line, with at least two vertices. What is no line, or far from the map, is refused."""
    try:
        vertices = np.asarray(line.coords if isinstance(line, shapely.LineString) else line, dtype=float)
    except (TypeError, ValueError):
        vertices = np.zeros(0)
    has_rows_of_points = vertices.ndim == 2 and vertices.shape[1] in (2, 3)
    if not has_rows_of_points or not 1 <= len(vertices) <= MAX_VERTICES or not np.isfinite(vertices).all():
        raise PlannerError(
            f"The planner “{name}” gave something that is not a line. Each must be a LineString, or a sequence of "
            "finite x and y."
        )
    xy = vertices[:, :2]
    gap_m = np.hypot(*(xy - problem.scenario.ipp_xy).T).min()
    if gap_m > _FARTHEST_RADII * problem.scenario.radius_m:
        raise PlannerError(
            f"The planner “{name}” gave a line {gap_m / 1000:,.0f} km from the IPP. Its coordinates must be metres "
            "in scenario.crs, like scenario.ipp_xy."
        )
    return xy[[0, 0]] if len(xy) == 1 else xy
