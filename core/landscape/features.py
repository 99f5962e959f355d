"""The feature layer: classed shapes as polygons with area and POA, and the way back to the shapes.

Lines become corridors and points squares, so that one polygon layer holds all features. A line marks other cells
than its corridor would, so the field `source_wkt` keeps the line or point, in longitude and latitude.
"""

from __future__ import annotations

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..geo.arrays import Bools, Geometries
from ..geo.projection import WGS84
from ..geo.shapes import clip, clip_shapes, with_geometry, without_sea
from ..probability.distance import integrals_over
from ..probability.settings import MapSettings
from ..values.feedback import Feedback
from ..values.vocabulary import SEA

_BATCH = 2_000
_CORRIDOR_DETAIL = 1 / 30  # of a cell
_AREA_TOLERANCE = 0.01
_END_TOLERANCE_M = 1.0


def no_shapes(crs: str) -> gpd.GeoDataFrame:
    """An empty table of classed shapes."""
    return gpd.GeoDataFrame(columns=["class", "osm_type", "osm_id", "name", "geometry"], geometry="geometry", crs=crs)


def no_features(crs: str) -> gpd.GeoDataFrame:
    """An empty feature layer."""
    return no_shapes(crs).assign(area_m2=np.zeros(0), poa=np.zeros(0))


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


def unwrapped(layer: gpd.GeoDataFrame, feedback: Feedback) -> gpd.GeoDataFrame:
    """A layer in metres with its corridors, if it has any, turned back into their lines."""
    blank = layer.geometry.isna() | layer.geometry.is_empty
    if blank.any():
        feedback.warn(f"Left out {blank.sum():,} of {len(layer):,} features, which have no shape that can be read.")
    layer = layer[~blank]
    geometries = layer.geometry.to_numpy().copy()
    if "source_wkt" in layer and "area_m2" in layer:
        recorded = np.flatnonzero(layer["source_wkt"].fillna("") != "")
        sources = shapely.from_wkt(layer["source_wkt"].iloc[recorded].to_numpy(dtype=object), on_invalid="ignore")
        sources = gpd.GeoSeries(sources, crs=WGS84).to_crs(layer.crs).to_numpy()
        area_m2 = pd.to_numeric(layer["area_m2"].iloc[recorded], errors="coerce").to_numpy(float, na_value=np.nan)
        intact = np.abs(shapely.area(geometries[recorded]) - area_m2) <= _AREA_TOLERANCE * area_m2
        intact &= _holds_ends(geometries[recorded], sources)
        geometries[recorded[intact]] = sources[intact]
        if not intact.all():
            feedback.warn(
                f"{(~intact).sum():,} corridors do not match the line in their field source_wkt, because they were "
                "edited or the file format cut the text short. They count as polygons."
            )
    return with_geometry(layer, geometries)


def _holds_ends(polygons: Geometries, sources: Geometries) -> Bools:
    """Whether each polygon still lies on the first and the last vertex of its source."""
    counts = shapely.get_num_coordinates(sources)
    xy, present = shapely.get_coordinates(sources), counts > 0
    holds: Bools = present.copy()
    for end in (np.cumsum(counts) - counts, np.cumsum(counts) - 1):
        holds[present] &= shapely.distance(polygons[present], shapely.points(xy[end[present]])) <= _END_TOLERANCE_M
    return holds


def field_named(layer: pd.DataFrame, name: str) -> str | None:
    """The layer's field of that name, in any letter case."""
    fields = [field for field in layer.columns if str(field).casefold() == name.casefold()]
    return name if name in fields else next(iter(fields), None)
