"""A PDF is georeferenced by a viewport on each page that has a map, as ISO 32000 defines it.

QGIS and GDAL write one for a single page only. These are appended to the file, as an update of its pages.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyproj

from ..geo.projection import to_position, utm_crs
from ..values.errors import OutputError


@dataclass(frozen=True, kw_only=True)
class Viewport:
    """A viewport is a map with north up on the `page` of this index, which shows the `bounds` in `crs`.

    `box_mm` has its left, top, right and bottom on a page of the width and height `page_mm`.
    """

    page: int
    page_mm: tuple[float, float]
    box_mm: tuple[float, float, float, float]
    bounds: tuple[float, float, float, float]
    crs: str


def add_viewports(file: Path, viewports: Sequence[Viewport]) -> None:
    """Georeference a PDF that Qt wrote, with at most one viewport on each page."""
    try:
        content = file.read_bytes()
        with file.open("ab") as stream:
            stream.write(_update(content, viewports))
    except OSError as error:
        raise OutputError(f"Cannot write {file.name}: {error.strerror}. Check that the disk has room.") from error


def _update(content: bytes, viewports: Sequence[Viewport]) -> bytes:
    """Return the pages with their viewports, and the table of offsets that puts them in the place of the old ones."""
    table_at = int(_find(rb"startxref\s+(\d+)\s+%%EOF\s*$", content[-100:]))
    table = content[table_at:]
    offsets = [int(each) for each in re.findall(rb"(\d{10}) \d{5} [fn]", table)]
    trailer = _find(rb"^xref\s+0 .*trailer\s*<<(.*)>>", table)

    def entries_of(number: bytes) -> bytes:
        return _find(rb"^\s*%b 0 obj\s*<<(.*?)>>\s*endobj" % number, content[offsets[int(number)] :])

    catalogue = entries_of(_find(rb"/Root (\d+)", trailer))
    page_tree = entries_of(_find(rb"/Pages (\d+)", catalogue))
    pages = re.findall(rb"(\d+) 0 R", _find(rb"/Kids\s*\[(.*?)\]", page_tree))

    objects = b"\n"
    rows = b"0 1\n0000000000 65535 f \n"
    for viewport in sorted(viewports, key=lambda each: int(pages[each.page])):
        number = pages[viewport.page]
        entries = entries_of(number)
        width_pt, height_pt = map(float, _find(rb"/MediaBox\s*\[(.*?)\]", entries).split()[2:])
        rows += b"%b 1\n%010d 00000 n \n" % (number, len(content) + len(objects))
        described = _describe(viewport, width_pt, height_pt).encode()
        objects += b"%b 0 obj\n<<%b/VP [%b]\n>>\nendobj\n" % (number, entries, described)
    end = b"trailer\n<<%b/Prev %d\n>>\nstartxref\n%d\n%%%%EOF\n" % (trailer, table_at, len(content) + len(objects))
    return objects + b"xref\n" + rows + end


def _find(pattern: bytes, text: bytes) -> bytes:
    """Return the first group of a pattern that every whole PDF of Qt's matches."""
    if (found := re.search(pattern, text, re.DOTALL)) is None:
        raise OutputError("The PDF is not whole, and cannot be georeferenced. Check that the disk has room.")
    return found[1]


def _describe(viewport: Viewport, width_pt: float, height_pt: float) -> str:
    """Return a viewport's dictionary. It is in UTM on WGS 84, so that no reader has to shift a datum."""
    # Qt rounds the page to whole points, and QGIS fits the layout into that from the top left.
    pt_per_mm = min(width_pt / viewport.page_mm[0], height_pt / viewport.page_mm[1])
    left, top, right, bottom = (pt_per_mm * each for each in viewport.box_mm)
    west, south, east, north = viewport.bounds
    corners = [to_position(x, y, viewport.crs) for x, y in ((west, north), (west, south), (east, south), (east, north))]
    utm = pyproj.CRS(utm_crs(to_position((west + east) / 2, (south + north) / 2, viewport.crs)))
    degrees = " ".join(f"{each.lat:.9f} {each.lon:.9f}" for each in corners)
    return (
        "<< /Type /Viewport /Name (Map)\n"
        f"/BBox [{left:.4f} {height_pt - bottom:.4f} {right:.4f} {height_pt - top:.4f}]\n"
        "/Measure << /Type /Measure /Subtype /GEO /Bounds [0 1 0 0 1 0 1 1]\n"
        f"/LPTS [0 1 0 0 1 0 1 1] /GPTS [{degrees}]\n"
        f"/GCS << /Type /PROJCS /EPSG {utm.to_epsg()} /WKT ({utm.to_wkt('WKT1_ESRI')}) >> >> >>"
    )
