"""These jobs keep a team while a window edits it, and read and write it as a team table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ..files.tables.aircraft import aircraft_names, read_aircraft
from ..files.tables.cameras import camera_names, read_camera
from ..files.tables.team import looked_up, read_team, team_table
from ..files.tables.writing import write_csv
from ..flight.mission import Mission, naming_row
from ..flight.resolving import NEED_AN_AIRCRAFT
from ..values.aircraft import FIGURES, IDEAL, RATINGS, Aircraft, aircraft_for, is_ideal
from ..values.cameras import DOG, FOOT, find_camera
from ..values.errors import InputError, OutputError
from ..values.feedback import SILENT, Feedback
from ..values.parameters.drone import WALKING_MPS
from ..values.parameters.mission import COLUMNS, dock_parameters, mission_fields
from ..values.position import Position
from ..values.vocabulary import DRONE
from .live_maps import position_text
from .missions import mission_of
from .outputs import staged_outputs

Row = dict[str, Any]
"""A row has a resource's `name` and its settings, by the parameters' keys and in users' units.

An aircraft is a name, FILE|NAME or the figures of an `Aircraft`. A camera and a launch point are text.
"""

FORM_PARAMETERS = {parameter.key: parameter for parameter in dock_parameters()}
"""The form has a field for each of these."""
COLUMN_PARAMETERS = {parameter.key: parameter for parameter in COLUMNS.values()}
"""A row can have a cell for each of these."""
MARGIN = "no_fly_margin_m"
ROW_FIELDS = tuple(key for key in FORM_PARAMETERS if key in COLUMN_PARAMETERS and key != MARGIN)
"""The form sets these for one resource at a time. The margin stands with the zones, and holds for all drones."""
RADIO_FIELDS = ("call_sign", "radio_channel")
GROUND_FIELDS = ("searchers", "sweep_width_m")
"""Only a team with rows has these two kinds of field, and only its teams on foot and dogs have the second."""

_NEED_AN_AIRCRAFT = (*NEED_AN_AIRCRAFT, "battery_min", "reserve_percent", "link")
_NEED_A_DRONE = ("aircraft", "altitude_m", "fov_deg", "ceiling_m")
_OF_THE_AIRCRAFT = (*FIGURES, *RATINGS, "corners", "battery_min", "camera")


@dataclass(frozen=True)
class TeamForm:
    """A team form holds plain values that can be saved as JSON, and that need not make a valid mission yet.

    `shared` has a value for each of `FORM_PARAMETERS`. Without `rows`, all resources are alike and have those values.
    With them, each resource has only what its row gives of `ROW_FIELDS`.
    """

    shared: Mapping[str, Any]
    rows: Sequence[Row] = ()

    @property
    def count(self) -> int:
        return int(self.shared["drones"])

    @cached_property
    def names(self) -> list[str]:
        """Return each resource's name, which is its number unless it has another."""
        return [str(self.row(index).get("name") or index + 1) for index in range(self.count)]

    def row(self, index: int) -> Row:
        """Return a resource's row. One that was added is like the last, but for the name."""
        if not self.rows:
            cells = {key: self.shared[key] for key in ROW_FIELDS}
            return _filled({key: cell for key, cell in cells.items() if _applies(key, cells)})
        if index < len(self.rows):
            return dict(self.rows[index])
        return _without(self.rows[-1], "name", "call_sign")

    def value(self, index: int, key: str) -> Any:
        """Return what a field shows for a resource: its cell, or else the default. On foot, the aircraft is None."""
        row = self.row(index)
        if key in ("name", *RADIO_FIELDS):
            return row.get(key, "")
        if key == "aircraft" and _is_on_foot(row):
            return None
        return row.get(key, _default(key, row))

    def counts(self, index: int, key: str) -> bool:
        """Return whether a setting bears on a resource, so that its field is to be shown."""
        row = self.row(index)
        return _applies(key, row) or (key == "budget_km" and key in row)

    def is_on_foot(self, index: int) -> bool:
        return _is_on_foot(self.row(index))

    def gets_an_area(self, index: int) -> bool:
        """Return whether a resource is on the ground beside drones, and has no budget for a planner's line."""
        has_drones = not all(map(self.is_on_foot, range(self.count)))
        return has_drones and self.is_on_foot(index) and "budget_km" not in self.row(index)

    def is_dog(self, index: int) -> bool:
        row = self.row(index)
        camera = find_camera(row.get("camera") or "")
        return row.get("kind") == DOG or (camera is not None and camera.is_dog)

    def sees_a_disc(self, index: int) -> bool:
        """Return whether a resource has no camera: the paper's drone, or any that is given a field of view."""
        row = self.row(index)
        return "camera" not in row and not _is_on_foot(row) and ("fov_deg" in row or is_ideal(row.get("aircraft")))

    @cached_property
    def sees_only_discs(self) -> bool:
        return all(map(self.sees_a_disc, range(self.count)))

    @property
    def has_only_aircraft(self) -> bool:
        """Return whether all that get lines are real aircraft, which always return."""
        return all(self.counts(index, "battery_min") or self.gets_an_area(index) for index in range(self.count))

    @cached_property
    def feels_wind(self) -> bool:
        """Return whether there are drones, and all are real aircraft. The paper's drone and walkers know no wind."""
        drones = [index for index in range(self.count) if not self.is_on_foot(index)]
        return bool(drones) and all(self.counts(index, "battery_min") for index in drones)

    def other_cells(self, index: int) -> Row:
        """Return the cells of a resource's row that the form has no field for. They count like the others."""
        shown = ("kind", *GROUND_FIELDS) if self.is_on_foot(index) else ()
        return _without(self.row(index), "name", *ROW_FIELDS, *RADIO_FIELDS, *shown)

    def with_value(self, index: int, key: str, value: object) -> TeamForm:
        """Return the form with a field changed for one resource, or for all while they are alike.

        Another aircraft brings its own battery and camera, and the aircraft None makes a team on foot.
        """
        old = self.row(index) if self.rows else dict(self.shared)
        new = {**old, key: value}
        if key == "aircraft":
            new = _without(new, "kind", *_OF_THE_AIRCRAFT) | ({"camera": FOOT} if value is None else {})
        if _is_on_foot(new) != _is_on_foot(old):
            new = _without(new, "speed_mps", "budget_km", *GROUND_FIELDS)
            new["aircraft"] = value if key == "aircraft" and value is not None else IDEAL
        if not self.rows:
            return TeamForm({each: new.get(each, _default(each, new)) for each in FORM_PARAMETERS})

        lapsed = [each for each in new if not _applies(each, new) and (_applies(each, old) or each not in old)]
        rows = [self.row(each) for each in range(self.count)]
        rows[index] = _filled(_without(new, *lapsed))
        return replace(self, rows=rows)

    def with_another(self, kind: str, name: str) -> TeamForm:
        """Return the form with one more "drone", team on "foot" or "dog". A drone is like the last one."""
        rows = list(self.with_rows().rows)
        drones = [_without(row, "name", "call_sign") for row in rows if not _is_on_foot(row)]
        new = {DRONE: drones[-1] if drones else {}, FOOT: {"camera": FOOT}, DOG: {"kind": DOG}}[kind]
        if kind == DRONE and not drones:
            new = {"aircraft": FORM_PARAMETERS["aircraft"].default}
        return TeamForm({**self.shared, "drones": len(rows) + 1}, [*rows, _filled({"name": name, **new})])

    def without(self, index: int) -> TeamForm:
        """Return the form without a resource. The others keep their names, also those that are numbers."""
        rows = [self.row(at) | ({"name": name} if at > index else {}) for at, name in enumerate(self.names)]
        return TeamForm({**self.shared, "drones": len(rows) - 1}, [*rows[:index], *rows[index + 1 :]])

    def with_rows(self) -> TeamForm:
        """Return the form with a row for each resource, so that they can differ."""
        return replace(self, rows=[self.row(index) for index in range(self.count)])

    def all_like(self, index: int) -> TeamForm:
        """Return the form in which all resources are like this one, as far as the form has fields."""
        row = self.row(index)
        return TeamForm({**self.shared, **{key: row.get(key, _default(key, row)) for key in ROW_FIELDS}})

    def without_launches(self) -> TeamForm:
        """Return the team as it is kept for another place. Two that fly alike are then equal."""
        rows = [_without(self.row(index), "launch") for index in range(self.count)]
        return _form_of(rows, self.shared)

    def with_launches_of(self, other: TeamForm) -> TeamForm:
        """Return the form with the launch points of another, in their order."""
        launches = [other.value(min(index, other.count - 1), "launch") for index in range(self.count)]
        rows = [_filled(self.row(index) | {"launch": launch}) for index, launch in enumerate(launches)]
        return _form_of(rows, self.shared)

    def with_launch(self, launch: str) -> TeamForm:
        """Return the form in which all start at one launch point."""
        if not self.rows:
            return replace(self, shared={**self.shared, "launch": launch})
        return replace(self, rows=[self.row(index) | {"launch": launch} for index in range(self.count)])

    def values_for_all(self) -> dict[str, Any]:
        """Return the values that hold for all resources, by the parameters' keys."""
        values = _filled(_without(self.shared, *ROW_FIELDS))
        return values if self.rows else values | self.row(0)

    def mission(self, feedback: Feedback) -> Mission:
        """Return the team as a mission. This reads any tables of aircraft and cameras that it names."""
        team = self._core_rows(feedback) if self.rows else None
        return mission_of(_with_aircraft(self.values_for_all()) | {"team": team}, feedback)

    def _core_rows(self, feedback: Feedback) -> list[dict[str, Any]]:
        """Return the rows as `Mission` takes them."""
        rows = []
        for index, name in enumerate(self.names):
            cells = _with_aircraft(_without(self.row(index), "name"))
            if cells.get("kind") == DOG and "sweep_width_m" not in cells:
                raise InputError(f"{name} needs a sweep width. Ask the handler, and type it on the page Team.")
            with naming_row(name):
                cells |= {key: looked_up(key, cells[key], feedback) for key in ("aircraft", "camera") if key in cells}
                rows.append({"name": name, **mission_fields(cells)})
        return rows


