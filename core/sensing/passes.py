"""This module tells what flights find when a pass detects only with some probability, its POD."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..geo.arrays import Floats
from ..geo.grid import Grid
from ..landscape.landscape import Landscape
from ..values.feedback import Feedback
from .coverage import first_seen, tiling_for
from .detection import detected_points
from .sensor import Passes
from .sweeps import Sweep
from .tile_masks import count_points
from .tiling import Sightings, Tiling

EARLIER = -1
"""This stands for the flight and the time of a pass from an earlier search."""
_LEAST_SHARE = 1e-12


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


def on_what_is_left(patches: Sightings, left: Floats) -> Sightings:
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


def remaining_share(landscape: Landscape, sweeps: Sequence[Sweep], feedback: Feedback) -> Floats:
    """Return the share of each cell's probability that the sweeps would not have found."""
    tiling = tiling_for(landscape, sweeps)
    if all(sweep.sensor.is_sure for sweep in sweeps):
        hits = first_seen(tiling, sweeps, feedback)
        return share_left(landscape.grid, tiling.sightings(hits, count_points(hits.mask)))
    passes = passes_of(tiling, sweeps, (), feedback.part(0, 0.7))
    return share_left(landscape.grid, first_detections(tiling, passes, feedback.part(0.7, 1)))
