"""A drone, and a route as it flies it. This is the one clock: nothing else turns length into time."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, fields
from functools import cached_property

import numpy as np
import shapely

from ..geo.arrays import Floats, distances_along
from ..landscape.landscape import Landscape
from ..values.parameters.drone import DroneSettings
from .mission import Mission

_TURN_DEG = 20


@dataclass(frozen=True, kw_only=True)
class Drone(DroneSettings):
    """An aircraft with its camera's figures, and the rules that it flies by.

    `budget_m` is what one sortie may fly, and `turnaround_s` the least time on the ground between two. It keeps
    `no_fly_margin_m` from the zones. A line that was only drawn has no budget.
    """

    name: str = "1"
    budget_m: float = math.inf
    turnaround_s: float = 0.0
    no_fly_margin_m: float = 0.0

    @classmethod
    def of(cls, mission: Mission, index: int = 0) -> Drone:
        """The mission's drone at `index`, counted from 0."""
        shared = {each.name: getattr(mission, each.name) for each in fields(cls) if hasattr(mission, each.name)}
        return cls(name=str(index + 1), **shared)

    @property
    def budget_s(self) -> float:
        """How long one sortie may last."""
        return self.seconds_for(self.budget_m)

    def seconds_for(self, length_m: float) -> float:
        """The time that a straight and level leg takes."""
        return length_m / self.speed_mps

    def metres_in(self, duration_s: float) -> float:
        """The length of the straight and level leg that takes this time."""
        return duration_s * self.speed_mps

    def fly(self, route: Floats, landscape: Landscape, start_s: float = 0.0) -> Flight:
        """Fly from the route's first vertex at `start_s`, with each vertex at the drone's altitude above the ground."""
        return Flight(
            drone=self,
            xy=route,
            z=landscape.rise_along(route) + self.altitude_m,
            time_s=start_s + distances_along(route) / self.speed_mps,
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class Flight:
    """One unbroken stretch of flying, usually a sortie.

    For each vertex: `xy` in metres, `z` in metres above the ground at the first, and `time_s` since the search began.
    The times are those of a log if it `is_recorded`. One that `goes_on` continues another without a break. `row` is
    its feature in the layer that it was read from.
    """

    drone: Drone
    xy: Floats = field(repr=False)
    z: Floats = field(repr=False)
    time_s: Floats = field(repr=False)
    is_recorded: bool = False
    goes_on: bool = False
    row: int = 0

    @cached_property
    def length_m(self) -> float:
        return float(distances_along(self.xy)[-1])

    @property
    def start_s(self) -> float:
        return float(self.time_s[0])

    @property
    def end_s(self) -> float:
        return float(self.time_s[-1])

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def line(self) -> shapely.LineString:
        return shapely.linestrings(self.xy)

    @property
    def turns(self) -> int:
        """The vertices at which the heading changes by more than a gentle bend."""
        dx, dy = np.diff(self.xy, axis=0).T
        headings = np.arctan2(dy, dx)[np.hypot(dx, dy) > 1e-3]
        return int((np.cos(np.diff(headings)) < math.cos(math.radians(_TURN_DEG))).sum())
