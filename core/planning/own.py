"""Running a user's planner, and checking what it returns."""

from __future__ import annotations

from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from ..geo.arrays import Floats
from ..geo.projection import reproject
from ..values.errors import CancelledError, PlannerError, described
from ..values.limits import MAX_VERTICES
from ..values.planners import own_planner
from .problem import PlanningProblem

_FARTHEST_RADII = 10


def run_own_planner(name: str, problem: PlanningProblem) -> list[Floats]:
    """The planner's lines as arrays."""
    planner = own_planner(name)
    try:
        result = planner(problem.scenario, problem.mission, problem.rng)
        if isinstance(result, gpd.GeoDataFrame | gpd.GeoSeries):
            frame = gpd.GeoDataFrame(geometry=result.geometry)
            result = (frame if frame.crs is None else reproject(frame, problem.scenario.crs)).geometry
        lines = (
            None
            if result is None
            else list(shapely.get_parts(result) if isinstance(result, shapely.Geometry) else result)
        )
    except CancelledError:
        raise
    except (Exception, SystemExit) as error:
        raise PlannerError(f"The planner “{name}” failed: {described(error)}.") from error
    if not lines or len(lines) > problem.mission.drones:
        raise PlannerError(
            f"The planner “{name}” gave {len(lines or ())} lines for {problem.mission.drones} drones. "
            "It must return a list with a line for each."
        )
    return [_vertices(name, line, problem) for line in lines]


def _vertices(name: str, line: Any, problem: PlanningProblem) -> Floats:
    try:
        xy = np.asarray(line.coords if isinstance(line, shapely.LineString) else line, dtype=float)
    except (TypeError, ValueError):
        xy = np.zeros(0)
    if xy.ndim != 2 or xy.shape[1] not in (2, 3) or not 1 <= len(xy) <= MAX_VERTICES or not np.isfinite(xy).all():
        raise PlannerError(
            f"The planner “{name}” gave something that is not a line. Each must be a LineString, or a sequence of "
            "finite x and y."
        )
    if (
        gap_m := np.hypot(*(xy[:, :2] - problem.scenario.ipp_xy).T).min()
    ) > _FARTHEST_RADII * problem.scenario.radius_m:
        raise PlannerError(
            f"The planner “{name}” gave a line {gap_m / 1000:,.0f} km from the IPP. Its coordinates must be metres "
            "in scenario.crs, like scenario.ipp_xy."
        )
    return xy[[0, 0], :2] if len(xy) == 1 else xy[:, :2]
