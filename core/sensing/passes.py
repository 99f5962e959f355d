"""What flights find when a pass detects only with some probability, its POD.

A spot keeps 1 - POD of its probability on each pass. So a pass is credited with its POD, times the chance that all
passes before it missed.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..flight.drone import Flight
from ..geo.arrays import Floats, Ints
from ..geo.grid import Grid
from ..values.feedback import Feedback
from .coverage import first_seen, tiling_for
from .sensor import PersonPasses
from .sweeps import Sweep, sweeps_of
from .tile_hits import TileHits
from .tile_masks import POINTS, count_points
from .tiling import Sightings, Tiling

EARLIER = -1
"""In place of the flight and the time of a pass from an earlier search."""
_HITS_PER_BATCH = 20_000
_LEAST_MISS = math.exp(-40)  # stands for 0, whose logarithm cannot be summed
_LEAST_SHARE = 1e-12


class Passes(NamedTuple):
    """Hits that each begin a pass, with their PODs, by tile and time."""

    hits: TileHits
    pod: Floats

    @staticmethod
    def joined(several: Sequence[Passes]) -> Passes:
        hits = TileHits.joined([each.hits for each in several])
        unsorted = Passes(hits, np.concatenate([each.pod for each in several]))
        return unsorted.take(np.lexsort((hits.flight, hits.time_ms, hits.tiles)))

    def take(self, index: Ints) -> Passes:
        return Passes(self.hits.take(index), self.pod.take(index))


def passes_of(tiling: Tiling, sweeps: Sequence[Sweep], earlier: Sequence[Sweep], feedback: Feedback) -> Passes:
    """The passes of `sweeps`, and before them those of `earlier` searches."""
    every = [*earlier, *sweeps]
    several = []
    for done, sweep in enumerate(every):
        step = feedback.part(done / len(every), (done + 1) / len(every))
        hits, pod = sweep.sensor.passes(tiling, sweep.flights, step)
        if done < len(earlier):
            hits = hits._replace(flight=np.full_like(hits.flight, EARLIER), time_ms=np.full_like(hits.time_ms, EARLIER))
        else:
            hits = hits._replace(flight=sweep.numbers.take(hits.flight))
        several.append(Passes(hits, pod))
    return Passes.joined(several)


def first_detections(tiling: Tiling, passes: Passes, feedback: Feedback) -> Sightings:
    """A patch for each pass, whose area is scaled by the chance that this pass is the first to detect."""
    tiles = passes.hits.tiles
    cuts = np.unique(np.searchsorted(tiles, tiles[::_HITS_PER_BATCH])).tolist()
    points: list[Floats] = [np.zeros(0)]
    for first, beyond in zip(cuts, [*cuts[1:], len(tiles)], strict=False):
        feedback.progress(first / len(tiles))
        points.append(_detected_points(passes.take(np.arange(first, beyond))))
    return tiling.sightings(passes.hits, np.concatenate(points))


def detections(grid: Grid, flights: Sequence[Flight], earlier: Sequence[Sweep], feedback: Feedback) -> Sightings:
    """`first_detections` of the flights, with areas that may be multiplied by a map that `earlier` searches left."""
    sweeps = sweeps_of(flights)
    tiling = tiling_for(grid, [*earlier, *sweeps])
    passes = passes_of(tiling, sweeps, earlier, feedback.part(0, 0.7))
    patches = first_detections(tiling, passes, feedback.part(0.7, 1))
    return on_what_is_left(patches, share_left(grid, patches, only_earlier=True)) if earlier else patches


def on_what_is_left(patches: Sightings, left: Floats) -> Sightings:
    """The patches of the present search. A searched cell holds its probability on the share `left` of its area."""
    now = patches.flight != EARLIER
    cell = patches.cell[now]
    area_m2 = patches.area_m2[now] / np.maximum(left.take(cell), _LEAST_SHARE)
    return Sightings(cell, area_m2, patches.time_s[now], patches.flight[now])


def share_left(grid: Grid, patches: Sightings, only_earlier: bool = False) -> Floats:
    """The share of each cell's probability that the patches do not find."""
    area_m2 = patches.area_m2 * (patches.flight == EARLIER) if only_earlier else patches.area_m2
    found_m2 = np.bincount(patches.cell + 1, area_m2, grid.rows * grid.columns + 1)[1:]
    return np.asarray((1 - found_m2 / grid.cell_area_m2).round(12).clip(0).reshape(grid.shape))


def remaining_share(grid: Grid, sweeps: Sequence[Sweep], feedback: Feedback) -> Floats:
    """The share of each cell's probability that the sweeps would not have found."""
    tiling = tiling_for(grid, sweeps)
    if all(sweep.sensor.pod == 1 for sweep in sweeps):
        hits = first_seen(tiling, sweeps, feedback)
        return share_left(grid, tiling.sightings(hits, count_points(hits.mask)))
    passes = passes_of(tiling, sweeps, (), feedback.part(0, 0.7))
    return share_left(grid, first_detections(tiling, passes, feedback.part(0.7, 1)))


def finds(persons: Floats, flights: Sequence[Flight], feedback: Feedback) -> tuple[Floats, Ints]:
    """When each person is found, and by which flight: infinity and -1 if never.

    Each pass uses up some of a person's luck, and finds the one who has none left.
    """
    several = []
    for sweep in sweeps_of(flights):
        passes = sweep.sensor.passes_over(persons, sweep.flights, feedback)
        several.append(passes._replace(flight=sweep.numbers.take(passes.flight)))
    passes = PersonPasses._make(np.concatenate(values) for values in zip(*several, strict=True))
    order = np.lexsort((passes.flight, passes.time_s, passes.person))
    person = passes.person[order]

    used = -_log_missed(passes.pod[order])
    so_far = used.cumsum()
    so_far -= (so_far - used)[np.searchsorted(person, person)]
    finding = order[so_far >= _luck(len(persons), np.unique(passes.pod))[person]]
    found, first = np.unique(passes.person[finding], return_index=True)

    time_s = np.full(len(persons), np.inf)
    flight = np.full(len(persons), -1)
    time_s[found] = passes.time_s[finding[first]]
    flight[found] = passes.flight[finding[first]]
    return time_s, flight


def _luck(count: int, pods: Floats) -> Floats:
    """The same against every plan, from a stream that no sampling of persons uses. With one POD: in whole passes."""
    rng = np.random.default_rng(np.random.SeedSequence(0, spawn_key=(1,)))
    if len(pods) == 1:
        return np.asarray((rng.geometric(pods[0], count) - 0.5) * -_log_missed(pods))
    return rng.exponential(size=count)


def _log_missed(pod: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(1 - pod, _LEAST_MISS)))


def _detected_points(passes: Passes) -> Floats:
    """The number of its tile's points on which each pass is expected to be the first to detect."""
    held = np.unpackbits(passes.hits.mask.view(np.uint8)).reshape(-1, POINTS)
    log_missed = held * _log_missed(passes.pod)[:, np.newaxis]
    before = log_missed.cumsum(axis=0) - log_missed
    before -= before[np.searchsorted(passes.hits.tiles, passes.hits.tiles)]
    return np.asarray(passes.pod * (held * np.exp(before)).sum(axis=1))
