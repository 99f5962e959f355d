"""These jobs write a search for CalTopo, and read what comes back from there."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import geopandas as gpd
import shapely

from ..export.caltopo import INK, CalTopoMap
from ..flight.layers.assignment_layer import FIELDS, REPORTED_POD, TRACKED_IN, has_only_assignments, parse_pod
from ..flight.layers.plan_fields import cells_of, label_of, numbers_of
from ..flight.resource import Flight
from ..geo.projection import WGS84, distance_between_m, reproject_geometry
from ..logs.caltopo import CLUE, LABELS, NUMBERS, PODS, Feature, Item, features_of, items_of
from ..logs.geojson import read_geojson
from ..logs.reading import read_json
from ..logs.recordings import FlightFile
from ..logs.recordings_to_layer import path_layer
from ..operation.operation import Operation
from ..operation.sortie_list import Entry
from ..probability.scenario import Scenario
from ..reports import styles
from ..values.clock_times import moment_text, stored_moment
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback
from ..values.lists import first_few
from ..values.position import Position
from ..values.sortie_states import ASSIGNMENT, FLOWN, FLOWN_SHARE, OVER, SORTIE, STATE
from ..values.typed_text import name_key
from .arguments import File, Layer, Lines, named_path, scenario_of
from .named_files import read_file
from .outputs import Staging, save_frame, staged_outputs
from .sorties import assignments_of, list_sorties, sorties_layer, with_own_sorties

_SORTIE_FIELDS = {
    "drone": object,
    "sortie": int,
    STATE: object,
    FLOWN_SHARE: float,
    **dict.fromkeys(("call_sign", "radio_channel", "aircraft", "camera", "start", "take_off", "landing"), object),
    **dict.fromkeys(("altitude_m", "speed_mps", "margin_m", "start_min"), float),
}
_ASSIGNMENT_FIELDS = {
    name: float if name == "searchers" else kind
    for name, kind in FIELDS.items()
    if name not in ("area_km2", "walk_in_min", "poa", "pos")
}
_CLUE_FIELDS = {"name": object, "confidence": float, "radius_m": float, "direction_deg": float}
_SAME_M = 2.0


@dataclass(frozen=True, kw_only=True, eq=False)
class CalTopo:
    """This is what `read_caltopo` found, as four layers in longitude and latitude. Any may be empty.

    Attributes:
        tracks: What was recorded, as `read_flights` gives it.
        clues: Points with a `name` and any `confidence`.
        assignments: Areas and routes with their `state`. A completed one has its `reported_pod`.
        sorties: The lines for aircraft, with their `state`.
        states: The sorties' states, as `mark_sorties` takes them.

    Example:
        >>> back = read_caltopo(export_caltopo(load_scenario("steg"), "steg.json"))
        >>> back.describe()
        'Tracks: 0. Clues: 0. Assignments: 0, of which 0 completed. Sorties: 0.'
    """

    tracks: gpd.GeoDataFrame
    clues: gpd.GeoDataFrame
    assignments: gpd.GeoDataFrame
    sorties: gpd.GeoDataFrame

    @property
    def completed(self) -> gpd.GeoDataFrame:
        """Return the assignments that are over."""
        return self.assignments[self.assignments[STATE].isin(OVER)]

    @property
    def states(self) -> dict[str, str | float]:
        rows = self.sorties[["drone", "sortie", STATE, FLOWN_SHARE]].to_numpy().tolist()
        return {f"{drone}/{number}": state if math.isnan(share) else share for drone, number, state, share in rows}

    def describe(self) -> str:
        """Return a line for a log with what was found."""
        return (
            f"Tracks: {len(self.tracks):,}. Clues: {len(self.clues):,}. Assignments: {len(self.assignments):,}, of "
            f"which {len(self.completed):,} completed. Sorties: {len(self.sorties):,}."
        )


def export_caltopo(
    scenario: Scenario,
    file: File,
    paths: Lines | None = None,
    assignments: Layer | None = None,
    *,
    onto: File | None = None,
    staging: Staging | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Path:
    """Write a search as GeoJSON for CalTopo, in a folder for each period. No such file was opened in CalTopo.

    Args:
        scenario: For the IPP, the clues, the likeliest areas, the period and the earlier searches.
        file: Its name ends in .json or .geojson.
        paths: A plan, as a frame or a file. Each sortie becomes an assignment for aircraft, with its launch point.
        assignments: Those of the teams on foot and dogs, likewise.
        onto: CalTopo's own export. The file keeps all that this holds, and changes only what has changed here.
        staging: A front end's own staging, in which the file waits for its other outputs.
        feedback: Where messages go.

    Returns:
        The file.

    Example:
        >>> scenario = load_scenario("steg")
        >>> paths = plan_paths(scenario, "square", Mission(drones=1, battery_min=10))
        >>> export_caltopo(scenario, "steg.json", paths).name
        'steg.json'
    """
    scenario, target = scenario_of(scenario), named_path(file)
    if target.suffix.lower() not in (".json", ".geojson"):
        raise InputError(f"“{target.name}” is to be GeoJSON. End its name with .json.", "file")
    period = len(scenario.origin.searches) + 1
    with blaming("onto"):
        written = CalTopoMap(str(scenario.ipp), [] if onto is None else _read(named_path(onto))[0])
    history = list(_history(scenario))
    if assignments is None and (assignments := _assignments_named_by(paths)) is not None:
        paths = None
    layers = {
        SORTIE: None if paths is None else sorties_layer(paths, feedback),
        ASSIGNMENT: None if assignments is None else assignments_of(assignments),
    }

    written.add_marker("IPP", scenario.record.description, shapely.Point(scenario.ipp.lon, scenario.ipp.lat), "Case")
    for clue in (each for each in scenario.case.hypotheses if each.is_clue):
        cells = {"confidence": clue.weight, "radius_m": clue.radius_m, "direction_deg": clue.direction_deg}
        written.add_clue(cells | {"name": clue.name}, clue.place)
    written.add_likeliest_areas(scenario, period)

    listed = list_sorties(layers[SORTIE], layers[ASSIGNMENT], feedback=feedback)
    launches: dict[shapely.Point, dict[str, None]] = {}
    for entry in listed.entries:
        shape, cells = reproject_geometry(entry.geometry, listed.crs, WGS84), _cells_of(entry, layers)
        counted = _counted_as(cells, shape, history, scenario.crs)
        history = [each for each in history if each is not counted]
        written.add_task(entry.kind, cells, shape, entry.colour, period if counted is None else counted[0])
        if entry.kind == SORTIE:
            launches.setdefault(shapely.Point(shapely.get_coordinates(shape)[0].round(7)), {})[entry.drone] = None
    for number, (place, names) in enumerate(launches.items(), start=1):
        title = "Launch" if len(launches) == 1 else f"Launch {number}"
        written.add_marker(title, f"For {', '.join(names)}", place, f"Period {period}")
    for number, flight in history if onto is None else ():
        _add_searched(written, flight, number, scenario.crs)

    with staged_outputs("file", [] if onto is None else [named_path(onto)], staging) as staging:
        staging.path_for(target).write_text(written.text(), encoding="utf-8")
    feedback.info("The file follows a published account of CalTopo's format, and was not opened in CalTopo.")
    return target


def _assignments_named_by(paths: Lines | None) -> gpd.GeoDataFrame | None:
    """Return the layer of a list of one file, if it holds assignments. A search without drones gives them so."""
    if isinstance(paths, list) and len(paths) == 1 and isinstance(paths[0], str):
        with suppress(InputError):
            layer = read_file(str(named_path(paths[0])), "", "assignments")
            return layer if has_only_assignments(layer) else None
    return None


def _cells_of(entry: Entry, layers: Mapping[str, gpd.GeoDataFrame | None]) -> dict[str, Any]:
    """Return the cells of a sortie or an assignment that CalTopo's map holds."""
    layer = next(each for each in (layers[entry.kind], *layers.values()) if each is not None).iloc[[entry.row]]
    fields = _SORTIE_FIELDS if entry.kind == SORTIE else _ASSIGNMENT_FIELDS
    cells: dict[str, Any] = {}
    with blaming("paths" if entry.kind == SORTIE else "assignments"):
        for name in (name for name in fields if cells_of(layer, name)[0] is not None):
            if name == REPORTED_POD:
                cells[name] = parse_pod(cells_of(layer, name)[0])
            elif name in (*NUMBERS, "searchers", "hours", "planned_pod"):
                cells[name] = float(numbers_of(layer, name)[0])
            elif name in (*LABELS, "radio_channel", "team_kind"):
                cells[name] = label_of(cells_of(layer, name)[0])
    return cells | {"drone": entry.drone, "sortie": entry.sortie, STATE: entry.state, FLOWN_SHARE: entry.flown_share}


