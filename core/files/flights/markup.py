"""XML as a plain tree, read without entities or a document type, which flight files never need."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from ...values.errors import InputError
from ..tables.tables import decode

_DEEPEST = 100


@dataclass(slots=True)
class Node:
    """`name` lacks its prefix, because namespaces vary between versions."""

    name: str
    text: str = ""
    children: list[Node] = field(default_factory=list)

    def every(self, *names: str) -> Iterator[Node]:
        """The outermost descendants of these names, in order."""
        for child in self.children:
            yield from [child] if child.name in names else child.every(*names)

    def value(self, name: str) -> str:
        """The text of the first descendant of this name."""
        return next((node.text.strip() for node in self.every(name)), "")


def xml_text(data: bytes) -> str:
    """The document without its declaration, whose encoding no longer applies."""
    declared = re.match(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']((?!utf)[\w-]+)""", data, re.IGNORECASE)
    try:
        text = data.decode(declared[1].decode()) if declared else decode(data)
    except (LookupError, ValueError):
        text = decode(data)
    return re.sub(r"^\s*<\?xml\s[^>]*>", "", text)


def parse_xml(text: str, depth: int = _DEEPEST) -> Node:
    """The root, with its descendants down to `depth`."""
    parser, open_nodes, pieces = expat.ParserCreate(), [Node("")], list[str]()

    def start(name: str, _attributes: object) -> None:
        if len(open_nodes) > _DEEPEST:
            raise InputError(f"its XML is nested more than {_DEEPEST} deep")
        open_nodes.append(Node(name.rpartition(":")[2]))
        if len(open_nodes) <= depth + 1:
            open_nodes[-2].children.append(open_nodes[-1])
        pieces.clear()

    def end(_name: str) -> None:
        open_nodes.pop().text = "".join(pieces)
        pieces.clear()

    def document_type(_name: str, system_id: str | None, public_id: str | None, has_subset: bool) -> None:
        if system_id or public_id or has_subset:
            raise InputError("its XML declares a document type or entities, which are not read")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, pieces.append
    parser.StartDoctypeDeclHandler = document_type
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise InputError(f"its XML is cut short or damaged ({error})") from None
    return open_nodes[0].children[0]
