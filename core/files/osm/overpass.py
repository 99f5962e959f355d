"""Asking Overpass: bounded retries, and a cache that only whole replies enter."""

from __future__ import annotations

import gzip
import hashlib
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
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
    cached = _cache_file(server, query)
    name = f"the reply from {server.host}"
    with ExitStack() as stack:
        reply = stack.enter_context(scratch_folder()) / "reply"

        def ask(text: str) -> OsmSource:
            _fetch(server, text, transport, reply, feedback)
            try:
                return stack.enter_context(open_osm(reply, feedback, name))
            except InputError as error:
                raise unusable_reply(server, error, reply) from None

        earlier = None
        if not server.refresh:
            with suppress(InputError):  # a missing or damaged file is downloaded again
                earlier = stack.enter_context(open_osm(cached, feedback, name))
        if earlier and time.time() - cached.stat().st_mtime < _FRESH_S:
            feedback.info(f"Using the download of {_day_of(cached)} from the cache.")
            source = earlier
        else:
            try:
                source = _download(server, query, ask, feedback)
            except DownloadError as error:
                if earlier is None:
                    raise DownloadError(f"{error} No map was made. {advice_for(error)}", "overpass_url") from None
                feedback.warn(f"{error} Using the download of {_day_of(cached)} from the cache instead.")
                source = earlier
        content = read(source)
        if source is not earlier:
            _store(reply, cached, feedback)
        yield source, content


def _cache_file(server: Server, query: Query) -> Path:
    digest = hashlib.sha256(f"{server.url} {query.text}".encode()).hexdigest()
    return server.cache / f"{digest[:32]}.osm.gz"


def _day_of(file: Path) -> date:
    return date.fromtimestamp(file.stat().st_mtime)


def _download(server: Server, query: Query, ask: Callable[[str], OsmSource], feedback: Feedback) -> OsmSource:
    try:
        return _with_retries(partial(ask, query.text), server, feedback)
    except DatabaseOffError as error:
        if query.without_areas is None:
            raise
        feedback.info(
            f"{error} Asking again without its index of areas. A polygon around the whole search area is then found "
            "only if its edge is within 55 km due north."
        )
        return _with_retries(partial(ask, query.without_areas), server, feedback)


def _with_retries(attempt: Callable[[], _Content], server: Server, feedback: Feedback) -> _Content:
    """Try again after a pause while the server is busy or the connection drops, a few times at most."""
    tries = 0
    while True:
        tries += 1
        feedback.info(f"Downloading from {server.host}…")
        try:
            return attempt()
        except InterruptedReplyError as error:
            if tries == _TRIES:
                raise type(error)(f"{error} That was the last of {_TRIES} tries.") from None
            feedback.info(f"{error} Trying again in {server.pause_s:g} s.")
        _pause(server.pause_s, feedback)


def _pause(seconds: float, feedback: Feedback) -> None:
    """Wait, unless the user cancels."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        feedback.progress(0)
        time.sleep(0.05)


def _fetch(server: Server, query: str, transport: Transport, target: Path, feedback: Feedback) -> None:
    """Write the reply to one request into `target`, within the limits on size, silence and time."""
    started = time.monotonic()
    last_heard = started
    with target.open("wb") as file:

        def receive(chunk: bytes) -> None:
            nonlocal last_heard
            last_heard = time.monotonic()
            file.write(chunk)
            if file.tell() > MAX_DOWNLOAD_BYTES:
                raise DownloadError(f"The reply is larger than the limit of {MAX_DOWNLOAD_BYTES // 2**20:,} MB.")

        def check() -> None:
            feedback.progress(0)
            if time.monotonic() - last_heard > server.silence_s:
                raise DownloadError(f"{server.host} did not answer for {server.silence_s:.0f} s.")
            if time.monotonic() - started > server.deadline_s:
                raise DownloadError(f"{server.host} did not finish its reply in {server.deadline_s:.0f} s.")

        status = transport(Exchange(server, f"[out:xml][timeout:{server.timeout_s:.0f}];{query}", receive, check))
    if status != 200:
        raise refusal(server, status, target)


def _store(reply: Path, cached: Path, feedback: Feedback) -> None:
    try:
        with staged() as staging, reply.open("rb") as source, gzip.open(staging.path_for(cached), "wb", 3) as copy:
            shutil.copyfileobj(source, copy)
    except OutputError as error:
        feedback.info(f"The download was not cached, so it will not be there offline. {error}")
