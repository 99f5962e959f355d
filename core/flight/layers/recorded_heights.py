"""Imported flights whose mean height is known, but is not the one that they are scored at."""

from __future__ import annotations

from collections.abc import Sequence

import geopandas as gpd
import numpy as np

from ...geo.arrays import distances_along
from ...landscape.landscape import Landscape
from ...values.feedback import Feedback
from ..drone import Flight
from .plan_fields import cells_of, numbers_of
from .recorded_sights import logged_rows

_NOTABLE_SHARE = 0.2


def warn_of_other_heights(
    layer: gpd.GeoDataFrame, flights: Sequence[Flight], landscape: Landscape, feedback: Feedback
) -> None:
    heights_m = numbers_of(layer, "height_m")
    references = cells_of(layer, "height_reference")
    is_logged = logged_rows(layer)
    odd = {}
    for flight in flights:
        drone, row = flight.drone, flight.row
        follows_file = flight.has_own_heights and drone.frame is not None
        if references[row] not in ("ground", "take-off") or is_logged[row] or follows_file or drone.is_on_foot:
            continue
        height_m = heights_m[row] - (_mean_rise_m(flight, landscape) if references[row] == "take-off" else 0)
        if abs(height_m / drone.altitude_m - 1) > _NOTABLE_SHARE:
            odd[row] = (height_m, drone.altitude_m)
    if odd:
        height_m, altitude_m = next(iter(odd.values()))
        feedback.warn(
            f"{len(odd):,} paths record another height, such as {height_m:.0f} m, but the footprint is that of an "
            f"altitude of {altitude_m:g} m. Give the height above ground at which they flew."
        )


def _mean_rise_m(flight: Flight, landscape: Landscape) -> float:
    """How far the ground lies above that at its start. As in the field height_m, each leg counts with its end."""
    ground_m = landscape.ground_at(flight.xy)
    rises_m = np.nan_to_num(ground_m[1:] - ground_m[0])
    return float(np.average(rises_m, weights=np.diff(distances_along(flight.xy)) + 1e-9))
