"""Close the multipolygons that an extract holds only in part."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

import geopandas as gpd
import pandas as pd
import shapely

from ..values.feedback import Feedback
from .classify import tag_column
from .tags import IGNORE, Relation, TagTable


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
