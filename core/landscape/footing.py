"""The footing says what the ground is like for searchers on foot: how steep, how wet, and how far from a road."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from scipy.sparse.csgraph import dijkstra

from ..geo.arrays import Bools, Floats, Geometries, Ints, simple_parts
from ..geo.grid import Grid
from ..geo.rasterise import marked_cells, outline_of_cells
from ..values.vocabulary import SEA
from .landscape import Landscape
from .walking import pace_on, walking_graph

CLASSES = ("road", "linear", "drainage", "water", SEA, "rock")
"""The features of these classes bear on the footing."""
STEEPEST_DEG = 40
"""Steeper ground is taken to need ropes, and no team is sent there."""
STEEPEST = math.tan(math.radians(STEEPEST_DEG))
VERGE_M = 15.0
"""This much to each side of a trail belongs to it."""
STRIDE_M = 60.0
"""A trail's slope is measured over this length. Over less, a level trail on a hillside would go up and down."""


class Approach(NamedTuple):
    """An approach is the walk to an area, as rows of x and y from the road on. Without a way, it takes for ever."""

    seconds: float
    xy: Floats


class _Walks(NamedTuple):
    """Walks hold for each cell the time from the nearest road, the cell before it on that way, and the time back."""

    seconds: Floats
    came_from: Ints
    back_s: Floats


@dataclass(frozen=True, eq=False)
class Footing:
    """A footing is that of a landscape with its shapes. If it has no roads, all walks begin at `start_xy`."""

    landscape: Landscape
    start_xy: tuple[float, float]

    @property
    def grid(self) -> Grid:
        return self.landscape.grid

    def shapes_of(self, dimension: int, *classes: str) -> Geometries:
        """Return the single lines or polygons of these classes."""
        if (shapes := self.landscape.shapes) is None:
            return np.array([], dtype=object)
        parts, _ = simple_parts(shapes.geometry[shapes["class"].isin(classes)].to_numpy())
        return np.asarray(parts[shapely.get_dimensions(parts) == dimension])

    @cached_property
    def slope(self) -> Floats:
        """Return the steepest rise per metre across each cell. Ground of unknown height is level."""
        grid = self.grid.padded(1)
        heights_m = self.landscape.ground_on(grid)
        return np.asarray(np.nan_to_num(np.hypot(*np.gradient(heights_m, grid.cell_m)))[1:-1, 1:-1])

    @cached_property
    def slowness(self) -> Floats:
        """Return how many times as long as on level ground it takes to search each cell, by Tobler's rule."""
        return 1 / pace_on(np.minimum(self.slope, STEEPEST))

    @cached_property
    def is_steep(self) -> Bools:
        """Return the cells that are too steep to walk, or hold a mapped cliff."""
        return np.asarray((self.slope > STEEPEST) | marked_cells(self.grid, self.shapes_of(1, "rock")))

    @cached_property
    def waters(self) -> Geometries:
        """Return the polygons of lakes, wetlands, wide rivers and the sea."""
        return self.shapes_of(2, "water", SEA)

    @cached_property
    def is_water(self) -> Bools:
        return marked_cells(self.grid, self.waters)

    @cached_property
    def roads(self) -> Ints:
        """Return the cells that hold a road or a track."""
        return np.flatnonzero(marked_cells(self.grid, np.append(self.shapes_of(1, "road"), self.shapes_of(2, "road"))))

    @cached_property
    def _walks(self) -> _Walks:
        starts = self.roads if len(self.roads) else [int(self.grid.distances_m(self.start_xy).argmin())]
        is_barred = self.is_water | self.is_steep | marked_cells(self.grid, self.shapes_of(1, "water"))
        graph = walking_graph(self.landscape, is_barred)
        hours, came_from, _ = dijkstra(graph, indices=starts, min_only=True, return_predecessors=True)
        back_s = 3600 * dijkstra(graph.T, indices=starts, min_only=True)
        return _Walks(3600 * hours.reshape(self.grid.shape), came_from, back_s)

    @property
    def walk_s(self) -> Floats:
        """Return the time from the nearest road to each cell. Only ways cross water and steep ground."""
        return self._walks.seconds

    def longest_walk_back_s(self, cells: Ints) -> float:
        """Return the time to the nearest road from the farthest of those cells that have a way there."""
        seconds = self._walks.back_s.take(cells)
        return float(seconds[np.isfinite(seconds)].max(initial=0))

    def barred_near(self, area: shapely.Geometry) -> shapely.Geometry:
        """Return the water and the steep ground in and around an area."""
        grid = self.grid
        window = grid.window(np.array(area.bounds[:2]), np.array(area.bounds[2:]))
        row, column = np.nonzero(self.is_steep[window])
        steep = outline_of_cells(row + window[0].start, column + window[1].start, grid.west, grid.north, grid.cell_m)
        shapely.prepare(area)
        return shapely.union_all([steep, *shapely.make_valid(self.waters[shapely.intersects(area, self.waters)])])

    def cells_in(self, shape: shapely.Geometry) -> Ints:
        """Return the cells whose centres lie in an area, or that a line or a point touches."""
        if shape.is_empty:
            return np.zeros(0, np.int64)
        west, south, east, north = shape.bounds
        part, window = self.grid.crop(((west + east) / 2, (south + north) / 2), max(east - west, north - south) / 2)
        if not (part.rows and part.columns):
            return np.zeros(0, np.int64)
        row, column = np.nonzero(marked_cells(part, np.array([shape])))
        return self.grid.flat_index(row + window[0].start, column + window[1].start)

    def approach_to(self, shape: shapely.Geometry) -> Approach:
        """Return the quickest walk from a road to an area or a point. To one off the map, none is known or counted."""
        cells = self.cells_in(shape)
        if not len(cells):
            return Approach(0.0, np.array([self.start_xy]) if shape.is_empty else shapely.get_coordinates(shape)[:1])
        way = [int(cells[self.walk_s.take(cells).argmin()])]
        while (before := int(self._walks.came_from[way[-1]])) >= 0:
            way.append(before)
        return Approach(float(self.walk_s.flat[way[0]]), self.grid.centres(np.array(way[::-1])))

    def slopes_along(self, starts: Floats, ends: Floats) -> Floats:
        """Return the rise per metre of steps along a trail. A short one is measured over `STRIDE_M`."""
        steps = ends - starts
        length_m = np.hypot(*steps.T).clip(1e-9)
        run_m = np.maximum(length_m, STRIDE_M)
        middles, half = (starts + ends) / 2, steps * (run_m / length_m / 2)[:, np.newaxis]
        rise_m = self.landscape.ground_at(middles + half) - self.landscape.ground_at(middles - half)
        return np.asarray(np.nan_to_num(rise_m / run_m))
