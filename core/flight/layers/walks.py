"""A walk is never credited with what a drone would have seen from above it."""

from __future__ import annotations

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import shapely

from ...geo.arrays import Floats
from ...values.errors import InputError
from ..resource import Resource
from .plan_fields import cells_of
from .repeats import Lines

_FASTEST_WALK_MPS = 2.5
_STRETCH_S = 20.0  # over less, the scatter of fixes would pass for speed
_LONGEST_FLIGHT_S = 90 * 60
_WALKED_SHARE = 0.5


def check_walks(
    layer: gpd.GeoDataFrame, features: Sequence[Lines], drones: Sequence[Resource], clears_ground: bool
) -> None:
    """Refuse a track at a walking pace that is to count as a drone's, if nothing says that it was in the air.

    A height above the sea does not say so, since a receiver on the ground can be tens of metres off. An altitude that
    is given does, but not for a track that outlasts any battery. Where that height is all that a track has, at any
    pace, it `clears_ground` only if an aircraft or a camera is named.
    """
    cells = {name: cells_of(layer, name) for name in ("kind", "height_reference", "pitch_deg", "source")}
    for feature in features:
        row, drone = feature.row, drones[feature.row]
        is_aloft = cells["height_reference"][row] in ("take-off", "ground") or cells["pitch_deg"][row] is not None
        if cells["kind"][row] not in ("track", "line") or is_aloft or drone.is_on_foot:
            continue
        name = f"“{cells['source'][row]}”" if cells["source"][row] else f"feature {row + 1}"
        is_said_to_fly = "altitude_m" not in drone.assumed and all(
            np.ptp(each) < _LONGEST_FLIGHT_S for each in feature.times_s or ()
        )
        if feature.times_s and not is_said_to_fly and _is_at_walking_pace(feature.lines, feature.times_s):
            raise InputError(
                f"The track of {name} moves at a walking pace, and nothing in it shows a flight. For a team on foot, "
                "give it by itself, with the camera foot or foot-night. For a slow drone, give the altitude.",
                "camera",
            )
        is_unnamed = {"aircraft", "camera", "altitude_m"} <= drone.assumed
        if (
            clears_ground
            and is_unnamed
            and cells["kind"][row] == "track"
            and cells["height_reference"][row] == "sea level"
        ):
            raise InputError(
                f"Nothing in the track of {name} tells a flight from a walk or a drive. Give the aircraft or the "
                "camera, which for a team on the ground is foot or foot-night.",
                "camera",
            )


def _is_at_walking_pace(lines: Sequence[shapely.LineString], times_s: Sequence[Floats]) -> bool:
    """Return whether most of the time on the move is that slow, so that a ride to the site does not hide a walk."""
    speeds_mps = []
    for line, own_s in zip(lines, times_s, strict=True):
        if (duration_s := np.ptp(own_s)) > 0:
            moments_s = np.linspace(own_s[0], own_s[-1], int(duration_s / _STRETCH_S) + 2)
            x, y = (np.diff(np.interp(moments_s, own_s, values)) for values in shapely.get_coordinates(line).T)
            speeds_mps += (np.hypot(x, y) / np.diff(moments_s)).tolist()
    moving_mps = [speed for speed in speeds_mps if speed > _FASTEST_WALK_MPS / 10]
    return bool(moving_mps) and bool(np.mean(np.less(moving_mps, _FASTEST_WALK_MPS)) > _WALKED_SHARE)
