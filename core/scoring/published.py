"""The conventions `published`: how the SAREnv authors cut a map and score paths, quirks included."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..flight.plan_from_layer import Flight
from ..geo.arrays import Floats, Ints, distances_along
from ..geo.grid import Grid
from ..probability.scenario import Scenario
from ..values.feedback import Feedback

_DISCOUNT_PER_M = 0.999
_CELLS_PER_BATCH = 1_000_000

Tally = tuple[Floats, Floats, Ints]
"""Amounts, with the time at which each is gained and the drone that gains it."""


@dataclass(frozen=True, eq=False)
class PublishedMap:
    """The authors' cut. They take it to span the circle exactly, which stretches it a little: see `to_ground`."""

    grid: Grid
    probability: Floats
    span: tuple[float, float, float, float]

    @property
    def stretch(self) -> Floats:
        west, south, east, north = self.span
        return np.array([(east - west) / self.grid.columns, (north - south) / self.grid.rows]) / self.grid.cell_m

    def to_ground(self, xy: Floats) -> Floats:
        """Where the authors take a point of `grid` to be."""
        return np.asarray(self.span[:2] + (xy - self.grid.bounds[:2]) * self.stretch)

    def to_grid(self, xy: Floats) -> Floats:
        return np.asarray(self.grid.bounds[:2] + (xy - self.span[:2]) / self.stretch)


def published_map(scenario: Scenario) -> PublishedMap:
    """A polygon's map is not cut."""
    if scenario.boundary is not None:
        return PublishedMap(scenario.grid, scenario.probability, scenario.grid.bounds)
    grid, values = scenario.uncut or (scenario.grid, scenario.probability)
    (x, y), radius_m = scenario.ipp_xy, scenario.radius_m
    part, window = grid.crop_by_truncation((x, y), radius_m)
    corners = replace(part, west=part.west - part.cell_m / 2, north=part.north - part.cell_m / 2)
    east, north = corners.centre_axes()
    kept = np.where(np.hypot(east - x, north - y) <= radius_m, values[window], 0.0)
    return PublishedMap(part, kept, (x - radius_m, y - radius_m, x + radius_m, y + radius_m))


def published_tallies(
    scenario: Scenario, flights: Sequence[Flight], radius_m: float, feedback: Feedback
) -> dict[str, Tally]:
    """The likelihood score and the time-discounted score, under the names of their exact counterparts."""
    cut = published_map(scenario)
    xy, time_s, flown_m, drone = _positions(flights, math.ceil(cut.grid.cell_m / 2))
    reach = math.ceil(radius_m / cut.grid.cell_m / cut.stretch.min()) + 1
    offsets = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T * cut.grid.cell_m
    size, seen = max(1, _CELLS_PER_BATCH // len(offsets)), []
    for first in range(0, len(xy), size):
        feedback.progress(first / len(xy))
        near = (cut.to_grid(xy[first : first + size])[:, np.newaxis] + offsets).reshape(-1, 2)
        cells, position = cut.grid.cells_at(near), first + np.arange(len(near)) // len(offsets)
        hit = (cells >= 0) & (np.hypot(*(cut.to_ground(cut.grid.centres(cells)) - xy[position]).T) <= radius_m)
        seen.append((cells[hit], position[hit]))
    cells, position = (np.concatenate(each) for each in zip(*seen, strict=True))
    values = cut.probability.take(cells)
    by_time = np.argsort(time_s[position], kind="stable")
    once = by_time[np.unique(cells[by_time], return_index=True)[1]]
    return {
        "probability": (values[once], time_s[position[once]], drone[position[once]]),
        "discounted_probability": (values * _DISCOUNT_PER_M ** flown_m[position], time_s[position], drone[position]),
    }


def _positions(flights: Sequence[Flight], step_m: float) -> tuple[Floats, Floats, Floats, Ints]:
    """Even positions along each track: place, time, the metres flown by it and all before it, and the drone."""
    rows, before_m = [], 0.0
    for drone, flight in enumerate(flights):
        for track in flight.tracks:
            along_m = distances_along(track.xy)
            at_m = np.linspace(0, along_m[-1], math.ceil(along_m[-1] / step_m) + 1)
            columns = [np.interp(at_m, along_m, values) for values in (*track.xy.T, track.time_s)]
            rows.append(np.column_stack([*columns, before_m + at_m, np.full(len(at_m), drone)]))
            before_m += along_m[-1]
    table = np.concatenate(rows)
    return table[:, :2], table[:, 2], table[:, 3], table[:, 4].astype(np.int64)
