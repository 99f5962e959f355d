"""The upper bound is the probability of the best ground whose area the flights could see."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

from ..flight.daylight import dark_spans_s
from ..flight.mission import Mission
from ..flight.resource import Flight, Resource, team_of
from ..geo.arrays import Floats
from ..probability.scenario import Scenario
from ..sensing.detection import Outcome
from ..sensing.disc import Disc
from ..sensing.sensor import Sensor
from ..sensing.sweeps import sensor_of, sweeps_of

_MOMENTS = 41
_LEAST_PRICE = 1e-12  # of the best pass's gain


def bound_of(scenario: Scenario, flights: Sequence[Flight], outcome: Outcome) -> float:
    """Return the probability that no flights with these sensors, lengths and starts can exceed.

    Hills, turns and a tilted camera can show more ground than the length gives. Then the passes as flown count.
    """
    sweeps = sweeps_of(flights)
    areas_m2 = [sweep.sensor.most_area_along_m2(sweep.flights) for sweep in sweeps]
    is_plain = all(isinstance(sweep.sensor, Disc) for sweep in sweeps)
    in_view = scenario.best_probability(
        sum(areas_m2) if is_plain else max(sum(areas_m2), float(outcome.seen.area_m2.sum()))
    )
    if all(flight.resource.camera is None for flight in flights):
        return in_view
    effort_m2 = sum(area_m2 * sweep.sensor.pod for area_m2, sweep in zip(areas_m2, sweeps, strict=True))
    best_pod = max(outcome.best_pod, *(sweep.sensor.pod for sweep in sweeps))
    if not best_pod:
        return 0.0
    minds_cover = all(sweep.sensor.minds_cover for sweep in sweeps)
    return min(in_view, _bound_by_passes(scenario, max(effort_m2, outcome.effort_m2), best_pod, minds_cover))


def bound_over_time(scenario: Scenario, mission: Mission) -> pd.DataFrame:
    """Return the upper bound for what the team can have flown by each time, as a table.

    Each drone flies at its full speed with its own sensor, until the budget of its last sortie ends. No time goes on
    take-off, climbs, corners or turnarounds, so an aircraft stays well below the bound.
    """
    team = team_of(mission)
    longest_s = max(each.clock.seconds_for(each.range_m) for each in team)
    times_s = np.linspace(0, longest_s, _MOMENTS)
    searched_m = [each.clock.metres_in(1) * _searching_s(each, scenario, times_s) for each in team]
    flown_m = np.minimum(np.transpose(searched_m), [each.range_m for each in team]).tolist()
    bounds = [_bound_for_lengths(scenario, team, lengths_m) for lengths_m in flown_m]
    return pd.DataFrame({"time_min": times_s / 60, "probability": bounds})


def _searching_s(resource: Resource, scenario: Scenario, times_s: Floats) -> Floats:
    """Return how long a resource can have searched by each time, which for a colour camera is only in the light."""
    if resource.start is None or not resource.needs_light:
        return times_s
    dark_s = dark_spans_s(resource.start, scenario.ipp, 0, times_s[-1])
    return np.array([time_s - np.diff(dark_s.clip(0, time_s)).sum() for time_s in times_s])


def upper_bound(scenario: Scenario, mission: Mission, length_m: float) -> float:
    """Return the probability that the mission's drones cannot exceed with this total length, over level ground.

    They share the length in proportion to their ranges.
    """
    team = team_of(mission)
    share = length_m / sum(each.range_m for each in team)
    return _bound_for_lengths(scenario, team, [share * each.range_m for each in team])


def _bound_for_lengths(scenario: Scenario, team: Sequence[Resource], lengths_m: Sequence[float]) -> float:
    """Return the probability that a team cannot exceed over level ground, if each resource goes its own length."""
    by_sensor: dict[Sensor, list[int]] = {}
    for index, resource in enumerate(team):
        by_sensor.setdefault(sensor_of(resource), []).append(index)
    areas_m2 = {
        sensor: sensor.most_area_m2(sum(lengths_m[index] for index in own), len({team[index].launch for index in own}))
        for sensor, own in by_sensor.items()
    }
    in_view = scenario.best_probability(sum(areas_m2.values()))
    if all(resource.camera is None for resource in team):
        return in_view
    effort_m2 = sum(area_m2 * sensor.pod for sensor, area_m2 in areas_m2.items())
    minds_cover = all(sensor.minds_cover for sensor in areas_m2)
    return min(in_view, _bound_by_passes(scenario, effort_m2, max(sensor.pod for sensor in areas_m2), minds_cover))


def _bound_by_passes(scenario: Scenario, effort_m2: float, best_pod: float, minds_cover: bool) -> float:
    """Return the most that passes can find whose areas times their PODs sum to `effort_m2`, with none above `best_pod`.

    The k-th pass over a cell gains its probability × gap × POD × (1 - POD)^(k - 1). Put a price on a pass, and let each
    cell take the passes that gain more than that. Their profit, plus the price of all passes that there are, is at
    least the best plan's gain, whatever the price. So the lowest such sum is the bound.
    """
    passes = effort_m2 / best_pod / scenario.grid.cell_area_m2
    at_first, findable = _findable(scenario, minds_cover)
    if not at_first.any():
        return 0.0
    if scenario.share_left is None and len(at_first) > passes + 1:
        at_first = findable = np.partition(at_first, -int(passes + 1))[-int(passes + 1) :]
    first_gain = at_first * best_pod
    log_miss = math.log(max(1 - best_pod, 1e-12))

    def total(log_price: float) -> float:
        price = math.exp(log_price)
        worth_it = first_gain > price
        price_share = price / first_gain[worth_it]
        taken = np.ceil(np.log(price_share) / log_miss)
        profit = at_first[worth_it] * -np.expm1(taken * log_miss) - taken * price
        profit_on_rest = findable[worth_it] * (1 - price_share)
        return float(np.minimum(profit, profit_on_rest).sum() + passes * price)

    highest = math.log(first_gain.max())
    lowest = minimize_scalar(total, bounds=(highest + math.log(_LEAST_PRICE), highest), options={"xatol": 1e-4})
    return min(float(lowest.fun), total(highest))


def _findable(scenario: Scenario, minds_cover: bool) -> tuple[Floats, Floats]:
    """Return the probability that was in view before earlier searches, and at most what is left of it.

    Both are by cell, for the cells that hold any probability.
    """
    holds = scenario.probability > 0
    values = scenario.probability[holds]
    gaps = scenario.landscape.gaps if minds_cover else None
    at_first = values if gaps is None else values * gaps[holds]
    if scenario.share_left is not None:
        at_first = at_first / scenario.share_left[holds].clip(1e-9)
    return at_first, np.minimum(at_first, values)
