"""Even maps with a few features, assignments that are drawn on them, and the tracks of teams on the ground."""

from dataclasses import replace
from datetime import datetime, timedelta, timezone

import geopandas as gpd
import numpy as np
import shapely

from . import maps
from .cases import layer_of

ALPHA = {"name": "Alpha", "kind": "foot", "searchers": 4, "call_sign": "Ground 1"}
BRAVO = {"name": "Bravo", "kind": "foot", "searchers": 2}
REX = {"name": "Rex", "kind": "dog", "sweep_width_m": 95}
ROAD = ("road", shapely.LineString([(-1790, 5), (1790, 5)]))
MAP_M2 = 3600**2
NOON = datetime(2027, 6, 21, 10, tzinfo=timezone.utc)


def even_map(*classed):
    """3.6 km square, with half of the probability, a road from west to east through the IPP, and these features."""
    return replace(maps.scenario_of(np.ones((120, 120)), total=0.5), feature_source=layer_of([ROAD, *classed]))


def drawn(*shapes, drone="Alpha", **cells):
    """Assignments of shapes in metres from the IPP."""
    geometry = [maps.around_ipp(shape) for shape in shapes]
    return gpd.GeoDataFrame(geometry=geometry, crs=maps.CRS).assign(drone=drone, **cells)


def write_walk(file, line, start=NOON):
    """A GPX track at 1 m/s along a line in metres from the IPP, with heights above the sea as a receiver has them."""
    points = gpd.GeoSeries(maps.around_ipp(line).interpolate(np.arange(0, line.length + 1, 10)), crs=maps.CRS)
    fixes = [
        f'<trkpt lat="{point.y:.7f}" lon="{point.x:.7f}"><ele>1300</ele>'
        f"<time>{start + timedelta(seconds=10 * at):%Y-%m-%dT%H:%M:%SZ}</time></trkpt>"
        for at, point in enumerate(points.to_crs(4326))
    ]
    root = '<gpx version="1.1" creator="test" xmlns="http://www.topografix.com/GPX/1/1">'
    file.write_text(f"{root}<trk><trkseg>{''.join(fixes)}</trkseg></trk></gpx>")
    return file
