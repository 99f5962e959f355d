"""The clocks turn routes into time. Nothing else does, exactly or by estimate."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
import shapely

from ..geo.arrays import Floats, distances_along
from ..landscape.landscape import Landscape
from ..values.limits import USUAL_HEIGHT_TOLERANCE_M, USUAL_TOLERANCE_M
from . import multicopter
from .clearance import Clearance
from .waypoints import ZoneMargin, needed_vertices, over_obstacles, over_terrain
from .ways_home import needed_height_m

HOME_M = 1.0
"""A route that ends this near its start has come home."""

STRAY_M = USUAL_TOLERANCE_M + multicopter.WAYPOINT_RADIUS_M + 0.5
"""Thinning and corners move a multicopter this far off its line."""

Ground = Callable[[Floats], Floats]
"""Such a function returns the ground's height at each of some points, with NaN where it is not known."""

_TURNS = np.linspace(0, np.pi, 19)
_LONG_LEG_M = 200.0
_CHECKS_ALONG_LEG = np.array([0.25, 0.5, 0.75], np.float32)[:, np.newaxis]
_TERRAIN_WAYPOINT_S = 3.0  # for a waypoint that export puts into a short leg, whose two halves are flown slowly
_SOFTNESS_M = 2.0


class Timing(NamedTuple):
    """A timing is a clock's account of a route. Its fields are those of `Flight`."""

    z: Floats
    time_s: Floats
    take_off_s: float = 0.0
    homeward_s: float = 0.0
    waypoints: Floats | None = None


@dataclass(frozen=True, kw_only=True)
class Clock(ABC):
    """A clock tells the time that a resource takes, at `speed_mps` and at the heights of its `clearance`.

    `fly` times a route exactly, and alone decides what fits a budget. `estimate` and the methods below it are quick,
    for planners to choose by. The resource keeps `margin_m` from no-fly zones.
    """

    speed_mps: float
    clearance: Clearance
    margin_m: float

    is_even: ClassVar[bool]
    """An even clock's time is length / speed, so that a route can be timed piece by piece and by its length alone."""

    usual_pace: ClassVar[float]
    """The resource makes good this share of its full speed, with its turns and climbs."""

    stray_m: ClassVar[float]
    """The resource may be this far from its line, sideways."""

    @property
    def altitude_m(self) -> float:
        return self.clearance.altitude_m

    @property
    @abstractmethod
    def height_stray_m(self) -> float:
        """Return how far the resource may be above or below its altitude."""

    @property
    @abstractmethod
    def up_and_down_s(self) -> float:
        """Return the time for the take-off to the altitude and the landing from it."""

    @abstractmethod
    def fly(self, route: Floats, landscape: Landscape, start_s: float, zones: shapely.Geometry | None) -> Timing:
        """Time a route that follows the ground from `start_s`. The `zones` have a say in its waypoints."""

    @abstractmethod
    def fly_waypoints(self, xyz: Floats, landscape: Landscape, start_s: float) -> Timing:
        """Time a route through these rows of x, y and the height above the take-off."""

    @abstractmethod
    def return_s(self, start: Floats, home: Floats, height_m: float) -> float:
        """Time the straight way from a waypoint to the ground at home, at a height above the take-off."""

    @abstractmethod
    def follow_ground(self, xy: Floats, landscape: Landscape, height_tolerance_m: float, longest_m: float) -> Floats:
        """Return the waypoints along a line, at most `longest_m` apart: x, y and the height above the take-off."""

    @abstractmethod
    def legs_s(self, xyz: Floats) -> Floats:
        """Return the time of each leg between these waypoints, from rest at the first to rest at the last."""

    @abstractmethod
    def estimate(self, xy: Floats, ground: Ground | None) -> Floats:
        """Return about how long each leg of a route takes, with its share of the turns at its ends."""

    @abstractmethod
    def straight_s(self, length_m: Floats, rise_m: Floats) -> Floats:
        """Return about how long straight legs take that rise by so much, without their turns."""

    @abstractmethod
    def turn_s(self, angle: Floats) -> Floats:
        """Return the time that a turn by some radians adds between long and level legs."""

    @abstractmethod
    def sag_s(self, sag_m: Floats) -> Floats:
        """Return the time that a leg loses where the ground under it strays by so much from a straight slope."""

    def seconds_for(self, length_m: float) -> float:
        """Return the time of a straight and level leg."""
        return length_m / self.speed_mps

    def metres_in(self, duration_s: float) -> float:
        """Return the length of the straight and level leg that takes this time."""
        return duration_s * self.speed_mps

    def evenly(self, route: Floats, landscape: Landscape, start_s: float) -> Timing:
        """Time a route as if its turns, its climbs and the take-off took no time."""
        ground_m = landscape.ground_at(route)
        return Timing(ground_m - ground_m[0] + self.altitude_m, start_s + distances_along(route) / self.speed_mps)

    def waypoints_of(
        self, route: Floats, landscape: Landscape, zones: shapely.Geometry | None
    ) -> tuple[list[int], Floats]:
        """Return the vertices that export keeps by default, and its waypoints: x, y and the height above take-off."""
        kept = needed_vertices(route, USUAL_TOLERANCE_M, ZoneMargin(zones, self.margin_m))
        return kept, self.follow_ground(route[kept], landscape, self.clearance.tolerance_m(), math.inf)


