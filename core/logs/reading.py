"""Flight logs and mission files are opened here, and handed to the reader that their content calls for."""

from __future__ import annotations

import filecmp
import io
import json
import lzma
import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from ..files.markup import Node, parse_xml
from ..files.text import text_of
from ..files.vectors.polygon_files import spatial_layers
from ..values.errors import InputError
from ..values.feedback import SILENT, Feedback
from ..values.limits import MAX_AUTOPILOT_LOG_BYTES, MAX_FLIGHT_BYTES
from .ardupilot import read_ardupilot
from .garmin import read_garmin
from .geojson import is_caltopo, read_geojson
from .gpx import read_gpx
from .kml import read_kml
from .mavlink import read_plan, read_waypoints
from .missions import report_missing_fields
from .photos import PHOTO_EXTENSIONS, is_photo, photo_driver, photos_in, read_photos
from .px4 import read_px4
from .recordings import TIME, UNKNOWN_CLOCK, FlightFile, LogClock, Recording, check_positions
from .subtitles import is_subtitles, read_subtitles
from .tabular import read_tabular
from .tlog import read_tlog
from .wpml import is_wpml, read_wpml

_EXTENSIONS = (".gpx", ".kml", ".kmz", ".wpml", ".plan", ".waypoints", ".txt", ".tsv", ".xlsx", ".ods")
_LAYER_EXTENSIONS = (".gpkg", ".shp", ".fgb", ".sqlite", ".gml", ".gdb")
_BINARY_EXTENSIONS = (".bin", ".tlog", ".ulg", ".fit", ".kmz", *PHOTO_EXTENSIONS)
_LIMIT = f"the limit of {MAX_FLIGHT_BYTES // 2**20} MB"
_START_BYTES = 2**16
_NOT_ASCII = bytes([0, *range(128, 256)])
_STRUCTURE_ERRORS = (KeyError, IndexError, TypeError, AttributeError, RecursionError)
_ZIP = b"PK\x03\x04"
_EXPORTED_STEM = re.compile(r"(period-.+-)?drone-.+-sortie-\d+|.+-part-\d+")
_TRACK_MARKUP = re.compile(rb"<(\w+:)?(gpx|kml)\b")
_QUOTED_POSITION = re.compile(rb'"coordinates"\s*:[\s\[]+"')

_LogReader = Callable[[Path, Feedback], list[Recording]]
_LOG_READERS: dict[bytes, _LogReader] = {
    rb"\xa3\x95\x80": read_ardupilot,
    rb"(\xef\xbb\xbf)?\s*FMT, ?128,": partial(read_ardupilot, is_text=True),
    rb"ULog\x01\x12\x35": read_px4,
    rb"[\x0c\x0e].{7}\.FIT": read_garmin,
    rb"\0[\0-\x0f].{6}[\xfd\xfe]": read_tlog,  # a time in microseconds, and the mark of a MAVLink message
}

_FOR_DJI = "Convert it to CSV with Airdata or Flight Reader, or import the video's subtitles (.srt) or the photos"
_FOR_PICTURES = "Import the JPEG that the camera saved, or convert it to JPEG with its tags kept"
_WITH_GPSBABEL = "Convert it to GPX with GPSBabel"


@dataclass(frozen=True)
class _ForeignFormat:
    """A foreign format is one that is not read, but can be named with the way to convert it.

    A file is of this format if it has the `signature` at its start, and one of the `extensions` if any is given.
    """

    title: str
    conversion: str
    signature: bytes = b""
    extensions: tuple[str, ...] = ()


