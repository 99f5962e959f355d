"""Maps on matplotlib axes, in a scenario's metres."""

from __future__ import annotations

import math
from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from ..flight.plan import lines_of
from ..geo.arrays import simple_parts
from ..probability.scenario import Scenario
from ..scoring.score import Score
from .charts import INK, image
from .palette import PROBABILITY_COLOURS, line_colour, probability_stops

_MAX_DOTS = 2_000


def map_bounds(scenario: Scenario, scores: Sequence[Score]) -> tuple[float, float, float, float]:
    """A square that shows the plans, so that all maps of a report share one scale. Paths far off do not count."""
    area = scenario.search_area
    lines = shapely.GeometryCollection([lines_of(score.plan.flights) for score in scores])
    near_lines = lines.intersection(area.envelope.buffer(scenario.radius_m))
    west, south, east, north = shapely.total_bounds([near_lines, shapely.Point(scenario.ipp_xy)])
    extent_m = max(east - west, north - south)
    if extent_m > scenario.radius_m or extent_m == 0:
        west, south, east, north = shapely.total_bounds([area, shapely.box(west, south, east, north)])
    x = (west + east) / 2
    y = (south + north) / 2
    half_m = max(east - west, north - south) * 0.53
    return x - half_m, y - half_m, x + half_m, y + half_m


def plan_map(
    scenario: Scenario,
    score: Score,
    bounds: tuple[float, float, float, float],
    alt: str,
    no_fly: shapely.Geometry | None,
    within: shapely.Geometry | None,
) -> str:
    """The paths over the probability map, with the persons found and missed, north up."""
    figure = Figure(figsize=(4.4, 4.4))
    axes = figure.add_axes((0, 0, 1, 1))
    _draw_probability(axes, scenario)
    _draw_areas(axes, scenario, no_fly, within)
    for index, flights in enumerate(score.plan.by_drone.values()):
        for flight in flights:
            axes.plot(*flight.xy.T, color=line_colour(index), linewidth=0.8)
    if score.persons is not None:
        _draw_persons(axes, score.persons.iloc[:_MAX_DOTS])
    axes.scatter(*scenario.ipp_xy, s=130, marker="*", c="white", edgecolors=INK, linewidths=0.8, zorder=4)
    west, south, east, north = bounds
    axes.set(xlim=(west, east), ylim=(south, north))
    axes.set_axis_off()
    _scale_bar(axes, east - west)
    return image(figure, alt)


def _draw_probability(axes: Axes, scenario: Scenario) -> None:
    west, south, east, north = scenario.grid.bounds
    stops = probability_stops(scenario)
    axes.imshow(
        np.ma.masked_less_equal(scenario.probability, 0),
        extent=(west, east, south, north),
        cmap=LinearSegmentedColormap.from_list("probability", PROBABILITY_COLOURS),
        norm=LogNorm(stops[0], stops[-1], clip=True),
        alpha=0.7,
    )


def _draw_areas(
    axes: Axes, scenario: Scenario, no_fly: shapely.Geometry | None, within: shapely.Geometry | None
) -> None:
    """The search area and the polygon to search within as dashed outlines, and the no-fly zones hatched."""
    outlines, _ = simple_parts(np.array([scenario.search_area.boundary, shapely.boundary(within)]))
    for line in outlines:
        axes.plot(*line.xy, color=INK, linewidth=0.6, linestyle=(0, (4, 3)))
    zones, _ = simple_parts(np.array([no_fly]))
    for zone in zones:
        rings = [Path(shapely.get_coordinates(ring), closed=True) for ring in shapely.get_rings(zone.normalize())]
        axes.add_patch(PathPatch(Path.make_compound_path(*rings), fill=False, hatch="////", color=INK, linewidth=0.6))


def _draw_persons(axes: Axes, persons: gpd.GeoDataFrame) -> None:
    for status, fill, edge in (("missed", "white", INK), ("found", "#12b052", "white")):
        x, y = shapely.get_coordinates(persons.geometry[persons["status"] == status].to_numpy()).T
        axes.scatter(x, y, s=13, c=fill, edgecolors=edge, linewidths=0.5, zorder=3)


def _scale_bar(axes: Axes, width_m: float) -> None:
    """A bar of a round length, at most a sixth of the map's width."""
    decade = 10 ** math.floor(math.log10(width_m / 6))
    length_m = max(step * decade for step in (1, 2, 5) if step * decade <= width_m / 6)
    axes.plot([0.03, 0.03 + length_m / width_m], [0.03, 0.03], color=INK, linewidth=2, transform=axes.transAxes)
    label = f"{length_m / 1000:g} km" if length_m >= 1000 else f"{length_m:g} m"
    axes.text(0.03, 0.045, label, color=INK, fontsize=9, transform=axes.transAxes)
