"""Draw maps on matplotlib axes, in a scenario's metres."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import geopandas as gpd
import numpy as np
import pyproj
import shapely
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withTickedStroke

from ..flight.plan import Plan, lines_of
from ..geo.arrays import Bools, Geometries, simple_parts
from ..geo.grid import Grid
from ..geo.projection import to_xy
from ..landscape.hazards import LANDING_PLACES, PEAK, SUPPORT
from ..landscape.landmarks import landmarks_of
from ..probability.scenario import Scenario
from ..scoring.score import Score
from ..values.feedback import SILENT
from ..values.position import Position
from .charts import add_legend, image
from .palette import (
    CLASS_COLOURS,
    CLUE_COLOUR,
    HAZARD_COLOUR,
    INK,
    LANDING_COLOUR,
    LIFTS,
    PEAK_COLOUR,
    PROBABILITY_COLOURS,
    densities_in_words,
    drone_label,
    line_colour,
    line_colours,
    probability_stops,
)

MAX_DOTS = 2_000
LONGEST_LEGEND = 12
_LANDMARK_COLOURS = {"road": "#4a4a52", "linear": "#5b4432", "drainage": "#2f7fc9", "water": "#2f7fc9"}
# A sign is a marker, its size, and the colours of its face and its edge.
_MAST_SIGN = ("^", 5, "white", HAZARD_COLOUR)
_HAZARD_SIGNS = {
    "wind turbine": ("2", 9, HAZARD_COLOUR, HAZARD_COLOUR),
    "helipad": (r"$\mathsf{H}$", 5, LANDING_COLOUR, LANDING_COLOUR),
    "aerodrome": (r"$\mathsf{A}$", 5, LANDING_COLOUR, LANDING_COLOUR),
    PEAK: ("^", 3.5, PEAK_COLOUR, PEAK_COLOUR),
    SUPPORT: ("s", 1.8, HAZARD_COLOUR, HAZARD_COLOUR),
}


def map_bounds(scenario: Scenario, scores: Sequence[Score]) -> tuple[float, float, float, float]:
    """Return a square that shows the plans, so that all maps of a report share one scale. Far paths do not count."""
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
    colours: Mapping[object, str],
    alt: str,
    no_fly: shapely.Geometry | None,
    within: shapely.Geometry | None,
) -> str:
    """Return an HTML image of the paths in their drones' `colours` over the map, with the persons found and missed."""
    figure = Figure(figsize=(4.4, 4.4))
    axes = figure.add_axes((0, 0, 1, 1))
    _draw_probability(axes, scenario)
    _draw_hazards(axes, scenario)
    draw_areas(axes, scenario, no_fly, within)
    _draw_paths(axes, score.plan, colours, width=0.8)
    if score.persons is not None:
        draw_persons(axes, score.persons)
    draw_case(axes, scenario)
    west, south, east, north = bounds
    axes.set(xlim=(west, east), ylim=(south, north))
    axes.set_axis_off()
    _scale_bar(axes, east - west)
    return image(figure, alt)


