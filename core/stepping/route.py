"""A drone's route grows move by move, held to its budget and kept out of the no-fly zones."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import Literal

import numpy as np

from ..flight.airspace import Airspace
from ..flight.budget import Budget, straight, with_way_home
from ..flight.resource import Flight
from ..geo.arrays import Floats, distances_along
from ..geo.lines import stretch
from ..values.errors import InputError

Status = Literal["flown", "cut", "refused"]

_FIRST_CAPACITY = 256  # vertices


class GrowingRoute:
    """A growing route is what one drone has flown so far. If it must return, the budget always covers that way too.

    `spare_m` is what the budget leaves beyond that. A route that `is_over` takes no more moves.
    """

    def __init__(self, budget: Budget, launch: Floats, airspace: Airspace) -> None:
        self.resource = budget.resource
        self._budget = budget
        self._airspace = airspace
        self._launch = launch
        self._way_home = self._way if self.resource.return_to_launch else None
        self._vertices = np.tile(launch, (_FIRST_CAPACITY, 1))
        self._count = 1
        self._flight: Flight | None = None
        self.length_m = 0.0
        self.is_over = False
        self._spare_at_launch_m = budget.spare_by_length_m(0.0)
        if not self.resource.clock.is_even:
            on_route_s = max(budget.spare_s(self.flight) - self.resource.clock.up_and_down_s, 0.0)
            self._spare_at_launch_m = min(self._spare_at_launch_m, self.resource.clock.metres_in(on_route_s))
        self.spare_m = self._spare_at_launch_m

    @property
    def xy(self) -> Floats:
        return self._vertices[: self._count]

    @property
    def is_away(self) -> bool:
        """Return whether the drone has still to come home."""
        return self._way_home is not None and bool((self.xy[-1] != self._launch).any())

    @property
    def flight(self) -> Flight:
        """Return the route as a flight from time 0. A drone that has not moved has a line without length."""
        if self._flight is None:
            self._flight = self._flown(self.xy if self._count > 1 else self.xy[[0, 0]])
        return self._flight

    def fly_to(self, target: Floats) -> Status:
        """Fly to a target by the shortest way. If the budget ends on it, so does the route, after any way home."""
        if self.is_over:
            return "refused"
        if math.dist(self.xy[-1], target) == 0:
            return "flown"
        way = self._way_if_any(self.xy[-1], target)
        if way is None:
            return "refused"
        spare_m = self._spare_after_m(way)
        if spare_m >= 0:
            self._append(way)
            self.spare_m = spare_m
            return "flown"
        self._end_with(self._within_budget(way))
        return "cut"

    def fly_home(self) -> Status:
        """Fly to the launch point, and end the route there."""
        if self.is_over:
            return "refused"
        if self._way_home is not None:
            self._end_with(self.xy[-1:])
            return "flown"
        status = self.fly_to(self._launch)
        self.is_over = True
        return status

    def _way_if_any(self, origin: Floats, target: Floats) -> Floats | None:
        """Return the shortest way between two points, or None if no-fly zones leave none."""
        if self._airspace.free is None:
            return straight(origin, target)
        return self._airspace.anywhere.way(origin, target)

    def _way(self, origin: Floats, target: Floats) -> Floats:
        way = self._way_if_any(origin, target)
        if way is None:
            raise InputError("The way home from there leads through too narrow a gap between no-fly zones.", "to")
        return way

    def _with_way_home(self, way: Floats) -> Floats:
        return with_way_home(way, self._way_home, self._launch)

    def _spare_after_m(self, way: Floats) -> float:
        """Return what the budget would leave after a way and any way home.

        An aircraft's time depends on its corners, so all of its route is timed again.
        """
        rest = self._with_way_home(way)
        if self.resource.clock.is_even:
            return self._budget.spare_by_length_m(self.length_m + _length_m(rest))
        # The clock counts no take-off for a route that is too short to have waypoints.
        return min(self._budget.spare_m(np.concatenate([self.xy, rest[1:]])), self._spare_at_launch_m)

    def _within_budget(self, way: Floats) -> Floats:
        """Return the start of a way that the budget covers, which may be the first vertex alone."""
        _, reach_m = self._budget.within(np.concatenate([self.xy, way[1:]]), self._way_home)
        if reach_m <= self.length_m:
            return way[:1]
        part = stretch(way, distances_along(way), 0, reach_m - self.length_m)
        is_covered = self.resource.clock.is_even or self._spare_after_m(part) >= 0
        return part if is_covered else way[:1]

    def _end_with(self, way: Floats) -> None:
        """Add a last way, and any way home, to the route."""
        rest = self._with_way_home(way)
        if len(rest) > 1:
            spare_m = self._spare_after_m(way)
            self._append(rest)
            self.spare_m = max(spare_m, 0.0)
        self.is_over = True

    def _append(self, way: Floats) -> None:
        """Add a way to the route. An aircraft flies it first, so that unknown ground is refused before any change."""
        self._flight = None if self.resource.clock.is_even else self._flown(np.concatenate([self.xy, way[1:]]))
        count = self._count + len(way) - 1
        if count > len(self._vertices):
            self._vertices = np.concatenate([self._vertices, np.zeros((count, 2))])
        self._vertices[self._count : count] = way[1:]
        self._count = count
        self.length_m += _length_m(way)

    def _flown(self, xy: Floats) -> Flight:
        return self.resource.fly(xy, self._budget.landscape, zones=self._budget.zones)


def _length_m(way: Floats) -> float:
    """Return the length of a way. It has few vertices, for which numpy is slow."""
    return sum(math.dist(start, end) for start, end in pairwise(way.tolist()))
