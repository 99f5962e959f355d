"""Coverage says what a search has cleared so far, and why it has not cleared the rest.

The rest is cut into gaps, which are patches that one sortie or one team can take on.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import geopandas as gpd
import numpy as np
import shapely
from scipy.ndimage import label

from ..flight.plan import Plan
from ..geo.arrays import Bools, Floats, Ints, expand
from ..geo.grid import Grid
from ..geo.rasterise import outline_of_cells
from ..probability.scenario import Scenario
from ..sensing.detection import first_detections, passes_of, share_left, tiling_for
from ..sensing.pinhole import Frame
from ..sensing.sensor import Passes
from ..sensing.sweeps import sensor_of, sweeps_of
from ..sensing.tiles import WHOLE, Masks, Tiling, count_points, first_on_each_point, lattice
from ..values.feedback import SILENT, Feedback
from ..values.parameters.flights import ENOUGH_POD
from ..values.vocabulary import HIDDEN, LOW_POD, NOT_FLOWN, TOO_HIGH, TREES

ADVICE = {
    NOT_FLOWN: "Fly it",
    TREES: "Search it on foot",
    TOO_HIGH: "Fly it lower, nearer or again",
    LOW_POD: "Search it again",
    HIDDEN: "Fly over it, or look from the other side",
}
_WOODED_ADVICE = "Search it on foot: it is mostly under cover"
_WOODED_GAP = 0.5
_PATCH_M = 600.0
_LEAST_SHARE = 0.0005  # of the probability that is left on the map
_MOST_PER_CAUSE = 20
_COLUMNS = {"cause": str, "poa": float, "area_km2": float, "pod": float, "in_view": float, "advice": str}


@dataclass(frozen=True, kw_only=True, eq=False)
class Coverage:
    """A coverage holds all passes over the map `first`, by tile.

    In place of its flight, each pass has its sensor's index into `by_resolution`, which says whether that sensor's POD
    comes from its resolution.
    """

    first: Scenario
    tiling: Tiling
    passes: Passes
    by_resolution: Sequence[bool]

    @classmethod
    def of(cls, first: Scenario, plans: Sequence[Plan], feedback: Feedback) -> Coverage:
        """Return the coverage of a map by one or more plans."""
        sweeps = [sweep for plan in plans for sweep in sweeps_of(plan.flights)]
        sweeps = [replace(sweep, numbers=np.full_like(sweep.numbers, place)) for place, sweep in enumerate(sweeps)]
        sensors = [sensor_of(sweep.flights[0].resource) for sweep in sweeps]
        tiling = tiling_for(first.landscape, sweeps)
        return cls(
            first=first,
            tiling=tiling,
            passes=passes_of(tiling, sweeps, (), feedback),
            by_resolution=[isinstance(each, Frame) and each.given_pod is None for each in sensors],
        )

    @cached_property
    def pod(self) -> Floats:
        """Return the chance that a person in each cell would have been found by now. It is 0 outside the area."""
        return np.asarray(self._found_share(self.passes) * self.first.contains(*self.first.grid.centre_axes()))

    @property
    def found(self) -> float:
        """Return the chance that the flights would have found the person."""
        return float((self.first.probability * self.pod).sum())

    @property
    def success(self) -> float:
        """Return the chance that the flights, or any searches from before the map `first`, would have found them."""
        return 1 - (1 - self.first.origin.success) * (1 - self.found)

    @cached_property
    def shares_left(self) -> dict[str, Floats]:
        """Return for each cause the share of each cell's probability that it leaves. The shares sum to 1 - POD."""
        in_sight = self.passes.in_sight()
        in_frame = self._area_share(self.passes)
        seen = self._area_share(in_sight)
        uncovered = self._found_share(in_sight._replace(pod=np.ones(len(in_sight.pod))))
        overlooked = (uncovered - self.pod).clip(0)
        with_cameras = in_sight.take(np.flatnonzero(np.take(self.by_resolution, in_sight.hits.flight)))
        has_camera = self._area_share(with_cameras) > 0
        return {
            NOT_FLOWN: 1 - in_frame,
            TREES: seen - uncovered,
            TOO_HIGH: overlooked * has_camera,
            LOW_POD: overlooked * ~has_camera,
            HIDDEN: in_frame - seen,
        }

    def found_in(self, polygon: shapely.Geometry) -> float:
        """Return the part of `found` that lies in a polygon, however narrow that is beside a cell."""
        passes = self._passes_around(polygon)
        if not len(passes.pod):
            return 0.0
        _, firsts, tile = np.unique(passes.hits.tiles, return_index=True, return_inverse=True)
        inside = self._points_inside(polygon, passes.hits.row[firsts], passes.hits.column[firsts])
        passes = passes._replace(hits=passes.hits._replace(mask=passes.hits.mask & inside[tile]))
        patches = first_detections(self.tiling, passes.take(np.flatnonzero(passes.hits.mask)), SILENT)
        values = self.first.probability.take(patches.cell) * (patches.cell >= 0)
        return float((values * patches.area_m2).sum()) / self.first.grid.cell_area_m2

    def _found_share(self, passes: Passes) -> Floats:
        """Return the share of each cell's probability that these passes find."""
        return 1 - share_left(self.first.grid, first_detections(self.tiling, passes, SILENT))

    def _area_share(self, passes: Passes) -> Floats:
        """Return the share of each cell's area that these passes cover."""
        hits = first_on_each_point(passes.hits)
        return 1 - share_left(self.first.grid, self.tiling.sightings(hits, count_points(hits.mask)))

    @cached_property
    def _tiles(self) -> Ints:
        return self.passes.hits.tiles

    def _passes_around(self, polygon: shapely.Geometry) -> Passes:
        """Return the passes on the tiles of a polygon's box, as far as that is on the map."""
        west, south, east, north = polygon.bounds
        corners = self.tiling.to_tile_units(np.array([(west, north), (east, south)]))
        size = np.multiply(self.first.grid.shape[::-1], self.tiling.split)
        (left, top), (right, bottom) = np.floor(corners).clip(0, size).astype(np.int64)
        rows = np.arange(top, bottom + 1) * 2**32
        firsts = np.searchsorted(self._tiles, rows + left)
        row, place = expand(np.searchsorted(self._tiles, rows + right, "right") - firsts)
        return self.passes.take(firsts[row] + place)

    def _points_inside(self, polygon: shapely.Geometry, row: Ints, column: Ints) -> Masks:
        """Return for each tile the mask of its points that lie in the polygon."""
        tile_m = self.tiling.tile_m
        x = self.first.grid.west + (column + 0.5) * tile_m
        y = self.first.grid.north - (row + 0.5) * tile_m
        rim = polygon.boundary.buffer(0.75 * tile_m, quad_segs=4)
        shapely.prepare([polygon, rim])
        masks = shapely.contains_xy(polygon, x, y) * WHOLE
        cut = np.flatnonzero(shapely.contains_xy(rim, x, y))
        across_m, down_m = lattice() * tile_m
        is_inside = shapely.contains_xy(polygon, x[cut, np.newaxis] + across_m, y[cut, np.newaxis] - down_m)
        masks[cut] = np.packbits(is_inside, axis=1, bitorder="little").view("<u8").ravel()
        return np.asarray(masks)


