"""The upper bound: the probability of the best ground whose area the flights could see."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..flight.mission import Mission
from ..flight.resource import Flight, Resource, team_of
from ..probability.scenario import Scenario
from ..sensing.disc import Disc
from ..sensing.outcome import Outcome
from ..sensing.sweeps import sensor_of, sweeps_of
from .best_passes import best_passes

_SAME_START_M = 0.001
_MOMENTS = 41


def bound_of(scenario: Scenario, flights: Sequence[Flight], outcome: Outcome) -> float:
    """The probability that no flights with these sensors, lengths and starts can exceed.

    Hills, turns and a tilted camera can show more ground than the length gives. Then the passes as flown count.
    """
    sweeps = sweeps_of(flights)
    areas_m2 = [
        sweep.sensor.most_area_m2(sum(flight.length_m for flight in sweep.flights), _distinct_starts(sweep.flights))
        for sweep in sweeps
    ]
    is_plain = all(isinstance(sweep.sensor, Disc) for sweep in sweeps)
    in_view = scenario.best_probability(
        sum(areas_m2) if is_plain else max(sum(areas_m2), float(outcome.seen.area_m2.sum()))
    )
    if all(flight.resource.camera is None for flight in flights):
        return in_view
    effort_m2 = sum(area_m2 * sweep.sensor.pod for area_m2, sweep in zip(areas_m2, sweeps, strict=True))
    best_pod = max(outcome.best_pod, *(sweep.sensor.pod for sweep in sweeps))
    minds_cover = all(sweep.sensor.minds_cover for sweep in sweeps)
    return min(in_view, best_passes(scenario, max(effort_m2, outcome.effort_m2), best_pod, minds_cover))


def upper_bound(scenario: Scenario, mission: Mission, length_m: float) -> float:
    """The probability that the mission's drones cannot exceed with this total length, over level ground."""
    starts = max(len(set(mission.launches)), 1)
    sensors = {sensor_of(Resource.of(mission, place)) for place in range(mission.drones)}
    in_view = scenario.best_probability(max(sensor.most_area_m2(length_m, starts) for sensor in sensors))
    if all(Resource.of(mission, place).camera is None for place in mission.unlike_places):
        return in_view
    effort_m2 = max(sensor.most_area_m2(length_m, starts) * sensor.pod for sensor in sensors)
    minds_cover = all(sensor.minds_cover for sensor in sensors)
    return min(in_view, best_passes(scenario, effort_m2, max(sensor.pod for sensor in sensors), minds_cover))


def bound_over_time(scenario: Scenario, mission: Mission) -> pd.DataFrame:
    """The upper bound for what the team can have flown by each time: each drone at full speed, until its budget ends.

    No time goes on take-off, climbs, corners or turnarounds, so an aircraft stays well below it.
    """
    team = team_of(mission)
    longest_s = max(each.clock.seconds_for(each.budget_m) * each.sorties for each in team)
    times_s = np.linspace(0, longest_s, _MOMENTS).tolist()
    flown_m = [sum(min(each.clock.metres_in(time_s), each.range_m) for each in team) for time_s in times_s]
    return pd.DataFrame(
        {
            "time_min": [time_s / 60 for time_s in times_s],
            "probability": [upper_bound(scenario, mission, length_m) for length_m in flown_m],
        }
    )


def _distinct_starts(flights: Sequence[Flight]) -> int:
    starts = np.array([flight.xy[0] for flight in flights])
    return len({(x, y) for x, y in np.rint((starts - starts[0]) / _SAME_START_M).tolist()})
