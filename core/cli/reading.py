"""The files that options name."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from ..files.flights.reading import is_flight_file
from ..files.folders.scenarios import load_scenario, scenario_files
from ..files.staging import staged
from ..files.tables.hypotheses import place_sources, read_hypotheses, typed_clues
from ..files.vectors.polygon_files import read_polygons
from ..files.vectors.vector import read_layer, save_layer
from ..flight.mission import Mission
from ..geo.projection import WGS84, reproject
from ..probability.hypothesis import Hypothesis
from ..probability.scenario import Scenario
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from ..values.parameters.case import CLUE_CONFIDENCE
from ..values.parameters.flights import READING_VALUES
from ..values.parameters.mission import mission_parameters
from ..values.server import Server
from ..values.vocabulary import TAG_TABLES
from ..workflows.building import Sources
from ..workflows.importing import import_flights
from ..workflows.missions import aircraft_files, mission_of
from .options import values_of
from .repeats import listed


def read_mission(options: Namespace, step: str, feedback: Feedback) -> Mission:
    return mission_of(values_of(options, mission_parameters(step)), feedback)


def read_scenario(options: Namespace, feedback: Feedback, default_size: str | None = None) -> Scenario:
    size = getattr(options, "size", None) or default_size
    return load_scenario(options.scenario, size, ipp=options.ipp, feedback=feedback)


def split_name(argument: str) -> tuple[Path, str | None]:
    """FILE or FILE|LAYER."""
    if Path(argument).exists():
        return Path(argument), None
    file, _, layer = argument.partition("|")
    return Path(file), layer.removeprefix("layername=") or None


def read_file(argument: str, kind: str, parameter: str) -> gpd.GeoDataFrame:
    file, layer = split_name(argument)
    with blaming(parameter):
        return read_layer(file, kind, layer)


def read_files(arguments: Sequence[str] | None, kind: str, parameter: str) -> gpd.GeoDataFrame | None:
    """The layers that a repeated option names, as one."""
    frames = [read_file(argument, kind, parameter) for argument in arguments or ()]
    if len(frames) < 2:
        return frames[0] if frames else None
    with blaming(parameter):
        return pd.concat([reproject(frame, WGS84) for frame in frames], ignore_index=True)


def read_areas(arguments: Sequence[str] | None, parameter: str, feedback: Feedback) -> list[gpd.GeoDataFrame] | None:
    """All polygon layers of the files that a repeated option names."""
    if not arguments:
        return None
    with blaming(parameter):
        return [frame for argument in arguments for frame in read_polygons(*split_name(argument), feedback)]


def read_hypotheses_of(options: Namespace, feedback: Feedback) -> list[Hypothesis]:
    """The hypotheses and the clues, typed or in files."""
    confidences = listed(options.clue_confidence)
    for each in confidences:
        CLUE_CONFIDENCE.check(each)
    if confidences and not (options.clue or options.clues):
        raise InputError("A confidence is given, but no clue. Give one.", "clue")
    for_all = confidences[0] if len(confidences) == 1 else None
    found = []
    for argument in listed(options.hypotheses):
        for source in _places(argument, "hypotheses"):
            found += read_hypotheses(source, feedback)
    for argument in listed(options.clues):
        for source in _places(argument, "clues"):
            found += read_hypotheses(source, feedback, are_clues=True, confidence=for_all)
    return found + typed_clues(listed(options.clue), confidences, feedback)


def _places(argument: str, parameter: str) -> list[Path | gpd.GeoDataFrame]:
    with blaming(parameter):
        return place_sources(*split_name(argument))


def news_files(options: Namespace) -> list[str]:
    return [*listed(options.hypotheses), *listed(options.clues)]


def reading_options(options: Namespace, feedback: Feedback) -> dict[str, Any]:
    """What the user says of logs' clocks and of trimming, as arguments of `import_flights`."""
    areas = read_areas(options.keep_within, "keep_within", feedback)
    return values_of(options, READING_VALUES) | {"keep_within": areas}


def read_paths(arguments: Sequence[str], feedback: Feedback, options: Namespace | None = None) -> gpd.GeoDataFrame:
    """Line layers and flight files as one layer, in which no two of them share a drone.

    `options` are those of a command that takes `flights.READING`.
    """
    flown = [each for each in arguments if split_name(each)[1] is None and is_flight_file(Path(each))]
    layers = [each for each in arguments if each not in flown]
    reading = reading_options(options, feedback) if options else {}
    with blaming("paths"):
        frames = [import_flights([Path(each) for each in flown], feedback, **reading)] if flown else []
        frames += [read_file(each, "LineString", "paths") for each in layers]
        _check_reading_applies(reading, layers, bool(flown), feedback)
        if len(frames) == 1:
            return frames[0]
        return pd.concat([_with_own_drones(frame, place) for place, frame in enumerate(frames, 1)], ignore_index=True)


def _check_reading_applies(reading: dict[str, Any], layers: Sequence[str], has_logs: bool, feedback: Feedback) -> None:
    given = [key for key, value in reading.items() if value not in (None, "")]
    if not given or not layers:
        return
    names = ", ".join(f"“{split_name(layer)[0].name}”" for layer in layers)
    if not has_logs:
        raise InputError(
            f"This holds for logs, and not for the layer {names}. Give the logs here, or give this to import.",
            given[0],
        )
    feedback.warn(f"Only the logs are trimmed and have their clocks set. The layer {names} counts whole, as it is.")


def _with_own_drones(frame: gpd.GeoDataFrame, place: int) -> gpd.GeoDataFrame:
    """In degrees, and with the layer's place among the arguments before each drone's name."""
    drones = frame.get("drone", frame.index + 1)
    return reproject(frame, WGS84).assign(drone=[f"{place}.{drone}" for drone in drones])


def input_files(options: Namespace, *names: str | Path | None) -> list[Path]:
    """The scenario's files, the tables of aircraft and cameras, and the files named, which no output may replace."""
    files = [split_name(str(name))[0] for name in names if name]
    files += [split_name(name)[0] for name in listed(getattr(options, "keep_within", None))]
    files += aircraft_files(name for key in ("aircraft", "camera") for name in listed(getattr(options, key, None)))
    if scenario := getattr(options, "scenario", None):
        return [*scenario_files(scenario), *files]
    return files


def write_out(
    frame: gpd.GeoDataFrame, options: Namespace, style: str, feedback: Feedback, *inputs: str | Path | None
) -> None:
    with blaming("out"), staged(input_files(options, *inputs)) as staging:
        save_layer(frame, options.out, staging, style, feedback)


def read_sources(options: Namespace) -> Sources:
    """OpenStreetMap and, where the command takes them, the user's own layers."""
    osm = Sources(
        osm_file=options.osm_file,
        server=Server.configured(options.overpass_url, refresh=options.refresh),
        tags=options.tags if options.tags in TAG_TABLES else Path(options.tags),
    )
    if "layers" not in options:
        return osm
    layers = []
    for argument in options.layers:
        file, layer = split_name(argument)
        layers.append((layer or file.stem, read_file(argument, "", "layers")))
    classes = "\n".join(listed(options.classes))
    return replace(osm, use_osm=not options.no_osm, layers=layers, classes=classes, class_field=options.class_field)
