"""The files that options name."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import geopandas as gpd

from ..files.folders.scenarios import load_scenario, scenario_files
from ..files.rasters.elevation_sources import Elevation
from ..files.staging import staged
from ..files.tables.hypotheses import place_sources, read_hypotheses, typed_clues
from ..files.vectors.vector import save_layer
from ..flight.layers.stated import with_stated
from ..flight.mission import Mission
from ..jobs.building import Sources
from ..jobs.missions import aircraft_files, mission_of
from ..jobs.named_files import read_areas, read_file, read_paths, split_name
from ..probability.hypothesis import Hypothesis
from ..probability.scenario import Scenario
from ..values.errors import InputError, blaming
from ..values.feedback import SILENT, Feedback
from ..values.parameters.case import CLUE_CONFIDENCE
from ..values.parameters.flights import READING_VALUES, STATED_VALUES
from ..values.parameters.mission import mission_parameters
from ..values.server import Server
from ..values.tile_server import TileServer
from ..values.vocabulary import TAG_TABLES
from .options import values_of
from .repeats import listed


def read_mission(options: Namespace, step: str, feedback: Feedback) -> Mission:
    return mission_of(values_of(options, mission_parameters(step)), feedback)


def read_scenario(options: Namespace, feedback: Feedback) -> Scenario:
    return load_scenario(options.scenario, getattr(options, "size", None), ipp=options.ipp, feedback=feedback)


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


def read_flown(options: Namespace, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the paths, read and completed as the options say."""
    return as_stated(read_paths(options.paths, feedback, reading_options(options, feedback)), options, feedback)


def as_stated(paths: gpd.GeoDataFrame, options: Namespace, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the paths with what the options state of them."""
    plan = read_paths([options.plan], SILENT, parameter="plan") if options.plan else None
    return with_stated(paths, feedback, launch=options.launch, plan=plan, **values_of(options, STATED_VALUES))


def input_files(options: Namespace, *names: str | Path | None) -> list[Path]:
    """The scenario's files, the tables of aircraft and cameras, and the files named, which no output may replace."""
    files = [split_name(str(name))[0] for name in (*names, getattr(options, "plan", None)) if name]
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
    """OpenStreetMap, the elevation and, where the command takes them, the user's own layers."""
    osm = Sources(
        osm_file=options.osm_file,
        server=Server.configured(options.overpass_url, refresh=options.refresh),
        tags=options.tags if options.tags in TAG_TABLES else Path(options.tags),
        elevation=Elevation.given(listed(options.elevation), options.elevation_unit, crs=options.elevation_crs),
        elevation_server=TileServer.configured(refresh=options.refresh),
    )
    if "layers" not in options:
        return osm
    layers = []
    for argument in options.layers:
        file, layer = split_name(argument)
        layers.append((layer or file.stem, read_file(argument, "", "layers")))
    classes = "\n".join(listed(options.classes))
    return replace(osm, use_osm=not options.no_osm, layers=layers, classes=classes, class_field=options.class_field)