def closing_map(scenario: Scenario, plans: Sequence[Plan], colours: Mapping[object, str], find: Position | None) -> str:
    """Return an HTML image of all that was searched over the map, in a frame that also holds the IPP and the find."""
    figure = Figure(figsize=(5.5, 5.5))
    axes = figure.add_axes((0, 0, 1, 1))
    draw_scenario(axes, scenario, landmarks=False, colour_bar=False)
    shown = [shapely.Point(scenario.ipp_xy).buffer(scenario.radius_m if find is None and not plans else 600)]
    for plan in plans:
        _draw_paths(axes, plan, colours, width=0.8)
        shown.append(lines_of(plan.flights).intersection(scenario.search_area))
        for flight in plan.flights:
            if flight.area is not None and flight.area.ground.area:
                colour, ground = colours[flight.resource.name], flight.area.ground
                look = {"facecolor": f"{colour}30", "edgecolor": colour, "linestyle": "--", "linewidth": 1.1}
                axes.add_artist(PathPatch(_outline(np.array([ground])), zorder=2, **look))
                shown.append(ground.intersection(scenario.search_area))
    shown += list(scenario.hypotheses().geometry)
    if find is not None:
        xy = to_xy(find, scenario.crs)
        axes.scatter(*xy, s=220, marker="P", c="#19e65f", edgecolors="black", linewidths=1.2, zorder=5)
        shown.append(shapely.Point(xy).buffer(200))
    west, south, east, north = shapely.total_bounds(shown)
    x, y, half_m = (west + east) / 2, (south + north) / 2, max(east - west, north - south) * 0.56
    _draw_landmarks(axes, scenario, scenario.grid.crop((x, y), half_m)[0])
    _draw_hazards(axes, scenario)
    axes.set(xlim=(x - half_m, x + half_m), ylim=(y - half_m, y + half_m))
    axes.set_axis_off()
    _scale_bar(axes, 2 * half_m)
    return image(figure, "The map, with what was searched")


def draw_scenario(axes: Axes, scenario: Scenario, landmarks: bool = True, colour_bar: bool = True) -> None:
    """Draw the probability with its rings and its case."""
    wash = _draw_probability(axes, scenario)
    if landmarks:
        _draw_landmarks(axes, scenario)
        _draw_hazards(axes, scenario)
    for ring in scenario.rings().geometry:
        axes.plot(*ring.xy, color=INK, linewidth=0.6, linestyle=(0, (4, 3)))
    draw_case(axes, scenario)
    if colour_bar:
        _add_colour_bar(axes, scenario, wash)


def draw_score(axes: Axes, scenario: Scenario, score: Score, swath: bool) -> None:
    """Draw the paths with their zones and any persons, in a frame that holds them."""
    draw_areas(axes, scenario, score.plan.zones, None)
    if swath:
        _draw_swaths(axes, score)
    handles = _draw_paths(axes, score.plan, line_colours(score.plan.by_drone), width=1)
    if len(handles) <= LONGEST_LEGEND:
        add_legend(axes, handles, loc="upper right")
    if score.persons is not None:
        draw_persons(axes, score.persons)
    frame(axes, scenario, map_bounds(scenario, [score]))


def frame(axes: Axes, scenario: Scenario, bounds: tuple[float, float, float, float]) -> None:
    """Set the axes true to scale, with coordinates, a scale bar and the credit for the data."""
    west, south, east, north = bounds
    axes.set(xlim=(west, east), ylim=(south, north), aspect="equal")
    axes.ticklabel_format(style="plain", useOffset=False)
    axes.locator_params(nbins=4)
    axes.tick_params(labelsize=8)
    axes.tick_params(axis="y", labelrotation=90)
    for label in axes.get_yticklabels():
        label.set_verticalalignment("center")
    words = "; ".join(filter(None, [f"Metres in {pyproj.CRS(scenario.crs).name}", scenario.credit]))
    axes.set_xlabel(textwrap.fill(words, 90), fontsize=7, parse_math=False)
    _scale_bar(axes, east - west)


def _draw_probability(axes: Axes, scenario: Scenario) -> AxesImage:
    """Draw the probability on a log scale, and return its image."""
    stops = probability_stops(scenario)
    return axes.imshow(
        np.ma.masked_less_equal(scenario.probability, 0),
        extent=_extent(scenario.grid),
        cmap=LinearSegmentedColormap.from_list("probability", PROBABILITY_COLOURS),
        norm=LogNorm(stops[0], stops[-1], clip=True),
        alpha=0.7,
    )