_FOREIGN_FORMATS = (
    # It starts with a small number of eight bytes, so with more zeros in a row than any text has.
    _ForeignFormat("DJI's own flight record, which is encrypted", _FOR_DJI, rb".{4}\0{4}", (".txt",)),
    _ForeignFormat("a DJI aircraft's own log, which is encrypted", _FOR_DJI, rb".{0,255}\0{4}", (".dat",)),
    _ForeignFormat("Autel's own flight record", "Convert it to CSV with Airdata", rb"AUTEL_FR"),
    _ForeignFormat(
        "the subtitles of an Autel drone's video",
        "Convert the flight's record to CSV with Airdata, or import the photos",
        rb"[^\w[]{0,9}\[Script Info\]",
    ),
    _ForeignFormat(
        "the log of Parrot's FreeFlight",
        "Convert it to CSV or GPX with Airdata",
        rb'[^\w{]{0,9}\{.*"details_(?:headers|data)"',
    ),
    _ForeignFormat("a HEIF picture", _FOR_PICTURES, rb".{4}ftyp(?:hei|mif1|avif)"),
    _ForeignFormat("a raw photo", _FOR_PICTURES, extensions=(".dng", ".arw", ".cr2", ".cr3", ".nef")),
    _ForeignFormat("a PNG picture", _FOR_PICTURES, rb"\x89PNG"),
    _ForeignFormat(
        "a video",
        "Import the subtitles (.srt) that the drone wrote beside it, or the flight's log. If the subtitles are inside "
        "the video, “ffmpeg -i VIDEO -map 0:s:0 video.srt” takes them out",
        rb".{4}(?:ftyp|moov|mdat)|RIFF.{4}AVI |\x1aE\xdf\xa3",
    ),
    _ForeignFormat("Mission Planner's raw telemetry", "Import the .tlog of the same name", extensions=(".rlog",)),
    _ForeignFormat("a Garmin database", "Export it as GPX from BaseCamp", rb"MsRc[df]"),
    _ForeignFormat("a Garmin TCX file", _WITH_GPSBABEL, rb"[^\w<]{0,9}<.{0,500}TrainingCenterDatabase"),
    _ForeignFormat("a receiver's NMEA sentences", _WITH_GPSBABEL, rb"(?:.{0,200}\n)?\$G[A-Z]{4},"),
    _ForeignFormat("a glider's IGC file", _WITH_GPSBABEL, extensions=(".igc",)),
    _ForeignFormat("a PDF", "Import the log that the flight app saved", rb"%PDF"),
    _ForeignFormat("compressed", "Unpack it, and import what is inside", rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a"),
)


def is_flight_file(path: Path) -> bool:
    """Return whether a file or a folder is to be imported, and not opened as a GIS layer, whose fields say more."""
    suffix = path.suffix.lower()
    if suffix in _LAYER_EXTENSIONS or not path.exists():
        return suffix in _EXTENSIONS
    if suffix in _EXTENSIONS or is_photo(path):
        return True
    if path.is_dir():
        return not any(path.glob("*.shp"))
    try:
        start = _start_of(path)
    except InputError:
        return suffix not in (".json", ".geojson")
    text = _ascii_start(start)
    if _foreign_format(start, suffix) or _log_reader(start) or _TRACK_MARKUP.search(text):
        return True
    if text.startswith((b"{", b"[")):
        return _is_flight_json(path)
    if suffix == ".csv":
        return not re.search(rb"\bwkt\b", text.partition(b"\n")[0], re.IGNORECASE)
    return not spatial_layers(path)


def _is_flight_json(path: Path) -> bool:
    """Return whether a file is a .plan, CalTopo's export, or GeoJSON whose times or positions GDAL would lose."""
    try:
        document = _json(_contents(path))
        if "fileType" in document or is_caltopo(document):
            return True
        has_times = any(recording.kind == "track" for recording in read_geojson(document, SILENT))
    except (InputError, *_STRUCTURE_ERRORS):
        return False
    is_path_layer = b'"times_s"' in _start_of(path)
    return not is_path_layer and (has_times or _QUOTED_POSITION.search(_start_of(path)) is not None)


def read_files(files: Sequence[Path], clock: LogClock, feedback: Feedback) -> list[FlightFile]:
    """Read logs, mission files, photos and folders of photos. A copy of a file without times is left out."""
    sources = _sources(files, feedback)
    read = []
    for done, source in enumerate(sources):
        step = feedback.part(0.9 * done / len(sources), 0.9 * (done + 1) / len(sources))
        step.progress(0)
        file = _flight_file(source, clock, step)
        # Equal files with times may be those of two lenses, and become one flight once their cameras are known.
        if not _has_times(file) and any(_is_copy(source[0], other[0]) for other in sources[:done]):
            feedback.info(f"{file.name} is a copy of another of the files, and counts once.")
        else:
            read.append(file)
        check_positions(read)
    return read


def _sources(files: Sequence[Path], feedback: Feedback) -> list[list[Path]]:
    """Group the files for reading: each log by itself, and the photos of each folder together. None comes twice."""
    sources: dict[Path, dict[Path, Path]] = {}
    for given in files:
        for file in photos_in(given, feedback) if given.is_dir() else [given]:
            source = file.parent.resolve() if is_photo(file) else file.resolve()
            sources.setdefault(source, {})[file.resolve()] = file
    return [list(source.values()) for source in sources.values()]


def _flight_file(source: Sequence[Path], clock: LogClock, feedback: Feedback) -> FlightFile:
    """Read one log, or several photos of one folder."""
    first = source[0]
    if len(source) == 1:
        return FlightFile(name=first.name, plan=_plan_of(first), recordings=read_flights(first, feedback, clock))
    folder = first.parent.resolve()
    name = f"{first.name} and {len(source) - 1:,} more"
    return FlightFile(name=name, plan=str(folder), recordings=read_photos(folder.name, source, feedback))


def _plan_of(file: Path) -> str:
    """Return the key of a file's plan. Each file has its own, but those that an export wrote to a folder share one."""
    if _EXPORTED_STEM.fullmatch(file.stem):
        return str(file.parent.resolve() / f"*{file.suffix}")
    return str(file.resolve())


def _is_copy(file: Path, other: Path) -> bool:
    """Return whether two files have the same content, and are not two exported sorties with the same route."""
    are_sorties = file.stem != other.stem and all(_EXPORTED_STEM.fullmatch(each.stem) for each in (file, other))
    return not are_sorties and filecmp.cmp(file, other, shallow=False)


def _has_times(file: FlightFile) -> bool:
    return any(np.isfinite(segment[:, TIME]).any() for each in file.recordings for segment in each.segments)


def read_flights(path: Path, feedback: Feedback, clock: LogClock = UNKNOWN_CLOCK) -> list[Recording]:
    """Return the tracks, routes and lines of a file as it holds them, or the looks of a photo or a folder of photos."""
    if path.is_dir():
        return read_photos(path.resolve().name, photos_in(path, feedback), feedback)
    try:
        start = _start_of(path)
        if refusal := _foreign_format(start, path.suffix):
            raise InputError(refusal)
        if log_reader := _log_reader(start):
            _check_size(path, MAX_AUTOPILOT_LOG_BYTES)
            return log_reader(path, feedback)
        recordings = None if photo_driver(start) else _read_document(path, feedback, clock)
    except InputError as error:
        raise InputError(f"“{path.name}” cannot be imported: {str(error).removesuffix('.')}.") from None
    if photo_driver(start):
        return read_photos(path.name, [path], feedback)
    if recordings is None:
        recordings = read_tabular(path, feedback, clock)
    report_missing_fields(path.name, recordings, feedback)
    return recordings


def _log_reader(start: bytes) -> _LogReader | None:
    """Return the reader of the autopilot's or Garmin's log that starts with these bytes, or None if it is neither."""
    return next((reader for signature, reader in _LOG_READERS.items() if re.match(signature, start, re.DOTALL)), None)


def _read_document(path: Path, feedback: Feedback, clock: LogClock) -> list[Recording] | None:
    """Read XML, JSON, subtitles or a list of waypoints. Return None for any other file, which may be a table."""
    data = _contents(path)
    if data.startswith(_ZIP):
        data = _document_in(data, feedback)
        if data.startswith(_ZIP) and path.suffix.lower() == ".kmz":
            raise InputError("it holds no KML or WPML file. Export it again")
    elif path.suffix.lower() in _BINARY_EXTENSIONS and b"\0" in data[:_START_BYTES]:
        raise InputError(f"it does not begin as a {path.suffix} file does, so it is damaged or misnamed. Copy it again")
    start = _ascii_start(data)
    if start.startswith(b"<"):
        return _from_xml(parse_xml(data), feedback)
    if start.startswith((b"{", b"[")):
        return _from_json(_json(data), feedback, clock)
    if start.upper().startswith(b"QGC WPL"):
        return read_waypoints(text_of(data, path.name, feedback), feedback)
    if is_subtitles(start) or path.suffix.lower() == ".srt":
        return read_subtitles(text_of(data, path.name, feedback), path.name, feedback)
    return None


def _ascii_start(data: bytes) -> bytes:
    """Return the first ASCII characters, which tell the format and are the same in every encoding that is read."""
    return data[:_START_BYTES].translate(None, _NOT_ASCII).lstrip()


def _start_of(path: Path) -> bytes:
    return _bytes_of(path, _START_BYTES)


def _contents(path: Path) -> bytes:
    _check_size(path, MAX_FLIGHT_BYTES)
    return _bytes_of(path, MAX_FLIGHT_BYTES)


def _check_size(path: Path, most_bytes: int) -> None:
    if path.stat().st_size > most_bytes:
        raise InputError(f"it is larger than the limit of {most_bytes // 2**20:,} MB. Split it")


def _bytes_of(path: Path, most_bytes: int) -> bytes:
    """Return the first bytes of a file. One that is empty or cannot be opened is refused."""
    try:
        with path.open("rb") as file:
            if data := file.read(most_bytes):
                return data
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the name") from None
    raise InputError("it is empty. Export it again")


def _document_in(data: bytes, feedback: Feedback) -> bytes:
    """Return a KMZ's waylines or its KML. Any other archive is taken for a spreadsheet, and returned as it is."""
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
    """Return the name of the archive's waylines, or else of its first KML file. Refuse one that unpacks too large."""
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


def read_json(path: Path) -> Any:
    """Return what a file holds in JSON. An error is the end of a sentence about the file."""
    if not path.is_file():
        raise InputError("there is no such file. Check the name")
    return _json(_contents(path))


def _json(data: bytes) -> Any:
    try:
        return json.loads(data)
    except UnicodeDecodeError:
        raise InputError("its JSON is not in Unicode. Save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"its JSON is cut short or damaged ({error}). Export it again") from None


def _from_json(document: Any, feedback: Feedback, clock: LogClock) -> list[Recording]:
    try:
        return read_plan(document, feedback) if "fileType" in document else read_geojson(document, feedback, clock)
    except _STRUCTURE_ERRORS:
        raise InputError("its JSON is neither a QGroundControl plan nor GeoJSON. Export it as one of those") from None


def _foreign_format(start: bytes, extension: str) -> str | None:
    """Return the end of a sentence that names a file's foreign format and its conversion, or None if it has none."""
    for known in _FOREIGN_FORMATS:
        has_extension = not known.extensions or extension.lower() in known.extensions
        if has_extension and re.match(known.signature, start, re.DOTALL):
            return f"it is {known.title}. {known.conversion}"
    return None
