"""Work out what the heights of a log or a mission file count from, and how high above the ground they are."""

from __future__ import annotations

import geopandas as gpd
import numpy as np

from ...geo.arrays import Floats
from ...geo.projection import WGS84, transformer
from ...landscape.landscape import Landscape
from .plan_fields import numbers_of

LOWEST_FLOWN_M = 5.0
_TAKE_OFF_WITHIN_M = 1000.0
_SAME_HEIGHT_M = 10.0


def homes_of(layer: gpd.GeoDataFrame, crs: str) -> Floats:
    """Return each feature's take-off point in the metric `crs`. It is not finite where a feature has none."""
    degrees = numbers_of(layer, "home_lon").tolist(), numbers_of(layer, "home_lat").tolist()
    return np.column_stack(transformer(WGS84, crs).transform(*degrees))


def above_ground_m(z: Floats, reference: str, ground_m: Floats, take_off_m: float) -> Floats:
    """Return heights above the ground, from heights above the "ground", the "take-off" or the "sea level"."""
    if reference == "ground":
        return z
    return z - ground_m + (take_off_m if reference == "take-off" else 0.0)


def without_touchdowns(xyz: Floats) -> Floats:
    """Return a copy in which a take-off or landing at a height of 0, at either end, has its neighbour's height."""
    xyz = xyz.copy()
    if len(airborne := np.flatnonzero(xyz[:, 2])):
        xyz[: airborne[0], 2] = xyz[airborne[0], 2]
        xyz[airborne[-1] :, 2] = xyz[airborne[-1], 2]
    return xyz


def is_as_high_as_take_off(xy: Floats, logged_m: float, landscape: Landscape) -> bool:
    """Return whether the ground at a point is known to be about as high as a take-off point whose place is not known.

    It is if all ground around is level, or if the log's own figure for the take-off's height agrees. That figure alone
    proves nothing: DJI's is a barometer's, or counts from the ellipsoid.
    """
    steps_m = np.linspace(-_TAKE_OFF_WITHIN_M, _TAKE_OFF_WITHIN_M, 41)
    around = xy + np.stack(np.meshgrid(steps_m, steps_m), axis=-1).reshape(-1, 2)
    here_m = landscape.ground_at(xy[np.newaxis])[0]
    is_level = not (np.abs(landscape.ground_at(around) - here_m) > _SAME_HEIGHT_M).any()
    return bool(np.isfinite(here_m) and (is_level or abs(logged_m - here_m) <= _SAME_HEIGHT_M))
