"""The upper bound: the probability of the best ground whose area the flights could see."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..flight.drone import Drone, Flight
from ..flight.mission import Mission
from ..probability.scenario import Scenario
from ..sensing.sweeps import sensor_of, sweeps_of

_SAME_START_M = 0.001
_MOMENTS = 41


def bound_of(scenario: Scenario, flights: Sequence[Flight]) -> float:
    """The probability that no flights with these sensors, lengths and starts can exceed."""
    area_m2 = 0.0
    for sweep in sweeps_of(flights):
        length_m = sum(flight.length_m for flight in sweep.flights)
        area_m2 += sweep.sensor.most_area_m2(length_m, _distinct_starts(sweep.flights))
    return scenario.best_probability(area_m2)


def upper_bound(scenario: Scenario, mission: Mission, length_m: float) -> float:
    """The probability that the mission's drones cannot exceed with this total length, from their launch points."""
    starts = max(len(set(mission.launches)), 1)
    return scenario.best_probability(sensor_of(Drone.of(mission)).most_area_m2(length_m, starts))


def bound_over_time(scenario: Scenario, mission: Mission) -> pd.DataFrame:
    """The upper bound for what the team can have flown by each time: each drone at full speed, until its budget ends.

    No time goes on take-off, climbs, corners or turnarounds, so an aircraft stays well below it.
    """
    drones = [Drone.of(mission, place) for place in range(mission.drones)]
    times_s = np.linspace(
        0, max(each.seconds_for(each.budget_m) for each in drones) * mission.sorties, _MOMENTS
    ).tolist()
    flown_m = [
        sum(min(each.metres_in(time_s), each.budget_m * mission.sorties) for each in drones) for time_s in times_s
    ]
    return pd.DataFrame(
        {
            "time_min": [time_s / 60 for time_s in times_s],
            "probability": [upper_bound(scenario, mission, length_m) for length_m in flown_m],
        }
    )


def _distinct_starts(flights: Sequence[Flight]) -> int:
    starts = np.array([flight.xy[0] for flight in flights])
    return len(np.unique(np.rint((starts - starts[0]) / _SAME_START_M).astype(np.int64), axis=0))
