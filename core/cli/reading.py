"""The files that options name."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import geopandas as gpd
import pandas as pd

from ..files.flights.reading import is_flight_file
from ..files.folders.scenarios import load_scenario, scenario_files
from ..files.staging import staged
from ..files.vectors.polygon_files import read_polygons
from ..files.vectors.vector import read_layer, save_layer
from ..flight.mission import Mission
from ..geo.projection import WGS84, reproject
from ..probability.scenario import Scenario
from ..values.errors import blaming
from ..values.feedback import Feedback
from ..values.parameters.mission import mission_parameters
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


def read_paths(arguments: Sequence[str], feedback: Feedback) -> gpd.GeoDataFrame:
    """Line layers and flight files as one layer, in which no two of them share a drone."""
    flown = [each for each in arguments if split_name(each)[1] is None and is_flight_file(Path(each))]
    with blaming("paths"):
        frames = [import_flights([Path(each) for each in flown], feedback)] if flown else []
        frames += [read_file(each, "LineString", "paths") for each in arguments if each not in flown]
        if len(frames) == 1:
            return frames[0]
        return pd.concat([_with_own_drones(frame, place) for place, frame in enumerate(frames, 1)], ignore_index=True)


def _with_own_drones(frame: gpd.GeoDataFrame, place: int) -> gpd.GeoDataFrame:
    """In degrees, and with the layer's place among the arguments before each drone's name."""
    drones = frame.get("drone", frame.index + 1)
    return reproject(frame, WGS84).assign(drone=[f"{place}.{drone}" for drone in drones])


def input_files(options: Namespace, *names: str | Path | None) -> list[Path]:
    """The scenario's files, the tables of aircraft and the files named, which no output may replace."""
    files = [split_name(str(name))[0] for name in names if name]
    files += aircraft_files(listed(getattr(options, "aircraft", None)))
    if scenario := getattr(options, "scenario", None):
        return [*scenario_files(scenario), *files]
    return files


def write_out(
    frame: gpd.GeoDataFrame, options: Namespace, style: str, feedback: Feedback, *inputs: str | Path | None
) -> None:
    with blaming("out"), staged(input_files(options, *inputs)) as staging:
        save_layer(frame, options.out, staging, style, feedback)
