"""The jobs take their arguments in several forms, and these functions turn each into core's own."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import geopandas as gpd
import numpy as np
import shapely
from numpy.typing import ArrayLike

from ..files.planner_files import PlannerChoice, choose_planner, choose_planners
from ..files.tables.hypotheses import place_sources, read_hypotheses, typed_clues
from ..files.tables.places import is_plain_table, layer_of_places
from ..files.vectors.polygon_files import read_segments
from ..flight.layers.plan_from_layer import Paths
from ..flight.layers.plan_to_layer import drone_layer
from ..flight.mission import Mission
from ..flight.plan import Plan
from ..geo.positions import only_position, parse_position, positions_of
from ..geo.shapes import Polygons
from ..landscape.features import NamedLayer
from ..probability.hypothesis import Hypothesis
from ..probability.scenario import Scenario
from ..scoring.score import Score
from ..values.checks import check_kind
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from ..values.lists import as_list
from ..values.parameters.case import CLUE_CONFIDENCE
from ..values.planners import Planner, is_own_planner, name_of, own_planner
from ..values.position import Position, is_auto, is_pair, text_or_position
from ..values.vocabulary import AUTO_LAUNCH
from .named_files import read_areas, read_file, read_files, read_paths, split_name

File: TypeAlias = str | PathLike[str]
Files: TypeAlias = File | Sequence[File]
Lines: TypeAlias = Paths | Plan | Score | Files | ArrayLike
Points: TypeAlias = gpd.GeoDataFrame | gpd.GeoSeries | File | Iterable[Any]
Place: TypeAlias = str | Position | tuple[float, float]
Layer: TypeAlias = gpd.GeoDataFrame | File
Layers: TypeAlias = Layer | Sequence[Layer | NamedLayer] | Mapping[str, Layer]
OsmData: TypeAlias = Layer | Sequence[gpd.GeoDataFrame]
Hypotheses: TypeAlias = Hypothesis | Layer | Sequence[Hypothesis | Layer]


def path_of(file: File | None) -> Path | None:
    """Return the path that a name gives, or None if none is given."""
    return None if file is None else named_path(file)


def named_path(file: File) -> Path:
    """Return the path that a name gives. An empty one is refused, and not taken for the working directory."""
    if isinstance(file, str) and not file.strip():
        raise InputError("The name of a file or folder is empty. Give one, or “.” for the working directory.")
    return Path(file).expanduser()


def position_of(place: Place | gpd.GeoDataFrame, parameter: str, feedback: Feedback) -> Position:
    """Return the position that is given as text, as (latitude, longitude) or as a layer of one point."""
    with blaming(parameter):
        if isinstance(place, gpd.GeoDataFrame):
            return only_position(place)
        given = text_or_position(place)
        return parse_position(given, feedback) if isinstance(given, str) else given


def launch_points_of(places: Place | gpd.GeoDataFrame, feedback: Feedback) -> Sequence[Position | str]:
    """Return the launch point that is given as a position or as "auto", or those of a layer in its order."""
    if is_auto(places):
        return [AUTO_LAUNCH]
    with blaming("launch"):
        if isinstance(places, gpd.GeoDataFrame):
            return positions_of(places)
        return [position_of(places, "launch", feedback)]


def hypotheses_of(
    *,
    hypotheses: Hypotheses | None = None,
    clues: Hypotheses | None = None,
    clue: Place | Sequence[Place] | None = None,
    clue_confidence: float | Sequence[float] | None = None,
    feedback: Feedback,
) -> list[Hypothesis]:
    """Return all hypotheses and clues, whether they are values, typed positions, frames or files.

    One `clue_confidence` is for all clues that state none. Several are for the positions in `clue`, in their order.
    """
    confidences = as_list(clue_confidence)
    for each in confidences:
        CLUE_CONFIDENCE.check(each)
    with blaming("clue"):
        positions = [text_or_position(each) for each in as_list([clue] if is_pair(clue) else clue)]
    if confidences and not positions and not as_list(clues):
        raise InputError("A confidence is given, but no clue. Give one.", "clue")
    for_all = confidences[0] if len(confidences) == 1 else None
    found = []
    with blaming("hypotheses"):
        for each in as_list(hypotheses):
            found += _hypotheses_in(each, feedback, are_clues=False, confidence=None)
    with blaming("clues"):
        for each in as_list(clues):
            found += _hypotheses_in(each, feedback, are_clues=True, confidence=for_all)
    return found + typed_clues(positions, confidences, feedback)


def _hypotheses_in(given: Any, feedback: Feedback, *, are_clues: bool, confidence: float | None) -> list[Hypothesis]:
    """Return the hypotheses or the clues of one value, frame or file."""
    if isinstance(given, Hypothesis):
        if are_clues and not given.is_clue:
            raise InputError("This hypothesis is no clue. Make it with is_clue=True, or give it under hypotheses.")
        return [given]
    if isinstance(given, gpd.GeoDataFrame):
        sources: list[Path | gpd.GeoDataFrame] = [given]
    elif isinstance(given, str | PathLike):
        sources = place_sources(*split_name(str(named_path(given))))
    else:
        raise InputError(f"{given!r} is not a Hypothesis, a GeoDataFrame or a file. Give a bare position as clue.")
    return [
        each
        for source in sources
        for each in read_hypotheses(source, feedback, are_clues=are_clues, confidence=confidence)
    ]


def scenario_of(scenario: Scenario, parameter: str = "scenario") -> Scenario:
    """Return the argument, and refuse it if it is no scenario."""
    check_kind(scenario, Scenario, parameter, "Open it with load_scenario.")
    return scenario


def mission_or_default(mission: Mission | None) -> Mission:
    """Return the mission that is given, or else one in which nothing is given."""
    mission = Mission() if mission is None else mission
    check_kind(mission, Mission, "mission", "Make one, as in Mission(drones=2).")
    return mission


def lines_of(
    paths: Lines, crs: str | None, feedback: Feedback, parameter: str = "paths", mission: Mission | None = None
) -> gpd.GeoDataFrame:
    """Return paths as a layer of lines. Bare lines and coordinates are taken to be in `crs`.

    In several files, the drones of the `mission`'s team keep their names.
    """
    with blaming(parameter):
        if isinstance(paths, Score):
            return paths.paths()
        if isinstance(paths, Plan):
            return drone_layer(paths)
        if isinstance(paths, gpd.GeoDataFrame):
            return paths
        if isinstance(paths, gpd.GeoSeries):
            return gpd.GeoDataFrame(geometry=paths)
        items = [paths] if isinstance(paths, str) or not isinstance(paths, Iterable) else list(paths)
        if files := _file_names(items):
            return read_paths(files, feedback, parameter=parameter, mission=mission)
        if crs is None:
            raise InputError("Bare lines have no coordinate system. Give their scenario, or a GeoDataFrame.")
        is_one_line = bool(items) and all(isinstance(value, Real) for value in _values_in(items[0]))
        return gpd.GeoDataFrame(geometry=[_line(each) for each in ([items] if is_one_line else items)], crs=crs)


def paths_of(
    paths: Lines, crs: str | None, mission: Mission, feedback: Feedback, parameter: str = "paths"
) -> gpd.GeoDataFrame | Plan:
    """Return paths as a layer of lines, unless they are a plan already."""
    return paths if isinstance(paths, Plan) else lines_of(paths, crs, feedback, parameter, mission)


def osm_of(osm: OsmData | None) -> tuple[Path | None, list[gpd.GeoDataFrame]]:
    """Return the file of OpenStreetMap data, or else the frames from osmnx. A download has neither."""
    if isinstance(osm, str | PathLike):
        return named_path(osm), []
    frames = as_list(osm)
    for frame in frames:
        check_kind(frame, gpd.GeoDataFrame, "osm", "Give one file, or frames that osmnx returned.")
    return None, frames


def named_layers(layers: Layers | None) -> list[NamedLayer]:
    """Return the user's own layers with their names, which class a layer that has no field “class”.

    A name is a mapping's key or the first of a pair. Otherwise it is that of the file or its layer, or else a number.
    """
    if isinstance(layers, Mapping):
        named = list(layers.items())
    else:
        named = [_with_name(layer, number) for number, layer in enumerate(as_list(layers), start=1)]
    with blaming("layers"):
        return [(name, _frame(layer)) for name, layer in named]


def _with_name(layer: Layer | NamedLayer, number: int) -> tuple[str, Layer]:
    """Return a layer with its name, which is its number if it has no other."""
    if isinstance(layer, tuple):
        return layer
    if isinstance(layer, str | PathLike):
        file, name = split_name(str(layer))
        return name or file.stem, layer
    return str(number), layer


def _frame(layer: Layer) -> gpd.GeoDataFrame:
    """Return a frame as it is, or the layer that a file's name gives."""
    if isinstance(layer, str | PathLike):
        return read_file(str(named_path(layer)), "", "layers")
    if not isinstance(layer, gpd.GeoDataFrame):
        raise InputError(f"A layer is a GeoDataFrame or a file, not a {type(layer).__name__}.")
    return layer


