"""Tell a sortie's time in the air and on its route, which in a log lie between waits on the ground."""

from __future__ import annotations

import numpy as np

from ..geo.arrays import Floats
from .recorded import AIRBORNE_M
from .resource import Flight

_OVER_THE_SPOT_M = 5.0  # a receiver's fixes wander less during a climb or a landing


def air_and_route_s(flight: Flight) -> tuple[float, float]:
    """Return the time from take-off to landing, and that from the first waypoint to the last.

    A log that starts on the ground is on its route once it leaves that spot, and likewise until it is over the spot
    on which it ends.
    """
    heights_m = flight.sight.height_m if flight.is_recorded and flight.sight is not None else None
    if heights_m is None or not len(aloft := np.flatnonzero(heights_m > AIRBORNE_M)):
        return flight.duration_s, flight.route_s
    last = len(heights_m) - 1
    take_off, landing = max(aloft[0] - 1, 0), min(aloft[-1] + 1, last)
    first_waypoint, last_waypoint = take_off, landing
    if aloft[0] > 0:
        first_waypoint = max(_last_over_start(flight.xy), take_off)
    if aloft[-1] < last:
        last_waypoint = min(last - _last_over_start(flight.xy[::-1]), landing)
    times_s = flight.time_s
    route_s = max(times_s[last_waypoint] - times_s[first_waypoint], 0)
    return float(times_s[landing] - times_s[take_off]), float(route_s)


def _last_over_start(xy: Floats) -> int:
    """Return the last vertex before a track first leaves the spot on which it starts."""
    is_away = np.hypot(*(xy - xy[0]).T) > _OVER_THE_SPOT_M
    return int(np.argmax(np.append(is_away, True))) - 1
