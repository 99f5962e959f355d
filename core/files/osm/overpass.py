"""Asking Overpass: bounded retries, and a cache that only whole replies enter."""

from __future__ import annotations

import gzip
import hashlib
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TypeVar

from ...values.errors import DownloadError, InputError, OutputError
from ...values.feedback import Feedback
from ...values.limits import MAX_DOWNLOAD_BYTES
from ...values.product import NAME, VERSION
from ...values.server import Server
from ..scratch import scratch_folder
from ..staging import staged
from .overpass_errors import (
    DatabaseOffError,
    InterruptedReplyError,
    UnreachableError,
    advice_for,
    refusal,
    unusable_reply,
)
from .overpass_query import Query
from .source import OsmSource, open_osm

__all__ = ["USER_AGENT", "Exchange", "InterruptedReplyError", "Transport", "UnreachableError", "open_reply"]

USER_AGENT = f"{NAME}/{VERSION} (drone search planning)"
_TRIES = 3
_FRESH_S = 7 * 24 * 3600
_Content = TypeVar("_Content")


@dataclass(frozen=True)
class Exchange:
    """One request, for a transport to carry out.

    The transport posts `query` as the form field `data`, passes the reply's body to `receive`, calls `check` at
    least a few times a second, and lets what these two raise pass through.
    """

    server: Server
    query: str
    receive: Callable[[bytes], None]
    check: Callable[[], None]


Transport = Callable[[Exchange], int]
"""Carries out an exchange and gives the HTTP status, or raises UnreachableError or InterruptedReplyError."""


@contextmanager
def open_reply(
    server: Server, query: Query, transport: Transport, read: Callable[[OsmSource], _Content], feedback: Feedback
) -> Iterator[tuple[OsmSource, _Content]]:
    """The whole reply to `query`, and what `read` makes of it.

    It comes from the cache if it is fresh there, or if the server fails. A new reply is cached as soon as `read` has
    read it without an error, so that it is not asked for again if a later step fails.
    """
    cached = server.cache / f"{hashlib.sha256(f'{server.url} {query.text}'.encode()).hexdigest()[:32]}.osm.gz"
    saved = cached.stat().st_mtime if _is_whole(cached, feedback) and not server.refresh else None
    with scratch_folder() as folder:
        reply = folder / "reply"
        if saved is not None and time.time() - saved < _FRESH_S:
            reply = cached
            feedback.info(f"Using the download of {date.fromtimestamp(saved)} from the cache.")
        else:
            try:
                _download(server, query, transport, reply, feedback)
            except DownloadError as error:
                if saved is None:
                    raise DownloadError(f"{error} No map was made. {advice_for(error)}", "overpass_url") from None
                reply = cached
                feedback.warn(f"{error} Using the download of {date.fromtimestamp(saved)} from the cache instead.")
        with open_osm(reply, feedback, f"the reply from {server.host}") as source:
            content = read(source)
            if reply != cached:
                _store(reply, cached, feedback)
            yield source, content


def _download(server: Server, query: Query, transport: Transport, target: Path, feedback: Feedback) -> None:
    try:
        _ask_with_retries(server, query.text, transport, target, feedback)
    except DatabaseOffError as error:
        if query.without_areas is None:
            raise
        feedback.info(
            f"{error} Asking again without its index of areas. A polygon around the whole search area is then found "
            "only if its edge is within 55 km due north."
        )
        _ask_with_retries(server, query.without_areas, transport, target, feedback)


def _ask_with_retries(server: Server, query: str, transport: Transport, target: Path, feedback: Feedback) -> None:
    for attempt in range(1, _TRIES + 1):
        feedback.info(f"Downloading from {server.host}…")
        try:
            return _ask(server, f"[out:xml][timeout:{server.timeout_s:.0f}];{query}", transport, target, feedback)
        except InterruptedReplyError as error:
            if attempt == _TRIES:
                raise type(error)(f"{error} That was the last of {_TRIES} tries.") from None
            feedback.info(f"{error} Trying again in {server.pause_s:g} s.")
        resume = time.monotonic() + server.pause_s
        while time.monotonic() < resume:
            feedback.progress(0)
            time.sleep(0.05)
    return None


def _ask(server: Server, query: str, transport: Transport, target: Path, feedback: Feedback) -> None:
    started = heard = time.monotonic()
    with target.open("wb") as file:

        def receive(chunk: bytes) -> None:
            nonlocal heard
            heard = time.monotonic()
            if file.write(chunk) and file.tell() > MAX_DOWNLOAD_BYTES:
                raise DownloadError(f"The reply is larger than the limit of {MAX_DOWNLOAD_BYTES // 2**20:,} MB.")

        def check() -> None:
            feedback.progress(0)
            if time.monotonic() - heard > server.silence_s:
                raise DownloadError(f"{server.host} did not answer for {server.silence_s:.0f} s.")
            if time.monotonic() - started > server.deadline_s:
                raise DownloadError(f"{server.host} did not finish its reply in {server.deadline_s:.0f} s.")

        status = transport(Exchange(server, query, receive, check))
    if status != 200:
        raise refusal(server, status, target)
    try:
        with open_osm(target, feedback, f"the reply from {server.host}"):
            pass
    except InputError as error:
        raise unusable_reply(server, error, target) from None


def _is_whole(cached: Path, feedback: Feedback) -> bool:
    try:
        with open_osm(cached, feedback):
            return True
    except InputError:
        return False


def _store(reply: Path, cached: Path, feedback: Feedback) -> None:
    try:
        with staged() as staging, reply.open("rb") as source, gzip.open(staging.path_for(cached), "wb", 3) as copy:
            shutil.copyfileobj(source, copy)
    except OutputError as error:
        feedback.info(f"The download was not cached, so it will not be there offline. {error}")
