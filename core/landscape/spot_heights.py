"""The heights that a map gives for peaks, huts and signposts tell a raster's metres from feet."""

from __future__ import annotations

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import shapely

from ..geo.arrays import Floats
from ..geo.projection import GEOD, WGS84
from ..values.errors import InputError
from ..values.position import Position
from .elevation_checks import HIGHEST_M, M_PER_FOOT
from .mosaic import Piece, heights_of
from .tags import tag_column

SpotHeights = Sequence[Sequence[float]]
"""Spot heights are rows of longitude, latitude and metres above sea level."""
HEIGHT_TAG = "ele"

_MOST_SPOTS = 200
_LOWEST_M = 50.0  # on lower ground, trees and roofs can triple a height
_SAME_RATIO = 1.35
_FEWEST_SPOTS = 2
_MAJORITY = 2 / 3


def spot_heights(elements: gpd.GeoDataFrame, near: Position) -> SpotHeights:
    """Return the nearest heights that OpenStreetMap's elements give in metres."""
    tagged = elements.dropna(subset=tag_column(HEIGHT_TAG))
    numbers = tagged[tag_column(HEIGHT_TAG)].astype("string").str.extract(r"^\s*([0-9]+(?:\.[0-9]+)?)\s*m?\s*$")[0]
    heights_m = numbers.astype("Float64").to_numpy(dtype=float, na_value=np.nan)
    west, south, east, north = shapely.bounds(tagged.geometry.to_numpy()).T
    spots = np.column_stack([(west + east) / 2, (south + north) / 2, heights_m]).round(5)
    spots = spots[(heights_m >= _LOWEST_M) & (heights_m <= HIGHEST_M) & np.isfinite(west)]
    rows = sorted(map(tuple, spots.tolist()), key=lambda row: GEOD.inv(near.lon, near.lat, row[0], row[1])[2])
    return tuple(rows[:_MOST_SPOTS])


def are_confirmed(pieces: Sequence[Piece], spots: SpotHeights) -> bool:
    """Return whether the spot heights bear out the pieces' heights as metres. Those that show feet are an error.

    A height that is mapped twice counts once, and one alone counts for nothing, since mappers mistake units too.
    """
    rows = np.reshape(spots, (-1, 3))
    read_m = np.full(len(rows), np.nan)
    for piece in pieces:
        read_m = np.where(np.isnan(read_m), heights_of(piece, rows[:, :2], WGS84), read_m)
    is_known = np.isfinite(read_m)
    mapped_m, firsts = np.unique(rows[is_known, 2], return_index=True)
    read_m = read_m[is_known][firsts]
    if _agree(read_m * M_PER_FOOT, mapped_m):
        at = int(np.abs(read_m * M_PER_FOOT / mapped_m - 1).argmin())
        raise InputError(
            f"The elevation is in feet, as the heights in the map data show: it has {read_m[at]:,.0f} where "
            f"{mapped_m[at]:,.0f} m is mapped. Give the unit ft, and correct any unit that the file states "
            "(gdal_edit -units).",
            "elevation_unit",
        )
    return _agree(read_m, mapped_m)


def _agree(read_m: Floats, mapped_m: Floats) -> bool:
    """Return whether most heights are roughly those that are mapped."""
    count = np.count_nonzero((read_m > mapped_m / _SAME_RATIO) & (read_m < mapped_m * _SAME_RATIO))
    return bool(count >= max(_FEWEST_SPOTS, _MAJORITY * len(mapped_m)))
