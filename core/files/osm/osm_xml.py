"""Find what GDAL does not report of OpenStreetMap XML, and copy the file without what GDAL would misread."""

from __future__ import annotations

import re
from array import array
from pathlib import Path
from typing import TextIO
from xml.parsers import expat

import numpy as np

from ...landscape.tags import Relation
from ...values.feedback import Feedback
from .pbf import Bounds

Attributes = dict[str, str]

_CHUNK_BYTES = 2**20
_GDAL_SNIFFS_BYTES = 1000
_SAMPLED_NODES = 5_000
_ELEMENTS = frozenset({"node", "way", "relation"})
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_ESCAPES = str.maketrans({character: f"&#{ord(character)};" for character in '&<>"\t\r\n'})
_CUT_SHORT = (
    expat.errors.XML_ERROR_NO_ELEMENTS,
    expat.errors.XML_ERROR_UNCLOSED_TOKEN,
    expat.errors.XML_ERROR_PARTIAL_CHAR,
)


class NotOsmError(Exception):
    """The file does not begin as OpenStreetMap XML."""


class XmlSurvey:
    """A survey holds what one pass over an XML file finds.

    `boxes` and `date` come from the header. `remark` is what a server said about a reply that it could not finish.
    Raises NotOsmError, or ValueError if the file is cut short or damaged.
    """

    def __init__(self, path: Path, feedback: Feedback) -> None:
        self.boxes: list[Bounds] = []
        self.date: str | None = None
        self.remark: str | None = None
        self.multipolygons: list[Relation] = []
        self._has_root = False
        self._has_deleted = False
        self._declares_utf8 = True
        self._node_ids = array("q")
        self._used_node_ids: list[str | None] = []
        self._relation_id = 0
        self._tags: dict[str, str] = {}
        self._roles: dict[int, str] = {}
        self._start_bytes = start_of(path)
        self._parser = _parser_for(self._start_bytes)
        self._parser.XmlDeclHandler = self._on_declaration
        self._parser.StartElementHandler = self._on_root
        try:
            _parse(self._parser, path, feedback)
        except KeyError as error:
            raise ValueError(f"line {self._parser.CurrentLineNumber:,} lacks the attribute {error}") from error
        except (expat.ExpatError, LookupError) as error:
            if not self._has_root:
                raise NotOsmError from error
            raise ValueError(self._fault()) from error
        finally:
            del self._parser  # its handlers refer back to the survey

    @property
    def ways_lack_nodes(self) -> bool:
        """Return whether the file holds none of the nodes that its first ways use."""
        if not self._used_node_ids:
            return False
        used = [int(node_id) for node_id in self._used_node_ids if node_id]
        return not np.isin(self._node_ids, used).any()

    @property
    def suits_gdal(self) -> bool:
        """Return whether GDAL reads the file rightly as it is.

        GDAL knows a file by an early “<osm”, reads few encodings, and takes deleted elements for mapped ones.
        """
        return b"<osm" in self._start_bytes and self._declares_utf8 and not self._has_deleted

    def _fault(self) -> str:
        reason = expat.ErrorString(self._parser.ErrorCode)
        if reason in _CUT_SHORT:
            return "it does not end with </osm>"
        return f"line {self._parser.ErrorLineNumber:,} has damaged XML ({reason})"

    def _on_declaration(self, _version: str, encoding: str | None, _standalone: int) -> None:
        self._declares_utf8 = encoding is None or encoding.upper() == "UTF-8"

    # One of the next four handles the start of each XML element, according to where in the file the parser is.

    def _on_root(self, name: str, attributes: Attributes) -> None:
        if name != "osm":
            raise NotOsmError
        self._has_root = True
        self._parser.StartElementHandler = self._on_header
        self._on_header(name, attributes)

    def _on_header(self, name: str, attributes: Attributes) -> None:
        if name in _ELEMENTS:
            self._parser.StartElementHandler = self._on_body
            self._on_body(name, attributes)
            return
        if name in ("bounds", "bound"):
            self.boxes.append(_box(attributes))
        elif name == "remark":
            self._begin_remark()
        if date := _DATE.match(attributes.get("osm_base") or attributes.get("timestamp", "")):
            self.date = self.date or date[0]

    def _on_body(self, name: str, attributes: Attributes) -> None:
        """Return handle an element after the header. This runs millions of times, so the commonest names come first."""
        if name == "nd":
            if len(self._used_node_ids) < _SAMPLED_NODES:
                self._used_node_ids.append(attributes.get("ref"))
        elif name in _ELEMENTS:
            if _is_deleted(attributes):
                self._has_deleted = True
            elif name == "node":
                self._node_ids.append(int(attributes["id"]))
            elif name == "relation":
                self._begin_relation(int(attributes["id"]))
        elif name == "remark":
            self._begin_remark()

    def _on_relation_child(self, name: str, attributes: Attributes) -> None:
        if name == "tag":
            self._tags[attributes.get("k", "")] = attributes.get("v", "")
        elif name == "member" and attributes.get("type") == "way":
            self._roles[int(attributes["ref"])] = attributes.get("role", "")
        elif name == "nd":
            self._on_body(name, attributes)

    def _begin_relation(self, relation_id: int) -> None:
        self._relation_id = relation_id
        self._tags = {}
        self._roles = {}
        self._parser.StartElementHandler = self._on_relation_child
        self._parser.EndElementHandler = self._end_relation

    def _end_relation(self, name: str) -> None:
        if name != "relation":
            return
        if self._tags.get("type") == "multipolygon":
            self.multipolygons.append(Relation(id=self._relation_id, tags=self._tags, roles=self._roles))
        self._parser.StartElementHandler = self._on_body
        self._parser.EndElementHandler = None

    def _begin_remark(self) -> None:
        pieces: list[str] = []

        def end_remark(_name: str) -> None:
            self.remark = self.remark or "".join(pieces).strip()
            self._parser.CharacterDataHandler = None
            self._parser.EndElementHandler = None

        self._parser.CharacterDataHandler = pieces.append
        self._parser.EndElementHandler = end_remark


