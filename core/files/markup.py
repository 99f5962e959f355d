"""Read XML as a plain tree, and escape text for it. Entities and document types are refused: no file needs them."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from ..values.errors import InputError

_DEEPEST = 100
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(slots=True)
class Node:
    """A node is an XML element. Its `name` lacks the prefix, because namespaces vary between versions."""

    name: str
    attributes: dict[str, str] = field(default_factory=dict)
    text: str = ""
    children: list[Node] = field(default_factory=list)

    def every(self, *names: str) -> Iterator[Node]:
        """Yield the outermost descendants of these names, in order."""
        for child in self.children:
            if child.name in names:
                yield child
            else:
                yield from child.every(*names)

    def value(self, name: str) -> str:
        """Return the text of the first descendant of this name."""
        return next((node.text.strip() for node in self.every(name)), "")

    def own(self, name: str) -> list[Node]:
        """Return the children of this name."""
        return [child for child in self.children if child.name == name]

    def own_value(self, name: str) -> str:
        """Return the text of the first child of this name."""
        return next((child.text.strip() for child in self.own(name)), "")


def parse_xml(data: bytes) -> Node:
    """Return the root element of an XML document, with all its descendants."""
    open_nodes = [Node("")]
    pieces: list[str] = []

    def start(name: str, attributes: dict[str, str]) -> None:
        if len(open_nodes) > _DEEPEST:
            raise InputError(f"its XML is nested more than {_DEEPEST} deep. Export it again")
        node = Node(name.rpartition(":")[2], attributes)
        open_nodes[-1].children.append(node)
        open_nodes.append(node)
        pieces.clear()

    def end(_name: str) -> None:
        open_nodes.pop().text = "".join(pieces)
        pieces.clear()

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = pieces.append
    parser.StartDoctypeDeclHandler = _refuse_document_type
    try:
        parser.Parse(data.lstrip(), True)
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise InputError(
            f"its XML is cut short or damaged, or not in the encoding that it declares ({error}). Export it again, or "
            "save it as UTF-8"
        ) from None
    return open_nodes[0].children[0]


def _refuse_document_type(_name: str, system_id: str | None, public_id: str | None, has_subset: bool) -> None:
    if system_id or public_id or has_subset:
        raise InputError("its XML declares a document type or entities, which are not read. Export it again")


def escaped(value: object, stand_in: str = "") -> str:
    """Return a value as text for XML, with `stand_in` in place of each character that XML cannot hold."""
    return html.escape(_NOT_IN_XML.sub(stand_in, str(value)))
