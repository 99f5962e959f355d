"""The time missing is given in hours, or counted from the moment at which the person was last seen."""

from __future__ import annotations

from datetime import datetime, timezone, tzinfo
from typing import NamedTuple

from ..values.clock_times import check_zone, describe_moment, describe_zone, parse_moment, parse_zone, suits_place
from ..values.errors import InputError
from ..values.limits import MAX_HOURS_MISSING
from ..values.position import Position


class TimeMissing(NamedTuple):
    """The person is missing for these `hours`, since `last_seen`. Either is None if it is not known."""

    hours: float | None = None
    last_seen: datetime | None = None


def time_missing(
    hours: float | None,
    last_seen: datetime | str | None,
    start: datetime | None,
    zone: str | None,
    place: Position,
    earlier: datetime | None = None,
) -> TimeMissing:
    """Return the time missing that is given, or that from `last_seen` to the `start`, or else to now.

    Without a `zone`, a time is taken in that of the start or of the `earlier` time last seen, if it may be the place's.
    """
    until = start or datetime.now(timezone.utc)
    own_zone = parse_zone(zone) or _local_zone(start, place) or _local_zone(earlier, place)
    moment = parse_moment(last_seen, own_zone, "last_seen", not_after=until)
    if moment is None:
        return TimeMissing(hours)
    if hours is not None:
        raise InputError("Both the time missing and the time last seen are given. Leave one out.", "last_seen")
    check_zone(moment, place)
    check_zone(until, place)
    hours = round((until.timestamp() - moment.timestamp()) / 3600, 2)
    if not 0 < hours <= MAX_HOURS_MISSING:
        relation = "not" if hours <= 0 else f"more than {MAX_HOURS_MISSING:,g} h"
        raise InputError(
            f"The person was last seen at {describe_moment(moment)} ({describe_zone(moment)}), which is {relation} "
            f"before {'the start' if start else 'now'}, {describe_moment(until.astimezone(moment.tzinfo))}. Check the "
            "day and the time zone, and give the start if it is not now.",
            "last_seen",
        )
    return TimeMissing(hours, moment)


def _local_zone(moment: datetime | None, place: Position) -> tzinfo | None:
    """Return a moment's zone if it may be that of the place. UTC is written anywhere, and tells nothing."""
    if moment is None or moment.tzinfo == timezone.utc or not suits_place(moment, place):
        return None
    return moment.tzinfo
