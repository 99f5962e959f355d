"""A team's own table of aircraft, in the format of the presets."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import Any

from ...values.aircraft import OPTIONAL_FIGURES, Aircraft
from ...values.cameras import as_camera
from ...values.errors import InputError, blaming
from ...values.feedback import DEFAULT_FEEDBACK, Feedback
from .named_rows import NamedRows, name_of
from .tables import Row

_OPTIONAL_NUMBERS = ("acceleration_mps2", *OPTIONAL_FIGURES)
_TABLE = NamedRows(
    noun="aircraft",
    needed=("name", "climb_mps", "descent_mps"),
    optional=(*_OPTIONAL_NUMBERS, "corners", "camera", "carries", "source"),
)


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
