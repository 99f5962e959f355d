"""A team table, which has a row for each drone or team on foot."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from ...flight.mission import OTHER_COLUMNS, Mission
from ...geo.positions import parse_position
from ...geo.projection import WGS84, reproject
from ...values.aircraft import find_preset, is_ideal
from ...values.cameras import find_camera
from ...values.checks import key_advice
from ...values.errors import InputError, blaming
from ...values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback
from ...values.limits import MAX_DRONES
from ...values.parameters.kinds import Count, Number
from ...values.parameters.mission import COLUMNS, mission_fields
from ...values.position import Position, is_auto
from ...values.vocabulary import AUTO_LAUNCH
from ..vectors.vector import read_features
from .aircraft import read_aircraft
from .cameras import read_camera
from .lines import Line
from .places import TABLE_SUFFIXES
from .tables import Row, Table, key_of, read_table
from .writing import unguarded

_PARAMETERS = {parameter.key: parameter for parameter in COLUMNS.values()}
_PARAMETERS["batteries"] = _PARAMETERS["sorties"]
_KNOWN = (*OTHER_COLUMNS, *_PARAMETERS, "lat", "lon")
_OTHER_HEADINGS = {
    "latitude": "lat",
    "longitude": "lon",
    "launch_lat": "lat",
    "launch_lon": "lon",
    "callsign": "call_sign",
    "channel": "radio_channel",
    "speed_m_s": "speed_mps",
}
_UNREAD = ("", "fid", "id", "note", "notes", "comment", "comments", "remark", "remarks", "description", "pilot")
_NAMELESS = re.compile(r"(field|unnamed)_?\d+")
_SHAPEFILE_LETTERS = 10
_READERS: dict[str, Callable[[Path, str | None, Feedback], object]] = {"aircraft": read_aircraft, "camera": read_camera}


def read_team(
    source: str | PathLike[str] | pd.DataFrame,
    feedback: Feedback = DEFAULT_FEEDBACK,
    *,
    folder: str | PathLike[str] = ".",
) -> list[dict[str, Any]]:
    """Read a table with a row for each drone or team on foot.

    Args:
        source: CSV, a spreadsheet, a layer as FILE or FILE|LAYER, or a frame. Its columns are `name`, `kind` (drone,
            foot or dog), `call_sign`, `radio_channel`, `searchers`, `batteries`, and any setting of one drone under
            the name of its option, such as `aircraft`, `camera`, `altitude_m`, `speed_mps` or `budget_km`. The launch
            point is `launch`, `lat` and `lon`, or a layer's point; `launch` may be auto. An empty cell takes the
            mission's value.
        feedback: Where warnings about the table go.
        folder: Where the tables of aircraft and cameras are that a frame's cells name. A file's are beside it.

    Returns:
        The rows, for `Mission(team=...)`.

    Example:
        >>> with open("team.csv", "w") as file:
        ...     print("name,aircraft,altitude_m,batteries", "Kite,M3T,60,2", "Owl,M30T,90,1", sep="\\n", file=file)
        >>> Mission(team=read_team("team.csv")).drones
        2
    """
    with blaming("team"):
        table, points, beside = _read(source, Path(folder).expanduser(), feedback)
        keys = _column_keys(table)
        rows = [_row(row, keys, points.get(row.line), beside, feedback) for row in table.rows]
        return [dict(row) for row in Mission(team=rows).team or ()]


def equipment_files(source: str | PathLike[str] | pd.DataFrame, folder: Path = Path()) -> list[Path]:
    """Return the tables of aircraft and cameras that a team's cells name. A team that cannot be read names none."""
    try:
        table, _, folder = _read(source, folder, SILENT)
        names = [name for key in _READERS for name in table.column(key)]
    except InputError:
        return []
    return [folder / file for file in map(equipment_file, names) if file]


