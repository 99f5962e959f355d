"""The server to download elevation or land cover from, and how long to wait for it."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path

from .checks import check_number
from .errors import InputError
from .server import cache_folder, is_web_address, seconds_in

_DEFAULT_TIMEOUT_S = 60.0


@dataclass(frozen=True, kw_only=True)
class Service:
    """A kind of tile server. `key` is the parameter that asks for its data, and names its settings and its cache."""

    key: str
    default_url: str

    def variable(self, setting: str) -> str:
        """The environment variable of a setting."""
        return f"QSARENV_{self.key.upper()}_{setting}"


COPERNICUS = Service(key="elevation", default_url="https://copernicus-dem-{resolution}m.s3.amazonaws.com")
WORLDCOVER = Service(key="canopy", default_url="https://esa-worldcover.s3.eu-central-1.amazonaws.com")


@dataclass(frozen=True, kw_only=True)
class TileServer:
    """`url` is the root of the tiles. For elevation, `{resolution}` in it stands for 30 or 90.

    `timeout_s` is how long a reply may be silent, and `pause_s` the wait before trying again. Without a `proxy`, the
    system's is used.
    """

    service: Service
    url: str
    timeout_s: float
    pause_s: float
    cache: Path
    refresh: bool = False
    proxy: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        key = self.service.key
        if not is_web_address(self.url):
            raise InputError(
                f"The {key} server “{self.url}” is not a web address. Set one like {self.service.default_url}.", key
            )
        check_number(self.timeout_s, f"The {key} time-out", key, at_least=1, at_most=3600, unit=" s")
        check_number(self.pause_s, "The pause between tries", key, at_least=0, at_most=3600, unit=" s")

    @classmethod
    def configured(cls, url: str | None = None, refresh: bool = False, service: Service = COPERNICUS) -> TileServer:
        """What is not given comes from the environment, or else from the defaults."""
        url = url or os.environ.get(service.variable("URL")) or service.default_url
        return cls(
            service=service,
            url=url.strip().rstrip("/"),
            timeout_s=seconds_in(service.variable("TIMEOUT_S"), _DEFAULT_TIMEOUT_S),
            pause_s=seconds_in(service.variable("PAUSE_S"), 5.0),
            cache=cache_folder() / service.key,
            refresh=refresh,
        )

    def address(self, resolution_m: int) -> str:
        return self.url.replace("{resolution}", str(resolution_m))

    @property
    def deadline_s(self) -> float:
        """How long the part of one tile may take."""
        return self.timeout_s * 10
