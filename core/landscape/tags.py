"""Rules map OpenStreetMap's tags to feature classes, and so turn its elements into classed shapes.

Multipolygons that an extract holds only in part are closed where their rings allow.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..geo.arrays import Bools, Geometries
from ..values.feedback import Feedback
from ..values.vocabulary import CLASSES, SEA

IGNORE = "ignore"
SHAPES = ("point", "line", "area")  # in order of dimension


@dataclass(frozen=True, kw_only=True)
class TagRule:
    """Elements whose `key` has one of `values` (any, if there are none) and none of `excepted` get the class.

    `shapes` says what they may become. The class `ignore` drops them, whatever other rules say.
    """

    feature_class: str
    key: str
    values: frozenset[str] = frozenset()
    excepted: frozenset[str] = frozenset()
    shapes: frozenset[str] = frozenset(SHAPES)

    def accepts(self, tags: Mapping[str, str]) -> bool:
        """Return whether the rule takes an element with these tags. Values count in any letter case."""
        value = tags.get(self.key, "").lower()
        return self.key in tags and value not in self.excepted and (not self.values or value in self.values)


# Read with every table, because the sea lies to its right.
COASTLINE = TagRule(feature_class=SEA, key="natural", values=frozenset({"coastline"}), shapes=frozenset({"line"}))


@dataclass(frozen=True, kw_only=True)
class Relation:
    """An OpenStreetMap relation has tags, and `roles` with the role of each member way by its id."""

    id: int
    tags: Mapping[str, str]
    roles: Mapping[int, str]


@dataclass(frozen=True)
class TagTable:
    """A tag table is a named list of rules."""

    name: str
    rules: tuple[TagRule, ...]

    @property
    def keys(self) -> list[str]:
        """Return the tag keys that the rules look at."""
        return sorted({rule.key for rule in (*self.rules, COASTLINE)})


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


def with_cut_relations(
    elements: gpd.GeoDataFrame,
    relations: Sequence[Relation],
    table: TagTable,
    area: shapely.Geometry,
    feedback: Feedback,
) -> gpd.GeoDataFrame:
    """Return `elements` with the closed rings of the relations that are missing from it.

    An outer ring that is open cannot be closed without guessing. Those that reach into `area` get a warning.
    """
    built = set(elements["osm_id"][elements["osm_type"] == "relation"])
    ways = elements[elements["osm_type"] == "way"].drop_duplicates("osm_id")
    geometry_of = dict(zip(ways["osm_id"].tolist(), ways.geometry.to_numpy(), strict=True))
    rescued = []
    lost = []
    for relation in relations:
        feature_class = _class_of(relation, table)
        if relation.id in built or feature_class is None:
            continue
        polygon, open_lines = _assembled(relation, geometry_of)
        if open_lines.intersects(area):
            lost.append((feature_class, relation))
        if polygon is not None:
            rescued.append(_element_row(relation, polygon, elements))
    if lost:
        _report_lost(lost, feedback)
    if not rescued:
        return elements
    return pd.concat([elements, gpd.GeoDataFrame(rescued, crs=elements.crs)], ignore_index=True)


def _assembled(
    relation: Relation, geometry_of: Mapping[int, shapely.Geometry]
) -> tuple[shapely.Geometry | None, shapely.Geometry]:
    """Return the ground within a relation's closed rings, if any is closed, and the outer lines that stay open."""
    roles = {way: role for way, role in relation.roles.items() if way in geometry_of}
    shells, open_lines = _rings([geometry_of[way] for way, role in roles.items() if role != "inner"])
    holes, _ = _rings([geometry_of[way] for way, role in roles.items() if role == "inner"])
    if not shells:
        return None, open_lines
    pieces = []
    for shell in shells:
        # An island in a hole is an outer ring too, and stays.
        own_holes = [hole for hole in holes if not hole.covers(shell)]
        pieces.append(shell.difference(shapely.union_all(own_holes)))
    return shapely.union_all(pieces), open_lines


def _element_row(relation: Relation, polygon: shapely.Geometry, elements: gpd.GeoDataFrame) -> dict[str, object]:
    """Return the relation as a row for `elements`, with those of its tags that have a column there."""
    tags = {tag_column(key): value for key, value in relation.tags.items() if tag_column(key) in elements}
    name = relation.tags.get("name")
    return {"osm_type": "relation", "osm_id": relation.id, "name": name, **tags, "geometry": polygon}


def _report_lost(lost: Sequence[tuple[str, Relation]], feedback: Feedback) -> None:
    """Warn of the relations, each given with its class, that cannot be closed."""
    counts = Counter(feature_class for feature_class, _ in lost)
    classes = ", ".join(f"{count} {feature_class}" for feature_class, count in counts.most_common())
    examples = ", ".join(relation.tags.get("name") or f"relation {relation.id}" for _, relation in lost[:3])
    noun = "multipolygon" if len(lost) == 1 else "multipolygons"
    feedback.warn(
        f"{len(lost)} {noun} in the search area ({classes}; such as {examples}) "
        "cannot be closed, because the data lacks a part of the outline. That ground counts as unmapped. "
        "Use a larger extract, or download the data."
    )


def _class_of(relation: Relation, table: TagTable) -> str | None:
    """Return the class of the first rule that takes a relation as an area, or None if none does or one ignores it."""
    classes = [rule.feature_class for rule in table.rules if "area" in rule.shapes and rule.accepts(relation.tags)]
    if not classes or IGNORE in classes:
        return None
    return classes[0]


def _rings(ways: list[shapely.Geometry]) -> tuple[list[shapely.Geometry], shapely.Geometry]:
    """Return the polygons of the rings that the ways close, and the lines that are left over."""
    if not ways:
        return [], shapely.MultiLineString()
    lines = shapely.get_parts([way.boundary if way.area else way for way in ways])
    merged = shapely.get_parts(shapely.line_merge(shapely.MultiLineString(list(lines))))
    closed = shapely.is_closed(merged) & (shapely.get_num_points(merged) > 3)
    polygons = [shapely.Polygon(ring).buffer(0) for ring in merged[closed]]
    open_lines = shapely.MultiLineString(list(merged[~closed]))
    return [polygon for polygon in polygons if not polygon.is_empty], open_lines
