"""A layer's fields record when a flight took place."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

START_TIME = "start_time"
TIME_ZONE = "time_zone"
"""This field says “unknown” where a log names no zone, and its `START_TIME` is only taken for UTC."""


@dataclass(frozen=True)
class Dating:
    """A flight's times are 0 at `zero_s`, in seconds since 1970. Their `zone` is utc, local or unknown."""

    zero_s: float
    zone: str

    @classmethod
    def of_cells(cls, start_time: object, time_zone: object, start_s: float) -> Dating | None:
        """Return the dating of a feature that starts at `start_s`, or None if its cell holds no date."""
        with suppress(ValueError):
            start = pd.Timestamp(str(start_time))
            zone = "local" if start.tzinfo is None else "utc"
            return cls(start.timestamp() - start_s, "unknown" if time_zone == "unknown" else zone)
        return None

    def cells(self, start_s: float) -> dict[str, str]:
        """Return the cells of a feature that starts at `start_s`."""
        text = pd.Timestamp(round(1000 * (self.zero_s + start_s)), unit="ms").isoformat(timespec="milliseconds")
        cells = {START_TIME: text.removesuffix(".000") + ("" if self.zone == "local" else "Z")}
        return cells | {TIME_ZONE: self.zone} if self.zone == "unknown" else cells
