"""Read any file of no-fly zones as layers, of which no zone may be lost on the way in."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from pathlib import Path

import geopandas as gpd

from ...geo.projection import WGS84
from ...values.errors import InputError
from ...values.feedback import Feedback
from ...values.limits import MAX_ZONE_BYTES
from ...values.typed_text import name_key
from ..text import text_of
from ..vectors.polygon_files import check_read_whole, spatial_layers
from ..vectors.vector import VERTICES_OF_GPX, read_layers
from . import openair
from .json_zones import json_zones
from .kml_zones import kml_zones
from .rows import ZoneRow

_KML = (".kml", ".kmz")
_START_BYTES = 2**16
_JSON_WORDS = re.compile(rb'"(?:horizontalProjection|UASZoneList|geoFence|fileType)"|"(?:layer|extent)"\s*:\s*\{')
# Formats that are not read: the start of a file, its name, and the way to one that is.
_FOREIGN = (
    (rb"%PDF|\x89PNG|\xff\xd8\xff", "a PDF or a picture", "Draw its zones as polygons"),
    (rb".*<(?:\w+:)?(?:AIXMBasicMessage|AIXM-Snapshot|OFMX-Snapshot)", "AIXM", "Get the zones as ED-318 or OpenAir"),
    (rb".*<OPENAIP", "openAIP's XML", "Get the zones from openAIP as OpenAir"),
    (rb".*^TITLE=.*^POINT=", "Tim Newport-Peace's format (SUA)", "Get the zones as OpenAir"),
    (rb"QGC WPL", "a list of waypoints", "Save the fence from QGroundControl as a .plan"),
)


def read_zones(path: Path, layers: Collection[str], feedback: Feedback) -> list[gpd.GeoDataFrame]:
    """Return the zones of the named layers of a file, or all its zones if none is named."""
    try:
        rows = _rows(path, feedback)
    except (InputError, OSError) as error:
        raise InputError(f"Cannot read the zones of “{path.name}”: {str(error).rstrip('.')}.") from None
    if rows is None:
        frames = _layers(path, layers, feedback)
    else:
        frames = [_in_folders(gpd.GeoDataFrame(rows, crs=WGS84), path, layers, feedback)] if rows else []
    if not frames:
        raise InputError(f"“{path}” has no polygons, lines or points. Draw a zone, or choose another file.")
    return frames


def has_own_reader(path: Path) -> bool:
    """Return whether a file looks like a format of zones that GDAL, and so QGIS, reads in part or not at all."""
    try:
        return _format_of(path) is not None
    except (InputError, OSError):
        return True  # reading it gives the reason


def _format_of(path: Path) -> str | None:
    """Return which of our readers a file is for, without parsing it, or None if it is GDAL's to read."""
    if not path.is_file():
        return None
    if path.suffix.lower() in _KML:
        return "KML"
    with path.open("rb") as file:
        start = file.read(_START_BYTES).replace(b"\0", b"")  # UTF-16 has a zero beside each letter
    for signature, title, advice in _FOREIGN:
        if re.match(signature, start[:2048], re.DOTALL | re.MULTILINE):
            raise InputError(f"it is {title}, which is not read. {advice}")
    is_json = re.match(rb"[^\w<*]{0,100}[\[{]", start) is not None
    if not is_json and not openair.SIGNATURE.search(start.decode("ascii", "ignore").replace("\r", "\n")):
        return None
    if path.stat().st_size > MAX_ZONE_BYTES:
        raise InputError(f"it is larger than {MAX_ZONE_BYTES // 2**20} MB. Give the zones of the region only")
    if not is_json:
        return "OpenAir"
    return "JSON" if _JSON_WORDS.search(path.read_bytes().replace(b"\0", b"")) else None


def _rows(path: Path, feedback: Feedback) -> list[ZoneRow] | None:
    """Return the zones of a file that needs a reader of ours, or None for any other file."""
    if (kind := _format_of(path)) is None:
        return None
    if kind == "KML":
        return kml_zones(path)
    text = text_of(path.read_bytes(), path.name, feedback)
    if kind == "OpenAir":
        return openair.openair_zones(text)
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"its JSON is cut short or damaged ({error}). Get the file again") from None
    return json_zones(document)


def _in_folders(zones: gpd.GeoDataFrame, path: Path, chosen: Collection[str], feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the zones less those of a KML's folders that could have been chosen as layers, and were not."""
    if not chosen or "folder" not in zones:
        return zones
    folders, keys = set(zones["folder"]), set(map(name_key, chosen))
    others = [name for name in spatial_layers(path) if name in folders and name_key(name) not in keys]
    if not others or not keys <= set(map(name_key, folders)):
        return zones
    feedback.warn(f"“{path.name}” has more folders, which are not given here: {', '.join(others)}.")
    return zones[~zones["folder"].isin(others)]


def _layers(path: Path, chosen: Collection[str], feedback: Feedback) -> list[gpd.GeoDataFrame]:
    """Return the layers of a file that GDAL reads."""
    try:
        names = chosen or [name for name in spatial_layers(path) if name not in VERTICES_OF_GPX]
        frames = {} if names else read_layers(path, "")
        for name in names:
            frames |= read_layers(path, "", name)
    except InputError as error:
        if not path.exists() or "as a vector layer" not in str(error) or spatial_layers(path):
            raise
        raise InputError(
            f"Cannot read “{path}” as a vector layer, nor as ED-269, ED-318, OpenAir or a .plan's fence. It is damaged "
            "or in another format. Get the file again, or in one of these."
        ) from error
    check_read_whole(path)
    if len(frames) > 1:
        feedback.info(f"{path.name}: using its {len(frames)} layers {', '.join(frames)}.")
    return list(frames.values())
