"""What the map window shows of a plan, beside its lines."""

from __future__ import annotations

from collections.abc import Iterator

import geopandas as gpd
import numpy as np
import shapely

from ..flight.budget import Budget, straight, with_budgets
from ..flight.drone import Drone, Flight
from ..flight.mission import Mission
from ..flight.plan import Plan
from ..geo.arrays import Floats, distances_along
from ..geo.lines import stretch
from ..landscape.landscape import Landscape
from ..probability.scenario import Scenario
from ..sensing.passes import detections, remaining_share, share_left
from ..sensing.searched import earlier_sweeps
from ..sensing.sweeps import sensor_of, sweeps_of
from ..values.feedback import Feedback

_PIECE_S = 10.0
_MOST_PIECES = 2000
_NEVER_S = 1e12


def over_budget(plan: Plan, mission: Mission, landscape: Landscape) -> shapely.MultiLineString:
    """The parts of the plan that the mission's budget does not cover."""
    way_home = straight if mission.return_to_launch else None
    parts = []
    for place, flights in enumerate(plan.by_drone.values()):
        drones = with_budgets(flights, Drone.of(mission, place), mission.sorties)
        for flight, drone in zip(flights, drones, strict=True):
            parts.append(Budget(drone, landscape, plan.zones).beyond(flight.xy, way_home))
    return shapely.MultiLineString([xy for xy in parts if len(xy)])


def unsearched(scenario: Scenario, plan: Plan, feedback: Feedback) -> Floats:
    """Each cell's probability, less what the plan would find."""
    grid = scenario.grid
    if earlier := earlier_sweeps(scenario):
        return scenario.probability * share_left(grid, detections(grid, plan.flights, earlier, feedback))
    return scenario.probability * remaining_share(grid, sweeps_of(plan.flights), feedback)


def timed_pieces(plan: Plan) -> gpd.GeoDataFrame:
    """The flights in pieces of even speed. A drone flies one from `start_s` to `end_s`, and waits until `next_s`."""
    rows = []
    for name, flights in plan.by_drone.items():
        pieces = [(flight, *piece) for flight in flights for piece in _even_pieces(flight)]
        next_starts_s = [*(start_s for _, start_s, _, _ in pieces[1:]), _NEVER_S]
        for (flight, start_s, end_s, xy), next_s in zip(pieces, next_starts_s, strict=True):
            rows.append((name, start_s, end_s, next_s, sensor_of(flight.drone).swath_m, shapely.linestrings(xy)))
    return gpd.GeoDataFrame(rows, columns=["drone", "start_s", "end_s", "next_s", "swath_m", "geometry"], crs=plan.crs)


def _even_pieces(flight: Flight) -> Iterator[tuple[float, float, Floats]]:
    """The start, the end and the vertices of each."""
    along_m = distances_along(flight.xy)
    times_s = flight.time_s[[0, -1]]
    at_even_speed_s = np.interp(along_m, along_m[[0, -1]], times_s)
    if not np.allclose(at_even_speed_s, flight.time_s, rtol=0, atol=1):
        count = min(int(flight.route_s / _PIECE_S), _MOST_PIECES) + 1
        times_s = np.linspace(flight.time_s[0], flight.time_s[-1], count + 1)
    cuts_m = np.interp(times_s, flight.time_s, along_m)
    for at in range(len(times_s) - 1):
        yield times_s[at], times_s[at + 1], stretch(flight.xy, along_m, cuts_m[at], cuts_m[at + 1])
