"""Download windows of GeoTIFFs that a server holds in tiles of whole degrees, and cache them.

GDAL fetches the blocks by range requests. It tells neither a missing file from a failing server nor what the server
said, so each try starts with a plain request for the file's first bytes.
"""

from __future__ import annotations

import hashlib
import importlib
import itertools
import math
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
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
from ...geo.projection import WGS84, moved
from ...geo.raster import Raster
from ...values.errors import DownloadError, InputError, OutputError
from ...values.feedback import Feedback
from ...values.tile_server import TileServer
from ..osm.overpass import USER_AGENT
from ..osm.overpass_errors import BUSY, InterruptedReplyError, UnreachableError, quoted_page
from ..staging import staged
from .raster import gdal_options, read_raster, write_raster

SEAM_DEGREES = 0.002  # a tile's edges may lie half a cell off the whole degrees
_SECONDS = 3600
_PLACE_TOLERANCE_DEGREES = 0.02

_TRIES = 3
_PAGE_BYTES = 2**14
_POLL_S = 0.05
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_Result = TypeVar("_Result")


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
class TileWindow:
    """A part of a tile. `seconds` are its west, south, east and north, in seconds of arc from the tile's corner."""

    tile: Tile
    seconds: tuple[int, int, int, int]

    @property
    def outline(self) -> gpd.GeoSeries:
        bounds = np.divide(self.seconds, _SECONDS) + np.tile([self.tile.west, self.tile.south], 2)
        return gpd.GeoSeries([shapely.box(*bounds)], crs=WGS84)


def windows_over(area: shapely.Polygon, crs: str, tile_degrees: int, longest_s: int = _SECONDS) -> list[TileWindow]:
    """The windows that make up the area's bounds.

    They are cut at the multiples of `longest_s`, so each window of a smaller area lies within one of a larger area.
    """
    lon, lat = shapely.get_coordinates(moved(area, crs, WGS84)).T
    lon = np.unwrap(lon, period=360)
    windows = []
    for tile_south, south, north in _stretches(lat.min(), lat.max(), tile_degrees, longest_s):
        for tile_west, west, east in _stretches(lon.min(), lon.max(), tile_degrees, longest_s):
            tile = Tile(tile_south, (tile_west + 180) % 360 - 180)
            windows.append(TileWindow(tile, (west, south, east, north)))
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

    def parts(self, windows: Sequence[TileWindow], feedback: Feedback) -> Iterator[tuple[TileWindow, Raster]]:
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
        if not _is_served(self._url(self.tile_in_the_alps), self._server, feedback):
            raise DownloadError(
                f"{self._address} does not serve {self._title}: it answered HTTP 404 for the tiles here, and also "
                f"for {self.tile_in_the_alps}, which lies in the Alps."
            )

    def _cached(self, window: TileWindow, feedback: Feedback) -> Raster | None:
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

    def _download(self, window: TileWindow, feedback: Feedback) -> Raster | None:
        tile = window.tile
        self._say_once(f"Downloading from the tile {tile} of {self._title} at {self._host}…", feedback)
        part = _read_remote(self._url(tile), window.outline, self._server, feedback)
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


def _is_in_place(part: Raster, window: TileWindow) -> bool:
    """Whether a download lies where it was asked for."""
    rows, columns = part.values.shape
    lon, lat = part.to_xy(np.array([0, columns]), np.array([rows, 0]))
    bounds = [lon[0], lat[0], lon[1], lat[1]]
    return np.allclose(bounds, window.outline.total_bounds, rtol=0, atol=_PLACE_TOLERANCE_DEGREES)


def _read_remote(url: str, around: gpd.GeoSeries, server: TileServer, feedback: Feedback) -> Raster | None:
    """The part of the file around some geometries, or None if the server says that there is no such file."""
    return _with_retries(partial(_try_window, url, around, server), url, server, feedback)


def _is_served(url: str, server: TileServer, feedback: Feedback) -> bool:
    """Whether the server has this GeoTIFF. Any answer but the file or “not found” is an error."""
    return _with_retries(partial(_try_start, url, server), url, server, feedback)


