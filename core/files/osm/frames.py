"""Turn the frames that osmnx returns into tagged elements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from ...geo.projection import WGS84, reproject
from ...landscape.classify import tag_column
from ...landscape.spot_heights import HEIGHT_TAG
from ...landscape.tags import TagTable
from ...values.errors import InputError

_KINDS = {"node", "way", "relation"}


def elements_of_frames(frames: Sequence[gpd.GeoDataFrame], table: TagTable) -> gpd.GeoDataFrame:
    """Return osmnx's frames as one table of elements, like that of `read_elements`.

    The frames hold features, or the edges of a graph, with a column for each tag.
    """
    for frame in frames:
        if not set(table.keys) & set(frame):
            raise InputError(
                "The frame has no column of an OpenStreetMap tag, such as highway or natural. Give one that osmnx "
                "returned, or give your own features as layers."
            )
    elements = pd.concat([_elements(frame, table) for frame in frames], ignore_index=True)
    elements = elements[elements.geometry.notna() & ~elements.geometry.is_empty]
    if elements.empty:
        raise InputError("The frame has no features. Ask osmnx for a larger area, or for more tags.")
    # OpenStreetMap's editors, too, give negative ids to what has none.
    stand_ins = pd.Series(-1 - np.arange(len(elements)), index=elements.index)
    return elements.assign(osm_id=elements["osm_id"].fillna(stand_ins).astype("int64"))


def _elements(frame: gpd.GeoDataFrame, table: TagTable) -> gpd.GeoDataFrame:
    """Return one frame's elements. Only features have an id, because several edges of a graph share one way's."""
    index = frame.index
    has_ids = index.nlevels == 2 and set(index.get_level_values(0)) <= _KINDS
    tags = frame.reindex(columns=sorted({"name", HEIGHT_TAG, *table.keys})).map(_as_text)
    columns = {
        "osm_type": index.get_level_values(0) if has_ids else "way",
        "osm_id": index.get_level_values(1).astype(float) if has_ids else np.nan,
        "name": tags["name"].to_numpy(dtype=object),
        **{tag_column(key): values.to_numpy(dtype=object) for key, values in tags.items()},
    }
    return gpd.GeoDataFrame(columns, geometry=reproject(frame, WGS84).geometry.to_numpy(), crs=WGS84)


def _as_text(value: Any) -> str | None:
    """Return a tag's value as text. An edge that joins several ways has a list of values, and the first counts."""
    if isinstance(value, list):
        value = value[0]
    return None if pd.isna(value) else str(value)
