"""Where two drones could come too near each other, whenever each is launched."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import geopandas as gpd
import numpy as np
import shapely
from scipy.spatial import KDTree

from ..geo.arrays import Bools, Floats, Ints, distances_along
from ..geo.lines import points_at
from ..geo.projection import to_position
from ..landscape.landscape import Landscape
from ..values.feedback import Feedback
from .drone import Drone, Flight
from .plan import Plan
from .schedule import SAME_LAUNCH_M, SHARED_RADIUS_M

CONFLICT_ADVICE = (
    "Fly them one at a time, give them different altitudes, or plan with an aircraft, which keeps them apart. The "
    "layer of conflicts shows where."
)
_STEPS_PER_SEPARATION = 10
_MOST_POINTS = 300_000
_POINTS_PER_BATCH = 5_000
_COLUMNS = {"drone": str, "sortie": int, "other_drone": str, "across_m": float, "length_m": float}


@dataclass(frozen=True, kw_only=True, eq=False)
class _Trace:
    """Points along all flights of a drone. For each: its height, the number of its sortie, and its launch point."""

    drone: Drone
    xy: Floats
    height_m: Floats
    sortie: Ints
    launch: Floats
    tree: KDTree

    def is_near_launch(self, points: Ints) -> Bools:
        return np.asarray(np.hypot(*(self.xy[points] - self.launch[points]).T) <= SHARED_RADIUS_M)


def conflicts_of(plan: Plan, landscape: Landscape, feedback: Feedback) -> gpd.GeoDataFrame:
    """The stretches of a drone's sorties that are within the separation of a later drone's, across and in height.

    `across_m` is the least level distance on a stretch. Recorded flights and teams on foot are left out.
    """
    drones = [flights for flights in plan.by_drone.values() if _is_still_to_fly(flights[0])]
    rows: list[dict[str, object]] = []
    if len(drones) > 1:
        separation_m = min(flights[0].drone.separation_m for flights in drones)
        step_m = min(max(separation_m / _STEPS_PER_SEPARATION, plan.length_m / _MOST_POINTS), separation_m)
        pairs = list(combinations([_trace(flights, landscape, step_m) for flights in drones], 2))
        for done, (one, other) in enumerate(pairs):
            feedback.progress(done / len(pairs))
            rows += _stretches(one, other, _least_across_m(one, other))
    layer = gpd.GeoDataFrame(rows, columns=[*_COLUMNS, "geometry"], geometry="geometry", crs=plan.crs)
    return layer.astype(_COLUMNS)


def warn_of_conflicts(conflicts: gpd.GeoDataFrame, plan: Plan, advice: str, feedback: Feedback) -> None:
    if conflicts.empty:
        return
    worst = conflicts.loc[conflicts["across_m"].idxmin()]
    drone = plan.by_drone[worst["drone"]][0].drone
    middle = worst.geometry.interpolate(0.5, normalized=True)
    places = "1 place" if len(conflicts) == 1 else f"{len(conflicts):,} places"
    feedback.warn(
        f"Drones that fly together could collide: their paths come within {drone.separation_m:g} m across and "
        f"{drone.vertical_separation_m:g} m in height in {places}, such as those of drones {worst['drone']} and "
        f"{worst['other_drone']} at {to_position(middle.x, middle.y, plan.crs)}. {advice}"
    )


def _is_still_to_fly(flight: Flight) -> bool:
    return not flight.is_recorded and flight.sight is None and not flight.drone.is_on_foot


def _trace(flights: Sequence[Flight], landscape: Landscape, step_m: float) -> _Trace:
    points = [_points(flight, landscape, step_m) for flight in flights]
    counts = [len(each) for each in points]
    xyz = np.concatenate(points)
    return _Trace(
        drone=flights[0].drone,
        xy=xyz[:, :2],
        height_m=xyz[:, 2],
        sortie=np.repeat(np.arange(1, len(flights) + 1), counts),
        launch=np.repeat([flight.xy[0] for flight in flights], counts, axis=0),
        tree=KDTree(xyz[:, :2]),
    )


def _points(flight: Flight, landscape: Landscape, step_m: float) -> Floats:
    """At most `step_m` apart, with heights above the sea, or above the ground where that is level."""
    along_m = distances_along(flight.xy)
    stations_m = np.linspace(0, along_m[-1], math.ceil(along_m[-1] / step_m) + 2)
    xy = points_at(flight.xy, along_m, stations_m)
    if flight.has_own_heights:
        heights_m = landscape.ground_at(xy[:1]) + np.interp(stations_m, along_m, flight.z)
    else:
        heights_m = landscape.ground_at(xy) + flight.drone.altitude_m
    return np.column_stack([xy, heights_m])


def _least_across_m(one: _Trace, other: _Trace) -> Floats:
    """For each point of `one`, the level distance to the nearest of `other` that it conflicts with, or infinity."""
    across_m = max(one.drone.separation_m, other.drone.separation_m)
    height_m = max(one.drone.vertical_separation_m, other.drone.vertical_separation_m)
    least_m = np.full(len(one.xy), np.inf)
    near = np.flatnonzero(other.tree.query(one.xy, distance_upper_bound=across_m)[0] < across_m)
    for first in range(0, len(near), _POINTS_PER_BATCH):
        batch = near[first : first + _POINTS_PER_BATCH]
        pairs = KDTree(one.xy[batch]).sparse_distance_matrix(other.tree, across_m, output_type="ndarray")
        own, others = batch[pairs["i"]], pairs["j"]
        is_level = ~(np.abs(one.height_m[own] - other.height_m[others]) >= height_m)  # so is an unknown height
        share_launch = np.hypot(*(one.launch[own] - other.launch[others]).T) <= SAME_LAUNCH_M
        is_exempt = share_launch & one.is_near_launch(own) & other.is_near_launch(others)
        counts = is_level & ~is_exempt & (pairs["v"] < across_m)
        np.minimum.at(least_m, own[counts], pairs["v"][counts])
    return least_m


def _stretches(one: _Trace, other: _Trace, least_m: Floats) -> Iterator[dict[str, object]]:
    """A row for each unbroken run of points in conflict, drawn to the points on either side of it."""
    points = np.flatnonzero(np.isfinite(least_m))
    breaks = (np.diff(points) > 1) | (np.diff(one.sortie[points]) != 0)
    for run in np.split(points, np.flatnonzero(breaks) + 1) if len(points) else []:
        around = np.arange(max(run[0] - 1, 0), min(run[-1] + 2, len(one.xy)))
        line = shapely.linestrings(one.xy[around[one.sortie[around] == one.sortie[run[0]]]])
        yield {
            "drone": one.drone.name,
            "sortie": int(one.sortie[run[0]]),
            "other_drone": other.drone.name,
            "across_m": round(float(least_m[run].min()), 1),
            "length_m": round(line.length, 1),
            "geometry": line.simplify(0.1),
        }
