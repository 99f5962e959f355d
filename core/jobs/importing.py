"""From mission files, flight logs and photos to a path layer."""

from __future__ import annotations

import filecmp
import re
from collections.abc import Sequence
from pathlib import Path

import geopandas as gpd
import numpy as np

from ..export.pilot_notes import is_pilot_notes
from ..flight.layers.plan_fields import UNSEARCHED_KINDS
from ..geo.polygons import Polygons
from ..logs.cleaning import with_unsearched_marked
from ..logs.photos import is_photo, photos_in, read_photos
from ..logs.reading import is_flight_file, read_flights
from ..logs.recorded_plans import as_recorded
from ..logs.recordings import TIME, Clock, FlightFile
from ..logs.recordings_to_layer import check_positions, path_layer
from ..logs.trimming import Trimming
from ..values.errors import InputError, SearchError
from ..values.feedback import SILENT, Feedback
from ..values.vocabulary import DEFAULT_MAX_SPEED_MPS

_EXPORTED = re.compile(r"(period-.+-)?drone-.+-sortie-\d+|.+-part-\d+")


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
    """A path layer in longitude and latitude, with a feature for each track, route and camera of the files.

    Args:
        files: Logs, mission files, photos and folders of photos.
        feedback: Gets what was read, left out and trimmed.
        max_speed_mps: A faster leg of a track is a jump.
        clean: Whether jumps and holes are left out.
        utc_offset_h: The hours that local clocks are ahead of UTC, in the logs and in the two times below.
        date_order: "day-first" or "month-first", for logs whose dates could be either.
        keep_from: Minutes into each log ("5"), a time of day ("15:20") or a date and time ("2025-06-14 15:20").
        keep_until: Likewise.
        keep_within: Polygons, as one layer or several.
    """
    files = [file for file in files if not is_pilot_notes(file)]
    if not files:
        raise InputError("There are no files. Choose at least one.")
    clock = Clock(utc_offset_h, date_order)
    trimming = Trimming.given(keep_from, keep_until, keep_within)
    sources = _sources(files, feedback)
    read = []
    for done, source in enumerate(sources):
        step = feedback.part(0.9 * done / len(sources), 0.9 * (done + 1) / len(sources))
        step.progress(0)
        file = _flight_file(source, clock, step)
        # Equal files with times may be those of two lenses, and become one flight once their cameras are known.
        if not _has_times(file) and any(_is_copy(source[0], other[0]) for other in sources[:done]):
            feedback.info(f"{file.name} is a copy of another of the files, and counts once.")
        else:
            read.append(file)
        check_positions(read)
    return path_layer(read, feedback, max_speed_mps, clean, clock, trimming.of(read, clock, feedback))


def is_log(file: Path) -> bool:
    """Return whether a file holds a recorded track, a route with its own heights, or lines that nobody searched.

    QGIS sees only lines in all of them.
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
        for each in map(as_recorded, marked)
    )


def _is_copy(file: Path, other: Path) -> bool:
    """Return whether two files are one. Two sorties of an export are not, even if they have the same route."""
    are_sorties = file.stem != other.stem and all(_EXPORTED.fullmatch(each.stem) for each in (file, other))
    return not are_sorties and filecmp.cmp(file, other, shallow=False)


def _has_times(file: FlightFile) -> bool:
    return any(np.isfinite(segment[:, TIME]).any() for each in file.recordings for segment in each.segments)


def _sources(files: Sequence[Path], feedback: Feedback) -> list[list[Path]]:
    """Each log by itself, and the photos of each folder together. Nothing comes twice."""
    sources: dict[Path, dict[Path, Path]] = {}
    for given in files:
        for file in photos_in(given, feedback) if given.is_dir() else [given]:
            source = file.parent.resolve() if is_photo(file) else file.resolve()
            sources.setdefault(source, {})[file.resolve()] = file
    return [list(source.values()) for source in sources.values()]


def _flight_file(source: Sequence[Path], clock: Clock, feedback: Feedback) -> FlightFile:
    first = source[0]
    if len(source) == 1:
        return FlightFile(name=first.name, plan=_plan_of(first), recordings=read_flights(first, feedback, clock))
    folder = first.parent.resolve()
    name = f"{first.name} and {len(source) - 1:,} more"
    return FlightFile(name=name, plan=str(folder), recordings=read_photos(folder.name, source, feedback))


def _plan_of(file: Path) -> str:
    """Each file is a plan of its own, but those that an export wrote into one folder share one."""
    if _EXPORTED.fullmatch(file.stem):
        return str(file.parent.resolve() / f"*{file.suffix}")
    return str(file.resolve())
