"""Read files of zones and areas, of which no polygon may be lost on the way in."""

from __future__ import annotations

import json
from collections.abc import Collection
from functools import reduce
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import shapely

from ...geo.projection import WGS84, is_ring, reproject
from ...values.errors import InputError
from ...values.feedback import Feedback
from ..zones.kml_zones import has_links
from .vector import geometry_types, read_layer, read_layers

_MEMBERS_WITH_SHAPES = ("features", "geometry", "geometries", "coordinates")


def read_polygons(path: Path, layer: str | None, feedback: Feedback) -> list[gpd.GeoDataFrame]:
    """Return the layer called `layer`, or else all of the file's polygon layers, such as the folders of a KML."""
    frames = read_layers(path, "Polygon", layer)
    if not frames:
        raise InputError(f"“{path}” has no polygons. Draw at least one, or choose another file.")
    check_read_whole(path)
    if len(frames) > 1:
        feedback.info(f"{path.name}: using its {len(frames)} layers {', '.join(frames)}.")
    if layer is None:
        types = geometry_types(path)
        if others := [name for name, kind in types.items() if kind and "Polygon" not in kind and name not in frames]:
            feedback.warn(f"“{path.name}” also has layers without polygons, which are left out: {', '.join(others)}.")
    return list(frames.values())


def read_segments(path: Path, layer: str | None, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the file's layer of polygons.

    Without any, its closed lines stand for them, which is how GPX holds sectors.
    """
    check_read_whole(path)
    types = geometry_types(path)
    if layer is not None or any("Polygon" in (kind or "") or kind == "Unknown" for kind in types.values()):
        frames = [read_layer(path, "Polygon", layer)]
    else:
        frames = list(read_layers(path, "LineString").values()) or [read_layer(path, "Polygon")]
    if len(frames) > 1:
        frames = [pd.concat([reproject(frame, WGS84) for frame in frames], ignore_index=True)]
    return _with_closed_lines_filled(frames[0], feedback)


def _with_closed_lines_filled(frame: gpd.GeoDataFrame, feedback: Feedback) -> gpd.GeoDataFrame:
    is_line = frame.geom_type.isin(("LineString", "MultiLineString")) & ~frame.is_empty
    if not is_line.any() or frame.geom_type.isin(("Polygon", "MultiPolygon")).any():
        return frame
    in_degrees = reproject(frame[is_line], WGS84).geometry
    closed = [row for row, line in in_degrees.items() if _is_closed(line)]
    if closed:
        feedback.info(f"Took {len(closed):,} closed lines for the outlines of segments.")
    shapes = frame.geometry.copy()
    for row in closed:
        shapes[row] = _enclosed(shapes[row])
    return frame.set_geometry(shapes)


def _is_closed(line: shapely.Geometry) -> bool:
    return all(is_ring(shapely.get_coordinates(part)) for part in shapely.get_parts(line))


def _enclosed(line: shapely.Geometry) -> shapely.Geometry:
    """Return the area inside closed lines. A ring inside another is a hole."""
    areas = [shapely.make_valid(shapely.Polygon(shapely.get_coordinates(part))) for part in shapely.get_parts(line)]
    return reduce(shapely.symmetric_difference, areas)


def other_polygons(path: Path, opened: Collection[str | None], feedback: Feedback) -> list[gpd.GeoDataFrame]:
    """Return the polygons that QGIS misses in a file of which it has `opened` some layers.

    None among those is the whole file, of which QGIS takes one layer. A KML's folders come into a project as layers of
    their own, so those that were not chosen get a warning.
    """
    check_read_whole(path)
    names = spatial_layers(path)
    if len(names) > 1 and None in opened:
        return read_polygons(path, None, feedback)
    others = [name for name in names if name not in opened]
    if len(names) > 1 and others and path.suffix.lower() in (".kml", ".kmz"):
        feedback.warn(f"“{path.name}” has more folders, which are not given here: {', '.join(others)}.")
    return []


def spatial_layers(path: Path) -> list[str]:
    """Return the names of a file's layers that have geometry; none if it is in a format that only QGIS reads."""
    try:
        return [name for name, kind in geometry_types(path).items() if kind]
    except InputError:
        return []


def check_read_whole(path: Path) -> None:
    """Refuse a file of which GDAL reads only a part.

    It silently passes over a malformed feature or ring of GeoJSON, and over shapes beside or behind a KML's link.
    """
    if path.suffix.lower() in (".kml", ".kmz") and has_links(path):
        raise InputError(
            f"“{path.name}” links to other files, so some of its shapes would be lost. Copy them all into one folder "
            "in Google Earth, and save that."
        )
    if path.suffix.lower() not in (".geojson", ".json"):
        return
    try:
        stored = _count_positions(json.loads(path.read_bytes()))
    except (ValueError, RecursionError):
        return  # GDAL's parser takes more than Python's, such as comments
    read = int(shapely.get_num_coordinates(read_layer(path, "Polygon").geometry.to_numpy()).sum())
    if read < stored:
        raise InputError(
            f"Only {read:,} of the {stored:,} points in “{path.name}” can be read, so a shape would be lost. Look "
            "for a polygon with too few or too many brackets, numbers in quotes, or a misspelt “type”."
        )


def _count_positions(value: Any, in_coordinates: bool = False) -> int:
    if isinstance(value, dict):
        members = [(key, member) for key, member in value.items() if key in _MEMBERS_WITH_SHAPES]
        return sum(_count_positions(member, key == "coordinates") for key, member in members)
    if not isinstance(value, list) or not value:
        return 0
    if in_coordinates and not any(isinstance(member, list) for member in value):
        return 1
    return sum(_count_positions(member, in_coordinates) for member in value)