def _add_colour_bar(axes: Axes, scenario: Scenario, wash: AxesImage) -> None:
    """Add a key to the probability's colours, as densities."""
    stops = probability_stops(scenario)
    shares, _, units = zip(*(text.partition(" ") for text in densities_in_words(scenario, stops)), strict=True)
    bar = axes.figure.colorbar(wash, ax=axes, shrink=0.6)
    bar.set_ticks(stops, labels=shares, fontsize=8)
    bar.minorticks_off()
    bar.set_label(f"Probability {units[0]}", fontsize=9)


def _draw_landmarks(axes: Axes, scenario: Scenario, part: Grid | None = None) -> None:
    """Draw the hills' shade, and roads, trails and streams, over the probability."""
    landmarks = landmarks_of(scenario.landscape, scenario.features, SILENT, part)
    if landmarks.shade is not None:
        darkness = np.nan_to_num(0.4 * landmarks.shade)
        axes.imshow(np.dstack([np.zeros((*darkness.shape, 3)), darkness]), extent=_extent(landmarks.grid))
    for name, colour in _LANDMARK_COLOURS.items():
        lines = landmarks.lines.geometry[landmarks.lines["class"] == name].to_numpy()
        parts, _ = simple_parts(shapely.intersection(lines, scenario.search_area))
        vertices = [shapely.get_coordinates(part) for part in parts]
        axes.add_collection(LineCollection(vertices, colors=colour, linewidths=0.35, zorder=1.5), autolim=False)


def _draw_hazards(axes: Axes, scenario: Scenario) -> None:
    """Draw the hazards that are not open, each kind with its sign, and the ground that their radii close."""
    if scenario.landscape.hazards is None:
        return
    shapes = scenario.landscape.hazards.counted
    geometries, kinds = shapes.geometry.to_numpy(), shapes["kind"].to_numpy()
    is_wire = shapely.get_dimensions(geometries) == 1
    is_lift = is_wire & np.isin(kinds, LIFTS)
    ticks = [withTickedStroke(angle=angle, spacing=4, length=0.45, linewidth=0.5) for angle in (90, -90)]
    for wire, has_ticks in zip(geometries[is_wire], is_lift[is_wire], strict=True):
        style: dict[str, Any] = (
            {"path_effects": ticks} if has_ticks else {"marker": "s", "markersize": 1.8, "mfc": "w", "mew": 0.4}
        )
        axes.add_artist(Line2D(*wire.xy, color=HAZARD_COLOUR, linewidth=0.6, **style))

    is_landing = np.isin(kinds, LANDING_PLACES)
    closed = shapely.buffer(geometries, shapes["radius_m"].to_numpy(dtype=float))
    for members, colour in ((is_landing, LANDING_COLOUR), (~is_landing, HAZARD_COLOUR)):
        if (areas := closed[members & ~shapely.is_empty(closed)]).size:
            axes.add_artist(PathPatch(_outline(areas), facecolor=f"{colour}22", edgecolor=colour, linewidth=0.5))
    for kind in dict.fromkeys(kinds[~is_wire]):
        x, y = shapely.get_coordinates(shapely.point_on_surface(geometries[~is_wire & (kinds == kind)])).T
        marker, size, face, edge = _HAZARD_SIGNS.get(kind, _MAST_SIGN)
        axes.add_artist(Line2D(x, y, linestyle="", marker=marker, markersize=size, mfc=face, mec=edge, mew=0.6))


def draw_features(axes: Axes, features: gpd.GeoDataFrame) -> list[Artist]:
    """Draw the features, with the classes that cover most at the bottom, and return a handle for each class."""
    handles: list[Artist] = []
    for name in features.area.groupby(features["class"]).sum().sort_values(ascending=False).index:
        shapes = features.geometry[features["class"] == name].to_numpy()
        colour = CLASS_COLOURS.get(name, INK)
        handles.append(axes.add_artist(PathPatch(_outline(shapes), color=colour, linewidth=0, label=name)))
    return handles


