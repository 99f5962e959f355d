"""Dates and times of day are parsed here, in the forms that logs and spreadsheets write."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timezone

import numpy as np
import pandas as pd

from ..geo.arrays import Floats
from .recordings import DAY_S

DAY_FIRST = "day-first"
MONTH_FIRST = "month-first"

_LONGEST_LETTERS = 60
_STAMP = re.compile(
    r"(?:(?P<day>.*?\d)(?:T|,?\s+))?"
    r"(?P<hour>\d{1,2}):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:[.,]\d+)?))?\s*(?:(?P<half>[AP])\.?M\.?)?"
    r"\s*(?:Z|UTC|GMT)?\s*(?:(?P<sign>[-+])(?P<zone_h>\d\d?):?(?P<zone_min>\d\d)?)?"
)
_ZONE = re.compile(r":\d\d[\d.,]*\s*([AP]M\s*)?(Z|UTC|GMT|[-+]\d)|T\d{6}[\d.]*[-+Z]")
_PLAIN_DAYS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_DAYS_IN_ORDER = {DAY_FIRST: ("%d %m %Y", "%d %m %y"), MONTH_FIRST: ("%m %d %Y", "%m %d %y")}


@dataclass(frozen=True, eq=False)
class Dates:
    """Dates hold seconds since 1970, or since the first midnight for bare times of day, with NaN for other text.

    They are UTC if the text `has_zone`, and otherwise as its clock showed them. `order` is the one in which day and
    month were read, where that matters, and it `is_guessed` if the other is as likely.
    """

    seconds: Floats
    has_zone: bool
    order: str | None = None
    is_guessed: bool = False


def read_dates(texts: Sequence[str], order: str | None = None) -> Dates:
    """Parse texts as dates with times, or as times of day.

    `order` settles a date like 06/07/2025. Dates that can be read in only one order are read in that.
    """
    texts = [text.strip().upper() if len(text) <= _LONGEST_LETTERS else "" for text in texts]
    has_zone = any(_ZONE.search(text) for text in texts[:100])
    times_s = _iso_seconds(texts)
    rest = np.flatnonzero(np.isnan(times_s))
    stamps = [_day_and_clock_s(texts[row]) for row in rest]
    days = [day for day, _ in stamps]
    clock_s = np.array([seconds for _, seconds in stamps])
    if not any(days):
        return Dates(_since_first_midnight(clock_s) if len(rest) == len(texts) else times_s, has_zone)

    readings = {each: _days_s(days, each) + clock_s for each in _DAYS_IN_ORDER}
    chosen, is_guessed = _likelier_order(readings, days, order)
    times_s[rest] = readings[chosen]
    order_matters = not np.array_equal(readings[DAY_FIRST], readings[MONTH_FIRST], equal_nan=True)
    return Dates(times_s, has_zone, chosen if order_matters else None, is_guessed and order_matters)


def utc_seconds(texts: Sequence[str]) -> Floats:
    """Return the texts as seconds since 1970, for formats whose times are UTC unless they say otherwise."""
    return read_dates(texts).seconds


def _iso_seconds(texts: Sequence[str]) -> Floats:
    """Return ISO 8601 texts as seconds since 1970, with NaN for other text and for a date without a time."""
    stamps = pd.Series([text if text[:4].isdecimal() and len(text) > len("2025-06-30") else "" for text in texts])
    dates = pd.to_datetime(stamps, format="ISO8601", utc=True, errors="coerce").dt.tz_localize(None)
    return np.array((dates.to_numpy("datetime64[ms]") - np.datetime64(0, "ms")) / np.timedelta64(1, "s"))


def _day_and_clock_s(text: str) -> tuple[str, float]:
    """Split a text into its date and the seconds since that midnight.

    A bare 13:20 gives NaN, because it might be minutes and seconds.
    """
    stamp = _STAMP.fullmatch(text)
    if stamp is None or int(stamp["hour"]) > 24 or not (stamp["day"] or stamp["second"] or stamp["half"]):
        return "", math.nan
    hour = int(stamp["hour"])
    if stamp["half"]:
        hour = hour % 12 + (12 if stamp["half"] == "P" else 0)
    clock_s = hour * 3600 + int(stamp["minute"]) * 60 + float((stamp["second"] or "0").replace(",", "."))
    zone_s = int(stamp["zone_h"] or 0) * 3600 + int(stamp["zone_min"] or 0) * 60
    return stamp["day"] or "", clock_s + zone_s if stamp["sign"] == "-" else clock_s - zone_s


def _since_first_midnight(clock_s: Floats) -> Floats:
    """Return times of day as seconds since the first midnight. A step back of over half a day passes a midnight."""
    midnights = (pd.Series(clock_s).ffill().diff() < -DAY_S / 2).cumsum()
    return np.asarray(clock_s + midnights * DAY_S, dtype=float)


def _days_s(days: Sequence[str], order: str) -> Floats:
    midnights_s = {day: _midnight_s(day, order) for day in set(days)}
    return np.array([midnights_s[day] for day in days])


def _midnight_s(day: str, order: str) -> float:
    """Return the start of a day in seconds since 1970, or NaN if the text is no date in this order."""
    words = " ".join(re.findall(r"\w+", day))
    for form in (*_DAYS_IN_ORDER[order], *_PLAIN_DAYS):
        with contextlib.suppress(ValueError):
            return datetime.strptime(words, form).replace(tzinfo=timezone.utc).timestamp()
    return math.nan


def _likelier_order(readings: dict[str, Floats], days: Sequence[str], given: str | None) -> tuple[str, bool]:
    """Return the order of day and month, and whether it is a guess.

    A log that passes midnight tells the order, and so do dates that are written with points.
    """
    unread = {order: int(np.isnan(times_s).sum()) for order, times_s in readings.items()}
    if unread[DAY_FIRST] != unread[MONTH_FIRST]:
        return min(unread, key=unread.__getitem__), False
    if given is not None:
        return given, False
    spans_s = {order: pd.Series(times_s).max() - pd.Series(times_s).min() for order, times_s in readings.items()}
    if spans_s[DAY_FIRST] != spans_s[MONTH_FIRST]:
        shorter = min(spans_s, key=spans_s.__getitem__)
        return shorter, spans_s[shorter] > DAY_S
    return DAY_FIRST, not any("." in day for day in days)
