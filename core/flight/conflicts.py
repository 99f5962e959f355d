"""Find where two drones could come too near each other: on their routes, on the way up or down, or on the way home.

Routes must be apart whenever each is flown. Only around a launch point that drones share do their times count.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import geopandas as gpd
import numpy as np
import shapely
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ..geo.arrays import Bools, Floats, Ints, distances_along
from ..geo.lines import points_at
from ..landscape.landscape import Landscape
from ..values.feedback import Feedback
from .clocks import HOME_M
from .plan import Plan
from .resource import Flight, Resource
from .returning import returns_by_flight
from .schedule import ROUNDING_S, SAME_LAUNCH_M, SHARED_RADIUS_M, SLOT_S, visits_of

_STEPS_PER_SEPARATION = 10
_MOST_POINTS = 300_000
_POINTS_PER_BATCH = 5_000
_COLUMNS = {"drone": str, "sortie": int, "other_drone": str, "across_m": float, "length_m": float}


@dataclass(frozen=True, kw_only=True, eq=False)
class _Trace:
    """A trace holds points along all flights of a drone, with the way home of those that end elsewhere.

    At each point the drone may be anywhere from `low_m` to `high_m`, which over its launch point is the whole column
    of air. `visit` is the point's row in `visits`, or -1 outside the ground around its launch point.
    """

    resource: Resource
    xy: Floats
    low_m: Floats
    high_m: Floats
    sortie: Ints
    is_homeward: Bools
    visit: Ints
    visits: Floats
    """Each stay near a launch point has a row with that point's x and y, its first and last second, and the seconds
    of its take-off and its landing, or NaN."""
    tree: KDTree


def conflicts_of(plan: Plan, landscape: Landscape, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the stretches of each sortie that are within the separation of a later drone's, across and in height.

    A sortie includes the column of air over its launch point, and the straight way home if it ends elsewhere. Near a
    launch point that both share, there is no conflict if they are there at different times, and their take-offs and
    landings are half a minute apart.

    `across_m` is the least level distance on a stretch. Recorded flights and teams on foot are left out.
    """
    drones = [flights for flights in plan.by_drone.values() if any(map(_is_still_to_fly, flights))]
    rows: list[dict[str, object]] = []
    if len(drones) > 1:
        separation_m = min(flights[0].resource.separation_m for flights in drones)
        step_m = min(max(separation_m / _STEPS_PER_SEPARATION, plan.length_m / _MOST_POINTS), separation_m)
        returns_m = _return_heights_m(plan, landscape)
        pairs = list(combinations([_trace(flights, returns_m, landscape, step_m) for flights in drones], 2))
        for done, (one, other) in enumerate(pairs):
            feedback.progress(done / len(pairs))
            rows += _stretches(one, other, _without_repeats(one, _least_across_m(one, other), step_m))
    layer = gpd.GeoDataFrame(rows, columns=[*_COLUMNS, "geometry"], geometry="geometry", crs=plan.crs)
    return layer.astype(_COLUMNS)


def _is_still_to_fly(flight: Flight) -> bool:
    return not flight.is_over and not flight.resource.is_on_foot and flight.length_m > 0


def _ends_away(flight: Flight) -> bool:
    return math.dist(flight.xy[0], flight.xy[-1]) >= HOME_M


def _return_heights_m(plan: Plan, landscape: Landscape) -> dict[Flight, float]:
    """Return the height above take-off that each aircraft is set to come home at, if any route ends elsewhere."""
    flights = tuple(each for each in plan.of_aircraft().flights if _is_still_to_fly(each))
    if not any(map(_ends_away, flights)):
        return {}
    return {flight: home.return_m for flight, home in returns_by_flight(plan, landscape).items()}


def _trace(flights: Sequence[Flight], returns_m: dict[Flight, float], landscape: Landscape, step_m: float) -> _Trace:
    """Return the trace of one drone's flights that are still to be flown."""
    points, sorties, homeward, visit = [], [], [], []
    visits: list[Floats] = []
    for number, flight in enumerate(flights, start=1):
        if not _is_still_to_fly(flight):
            continue
        own = _points(flight, returns_m.get(flight, 0), landscape, step_m)
        times_s = visits_of(flight)
        is_near = np.hypot(*(own[:, :2] - flight.xy[0]).T) < SHARED_RADIUS_M
        rows = np.searchsorted(times_s[:, 0], own[:, 4] + ROUNDING_S) - 1
        visit.append(np.where(is_near, rows + sum(map(len, visits)), -1))
        events_s = np.full(times_s.shape, np.nan)
        events_s[0, 0], events_s[-1, 1] = times_s[0, 0], times_s[-1, 1]
        visits.append(np.column_stack([np.broadcast_to(flight.xy[0], times_s.shape), times_s, events_s]))
        points.append(own)
        homeward.append(own[:, 4] > flight.time_s[-1])
        sorties.append(np.full(len(own), number))
    whole = np.concatenate(points)
    return _Trace(
        resource=flights[0].resource,
        xy=whole[:, :2],
        low_m=whole[:, 2],
        high_m=whole[:, 3],
        sortie=np.concatenate(sorties),
        is_homeward=np.concatenate(homeward),
        visit=np.concatenate(visit),
        visits=np.concatenate(visits),
        tree=KDTree(whole[:, :2], balanced_tree=False, compact_nodes=False),
    )


