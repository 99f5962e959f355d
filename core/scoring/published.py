"""The conventions `published` cut a map and score paths as the SAREnv authors do, quirks included.

The cut truncates column and row numbers from the south-west, zeroes cells by their south-west corner, and is then taken
to span the circle exactly. The likelihood sums, once each, the cells whose centres are within the footprint of
positions half a cell apart. The discounted score sums the cells seen from every position, repeats included, weighted by
0.999 per metre flown, counting the drones listed before.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..flight.resource import Flight
from ..geo.arrays import Floats, Ints, distances_along
from ..geo.grid import Grid
from ..probability.scenario import Scenario
from ..sensing.sweeps import sensor_of
from ..values.feedback import Feedback
from .gains import Tally

_DISCOUNT_PER_M = 0.999
_CELLS_PER_BATCH = 1_000_000


@dataclass(frozen=True, eq=False)
class PublishedMap:
    """A published map is the authors' cut of a map.

    They take it to span the circle exactly, which stretches it a little: see `to_ground`.
    """

    grid: Grid
    probability: Floats
    span: tuple[float, float, float, float]

    @property
    def stretch(self) -> Floats:
        """Return the factors by which the authors stretch the grid in x and in y."""
        west, south, east, north = self.span
        return np.array([(east - west) / self.grid.columns, (north - south) / self.grid.rows]) / self.grid.cell_m

    def to_ground(self, xy: Floats) -> Floats:
        """Return where the authors take a point of `grid` to be."""
        return np.asarray(self.span[:2] + (xy - self.grid.bounds[:2]) * self.stretch)

    def to_grid(self, xy: Floats) -> Floats:
        """Return the point of `grid` that the authors take to be at a place on the ground."""
        return np.asarray(self.grid.bounds[:2] + (xy - self.span[:2]) / self.stretch)


def published_map(scenario: Scenario) -> PublishedMap:
    """Return a scenario's map as the authors cut it to the circle. A polygon's map is not cut."""
    if scenario.boundary is not None:
        return PublishedMap(scenario.grid, scenario.probability, scenario.grid.bounds)
    grid, values = scenario.uncut or (scenario.grid, scenario.probability)
    (x, y), radius_m = scenario.ipp_xy, scenario.radius_m
    part, window = grid.crop_by_truncation((x, y), radius_m)
    corners = replace(part, west=part.west - part.cell_m / 2, north=part.north - part.cell_m / 2)
    east, north = corners.centre_axes()
    kept = np.where(np.hypot(east - x, north - y) <= radius_m, values[window], 0.0)
    return PublishedMap(part, kept, (x - radius_m, y - radius_m, x + radius_m, y + radius_m))


def published_tallies(scenario: Scenario, flights: Sequence[Flight], feedback: Feedback) -> dict[str, Tally]:
    """Return the likelihood score and the time-discounted score, under the names of their exact counterparts."""
    cut = published_map(scenario)
    positions = _positions(flights, math.ceil(cut.grid.cell_m / 2))
    radii_m = np.array([sensor_of(flight.resource).swath_m / 2 for flight in flights])
    cells, position = _cells_seen(cut, positions.xy, radii_m[positions.flight], feedback)

    values = cut.probability.take(cells)
    time_s = positions.time_s[position]
    flight = positions.flight[position]
    by_time = np.argsort(time_s, kind="stable")
    once = by_time[np.unique(cells[by_time], return_index=True)[1]]
    return {
        "probability": Tally(values[once], time_s[once], flight[once]),
        "discounted_probability": Tally(values * _DISCOUNT_PER_M ** positions.flown_m[position], time_s, flight),
    }


class _Positions(NamedTuple):
    """Positions are the points at which the authors sample the flights.

    `flown_m` counts the whole lengths of the flights listed before, as the authors do.
    """

    xy: Floats
    time_s: Floats
    flown_m: Floats
    flight: Ints


def _positions(flights: Sequence[Flight], step_m: float) -> _Positions:
    """Return positions that are evenly spaced along each flight, its ends included."""
    rows = []
    before_m = 0.0
    for number, flight in enumerate(flights):
        along_m = distances_along(flight.xy)
        at_m = np.linspace(0, along_m[-1], math.ceil(along_m[-1] / step_m) + 1)
        columns = [np.interp(at_m, along_m, values) for values in (*flight.xy.T, flight.time_s)]
        rows.append(np.column_stack([*columns, before_m + at_m, np.full(len(at_m), number)]))
        before_m += along_m[-1]
    table = np.concatenate(rows)
    return _Positions(table[:, :2], table[:, 2], table[:, 3], table[:, 4].astype(np.int64))


def _cells_seen(cut: PublishedMap, xy: Floats, radius_m: Floats, feedback: Feedback) -> tuple[Ints, Ints]:
    """Return each cell whose centre lies within the radius of a position, and the index of that position."""
    reach = math.ceil(radius_m.max() / cut.grid.cell_m / cut.stretch.min()) + 1
    offsets = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T * cut.grid.cell_m
    size = max(1, _CELLS_PER_BATCH // len(offsets))
    seen_cells, seen_from = [], []
    for first in range(0, len(xy), size):
        feedback.progress(first / len(xy))
        near = (cut.to_grid(xy[first : first + size])[:, np.newaxis] + offsets).reshape(-1, 2)
        cells = cut.grid.cells_at(near)
        position = first + np.arange(len(near)) // len(offsets)
        gap_m = np.hypot(*(cut.to_ground(cut.grid.centres(cells)) - xy[position]).T)
        is_seen = (cells >= 0) & (gap_m <= radius_m[position])
        seen_cells.append(cells[is_seen])
        seen_from.append(position[is_seen])
    return np.concatenate(seen_cells), np.concatenate(seen_from)
