"""Data that a server holds in tiles of whole degrees: which of them an area takes, and a cache of whole windows."""

from __future__ import annotations

import hashlib
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import geopandas as gpd
import numpy as np
import shapely

from ...geo.arrays import Floats
from ...geo.projection import WGS84, moved
from ...geo.raster import Raster
from ...values.errors import DownloadError, InputError, OutputError
from ...values.feedback import Feedback
from ...values.tile_server import TileServer
from ..staging import staged
from . import remote
from .raster import read_raster, write_raster

SEAM_DEGREES = 0.002  # a tile's edges may lie half a cell off the whole degrees
_SECONDS = 3600
_PLACE_TOLERANCE_DEGREES = 0.02


@dataclass(frozen=True)
class Tile:
    """A tile by its south-west corner."""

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


@dataclass(frozen=True)
class Window:
    """A part of a tile. `seconds` are its west, south, east and north, in seconds of arc from the tile's corner."""

    tile: Tile
    seconds: tuple[int, int, int, int]

    @property
    def outline(self) -> gpd.GeoSeries:
        bounds = np.divide(self.seconds, _SECONDS) + np.tile([self.tile.west, self.tile.south], 2)
        return gpd.GeoSeries([shapely.box(*bounds)], crs=WGS84)


def windows_over(area: shapely.Polygon, crs: str, tile_degrees: int, longest_s: int = _SECONDS) -> list[Window]:
    """The windows that make up the area's bounds.

    They are cut at the multiples of `longest_s`, so each window of a smaller area lies within one of a larger area.
    """
    lon, lat = shapely.get_coordinates(moved(area, crs, WGS84)).T
    lon = np.unwrap(lon, period=360)
    windows = []
    for tile_south, south, north in _stretches(lat.min(), lat.max(), tile_degrees, longest_s):
        for tile_west, west, east in _stretches(lon.min(), lon.max(), tile_degrees, longest_s):
            tile = Tile(tile_south, (tile_west + 180) % 360 - 180)
            windows.append(Window(tile, (west, south, east, north)))
    return windows


def _stretches(low: float, high: float, tile_degrees: int, longest_s: int) -> Iterator[tuple[int, int, int]]:
    """Along one axis, the degree at which each stretch's tile starts, and the stretch's ends in seconds from there."""
    first = math.floor((low - SEAM_DEGREES) * _SECONDS)
    last = math.ceil((high + SEAM_DEGREES) * _SECONDS)
    cuts = range((first // longest_s + 1) * longest_s, last, longest_s)
    for start, end in itertools.pairwise([first, *cuts, last]):
        corner = start // (tile_degrees * _SECONDS) * tile_degrees
        yield corner, start - corner * _SECONDS, end - corner * _SECONDS


class TileSet(ABC):
    """The tiles called `title` at `address`. They do not change, so what is cached is used without asking."""

    holds: str
    """What a tile holds, as a word for messages."""
    tile_in_the_alps: Tile

    def __init__(self, title: str, address: str, server: TileServer) -> None:
        self._title = title
        self._address = address
        self._server = server
        self._host = urlsplit(address).hostname
        self._cache = server.cache / hashlib.sha256(address.encode()).hexdigest()[:16]
        self._said: set[str] = set()

    @abstractmethod
    def name(self, tile: Tile) -> str:
        """The name of the tile's file, without its ending."""

    @abstractmethod
    def folder(self, tile: Tile) -> str:
        """The path from the address to the tile's file."""

    @abstractmethod
    def checked(self, part: Raster) -> Floats | None:
        """The values to keep of a download, or None if they cannot be this set's."""

    def parts(self, windows: Sequence[Window], feedback: Feedback) -> Iterator[tuple[Window, Raster]]:
        """Each window whose tile exists, with its values."""
        found = set()
        not_found = set()
        for done, window in enumerate(windows):
            tile = window.tile
            if tile in not_found or (not self._server.refresh and self._missing_mark(tile).exists()):
                continue
            step = feedback.part(done / len(windows), (done + 1) / len(windows))
            part = self._cached(window, step) or self._download(window, step)
            if part is None:
                not_found.add(tile)
            else:
                found.add(tile)
                yield window, part
        if not_found and not found:
            self._require_any_tile(feedback)
        for tile in not_found:
            self._store(self._missing_mark(tile), None, feedback)

    def _say_once(self, text: str, feedback: Feedback) -> None:
        if text not in self._said:
            self._said.add(text)
            feedback.info(text)

    def _url(self, tile: Tile) -> str:
        return f"{self._address}/{self.folder(tile)}/{self.name(tile)}.tif"

    def _missing_mark(self, tile: Tile) -> Path:
        return self._cache / f"{self.name(tile)}.missing"

    def _require_any_tile(self, feedback: Feedback) -> None:
        """A wrong address has no tiles either, and would turn land into sea."""
        if not remote.exists(self._url(self.tile_in_the_alps), self._server, feedback):
            raise DownloadError(
                f"{self._address} does not serve {self._title}: it answered HTTP 404 for the tiles here, and also "
                f"for {self.tile_in_the_alps}, which lies in the Alps."
            )

    def _cached(self, window: Window, feedback: Feedback) -> Raster | None:
        """From the newest download that holds the window. A damaged one is passed over."""
        if self._server.refresh:
            return None
        files = self._cache.glob(f"{self.name(window.tile)}.*.tif")
        for file in sorted(files, key=lambda each: each.stat().st_mtime, reverse=True):
            with suppress(InputError, ValueError):
                west, south, east, north = map(int, file.name.split(".")[1].split("_"))
                if shapely.box(west, south, east, north).covers(shapely.box(*window.seconds)):
                    part = read_raster(file, window.outline)
                    self._say_once(f"Using the tile {window.tile} of {self._title} from the cache.", feedback)
                    return part
        return None

    def _download(self, window: Window, feedback: Feedback) -> Raster | None:
        tile = window.tile
        self._say_once(f"Downloading from the tile {tile} of {self._title} at {self._host}…", feedback)
        part = remote.read_window(self._url(tile), window.outline, self._server, feedback)
        if part is None:
            return None
        values = self.checked(part) if _is_in_place(part, window) else None
        if values is None:
            raise DownloadError(f"The file that {self._host} sent as the tile {tile} does not hold its {self.holds}.")
        part = Raster(values, part.geotransform, WGS84, {})
        self._store(self._cache / f"{self.name(tile)}.{'_'.join(map(str, window.seconds))}.tif", part, feedback)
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


def _is_in_place(part: Raster, window: Window) -> bool:
    """Whether a download lies where it was asked for."""
    rows, columns = part.values.shape
    lon, lat = part.to_xy(np.array([0, columns]), np.array([rows, 0]))
    bounds = [lon[0], lat[0], lon[1], lat[1]]
    return np.allclose(bounds, window.outline.total_bounds, rtol=0, atol=_PLACE_TOLERANCE_DEGREES)
