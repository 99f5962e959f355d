"""Find the ground that exported routes follow: its coordinate system, its elevation and the launch point's height."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import geopandas as gpd
import numpy as np
import shapely

from ..files.folders.scenarios import with_known_coast
from ..files.rasters.elevation_sources import ElevationSource, crs_as_wkt, terrain_under
from ..flight.plan import Plan
from ..geo.arrays import Floats
from ..geo.grid import Grid
from ..geo.projection import require_crs, to_position, to_xy, utm_crs
from ..geo.raster import Raster
from ..landscape.landscape import SAME_TAKE_OFF_M, Landscape
from ..landscape.terrain import Terrain
from ..probability.scenario import Scenario
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.file_references import name_in, place_of
from ..values.limits import MAX_BUDGET_M
from ..values.vocabulary import DEFAULT_CELL_M
from .lines import Line
from .settings import ExportSettings

NEAR_ROUTES_M = 200.0
"""A hazard within this distance may bear on a route, or on its way around another."""
_LAUNCH_BELOW_M = 80.0  # the tallest trees
_LAUNCH_ABOVE_M = 40.0  # a roof, or a knoll that the cells smooth away


@dataclass(frozen=True, kw_only=True)
class GroundSource:
    """A ground source is the elevation that the user gave: `rasters` with their `unit` and `crs`, or a scenario."""

    scenario: Scenario | None
    rasters: tuple[str, ...]
    unit: str | None
    crs: str | None

    @property
    def scenario_terrain(self) -> Terrain | None:
        """Return the scenario's terrain, if it has one and no raster takes its place."""
        return None if self.scenario is None or self.rasters else self.scenario.landscape.terrain


def level_ground(paths: Plan | gpd.GeoDataFrame, source: GroundSource) -> Landscape:
    """Return a landscape without elevation, in the coordinate system that the export works in.

    That is the scenario's if its terrain is to be followed, and else a plan's own or the UTM zone of the first vertex.
    """
    corners = paths.starts if isinstance(paths, Plan) else shapely.get_coordinates(paths.geometry.to_numpy())
    if not len(corners):
        raise InputError("There are no lines to export. Draw or select at least one, or choose another layer.")
    if not isinstance(paths, Plan):
        require_crs(paths)

    if source.scenario is not None and source.scenario_terrain is not None:
        if isinstance(paths, Plan) and paths.crs != source.scenario.crs:
            raise InputError("The plan is in another coordinate system than the scenario. Give its own.", "scenario")
        return Landscape(grid=source.scenario.grid)
    if isinstance(paths, Plan):
        crs, centre = paths.crs, (corners[0, 0], corners[0, 1])
    else:
        start = to_position(corners[0, 0], corners[0, 1], paths.crs.to_wkt())
        crs = utm_crs(start)
        centre = to_xy(start, crs)
    return Landscape(grid=Grid.around(crs, centre, DEFAULT_CELL_M, DEFAULT_CELL_M))


def ground_flown(lines: Sequence[Line]) -> shapely.Geometry:
    """Return the ground that the routes and their straight ways home can be over."""
    return shapely.union_all([shapely.linestrings(line.xy).convex_hull for line in lines])


def _spans_near(level: Landscape, lines: Sequence[Line]) -> list[Floats]:
    """Return the two supports of each span that bears on the routes. Their ground gives the wire its height."""
    if level.hazards is None:
        return []
    spans = level.hazards.spans()
    reach_m = NEAR_ROUTES_M + level.hazards.counted["radius_m"].to_numpy().max(initial=0)
    return [shapely.get_coordinates(span) for span in spans[shapely.dwithin(spans, ground_flown(lines), reach_m)]]


