"""Numbers as flight files write them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ...geo.arrays import Floats
from ...values.errors import InputError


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
