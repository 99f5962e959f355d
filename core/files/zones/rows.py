"""The readers of zones share a zone's row in a layer, its limits in metres, and arcs on the ground."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np
import shapely

from ...flight.zone_layers import FOOT_M
from ...flight.zones import GROUND, SEA
from ...geo.arrays import Floats
from ...geo.projection import GEOD
from ...values.limits import MAX_ZONE_RADIUS_M

ZoneRow: TypeAlias = dict[str, Any]
Limit: TypeAlias = tuple[object, object, object]
"""A limit is a height, its unit and what it counts from, as a file writes them."""

_UNITS_M = {"M": 1.0, "FT": FOOT_M, "F": FOOT_M, "FL": 100 * FOOT_M}
# What a height counts from, and by how many metres and what share of itself it may lie higher or lower than that.
_REFERENCES = {
    **dict.fromkeys(("AGL", "GND", "SFC", "ASFC", "AGND"), (GROUND, 0, 0.0)),
    **dict.fromkeys(("AMSL", "MSL", "ALT"), (SEA, 0, 0.0)),
    "WGS84": (SEA, 110, 0.0),  # the geoid lies this near the ellipsoid everywhere
    "STD": (SEA, 500, 0.15),  # a flight level moves with the day's pressure and temperature
}
_SAG_M = 0.5
_WIDEST_STEP_DEG = 10
_NARROWEST_STEP_DEG = 1


def limit_cells(lower: Limit, upper: Limit) -> ZoneRow:
    """Return the fields for a zone's limits. One that cannot be read is left out, and so is no limit."""
    cells: ZoneRow = {}
    for side, outwards, (value, unit, reference) in (("lower", -1, lower), ("upper", 1, upper)):
        try:
            height_m = float(str(value)) * _UNITS_M[str(unit).upper()]
            counts_from, doubt_m, doubt_share = _REFERENCES[str(reference).upper()]
        except (KeyError, ValueError):
            continue
        if height_m > 0:
            height_m += outwards * (doubt_m + doubt_share * height_m)
            cells |= {f"{side}_m": height_m, f"{side}_from": counts_from}
    return cells


def arc(centre: Floats, radii_m: tuple[float, float], start_deg: float, sweep_deg: float) -> Floats:
    """Return longitudes and latitudes along an arc, clockwise if `sweep_deg` is positive. No chord cuts inside it.

    `radii_m` are those at its start and at its end.
    """
    if not 0 < min(radii_m) <= max(radii_m) <= MAX_ZONE_RADIUS_M:
        raise ValueError(f"a radius must be over 0 and at most {MAX_ZONE_RADIUS_M / 1000:,.0f} km")
    step_deg = np.clip(math.degrees(math.sqrt(8 * _SAG_M / max(radii_m))), _NARROWEST_STEP_DEG, _WIDEST_STEP_DEG)
    count = math.ceil(abs(sweep_deg) / step_deg) + 1
    distances_m = np.linspace(*radii_m, count) / math.cos(math.radians(step_deg / 2))
    bearings_deg = np.linspace(start_deg, start_deg + sweep_deg, count)
    lon, lat, _ = GEOD.fwd([centre[0]] * count, [centre[1]] * count, bearings_deg.tolist(), distances_m.tolist())
    if not np.isfinite([lon, lat]).all():
        raise ValueError("its centre lies nowhere on Earth")
    return np.column_stack([lon, lat])


def disc(lon_lat: Any, radius_m: float) -> shapely.Polygon:
    """Return a polygon in degrees that holds the circle."""
    lon, lat = np.asarray(lon_lat, dtype=float)[:2]
    return shapely.Polygon(arc(np.array([lon, lat]), (radius_m, radius_m), 0, 360)[:-1])
