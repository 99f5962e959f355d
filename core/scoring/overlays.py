"""What the map window shows of scored flights, beside their lines."""

from __future__ import annotations

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..flight.mission import Mission
from ..flight.plan_from_layer import Flight, count_turns
from ..geo.arrays import Floats, distances_along
from ..geo.lines import stretch
from ..probability.scenario import Scenario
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
            home = track.xy[0] if mission.return_to_launch else None
            parts.append(beyond_budget(track.xy, min(left_m, mission.budget_m), home))
            left_m -= track.length_m
    return shapely.MultiLineString([xy for xy in parts if len(xy)])


def beyond_budget(xy: Floats, budget_m: float, home: Floats | None) -> Floats:
    """The end of a line, from where the budget is spent or would not take a drone straight `home`. It may be empty."""
    along_m = distances_along(xy)
    over = along_m + (0 if home is None else np.hypot(*(xy - home).T)) > budget_m + 1e-3
    if not over.any() or over[0]:
        return xy if over[0] else xy[:0]
    last, turn_m = int(over.argmax()) - 1, budget_m
    if home is not None:
        # The last point lies on the ellipse around the leg's start and home.
        left_m, away, heading = (
            budget_m - along_m[last],
            xy[last] - home,
            (xy[last + 1] - xy[last]) / (along_m[last + 1] - along_m[last]),
        )
        turn_m = along_m[last] + max(left_m**2 - away @ away, 0) / max(2 * (left_m + away @ heading), 1e-9)
    return stretch(xy, along_m, min(turn_m, along_m[last + 1]), along_m[-1])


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