def _with_retries(attempt: Callable[[], _Result], url: str, server: TileServer, feedback: Feedback) -> _Result:
    """Try again after a pause while the server is busy or the connection drops, a few times at most."""
    tries = 0
    while True:
        tries += 1
        try:
            return _awaited(attempt, url, server, feedback)
        except InterruptedReplyError as error:
            if tries == _TRIES:
                raise InterruptedReplyError(f"{error} That was the last of {_TRIES} tries.") from None
            feedback.info(f"{error} Trying again in {server.pause_s:g} s.")
        end = time.monotonic() + server.pause_s
        while time.monotonic() < end:
            feedback.progress(0)
            time.sleep(_POLL_S)


def _awaited(work: Callable[[], _Result], url: str, server: TileServer, feedback: Feedback) -> _Result:
    """A blocked socket cannot be interrupted, so the work runs on a thread that can be left behind.

    That also keeps GDAL's options to this one download.
    """
    outcome: Future[_Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:  # noqa: BLE001 - raised again by the thread that waits
            outcome.set_exception(error)

    feedback.progress(0)
    deadline = time.monotonic() + server.deadline_s
    threading.Thread(target=run, daemon=True).start()
    while wait([outcome], _POLL_S).not_done:
        feedback.progress(0)
        if time.monotonic() > deadline:
            raise DownloadError(f"{urlsplit(url).hostname} did not finish its reply in {server.deadline_s:.0f} s.")
    return outcome.result()


def _try_window(url: str, around: gpd.GeoSeries, server: TileServer) -> Raster | None:
    if not _try_start(url, server):
        return None
    timeout_s = str(math.ceil(server.timeout_s))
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
        cause = (
            _first_cause(error).partition("\n")[0] if error.__cause__ else "it is not one band with a place on Earth"
        )
        raise InterruptedReplyError(
            f"The reply from {urlsplit(url).hostname} broke off or cannot be read: {cause.rstrip('.')}."
        ) from None


def _try_start(url: str, server: TileServer) -> bool:
    host = urlsplit(url).hostname
    status, start = _first_bytes(url, server)
    if status == 404:
        return False
    if status == 206 and start.startswith(_TIFF_STARTS):
        return True
    if status == 200 and start.startswith(_TIFF_STARTS):
        raise DownloadError(f"{host} sends only whole files, and a download needs range requests.")
    if status in (200, 206):
        raise DownloadError(f"The reply from {host} is not a GeoTIFF{quoted_page(start)}.")
    if status in BUSY:
        raise InterruptedReplyError(f"{host} answered HTTP {status} ({BUSY[status]}){quoted_page(start)}.")
    raise DownloadError(f"{host} answered HTTP {status}{quoted_page(start)}.")


def _first_bytes(url: str, server: TileServer) -> tuple[int, bytes]:
    """The status of a request for the start of a file, and the start of the reply."""
    requests = importlib.import_module("requests")
    host = urlsplit(url).hostname
    headers = {"Range": "bytes=0-1023", "User-Agent": USER_AGENT, "Accept-Encoding": "identity"}
    proxies = {urlsplit(url).scheme: _proxy(url, server)}
    try:
        with requests.get(url, headers=headers, proxies=proxies, timeout=server.timeout_s, stream=True) as reply:
            start = b""
            for chunk in reply.iter_content(_PAGE_BYTES):
                start += chunk
                if len(start) >= _PAGE_BYTES:
                    break
            return int(reply.status_code), start
    except requests.RequestException as error:
        if isinstance(error, requests.Timeout) or "timed out" in str(error):
            raise DownloadError(f"{host} did not answer for {server.timeout_s:.0f} s.") from None
        if isinstance(error, requests.exceptions.ChunkedEncodingError) or "Connection aborted" in str(error):
            raise InterruptedReplyError(f"The connection to {host} dropped.") from None
        way = " through the proxy" if isinstance(error, requests.exceptions.ProxyError) else ""
        raise UnreachableError(f"Cannot reach {host}{way}: {_first_cause(error)}.") from None


def _proxy(url: str, server: TileServer) -> str:
    """The one proxy for both kinds of request, or an empty text for none."""
    if server.proxy is not None:
        return server.proxy
    utils = importlib.import_module("requests.utils")
    return str(utils.select_proxy(url, utils.get_environ_proxies(url)) or "")


def _first_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return str(getattr(error, "strerror", None) or error)
