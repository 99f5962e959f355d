"""The sea: what lies to the right of OpenStreetMap's coastline."""

from __future__ import annotations

import numpy as np
import shapely

from ..geo.arrays import Geometries, line_edges, simple_parts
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
    faces, _ = simple_parts(np.array([shapely.polygonize([shapely.union_all([*lines, region.boundary])])]))
    faces = faces[shapely.contains(region, shapely.point_on_surface(faces))]

    start, end, _ = line_edges(shapely.segmentize(lines, 50))
    length_m = np.hypot(*(end - start).T)
    to_right = (end - start)[:, ::-1] * (1, -1) / np.maximum(length_m, 1e-9)[:, np.newaxis] * _BESIDE_M
    coast_m = []
    for side in (to_right, -to_right):
        face, edge = shapely.STRtree(shapely.points((start + end) / 2 + side)).query(faces, predicate="contains")
        coast_m.append(np.bincount(face, length_m[edge], len(faces)))
    right_m, left_m = coast_m
    broken = np.minimum(right_m, left_m) > _NOTICEABLE_M
    if broken.any():
        feedback.warn(
            f"The coastline has a gap or a reversed piece, so sea and land cannot be told apart in "
            f"{shapely.area(faces[broken]).sum() / 1e6:,.1f} km². All of that counts as land. Use data that covers "
            "the whole circle, or add the sea as a polygon layer of the class “sea”."
        )
    sea: Geometries = faces[(right_m > left_m) & ~broken]
    return sea
