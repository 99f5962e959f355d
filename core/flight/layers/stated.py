"""Add what the user states of flights whose files do not say it: the take-off point, the pitch, and level ground."""

from __future__ import annotations

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import shapely

from ...geo.arrays import Floats
from ...geo.positions import parse_position
from ...geo.projection import GEOD, WGS84, reproject
from ...values.errors import InputError, blaming
from ...values.feedback import Feedback
from ...values.parameters.flights import GIMBAL_PITCH_DEG
from ...values.position import Position, is_auto, text_or_position
from .plan_fields import LAUNCH, LEVEL, cells_of, numbers_of
from .recorded_sights import logged_rows, route_rows

_FARTHEST_TAKE_OFF_M = 50_000
_SAME_TAKE_OFF_M = 30.0
_ON_THE_PLAN_M = 10.0  # well under the spacing of tracks, or any flight over a pattern would follow it
_MATCHING_SHARE = 0.8
_CLEARLY_BETTER = 0.1
_MOST_SAMPLES = 200


def with_stated(
    paths: gpd.GeoDataFrame,
    feedback: Feedback,
    *,
    launch: object = None,
    plan: gpd.GeoDataFrame | None = None,
    gimbal_pitch_deg: float | None = None,
    level_ground: bool = False,
) -> gpd.GeoDataFrame:
    """Return the paths with these values in the fields of their logs and mission files.

    A `launch` point overrules a file's own. The `plan` and the pitch count only where a file has none.
    """
    if launch is not None and not is_auto(launch):
        with blaming("launch"):
            place = text_or_position(launch)
            paths = with_launches(
                paths, [parse_position(place, feedback) if isinstance(place, str) else place], feedback
            )
    if plan is not None:
        with blaming("plan"):
            paths = _with_launches_of_plan(paths, plan, feedback)
    if gimbal_pitch_deg is not None:
        paths = _with_pitch(paths, gimbal_pitch_deg, feedback)
    return paths.assign(**{LEVEL: 1}) if level_ground else paths


def with_launches(paths: gpd.GeoDataFrame, launches: Sequence[Position], feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the paths with one take-off point for all their logs and mission files, or one for each feature."""
    rows = _rows_from_files(paths)
    if not rows or (len(set(launches)) != 1 and len(launches) != len(paths)):
        return paths
    homes = _homes(paths)
    lines = reproject(paths, WGS84).geometry.to_numpy()
    for row in rows:
        launch = launches[row % len(launches)]
        given = np.array([launch.lon, launch.lat])
        if (away_m := _apart_m(given, shapely.get_coordinates(lines[row])[0])) > _FARTHEST_TAKE_OFF_M:
            raise InputError(
                f"The launch point {launch} is {away_m / 1000:,.0f} km from path {row + 1}. Check it, and the order of "
                "latitude and longitude.",
                "launch",
            )
        if (away_m := _apart_m(given, homes[row])) > _SAME_TAKE_OFF_M:
            feedback.warn(f"Path {row + 1} records a take-off point {away_m:,.0f} m from the given one, which is used.")
        homes[row] = given
    return paths.assign(home_lon=homes[:, 0], home_lat=homes[:, 1])


def _with_launches_of_plan(paths: gpd.GeoDataFrame, plan: gpd.GeoDataFrame, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the paths, in which a flight without a take-off point has that of the plan's line that it follows."""
    homes = _homes(paths)
    rows = [row for row in _rows_from_files(paths) if np.isnan(homes[row]).any()]
    plan = plan[shapely.get_num_coordinates(plan.geometry.to_numpy()) > 0]
    if not rows or plan.empty:
        return paths
    plan = reproject(plan, WGS84)
    recorded = np.column_stack([numbers_of(plan, field) for field in LAUNCH])
    launches = np.where(np.isfinite(recorded), recorded, [shapely.get_coordinates(line)[0] for line in plan.geometry])
    crs = plan.estimate_utm_crs().to_string()
    planned, flown = (reproject(layer, crs).geometry.to_numpy() for layer in (plan, paths))
    for row in rows:
        if (launch := _launch_of_match(flown[row], planned, launches)) is not None:
            homes[row] = launch
            feedback.info(f"Path {row + 1} follows the plan, so it is taken to start at the plan's launch point.")
    return paths.assign(home_lon=homes[:, 0], home_lat=homes[:, 1])


def _launch_of_match(flown: shapely.Geometry, planned: Floats, launches: Floats) -> Floats | None:
    """Return the launch point of the line that a flight follows, unless it follows one from elsewhere as well."""
    xy = shapely.get_coordinates(flown)
    points = shapely.points(xy[:: len(xy) // _MOST_SAMPLES + 1])
    shares = np.array([shapely.dwithin(line, points, _ON_THE_PLAN_M).mean() for line in planned])
    best: Floats = launches[shares.argmax()]
    rivals = launches[shares > shares.max() - _CLEARLY_BETTER]
    is_clear = all(_apart_m(best, rival) <= _SAME_TAKE_OFF_M for rival in rivals)
    return best if shares.max() >= _MATCHING_SHARE and is_clear else None


def _with_pitch(paths: gpd.GeoDataFrame, pitch_deg: float, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the paths with this pitch in each log and mission file that has none."""
    GIMBAL_PITCH_DEG.check(pitch_deg)
    cells = cells_of(paths, "pitch_deg")
    rows = {row for row in _rows_from_files(paths) if cells[row] is None}
    if not rows:
        feedback.warn("The given pitch is not used: it holds only for logs and mission files that record none.")
    return paths.assign(pitch_deg=[f"{pitch_deg:g}" if row in rows else cell for row, cell in enumerate(cells)])


def _rows_from_files(paths: gpd.GeoDataFrame) -> list[int]:
    """Return the rows that are logs or mission files, and have a line."""
    has_line = shapely.get_num_coordinates(paths.geometry.to_numpy()) > 0
    return [int(row) for row in np.flatnonzero(np.logical_or(logged_rows(paths), route_rows(paths)) & has_line)]


def _homes(paths: gpd.GeoDataFrame) -> Floats:
    return np.column_stack([numbers_of(paths, "home_lon"), numbers_of(paths, "home_lat")])


def _apart_m(one: Floats, other: Floats) -> float:
    """Return the distance between two pairs of longitude and latitude, which is NaN if one is not known."""
    return float(GEOD.inv(*one.tolist(), *other.tolist())[2])
