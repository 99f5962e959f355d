"""Read zones in KML and KMZ. GDAL loses some of them: those beside a link, those behind one, and bare rings."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from posixpath import dirname, join, normpath
from urllib.parse import unquote

import numpy as np
import shapely

from ...geo.arrays import Floats
from ...values.errors import InputError
from ...values.limits import MAX_LINKED_FILES, MAX_ZONE_BYTES
from ..markup import Node, parse_xml
from .rows import ZoneRow

_ELSEWHERE = re.compile(r"[a-z][a-z0-9+.-]*:|[/\\]", re.IGNORECASE)


def kml_zones(path: Path) -> list[ZoneRow]:
    """Return a row for each placemark of a file and of those that it links to, with the name of its folder."""
    rows: list[ZoneRow] = []
    files, size = [path.resolve()], 0
    for file in files:
        for name, data, members in _documents(file):
            if (size := size + len(data)) > MAX_ZONE_BYTES:
                raise _too_large()
            root = parse_xml(data)
            rows += _placemarks(root, "")
            for link in root.every("NetworkLink"):
                linked = _linked_file(link.value("href"), file, name, members, path.resolve().parent)
                if linked is not None and linked not in files:
                    files.append(linked)
        if len(files) > MAX_LINKED_FILES:
            raise InputError(f"it links to more than {MAX_LINKED_FILES:,} files. Give the zones of the region only")
    return rows


def has_links(path: Path) -> bool:
    """Return whether a KML or KMZ links to other files."""
    return any(re.search(rb"<(\w+:)?NetworkLink[\s>]", data) for _, data, _ in _documents(path))


def _too_large() -> InputError:
    return InputError(f"it holds more than {MAX_ZONE_BYTES // 2**20} MB of KML. Give the zones of the region only")


def _documents(file: Path) -> Iterator[tuple[str, bytes, list[str]]]:
    """Yield each KML document of a file, with its name in the archive and the names of all documents there."""
    if file.stat().st_size > MAX_ZONE_BYTES:
        raise _too_large()
    if not zipfile.is_zipfile(file):
        yield "", file.read_bytes(), []
        return
    try:
        with zipfile.ZipFile(file) as archive:
            members = [each for each in archive.infolist() if re.fullmatch(r"(?i)(?!__MACOSX/).*\.kml", each.filename)]
            if sum(each.file_size for each in members) > MAX_ZONE_BYTES:
                raise _too_large()
            names = [each.filename for each in members]
            for member in members:
                yield member.filename, archive.read(member), names
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"“{file.name}” cannot be unpacked ({error}). Get the file again") from None


def _linked_file(href: str, file: Path, member: str, members: list[str], folder: Path) -> Path | None:
    """Return the file in `folder` that a link leads to, or None if it leads to a document of the same archive."""
    advice = "Save what it leads to in the same folder and link to that, or remove the link and give both files"
    if _ELSEWHERE.match(name := unquote(href).replace("\\", "/")):
        raise InputError(f"it links to “{href}”, and only links to files beside it are followed. {advice}")
    name = normpath(join(dirname(member), name))
    if name in members:
        return None
    # From inside a KMZ, “../” leads to the folder that holds it.
    linked = (file.parent / (name.removeprefix("../") if member else name)).resolve()
    if not linked.is_relative_to(folder) or not linked.is_file():
        raise InputError(f"it links to “{href}”, which is not in its folder, so zones would be lost. {advice}")
    return linked


def _placemarks(node: Node, folder: str) -> Iterator[ZoneRow]:
    for each in node.every("Document", "Folder", "Placemark", "GroundOverlay"):
        name = each.own_value("name")
        if each.name == "GroundOverlay":
            raise InputError(f"“{name}” is a picture, whose zones cannot be read. Draw them as polygons, and remove it")
        if each.name != "Placemark":
            yield from _placemarks(each, name)
            continue
        try:
            shapes = [_shape(part) for part in each.every("Polygon", "LinearRing", "LineString", "Point", "Track")]
        except (ValueError, IndexError, shapely.errors.ShapelyError):
            shapes = []
        if not shapes:
            raise InputError(f"the placemark “{name}” has no shape that can be read. Mend it, or delete it")
        fields = {data.attributes.get("name", ""): data.text.strip() for data in each.every("SimpleData")}
        fields |= {data.attributes.get("name", ""): data.value("value") for data in each.every("Data")}
        yield fields | {"name": name, "folder": folder, "geometry": shapely.GeometryCollection(shapes)}


def _shape(node: Node) -> shapely.Geometry:
    if node.name == "Polygon":
        [shell] = [_points(ring) for side in node.own("outerBoundaryIs") for ring in side.own("LinearRing")]
        holes = [_points(ring) for side in node.own("innerBoundaryIs") for ring in side.own("LinearRing")]
        return shapely.Polygon(shell, holes)
    if node.name == "LinearRing":
        return shapely.Polygon(_points(node))
    points = _points(node)
    return shapely.Point(points[0]) if len(points) == 1 else shapely.LineString(points)


def _points(node: Node) -> Floats:
    """Return rows of longitude and latitude, of which there is at least one."""
    tuples = [each.split(",") for each in re.sub(r"\s*,\s*", ",", node.value("coordinates")).split()]
    tuples += [each.text.split() for each in node.own("coord")]
    if not tuples or any(len(each) > 3 for each in tuples):
        raise ValueError
    return np.array([(float(each[0]), float(each[1])) for each in tuples])
