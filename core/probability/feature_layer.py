"""The feature layer: classed shapes as polygons, each with its area and its POA."""

from __future__ import annotations

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..geo.arrays import Geometries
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
    """The layer for `shapes` in the circle, with the lowest weights first so that the highest are drawn on top.

    Shapes that bring a `poa` keep it.
    """
    if settings.boundary is not None:
        shapes = clip_shapes(shapes, settings.boundary, feedback)
    weights = shapes["class"].map({**settings.profile.weights, SEA: 0}).to_numpy(dtype=float)
    order = np.argsort(weights, kind="stable")
    shapes, weights = shapes.iloc[order], weights[order]
    sources = shapes.geometry.to_numpy()
    polygons, scores = sources.copy(), np.zeros(len(shapes))
    batches = [slice(start, start + _BATCH) for start in range(0, len(shapes), _BATCH)]
    for batch in batches:
        feedback.progress(0.6 * batch.start / len(shapes))
        polygons[batch] = _as_polygons(sources[batch], settings.cell_m, settings.search_area)
    polygons = without_sea(polygons, (shapes["class"] == SEA).to_numpy())
    for batch in batches:
        feedback.progress(0.6 + 0.3 * batch.start / len(shapes))
        scores[batch] = weights[batch] * integrals_over(
            settings.profile, settings.model, polygons[batch], settings.ipp_xy
        )

    poa = shapes["poa"].to_numpy(dtype=float) if "poa" in shapes else scores / (scores.sum() or 1)
    source_wkt = np.full(len(shapes), None, dtype=object)
    thin = shapely.get_dimensions(sources) < 2
    source_wkt[thin] = shapely.to_wkt(shapes.geometry[thin].to_crs(WGS84).to_numpy(), rounding_precision=9)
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


def _as_polygons(shapes: Geometries, cell_m: float, area: shapely.Geometry) -> Geometries:
    polygons, dimension = shapes.copy(), shapely.get_dimensions(shapes)
    lines = shapely.simplify(shapes[dimension == 1], cell_m * _CORRIDOR_DETAIL, preserve_topology=False)
    corridors = shapely.buffer(lines, cell_m / 2, quad_segs=2, cap_style="flat")
    lost = shapely.is_empty(corridors)
    corridors[lost] = shapely.buffer(shapes[dimension == 1][lost], cell_m / 2, quad_segs=2)
    polygons[dimension == 1] = clip(corridors, area)
    polygons[dimension == 0] = clip(shapely.buffer(shapes[dimension == 0], cell_m / 2, cap_style="square"), area)
    return polygons