def draw_areas(
    axes: Axes, scenario: Scenario, no_fly: shapely.Geometry | None, within: shapely.Geometry | None
) -> None:
    """Draw the search area and the polygon to search within as dashed outlines, and the no-fly zones hatched."""
    outlines, _ = simple_parts(np.array([scenario.search_area.boundary, shapely.boundary(within)]))
    for line in outlines:
        axes.plot(*line.xy, color=INK, linewidth=0.6, linestyle=(0, (4, 3)))
    if no_fly is not None:
        axes.add_patch(PathPatch(_outline(np.array([no_fly])), fill=False, hatch="////", color=INK, linewidth=0.6))


def draw_case(axes: Axes, scenario: Scenario) -> None:
    """Draw the IPP as a star, and the clues and hypotheses."""
    for place in scenario.hypotheses().geometry:
        if isinstance(place, shapely.Point):
            axes.scatter(place.x, place.y, s=35, marker="D", c=CLUE_COLOUR, edgecolors="white", zorder=4)
        else:
            axes.add_patch(PathPatch(_outline(np.array([place])), fill=False, color=CLUE_COLOUR))
    axes.scatter(*scenario.ipp_xy, s=130, marker="*", c="white", edgecolors=INK, linewidths=0.8, zorder=4)


def _draw_paths(axes: Axes, plan: Plan, colours: Mapping[object, str], width: float) -> list[Artist]:
    """Draw each drone's flights in the colour of its name, and return a handle for each drone."""
    handles: list[Artist] = []
    for name, flights in plan.by_drone.items():
        for flight in flights:
            (line,) = axes.plot(*flight.xy.T, color=colours[name], linewidth=width, label=drone_label(name))
        handles.append(line)
    return handles


def _draw_swaths(axes: Axes, score: Score) -> None:
    """Tint the ground that each drone sees in its colour."""
    for index, swath in enumerate(score.swath().geometry):
        axes.add_artist(PathPatch(_outline(np.array([swath])), color=line_colour(index), alpha=0.25, linewidth=0))


def draw_persons(axes: Axes, persons: gpd.GeoDataFrame) -> PathCollection:
    """Draw the first `MAX_DOTS` persons: green if they are marked as found, and else white."""
    shown = persons.iloc[:MAX_DOTS]
    x, y = shapely.get_coordinates(shown.geometry.to_numpy()).T
    dots = axes.scatter(x, y, s=13, linewidths=0.5, zorder=3)
    colour_persons(dots, (shown["status"] == "found").to_numpy() if "status" in shown else np.zeros(len(x), bool))
    return dots


def colour_persons(dots: PathCollection, is_found: Bools) -> None:
    """Colour the dots of the found persons green, and the others white."""
    dots.set_facecolor(np.where(is_found, "#12b052", "#ffffff").tolist())
    dots.set_edgecolor(np.where(is_found, "#ffffff", INK).tolist())


def _outline(shapes: Geometries) -> Path:
    """Return the outline of the shapes' polygons, with the holes left open."""
    parts, _ = simple_parts(shapely.normalize(shapes))
    return Path.make_compound_path(
        *(Path(shapely.get_coordinates(ring), closed=True) for ring in shapely.get_rings(parts))
    )


def _extent(grid: Grid) -> tuple[float, float, float, float]:
    """Return a grid's bounds in the order that `imshow` takes."""
    west, south, east, north = grid.bounds
    return west, east, south, north


def _scale_bar(axes: Axes, width_m: float) -> None:
    """Draw a bar of a round length, which is at most a sixth of the map's width."""
    decade = 10 ** math.floor(math.log10(width_m / 6))
    length_m = max(step * decade for step in (1, 2, 5) if step * decade <= width_m / 6)
    axes.plot([0.03, 0.03 + length_m / width_m], [0.03, 0.03], color=INK, linewidth=2, transform=axes.transAxes)
    label = f"{length_m / 1000:g} km" if length_m >= 1000 else f"{length_m:g} m"
    axes.text(0.03, 0.045, label, color=INK, fontsize=9, transform=axes.transAxes)
