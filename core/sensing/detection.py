"""This module tells what flights see and detect on the map, and when. Every score and live figure comes from here.

A pass detects only with some probability, its POD. A person's depth of cover u is uniform from 0 to 1, and is the same
on every pass. A pass whose share in view exceeds u detects with its POD. So a pass is credited with its POD times the
mean, over the u that it sees, of the chance that all passes before it missed.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from ..flight.resource import Flight
from ..geo.arrays import Floats, Ints, batches_of
from ..geo.grid import Grid
from ..landscape.landscape import Landscape
from ..values.feedback import Feedback
from .disc import Disc
from .sensor import Passes
from .sweeps import Sweep, sees_anything, sweeps_of
from .tiles import POINTS, WHOLE, Sightings, TileHits, Tiling, count_points, first_hits, first_on_each_point

_HITS_PER_MERGE = 5_000_000

EARLIER = -1
"""This stands for the flight and the time of a pass from an earlier search."""
_LEAST_SHARE = 1e-12

_HITS_PER_BATCH = 20_000
_LEAST_MISS = math.exp(-40)  # stands for 0, whose logarithm cannot be summed


@dataclass(frozen=True, kw_only=True, eq=False)
class Outcome:
    """An outcome holds the ground that one search has `seen`, each spot once, and that on which it has `detected`.

    The areas of `detected` may be multiplied by the map that earlier searches left. `effort_m2` sums the passes' areas
    times their PODs, of which `best_pod` is the highest. Both are 0 for plain discs, whose length tells as much.
    """

    seen: Sightings
    detected: Sightings
    effort_m2: float = 0.0
    best_pod: float = 0.0


def outcome_of(
    landscape: Landscape, flights: Sequence[Flight], earlier: Sequence[Sweep], feedback: Feedback
) -> Outcome:
    """Return what the flights see and detect after the `earlier` searches."""
    if not any(map(sees_anything, flights)):
        nothing = Sightings(cell=np.zeros(0, int), area_m2=np.zeros(0), time_s=np.zeros(0), flight=np.zeros(0, int))
        return Outcome(seen=nothing, detected=nothing)
    sweeps = sweeps_of(flights)
    if not earlier and all(sweep.sensor.is_sure for sweep in sweeps):
        seen = sightings(landscape, flights, feedback)
        return Outcome(seen=seen, detected=seen)

    tiling = tiling_for(landscape, [*earlier, *sweeps])
    passes = passes_of(tiling, sweeps, earlier, feedback.part(0, 0.7)).in_sight()
    detected = first_detections(tiling, passes, feedback.part(0.7, 0.9))
    if earlier:
        detected = scaled_to_remaining_map(detected, share_left(landscape.grid, detected, only_earlier=True))
        passes = passes.take(np.flatnonzero(passes.hits.flight != EARLIER))
    if all(isinstance(sweep.sensor, Disc) for sweep in sweeps):
        return Outcome(seen=sightings(landscape, flights, feedback.part(0.9, 1)), detected=detected)

    first = first_on_each_point(passes.hits)
    return Outcome(
        seen=tiling.sightings(first, count_points(first.mask)),
        detected=detected,
        effort_m2=float((passes.pod * count_points(passes.hits.mask)).sum()) * tiling.tile_m**2 / POINTS,
        best_pod=float(passes.pod.max(initial=0)),
    )


def tiling_for(landscape: Landscape, sweeps: Sequence[Sweep]) -> Tiling:
    """Return the tiling that the narrowest swath among the sweeps needs."""
    return Tiling.fitting(landscape, min(sweep.sensor.tile_m for sweep in sweeps))


def sightings(landscape: Landscape, flights: Sequence[Flight], feedback: Feedback) -> Sightings:
    """Return all ground that comes into view, each spot once, at the time when it is first seen."""
    sweeps = sweeps_of(flights)
    tiling = tiling_for(landscape, sweeps)
    hits = first_seen(tiling, sweeps, feedback)
    feedback.progress(1)
    return tiling.sightings(hits, count_points(hits.mask))


def first_seen(tiling: Tiling, sweeps: Sequence[Sweep], feedback: Feedback) -> TileHits:
    """Return the sweeps' hits by tile and time, each reduced to the points that no earlier one holds."""
    merged: list[TileHits] = []
    waiting: list[TileHits] = []
    for done, sweep in enumerate(sweeps):
        step = feedback.part(0.8 * done / len(sweeps), 0.8 * (done + 1) / len(sweeps))
        for hits in sweep.sensor.in_view(tiling, sweep.flights, step):
            waiting.append(hits if len(sweeps) == 1 else hits._replace(flight=sweep.numbers.take(hits.flight)))
            if sum(len(each.mask) for each in waiting) > _HITS_PER_MERGE:
                merged.append(first_hits(waiting))
                waiting = []
    return first_hits(merged + waiting)


def outline(flights: Sequence[Flight], rough: bool = False, landscape: Landscape | None = None) -> shapely.Geometry:
    """Return the ground that the flights see, as a polygon. With the landscape, it follows what their logs tell."""
    if not any(map(sees_anything, flights)):
        return shapely.Polygon()
    parts = [sweep.sensor.ground_seen(landscape, sweep.flights, rough) for sweep in sweeps_of(flights)]
    seen = parts[0] if len(parts) == 1 else shapely.union_all(parts)
    return shapely.Polygon() if seen.is_empty else seen


