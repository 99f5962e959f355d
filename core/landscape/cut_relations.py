"""Multipolygons that an extract holds only in part."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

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
    """`elements` with the closed rings of the relations that are missing from it.

    An outer ring that is open cannot be closed without guessing. Those that reach into `area` get a warning.
    """
    built = set(elements["osm_id"][elements["osm_type"] == "relation"])
    ways = elements[elements["osm_type"] == "way"].drop_duplicates("osm_id")
    geometry_of = dict(zip(ways["osm_id"], ways.geometry, strict=True))
    rescued, lost = [], []
    for relation in relations:
        kind = _class_of(relation, table)
        if relation.id in built or kind is None:
            continue
        (outer, loose), (inner, _) = (
            _rings(
                [
                    geometry_of[way]
                    for way, role in relation.roles.items()
                    if (role == "inner") == holes and way in geometry_of
                ]
            )
            for holes in (False, True)
        )
        if loose.intersects(area):
            lost.append((kind, relation))
        if not outer.is_empty:
            tags = {tag_column(key): value for key, value in relation.tags.items() if tag_column(key) in elements}
            # An island in a hole is an outer ring too, and stays.
            pieces = [
                piece.difference(shapely.union_all([h for h in inner.geoms if not h.covers(piece)]))
                for piece in outer.geoms
            ]
            row = {"osm_type": "relation", "osm_id": relation.id, "name": relation.tags.get("name")}
            rescued.append(row | tags | {"geometry": shapely.union_all(pieces)})
    if lost:
        kinds = ", ".join(f"{count} {kind}" for kind, count in Counter(kind for kind, _ in lost).most_common())
        examples = ", ".join(relation.tags.get("name") or f"relation {relation.id}" for _, relation in lost[:3])
        feedback.warn(
            f"{len(lost)} multipolygon{'s' * (len(lost) > 1)} in the search area ({kinds}; such as {examples}) "
            "cannot be closed, because the data lacks a part of the outline. That ground counts as unmapped. "
            "Use a larger extract, or download the data."
        )
    return (
        pd.concat([elements, gpd.GeoDataFrame(rescued, crs=elements.crs)], ignore_index=True) if rescued else elements
    )


def _class_of(relation: Relation, table: TagTable) -> str | None:
    kinds = [rule.feature_class for rule in table.rules if "area" in rule.shapes and rule.accepts(relation.tags)]
    return None if IGNORE in kinds else next(iter(kinds), None)


def _rings(ways: list[shapely.Geometry]) -> tuple[shapely.GeometryCollection, shapely.Geometry]:
    """The polygons of the rings that the ways close, and the lines that are left over."""
    lines = shapely.get_parts([way.boundary if way.area else way for way in ways] or [shapely.MultiLineString()])
    merged = shapely.get_parts(shapely.line_merge(shapely.MultiLineString(list(lines))))
    closed = shapely.is_closed(merged) & (shapely.get_num_points(merged) > 3)
    polygons = [shapely.Polygon(ring).buffer(0) for ring in merged[closed]]
    return shapely.GeometryCollection([each for each in polygons if not each.is_empty]), shapely.MultiLineString(
        list(merged[~closed])
    )
