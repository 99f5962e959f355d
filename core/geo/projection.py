"""Choose a metric coordinate system, and move positions and shapes into it."""

from __future__ import annotations

import math
from functools import lru_cache

import geopandas as gpd
import numpy as np
import pyproj
import shapely

from ..values.errors import InputError
from ..values.position import Position
from .arrays import Floats
from .parallel import in_parallel

WGS84 = "EPSG:4326"
GEOD = pyproj.Geod(ellps="WGS84")
_CLOSED_M = 1.0
_MANY_VERTICES = 100_000
_CIRCLE_QUAD_SEGMENTS = 180
_SCALE_TOLERANCE = 0.002
_NEAR_DEGREES = 0.02
_LONGEST_EDGE_M = 500.0  # an edge of this length bends by a few centimetres at most between coordinate systems


def utm_crs(position: Position) -> str:
    """Return the UTM zone that holds `position`."""
    if not -80 <= position.lat <= 84:
        raise InputError(f"{position} lies beyond UTM, which ends at 80° S and 84° N. Check the position.", "ipp")
    zone = min(math.floor((position.lon + 180) / 6) + 1, 60)
    return utm_zone_crs(zone, northern=position.lat >= 0)


def utm_zone_crs(zone: int, northern: bool) -> str:
    """Return the CRS of a UTM zone in one hemisphere."""
    return f"EPSG:{(32600 if northern else 32700) + zone}"


