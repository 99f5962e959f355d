"""A log tells where its camera was and where it pointed."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..geo.arrays import Floats

STRAIGHT_DOWN_DEG = -90.0
FLATTEST_DEG = -15.0
"""A camera that points nearer the horizon than this is taken to be used for flying, and searches nothing."""
AIRBORNE_M = 3.0
"""Below this height, a drone counts as on the ground."""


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
