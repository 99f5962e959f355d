"""Opening a mission file or a flight log, whose format is told by its content."""

from __future__ import annotations

import io
import json
import lzma
import re
import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from ...flight.recordings import Recording
from ...values.errors import InputError
from ...values.feedback import Feedback
from ...values.limits import MAX_FLIGHT_BYTES
from ..tables.tables import decode
from .geojson import is_caltopo, read_geojson
from .gpx import read_gpx
from .kml import read_kml
from .markup import Node, parse_xml, xml_text
from .mavlink import read_plan, read_waypoints
from .tabular import read_tabular
from .wpml import is_wpml, read_wpml

_EXTENSIONS = (".gpx", ".kml", ".kmz", ".wpml", ".plan", ".waypoints", ".txt", ".tsv", ".xlsx", ".ods")
_LIMIT = f"the limit of {MAX_FLIGHT_BYTES // 2**20} MB"


def is_flight_file(path: Path) -> bool:
    """As opposed to a GIS layer, whose fields say more."""
    if path.suffix.lower() not in (".csv", ".json", ".geojson") or not path.is_file():
        return path.suffix.lower() in _EXTENSIONS
    with path.open("rb") as file:
        start = decode(file.read(2**16))
    if path.suffix.lower() == ".csv":
        return not re.search(r"\bwkt\b", start.partition("\n")[0], re.IGNORECASE)
    try:
        document = _json(decode(_contents(path)))
        return "fileType" in document or is_caltopo(document) or '"coordTimes"' in start
    except (InputError, TypeError, AttributeError):
        return False


def read_flights(path: Path, feedback: Feedback) -> list[Recording]:
    try:
        data = _contents(path)
        data = _document_in(data, feedback) if data.startswith(b"PK\x03\x04") else data
        start = decode(data[:4000]).lstrip("\ufeffï»¿ \t\r\n")
        if start.startswith("<"):
            return _from_xml(xml_text(data), feedback)
        if start.startswith(("{", "[")):
            return _from_json(_json(decode(data)), feedback)
        if start.upper().startswith("QGC WPL"):
            return read_waypoints(decode(data), feedback)
    except InputError as error:
        raise InputError(f"“{path.name}” cannot be imported: {error}.") from None
    return read_tabular(path, feedback)


def _contents(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FLIGHT_BYTES:
            raise InputError(f"it is larger than {_LIMIT}. Split it")
        if data := path.read_bytes():
            return data
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the name") from None
    raise InputError("it is empty. Export it again")


def _document_in(data: bytes, feedback: Feedback) -> bytes:
    """A KMZ's waylines or its KML. Any other archive is taken for a spreadsheet, and given back as it is."""
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            members = [each for each in archive.infolist() if not each.filename.startswith("__MACOSX")]
            documents = [each for each in members if each.filename.lower().endswith((".wpml", ".kml"))]
            if (size := sum(each.file_size for each in documents or members)) > MAX_FLIGHT_BYTES:
                raise InputError(f"it unpacks to {size / 2**20:,.0f} MB, which is more than {_LIMIT}. Split it")
            if not documents:
                return data
            if len(documents) > 1 and not any(each.filename.lower().endswith(".wpml") for each in documents):
                feedback.warn(
                    f"Only {documents[0].filename} is read of the KMZ's {len(documents)} KML files. Unzip it to "
                    "import the others."
                )
            with archive.open(min(documents, key=lambda each: not each.filename.lower().endswith(".wpml"))) as file:
                return file.read(MAX_FLIGHT_BYTES)
    except InputError:
        raise
    except (BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InputError(f"the archive is cut short, damaged or locked ({error}). Export it again") from None


def _from_xml(text: str, feedback: Feedback) -> list[Recording]:
    try:
        root = parse_xml(text, depth=1)
        if root.name != "gpx":
            root = parse_xml(text)
    except InputError as error:
        raise InputError(f"{error}. Export it again") from None
    if root.name == "gpx":
        return read_gpx(text)
    if root.name not in ("kml", "Document", "Folder", "Placemark"):
        raise InputError(f"its XML is <{root.name[:30]}>, not GPX or KML. Export it as one of those")
    return read_wpml(root) if is_wpml(root) else read_kml(Node("", children=[root]), feedback)


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"its JSON is cut short or damaged ({error}). Export it again") from None


def _from_json(document: Any, feedback: Feedback) -> list[Recording]:
    try:
        return read_plan(document, feedback) if "fileType" in document else read_geojson(document, feedback)
    except (KeyError, IndexError, TypeError, AttributeError, RecursionError):
        raise InputError("its JSON is neither a QGroundControl plan nor GeoJSON. Export it as one of those") from None
