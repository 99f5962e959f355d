"""The map after searches that found nobody."""

from __future__ import annotations

from dataclasses import dataclass, replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..flight.mission import Mission
from ..flight.plan_from_layer import Flight, Paths, Track, as_flights
from ..geo.arrays import Geometries
from ..probability.origin import PastSearch
from ..probability.scenario import Scenario
from ..scoring.scoring import warn_off_map
from ..sensing.passes import Sweep, remaining_share
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback

_ALIKE = 3.0  # metres for bounds, and per cent for lengths
_CERTAIN = 1 - 1e-6


@dataclass(frozen=True, kw_only=True, eq=False)
class History:
    """`now` is `first` after `flights`, which have the fields search, drone, pod and radius_m.

    A raster forgets which part of a cell was seen, so each update starts from `first` again.
    """

    first: Scenario
    flights: gpd.GeoDataFrame | None
    now: Scenario

    @classmethod
    def starting_at(cls, scenario: Scenario) -> History:
        stored = replace(scenario, searched=()).as_stored()
        return cls(first=stored, flights=None, now=stored)


def after_search(history: History, paths: Paths, mission: Mission, source: str, feedback: Feedback) -> History:
    """Add a search with the mission's sensor and POD. All is divided by 1 - what it would have found."""
    first, number = history.first, len(history.now.origin.searches) + 1
    with blaming("paths"):
        flown = as_flights(paths, first.crs, mission, None, feedback)
    warn_off_map(first, flown, mission.footprint_radius_m, feedback)
    columns = {
        "search": number,
        "drone": [each.drone for each in flown],
        "pod": float(mission.pod),
        "radius_m": mission.footprint_radius_m,
    }
    new = gpd.GeoDataFrame(columns, geometry=[each.lines for each in flown], crs=first.crs)
    flights = new if history.flights is None else pd.concat([history.flights, new], ignore_index=True)

    if again := _repeats(flights.geometry.to_numpy(), len(flights) - len(new)):
        feedback.warn(
            f"{again:,} of the paths repeat another, of this search or an earlier one, and count as flown twice. "
            "Remove any that is the same flight from a second file."
        )

    sweeps = sweeps_of(flights)
    with blaming("paths"):
        left = first.probability * remaining_share(first.grid, sweeps, feedback)
    found = first.total - float(left.sum())
    if found >= _CERTAIN or left.sum() <= first.total * (1 - _CERTAIN):
        raise InputError(
            f"With a POD of {mission.pod:g}, this search would have found the person for "
            f"certain{' if they were on the map' * (found < _CERTAIN)}, so no map remains. Give a POD below 1, or "
            "build a larger map.",
            "pod",
        )
    now = replace(first, probability=left / (1 - found), uncut=None, searched=sweeps).as_stored()
    record = PastSearch(
        source=source,
        pod=mission.pod,
        length_km=sum(each.length_m for each in flown) / 1000,
        success=1 - (1 - first.origin.success) * (1 - found),
        before=first.fingerprint,
        after=now.fingerprint,
    )
    origin = replace(first.origin, searches=(*history.now.origin.searches, record))
    return History(first=first, flights=flights, now=replace(now, origin=origin))


def update_figures(scenario: Scenario) -> dict[str, float]:
    """Of an updated map. `pos` is the last search's chance of success on the map that it started from."""
    earlier = replace(scenario.origin, searches=scenario.origin.searches[:-1]).success
    return {
        "pos": 1 - (1 - scenario.origin.success) / (1 - earlier),
        "cumulative_pos": scenario.origin.success,
        "map_probability": scenario.total,
        "rest_of_world": max(0.0, 1 - scenario.total),
    }


def describe_update(scenario: Scenario) -> list[str]:
    figures, searches = update_figures(scenario), scenario.origin.searches
    return [
        f"Search {len(searches)}: {searches[-1].length_km:,.2f} km at a POD of {searches[-1].pod:.3g} per pass",
        f"Its probability of success: {figures['pos']:.2%}",
        f"Cumulative probability of success: {figures['cumulative_pos']:.2%}",
        f"The map now holds {figures['map_probability']:.2%}, and the rest of the world "
        f"{figures['rest_of_world']:.2%}.",
    ]


def _repeats(lines: Geometries, first_new: int) -> int:
    """How many of the new lines have the length and the bounds of one before them."""
    marks = np.column_stack([shapely.bounds(lines), 100 * np.log1p(shapely.length(lines))])
    return sum(bool((np.abs(marks[:at] - marks[at]) < _ALIKE).all(axis=1).any()) for at in range(first_new, len(lines)))


def sweeps_of(flights: gpd.GeoDataFrame) -> tuple[Sweep, ...]:
    """Only the order of passes depends on time, and the result does not depend on the order."""
    sweeps = []
    for (radius_m, pod), rows in flights.groupby(["radius_m", "pod"]):
        flown = []
        for lines in rows.geometry:
            parts = map(shapely.get_coordinates, shapely.get_parts(lines))
            flown.append(Flight("", tuple(Track(xy, np.zeros(len(xy))) for xy in parts)))
        sweeps.append(Sweep(flown, radius_m, pod))
    return tuple(sweeps)
