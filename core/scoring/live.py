"""The scores of a plan with one leg more, quickly enough to follow a pointer."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ..flight.drone import Drone, Flight
from ..flight.mission import Mission
from ..flight.plan import Plan
from ..flight.schedule import SAME_LAUNCH_M, staggered
from ..geo.arrays import Floats, distances_along, expand
from ..geo.lines import stretch
from ..probability.scenario import Scenario
from ..sensing.coverage import first_seen
from ..sensing.passes import Passes, first_detections, on_what_is_left, passes_of, share_left
from ..sensing.searched import earlier_sweeps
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
        sensors = [sensor_of(Drone.of(mission)), *(sweep.sensor for sweep in (*earlier, *sweeps))]
        self._tiling = Tiling.fitting(scenario.grid, min(sensor.swath_m for sensor in sensors))
        self._is_sure = not earlier and all(sensor.pod == 1 for sensor in sensors)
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

    def extended(self, xy: Floats, after: Flight | None) -> Flight:
        """The whole flight that `after` becomes with the leg `xy`, or a new drone's. Unknown ground is an error.

        An aircraft's time for a leg depends on the corner before it, so all of its flight is timed again.
        """
        landscape = self._scenario.landscape
        if after is None:
            return self._new_flight(xy)
        route = np.concatenate([after.xy, xy[1:]])
        if after.drone.aircraft is not None and not after.is_recorded:
            return after.drone.fly(route, landscape, after.start_s, self.plan.zones)
        leg = after.drone.fly_evenly(xy, landscape, after.end_s)
        z = np.concatenate([after.z, after.z[-1] + leg.z[1:] - leg.z[0]])
        return replace(after, xy=route, z=z, time_s=np.concatenate([after.time_s, leg.time_s[1:]]))

    def with_flight(self, whole: Flight, after: Flight | None) -> Figures:
        """The figures with the result of `extended` in place of `after`.

        What `after` has seen keeps its times, though an aircraft no longer brakes for the last seconds of it.
        """
        leg = whole if after is None else _rest_of(whole, len(after.xy) - 1)
        if after is not None and leg.length_m == 0:
            return self.figures

        new = self._new_passes(leg, after)
        old = self._passes_on_tiles_of(new)
        if old is None:
            gain = self._worth(self._patches(new))
        else:
            gain = self._worth(self._patches(self._joined(old, new))) - self._worth(self._patches(old))
        ends_s = [flight.end_s for flight in (*self.plan.flights, whole) if flight is not after]
        return self._changed(gain, leg.length_m, max(ends_s))

    def _new_flight(self, xy: Floats) -> Flight:
        """An aircraft waits its turn, behind the first sorties of those that share its launch point."""
        drone = replace(Drone.of(self._mission, len(self.plan.by_drone)), name="")
        flight = drone.fly(xy, self._scenario.landscape, zones=self.plan.zones)
        if drone.aircraft is None or flight.length_m == 0:
            return flight
        firsts = [flights[0] for flights in self.plan.by_drone.values()]
        ahead = [each for each in firsts if not each.is_recorded and math.dist(each.xy[0], xy[0]) <= SAME_LAUNCH_M]
        last_s = max((each.start_s for each in ahead if each.drone.aircraft is not None), default=0)
        return staggered([*ahead, flight.starting_at(last_s)])[-1]

    def _passes_of(self, sweeps: list[Sweep], earlier: tuple[Sweep, ...], feedback: Feedback) -> Passes:
        if not self._is_sure:
            return passes_of(self._tiling, sweeps, earlier, feedback)
        hits = first_seen(self._tiling, sweeps, feedback)
        return Passes(hits, np.ones(len(hits.mask)))

    def _new_passes(self, leg: Flight, after: Flight | None) -> Passes:
        """What is in view at the end of `after` is no new pass, so its tail is flown again and then left out."""
        if after is None or self._is_sure:
            return self._passes_of(sweeps_of([leg]), (), SILENT)
        tail_m = _TAIL_SWATHS * sensor_of(after.drone).swath_m
        tail = stretch(after.xy, distances_along(after.xy), max(after.length_m - tail_m, 0), after.length_m)
        both = self._passes_of(sweeps_of([after.drone.fly_evenly(tail, self._scenario.landscape), leg]), (), SILENT)
        return both.take(np.flatnonzero(both.hits.flight == 1))

    def _passes_on_tiles_of(self, new: Passes) -> Passes | None:
        if self._passes is None:
            return None
        tiles = np.unique(new.hits.tiles)
        first = np.searchsorted(self._tiles, tiles)
        tile, place = expand(np.searchsorted(self._tiles, tiles, "right") - first)
        return self._passes.take(first[tile] + place) if len(tile) else None

    def _joined(self, old: Passes, new: Passes) -> Passes:
        if not self._is_sure:
            return Passes.joined([old, new])
        hits = first_hits([old.hits, new.hits])
        return Passes(hits, np.ones(len(hits.mask)))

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
    return replace(flight, xy=flight.xy[rest], z=flight.z[rest], time_s=flight.time_s[rest], take_off_s=0, goes_on=True)
