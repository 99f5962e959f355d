"""Numbers and times as flight files write them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...geo.arrays import Floats
from ...values.errors import InputError

_CLOCK = re.compile(r"\d{1,2}:\d\d:\d\d(\.\d+)?")
_DAY_S = 86_400


def number(value: Any) -> float:
    """NaN for a missing value."""
    if value is None or value == "":
        return math.nan
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"“{str(value)[:30]}” is not a number") from None


def number_or_nan(text: str | None) -> float:
    """NaN also for text that is no number. A decimal comma is read as a point."""
    try:
        return float((text or "").replace(",", "."))
    except ValueError:
        return math.nan


def fixes(rows: Iterable[Sequence[object]]) -> Floats:
    """Rows of longitude, latitude, height and time, of which the last two may be missing."""
    padded = ((*row, None, None, None, None)[:4] for row in rows)
    return np.array([[number(value) for value in row] for row in padded]).reshape(-1, 4)


def seconds(texts: Sequence[str]) -> Floats:
    """Dates as seconds since 1970, UTC unless they say otherwise, or bare clock times. NaN for what is neither."""
    series = pd.Series([re.sub(r"(:\d\d),(?=\d)", r"\1.", text.strip()) for text in texts], dtype=object)
    if any(_CLOCK.fullmatch(text) for text in series[:100]):
        return _since_first_midnight(series)
    dates = pd.to_datetime(series, format="ISO8601", utc=True, errors="coerce")
    if dates.isna().all() and series.any():
        dates = _in_any_order(series)
    return _since_1970(dates)


def _since_first_midnight(clock_times: pd.Series) -> Floats:
    """A clock that goes back by more than half a day has passed midnight."""
    clock_times = clock_times.where(clock_times.str.fullmatch(_CLOCK))
    clock_s = pd.to_timedelta(clock_times, errors="coerce").dt.total_seconds()
    midnights = (clock_s.ffill().diff() < -_DAY_S / 2).cumsum()
    return np.asarray(clock_s + midnights * _DAY_S, dtype=float)


def _since_1970(dates: pd.Series) -> Floats:
    in_utc = pd.to_datetime(dates, utc=True, errors="coerce").dt.tz_localize(None)
    elapsed = in_utc.to_numpy("datetime64[ms]") - np.datetime64(0, "ms")
    return np.asarray(elapsed / np.timedelta64(1, "s"))


def _in_any_order(series: pd.Series) -> pd.Series:
    """Dates as spreadsheets write them. Of day first and month first, the reading that spans less time is right."""
    plain = series.str.replace(r"^(\d{1,2})[./-](\d{1,2})[./-](?=\d{4}\b)", r"\1/\2/", regex=True)
    clocks = ("%H:%M:%S", "%H:%M:%S.%f", "%I:%M:%S %p", "%I:%M:%S.%f %p", "%H:%M", "%I:%M %p")
    readings = [
        pd.to_datetime(plain, format=f"{day} {clock}", utc=True, errors="coerce")
        for day in ("%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y")
        for clock in clocks
    ]
    return min(readings, key=lambda dates: (dates.isna().sum(), _spanned_s(dates)))


def _spanned_s(dates: pd.Series) -> float:
    """Forward and back."""
    return float(np.abs(np.diff(_since_1970(dates.dropna()))).sum())