def gaps_of(coverage: Coverage, enough_pod: float = ENOUGH_POD.default) -> gpd.GeoDataFrame:
    """Return the patches of cells whose POD so far is below `enough_pod`, ranked by `poa`, the probability left.

    A cell's cause is the one that leaves most of its probability. `in_view` is the share of a patch's persons that
    cover leaves in view from above.
    """
    ENOUGH_POD.check(enough_pod)
    first = coverage.first
    left = first.probability * (1 - coverage.pod)
    is_open = (coverage.pod < enough_pod) & (left > 0)
    causes = np.argmax(list(coverage.shares_left.values()), axis=0)
    rows = []
    for number, cause in enumerate(coverage.shares_left):
        patches = _patches(is_open & (causes == number), first.grid)
        rows += [_row(coverage, cause, cells) for cells in _best_patches(patches, left)]

    gaps = gpd.GeoDataFrame(rows, columns=[*_COLUMNS, "geometry"], geometry="geometry", crs=first.crs).astype(_COLUMNS)
    gaps = gaps.sort_values("poa", ascending=False, kind="stable").reset_index(drop=True)
    gaps.insert(0, "rank", np.arange(1, len(gaps) + 1))
    return gaps


def _patches(cells: Bools, grid: Grid) -> Ints:
    """Return a number from 1 for each group of neighbouring cells. One too large for a task is cut into squares."""
    side = max(round(_PATCH_M / grid.cell_m), 1)
    groups, count = label(cells)
    is_large = np.bincount(groups.ravel()) > side**2
    is_large[0] = False
    row, column = np.nonzero(is_large[groups])
    # A blank row and column after each square keeps its cells from joining the next one's.
    spread = np.zeros(np.add(grid.shape, np.floor_divide(grid.shape, side)), bool)
    places = (row + row // side, column + column // side)
    spread[places] = True
    groups[row, column] = count + label(spread)[0][places]
    return np.asarray(groups)


def _best_patches(patches: Ints, left: Floats) -> list[Ints]:
    """Return the flat indexes of the cells of each patch that matters."""
    sums = np.bincount(patches.ravel(), left.ravel())
    sums[0] = 0
    best = np.argsort(-sums, kind="stable")[:_MOST_PER_CAUSE]
    return [np.flatnonzero(patches == patch) for patch in best if sums[patch] > _LEAST_SHARE * left.sum()]


def _row(coverage: Coverage, cause: str, cells: Ints) -> dict[str, object]:
    """Return the fields and the outline of one gap."""
    first = coverage.first
    grid = first.grid
    values = first.probability.take(cells)
    pod = float(np.average(coverage.pod.take(cells), weights=values))
    gaps = first.landscape.gaps
    in_view = np.nan if gaps is None else float(np.average(gaps.take(cells), weights=values))
    return {
        "cause": cause,
        "poa": values.sum() * (1 - pod) / (1 - coverage.found),
        "area_km2": len(cells) * grid.cell_area_m2 / 1e6,
        "pod": pod,
        "in_view": in_view,
        "advice": _WOODED_ADVICE if cause != TREES and in_view < _WOODED_GAP else ADVICE[cause],
        "geometry": outline_of_cells(*np.divmod(cells, grid.columns), grid.west, grid.north, grid.cell_m),
    }
