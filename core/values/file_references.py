"""Outputs refer to the user's files by references, which name no folder.

A reference is a file's bare name and a fingerprint of its content, as in elevation.tif#0123456789abcdef. The places
where that content was seen are kept in a private index in the user's cache.
"""

# ruff: noqa: PTH100, PTH110 - unlike Path's methods, these take any text without raising
from __future__ import annotations

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from .server import cache_folder

_REFERENCE = re.compile(r"([^/\\]*)#([0-9a-f]{16})")
_GDAL_PREFIX = re.compile(r'(/vsi\w+/)+|\w{2,}:"?')
_QUOTED = re.compile(r"(?<=“)[^“”]*[/\\][^“”]*(?=”)")
_SURELY_A_PATH = re.compile(r"([/\\~]|\w:[/\\]).+|.+\.[A-Za-z]\w{1,7}")
_ABSOLUTE_PATH = re.compile(r"(/|~[/\\]|\\\\)[^\s/\\][^\n/\\]*[/\\].*|(~|[A-Za-z]:)[/\\]\S.*|file:/.+")
MOST_BYTES_BY_CONTENT = 32 * 2**20
"""A file up to this size is known by its content alone, and so on any machine."""
_MOST_PLACES = 20


def reference_to(file: str | Path) -> str:
    """Return a reference to a file or to one of GDAL's names, and remember its place. A reference stays as it is."""
    if _REFERENCE.fullmatch(str(file)):
        return str(file)
    place = os.path.abspath(file) if os.path.exists(file) else str(file)
    fingerprint = _fingerprint(place)
    _remember(fingerprint, place)
    return f"{name_in(place)}#{fingerprint}"


def remember_as(staged: Path, place: Path) -> None:
    """Remember the place that a file is about to be moved to, so that the references to its content lead there."""
    _remember(_fingerprint(str(staged)), os.path.abspath(place))


def is_absolute_path(text: str) -> bool:
    """Return whether a text is a whole path, of this system or of another."""
    return bool(_ABSOLUTE_PATH.fullmatch(text)) or (len(text) > 1 and text[0] == "/" and os.path.exists(text))


def place_of(reference: str) -> str | None:
    """Return where the file is on this machine, or None if it is not at hand or has changed.

    Files of the format versions 1 and 2 hold the place itself.
    """
    match = _REFERENCE.fullmatch(reference)
    if match is None:
        return reference if _is_at_hand(reference) else None
    places = filter(_is_at_hand, _places_of(match[2]))
    return next((place for place in places if _fingerprint(place) == match[2]), None)


def name_in(reference: str) -> str:
    """Return the bare name of the file that a reference or a path of any system stands for."""
    match = _REFERENCE.fullmatch(reference)
    return match[1] if match else PureWindowsPath(reference).name.partition("?")[0]


def without_folders(message: str) -> str:
    """Return a message with only the last name of each path that it quotes."""

    def shortened(quoted: re.Match[str]) -> str:
        is_path = _SURELY_A_PATH.fullmatch(quoted[0]) or os.path.exists(quoted[0])
        return name_in(quoted[0]) if is_path else quoted[0]

    return _QUOTED.sub(shortened, message)


def _is_at_hand(place: str) -> bool:
    """Return whether the file exists. Only GDAL can tell that of its own names."""
    return os.path.exists(place) or _GDAL_PREFIX.match(place) is not None


def _fingerprint(place: str) -> str:
    """Return a text that changes with the file's content. A large file counts by its start and its time of change."""
    file = _file_in(place)
    digest = hashlib.sha256(b"" if file == place else os.fsencode(place))
    if file is not None:
        with suppress(OSError), Path(file).open("rb") as stream:
            digest.update(stream.read(MOST_BYTES_BY_CONTENT))
            if (status := os.fstat(stream.fileno())).st_size > MOST_BYTES_BY_CONTENT:
                digest.update(f"{status.st_size} {status.st_mtime_ns}".encode())
    return digest.hexdigest()[:16]


def _file_in(place: str) -> str | None:
    """Return the file itself, or the archive or database in a name like /vsizip/FILE/MEMBER or GPKG:FILE:TABLE."""
    candidates = [place]
    if prefix := _GDAL_PREFIX.match(place):
        rest = place[prefix.end() :]
        candidates += [rest, rest.rpartition(":")[0].rstrip('"'), *map(str, Path(rest).parents)]
    return next(filter(os.path.isfile, candidates), None)


def _entries(fingerprint: str) -> list[Path]:
    """Return the index's files for a fingerprint, the newest first. Each holds one place, so none needs a lock."""
    try:
        entries = (cache_folder() / "files" / fingerprint).iterdir()
        return sorted(entries, key=lambda entry: entry.stat().st_mtime_ns, reverse=True)
    except OSError:
        return []


def _remember(fingerprint: str, place: str) -> None:
    """Add a place to the index, in which only the user may look. Without a cache, later steps ask for the file."""
    with suppress(OSError, ValueError):
        index = cache_folder() / "files"
        index.mkdir(mode=0o700, parents=True, exist_ok=True)
        entry = index / fingerprint / hashlib.sha256(os.fsencode(place)).hexdigest()[:16]
        if entry.is_file() and entry.stat().st_size:
            entry.touch()
            return
        entry.parent.mkdir(exist_ok=True)
        entry.write_bytes(os.fsencode(place))
        for stale in _entries(fingerprint)[_MOST_PLACES:]:
            stale.unlink()


def _places_of(fingerprint: str) -> list[str]:
    """Return the places that were remembered for a fingerprint, the newest first. What they hold may have changed."""
    places = []
    for entry in _entries(fingerprint):
        with suppress(OSError, ValueError):
            places.append(os.fsdecode(entry.read_bytes()))
    return places
