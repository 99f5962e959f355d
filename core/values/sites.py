"""Sites are places to build scenarios for, such as the paper's 60."""

from __future__ import annotations

import csv
import re
import unicodedata
from dataclasses import dataclass
from functools import cache

from .errors import InputError
from .position import Position
from .product import DATA_FOLDER


@dataclass(frozen=True, kw_only=True)
class Site:
    """A site's `key` names its folder in a dataset. A site of the user's may name no terrain or climate."""

    key: str
    name: str
    ipp: Position
    terrain: str | None
    climate: str | None

    @property
    def label(self) -> str:
        return self.key if self.name == self.key else f"{self.key} {self.name}"


@cache
def paper_sites() -> tuple[Site, ...]:
    with (DATA_FOLDER / "sites.csv").open(encoding="utf-8", newline="") as file:
        return tuple(
            Site(
                key=row["id"],
                name=row["place"],
                ipp=Position(lat=float(row["lat"]), lon=float(row["lon"])),
                terrain=row["terrain"],
                climate=row["climate"],
            )
            for row in csv.DictReader(file)
        )


def find_site(text: str) -> Site:
    """Return the paper's site that has this number, this name, or both."""
    for site in paper_sites():
        if _plain(text) in map(_plain, (site.key, site.name, site.label)):
            return site
    raise InputError(f"There is no site “{text}”. Give a number from 1 to 60, or a name such as Davos.", "site")


def find_sites(text: str) -> list[Site]:
    """Return the paper's sites in a list such as “1-5, 9, Davos”, or “all”."""
    found: list[Site] = []
    for item in filter(None, (item.strip() for item in re.split("[,;]", text))):
        if item.casefold() == "all":
            found += paper_sites()
        elif span := re.fullmatch(r"(\d+)\s*[-–]\s*(\d+)", item):
            first, last = sorted(paper_sites().index(find_site(number)) for number in span.groups())
            found += paper_sites()[first : last + 1]
        else:
            found.append(find_site(item))
    return list(dict.fromkeys(found))


def _plain(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold().replace("ı", "i"))))
