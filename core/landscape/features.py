"""Features are tables of classed shapes, which a feature layer holds as polygons.

Lines become corridors and points squares, so that one polygon layer holds all features. A line marks other cells than
its corridor would, so the field `source_wkt` keeps the line or point, in longitude and latitude.
"""

from __future__ import annotations

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..geo.arrays import Bools, Geometries
from ..geo.projection import WGS84
from ..geo.shapes import with_geometry
from ..values.feedback import Feedback
from ..values.typed_text import name_key

_AREA_TOLERANCE = 0.01
_END_TOLERANCE_M = 1.0


def no_shapes(crs: str) -> gpd.GeoDataFrame:
    """Return an empty table of classed shapes."""
    return gpd.GeoDataFrame(columns=["class", "osm_type", "osm_id", "name", "geometry"], geometry="geometry", crs=crs)


def no_features(crs: str) -> gpd.GeoDataFrame:
    """Return an empty feature layer."""
    return no_shapes(crs).assign(area_m2=np.zeros(0), poa=np.zeros(0))


def unwrapped(layer: gpd.GeoDataFrame, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return a layer in metres with its corridors, if it has any, turned back into their lines."""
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
    """Return whether each polygon still lies on the first and the last vertex of its source."""
    counts = shapely.get_num_coordinates(sources)
    xy = shapely.get_coordinates(sources)
    present = counts > 0
    first_vertex = np.cumsum(counts) - counts
    last_vertex = first_vertex + counts - 1
    holds: Bools = present.copy()
    for vertex in (first_vertex, last_vertex):
        ends = shapely.points(xy[vertex[present]])
        holds[present] &= shapely.distance(polygons[present], ends) <= _END_TOLERANCE_M
    return holds


def field_named(layer: pd.DataFrame, name: str) -> str | None:
    """Return the layer's field of that name, in any letter case."""
    fields = [field for field in layer.columns if name_key(str(field)) == name_key(name)]
    return name if name in fields else next(iter(fields), None)
