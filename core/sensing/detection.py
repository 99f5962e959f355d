"""This module gives the chance that a pass is the first to detect a person.

A person's depth of cover u is uniform from 0 to 1, and is the same on every pass. A pass whose share in view exceeds u
detects with its POD. So a pass is credited with its POD times the mean, over the u that it sees, of the chance that all
passes before it missed.
"""

from __future__ import annotations

import math

import numpy as np

from ..geo.arrays import Floats, Ints, batches_of
from ..values.feedback import Feedback
from .sensor import Passes
from .tile_masks import POINTS, WHOLE

_HITS_PER_BATCH = 20_000
_LEAST_MISS = math.exp(-40)  # stands for 0, whose logarithm cannot be summed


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
