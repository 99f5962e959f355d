"""The feature layer holds classed shapes as polygons, each with its area and its POA."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import partial

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from ..geo.arrays import Floats, Geometries, vertex_batches
from ..geo.parallel import meanwhile
from ..geo.projection import WGS84, reproject_geometry
from ..geo.shapes import clip, clip_shapes, without_sea
from ..values.feedback import Feedback
from ..values.vocabulary import SEA
from .distance import integrals_over
from .settings import MapSettings

Texts = NDArray[np.object_]

_CORRIDOR_DETAIL = 1 / 30  # of a cell


def feature_layer(
    shapes: gpd.GeoDataFrame, settings: MapSettings, data_date: str | None, feedback: Feedback
) -> gpd.GeoDataFrame:
    """Return the feature layer for the `shapes` in the circle. Shapes that bring a `poa` keep it.

    The lowest weights come first, so that the highest are drawn on top.
    """
    with feature_layer_meanwhile(shapes, settings, data_date, feedback) as finished:
        return finished()


@contextmanager
def feature_layer_meanwhile(
    shapes: gpd.GeoDataFrame, settings: MapSettings, data_date: str | None, feedback: Feedback
) -> Iterator[Callable[[], gpd.GeoDataFrame]]:
    """Work on the `feature_layer` while the block runs, and yield a function that waits for it."""
    if settings.boundary is not None:
        shapes = clip_shapes(shapes, settings.boundary, feedback)
    weights = shapes["class"].map({**settings.profile.weights, SEA: 0}).to_numpy(dtype=float)
    order = np.argsort(weights, kind="stable")
    shapes = shapes.iloc[order]
    geometries = shapes.geometry.to_numpy().copy()
    is_sea = (shapes["class"] == SEA).to_numpy()
    given_poa = shapes["poa"].to_numpy(dtype=float) if "poa" in shapes else None
    crs = shapes.crs.srs
    area = copy(settings.search_area)  # a prepared geometry serves one thread only
    integrals = partial(integrals_over, settings.profile, settings.model, ipp_xy=settings.ipp_xy)

    def computed(feedback: Feedback) -> tuple[Geometries, Floats, Texts]:
        polygons = geometries.copy()
        for batch in _batches(geometries, feedback.part(0, 0.7)):
            polygons[batch] = _widened(polygons[batch], settings.cell_m, area)
        polygons = without_sea(polygons, is_sea)
        poa = _poa(polygons, weights[order], integrals, feedback.part(0.7, 1)) if given_poa is None else given_poa
        return polygons, poa, _source_wkt(geometries, crs)

    with meanwhile(computed, feedback) as result:
        yield lambda: _layer(shapes, *result(), data_date)


def _layer(
    shapes: gpd.GeoDataFrame, polygons: Geometries, poa: Floats, source_wkt: Texts, data_date: str | None
) -> gpd.GeoDataFrame:
    """Return the layer of those shapes whose polygons have an area."""
    columns = {
        "class": pd.array(shapes["class"], dtype="string"),
        "osm_type": pd.array(shapes["osm_type"], dtype="string"),
        "osm_id": pd.array(shapes["osm_id"], dtype="Int64"),
        "name": pd.array(shapes["name"], dtype="string"),
        "area_m2": shapely.area(polygons),
        "poa": poa,
        "data_date": pd.array([data_date] * len(shapes), dtype="string"),
        "source_wkt": pd.array(source_wkt, dtype="string"),
    }
    layer = gpd.GeoDataFrame(columns, geometry=polygons, crs=shapes.crs)
    return layer[layer["area_m2"] > 0].reset_index(drop=True)


def _batches(geometries: Geometries, feedback: Feedback) -> Iterator[slice]:
    """Yield slices that cover the geometries, and report the progress before each."""
    for batch in vertex_batches(geometries):
        feedback.progress(batch.start / len(geometries))
        yield batch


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


def _poa(
    polygons: Geometries, weights: Floats, integrals: Callable[[Geometries], Floats], feedback: Feedback
) -> Floats:
    """Return each polygon's weight × area × mean distance term, as a share of the sum over all."""
    scores = np.zeros(len(polygons))
    for batch in _batches(polygons, feedback):
        scores[batch] = weights[batch] * integrals(polygons[batch])
    return scores / (scores.sum() or 1)


def _source_wkt(shapes: Geometries, crs: str) -> Texts:
    """Return each line and point as text in longitude and latitude, and None for each polygon."""
    is_thin = shapely.get_dimensions(shapes) < 2
    in_degrees = reproject_geometry(shapes[is_thin], crs, WGS84)
    texts = np.full(len(shapes), None, dtype=object)
    texts[is_thin] = shapely.to_wkt(in_degrees, rounding_precision=9)
    return texts
