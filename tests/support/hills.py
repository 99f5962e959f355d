"""Ground whose height is a formula, and mission files judged without the code under test."""

import csv
import math
from itertools import pairwise

import numpy as np
import pyproj
from scipy.spatial import KDTree

from qsarenv.core.geo.raster import Raster
from qsarenv.core.landscape.terrain import Terrain

from .maps import CRS, X, Y

_TO_METRES = pyproj.Transformer.from_crs(4326, CRS, always_xy=True)


def hills(seed, relief_m):
    """Waves of 600 to 2,000 m, as a function of points in the maps' CRS."""
    rng = np.random.default_rng(seed)
    angles, phases = rng.uniform(0, 2 * math.pi, (2, 4))
    waves = np.array([np.cos(angles), np.sin(angles)]) * 2 * math.pi / rng.uniform(600, 2000, 4)
    return lambda xy: 1000 + relief_m / 4 * np.sin((np.asarray(xy) - (X, Y)) @ waves + phases).sum(axis=-1)


def over(scenario, ground, cells=300, cell_m=20.0):
    """The scenario on that ground."""
    offsets_m = (np.arange(cells) - (cells - 1) / 2) * cell_m
    heights_m = ground(np.stack(np.meshgrid(X + offsets_m, Y - offsets_m), axis=-1))
    corner_m = cells * cell_m / 2
    raster = Raster(
        values=heights_m, geotransform=(X - corner_m, cell_m, 0, Y + corner_m, 0, -cell_m), crs=CRS, tags={}
    )
    return scenario.with_terrain(Terrain(raster, heights_m, cell_m, CRS))


def read_waypoints(path):
    """Of a Mission Planner file: x, y and the height above take-off of each waypoint."""
    with path.open() as file:
        items = list(csv.reader(file, delimiter="\t"))[2:]
    lat, lon, height_m = np.array([item[8:11] for item in items if item[3] == "16"], dtype=float).T
    return np.column_stack([*_TO_METRES.transform(lon, lat), height_m])


def flight_s(xyz, speed_mps, climb_mps, descent_mps):
    """A leg takes as long as its slowest part, and a corner a share of the time that its change of velocity needs."""
    total_s = xyz[0, 2] / climb_mps + xyz[-1, 2] / descent_mps
    velocities = []
    for step in np.diff(xyz, axis=0):
        if leg_s := max(math.hypot(*step[:2]) / speed_mps, step[2] / climb_mps, -step[2] / descent_mps):
            total_s += leg_s
            velocities.append(step / leg_s)
    for before, after in pairwise(velocities):
        total_s += 0.54 * math.dist(before[:2], after[:2]) / 2.5 + 0.26 * abs(after[2] - before[2])
    return total_s


def dense(xyz, step_m=1.0):
    along_m = np.concatenate([[0], np.hypot(*np.diff(xyz[:, :2], axis=0).T).cumsum()])
    stations_m = np.union1d(along_m, np.arange(0, along_m[-1], step_m))
    return np.column_stack([np.interp(stations_m, along_m, values) for values in xyz.T])


def least_distance_m(one, other):
    """Between two routes, across, but for pairs of points that are both within 100 m of a launch point they share."""
    distances_m = [math.inf]
    for first, second in ((one, other), (other, one)):
        points = dense(first)[:, :2]
        if math.dist(one[0, :2], other[0, :2]) < 1:
            points = points[np.hypot(*(points - first[0, :2]).T) > 100]
        distances_m += KDTree(dense(second)[:, :2]).query(points)[0].tolist()
    return min(distances_m)
