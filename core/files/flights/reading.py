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
from ..text import text_of
from .geojson import is_caltopo, read_geojson
from .gpx import read_gpx
from .kml import read_kml
from .markup import Node, parse_xml
from .mavlink import read_plan, read_waypoints
from .missions import say_what_missions_lack
from .tabular import read_tabular
from .wpml import is_wpml, read_wpml

_EXTENSIONS = (".gpx", ".kml", ".kmz", ".wpml", ".plan", ".waypoints", ".txt", ".tsv", ".xlsx", ".ods")
_LIMIT = f"the limit of {MAX_FLIGHT_BYTES // 2**20} MB"
_START_BYTES = 2**16
_NOT_ASCII = bytes([0, *range(128, 256)])


def is_flight_file(path: Path) -> bool:
    """As opposed to a GIS layer, whose fields say more."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".json", ".geojson") or not path.is_file():
        return suffix in _EXTENSIONS
    with path.open("rb") as file:
        start = _ascii_start(file.read(_START_BYTES))
    if suffix == ".csv":
        header = start.partition(b"\n")[0]
        return not re.search(rb"\bwkt\b", header, re.IGNORECASE)
    try:
        document = _json(_contents(path))
        return "fileType" in document or is_caltopo(document) or b'"coordTimes"' in start
    except (InputError, TypeError, AttributeError):
        return False


def read_flights(path: Path, feedback: Feedback) -> list[Recording]:
    """The file's tracks, routes and lines, as it holds them."""
    try:
        recordings = _read_document(path, feedback)
    except InputError as error:
        raise InputError(f"“{path.name}” cannot be imported: {str(error).removesuffix('.')}.") from None
    if recordings is None:
        recordings = read_tabular(path, feedback)
    say_what_missions_lack(path.name, recordings, feedback)
    return recordings


def _read_document(path: Path, feedback: Feedback) -> list[Recording] | None:
    """None if the file is not XML, JSON or a list of waypoints, and so may be a table."""
    data = _contents(path)
    if data.startswith(b"PK\x03\x04"):
        data = _document_in(data, feedback)
    start = _ascii_start(data)
    if start.startswith(b"<"):
        return _from_xml(parse_xml(data), feedback)
    if start.startswith((b"{", b"[")):
        return _from_json(_json(data), feedback)
    if start.upper().startswith(b"QGC WPL"):
        return read_waypoints(text_of(data, path.name, feedback), feedback)
    return None


def _ascii_start(data: bytes) -> bytes:
    """The first ASCII characters, which tell the format and are the same in every encoding that is read."""
    return data[:_START_BYTES].translate(None, _NOT_ASCII).lstrip()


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
            name = _document_name(archive, feedback)
            if name is None:
                return data
            with archive.open(name) as file:
                return file.read(MAX_FLIGHT_BYTES)
    except InputError:
        raise
    except (BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InputError(f"the archive is cut short, damaged or locked ({error}). Export it again") from None


def _document_name(archive: ZipFile, feedback: Feedback) -> str | None:
    members = [member for member in archive.infolist() if not member.filename.startswith("__MACOSX")]
    waylines = [member for member in members if member.filename.lower().endswith(".wpml")]
    kml_files = [member for member in members if member.filename.lower().endswith(".kml")]
    documents = waylines + kml_files
    if (size := sum(member.file_size for member in documents or members)) > MAX_FLIGHT_BYTES:
        raise InputError(f"it unpacks to {size / 2**20:,.0f} MB, which is more than {_LIMIT}. Split it")
    if len(kml_files) > 1 and not waylines:
        feedback.warn(
            f"Only {kml_files[0].filename} is read of the KMZ's {len(kml_files)} KML files. Unzip it to import the "
            "others."
        )
    return documents[0].filename if documents else None


def _from_xml(root: Node, feedback: Feedback) -> list[Recording]:
    if root.name == "gpx":
        return read_gpx(root)
    if root.name not in ("kml", "Document", "Folder", "Placemark"):
        raise InputError(f"its XML is <{root.name[:30]}>, not GPX or KML. Export it as one of those")
    return read_wpml(root) if is_wpml(root) else read_kml(root, feedback)


def _json(data: bytes) -> Any:
    try:
        return json.loads(data)
    except UnicodeDecodeError:
        raise InputError("its JSON is not in Unicode. Save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"its JSON is cut short or damaged ({error}). Export it again") from None


def _from_json(document: Any, feedback: Feedback) -> list[Recording]:
    try:
        return read_plan(document, feedback) if "fileType" in document else read_geojson(document, feedback)
    except (KeyError, IndexError, TypeError, AttributeError, RecursionError):
        raise InputError("its JSON is neither a QGroundControl plan nor GeoJSON. Export it as one of those") from None
