"""These jobs pack a whole case into one file, and open that on another machine."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import geopandas as gpd
import pandas as pd

from ..files.handover import SCENARIO_FOLDER, Contents, bare_text, stage_contents, without_paths
from ..files.scratch import scratch_folder
from ..files.tables.team import copy_of_team
from ..files.tables.writing import write_csv
from ..files.vectors.geopackage import layer_name_for
from ..files.vectors.vector import read_layers, write_layer
from ..flight.layers.plan_fields import ELEVATION, elevation_reference
from ..flight.plan import Plan
from ..geo.projection import WGS84
from ..probability.scenario import Scenario
from ..reports import styles
from ..values.case_record import CaseRecord
from ..values.errors import InputError, OutputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback
from ..values.file_references import MOST_BYTES_BY_CONTENT, name_in, place_of
from ..values.lists import as_list
from ..values.vocabulary import TAG_TABLES
from .arguments import File, lines_of, named_path, scenario_of
from .named_files import split_name
from .outputs import Staging, input_files, staged_outputs
from .scenarios import load_scenario, save_scenario
from .sorties import assignments_of, style_of

Item: TypeAlias = gpd.GeoDataFrame | Plan | File | bytes
Items: TypeAlias = Item | Sequence[Item | tuple[str, Item]] | Mapping[str, Item]

_DATA, _EARLIER, _EQUIPMENT, _TEAM = "data", "earlier", "equipment", "team"
_TITLES = {
    "paths": "Plans",
    "assignments": "Assignments",
    "logs": "Logs",
    "no_fly": "No-fly zones",
    "hazards": "Hazards",
    "segments": "Segments",
    "files": "Other files",
}
# These formats keep the paths of styles and projects, or need further files. So their layers are written anew.
_REWRITTEN = (".gpkg", ".sqlite", ".shp", ".fgb")


@dataclass(frozen=True, kw_only=True)
class Handover:
    """A handover says where each part of an unpacked case lies. `unpack_case` makes one.

    Attributes:
        scenario: The scenario folder, with the earlier searches and the record.
        record: The case's name, the person's description and the log.
        team: The team table, or None.
        paths: The file of each plan, by its name. The next six are alike.
        assignments: The layers of assignments.
        logs: The logs and the layers of what was flown, which the map does not count yet.
        no_fly: The zones.
        hazards: The hazards beside the map's.
        segments: The search segments.
        files: All other files.
        earlier: The scenario folders of earlier periods.
        settings: What the dock had set, with this machine's paths. It is empty if the dock did not pack the case.

    Example:
        >>> pack_case(load_scenario("steg"), "steg.zip")
        >>> unpack_case("steg.zip", "received").scenario.name
        'scenario'
    """

    scenario: Path
    record: CaseRecord
    team: Path | None
    paths: dict[str, Path]
    assignments: dict[str, Path]
    logs: dict[str, Path]
    no_fly: dict[str, Path]
    hazards: dict[str, Path]
    segments: dict[str, Path]
    files: dict[str, Path]
    earlier: dict[str, Path]
    settings: dict[str, Any] = field(repr=False)

    def describe(self) -> list[str]:
        """Return lines for a log with the case, and with where its parts are."""
        lines = [*self.record.describe(), f"Scenario: {self.scenario}"]
        if self.team is not None:
            lines.append(f"Team: {self.team}")
        for group, title in _TITLES.items():
            if files := getattr(self, group):
                lines.append(f"{title}: {', '.join(map(str, files.values()))}")
        return lines


def pack_case(
    scenario: Scenario,
    file: File,
    *,
    paths: Items | None = None,
    assignments: Items | None = None,
    logs: Items | None = None,
    team: File | pd.DataFrame | None = None,
    team_folder: File = ".",
    no_fly: Items | None = None,
    hazards: Items | None = None,
    segments: Items | None = None,
    files: Items | None = None,
    earlier: Mapping[str, Scenario | File] | None = None,
    settings: Mapping[str, Any] | None = None,
    staging: Staging | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> None:
    """Write a whole case as one zip, which opens on another machine and holds no path of this one.

    The files that the map was built from go along, up to 32 MB each, so that a new clue can make it anew there.

    Args:
        scenario: The map, with its ground, its earlier searches and its record.
        file: The zip to write.
        paths: Plans: a frame or a file, a list of those, or a dictionary of them by name. So are the other layers.
        assignments: Layers of assignments.
        logs: Logs, folders of photos, and layers of what was flown. Logs and photos go in unchanged.
        team: The team table, as for `read_team`. The tables of aircraft and cameras that it names go along.
        team_folder: Where those tables are, if the team is a frame.
        no_fly: Files and layers of zones.
        hazards: Files and layers of hazards that the map does not hold.
        segments: Search segments.
        files: Any others, such as the sheets or a picture of the person.
        earlier: The scenarios of earlier periods, by name. The history does not need them.
        settings: Values for JSON. A path among them comes back as that of the file's copy, or else as empty text.
        staging: A front end's staging, so that it writes this file together with its other outputs or not at all.
        feedback: Where messages and progress go.

    Example:
        >>> scenario = load_scenario("steg")
        >>> plan = plan_paths(scenario, "spiral", Mission(drones=1, budget_m=2000))
        >>> pack_case(scenario, "steg.zip", paths={"evening": plan})
        >>> list(unpack_case("steg.zip", "received").paths)
        ['evening']
    """
    target = named_path(file)
    if target.suffix.lower() != ".zip":
        raise OutputError(f"A handover file is a zip, so “{target.name}” must end in .zip.", "file")
    given = (paths, assignments, logs, no_fly, hazards, segments, files)
    items = [(group, *named) for group, each in zip(_TITLES, given, strict=True) for named in _named(each, group)]
    inputs = input_files(item for _, _, item in items if isinstance(item, str | PathLike))
    with staged_outputs("file", inputs, staging) as staging, scratch_folder() as folder:
        zip_file = staging.path_for(target)
        contents = Contents(folder)
        save_scenario(scenario_of(scenario), folder / SCENARIO_FOLDER, feedback=feedback)
        for name, each in (earlier or {}).items():
            with blaming("earlier"):
                older = each if isinstance(each, Scenario) else load_scenario(each, feedback=SILENT)
            save_scenario(older, contents.place_for(_EARLIER, name, name), feedback=SILENT)
        feedback.progress(0.4)
        for group, name, item in items:
            with blaming(group):
                _add(contents, group, name, item, scenario.crs, feedback)
        if team is not None:
            _add_team(contents, team, named_path(team_folder), feedback)
        data = _DataFiles(contents, feedback)
        data.add_those_of(scenario)
        portable = without_paths(dict(settings or {}), data.member_for)
        contents.write(scenario.record, portable, zip_file, feedback.part(0.6, 1))


def unpack_case(
    file: File, folder: File, *, staging: Staging | None = None, feedback: Feedback = DEFAULT_FEEDBACK
) -> Handover:
    """Open a handover file into a folder.

    Args:
        file: A zip from `pack_case`, the command line or the dock.
        folder: It is made if need be. Nothing in it is replaced.
        staging: A front end's staging, so that it writes these files together with its other outputs or not at all.
        feedback: Where progress goes.

    Returns:
        Where each part of the case now lies.

    Example:
        >>> pack_case(load_scenario("steg", size="small"), "steg.zip")
        >>> load_scenario(unpack_case("steg.zip", "received").scenario).radius_m
        1100.0
    """
    target = named_path(folder).absolute()
    with staged_outputs("folder", staging=staging) as staging, blaming("file"):
        index = stage_contents(named_path(file), target, staging, feedback)
    places = {
        group: {name: target / member for name, member in index.groups.get(group, {}).items()}
        for group in (*_TITLES, _EARLIER, _TEAM)
    }
    return Handover(
        scenario=target / SCENARIO_FOLDER,
        record=index.record,
        team=places.pop(_TEAM).get(_TEAM),
        settings=index.settings,
        **places,
    )


def _named(given: Items | None, group: str) -> Iterator[tuple[str, Item]]:
    """Yield each item with a name of its own: the one that it is given, or its file's, or its group's."""
    items = list(given.items()) if isinstance(given, Mapping) else as_list(given)
    taken = set()
    for each in items:
        name, item = each if isinstance(each, tuple) else (group, each)
        if name == group and isinstance(item, str | PathLike):
            file, layer = split_name(str(item))
            name = layer or file.stem
        name = first = bare_text(str(name))
        number = 1
        while name in taken:
            number += 1
            name = f"{first} {number}"
        taken.add(name)
        yield name, item


def _add(contents: Contents, group: str, name: str, item: Item, crs: str, feedback: Feedback) -> None:
    """Add a layer, a file or a folder. A plan always goes in as a layer."""
    if isinstance(item, bytes):
        contents.place_for(group, name, name).write_bytes(item)
    elif group == "paths" or isinstance(item, Plan):
        _add_layers(contents, group, name, {name: lines_of(item, crs, feedback, group)})
    elif isinstance(item, gpd.GeoDataFrame):
        _add_layers(contents, group, name, {name: item})
    elif not isinstance(item, str | PathLike):
        raise InputError(f"“{name}” is a {type(item).__name__}. Give a GeoDataFrame or a file.")
    else:
        _add_file(contents, group, name, *split_name(str(named_path(item))))


def _add_file(contents: Contents, group: str, name: str, file: Path, layer: str | None) -> None:
    if not file.exists():
        raise InputError(f"There is no file “{file}”. Check the name.")
    if file.is_file() and (layer or file.suffix.lower() in _REWRITTEN):
        layers = read_layers(file, "", layer)
        _add_layers(contents, group, name, layers or {name: gpd.GeoDataFrame(geometry=[], crs=WGS84)})
    else:
        contents.copy(group, name, file)


def _add_layers(contents: Contents, group: str, name: str, layers: Mapping[str, gpd.GeoDataFrame]) -> None:
    """Add layers as one GeoPackage. A single one is called after its file."""
    file = contents.place_for(group, name, f"{name}.gpkg")
    for own_name, layer in layers.items():
        write_layer(
            _without_paths_in_cells(layer),
            file,
            own_name if len(layers) > 1 else layer_name_for(file),
            _style_of(group, layer),
        )


def _without_paths_in_cells(layer: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Return a layer with a reference to the elevation that it names, and with the bare name of any other file."""
    layer = layer.copy()
    if ELEVATION in layer:
        layer[ELEVATION] = layer[ELEVATION].map(elevation_reference, na_action="ignore")
    for name in layer.columns.drop(layer.geometry.name):
        if layer[name].dtype.kind == "O":
            layer[name] = layer[name].map(bare_text).astype(layer[name].dtype)
    return layer


