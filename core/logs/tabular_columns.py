"""This module tells what the columns of a flight log mean, and gets each row's time from its clocks and counters.

Each app's headings are rows of data/log-columns.csv, the preferred first. A row's `heading` and `beside` are regular
expressions for a key as `key_of` gives it. Underscores count in neither. A row with a `beside` holds only if another
heading matches that, or one of the facts `whole_degrees`, `geojson_points` and `KEY_has_percent_sign`. Its `unit`
counts where the heading names none. Its `reference` is take-off, ground, sea level or unknown for a height; utc, local,
unknown or elapsed for a time; and day-first or month-first for a date.
"""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from ..files.tables.tables import Table
from ..geo.arrays import Floats
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.product import DATA_FOLDER
from .dates import Dates, read_dates
from .recordings import DATED_FROM_S, DAY_S, LogClock, leg_lengths_m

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
"""A heading may end in one of the units that are listed for its meaning."""

_SPREADSHEET_DAYS_TO_1970 = 25_569
_UNIT_NAMES = {1e-3: "milliseconds", 1e-6: "microseconds", 1e-9: "nanoseconds"}
_SLOWEST_MPS = 0.05  # a thousandth of the fastest drone's speed, so that only one unit fits
_SHORTEST_STEP_S = 0.004
_TIME_OF_DAY = re.compile(r"\d{1,2}:\d\d")
_MIDNIGHT = re.compile(r"[ T]0?0:00(:00)?$")


@dataclass(frozen=True)
class Column:
    """A column has a `scale` that turns its numbers into degrees, metres or seconds, or None for an unknown unit.

    `reference` is what a height stands above, which clock a time is of, or the order of a date.
    """

    key: str
    scale: float | None
    reference: str


@dataclass(frozen=True)
class _Dialect:
    """A dialect is a row of log-columns.csv. With a `beside`, it holds only in a table that has such a key too."""

    heading: re.Pattern[str]
    unit: str
    reference: str
    beside: str


def columns_for(meaning: str, keys: Collection[str]) -> list[Column]:
    """Return the columns that have this meaning, the preferred first. The first dialect that fits a key counts."""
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
    """Return whether any dialect has this heading for something that a track needs."""
    needed = (rows for meaning, rows in _dialects().items() if meaning not in ("charge", "model"))
    return any(row.heading.fullmatch(_joined(key)) for rows in needed for row in rows)


def _joined(key: str) -> str:
    return key.replace("_", "")


@cache
def _dialects() -> dict[str, list[_Dialect]]:
    """Return the rows of log-columns.csv by their meanings."""
    by_meaning: dict[str, list[_Dialect]] = {}
    for row in csv.DictReader(DIALECTS_FILE.read_text(encoding="utf-8").splitlines()):
        units = "|".join(_UNITS.get(row["meaning"], ()))
        heading = re.compile(f"(?:{_joined(row['heading'])})(?P<unit>{units})?")
        by_meaning.setdefault(row["meaning"], []).append(
            _Dialect(heading, row["unit"], row["reference"], _joined(row["beside"]))
        )
    return by_meaning


@dataclass(frozen=True, eq=False)
class Times:
    """Times hold each row's seconds. `zone` is utc, local or unknown if they count from 1970, and otherwise elapsed.

    `warning` is what the user has to know if these times are used.
    """

    seconds: Floats
    zone: str
    is_counter: bool = False
    warning: str = ""


def times_of(table: Table, keys: Collection[str], positions: Floats, clock: LogClock, feedback: Feedback) -> Times:
    """Return the rows' times from a clock with dates, in UTC if there is such a clock.

    A counter makes those times finer, or stands in for them.
    """
    columns = [column for column in columns_for("time", keys) if any(table.column(column.key))]
    candidates = [_column_times(table, keys, column, positions, clock) for column in columns]
    readable = [times for times in candidates if np.isfinite(times.seconds).any()]
    if not readable:
        if columns and any(cell.strip("0.") for cell in table.column(columns[0].key)):
            raise InputError(
                f"The times under “{columns[0].key}” in “{table.name}” cannot be read, so holes in the record would "
                "count as searched. Write them as 2025-06-30 14:05:00, or delete the column."
            )
        return Times(np.full(len(positions), np.nan), "elapsed")

    counter = next((times for times in readable if times.is_counter), None)
    dated = [times for times in readable if times.zone != "elapsed"]
    best = min(dated, key=lambda times: times.zone != "utc") if dated else counter or readable[0]
    if best.warning:
        feedback.warn(best.warning)
    if dated and counter and not np.nan_to_num(best.seconds % 1).any():
        return replace(best, seconds=_refined_by_counter(counter.seconds, best.seconds))
    return best


def _column_times(table: Table, keys: Collection[str], column: Column, positions: Floats, clock: LogClock) -> Times:
    """Return the times in one column, which may be written out or counted."""
    cells = table.column(column.key)
    sample = [cell for cell in cells if cell][:100]
    if sum(":" in cell or "T" in cell for cell in sample) > len(sample) / 2:
        return _written_times(table, keys, column, clock)
    return _counted_times(table, column, positions)


