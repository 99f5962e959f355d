"""A sortie's waypoints within the limits of a format: its shortest leg, and the most that one file holds."""

from __future__ import annotations

import math

import numpy as np

from ..flight.waypoints import Zones, needed_vertices
from ..geo.arrays import Floats
from ..values.errors import InputError
from .settings import ExportSettings


def thinned(xy: Floats, settings: ExportSettings, zones: Zones) -> Floats:
    """The vertices that a file needs, with no leg shorter than its format allows."""
    kept = xy[needed_vertices(xy, settings.tolerance_m, zones)]
    shortest_m = settings.limits.leg_m[0]
    return _without_short_legs(kept, shortest_m, zones) if shortest_m else kept


def pieces(xyz: Floats, settings: ExportSettings) -> list[Floats]:
    """As many waypoints at a time as a file holds. Each piece starts where the one before ends."""
    limits, first, result = settings.limits, 0, []
    along_m = np.concatenate([[0], np.linalg.norm(np.diff(xyz, axis=0), axis=1).cumsum()])
    low_m, high_m = limits.height_m
    if xyz[:, 2].min() < low_m or xyz[:, 2].max() > high_m:
        raise InputError(
            f"The heights run from {xyz[:, 2].min():,.0f} to {xyz[:, 2].max():,.0f} m above take-off, and the format "
            f"{settings.format} holds {low_m:,.0f} to {high_m:,.0f} m. Launch at another height, or use another "
            "format.",
            "format",
        )
    while first < len(xyz) - 1:
        by_length = int(np.searchsorted(along_m, along_m[first] + limits.length_m, "right"))
        beyond = min(first + (settings.max_waypoints or limits.waypoints), by_length)
        result.append(xyz[first:beyond])
        first = beyond - 1
    return result


def _without_short_legs(xy: Floats, shortest_m: float, zones: Zones) -> Floats:
    """Each short leg becomes one point, moved aside a little if the legs to and from it would touch a zone."""
    aside = [
        (0, 0),
        *((r * math.cos(a), r * math.sin(a)) for r in (0.3, 0.6, 1.0) for a in np.arange(12) * math.pi / 6),
    ]
    while len(xy) > 2 and (legs_m := np.hypot(*np.diff(xy, axis=0).T)).min() < shortest_m:
        at = int(legs_m.argmin())
        point = xy[at] if at == 0 else xy[-1] if at == len(xy) - 2 else xy[at : at + 2].mean(axis=0)
        tries = (np.concatenate([xy[:at], [point + offset], xy[at + 2 :]]) for offset in aside)
        mended = next((each for each in tries if zones.allow(each[max(at - 1, 0) : at + 2])), None)
        if mended is None:
            raise InputError(
                "A gap between no-fly zones is too narrow for this format's shortest leg. Plan with a margin."
            )
        xy = mended
    return xy
