"""A mission from what a user typed, with any tables of aircraft that it names."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..files.tables.aircraft import read_aircraft
from ..flight.mission import Mission
from ..values.aircraft import find_preset
from ..values.feedback import Feedback


def mission_of(given: Mapping[str, Any], feedback: Feedback) -> Mission:
    """As `Mission.from_user_units`. An aircraft may also be FILE, or FILE|NAME for one of a table's several."""
    aircraft = given.get("aircraft")
    if aircraft is None:
        return Mission.from_user_units(given)
    listed = aircraft if isinstance(aircraft, list | tuple) else [aircraft]
    return Mission.from_user_units({**given, "aircraft": [_looked_up(each, feedback) for each in listed]})


def _looked_up(aircraft: Any, feedback: Feedback) -> Any:
    if not isinstance(aircraft, str) or find_preset(aircraft):
        return aircraft
    file, _, name = aircraft.partition("|")
    if not Path(file).suffix and not Path(file).is_file():
        return aircraft
    return read_aircraft(file, name or None, feedback)
