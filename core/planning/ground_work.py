"""Ground work is the task of giving teams on foot and dogs their ground. Areas and routes are both chosen from it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from scipy.ndimage import uniform_filter

from ..flight.assignment import Assignment, footing_of, seconds_in_the_dark, swept_m2
from ..flight.resource import Resource
from ..geo.arrays import Floats
from ..landscape.footing import Footing
from ..probability.scenario import Scenario
from ..values.feedback import Feedback


@dataclass(frozen=True, kw_only=True, eq=False)
class GroundWork:
    """The `teams` have `hours` each. `left` is the probability in each cell that nobody else is going to find.

    Other teams are still out on the ground that is `taken`, of which these get none.
    """

    scenario: Scenario
    left: Floats
    teams: Sequence[Resource]
    hours: float
    feedback: Feedback
    taken: shapely.Geometry

    @property
    def footing(self) -> Footing:
        return footing_of(self.scenario)

    @cached_property
    def efforts_m2(self) -> Floats:
        """Return the level ground that each team sweeps in all of its hours."""
        seconds = 3600 * self.hours
        dark_s = [seconds_in_the_dark(team, self.scenario.ipp, 0, seconds) for team in self.teams]
        return np.array([swept_m2(team, seconds, own_s) for team, own_s in zip(self.teams, dark_s, strict=True)])

    @property
    def strongest_first(self) -> list[int]:
        """Return the teams' indices in the order in which they choose."""
        return [int(index) for index in np.argsort(-self.efforts_m2, kind="stable")]

    def time_left(self, walk_s: Floats) -> Floats:
        """Return the share of the hours that is left after walks of these times, there and back."""
        return np.asarray((1 - 2 * walk_s / (3600 * self.hours)).clip(0))

    def promise(self, width_m: float) -> Floats:
        """Return for each cell what a team would find per effort in a square of this width around it."""
        footing = self.footing
        is_open = ~(footing.is_steep | footing.is_water)
        size = max(round(width_m / footing.grid.cell_m), 1)
        value, cost = (uniform_filter(each * is_open, size, mode="constant") for each in (self.left, footing.slowness))
        return np.asarray(value / cost.clip(0.25) * self.time_left(footing.walk_s) * (is_open & (self.left > 0)))

    def assignment(self, index: int, shape: shapely.Geometry, segment: str | None = None) -> Assignment:
        """Return the assignment of the team at `index` to a shape."""
        team = self.teams[index]
        return Assignment(resource=team, shape=shape, hours=self.hours, footing=self.footing, segment=segment)


def spread_starts(xy: Floats, promise: Floats, apart_m: float, count: int) -> list[int]:
    """Return the indices of the most promising points, of which no two are nearer than `apart_m`."""
    promise = promise.copy()
    starts: list[int] = []
    while len(starts) < count and promise.max(initial=0) > 0:
        starts.append(int(promise.argmax()))
        promise[np.hypot(*(xy - xy[starts[-1]]).T) <= apart_m] = 0
    return starts
