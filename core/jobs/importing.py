"""Flight logs, mission files and photos become a path layer here, for every job that takes them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import geopandas as gpd

from ..export.pilot_notes import is_pilot_notes, with_drones_of_notes
from ..flight.layers.plan_fields import UNSEARCHED_KINDS
from ..geo.shapes import Polygons
from ..logs.cleaning import with_unsearched_marked
from ..logs.reading import is_flight_file, read_files, read_flights
from ..logs.recorded_plans import with_layer_fields
from ..logs.recordings import FlightFile, LogClock
from ..logs.recordings_to_layer import path_layer
from ..logs.trimming import Trimming
from ..values.errors import InputError, SearchError
from ..values.feedback import SILENT, Feedback
from ..values.vocabulary import DEFAULT_MAX_SPEED_MPS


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
    files = [file for file in files if not is_pilot_notes(file)]
    if not files:
        raise InputError("There are no files. Choose at least one.")
    clock = LogClock(utc_offset_h, date_order)
    trimming = Trimming.parse(keep_from, keep_until, keep_within)
    read = with_drones_of_notes(read_files(files, clock, feedback))
    return path_layer(read, feedback, max_speed_mps, clean, clock, trimming.for_files(read, clock, feedback))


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
