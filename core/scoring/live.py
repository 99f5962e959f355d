"""The scores of a plan with one leg more, quickly enough to follow a pointer."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ..flight.mission import Mission
from ..flight.plan import Plan
from ..flight.resource import Flight, Resource
from ..flight.schedule import ROUNDING_S, SAME_LAUNCH_M, staggered
from ..geo.arrays import Floats, distances_along, expand
from ..geo.lines import stretch
from ..probability.scenario import Scenario
from ..sensing.coverage import first_seen
from ..sensing.passes import first_detections, on_what_is_left, passes_of, share_left
from ..sensing.searched import earlier_sweeps
from ..sensing.sensor import Passes
from ..sensing.sweeps import Sweep, sensor_of, sweeps_of
from ..sensing.tile_hits import first_hits
from ..sensing.tile_masks import count_points
from ..sensing.tiling import Sightings, Tiling
from ..values.feedback import SILENT, Feedback
from .gains import gains_of

_TAIL_SWATHS = 3  # of a flight's end, which say what is in view already when a leg is added


@dataclass(frozen=True, kw_only=True)
class Figures:
    """The team's, named as in `Score`."""

    probability: float = 0.0
    discounted_probability: float = 0.0
    length_km: float = 0.0
    duration_min: float = 0.0


class LiveScore:
    """Keeps the plan's passes by tile, so that a new leg costs only the ground that it passes over.

    The leg gains what its tiles are worth with it, less what they were worth without. A new flight has the mission's
    drone. Where every pass is sure to detect, only the first over each spot is kept.
    """

    def __init__(self, scenario: Scenario, plan: Plan, mission: Mission, feedback: Feedback = SILENT) -> None:
        self.plan = plan
        self._scenario = scenario
        self._mission = mission
        earlier = earlier_sweeps(scenario)
        sweeps = sweeps_of(plan.flights)
        sensors = [
            sensor_of(Resource.of(mission, len(plan.by_drone))),
            *(sweep.sensor for sweep in (*earlier, *sweeps)),
        ]
        self._tiling = Tiling.fitting(scenario.landscape, min(sensor.tile_m for sensor in sensors))
        self._is_sure = not earlier and all(sensor.is_sure for sensor in sensors)
        self._tails: dict[Flight, tuple[Flight, Passes]] = {}
        self._left: Floats | None = None
        self._passes: Passes | None = None
        self.figures = Figures()
        if not sweeps and not earlier:
            return

        self._passes = self._passes_of(sweeps, earlier, feedback)
        self._tiles = self._passes.hits.tiles
        patches = self._patches(self._passes)
        if earlier:
            self._left = share_left(scenario.grid, patches, only_earlier=True)
        self.figures = self._changed(self._worth(patches), plan.length_m, plan.end_s)

    def with_leg(self, xy: Floats, after: Flight | None) -> Figures:
        """The figures if the flight `after` went on along `xy` from its end, or if a new drone flew that."""
        return self.with_flight(self.extended(xy, after), after)

    def extended(self, xy: Floats, after: Flight | None, drone: Resource | None = None) -> Flight:
        """The whole flight that `after` becomes with the leg `xy`, or that of a new `drone`, or of the mission's next.

        Unknown ground is an error. An aircraft's time for a leg depends on the corner before it, so all of its
        flight is timed again.
        """
        landscape = self._scenario.landscape
        if after is None:
            return self._new_flight(xy, drone or Resource.of(self._mission, len(self.plan.by_drone)))
        route = np.concatenate([after.xy, xy[1:]])
        if not after.resource.clock.is_even and not after.is_recorded:
            whole = after.resource.fly(route, landscape, after.start_s, self.plan.zones)
            return self._in_turn(whole, after)[self.plan.flights.index(after)]
        leg = after.resource.fly_evenly(xy, landscape, after.end_s)
        z = np.concatenate([after.z, after.z[-1] + leg.z[1:] - leg.z[0]])
        return replace(after, xy=route, z=z, time_s=np.concatenate([after.time_s, leg.time_s[1:]]))

    def with_flight(self, whole: Flight, after: Flight | None) -> Figures:
        """The figures with the result of `extended` in place of `after`.

        What `after` has seen keeps its times, though an aircraft no longer brakes for the last seconds of it.
        """
        leg = whole if after is None else _rest_of(whole, len(after.xy) - 1)
        if after is not None and leg.length_m == 0:
            return self.figures
        if after is not None and not math.isclose(whole.start_s, after.start_s, abs_tol=ROUNDING_S):
            plan = replace(self.plan, flights=self._in_turn(whole, after))
            return LiveScore(self._scenario, plan, self._mission).figures

        if after is None or self._is_sure:
            with_leg = self._passes_of(sweeps_of([leg]), (), SILENT)
            without = Passes.none()
            others = self._passes_on_tiles_of(with_leg)
        else:
            with_leg, without, others = self._around_the_end(after, leg)
        gain = self._worth(self._patches(self._joined(others, with_leg)))
        gain -= self._worth(self._patches(self._joined(others, without)))
        ends_s = [flight.end_s for flight in (*self.plan.flights, whole) if flight is not after]
        return self._changed(gain, leg.length_m, max(ends_s))

    def _in_turn(self, whole: Flight, after: Flight) -> tuple[Flight, ...]:
        """Return all flights with `whole` in place of `after`, at the times that they then get.

        A longer flight lands later, and may meet another's take-off or landing.
        """
        flights = [replace(whole, earliest_s=after.earliest_s) if each is after else each for each in self.plan.flights]
        return staggered([each if each.is_recorded else each.starting_at(each.earliest_s) for each in flights])

    def _new_flight(self, xy: Floats, drone: Resource) -> Flight:
        """An aircraft waits its turn, behind the first sorties of those that share its launch point."""
        drone = replace(drone, name="")
        flight = drone.fly(xy, self._scenario.landscape, zones=self.plan.zones)
        if not drone.is_aircraft or flight.length_m == 0:
            return flight
        firsts = [flights[0] for flights in self.plan.by_drone.values()]
        ahead = [each for each in firsts if not each.is_recorded and math.dist(each.xy[0], xy[0]) <= SAME_LAUNCH_M]
        last_s = max((each.start_s for each in ahead if each.resource.is_aircraft), default=0)
        return staggered([*ahead, flight.starting_at(last_s)])[-1]

    def _passes_of(self, sweeps: list[Sweep], earlier: tuple[Sweep, ...], feedback: Feedback) -> Passes:
        if not self._is_sure:
            return passes_of(self._tiling, sweeps, earlier, feedback)
        hits = first_seen(self._tiling, sweeps, feedback)
        return Passes.even(hits, 1.0)

    def _around_the_end(self, after: Flight, leg: Flight) -> tuple[Passes, Passes, Passes]:
        """The passes that begin on the tail of `after` or later, with the leg and without it, and all others there.

        The leg goes on with the passes that are under way at the end, and may give them a better look.
        """
        if after not in self._tails:
            tail = _tail_of(after, _TAIL_SWATHS * sensor_of(after.resource).swath_m)
            self._tails[after] = tail, self._passes_of(sweeps_of([tail]), (), SILENT)
        tail, without = self._tails[after]
        with_leg = self._passes_of(sweeps_of([tail, leg]), (), SILENT)
        tail_ms = round(tail.time_s[0] * 1000) if tail.length_m < after.length_m - 1e-6 else -1
        with_leg, without = (each.take(np.flatnonzero(each.hits.time_ms > tail_ms)) for each in (with_leg, without))
        others = self._passes_on_tiles_of(Passes.in_a_row([with_leg, without]))
        is_on_tail = (others.hits.flight == self.plan.flights.index(after)) & (others.hits.time_ms > tail_ms)
        return with_leg, without, others.take(np.flatnonzero(~is_on_tail))

    def _passes_on_tiles_of(self, new: Passes) -> Passes:
        if self._passes is None:
            return Passes.none()
        tiles = np.unique(new.hits.tiles)
        first = np.searchsorted(self._tiles, tiles)
        tile, place = expand(np.searchsorted(self._tiles, tiles, "right") - first)
        return self._passes.take(first[tile] + place)

    def _joined(self, old: Passes, new: Passes) -> Passes:
        if not self._is_sure:
            return Passes.joined([old, new])
        hits = first_hits([old.hits, new.hits])
        return Passes.even(hits, 1.0)

    def _patches(self, passes: Passes) -> Sightings:
        if self._is_sure:
            return self._tiling.sightings(passes.hits, count_points(passes.hits.mask))
        return first_detections(self._tiling, passes, SILENT)

    def _worth(self, patches: Sightings) -> Floats:
        """The two probabilities."""
        if self._left is not None:
            patches = on_what_is_left(patches, self._left)
        gains = gains_of(self._scenario, patches, self._mission)
        return np.array([gains["probability"].sum(), gains["discounted_probability"].sum()])

    def _changed(self, gain: Floats, length_m: float, end_s: float) -> Figures:
        return Figures(
            probability=self.figures.probability + float(gain[0]),
            discounted_probability=self.figures.discounted_probability + float(gain[1]),
            length_km=self.figures.length_km + length_m / 1000,
            duration_min=end_s / 60,
        )


def _rest_of(flight: Flight, vertex: int) -> Flight:
    """From this vertex on, as a flight that goes on from the part before it."""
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
    """The end of a flight, at its drone's altitude and looking straight down, as a leg that is drawn on would."""
    vertices = np.column_stack([flight.xy, flight.z, flight.time_s])
    tail = stretch(vertices, distances_along(flight.xy), max(flight.length_m - length_m, 0), flight.length_m)
    return Flight(resource=flight.resource, xy=tail[:, :2], z=tail[:, 2], time_s=tail[:, 3])
