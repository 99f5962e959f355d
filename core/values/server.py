"""The Overpass server to download from, and how long to wait for it."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from .checks import check_number
from .errors import InputError

DEFAULT_URL = "https://overpass-api.de/api"
DEFAULT_TIMEOUT_S = 180.0


@dataclass(frozen=True, kw_only=True)
class Server:
    """`timeout_s` is the time that the server gets for a query. `pause_s` is the wait before trying again."""

    url: str
    timeout_s: float
    pause_s: float
    cache: Path
    refresh: bool = False

    def __post_init__(self) -> None:
        if not is_web_address(self.url):
            raise InputError(f"“{self.url}” is not a web address. Give one like {DEFAULT_URL}.", "overpass_url")
        check_number(self.timeout_s, "The Overpass time-out", "overpass_url", at_least=1, at_most=3600, unit=" s")
        check_number(self.pause_s, "The pause between tries", "overpass_url", at_least=0, at_most=3600, unit=" s")

    @classmethod
    def configured(cls, url: str | None = None, timeout_s: float | None = None, refresh: bool = False) -> Server:
        """What is not given comes from the environment, or else from the defaults."""
        url = url or os.environ.get("QSARENV_OVERPASS_URL") or DEFAULT_URL
        return cls(
            url=url.strip().rstrip("/").removesuffix("/interpreter"),
            timeout_s=timeout_s or seconds_in("QSARENV_OVERPASS_TIMEOUT_S", DEFAULT_TIMEOUT_S),
            pause_s=seconds_in("QSARENV_OVERPASS_PAUSE_S", 30.0),
            cache=cache_folder() / "overpass",
            refresh=refresh,
        )

    @property
    def host(self) -> str:
        return str(urlsplit(self.url).hostname)

    @property
    def silence_s(self) -> float:
        """How long a reply may be silent: the query's time, and a little for the queue."""
        return self.timeout_s * 1.1

    @property
    def deadline_s(self) -> float:
        """How long a whole reply may take."""
        return self.timeout_s * 5


def is_web_address(url: str) -> bool:
    try:
        address = urlsplit(url)
        return bool(address.scheme in ("http", "https") and address.hostname and address.port != 0)
    except ValueError:
        return False


def cache_folder() -> Path:
    """The product's folder in the user's cache."""
    if own := os.environ.get("QSARENV_CACHE"):
        return Path(own)
    usual = {"win32": "AppData/Local", "darwin": "Library/Caches"}.get(sys.platform, ".cache")
    return (
        Path(os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME") or Path.home() / usual)
        / "qsarenv"
    )


def seconds_in(variable: str, default: float) -> float:
    try:
        return float(os.environ.get(variable) or default)
    except ValueError:
        raise InputError(f"The environment variable {variable} is not a number. Give it in seconds.") from None
