"""The sea: what lies to the right of OpenStreetMap's coastline."""

from __future__ import annotations

import numpy as np
import shapely

from ..geo.arrays import Floats, Geometries, line_edges, simple_parts
from ..values.feedback import Feedback

_BESIDE_M = 0.01
_NOTICEABLE_M = 1.0


def sea_polygons(coastline: Geometries, region: shapely.Geometry, feedback: Feedback) -> Geometries:
    """The sea inside `region`, through which the directed lines of `coastline` must run unbroken.

    The coastline cuts the region into faces. A face with coast on both of its sides shows a gap or a reversed
    way; it stays land, because a wrong sea would hide places where the person can be.
    """
    lines, _ = simple_parts(coastline[shapely.intersects(region, coastline)])
    if not len(lines):
        return np.array([], dtype=object)
    faces = _faces(region, lines)
    right_m, left_m = _coast_lengths_m(faces, lines)
    broken = np.minimum(right_m, left_m) > _NOTICEABLE_M
    if broken.any():
        feedback.warn(
            f"The coastline has a gap or a reversed piece, so sea and land cannot be told apart in "
            f"{shapely.area(faces[broken]).sum() / 1e6:,.1f} km². All of that counts as land. Use data that covers "
            "the whole circle, or add the sea as a polygon layer of the class “sea”."
        )
    sea: Geometries = faces[(right_m > left_m) & ~broken]
    return sea


def _faces(region: shapely.Geometry, lines: Geometries) -> Geometries:
    """The polygons into which `lines` cut `region`."""
    network = shapely.union_all([*lines, region.boundary])
    faces, _ = simple_parts(np.array([shapely.polygonize([network])]))
    inside: Geometries = faces[shapely.contains(region, shapely.point_on_surface(faces))]
    return inside


def _coast_lengths_m(faces: Geometries, lines: Geometries) -> tuple[Floats, Floats]:
    """For each face, the length of coast that has it on its right, and the length that has it on its left."""
    start, end, _ = line_edges(shapely.segmentize(lines, 50))
    middle = (start + end) / 2
    east_m, north_m = (end - start).T
    length_m = np.hypot(east_m, north_m)
    to_right = np.column_stack([north_m, -east_m]) / np.maximum(length_m, 1e-9)[:, np.newaxis] * _BESIDE_M

    def length_by_face_m(beside_edges: Floats) -> Floats:
        face, edge = shapely.STRtree(shapely.points(beside_edges)).query(faces, predicate="contains")
        return np.asarray(np.bincount(face, length_m[edge], len(faces)))

    return length_by_face_m(middle + to_right), length_by_face_m(middle - to_right)
