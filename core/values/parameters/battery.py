"""These parameters serve fitting a battery's minutes to flight logs."""

from __future__ import annotations

from ..aircraft import presets
from . import export
from .day import DaySettings
from .fields import parameters_of
from .kinds import Choice, Text

AIRCRAFT = Choice(
    key="aircraft",
    title="Aircraft",
    help="The type that flew. The row for the aircraft table has its other figures.",
    if_empty="only the minutes are given",
    choices=presets,
    is_open=True,
    metavar="NAME|FILE",
)
NAME = Text(
    key="name",
    title="Name of the row",
    help="What the aircraft is called in its table.",
    if_empty="the aircraft's",
    metavar="NAME",
)
LAUNCH_HEIGHT_M = export.LAUNCH_HEIGHT_M.replace(
    help="Above sea level, for logs that do not record it. Thin air spends a battery sooner.", advanced=False
)
ELEVATION = export.ELEVATION.replace(help="It gives the launch point's height, for logs that do not record it.")

_DAY = parameters_of(DaySettings)
WIND = (
    _DAY["wind_mps"].replace(help="During the flights, at their height. It tells their airspeed.", default=None),
    _DAY["wind_from_deg"],
)