def open_team(source: Path | pd.DataFrame, folder: Path, present: TeamForm, feedback: Feedback) -> TeamForm:
    """Return the team of a table or a layer. The `present` margin and launch points stay, unless it has its own.

    The `folder` has any tables of aircraft and cameras that a layer's cells name.
    """
    read = read_team(source, feedback, folder=folder)
    table = team_table(read).rename(columns={"batteries": "sorties"})
    rows = []
    for number, (given, (_, cells)) in enumerate(zip(read, table.iterrows(), strict=True), start=1):
        row = cells.dropna().to_dict()
        if isinstance(given.get("launch"), Position):
            row["launch"] = position_text(given["launch"])
        if not _is_on_foot(row):
            row["aircraft"] = _aircraft_cell(given.get("aircraft") or aircraft_for(given.get("camera")).name)
        rows.append(_without(row, "name") if row["name"] == str(number) else row)

    shared = dict(present.shared)
    margins = {row.get(MARGIN) for row in rows if not _is_on_foot(row)}
    if len(margins) == 1 and None not in margins:
        shared[MARGIN] = margins.pop()
        rows = [row if _is_on_foot(row) else _without(row, MARGIN) for row in rows]
    opened = _form_of(rows, shared)
    return opened if any("launch" in row for row in rows) else opened.with_launches_of(present)