def _history(scenario: Scenario) -> Iterator[tuple[int, Flight]]:
    """Yield all that a map counts as searched, each with the number of its period."""
    return ((period.number, flight) for period in Operation.of(scenario, SILENT).periods for flight in period.flights)


def _counted_as(
    cells: Mapping[str, Any], shape: shapely.Geometry, history: Sequence[tuple[int, Flight]], crs: str
) -> tuple[int, Flight] | None:
    """Return the search of a history that a completed assignment is, by its team, number, start and ground."""
    for entry in history if cells[STATE] in OVER else ():
        area, team = entry[1].area, entry[1].resource
        if area is None or (name_key(team.name), area.number) != (name_key(cells["drone"]), cells["sortie"]):
            continue
        start = stored_moment(cells.get("start"))
        if start in (None, team.start) and reproject_geometry(shape, WGS84, crs).intersects(area.ground):
            return entry
    return None


def _add_searched(written: CalTopoMap, flight: Flight, period: int, crs: str) -> None:
    """Add a search of an earlier period: a team's ground as a completed assignment, and anything else as a line."""
    team, area = flight.resource, flight.area
    if area is None and flight.length_m:
        written.add_line(f"{team.name}: searched", reproject_geometry(flight.line, crs, WGS84), period)
    elif area is not None and not area.ground.is_empty:
        cells = {"drone": team.name, "sortie": area.number, STATE: FLOWN, REPORTED_POD: area.pod}
        cells["start"] = team.start and moment_text(team.start)
        written.add_task(ASSIGNMENT, cells, reproject_geometry(area.ground, crs, WGS84), INK, period)


