"""Turn tagged OpenStreetMap elements into classed shapes."""

from __future__ import annotations

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..geo.arrays import Bools, Geometries
from ..values.vocabulary import CLASSES
from .tags import COASTLINE, IGNORE, SHAPES, TagRule, TagTable


def tag_column(key: str) -> str:
    """Return the column of an element table that holds the tag `key`."""
    return f"tag:{key}"


def classify(elements: gpd.GeoDataFrame, table: TagTable) -> gpd.GeoDataFrame:
    """Return one row for each class that an element has. A closed way that a rule takes as a line gives its outline."""
    whole, outlined = _members_by_class(elements, table)
    geometries = elements.geometry.to_numpy()
    labels = elements[["osm_type", "osm_id", "name"]]
    frames = []
    for name in CLASSES:
        rows = np.flatnonzero((whole[name] | outlined[name]) & ~whole[IGNORE])
        shapes = geometries[rows]
        is_outline = ~whole[name][rows]
        shapes[is_outline] = shapely.boundary(shapes[is_outline])
        frames.append(labels.iloc[rows].assign(**{"class": name}, geometry=shapes))
    return gpd.GeoDataFrame(pd.concat(frames, ignore_index=True), geometry="geometry", crs=elements.crs)


def _members_by_class(elements: gpd.GeoDataFrame, table: TagTable) -> tuple[dict[str, Bools], dict[str, Bools]]:
    """Return for each class which elements belong to it as they are, and which with their outline."""
    dimension = shapely.get_dimensions(elements.geometry.to_numpy())
    whole = {name: np.zeros(len(elements), bool) for name in (*CLASSES, IGNORE)}
    outlined = {name: np.zeros(len(elements), bool) for name in (*CLASSES, IGNORE)}
    for rule in table.rules:
        matching = matches(elements, rule)
        takes_dimension = np.array([shape in rule.shapes for shape in SHAPES])
        whole[rule.feature_class] |= matching & takes_dimension[dimension]
        if "line" in rule.shapes:
            outlined[rule.feature_class] |= matching & (dimension == 2)
    return whole, outlined


def matches(elements: pd.DataFrame, rule: TagRule) -> Bools:
    """Return which elements carry the rule's tag."""
    values = elements[tag_column(rule.key)]
    codes, distinct = pd.factorize(values)
    by_code = [rule.accepts({rule.key: value}) for value in distinct]
    by_code.append(False)  # an element without the tag has the code -1
    accepted: Bools = np.array(by_code).take(codes)
    return accepted


def coastline_of(elements: gpd.GeoDataFrame) -> Geometries:
    """Return the coastline's ways, each with the sea to its right."""
    coast = elements[matches(elements, COASTLINE) & (shapely.get_dimensions(elements.geometry.to_numpy()) > 0)]
    lines = coast.geometry.to_numpy().copy()
    # GDAL makes polygons of closed ways and keeps their direction. A relation has none, and is an island.
    islands = (coast["osm_type"] == "relation").to_numpy()
    lines[islands] = shapely.reverse(shapely.normalize(lines[islands]))
    closed = shapely.get_dimensions(lines) == 2
    lines[closed] = shapely.boundary(lines[closed])
    return np.asarray(lines)
