"""A height profile shows a flight from the side."""

from __future__ import annotations

import numpy as np
import pandas as pd
import shapely

from ..geo.arrays import Floats, distances_along, runs_of
from ..geo.lines import points_at
from ..landscape.landscape import Landscape
from ..landscape.obstacles import ABOVE_M, obstacles_in
from .resource import Flight

_STATIONS = 600
_APART_AT_HAZARDS_M = 10.0


def height_profile(flight: Flight, landscape: Landscape, zones: shapely.Geometry | None) -> pd.DataFrame:
    """Return a table of `ground_m` and `drone_m` at each `distance_km`, along the waypoints that an export makes.

    The heights are above the sea or, without elevation, above the launch point. Unknown ground is NaN. Where the route
    passes a hazard near enough to have to clear it, `hazard_m` is the height of its top, and `hazard` is its kind.
    """
    waypoints = flight.as_flown(landscape, zones)
    along_m = distances_along(waypoints[:, :2])
    stations_m = np.union1d(np.linspace(0, along_m[-1], _STATIONS), along_m)
    if (obstacles := obstacles_in(landscape)) is not None:
        finer_m = np.arange(0, along_m[-1] + 1e-6, _APART_AT_HAZARDS_M)
        floors_m = obstacles.floors_at(points_at(waypoints[:, :2], along_m, finer_m), _APART_AT_HAZARDS_M)
        stations_m = np.union1d(stations_m, finer_m[np.isfinite(floors_m)])
    xyz = points_at(waypoints, along_m, stations_m)
    terrain = landscape.terrain
    ground_m = np.zeros(len(xyz)) if terrain is None else terrain.heights_at(xyz[:, :2])
    heights = {"ground_m": ground_m, "drone_m": ground_m[0] + xyz[:, 2]}
    return pd.DataFrame({"distance_km": stations_m / 1000, **heights, **_hazards_at(xyz[:, :2], landscape)})


def _hazards_at(xy: Floats, landscape: Landscape) -> dict[str, Floats]:
    """Return the top of the hazards beside each of a route's points, and the kind of the highest on each stretch."""
    tops_m = np.full(len(xy), np.nan)
    kinds = np.full(len(xy), "", object)
    if (obstacles := obstacles_in(landscape)) is not None:
        floors_m = obstacles.floors_at(xy)
        for first, beyond in runs_of(np.isfinite(floors_m)):
            tops_m[first:beyond] = floors_m[first:beyond] - ABOVE_M
            row = obstacles.highest_at(xy[first + floors_m[first:beyond].argmax()])
            kinds[first:beyond] = obstacles.shapes["kind"].iloc[row]
    return {"hazard_m": tops_m, "hazard": kinds}
