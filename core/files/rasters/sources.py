"""A scenario's elevation and its canopy each come from the user's rasters, from a download, or from nowhere."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import ClassVar, TypeVar

from ...values.errors import InputError
from ...values.feedback import Feedback
from ...values.lists import as_list
from ...values.server import Server, Service
from .raster import tiles_in

DOWNLOAD = "download"
NONE = "none"

Rasters = str | PathLike[str] | Sequence[str | PathLike[str]]
_Source = TypeVar("_Source", bound="RasterSource")


@dataclass(frozen=True, kw_only=True)
class RasterSource:
    """A source is either `rasters`, whose values are in `unit`, or else a download, unless it `is_declined`.

    A download comes from `server`, or else from the one that the environment names. Each kind of raster is a subclass
    that names its `service`, whose parameter is the one that takes the source.
    """

    service: ClassVar[Service]
    rasters: tuple[str, ...] = ()
    unit: str | None = None
    server: Server | None = None
    is_declined: bool = False

    @classmethod
    def given(
        cls: type[_Source], given: Rasters | None, unit: str | None = None, server: Server | None = None
    ) -> _Source | None:
        """Return the source for a file, several files, "download" or "none". If nothing is given, return None."""
        key = cls.service.parameter
        items = as_list(given)
        if not all(isinstance(item, str | PathLike) and str(item).strip() for item in items):
            raise InputError(f"The {key} is files, “{DOWNLOAD}” or “{NONE}”, not {given!r}.", key)
        if DOWNLOAD in items and set(items) != {DOWNLOAD}:
            raise InputError(f"The {key} comes from rasters or from a download. Give only one of them.", key)
        if NONE in items and set(items) != {NONE}:
            raise InputError(f"The {key} is given, and also “{NONE}”. Leave one of them out.", key)
        rasters = tuple(dict.fromkeys(_expanded(str(item)) for item in items if item not in (DOWNLOAD, NONE)))
        if unit is not None and not rasters:
            raise InputError(f"A unit is given, but no {key} raster. Give one, or leave it out.", f"{key}_unit")
        if not items:
            return None
        return cls(rasters=rasters, unit=unit, server=server, is_declined=NONE in items)

    def download_server(self) -> Server:
        """Return the server that a download goes to."""
        return self.server or Server.configured(service=self.service)

    def tiles(self) -> list[str]:
        """Return GDAL's names of the rasters, with the tiles in each zip archive in its place."""
        return [tile for raster in self.rasters for tile in tiles_in(raster)]

    def each_tile(self, feedback: Feedback) -> Iterator[tuple[str, str, Feedback]]:
        """Yield GDAL's name of each raster, its name for messages, and feedback for its share of the progress."""
        tiles = self.tiles()
        for done, tile in enumerate(tiles):
            feedback.progress(done / len(tiles))
            yield tile, Path(tile).name, feedback.part(done / len(tiles), (done + 1) / len(tiles))


def _expanded(name: str) -> str:
    """Return a name with a leading ~ expanded. Other names stay as they are, because GDAL's may hold “//”."""
    return str(Path(name).expanduser()) if name.startswith("~") else name


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put a file's name before the errors in the block that lack it."""
    try:
        yield
    except InputError as error:
        if name in str(error):
            raise
        raise InputError(f"“{name}”: {error}", error.parameter) from error
