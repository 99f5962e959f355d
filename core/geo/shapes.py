"""Repairing and clipping geometries one by one, so that each keeps its dimension."""

from __future__ import annotations

import geopandas as gpd
import numpy as np
import shapely

from ..values.feedback import Feedback
from ..values.vocabulary import SEA
from .arrays import Bools, Geometries, Ints, simple_parts

_SHORE_M = 0.1


def clip_shapes(shapes: gpd.GeoDataFrame, area: shapely.Geometry, feedback: Feedback) -> gpd.GeoDataFrame:
    """The parts of `shapes` inside `area`, flat and valid. Repairs are counted in a warning."""
    shapes = shapes[shapely.intersects(shapely.envelope(area), shapely.envelope(shapes.geometry.to_numpy()))]
    geometries = shapely.force_2d(shapes.geometry.to_numpy())
    invalid = (shapely.get_dimensions(geometries) == 2) & ~shapely.is_valid(geometries)
    geometries[invalid] = [repair(polygon) for polygon in geometries[invalid]]
    geometries = clip(geometries, area)
    kept = ~shapely.is_empty(geometries)
    if count := int((invalid & kept).sum()):
        feedback.warn(f"Repaired {count:,} invalid polygon{'s' * (count > 1)}.")
    return with_geometry(shapes, geometries)[kept].reset_index(drop=True)


def off_the_sea(shapes: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """`shapes` without what lies in those of the class sea. The shoreline itself stays."""
    geometries = without_sea(shapes.geometry.to_numpy(), (shapes["class"] == SEA).to_numpy())
    return with_geometry(shapes, geometries)[~shapely.is_empty(geometries)].reset_index(drop=True)


def without_sea(geometries: Geometries, is_sea: Bools) -> Geometries:
    """Each geometry less the sea, which the ones marked by `is_sea` make up."""
    if not is_sea.any():
        return geometries
    sea = shapely.union_all(geometries[is_sea]).buffer(-_SHORE_M, quad_segs=1)
    shapely.prepare(sea)
    wet = np.flatnonzero(shapely.intersects(sea, geometries) & ~is_sea)
    # A long coast is slow to subtract, so each geometry meets only the piece around it.
    near = [
        shapely.make_valid(shapely.clip_by_rect(sea, *np.add(each.bounds, (-9, -9, 9, 9)))) for each in geometries[wet]
    ]
    dry = geometries.copy()
    dry[wet] = _of_dimension(
        shapely.difference(geometries[wet], np.array(near, dtype=object)), shapely.get_dimensions(geometries[wet])
    )
    return dry


def with_geometry(frame: gpd.GeoDataFrame, geometries: Geometries) -> gpd.GeoDataFrame:
    """`frame` with other geometries in the same CRS."""
    return gpd.GeoDataFrame(frame.drop(columns=frame.geometry.name), geometry=geometries, crs=frame.crs)


def repair(polygon: shapely.Geometry) -> shapely.Geometry:
    """A valid version. Overlapping parts are joined, not cancelled; a polygon without area becomes its line."""
    parts = shapely.make_valid(simple_parts(np.array([polygon]))[0])
    pieces, _ = simple_parts(parts)
    dimension = shapely.get_dimensions(pieces)
    return shapely.union_all(pieces[dimension == dimension.max(initial=0)])


def clip(geometries: Geometries, area: shapely.Geometry) -> Geometries:
    """Each geometry's part inside `area`, which is empty where it only touches."""
    shapely.prepare(area)
    clipped = geometries.copy()
    outside = ~shapely.intersects(area, geometries)
    crossing = np.flatnonzero(~outside & ~shapely.contains_properly(area, geometries))
    clipped[outside] = shapely.GeometryCollection()
    clipped[crossing] = _of_dimension(
        shapely.intersection(geometries[crossing], area), shapely.get_dimensions(geometries[crossing])
    )
    return clipped


def _of_dimension(geometries: Geometries, dimensions: Ints) -> Geometries:
    """`geometries` without the stray points and lines that an intersection leaves."""
    result = geometries.copy()
    mixed = shapely.get_type_id(geometries) == shapely.GeometryType.GEOMETRYCOLLECTION
    for index in np.flatnonzero(mixed | (shapely.get_dimensions(geometries) != dimensions)):
        parts, _ = simple_parts(geometries[[index]])
        result[index] = shapely.union_all(parts[shapely.get_dimensions(parts) == dimensions[index]])
    return result