def passes_of(tiling: Tiling, sweeps: Sequence[Sweep], earlier: Sequence[Sweep], feedback: Feedback) -> Passes:
    """Return the passes of `sweeps`, and before them those of `earlier` searches, by tile and time."""
    every = [*earlier, *sweeps]
    several = []
    for done, sweep in enumerate(every):
        step = feedback.part(done / len(every), (done + 1) / len(every))
        passes = sweep.sensor.passes(tiling, sweep.flights, step)
        hits = passes.hits
        if done < len(earlier):
            hits = hits._replace(flight=np.full_like(hits.flight, EARLIER), time_ms=np.full_like(hits.time_ms, EARLIER))
        else:
            hits = hits._replace(flight=sweep.numbers.take(hits.flight))
        several.append(passes._replace(hits=hits))
    return Passes.joined(several)


def first_detections(tiling: Tiling, passes: Passes, feedback: Feedback) -> Sightings:
    """Return a patch for each pass, whose area is scaled by the chance that this pass is the first to detect."""
    return tiling.sightings(passes.hits, detected_points(passes, feedback))


def scaled_to_remaining_map(patches: Sightings, left: Floats) -> Sightings:
    """Return the patches of the present search, with their areas scaled for the map that earlier searches left.

    A searched cell holds its probability on the share `left` of its area.
    """
    now = patches.flight != EARLIER
    cell = patches.cell[now]
    area_m2 = patches.area_m2[now] / np.maximum(left.take(cell), _LEAST_SHARE)
    return Sightings(cell, area_m2, patches.time_s[now], patches.flight[now])


def share_left(grid: Grid, patches: Sightings, only_earlier: bool = False) -> Floats:
    """Return the share of each cell's probability that the patches, or only those of earlier searches, do not find."""
    area_m2 = patches.area_m2
    if only_earlier:
        area_m2 = np.where(patches.flight == EARLIER, area_m2, 0)
    found_m2 = np.bincount(patches.cell + 1, area_m2, grid.rows * grid.columns + 1)[1:]
    return np.asarray((1 - found_m2 / grid.cell_area_m2).round(12).clip(0).reshape(grid.shape))


def share_left_after(landscape: Landscape, sweeps: Sequence[Sweep], feedback: Feedback) -> Floats:
    """Return the share of each cell's probability that the sweeps would not have found."""
    tiling = tiling_for(landscape, sweeps)
    if all(sweep.sensor.is_sure for sweep in sweeps):
        hits = first_seen(tiling, sweeps, feedback)
        return share_left(landscape.grid, tiling.sightings(hits, count_points(hits.mask)))
    passes = passes_of(tiling, sweeps, (), feedback.part(0, 0.7))
    return share_left(landscape.grid, first_detections(tiling, passes, feedback.part(0.7, 1)))


def detected_points(passes: Passes, feedback: Feedback) -> Floats:
    """Return the number of its tile's points on which each pass is expected to be the first to detect.

    The passes are sorted by tile and time. One that sees everybody on a part of its tile misses by position, and one on
    a whole tile misses by depth of cover. The two are independent, so their chances multiply.
    """
    starts = passes.hits.tile_starts()
    counts = np.diff(starts, append=len(passes.pod))
    is_partial = passes.hits.mask != WHOLE
    if not is_partial.any():
        return np.asarray(passes.pod * _missed_depths(passes.in_view, passes.pod, starts, counts) * POINTS)

    is_by_position = (passes.in_view == 1) & is_partial
    depths = _missed_depths(passes.in_view, np.where(is_by_position, 0, passes.pod), starts, counts)
    pods_by_position = np.where(is_by_position, passes.pod, 0)
    points = np.zeros(len(passes.pod))
    for batch in batches_of(counts, _HITS_PER_BATCH):
        feedback.progress(batch.start / len(counts))
        own = slice(starts[batch.start], starts[batch.start] + counts[batch].sum())
        points[own] = _missed_points(
            passes, own, pods_by_position[own], np.repeat(starts[batch] - own.start, counts[batch])
        )
    return np.asarray(passes.pod * depths * points)


def log_missed(pod: Floats) -> Floats:
    """Return the logarithm of the chance that a pass misses, which is finite even for a POD of 1."""
    return np.asarray(np.log(np.maximum(1 - pod.astype(float), _LEAST_MISS)))


def _missed_points(passes: Passes, batch: slice, pods: Floats, first_on_tile: Ints) -> Floats:
    """Return for each pass of a batch the sum, over its points, of the chance that earlier `pods` missed there."""
    held = np.unpackbits(passes.hits.mask[batch].view(np.uint8)).reshape(-1, POINTS)
    misses = held * log_missed(pods)[:, np.newaxis]
    before = misses.cumsum(axis=0) - misses
    before -= before[first_on_tile]
    return np.asarray((held * np.exp(before)).sum(axis=1))


def _missed_depths(in_view: Floats, pods: Floats, starts: Ints, counts: Ints) -> Floats:
    """Return for each pass the share of all persons that it has in view and that the `pods` before it missed.

    A tile's shares in view cut the depths of cover into layers, each of which a pass sees wholly or not at all. Tiles
    with equally many passes go together.
    """
    depths = in_view.astype(float)
    shared = np.flatnonzero(counts > 1)
    starts = starts.take(shared)
    counts = counts.take(shared)
    for count in np.flatnonzero(np.bincount(counts)).tolist():
        members = starts[counts == count] + np.arange(count)[:, np.newaxis]
        shares = depths[members]
        bottoms = np.sort(shares, axis=0) if (shares < 1).any() else shares[:1]
        missed = np.diff(bottoms, axis=0, prepend=0)
        for own, share in zip(members, shares, strict=True):
            missed_in_view = missed * (bottoms <= share)
            depths[own] = missed_in_view.sum(axis=0)
            missed -= missed_in_view * pods[own]
    return depths
