"""Download the Copernicus elevation model around an area."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import shapely

from ...geo.arrays import Floats
from ...geo.projection import WGS84
from ...geo.raster import Raster
from ...landscape.elevation_checks import on_earth
from ...landscape.mosaic import Piece
from ...values.feedback import Feedback
from ...values.server import Server
from .tiles import SEAM_DEGREES, Tile, TileSet, windows_over

CREDIT = (
    "Elevation produced using Copernicus WorldDEM-{resolution} © DLR e.V. 2010-2014 and © Airbus Defence and Space "
    "GmbH 2014-2018 provided under COPERNICUS by the European Union and ESA; all rights reserved"
)
_FINE_M = 30
_COARSE_M = 90
_SEA_CELLS = 100


def download_pieces(area: shapely.Polygon, crs: str, server: Server, feedback: Feedback) -> tuple[list[Piece], str]:
    """Return pieces that cover `area`, which is in `crs`, with the best first, and the name of their source."""
    windows = windows_over(area, crs, tile_degrees=1)
    fine = _Model(_FINE_M, server)
    coarse = _Model(_COARSE_M, server)
    fine_parts = {window.tile: part for window, part in fine.parts(windows, feedback.part(0, 0.8))}
    lacking = [window for window in windows if window.tile not in fine_parts]
    coarse_parts = {window.tile: part for window, part in coarse.parts(lacking, feedback.part(0.8, 1))}

    sea = [window.tile for window in lacking if window.tile not in coarse_parts]
    if coarse_parts:
        feedback.warn(
            f"Copernicus GLO-30 has no tile {', '.join(map(str, coarse_parts))}, so GLO-90 is used there. Its cells "
            "of 90 m cut off sharp ridges: fly higher over those."
        )
    if sea:
        feedback.warn(
            f"Neither Copernicus GLO-30 nor GLO-90 has a tile {', '.join(map(str, sea))}, so that is taken to be sea, "
            "at a height of 0 m."
        )
    pieces = [_piece(part, _FINE_M) for part in fine_parts.values()]
    pieces += [_piece(part, _COARSE_M) for part in coarse_parts.values()]
    pieces += [_piece(_over_the_seam(part), _COARSE_M) for part in coarse_parts.values()]
    pieces += [_piece(_sea(tile), None) for tile in sea]
    if not coarse_parts:
        return pieces, "Copernicus GLO-30"
    return pieces, "Copernicus GLO-30 and GLO-90" if fine_parts else "Copernicus GLO-90"


def is_download(source: str) -> bool:
    """Return whether this is the name that `download_pieces` gives its source."""
    return source.startswith("Copernicus GLO-")


class _Model(TileSet):
    """The Copernicus model has two sets of tiles, GLO-30 and GLO-90."""

    holds = "heights"
    tile_in_the_alps = Tile(46, 7)

    def __init__(self, resolution_m: int, server: Server) -> None:
        super().__init__(f"Copernicus GLO-{resolution_m}", server.at_resolution(resolution_m))
        self._resolution_m = resolution_m

    def name(self, tile: Tile) -> str:
        return f"Copernicus_DSM_COG_{self._resolution_m // 3}_{tile.latitude}_00_{tile.longitude}_00_DEM"

    def folder(self, tile: Tile) -> str:
        return self.name(tile)

    def valid_values(self, part: Raster) -> Floats | None:
        return None if part.is_8_bit or part.has_palette else on_earth(part.values)


def _piece(heights: Raster, resolution_m: int | None) -> Piece:
    credit = CREDIT.format(resolution=resolution_m) if resolution_m else ""
    return Piece(replace(heights, crs=WGS84, unit="m"), np.zeros(heights.values.shape, dtype=bool), credit)


def _over_the_seam(part: Raster) -> Raster:
    """Return a part with its outer cells repeated on every side, for the sliver between a coarse and a fine tile."""
    west, width, _, north, _, height = part.geotransform
    geotransform = (west - width, width, 0, north - height, 0, height)
    return replace(part, values=np.pad(part.values, 1, mode="edge"), geotransform=geotransform)


def _sea(tile: Tile) -> Raster:
    cell = (1 + 2 * SEAM_DEGREES) / _SEA_CELLS
    geotransform = (tile.west - SEAM_DEGREES, cell, 0, tile.south + 1 + SEAM_DEGREES, 0, -cell)
    return Raster(np.zeros((_SEA_CELLS, _SEA_CELLS)), geotransform, WGS84, {})
