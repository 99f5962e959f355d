"""A resource is a drone or a team on foot, and a flight is a route as a resource flies or walks it."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from ..geo.arrays import Floats, distances_along
from ..geo.lines import points_at
from ..geo.projection import to_position
from ..landscape.landscape import Landscape
from ..values.aircraft import FIGURES, IDEAL, RATINGS, USUAL_AIRSPEED_MPS, Aircraft, as_aircraft, find_preset
from ..values.cameras import DOG, FOOT, Camera
from ..values.clock_times import later
from ..values.errors import InputError
from ..values.parameters.team import RecordedSettings
from ..values.position import Position
from ..values.sortie_states import ABORTED, BEGUN, OVER, PLANNED
from ..values.wind import check_direction
from . import resolving
from .clearance import Clearance
from .clocks import Clock, Drain, EvenClock, MulticopterClock, Timing
from .conditions import Conditions
from .mission import Mission
from .multicopter import Performance
from .recorded import Dating, SearchedArea, Sight
from .resolving import DEFAULTS, Settings

_TURN_DEG = 20
_MOST_WIND_PER_AIRSPEED = 0.9  # beyond which an aircraft hardly makes way against it


@dataclass(frozen=True, kw_only=True)
class Resource(RecordedSettings):
    """A resource is a named drone or team on foot, with all its settings filled in. A team is a tuple of these.

    The `aircraft` is None for the paper's drone and for a team on foot. Without a `camera`, it sees a disc.

    It has `sorties` batteries, which each hold `battery_s` of a hover at sea level once `reserve_percent` is taken off,
    and it goes at most `budget_m` on one. It starts at `launch`, or at the IPP if that is None, and spends at least
    `turnaround_s` there between two sorties. `assumed` names the settings that neither the user nor the paths gave.
    """

    aircraft: str | None = None
    camera: Camera | None = None
    altitude_m: float = DEFAULTS["altitude_m"]
    fov_deg: float = DEFAULTS["fov_deg"]
    speed_mps: float = DEFAULTS["speed_mps"]
    corners: str = DEFAULTS["corners"]
    link: str = DEFAULTS["link"]
    separation_m: float = DEFAULTS["separation_m"]
    vertical_separation_m: float = DEFAULTS["vertical_separation_m"]
    airspeed_mps: float | None = None
    wind_mps: float = DEFAULTS["wind_mps"]
    start: datetime | None = None
    name: str = "1"
    launch: str | Position | None = None
    sorties: int = 1
    return_to_launch: bool = False
    budget_m: float = math.inf
    battery_s: float = math.inf
    reserve_percent: float = DEFAULTS["reserve_percent"]
    turnaround_s: float = 0.0
    no_fly_margin_m: float = 0.0
    assumed: frozenset[str] = field(default=frozenset(), compare=False, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        resolving.check_together(vars(self))
        if self.aircraft is not None and any(getattr(self, name) is None for name in FIGURES):
            aircraft = as_aircraft(self.aircraft)
            for name in (*FIGURES, *RATINGS):
                object.__setattr__(self, name, getattr(self, name) or getattr(aircraft, name))

    @classmethod
    def of(cls, mission: Mission, index: int = 0) -> Resource:
        """Return the mission's resource at `index`, counted from 0."""
        given = mission.given_for(index)
        settings = resolving.resolved(given)
        is_aircraft = settings["aircraft"] is not None
        return cls.with_settings(
            settings,
            name=mission.name_of(index),
            return_to_launch=settings["return_to_launch"] or is_aircraft,
            budget_m=resolving.longest_sortie_m(settings, given),
            battery_s=resolving.usable_s(settings) if is_aircraft else math.inf,
            assumed=resolving.not_given(given),
        )

    @classmethod
    def with_settings(cls, settings: Settings, **others: Any) -> Resource:
        """Return the resource that has the settings from `resolved`, and these other values."""
        aircraft: Aircraft | None = settings["aircraft"]
        own = {each.name: settings[each.name] for each in fields(cls) if each.name in settings}
        own["aircraft"] = None if aircraft is None else aircraft.name
        return cls(**own | others)

    @cached_property
    def clearance(self) -> Clearance:
        """Return the heights between which this resource flies."""
        return Clearance(
            altitude_m=self.altitude_m,
            keeps_link=self.link == "keep",
            ceiling_m=self.ceiling_m or math.inf,
            max_height_m=self.height_limit_m or math.inf,
        )

    @property
    def height_limit_m(self) -> float | None:
        """Return the most that it may fly above its take-off, by the user's limit and its own cap, or None."""
        return min(filter(None, (self.max_height_m, self.height_cap_m)), default=None)

    @property
    def is_capped(self) -> bool:
        """Return whether its height limit is the aircraft's own cap, which no setting can raise."""
        return self.height_cap_m is not None and self.height_limit_m == self.height_cap_m

    @cached_property
    def conditions(self) -> Conditions:
        """Return the day's conditions, in which it flies."""
        return Conditions(wind_mps=self.wind_mps, wind_from_deg=(self.wind_from_deg or 0.0) if self.wind_mps else 0.0)

    @property
    def top_airspeed_mps(self) -> float:
        """Return the fastest that it makes way through the air. If that is not known, it is at least its speed."""
        return self.airspeed_mps or max(self.speed_mps, USUAL_AIRSPEED_MPS)

    @cached_property
    def clock(self) -> Clock:
        """Return the clock that times this resource's routes."""
        shared: dict[str, Any] = {
            "speed_mps": self.speed_mps,
            "clearance": self.clearance,
            "margin_m": self.no_fly_margin_m,
        }
        if self.aircraft is None:
            return EvenClock(**shared)
        figures: dict[str, Any] = {name: float(getattr(self, name)) for name in FIGURES}
        performance = Performance(
            speed_mps=self.speed_mps, airspeed_mps=self.top_airspeed_mps, stops=self.corners == "stop", **figures
        )
        return MulticopterClock(performance=performance, conditions=self.conditions, **shared)

    @property
    def is_aircraft(self) -> bool:
        """Return whether it is a real aircraft, which keeps the rules of safe flight and needs a pilot."""
        return self.aircraft is not None

    @property
    def lost_link(self) -> str:
        """Return what the aircraft does on a lost link, unless an export says otherwise."""
        return "continue" if self.link == "ignore" else "return"

    @property
    def reserve_s(self) -> float:
        """Return the part of a battery's time that is not planned for."""
        return self.battery_s * self.reserve_percent / (100 - self.reserve_percent)

    @property
    def is_on_foot(self) -> bool:
        return self.camera is not None and self.camera.is_on_foot

    @property
    def kind(self) -> str:
        return resolving.kind_of(vars(self))

    @property
    def searcher_width_m(self) -> float:
        """Return the sweep width of one searcher on foot, or of one dog."""
        return float(self.sweep_width_m or (self.camera.sweep_width_m if self.camera else 0))

    @property
    def team_width_m(self) -> float:
        return self.searcher_width_m * (self.searchers or 1)

    @property
    def needs_light(self) -> bool:
        """Return whether it is a real aircraft with a colour camera, which finds nobody in the dark."""
        return self.is_aircraft and self.camera is not None and self.camera.kind == "colour"

    @property
    def minds_light(self) -> bool:
        """Return whether it sees less in the dark, or nothing."""
        return self.needs_light or self.kind == FOOT

    @property
    def aircraft_name(self) -> str:
        return self.aircraft or IDEAL

    @property
    def description(self) -> str:
        """Return the words by which results name the aircraft and its sensor."""
        sensor = f"a disc of {self.fov_deg:g}°" if self.camera is None else f"the camera {self.camera.name}"
        return {DOG: "a dog", FOOT: "a team on foot"}.get(self.kind, f"{self.aircraft_name} with {sensor}")

    @property
    def frame(self) -> Camera | None:
        """Return its camera, if it has one that takes pictures."""
        return None if self.is_on_foot else self.camera

    @cached_property
    def footprint_radius_m(self) -> float:
        """Return how far to each side it sees level ground."""
        return resolving.footprint_radius_m(vars(self))

    @property
    def footprint_length_m(self) -> float:
        """Return how much level ground it sees along its track."""
        return 2 * (self.altitude_m * self.frame.half_frame[1] if self.frame else self.footprint_radius_m)

    @property
    def budget_s(self) -> float:
        """Return how long a sortie may last: its battery's time or, without a battery, that of its distance."""
        return self.clock.seconds_for(self.budget_m) if math.isinf(self.battery_s) else self.battery_s

    @property
    def route_budget_m(self) -> float:
        """Return the straight and level length that a sortie has time for, between its take-off and its landing."""
        if math.isinf(self.battery_s):
            return self.budget_m
        return self.clock.metres_in(self.battery_s - self.clock.up_and_down_s)

    @property
    def range_m(self) -> float:
        """Return the most that it can go in all its sorties."""
        return self.budget_m * self.sorties

    def impossibilities(self) -> list[InputError]:
        """Return an error for each thing that is asked of a preset aircraft and that it cannot do."""
        preset = find_preset(self.aircraft or "")
        return [] if preset is None else list(resolving.impossibilities(preset, vars(self)))

    def check_battery(self) -> None:
        """Refuse an aircraft whose battery is not known, or lasts for no more than its take-off and landing."""
        if self.is_aircraft and math.isinf(self.battery_s):
            raise InputError(
                f"The time that a battery of the aircraft {self.aircraft} lasts is not known. Give it in minutes.",
                "battery_min",
            )
        if (up_and_down_s := self.clock.up_and_down_s) >= self.battery_s:
            raise InputError(
                f"Take-off and landing alone take {up_and_down_s / 60:,.1f} minutes, and the battery less the "
                f"reserve lasts {self.battery_s / 60:,.1f}. Check the battery's time, the reserve and the altitude.",
                "battery_min",
            )

    def check_wind(self) -> None:
        """Refuse a wind without a direction, and one that the aircraft is not rated for or cannot make way against."""
        if not self.wind_mps:
            return
        check_direction(self.wind_mps, self.wind_from_deg)
        if self.wind_rating_mps is not None and self.wind_mps > self.wind_rating_mps:
            raise InputError(
                f"The {self.aircraft} is rated for {self.wind_rating_mps:g} m/s of wind, and cannot fly in "
                f"{self.conditions.describe_wind()}. Wait for less wind, or choose another aircraft.",
                "wind_mps",
            )
        if self.wind_mps > _MOST_WIND_PER_AIRSPEED * self.top_airspeed_mps:
            raise InputError(
                f"With a top airspeed of {self.top_airspeed_mps:g} m/s, the aircraft {self.aircraft} could not come "
                f"home against {self.conditions.describe_wind()}. Wait for less wind, or give its true airspeed.",
                "wind_mps",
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
        room_m = self.clock.height_stray_m
        if landscape.terrain is not None and self.altitude_m + room_m > self.ceiling_m:
            raise InputError(
                f"Between waypoints, an aircraft strays up to {room_m:g} m above its altitude of {self.altitude_m:g} "
                f"m, and the ceiling is {self.ceiling_m:g} m. Fly at {self.ceiling_m - room_m:g} m or lower, or raise "
                "the ceiling if your rules allow that.",
                "altitude_m",
            )

    def fly(
        self, route: Floats, landscape: Landscape, start_s: float = 0.0, zones: shapely.Geometry | None = None
    ) -> Flight:
        """Return the flight along a route, from its first vertex at `start_s` and at the altitude above the ground."""
        self.check_wind()
        return self._flight(route, landscape, self.clock.fly(route, landscape, start_s, zones))

    def fly_evenly(self, route: Floats, landscape: Landscape, start_s: float = 0.0) -> Flight:
        """Return the flight along a route at an even speed, for a caller to whom only the ground seen matters."""
        return self._flight(route, landscape, self.clock.evenly(route, landscape, start_s))

    def fly_waypoints(self, xyz: Floats, landscape: Landscape, start_s: float = 0.0) -> Flight:
        """Return the flight through these rows of x, y and the height above the take-off."""
        self.check_wind()
        return self._flight(xyz[:, :2], landscape, self.clock.fly_waypoints(xyz, landscape, start_s))

    def _flight(self, xy: Floats, landscape: Landscape, timing: Timing) -> Flight:
        return Flight(
            resource=self, xy=xy, origin=(xy.item(0, 0), xy.item(0, 1), landscape.grid.crs), **timing._asdict()
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class Flight:
    """A flight is one unbroken stretch of flying, usually a sortie.

    Each vertex has `xy` in metres, `z` in metres above the ground at the first, and `time_s` since the search began. An
    aircraft takes `take_off_s` to get to the first vertex, and `homeward_s` from the last to the ground at home. It
    flies through the `waypoints`, which are rows of x, y and z, and has this `drain` on its battery.

    The times are those of a log if it `is_recorded`. One that `has_own_heights` is a mission file's, and does not
    follow the terrain. One that `goes_on` continues another without a break. `sight` is what a file says of its camera.
    `dating` says when a recorded one took place. `row` is its feature in the layer that it was read from. It would
    start at `earliest_s` if it had not to wait for other aircraft. `origin` has the x, the y and the CRS of the point
    at which it began, which a part of it keeps.

    The `state` is one of `sortie_states.STATES`. An aborted flight ends where it was broken off, after `flown_share` of
    the `whole` one that was planned. One with an `area` is an assignment, which searches that and not a route. One
    that was handed out may record the `return_height_m` that its pilot was given.
    """

    resource: Resource
    xy: Floats = field(repr=False)
    z: Floats = field(repr=False)
    time_s: Floats = field(repr=False)
    origin: tuple[float, float, str] = field(repr=False)
    take_off_s: float = 0.0
    homeward_s: float = 0.0
    waypoints: Floats | None = field(default=None, repr=False)
    drain: Drain | None = field(default=None, repr=False)
    is_recorded: bool = False
    has_own_heights: bool = False
    sight: Sight | None = field(default=None, repr=False)
    area: SearchedArea | None = field(default=None, repr=False)
    dating: Dating | None = None
    goes_on: bool = False
    earliest_s: float = 0.0
    row: int = 0
    state: str = PLANNED
    flown_share: float | None = None
    return_height_m: float | None = None
    whole: Flight | None = field(default=None, repr=False)

    @cached_property
    def length_m(self) -> float:
        return float(distances_along(self.xy)[-1])

    @property
    def is_log(self) -> bool:
        """Return whether it was flown already, so that no rule of safe flight is checked on it."""
        return self.is_recorded or (self.sight is not None and not self.sight.is_route)

    @property
    def is_over(self) -> bool:
        """Return whether it is a log, or is marked as flown or aborted."""
        return self.is_log or self.state in OVER

    @property
    def has_begun(self) -> bool:
        """Return whether it is marked as under way or over, so that its take-off cannot be moved any more."""
        return self.state in BEGUN

    @property
    def as_planned(self) -> Flight:
        """Return the flight with all of its route, also if it was aborted."""
        return self if self.whole is None else replace(self.whole, resource=self.resource).starting_at(self.start_s)

    def with_state_of(self, other: Flight) -> Flight:
        """Return the flight with another's state and return height."""
        return replace(self, return_height_m=other.return_height_m).with_state(other.state, other.flown_share)

    def with_state(self, state: str, flown_share: float | None = None) -> Flight:
        """Return the flight in a state. An aborted one is cut after its `flown_share`, and comes straight home."""
        whole = self.as_planned
        if state != ABORTED or self.is_log or self.area is not None:
            return replace(whole, state=state, flown_share=None)
        share = flown_share or 0.0
        part = whole.up_to(share * whole.length_m)
        clock = self.resource.clock
        homeward_s = clock.seconds_for(math.dist(part.xy[0], part.xy[-1])) + clock.up_and_down_s / 2
        return replace(part, homeward_s=homeward_s, state=state, flown_share=share, whole=whole)

    @property
    def start_s(self) -> float:
        return float(self.time_s[0]) - self.take_off_s

    @property
    def end_s(self) -> float:
        return float(self.time_s[-1]) + self.homeward_s

    @cached_property
    def place(self) -> Position:
        """Return the position at which it began, whose light counts for all of it."""
        return to_position(*self.origin)

    @property
    def take_off(self) -> datetime | None:
        """Return the moment of its take-off, or None if the search has no start."""
        return None if self.resource.start is None else later(self.resource.start, self.start_s)

    @property
    def landing(self) -> datetime | None:
        """Return the moment of its landing, or None if the search has no start."""
        return None if self.resource.start is None else later(self.resource.start, self.end_s)

    @property
    def duration_s(self) -> float:
        """Return the time from take-off to landing."""
        return self.end_s - self.start_s

    @property
    def spent_s(self) -> float:
        """Return what it takes from its battery in seconds of a hover at sea level, or without a drain its time."""
        return self.duration_s if self.drain is None else self.drain.total_s

    @property
    def battery_left(self) -> float | None:
        """Return the share of the whole battery that is left at landing, or None if that is not worked out."""
        whole_s = self.resource.battery_s + self.resource.reserve_s
        if self.drain is None or not math.isfinite(whole_s):
            return None
        return max(1 - self.drain.total_s / whole_s, 0.0)

    @property
    def route_s(self) -> float:
        """Return the time from the first vertex to the last."""
        return float(self.time_s[-1] - self.time_s[0])

    def starting_at(self, start_s: float) -> Flight:
        """Return the same flight with its take-off at `start_s`."""
        return replace(self, time_s=self.time_s + (start_s - self.start_s))

    def up_to(self, along_m: float) -> Flight:
        """Return the flight's first metres, for what is seen on them."""
        vertices_m = distances_along(self.xy)
        count = int(np.searchsorted(vertices_m, along_m)) + 1
        vertices = np.column_stack([self.xy, self.z, self.time_s])[:count]
        vertices[-1:] = points_at(vertices, vertices_m[:count], np.array([along_m]))
        if len(vertices) == 1:
            vertices, count = vertices[[0, 0]], 2
        sight = None if self.sight is None else self.sight.part(slice(count))
        xy, z, time_s = vertices[:, :2], vertices[:, 2], vertices[:, 3]
        return replace(self, xy=xy, z=z, time_s=time_s, waypoints=None, drain=None, sight=sight)

    def as_flown(self, landscape: Landscape, zones: shapely.Geometry | None = None) -> Floats:
        """Return the flight's waypoints, which are made now if the clock did not need them."""
        return (
            self.resource.clock.waypoints_of(self.xy, landscape, zones)[1] if self.waypoints is None else self.waypoints
        )

    @property
    def line(self) -> shapely.LineString:
        return shapely.linestrings(self.xy)

    @property
    def turns(self) -> int:
        """Return the number of vertices at which the heading changes by more than a gentle bend."""
        dx, dy = np.diff(self.xy, axis=0).T
        headings = np.arctan2(dy, dx)[np.hypot(dx, dy) > 1e-3]
        return int((np.cos(np.diff(headings)) < math.cos(math.radians(_TURN_DEG))).sum())


def team_of(mission: Mission) -> tuple[Resource, ...]:
    """Return the resources that a mission describes."""
    mission.check_team(mission.drones)
    return tuple(Resource.of(mission, index) for index in range(mission.drones))


def has_aircraft(resources: Iterable[Resource]) -> bool:
    """Return whether any of the resources is a real aircraft."""
    return any(each.is_aircraft for each in resources)


def check_plannable(team: Iterable[Resource]) -> None:
    """Refuse a team for which no route can be planned."""
    drones = [each for each in team if not each.is_on_foot]
    if len({each.is_aircraft for each in drones}) > 1:
        raise InputError(
            f"Real aircraft cannot be planned together with {IDEAL}, which keeps apart from nobody. Plan them one "
            f"after the other, or choose the aircraft {IDEAL} for all.",
            "aircraft",
        )
    for drone in drones:
        for error in drone.impossibilities():
            raise error
        drone.check_wind()
        drone.check_battery()
