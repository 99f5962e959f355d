"""The scores of a plan with one leg more, quickly enough to follow a pointer."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..flight.drone import Drone, Flight
from ..flight.mission import Mission
from ..flight.plan import Plan
from ..flight.schedule import staggered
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
        leg = self._flown(xy, after)
        if after is not None and leg.length_m == 0:
            return self.figures

        new = self._new_passes(leg, after)
        old = self._passes_on_tiles_of(new)
        if old is None:
            gain = self._worth(self._patches(new))
        else:
            gain = self._worth(self._patches(self._joined(old, new))) - self._worth(self._patches(old))
        return self._changed(gain, leg.length_m, leg.end_s)

    def _flown(self, xy: Floats, after: Flight | None) -> Flight:
        """An aircraft's time for a leg depends on the corner before it, so the whole flight is timed again."""
        landscape, zones = self._scenario.landscape, self.plan.zones
        if after is None:
            drone = replace(Drone.of(self._mission, len(self.plan.by_drone)), name="")
            return staggered([*self.plan.flights, drone.fly(xy, landscape, zones=zones)])[-1]
        if after.drone.aircraft is None or after.is_recorded:
            return replace(after.drone.fly_evenly(xy, landscape, after.end_s), goes_on=True)
        whole = after.drone.fly(np.concatenate([after.xy, xy[1:]]), landscape, after.start_s, zones)
        new = slice(len(after.xy) - 1, None)
        return replace(whole, xy=xy, z=whole.z[new], time_s=whole.time_s[new], take_off_s=0, goes_on=True)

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
            duration_min=max(self.figures.duration_min, end_s / 60),
        )
