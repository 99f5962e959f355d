"""The sea lies to the right of OpenStreetMap's coastline. Over it, the ground is its surface."""

from __future__ import annotations

import geopandas as gpd
import numpy as np
import shapely
from scipy import ndimage

from ..geo.arrays import Bools, Floats, Geometries, line_edges, simple_parts
from ..geo.projection import WGS84, reproject_geometry
from ..values.feedback import Feedback
from ..values.vocabulary import SEA
from .terrain import DEEP_M, Terrain

BROKEN_COAST = "The coastline has a gap or a reversed piece"
_ALL_NEIGHBOURS = np.ones((3, 3), dtype=bool)
# The one sea with a coastline in OpenStreetMap whose surface is not at sea level.
_CASPIAN = shapely.box(46, 36, 56, 48)
_CASPIAN_M = -28.0
_BESIDE_M = 0.01
_NOTICEABLE_M = 1.0


def sea_polygons(coastline: Geometries, region: shapely.Geometry, feedback: Feedback) -> Geometries:
    """Return the sea inside `region`, through which the directed lines of `coastline` must run unbroken.

    The coastline cuts the region into faces. A face with coast on both of its sides shows a gap or a reversed way; it
    stays land, because a wrong sea would hide places where the person can be.
    """
    lines, _ = simple_parts(coastline[shapely.intersects(region, coastline)])
    if not len(lines):
        return np.array([], dtype=object)
    faces = _faces(region, lines)
    right_m, left_m = _coast_lengths_m(faces, lines)
    broken = np.minimum(right_m, left_m) > _NOTICEABLE_M
    if broken.any():
        feedback.warn(
            f"{BROKEN_COAST}, so sea and land cannot be told apart in "
            f"{shapely.area(faces[broken]).sum() / 1e6:,.1f} km². All of that counts as land. Use data that covers "
            "the whole circle, or add the sea as a polygon layer of the class “sea”."
        )
    sea: Geometries = faces[(right_m > left_m) & ~broken]
    return sea


def may_hold_sea_bed(terrain: Terrain) -> bool:
    """Return whether any cell lies below sea level or has no height, so that the coast has a say."""
    return not (terrain.heights.values >= 0).all()


def at_sea_level(terrain: Terrain, shapes: gpd.GeoDataFrame, mapped: shapely.Geometry, is_whole: bool) -> Terrain:
    """Return the terrain with the sea's surface in place of its depths and voids. Low land keeps its height.

    `shapes` are the classed features of the area `mapped`. Deep ground that joins the sea's counts as sea too beyond
    them, and in the cells along the shore, where no raster fits the coastline exactly. Other deep ground is known to be
    land if it reaches in among the features of the land, the coast `is_whole`, and the shapes come from OpenStreetMap
    or have a sea.
    """
    sea = shapely.union_all(shapes.geometry[shapes["class"] == SEA].to_numpy())
    surface_m = _CASPIAN_M if _CASPIAN.contains(reproject_geometry(mapped.centroid, terrain.crs, WGS84)) else 0.0
    heights_m = terrain.heights.values
    is_sea = _centres_in(sea, ~(heights_m >= surface_m), terrain)

    is_deep = heights_m < surface_m + DEEP_M
    basins, _ = ndimage.label(heights_m < surface_m, _ALL_NEIGHBOURS)
    joins_sea = is_deep & np.isin(basins, basins[is_sea])
    if joins_sea.any():
        is_beyond = ~_centres_in(mapped.intersection(_hull(shapes)), joins_sea, terrain)
        is_sea |= joins_sea & (is_beyond | ndimage.binary_dilation(is_sea, _ALL_NEIGHBOURS))

    is_low = (heights_m < DEEP_M) & ~is_sea & ~joins_sea
    is_land = np.zeros_like(is_low)
    if is_whole and is_low.any() and (not sea.is_empty or ("osm_id" in shapes and shapes["osm_id"].notna().any())):
        on_land = _centres_in(
            mapped.intersection(_hull(shapes[~shapes["class"].isin((SEA, "water"))])), is_low, terrain
        )
        lows, _ = ndimage.label(is_low, _ALL_NEIGHBOURS)
        is_land = np.isin(lows, lows[on_land])
    return terrain.with_sea(is_sea, surface_m, is_land | (is_sea & (surface_m < DEEP_M)))


def _hull(shapes: gpd.GeoDataFrame) -> shapely.Geometry:
    return shapely.convex_hull(shapely.geometrycollections(shapes.geometry.to_numpy()))


def _centres_in(area: shapely.Geometry, cells: Bools, terrain: Terrain) -> Bools:
    """Return those of the terrain's `cells` whose centres lie in the area."""
    inside = np.zeros_like(cells)
    if not area.is_empty:
        shapely.prepare(area)
        inside[cells] = shapely.contains_xy(area, *terrain.points_of(np.argwhere(cells)[:, ::-1] + 0.5).T)
    return inside


def _faces(region: shapely.Geometry, lines: Geometries) -> Geometries:
    """Return the polygons into which `lines` cut `region`."""
    network = shapely.union_all([*lines, region.boundary])
    faces, _ = simple_parts(np.array([shapely.polygonize([network])]))
    inside: Geometries = faces[shapely.contains(region, shapely.point_on_surface(faces))]
    return inside


def _coast_lengths_m(faces: Geometries, lines: Geometries) -> tuple[Floats, Floats]:
    """Return for each face the length of coast that has it on its right, and the length that has it on its left."""
    start, end, _ = line_edges(shapely.segmentize(lines, 50))
    middle = (start + end) / 2
    east_m, north_m = (end - start).T
    length_m = np.hypot(east_m, north_m)
    to_right = np.column_stack([north_m, -east_m]) / np.maximum(length_m, 1e-9)[:, np.newaxis] * _BESIDE_M

    def length_by_face_m(beside_edges: Floats) -> Floats:
        face, edge = shapely.STRtree(shapely.points(beside_edges)).query(faces, predicate="contains")
        return np.asarray(np.bincount(face, length_m[edge], len(faces)))

    return length_by_face_m(middle + to_right), length_by_face_m(middle - to_right)
