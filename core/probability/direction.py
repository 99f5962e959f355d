"""The direction of travel, as a factor on the bearing from where the person set out."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..geo.arrays import Floats
from ..geo.projection import GEOD, to_xy
from ..values.position import Position

# A narrow bell, a cardioid and an even part. They are mixed so that 50, 75 and 95% lie within 23, 64 and 132 degrees of
# the direction, as they do for the hikers in the International Search and Rescue Incident Database.
_BELL_WIDTH = math.radians(14)
_BELL_SHARE = 0.409
_CARDIOID_SHARE = 0.456
_EVEN_SHARE = 1 - _BELL_SHARE - _CARDIOID_SHARE


@dataclass(frozen=True, kw_only=True)
class Direction:
    """`grid_bearing` is in radians, clockwise from the grid's north. `confidence` is the chance that it is right."""

    grid_bearing: float
    confidence: float

    @classmethod
    def from_true_north(cls, degrees: float, confidence: float, start: Position, crs: str) -> Direction:
        lon, lat, _ = GEOD.fwd(start.lon, start.lat, degrees, 100.0)
        east_m, north_m = np.subtract(to_xy(Position(lat=lat, lon=lon), crs), to_xy(start, crs))
        return cls(grid_bearing=math.atan2(east_m, north_m), confidence=confidence)

    def angle_off(self, east_m: Floats, north_m: Floats) -> Floats:
        """How far the bearing of each offset lies from this direction, from 0 to pi."""
        turn = np.arctan2(east_m, north_m) - self.grid_bearing
        return np.asarray(np.abs((turn + math.pi) % math.tau - math.pi))

    def factor(self, east_m: Floats, north_m: Floats) -> Floats:
        """The factor at offsets from the start. Its mean around any ring is 1."""
        angle = self.angle_off(east_m, north_m)
        bell = math.sqrt(math.tau) / _BELL_WIDTH * np.exp(-0.5 * (angle / _BELL_WIDTH) ** 2)
        if_sure = _BELL_SHARE * bell + _CARDIOID_SHARE * (1 + np.cos(angle)) + _EVEN_SHARE
        return np.asarray(self.confidence * if_sure + 1 - self.confidence)
