"""Numbers as flight files write them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..geo.arrays import Floats
from ..values.errors import InputError
from .recordings import HEIGHT, TIME, Recording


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


def timed_by_points(recording: Recording, points: Floats) -> Recording:
    """Return a line as a track, if its vertices are among these fixes. A satellite tracker's feed has both."""
    if recording.kind != "line":
        return recording
    times_s: dict[tuple[float, ...], list[float]] = {}
    for point in points[np.argsort(points[:, TIME])]:
        times_s.setdefault(tuple(point[:HEIGHT].round(5)), []).append(point[TIME])
    segments = [segment.copy() for segment in recording.segments]
    for fix in (fix for segment in segments for fix in segment):
        visits_s = times_s.get(tuple(fix[:HEIGHT].round(5)))
        fix[TIME] = visits_s.pop(0) if visits_s else np.nan
    is_timed = np.isfinite(np.concatenate(segments)[:, TIME])
    return replace(recording, segments=segments, kind="track") if is_timed.sum() > len(is_timed) / 2 else recording
