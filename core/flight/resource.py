"""A drone, and a route as it flies it. This is the one clock: nothing else turns length into time."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from ..geo.arrays import Floats, distances_along
from ..landscape.landscape import Landscape
from ..values.aircraft import FIGURES, IDEAL, Aircraft, as_aircraft, find_preset
from ..values.cameras import Camera
from ..values.errors import InputError
from ..values.feedback import SILENT
from ..values.limits import USUAL_HEIGHT_TOLERANCE_M, USUAL_TOLERANCE_M
from ..values.parameters.drone import DroneSettings
from . import equipment, timing
from .dating import Dating
from .mission import Mission
from .resolving import DEFAULTS, Settings, not_given, resolved
from .sights import Sight
from .waypoints import Zones, needed_vertices, over_terrain

HOME_M = 1.0
"""A route that ends this near its start has come home."""
_TURN_DEG = 20


@dataclass(frozen=True, kw_only=True)
class Resource(DroneSettings):
    """An aircraft with its camera's figures, and the rules that it flies by, with all defaults filled in.

    The `aircraft` is None for the paper's drone and for a team on foot. Without a `camera`, it sees a disc.
    `budget_m` is how far one sortie may go and, with an `aircraft`, `battery_s` is how long it may last once
    `reserve_percent` is taken off. `turnaround_s` is the least time on the ground between two. It keeps
    `no_fly_margin_m` from the zones. `assumed` names the settings that neither the user nor the paths gave.
    """

    aircraft: str | None = None
    camera: Camera | None = None
    altitude_m: float = DEFAULTS["altitude_m"]
    fov_deg: float = DEFAULTS["fov_deg"]
    speed_mps: float = DEFAULTS["speed_mps"]
    corners: str = DEFAULTS["corners"]
    separation_m: float = DEFAULTS["separation_m"]
    vertical_separation_m: float = DEFAULTS["vertical_separation_m"]

    name: str = "1"
    budget_m: float = math.inf
    battery_s: float = math.inf
    reserve_percent: float = DEFAULTS["reserve_percent"]
    turnaround_s: float = 0.0
    no_fly_margin_m: float = 0.0
    assumed: frozenset[str] = field(default=frozenset(), compare=False, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        equipment.check_together(vars(self))
        if self.aircraft is not None and any(getattr(self, name) is None for name in FIGURES):
            aircraft = as_aircraft(self.aircraft)
            for name in FIGURES:
                object.__setattr__(self, name, getattr(self, name) or getattr(aircraft, name))

    @classmethod
    def of(cls, mission: Mission, index: int = 0) -> Resource:
        """Return the mission's drone at `index`, counted from 0."""
        given = mission.given_for(index)
        settings = resolved(given)
        battery_s = equipment.usable_s(settings)
        by_battery_m = battery_s * settings["speed_mps"]
        has_distance = "budget_m" in given or math.isinf(battery_s)
        return cls.with_settings(
            settings,
            name=str(index + 1),
            budget_m=min(settings["budget_m"], by_battery_m) if has_distance else by_battery_m,
            battery_s=math.inf if settings["aircraft"] is None else battery_s,
            assumed=not_given(given),
        )

    @classmethod
    def with_settings(cls, settings: Settings, **others: Any) -> Resource:
        """Return the drone that has the settings from `resolved`, and these other values."""
        aircraft: Aircraft | None = settings["aircraft"]
        own = {each.name: settings[each.name] for each in fields(cls) if each.name in settings}
        own["aircraft"] = None if aircraft is None else aircraft.name
        return cls(**own | others)

    @property
    def aircraft_name(self) -> str:
        return self.aircraft or IDEAL

    @property
    def description(self) -> str:
        """What flies and what looks, as results name it."""
        if self.is_on_foot:
            return "a team on foot"
        sensor = f"a disc of {self.fov_deg:g}°" if self.camera is None else f"the camera {self.camera.name}"
        return f"{self.aircraft_name} with {sensor}"

    def impossibilities(self) -> list[InputError]:
        """Return an error for each thing that is asked of a preset aircraft and that it cannot do."""
        preset = find_preset(self.aircraft or "")
        return [] if preset is None else list(equipment.impossibilities(preset, vars(self)))

    @cached_property
    def footprint_radius_m(self) -> float:
        """How far to each side it sees level ground."""
        return equipment.footprint_radius_m(vars(self))

    @property
    def is_on_foot(self) -> bool:
        return self.camera is not None and self.camera.is_on_foot

    @property
    def frame(self) -> Camera | None:
        """Its camera, if it has one that takes pictures."""
        return None if self.is_on_foot else self.camera

    @property
    def footprint_length_m(self) -> float:
        """How much level ground it sees along its track."""
        return 2 * (self.altitude_m * self.frame.half_frame[1] if self.frame else self.footprint_radius_m)

    @property
    def budget_s(self) -> float:
        """How long one sortie may last."""
        return self.seconds_for(self.budget_m) if self.aircraft is None else self.battery_s

    @property
    def up_and_down_s(self) -> float:
        """What take-off to the altitude and landing from it take."""
        if self.aircraft is None:
            return 0.0
        return timing.take_off_s(self.altitude_m, self.performance) + timing.landing_s(
            self.altitude_m, self.performance
        )

    def check_ceiling(self, landscape: Landscape) -> None:
        """Refuse an altitude above the ceiling. Over terrain, an aircraft needs room to stray from its altitude."""
        if self.ceiling_m is None or self.is_on_foot:
            return
        if self.altitude_m > self.ceiling_m:
            raise InputError(
                f"The altitude of {self.altitude_m:g} m is above the ceiling of {self.ceiling_m:g} m. Lower the one, "
                "or raise the other.",
                "altitude_m",
            )
        room_m = self.height_tolerance_m(USUAL_HEIGHT_TOLERANCE_M)
        if self.aircraft is not None and landscape.terrain is not None and self.altitude_m + room_m > self.ceiling_m:
            raise InputError(
                f"Between waypoints, an aircraft strays up to {room_m:g} m above its altitude of {self.altitude_m:g} "
                f"m, and the ceiling is {self.ceiling_m:g} m. Fly at {self.ceiling_m - room_m:g} m or lower, or raise "
                "the ceiling if your rules allow that.",
                "altitude_m",
            )

    def height_tolerance_m(self, asked_m: float) -> float:
        """Return how far it may stray from its altitude: as asked, but no more than half of that."""
        return min(asked_m, max(self.altitude_m / 2, 0.5))

    def seconds_for(self, length_m: float) -> float:
        """The time that a straight and level leg takes."""
        return length_m / self.speed_mps

    def metres_in(self, duration_s: float) -> float:
        """The length of the straight and level leg that takes this time."""
        return duration_s * self.speed_mps

    def fly(
        self, route: Floats, landscape: Landscape, start_s: float = 0.0, zones: shapely.Geometry | None = None
    ) -> Flight:
        """Fly from the route's first vertex at `start_s`, at the drone's altitude above the ground.

        An aircraft is timed on the waypoints that export would make of the route, which `zones` have a say in.
        """
        if self.aircraft is None:
            return self.fly_evenly(route, landscape, start_s)
        kept, waypoints = self.waypoints_of(route, landscape, zones)
        flight = self.fly_waypoints(waypoints, landscape, start_s)
        along_m = distances_along(route)
        along_waypoints_m = np.interp(along_m, along_m[kept], distances_along(route[kept]))
        time_s = np.interp(along_waypoints_m, distances_along(flight.xy), flight.time_s)
        time_s[[0, -1]] = flight.time_s[[0, -1]]
        return replace(flight, xy=route, z=landscape.rise_along(route) + self.altitude_m, time_s=time_s)

    def fly_evenly(self, route: Floats, landscape: Landscape, start_s: float = 0.0) -> Flight:
        """In the paper's world, where time is length / speed."""
        ground_m = landscape.ground_at(route)
        time_s = start_s + distances_along(route) / self.speed_mps
        return Flight(resource=self, xy=route, z=ground_m - ground_m[0] + self.altitude_m, time_s=time_s)

    def waypoints_of(
        self, route: Floats, landscape: Landscape, zones: shapely.Geometry | None
    ) -> tuple[list[int], Floats]:
        """The route's vertices that export keeps by default, and its waypoints: x, y and the height above take-off."""
        kept = needed_vertices(route, USUAL_TOLERANCE_M, Zones(zones, self.no_fly_margin_m))
        xy = over_terrain(route[kept], landscape.terrain, self.height_tolerance_m(USUAL_HEIGHT_TOLERANCE_M), math.inf)
        return kept, np.column_stack([xy, landscape.rise_along(xy) + self.altitude_m])

    def fly_waypoints(self, xyz: Floats, landscape: Landscape, start_s: float = 0.0) -> Flight:
        """Fly through each of these points. An aircraft takes off below the first, and comes back to land there."""
        xy, z = xyz[:, :2], xyz[:, 2]
        if self.aircraft is None:
            return replace(self.fly_evenly(xy, landscape, start_s), z=z, waypoints=xyz)
        if not np.ptp(xyz, axis=0).any():
            return Flight(resource=self, xy=xy, z=z, time_s=np.full(len(xy), start_s), waypoints=xyz)
        take_off_s = timing.take_off_s(z[0], self.performance)
        return Flight(
            resource=self,
            xy=xy,
            z=z,
            time_s=start_s + take_off_s + timing.arrival_times_s(xyz, self.performance),
            take_off_s=take_off_s,
            homeward_s=self._homeward_s(xyz, landscape),
            waypoints=xyz,
        )

    def _homeward_s(self, xyz: Floats, landscape: Landscape) -> float:
        """As an autopilot returns: up until the straight way is clear of the ground, along it, and down."""
        first, last = xyz[0], xyz[-1]
        if math.dist(first[:2], last[:2]) < HOME_M:
            return timing.landing_s(last[2], self.performance)
        height_m = last[2]
        if landscape.terrain is not None:
            highest_m = landscape.terrain.highest_on_ways(last[np.newaxis, :2], first[:2], SILENT)
            height_m = max(height_m, highest_m - landscape.take_off_m(first[:2]) + self.clearance_m)
        way = np.array([last, [*last[:2], height_m], [*first[:2], height_m]])
        return float(timing.arrival_times_s(way, self.performance)[-1]) + timing.landing_s(height_m, self.performance)

    @property
    def clearance_m(self) -> float:
        """What counts as enough above the ground on a straight way home."""
        return self.altitude_m / 2

    @cached_property
    def performance(self) -> timing.Performance:
        figures = {name: float(getattr(self, name)) for name in FIGURES}
        return timing.Performance(speed_mps=self.speed_mps, stops=self.corners == "stop", **figures)


