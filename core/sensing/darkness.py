"""In the dark, a colour camera sees nothing, and a team on foot sees less. A pass counts by the light at its start."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from ..flight.resource import Flight
from ..geo.arrays import Bools, Floats, distances_along
from ..geo.lines import stretch
from ..landscape.landscape import Landscape
from ..values.feedback import Feedback
from .pinhole import Pinhole, ground_passed
from .sensor import Passes, PersonPasses, Sensor
from .tiles import Tiling


@dataclass(frozen=True, kw_only=True)
class DayAndNight(Sensor):
    """This sensor is `by_day` in the light, and `by_night`, or else blind, in the dark.

    `changes_s` are the times at which the dark begins and ends, in turn.
    """

    by_day: Sensor
    by_night: Sensor | None
    changes_s: tuple[float, ...]

    @property
    def pod(self) -> float:  # type: ignore[override]
        return max(sensor.pod for sensor, _ in self._sensors())

    @property
    def minds_cover(self) -> bool:  # type: ignore[override]
        return self.by_day.minds_cover

    @property
    def swath_m(self) -> float:
        return self.by_day.swath_m

    @property
    def tile_m(self) -> float:
        return min(sensor.tile_m for sensor, _ in self._sensors())

    @property
    def is_sure(self) -> bool:
        return False

    def passes(self, tiling: Tiling, flights: Sequence[Flight], feedback: Feedback) -> Passes:
        several = []
        for sensor, counts in self._sensors():
            passes = sensor.passes(tiling, flights, feedback)
            several.append(passes.take(np.flatnonzero(counts(passes.hits.time_ms / 1000))))
        return Passes.in_a_row(several)

    def passes_over(
        self, persons: Floats, landscape: Landscape, flights: Sequence[Flight], feedback: Feedback
    ) -> PersonPasses:
        several = []
        for sensor, counts in self._sensors():
            passes = sensor.passes_over(persons, landscape, flights, feedback)
            several.append(passes.take(counts(passes.time_s)))
        return PersonPasses.in_a_row(several)

    def ground_seen(self, landscape: Landscape | None, flights: Sequence[Flight], rough: bool) -> shapely.Geometry:
        if landscape is not None and isinstance(self.by_day, Pinhole) and self.by_day.is_logged:
            return ground_passed(self, landscape, flights)
        return shapely.union_all([sensor.outline(lines, rough) for sensor, lines in self._stretches(flights)])

    def most_area_along_m2(self, flights: Sequence[Flight]) -> float:
        stretches = self._stretches(flights)
        return sum(sensor.most_area_m2(lines.length, len(lines.geoms)) for sensor, lines in stretches)

    def _sensors(self) -> Iterator[tuple[Sensor, Callable[[Floats], Bools]]]:
        """Yield each sensor, with a function that tells whether it counts at some times."""
        yield self.by_day, lambda times_s: ~self._is_dark(times_s)
        if self.by_night is not None:
            yield self.by_night, self._is_dark

    def _is_dark(self, times_s: Floats) -> Bools:
        return np.asarray(np.searchsorted(self.changes_s, times_s, "right") % 2 == 1)

    def _stretches(self, flights: Sequence[Flight]) -> Iterator[tuple[Sensor, shapely.MultiLineString]]:
        """Yield each sensor, with the parts of the flights on which it counts."""
        for sensor, counts in self._sensors():
            parts = []
            for flight in flights:
                first_s, last_s = flight.time_s[[0, -1]]
                cuts_s = np.array([first_s, *(each for each in self.changes_s if first_s < each < last_s), last_s])
                along_m = distances_along(flight.xy)
                cuts_m = np.interp(cuts_s, flight.time_s, along_m)
                parts += [
                    stretch(flight.xy, along_m, *cuts_m[at : at + 2]) for at in np.flatnonzero(counts(cuts_s[:-1]))
                ]
            yield sensor, shapely.MultiLineString(parts)