def transformer(source: str, target: str) -> pyproj.Transformer:
    """Return a transformer with x (or longitude) first."""
    try:
        return pyproj.Transformer.from_crs(source, target, always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise InputError(f"The coordinate system cannot be placed on Earth ({error}). Assign the right one.") from error


def to_xy(position: Position, crs: str) -> tuple[float, float]:
    """Return the coordinates of `position` in `crs`."""
    x, y = transformer(WGS84, crs).transform(position.lon, position.lat)
    return float(x), float(y)


def to_position(x: float, y: float, crs: str) -> Position:
    """Return the position of a point given in `crs`."""
    lon, lat = transformer(crs, WGS84).transform(x, y)
    return Position(lat=float(lat), lon=float(lon - 360 if 180 < lon <= 360 else lon))


def distance_between_m(start: Position, end: Position) -> float:
    """Return the distance between two positions over the ellipsoid."""
    return float(GEOD.inv(start.lon, start.lat, end.lon, end.lat)[2])


def is_true_to_scale(crs: str, position: Position) -> bool:
    """Return whether one unit of `crs` is a metre on the ground at `position`, in every direction."""
    if not pyproj.CRS(crs).is_projected:
        return False
    # Step 100 m on the ground in four directions, and measure the steps in `crs`.
    lon, lat, _ = GEOD.fwd([position.lon] * 4, [position.lat] * 4, [0, 45, 90, 135], [100.0] * 4)
    x, y = transformer(WGS84, crs).transform([position.lon, *lon], [position.lat, *lat])
    scales = np.hypot(np.subtract(x[1:], x[0]), np.subtract(y[1:], y[0])) / 100
    return bool(np.all(np.abs(scales - 1) < _SCALE_TOLERANCE))


def circle(centre: tuple[float, float], radius_m: float) -> shapely.Polygon:
    """Return a circle whose chords stay within 0.001% of the radius."""
    return shapely.Point(centre).buffer(radius_m, quad_segs=_CIRCLE_QUAD_SEGMENTS)


def require_crs(frame: gpd.GeoDataFrame) -> None:
    """Refuse a layer that cannot be placed on Earth."""
    crs = frame.crs
    if crs is None or not (crs.is_projected or crs.is_geographic):
        raise InputError(
            "The layer has no coordinate system (CRS), so it cannot be placed on the map. "
            "Assign the one that its coordinates are in (in QGIS: Assign projection)."
        )


def reproject(frame: gpd.GeoDataFrame, crs: str) -> gpd.GeoDataFrame:
    """Return `frame` in `crs`. Only vertices move, so legs are straight in `crs`."""
    require_crs(frame)
    result = frame if frame.crs.srs == crs or frame.crs == crs else frame.to_crs(crs)
    if not np.isfinite(shapely.get_coordinates(result.geometry.to_numpy())).all():
        raise InputError(
            f"Some coordinates are not numbers, or lie on another side of the Earth when read as {frame.crs.name}. "
            "Check that this is the layer's true coordinate system, and that x and y are not swapped."
        )
    return result


def reproject_outlines(frame: gpd.GeoDataFrame, crs: str) -> gpd.GeoDataFrame:
    """Return `frame` in `crs`, with each edge on the ground where it was, such as along a parallel."""
    if reproject(frame, crs) is frame:
        return frame
    outlines = frame.geometry.to_numpy().copy()
    unit_m = frame.crs.axis_info[0].unit_conversion_factor
    if frame.crs.is_geographic:
        unit_m *= GEOD.a
        west, _, east, _ = shapely.bounds(outlines).T
        across_180 = east - west > 180
        outlines[across_180] = shapely.transform(outlines[across_180], _with_longitudes_to_360)
    dense = np.array([_densified(outline, _LONGEST_EDGE_M / unit_m) for outline in outlines], dtype=object)
    return reproject(frame.set_geometry(dense, crs=frame.crs), crs)


def _with_longitudes_to_360(lon_lat: Floats) -> Floats:
    """Return western longitudes counted on past 180, so that an edge across that meridian is short."""
    lon, lat = lon_lat.T
    return np.column_stack([np.where(lon < 0, lon + 360, lon), lat])


def _densified(outline: shapely.Geometry, longest: float) -> shapely.Geometry:
    """Return an outline with no edge over `longest`.

    It goes ring by ring, because shapely drops a part of a polygon that crosses itself.
    """
    if isinstance(outline, shapely.Polygon) and not outline.is_empty:
        shell, *holes = shapely.segmentize(shapely.get_rings(outline), longest)
        return shapely.Polygon(shell, holes)
    if isinstance(outline, shapely.MultiPolygon):
        return shapely.MultiPolygon([_densified(part, longest) for part in outline.geoms])
    return shapely.segmentize(outline, longest)


def looks_like_degrees(frame: gpd.GeoDataFrame) -> bool:
    """Return whether all coordinates could be longitudes and latitudes."""
    return bool((np.abs(frame.total_bounds) <= (180, 90, 180, 90)).all())


def reproject_geometry(geometry: shapely.Geometry, source: str, target: str) -> shapely.Geometry:
    """Return a geometry in `source`, or an array of them, with its vertices in `target`."""

    def project(xy: Floats) -> Floats:
        return np.column_stack(transformer(source, target).transform(*xy.T))

    def project_halves(xy: Floats) -> Floats:
        return project(xy) if len(xy) < _MANY_VERTICES else np.concatenate(in_parallel(project, np.array_split(xy, 2)))

    return shapely.transform(geometry, project_halves)


def swap_advice(ipp: Position, data: gpd.GeoDataFrame | gpd.GeoSeries, otherwise: str) -> str:
    """Return the advice for a user whose IPP does not fit the data."""
    west, south, east, north = data.to_crs(WGS84).total_bounds
    lat_fits_as_lon = west - _NEAR_DEGREES <= ipp.lat <= east + _NEAR_DEGREES
    lon_fits_as_lat = south - _NEAR_DEGREES <= ipp.lon <= north + _NEAR_DEGREES
    if lat_fits_as_lon and lon_fits_as_lat:
        return "It would fit with latitude and longitude swapped: check their order."
    return otherwise


def is_ring(lon_lat: Floats) -> bool:
    """Return whether a line in degrees ends where it began, and has room for corners between."""
    return len(lon_lat) > 3 and bool(GEOD.inv(*lon_lat[0, :2], *lon_lat[-1, :2])[2] <= _CLOSED_M)


def true_north_deg(xy: Floats, crs: str) -> float:
    """Return the bearing of true north on the grid."""
    return _true_north_deg(float(xy[0]), float(xy[1]), crs)


@lru_cache(maxsize=64)
def _true_north_deg(x: float, y: float, crs: str) -> float:
    lon, lat = transformer(crs, WGS84).transform(x, y)
    north_x, north_y = transformer(WGS84, crs).transform(lon, lat + 0.001)
    return math.degrees(math.atan2(north_x - x, north_y - y))