def read_caltopo(
    file: File, scenario: Scenario | None = None, paths: Lines | None = None, *, feedback: Feedback = DEFAULT_FEEDBACK
) -> CalTopo:
    """Read the tracks, the clues, the assignments and the sorties of CalTopo's export.

    A completed assignment has the POD that its description reports, or else one that is assumed for its word.

    Args:
        file: The export, in GeoJSON.
        scenario: The map so far. The clues and the completed assignments that it already counts are left out.
        paths: The plan. A drone's track then finds its sortie, and gets its camera.
        feedback: Is told what was assumed and left out.

    Returns:
        Layers for `update_scenario`: give `tracks` as its paths, and `assignments` and `clues` as such.

    Example:
        >>> scenario = load_scenario("steg")
        >>> paths = plan_paths(scenario, "square", Mission(drones=1, battery_min=10))
        >>> read_caltopo(export_caltopo(scenario, "steg.json", paths)).states
        {'1/1': 'planned'}
    """
    source = named_path(file)
    with blaming("file"):
        features, items = _read(source)
        tracks = _tracks_in(source, features, feedback)
    every_assignment = _layer(items, ASSIGNMENT, _ASSIGNMENT_FIELDS)
    if len(tracks) and (len(every_assignment) or paths is not None):
        tracks = with_own_sorties(tracks, paths, every_assignment if len(every_assignment) else None, feedback=feedback)
    if scenario is not None:
        items = _without_known(items, scenario_of(scenario), feedback)
    _report_pods(items, feedback)
    return CalTopo(
        tracks=tracks,
        clues=_layer(items, CLUE, _CLUE_FIELDS),
        assignments=_layer(items, ASSIGNMENT, _ASSIGNMENT_FIELDS).assign(**{TRACKED_IN: "CalTopo"}),
        sorties=_layer(_of_last_period(items), SORTIE, _SORTIE_FIELDS),
    )


