"""Python arguments as core's values."""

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

from ..files.tables.hypotheses import place_sources, read_hypotheses, typed_clues
from ..files.vectors.vector import read_layer
from ..flight.layers.plan_from_layer import Paths
from ..flight.mission import Mission
from ..geo.polygons import Polygons
from ..geo.positions import parse_position
from ..landscape.own_layers import NamedLayer
from ..probability.hypothesis import Hypothesis
from ..probability.scenario import Scenario
from ..scoring.score import Score
from ..values.checks import check_kind
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from ..values.parameters.case import CLUE_CONFIDENCE
from ..values.planners import name_of
from ..values.position import Position, is_pair, text_or_position
from ..values.vocabulary import TAG_TABLES
from .building import Sources
from .named_files import read_areas, read_file, read_paths

File: TypeAlias = str | PathLike[str]
Files: TypeAlias = File | Sequence[File]
Lines: TypeAlias = Paths | Score | Files | ArrayLike
Points: TypeAlias = gpd.GeoDataFrame | gpd.GeoSeries | File | Iterable[Any]
Place: TypeAlias = str | Position | tuple[float, float]
Layer: TypeAlias = gpd.GeoDataFrame | File
Layers: TypeAlias = Layer | Sequence[Layer] | Mapping[str, Layer]
OsmData: TypeAlias = Layer | Sequence[gpd.GeoDataFrame]
Guesses: TypeAlias = Hypothesis | Layer | Sequence[Hypothesis | Layer]


def path_of(file: File | None) -> Path | None:
    return None if file is None else named_path(file)


def named_path(file: File) -> Path:
    """Return the path that a name gives. An empty one is refused, and not taken for the working directory."""
    if isinstance(file, str) and not file.strip():
        raise InputError("The name of a file or folder is empty. Give one, or “.” for the working directory.")
    return Path(file).expanduser()


def position_of(place: Place, parameter: str, feedback: Feedback) -> Position:
    with blaming(parameter):
        given = text_or_position(place)
        return parse_position(given, feedback) if isinstance(given, str) else given


def sources_of(osm: OsmData | None, use_osm: bool, tags: File, layers: Layers | None) -> Sources:
    file = osm if isinstance(osm, str | PathLike) else None
    frames = [] if file is not None else _items(osm)
    for frame in frames:
        check_kind(frame, gpd.GeoDataFrame, "osm", "Give one file, or frames that osmnx returned.")
    return Sources(
        osm_file=path_of(file),
        osm_frames=frames,
        use_osm=use_osm,
        tags=str(tags) if tags in TAG_TABLES else named_path(tags),
        layers=_named_layers(layers),
    )


def hypotheses_of(
    hypotheses: Guesses | None,
    clues: Guesses | None,
    clue: Place | Sequence[Place] | None,
    confidence: float | None,
    feedback: Feedback,
) -> list[Hypothesis]:
    """All hypotheses and clues, in whichever way each is given."""
    CLUE_CONFIDENCE.check(confidence)
    found = []
    for parameter, given in (("hypotheses", hypotheses), ("clues", clues)):
        for each in _items(given):
            with blaming(parameter):
                found += _read(each, parameter == "clues", confidence if parameter == "clues" else None, feedback)
    with blaming("clue"):
        positions = [text_or_position(each) for each in _items([clue] if is_pair(clue) else clue)]
    return found + typed_clues(positions, [] if confidence is None else [confidence], feedback)


def _read(given: Any, are_clues: bool, confidence: float | None, feedback: Feedback) -> list[Hypothesis]:
    if isinstance(given, Hypothesis):
        if are_clues and not given.is_clue:
            raise InputError("This hypothesis is no clue. Make it with is_clue=True, or give it under hypotheses.")
        return [given]
    if isinstance(given, gpd.GeoDataFrame):
        sources: list[Path | gpd.GeoDataFrame] = [given]
    elif isinstance(given, str | PathLike):
        sources = place_sources(named_path(given))
    else:
        raise InputError(f"{given!r} is not a Hypothesis, a GeoDataFrame or a file. Give a bare position as clue.")
    return [
        each
        for source in sources
        for each in read_hypotheses(source, feedback, are_clues=are_clues, confidence=confidence)
    ]