def save_team(form: TeamForm, file: Path, feedback: Feedback) -> None:
    """Write a team as a CSV table that `read_team` reads. Its own aircraft go into NAME-aircraft.csv beside it."""
    if file.suffix.lower() != ".csv":
        raise OutputError(f"A team is saved as a CSV table, so “{file.name}” must end in .csv.")
    mission = form.with_rows().mission(feedback)
    aircraft_file = file.with_name(f"{file.stem}-aircraft.csv")
    own: dict[str, Aircraft] = {}
    rows = []
    for index in range(mission.drones):
        row = mission.row_of(index) | {"name": mission.name_of(index)}
        if (margin_m := mission.value_for(MARGIN, index)) is not None:
            row[MARGIN] = margin_m
        if isinstance(aircraft := row.get("aircraft"), Aircraft):
            if own.setdefault(aircraft.name, aircraft) != aircraft:
                raise OutputError(f"Two different aircraft are called “{aircraft.name}”. Rename one in its table.")
            row["aircraft"] = f"{aircraft_file.name}|{aircraft.name}"
        rows.append(row)
    with staged_outputs() as staging:
        write_csv(team_table(rows), staging.path_for(file))
        if own:
            figures = [_figures(each) | {"carries": " ".join(each.carries)} for each in own.values()]
            write_csv(pd.DataFrame(figures, dtype=object), staging.path_for(aircraft_file))


