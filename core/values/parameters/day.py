"""The day's conditions hold for the whole team, and a plan records them."""

from __future__ import annotations

from dataclasses import dataclass

from .fields import declared
from .kinds import Number

WITH_WIND = ("plan", "score", "export", "benchmark")
"""These steps take the wind. What a search saw does not depend on it."""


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
