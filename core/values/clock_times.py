"""Read clock times and time zones as people type them, and write them for files and for the eye.

A moment is a datetime with a zone. Python adds to and subtracts such by the wall clock, so sums go by `timestamp`.
"""

from __future__ import annotations

import re
import time as system
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from .errors import InputError
from .position import Position
from .typed_text import name_key, with_plain_spaces

YEARS = range(1971, 2200)
"""A moment lies in one of these years."""

_DAYS_AHEAD = {"yesterday": -1, "today": 0, "tomorrow": 1}
_OFFSET = r"(?P<zone>z|utc|gmt|(?:utc|gmt)? ?(?P<sign>[-+])(?P<zone_h>0?\d|1[0-4])(?::?(?P<zone_min>[0-5]\d))?)"
_CLOCK = re.compile(
    rf"(?:(?P<year>\d{{4}})-(?P<month>\d\d?)-(?P<day>\d\d?)(?:t|,? )|(?P<word>{'|'.join(_DAYS_AHEAD)}),? (?:at )?)?"
    rf"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d{{1,9}})?)? ?(?P<half>am|pm)? ?{_OFFSET}?",
    re.ASCII,
)
_WITH_ZONE_NAME = re.compile(r"([A-Za-z][^,]*), ?(\d{4}-.+)")
_COMPUTERS = "the computer's zone"
_FARTHEST_FROM_SUN_H = 2.7  # as in the west of Spain in summer
_GIVE_ZONE = "Give the time zone, such as Europe/Andorra, or write the time with its offset, as in 20:30+02:00."


@dataclass(frozen=True, kw_only=True)
class TypedTime:
    """A typed time has a `time_of_day`, and may have a `day` or lie `days_ahead` of today.

    `ahead_s` is how far its clock is ahead of UTC, if the text says so.
    """

    time_of_day: time
    day: date | None
    days_ahead: int | None
    ahead_s: int | None


