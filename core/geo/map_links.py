"""Read positions in links to web maps and in geo: URIs. Only the text is read: no link is ever fetched.

Only known sites are read, because others use the same keys with the longitude first.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote, unquote_plus

from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.position import Position
from .degrees import parse_degrees

_NUMBER = r"[-+]?\d{1,3}(?:\.\d+)?"
_PAIR = re.compile(rf"\s*(?:loc:)?\s*({_NUMBER})\s*[, ]\s*({_NUMBER})\s*(?:\(.*\))?", re.ASCII)
_LINK = re.compile(
    r"(?:https?://)?(?P<host>(?:[a-z0-9-]+\.)+[a-z]{2,})(?=[/?#])"
    r"(?P<path>[^?#\s]*)(?:\?(?P<query>[^#]*))?(?:#(?P<fragment>\S*))?",
    re.IGNORECASE,
)
_GEO_URI = re.compile(
    rf"geo:(?P<pair>{_NUMBER},{_NUMBER})(?:,-?[\d.]+)?(?P<parameters>(?:;[a-z][^;?]*)*)(?:\?(?P<query>.*))?",
    re.IGNORECASE | re.ASCII,
)
_SHORT_LINK = re.compile(
    r"(?:maps\.app\.)?goo\.gl/|g\.co/|share\.google/|maps\.apple/|bit\.ly/|tinyurl\.com/|(?:osm|openstreetmap)\.org/go/"
)
_THREE_WORDS = re.compile(r"///.*|(?!www\.)[^\W\d]+\.[^\W\d]+\.[^\W\d]+|\S*\b(?:w3w\.co|what3words\.com)/\S*")
_ROUTE_KEYS = {"saddr", "daddr", "origin", "destination", "route"}
_COPY = "Copy the coordinates of the place from the map, and give those."


@dataclass(frozen=True)
class _Link:
    """A link has a path, and the `keys` of both its query and its fragment."""

    path: str
    keys: dict[str, str]


@dataclass(frozen=True)
class _Places:
    """A link marks some points as `pins`, and opens a view around one of its `centres`."""

    pins: list[Position]
    centres: list[Position]


def read_link(text: str, feedback: Feedback) -> Position | None:
    """Return the position that a link or a geo: URI names, or None if `text` is neither."""
    if _THREE_WORDS.fullmatch(text):
        raise InputError(
            f"“{text}” is a what3words address, which only that service can decode. "
            "Copy the coordinates from its app, and give those."
        )
    if found := _GEO_URI.fullmatch(text):
        return _from_geo_uri(found)
    if found := _LINK.fullmatch(text):
        return _from_web_link(found, feedback)
    if re.search("https?://", text, re.IGNORECASE):
        raise InputError("The text holds a link that cannot be read. Give the whole link alone, or the coordinates.")
    return None


def _from_geo_uri(found: re.Match[str]) -> Position:
    parameters = dict(parse_qsl(found["parameters"].lower(), separator=";"))
    if parameters.get("crs", "wgs84") != "wgs84":
        raise InputError(f"“{found[0]}” is in the system {parameters['crs']}. Give the position on WGS 84.")
    # On Android, q is the place, and the first pair only says where to look for it.
    place = dict(parse_qsl(found["query"] or "")).get("q", found["pair"])
    positions = _positions(place)
    if not positions or positions[0] == Position(lat=0, lon=0):
        raise InputError(f"“{found[0]}” does not give its place as coordinates. Open it in a map. {_COPY}")
    return positions[0]


def _from_web_link(found: re.Match[str], feedback: Feedback) -> Position:
    host = found["host"].lower().removeprefix("www.")
    if _SHORT_LINK.match(host + found["path"]):
        raise InputError(
            f"“{found[0]}” is a short link, which does not show its position. Open the short link in a browser "
            "first, then give the full address that it leads to, or the coordinates."
        )
    read_site = next((read for pattern, read in _SITES.items() if re.fullmatch(pattern, host)), None)
    if read_site is None:
        raise InputError(
            f"Links to {host} cannot be read, only those to Google Maps, Apple Maps, OpenStreetMap and CalTopo. {_COPY}"
        )
    keys = dict(parse_qsl(found["query"] or "") + parse_qsl(found["fragment"] or ""))
    link = _Link(found["path"], keys)
    places = read_site(link)
    if _ROUTE_KEYS & keys.keys() or re.match(r"(/maps)?/dir(ections)?\b", link.path) or len(set(places.pins)) > 1:
        raise InputError(f"The link to {host} holds a route or several places. {_COPY}")
    if places.pins:
        return places.pins[0]
    if not places.centres:
        raise InputError(f"The link to {host} holds no coordinates. Open it in a browser. {_COPY}")
    feedback.warn(
        f"The link to {host} has no pin, so the centre of its view is used: {places.centres[0]}. "
        "That may be far from the place that was meant. Check it with the sender."
    )
    return places.centres[0]


def _google(link: _Link) -> _Places:
    path = unquote(link.path)
    pins = _positions(*_pairs(rf"!3d({_NUMBER})!4d({_NUMBER})", path + link.keys.get("data", "")))
    named = re.findall(r"/(?:place|search)/([^/@]+)", link.path)
    searches = [*map(unquote_plus, named), link.keys.get("q", ""), link.keys.get("query", "")]
    centres = _positions(*_pairs(rf"/@({_NUMBER}),({_NUMBER})", path), link.keys.get("ll"), link.keys.get("center"))
    return _Places(pins or _searched_positions(searches), centres)


def _apple(link: _Link) -> _Places:
    pins = _positions(link.keys.get("coordinate"))
    if "q" in link.keys:
        # With ll, q is only the label of a pin there.
        pins = pins or _positions(link.keys.get("ll")) or _searched_positions([link.keys["q"]])
    return _Places(pins, _positions(link.keys.get("ll"), link.keys.get("center")))


def _openstreetmap(link: _Link) -> _Places:
    marker = f"{link.keys.get('mlat')},{link.keys.get('mlon')}"
    pins = _positions(marker) or _searched_positions([link.keys.get("query", "")])
    view = _pairs(rf"^[\d.]+/({_NUMBER})/({_NUMBER})", link.keys.get("map", ""))
    return _Places(pins, _positions(*view))


def _caltopo(link: _Link) -> _Places:
    return _Places([], _positions(link.keys.get("ll")))


_SITES: dict[str, Callable[[_Link], _Places]] = {
    r"(maps\.)?google\.(com|[a-z]{2}|com?\.[a-z]{2})": _google,
    r"maps\.apple\.com": _apple,
    r"(openstreetmap|osm)\.org": _openstreetmap,
    r"(caltopo|sartopo)\.com": _caltopo,
}


def _pairs(pattern: str, text: str) -> list[str]:
    """Return each match of a pattern with two groups, as “latitude,longitude”."""
    return [f"{lat},{lon}" for lat, lon in re.findall(pattern, text)]


def _positions(*texts: str | None) -> list[Position]:
    """Return the positions of those texts that are a latitude and a longitude in decimal degrees."""
    matches = [_PAIR.fullmatch(text) for text in texts if text]
    return [Position(lat=float(found[1]), lon=float(found[2])) for found in matches if found]


def _searched_positions(searches: list[str]) -> list[Position]:
    """Return the positions among texts from a map's search box, which may also be names or addresses."""
    in_minutes = [parse_degrees(text) for text in searches if re.fullmatch(r"(\s*\d+°[\d.'\" ]+[NSEW],?){2}", text)]
    return _positions(*searches) + in_minutes
