"""Translate the codes of ESA WorldCover into our classes, and download its tiles."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import shapely

from ...geo.arrays import Floats
from ...geo.projection import WGS84, reproject_geometry
from ...geo.raster import Raster
from ...landscape.canopy import CLASS_GAPS, OPEN_GAP
from ...landscape.landscape import COVERS, UNMAPPED
from ...values.feedback import Feedback
from ...values.server import Server
from .tiles import Tile, TileSet, windows_over

NAME = "ESA WorldCover"
CLASS_OF_CODE = {
    10: "woodland",  # tree cover
    20: "scrub",  # shrubland
    30: "field",  # grassland
    40: "field",  # cropland
    50: "structure",  # built-up
    60: "rock",  # bare or sparse vegetation
    70: UNMAPPED,  # snow and ice
    80: "water",  # permanent water
    90: "water",  # herbaceous wetland
    95: "woodland",  # mangroves
    100: "field",  # moss and lichen
}
NO_DATA = 0
LATEST_YEAR = "2021"
_TILE_DEGREES = 3
_WINDOW_S = 600  # 2,000 cells, which bounds the memory that a large map takes


def credit(year: str = LATEST_YEAR) -> str:
    return (
        f"© ESA WorldCover project {year} / Contains modified Copernicus Sentinel data ({year}) processed by ESA "
        "WorldCover consortium"
    )


def are_codes(values: Floats) -> bool:
    """Return whether all values are WorldCover's codes, or NoData."""
    return bool((np.isin(values, [NO_DATA, *CLASS_OF_CODE]) | np.isnan(values)).all())


def gaps_of(codes: Floats) -> Floats:
    return _looked_up(codes, {code: CLASS_GAPS.get(name, OPEN_GAP) for code, name in CLASS_OF_CODE.items()})


def covers_of(codes: Floats) -> Floats:
    """Return each code's index into `COVERS`."""
    return _looked_up(codes, {code: COVERS.index(name) for code, name in CLASS_OF_CODE.items()})


def _looked_up(codes: Floats, value_of_code: dict[int, float]) -> Floats:
    """Return the value of each code, with NaN for NoData."""
    table = np.full(max(value_of_code) + 1, np.nan)
    table[list(value_of_code)] = list(value_of_code.values())
    return table[np.nan_to_num(codes, nan=NO_DATA).astype(np.uint8)]


def download_parts(
    area: shapely.Polygon, crs: str, server: Server, feedback: Feedback
) -> Iterator[tuple[Raster, shapely.Polygon]]:
    """Yield rasters of codes over `area`, each with the polygon that it was fetched for. Both polygons are in `crs`."""
    windows = windows_over(area, crs, _TILE_DEGREES, _WINDOW_S)
    missing = dict.fromkeys(window.tile for window in windows)
    for window, part in _WorldCover(NAME, server).parts(windows, feedback):
        missing.pop(window.tile, None)
        outline = window.outline.iloc[0]
        yield part, reproject_geometry(outline.segmentize(outline.length / 40), WGS84, crs)
    if missing:
        feedback.info(f"{NAME} has no tile {', '.join(map(str, missing))}, as is usual for open sea.")


class _WorldCover(TileSet):
    holds = "land cover"
    tile_in_the_alps = Tile(45, 6)

    def name(self, tile: Tile) -> str:
        return f"ESA_WorldCover_10m_{LATEST_YEAR}_v200_{tile}_Map"

    def folder(self, tile: Tile) -> str:
        return f"v200/{LATEST_YEAR}/map"

    def valid_values(self, part: Raster) -> Floats | None:
        return part.values if are_codes(part.values) else None
