"""The feature layer holds classed shapes as polygons, each with its area and its POA."""

from __future__ import annotations

from collections.abc import Iterator

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from ..geo.arrays import Floats, Geometries
from ..geo.projection import WGS84
from ..geo.shapes import clip, clip_shapes, without_sea
from ..values.feedback import Feedback
from ..values.vocabulary import SEA
from .distance import integrals_over
from .settings import MapSettings

_BATCH = 2_000
_CORRIDOR_DETAIL = 1 / 30  # of a cell


def feature_layer(
    shapes: gpd.GeoDataFrame, settings: MapSettings, data_date: str | None, feedback: Feedback
) -> gpd.GeoDataFrame:
    """Return the feature layer for the `shapes` in the circle. Shapes that bring a `poa` keep it.

    The lowest weights come first, so that the highest are drawn on top.
    """
    if settings.boundary is not None:
        shapes = clip_shapes(shapes, settings.boundary, feedback)
    weights = shapes["class"].map({**settings.profile.weights, SEA: 0}).to_numpy(dtype=float)
    order = np.argsort(weights, kind="stable")
    shapes = shapes.iloc[order]
    polygons = _polygons_of(shapes, settings, feedback.part(0, 0.6))
    if "poa" in shapes:
        poa = shapes["poa"].to_numpy(dtype=float)
    else:
        poa = _poa(polygons, weights[order], settings, feedback.part(0.6, 0.9))
    columns = {
        "class": pd.array(shapes["class"], dtype="string"),
        "osm_type": pd.array(shapes["osm_type"], dtype="string"),
        "osm_id": pd.array(shapes["osm_id"], dtype="Int64"),
        "name": pd.array(shapes["name"], dtype="string"),
        "area_m2": shapely.area(polygons),
        "poa": poa,
        "data_date": pd.array([data_date] * len(shapes), dtype="string"),
        "source_wkt": pd.array(_source_wkt(shapes), dtype="string"),
    }
    layer = gpd.GeoDataFrame(columns, geometry=polygons, crs=shapes.crs)
    return layer[layer["area_m2"] > 0].reset_index(drop=True)


def _batches(count: int, feedback: Feedback) -> Iterator[slice]:
    """Yield slices that cover `count` items, and report the progress before each."""
    for start in range(0, count, _BATCH):
        feedback.progress(start / count)
        yield slice(start, start + _BATCH)


def _polygons_of(shapes: gpd.GeoDataFrame, settings: MapSettings, feedback: Feedback) -> Geometries:
    """Return a polygon for each shape, without what lies in the sea."""
    polygons = shapes.geometry.to_numpy().copy()
    for batch in _batches(len(shapes), feedback):
        polygons[batch] = _widened(polygons[batch], settings.cell_m, settings.search_area)
    return without_sea(polygons, (shapes["class"] == SEA).to_numpy())


def _widened(shapes: Geometries, cell_m: float, area: shapely.Geometry) -> Geometries:
    """Return the shapes with lines as corridors and points as squares, each a cell wide and cut to `area`."""
    is_line = shapely.get_dimensions(shapes) == 1
    is_point = shapely.get_dimensions(shapes) == 0
    lines = shapely.simplify(shapes[is_line], cell_m * _CORRIDOR_DETAIL, preserve_topology=False)
    corridors = shapely.buffer(lines, cell_m / 2, quad_segs=2, cap_style="flat")
    is_lost = shapely.is_empty(corridors)
    corridors[is_lost] = shapely.buffer(shapes[is_line][is_lost], cell_m / 2, quad_segs=2)
    squares = shapely.buffer(shapes[is_point], cell_m / 2, cap_style="square")
    polygons = shapes.copy()
    polygons[is_line] = clip(corridors, area)
    polygons[is_point] = clip(squares, area)
    return polygons


def _poa(polygons: Geometries, weights: Floats, settings: MapSettings, feedback: Feedback) -> Floats:
    """Return each polygon's weight × area × mean distance term, as a share of the sum over all."""
    scores = np.zeros(len(polygons))
    for batch in _batches(len(polygons), feedback):
        integrals = integrals_over(settings.profile, settings.model, polygons[batch], settings.ipp_xy)
        scores[batch] = weights[batch] * integrals
    return scores / (scores.sum() or 1)


def _source_wkt(shapes: gpd.GeoDataFrame) -> NDArray[np.object_]:
    """Return each line and point as text in longitude and latitude, and None for each polygon."""
    is_thin = shapely.get_dimensions(shapes.geometry.to_numpy()) < 2
    in_degrees = shapes.geometry[is_thin].to_crs(WGS84).to_numpy()
    texts = np.full(len(shapes), None, dtype=object)
    texts[is_thin] = shapely.to_wkt(in_degrees, rounding_precision=9)
    return texts
