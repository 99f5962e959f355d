"""The incremental scorer keeps the scores of flights that change, at the cost of only the ground that a change sees.

`Search` and the live figures both use it, and it asks a sensor only what `Sensor` declares.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from ..flight.mission import Mission
from ..flight.resource import Flight
from ..geo.arrays import Bools, Floats, Ints, expand
from ..probability.scenario import Scenario
from ..sensing.detection import EARLIER, first_detections, first_seen, passes_of, scaled_to_remaining_map, share_left
from ..sensing.finds import Chances
from ..sensing.searched import earlier_sweeps
from ..sensing.sensor import ClearedGround, Passes, PersonPasses, Revision, Sensor, Tracker
from ..sensing.sweeps import sensor_on, sweeps_of
from ..sensing.tiles import Sightings, Tiling, count_points, first_hits
from ..values.feedback import SILENT, Feedback
from .gains import gains_of

_MOST_UNSORTED = 5_000  # passes, or this share of all if that is more
_MOST_UNSORTED_SHARE = 0.02


class IncrementalScorer:
    """An incremental scorer holds the two probabilities of some flights, and their passes by tile.

    A change gains what its tiles are worth with it, less what they were worth without. Flights go by their indexes.

    There are two ways to use it. The `flights` that it is made with are scored all at once, and `gain` tries a change
    of them without keeping it. Or `restart` begins with flights that `extend` and `revise` then change for good; for
    those it also knows the map that remains and the persons who are `found`.

    The tiling is that of `score_paths` for the flights, the scenario's earlier searches and the further `sensors`.
    """

    def __init__(
        self,
        scenario: Scenario,
        mission: Mission,
        sensors: Iterable[Sensor],
        flights: Sequence[Flight] = (),
        feedback: Feedback = SILENT,
    ) -> None:
        self._scenario = scenario
        self._mission = mission
        self._earlier = earlier_sweeps(scenario)
        sweeps = sweeps_of(flights)
        self._sensors = {*sensors, *(sweep.sensor for sweep in (*self._earlier, *sweeps))}
        self.tiling = Tiling.fitting(scenario.landscape, min(sensor.tile_m for sensor in self._sensors))
        self.is_sure = not self._earlier and all(sensor.is_sure for sensor in self._sensors)

        self._share_left: Floats | None = None
        if self._earlier:
            passes = passes_of(self.tiling, sweeps, self._earlier, feedback)
        else:
            passes = self.passes_of(flights, feedback)
        if self.is_sure:
            patches = self.tiling.sightings(passes.hits, count_points(passes.hits.mask))
        else:
            patches = first_detections(self.tiling, passes, SILENT)
        if self._earlier:
            self._share_left = share_left(scenario.grid, patches, only_earlier=True)
        _, gains = self._gains(patches)
        self.probability, self.discounted_probability = (float(each.sum()) for each in gains)

        self._first_passes = passes
        self._index = _PassIndex(passes)
        self.flights = list(flights)
        self._finds = _Finds(scenario, np.zeros((0, 2)), has_cover=False)
        self._trackers: list[Tracker] = []
        self._cleared: ClearedGround | None = None

    @cached_property
    def remaining(self) -> Floats:
        """Return each cell's probability, less what the flights since `restart` find. It stays the same array."""
        return self._scenario.probability.copy()

    @property
    def found(self) -> set[int]:
        """Return the indexes of the persons who are found."""
        return self._finds.found

    def suits(self, sensor: Sensor) -> bool:
        """Return whether a flight with this sensor can be added, and scores as it would in `score_paths`."""
        is_fine_enough = Tiling.fitting(self._scenario.landscape, sensor.tile_m).split <= self.tiling.split
        return is_fine_enough and (sensor.is_sure or not self.is_sure)

    def passes_of(self, flights: Sequence[Flight], feedback: Feedback = SILENT) -> Passes:
        """Return the flights' passes, by tile and time. If all sensors are sure, only the first over a spot is kept."""
        if not flights:
            return Passes.none()
        if self.is_sure:
            return Passes.even(first_seen(self.tiling, sweeps_of(flights), feedback), 1.0)
        return passes_of(self.tiling, sweeps_of(flights), (), feedback)

    def gain(self, flight: int, passes: Passes, since_ms: float = -math.inf) -> Floats:
        """Return what the two probabilities would gain if a flight had these passes from `since_ms` on, and no others.

        The flight may be a new one. If all sensors are sure, it must be, since only first passes were kept.
        """
        before, after = self._before_and_after(flight, _passes_since(passes, flight, since_ms), since_ms)
        return np.array([new.sum() - old.sum() for old, new in zip(before[1], after[1], strict=True)])

    def restart(self, flights: Sequence[Flight], persons: Floats) -> None:
        """Forget all flights, and start again with these, which have not left their launch points yet."""
        np.copyto(self.remaining, self._scenario.probability)
        self.probability = 0.0
        self.discounted_probability = 0.0
        self.flights = list(flights)
        self._index = _PassIndex(self._first_passes.take(np.flatnonzero(self._first_passes.hits.flight == EARLIER)))
        sensors = [sensor_on(flight) for flight in flights]
        self._finds = _Finds(self._scenario, persons, any(sensor.minds_cover for sensor in sensors))
        self._trackers = [sensor.tracker(self.tiling, persons) for sensor in sensors]

        self._cleared = None
        if self.is_sure and len(set(sensors)) == 1 and all(flight.resource.clock.is_even for flight in flights):
            self._cleared = sensors[0].cleared_ground(self.tiling, persons, self._mission.discount_rate_per_s)
        if self._cleared is None:
            self.revise(dict(enumerate(flights)))
        else:
            for index, flight in enumerate(flights):
                self.extend(index, flight.xy[:1])

    def extend(self, flight: int, xy: Floats) -> list[int]:
        """Let a flight whose clock is even go on, so that its whole route is `xy`. Return who is newly found."""
        resource = self.flights[flight].resource
        if self._cleared is None:
            return self.revise({flight: resource.fly(xy, self._scenario.landscape)})

        cells, found = self._cleared.extend(flight, xy, resource.clock)
        for cell, share, discounted_share, left in cells:
            probability = self._scenario.probability.item(cell)
            self.probability += probability * share
            self.discounted_probability += probability * discounted_share
            self.remaining[cell] = probability * left
        self.found.update(found)
        return found

    def revise(self, flights: Mapping[int, Flight]) -> list[int]:
        """Put these flights in place of those with their indexes, and return who is newly found.

        A flight whose clock is even must go to `extend` instead, which may have a quicker way.
        """
        revisions = {}
        for index, flight in flights.items():
            revisions[index] = self._trackers[index].follow(flight)
            self.flights[index] = flight
            self._revise_map(index, revisions[index])
        return self._finds.revise(revisions)

    def _revise_map(self, flight: int, revision: Revision) -> None:
        """Keep a flight's new passes, and change the probabilities and the map that remains by them."""
        passes = _passes_since(revision.passes, flight, revision.since_ms)
        (old_cells, old), (new_cells, new) = self._before_and_after(flight, passes, revision.since_ms)
        self._index.replace(flight, passes, revision.since_ms)

        cells, which = np.unique(np.concatenate([old_cells, new_cells]), return_inverse=True)
        gain, discounted_gain = (
            np.bincount(which[len(old_cells) :], after, len(cells))
            - np.bincount(which[: len(old_cells)], before, len(cells))
            for before, after in zip(old, new, strict=True)
        )
        self.probability += float(gain.sum())
        self.discounted_probability += float(discounted_gain.sum())
        on_map = cells >= 0
        self.remaining.put(cells[on_map], np.maximum(self.remaining.take(cells[on_map]) - gain[on_map], 0))

    def _before_and_after(self, flight: int, passes: Passes, since_ms: float) -> list[tuple[Ints, list[Floats]]]:
        """Return the cells and gains of all passes over the tiles that a change touches, without it and with it."""
        tiles = np.sort(np.concatenate([passes.hits.tiles, self._index.tiles_since(flight, since_ms)]))
        tiles = np.concatenate([tiles[:1], tiles[1:][tiles[1:] != tiles[:-1]]])  # much quicker than np.unique
        old = self._index.passes_on(tiles)
        kept = old.take(np.flatnonzero(~_are_since(old, flight, since_ms)))
        return [self._gains(self._first_detections(each)) for each in ([old], [kept, passes])]

    def _first_detections(self, several: Sequence[Passes]) -> Sightings:
        """Return the ground on which passes, which come in no order, are the first to detect."""
        if self.is_sure:
            hits = first_hits([passes.hits for passes in several])
            return self.tiling.sightings(hits, count_points(hits.mask))
        return first_detections(self.tiling, Passes.joined(several), SILENT)

    def _gains(self, patches: Sightings) -> tuple[Ints, list[Floats]]:
        """Return the cells of the present search's patches, and what each patch adds to the two probabilities."""
        if self._share_left is not None:
            patches = scaled_to_remaining_map(patches, self._share_left)
        gains = gains_of(self._scenario, patches, self._mission)
        return patches.cell, [gains["probability"], gains["discounted_probability"]]


