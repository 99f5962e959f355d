"""Query an Overpass server, cache its whole replies, and say in its own words why a download failed."""

from __future__ import annotations

import gzip
import hashlib
import json
import re
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import TypeVar

from ...landscape.mapped_hazards import hazard_rules
from ...landscape.places import PLACE
from ...landscape.tags import COASTLINE, IGNORE, TagRule, TagTable
from ...values.errors import (
    DamagedFileError,
    DownloadError,
    InputError,
    InterruptedReplyError,
    RateLimitError,
    UnreachableError,
)
from ...values.feedback import Feedback
from ...values.limits import MAX_DOWNLOAD_BYTES
from ...values.position import Position
from ...values.server import Exchange, Server, Transport
from ..downloads import (
    page_text,
    quoted,
    silence_error,
    start_deadline,
    status_error,
    store_in_cache,
    with_retries,
)
from ..scratch import scratch_folder
from .pbf import Bounds
from .source import OsmSource, open_osm

_FRESH_S = 7 * 24 * 3600
_Content = TypeVar("_Content")

_PAGE_BYTES = 2**16

_STRIP_DEGREES = 0.5
_MULTIPOLYGON = 'relation["type"~"^(multipolygon|boundary)$"]'
_WITH_MEMBERS = "(._;>;);out body;"


@contextmanager
def open_reply(
    server: Server, query: Query, transport: Transport, read: Callable[[OsmSource], _Content], feedback: Feedback
) -> Iterator[tuple[OsmSource, _Content]]:
    """Yield the whole reply to `query`, and what `read` makes of it.

    It comes from the cache if it is fresh there, or if the server fails. A new reply is cached as soon as `read` has
    read it without an error, so that it is not asked for again if a later step fails.
    """
    cached = _cache_file(server, query)
    name = f"the reply from {server.host}"
    with ExitStack() as stack:
        reply = stack.enter_context(scratch_folder()) / "reply"

        def ask(text: str) -> OsmSource:
            feedback.status(f"Downloading from {server.host}…")
            _fetch(server, text, transport, reply, feedback)
            try:
                return stack.enter_context(open_osm(reply, feedback, name))
            except InputError as error:
                raise _unusable_reply(server, error, reply) from None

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
                    raise DownloadError(f"{error} No map was made. {_advice_for(error)}", "overpass_url") from None
                feedback.warn(f"{error} Using the download of {_day_of(cached)} from the cache instead.")
                source = earlier
        content = read(source)
        if source is not earlier:
            store_in_cache(cached, partial(_compress, reply), feedback)
        yield source, content


def _cache_file(server: Server, query: Query) -> Path:
    digest = hashlib.sha256(f"{server.url} {query.text}".encode()).hexdigest()
    return server.cache / f"{digest[:32]}.osm.gz"


def _day_of(file: Path) -> date:
    return date.fromtimestamp(file.stat().st_mtime)


def _download(server: Server, query: Query, ask: Callable[[str], OsmSource], feedback: Feedback) -> OsmSource:
    try:
        return with_retries(partial(ask, query.text), server, feedback)
    except DatabaseOffError as error:
        if query.without_areas is None:
            raise
        feedback.info(
            f"{error} Asking again without its index of areas. A polygon around the whole search area is then found "
            "only if its edge is within 55 km due north."
        )
        return with_retries(partial(ask, query.without_areas), server, feedback)


def _fetch(server: Server, query: str, transport: Transport, target: Path, feedback: Feedback) -> None:
    """Write the reply to one request into `target`, within the limits on size, silence and time."""
    check_deadline = start_deadline(server, feedback)
    last_heard = time.monotonic()
    with target.open("wb") as file:

        def receive(chunk: bytes) -> None:
            nonlocal last_heard
            last_heard = time.monotonic()
            file.write(chunk)
            if file.tell() > MAX_DOWNLOAD_BYTES:
                raise DownloadError(f"The reply is larger than the limit of {MAX_DOWNLOAD_BYTES // 2**20:,} MB.")

        def check() -> None:
            check_deadline()
            if time.monotonic() - last_heard > server.silence_s:
                raise silence_error(server)

        status = transport(Exchange(server, f"[out:xml][timeout:{server.timeout_s:.0f}];{query}", receive, check))
    if status != 200:
        raise _refusal(server, status, target)


def _compress(source: Path, target: Path) -> None:
    with source.open("rb") as plain, gzip.open(target, "wb", 3) as packed:
        shutil.copyfileobj(plain, packed)


class DuplicateQueryError(DownloadError):
    """The server has had the same query too often, and refuses it until its time-out has passed."""


class DatabaseOffError(DownloadError):
    """A database that the query needs is not running. Many servers never run the one for areas."""


class WrongAddressError(DownloadError):
    """The server that answered does not serve Overpass queries, or not to this user."""


_ADVICE: dict[type[DownloadError], str] = {
    UnreachableError: "Check the connection and the server's address, use another server",
    RateLimitError: "Wait a few minutes, use another server",
    DuplicateQueryError: "Wait that long before you try again, use another server",
    DatabaseOffError: "The server's database is not running. Try again later, use another server",
    WrongAddressError: "Check the server's address and whether the network needs a log-in, use another server",
}


