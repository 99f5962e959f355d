"""The clocks turn routes into time and into battery. Nothing else does, exactly or by estimate."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import ClassVar, NamedTuple

import numpy as np
import shapely

from ..geo.arrays import Floats, Ints, distances_along
from ..geo.projection import true_north_deg
from ..landscape.landscape import Landscape
from ..values.aircraft import SLOWEST_MPS
from ..values.limits import USUAL_HEIGHT_TOLERANCE_M, USUAL_TOLERANCE_M
from . import battery, multicopter
from .clearance import Clearance
from .conditions import Conditions
from .waypoints import ZoneMargin, needed_vertices, over_obstacles, over_terrain
from .ways_home import RECENT_ROUTES, needed_height_m

HOME_M = 1.0
"""A route that ends this near its start has come home."""

STRAY_M = USUAL_TOLERANCE_M + multicopter.WAYPOINT_RADIUS_M + 0.5
"""Thinning and corners move a multicopter this far off its line."""

Ground = Callable[[Floats], Floats]
"""Such a function returns the ground's height at each of some points, with NaN where it is not known."""

_TURNS = np.linspace(0, np.pi, 19)
_HEADINGS = np.linspace(-np.pi, np.pi, 721)
_PACE_IN_TURNS_AND_CLIMBS = 0.8
_LONG_LEG_M = 200.0
_CHECKS_ALONG_LEG = np.array([0.25, 0.5, 0.75], np.float32)[:, np.newaxis]
_TERRAIN_WAYPOINT_S = 3.0  # for a waypoint that export puts into a short leg, whose two halves are flown slowly
_SOFTNESS_M = 2.0


class Stage(NamedTuple):
    """A stage of a flight lasts `duration_s`, and takes `spent_s` of a hover at sea level from the battery."""

    duration_s: float
    spent_s: float


class Drain(NamedTuple):
    """A flight has spent these seconds of its battery at each of its waypoints, and by its landing."""

    at_waypoints_s: Floats
    total_s: float


class Timing(NamedTuple):
    """A timing is a clock's account of a route. Its fields are those of `Flight`."""

    z: Floats
    time_s: Floats
    take_off_s: float = 0.0
    homeward_s: float = 0.0
    waypoints: Floats | None = None
    drain: Drain | None = None


@dataclass(frozen=True, kw_only=True)
class Clock(ABC):
    """A clock tells the time that a resource takes, at `speed_mps` and at the heights of its `clearance`.

    `fly` times a route exactly, and alone decides what fits a budget. `estimate` and the methods below it are quick,
    for planners to choose by. They give costs in a budget's seconds, which for an aircraft are those of its battery,
    and are to be asked of the clock `at` the launch point. The resource keeps `margin_m` from no-fly zones.
    """

    speed_mps: float
    clearance: Clearance
    margin_m: float

    is_even: ClassVar[bool]
    """An even clock's time is length / speed, so that a route can be timed piece by piece and by its length alone."""

    stray_m: ClassVar[float]
    """The resource may be this far from its line, sideways."""

    @property
    def altitude_m(self) -> float:
        return self.clearance.altitude_m

    @abstractmethod
    def at(self, launch: Floats, landscape: Landscape) -> Clock:
        """Return the clock for sorties from a point, with the air's density and the wind's bearing there."""

    @property
    @abstractmethod
    def usual_pace(self) -> float:
        """Return the share of its full speed that the resource makes good in a second of its budget."""

    @property
    @abstractmethod
    def slowest_mps(self) -> float:
        """Return the speed over the ground on a straight and level leg against the wind."""

    @property
    @abstractmethod
    def height_stray_m(self) -> float:
        """Return how far the resource may be above or below its altitude."""

    @property
    @abstractmethod
    def up_and_down_s(self) -> float:
        """Return the cost of the take-off to the altitude and the landing from it."""

    @abstractmethod
    def fly(self, route: Floats, landscape: Landscape, start_s: float, zones: shapely.Geometry | None) -> Timing:
        """Time a route that follows the ground from `start_s`. The `zones` have a say in its waypoints."""

    @abstractmethod
    def fly_waypoints(self, xyz: Floats, landscape: Landscape, start_s: float) -> Timing:
        """Time a route through these rows of x, y and the height above the take-off."""

    @abstractmethod
    def way_home(self, start: Floats, home: Floats, height_m: float) -> Stage:
        """Return the straight way from a waypoint to the ground at home, at a height above the take-off."""

    @abstractmethod
    def follow_ground(self, xy: Floats, landscape: Landscape, height_tolerance_m: float) -> Floats:
        """Return the waypoints along a line: x, y and the height above the take-off."""

    @abstractmethod
    def legs_s(self, xyz: Floats) -> Floats:
        """Return the time of each leg between these waypoints, from rest at the first to rest at the last."""

    @abstractmethod
    def estimate(self, xy: Floats, ground: Ground | None) -> Floats:
        """Return about what each leg of a route costs, with its share of the turns at its ends."""

    @abstractmethod
    def wind_factor(self, x: Floats | Ints, y: Floats | Ints) -> Floats | float:
        """Return by how much the wind and the airspeed multiply the cost of level legs along some vectors."""

    @abstractmethod
    def straight_s(self, length_m: Floats, rise_m: Floats) -> Floats:
        """Return about what straight legs cost, without their turns. Their lengths include their `wind_factor`."""

    @abstractmethod
    def turn_s(self, angle: Floats) -> Floats:
        """Return the cost that a turn by some radians adds between long and level legs."""

    @abstractmethod
    def sag_s(self, sag_m: Floats) -> Floats:
        """Return the cost that a leg gains where the ground under it strays by so much from a straight slope."""

    def seconds_for(self, length_m: float) -> float:
        """Return the time of a straight and level leg at the full speed."""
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
        return kept, self.follow_ground(route[kept], landscape, self.clearance.tolerance_m())


