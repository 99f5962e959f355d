"""The time missing says how far the person can have come, and how much probability lies beyond that."""

from __future__ import annotations

from dataclasses import replace

import geopandas as gpd
import numpy as np
import shapely

from ..geo.grid import Grid
from ..landscape.landscape import Landscape
from ..landscape.walking import FASTEST_M_PER_H, walkable_area
from ..values.feedback import Feedback
from .parts import Part
from .scenario import Scenario

_MOST_CELLS_PER_RADIUS = 250
_FINEST_CELL_M = 10.0


def with_reach(scenario: Scenario, shapes: gpd.GeoDataFrame, feedback: Feedback) -> Scenario:
    """Return the scenario with its `reach` if the time missing is known, and cut there if the case asks for that."""
    hours = scenario.case.hours_missing
    if hours is None:
        return scenario
    whole = _walkable(scenario, shapes.to_crs(scenario.crs), hours)
    shapely.prepare(whole)
    is_within = shapely.intersects_xy(whole, *scenario.grid.centre_axes())
    is_within.ravel()[scenario.grid.cells_at(np.array([scenario.ipp_xy]))] = True
    beyond_on_map = float(scenario.probability[~is_within].sum())
    is_enclosed = scenario.search_area.covers(whole)
    beyond = beyond_on_map + (max(0.0, 1 - scenario.total) if is_enclosed else 0.0)

    ground = "over the terrain" if scenario.landscape.terrain else "on level ground, since there is no elevation"
    if is_enclosed:
        finding = f"{beyond:.1%} of the probability lies beyond that, {beyond_on_map:.1%} of it on the map"
    else:
        finding = f"They can have left the map. On it, {beyond:.1%} of the probability lies beyond their reach"
    feedback.info(
        f"In {hours:g} h the person can have reached {whole.intersection(scenario.search_area).area / 1e6:,.1f} km² "
        f"of the map, {ground}. {finding}. This takes a fit adult who never rests, at Tobler's speed on roads and "
        "trails and at 0.6 of it elsewhere."
    )
    for part in scenario.parts:
        if part.hypothesis is not None and not whole.intersects(part.place):
            feedback.warn(f"The {part.name} lies farther than the person can have walked in {hours:g} h.")

    label = f"{hours:g} h on foot" if is_enclosed else f"{hours:g} h on foot reaches past the map's edge"
    columns = {"hours": [hours], "share_beyond": [beyond], "label": [label]}
    area = shapely.MultiPolygon([each for each in shapely.get_parts(whole & scenario.search_area) if each.area])
    scenario = replace(scenario, reach=gpd.GeoDataFrame(columns, geometry=[area], crs=scenario.crs))
    if not scenario.case.cut_at_reach:
        return scenario
    scenario = replace(scenario, probability=scenario.probability * is_within)
    feedback.info("The map is cut there. The rest counts as off the map.")
    return scenario


def _walkable(scenario: Scenario, shapes: gpd.GeoDataFrame, hours: float) -> shapely.Geometry:
    """Return the ground that can be reached on foot from the IPP and from the points of hypotheses.

    The cells grow with the reach, so that the work does not.
    """
    starts = [xy for part in scenario.parts if _is_start(part) for xy in _starts_of(part)] or [scenario.ipp_xy]
    farthest_start_m = np.hypot(*np.subtract(starts, scenario.ipp_xy).T).max()
    radius_m = min(farthest_start_m + FASTEST_M_PER_H * hours, scenario.radius_m)
    cell_m = max(radius_m / _MOST_CELLS_PER_RADIUS, _FINEST_CELL_M)
    grid = Grid.around(scenario.crs, scenario.ipp_xy, radius_m + 2 * cell_m, cell_m)
    landscape = Landscape(grid=grid, shapes=shapes, terrain=scenario.landscape.terrain)
    return walkable_area(landscape, np.array(starts), hours)


def _starts_of(part: Part) -> list[tuple[float, float]]:
    """Return a part's point and, if it has a radius, points all over that circle."""
    rings = [part.place.buffer(share * part.radius_m) for share in np.linspace(0.1, 1, 10)]
    return [part.xy, *((x, y) for x, y in shapely.get_coordinates(rings))]


def _is_start(part: Part) -> bool:
    """Return whether the person may have set out from a part. A clue is no start."""
    return part.is_point and not (part.hypothesis and part.hypothesis.is_clue)