def with_terrain(
    level: Landscape, source: GroundSource, plan: Plan, lines: Sequence[Line], feedback: Feedback
) -> Landscape:
    """Return the landscape with the elevation of the given raster, or else the scenario's, or else the plan's own."""
    routes = [line.xy for line in lines]
    if source.crs and not source.rasters:
        raise InputError("A CRS is given, but no elevation raster. Give one, or leave it out.", "elevation_crs")
    if source.scenario_terrain is not None:
        terrain = source.scenario_terrain.with_unit(source.unit)
        feedback.info(f"The elevation is the scenario's.{terrain.range_under(routes)}")
        terrain.warn_of_doubtful_fill(routes, feedback)
        return replace(level, terrain=terrain)
    if rasters := source.rasters or _recorded_elevation(plan):
        elevation = ElevationSource(rasters=rasters, unit=source.unit, crs=crs_as_wkt(source.crs))
        spots = () if source.scenario is None else source.scenario.origin.spot_heights
        terrain = terrain_under(routes, elevation, level.grid.crs, spots, feedback, _spans_near(level, lines))
        return replace(level, terrain=with_known_coast(terrain, source.scenario))
    return level


def with_launch_height(
    landscape: Landscape, settings: ExportSettings, lines: Sequence[Line], feedback: Feedback
) -> Landscape:
    """Return the landscape with any height that is given for the one point at which all the lines start.

    Ground that is stated to be level has that height everywhere.
    """
    if (height_m := settings.launch_height_m) is None:
        return landscape
    if landscape.terrain is None and settings.level_ground:
        feedback.info(f"The ground is taken to be level, at {height_m:,.0f} m above sea level.")
        return replace(landscape, terrain=_level_terrain(lines[0].xy[0], height_m, landscape.grid.crs))
    if landscape.terrain is None:
        raise InputError(
            "The launch point's height counts only with elevation, or on ground that is stated to be level. Give the "
            "one or the other, or leave it out.",
            "launch_height_m",
        )
    starts = np.array([line.xy[0] for line in lines])
    if np.hypot(*(starts - starts[0]).T).max() > SAME_TAKE_OFF_M:
        raise InputError(
            "One height is given, but the paths start at several launch points. Export those of each by themselves, "
            "or give one launch point.",
            "launch_height_m",
        )
    surface_m = landscape.terrain.heights_along(starts[:1])[0]
    heights = (
        f"The launch point is given as {height_m:,.0f} m above sea level, and the elevation has {surface_m:,.0f} m"
    )
    if not -_LAUNCH_BELOW_M <= height_m - surface_m <= _LAUNCH_ABOVE_M:
        raise InputError(
            f"{heights} there. Trees or a roof do not explain that. Give metres above sea level, not feet or a height "
            "above the ellipsoid, or leave it out.",
            "launch_height_m",
        )
    feedback.info(f"{heights} there. All heights count from the one that is given.")
    return replace(landscape, launch=(starts[0, 0], starts[0, 1], height_m))


def _level_terrain(centre: Floats, height_m: float, crs: str) -> Terrain:
    """Return dry land at one height, as far around a point as any route goes. A few wide cells give that exactly."""
    heights_m = np.full((3, 3), float(height_m))
    west, north = centre[0] - 1.5 * MAX_BUDGET_M, centre[1] + 1.5 * MAX_BUDGET_M
    raster = Raster(heights_m, (west, MAX_BUDGET_M, 0, north, 0, -MAX_BUDGET_M), crs, tags={}, unit="m")
    return Terrain(raster, heights_m, DEFAULT_CELL_M, crs, low_land=np.ones(heights_m.shape, bool))


def _recorded_elevation(plan: Plan) -> tuple[str, ...]:
    """Return the file of the terrain that the plan was made for, if it had any. One that is lost is refused."""
    if plan.elevation is None:
        return ()
    if place := place_of(plan.elevation):
        return (place,)
    raise InputError(
        f"The paths were planned over terrain whose file is not at hand, or has changed ({name_in(plan.elevation)}). "
        "Give their scenario, or an elevation raster.",
        "elevation",
    )
