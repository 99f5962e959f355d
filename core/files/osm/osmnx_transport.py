"""Reaching Overpass through osmnx, with the user's own proxy and certificate settings for it.

Left alone, osmnx retries for ever, takes a partial reply for a whole one, and replaces the process's DNS look-up.
So it only sends the request here: the reply is taken from it as it arrives, and all it changed is put back.
"""

from __future__ import annotations

import importlib
import socket
import threading
from collections import OrderedDict
from contextlib import ExitStack
from queue import Empty, Queue
from typing import Any

from ...values.errors import MissingPackageError
from .overpass import USER_AGENT, Exchange, InterruptedReplyError, Transport, UnreachableError

_settings_lock = threading.Lock()


class _TakenError(Exception):
    """Ends osmnx's handling of a reply that has been read."""


def osmnx_transport() -> Transport | None:
    """The transport, if a version of osmnx that it knows is installed."""
    try:
        importlib.import_module("osmnx")
        return _exchange if hasattr(importlib.import_module("osmnx._overpass"), "_overpass_request") else None
    except ImportError:
        return None


def missing_transport(exchange: Exchange) -> int:
    """Stands in where there is neither osmnx nor QGIS, so that the cache still serves."""
    raise MissingPackageError("Downloading needs osmnx. Run “pip install osmnx”, or give an OpenStreetMap file.")


def _exchange(exchange: Exchange) -> int:
    """A blocked socket cannot be interrupted, so the request runs on a thread that can be left behind."""
    news: Queue[bytes | int | Exception] = Queue()
    unwanted = threading.Event()
    threading.Thread(target=_request, args=(exchange, news, unwanted), daemon=True).start()
    try:
        while True:
            exchange.check()
            try:
                item = news.get(timeout=0.05)
            except Empty:
                continue
            if isinstance(item, int):
                return item
            if isinstance(item, Exception):
                raise _described(item, exchange.server.host)
            exchange.receive(item)
    finally:
        unwanted.set()


def _request(exchange: Exchange, news: Queue[bytes | int | Exception], unwanted: threading.Event) -> None:
    osmnx = importlib.import_module("osmnx")

    def take(response: Any, **_: Any) -> None:
        if response.is_redirect:
            return
        with response:
            for chunk in response.iter_content(2**14):
                if unwanted.is_set():
                    break
                news.put(chunk)
        news.put(response.status_code)
        raise _TakenError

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
    except _TakenError:
        return
    except Exception as error:  # noqa: BLE001 - raised again by the thread that waits
        news.put(error)


def _described(error: Exception, host: str) -> Exception:
    requests = importlib.import_module("requests")
    if isinstance(error, requests.exceptions.ChunkedEncodingError) or "Connection aborted" in str(error):
        return InterruptedReplyError(f"The connection to {host} dropped.")
    if isinstance(error, requests.RequestException | OSError | UnicodeError):
        while cause := error.__cause__ or error.__context__:
            error = cause if isinstance(cause, Exception) else Exception(cause)
        return UnreachableError(f"Cannot reach {host}: {getattr(error, 'strerror', None) or error}.")
    return error
