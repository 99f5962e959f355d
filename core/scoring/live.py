"""The scores of paths with one leg more, quickly enough to follow a pointer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..flight.mission import Mission
from ..flight.plan_from_layer import Flight, Track
from ..geo.arrays import Floats, distances_along, expand
from ..probability.scenario import Scenario
from ..sensing.coverage import Legs, Tiling
from ..sensing.tile_hits import Glimpses, first_glimpses
from ..values.feedback import SILENT, Feedback
from .scoring import gains_of


@dataclass(frozen=True, kw_only=True)
class Figures:
    """The team's, named as in `Score`."""

    probability: float = 0.0
    discounted_probability: float = 0.0
    length_km: float = 0.0
    duration_min: float = 0.0


class LiveScore:
    """Keeps what the flights have seen, so that a new leg costs only the ground that it passes over."""

    def __init__(
        self, scenario: Scenario, flights: Sequence[Flight], mission: Mission, feedback: Feedback = SILENT
    ) -> None:
        self._scenario, self._mission, self.flights = scenario, mission, flights
        self._tiling, radius_m = Tiling.fitting(scenario.grid, mission.footprint_radius_m), mission.footprint_radius_m
        self._seen = (
            self._tiling.glimpses(self._tiling.legs(flights, radius_m), radius_m, feedback) if flights else None
        )
        self._tiles = np.zeros(0, np.int64) if self._seen is None else self._seen.tiles
        self.figures = Figures()
        if self._seen is not None:
            length_m, end_s = sum(flight.length_m for flight in flights), max(flight.end_s for flight in flights)
            self.figures = self._changed(self._worth(self._seen), length_m, end_s)

    def with_leg(self, xy: Floats, flight: int | None) -> Figures:
        """The figures if the flight of this index went on along `xy` from its end, or if a new drone flew it."""
        radius_m, along_m = self._mission.footprint_radius_m, distances_along(xy)
        track = Track(xy, (0 if flight is None else self.flights[flight].end_s) + along_m / self._mission.speed_mps)
        legs = self._tiling.legs([Flight("", (track,))], radius_m)
        if flight is not None:
            # The footprint at the start is the one in which the flight ended.
            legs = Legs._make(values[1:] for values in legs)
        if not len(legs.start):
            return self.figures
        new = self._tiling.glimpses(legs, radius_m, SILENT)
        tiles = np.unique(new.tiles)
        first, beyond = np.searchsorted(self._tiles, tiles), np.searchsorted(self._tiles, tiles, "right")
        tile, place = expand(beyond - first)
        if self._seen is None or not len(tile):
            return self._changed(self._worth(new), along_m[-1], track.time_s[-1])
        old = self._seen.take(first[tile] + place)
        return self._changed(self._worth(first_glimpses([old, new])) - self._worth(old), along_m[-1], track.time_s[-1])

    def _worth(self, glimpses: Glimpses) -> Floats:
        gains = gains_of(self._scenario, self._tiling.sightings(glimpses), self._mission)
        return np.array([gains["probability"].sum(), gains["discounted_probability"].sum()])

    def _changed(self, gain: Floats, length_m: float, end_s: float) -> Figures:
        return Figures(
            probability=self.figures.probability + float(gain[0]),
            discounted_probability=self.figures.discounted_probability + float(gain[1]),
            length_km=self.figures.length_km + float(length_m) / 1000,
            duration_min=max(self.figures.duration_min, float(end_s) / 60),
        )