def segments_of(segments: Layer, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the user's search segments, which are a frame or a file."""
    if isinstance(segments, str | PathLike):
        segments = read_segments(*split_name(str(named_path(segments))), feedback)
    check_kind(segments, gpd.GeoDataFrame, "segments", "Give a frame of polygons, or a file.")
    return segments


def polygons_of(polygons: Polygons | Files, parameter: str, feedback: Feedback) -> Polygons:
    """Return the polygons in the files that are named, or else the argument as it is."""
    files = _file_names(as_list(polygons))
    return read_areas(files, parameter, feedback) if files else polygons


def points_of(points: Any, crs: str, parameter: str) -> gpd.GeoDataFrame | None:
    """Return any `Points` as a layer. Bare points and coordinates are taken to be in `crs`."""
    if points is None or isinstance(points, gpd.GeoDataFrame):
        return points
    if isinstance(points, gpd.GeoSeries):
        return gpd.GeoDataFrame(geometry=points)
    if files := _file_names(as_list(points)):
        with blaming(parameter):
            if len(files) == 1 and is_plain_table(named_path(files[0])):
                return layer_of_places(named_path(files[0]))
        return read_files(files, "Point", parameter)
    try:
        return gpd.GeoDataFrame(geometry=[shapely.Point(each) for each in points], crs=crs)
    except (TypeError, ValueError):
        raise InputError(
            "These are not points. Use the result of sample_persons, or rows of x and y.", parameter
        ) from None


def planners_of(planners: Any, parameter: str) -> list[PlannerChoice]:
    """Return one planner or a list of them under their own names, or a mapping of them under its keys.

    Each is a name, a function, FILE.py for all planners in a file, or FILE.py:NAME for one.
    """
    if isinstance(planners, Mapping):
        choices = [choice for name, planner in planners.items() for choice in _planners_called(str(name), planner)]
    else:
        items = as_list(planners)
        if not all(isinstance(each, str) or callable(each) for each in items):
            raise InputError(
                "This is no planner's name and no function. Give paths in a dictionary, by name.", parameter
            )
        # Read together, a file's planner takes the place of a bare name that is the same.
        named = {each.name: each for each in choose_planners(item for item in items if isinstance(item, str))}
        choices = []
        for item in items:
            own = _planners_called(name_of(item), item)
            choices += own if callable(item) else [named[each.name] for each in own]
    by_name: dict[str, PlannerChoice] = {}
    for choice in choices:
        if by_name.setdefault(choice.name, choice) != choice:
            raise InputError(f"Two planners are called “{choice.name}”. Name them in a dictionary.", parameter)
    return list(by_name.values())


def _planners_called(name: str, planner: Planner) -> list[PlannerChoice]:
    """Return a planner under this name. One whose text is that name may be a file of several, which keep their own."""
    if callable(planner):
        return [PlannerChoice(name, given=planner)]
    if name == planner:
        return choose_planners([planner])
    chosen = choose_planner(str(planner)).name
    return [PlannerChoice(name, given=own_planner(chosen) if is_own_planner(chosen) else chosen)]


def _file_names(items: list[Any]) -> list[str]:
    """Return the items as names of files, or an empty list unless all of them are."""
    are_files = all(isinstance(each, str | PathLike) for each in items)
    return [str(named_path(each)) for each in items] if are_files else []


def _values_in(item: Any) -> list[Any]:
    """Return the members of a sequence. Anything else, or an empty one, gives [None]."""
    return (list(item) if isinstance(item, Iterable) else None) or [None]


def _line(given: Any) -> shapely.Geometry:
    """Return a geometry as it is, or the line through rows of x and y."""
    if isinstance(given, shapely.Geometry):
        return given
    try:
        vertices = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        vertices = np.zeros(0)
    if vertices.ndim != 2 or vertices.shape[1] not in (2, 3) or len(vertices) < 2 or not np.isfinite(vertices).all():
        raise InputError(
            "The paths are not geometries. Give a GeoDataFrame, a file, shapely lines, or for each line at least two "
            "rows of finite x and y."
        )
    return shapely.LineString(vertices)
