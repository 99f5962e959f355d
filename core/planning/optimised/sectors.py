"""Give each of a drone's sorties ground of its own: a sector around the launch point, so that none crosses another.

A sector is a preference. A sortie still goes over another's ground where that finds far more, or is the only way.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...geo.arrays import Floats, Ints
from ...geo.grid import Grid

_CREDIT_ELSEWHERE = 0.5


@dataclass(frozen=True, eq=False)
class Sector:
    """A sector is those cells of a raster whose entry in `owners` is its `number`."""

    owners: Ints
    number: int

    def credited(self, gains: Floats, cells: Ints | slice) -> Floats:
        """Return what the gains in some cells count for the sortie that has this sector."""
        return np.where(self.owners[cells] == self.number, gains, _CREDIT_ELSEWHERE * gains)


def sectors_of(grid: Grid, launch: Floats, passed: Ints, count: int) -> list[Sector]:
    """Return sectors that each hold as many of the cells `passed`. The first begins in the widest gap between those."""
    x, y = grid.centre_axes()
    bearings = np.arctan2(x - launch[0], y - launch[1]).ravel()
    used = np.sort(bearings[passed])
    gaps = np.diff(used, append=used[0] + 2 * np.pi)
    bearings = (bearings - used[gaps.argmax()] - gaps.max() / 2) % (2 * np.pi)
    sides = np.quantile(bearings[passed], np.arange(1, count) / count)
    owners = np.searchsorted(sides, bearings).astype(np.int16)
    return [Sector(owners, number) for number in range(count)]
