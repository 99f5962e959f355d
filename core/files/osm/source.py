"""Open an OpenStreetMap file: unpack it, convert it if it is JSON, check that it is whole, and read its header."""

from __future__ import annotations

import bz2
import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ...landscape.tags import Relation
from ...values.errors import DamagedFileError, InputError
from ...values.feedback import Feedback
from ..markup import escaped
from ..scratch import scratch_folder
from . import pbf
from .osm_xml import NotOsmError, XmlSurvey, copy_for_gdal, start_of
from .pbf import Bounds

_CHUNK_BYTES = 2**20
_GZIP_MARK = b"\x1f\x8b"
_BZIP2_MARK = b"BZh"

_KINDS = ("node", "way", "relation")


@dataclass(frozen=True, kw_only=True)
class OsmSource:
    """A source is a whole, unpacked file that GDAL can read.

    `boxes` are its header's bounds: west, south, east and north.
    """

    name: str
    path: Path
    boxes: list[Bounds]
    date: str | None
    scratch: Path
    is_pbf: bool
    read_multipolygons: Callable[[], Iterable[Relation]]

    def multipolygons_with(self, way_ids: set[int]) -> list[Relation]:
        """Return the multipolygons that have one of these ways.

        GDAL drops those that it cannot complete, without a word.
        """
        try:
            return [relation for relation in self.read_multipolygons() if not way_ids.isdisjoint(relation.roles)]
        except (ValueError, KeyError, IndexError) as error:
            raise damage_error(self.name, "a relation cannot be read") from error


def damage_error(name: str, reason: object) -> DamagedFileError:
    """Return the error for a file that cannot be trusted."""
    cause = str(reason).rstrip(".")
    return DamagedFileError(f"“{name}” is truncated or damaged: {cause}. Download or copy it again.", cause)


def is_osm_file(path: Path) -> bool:
    """Return whether a file is meant to be OpenStreetMap data, by its name or its first bytes."""
    if {".osm", ".pbf"} & {suffix.lower() for suffix in path.suffixes[-2:]}:
        return path.suffix.lower() in (".osm", ".pbf", ".gz", ".bz2", ".xml", ".json")
    try:
        start = start_of(path)
    except OSError:
        return False
    is_reply = _is_json(start) and (b'"osm3s"' in start or b'"elements"' in start)
    return is_reply or pbf.is_pbf(start) or re.search(rb"<osm\s", start) is not None


@contextmanager
def open_osm(path: Path, feedback: Feedback, name: str | None = None) -> Iterator[OsmSource]:
    """Open PBF, or XML or Overpass's JSON with or without compression, told apart by content."""
    name = name or path.name
    try:
        start = start_of(path)
    except OSError as error:
        raise InputError(f"Cannot open “{path}”: {error.strerror}. Check the name.") from error
    with scratch_folder() as scratch:
        try:
            if pbf.is_pbf(start):
                source = _pbf_source(path, name, scratch)
            else:
                source = _xml_source(_as_xml(path, scratch, feedback), name, scratch, feedback)
        except InputError:
            raise
        except (ValueError, EOFError, OverflowError, OSError, zlib.error) as error:
            raise damage_error(name, error) from error
        yield source


def _pbf_source(path: Path, name: str, scratch: Path) -> OsmSource:
    boxes, date = pbf.read_header(path)
    return OsmSource(
        name=name,
        path=path,
        boxes=boxes,
        date=date,
        scratch=scratch,
        is_pbf=True,
        read_multipolygons=partial(pbf.read_multipolygons, path),
    )


def _xml_source(path: Path, name: str, scratch: Path, feedback: Feedback) -> OsmSource:
    survey = _checked_survey(path, name, feedback)
    if not survey.suits_gdal:
        copy = scratch / "copied.osm"
        copy_for_gdal(path, copy, feedback)
        path = copy
    return OsmSource(
        name=name,
        path=path,
        boxes=survey.boxes,
        date=survey.date,
        scratch=scratch,
        is_pbf=False,
        read_multipolygons=survey.multipolygons.copy,
    )


