"""The server to download elevation from, and how long to wait for it."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from .checks import check_number
from .errors import InputError
from .server import cache_folder, is_web_address, seconds_in

DEFAULT_ELEVATION_URL = "https://copernicus-dem-{resolution}m.s3.amazonaws.com"
DEFAULT_ELEVATION_TIMEOUT_S = 60.0


@dataclass(frozen=True, kw_only=True)
class TileServer:
    """`url` holds a folder for each tile, and `{resolution}` in it stands for 30 or 90.

    `timeout_s` is how long a reply may be silent, and `pause_s` the wait before trying again. Without a `proxy`, the
    system's is used.
    """

    url: str
    timeout_s: float
    pause_s: float
    cache: Path
    refresh: bool = False
    proxy: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not is_web_address(self.url):
            raise InputError(
                f"The elevation server “{self.url}” is not a web address. Set one like {DEFAULT_ELEVATION_URL}.",
                "elevation",
            )
        check_number(self.timeout_s, "The elevation time-out", "elevation", at_least=1, at_most=3600, unit=" s")
        check_number(self.pause_s, "The pause between tries", "elevation", at_least=0, at_most=3600, unit=" s")

    @classmethod
    def configured(cls, url: str | None = None, refresh: bool = False) -> TileServer:
        """What is not given comes from the environment, or else from the defaults."""
        url = url or os.environ.get("QSARENV_ELEVATION_URL") or DEFAULT_ELEVATION_URL
        return cls(
            url=url.strip().rstrip("/"),
            timeout_s=seconds_in("QSARENV_ELEVATION_TIMEOUT_S", DEFAULT_ELEVATION_TIMEOUT_S),
            pause_s=seconds_in("QSARENV_ELEVATION_PAUSE_S", 5.0),
            cache=cache_folder() / "elevation",
            refresh=refresh,
        )

    def address(self, resolution_m: int) -> str:
        return self.url.replace("{resolution}", str(resolution_m))

    def host(self, resolution_m: int) -> str:
        return str(urlsplit(self.address(resolution_m)).hostname)

    @property
    def deadline_s(self) -> float:
        """How long the part of one tile may take."""
        return self.timeout_s * 10