@dataclass(frozen=True, kw_only=True)
class EvenClock(Clock):
    """The paper's drone and a team on foot take length / speed for a route, and end where it ends."""

    is_even = True
    stray_m = 0.0

    def at(self, launch: Floats, landscape: Landscape) -> Clock:
        return self

    @property
    def usual_pace(self) -> float:
        return 1.0

    @property
    def slowest_mps(self) -> float:
        return self.speed_mps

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

    def way_home(self, start: Floats, home: Floats, height_m: float) -> Stage:
        duration_s = self.seconds_for(math.dist(start[:2], home))
        return Stage(duration_s, duration_s)

    def follow_ground(self, xy: Floats, landscape: Landscape, height_tolerance_m: float) -> Floats:
        xy = over_terrain(xy, landscape.terrain, height_tolerance_m)
        return np.column_stack([xy, landscape.rise_along(xy) + self.altitude_m])

    def legs_s(self, xyz: Floats) -> Floats:
        return np.asarray(np.hypot(*np.diff(xyz[:, :2], axis=0).T) / self.speed_mps)

    def estimate(self, xy: Floats, ground: Ground | None) -> Floats:
        return self.legs_s(xy)

    def wind_factor(self, x: Floats | Ints, y: Floats | Ints) -> Floats | float:
        return 1.0

    def straight_s(self, length_m: Floats, rise_m: Floats) -> Floats:
        return length_m * (1 / self.speed_mps)

    def turn_s(self, angle: Floats) -> Floats:
        return np.zeros(np.shape(angle))

    def sag_s(self, sag_m: Floats) -> Floats:
        return np.zeros_like(sag_m)