def _checked_survey(path: Path, name: str, feedback: Feedback) -> XmlSurvey:
    """Return the survey of an XML file, and refuse one of which GDAL would make a map with parts missing."""
    try:
        survey = XmlSurvey(path, feedback)
    except NotOsmError as error:
        what = "not OpenStreetMap data" if path.stat().st_size else "empty"
        raise InputError(f"“{name}” is {what}. Give a .osm.pbf, .osm, .osm.gz or .osm.bz2 file.") from error
    if survey.remark is not None:
        cause = f"it is partial, and the server remarked “{survey.remark.rstrip('.')}”"
        raise DamagedFileError(f"“{name}” cannot be used: {cause}. Download it again, or a smaller area.", cause)
    if survey.ways_lack_nodes:
        raise InputError(
            f"The ways of “{name}” come without their nodes, so all lines and areas would be missing. Export it "
            "with the nodes: in Overpass, end the query with “(._;>;); out body;”, not “out geom” or “out center”."
        )
    return survey


def _as_xml(path: Path, scratch: Path, feedback: Feedback) -> Path:
    """Return the file itself, or a copy that is unpacked and, if it was JSON, converted."""
    path = _unpacked(path, scratch / "unpacked.osm", feedback)
    if not _is_json(start_of(path)):
        return path
    converted = scratch / "converted.osm"
    _json_to_xml(path, converted)
    return converted


def _unpacked(path: Path, target: Path, feedback: Feedback) -> Path:
    """Return the file itself if it is not compressed, or else `target`, into which it is unpacked."""
    start = start_of(path)
    if not start.startswith((_GZIP_MARK, _BZIP2_MARK)):
        return path
    with gzip.open(path) if start.startswith(_GZIP_MARK) else bz2.open(path) as packed, target.open("wb") as copy:
        while chunk := packed.read(_CHUNK_BYTES):
            feedback.progress(0)
            copy.write(chunk)
    return target


def _is_json(start: bytes) -> bool:
    """Return whether a file with these first bytes is JSON: a brace comes before any word or XML tag."""
    return re.match(rb"[^\w<]*\{", start) is not None


def _json_to_xml(source: Path, target: Path) -> None:
    """Write Overpass's JSON as the XML that GDAL reads. Raise ValueError if it is cut short or is not Overpass's."""
    try:
        reply = json.loads(source.read_bytes())
        date = reply.get("osm3s", {}).get("timestamp_osm_base")
        with target.open("w", encoding="utf-8") as file:
            file.write(f'<osm version="0.6">\n<meta osm_base="{_escaped(date)}"/>\n')
            file.writelines(map(_xml_element, _in_file_order(reply["elements"])))
            if "remark" in reply:
                file.write(f"<remark>{_escaped(reply['remark'])}</remark>")
            file.write("</osm>\n")
    except json.JSONDecodeError as error:
        raise ValueError(f"its JSON breaks off at character {error.pos:,}") from error
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError("its JSON is not a reply from Overpass") from error


def _in_file_order(elements: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the nodes, ways and relations, each once and by id. An element with tags replaces its skeleton."""
    by_key = {}
    for element in sorted(elements, key=lambda element: "tags" in element):
        if element["type"] in _KINDS:
            by_key[_KINDS.index(element["type"]), int(element["id"])] = element
    return [by_key[key] for key in sorted(by_key)]


def _xml_element(element: dict[str, Any]) -> str:
    kind = element["type"]
    place = f' lat="{float(element["lat"])}" lon="{float(element["lon"])}"' if kind == "node" else ""
    children = [
        *(f'<nd ref="{int(node)}"/>' for node in element.get("nodes", ())),
        *(
            f'<member type="{_escaped(member["type"])}" ref="{int(member["ref"])}" role="{_escaped(member["role"])}"/>'
            for member in element.get("members", ())
        ),
        *(f'<tag k="{_escaped(key)}" v="{_escaped(value)}"/>' for key, value in element.get("tags", {}).items()),
    ]
    return f'<{kind} id="{int(element["id"])}"{place}>{"".join(children)}</{kind}>\n'


def _escaped(value: object) -> str:
    return escaped(value, " ")
