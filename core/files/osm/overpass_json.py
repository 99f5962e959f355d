"""Overpass's JSON, rewritten as the XML that GDAL reads."""

from __future__ import annotations

import json
import re
from html import escape
from pathlib import Path
from typing import Any

_KINDS = ("node", "way", "relation")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def is_json(start: bytes) -> bool:
    """Whether a file that starts so is JSON: a brace comes before any word or XML tag."""
    return re.match(rb"[^\w<]*\{", start) is not None


def json_to_xml(source: Path, target: Path) -> None:
    """Raises ValueError if the JSON is cut short or is not Overpass's."""
    try:
        reply = json.loads(source.read_bytes())
        date = reply.get("osm3s", {}).get("timestamp_osm_base")
        with target.open("w", encoding="utf-8") as file:
            file.write(f'<osm version="0.6">\n<meta osm_base="{_text(date)}"/>\n')
            file.writelines(map(_element, _in_file_order(reply["elements"])))
            if "remark" in reply:
                file.write(f"<remark>{_text(reply['remark'])}</remark>")
            file.write("</osm>\n")
    except json.JSONDecodeError as error:
        raise ValueError(f"its JSON breaks off at character {error.pos:,}") from error
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError("its JSON is not a reply from Overpass") from error


def _in_file_order(elements: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Nodes, ways and relations, each once and by id. Of one that also comes as a skeleton, that with tags is kept."""
    by_key = {}
    for element in sorted(elements, key=lambda element: "tags" in element):
        if element["type"] in _KINDS:
            by_key[_KINDS.index(element["type"]), int(element["id"])] = element
    return [by_key[key] for key in sorted(by_key)]


def _element(element: dict[str, Any]) -> str:
    kind = element["type"]
    place = f' lat="{float(element["lat"])}" lon="{float(element["lon"])}"' if kind == "node" else ""
    children = [
        *(f'<nd ref="{int(node)}"/>' for node in element.get("nodes", ())),
        *(
            f'<member type="{_text(member["type"])}" ref="{int(member["ref"])}" role="{_text(member["role"])}"/>'
            for member in element.get("members", ())
        ),
        *(f'<tag k="{_text(key)}" v="{_text(value)}"/>' for key, value in element.get("tags", {}).items()),
    ]
    return f'<{kind} id="{int(element["id"])}"{place}>{"".join(children)}</{kind}>\n'


def _text(value: object) -> str:
    return escape(_NOT_IN_XML.sub(" ", str(value)))