def _advice_for(error: DownloadError) -> str:
    """Return what the user can do about a failed download."""
    advice = _ADVICE.get(type(error), "Try again later, with a smaller size or another server")
    return f"{advice}, or give an OpenStreetMap file."


def _refusal(server: Server, status: int, page: Path) -> DownloadError:
    """Return the error for a reply with a status other than 200, whose body is in the file `page`."""
    said = _error_text(page)
    if known := _known_error(server, f"{server.host} answered HTTP {status}{quoted(said)}."):
        return known
    error = status_error(server, status, said)
    if status < 500 and status not in (400, 408, 413, 429):
        return WrongAddressError(str(error))
    return error


def _unusable_reply(server: Server, error: InputError, page: Path) -> DownloadError:
    """Return the error for a reply with the status 200 that gave `error` when it was opened as OpenStreetMap data."""
    start = f"The reply from {server.host} cannot be used"
    if isinstance(error, DamagedFileError):
        message = f"{start}: {error.cause}."
        return _known_error(server, message) or DownloadError(message)
    said = _error_text(page)
    content = f"says{quoted(said)}" if said else "holds no text"
    message = f"{start}: it is not OpenStreetMap data. It {content}."
    kind = DownloadError if not said or "runtime error" in said else WrongAddressError
    return _known_error(server, message) or kind(message)


def _known_error(server: Server, message: str) -> DownloadError | None:
    """Return the error that a message of Overpass's stands for, or None if its words are not known.

    Overpass sends these with several statuses, 200 among them, so only its words tell them apart.
    """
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
    """Return the errors that an Overpass page lists after its credits, or else the start of any page's text."""
    with page.open("rb") as file:
        return page_text(file.read(_PAGE_BYTES))


@dataclass(frozen=True)
class Query:
    """A query has a `text`. On a server with no index of areas, and so no `is_in`, `without_areas` takes its place."""

    text: str
    without_areas: str | None = None


def features_query(table: TagTable, boxes: Sequence[Bounds], hazard_boxes: Sequence[Bounds]) -> Query:
    """Return one query for all classes, the coastline and the places in the `boxes`, and for the hazards in theirs."""
    rules = [rule for rule in (*table.rules, COASTLINE) if rule.feature_class != IGNORE]
    return Query(f"({_statements([*rules, PLACE], boxes)}{_statements(hazard_rules(), hazard_boxes)});{_WITH_MEMBERS}")


def hazards_query(boxes: Sequence[Bounds]) -> Query:
    """Return the query for the hazards in the boxes alone."""
    return Query(f"({_statements(hazard_rules(), boxes)});{_WITH_MEMBERS}")


def _statements(rules: Sequence[TagRule], boxes: Sequence[Bounds]) -> str:
    """Return the statements for what the rules take, wherever it has an outline or a node in the boxes."""
    kinds = {
        "node": [rule for rule in rules if "point" in rule.shapes],
        "way": [rule for rule in rules if rule.shapes - {"point"}],
        _MULTIPOLYGON: [rule for rule in rules if "area" in rule.shapes],
    }
    found = [f"{kind}{tag}{_box(box)};" for box in boxes for kind, each in kinds.items() for tag in _filters(each)]
    return "".join(found)


def enclosing_query(table: TagTable, ipp: Position) -> Query | None:
    """Return the query for the polygons around the IPP, or None if no rule takes areas.

    `features_query` misses a polygon whose outline lies wholly outside its boxes. `is_in` knows only relations that
    have a name. But any outline around the IPP also crosses a line due north.
    """
    tags = _filters([rule for rule in table.rules if "area" in rule.shapes and rule.feature_class != IGNORE])
    if not tags:
        return None
    west = max(ipp.lon - 1e-4, -180)
    east = min(ipp.lon + 1e-4, 180)
    north = min(ipp.lat + _STRIP_DEGREES, 90)
    strip = _box((west, ipp.lat, east, north))
    due_north = [f"way{strip}", f"{_MULTIPOLYGON}{strip}"]
    enclosing = ["way(pivot.enclosing)", "relation(pivot.enclosing)"]
    return Query(
        text=f"is_in({ipp.lat:.6f},{ipp.lon:.6f})->.enclosing;{_union(enclosing + due_north, tags)}",
        without_areas=_union(due_north, tags),
    )


def _union(places: Sequence[str], tags: Sequence[str]) -> str:
    """Return the query for everything in one of the places that has one of the tags, with its members."""
    found = "".join(f"{place}{tag};" for tag in tags for place in places)
    return f"({found});{_WITH_MEMBERS}"


def _filters(rules: Sequence[TagRule]) -> list[str]:
    """Return one tag filter per key."""
    filters = []
    for key in sorted({rule.key for rule in rules}):
        value_sets = [rule.values for rule in rules if rule.key == key]
        values = sorted(value.replace(".", "[.]") for value in frozenset().union(*value_sets))
        pattern = f"~{_quoted('^(' + '|'.join(values) + ')$')},i" if all(value_sets) else ""
        filters.append(f"[{_quoted(key)}{pattern}]")
    return filters


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _box(box: Bounds) -> str:
    west, south, east, north = box
    return f"({south:.6f},{west:.6f},{north:.6f},{east:.6f})"
