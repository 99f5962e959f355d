"""Reading a window of a GeoTIFF on a web server, by range requests.

GDAL fetches the blocks. It tells neither a missing file from a failing server nor what the server said, so each try
starts with a plain request for the file's first bytes.
"""

from __future__ import annotations

import importlib
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from typing import TypeVar
from urllib.parse import urlsplit

import geopandas as gpd

from ...geo.raster import Raster
from ...values.errors import DownloadError, InputError
from ...values.feedback import Feedback
from ...values.tile_server import TileServer
from ..osm.overpass import USER_AGENT
from ..osm.overpass_errors import BUSY, InterruptedReplyError, UnreachableError, quoted_page
from .raster import gdal_options, read_raster

_TRIES = 3
_PAGE_BYTES = 2**14
_POLL_S = 0.05
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_Result = TypeVar("_Result")


def read_window(url: str, around: gpd.GeoSeries, server: TileServer, feedback: Feedback) -> Raster | None:
    """The part of the file around some geometries, or None if the server says that there is no such file."""
    return _with_retries(partial(_window, url, around, server), url, server, feedback)


def exists(url: str, server: TileServer, feedback: Feedback) -> bool:
    """Whether the server has this GeoTIFF. Any answer but the file or “not found” is an error."""
    return _with_retries(partial(_exists, url, server), url, server, feedback)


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


def _window(url: str, around: gpd.GeoSeries, server: TileServer) -> Raster | None:
    if not _exists(url, server):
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


def _exists(url: str, server: TileServer) -> bool:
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
