"""Turn the zones and areas that users give into valid shapes in metres. Each is kept, or the whole is refused."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import geopandas as gpd
import numpy as np
import shapely

from ..values.errors import InputError
from ..values.feedback import Feedback
from .arrays import Geometries, Ints, simple_parts
from .projection import reproject_outlines
from .shapes import repair, report_repairs

PolygonLayer: TypeAlias = gpd.GeoDataFrame | gpd.GeoSeries | shapely.Geometry
Polygons: TypeAlias = PolygonLayer | Sequence[PolygonLayer] | None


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
