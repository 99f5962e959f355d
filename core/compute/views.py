"""What the map window shows of scored flights, beside their lines."""

from __future__ import annotations

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..values.mission import Mission
from .arrays import distances_along
from .flights import Flight, count_turns
from .planners.lines import stretch
from .scenario import Scenario
from .scoring import upper_bound

_PIECE_S = 10.0


def swath_outline(flights: Sequence[Flight], radius_m: float) -> shapely.Geometry:
    """The ground seen, good enough for the eye."""
    lines = shapely.simplify([flight.lines for flight in flights], radius_m / 50, preserve_topology=False)
    return shapely.union_all(shapely.buffer(lines, radius_m, quad_segs=6))


def over_budget(flights: Sequence[Flight], mission: Mission) -> shapely.MultiLineString:
    """The parts that the budget does not cover."""
    parts = []
    for flight in flights:
        left_m = mission.budget_m * mission.sorties
        for track in flight.tracks:
            if track.length_m > (allowed_m := min(max(left_m, 0), mission.budget_m)) + 1e-3:
                parts.append(stretch(track.xy, distances_along(track.xy), allowed_m, track.length_m))
            left_m -= track.length_m
    return shapely.MultiLineString(parts)


def bound_over_time(scenario: Scenario, mission: Mission) -> pd.DataFrame:
    """The upper bound for what the team can have flown by each time."""
    flown_m = np.linspace(0, mission.budget_m * mission.sorties, 41)
    bounds = [upper_bound(scenario, mission, mission.drones * each) for each in flown_m]
    return pd.DataFrame({"time_min": flown_m / mission.speed_mps / 60, "probability": bounds})


def timed_pieces(flights: Sequence[Flight], crs: str) -> gpd.GeoDataFrame:
    """The flights in pieces of even speed. A drone flies one from `start_s` to `end_s`, and waits until `next_s`."""
    rows = []
    for flight in flights:
        pieces = []
        for track in flight.tracks:
            along_m, times_s = distances_along(track.xy), track.time_s[[0, -1]]
            if not np.allclose(np.interp(along_m, along_m[[0, -1]], times_s), track.time_s, rtol=0, atol=1):
                times_s = np.linspace(times_s[0], times_s[1], min(int(np.ptp(times_s) / _PIECE_S), 2000) + 2)
            cuts_m = np.interp(times_s, track.time_s, along_m)
            pieces += [
                (*times_s[at : at + 2], stretch(track.xy, along_m, *cuts_m[at : at + 2]))
                for at in range(len(cuts_m) - 1)
            ]
        next_s = [*(piece[0] for piece in pieces[1:]), 1e12]
        rows += [(flight.drone, a, b, c, shapely.linestrings(xy)) for (a, b, xy), c in zip(pieces, next_s, strict=True)]
    return gpd.GeoDataFrame(rows, columns=["drone", "start_s", "end_s", "next_s", "geometry"], crs=crs)


def sortie_table(flights: Sequence[Flight]) -> pd.DataFrame:
    """A row per unbroken stretch of flight."""
    rows = [
        (
            flight.drone,
            number,
            track.time_s[0] / 60,
            np.ptp(track.time_s) / 60,
            track.length_m / 1000,
            len(track.xy),
            count_turns(track.xy),
        )
        for flight in flights
        for number, track in enumerate(flight.tracks, start=1)
    ]
    return pd.DataFrame(rows, columns=["drone", "sortie", "start_min", "flight_min", "length_km", "waypoints", "turns"])
