"""What paths find when a pass detects only with some probability, its POD.

A pass is one continuous stay of a spot inside one footprint. A spot keeps 1 - POD of its probability on each.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..flight.plan_from_layer import Flight
from ..geo.arrays import Floats, Ints
from ..geo.grid import Grid
from ..values.feedback import Feedback
from .coverage import Sightings, Tiling, sightings
from .tile_hits import Glimpses
from .tile_masks import FRINGE, POINTS, half_plane

# A spot has left a footprint only when it is this many tiles outside. The masks are not exact enough for less.
_LEEWAY = 0.2
_GLIMPSES_PER_BATCH = 20_000
_LOG_OF_NOTHING = -40.0
_LEAST_SHARE = 1e-12


@dataclass(frozen=True, eq=False)
class Sweep:
    """Flights with one sensor."""

    flights: Sequence[Flight]
    radius_m: float
    pod: float


def detections(grid: Grid, sweep: Sweep, earlier: Sequence[Sweep], feedback: Feedback) -> Sightings:
    """A patch for each pass, whose area is scaled by the chance that this pass is the first to detect.

    What `earlier` sweeps left of a cell's probability lies where they did not look. The areas are scaled so that
    they may be multiplied by the cell's present value, as if that were spread evenly.
    """
    if not earlier:
        return _first_detections(grid, [sweep], feedback)[0]
    patches, owner = _first_detections(grid, [*earlier, sweep], feedback)
    is_new = owner == len(earlier)
    left = _share_left(grid, patches.cell[~is_new], patches.area_m2[~is_new]).ravel()
    new = patches.take(is_new)
    return replace(new, area_m2=new.area_m2 / np.maximum(left[new.cell], _LEAST_SHARE))


def remaining_share(grid: Grid, sweeps: Sequence[Sweep], feedback: Feedback) -> Floats:
    """The share of each cell's probability that the sweeps would not have found."""
    patches, _ = _first_detections(grid, sweeps, feedback)
    return _share_left(grid, patches.cell, patches.area_m2)


def _share_left(grid: Grid, cell: Ints, area_m2: Floats) -> Floats:
    found_m2 = np.bincount(cell + 1, area_m2, grid.rows * grid.columns + 1)[1:]
    return np.asarray((1 - found_m2 / grid.cell_area_m2).round(12).clip(0).reshape(grid.shape))


def _first_detections(grid: Grid, sweeps: Sequence[Sweep], feedback: Feedback) -> tuple[Sightings, Ints]:
    """The patches of sweeps that are flown one after another, and the index of each patch's sweep."""
    if len(sweeps) == 1 and sweeps[0].pod == 1:
        seen = sightings(grid, sweeps[0].flights, sweeps[0].radius_m, feedback)
        return seen, np.zeros(len(seen.cell), int)
    tiling, marks = Tiling.fitting(grid, min(sweep.radius_m for sweep in sweeps)), np.linspace(0, 0.7, len(sweeps) + 1)
    each = [_arrivals(tiling, sweep, feedback.part(*marks[at : at + 2])) for at, sweep in enumerate(sweeps)]
    owner = np.repeat(np.arange(len(sweeps)), [len(glimpses.mask) for glimpses in each])
    every = Glimpses.joined(each)
    order = np.lexsort((every.drone, every.time_ms, owner, every.tiles))
    every, owner = every.take(order), owner[order]
    pods = np.array([sweep.pod for sweep in sweeps], dtype=float)[owner]
    tile_starts = np.flatnonzero(np.diff(every.tiles, prepend=every.tiles[0] - 1))
    cuts = np.unique(tile_starts[np.searchsorted(tile_starts, np.arange(0, tile_starts[-1] + 1, _GLIMPSES_PER_BATCH))])
    points = []
    for first, beyond in zip(cuts, [*cuts[1:], len(pods)], strict=True):
        feedback.progress(0.7 + 0.3 * first / len(pods))
        points.append(_detected_points(every.take(np.arange(first, beyond)), pods[first:beyond]))
    return tiling.sightings(every, np.concatenate(points)), owner


def _arrivals(tiling: Tiling, sweep: Sweep, feedback: Feedback) -> Glimpses:
    """The glimpses, each reduced to the points whose stay in the footprint it begins."""
    legs = tiling.legs(sweep.flights, sweep.radius_m)
    numbered = legs._replace(drone=np.arange(len(legs.drone), dtype=np.int32))
    seen = Glimpses.joined(list(tiling.every_glimpse(numbered, sweep.radius_m, feedback)))
    seen = seen.take(np.lexsort((seen.drone, seen.tiles)))
    leg, tiles = seen.drone, seen.tiles

    dx, dy = seen.column + 0.5 - legs.start[leg, 0], seen.row + 0.5 - legs.start[leg, 1]
    depth = sweep.radius_m / tiling.tile_m - np.hypot(dx, dy)
    stayed = half_plane(np.arctan2(dy, dx), depth + _LEEWAY)
    stayed *= ~legs.takes_off[leg] & (depth > 1e-4 - FRINGE) & (np.diff(tiles, prepend=tiles[0] - 1) == 0)
    # counted[i] = mask[i] | counted[i - 1] & stayed[i], in doubling steps.
    counted, carried, step = seen.mask.copy(), stayed.copy(), 1
    while carried[step:].any():
        counted[step:] |= counted[:-step] & carried[step:]
        carried[step:] &= carried[:-step].copy()
        step *= 2
    seen.mask[1:] &= ~(counted[:-1] & stayed[1:])
    return seen._replace(drone=legs.drone[leg]).take(np.flatnonzero(seen.mask))


def _detected_points(arrivals: Glimpses, pods: Floats) -> Floats:
    """For arrivals by tile and time: the number of points on which each is expected to be the first to detect."""
    held = np.unpackbits(arrivals.mask.view(np.uint8)).reshape(-1, POINTS)
    log_missed = held * np.log(np.maximum(1 - pods, math.exp(_LOG_OF_NOTHING)))[:, np.newaxis]
    before = log_missed.cumsum(axis=0) - log_missed
    before -= before[np.searchsorted(arrivals.tiles, arrivals.tiles)]
    return np.asarray(pods * (held * np.exp(before)).sum(axis=1))
