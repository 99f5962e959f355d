"""A score's tables tell its figures by drone, over time and by person."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from ..flight.plan import Plan
from ..geo.arrays import Floats, Ints
from ..probability.scenario import Scenario
from .gains import Tally, timeline_times_s
from .own_fields import with_room_for


class Fates(NamedTuple):
    """Fates tell when each of the persons is found and by which flight, or hold infinity and -1."""

    persons: gpd.GeoDataFrame
    time_s: Floats
    flight: Ints

    @property
    def tally(self) -> Tally:
        """Return the tally of the finds."""
        is_found = self.flight >= 0
        return Tally(np.ones(is_found.sum()), self.time_s[is_found], self.flight[is_found])


def marked_persons(fates: Fates, plan: Plan) -> gpd.GeoDataFrame:
    """Return the persons with their own fields, marked as found or missed."""
    persons, time_s, finder = fates
    is_found = finder >= 0
    names = np.array([*(flight.resource.name for flight in plan.flights), None], dtype=object)
    fate = {
        "status": np.where(is_found, "found", "missed"),
        "time_min": np.where(is_found, time_s / 60, np.nan),
        "drone": pd.array(names[finder], dtype="string"),
    }
    columns = {name: values.array for name, values in with_room_for(fate, persons).items()} | fate
    return gpd.GeoDataFrame(columns, index=persons.index, geometry=persons.active_geometry_name)


def totals_by_drone(scenario: Scenario, plan: Plan, tables: Mapping[str, Floats], conventions: str) -> pd.DataFrame:
    """Return a row for each drone, from the tables of `tally_tables`."""
    drones = plan.by_drone.values()
    return pd.DataFrame(
        {
            "drone": list(plan.by_drone),
            **{name: _in_its_type(name, table.sum(axis=0)) for name, table in tables.items()},
            "length_km": [sum(flight.length_m for flight in flights) / 1000 for flights in drones],
            "duration_min": [max(flight.end_s for flight in flights) / 60 for flights in drones],
            "start_from_ipp_m": [math.dist(flights[0].xy[0], scenario.ipp_xy) for flights in drones],
            "conventions": conventions,
        }
    )


def totals_over_time(plan: Plan, tables: Mapping[str, Floats], conventions: str) -> pd.DataFrame:
    """Return what the team has gained by each time, from the tables of `tally_tables`."""
    so_far = {name: _in_its_type(name, table.sum(axis=1).cumsum()) for name, table in tables.items()}
    return pd.DataFrame({"time_min": timeline_times_s(plan.end_s) / 60, **so_far, "conventions": conventions})


def _in_its_type(name: str, values: Floats) -> Floats:
    """Return a column as whole numbers if it counts persons, and else as floats."""
    return values.astype(int if name == "persons_found" else float)
