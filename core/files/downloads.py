"""All downloads share their retries, their deadline, their errors and their way into the cache.

`values.server.Server` holds the settings.
"""

from __future__ import annotations

import importlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from html.parser import HTMLParser
from pathlib import Path
from typing import TypeVar

from ..values.errors import (
    DownloadError,
    InputError,
    InterruptedReplyError,
    OutputError,
    RateLimitError,
    UnreachableError,
)
from ..values.feedback import SILENT, Feedback
from ..values.server import Server, dropped_error
from .staging import staged
from .text import text_of

_TRIES = 3
_POLL_S = 0.05
_BUSY = {429: "too many requests", 502: "bad gateway", 503: "unavailable", 504: "too busy"}
_LONGEST_QUOTE = 300
_Result = TypeVar("_Result")


def with_retries(attempt: Callable[[], _Result], server: Server, feedback: Feedback) -> _Result:
    """Return the result of `attempt`, which is repeated after a pause while the server is busy or the line drops.

    The tries are few, and the user can cancel during a pause.
    """
    for next_try in range(2, _TRIES + 1):
        try:
            return attempt()
        except InterruptedReplyError as error:
            feedback.status(f"{error} Try {next_try} of {_TRIES} follows in {server.pause_s:g} s.")
        end_s = time.monotonic() + server.pause_s
        while time.monotonic() < end_s:
            feedback.progress(0)
            time.sleep(_POLL_S)
    try:
        return attempt()
    except InterruptedReplyError as error:
        raise type(error)(f"{error} That was the last of {_TRIES} tries.") from None


def start_deadline(server: Server, feedback: Feedback) -> Callable[[], None]:
    """Return a check for one try, which raises once the user has cancelled or the server's time is up."""
    end_s = time.monotonic() + server.deadline_s

    def check() -> None:
        feedback.progress(0)
        if time.monotonic() > end_s:
            raise DownloadError(f"{server.host} did not finish its reply in {server.deadline_s:.0f} s.")

    return check


def run_on_thread(work: Callable[[], _Result], check: Callable[[], None]) -> _Result:
    """Return the result of `work`, and call `check` again and again while it runs.

    A blocked socket cannot be interrupted, so the work runs on a thread that is left behind if `check` raises.
    """
    outcome: Future[_Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:  # noqa: BLE001 - raised again by the thread that waits
            outcome.set_exception(error)

    check()
    threading.Thread(target=run, daemon=True).start()
    while wait([outcome], _POLL_S).not_done:
        check()
    return outcome.result()


def store_in_cache(file: Path, write: Callable[[Path], object], feedback: Feedback) -> None:
    """Have `write` make a file of the cache, which enters it whole or not at all. A failure is only logged."""
    try:
        with staged() as staging:
            write(staging.path_for(file))
    except OutputError as error:
        feedback.info(f"The download was not cached, so it will not be there offline. {error}")


def silence_error(server: Server) -> DownloadError:
    """Return the error for a server that has been silent for too long."""
    return DownloadError(f"{server.host} did not answer for {server.silence_s:.0f} s.")


def connection_error(server: Server, error: Exception) -> DownloadError:
    """Return our error for one that the package requests raised."""
    exceptions = importlib.import_module("requests.exceptions")
    if isinstance(error, exceptions.ChunkedEncodingError) or "Connection aborted" in str(error):
        return dropped_error(server)
    way = " through the proxy" if isinstance(error, exceptions.ProxyError) else ""
    return UnreachableError(f"Cannot reach {server.host}{way}: {first_cause(error)}.")


def status_error(server: Server, status: int, said: str) -> DownloadError:
    """Return the error for an HTTP status, with what the server `said`. A busy server is worth another try."""
    answer = f"{server.host} answered HTTP {status}"
    if status not in _BUSY:
        return DownloadError(f"{answer}{quoted(said)}.")
    kind = RateLimitError if status == 429 else InterruptedReplyError
    return kind(f"{answer} ({_BUSY[status]}){quoted(said)}.")


def first_cause(error: BaseException) -> str:
    """Return the words of the error at the start of a chain of errors."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return str(getattr(error, "strerror", None) or error)


def quoted(said: str) -> str:
    """Return a server's words as the end of a sentence, or nothing if it said nothing."""
    return f": “{said}”" if said else ""


def page_text(start: bytes) -> str:
    """Return what a page with these first bytes says: the errors that Overpass lists, or else the start of its text."""
    try:
        reader = _PageReader(text_of(start, "the reply", SILENT))
    except (InputError, AssertionError):  # html.parser asserts that what follows “<![” is known to it
        return ""
    text = " ".join(reader.errors or reader.texts)
    text = "".join(filter(str.isprintable, " ".join(text.split()))).rstrip(".")
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…"


class _PageReader(HTMLParser):
    """A page reader collects all `texts` that a page shows, and Overpass's `errors` among them.

    An error stands in a <remark>, or after a bold “Error” in a paragraph.
    """

    def __init__(self, markup: str) -> None:
        super().__init__()
        self.texts: list[str] = []
        self.errors: list[str] = []
        self._open_tag = ""
        self._in_error = False
        self.feed(markup)
        self.close()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._open_tag = tag
        if tag == "remark":
            self._in_error = True

    def handle_endtag(self, tag: str) -> None:
        self._open_tag = ""
        if tag in ("p", "remark"):
            self._in_error = False

    def handle_data(self, data: str) -> None:
        if self._open_tag in ("script", "style"):
            return
        self.texts.append(data)
        if self._in_error:
            self.errors.append(data.removeprefix(":"))
        elif self._open_tag == "strong" and data == "Error":
            self._in_error = True
