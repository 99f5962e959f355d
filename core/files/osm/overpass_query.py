"""Write the queries for a search area in Overpass QL."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass

from ...landscape.tags import COASTLINE, IGNORE, TagRule, TagTable
from ...values.position import Position
from .pbf import Bounds

_STRIP_DEGREES = 0.5
_MULTIPOLYGON = 'relation["type"~"^(multipolygon|boundary)$"]'
_WITH_MEMBERS = "(._;>;);out body;"


@dataclass(frozen=True)
class Query:
    """A query has a `text`. On a server with no index of areas, and so no `is_in`, `without_areas` takes its place."""

    text: str
    without_areas: str | None = None


def features_query(table: TagTable, boxes: Sequence[Bounds]) -> Query:
    """Return one query for all classes and the coastline, wherever they have an outline or a node in the boxes."""
    rules = [rule for rule in (*table.rules, COASTLINE) if rule.feature_class != IGNORE]
    kinds = {
        "node": [rule for rule in rules if "point" in rule.shapes],
        "way": [rule for rule in rules if rule.shapes - {"point"}],
        _MULTIPOLYGON: [rule for rule in rules if "area" in rule.shapes],
    }
    found = [f"{kind}{tag}{_box(box)};" for box in boxes for kind, each in kinds.items() for tag in _filters(each)]
    return Query(f"({''.join(found)});{_WITH_MEMBERS}")


def enclosing_query(table: TagTable, ipp: Position) -> Query | None:
    """Return the query for the polygons around the IPP, or None if no rule takes areas.

    `features_query` misses a polygon whose outline lies wholly outside its boxes. `is_in` knows only relations that
    have a name. But any outline around the IPP also crosses a line due north.
    """
    tags = _filters([rule for rule in table.rules if "area" in rule.shapes and rule.feature_class != IGNORE])
    if not tags:
        return None
    west = max(ipp.lon - 1e-4, -180)
    east = min(ipp.lon + 1e-4, 180)
    north = min(ipp.lat + _STRIP_DEGREES, 90)
    strip = _box((west, ipp.lat, east, north))
    due_north = [f"way{strip}", f"{_MULTIPOLYGON}{strip}"]
    enclosing = ["way(pivot.enclosing)", "relation(pivot.enclosing)"]
    return Query(
        text=f"is_in({ipp.lat:.6f},{ipp.lon:.6f})->.enclosing;{_union(enclosing + due_north, tags)}",
        without_areas=_union(due_north, tags),
    )


def _union(places: Sequence[str], tags: Sequence[str]) -> str:
    """Return the query for everything in one of the places that has one of the tags, with its members."""
    found = "".join(f"{place}{tag};" for tag in tags for place in places)
    return f"({found});{_WITH_MEMBERS}"


def _filters(rules: Sequence[TagRule]) -> list[str]:
    """Return one tag filter per key."""
    filters = []
    for key in sorted({rule.key for rule in rules}):
        value_sets = [rule.values for rule in rules if rule.key == key]
        values = sorted(value.replace(".", "[.]") for value in frozenset().union(*value_sets))
        pattern = f"~{_quoted('^(' + '|'.join(values) + ')$')},i" if all(value_sets) else ""
        filters.append(f"[{_quoted(key)}{pattern}]")
    return filters


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _box(box: Bounds) -> str:
    west, south, east, north = box
    return f"({south:.6f},{west:.6f},{north:.6f},{east:.6f})"