def copy_for_gdal(path: Path, target: Path, feedback: Feedback) -> None:
    """Write a surveyed file again in UTF-8, from its root on, and without what an editor has deleted."""
    with target.open("w", encoding="utf-8") as file:
        copier = _Copier(file)
        parser = _parser_for(start_of(path))
        parser.StartElementHandler = copier.start
        parser.EndElementHandler = copier.end
        _parse(parser, path, feedback)


class _Copier:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._depth_in_deleted = 0

    def start(self, name: str, attributes: Attributes) -> None:
        if self._depth_in_deleted or (name in _ELEMENTS and _is_deleted(attributes)):
            self._depth_in_deleted += 1
        else:
            listed = "".join(f' {key}="{value.translate(_ESCAPES)}"' for key, value in attributes.items())
            self._file.write(f"<{name}{listed}>")

    def end(self, name: str) -> None:
        if self._depth_in_deleted:
            self._depth_in_deleted -= 1
        else:
            self._file.write(f"</{name}>\n")


def _is_deleted(attributes: Attributes) -> bool:
    return attributes.get("action") == "delete" or attributes.get("visible") == "false"


def _box(attributes: Attributes) -> Bounds:
    """Return a header's bounds. Osmosis writes <bound box="…">, and all others <bounds minlat="…" …>."""
    if "box" in attributes:
        sides = attributes["box"].split(",")
    else:
        sides = [attributes[key] for key in ("minlat", "minlon", "maxlat", "maxlon")]
    south, west, north, east = map(float, sides)
    return west, south, east, north


def start_of(path: Path) -> bytes:
    """Return the first bytes of a file, by which GDAL tells its format."""
    with path.open("rb") as file:
        return file.read(_GDAL_SNIFFS_BYTES)


def _parser_for(start: bytes) -> expat.XMLParserType:
    """Return an XML parser for a file with these first bytes.

    Windows tools save as UTF-16 and leave a declaration that says UTF-8, which expat must be told to overrule.
    """
    return expat.ParserCreate("UTF-16" if b"\0" in start else None)


def _parse(parser: expat.XMLParserType, path: Path, feedback: Feedback) -> None:
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            feedback.progress(0)
            parser.Parse(chunk)
    parser.Parse(b"", True)
