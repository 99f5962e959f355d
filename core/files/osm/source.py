"""Opening an OpenStreetMap file: unpacking it, checking that it is whole, and reading its header."""

from __future__ import annotations

import bz2
import codecs
import gzip
import html
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ...values.errors import DamagedFileError, InputError
from ...values.feedback import Feedback
from ..scratch import scratch_folder
from . import pbf
from .osm_xml import as_mapped
from .overpass_json import json_to_xml
from .pbf import Box

_CHUNK_BYTES = 2**20
_GDAL_SNIFFS_BYTES = 1000


@dataclass(frozen=True)
class OsmSource:
    """A whole, unpacked file that GDAL can read. `boxes` are its header's bounds: west, south, east, north."""

    name: str
    path: Path
    boxes: list[Box]
    date: str | None
    scratch: Path
    is_pbf: bool


def damaged(name: str, reason: object) -> DamagedFileError:
    """The error for a file that cannot be trusted."""
    cause = str(reason).rstrip(".")
    return DamagedFileError(f"“{name}” is truncated or damaged: {cause}. Download or copy it again.", cause)


@contextmanager
def open_osm(path: Path, feedback: Feedback, name: str | None = None) -> Iterator[OsmSource]:
    """Open PBF, or XML or Overpass's JSON with or without compression, told apart by content."""
    name = name or path.name
    try:
        with path.open("rb") as file:
            start = file.read(_GDAL_SNIFFS_BYTES)
    except OSError as error:
        raise InputError(f"Cannot open “{path}”: {error.strerror}. Check the name.") from error
    with scratch_folder() as scratch:
        try:
            if pbf.is_pbf(start):
                plain, (boxes, date) = path, pbf.read_header(path)
            else:
                plain = (
                    path
                    if re.match(rb"[^{]*<osm", start) and b"\0" not in start
                    else _unpacked(path, start, scratch / "unpacked.osm", feedback)
                )
                boxes, date = _xml_header(plain, name)
                plain = as_mapped(plain, name, scratch / "kept.osm")
        except InputError:
            raise
        except (ValueError, EOFError, OSError, zlib.error) as error:
            raise damaged(name, error) from error
        yield OsmSource(name, plain, boxes, date, scratch, pbf.is_pbf(start))


def _unpacked(path: Path, start: bytes, target: Path, feedback: Feedback) -> Path:
    """The XML without compression, and in UTF-8 if it was saved as UTF-16, as Windows tools do."""
    opener = gzip.open if start.startswith(b"\x1f\x8b") else bz2.open if start.startswith(b"BZh") else open
    with opener(path, "rb") as source, target.open("wb") as copy:
        chunk = source.read(_CHUNK_BYTES)
        utf16 = chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        decode = codecs.getincrementaldecoder("utf-16")().decode
        chunk = re.sub(rb"^<\?xml.*?\?>", b"", decode(chunk).encode()) if utf16 else chunk
        is_json = chunk.lstrip(codecs.BOM_UTF8 + b" \t\r\n").startswith(b"{")
        if (root := 0 if is_json else chunk.find(b"<osm")) < 0:
            raise InputError(
                f"“{path.name}” is {'not OpenStreetMap data' if chunk else 'empty'}. "
                "Give a .osm.pbf, .osm, .osm.gz or .osm.bz2 file."
            )
        chunk = chunk[root:] if root > _GDAL_SNIFFS_BYTES - 10 else chunk
        while chunk:
            feedback.progress(0)
            copy.write(chunk)
            chunk = source.read(_CHUNK_BYTES)
            chunk = decode(chunk).encode() if utf16 else chunk
    if is_json:
        json_to_xml(target, converted := target.with_name("converted.osm"))
        return converted
    return target


def _xml_header(path: Path, name: str) -> tuple[list[Box], str | None]:
    with path.open("rb") as file:
        start = file.read(2**16).decode(errors="replace")
        file.seek(max(0, path.stat().st_size - 2**16))
        end = file.read().decode(errors="replace")
    if not re.search(r"</osm\s*>|<osm\b[^>]*/>", end):
        raise damaged(name, "it does not end with </osm>")
    if remark := re.search(r"<remark>\s*(.*?)\s*</remark>", start + end, re.DOTALL):
        cause = f"it is partial, and the server remarked “{html.unescape(remark[1]).rstrip('.')}”"
        raise DamagedFileError(f"“{name}” cannot be used: {cause}. Download it again, or a smaller area.", cause)
    start = re.split(r"<(?:node|way|relation)\b", start, maxsplit=1)[0]
    boxes = []
    for element in re.findall(r"<bounds?\b[^>]*>", start):
        given = dict(re.findall(r"""(\w+)\s*=\s*["']([^"']*)""", element))
        sides = (
            given["box"].split(",")
            if "box" in given
            else [given.get(k, "") for k in ("minlat", "minlon", "maxlat", "maxlon")]
        )
        south, west, north, east = (float(side) for side in sides)
        boxes.append((west, south, east, north))
    date = re.search(r"""(?:osm_base|timestamp)\s*=\s*["'](\d{4}-\d\d-\d\d)""", start)
    return boxes, date[1] if date else None
