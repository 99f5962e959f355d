"""Numbers and times as flight files write them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from ...geo.arrays import Floats
from ...values.errors import InputError

_CLOCK = re.compile(r"\d{1,2}:\d\d:\d\d(\.\d+)?")


def number(value: object) -> float:
    """NaN for a missing value."""
    try:
        if value is None or isinstance(value, str | int | float):
            return math.nan if value is None or value == "" else float(value)
    except (ValueError, OverflowError):
        pass
    raise InputError(f"“{str(value)[:30]}” is not a number")


def number_or_nan(text: str | None) -> float:
    """NaN also for text that is no number. A decimal comma is read as a point."""
    try:
        return float((text or "").replace(",", "."))
    except ValueError:
        return math.nan


def fixes(rows: Iterable[Sequence[object]]) -> Floats:
    """Rows of longitude, latitude, height and time, of which the last two may be missing."""
    return np.array([[number(value) for value in (*row, None, None, None, None)[:4]] for row in rows]).reshape(-1, 4)


def seconds(texts: Sequence[str]) -> Floats:
    """Dates as seconds since 1970, UTC unless they say otherwise, or bare clock times. NaN for what is neither."""
    series = pd.Series([re.sub(r"(:\d\d),(?=\d)", r"\1.", text.strip()) for text in texts], dtype=object)
    if any(_CLOCK.fullmatch(text) for text in series[:100]):
        clock_s = pd.to_timedelta(series.where(series.str.fullmatch(_CLOCK)), errors="coerce").dt.total_seconds()
        return np.asarray(clock_s + 86_400 * (clock_s.ffill().diff() < -43_200).cumsum(), dtype=float)
    dates = pd.to_datetime(series, format="ISO8601", utc=True, errors="coerce")
    if dates.isna().all() and series.any():
        dates = _in_any_order(series)
    return _since_1970(dates)


def _since_1970(dates: pd.Series) -> Floats:
    dates = pd.to_datetime(dates, utc=True, errors="coerce")
    return np.asarray(
        (dates.dt.tz_localize(None).to_numpy("datetime64[ms]") - np.datetime64(0, "ms")) / np.timedelta64(1, "s")
    )


def _in_any_order(series: pd.Series) -> pd.Series:
    """Dates as spreadsheets write them. Of day first and month first, the reading that spans less time is right."""
    plain = series.str.replace(r"^(\d{1,2})[./-](\d{1,2})[./-](?=\d{4}\b)", r"\1/\2/", regex=True)
    clocks = ("%H:%M:%S", "%H:%M:%S.%f", "%I:%M:%S %p", "%I:%M:%S.%f %p", "%H:%M", "%I:%M %p")
    readings = [
        pd.to_datetime(plain, format=f"{day} {clock}", utc=True, errors="coerce")
        for day in ("%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y")
        for clock in clocks
    ]
    return min(readings, key=lambda dates: (dates.isna().sum(), np.abs(np.diff(_since_1970(dates.dropna()))).sum()))
