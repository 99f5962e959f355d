"""Trace lines of equal height."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
import shapely
from contourpy import contour_generator

from .arrays import Floats, Geometries


def contour_lines(x: Floats, y: Floats, heights_m: Floats, levels_m: Iterable[float]) -> Iterator[Geometries]:
    """Yield the lines of each level, for heights at a grid of points. They end where the heights are NaN."""
    tracer = contour_generator(x, y, heights_m)
    for level_m in levels_m:
        yield np.array([shapely.linestrings(xy) for xy in tracer.lines(level_m) if len(xy) > 1], dtype=object)
