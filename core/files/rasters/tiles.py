"""Download windows of GeoTIFFs that a server holds in tiles of whole degrees, and cache them.

GDAL fetches the blocks by range requests. It tells neither a missing file from a failing server nor what the server
said, so each try starts with a plain request for the file's first bytes.
"""

from __future__ import annotations

import hashlib
import importlib
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

import geopandas as gpd
import numpy as np
import shapely

from ...geo.arrays import Floats
from ...geo.projection import WGS84, reproject_geometry
from ...geo.raster import Raster
from ...values.errors import DownloadError, InputError, InterruptedReplyError
from ...values.feedback import Feedback
from ...values.product import USER_AGENT
from ...values.server import Server
from ..downloads import (
    connection_error,
    first_cause,
    page_text,
    quoted,
    run_on_thread,
    silence_error,
    start_deadline,
    status_error,
    store_in_cache,
    with_retries,
)
from .raster import gdal_options, read_raster, write_raster
from .sources import NONE

SEAM_DEGREES = 0.002  # a tile's edges may lie half a cell off the whole degrees
_SECONDS = 3600
_PLACE_TOLERANCE_DEGREES = 0.02

_PAGE_BYTES = 2**14
_Result = TypeVar("_Result")
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


@dataclass(frozen=True)
class Tile:
    """A tile is known by the degrees of its south-west corner."""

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
class TileWindow:
    """A window is a part of a tile. `seconds` are its west, south, east and north, in arcseconds from the corner."""

    tile: Tile
    seconds: tuple[int, int, int, int]

    @property
    def outline(self) -> gpd.GeoSeries:
        bounds = np.divide(self.seconds, _SECONDS) + np.tile([self.tile.west, self.tile.south], 2)
        return gpd.GeoSeries([shapely.box(*bounds)], crs=WGS84)


def windows_over(area: shapely.Polygon, crs: str, tile_degrees: int, longest_s: int = _SECONDS) -> list[TileWindow]:
    """Return the windows that make up the area's bounds.

    They are cut at the multiples of `longest_s`, so each window of a smaller area lies within one of a larger area.
    """
    lon, lat = shapely.get_coordinates(reproject_geometry(area, crs, WGS84)).T
    lon = np.unwrap(lon, period=360)
    windows = []
    for tile_south, south, north in _stretches(lat.min(), lat.max(), tile_degrees, longest_s):
        for tile_west, west, east in _stretches(lon.min(), lon.max(), tile_degrees, longest_s):
            tile = Tile(tile_south, (tile_west + 180) % 360 - 180)
            windows.append(TileWindow(tile, (west, south, east, north)))
    return windows


