"""Work out how high an aircraft must fly over hazards and over the elevation's cells, and how high it may."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..geo.arrays import Floats
from ..landscape.landscape import Landscape
from ..landscape.obstacles import ABOVE_M, obstacles_in
from ..values.limits import USUAL_HEIGHT_TOLERANCE_M

SPARE_ACROSS_M = 5.0
SPARE_ABOVE_M = 1.0
"""Waypoints keep this much more from a hazard than they must, and `SPARE_ACROSS_M` across, since turns cut corners."""

_CLIMB_SLOPE = 0.5  # of the way up to a hazard and down from it, against the ground


@dataclass(frozen=True, kw_only=True)
class Clearance:
    """An aircraft flies at `altitude_m` above the ground, and climbs over what is in its way.

    It may go up to `ceiling_m` above the ground, and to `max_height_m` above its take-off. One that `keeps_link`
    uses the tolerance of its height to stay in sight. Heights that the methods take and return are above the sea, or
    above level ground.
    """

    altitude_m: float
    ceiling_m: float = math.inf
    max_height_m: float = math.inf
    keeps_link: bool = False

    def tolerance_m(self, asked_m: float = USUAL_HEIGHT_TOLERANCE_M) -> float:
        """Return how far waypoints may let the height stray: as asked, but no more than half of the altitude."""
        return min(asked_m, max(self.altitude_m / 2, 0.5))

    @property
    def over_cells_m(self) -> float:
        """Return by how much it clears the own value of the cell that it is over. A low altitude asks for less."""
        return min(ABOVE_M, self.altitude_m - self.tolerance_m())

    @property
    def on_way_home_m(self) -> float:
        """Return the height above the ground that is enough on a straight way home."""
        return self.altitude_m / 2

    def floors_m(
        self, landscape: Landscape, xy: Floats, cells_m: Floats, spare_m: Floats | float, above_m: Floats | float
    ) -> Floats:
        """Return the least height at points over cells of these values, and within `spare_m` of them for hazards.

        Hazards that are cleared at `above_m` may be left out.
        """
        floors_m = cells_m + self.over_cells_m
        if (obstacles := obstacles_in(landscape)) is not None:
            floors_m = np.fmax(floors_m, obstacles.floors_at(xy, spare_m, above_m))
        return floors_m

    def caps_m(self, ground_m: Floats, take_off_m: float) -> Floats:
        """Return the greatest height over ground of these heights."""
        return np.asarray(np.minimum(ground_m + self.ceiling_m, take_off_m + self.max_height_m))

    def lifts_m(self, floors_m: Floats, ground_m: Floats, caps_m: Floats) -> Floats:
        """Return how far above its altitude it climbs at each point. That is 0 where climbing would not be enough."""
        wanted_m = floors_m + SPARE_ABOVE_M
        return np.where(wanted_m <= caps_m, np.maximum(wanted_m - ground_m - self.altitude_m, 0), 0)

    def heights_above_ground_m(self, landscape: Landscape, xy: Floats) -> Floats:
        """Return how high above the ground it is at some points, without its ways up to hazards and down again."""
        ground_m, cells_m = heights_and_cells_at(landscape, xy)
        floors_m = self.floors_m(landscape, xy, cells_m, SPARE_ACROSS_M, ground_m)
        return np.asarray(self.altitude_m + self.lifts_m(floors_m, ground_m, ground_m + self.ceiling_m))


def with_ramps(lifts_m: Floats, stations_m: Floats) -> Floats:
    """Return the lifts along a route with an even climb before each, and an even descent after it."""
    ramp_m = _CLIMB_SLOPE * stations_m
    descending_m = np.maximum.accumulate(lifts_m + ramp_m) - ramp_m
    climbing_m = np.maximum.accumulate((lifts_m - ramp_m)[::-1])[::-1] + ramp_m
    return np.asarray(np.maximum(descending_m, climbing_m))


def heights_and_cells_at(landscape: Landscape, xy: Floats, border_m: float = 0.0) -> tuple[Floats, Floats]:
    """Return the ground's height at some points and the own values of their cells, with NaN where they are unknown."""
    if landscape.terrain is None:
        return np.zeros(len(xy)), np.zeros(len(xy))
    return landscape.terrain.heights_and_cells_at(xy, border_m)
