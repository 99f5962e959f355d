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
from .problem import Job

_FARTHEST_RADII = 10


def run_own_planner(name: str, job: Job) -> list[Floats]:
    """The planner's lines as arrays."""
    planner = own_planner(name)
    try:
        result = planner(job.scenario, job.mission, job.rng)
        if isinstance(result, gpd.GeoDataFrame | gpd.GeoSeries):
            frame = gpd.GeoDataFrame(geometry=result.geometry)
            result = (frame if frame.crs is None else reproject(frame, job.scenario.crs)).geometry
        lines = (
            None
            if result is None
            else list(shapely.get_parts(result) if isinstance(result, shapely.Geometry) else result)
        )
    except CancelledError:
        raise
    except (Exception, SystemExit) as error:
        raise PlannerError(f"The planner “{name}” failed: {described(error)}.") from error
    if not lines or len(lines) > job.mission.drones:
        raise PlannerError(
            f"The planner “{name}” gave {len(lines or ())} lines for {job.mission.drones} drones. "
            "It must return a list with a line for each."
        )
    return [_vertices(name, line, job) for line in lines]


def _vertices(name: str, line: Any, job: Job) -> Floats:
    try:
        xy = np.asarray(line.coords if isinstance(line, shapely.LineString) else line, dtype=float)
    except (TypeError, ValueError):
        xy = np.zeros(0)
    if xy.ndim != 2 or xy.shape[1] not in (2, 3) or not 1 <= len(xy) <= MAX_VERTICES or not np.isfinite(xy).all():
        raise PlannerError(
            f"The planner “{name}” gave something that is not a line. Each must be a LineString, or a sequence of "
            "finite x and y."
        )
    if (gap_m := np.hypot(*(xy[:, :2] - job.scenario.ipp_xy).T).min()) > _FARTHEST_RADII * job.scenario.radius_m:
        raise PlannerError(
            f"The planner “{name}” gave a line {gap_m / 1000:,.0f} km from the IPP. Its coordinates must be metres "
            "in scenario.crs, like scenario.ipp_xy."
        )
    return xy[[0, 0], :2] if len(xy) == 1 else xy[:, :2]