def team_table(rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """Return a team's rows as the table that `read_team` reads, in the units of the options."""
    cells = []
    for row in rows:
        in_columns = {"name": row["name"]}
        for name, parameter in COLUMNS.items():
            if name in row:
                in_columns["batteries" if name == "sorties" else parameter.key] = _cell(row[name], parameter)
        cells.append(in_columns)
    return pd.DataFrame(cells, dtype=object)


def copy_of_team(
    source: str | PathLike[str] | pd.DataFrame, folder: Path, name_for: Callable[[Path], str], feedback: Feedback
) -> pd.DataFrame:
    """Return a team's table with its notes, and with what `name_for` calls its tables of aircraft and cameras."""
    table = team_table(read_team(source, feedback, folder=folder))
    cells, _, folder = _read(source, folder, SILENT)
    for key in _READERS:
        for row, cell in enumerate(cells.column(key)):
            if file := equipment_file(cell):
                table.loc[row, key] = name_for(folder / file) + "".join(cell.partition("|")[1:])
    return table.assign(**{key: cells.column(key) for key in cells.keys if key in _UNREAD and key not in ("", "fid")})


def equipment_file(name: object) -> Path | None:
    """Return the table that an aircraft or a camera is to be read from, if it is named as FILE or FILE|NAME."""
    if not isinstance(name, str) or is_ideal(name) or find_preset(name) or find_camera(name):
        return None
    file = Path(name.partition("|")[0])
    return file if file.suffix or os.path.isfile(file) else None  # noqa: PTH113 - Path's fails on a long name


def looked_up(key: str, name: Any, feedback: Feedback, folder: Path = Path()) -> Any:
    """Return the aircraft or the camera that a name stands for, if it names a table, and else the name."""
    file = equipment_file(name)
    return name if file is None else _READERS[key](folder / file, name.partition("|")[2] or None, feedback)


def _read(
    source: str | PathLike[str] | pd.DataFrame, folder: Path, feedback: Feedback
) -> tuple[Table, dict[int, Position], Path]:
    """Return the table, the points by their lines, and the folder from which the files that it names are found."""
    if isinstance(source, pd.DataFrame):
        return *_as_table(source, "the team"), folder
    if not isinstance(source, str | PathLike) or not str(source).strip():
        raise InputError("A team table is a file's name or a frame. Give rows to Mission(team=...) as they are.")
    file, _, layer = (str(source), "", "") if Path(source).exists() else str(source).partition("|")
    path = Path(file).expanduser()
    name = layer.removeprefix("layername=") or None
    if path.suffix.lower() not in TABLE_SUFFIXES:
        return *_as_table(read_features(path, name), path.name), path.parent
    expected = "a column such as name, aircraft or altitude_m"
    return read_table(path, _is_header, expected, feedback, most_rows=MAX_DRONES, sheet=name), {}, path.parent


def _is_header(keys: Collection[str]) -> bool:
    """Return whether a line has the heading of any column that a team can have."""
    return any(key in _KNOWN for key in keys)


def _as_table(frame: pd.DataFrame, name: str) -> tuple[Table, dict[int, Position]]:
    """Return a frame's fields as text, so that they are read like a file's, and its points by their lines.

    Empty rows are left out, and so are the empty columns to which a program gave names of its own.
    """
    if len(frame) > MAX_DRONES:
        raise InputError(f"The team has {len(frame):,} rows, and the limit is {MAX_DRONES:,}. Choose another layer.")
    points = {number: point for number, point in enumerate(_points(frame), start=1) if point is not None}
    values = frame.drop(columns=frame.select_dtypes("geometry").columns)
    columns = [(key_of(str(heading)), [_text(cell) for cell in cells]) for heading, cells in values.items()]
    columns = [(key, cells) for key, cells in columns if any(cells) or not _NAMELESS.fullmatch(key)]
    lines = [Line(row + 1, [cells[row] for _, cells in columns]) for row in range(len(frame))]
    filled = [line for line in lines if any(line.cells) or line.number in points]
    return Table(name, [key for key, _ in columns], filled), points


def _text(cell: object) -> str:
    """Return a field's value as a table's cell. QGIS takes a column of ones and zeros for true and false."""
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, bool):
        return str(int(cell))
    if not isinstance(cell, float):
        return unicodedata.normalize("NFC", str(cell)).strip()
    text = f"{cell:.12g}"
    return f"{text}0" if re.search(r"\.\d{3}$", text) else text  # three decimals could be read as thousands


