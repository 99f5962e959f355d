"""The day's conditions hold for the whole team, and a plan records them."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from .fields import declared
from .kinds import Number, Text

WITH_WIND = ("plan", "score", "export", "benchmark")
"""These steps take the wind. What a search saw does not depend on it."""
WITH_TIME = ("plan", "score", "update", "export")
"""These steps take the start and the time zone."""

START = Text(
    key="start",
    example="now, 20:30, 2027-06-21 20:30",
    title="Start time",
    help="When the search begins: now, 20:30, 2027-06-21 20:30 or 2027-06-21T20:30+02:00. It gives clock times and "
    "sunset. After dusk a colour camera finds nobody, and teams on foot see less.",
    default=None,
    if_empty="daylight",
    steps=WITH_TIME,
    metavar="TIME",
    dock=None,
)
TIME_ZONE = Text(
    key="time_zone",
    example="Europe/Andorra, UTC+2",
    title="Time zone",
    help="In which times are typed and shown: a name such as Europe/Andorra, or an offset such as UTC+2.",
    default=None,
    if_empty="the map's, the time's own offset, or the computer's zone if that can be the place's",
    advanced=True,
    steps=WITH_TIME,
    metavar="ZONE",
    dock=None,
)


@dataclass(frozen=True, kw_only=True)
class DaySettings:
    """A parameter that is declared here travels like one of `DroneSettings`, but is no column of the team table."""

    wind_mps: float | None = declared(
        Number(
            title="Wind speed",
            help="At the height of the flight, where it is stronger than on the ground. It is taken to be steady and "
            "even. A wind beyond an aircraft's rating is refused.",
            default=0,
            if_empty="still air",
            unit="m/s",
            at_least=0,
            at_most=100,
            advanced=True,
            steps=WITH_WIND,
            dock=None,
        )
    )
    wind_from_deg: float | None = declared(
        Number(
            title="Wind from",
            noun="The wind's direction",
            help="Where the wind comes from, clockwise from true north. A west wind is 270.",
            unit="°",
            at_least=0,
            at_most=360,
            advanced=True,
            steps=WITH_WIND,
            dock=None,
        )
    )
    start: datetime | str | None = declared(START)  # noqa: RUF009 - it makes a field
