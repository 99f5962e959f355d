"""What GDAL would misread in OpenStreetMap XML without a word."""

from __future__ import annotations

import mmap
import re
from itertools import islice
from pathlib import Path

from ...values.errors import InputError

_SAMPLED_NODES = 5_000
_MARKS = (b'action="delete"', b"action='delete'", b'visible="false"', b"visible='false'")
_DELETED = re.compile(
    rb"<(node|way|relation)\b[^<>]*?(?:" + b"|".join(_MARKS) + rb")[^<>]*?(?:/>|>.*?</\1\s*>)", re.DOTALL
)


def as_mapped(path: Path, name: str, scratch: Path) -> Path:
    """The file, or a copy at `scratch` without what an editor has deleted. Ways without their nodes are refused."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        used = {found[1] for found in islice(re.finditer(rb"<nd\s(?:[^<>]*?\bref=.(-?\d+))?", text), _SAMPLED_NODES)}
        if used and not any(found[1] in used for found in re.finditer(rb"<node\b[^<>]*?\sid=.(-?\d+)", text)):
            raise InputError(
                f"The ways of “{name}” come without their nodes, so all lines and areas would be missing. Export it "
                "with the nodes: in Overpass, end the query with “(._;>;); out body;”, not “out geom” or “out center”."
            )
        if all(text.find(mark) < 0 for mark in _MARKS):
            return path
        scratch.write_bytes(_DELETED.sub(b"", text[:]))
    return scratch
