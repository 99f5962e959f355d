"""Users name a layer as FILE, or as FILE|LAYER for one of several. These functions read such layers, and flights."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from ..files.vectors.polygon_files import read_polygons
from ..files.vectors.vector import read_layer
from ..files.zones.reading import read_zones
from ..flight.layers.plan_fields import label_of
from ..flight.mission import Mission
from ..geo.projection import WGS84, reproject
from ..logs.reading import is_flight_file
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from .importing import import_flights


def split_name(argument: str) -> tuple[Path, str | None]:
    """Return the file and the layer that FILE or FILE|LAYER names. The layer is None if none is named."""
    if Path(argument).exists():
        return Path(argument), None
    file, _, layer = argument.partition("|")
    return Path(file), layer.removeprefix("layername=") or None


def read_file(argument: str, kind: str, parameter: str) -> gpd.GeoDataFrame:
    """Return the named layer of a `kind` of geometry. An error blames `parameter`."""
    file, layer = split_name(argument)
    with blaming(parameter):
        return read_layer(file, kind, layer)


def read_files(arguments: Sequence[str] | None, kind: str, parameter: str) -> gpd.GeoDataFrame | None:
    """Return the named layers as one, or None if none is named."""
    frames = [read_file(argument, kind, parameter) for argument in arguments or ()]
    if len(frames) < 2:
        return frames[0] if frames else None
    with blaming(parameter):
        return pd.concat([reproject(frame, WGS84) for frame in frames], ignore_index=True)


def read_areas(arguments: Sequence[str] | None, parameter: str, feedback: Feedback) -> list[gpd.GeoDataFrame] | None:
    """Return all polygon layers of the files that a repeated option names, or all their zones if it is `no_fly`."""
    if not arguments:
        return None
    frames = []
    with blaming(parameter):
        for path, layer in map(split_name, arguments):
            if parameter == "no_fly":
                frames += read_zones(path, [layer] if layer else [], feedback)
            else:
                frames += read_polygons(path, layer, feedback)
    return frames


def read_paths(
    arguments: Sequence[str],
    feedback: Feedback,
    reading: dict[str, Any] | None = None,
    parameter: str = "paths",
    mission: Mission | None = None,
) -> gpd.GeoDataFrame:
    """Return line layers and flight files as one layer, in which no two of them share a drone.

    Only a drone that is a row of the `mission`'s team keeps its name in all of them. `reading` has arguments of
    `import_flights`.
    """
    flown = [each for each in arguments if split_name(each)[1] is None and is_flight_file(Path(each))]
    layers = [each for each in arguments if each not in flown]
    reading = reading or {}
    with blaming(parameter):
        frames = [import_flights([Path(each) for each in flown], feedback, **reading)] if flown else []
        frames += [read_file(each, "LineString", parameter) for each in layers]
        _check_reading_applies(reading, layers, bool(flown), feedback)
        if len(frames) == 1:
            return frames[0]
        renamed = [_with_own_drones(frame, number, mission or Mission()) for number, frame in enumerate(frames, 1)]
        return pd.concat(renamed, ignore_index=True)


def _check_reading_applies(reading: dict[str, Any], layers: Sequence[str], has_logs: bool, feedback: Feedback) -> None:
    """Refuse settings for logs where there are only layers, and warn where there are both."""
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


def _with_own_drones(frame: gpd.GeoDataFrame, number: int, mission: Mission) -> gpd.GeoDataFrame:
    """Return a layer in degrees, with its number among the arguments before each name that is not the team's."""
    drones = frame.get("drone", frame.index + 1)
    names = [f"{number}.{drone}" if mission.index_of(label_of(drone)) is None else label_of(drone) for drone in drones]
    return reproject(frame, WGS84).assign(drone=names)
