"""Logs made from formulas, and what they see, worked out slowly and without the code under test."""

import math
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pyproj
import shapely

from qsarenv.core.landscape.canopy import Canopy

from .maps import CRS, IPP, X, Y

THERMAL = (640, 512, 61, 3.0)
WIDE = (4000, 3000, 84, 6.4)
CAMERAS = {"M3T-thermal": THERMAL, "M3T-wide": WIDE}
GRID_NORTH_DEG = pyproj.Proj(CRS).get_factors(IPP.lon, IPP.lat).meridian_convergence


def level(xy):
    return np.zeros(np.shape(xy)[:-1])


def with_gaps(scenario, gaps):
    canopy = Canopy(grid=scenario.grid, gap=np.broadcast_to(gaps, scenario.grid.shape).copy(), source="a test")
    return replace(scenario, landscape=replace(scenario.landscape, canopy=canopy))


def poses_along(corners, ground=level, height_m=80.0, pitch_deg=-90.0, yaw_deg=None, step_m=2.0):
    """Rows of x, y, the height above the sea, pitch, and yaw on the grid. `corners` are in metres from the IPP."""
    rows = []
    for start, end in zip(np.array(corners[:-1], float), np.array(corners[1:], float), strict=True):
        course_deg = math.degrees(math.atan2(*(end - start)))
        for share in np.linspace(0, 1, math.ceil(math.dist(start, end) / step_m) + 1)[bool(rows) :]:
            xy = start + share * (end - start) + (X, Y)
            rows.append([*xy, ground(xy) + height_m, pitch_deg, course_deg if yaw_deg is None else yaw_deg])
    return np.array(rows)


def log_of(poses, speed_mps=10.0, reference="sea level", **fields):
    """The layer that an import of these poses would give."""
    times_s = np.append(0, np.hypot(*np.diff(poses[:, :2], axis=0).T).cumsum()) / speed_mps
    lists = {"times_s": times_s, "pitch_deg": poses[:, 3], "yaw_deg": (poses[:, 4] + GRID_NORTH_DEG) % 360}
    row = {name: " ".join(f"{value:.3f}" for value in values) for name, values in lists.items()}
    row |= {"kind": "track", "height_reference": reference, **fields}
    return gpd.GeoDataFrame([row], geometry=[shapely.LineString(poses[:, :3])], crs=CRS)


def looks(pose, camera, spots, ground):
    """Whether each spot is seen, the chance to notice a person there, and the cosine from straight down."""
    width, height, diagonal_deg, n50 = camera
    focal = math.hypot(width, height) / 2 / math.tan(math.radians(diagonal_deg / 2))
    pitch, yaw = np.radians(pose[3:5])
    forward = np.array([math.sin(yaw) * math.cos(pitch), math.cos(yaw) * math.cos(pitch), math.sin(pitch)])
    right = np.array([math.cos(yaw), -math.sin(yaw), 0])
    rays = spots - pose[:3]
    depth = np.maximum(rays @ forward, 1e-3)
    seen = np.abs(rays @ right) / depth * focal <= width / 2
    seen &= np.abs(rays @ np.cross(right, forward)) / depth * focal <= height / 2
    if ground is not level:
        way = pose[:3] + np.linspace(0, 0.99, 40)[:, None, None] * rays[seen]
        seen[seen] = (way[..., 2] >= ground(way[..., :2]) - 0.05).all(axis=0)
    x = np.minimum(0.75 * focal / (2 * depth) / n50, 20)
    power = x ** (2.7 + 0.7 * x)
    return seen, 0.85 * power / (1 + power), -rays[:, 2] / np.linalg.norm(rays, axis=1)


def slow_pos(scenario, flights, camera, ground=level, spots=20_000, levels=100):
    """The mean over scattered spots, and over depths of cover, of the chance that some pass detects."""
    grid = scenario.grid
    index = np.arange(spots) + 0.5
    shares = np.column_stack([index / spots, index * (math.sqrt(5) - 1) / 2 % 1])
    xy = shares * (grid.columns, -grid.rows) * grid.cell_m + (grid.west, grid.north)
    row, column = (shares[:, 1] * grid.rows).astype(int), (shares[:, 0] * grid.columns).astype(int)
    canopy = scenario.landscape.canopy
    gap = np.ones(spots) if canopy is None else canopy.gap[row, column]
    xyz = np.column_stack([xy, ground(xy)])

    depths = (np.arange(levels) + 0.5) / levels
    missed = np.ones((spots, levels))
    for poses in flights:
        best_p, best_t = np.zeros(spots), np.zeros(spots)
        for pose in [*poses, None]:
            seen = np.zeros(spots, bool)
            if pose is not None:
                seen, p, cosine = looks(pose, camera, xyz, ground)
                t = gap ** (1 / np.maximum(cosine, 1e-3))
                better = seen & (p * t > best_p * best_t)
                best_p[better], best_t[better] = p[better], t[better]
            ended = ~seen & (best_p > 0)
            missed[ended] *= 1 - best_p[ended, None] * (best_t[ended, None] > depths)
            best_p[ended] = 0
    return float(((1 - missed.mean(axis=1)) * scenario.probability[row, column]).mean() * grid.rows * grid.columns)