def _passes_since(passes: Passes, flight: int, since_ms: float) -> Passes:
    """Return the passes in sight that begin at `since_ms` or later, marked as this flight's."""
    passes = passes.take(np.flatnonzero((passes.hits.time_ms >= since_ms) & (passes.pod > 0)))
    return passes._replace(hits=passes.hits._replace(flight=np.full(len(passes.pod), flight, np.int32)))


def _are_since(passes: Passes, flight: int, since_ms: float) -> Bools:
    """Return whether each pass is the flight's and begins at `since_ms` or later."""
    return np.asarray((passes.hits.flight == flight) & (passes.hits.time_ms >= since_ms))


class _PassIndex:
    """This index finds the passes over some tiles, and lets the last passes of a flight be replaced.

    Most passes are sorted by tile, and are not touched by a change: each flight has a time from which its sorted passes
    no longer count. New passes wait unsorted until there are enough of them to be worth a sort.
    """

    def __init__(self, passes: Passes) -> None:
        self._start_with(passes)

    def _start_with(self, passes: Passes) -> None:
        """Hold only these passes, which are sorted by tile."""
        self._sorted = passes
        self._tiles = passes.hits.tiles
        self._flights = int(passes.hits.flight.max(initial=EARLIER)) + 1
        self._ends_ms = np.full(self._flights + 1, np.inf)  # the last is that of earlier searches
        self._unsorted = Passes.none()

    def passes_on(self, tiles: Ints) -> Passes:
        """Return the passes over tiles that are sorted and distinct, in no order."""
        first = np.searchsorted(self._tiles, tiles)
        tile, rank = expand(np.searchsorted(self._tiles, tiles, "right") - first)
        passes = self._sorted.take(self._still_counting(first[tile] + rank))
        if not len(self._unsorted.pod) or not len(tiles):
            return passes
        unsorted_tiles = self._unsorted.hits.tiles
        is_wanted = tiles.take(np.searchsorted(tiles, unsorted_tiles), mode="clip") == unsorted_tiles
        return Passes.in_a_row([passes, self._unsorted.take(np.flatnonzero(is_wanted))])

    def tiles_since(self, flight: int, since_ms: float) -> Ints:
        """Return the tiles on which a flight has passes that begin at `since_ms` or later."""
        tiles = self._unsorted.hits.tiles[_are_since(self._unsorted, flight, since_ms)]
        if flight >= self._flights or since_ms >= self._ends_ms[flight]:
            return tiles
        own = self._still_counting(np.flatnonzero(_are_since(self._sorted, flight, since_ms)))
        return np.concatenate([tiles, self._tiles.take(own)])

    def replace(self, flight: int, passes: Passes, since_ms: float) -> None:
        """Put these passes in place of those of a flight that begin at `since_ms` or later."""
        if flight < self._flights:
            self._ends_ms[flight] = min(self._ends_ms[flight], since_ms)
        kept = self._unsorted.take(np.flatnonzero(~_are_since(self._unsorted, flight, since_ms)))
        self._unsorted = Passes.in_a_row([kept, passes])
        if len(self._unsorted.pod) > max(_MOST_UNSORTED, _MOST_UNSORTED_SHARE * len(self._tiles)):
            counting = self._sorted.take(self._still_counting(np.arange(len(self._tiles))))
            self._start_with(Passes.joined([counting, self._unsorted]))

    def _still_counting(self, indexes: Ints) -> Ints:
        """Return the indexes of those among some sorted passes that have not been replaced."""
        hits = self._sorted.hits
        return np.asarray(indexes[hits.time_ms.take(indexes) < self._ends_ms.take(hits.flight.take(indexes))])


