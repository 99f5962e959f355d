"""Planners choose by two quick estimates: what a leg costs, and what a pass would find.

Only `Budget` decides what fits, and only the exact score decides between finished plans.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import binary_dilation, map_coordinates

from ..flight.clocks import Clock
from ..flight.resource import Flight
from ..geo.arrays import Bools, Floats
from ..geo.grid import Grid
from ..landscape.landscape import Landscape
from ..landscape.relief import Relief
from ..landscape.terrain import Terrain
from ..probability.scenario import Scenario
from ..sensing.detection import share_left_after
from ..sensing.searched import earlier_sweeps
from ..sensing.sensor import Sensor
from ..sensing.sweeps import Sweep, sweeps_of
from ..values.feedback import SILENT

_SPOTS_PER_SWATH = 5
_MOST_SPOTS = 4_000_000
_DEPTHS_OF_COVER = (np.arange(4) + 0.5) / 4


@dataclass(frozen=True, eq=False)
class TimeEstimator:
    """An estimator is a clock with the ground near the point `anchor`, whose heights are quick to look up.

    An aircraft launches there, and its autopilot's way home may outlast the budget by `grace_s`.
    """

    clock: Clock
    terrain: Terrain | None
    anchor: Floats
    grace_s: float = math.inf

    def heights_at(self, xy: Floats) -> Floats:
        """Return the ground's height at some points, with NaN where none is known. Level ground is at 0."""
        if self._relief is None:
            return np.zeros(xy.shape[:-1], np.float32)
        offsets_m = (xy - self.anchor).astype(np.float32)
        return self._relief.heights_at(offsets_m[..., 0], offsets_m[..., 1])

    def slopes_at(self, xy: Floats, across_m: float) -> Floats:
        """Return the ground's rise per metre eastwards and northwards, measured over this distance."""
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
        """Return about what each leg of a route costs over this ground, in the budget's seconds."""
        return self.clock.estimate(xy, None if self.terrain is None else self.heights_at)

    def needed_for_ways_home_s(self, xy: Floats, legs_s: Floats) -> float:
        """Return the budget that a route with legs of these times needs for the autopilot's way home from any vertex.

        An autopilot changes its height first or last, and not on the way. So a slow climber may need more than the
        route itself takes.
        """
        if math.isinf(self.grace_s) or not self.minds_terrain:
            return 0.0
        rises_m = np.nan_to_num(self.heights_at(self.anchor[np.newaxis]) - self.heights_at(xy[1:]))
        nothing = np.zeros(len(rises_m))
        ways_s = self.straight_s(self.anchor - xy[1:], nothing) + self.clock.straight_s(nothing, rises_m)
        return float((legs_s.cumsum() + ways_s).max(initial=0)) - self.grace_s

    def straight_s(self, steps_m: Floats, rises_m: Floats) -> Floats:
        """Return about what straight legs cost in the wind that go so far along x and y, and rise by so much."""
        return self.clock.straight_s(np.hypot(*steps_m.T) * self.clock.wind_factor(*steps_m.T), rises_m)


@dataclass(frozen=True, eq=False)
class _Field:
    """A field has values on a grid, and the value `beyond` outside it."""

    grid: Grid
    values: Floats
    beyond: float

    def at(self, xy: Floats, order: int) -> Floats:
        column, row = (self.grid.to_cell_units(xy) - 0.5).T
        options = {"order": order, "mode": "grid-constant", "cval": self.beyond, "prefilter": False}
        return np.asarray(map_coordinates(self.values, [row, column], **options))


@dataclass(frozen=True, eq=False)
class ExpectedGain:
    """The expected gain is the probability per square metre that a drone's next pass detects, anywhere on the map.

    Each further pass detects `missed` times as much. `unsearched` is the gain without any other flights, and `left` the
    share of it that they have left.
    """

    unsearched: _Field
    left: _Field | None
    missed: float

    @classmethod
    def of(cls, scenario: Scenario, sensor: Sensor, planned: Sequence[Flight] = ()) -> ExpectedGain:
        """Return a sensor's gain after the scenario's earlier searches, and beside the flights `planned` already."""
        gaps = scenario.landscape.gaps if sensor.minds_cover else None
        in_view = np.ones(scenario.grid.shape) if gaps is None else gaps
        density = scenario.probability * in_view * (sensor.pod / scenario.grid.cell_area_m2)
        sweeps = [*earlier_sweeps(scenario), *sweeps_of(planned)]
        is_searched = np.zeros(scenario.grid.shape, bool)
        if scenario.share_left is not None:
            density /= scenario.share_left.clip(1e-9)
            is_searched |= scenario.share_left < 1
        if planned:
            is_searched |= share_left_after(scenario.landscape, sweeps_of(planned), SILENT) < 1
        is_searched &= density > 0
        left = _left_by(sweeps, scenario.landscape, is_searched, in_view, sensor.swath_m) if is_searched.any() else None
        return cls(_Field(scenario.grid, density, 0), left, 1 - sensor.pod)

    def at(self, xy: Floats, is_smooth: bool = True) -> Floats:
        """Return the gain at some points. A smooth value is interpolated between the cells' centres."""
        gain = self.unsearched.at(xy, int(is_smooth))
        return gain if self.left is None else gain * self.left.at(xy, int(is_smooth))


def _left_by(
    sweeps: Sequence[Sweep], landscape: Landscape, is_searched: Bools, in_view: Floats, swath_m: float
) -> _Field:
    """Return the share of the persons in the next pass's view that all other passes miss, in parts of cells.

    The persons in view lie at depths of cover up to `in_view`. Another pass may not see that deep.
    """
    is_searched = binary_dilation(is_searched)
    rows, columns = np.nonzero(is_searched)
    window = (slice(rows.min(), rows.max() + 1), slice(columns.min(), columns.max() + 1))
    cells = is_searched[window]
    coarse = landscape.grid
    parts = max(min(math.ceil(_SPOTS_PER_SWATH * coarse.cell_m / swath_m), math.isqrt(_MOST_SPOTS // cells.size)), 1)
    grid = Grid(
        crs=coarse.crs,
        west=coarse.west + columns.min() * coarse.cell_m,
        north=coarse.north - rows.min() * coarse.cell_m,
        cell_m=coarse.cell_m / parts,
        rows=cells.shape[0] * parts,
        columns=cells.shape[1] * parts,
    )
    spots = np.flatnonzero(cells.repeat(parts, axis=0).repeat(parts, axis=1))
    xy = grid.centres(spots)
    depths = in_view.take(coarse.cells_at(xy))[:, np.newaxis] * _DEPTHS_OF_COVER

    missed = np.ones_like(depths)
    for sweep in sweeps:
        passes = sweep.sensor.passes_over(xy, landscape, sweep.flights, SILENT)
        saw = passes.in_view[:, np.newaxis] > depths[passes.person]
        np.multiply.at(missed, passes.person, 1 - saw * passes.pod[:, np.newaxis])
    left = np.ones(grid.shape)
    left.ravel()[spots] = missed.mean(axis=1)
    return _Field(grid, left, 1)
