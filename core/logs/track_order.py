"""Putting a track's fixes in the order of their times, and telling rows that were shuffled from a faulty clock."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..geo.arrays import Floats
from .recordings import TIME, leg_lengths_m
from .track_cleaning import Faults, is_placed, times_of_a_set_clock_s

_RESTART_FIXES = 3  # a clock that stays behind for so many has started again


def in_time_order(segments: Sequence[Floats], faults: Faults) -> list[Floats]:
    """Each segment sorted by time, and the segments by their starts."""
    pieces = [piece for segment in segments if len(segment) for piece in _ordered(segment, faults)]
    starts_s = [pd.Series(times_of_a_set_clock_s(piece[:, TIME])).min() for piece in pieces]
    if not np.isfinite(starts_s).all():
        return pieces
    return [pieces[at] for at in np.argsort(starts_s, kind="stable")]


def _ordered(segment: Floats, faults: Faults) -> list[Floats]:
    """Sorting untangles shuffled rows, and so shortens the track. Where it would tangle it, the clock is at fault."""
    times_s = pd.Series(times_of_a_set_clock_s(segment[:, TIME])).ffill().bfill().to_numpy()
    steps_back = np.flatnonzero(np.diff(times_s) < 0) + 1
    if not len(steps_back):
        return [segment]
    forward = segment[np.argsort(times_s, kind="stable")]
    # Rows that stand newest first do so also where their times are equal.
    backward = segment[::-1][np.argsort(times_s[::-1], kind="stable")]
    by_time = min(forward, backward, key=_length_m)
    if _length_m(by_time) <= _length_m(segment) * (1 + 1e-9) or _are_apart(np.split(times_s, steps_back)):
        faults.sorted += 1
        return [by_time]
    return _with_restarts_following_on(segment, times_s, faults)


def _length_m(fixes: Floats) -> float:
    placed = fixes[is_placed(fixes)]
    return float(leg_lengths_m(placed).sum()) if len(placed) > 1 else 0.0


def _are_apart(stretches_s: Sequence[Floats]) -> bool:
    """Whether they are whole flights that were pasted together in the wrong order."""
    in_order = sorted(stretches_s, key=lambda times_s: times_s[0])
    ends_s = np.array([times_s[[0, -1]] for times_s in in_order]).ravel()
    return min(map(len, in_order)) >= _RESTART_FIXES and bool((np.diff(ends_s) >= 0).all())


def _with_restarts_following_on(segment: Floats, times_s: Floats, faults: Faults) -> list[Floats]:
    """A piece for each time that the clock started, as with a new battery. Each begins when the one before ends."""
    reached_s = pd.Series(times_s).rolling(_RESTART_FIXES).min().shift(1).to_numpy()
    coming_s = pd.Series(times_s[::-1]).rolling(_RESTART_FIXES).max().to_numpy()[::-1]
    restarts = np.flatnonzero(coming_s < reached_s)
    faults.restarts += len(restarts)
    pieces = np.split(segment.copy(), restarts)
    delays_s = np.cumsum(times_s[restarts - 1] - times_s[restarts])
    for piece, delay_s in zip(pieces[1:], delays_s, strict=True):
        piece[:, TIME] += delay_s
    return pieces