def _points(frame: pd.DataFrame) -> list[Position | None]:
    """Return the point of each feature that has one."""
    if not isinstance(frame, gpd.GeoDataFrame) or frame.active_geometry_name is None or frame.geometry.isna().all():
        return [None] * len(frame)
    points: list[Position | None] = []
    for shape in reproject(frame, WGS84).geometry:
        if shape is None or shape.is_empty:
            points.append(None)
        elif len(parts := list(getattr(shape, "geoms", [shape]))) == 1 and parts[0].geom_type == "Point":
            points.append(Position(lat=parts[0].y, lon=parts[0].x))
        else:
            raise InputError("Each feature of a team's layer is one point, its launch point. Choose a point layer.")
    return points


def _column_keys(table: Table) -> dict[str, str]:
    """Return the key of each column that is read, by its meaning. A misspelt one is refused, or it would be lost."""
    meanings = {key[:_SHAPEFILE_LETTERS]: key for key in _KNOWN} | {key: key for key in _KNOWN} | _OTHER_HEADINGS
    keys: dict[str, str] = {}
    for key in table.keys:
        if key in _UNREAD or key.startswith("note_"):
            continue
        if key not in meanings:
            raise InputError(
                f"The team has a column “{key}”, which is no setting. {key_advice(key, _KNOWN)} To keep a column "
                "that is not to be read, start its name with “note_”."
            )
        if meanings[key] in keys:
            raise InputError(f"The team's columns “{keys[meanings[key]]}” and “{key}” mean the same. Remove one.")
        keys[meanings[key]] = key
    return keys


def _row(row: Row, keys: Mapping[str, str], point: Position | None, folder: Path, feedback: Feedback) -> dict[str, Any]:
    """Return a line of the table as a row for `Mission`, in core's units."""
    filled = {meaning: key for meaning, key in keys.items() if row[key]}
    values: dict[str, Any] = {meaning: unguarded(row[key]) for meaning, key in filled.items()}
    for meaning, key in filled.items():
        parameter = _PARAMETERS.get(meaning)
        if isinstance(parameter, Number) or meaning in ("lat", "lon"):
            number = row.number(key, may_be_thousands=meaning.endswith("_m"))
            values[meaning] = int(number) if isinstance(parameter, Count) and number.is_integer() else number
        elif meaning in ("kind", "corners", "link"):
            values[meaning] = values[meaning].casefold()
    try:
        for key in _READERS.keys() & values.keys():
            values[key] = looked_up(key, values[key], feedback, folder)
        values["launch"] = _launch(values, point, feedback)
        others = {key: values.pop(key) for key in OTHER_COLUMNS if key in values}
        return others | mission_fields(values)
    except InputError as error:
        raise row.error(str(error)) from None


def _launch(values: dict[str, Any], point: Position | None, feedback: Feedback) -> Position | str | None:
    """Take the launch point out of a row's values. A feature's own point counts first, since it can be moved."""
    text, lat, lon = (values.pop(key, None) for key in ("launch", "lat", "lon"))
    if point is not None:
        return point
    if (lat is None) != (lon is None) or (lat is not None and text is not None):
        raise InputError("Give the launch point either as launch, or as both lat and lon.")
    if text is not None:
        return AUTO_LAUNCH if is_auto(text) else parse_position(text, feedback)
    return None if lat is None else Position(lat=lat, lon=lon)


def _cell(value: Any, parameter: object) -> object:
    """Return a row's setting as a table holds it."""
    if isinstance(value, Position):
        return f"{value.lat:.7f}, {value.lon:.7f}"
    if isinstance(parameter, Number):
        return value / parameter.core_unit[1] if parameter.core_unit else value
    return str(value)
