"""Several modules share these array types and array idioms."""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np
import shapely
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Geometries = NDArray[np.object_]

_VERTICES_PER_BATCH = 40_000
_Item = TypeVar("_Item", bound=np.generic)


def gather(values: NDArray[_Item], index: Ints) -> NDArray[_Item]:
    """Return the items at flat indexes that are known to be in range. Without the check, numpy is a third quicker."""
    return values.take(index, mode="wrap")


def expand(counts: Ints) -> tuple[Ints, Ints]:
    """Return the owner of each item, and its index within its owner, given each owner's number of items.

    The counts 2, 3 give the owners 0 0 1 1 1 and the indexes 0 1 0 1 2.
    """
    owner = np.repeat(np.arange(len(counts)), counts)
    first_items = np.cumsum(counts) - counts
    return owner, np.arange(len(owner)) - first_items[owner]


def batches_of(counts: Ints, size: int) -> list[slice]:
    """Return slices of `counts` that each sum to about `size`. An item is never divided."""
    firsts = np.flatnonzero(np.diff((np.cumsum(counts) - counts) // size, prepend=-1)).tolist()
    return [slice(first, beyond) for first, beyond in zip(firsts, [*firsts[1:], len(counts)], strict=False)]


def vertex_batches(geometries: Geometries) -> list[slice]:
    """Return slices of `geometries` that each hold about the same, modest number of vertices."""
    return batches_of(shapely.get_num_coordinates(geometries), _VERTICES_PER_BATCH)


def group_maxima(values: Floats, starts: Ints) -> Ints:
    """Return the index of the first largest value in each group.

    The groups follow each other, and begin at `starts`.
    """
    if not len(starts):
        return starts
    group = np.zeros(len(values), np.intp)
    group[starts[1:]] = 1
    group = group.cumsum()
    largest = values.take(starts)
    np.maximum.at(largest, group, values)
    indexes = np.flatnonzero(values == largest.take(group))
    return np.asarray(indexes[np.diff(group.take(indexes), prepend=-1) > 0])


def distances_along(xy: Floats) -> Floats:
    """Return the distance along a line at each of its vertices."""
    return np.concatenate([[0.0], np.cumsum(np.hypot(*np.diff(xy, axis=0).T))])


def simple_parts(geometries: Geometries) -> tuple[Geometries, Ints]:
    """Return the non-empty points, lines and polygons in `geometries`, however nested, and each one's owner."""
    parts = geometries
    owner = np.arange(len(geometries))
    while (has_parts := shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        # Only the collections are taken apart, since that copies every part.
        index = np.arange(len(parts)).repeat(np.where(has_parts, shapely.get_num_geometries(parts), 1))
        inner = shapely.get_parts(parts[has_parts])
        parts, owner = parts[index], owner[index]
        parts[has_parts[index]] = inner
    present = ~(shapely.is_missing(parts) | shapely.is_empty(parts))
    return parts[present], owner[present]


def boxes_meet(geometries: Geometries, area: shapely.Geometry) -> Bools:
    """Return whether the box around each geometry meets that around `area`."""
    bounds = shapely.bounds(geometries)
    return np.asarray(((bounds[:, :2] <= area.bounds[2:]) & (bounds[:, 2:] >= area.bounds[:2])).all(axis=1))


def line_edges(lines: Geometries) -> tuple[Floats, Floats, Ints]:
    """Return the start, the end and the line's index for every edge of single lines or rings."""
    xy, owner = shapely.get_coordinates(lines, return_index=True)
    first = np.flatnonzero(owner[:-1] == owner[1:])
    return xy.take(first, axis=0), xy.take(first + 1, axis=0), owner[first]


def rings_of(polygons: Geometries) -> tuple[Geometries, Ints]:
    """Return the rings of single polygons, and each one's owner. A polygon without holes stands for its own ring."""
    holes = shapely.get_num_interior_rings(polygons)
    owner = np.arange(len(polygons)).repeat(holes + (shapely.get_type_id(polygons) == shapely.GeometryType.POLYGON))
    rings = polygons[owner]
    rings[holes[owner] > 0] = shapely.get_rings(polygons[holes > 0])
    return rings, owner


def polygon_edges(polygons: Geometries) -> tuple[Floats, Floats, Ints]:
    """Return the start, the end and the polygon's index for every edge of single polygons, inside to the right."""
    rings, owner = rings_of(shapely.normalize(polygons))
    start, end, ring = line_edges(rings)
    return start, end, owner[ring]


def runs_of(is_marked: Bools) -> Ints:
    """Return a row for each unbroken run of marked items, with the index of its first and the one beyond its last."""
    return np.flatnonzero(np.diff(is_marked, prepend=False, append=False)).reshape(-1, 2)