def _stretches(low: float, high: float, tile_degrees: int, longest_s: int) -> Iterator[tuple[int, int, int]]:
    """Yield the stretches along one axis: the degree at which each one's tile starts, and its ends in seconds."""
    first = math.floor((low - SEAM_DEGREES) * _SECONDS)
    last = math.ceil((high + SEAM_DEGREES) * _SECONDS)
    cuts = range((first // longest_s + 1) * longest_s, last, longest_s)
    for start, end in itertools.pairwise([first, *cuts, last]):
        corner = start // (tile_degrees * _SECONDS) * tile_degrees
        yield corner, start - corner * _SECONDS, end - corner * _SECONDS


class TileSet(ABC):
    """A set is the tiles called `title` on a server. They do not change, so what is cached is used without asking."""

    holds: str
    """Messages call the content of a tile by this word."""
    tile_in_the_alps: Tile

    def __init__(self, title: str, server: Server) -> None:
        self._title = title
        self._server = server
        self._cache = server.cache / hashlib.sha256(server.url.encode()).hexdigest()[:16]
        self._said: set[str] = set()

    @abstractmethod
    def name(self, tile: Tile) -> str:
        """Return the name of the tile's file, without its ending."""

    @abstractmethod
    def folder(self, tile: Tile) -> str:
        """Return the path from the address to the tile's file."""

    @abstractmethod
    def valid_values(self, part: Raster) -> Floats | None:
        """Return the values to keep of a download, or None if they cannot be this set's."""

    def parts(self, windows: Sequence[TileWindow], feedback: Feedback) -> Iterator[tuple[TileWindow, Raster]]:
        """Yield each window whose tile exists, with its values. A failure ends with what the user can do."""
        try:
            yield from self._parts(windows, feedback)
        except DownloadError as error:
            key = self._server.service.parameter
            raise DownloadError(
                f"{error} No {key} was added. Check the connection and the {key} server's address, try again later, "
                f"or give the {key} as a raster. To do without, choose none for the {key} (--{key} {NONE}; in a "
                f"dialog, “Download the {key}”: no)."
            ) from None

    def _parts(self, windows: Sequence[TileWindow], feedback: Feedback) -> Iterator[tuple[TileWindow, Raster]]:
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
            store_in_cache(self._missing_mark(tile), Path.touch, feedback)

    def _fetch(self, request: Callable[[], _Result], feedback: Feedback) -> _Result:
        """Return the result of a request. Each try has a thread of its own, which keeps GDAL's options to that try."""
        server = self._server
        return with_retries(lambda: run_on_thread(request, start_deadline(server, feedback)), server, feedback)

    def _say_once(self, text: str, feedback: Feedback) -> None:
        if text not in self._said:
            self._said.add(text)
            feedback.status(text)

    def _url(self, tile: Tile) -> str:
        return f"{self._server.url}/{self.folder(tile)}/{self.name(tile)}.tif"

    def _missing_mark(self, tile: Tile) -> Path:
        return self._cache / f"{self.name(tile)}.missing"

    def _require_any_tile(self, feedback: Feedback) -> None:
        """Refuse a server that lacks a known tile.

        A wrong address has no tiles either, and would turn land into sea.
        """
        if not self._fetch(partial(_is_served, self._url(self.tile_in_the_alps), self._server), feedback):
            raise DownloadError(
                f"{self._server.url} does not serve {self._title}: it answered HTTP 404 for the tiles here, and also "
                f"for {self.tile_in_the_alps}, which lies in the Alps."
            )

    def _cached(self, window: TileWindow, feedback: Feedback) -> Raster | None:
        """Return a window from the newest download that holds it, or None. A damaged download is passed over."""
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

    def _download(self, window: TileWindow, feedback: Feedback) -> Raster | None:
        tile = window.tile
        self._say_once(f"Downloading from the tile {tile} of {self._title} at {self._server.host}…", feedback)
        part = self._fetch(partial(_read_remote, self._url(tile), window.outline, self._server), feedback)
        if part is None:
            return None
        values = self.valid_values(part) if _is_in_place(part, window) else None
        if values is None:
            raise DownloadError(
                f"The file that {self._server.host} sent as the tile {tile} does not hold its {self.holds}."
            )
        part = Raster(values, part.geotransform, WGS84, {})
        file = self._cache / f"{self.name(tile)}.{'_'.join(map(str, window.seconds))}.tif"
        store_in_cache(file, partial(write_raster, raster=part), feedback)
        with suppress(OSError):
            self._missing_mark(tile).unlink()
        return part


def _is_in_place(part: Raster, window: TileWindow) -> bool:
    """Return whether a download lies where it was asked for."""
    rows, columns = part.values.shape
    lon, lat = part.to_xy(np.array([0, columns]), np.array([rows, 0]))
    bounds = [lon[0], lat[0], lon[1], lat[1]]
    return np.allclose(bounds, window.outline.total_bounds, rtol=0, atol=_PLACE_TOLERANCE_DEGREES)


def _read_remote(url: str, around: gpd.GeoSeries, server: Server) -> Raster | None:
    if not _is_served(url, server):
        return None
    timeout_s = str(math.ceil(server.silence_s))
    options = {
        "CPL_VSIL_CURL_NON_CACHED": "/vsicurl/",  # or the next try would get the same broken reply from memory
        "CPL_VSIL_CURL_USE_HEAD": "YES",
        "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
        "GDAL_HTTP_CONNECTTIMEOUT": timeout_s,
        "GDAL_HTTP_LOW_SPEED_LIMIT": "1",
        "GDAL_HTTP_LOW_SPEED_TIME": timeout_s,
        "GDAL_HTTP_MAX_RETRY": "0",
        "GDAL_HTTP_MULTIRANGE": "SERIAL",
        "GDAL_HTTP_PROXY": _proxy(url, server),
        "GDAL_HTTP_TIMEOUT": str(math.ceil(server.deadline_s)),
        "GDAL_HTTP_USERAGENT": USER_AGENT,
        "GTIFF_IGNORE_READ_ERRORS": "NO",
    }
    try:
        with gdal_options(options):
            return read_raster(f"/vsicurl/{url}", around)
    except InputError as error:
        cause = first_cause(error).partition("\n")[0] if error.__cause__ else "it is not one band with a place on Earth"
        raise InterruptedReplyError(
            f"The reply from {server.host} broke off or cannot be read: {cause.rstrip('.')}."
        ) from None


def _is_served(url: str, server: Server) -> bool:
    """Return whether the server has a GeoTIFF. Any answer but the file or “not found” is an error."""
    status, start = _first_bytes(url, server)
    if status == 404:
        return False
    if status not in (200, 206):
        raise status_error(server, status, page_text(start))
    if not start.startswith(_TIFF_STARTS):
        raise DownloadError(f"The reply from {server.host} is not a GeoTIFF{quoted(page_text(start))}.")
    if status == 200:
        raise DownloadError(f"{server.host} sends only whole files, and a download needs range requests.")
    return True


def _first_bytes(url: str, server: Server) -> tuple[int, bytes]:
    """Return the status of a request for the start of a file, and the start of the reply."""
    requests = importlib.import_module("requests")
    headers = {"Range": "bytes=0-1023", "User-Agent": USER_AGENT, "Accept-Encoding": "identity"}
    proxies = {urlsplit(url).scheme: _proxy(url, server)}
    try:
        with requests.get(url, headers=headers, proxies=proxies, timeout=server.silence_s, stream=True) as reply:
            start = b""
            for chunk in reply.iter_content(_PAGE_BYTES):
                start += chunk
                if len(start) >= _PAGE_BYTES:
                    break
            return int(reply.status_code), start
    except requests.RequestException as error:
        if isinstance(error, requests.Timeout) or "timed out" in str(error):
            raise silence_error(server) from None
        raise connection_error(server, error) from None


def _proxy(url: str, server: Server) -> str:
    """Return the one proxy for both kinds of request, or an empty text for none."""
    if server.proxy is not None:
        return server.proxy
    utils = importlib.import_module("requests.utils")
    return str(utils.select_proxy(url, utils.get_environ_proxies(url)) or "")
