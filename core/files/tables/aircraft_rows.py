"""Write an aircraft into a team's own table, and keep all else that the table holds."""

from __future__ import annotations

import codecs
import csv
import io
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...values.aircraft import Aircraft
from ...values.errors import InputError, OutputError
from ...values.feedback import SILENT
from ...values.typed_text import name_key
from ..staging import Staging
from ..text import text_of
from .aircraft import aircraft_names
from .tables import key_of
from .writing import guarded, unguarded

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
    lines, header, delimiter, encoding = ([list(cells)], 0, ",", "utf-8") if is_new else _read(file)

    keys = [key_of(heading) for heading in lines[header]]
    at = keys.index("name")
    named = (each for each in lines[header + 1 :] if len(each) > at)
    line = next((each for each in named if name_key(unguarded(each[at].strip())) == name_key(aircraft.name)), None)
    if line is None:
        lines.append(line := [])
    else:
        cells = {key: cells[key] for key in _MEASURED}
    added = [key for key, cell in cells.items() if key not in keys and cell not in (None, "")]
    lines[header] += added
    keys += added
    line += [""] * (len(keys) - len(line))
    for key in cells.keys() & set(keys):
        line[keys.index(key)] = "" if cells[key] is None else str(guarded(cells[key]))
    with staged.open("w", encoding=encoding, newline="") as table:
        csv.writer(table, delimiter=delimiter, lineterminator="\n").writerows(lines)


def _read(file: Path) -> tuple[list[list[str]], int, str, str]:
    """Return all lines of a table of aircraft, the index of its header, its delimiter and the encoding to write."""
    refusal = f"“{file.name}” exists, and is no table of aircraft that can be added to. Choose another name."
    try:
        aircraft_names(file)
    except InputError:
        raise OutputError(refusal) from None
    data = file.read_bytes()
    text = text_of(data, file.name, SILENT)
    # A spreadsheet program needs the mark to take other letters than ASCII's for Unicode.
    encoding = "utf-8" if text.encode() == data and not data.startswith(codecs.BOM_UTF8) else "utf-8-sig"
    for delimiter in ",;\t|":
        lines = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
        for index, line in enumerate(lines):
            if {"name", "climb_mps"} <= set(map(key_of, line)):
                return lines, index, delimiter, encoding
    raise OutputError(refusal)
