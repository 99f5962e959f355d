"""Users name a layer as FILE, or as FILE|LAYER for one of several. These functions read such layers.

Flight logs, mission files and photos become a path layer here too, for every job that takes them.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from ..export.pilot_notes import is_pilot_notes, with_drones_of_notes
from ..files.vectors.polygon_files import read_polygons
from ..files.vectors.vector import read_layer
from ..files.zones.reading import read_zones
from ..flight.layers.plan_fields import UNSEARCHED_KINDS, label_of
from ..flight.mission import Mission
from ..geo.projection import WGS84, reproject
from ..geo.shapes import Polygons
from ..logs.cleaning import with_unsearched_marked
from ..logs.reading import is_flight_file, read_flights
from ..logs.reading import read_files as read_flight_files
from ..logs.recorded_plans import with_layer_fields
from ..logs.recordings import FlightFile, LogClock
from ..logs.recordings_to_layer import path_layer
from ..logs.trimming import Trimming
from ..values.errors import InputError, SearchError, blaming
from ..values.feedback import SILENT, Feedback
from ..values.vocabulary import DEFAULT_MAX_SPEED_MPS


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


def import_flights(
    files: Sequence[Path],
    feedback: Feedback,
    max_speed_mps: float = DEFAULT_MAX_SPEED_MPS,
    clean: bool = True,
    *,
    utc_offset_h: float | None = None,
    date_order: str | None = None,
    keep_from: str | None = None,
    keep_until: str | None = None,
    keep_within: Polygons | None = None,
) -> gpd.GeoDataFrame:
    """Return a path layer in longitude and latitude, with a feature for each track, route and camera of the files.

    Args:
        files: Logs, mission files, photos and folders of photos.
        feedback: The receiver of the report on what was read, left out and trimmed.
        max_speed_mps: The speed above which a leg of a track is a jump.
        clean: Whether jumps and holes are left out.
        utc_offset_h: The hours that local clocks are ahead of UTC, in the logs and in the two times below.
        date_order: "day-first" or "month-first", for logs whose dates could be either.
        keep_from: The start of what is kept, as minutes into each log ("5"), a time of day ("15:20") or a date and
            time ("2025-06-14 15:20").
        keep_until: The end of what is kept, in the same forms.
        keep_within: The polygons within which paths are kept, as one layer or several.
    """
    clock = LogClock(utc_offset_h, date_order)
    trimming = Trimming.parse(keep_from, keep_until, keep_within)
    read = read_recordings(files, clock, feedback)
    return path_layer(read, feedback, max_speed_mps, clean, clock, trimming.for_files(read, clock, feedback))


def read_recordings(files: Sequence[Path], clock: LogClock, feedback: Feedback) -> list[FlightFile]:
    """Return what logs, mission files and photos hold, before any cleaning. An export's notes are passed over."""
    files = [file for file in files if not is_pilot_notes(file)]
    if not files:
        raise InputError("There are no files. Choose at least one.")
    return with_drones_of_notes(read_flight_files(files, clock, feedback))


def is_log(file: Path) -> bool:
    """Return whether a file holds a recorded track, a route with its own heights, or lines that nobody searched.

    QGIS sees only lines in all of them, so such a file has to be imported.
    """
    if not is_flight_file(file):
        return False
    try:
        recordings = read_flights(file, SILENT)
    except SearchError:
        return False
    marked = with_unsearched_marked(FlightFile(name=file.name, plan="", recordings=recordings)).recordings
    is_kml = file.suffix.lower() in (".kml", ".kmz")
    return any(
        each.kind in ("track", *UNSEARCHED_KINDS)
        or each.is_mission
        or (is_kml and each.height_reference != "unknown" and "fov_deg" not in each.record)
        for each in map(with_layer_fields, marked)
    )
