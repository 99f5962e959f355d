"""A landscape is the ground on which a search takes place."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial

import geopandas as gpd
import numpy as np
import shapely

from ..geo.arrays import Floats, Ints, simple_parts
from ..geo.grid import Grid
from ..geo.parallel import in_parallel
from ..geo.rasterise import centres_inside, marked_cells
from ..values.feedback import Feedback
from ..values.vocabulary import CLASSES, SEA
from .canopy import OSM_SOURCE, Canopy, StoredCanopy, mapped_cover, tells_of_cover
from .hazards import Hazards, all_hazards
from .terrain import Terrain

UNMAPPED = "unmapped"
COVERS = (*CLASSES, UNMAPPED, SEA)
"""A cell has one of these kinds of land cover."""
SAME_TAKE_OFF_M = 10.0
_RIM_SLACK = 1e-5  # of the map's width: the sea ends at chords of the circle, just short of cells on the rim


@dataclass(frozen=True, kw_only=True, eq=False)
class Landscape:
    """A landscape is a grid, with whatever is known of the ground in its coordinate system.

    `shapes` are the mapped features: points, lines and polygons with a `class`. Without `terrain`, the ground is level.
    Without `canopy`, the cover is that of the shapes. Without `hazards`, it is not known whether there are any.
    `launch` is the x, the y and the height above sea level of a launch point whose height is known better than the
    terrain gives it, as in a clearing of a surface model.
    """

    grid: Grid
    shapes: gpd.GeoDataFrame | None = field(default=None, repr=False)
    terrain: Terrain | None = field(default=None, repr=False)
    canopy: Canopy | StoredCanopy | None = field(default=None, repr=False)
    hazards: Hazards | None = field(default=None, repr=False)
    launch: tuple[float, float, float] | None = field(default=None, repr=False)

    def crop(self, grid: Grid) -> Landscape:
        """Return the landscape on a part of its grid.

        Terrain, canopy and hazards stay whole: drones also fly outside the map.
        """
        if grid == self.grid:
            return self
        if grid.crs != self.grid.crs:
            return Landscape(grid=grid, hazards=all_hazards(grid.crs, self.hazards))
        if self.shapes is None:
            return replace(self, grid=grid)
        near = shapely.intersects(shapely.box(*grid.bounds), shapely.envelope(self.shapes.geometry.to_numpy()))
        return replace(self, grid=grid, shapes=self.shapes[near])

    def cover(self, weakest_first: Sequence[str], feedback: Feedback) -> Ints:
        """Return each cell's index into `COVERS`. Where classes overlap, the one that is listed later wins."""
        cover = np.full(self.grid.shape, COVERS.index(UNMAPPED), np.uint8)
        if self.shapes is None:
            return cover
        geometries = self.shapes.geometry.to_numpy()
        classes = self.shapes["class"].to_numpy()

        # The other shapes end at the shore, so they win over the sea only in the cells that it shares with the land.
        slack_m = _RIM_SLACK * self.grid.cell_m * self.grid.rows
        sea, _ = simple_parts(shapely.buffer(geometries[classes == SEA], slack_m, quad_segs=1))
        cover[centres_inside(self.grid, sea)[0]] = COVERS.index(SEA)

        members = {name: geometries[classes == name] for name in weakest_first if name in classes}
        marked = in_parallel(partial(marked_cells, self.grid), list(members.values()), feedback)
        for name, cells in zip(members, marked, strict=True):
            cover[cells] = COVERS.index(name)
        return cover

    @cached_property
    def canopy_on_grid(self) -> Canopy | None:
        """Return the cover of each cell, or None if nothing is known of it.

        A stored one that is damaged is an InputError.
        """
        canopy = self.canopy.canopy if isinstance(self.canopy, StoredCanopy) else self.canopy
        if canopy is not None:
            return canopy.crop(self.grid)
        if self.shapes is None or not tells_of_cover(self.shapes):
            return None
        gap = mapped_cover(self.grid, self.shapes).gap
        return Canopy(grid=self.grid, gap=gap, source=OSM_SOURCE, is_from_features=True)

    @cached_property
    def gaps(self) -> Floats | None:
        """Return each cell's share of persons in view from straight above, or None if the cover is not known."""
        return None if self.canopy_on_grid is None else self.canopy_on_grid.gap

    @property
    def cover_source(self) -> str:
        """Return where `gaps` come from, in words for a log."""
        return "" if self.canopy_on_grid is None else self.canopy_on_grid.source

    @property
    def under_flights(self) -> Landscape:
        """Return only what decides a flight's heights. All parts of a map give the same object, to keep results by."""
        return _under_flights(self.grid.crs, self.terrain, self.hazards, self.launch)

    def ground_at(self, xy: Floats) -> Floats:
        """Return the ground's height above sea level, with NaN where none is known. Level ground is at 0."""
        return np.zeros(len(xy)) if self.terrain is None else self.terrain.heights_at(xy)

    def ground_on(self, grid: Grid) -> Floats:
        """Return the same for each centre of a grid."""
        return np.zeros(grid.shape) if self.terrain is None else self.terrain.heights_on(grid)

    def take_off_m(self, xy: Floats) -> float:
        """Return the height above sea level from which an aircraft takes off at a point, or NaN if it is not known."""
        given_m = self._given_launch_m(xy)
        return float(self.ground_at(xy[np.newaxis])[0]) if given_m is None else given_m

    def _given_launch_m(self, xy: Floats) -> float | None:
        """Return the height of the `launch` point, if this is that point."""
        if self.launch is None or math.dist(xy, self.launch[:2]) > SAME_TAKE_OFF_M:
            return None
        return self.launch[2]

    def with_voids_bridged(self) -> Landscape:
        """Return the landscape on which to time lines that are given: a void or an edge is no error there."""
        return self if self.terrain is None else replace(self, terrain=self.terrain.with_voids_bridged())

    def rise_along(self, route: Floats) -> Floats:
        """Return how many metres the ground under each vertex lies above a take-off at the first.

        A void is an error.
        """
        if self.terrain is None:
            return np.zeros(len(route))
        heights_m = self.terrain.heights_along(route)
        given_m = self._given_launch_m(route[0])
        return np.asarray(heights_m - (heights_m[0] if given_m is None else given_m))


@lru_cache(maxsize=4)
def _under_flights(
    crs: str, terrain: Terrain | None, hazards: Hazards | None, launch: tuple[float, float, float] | None
) -> Landscape:
    one_cell = Grid(crs=crs, west=0, north=0, cell_m=1, rows=1, columns=1)
    return Landscape(grid=one_cell, terrain=terrain, hazards=hazards, launch=launch)
