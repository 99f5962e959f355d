"""Read the published statistics of each kind of lost person, as the data file holds them."""

from __future__ import annotations

import csv
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from .checks import check_choice
from .errors import InputError
from .product import DATA_FOLDER
from .vocabulary import CLIMATES, TERRAINS

HIKER = "hiker"


@dataclass(frozen=True, kw_only=True)
class Statistics:
    """These are the figures of one row. Without a `climate` or a `terrain`, they hold for any.

    `percentiles_km` maps a share of the `cases` to a distance from the IPP. Where the `finds` were made is given either
    in per cent by our classes, or as counts by the places of the UK's study.
    """

    subject: str
    climate: str | None
    terrain: str | None
    cases: int
    percentiles_km: Mapping[float, float]
    finds: int
    percent_by_class: Mapping[str, int]
    finds_by_place: Mapping[str, int]
    source: str
    limits: str

    @property
    def name(self) -> str:
        return ", ".join(filter(None, [self.subject, self.climate, self.terrain]))


@cache
def all_statistics() -> tuple[Statistics, ...]:
    with (DATA_FOLDER / "subjects.csv").open(encoding="utf-8", newline="") as file:
        return tuple(
            Statistics(
                subject=row["subject"],
                climate=row["climate"] or None,
                terrain=row["terrain"] or None,
                cases=int(row["cases"]),
                percentiles_km={int(percent) / 100: float(km) for percent, km in _pairs(row["percentiles_km"])},
                finds=int(row["finds"]),
                percent_by_class={name: int(percent) for name, percent in _pairs(row["percent_by_class"])},
                finds_by_place={place: int(count) for place, count in _pairs(row["finds_by_place"])},
                source=row["source"],
                limits=row["limits"],
            )
            for row in csv.DictReader(file)
        )


def subject_names() -> list[str]:
    return list(dict.fromkeys(row.subject for row in all_statistics()))


def depends_on(subject: str, key: str) -> bool:
    """Return whether the subject's figures differ by "terrain" or by "climate"."""
    return any(row.subject == subject and getattr(row, key) for row in all_statistics())


def require_given(subject: str, key: str, given: str | None) -> None:
    """Refuse a "terrain" or a "climate" that is missing or unknown, if the subject's figures depend on it."""
    if not depends_on(subject, key):
        return
    choices = TERRAINS if key == "terrain" else CLIMATES
    if not given:
        raise InputError(f"The figures for a {subject} depend on the {key}. Give {' or '.join(choices)}.", key)
    check_choice(given, choices, key, key)


def statistics_of(subject: str, terrain: str | None, climate: str | None) -> Statistics:
    """Return a subject's row. The terrain and the climate are needed only where its rows differ by them."""
    check_choice(subject, subject_names(), "subject", "subject")
    require_given(subject, "terrain", terrain)
    require_given(subject, "climate", climate)
    rows = (row for row in all_statistics() if row.subject == subject)
    return next(row for row in rows if row.terrain in (None, terrain) and row.climate in (None, climate))


def _pairs(cell: str) -> list[list[str]]:
    """Return the names and values in a cell such as “a=1; b=2”."""
    return [pair.split("=") for pair in cell.split("; ") if pair]