def _points(flight: Flight, return_m: float, landscape: Landscape, step_m: float) -> Floats:
    """Return rows of x, y, the least and the greatest height, and the time, at most `step_m` apart.

    Heights are above the sea, or above the ground where that is level. The way home takes up all heights from that of
    the route's end to the return height, since the aircraft's own setting decides between them.
    """
    along_m = distances_along(flight.xy)
    stations_m = np.linspace(0, along_m[-1], math.ceil(along_m[-1] / step_m) + 2)
    xy = points_at(flight.xy, along_m, stations_m)
    ground_m = landscape.ground_at(xy)
    launch_m = landscape.take_off_m(xy[0])
    if flight.has_own_heights:
        heights_m: Floats = launch_m + np.interp(stations_m, along_m, flight.z)
    else:
        heights_m = ground_m + flight.resource.altitude_m
    highs_m = heights_m
    if flight.waypoints is not None and not flight.has_own_heights:
        # It may be anywhere between the two where it climbs over a hazard.
        waypoints_m = distances_along(flight.waypoints[:, :2])
        flown_m = launch_m + np.interp(stations_m * waypoints_m[-1] / along_m[-1], waypoints_m, flight.waypoints[:, 2])
        highs_m = np.where(flown_m > heights_m + flight.resource.clock.height_stray_m, flown_m, heights_m)
    points = np.column_stack([xy, heights_m, highs_m, np.interp(stations_m, along_m, flight.time_s)])

    if _ends_away(flight):
        away_m = math.dist(xy[-1], xy[0])
        way = np.linspace(xy[-1], xy[0], math.ceil(away_m / step_m) + 2)
        clear_m = landscape.ground_at(way).max() + flight.resource.clearance.on_way_home_m
        top_m = np.max([highs_m[-1], clear_m, launch_m + return_m])
        times_s = flight.time_s[-1] + np.linspace(0, flight.resource.clock.seconds_for(away_m), len(way))
        points = np.vstack([points, np.column_stack([way, np.tile([heights_m[-1], top_m], (len(way), 1)), times_s])])
    points[[0, -1], 2] = -np.inf
    return points


def _take_turns(one: Floats, other: Floats) -> Bools:
    """Return a table of whether each of one drone's visits and each of another's share a point, at different times."""
    is_shared = cdist(one[:, :2], other[:, :2]) <= SAME_LAUNCH_M
    overlap = np.less_equal.outer(one[:, 2], other[:, 3]) & np.greater_equal.outer(one[:, 3], other[:, 2])
    is_crowded = (np.abs(np.subtract.outer(one[:, 4:], other[:, 4:])) < SLOT_S - ROUNDING_S).any(axis=(1, 3))
    return np.asarray(is_shared & ~overlap & ~is_crowded)


def _least_across_m(one: _Trace, other: _Trace) -> Floats:
    """Return for each point of `one` the level distance to the nearest conflicting point of `other`, or infinity."""
    across_m = max(one.resource.separation_m, other.resource.separation_m)
    height_m = max(one.resource.vertical_separation_m, other.resource.vertical_separation_m)
    take_turns = _take_turns(one.visits, other.visits)
    least_m = np.full(len(one.xy), np.inf)
    near = np.flatnonzero(other.tree.query(one.xy, distance_upper_bound=across_m)[0] < across_m)
    for first in range(0, len(near), _POINTS_PER_BATCH):
        batch = near[first : first + _POINTS_PER_BATCH]
        pairs = KDTree(one.xy[batch]).sparse_distance_matrix(other.tree, across_m, output_type="ndarray")
        own, others = batch[pairs["i"]], pairs["j"]
        between_m = np.maximum(one.low_m[own] - other.high_m[others], other.low_m[others] - one.high_m[own])
        is_level = ~(between_m >= height_m)  # so is an unknown height
        visit, other_visit = one.visit[own], other.visit[others]
        is_exempt = (visit >= 0) & (other_visit >= 0) & take_turns[visit, other_visit]
        counts = is_level & ~is_exempt & (pairs["v"] < across_m)
        np.minimum.at(least_m, own[counts], pairs["v"][counts])
    return least_m


def _without_repeats(trace: _Trace, least_m: Floats, step_m: float) -> Floats:
    """Return the distances without those of a way home that merely runs back over a conflict of its own route."""
    on_route = np.isfinite(least_m) & ~trace.is_homeward
    on_way_home = np.flatnonzero(np.isfinite(least_m) & trace.is_homeward)
    if on_route.any() and len(on_way_home):
        places = np.column_stack([trace.xy, trace.sortie * 10 * step_m])
        is_repeated = KDTree(places[on_route]).query(places[on_way_home])[0] <= 2 * step_m
        least_m[on_way_home[is_repeated]] = np.inf
    return least_m


def _stretches(one: _Trace, other: _Trace, least_m: Floats) -> Iterator[dict[str, object]]:
    """Yield a row for each unbroken run of points in conflict, drawn to the points on either side of it."""
    points = np.flatnonzero(np.isfinite(least_m))
    breaks = (np.diff(points) > 1) | (np.diff(one.sortie[points]) != 0)
    for run in np.split(points, np.flatnonzero(breaks) + 1) if len(points) else []:
        around = np.arange(max(run[0] - 1, 0), min(run[-1] + 2, len(one.xy)))
        line = shapely.linestrings(one.xy[around[one.sortie[around] == one.sortie[run[0]]]])
        yield {
            "drone": one.resource.name,
            "sortie": int(one.sortie[run[0]]),
            "other_drone": other.resource.name,
            "across_m": round(float(least_m[run].min()), 1),
            "length_m": round(line.length, 1),
            "geometry": line.simplify(0.1),
        }
