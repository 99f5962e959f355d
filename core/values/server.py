"""The servers that data is downloaded from, and how long to wait for them."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from .checks import check_number
from .errors import InputError, InterruptedReplyError


@dataclass(frozen=True, kw_only=True)
class Service:
    """A service is a kind of server, with the defaults of its settings.

    `name` stands in messages, and names the environment variables and the cache. A wrong setting is blamed on
    `parameter`. A reply may be silent for `silence_factor` times the time-out, and take `deadline_factor` times the
    time-out in all. `endpoint` is the path that requests add to the address, which users may have typed too.
    """

    name: str
    parameter: str
    default_url: str
    default_timeout_s: float = 60.0
    default_pause_s: float = 5.0
    silence_factor: float = 1.0
    deadline_factor: float = 10.0
    endpoint: str = ""

    def variable(self, setting: str) -> str:
        """Return the name of the environment variable that holds a setting, such as URL."""
        return f"QSARENV_{self.name.upper()}_{setting}"


# Overpass's time-out is the time that the server gets for a query, which may first wait in its queue.
OVERPASS = Service(
    name="Overpass",
    parameter="overpass_url",
    default_url="https://overpass-api.de/api",
    default_timeout_s=180.0,
    default_pause_s=30.0,
    silence_factor=1.1,
    deadline_factor=5.0,
    endpoint="/interpreter",
)
COPERNICUS = Service(
    name="elevation", parameter="elevation", default_url="https://copernicus-dem-{resolution}m.s3.amazonaws.com"
)
WORLDCOVER = Service(
    name="canopy", parameter="canopy", default_url="https://esa-worldcover.s3.eu-central-1.amazonaws.com"
)


@dataclass(frozen=True, kw_only=True)
class Server:
    """A server holds the settings of one service's downloads.

    `pause_s` is the wait before trying again, and `refresh` passes over the `cache`. Tiles go through `proxy`, or
    else through the system's. Overpass is reached through osmnx or QGIS, which have proxy settings of their own.
    """

    service: Service
    url: str
    timeout_s: float
    pause_s: float
    cache: Path
    refresh: bool = False
    proxy: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        name, parameter = self.service.name, self.service.parameter
        if not _is_web_address(self.url):
            raise InputError(
                f"The {name} server “{self.url}” is not a web address. Give one like {self.service.default_url}.",
                parameter,
            )
        check_number(self.timeout_s, f"The {name} time-out", parameter, at_least=1, at_most=3600, unit=" s")
        check_number(self.pause_s, "The pause between tries", parameter, at_least=0, at_most=3600, unit=" s")

    @classmethod
    def configured(
        cls, url: str | None = None, timeout_s: float | None = None, refresh: bool = False, service: Service = OVERPASS
    ) -> Server:
        """Return a service's server. A setting that is not given comes from the environment, or else is the default."""
        url = url or os.environ.get(service.variable("URL")) or service.default_url
        return cls(
            service=service,
            url=url.strip().rstrip("/").removesuffix(service.endpoint),
            timeout_s=timeout_s or _seconds_in(service.variable("TIMEOUT_S"), service.default_timeout_s),
            pause_s=_seconds_in(service.variable("PAUSE_S"), service.default_pause_s),
            cache=cache_folder() / service.name.lower(),
            refresh=refresh,
        )

    def at_resolution(self, resolution_m: int) -> Server:
        """Return the server with 30 or 90 in place of `{resolution}`, which the address of elevation may hold."""
        return replace(self, url=self.url.replace("{resolution}", str(resolution_m)))

    @property
    def host(self) -> str:
        return str(urlsplit(self.url).hostname)

    @property
    def silence_s(self) -> float:
        """Return how long a reply may be silent."""
        return self.timeout_s * self.service.silence_factor

    @property
    def deadline_s(self) -> float:
        """Return how long the whole reply to a query, or a window of a tile, may take."""
        return self.timeout_s * self.service.deadline_factor


def cache_folder() -> Path:
    """Return the product's folder in the user's cache."""
    if own := os.environ.get("QSARENV_CACHE"):
        return Path(own)
    variable = "LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME"
    usual = {"win32": "AppData/Local", "darwin": "Library/Caches"}.get(sys.platform, ".cache")
    return Path(os.environ.get(variable) or Path.home() / usual) / "qsarenv"


def _is_web_address(url: str) -> bool:
    try:
        address = urlsplit(url)
        return bool(address.scheme in ("http", "https") and address.hostname and address.port != 0)
    except ValueError:
        return False


def _seconds_in(variable: str, default: float) -> float:
    try:
        return float(os.environ.get(variable) or default)
    except ValueError:
        raise InputError(f"The environment variable {variable} is not a number. Give it in seconds.") from None


@dataclass(frozen=True)
class Exchange:
    """An exchange is one request to Overpass, for a transport to carry out.

    The transport posts `query` as the form field `data`, passes the reply's body to `receive`, calls `check` at least a
    few times a second, and lets what these two raise pass through.
    """

    server: Server
    query: str
    receive: Callable[[bytes], None]
    check: Callable[[], None]


Transport = Callable[[Exchange], int]
"""A transport carries out an exchange and returns the status, or raises UnreachableError or InterruptedReplyError."""


def dropped_error(server: Server) -> InterruptedReplyError:
    """Return the error for a connection that ended before the reply did."""
    return InterruptedReplyError(f"The connection to {server.host} dropped.")
