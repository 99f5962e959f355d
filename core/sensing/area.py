"""A team that searches an area passes once over all of it, with one POD. When it gets to a spot is not known."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from ..flight.recorded import SearchedArea
from ..flight.resource import Flight
from ..geo.arrays import Floats, simple_parts
from ..geo.rasterise import centres_inside
from ..landscape.landscape import Landscape
from ..values.feedback import Feedback
from .sensor import Passes, PersonPasses, Sensor
from .tiles import Tiling

_TILE_M = 10.0
_GOLDEN = 0.618_033_988_75  # its multiples spread evenly over a time


@dataclass(frozen=True)
class AreaSensor(Sensor):
    """This is the sensor of the one flight that has this `area`. Trees hide nobody from it."""

    area: SearchedArea
    pod: float

    @property
    def swath_m(self) -> float:
        return 10 * _TILE_M

    @property
    def tile_m(self) -> float:
        return _TILE_M

    @property
    def is_sure(self) -> bool:
        return False

    def passes_over(
        self, persons: Floats, landscape: Landscape, flights: Sequence[Flight], feedback: Feedback
    ) -> PersonPasses:
        shapely.prepare(self.area.ground)
        inside = np.flatnonzero(shapely.contains_xy(self.area.ground, *persons.T))
        return self._over(len(inside), flights[0])._replace(person=inside) if self.pod else PersonPasses.none()

    def passes(self, tiling: Tiling, flights: Sequence[Flight], feedback: Feedback) -> Passes:
        if not self.pod or self.area.ground.is_empty:
            return Passes.none()
        grid = tiling.grid
        tiles = replace(grid, cell_m=tiling.tile_m, rows=grid.rows * tiling.split, columns=grid.columns * tiling.split)
        several = [Passes.none()]
        for polygon in simple_parts(np.array([self.area.ground]))[0]:
            west, south, east, north = polygon.bounds
            part, window = tiles.crop(((west + east) / 2, (south + north) / 2), max(east - west, north - south) / 2)
            if polygon.area and part.rows and part.columns:
                inside = np.nonzero(centres_inside(part, np.array([polygon]))[0])
                row, column = ((own + first.start).astype(np.int32) for own, first in zip(inside, window, strict=True))
                several.append(Passes.on_whole_tiles(row, column, self._over(len(row), flights[0])))
        return Passes.in_a_row(several)

    def _over(self, count: int, flight: Flight) -> PersonPasses:
        """Return a pass over each of so many spots, at times that are spread evenly over the flight's."""
        spots = np.arange(count)
        time_s = flight.time_s[0] + flight.route_s * ((spots + 1) * _GOLDEN % 1)
        return PersonPasses(spots, time_s, np.zeros(count, np.int32), np.full(count, self.pod), np.ones(count))

    def ground_seen(self, landscape: Landscape | None, flights: Sequence[Flight], rough: bool) -> shapely.Geometry:
        return self.area.ground

    def most_area_along_m2(self, flights: Sequence[Flight]) -> float:
        return float(self.area.ground.area)
