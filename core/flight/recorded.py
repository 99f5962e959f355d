"""A log records more of a flight than its route: where its camera was and pointed, and when it took place.

Of an assignment on the ground, there may be no route at all, but only an area and a POD.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd
import shapely

from ..geo.arrays import Floats

STRAIGHT_DOWN_DEG = -90.0
FLATTEST_DEG = -15.0
"""A camera that points nearer the horizon than this is taken to be used for flying, and searches nothing."""
AIRBORNE_M = 3.0
"""Below this height, a drone counts as on the ground."""

START_TIME = "start_time"
TIME_ZONE = "time_zone"
"""This field says “unknown” where a log names no zone, and its `START_TIME` is only taken for UTC."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Sight:
    """A sight holds the camera's height and angles at each vertex of a flight, or None where the log has none.

    `height_m` is above the ground below. `pitch_deg` is 0 at the horizon and -90 straight down, and `yaw_deg` runs
    clockwise from true north. If the flight `is_photos`, each vertex is one look, and nothing is seen between them.
    One that `is_route` comes from a mission file, and is no record of a flight.
    """

    height_m: Floats | None = None
    pitch_deg: Floats | None = None
    yaw_deg: Floats | None = None
    is_photos: bool = False
    is_route: bool = False

    @property
    def columns(self) -> dict[str, Floats]:
        """Return the heights and angles that the log has, by name."""
        every = {"height_m": self.height_m, "pitch_deg": self.pitch_deg, "yaw_deg": self.yaw_deg}
        return {name: values for name, values in every.items() if values is not None}

    def part(self, vertices: slice) -> Sight:
        """Return the sight of some of the flight's vertices."""
        return replace(self, **{name: values[vertices] for name, values in self.columns.items()})  # type: ignore[arg-type]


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


@dataclass(frozen=True, kw_only=True, eq=False)
class SearchedArea:
    """A team finds a person anywhere on this `ground` with the chance `pod`, which it reported or which was planned.

    `number` is that of the assignment among the team's. One that its track stands for has a POD of 0. One that
    `is_tracked` has its state kept in another program, and is never taken to have gone as planned.
    """

    ground: shapely.Geometry
    pod: float
    number: int
    is_reported: bool
    is_tracked: bool = False
