"""A height profile shows a flight from the side."""

from __future__ import annotations

import numpy as np
import pandas as pd
import shapely

from ..geo.arrays import distances_along
from ..geo.lines import points_at
from ..landscape.landscape import Landscape
from .resource import Flight

_STATIONS = 600


def height_profile(flight: Flight, landscape: Landscape, zones: shapely.Geometry | None) -> pd.DataFrame:
    """Return a table of `ground_m` and `drone_m` at each `distance_km`, along the waypoints that an export makes.

    The heights are above the sea or, without elevation, above the launch point. Unknown ground is NaN.
    """
    waypoints = flight.as_flown(landscape, zones)
    along_m = distances_along(waypoints[:, :2])
    stations_m = np.union1d(np.linspace(0, along_m[-1], _STATIONS), along_m)
    xyz = points_at(waypoints, along_m, stations_m)
    terrain = landscape.terrain
    ground_m = np.zeros(len(xyz)) if terrain is None else terrain.heights_at(xyz[:, :2])
    return pd.DataFrame({"distance_km": stations_m / 1000, "ground_m": ground_m, "drone_m": ground_m[0] + xyz[:, 2]})