@dataclass(frozen=True, kw_only=True)
class EvenClock(Clock):
    """The paper's drone and a team on foot take length / speed for a route, and end where it ends."""

    is_even = True
    usual_pace = 1.0
    stray_m = 0.0

    @property
    def height_stray_m(self) -> float:
        return 0.0

    @property
    def up_and_down_s(self) -> float:
        return 0.0

    def fly(self, route: Floats, landscape: Landscape, start_s: float, zones: shapely.Geometry | None) -> Timing:
        return self.evenly(route, landscape, start_s)

    def fly_waypoints(self, xyz: Floats, landscape: Landscape, start_s: float) -> Timing:
        return self.evenly(xyz[:, :2], landscape, start_s)._replace(z=xyz[:, 2], waypoints=xyz)

    def return_s(self, start: Floats, home: Floats, height_m: float) -> float:
        return self.seconds_for(math.dist(start[:2], home))

    def follow_ground(self, xy: Floats, landscape: Landscape, height_tolerance_m: float, longest_m: float) -> Floats:
        xy = over_terrain(xy, landscape.terrain, height_tolerance_m, longest_m)
        return np.column_stack([xy, landscape.rise_along(xy) + self.altitude_m])

    def legs_s(self, xyz: Floats) -> Floats:
        return np.asarray(np.hypot(*np.diff(xyz[:, :2], axis=0).T) / self.speed_mps)

    def estimate(self, xy: Floats, ground: Ground | None) -> Floats:
        return self.legs_s(xy)

    def straight_s(self, length_m: Floats, rise_m: Floats) -> Floats:
        return length_m * (1 / self.speed_mps)

    def turn_s(self, angle: Floats) -> Floats:
        return np.zeros(np.shape(angle))

    def sag_s(self, sag_m: Floats) -> Floats:
        return np.zeros_like(sag_m)


