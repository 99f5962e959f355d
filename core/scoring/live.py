"""This module scores a plan with one leg more, quickly enough to follow a pointer."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ..flight.mission import Mission
from ..flight.plan import Plan
from ..flight.resource import Flight, Resource
from ..flight.schedule import ROUNDING_S, SAME_LAUNCH_M, staggered
from ..geo.arrays import Floats, distances_along
from ..geo.lines import stretch
from ..probability.scenario import Scenario
from ..sensing.sensor import Sensor
from ..sensing.sweeps import sensor_of, sensor_on
from ..values.feedback import SILENT, Feedback
from .incremental import IncrementalScorer
from .overlays import next_resource

_TAIL_SWATHS = 3  # of a flight's end, which say what is in view already when a leg is added


@dataclass(frozen=True, kw_only=True)
class Figures:
    """Figures are the team's totals, under the names that they have in `Score`."""

    probability: float = 0.0
    discounted_probability: float = 0.0
    length_km: float = 0.0
    duration_min: float = 0.0


class LiveScore:
    """A live score holds a plan's `figures`, and tries legs on it at the cost of only the ground that they see."""

    def __init__(self, scenario: Scenario, plan: Plan, mission: Mission, feedback: Feedback = SILENT) -> None:
        self.plan = plan
        self._scenario = scenario
        self._mission = mission
        self._next_drone = next_resource(plan, mission)
        sensors = [] if plan.flights else [sensor_of(self._next_drone)]
        self._scorer = IncrementalScorer(scenario, mission, sensors, plan.flights, feedback)
        self._scorers = dict.fromkeys(sensors, self._scorer)
        self._tails: dict[Flight, tuple[Flight, int, Floats]] = {}
        self.figures = Figures(
            probability=self._scorer.probability,
            discounted_probability=self._scorer.discounted_probability,
            length_km=plan.length_m / 1000,
            duration_min=plan.end_s / 60,
        )

    def with_leg(self, xy: Floats, after: Flight | None) -> Figures:
        """Return the figures if the flight `after` went on along `xy` from its end, or if a new drone flew that."""
        return self.with_flight(self.extended(xy, after), after)

    def extended(self, xy: Floats, after: Flight | None, drone: Resource | None = None) -> Flight:
        """Return the whole flight that `after` becomes with the leg `xy`, or else a new flight of `drone` along it.

        The default drone is the mission's first without a flight. Unknown ground is an error. An aircraft's time for a
        leg depends on the corner before it, so all of its flight is timed again.
        """
        landscape = self._scenario.landscape
        if after is None:
            return self._new_flight(xy, drone or self._next_drone)
        route = np.concatenate([after.xy, xy[1:]])
        if not after.resource.clock.is_even and not after.is_recorded:
            whole = after.resource.fly(route, landscape, after.start_s, self.plan.zones)
            return self._in_turn(whole, after)[self.plan.flights.index(after)]
        leg = after.resource.fly_evenly(xy, landscape, after.end_s)
        z = np.concatenate([after.z, after.z[-1] + leg.z[1:] - leg.z[0]])
        return replace(after, xy=route, z=z, time_s=np.concatenate([after.time_s, leg.time_s[1:]]))

    def with_flight(self, whole: Flight, after: Flight | None) -> Figures:
        """Return the figures with the result of `extended` in place of `after`.

        What `after` has seen keeps its times, though an aircraft no longer brakes for the last seconds of it.
        """
        leg = whole if after is None else _rest_of(whole, len(after.xy) - 1)
        if after is not None and leg.length_m == 0:
            return self.figures
        if after is not None and not math.isclose(whole.start_s, after.start_s, abs_tol=ROUNDING_S):
            plan = replace(self.plan, flights=self._in_turn(whole, after))
            return LiveScore(self._scenario, plan, self._mission).figures

        scorer = self._scorer_for(sensor_on(leg)) if after is None else self._scorer
        if after is None or scorer.is_sure:
            gain = scorer.gain(len(self.plan.flights), scorer.passes_of([leg]))
        else:
            gain = self._gain_going_on(after, leg)
        return Figures(
            probability=scorer.probability + float(gain[0]),
            discounted_probability=scorer.discounted_probability + float(gain[1]),
            length_km=self.figures.length_km + leg.length_m / 1000,
            duration_min=max(flight.end_s for flight in (*self.plan.flights, whole) if flight is not after) / 60,
        )

    def _scorer_for(self, sensor: Sensor) -> IncrementalScorer:
        """Return a scorer of the plan that can take a new flight with this sensor, which may need finer tiles."""
        if self.plan.flights and self._scorer.suits(sensor):
            return self._scorer
        if sensor not in self._scorers:
            self._scorers[sensor] = IncrementalScorer(self._scenario, self._mission, [sensor], self.plan.flights)
        return self._scorers[sensor]

    def _gain_going_on(self, after: Flight, leg: Flight) -> Floats:
        """Return what the two probabilities gain by a leg that is added to the flight `after`.

        The leg goes on with the passes that are under way at the flight's end, and may give them a better look. So the
        flight's tail is scored with the leg and without it, each time in place of the passes that the tail has now.
        """
        scorer = self._scorer
        index = self.plan.flights.index(after)
        if after not in self._tails:
            tail = _tail_of(after, _TAIL_SWATHS * sensor_of(after.resource).swath_m)
            since_ms = round(tail.time_s[0] * 1000) + 1 if tail.length_m < after.length_m - 1e-6 else 0
            self._tails[after] = tail, since_ms, scorer.gain(index, scorer.passes_of([tail]), since_ms)
        tail, since_ms, without_leg = self._tails[after]
        return scorer.gain(index, scorer.passes_of([tail, leg]), since_ms) - without_leg

    def _in_turn(self, whole: Flight, after: Flight) -> tuple[Flight, ...]:
        """Return all flights with `whole` in place of `after`, at the times that they then get.

        A longer flight lands later, and may meet another's take-off or landing.
        """
        flights = [replace(whole, earliest_s=after.earliest_s) if each is after else each for each in self.plan.flights]
        return staggered([each if each.is_recorded else each.starting_at(each.earliest_s) for each in flights])

    def _new_flight(self, xy: Floats, drone: Resource) -> Flight:
        """Return a new drone's flight, whose take-off waits for the first sorties of those at its launch point."""
        drone = replace(drone, name="")
        flight = drone.fly(xy, self._scenario.landscape, zones=self.plan.zones)
        if not flight.take_off_s:
            return flight
        firsts = [flights[0] for flights in self.plan.by_drone.values()]
        ahead = [each for each in firsts if not each.is_recorded and math.dist(each.xy[0], xy[0]) <= SAME_LAUNCH_M]
        last_s = max((each.start_s for each in ahead if each.take_off_s), default=0)
        return staggered([*ahead, flight.starting_at(last_s)])[-1]


def _rest_of(flight: Flight, vertex: int) -> Flight:
    """Return a flight from this vertex on, as one that goes on from the part before it."""
    rest = slice(vertex, None)
    return replace(
        flight,
        xy=flight.xy[rest],
        z=flight.z[rest],
        time_s=flight.time_s[rest],
        take_off_s=0,
        has_own_heights=False,
        sight=None,
        goes_on=True,
    )


def _tail_of(flight: Flight, length_m: float) -> Flight:
    """Return the end of a flight, at its drone's altitude and looking straight down, as a leg that is drawn on is."""
    vertices = np.column_stack([flight.xy, flight.z, flight.time_s])
    tail = stretch(vertices, distances_along(flight.xy), max(flight.length_m - length_m, 0), flight.length_m)
    return Flight(resource=flight.resource, xy=tail[:, :2], z=tail[:, 2], time_s=tail[:, 3], origin=flight.origin)
