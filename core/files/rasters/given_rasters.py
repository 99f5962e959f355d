"""The rasters that a user gives for a scenario: a file, several files, or the word for a download or for none."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from ...values.errors import InputError

DOWNLOAD = "download"
NONE = "none"

Rasters = str | PathLike[str] | Sequence[str | PathLike[str]]


def rasters_in(given: Rasters | None, unit: str | None, key: str) -> tuple[str, ...] | None:
    """The names of the files given for the parameter `key`. A download has none, and nothing at all gives None."""
    items = _items(given)
    if not all(isinstance(item, str | PathLike) and str(item).strip() for item in items):
        raise InputError(f"The {key} is files, “{DOWNLOAD}” or “{NONE}”, not {given!r}.", key)
    if DOWNLOAD in items and set(items) != {DOWNLOAD}:
        raise InputError(f"The {key} comes from rasters or from a download. Give only one of them.", key)
    if NONE in items and not is_declined(given):
        raise InputError(f"The {key} is given, and also “{NONE}”. Leave one of them out.", key)
    rasters = tuple(dict.fromkeys(_name_of(item) for item in items if item not in (DOWNLOAD, NONE)))
    if unit is not None and not rasters:
        raise InputError(f"A unit is given, but no {key} raster. Give one, or leave it out.", f"{key}_unit")
    return rasters if items else None


def is_declined(given: Rasters | None) -> bool:
    """Return whether the user has asked to do without."""
    return set(_items(given)) == {NONE}


def how_to_decline(key: str) -> str:
    """Return the sentence that ends the message of a failed download of the parameter `key`."""
    return f"To do without, choose none for the {key} (--{key} {NONE}; in a dialog, “Download the {key}”: no)."


def _items(given: Rasters | None) -> list[object]:
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple) else [given]


def _name_of(raster: object) -> str:
    """With a leading ~ expanded. Other names stay as they are, because GDAL's may hold “//”."""
    return str(Path(str(raster)).expanduser()) if str(raster).startswith("~") else str(raster)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put a file's name before the errors in the block that lack it."""
    try:
        yield
    except InputError as error:
        if name in str(error):
            raise
        raise InputError(f"“{name}”: {error}", error.parameter) from error
