"""This module tells what flights see, and when. Every score and every live figure comes from here and from `passes`."""

from __future__ import annotations

from collections.abc import Sequence

import shapely

from ..flight.plan import lines_of
from ..flight.resource import Flight
from ..landscape.landscape import Landscape
from ..values.feedback import Feedback
from .sweeps import Sweep, sweeps_of
from .tile_hits import TileHits, first_hits
from .tile_masks import count_points
from .tiling import Sightings, Tiling

_HITS_PER_MERGE = 5_000_000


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
    sweeps = sweeps_of(flights)
    if landscape is None:
        parts = [sweep.sensor.outline(lines_of(sweep.flights), rough) for sweep in sweeps]
    else:
        parts = [sweep.sensor.ground_seen(landscape, sweep.flights, rough) for sweep in sweeps]
    return parts[0] if len(parts) == 1 else shapely.union_all(parts)
