"""The ground's height along routes, from an elevation raster."""

from __future__ import annotations

import geopandas as gpd
import numpy as np
import shapely
from scipy.ndimage import map_coordinates

from ..compute.arrays import Bools, Floats, distances_along
from ..compute.projection import to_position, transformer
from ..values.errors import InputError
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from .probability_raster import TAG
from .raster import read_raster

_WAY_STEP_M = 10.0
_LOWEST_M, _HIGHEST_M = -500, 9_000  # beyond them lie the NoData values that a file does not declare


class Terrain:
    """Heights are interpolated between cell centres."""

    def __init__(
        self,
        source: str,
        routes: list[Floats],
        crs: str,
        unit: str | None = None,
        feedback: Feedback = DEFAULT_FEEDBACK,
    ) -> None:
        lines = gpd.GeoSeries([shapely.linestrings(xy) for xy in routes], crs=crs)
        self._raster, self._crs = read_raster(source, around=lines), crs
        if TAG in self._raster.tags:
            raise InputError("This is a probability map. Give a raster of the ground's height above sea level.")
        in_feet = self._raster.unit.lower().startswith(("ft", "foot", "feet", "us survey f"))
        if unit is not None:
            in_feet = unit == "ft"
        feedback.info(f"The elevation raster's heights are read as {'feet' if in_feet else 'metres'}.")
        heights_m = self._raster.values * (0.3048 if in_feet else 1)
        self._void = ~((heights_m >= _LOWEST_M) & (heights_m <= _HIGHEST_M))
        self._heights_m = np.where(self._void, 0, heights_m)

    def highest_on_ways(self, starts: Floats, end: Floats) -> float:
        """The highest known ground on the straight ways from `starts` to `end`."""
        steps = min(int(np.hypot(*(starts - end).T).max() / _WAY_STEP_M), 10_000) + 2
        heights_m, _, lacking = self._sample(np.linspace(starts, end, steps).reshape(-1, 2))
        return float(heights_m[~lacking].max(initial=_LOWEST_M))

    def _sample(self, xy: Floats) -> tuple[Floats, Bools, Bools]:
        """The heights, where the points are off the raster, and where the heights are unknown."""
        cells = self._raster.to_cell_units(np.column_stack(transformer(self._crs, self._raster.crs).transform(*xy.T)))
        outside = ~((cells >= 0) & (cells <= self._void.shape[::-1])).all(axis=1)
        places = np.where(outside[:, np.newaxis], 0, cells - 0.5).T[::-1]
        lacking = outside | (map_coordinates(self._void, places, output=float, order=1, mode="nearest") > 1e-9)
        return map_coordinates(self._heights_m, places, order=1, mode="nearest"), outside, lacking

    def __call__(self, xy: Floats) -> Floats:
        """The heights along a route. A void or an edge under it is an error that says where."""
        heights_m, outside, lacking = self._sample(xy)
        if lacking.any():
            at = int(lacking.argmax())
            raise InputError(
                f"The elevation raster {'ends before' if outside[at] else 'has a void at'} "
                f"{to_position(xy[at, 0], xy[at, 1], self._crs)}, {distances_along(xy)[at] / 1000:,.2f} km along the "
                "route. "
                + (
                    "Give one that covers the whole route."
                    if outside[at]
                    else "Fill it (in QGIS: Fill NoData), or plan around it."
                )
            )
        return heights_m
