"""People find their way on a map by its landmarks: lines, areas, contours and the shading of the hills."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import geopandas as gpd
import numpy as np
import shapely
from contourpy import contour_generator
from scipy.ndimage import gaussian_filter

from ..geo.arrays import Floats, Geometries
from ..geo.grid import Grid
from ..geo.projection import reproject
from ..values.feedback import SILENT, Feedback
from ..values.vocabulary import SEA
from .features import no_shapes, with_source_shapes
from .landscape import Landscape
from .terrain import Terrain

_LOWEST_AREAS_FIRST = (
    SEA,
    "field",
    "rock",
    "brush",
    "scrub",
    "woodland",
    "drainage",
    "water",
    "linear",
    "road",
    "structure",
)
_FINEST_CELL_M = 10.0
_MOST_CELLS_ACROSS = 2_000
_INTERVALS_M = (5, 10, 20, 25, 50, 100)
_USUAL_GAP_M = 40  # between contours on the steeper ground
_LINES_PER_INDEX = 5
_SHORTEST_CELLS = 8
_SUN = np.array([-0.5, 0.5, math.sqrt(0.5)])  # east, north and up: in the north-west, as on printed maps
_SMALL_BUILDING_M = 5


@dataclass(frozen=True, kw_only=True, eq=False)
class Landmarks:
    """Landmarks are `lines` and `areas` with a `class` and a `name`, and `contours` with `height_m` and `is_index`.

    `shade` lies on `grid`, from 0 where the sun falls squarely on the ground to 1. Without terrain there is none.
    """

    lines: gpd.GeoDataFrame
    areas: gpd.GeoDataFrame
    contours: gpd.GeoDataFrame
    grid: Grid
    shade: Floats | None


def landmarks_of(
    landscape: Landscape, features: gpd.GeoDataFrame | None, feedback: Feedback, part: Grid | None = None
) -> Landmarks:
    """Return the landmarks of a landscape, from its terrain and its map's feature layer. A wire is none.

    The relief covers the whole grid, or else only a `part` of it.
    """
    crs = landscape.grid.crs
    has_features = features is not None and "class" in features
    shapes = with_source_shapes(reproject(features, crs), SILENT) if has_features else no_shapes(crs)
    shapes = shapes.reindex(columns=["class", "name", "geometry"]).astype({"class": "string", "name": "string"})
    if landscape.hazards is not None:
        is_linear = shapes["class"].eq("linear").to_numpy(dtype=bool, na_value=False)
        shapes = shapes[~(is_linear & landscape.hazards.are_wires(shapes.geometry.to_numpy()))]
    dimensions = shapely.get_dimensions(shapes.geometry.to_numpy())
    feedback.progress(0.3)

    grid = _grid_over(part or landscape.grid)
    contours = gpd.GeoDataFrame({"height_m": np.zeros(0), "is_index": np.zeros(0, bool)}, geometry=[], crs=crs)
    shade = None
    if landscape.terrain is not None:
        heights_m = _smooth_heights(grid, landscape.terrain)
        southwards, eastwards = np.gradient(heights_m, grid.cell_m)
        upright = np.sqrt(eastwards**2 + southwards**2 + 1)
        shade = 1 - ((southwards * _SUN[1] - eastwards * _SUN[0] + _SUN[2]) / upright).clip(0)
        if np.isfinite(upright).any():
            steep_slope = float(np.nanquantile(np.sqrt(upright**2 - 1), 0.75))
            contours = _contours(grid, heights_m, steep_slope, feedback.part(0.5, 1))
    return Landmarks(
        lines=shapes[dimensions == 1].reset_index(drop=True),
        areas=_areas(shapes[dimensions != 1]),
        contours=contours,
        grid=grid,
        shade=shade,
    )


def _areas(shapes: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Return the areas in the order in which they are drawn. A mapped point becomes a small square."""
    geometries = shapes.geometry.to_numpy().copy()
    is_point = shapely.get_dimensions(geometries) == 0
    geometries[is_point] = shapely.buffer(geometries[is_point], _SMALL_BUILDING_M, cap_style="square")
    ranks = shapes["class"].map({name: rank for rank, name in enumerate(_LOWEST_AREAS_FIRST)})
    order = np.argsort(ranks.to_numpy(dtype=float, na_value=0), kind="stable")
    return shapes.set_geometry(geometries, crs=shapes.crs).iloc[order].reset_index(drop=True)


def _grid_over(map_grid: Grid) -> Grid:
    width_m = map_grid.cell_m * max(map_grid.shape)
    cell_m = max(_FINEST_CELL_M, width_m / _MOST_CELLS_ACROSS)
    rows, columns = (max(math.ceil(count * map_grid.cell_m / cell_m), 2) for count in map_grid.shape)
    return replace(map_grid, cell_m=cell_m, rows=rows, columns=columns)


def _smooth_heights(grid: Grid, terrain: Terrain) -> Floats:
    """Return the heights on a grid, without the facets that interpolation leaves between the elevation's cells."""
    heights_m = terrain.heights_on(grid)
    return np.asarray(gaussian_filter(heights_m, 0.4 * terrain.cell_m / grid.cell_m, mode="nearest", truncate=3))


def _contours(grid: Grid, heights_m: Floats, steep_slope: float, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return contours at the round interval that keeps them apart on steep ground."""
    interval_m = next((each for each in _INTERVALS_M if each >= 0.7 * _USUAL_GAP_M * steep_slope), _INTERVALS_M[-1])
    numbers = np.arange(math.ceil(np.nanmin(heights_m) / interval_m), math.floor(np.nanmax(heights_m) / interval_m) + 1)
    x, y = np.broadcast_arrays(*grid.centre_axes())
    geometries = []
    number_of_line: list[int] = []
    for done, lines in enumerate(contour_lines(x, y, heights_m, numbers * interval_m)):
        feedback.progress(done / len(numbers))
        long_lines = lines[shapely.length(lines) > _SHORTEST_CELLS * grid.cell_m]
        geometries += list(shapely.simplify(long_lines, grid.cell_m / 10, preserve_topology=False))
        number_of_line += [numbers[done]] * len(long_lines)
    number = np.array(number_of_line, dtype=float)
    fields = {"height_m": number * interval_m, "is_index": number % _LINES_PER_INDEX == 0}
    return gpd.GeoDataFrame(fields, geometry=geometries, crs=grid.crs)


def contour_lines(x: Floats, y: Floats, heights_m: Floats, levels_m: Iterable[float]) -> Iterator[Geometries]:
    """Yield the lines of each level, for heights at a grid of points. They end where the heights are NaN."""
    tracer = contour_generator(x, y, heights_m)
    for level_m in levels_m:
        yield np.array([shapely.linestrings(xy) for xy in tracer.lines(level_m) if len(xy) > 1], dtype=object)
