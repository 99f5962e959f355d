"""Maps of a particular person, built from shapes in metres east and north of the IPP."""

import geopandas as gpd
import numpy as np
import pyproj
import shapely

from qsarenv.core import build_scenario
from qsarenv.core.values.feedback import SILENT

from . import maps


def layer_of(classed):
    shapes = [maps.around_ipp(shape) for _, shape in classed]
    return gpd.GeoDataFrame({"class": [name for name, _ in classed]}, geometry=shapes, crs=maps.CRS)


def build(classed=(), ipp=maps.IPP, **options):
    """Of a hiker on flat ground out to 1.8 km, in the model empirical, unless the options say otherwise."""
    usual = {"model": "empirical", "terrain": "flat", "climate": "temperate", "size": "medium", "feedback": SILENT}
    return build_scenario(ipp, use_osm=False, layers=layer_of(classed) if classed else None, **usual | options)


def in_degrees(shape):
    return gpd.GeoSeries([maps.around_ipp(shape)], crs=maps.CRS).to_crs(4326)[0]


def offsets(scenario):
    """East and north of the IPP, for each cell."""
    west, _, _, north = scenario.grid.bounds
    rows, columns = np.indices(scenario.probability.shape) + 0.5
    x, y = scenario.ipp_xy
    return west + columns * scenario.grid.cell_m - x, north - rows * scenario.grid.cell_m - y


def true_bearings(scenario):
    east_m, north_m = offsets(scenario)
    x, y = scenario.ipp_xy
    lon, lat = pyproj.Transformer.from_crs(scenario.crs, 4326, always_xy=True).transform(x + east_m, y + north_m)
    starts = np.full_like(lon, scenario.ipp.lon), np.full_like(lat, scenario.ipp.lat)
    return pyproj.Geod(ellps="WGS84").inv(*starts, lon, lat)[0]


def line(*points):
    return shapely.LineString(points)
