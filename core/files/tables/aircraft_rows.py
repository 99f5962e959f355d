"""Write an aircraft into a team's own table, and keep all else that the table holds."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...values.aircraft import Aircraft
from ...values.errors import InputError, OutputError
from ...values.typed_text import name_key
from ..staging import Staging
from .aircraft import aircraft_names
from .editing import KeptTable

_MEASURED = ("battery_min", "source")


def aircraft_row(aircraft: Aircraft) -> dict[str, Any]:
    """Return an aircraft's cells by the columns of a table of aircraft."""
    return asdict(aircraft) | {"camera": str(aircraft.camera), "carries": " ".join(aircraft.carries)}


def write_battery(aircraft: Aircraft, file: Path, staging: Staging) -> None:
    """Stage a table with the aircraft in it. A row that has its name already takes only the minutes and the source."""
    if file.suffix.lower() != ".csv":
        raise OutputError(f"An aircraft is saved in a CSV table, so “{file.name}” must end in .csv.")
    staged = staging.path_for(file)
    cells = aircraft_row(aircraft)
    is_new = not file.exists() or not file.stat().st_size
    table = KeptTable([list(cells)]) if is_new else _read(file)
    row = next((each for each in table.rows if name_key(table.cell(each, "name")) == name_key(aircraft.name)), None)
    table.put(row, cells if row is None else {key: cells[key] for key in _MEASURED})
    table.write(staged)


def _read(file: Path) -> KeptTable:
    """Return a table of aircraft, and refuse any other file."""
    refusal = f"“{file.name}” exists, and is no table of aircraft that can be added to. Choose another name."
    try:
        aircraft_names(file)
    except InputError:
        raise OutputError(refusal) from None
    if table := KeptTable.read(file, lambda keys: {"name", "climb_mps"} <= set(keys)):
        return table
    raise OutputError(refusal)
