"""Scenarios made from plain arrays."""

import numpy as np
import pyproj
from shapely.affinity import translate

from qsarenv.core import Scenario
from qsarenv.core.geo.grid import Grid
from qsarenv.core.values.position import Position

CRS = "EPSG:32632"
IPP = Position(lat=47.11, lon=9.58)
X, Y = pyproj.Transformer.from_crs(4326, CRS, always_xy=True).transform(IPP.lon, IPP.lat)


def scenario_of(values, cell_m=30.0, radius_m=None, total=1.0):
    """The values, scaled to `total`, on a grid centred on the IPP. Without a radius, all cells are in the area."""
    rows, columns = values.shape
    grid = Grid(
        crs=CRS, west=X - columns * cell_m / 2, north=Y + rows * cell_m / 2, cell_m=cell_m, rows=rows, columns=columns
    )
    radius_m = radius_m or np.hypot(rows, columns) * cell_m / 2
    return Scenario(grid=grid, probability=values / values.sum() * total, ipp=IPP, radius_m=radius_m).trimmed()


def uniform(cells=120, cell_m=30.0, radius_m=None):
    return scenario_of(np.ones((cells, cells)), cell_m, radius_m)


def random_values(kind, cells, seed):
    """Maps of differing character: even, speckled over two decades, or striped like roads through fields."""
    rng = np.random.default_rng(seed)
    if kind == "uniform":
        return np.ones((cells, cells))
    if kind == "speckled":
        return rng.lognormal(0, 1, (cells, cells))
    values = np.full((cells, cells), 3.0)
    values[rng.random(cells) < 0.2] = 25
    values[:, rng.random(cells) < 0.2] = 13
    return values


def at(east_m, north_m):
    """The position at an offset from the IPP."""
    lon, lat = pyproj.Transformer.from_crs(CRS, 4326, always_xy=True).transform(X + east_m, Y + north_m)
    return Position(lat=lat, lon=lon)


def around_ipp(geometry):
    """A geometry given in metres from the IPP, in the maps' CRS."""
    return translate(geometry, X, Y)


def utm_crs(lat, lon):
    return f"EPSG:{(32601 if lat >= 0 else 32701) + int((lon + 180) // 6)}"
