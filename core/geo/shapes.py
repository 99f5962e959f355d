"""Repair and clip geometries one by one, so that each keeps its dimension.

The zones and areas that users give become valid shapes in metres. Each is kept, or the whole is refused.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypeAlias

import geopandas as gpd
import numpy as np
import shapely

from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.vocabulary import SEA
from .arrays import Bools, Floats, Geometries, Ints, boxes_meet, simple_parts, vertex_batches
from .parallel import in_parallel
from .projection import reproject_outlines

_SHORE_M = 0.1
_MARGIN_M = 9

PolygonLayer: TypeAlias = gpd.GeoDataFrame | gpd.GeoSeries | shapely.Geometry
Polygons: TypeAlias = PolygonLayer | Sequence[PolygonLayer] | None


def clip_shapes(shapes: gpd.GeoDataFrame, area: shapely.Geometry, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the parts of `shapes` inside `area`, flat and valid. Repairs are counted in a warning."""
    shapes = shapes[boxes_meet(shapes.geometry.to_numpy(), area)]
    geometries = shapes.geometry.to_numpy().copy()
    has_heights = shapely.get_coordinate_dimension(geometries) > 2
    geometries[has_heights] = shapely.force_2d(geometries[has_heights])
    invalid = (shapely.get_dimensions(geometries) == 2) & ~_are_valid(geometries)
    geometries[invalid] = in_parallel(repair, list(geometries[invalid]))
    geometries = clip(geometries, area)
    kept = ~shapely.is_empty(geometries)
    report_repairs(int((invalid & kept).sum()), feedback)
    return with_geometry(shapes, geometries)[kept].reset_index(drop=True)


def _are_valid(geometries: Geometries) -> Bools:
    """Return which geometries are valid."""
    batches = [geometries[batch] for batch in vertex_batches(geometries)]
    return np.concatenate([np.zeros(0, bool), *in_parallel(shapely.is_valid, batches)])


def clip_valid_shapes(shapes: gpd.GeoDataFrame, area: shapely.Geometry) -> gpd.GeoDataFrame:
    """Return the parts inside `area` of shapes that are flat and valid already."""
    geometries = clip(shapes.geometry.to_numpy(), area)
    return with_geometry(shapes, geometries)[~shapely.is_empty(geometries)].reset_index(drop=True)


def report_repairs(count: int, feedback: Feedback) -> None:
    """Tell the verbose log that `count` polygons were repaired, if any were."""
    if count:
        feedback.detail(f"Repaired {count:,} invalid {'polygon' if count == 1 else 'polygons'}.")


