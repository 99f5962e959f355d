"""Reach Overpass through osmnx, with the user's own proxy and certificate settings for it.

Left alone, osmnx retries for ever, takes a partial reply for a whole one, and replaces the process's DNS look-up. So it
only sends the request here: the reply is taken from it as it arrives, and all it changed is put back.
"""

from __future__ import annotations

import importlib
import socket
import threading
from collections import OrderedDict
from contextlib import ExitStack
from functools import partial
from queue import SimpleQueue
from typing import Any

from ...values.errors import DownloadError, MissingPackageError
from ...values.product import USER_AGENT
from ...values.server import Exchange, Transport
from ..downloads import connection_error, run_on_thread

_settings_lock = threading.Lock()


class _TakenError(Exception):
    """This error ends osmnx's handling of a reply that has been read, and carries the reply's HTTP status."""


def osmnx_transport() -> Transport | None:
    """Return the transport through osmnx, or None unless a version that it knows is installed."""
    try:
        importlib.import_module("osmnx")
        return _exchange if hasattr(importlib.import_module("osmnx._overpass"), "_overpass_request") else None
    except ImportError:
        return None


def missing_transport(exchange: Exchange) -> int:
    """Refuse to download. This is the transport without osmnx and QGIS, with which the cache still serves."""
    raise MissingPackageError("Downloading needs osmnx. Run “pip install osmnx”, or give an OpenStreetMap file.")


def _exchange(exchange: Exchange) -> int:
    """Carry out an exchange through osmnx. The reply is passed on from the caller's thread, as it arrives."""
    chunks: SimpleQueue[bytes] = SimpleQueue()
    unwanted = threading.Event()

    def pass_on() -> None:
        while not chunks.empty():
            exchange.receive(chunks.get())
            exchange.check()

    def check() -> None:
        pass_on()
        exchange.check()

    try:
        status = run_on_thread(partial(_request, exchange, chunks, unwanted), check)
        pass_on()
        return status
    finally:
        unwanted.set()


def _request(exchange: Exchange, chunks: SimpleQueue[bytes], unwanted: threading.Event) -> int:
    """Post the query, put the reply into `chunks` until it ends or is `unwanted`, and return its HTTP status."""
    osmnx = importlib.import_module("osmnx")

    def take(response: Any, **_: Any) -> None:
        if response.is_redirect:
            return
        with response:
            for chunk in response.iter_content(2**14):
                if unwanted.is_set():
                    break
                chunks.put(chunk)
        raise _TakenError(response.status_code)

    try:
        with ExitStack() as restore:
            restore.enter_context(_settings_lock)
            own = osmnx.settings.requests_kwargs

            # requests calls this when osmnx has read its settings and before anything is sent or waited for.
            def put_back(request: Any) -> Any:
                restore.close()
                request.prepare_auth(own.get("auth"), request.url)
                return request

            changes = {
                "overpass_url": exchange.server.url,
                "overpass_rate_limit": False,
                "use_cache": False,
                "doh_url_template": None,
                "http_user_agent": USER_AGENT,
                "http_referer": USER_AGENT,
                "requests_timeout": exchange.server.silence_s + 1,
                "requests_kwargs": own | {"stream": True, "hooks": {"response": take}, "auth": put_back},
            }
            restore.callback(setattr, socket, "getaddrinfo", socket.getaddrinfo)
            for name, value in changes.items():
                restore.callback(setattr, osmnx.settings, name, getattr(osmnx.settings, name))
                setattr(osmnx.settings, name, value)
            osmnx._overpass._overpass_request(OrderedDict(data=exchange.query))
    except _TakenError as taken:
        return int(taken.args[0])
    except (OSError, UnicodeError) as error:  # those of requests are OSErrors
        raise connection_error(exchange.server, error) from None
    raise DownloadError(f"osmnx did not pass on the reply from {exchange.server.host}.")