def scenario_of(scenario: Scenario, parameter: str = "scenario") -> Scenario:
    check_kind(scenario, Scenario, parameter, "Open it with load_scenario.")
    return scenario


def mission_or_default(mission: Mission | None) -> Mission:
    mission = Mission() if mission is None else mission
    check_kind(mission, Mission, "mission", "Make one, as in Mission(drones=2).")
    return mission


def lines_of(paths: Lines, crs: str | None, feedback: Feedback, parameter: str = "paths") -> gpd.GeoDataFrame:
    """Bare lines and coordinates are taken to be in `crs`."""
    with blaming(parameter):
        if isinstance(paths, Score):
            return paths.paths()
        if isinstance(paths, gpd.GeoDataFrame):
            return paths
        if isinstance(paths, gpd.GeoSeries):
            return gpd.GeoDataFrame(geometry=paths)
        items = [paths] if isinstance(paths, str) or not isinstance(paths, Iterable) else list(paths)
        if files := _file_names(items):
            return read_paths(files, feedback)
        if crs is None:
            raise InputError("Bare lines have no coordinate system. Give their scenario, or a GeoDataFrame.")
        is_one_line = bool(items) and all(isinstance(value, Real) for value in _values_in(items[0]))
        return gpd.GeoDataFrame(geometry=[_line(each) for each in ([items] if is_one_line else items)], crs=crs)


def polygons_of(polygons: Polygons | Files, parameter: str, feedback: Feedback) -> Polygons:
    files = _file_names(_items(polygons))
    return read_areas(files, parameter, feedback) if files else polygons


def points_of(points: Points | None, crs: str, parameter: str) -> gpd.GeoDataFrame | None:
    """Bare points and coordinates are taken to be in `crs`."""
    if points is None or isinstance(points, gpd.GeoDataFrame):
        return points
    if isinstance(points, gpd.GeoSeries):
        return gpd.GeoDataFrame(geometry=points)
    if isinstance(points, str | PathLike):
        return read_file(str(named_path(points)), "Point", parameter)
    try:
        return gpd.GeoDataFrame(geometry=[shapely.Point(each) for each in points], crs=crs)
    except (TypeError, ValueError):
        raise InputError(
            "These are not points. Use the result of sample_persons, or rows of x and y.", parameter
        ) from None


def by_name(planners: Any, parameter: str) -> dict[str, Any]:
    """One planner or a list by their own names, or a mapping by its keys."""
    if isinstance(planners, Mapping):
        return {str(name): planner for name, planner in planners.items()}
    named: dict[str, Any] = {}
    for planner in _items(planners):
        if not isinstance(planner, str) and not callable(planner):
            raise InputError(
                "This is no planner's name and no function. Give paths in a dictionary, by name.", parameter
            )
        if named.setdefault(name_of(planner), planner) != planner:
            raise InputError(f"Two planners are called “{name_of(planner)}”. Name them in a dictionary.", parameter)
    return named


def _file_names(items: list[Any]) -> list[str]:
    """None unless all are files."""
    are_files = all(isinstance(each, str | PathLike) for each in items)
    return [str(named_path(each)) for each in items] if are_files else []


def _values_in(item: Any) -> list[Any]:
    return (list(item) if isinstance(item, Iterable) else None) or [None]


def _line(given: Any) -> shapely.Geometry:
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


def _items(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple) else [given]


def _named_layers(layers: Layers | None) -> list[NamedLayer]:
    """A mapping's keys are the names, which class a layer that has no field “class”."""
    if isinstance(layers, Mapping):
        named = list(layers.items())
    else:
        named = [(_name_of(layer, number), layer) for number, layer in enumerate(_items(layers), start=1)]
    with blaming("layers"):
        return [(name, _frame(layer)) for name, layer in named]


def _name_of(layer: Layer, number: int) -> str:
    return Path(layer).stem if isinstance(layer, str | PathLike) else str(number)


def _frame(layer: Layer) -> gpd.GeoDataFrame:
    if isinstance(layer, str | PathLike):
        return read_layer(named_path(layer), "")
    if not isinstance(layer, gpd.GeoDataFrame):
        raise InputError(f"A layer is a GeoDataFrame or a file, not a {type(layer).__name__}.")
    return layer
