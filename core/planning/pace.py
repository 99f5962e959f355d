"""A clock's estimates over the ground of one search, for planners to choose by. Only `Budget` decides what fits."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..flight.clocks import Clock
from ..geo.arrays import Floats
from ..landscape.relief import Relief
from ..landscape.terrain import Terrain


@dataclass(frozen=True, eq=False)
class Pace:
    """A clock with the ground near the point `anchor`, whose heights are quick to look up."""

    clock: Clock
    terrain: Terrain | None
    anchor: Floats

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

    @property
    def minds_terrain(self) -> bool:
        """Return whether the ground's shape changes the times."""
        return self.terrain is not None and not self.clock.is_even

    def legs_s(self, xy: Floats) -> Floats:
        """Return about how long each leg of a route takes over this ground."""
        return self.clock.estimate(xy, None if self.terrain is None else self.heights_at)
