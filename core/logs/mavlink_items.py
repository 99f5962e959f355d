"""A MAVLink mission is a list of items, whose commands and frames have these numbers."""

from __future__ import annotations

from typing import Any, NamedTuple

WAYPOINT = 16
RETURN_TO_LAUNCH = 20
LAND = 21
TAKE_OFF = 22
VTOL_TAKE_OFF = 84
VTOL_LAND = 85
JUMP = 177
CHANGE_SPEED = 178
POINT_GIMBAL = 205
PHOTOS_BY_DISTANCE = 206
START_VIDEO = 2500
STOP_VIDEO = 2501

ABOVE_SEA = 0
NO_POSITION = 2
ABOVE_HOME = 3


class Item(NamedTuple):
    """An item is one command of a mission. A jump names another item's `label`.

    It has seven `parameters`, of which the last three are latitude, longitude and height.
    """

    command: float
    frame: float
    parameters: list[Any]
    label: float | None = None