def typed_time(text: str) -> TypedTime | None:
    """Return the parts of a time such as “2027-06-21 20:30+02:00” or “8:30 pm”, or None if the text is no time."""
    clock = _CLOCK.fullmatch(_plain(text))
    if clock is None:
        return None
    hour = int(clock["hour"])
    if clock["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + (12 if clock["half"] == "pm" else 0)
    try:
        return TypedTime(
            time_of_day=time(hour, int(clock["minute"]), int(clock["second"] or 0)),
            day=date(int(clock["year"]), int(clock["month"]), int(clock["day"])) if clock["year"] else None,
            days_ahead=_DAYS_AHEAD.get(clock["word"]),
            ahead_s=_ahead_s(clock) if clock["zone"] else None,
        )
    except ValueError:
        return None


def _plain(text: str) -> str:
    return name_key(text).replace("\u2212", "-")


def _ahead_s(offset: re.Match[str]) -> int:
    ahead_s = int(offset["zone_h"] or 0) * 3600 + int(offset["zone_min"] or 0) * 60
    return -ahead_s if offset["sign"] == "-" else ahead_s


def parse_zone(zone: str | tzinfo | None) -> tzinfo | None:
    """Return the time zone of a name such as “Europe/Andorra” or an offset such as “UTC+2”. Empty text gives None.

    Abbreviations are refused, since most stand for several zones or for half of the year. So are the names under Etc,
    whose signs are the other way round.
    """
    if zone is None or isinstance(zone, tzinfo):
        return zone
    name = with_plain_spaces(str(zone)).replace(" ", "_")
    if not name:
        return None
    if offset := re.fullmatch(_OFFSET, _plain(str(zone)).removeprefix("etc/" if "utc" in name.lower() else "")):
        return timezone(timedelta(seconds=_ahead_s(offset)))
    if re.fullmatch(r"[\w-]+(/[\w-]+){1,2}", name) and not name.lower().startswith("etc/"):
        with suppress(ZoneInfoNotFoundError, ValueError, OSError):
            return ZoneInfo(name)
        for known in available_timezones():
            if known.lower() == name.lower():
                return ZoneInfo(known)
    raise InputError(
        f"The time zone “{str(zone)[:40]}” is not known. Give a region and a city, such as Europe/Andorra or "
        "America/Denver, or an offset, such as UTC+2. On Windows, the names need the package tzdata.",
        "time_zone",
    )


def parse_moment(
    given: str | datetime | None, zone: str | tzinfo | None, parameter: str, not_after: datetime | None = None
) -> datetime | None:
    """Return the moment that a text or a datetime gives, to the second and in the `zone`. Empty text gives None.

    A time without an offset is one in the `zone`, or else in the computer's, which `check_zone` must then hold against
    the place. A time of day alone is today's, or the last one that is `not_after` a moment.
    """
    stated = parse_zone(zone)
    if given is None or (isinstance(given, str) and not given.strip()):
        return None
    if isinstance(given, datetime) and given == given:  # pandas' NaT is a datetime too
        _check_year(given, parameter)
        wall = datetime.combine(given.date(), given.time().replace(microsecond=0))
        moment = _in_zone(wall, stated, parameter) if given.utcoffset() is None else given
    elif isinstance(given, str):
        text, named = _without_zone_name(given)
        moment = _moment_of_text(text, named or stated, parameter, not_after)
        stated = stated or named
    else:
        raise InputError(f"{given!r} is no time. Give text such as “2027-06-21 20:30”, or a datetime.", parameter)
    return datetime.fromtimestamp(moment.timestamp() // 1, stated or _own_zone(moment))


def _without_zone_name(text: str) -> tuple[str, tzinfo | None]:
    """Split off a zone before a date. One that this computer does not know is passed over beside an offset."""
    named = _WITH_ZONE_NAME.fullmatch(text.strip()[:200])
    if named is None:
        return text, None
    try:
        return named[2], parse_zone(named[1])
    except InputError:
        if (typed := typed_time(named[2])) is None or typed.ahead_s is None:
            raise
        return named[2], None


def _moment_of_text(text: str, zone: tzinfo | None, parameter: str, not_after: datetime | None) -> datetime:
    if _plain(text) == "now":
        return datetime.now(timezone.utc).astimezone(zone)
    typed = typed_time(text)
    if typed is None:
        raise InputError(
            f"“{text[:40]}” is not a time. Give now, a time of day (20:30, or yesterday 15:40), or a date and time "
            "with the year first (2027-06-21 20:30).",
            parameter,
        )
    if typed.ahead_s is not None:
        zone = timezone(timedelta(seconds=typed.ahead_s))
    day = typed.day
    if day is None and typed.days_ahead is None and not_after is not None:
        latest = not_after.astimezone(zone)
        day = latest.date() - timedelta(days=int(typed.time_of_day > latest.time()))
    elif day is None:
        day = datetime.now(zone).date() + timedelta(days=typed.days_ahead or 0)
    _check_year(day, parameter)
    return _in_zone(datetime.combine(day, typed.time_of_day), zone, parameter)


def _check_year(day: date, parameter: str) -> None:
    if day.year not in YEARS:
        raise InputError(f"The year is {day.year}. Give one from {YEARS[0]} to {YEARS[-1]}.", parameter)


def _in_zone(wall: datetime, zone: tzinfo | None, parameter: str) -> datetime:
    """Return the moment at which the clocks of a zone, or else of the computer, show a time."""
    shown = wall.isoformat(" ", "minutes")
    if zone is None and not system.timezone and not system.daylight:
        raise InputError(
            f"{shown} names no time zone, and this computer is set to UTC, which says nothing of the place. "
            f"{_GIVE_ZONE}",
            "time_zone",
        )
    first, second = (wall.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    if first.timestamp() != second.timestamp():
        raise InputError(
            f"The clocks change around {shown}, so that time comes twice or not at all. Write it with its offset from "
            f"UTC, as in {shown}+02:00.",
            parameter,
        )
    return first if zone else first.replace(tzinfo=timezone(_offset(first.astimezone()), _COMPUTERS))


def _offset(moment: datetime) -> timedelta:
    return moment.utcoffset() or timedelta()


def _own_zone(moment: datetime) -> tzinfo:
    """Return a moment's zone as one of the standard library's, whichever package made it."""
    if isinstance(moment.tzinfo, ZoneInfo | timezone):
        return moment.tzinfo
    with suppress(InputError):
        return parse_zone(str(moment.tzinfo)) or timezone(_offset(moment))
    return timezone(_offset(moment))


def is_zone_assumed(moment: datetime) -> bool:
    """Return whether a moment was typed without a zone, and taken in the computer's."""
    return moment.tzname() == _COMPUTERS


def in_zone_of(stated: datetime, moment: datetime) -> datetime:
    """Return a moment that was typed without a zone as a time in the zone of another. UTC tells nothing of a place."""
    if not is_zone_assumed(moment) or stated.tzinfo == timezone.utc:
        return moment
    return _in_zone(moment.replace(tzinfo=None), stated.tzinfo, "start")


def suits_place(moment: datetime, place: Position) -> bool:
    """Return whether a moment's clock may be that of a place, by the longitude."""
    return abs((_offset(moment) / timedelta(hours=1) - place.lon / 15 + 12) % 24 - 12) <= _FARTHEST_FROM_SUN_H


def check_zone(moment: datetime, place: Position) -> None:
    """Refuse a moment that was taken in the computer's zone, if that cannot be the zone of the place."""
    if is_zone_assumed(moment) and not suits_place(moment, place):
        raise InputError(
            f"{moment:%H:%M} names no time zone, and the computer's, {_offset_name(moment)}, cannot be that of "
            f"{place}. {_GIVE_ZONE}",
            "time_zone",
        )


def later(moment: datetime, seconds: float) -> datetime:
    """Return the moment that comes so many seconds after another, to the second, also if the clocks change between."""
    return datetime.fromtimestamp(round(moment.timestamp() + seconds), moment.tzinfo)


def _offset_name(moment: datetime) -> str:
    return str(timezone(_offset(moment)))


def zone_name(moment: datetime) -> str:
    """Return the name of a moment's zone, such as “Europe/Andorra” or “UTC+02:00”, which `parse_zone` reads."""
    return getattr(moment.tzinfo, "key", None) or _offset_name(moment)


def describe_zone(moment: datetime) -> str:
    """Return the name of a moment's zone, with a remark if that is only the computer's."""
    return f"{zone_name(moment)}, {_COMPUTERS}" if is_zone_assumed(moment) else zone_name(moment)


def clock_text(moment: datetime) -> str:
    """Return a time of day such as “20:30”, to the nearest minute."""
    return f"{later(moment, 29):%H:%M}"


def describe_moment(moment: datetime) -> str:
    """Return words such as “20:30 on 2027-06-21”, to the nearest minute."""
    return f"{later(moment, 29):%H:%M on %Y-%m-%d}"


def moment_text(moment: datetime) -> str:
    """Return a moment as files hold it, such as “Europe/Andorra, 2027-06-21T20:30:00+02:00”.

    `parse_moment` reads that as the same instant on any computer. GDAL would take a text that begins with the date for
    a date, and drop the zone's name.
    """
    return f"{zone_name(moment)}, {moment.isoformat(timespec='seconds')}"


def stored_moment(cell: object) -> datetime | None:
    """Return the moment that a file holds, or None unless it has a date, a time and an offset."""
    with suppress(InputError):
        typed = typed_time(_without_zone_name(str(cell))[0])
        if typed is not None and typed.day is not None and typed.ahead_s is not None:
            return parse_moment(str(cell), None, "start")
    return None
