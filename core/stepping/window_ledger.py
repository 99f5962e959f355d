"""The account for any sensor and any clock.

A move may change what the flight before it saw, or when: a camera looks along its course, and an aircraft no longer
brakes where it now flies on. So each move finds the pieces of flight that are new or changed, and scores the window of
cells around them afresh, with all passes over it.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..flight.mission import Mission
from ..flight.resource import Flight
from ..flight.schedule import staggered
from ..geo.arrays import Floats, Ints
from ..geo.grid import Window
from ..probability.scenario import Scenario
from ..scoring.gains import gains_of
from ..sensing.finds import Chances
from ..sensing.passes import first_detections, on_what_is_left, passes_of, share_left
from ..sensing.searched import earlier_sweeps
from ..sensing.sensor import Passes, PersonPasses, Sensor
from ..sensing.tiling import Tiling
from ..sensing.tracks import Box, Track, track_of
from ..values.feedback import SILENT
from .ledger import Ledger


class WindowLedger(Ledger):
    """`sensors` are those of the drones. The discs of one mission all have one POD."""

    def __init__(self, scenario: Scenario, mission: Mission, tiling: Tiling, sensors: Sequence[Sensor]) -> None:
        super().__init__(scenario, mission, tiling)
        self._has_cover = any(sensor.minds_cover for sensor in sensors)
        self._pods = np.unique([sensor.pod for sensor in sensors])
        self._earlier = Passes.none()
        self._left: Floats | None = None
        if earlier := earlier_sweeps(scenario):
            self._earlier = passes_of(tiling, (), earlier, SILENT).in_sight()
            self._left = share_left(scenario.grid, first_detections(tiling, self._earlier, SILENT))
        self._clear()

    def _clear(self) -> None:
        earlier = earlier_sweeps(self._scenario) if len(self._persons) else ()
        self._chances = Chances.of(self._persons, self._scenario.landscape, earlier, self._has_cover, self._pods)
        self._discounted = np.zeros(self._scenario.grid.shape)
        self._flights: dict[int, Flight] = {}
        self._tracks: dict[int, Track] = {}

    def follow(self, place: int) -> list[int]:
        """An aircraft's first move may also put off the start of others at its launch point."""
        found = []
        for other, flight in enumerate(staggered([route.flight for route in self._routes], only_take_offs=True)):
            is_put_off = other in self._flights and flight.start_s != self._flights[other].start_s
            if other == place or is_put_off:
                self._tracks[other] = track_of(flight, self._tiling, self._tracks.get(other))
                self._flights[other] = flight
                found += self._score_around(self._tracks[other].changed)
        return [person for person in found if person in self.found]

    def _score_around(self, xy: Floats) -> list[int]:
        if not len(xy):
            return []
        grid = self._scenario.grid
        margin_m = grid.cell_m  # takes in the whole of each cell of the window
        changed = Box(xy.min(axis=0), xy.max(axis=0))
        box = Box(changed.low - margin_m, changed.high + margin_m)
        persons = np.flatnonzero(changed.holds(self._persons))

        over_tiles = [Passes.none()]
        over_persons = [PersonPasses.none()]
        for track in self._tracks.values():
            if track.near(box).any():
                passes, person_passes = track.passes(box, self._persons[persons])
                over_tiles.append(passes)
                over_persons.append(person_passes)
        self._score_cells(grid.window(*changed), Passes.in_a_row(over_tiles))
        return self._find(persons, PersonPasses.in_a_row(over_persons))

    def _score_cells(self, window: Window, passes: Passes) -> None:
        scenario = self._scenario
        earlier_rows = np.array([window[0].start, window[0].stop], self._earlier.hits.row.dtype) * self._tiling.split
        earlier = self._earlier.take(np.arange(*np.searchsorted(self._earlier.hits.row, earlier_rows)))
        passes = Passes.joined([self._inside(window, earlier), self._inside(window, passes)]).in_sight()
        patches = first_detections(self._tiling, passes, SILENT)
        if self._left is not None:
            patches = on_what_is_left(patches, self._left)
        gains = gains_of(scenario, patches, self._mission)

        found = scenario.grid.sums_in(window, patches.cell, gains["probability"])
        remaining = np.maximum(scenario.probability[window] - found, 0)
        self.probability += float((self.remaining[window] - remaining).sum())
        self.remaining[window] = remaining

        discounted = scenario.grid.sums_in(window, patches.cell, gains["discounted_probability"])
        self.discounted_probability += float((discounted - self._discounted[window]).sum())
        self._discounted[window] = discounted

    def _inside(self, window: Window, passes: Passes) -> Passes:
        rows, columns = window
        row = passes.hits.row // self._tiling.split
        column = passes.hits.column // self._tiling.split
        is_inside = (row >= rows.start) & (row < rows.stop) & (column >= columns.start) & (column < columns.stop)
        return passes.take(np.flatnonzero(is_inside))

    def _find(self, persons: Ints, passes: PersonPasses) -> list[int]:
        """Judge these persons afresh. The passes count them from 0."""
        if not len(persons):
            return []
        found = self._chances.finding(passes._replace(person=persons[passes.person])).person.tolist()
        new = [person for person in found if person not in self.found]
        self.found.difference_update(persons.tolist())
        self.found.update(found)
        return new
