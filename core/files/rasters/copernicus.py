"""The Copernicus elevation model around an area: which tiles that takes, and a cache that only whole windows enter."""

from __future__ import annotations

import hashlib
import math
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely

from ...geo.projection import WGS84, moved
from ...geo.raster import Raster
from ...landscape.elevation_checks import on_earth
from ...landscape.mosaic import Piece
from ...values.errors import DownloadError, InputError, OutputError
from ...values.feedback import Feedback
from ...values.tile_server import TileServer
from ..staging import staged
from . import remote
from .raster import read_raster, write_raster

CREDIT = (
    "Elevation produced using Copernicus WorldDEM-{resolution} © DLR e.V. 2010-2014 and © Airbus Defence and Space "
    "GmbH 2014-2018 provided under COPERNICUS by the European Union and ESA; all rights reserved"
)
_FINE_M = 30
_COARSE_M = 90
_SECONDS = 3600
_SEAM_DEGREES = 0.002  # a tile's edges lie half a cell off the whole degrees
_PLACE_TOLERANCE_DEGREES = 0.02
_SEA_CELLS = 100

Window = tuple[int, int, int, int]
"""West, south, east and north, in seconds of arc from a tile's south-west corner."""


@dataclass(frozen=True)
class _Tile:
    """A square degree by its south-west corner."""

    south: int
    west: int

    @property
    def latitude(self) -> str:
        return f"{'S' if self.south < 0 else 'N'}{abs(self.south):02d}"

    @property
    def longitude(self) -> str:
        return f"{'W' if self.west < 0 else 'E'}{abs(self.west):03d}"

    def __str__(self) -> str:
        return self.latitude + self.longitude

    def name(self, resolution_m: int) -> str:
        return f"Copernicus_DSM_COG_{resolution_m // 3}_{self.latitude}_00_{self.longitude}_00_DEM"

    def outline(self, window: Window) -> gpd.GeoSeries:
        bounds = np.divide(window, _SECONDS) + np.tile([self.west, self.south], 2)
        return gpd.GeoSeries([shapely.box(*bounds)], crs=WGS84)


_TILE_ON_LAND = _Tile(46, 7)


def download_pieces(area: shapely.Polygon, crs: str, server: TileServer, feedback: Feedback) -> tuple[list[Piece], str]:
    """Pieces that cover `area`, which is in `crs`, with the best first, and the name of their source."""
    windows = _windows(area, crs)
    fine = _Model(_FINE_M, server)
    coarse = _Model(_COARSE_M, server)
    try:
        fine_parts = fine.parts(windows, feedback.part(0, 0.8))
        lacking = {tile: window for tile, window in windows.items() if tile not in fine_parts}
        coarse_parts = coarse.parts(lacking, feedback.part(0.8, 1))
    except DownloadError as error:
        raise DownloadError(
            f"{error} No elevation was added. Check the connection and the elevation server's address, try again "
            "later, or give an elevation raster."
        ) from None

    sea = [tile for tile in lacking if tile not in coarse_parts]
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