def _written_times(table: Table, keys: Collection[str], column: Column, clock: LogClock) -> Times:
    """Read a column of dates with times, or of times of day, which may stand beside a column of dates."""
    texts = table.column(column.key)
    order = clock.date_order
    for days in columns_for("date", keys)[:1]:
        order = order or days.reference or None
        plain_days = {cell: _plain_day(cell) for cell in set(table.column(days.key))}
        pairs = zip(table.column(days.key), texts, strict=True)
        texts = [f"{plain_days[day]} {text}" if _TIME_OF_DAY.match(text) else text for day, text in pairs]
    dates = read_dates(texts, order)
    if not (dates.seconds > DATED_FROM_S).any():
        return Times(dates.seconds, "elapsed")
    zone = "utc" if dates.has_zone else column.reference.replace("elapsed", "unknown")
    return Times(dates.seconds, zone, warning=_date_warning(table.name, texts, dates, clock))


def _plain_day(cell: str) -> str:
    """Return a cell's date alone. A spreadsheet may give a date a time of 00:00, or write it as its number."""
    if re.fullmatch(r"[3-7]\d{4}", cell):
        return str(np.datetime64(int(cell) - _SPREADSHEET_DAYS_TO_1970, "D"))
    return _MIDNIGHT.sub("", cell)


def _date_warning(name: str, texts: list[str], dates: Dates, clock: LogClock) -> str:
    """Return a warning if the order of day and month is a guess or is not the given one, or else an empty text."""
    row = int(np.argmax(np.isfinite(dates.seconds)))
    day = pd.Timestamp(dates.seconds[row], unit="s")
    reading = f"“{texts[row]}” in “{name}” is read as {day.day} {day.month_name()}"
    if dates.is_guessed:
        return f"{reading}, but day and month could be the other way round. Give the order of dates (date_order)."
    if dates.order and clock.date_order and dates.order != clock.date_order:
        return f"{reading}, because its dates cannot be {clock.date_order}."
    return ""


def _counted_times(table: Table, column: Column, positions: Floats) -> Times:
    """Read a column of numbers as a spreadsheet's days, or as any unit since 1970 or since the log's start."""
    counts = table.numbers(column.key)
    known = counts[np.isfinite(counts)]
    if not len(known) or not known.any():
        return Times(np.full(len(counts), np.nan), "elapsed")
    usual = float(np.median(known[known != 0]))
    if column.scale is None and 30_000 < usual < 80_000 and (column.key.startswith("date") or np.ptp(known) < 1):
        return _spreadsheet_times(counts, column)

    scale = column.scale or _likely_scale(counts, usual, positions)
    if usual * scale > DATED_FROM_S:
        seconds = np.where(counts > 0, counts * scale, np.nan)
        return Times(seconds, "local" if column.reference == "local" else "utc")
    warning = ""
    if column.scale is None and scale != 1:
        warning = (
            f"The numbers under “{column.key}” in “{table.name}” are read as {_UNIT_NAMES[scale]}: as seconds they "
            "would mean next to no speed. To settle it, call the column time(s), time(ms) or time(us)."
        )
    return Times(counts * scale, "elapsed", column.scale is not None, warning)


def _spreadsheet_times(days: Floats, column: Column) -> Times:
    """Read a spreadsheet's days. Whole days alone are no times."""
    if not np.nan_to_num(days % 1).any():
        return Times(np.full(len(days), np.nan), "elapsed")
    seconds = ((days - _SPREADSHEET_DAYS_TO_1970) * DAY_S).round(3)
    return Times(seconds, column.reference.replace("elapsed", "unknown"))


def _likely_scale(counts: Floats, usual: float, positions: Floats) -> float:
    """Return the seconds in one count. Times since 1970 tell it by their size, and others by the speed they give."""
    for scale in reversed(_UNIT_NAMES):
        if 1e9 < usual * scale < 4e9:
            return scale
    is_known = np.isfinite(counts) & np.isfinite(positions).all(axis=1) & positions.any(axis=1)
    in_order = np.flatnonzero(is_known)[np.argsort(counts[is_known], kind="stable")]
    # A log may repeat a position until the next fix comes.
    arrivals = in_order[np.diff(positions[in_order], axis=0, prepend=np.nan).any(axis=1)]
    steps = np.diff(counts[arrivals])
    if not steps.any():
        return 1
    metres_per_count = np.median(leg_lengths_m(positions[arrivals])[steps > 0] / steps[steps > 0])
    usual_step = np.median(steps[steps > 0])
    likely = 1.0
    for finer in _UNIT_NAMES:
        if metres_per_count / likely < _SLOWEST_MPS and usual_step * finer >= _SHORTEST_STEP_S:
            likely = finer
    is_unix_time = 1e9 < usual < 4e9 and usual_step <= 3600
    return 1 if is_unix_time else likely


def _refined_by_counter(counter_s: Floats, clock_s: Floats) -> Floats:
    """Return the counter's finer times, placed by the clock's. The counter starts again with each battery."""
    times_s = clock_s.copy()
    restarts = np.flatnonzero(np.abs(np.diff(clock_s - counter_s)) > 60) + 1
    for rows in np.split(np.arange(len(counter_s)), restarts):
        offsets_s = clock_s[rows] - counter_s[rows]
        offsets_s = offsets_s[np.isfinite(offsets_s)]
        if not len(offsets_s):
            continue
        placed_s = counter_s[rows] + np.ceil(np.median(offsets_s))
        if np.ptp(offsets_s) <= 60:
            times_s[rows] = np.where(np.isfinite(placed_s), placed_s, clock_s[rows])
    return times_s
