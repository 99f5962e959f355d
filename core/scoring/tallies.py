"""Summing up what flights gain, by drone and over time."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..flight.plan import Plan
from ..geo.arrays import Floats, Ints

_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600)
_MOST_ROWS = 240


class Tally(NamedTuple):
    """Amounts, with the time at which each is gained and the index of the flight that gains it."""

    amount: Floats
    time_s: Floats
    flight: Ints


def timeline_times_s(end_s: float) -> Floats:
    """Round times from 0, and the end."""
    least_s = end_s / _MOST_ROWS
    step_s = next((step for step in _STEPS_S if step >= least_s), 3600 * math.ceil(least_s / 3600))
    return np.append(np.arange(0, end_s - 1e-6, step_s), end_s)


def summed(tallies: Mapping[str, Tally], plan: Plan, times_s: Floats) -> dict[str, Floats]:
    """Each tally as a table, with a row for each of `times_s` and a column for each drone."""
    drones = len(plan.by_drone)
    step_s = times_s[1] if len(times_s) > 1 else 1.0
    bins: dict[int, Ints] = {}  # once for the tallies that share their times
    tables: dict[str, Floats] = {}
    for name, tally in tallies.items():
        if id(tally.time_s) not in bins:
            row = np.minimum(np.ceil(tally.time_s / step_s), len(times_s) - 1).astype(np.int64)
            drone = tally.flight if drones == len(plan.flights) else plan.owners.take(tally.flight)
            bins[id(tally.time_s)] = row * drones + drone
        sums = np.bincount(bins[id(tally.time_s)], tally.amount, len(times_s) * drones)
        tables[name] = sums.astype(float).reshape(len(times_s), drones)
    return tables