def off_the_sea(shapes: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Return `shapes` without what lies in those of the class sea. The shoreline itself stays."""
    geometries = without_sea(shapes.geometry.to_numpy(), (shapes["class"] == SEA).to_numpy())
    return with_geometry(shapes, geometries)[~shapely.is_empty(geometries)].reset_index(drop=True)


def without_sea(geometries: Geometries, is_sea: Bools) -> Geometries:
    """Return each geometry less the sea, which the ones marked by `is_sea` make up."""
    if not is_sea.any():
        return geometries
    sea = shapely.union_all(geometries[is_sea]).buffer(-_SHORE_M, quad_segs=1)
    shapely.prepare(sea)
    wet = np.flatnonzero(shapely.intersects(sea, geometries) & ~is_sea)
    # A long coast is slow to subtract, so each geometry meets only the piece around it.
    sea_nearby = np.array([_part_around(sea, geometry) for geometry in geometries[wet]], dtype=object)
    remains = shapely.difference(geometries[wet], sea_nearby)
    dry = geometries.copy()
    dry[wet] = _of_dimension(remains, shapely.get_dimensions(geometries[wet]))
    return dry


def _part_around(sea: shapely.Geometry, geometry: shapely.Geometry) -> shapely.Geometry:
    """Return the part of `sea` in a box that is a little larger than `geometry`."""
    west, south, east, north = geometry.bounds
    part = shapely.clip_by_rect(sea, west - _MARGIN_M, south - _MARGIN_M, east + _MARGIN_M, north + _MARGIN_M)
    return shapely.make_valid(part)


def with_geometry(frame: gpd.GeoDataFrame, geometries: Geometries) -> gpd.GeoDataFrame:
    """Return `frame` with other geometries in the same CRS."""
    return gpd.GeoDataFrame(frame.drop(columns=frame.geometry.name), geometry=geometries, crs=frame.crs)


def repair(polygon: shapely.Geometry) -> shapely.Geometry:
    """Return a polygon made valid. Overlapping parts are joined, not cancelled; one without area becomes its line."""
    parts, _ = simple_parts(np.array([polygon]))
    pieces, _ = simple_parts(shapely.make_valid(parts))
    dimension = shapely.get_dimensions(pieces)
    return shapely.union_all(pieces[dimension == dimension.max(initial=0)])


def clip(geometries: Geometries, area: shapely.Geometry) -> Geometries:
    """Return each geometry's part inside `area`, which is empty where it only touches."""
    shapely.prepare(area)
    clipped = geometries.copy()
    not_inside = np.flatnonzero(~shapely.contains_properly(area, geometries))
    crossing = not_inside[shapely.intersects(area, geometries[not_inside])]
    clipped[not_inside] = shapely.GeometryCollection()
    inner_parts = shapely.intersection(geometries[crossing], area)
    clipped[crossing] = _of_dimension(inner_parts, shapely.get_dimensions(geometries[crossing]))
    return clipped


def grid_points_in(area: shapely.Geometry, count: int) -> Floats:
    """Return the points in the area of a square grid that has about `count` in the area's box."""
    if area.is_empty:
        return np.zeros((0, 2))
    west, south, east, north = area.bounds
    step_m = math.sqrt((east - west) * (north - south) / count)
    x, y = np.meshgrid(np.arange(west + step_m / 2, east, step_m), np.arange(south + step_m / 2, north, step_m))
    shapely.prepare(area)
    is_inside = shapely.contains_xy(area, x, y)
    return np.column_stack([x[is_inside], y[is_inside]])


def _of_dimension(geometries: Geometries, dimensions: Ints) -> Geometries:
    """Return `geometries` without the stray points and lines that an intersection leaves."""
    result = geometries.copy()
    mixed = shapely.get_type_id(geometries) == shapely.GeometryType.GEOMETRYCOLLECTION
    for index in np.flatnonzero(mixed | (shapely.get_dimensions(geometries) != dimensions)):
        parts, _ = simple_parts(geometries[[index]])
        result[index] = shapely.union_all(parts[shapely.get_dimensions(parts) == dimensions[index]])
    return result


def as_polygon(given: Polygons, crs: str, feedback: Feedback) -> shapely.Geometry:
    """Return one layer or several as one shape in `crs`. A bare geometry is taken to be in `crs`."""
    polygons = [polygon for layer in as_layers(given, crs) for polygon in _valid_polygons(layer, crs, feedback)]
    if not polygons:
        raise InputError("The layer has no polygons. Draw or select at least one, or choose another layer.")
    return shapely.union_all(polygons)


def as_layers(given: Polygons, crs: str) -> list[gpd.GeoDataFrame]:
    """Return one layer or several as a list of frames. A bare geometry is taken to be in `crs`."""
    return [_as_layer(layer, crs) for layer in (given if isinstance(given, list | tuple) else [given])]


def parts_of(layer: gpd.GeoDataFrame) -> tuple[Geometries, Ints]:
    """Return a layer's polygons, lines and points without heights, and the index of each one's feature."""
    parts, feature = simple_parts(layer.geometry.to_numpy())
    is_empty = not len(parts) and len(layer) <= 1 and not layer.geometry.isna().any()
    if not is_empty and len(unread := np.setdiff1d(np.arange(len(layer)), feature)):
        raise InputError(
            f"Feature {unread[0] + 1} of {len(layer)} has no shape that can be read, such as a ring that is not "
            "closed or that lacks a pair of brackets. Mend it, or delete it."
        )
    return shapely.force_2d(parts), feature


def outlines_in(parts: gpd.GeoDataFrame, crs: str, feedback: Feedback) -> Geometries:
    """Return the rows' shapes in `crs`, with the polygons made valid. The frame's index counts each row's feature."""
    shapes: Geometries = reproject_outlines(parts, crs).geometry.to_numpy().copy()
    is_polygon = shapely.get_dimensions(shapes) == 2
    invalid = is_polygon & ~shapely.is_valid(shapes)
    shapes[invalid] = [repair(polygon) for polygon in shapes[invalid]]
    if len(flat := parts.index[is_polygon & (shapely.area(shapes) == 0)]):
        raise InputError(f"Feature {flat[0] + 1} has no area. Draw it again, or delete it.")
    report_repairs(int(invalid.sum()), feedback)
    return shapes


def _as_layer(given: object, crs: str) -> gpd.GeoDataFrame:
    if isinstance(given, shapely.Geometry):
        return gpd.GeoDataFrame(geometry=[given], crs=crs)
    if isinstance(given, gpd.GeoSeries):
        return gpd.GeoDataFrame(geometry=given.to_numpy(), crs=given.crs)
    if isinstance(given, gpd.GeoDataFrame):
        return given
    raise InputError("This is not a polygon. Give a GeoDataFrame, or a shapely polygon in the scenario's CRS.")


def _valid_polygons(layer: gpd.GeoDataFrame, crs: str, feedback: Feedback) -> Geometries:
    parts, feature = parts_of(layer)
    if not len(parts):
        return parts
    if (shapely.get_dimensions(parts) < 2).any():
        raise InputError("The layer holds points or lines. Give polygons (in QGIS: Buffer).")
    return simple_parts(outlines_in(gpd.GeoDataFrame(geometry=parts, index=feature, crs=layer.crs), crs, feedback))[0]


def mitred(shape: shapely.Geometry, distance_m: float, limit: float = 5.0) -> shapely.Geometry:
    """Return a shape widened by a distance, or narrowed by a negative one, with sharp corners and so few of them.

    On a ragged outline GEOS may give an invalid polygon, with which any later overlay fails. That is mended here.
    """
    moved = shape.buffer(distance_m, join_style="mitre", mitre_limit=limit)
    return moved if moved.is_valid else moved.buffer(0)
