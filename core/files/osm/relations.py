"""The multipolygon relations that a file lists. GDAL drops those that it cannot complete, and does not say so."""

from __future__ import annotations

import html
import mmap
import re
from collections.abc import Iterator

from ...landscape.tags import Relation
from . import pbf
from .source import OsmSource, damaged

_RELATION = re.compile(rb"<relation\b([^>]*)(?<!/)>(.*?)</relation>", re.DOTALL)
_CHILD = re.compile(r"""<(member|tag)\b((?:"[^"]*"|'[^']*'|[^>"'])*)>""")
_ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")


def multipolygon_relations(source: OsmSource, ways: set[int]) -> list[Relation]:
    """Those that have one of these ways, each with its tags and its member ways."""
    try:
        relations = pbf.read_multipolygons(source.path) if source.is_pbf else _from_xml(source)
        return [
            relation
            for relation in relations
            if relation.tags.get("type") == "multipolygon" and not ways.isdisjoint(relation.roles)
        ]
    except (ValueError, KeyError, IndexError) as error:
        raise damaged(source.name, "a relation cannot be read") from error


def _from_xml(source: OsmSource) -> Iterator[Relation]:
    with source.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        found = _RELATION.findall(data)
    for head, body in found:
        if b"multipolygon" in body:
            children = [(kind, _attributes(text)) for kind, text in _CHILD.findall(body.decode(errors="replace"))]
            yield Relation(
                id=int(_attributes(head.decode(errors="replace"))["id"]),
                tags={child["k"]: child["v"] for kind, child in children if kind == "tag"},
                roles={int(child["ref"]): child.get("role", "") for _, child in children if child.get("type") == "way"},
            )


def _attributes(text: str) -> dict[str, str]:
    return {name: html.unescape(double or single) for name, double, single in _ATTRIBUTE.findall(text)}
