"""Tell when the sun rises and sets at a place, and when it is dark there.

The sun's place is by the Astronomical Almanac's short formulas. Times are to the minute, and for a level horizon.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from ..geo.arrays import Bools, Floats
from ..values.clock_times import clock_text, describe_zone
from ..values.position import Position

SUNSET_DEG = -0.833
"""The sun's centre is this high when its upper edge, which the air lifts, meets the horizon."""
DUSK_DEG = -6.0
"""Civil twilight ends with the sun at this height. Below it, it is dark."""
DAY_S = 86_400
_NOON_2000_S = 946_728_000


@dataclass(frozen=True, kw_only=True)
class SunTimes:
    """These are the moments of one day, from the sun's lowest to its next. One that does not come is None."""

    dawn: datetime | None
    sunrise: datetime | None
    sunset: datetime | None
    dusk: datetime | None


def _hour_angle_and_declination(place: Position, times_s: Floats) -> tuple[Floats, Floats]:
    """Return the sun's two angles in radians, at some seconds since 1970."""
    days = (times_s - _NOON_2000_S) / DAY_S
    anomaly = np.radians(357.528 + 0.9856003 * days)
    longitude = np.radians(280.460 + 0.9856474 * days + 1.915 * np.sin(anomaly) + 0.020 * np.sin(2 * anomaly))
    tilt = np.radians(23.439 - 4e-7 * days)
    right_ascension = np.arctan2(np.cos(tilt) * np.sin(longitude), np.cos(longitude))
    sidereal = np.radians(280.46062 + 360.98564737 * days + place.lon)
    return sidereal - right_ascension, np.arcsin(np.sin(tilt) * np.sin(longitude))


def _is_below(place: Position, times_s: Floats, height_deg: float) -> Bools:
    hour_angle, declination = _hour_angle_and_declination(place, times_s)
    latitude = math.radians(place.lat)
    sine = math.sin(latitude) * np.sin(declination) + math.cos(latitude) * np.cos(declination) * np.cos(hour_angle)
    return np.asarray(sine < math.sin(math.radians(height_deg)))


def spans_below(place: Position, first_s: float, last_s: float, height_deg: float = DUSK_DEG) -> Floats:
    """Return when the sun is below a height between two times, as rows of a first and a last second since 1970.

    A span that is under way at the one time or the other has an infinite end there.
    """
    minutes_s = 60.0 * np.arange(first_s // 60, last_s // 60 + 1)
    is_below = _is_below(place, minutes_s + 30, height_deg)
    edges_s = np.array([-math.inf, *minutes_s[1:], math.inf])
    return edges_s[np.diff(is_below, prepend=False, append=False)].reshape(-1, 2)


def sun_times(moment: datetime, place: Position) -> SunTimes:
    """Return dawn, sunrise, sunset and dusk of the day in which a moment lies, in its zone."""
    [hour_angle], _ = _hour_angle_and_declination(place, np.array([moment.timestamp()]))
    lowest_s = moment.timestamp() - (hour_angle / (2 * math.pi) + 0.5) % 1 * DAY_S

    def rising_and_setting(height_deg: float) -> list[datetime | None]:
        sets_s, rises_s = spans_below(place, lowest_s, lowest_s + DAY_S, height_deg).T
        return [_first_of(rises_s, moment), _first_of(sets_s[::-1], moment)]

    (dawn, dusk), (sunrise, sunset) = map(rising_and_setting, (DUSK_DEG, SUNSET_DEG))
    return SunTimes(dawn=dawn, sunrise=sunrise, sunset=sunset, dusk=dusk)


def next_dawn(moment: datetime, place: Position) -> datetime | None:
    """Return the first dawn after a moment, or None if none comes within a day and a half."""
    return _first_of(spans_below(place, moment.timestamp(), moment.timestamp() + 1.5 * DAY_S)[:, 1], moment)


def _first_of(times_s: Floats, like: datetime) -> datetime | None:
    """Return the first finite one of some seconds since 1970 as a moment in the zone of another, or None."""
    return next((datetime.fromtimestamp(each, like.tzinfo) for each in times_s.tolist() if math.isfinite(each)), None)


def describe_sun(moment: datetime, place: Position) -> str:
    """Return words such as “Sunset 18:52, dusk 19:21 (Europe/Andorra)”, for a search that starts at a moment.

    In the morning's dark or twilight they begin with dawn and sunrise, and after dusk they end with the next dawn.
    """
    sun = sun_times(moment, place)
    now_s = moment.timestamp()
    is_down, is_dark = (bool(_is_below(place, np.array(now_s), height_deg)) for height_deg in (SUNSET_DEG, DUSK_DEG))
    morning = {"dawn": sun.dawn, "sunrise": sun.sunrise}
    words = [f"{name} {clock_text(each)}" for name, each in morning.items() if each and each.timestamp() > now_s]
    if sun.sunset:
        words.append(f"sunset {clock_text(sun.sunset)}")
    else:
        words.append("the sun does not rise" if is_down and not sun.sunrise else "the sun does not set")
    if sun.dusk:
        words.append(f"dusk {clock_text(sun.dusk)}")
        if sun.dusk.timestamp() <= now_s and (dawn := next_dawn(moment, place)):
            words.append(f"next dawn {clock_text(dawn)}")
    elif is_dark and not sun.dawn:
        words.append("it stays dark")
    elif sun.sunset or is_down:
        words.append("it does not get dark")
    text = ", ".join(words)
    return f"{text[0].upper()}{text[1:]} ({describe_zone(moment)})"
