"""A team's own table of aircraft, in the format of the presets."""

from __future__ import annotations

from os import PathLike
from pathlib import Path

from ...values.aircraft import Aircraft
from ...values.errors import InputError, blaming
from ...values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback
from .tables import Row, Table, read_table
from .writing import unguarded

_NEEDED = ("name", "climb_mps", "descent_mps")
_OPTIONAL_NUMBERS = ("battery_min", "acceleration_mps2")
_KNOWN = (*_NEEDED, *_OPTIONAL_NUMBERS, "source")


def read_aircraft(
    path: str | PathLike[str], name: str | None = None, feedback: Feedback = DEFAULT_FEEDBACK
) -> Aircraft:
    """Read an aircraft from a table like the presets', as CSV or a spreadsheet.

    Args:
        path: The table. It has the columns `name`, `climb_mps` and `descent_mps`, and may have `battery_min`,
            `acceleration_mps2` and `source`.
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
    path = Path(path)
    with blaming("aircraft"):
        table = _table(path, feedback)
        if unknown := [key for key in table.keys if key and key not in _KNOWN]:
            feedback.warn(f"“{path.name}”: the columns {', '.join(unknown)} are not read. Use {', '.join(_KNOWN)}.")
        return _aircraft(_chosen(table.rows, name, path))


def aircraft_names(path: Path) -> list[str]:
    """Those that a table lists."""
    return [_name(row) for row in _table(path, SILENT).rows]


def _table(path: Path, feedback: Feedback) -> Table:
    expected = f"the columns {', '.join(_NEEDED)}"
    return read_table(path, lambda keys: set(_NEEDED) <= set(keys), expected, feedback)


def _chosen(rows: list[Row], name: str | None, path: Path) -> Row:
    matches = [row for row in rows if name is None or _name(row).casefold() == name.strip().casefold()]
    if len(matches) == 1:
        return matches[0]
    if not rows:
        raise InputError(f"“{path.name}” lists no aircraft. Add a row below the header.")
    if nameless := [row for row in rows if not _name(row)]:
        raise nameless[0].error("The aircraft has no name. Give it one.")
    names = ", ".join(map(_name, rows))
    if name is None:
        raise InputError(f"“{path.name}” lists {names}. Choose one, as in “{path.name}|{_name(rows[0])}”.")
    if not matches:
        raise InputError(f"“{path.name}” has no aircraft “{name}”. It lists {names}.")
    raise matches[1].error(f"“{name}” already stands in line {matches[0].line}. Rename one of the two.")


def _name(row: Row) -> str:
    return unguarded(row["name"])


def _aircraft(row: Row) -> Aircraft:
    numbers = {key: row.number(key) for key in ("climb_mps", "descent_mps")}
    numbers |= {key: row.number(key) for key in _OPTIONAL_NUMBERS if row[key]}
    try:
        return Aircraft(name=_name(row), source=row["source"] or row.table.name, **numbers)
    except InputError as error:
        raise row.error(str(error)) from None
