"""Quick estimates of what flying costs a drone, for planners to choose by. Only `Budget` decides what fits."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..flight import timing
from ..flight.resource import Resource
from ..geo.arrays import Floats
from ..landscape.relief import Relief
from ..landscape.terrain import Terrain
from ..values.limits import USUAL_HEIGHT_TOLERANCE_M

USUAL_PACE = 0.8
"""The share of its full speed that an aircraft makes good, with its turns and climbs."""
_TURNS = np.linspace(0, np.pi, 19)
_LONG_LEG_M = 200.0
_CHECKS_ALONG_LEG = np.array([0.25, 0.5, 0.75], np.float32)[:, np.newaxis]
_TERRAIN_WAYPOINT_S = 3.0  # what one costs that export puts into a short leg: the two halves are flown slowly
_SOFTNESS_M = 2.0


@dataclass(frozen=True, eq=False)
class Pace:
    """Of a drone that flies near the point `anchor`. Without an aircraft, time is length / speed."""

    resource: Resource
    terrain: Terrain | None
    anchor: Floats

    @property
    def minds_terrain(self) -> bool:
        return self.resource.aircraft is not None and self.terrain is not None

    def heights_at(self, xy: Floats) -> Floats:
        """The ground's height, with NaN where none is known. Level ground is at 0."""
        if self._relief is None:
            return np.zeros(xy.shape[:-1], np.float32)
        offsets_m = (xy - self.anchor).astype(np.float32)
        return self._relief.heights_at(offsets_m[..., 0], offsets_m[..., 1])

    def slopes_at(self, xy: Floats, across_m: float) -> Floats:
        """The ground's rise per metre eastwards and northwards, measured over this distance."""
        half_steps = across_m / 2 * np.eye(2)
        centres = xy[:, np.newaxis]
        return (self.heights_at(centres + half_steps) - self.heights_at(centres - half_steps)) / across_m

    @cached_property
    def _relief(self) -> Relief | None:
        return self.terrain.around(self.anchor[np.newaxis]) if self.terrain else None

    def straight_s(self, length_m: Floats, rise_m: Floats) -> Floats:
        """At full speed, or as slowly as the climb or the descent takes."""
        level_s = length_m * (1 / self.resource.speed_mps)
        if not self.minds_terrain:
            return level_s
        rates = self.resource.performance
        vertical_s = np.maximum(rise_m * (1 / rates.climb_mps), rise_m * (-1 / rates.descent_mps))
        return np.asarray(np.maximum(level_s, vertical_s))

    def turn_s(self, angle: Floats) -> Floats:
        """What a turn by some radians adds, between long and level legs."""
        return np.interp(angle, _TURNS, self._turns_s)

    @cached_property
    def _turns_s(self) -> Floats:
        if self.resource.aircraft is None:
            return np.zeros(len(_TURNS))
        ends = _LONG_LEG_M * np.column_stack([np.cos(_TURNS), np.sin(_TURNS), np.zeros(len(_TURNS))])
        routes = [np.array([-ends[0], np.zeros(3), end]) for end in ends[1:]]
        times_s = [
            timing.arrival_times_s(xyz, self.resource.performance)[-1]
            for xyz in [np.array([-ends[0], ends[0]]), *routes]
        ]
        return np.asarray(np.subtract(times_s, times_s[0]))

    def sag_s(self, sag_m: Floats) -> Floats:
        """What it costs that the ground under a straight leg strays from a straight line, by degrees."""
        least_m = 0.9 * USUAL_HEIGHT_TOLERANCE_M - _SOFTNESS_M * 0.75
        return np.asarray((np.abs(sag_m) - least_m).clip(0, _SOFTNESS_M) * (_TERRAIN_WAYPOINT_S / _SOFTNESS_M))

    def legs_s(self, xy: Floats) -> Floats:
        """The time of each leg of a route, with its share of the turns at its ends."""
        if self.resource.aircraft is None:
            return np.asarray(np.hypot(*np.diff(xy, axis=0).T) / self.resource.speed_mps)
        heights_m = np.nan_to_num(self.heights_at(xy))
        times_s = np.diff(timing.arrival_times_s(np.column_stack([xy, heights_m]), self.resource.performance))
        if self.minds_terrain:
            ground_m = self.heights_at(xy[:-1] + _CHECKS_ALONG_LEG[..., np.newaxis] * np.diff(xy, axis=0))
            sags_m = np.nan_to_num(ground_m - heights_m[:-1] - _CHECKS_ALONG_LEG * np.diff(heights_m))
            times_s += self.sag_s(np.abs(sags_m).max(axis=0))
        return times_s