@dataclass(frozen=True, kw_only=True)
class MulticopterClock(Clock):
    """A real aircraft's time counts the take-off, climbs, corners, the wind, the way home and the landing.

    It takes off at `take_off_m` above the sea, where true north has the bearing `north_deg` on the grid.
    """

    performance: multicopter.Performance
    conditions: Conditions
    take_off_m: float = 0.0
    north_deg: float = 0.0

    is_even = False
    stray_m = STRAY_M

    def at(self, launch: Floats, landscape: Landscape) -> MulticopterClock:
        take_off_m = landscape.take_off_m(launch)
        north_deg = true_north_deg(launch, landscape.grid.crs) if self.conditions.wind_mps else 0.0
        return replace(self, take_off_m=_known(take_off_m), north_deg=_known(north_deg))

    @cached_property
    def _in_wind(self) -> multicopter.Performance:
        return replace(self.performance, wind_mps=self.conditions.wind_on_grid(self.north_deg))

    @cached_property
    def _thin_air(self) -> float:
        """Return the cost of a second's hover over the launch point, at the altitude."""
        return float(battery.thin_air_factor(self.take_off_m + self.altitude_m))

    @property
    def usual_pace(self) -> float:
        return _PACE_IN_TURNS_AND_CLIMBS / (self._thin_air * float(self._wind_factors[1:].mean()))

    @property
    def slowest_mps(self) -> float:
        return min(self.speed_mps, max(self.performance.airspeed_mps - self.conditions.wind_mps, SLOWEST_MPS))

    @property
    def height_stray_m(self) -> float:
        return self.clearance.tolerance_m()

    @property
    def up_and_down_s(self) -> float:
        return self._take_off(self.altitude_m).spent_s + self._landing(self.altitude_m).spent_s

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
            return Timing(z, np.full(len(xyz), start_s), waypoints=xyz, drain=Drain(np.zeros(len(xyz)), 0.0))
        here = self.at(xyz[0, :2], landscape)
        up, home = here._take_off(z[0]), here._homeward(xyz, landscape)
        legs_s, legs_spent_s = here._legs(xyz)
        time_s = start_s + up.duration_s + np.append(0, legs_s.cumsum())
        spent_s = up.spent_s + np.append(0, legs_spent_s.cumsum())
        return Timing(z, time_s, up.duration_s, home.duration_s, xyz, Drain(spent_s, float(spent_s[-1]) + home.spent_s))

    def _legs(self, xyz: Floats) -> tuple[Floats, Floats]:
        """Return the time of each leg between waypoints above the take-off, and what it takes from the battery."""
        legs_s, airspeeds_mps = multicopter.times_and_airspeeds(xyz, self._in_wind)
        z = xyz[:, 2]
        return legs_s, battery.spent_s(legs_s, self.take_off_m + (z[:-1] + z[1:]) / 2, airspeeds_mps, z[1:] - z[:-1])

    def _take_off(self, height_m: float) -> Stage:
        return self._upright(multicopter.take_off_s(height_m, self.performance), max(height_m, 0))

    def _landing(self, height_m: float) -> Stage:
        return self._upright(multicopter.landing_s(height_m, self.performance), -max(height_m, 0))

    def _upright(self, duration_s: float, rise_m: float) -> Stage:
        """Return a climb from the launch point, or a descent to it, that takes this time."""
        height_m = self.take_off_m + abs(rise_m) / 2
        return Stage(duration_s, float(battery.spent_s(duration_s, height_m, self.conditions.wind_mps, rise_m)))

    def _homeward(self, xyz: Floats, landscape: Landscape) -> Stage:
        """Return the way from the last waypoint to the ground at home, at a height that is clear of all on the way."""
        home, last = xyz[0, :2], xyz[-1]
        if math.dist(home, last[:2]) < HOME_M:
            return self._landing(last[2])
        needed_m = needed_height_m(last[:2], home, landscape, self.clearance) - landscape.take_off_m(home)
        return self.way_home(last, home, float(np.fmax(last[2], needed_m)))

    def way_home(self, start: Floats, home: Floats, height_m: float) -> Stage:
        """Return an autopilot's return: up to the height, straight home, and down."""
        legs_s, spent_s = self._legs(np.array([start, [*start[:2], height_m], [*home, height_m]]))
        landing = self._landing(height_m)
        return Stage(float(legs_s.sum()) + landing.duration_s, float(spent_s.sum()) + landing.spent_s)

    def follow_ground(self, xy: Floats, landscape: Landscape, height_tolerance_m: float) -> Floats:
        line = np.asarray(xy, float).tobytes()
        return _waypoints_along(line, landscape.under_flights, self.clearance, height_tolerance_m).copy()

    def legs_s(self, xyz: Floats) -> Floats:
        return multicopter.times_and_airspeeds(xyz, self._in_wind)[0]

    def estimate(self, xy: Floats, ground: Ground | None) -> Floats:
        """Cost the legs from vertex to vertex, and add for the waypoints that the ground between them will need."""
        heights_m = np.full(len(xy), self.take_off_m) if ground is None else np.nan_to_num(ground(xy))
        _, spent_s = self._legs(np.column_stack([xy, heights_m + (self.altitude_m - self.take_off_m)]))
        if ground is not None:
            ground_m = ground(xy[:-1] + _CHECKS_ALONG_LEG[..., np.newaxis] * np.diff(xy, axis=0))
            sags_m = np.nan_to_num(ground_m - heights_m[:-1] - _CHECKS_ALONG_LEG * np.diff(heights_m))
            spent_s += self.sag_s(np.abs(sags_m).max(axis=0))
        return spent_s

    def wind_factor(self, x: Floats | Ints, y: Floats | Ints) -> Floats | float:
        if not self.conditions.wind_mps:
            return float(self._wind_factors[0])
        nearest = (np.arctan2(y, x) + math.pi) * ((len(_HEADINGS) - 1) / (2 * math.pi)) + 0.5
        return self._wind_factors.astype(np.float32).take(nearest.astype(np.intp), mode="clip")

    @cached_property
    def _wind_factors(self) -> Floats:
        """Return the `wind_factor` on each of the `_HEADINGS`."""
        headings = np.column_stack([np.cos(_HEADINGS), np.sin(_HEADINGS)])
        speeds_mps = np.broadcast_to(multicopter.ground_speed_mps(headings, self._in_wind), len(headings))
        airspeeds_mps = multicopter.airspeed_mps(speeds_mps[:, np.newaxis] * headings, self._in_wind)
        return np.asarray(battery.airspeed_factor(airspeeds_mps) * self.speed_mps / speeds_mps)

    def straight_s(self, length_m: Floats, rise_m: Floats) -> Floats:
        """Return the cost of the time at full speed, or that of the climb or the descent if it is longer."""
        rates, thin_air = self.performance, self._thin_air
        vertical_s = np.maximum(rise_m * (thin_air / rates.climb_mps), rise_m * (-thin_air / rates.descent_mps))
        return np.asarray(np.maximum(length_m * (thin_air / self.speed_mps), vertical_s) + battery.rise_s(rise_m))

    def turn_s(self, angle: Floats) -> Floats:
        return np.asarray(np.interp(angle, _TURNS, self._thin_air * _turns_s(self.performance)))

    def sag_s(self, sag_m: Floats) -> Floats:
        """Return the cost of one more waypoint, which sets in by degrees so that planners can follow its slope."""
        least_m = 0.9 * USUAL_HEIGHT_TOLERANCE_M - _SOFTNESS_M * 0.75
        beyond_m = np.minimum(np.maximum(np.abs(sag_m) - least_m, 0), _SOFTNESS_M)
        return np.asarray(beyond_m * (_TERRAIN_WAYPOINT_S / _SOFTNESS_M))


@lru_cache(maxsize=RECENT_ROUTES)
def _waypoints_along(line: bytes, landscape: Landscape, clearance: Clearance, height_tolerance_m: float) -> Floats:
    """Return the waypoints along a line's packed x and y. The last are kept, since each step of planning times them."""
    return over_obstacles(np.frombuffer(line).reshape(-1, 2), landscape, clearance, height_tolerance_m)


@lru_cache(maxsize=16)
def _turns_s(performance: multicopter.Performance) -> Floats:
    """Return the time that each of the `_TURNS` adds between long and level legs."""
    ends = _LONG_LEG_M * np.column_stack([np.cos(_TURNS), np.sin(_TURNS), np.zeros(len(_TURNS))])
    straight = np.array([-ends[0], ends[0]])
    bent = [np.array([-ends[0], np.zeros(3), end]) for end in ends[1:]]
    times_s = [multicopter.arrival_times_s(xyz, performance)[-1] for xyz in [straight, *bent]]
    return np.asarray(np.subtract(times_s, times_s[0]))


def _known(value: float) -> float:
    """Return a value, or 0 in place of one that is not known, such as the height of a launch point off the map."""
    return value if math.isfinite(value) else 0.0
