"""The names of towns, villages and hamlets tell people where on a map they are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import geopandas as gpd
import shapely

from ..geo.projection import WGS84
from .tags import IGNORE, TagRule, matches, tag_column

KINDS = ("city", "town", "village", "suburb", "hamlet", "isolated_dwelling", "farm")
"""These are OpenStreetMap's values of the tag `place`, the largest first."""

PLACE = TagRule(feature_class=IGNORE, key="place", values=frozenset(KINDS), shapes=frozenset({"point"}))

_MOST_PLACES = 1_000


@dataclass(frozen=True)
class Place:
    """A place is a settlement with a name, whose `kind` is one of `KINDS`."""

    lon: float
    lat: float
    kind: str
    name: str


def places_of(elements: gpd.GeoDataFrame) -> tuple[Place, ...]:
    """Return the named places among OpenStreetMap's nodes, the largest kinds first."""
    named = elements[matches(elements, PLACE) & elements["name"].notna() & (elements.geom_type == "Point")]
    lon_lat = shapely.get_coordinates(named.geometry.to_numpy()).round(5).tolist()
    places = [
        Place(lon, lat, kind.lower(), name)
        for (lon, lat), kind, name in zip(lon_lat, named[tag_column(PLACE.key)], named["name"], strict=True)
    ]
    return tuple(sorted(places, key=lambda place: (KINDS.index(place.kind), place.name))[:_MOST_PLACES])


def places_layer(places: Sequence[Place], crs: str) -> gpd.GeoDataFrame:
    """Return a point for each place, with its `kind` and its `name`."""
    points = [shapely.Point(place.lon, place.lat) for place in places]
    fields = {"kind": [place.kind for place in places], "name": [place.name for place in places]}
    return gpd.GeoDataFrame(fields, geometry=points, crs=WGS84).astype(dict.fromkeys(fields, "string")).to_crs(crs)