class _Model:
    """GLO-30 or GLO-90. The model does not change, so what is cached is used without asking the server."""

    def __init__(self, resolution_m: int, server: TileServer) -> None:
        self._resolution_m = resolution_m
        self._server = server
        self._host = server.host(resolution_m)
        self._cache = server.cache / hashlib.sha256(server.address(resolution_m).encode()).hexdigest()[:16]

    def parts(self, windows: dict[_Tile, Window], feedback: Feedback) -> dict[_Tile, Raster]:
        """The window of each tile that exists."""
        parts = {}
        not_found = []
        for done, (tile, window) in enumerate(windows.items()):
            if not self._server.refresh and self._missing_mark(tile).exists():
                continue
            step = feedback.part(done / len(windows), (done + 1) / len(windows))
            part = self._cached(tile, window, step) or self._download(tile, window, step)
            if part is None:
                not_found.append(tile)
            else:
                parts[tile] = part
        if not_found and not parts:
            self._require_the_model(feedback)
        for tile in not_found:
            self._store(self._missing_mark(tile), None, feedback)
        return parts

    def _url(self, tile: _Tile) -> str:
        name = tile.name(self._resolution_m)
        return f"{self._server.address(self._resolution_m)}/{name}/{name}.tif"

    def _missing_mark(self, tile: _Tile) -> Path:
        return self._cache / f"{tile.name(self._resolution_m)}.missing"

    def _require_the_model(self, feedback: Feedback) -> None:
        """A wrong address has no tiles either, and would turn land into sea."""
        if not remote.exists(self._url(_TILE_ON_LAND), self._server, feedback):
            raise DownloadError(
                f"{self._server.address(self._resolution_m)} does not serve Copernicus GLO-{self._resolution_m}: it "
                f"answered HTTP 404 for the tiles here, and also for {_TILE_ON_LAND}, which lies in the Alps."
            )

    def _cached(self, tile: _Tile, window: Window, feedback: Feedback) -> Raster | None:
        """From the newest download that holds the window. A damaged one is passed over."""
        if self._server.refresh:
            return None
        files = self._cache.glob(f"{tile.name(self._resolution_m)}.*.tif")
        for file in sorted(files, key=lambda each: each.stat().st_mtime, reverse=True):
            with suppress(InputError, ValueError):
                west, south, east, north = map(int, file.name.split(".")[1].split("_"))
                if shapely.box(west, south, east, north).covers(shapely.box(*window)):
                    part = read_raster(file, tile.outline(window))
                    feedback.info(f"Using the tile {tile} of GLO-{self._resolution_m} from the cache.")
                    return part
        return None

    def _download(self, tile: _Tile, window: Window, feedback: Feedback) -> Raster | None:
        feedback.info(f"Downloading from the tile {tile} of GLO-{self._resolution_m} at {self._host}…")
        part = remote.read_window(self._url(tile), tile.outline(window), self._server, feedback)
        if part is None:
            return None
        if not _holds(part, tile, window):
            raise DownloadError(f"The file that {self._host} sent as the tile {tile} does not hold its heights.")
        part = Raster(on_earth(part.values), part.geotransform, WGS84, {})
        self._store(self._cache / f"{tile.name(self._resolution_m)}.{'_'.join(map(str, window))}.tif", part, feedback)
        with suppress(OSError):
            self._missing_mark(tile).unlink()
        return part

    def _store(self, file: Path, part: Raster | None, feedback: Feedback) -> None:
        try:
            with staged() as staging:
                if part is None:
                    staging.path_for(file).touch()
                else:
                    write_raster(staging.path_for(file), part)
        except OutputError as error:
            feedback.info(f"The download was not cached, so it will not be there offline. {error}")


def _windows(area: shapely.Polygon, crs: str) -> dict[_Tile, Window]:
    """The tiles that the area's bounds touch, each with its part of them."""
    lon, lat = shapely.get_coordinates(moved(area, crs, WGS84)).T
    lon = np.unwrap(lon, period=360)
    west = math.floor((lon.min() - _SEAM_DEGREES) * _SECONDS)
    south = math.floor((lat.min() - _SEAM_DEGREES) * _SECONDS)
    east = math.ceil((lon.max() + _SEAM_DEGREES) * _SECONDS)
    north = math.ceil((lat.max() + _SEAM_DEGREES) * _SECONDS)
    windows = {}
    for row in range(south // _SECONDS, math.ceil(north / _SECONDS)):
        for column in range(west // _SECONDS, math.ceil(east / _SECONDS)):
            tile = _Tile(row, (column + 180) % 360 - 180)
            windows[tile] = (
                max(west - column * _SECONDS, 0),
                max(south - row * _SECONDS, 0),
                min(east - column * _SECONDS, _SECONDS),
                min(north - row * _SECONDS, _SECONDS),
            )
    return windows


def _holds(part: Raster, tile: _Tile, window: Window) -> bool:
    """Whether a download lies where it was asked for, and can be heights."""
    rows, columns = part.values.shape
    lon, lat = part.to_xy(np.array([0, columns]), np.array([rows, 0]))
    bounds = [lon[0], lat[0], lon[1], lat[1]]
    is_in_place = np.allclose(bounds, tile.outline(window).total_bounds, rtol=0, atol=_PLACE_TOLERANCE_DEGREES)
    return is_in_place and not part.is_8_bit and not part.has_palette


def _piece(heights: Raster, resolution_m: int | None) -> Piece:
    credit = CREDIT.format(resolution=resolution_m) if resolution_m else ""
    return Piece(replace(heights, crs=WGS84), np.zeros(heights.values.shape, dtype=bool), credit)


def _over_the_seam(part: Raster) -> Raster:
    """With its outer cells once more on every side, for the sliver between a coarse tile and a fine one."""
    west, width, _, north, _, height = part.geotransform
    geotransform = (west - width, width, 0, north - height, 0, height)
    return replace(part, values=np.pad(part.values, 1, mode="edge"), geotransform=geotransform)


def _sea(tile: _Tile) -> Raster:
    cell = (1 + 2 * _SEAM_DEGREES) / _SEA_CELLS
    geotransform = (tile.west - _SEAM_DEGREES, cell, 0, tile.south + 1 + _SEAM_DEGREES, 0, -cell)
    return Raster(np.zeros((_SEA_CELLS, _SEA_CELLS)), geotransform, WGS84, {})
