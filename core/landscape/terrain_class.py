"""Tell flat country from mountains, by the span of the heights around the IPP."""

from __future__ import annotations

import numpy as np

from ..geo.grid import Grid
from .terrain import Terrain

AROUND_M = 3_000
_MOUNTAINOUS_ABOVE_M = 200  # an assumption
_PROBE_M = 30
_LEAST_KNOWN = 0.75


def height_span_m(terrain: Terrain, crs: str, ipp_xy: tuple[float, float]) -> float | None:
    """Return the span from the 5th to the 95th percentile of the heights near the IPP, or None if too few are known."""
    grid = Grid.around(crs, ipp_xy, AROUND_M, _PROBE_M)
    heights_m = terrain.heights_at(grid.centres(np.flatnonzero(grid.distances_m(ipp_xy) <= AROUND_M)))
    known_m = heights_m[np.isfinite(heights_m)]
    if len(known_m) < _LEAST_KNOWN * len(heights_m):
        return None
    if not terrain.heights_at(np.array([ipp_xy]))[0] < 0:
        known_m = known_m.clip(min=0)  # some rasters hold the sea bed
    low_m, high_m = np.percentile(known_m, [5, 95])
    return round(float(high_m - low_m), 1)


def terrain_class(span_m: float) -> str:
    """Return the class of country whose heights have this span."""
    return "mountainous" if span_m > _MOUNTAINOUS_ABOVE_M else "flat"


def span_in_words(span_m: float) -> str:
    """Return the span as a clause for a message."""
    return f"the heights within {AROUND_M / 1000:g} km of the IPP span {span_m:,.0f} m"
