"""A team's own table of aircraft, in the format of the presets."""

from __future__ import annotations

from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

from ...values.aircraft import OPTIONAL_FIGURES, Aircraft
from ...values.cameras import as_camera
from ...values.errors import InputError, OutputError, blaming
from ...values.feedback import DEFAULT_FEEDBACK, Feedback
from ...values.typed_text import name_key
from ..staging import Staging
from .editing import KeptTable
from .named_rows import NamedRows, name_of
from .tables import Row

_OPTIONAL_NUMBERS = ("acceleration_mps2", *OPTIONAL_FIGURES)
_TABLE = NamedRows(
    noun="aircraft",
    needed=("name", "climb_mps", "descent_mps"),
    optional=(*_OPTIONAL_NUMBERS, "corners", "camera", "carries", "source"),
)

_MEASURED = ("battery_min", "source")


def read_aircraft(
    path: str | PathLike[str], name: str | None = None, feedback: Feedback = DEFAULT_FEEDBACK
) -> Aircraft:
    """Read an aircraft from a table like the presets', as CSV or a spreadsheet.

    Args:
        path: The table. It has the columns `name`, `climb_mps` and `descent_mps`, and may have `battery_min`,
            `acceleration_mps2`, `top_speed_mps`, `airspeed_mps`, `wind_rating_mps`, `height_cap_m`, `corners`,
            `camera`, `carries` and `source`.
        name: The aircraft to take. A table of one needs none.
        feedback: Where warnings about the table go.

    Returns:
        The aircraft, for `Mission(aircraft=...)`.

    Example:
        >>> with open("ours.csv", "w") as file:
        ...     print("name,battery_min,climb_mps,descent_mps", "Our quad,25,4,3", sep="\\n", file=file)
        >>> read_aircraft("ours.csv").battery_min
        25.0
    """
    with blaming("aircraft"):
        return _aircraft(_TABLE.row(Path(path), name, feedback))


def aircraft_names(path: Path) -> list[str]:
    """Those that a table lists."""
    return _TABLE.names(path)


def _aircraft(row: Row) -> Aircraft:
    values: dict[str, Any] = {key: row.number(key) for key in ("climb_mps", "descent_mps")}
    values |= {key: row.number(key) for key in _OPTIONAL_NUMBERS if row[key]}
    if row["corners"]:
        values["corners"] = row["corners"].casefold()
    try:
        carries = tuple(as_camera(name).name for name in row["carries"].split())
        if camera := row["camera"] or next(iter(carries), None):
            values["camera"] = camera
        return Aircraft(name=name_of(row), carries=carries, source=row["source"] or row.table.name, **values)
    except InputError as error:
        raise row.error(str(error)) from None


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
