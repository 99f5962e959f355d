"""The times between which logs are kept, as users type them."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from datetime import datetime, time, timezone

from ..values.errors import InputError

DAY_S = 86_400
_MOST_MINUTES = 1_000  # so that 1520 is not taken for minutes where 15:20 was meant
_MINUTES = re.compile(r"(\d{1,9}(?:[.,]\d{1,9})?) ?(?:min|mins|minutes?)?")
_CLOCK = re.compile(
    r"(?:(?P<year>\d{4})-(?P<month>\d\d?)-(?P<day>\d\d?)[ t])?"
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))? ?(?P<half>am|pm)? ?"
    r"(?P<zone>z|utc|(?:utc)?(?P<sign>[-+])(?P<zone_h>0?\d|1[0-4])(?::?(?P<zone_min>[0-5]\d))?)?"
)


@dataclass(frozen=True, kw_only=True)
class TimeLimit:
    """`seconds` count from a log's start, from midnight or from 1970, as `kind` is minutes, time of day or date.

    `zone_s` is how far its clock is ahead of UTC, if the text says so. `key` is the parameter that it came from.
    """

    key: str
    text: str
    kind: str
    seconds: float
    zone_s: float | None = None

    def on_clock_s(self, first_s: float, last_s: float) -> float:
        """Since 1970 on its own clock, on which the logs last from `first_s` to `last_s`."""
        if self.kind == "date":
            return self.seconds
        if last_s - first_s >= DAY_S:
            raise InputError(
                f"The logs span more than a day, so {self.text} comes more than once. Give the date too, as in "
                "2025-06-14 15:20.",
                self.key,
            )
        moments_s = [math.floor(end_s / DAY_S) * DAY_S + self.seconds for end_s in (first_s, last_s)]
        return min(moments_s, key=lambda moment_s: abs(moment_s - (first_s + last_s) / 2))


def parse_time_limit(text: str | None, key: str) -> TimeLimit | None:
    """None for no text."""
    typed = " ".join(str("" if text is None else text).split())
    if not typed:
        return None
    minutes = _MINUTES.fullmatch(typed.lower())
    if minutes and (count := float(minutes[1].replace(",", "."))) < _MOST_MINUTES:
        return TimeLimit(key=key, text=typed, kind="minutes", seconds=count * 60)
    clock = _CLOCK.fullmatch(typed.lower())
    if clock is None or (seconds := _clock_s(clock)) is None:
        raise InputError(
            f"“{typed[:40]}” is not a time. Give minutes into the log (5, and fewer than {_MOST_MINUTES:,}), a time of "
            "day (15:20), or a date and time with the year first (2025-06-14 15:20).",
            key,
        )
    kind = "date" if clock["year"] else "time of day"
    return TimeLimit(key=key, text=typed, kind=kind, seconds=seconds, zone_s=_zone_s(clock))


def _clock_s(clock: re.Match[str]) -> float | None:
    """None for a day or an hour that does not exist."""
    hour = int(clock["hour"])
    if clock["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + (12 if clock["half"] == "pm" else 0)
    try:
        day = datetime(int(clock["year"] or 1970), int(clock["month"] or 1), int(clock["day"] or 1))
        time_of_day = time(hour, int(clock["minute"]), int(clock["second"] or 0))
    except ValueError:
        return None
    return datetime.combine(day, time_of_day, timezone.utc).timestamp()


def _zone_s(clock: re.Match[str]) -> float | None:
    if not clock["zone"]:
        return None
    ahead_s = int(clock["zone_h"] or 0) * 3600 + int(clock["zone_min"] or 0) * 60
    return -ahead_s if clock["sign"] == "-" else ahead_s