def _style_of(group: str, layer: gpd.GeoDataFrame) -> str | None:
    if group in ("paths", "logs") and "drone" in layer:
        return styles.paths(layer["drone"]) if group == "paths" else styles.flown(layer["drone"])
    if group == "no_fly":
        return styles.no_fly()
    if group == "assignments" and "drone" in layer:
        return style_of(assignments_of(layer))
    return styles.outlines() if group == "segments" else None


def _add_team(contents: Contents, team: File | pd.DataFrame, folder: Path, feedback: Feedback) -> None:
    """Add the team as a CSV table, whose cells name copies of its tables of aircraft and cameras."""

    def name_for(file: Path) -> str:
        return f"../{contents.copy(_EQUIPMENT, file.name, file)}"

    write_csv(copy_of_team(team, folder, name_for, feedback), contents.place_for(_TEAM, _TEAM, "team.csv"))


class _DataFiles:
    """The files that a map is made from are added once each, if they are small enough to be known by their content."""

    def __init__(self, contents: Contents, feedback: Feedback) -> None:
        self._contents = contents
        self._feedback = feedback
        self._members: dict[Path, str | None] = {}

    def add_those_of(self, scenario: Scenario) -> None:
        """Add the files that a scenario refers to."""
        if (files := scenario.data_files) is None:
            return
        tags = None if files.tags in TAG_TABLES else files.tags
        for reference in filter(None, [files.osm_file, tags, files.multiplier, *(files.canopy or ())]):
            place = place_of(reference)
            if place is None or not Path(place).is_file():
                self._warn_of(name_in(reference), "is not at hand")
            else:
                self.member_for(place)

    def member_for(self, path: str) -> str | None:
        """Return the member that holds a file, or None for a folder and for a file that is left out."""
        file = Path(path).expanduser().resolve()
        if file not in self._members:
            self._members[file] = self._added(file) if file.is_file() else None
        return self._members[file]

    def _added(self, file: Path) -> str | None:
        if file.stat().st_size > MOST_BYTES_BY_CONTENT:
            self._warn_of(file.name, f"has more than {MOST_BYTES_BY_CONTENT / 2**20:g} MB")
            return None
        if file.suffix.lower() == ".vrt":
            self._warn_of(file.name, "only names other files")
            return None
        return self._contents.copy(_DATA, str(len(self._members) + 1), file)

    def _warn_of(self, name: str, cause: str) -> None:
        self._feedback.warn(
            f"“{name}” {cause}, so it is left out. The map is whole without it, but a new clue may need it: send it "
            "too, if you can."
        )
