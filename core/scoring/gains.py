"""This module tells what sightings gain on a map, and sums the gains by drone and over time."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..flight.mission import Mission
from ..flight.plan import Plan
from ..geo.arrays import Floats, Ints
from ..probability.scenario import Scenario
from ..sensing.tiles import Sightings

_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600)
_MOST_ROWS = 240


def gains_of(scenario: Scenario, seen: Sightings, mission: Mission) -> dict[str, Floats]:
    """Return what each sighting adds to the two probabilities."""
    gain = scenario.probability.take(seen.cell)
    gain[seen.cell < 0] = 0
    gain *= seen.area_m2 / scenario.grid.cell_area_m2
    discounted = -mission.discount_rate_per_s * seen.time_s
    np.exp(discounted, out=discounted)
    discounted *= gain
    return {"probability": gain, "discounted_probability": discounted}


class Tally(NamedTuple):
    """A tally holds amounts, with the time at which each is gained and the index of the flight that gains it."""

    amount: Floats
    time_s: Floats
    flight: Ints


def timeline_times_s(end_s: float) -> Floats:
    """Return the times of a timeline's rows: round ones from 0, and the end."""
    least_s = end_s / _MOST_ROWS
    step_s = next((step for step in _STEPS_S if step >= least_s), 3600 * math.ceil(least_s / 3600))
    return np.append(np.arange(0, end_s - 1e-6, step_s), end_s)


def tally_tables(tallies: Mapping[str, Tally], plan: Plan, times_s: Floats) -> dict[str, Floats]:
    """Return each tally as a table, with a row for each of `times_s` and a column for each drone."""
    drones = len(plan.by_drone)
    bins: dict[int, Ints] = {}  # once for the tallies that share their times
    tables: dict[str, Floats] = {}
    for name, tally in tallies.items():
        if id(tally.time_s) not in bins:
            bins[id(tally.time_s)] = _bins(tally, plan, times_s)
        sums = np.bincount(bins[id(tally.time_s)], tally.amount, len(times_s) * drones)
        tables[name] = sums.astype(float).reshape(len(times_s), drones)
    return tables


def _bins(tally: Tally, plan: Plan, times_s: Floats) -> Ints:
    """Return each amount's flat index in the table. The arrays are long, so they are changed in place."""
    drones = len(plan.by_drone)
    steps = tally.time_s / (times_s[1] if len(times_s) > 1 else 1.0)
    np.ceil(steps, out=steps)
    bins = steps.clip(0, len(times_s) - 1, out=steps).astype(np.int32)
    bins *= drones
    bins += tally.flight if drones == len(plan.flights) else plan.owners.take(tally.flight)
    return bins.astype(np.intp)