def _read(file: Path) -> tuple[list[Feature], list[Item]]:
    try:
        features = features_of(read_json(file))
        return features, items_of(features)
    except InputError as error:
        raise InputError(f"“{file.name}” cannot be read as CalTopo's map: {str(error).removesuffix('.')}.") from None


def _tracks_in(file: Path, features: list[Feature], feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the recorded tracks as a path layer. Lines that were only drawn are left out."""
    try:
        lines = [each for each in features if "LineString" in str((each.get("geometry") or {}).get("type"))]
        recordings = read_geojson({"features": lines}, SILENT) if lines else []
    except (KeyError, IndexError, TypeError, AttributeError, ValueError):
        raise InputError(f"“{file.name}” has a shape that is damaged. Export it again.") from None
    if drawn := [
        each.name or "no name" for each in recordings if each.kind == "line" and not each.name.endswith(": searched")
    ]:
        feedback.info(f"Lines without times are taken to be drawn, and are left out: {first_few(drawn)}.")
    if tracks := [each for each in recordings if each.kind == "track"]:
        return path_layer([FlightFile(name=file.name, plan=str(file.resolve()), recordings=tracks)], feedback)
    return gpd.GeoDataFrame({"drone": []}, geometry=[], crs=WGS84, dtype=object)


def _without_known(items: list[Item], scenario: Scenario, feedback: Feedback) -> list[Item]:
    """Return the items without the clues and the completed assignments that a map already counts."""
    history = list(_history(scenario))
    clues = [each.position for each in scenario.case.hypotheses if each.is_clue]

    def is_known(item: Item) -> bool:
        if item.kind == CLUE:
            place = Position(lat=item.shape.y, lon=item.shape.x)
            return any(distance_between_m(place, each) <= _SAME_M for each in clues)
        since = [each for each in history if each[0] >= (item.period or 0)]
        return item.kind == ASSIGNMENT and _counted_as(item.cells, item.shape, since, scenario.crs) is not None

    if known := list(filter(is_known, items)):
        feedback.info(
            f"The map already counts these, so they are left out: {first_few([each.title for each in known])}."
        )
    return [each for each in items if each not in known]


def _of_last_period(items: list[Item]) -> list[Item]:
    """Return the sorties of the last period that has any, since each period numbers its own from 1."""
    sorties = [each for each in items if each.kind == SORTIE]
    last = max((each.period or 0 for each in sorties), default=0)
    return [each for each in sorties if (each.period or 0) == last]


def _report_pods(items: list[Item], feedback: Feedback) -> None:
    """Warn of each completed assignment whose POD nobody gave as a figure."""
    fix = "To give what a team reports, add a line such as “Reported POD: 60%” to its description."
    if assumed := [f"{each.title} ({each.assumed}, {PODS[each.assumed]:.0%})" for each in items if each.assumed]:
        feedback.warn(f"A POD is assumed from the word for an unresponsive person: {first_few(assumed)}. {fix}")
    completed = [each for each in items if each.kind == ASSIGNMENT and each.cells[STATE] == FLOWN]
    if planned := [each.title for each in completed if REPORTED_POD not in each.cells]:
        feedback.warn(f"Without a track, these count with their planned POD: {first_few(planned)}. {fix}")


def _layer(items: list[Item], kind: str, fields: Mapping[str, Any]) -> gpd.GeoDataFrame:
    own = [each for each in items if each.kind == kind]
    columns = {name: [(each.cells | {"kind": kind}).get(name) for each in own] for name in fields}
    return gpd.GeoDataFrame(columns, geometry=[each.shape for each in own], crs=WGS84).astype(fields)


def save_caltopo_layers(back: CalTopo, folder: Path, staging: Staging, feedback: Feedback) -> None:
    """Stage a file for each layer, also for an empty one, so that none of an earlier reading is left."""
    layers = {
        "tracks": (back.tracks, styles.flown(back.tracks["drone"])),
        "clues": (back.clues, styles.clues()),
        "assignments": (back.assignments, styles.assignments(back.assignments["drone"])),
        "sorties": (back.sorties, styles.paths(back.sorties["drone"])),
    }
    for name, (layer, style) in layers.items():
        save_frame(layer, folder / f"{name}.gpkg", style, "out", staging, feedback)
