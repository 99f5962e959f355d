"""Why a download from Overpass failed, in the server's own words, and what to do about it."""

from __future__ import annotations

import re
from html.parser import HTMLParser
from pathlib import Path

from ...values.errors import DamagedFileError, DownloadError, InputError
from ...values.feedback import SILENT
from ...values.server import Server
from ..text import text_of

BUSY = {429: "too many requests", 502: "bad gateway", 503: "unavailable", 504: "too busy"}
_PAGE_BYTES = 2**16
_LONGEST_QUOTE = 300


class UnreachableError(DownloadError):
    """No connection could be made. Trying again at once would not help."""


class InterruptedReplyError(DownloadError):
    """The server was busy, or the connection dropped. Another try may work."""


class RateLimitError(InterruptedReplyError):
    """The server has had too many requests from this address."""


class DuplicateQueryError(DownloadError):
    """The server has had the same query too often, and refuses it until its time-out has passed."""


class DatabaseOffError(DownloadError):
    """A database that the query needs is not running. Many servers never run the one for areas."""


class WrongAddressError(DownloadError):
    """What answered does not serve Overpass queries, or not to this user."""


_ADVICE: dict[type[DownloadError], str] = {
    UnreachableError: "Check the connection and the server's address, use another server",
    RateLimitError: "Wait a few minutes, use another server",
    DuplicateQueryError: "Wait that long before you try again, use another server",
    DatabaseOffError: "The server's database is not running. Try again later, use another server",
    WrongAddressError: "Check the server's address and whether the network needs a log-in, use another server",
}


def advice_for(error: DownloadError) -> str:
    """What the user can do about a failed download."""
    advice = _ADVICE.get(type(error), "Try again later, with a smaller size or another server")
    return f"{advice}, or give an OpenStreetMap file."


def refusal(server: Server, status: int, page: Path) -> DownloadError:
    """The error for a reply with a status other than 200, whose body is in the file `page`."""
    said = _error_text(page)
    answer = f"{server.host} answered HTTP {status}"
    if known := _known_error(server, f"{answer}{_quote(said)}."):
        return known
    if status in BUSY:
        busy = RateLimitError if status == 429 else InterruptedReplyError
        return busy(f"{answer} ({BUSY[status]}){_quote(said)}.")
    kind = WrongAddressError if status < 500 and status not in (400, 408, 413) else DownloadError
    return kind(f"{answer}{_quote(said)}.")


def unusable_reply(server: Server, error: InputError, page: Path) -> DownloadError:
    """The error for a reply with the status 200 that gave `error` when it was opened as OpenStreetMap data."""
    start = f"The reply from {server.host} cannot be used"
    if isinstance(error, DamagedFileError):
        message = f"{start}: {error.cause}."
        return _known_error(server, message) or DownloadError(message)
    said = _error_text(page)
    content = f"says{_quote(said)}" if said else "holds no text"
    message = f"{start}: it is not OpenStreetMap data. It {content}."
    kind = DownloadError if not said or "runtime error" in said else WrongAddressError
    return _known_error(server, message) or kind(message)


def _known_error(server: Server, message: str) -> DownloadError | None:
    """Overpass sends these with several statuses, 200 among them, so only its words tell them apart."""
    if re.search("dispatcher.* is turned off", message, re.IGNORECASE):
        return DatabaseOffError(message)
    if "duplicate_query" in message:
        return DuplicateQueryError(
            f"{message} The server has had this same query several times, and refuses it for up to "
            f"{server.timeout_s:.0f} s."
        )
    if "rate_limited" in message:
        return RateLimitError(message)
    if "probably too busy" in message:
        return InterruptedReplyError(message)
    return None


def _error_text(page: Path) -> str:
    """The errors that an Overpass page lists after its credits, or else the start of any page's text."""
    with page.open("rb") as file:
        return _words_of(file.read(_PAGE_BYTES))


def quoted_page(start: bytes) -> str:
    """What any server's page says, as the end of a sentence. `start` is the page's first bytes."""
    return _quote(_words_of(start))


def _words_of(start: bytes) -> str:
    try:
        reader = _PageReader(text_of(start, "the reply", SILENT))
    except (InputError, AssertionError):  # html.parser asserts that what follows “<![” is known to it
        return ""
    text = " ".join(reader.errors or reader.texts)
    text = "".join(filter(str.isprintable, " ".join(text.split()))).rstrip(".")
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…"


class _PageReader(HTMLParser):
    """`texts` are all that a page shows. `errors` are those in a <remark>, or after a bold “Error” in a paragraph."""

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


def _quote(said: str) -> str:
    return f": “{said}”" if said else ""
