"""The rasters that a user gives for a scenario: a file, several files, or the word for a download."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from ...values.errors import InputError

DOWNLOAD = "download"

Rasters = str | PathLike[str] | Sequence[str | PathLike[str]]


def rasters_in(given: Rasters | None, unit: str | None, key: str) -> tuple[str, ...] | None:
    """The names of the files given for the parameter `key`. A download has none, and nothing at all gives None."""
    items = given if isinstance(given, list | tuple) else [] if given is None else [given]
    if not all(isinstance(item, str | PathLike) and str(item).strip() for item in items):
        raise InputError(f"The {key} is files or “{DOWNLOAD}”, not {given!r}.", key)
    if DOWNLOAD in items and set(items) != {DOWNLOAD}:
        raise InputError(f"The {key} comes from rasters or from a download. Give only one of them.", key)
    rasters = tuple(dict.fromkeys(_name_of(item) for item in items if item != DOWNLOAD))
    if unit is not None and not rasters:
        raise InputError(f"A unit is given, but no {key} raster. Give one, or leave it out.", f"{key}_unit")
    return rasters if items else None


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
