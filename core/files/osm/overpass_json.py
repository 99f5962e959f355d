"""Overpass's JSON, rewritten as the XML that GDAL reads."""

from __future__ import annotations

import json
import re
from html import escape
from pathlib import Path
from typing import Any

_KINDS = ("node", "way", "relation")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def json_to_xml(source: Path, target: Path) -> None:
    """Raises ValueError if the JSON is cut short or is not Overpass's."""
    try:
        reply = json.loads(source.read_bytes())
        # A skeleton may repeat an element that also comes with its tags.
        ordered = sorted(reply["elements"], key=lambda element: "tags" in element)
        elements = {(_KINDS.index(each["type"]), int(each["id"])): each for each in ordered if each["type"] in _KINDS}
        with target.open("w", encoding="utf-8") as file:
            file.write(
                f'<osm version="0.6">\n<meta osm_base="{_text(reply.get("osm3s", {}).get("timestamp_osm_base"))}"/>\n'
            )
            file.writelines(_element(elements[key]) for key in sorted(elements))
            file.write(f"<remark>{_text(reply['remark'])}</remark>" if "remark" in reply else "")
            file.write("</osm>\n")
    except json.JSONDecodeError as error:
        raise ValueError(f"its JSON breaks off at character {error.pos:,}") from error
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError("its JSON is not a reply from Overpass") from error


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