class _Finds:
    """Finds hold all passes over the persons, and the indexes of the persons who are `found` by them."""

    def __init__(self, scenario: Scenario, persons: Floats, has_cover: bool) -> None:
        self._scenario = scenario
        self._persons = persons
        self._has_cover = has_cover
        self._passes = PersonPasses.none()
        self._chances: Chances | None = None
        self._pods: list[float] = []
        self.found: set[int] = set()

    def revise(self, revisions: Mapping[int, Revision]) -> list[int]:
        """Take in the revisions of the flights with these indexes, and return who is newly found."""
        touched: set[int] = set()
        for flight, revision in revisions.items():
            old = self._passes
            is_replaced = (old.flight == flight) & (old.time_s * 1000 >= revision.since_ms)
            new = revision.person_passes.take(revision.person_passes.time_s * 1000 >= revision.since_ms)
            if len(new.person) or is_replaced.any():
                new = new._replace(flight=np.full(len(new.person), flight, np.int32))
                self._passes = PersonPasses.in_a_row([old.take(~is_replaced), new])
                touched.update(old.person[is_replaced].tolist(), new.person.tolist())
        if not touched:
            return []

        # Without cover, the draws of `score_paths` depend on whether all passes have one POD, and on which.
        pods = [] if self._has_cover else np.unique(self._passes.pod[self._passes.pod > 0]).tolist()
        only_pod = pods if len(pods) == 1 else []
        if self._chances is None or only_pod != self._pods:
            earlier = earlier_sweeps(self._scenario)
            self._chances = Chances.of(
                self._persons, self._scenario.landscape, earlier, self._has_cover, np.array(pods)
            )
            self._pods = only_pod
            touched.update(self._passes.person.tolist())

        passes = self._passes.take(np.isin(self._passes.person, list(touched)))
        found = self._chances.finding(passes).person.tolist()
        newly_found = [person for person in found if person not in self.found]
        self.found.difference_update(touched)
        self.found.update(found)
        return newly_found