@dataclass(frozen=True, kw_only=True, eq=False)
class Flight:
    """One unbroken stretch of flying, usually a sortie.

    For each vertex: `xy` in metres, `z` in metres above the ground at the first, and `time_s` since the search began.
    An aircraft takes `take_off_s` to get to the first vertex, and `homeward_s` from the last to the ground at home. It
    flies through the `waypoints`, which are rows of x, y and z.

    The times are those of a log if it `is_recorded`. One that `has_own_heights` is a mission file's, and does not
    follow the terrain. One that `goes_on` continues another without a break. `sight` is what a file says of its camera.
    `dating` says when a recorded one took place. `row` is its feature in the layer that it was read from.
    But for other aircraft, it would start at `earliest_s`.
    """

    resource: Resource
    xy: Floats = field(repr=False)
    z: Floats = field(repr=False)
    time_s: Floats = field(repr=False)
    take_off_s: float = 0.0
    homeward_s: float = 0.0
    waypoints: Floats | None = field(default=None, repr=False)
    is_recorded: bool = False
    has_own_heights: bool = False
    sight: Sight | None = field(default=None, repr=False)
    dating: Dating | None = None
    goes_on: bool = False
    earliest_s: float = 0.0
    row: int = 0

    @cached_property
    def length_m(self) -> float:
        return float(distances_along(self.xy)[-1])

    @property
    def is_log(self) -> bool:
        """Whether it was flown already, so that no rule of safe flight is checked on it."""
        return self.is_recorded or (self.sight is not None and not self.sight.is_route)

    @property
    def start_s(self) -> float:
        return float(self.time_s[0]) - self.take_off_s

    @property
    def end_s(self) -> float:
        return float(self.time_s[-1]) + self.homeward_s

    @property
    def duration_s(self) -> float:
        """From take-off to landing."""
        return self.end_s - self.start_s

    @property
    def route_s(self) -> float:
        """From the first vertex to the last."""
        return float(self.time_s[-1] - self.time_s[0])

    def starting_at(self, start_s: float) -> Flight:
        return replace(self, time_s=self.time_s + (start_s - self.start_s))

    def as_flown(self, landscape: Landscape, zones: shapely.Geometry | None = None) -> Floats:
        """Its waypoints, which are made now if the clock did not need them."""
        return self.resource.waypoints_of(self.xy, landscape, zones)[1] if self.waypoints is None else self.waypoints

    @property
    def line(self) -> shapely.LineString:
        return shapely.linestrings(self.xy)

    @property
    def turns(self) -> int:
        """The vertices at which the heading changes by more than a gentle bend."""
        dx, dy = np.diff(self.xy, axis=0).T
        headings = np.arctan2(dy, dx)[np.hypot(dx, dy) > 1e-3]
        return int((np.cos(np.diff(headings)) < math.cos(math.radians(_TURN_DEG))).sum())