@dataclass(frozen=True, kw_only=True)
class MulticopterClock(Clock):
    """A real aircraft's time, in still air, counts the take-off, climbs, corners, way home and landing."""

    performance: multicopter.Performance

    is_even = False
    usual_pace = 0.8
    stray_m = STRAY_M

    @property
    def height_stray_m(self) -> float:
        return self.clearance.tolerance_m()

    @property
    def up_and_down_s(self) -> float:
        up_s = multicopter.take_off_s(self.altitude_m, self.performance)
        return up_s + multicopter.landing_s(self.altitude_m, self.performance)

    def fly(self, route: Floats, landscape: Landscape, start_s: float, zones: shapely.Geometry | None) -> Timing:
        """Time the waypoints that export would make of a route, and give each of its vertices its time on them."""
        kept, waypoints = self.waypoints_of(route, landscape, zones)
        timing = self.fly_waypoints(waypoints, landscape, start_s)
        along_m = distances_along(route)
        along_waypoints_m = np.interp(along_m, along_m[kept], distances_along(route[kept]))
        time_s = np.interp(along_waypoints_m, distances_along(waypoints[:, :2]), timing.time_s)
        time_s[[0, -1]] = timing.time_s[[0, -1]]
        return timing._replace(z=landscape.rise_along(route) + self.altitude_m, time_s=time_s)

    def fly_waypoints(self, xyz: Floats, landscape: Landscape, start_s: float) -> Timing:
        """Time a flight that takes off below the first waypoint, and comes back from the last to land there."""
        z = xyz[:, 2]
        if not np.ptp(xyz, axis=0).any():
            return Timing(z, np.full(len(xyz), start_s), waypoints=xyz)
        take_off_s = multicopter.take_off_s(z[0], self.performance)
        time_s = start_s + take_off_s + multicopter.arrival_times_s(xyz, self.performance)
        return Timing(z, time_s, take_off_s, self._homeward_s(xyz, landscape), xyz)

    def _homeward_s(self, xyz: Floats, landscape: Landscape) -> float:
        """Time the way from the last waypoint to the ground at home, at a height that is clear of all on the way."""
        home, last = xyz[0, :2], xyz[-1]
        if math.dist(home, last[:2]) < HOME_M:
            return multicopter.landing_s(last[2], self.performance)
        needed_m = needed_height_m(last[:2], home, landscape, self.clearance) - landscape.take_off_m(home)
        return self.return_s(last, home, float(np.fmax(last[2], needed_m)))

    def return_s(self, start: Floats, home: Floats, height_m: float) -> float:
        """Time an autopilot's return: up to the height, straight home, and down."""
        way = np.array([start, [*start[:2], height_m], [*home, height_m]])
        way_s = float(multicopter.arrival_times_s(way, self.performance)[-1])
        return way_s + multicopter.landing_s(height_m, self.performance)

    def follow_ground(self, xy: Floats, landscape: Landscape, height_tolerance_m: float, longest_m: float) -> Floats:
        return over_obstacles(xy, landscape, self.clearance, height_tolerance_m, longest_m)

    def legs_s(self, xyz: Floats) -> Floats:
        return np.diff(multicopter.arrival_times_s(xyz, self.performance))

    def estimate(self, xy: Floats, ground: Ground | None) -> Floats:
        """Time the legs from vertex to vertex, and add for the waypoints that the ground between them will need."""
        heights_m = np.zeros(len(xy)) if ground is None else np.nan_to_num(ground(xy))
        times_s = self.legs_s(np.column_stack([xy, heights_m]))
        if ground is not None:
            ground_m = ground(xy[:-1] + _CHECKS_ALONG_LEG[..., np.newaxis] * np.diff(xy, axis=0))
            sags_m = np.nan_to_num(ground_m - heights_m[:-1] - _CHECKS_ALONG_LEG * np.diff(heights_m))
            times_s += self.sag_s(np.abs(sags_m).max(axis=0))
        return times_s

    def straight_s(self, length_m: Floats, rise_m: Floats) -> Floats:
        """Return the time at full speed, or that of the climb or the descent if it is longer."""
        rates = self.performance
        vertical_s = np.maximum(rise_m * (1 / rates.climb_mps), rise_m * (-1 / rates.descent_mps))
        return np.asarray(np.maximum(length_m * (1 / self.speed_mps), vertical_s))

    def turn_s(self, angle: Floats) -> Floats:
        return np.interp(angle, _TURNS, self._turns_s)

    @cached_property
    def _turns_s(self) -> Floats:
        ends = _LONG_LEG_M * np.column_stack([np.cos(_TURNS), np.sin(_TURNS), np.zeros(len(_TURNS))])
        straight = np.array([-ends[0], ends[0]])
        bent = [np.array([-ends[0], np.zeros(3), end]) for end in ends[1:]]
        times_s = [multicopter.arrival_times_s(xyz, self.performance)[-1] for xyz in [straight, *bent]]
        return np.asarray(np.subtract(times_s, times_s[0]))

    def sag_s(self, sag_m: Floats) -> Floats:
        """Return the cost of one more waypoint, which sets in by degrees so that planners can follow its slope."""
        least_m = 0.9 * USUAL_HEIGHT_TOLERANCE_M - _SOFTNESS_M * 0.75
        return np.asarray((np.abs(sag_m) - least_m).clip(0, _SOFTNESS_M) * (_TERRAIN_WAYPOINT_S / _SOFTNESS_M))
