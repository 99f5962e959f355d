"""What a search has cleared so far, and why it has not cleared the rest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from ..flight.plan import Plan
from ..geo.arrays import Floats, Ints, expand
from ..probability.scenario import Scenario
from ..sensing.coverage import tiling_for
from ..sensing.passes import first_detections, passes_of, share_left
from ..sensing.pinhole import Frame
from ..sensing.sensor import Passes
from ..sensing.sweeps import sweeps_of
from ..sensing.tile_hits import first_on_each_point
from ..sensing.tile_masks import WHOLE, Masks, count_points, lattice
from ..sensing.tiling import Tiling
from ..values.feedback import SILENT, Feedback
from ..values.vocabulary import HIDDEN, LOW_POD, NOT_FLOWN, TOO_HIGH, TREES


@dataclass(frozen=True, kw_only=True, eq=False)
class Coverage:
    """All passes over the map `first`, by tile. In place of its flight, each has its sensor's place in `by_resolution`,
    which says whether that sensor's POD comes from its resolution."""

    first: Scenario
    tiling: Tiling
    passes: Passes
    by_resolution: Sequence[bool]

    @classmethod
    def of(cls, first: Scenario, periods: Sequence[Plan], feedback: Feedback) -> Coverage:
        """Of at least one period."""
        sweeps = [sweep for plan in periods for sweep in sweeps_of(plan.flights)]
        sweeps = [replace(sweep, numbers=np.full_like(sweep.numbers, place)) for place, sweep in enumerate(sweeps)]
        tiling = tiling_for(first.landscape, sweeps)
        return cls(
            first=first,
            tiling=tiling,
            passes=passes_of(tiling, sweeps, (), feedback),
            by_resolution=[isinstance(each.sensor, Frame) and each.sensor.given_pod is None for each in sweeps],
        )

    @cached_property
    def pod(self) -> Floats:
        """For each cell, the chance that a person in it would have been found by now. 0 outside the search area."""
        return np.asarray(self._found_share(self.passes) * self.first.contains(*self.first.grid.centre_axes()))

    @property
    def found(self) -> float:
        """The chance that the flights would have found the person."""
        return float((self.first.probability * self.pod).sum())

    @property
    def success(self) -> float:
        """`found`, with any searches from before the map `first`."""
        return 1 - (1 - self.first.origin.success) * (1 - self.found)

    @cached_property
    def shares_left(self) -> dict[str, Floats]:
        """For each cause, the share of each cell's probability that is left because of it. They sum to 1 - POD."""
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
        """The part of `found` that lies in a polygon, however narrow that is beside a cell."""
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
        return 1 - share_left(self.first.grid, first_detections(self.tiling, passes, SILENT))

    def _area_share(self, passes: Passes) -> Floats:
        hits = first_on_each_point(passes.hits)
        return 1 - share_left(self.first.grid, self.tiling.sightings(hits, count_points(hits.mask)))

    @cached_property
    def _tiles(self) -> Ints:
        return self.passes.hits.tiles

    def _passes_around(self, polygon: shapely.Geometry) -> Passes:
        """Those on the tiles of the polygon's box, as far as that is on the map."""
        west, south, east, north = polygon.bounds
        corners = self.tiling.to_tile_units(np.array([(west, north), (east, south)]))
        size = np.multiply(self.first.grid.shape[::-1], self.tiling.split)
        (left, top), (right, bottom) = np.floor(corners).clip(0, size).astype(np.int64)
        rows = np.arange(top, bottom + 1) * 2**32
        firsts = np.searchsorted(self._tiles, rows + left)
        row, place = expand(np.searchsorted(self._tiles, rows + right, "right") - firsts)
        return self.passes.take(firsts[row] + place)

    def _points_inside(self, polygon: shapely.Geometry, row: Ints, column: Ints) -> Masks:
        """For each tile, the mask of its points that lie in the polygon."""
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
