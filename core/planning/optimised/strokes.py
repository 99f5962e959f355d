"""The straight steps that a route on a chart is made of, and the cells that each brings into view."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from ...geo.arrays import Floats, Ints

SWATH = 5
"""The swath's width, in a chart's cells."""
LONGEST = 7
"""The most rows, and the most columns, that a stroke spans."""
_SIDE = 2 * LONGEST + 1
STILL = _SIDE**2 // 2
"""The number of the stroke that goes nowhere."""
_PROBES = 8
_TURNS_TRIED = np.array([0, 1, -1, 2, -2, 3, -3, 5, -5, 7, -7, 10, -10, 14])  # in usual strokes, of which 28 go round


@dataclass(frozen=True, kw_only=True, eq=False)
class Strokes:
    """Every step of up to `LONGEST` rows and columns, by its number. Cells are rows and columns from a step's start.

    `swept` are the cells that enter the footprint on the way, which is one pass over each. Their `weights` sum to the
    area swept, and are 0 where a row is merely filled up. `probes` are a few of them, spread across the swath.
    `crossed` are the cells under the step itself, each of which touches the one before.
    `turns` holds the angle between any two strokes. The `usual` ones are about a swath long; `onward` lists those of
    them that are tried after each stroke, and `octant` is each stroke's rough heading.
    """

    vector: Ints
    length: Floats
    swept: Ints
    weights: Floats
    probes: Ints
    crossed: Ints
    turns: Floats
    usual: Ints
    onward: Ints
    octant: Ints


def number_of(rows: Ints, columns: Ints) -> Ints:
    """The strokes that go this far down and to the right."""
    return (rows + LONGEST) * _SIDE + columns + LONGEST


def reverse_of(stroke: int) -> int:
    return 2 * STILL - stroke


@cache
def strokes() -> Strokes:
    vector = np.mgrid[-LONGEST : LONGEST + 1, -LONGEST : LONGEST + 1].reshape(2, -1).T
    length = np.hypot(*vector.T)
    heading = np.arctan2(*vector.T)
    cells = [_swept_by(each) for each in vector]
    most = max(map(len, cells))
    swept = np.zeros((len(vector), most, 2), np.int64)
    weights = np.zeros((len(vector), most), np.float32)
    probes = np.zeros((len(vector), _PROBES, 2), np.int64)
    for number, own in enumerate(cells):
        if len(own):
            swept[number, : len(own)] = own
            weights[number, : len(own)] = length[number] * SWATH / len(own)
            probes[number] = own[((np.arange(_PROBES) + 0.5) * len(own) / _PROBES).astype(int)]
    usual = np.flatnonzero(np.abs(length - SWATH - 0.2) < 0.4)
    usual = usual[np.argsort(heading[usual])]
    turns = np.abs((heading[:, np.newaxis] - heading + np.pi) % (2 * np.pi) - np.pi)
    turns[STILL] = turns[:, STILL] = 0
    most_alike = turns[:, usual].argmin(axis=1)
    return Strokes(
        vector=vector,
        length=length.astype(np.float32),
        swept=swept,
        weights=weights,
        probes=probes,
        crossed=np.rint(vector[:, np.newaxis] * np.linspace(0, 1, LONGEST + 1)[1:, np.newaxis]).astype(np.int64),
        turns=turns,
        usual=usual,
        onward=usual[(most_alike[:, np.newaxis] + _TURNS_TRIED) % len(usual)],
        octant=most_alike * 8 // len(usual),
    )


def _swept_by(vector: Ints) -> Ints:
    """The cells near the step but not near its start, from one side of the swath to the other."""
    reach = LONGEST + SWATH
    cells = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T
    along = (cells @ vector / max(int(vector @ vector), 1)).clip(0, 1)
    is_seen = np.hypot(*(cells - along[:, np.newaxis] * vector).T) <= SWATH / 2
    cells = cells[is_seen & (np.hypot(*cells.T) > SWATH / 2)]
    return np.asarray(cells[np.argsort(cells @ [vector[1], -vector[0]], kind="stable")])
