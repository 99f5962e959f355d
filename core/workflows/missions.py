"""A mission from what a user typed, with any tables of aircraft that it names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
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


def aircraft_files(aircraft: Iterable[str]) -> list[Path]:
    """The tables that these aircraft are read from."""
    return [file for file in map(_table_of, aircraft) if file]


def _table_of(aircraft: Any) -> Path | None:
    if not isinstance(aircraft, str) or find_preset(aircraft):
        return None
    file = Path(aircraft.partition("|")[0])
    return file if file.suffix or file.is_file() else None


def _looked_up(aircraft: Any, feedback: Feedback) -> Any:
    file = _table_of(aircraft)
    return aircraft if file is None else read_aircraft(file, aircraft.partition("|")[2] or None, feedback)