def equipment_names(key: str, file: Path) -> list[str]:
    """Return the names in a table of the user's own, whose `key` is "aircraft" or "camera"."""
    return aircraft_names(file) if key == "aircraft" else camera_names(file)


def equipment_cell(key: str, file: Path, name: str | None) -> str:
    """Return the cell that stands for an aircraft or a camera in a table, and refuse one that is unfit."""
    if key == "aircraft":
        return f"{file}|{read_aircraft(file, name, SILENT).name}"
    camera = read_camera(file, name, SILENT)
    return str(camera) if camera.is_on_foot else f"{file}|{camera.name}"


def equipment_name(cell: str | Mapping[str, Any]) -> str:
    """Return the bare name of the aircraft or the camera in a cell."""
    if not isinstance(cell, str):
        return str(cell["name"])
    camera = find_camera(cell)
    return cell.rpartition("|")[2] if camera is None else camera.name


def _form_of(rows: Sequence[Row], shared: Mapping[str, Any]) -> TeamForm:
    """Return the form with these rows, or the one without rows if that says the same."""
    defaults = {key: FORM_PARAMETERS[key].default for key in ROW_FIELDS}
    form = TeamForm({**shared, **defaults, "drones": len(rows)}, rows)
    alike = form.all_like(0)
    usual = _with_defaults(alike.row(0))
    return alike if all(_with_defaults(row) == usual for row in rows) else form


def _applies(key: str, row: Mapping[str, Any]) -> bool:
    """Return whether a setting bears on the resource of a row. The form limits an aircraft by its battery alone."""
    if _is_on_foot(row):
        return key not in (*_NEED_AN_AIRCRAFT, *_NEED_A_DRONE)
    if key == "fov_deg":
        return row.get("camera") is None
    if is_ideal(row.get("aircraft")):
        return key not in _NEED_AN_AIRCRAFT
    return key != "budget_km"


def _is_on_foot(row: Mapping[str, Any]) -> bool:
    """Return whether a row has the sweep of a team on foot, and no aircraft that would have to carry it."""
    is_sweep = row.get("kind") == DOG or _is_sweep(row.get("camera") or "")
    return is_sweep and is_ideal(row.get("aircraft") or IDEAL)


@cache
def _is_sweep(camera: str) -> bool:
    found = find_camera(camera)
    return found is not None and found.is_on_foot


def _default(key: str, row: Mapping[str, Any]) -> Any:
    """Return what a field shows where the row has no cell for it."""
    if _is_on_foot(row) and key in ("speed_mps", "aircraft"):
        return WALKING_MPS if key == "speed_mps" else IDEAL
    return (FORM_PARAMETERS.get(key) or COLUMN_PARAMETERS[key]).default


def _with_defaults(row: Row) -> Row:
    return {key: _default(key, row) for key in ROW_FIELDS} | row


def _aircraft_cell(aircraft: Aircraft | str) -> str | dict[str, Any]:
    return _figures(aircraft) if isinstance(aircraft, Aircraft) else aircraft


def _figures(aircraft: Aircraft) -> dict[str, Any]:
    """Return an aircraft as plain values, by the columns of a table of aircraft."""
    return asdict(aircraft) | {"camera": str(aircraft.camera), "carries": list(aircraft.carries)}


def _with_aircraft(cells: Row) -> Row:
    """Return the cells with an `Aircraft` in place of its figures."""
    figures = cells.get("aircraft")
    if not isinstance(figures, dict):
        return cells
    values: dict[str, Any] = {**figures, "carries": tuple(figures["carries"])}
    return cells | {"aircraft": Aircraft(**values)}


def _filled(cells: Mapping[str, Any]) -> Row:
    return {key: cell for key, cell in cells.items() if cell not in (None, "")}


def _without(cells: Mapping[str, Any], *keys: str) -> Row:
    return {key: cell for key, cell in cells.items() if key not in keys}
