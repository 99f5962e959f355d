"""What the columns of a flight log mean. Each app's headings are rows of data/log-columns.csv, the preferred first.

A row's `heading` and `beside` are regular expressions for a key as `key_of` gives it. Underscores count in neither.
"""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

from ..values.product import DATA_FOLDER

DIALECTS_FILE = DATA_FOLDER / "log-columns.csv"

_DEGREES = {"deg": 1, "degrees": 1, "dd": 1, "wgs84": 1, "e7": 1e-7}
_METRES = {"m": 1, "meters": 1, "metres": 1, "mm": 1e-3, "ft": 0.3048, "feet": 0.3048}
_ANGLES = {"deg": 1, "degrees": 1, "decideg": 0.1, "centideg": 0.01, "rad": 180 / math.pi}
_SECONDS = {
    **dict.fromkeys(("s", "sec", "second", "seconds"), 1),
    **dict.fromkeys(("ms", "millisecond", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "usec", "μs", "microsecond", "microseconds"), 1e-6),
}
_UNITS: dict[str, dict[str, float]] = {
    **dict.fromkeys(("latitude", "longitude", "home latitude", "home longitude"), _DEGREES),
    **dict.fromkeys(("height", "curve"), _METRES),
    **dict.fromkeys(("pitch", "yaw"), _ANGLES),
    "time": _SECONDS,
}
"""By meaning, the units in which a heading may end."""


@dataclass(frozen=True)
class Column:
    """`scale` turns its numbers into degrees, metres or seconds, and is None if their unit is not known.

    `reference` is what a height stands above, which clock a time is of, or the order of a date.
    """

    key: str
    scale: float | None
    reference: str


@dataclass(frozen=True)
class _Dialect:
    """A row of the file. It holds only in a table that has a key like `beside`, if there is that."""

    heading: re.Pattern[str]
    unit: str
    reference: str
    beside: str


def columns_for(meaning: str, keys: Collection[str]) -> list[Column]:
    """Those of a table's keys that have this meaning, the preferred first. The first row that fits a key counts."""
    columns: dict[str, Column] = {}
    words = {key: _joined(key) for key in keys}
    for dialect in _dialects()[meaning]:
        if dialect.beside and not any(re.fullmatch(dialect.beside, word) for word in words.values()):
            continue
        for key, word in words.items():
            if match := dialect.heading.fullmatch(word):
                scale = _UNITS.get(meaning, {}).get(match["unit"] or dialect.unit)
                columns.setdefault(key, Column(key, scale, dialect.reference))
    return list(columns.values())


def may_be_read(key: str) -> bool:
    """Whether any dialect has this heading."""
    return any(row.heading.fullmatch(_joined(key)) for rows in _dialects().values() for row in rows)


def _joined(key: str) -> str:
    return key.replace("_", "")


@cache
def _dialects() -> dict[str, list[_Dialect]]:
    by_meaning: dict[str, list[_Dialect]] = {}
    for row in csv.DictReader(DIALECTS_FILE.read_text(encoding="utf-8").splitlines()):
        units = "|".join(_UNITS.get(row["meaning"], ()))
        heading = re.compile(f"(?:{_joined(row['heading'])})(?P<unit>{units})?")
        by_meaning.setdefault(row["meaning"], []).append(
            _Dialect(heading, row["unit"], row["reference"], _joined(row["beside"]))
        )
    return by_meaning
