"""The zones and areas that users give, as valid polygons in metres. Each is kept, or the whole is refused."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import geopandas as gpd
import numpy as np
import shapely

from ..values.errors import InputError
from ..values.feedback import Feedback
from .arrays import Geometries, simple_parts
from .projection import WGS84, moved, reproject_outlines, to_position
from .shapes import repair, report_repairs

PolygonLayer: TypeAlias = gpd.GeoDataFrame | gpd.GeoSeries | shapely.Geometry
Polygons: TypeAlias = PolygonLayer | Sequence[PolygonLayer] | None

_NEAR_M = 50_000
_APART_M = 100_000
_SWAPPED_FROM_M = 500_000  # nearer than this, the zones of one country may be mirror images of each other


def as_polygon(given: Polygons, crs: str, feedback: Feedback) -> shapely.Geometry:
    """One layer or several as one shape in `crs`. A bare geometry is taken to be in `crs`."""
    layers = given if isinstance(given, list | tuple) else [given]
    polygons = [polygon for layer in layers for polygon in _valid_polygons(_as_layer(layer, crs), crs, feedback)]
    if not polygons:
        raise InputError("The layer has no polygons. Draw or select at least one, or choose another layer.")
    return shapely.union_all(polygons)


def as_zones(given: Polygons, crs: str, scene: shapely.Geometry, feedback: Feedback) -> shapely.Geometry:
    """No-fly zones as one shape. Misplaced ones get a warning or an error. `scene` is where the drones fly."""
    zones = as_polygon(given, crs, feedback)
    parts = shapely.get_parts(zones)
    far = shapely.distance(parts, scene) > _NEAR_M
    for part in parts[shapely.distance(parts, scene) > _SWAPPED_FROM_M]:
        if _fits_swapped(part, crs, scene):
            point = part.representative_point()
            raise InputError(
                f"The no-fly zone at {to_position(point.x, point.y, crs)} lies {point.distance(scene) / 1000:,.0f} km "
                "away, but would lie here with latitude and longitude swapped. Correct their order, or remove the zone."
            )
    if far.all():
        feedback.warn(
            f"The nearest no-fly zone is {zones.distance(scene) / 1000:,.0f} km away. Check their coordinate system, "
            "and the order of latitude and longitude."
        )
    elif strays := [at for at in np.flatnonzero(far).tolist() if _is_stray(parts, at, crs, scene)]:
        point = parts[strays[0]].representative_point()
        feedback.warn(
            f"{len(strays)} of the no-fly zones lie far from all the others, such as the one at "
            f"{to_position(point.x, point.y, crs)}, {point.distance(scene) / 1000:,.0f} km away. If it belongs here, "
            "its latitude and longitude may be swapped, and nothing keeps the drones out of it."
        )
    return zones


def _as_layer(given: object, crs: str) -> gpd.GeoDataFrame:
    if isinstance(given, shapely.Geometry):
        return gpd.GeoDataFrame(geometry=[given], crs=crs)
    if isinstance(given, gpd.GeoDataFrame | gpd.GeoSeries):
        return gpd.GeoDataFrame(geometry=given.geometry.to_numpy(), crs=given.crs)
    raise InputError("This is not a polygon. Give a GeoDataFrame, or a shapely polygon in the scenario's CRS.")


def _valid_polygons(layer: gpd.GeoDataFrame, crs: str, feedback: Feedback) -> Geometries:
    parts, feature = simple_parts(layer.geometry.to_numpy())
    if not len(parts) and len(layer) <= 1 and not layer.geometry.isna().any():
        return parts
    unread = np.setdiff1d(np.arange(len(layer)), feature)
    if len(unread):
        raise InputError(
            f"Feature {unread[0] + 1} of {len(layer)} has no shape that can be read, such as a ring that is not "
            "closed or that lacks a pair of brackets. Mend it, or delete it."
        )
    if (shapely.get_dimensions(parts) < 2).any():
        raise InputError("The layer holds points or lines. Give polygons (in QGIS: Buffer).")

    outlines = gpd.GeoDataFrame(geometry=shapely.force_2d(parts), crs=layer.crs)
    polygons = reproject_outlines(outlines, crs).geometry.to_numpy().copy()
    invalid = ~shapely.is_valid(polygons)
    polygons[invalid] = [repair(polygon) for polygon in polygons[invalid]]
    flat = np.flatnonzero(shapely.area(polygons) == 0)
    if len(flat):
        raise InputError(f"Feature {feature[flat[0]] + 1} of {len(layer)} has no area. Draw it again, or delete it.")
    report_repairs(int(invalid.sum()), feedback)
    return simple_parts(polygons)[0]


def _is_stray(zones: Geometries, at: int, crs: str, scene: shapely.Geometry) -> bool:
    """Whether a zone has no neighbour, or would be near the scene with latitude and longitude swapped."""
    if shapely.dwithin(zones[at].centroid, zones, _APART_M).sum() <= 1:
        return True
    return _fits_swapped(zones[at], crs, scene)


def _fits_swapped(zone: shapely.Geometry, crs: str, scene: shapely.Geometry) -> bool:
    """Return whether the zone would be near the scene with latitude and longitude swapped."""
    place = moved(zone.centroid, crs, WGS84)
    return bool(moved(shapely.Point(place.y, place.x), WGS84, crs).dwithin(scene, _NEAR_M))
