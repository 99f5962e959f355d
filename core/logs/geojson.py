"""GeoJSON, as CalTopo writes it, is read here because GDAL would drop a position's fourth value, which is its time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..files.tables.lines import Line
from ..files.tables.tables import Table, key_of
from ..geo.arrays import Floats
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.typed_text import with_plain_spaces
from .dates import utc_seconds
from .recordings import HEIGHT, TIME, UNKNOWN_CLOCK, LogClock, Recording, timed_by_points, to_fixes
from .tabular import table_recordings
from .tabular_columns import columns_for

_RECORDED = ("AppTrack", "LiveTrack")
_LONGEST_USUAL_STEP_S = 300
_POSITION_KEYS = ("longitude", "latitude", "amsl")
"""A point's coordinates get these headings. They come first, and so count before its properties."""


def is_caltopo(document: dict[str, Any]) -> bool:
    """Return whether any feature has the properties that CalTopo gives to all of its own."""
    return any({"class", "title"} <= set(feature.get("properties") or ()) for feature in _features(document))


def read_geojson(document: dict[str, Any], feedback: Feedback, clock: LogClock = UNKNOWN_CLOCK) -> list[Recording]:
    """Return a recording for each feature that has lines. Without any, points with times are the fixes of a track."""
    features = _features(document)
    recordings = [recording for recording in map(_recording, features) if recording.segments]
    points = _timed_points(features)
    if recordings and points:
        key = columns_for("time", {key for point in points for key in point})[0].key
        stamped = to_fixes([point["longitude"], point["latitude"]] for point in points)
        stamped[:, TIME] = utc_seconds([point.get(key, "") for point in points])
        recordings = [timed_by_points(recording, stamped) for recording in recordings]
        points = []
    if others := len(features) - len(recordings) - len(points):
        feedback.info(f"Left out {others:,} markers, clues, areas and folders, which are not tracks.")
    if any((each.get("properties") or {}).get("status") == "COMPLETED" for each in features):
        feedback.warn(
            "The file has completed assignments, whose POD does not count this way. Read it with Import from CalTopo, "
            "or the command caltopo."
        )
    return _point_tracks(points, feedback, clock) if points else recordings


def _timed_points(features: list[dict[str, Any]]) -> list[dict[str, str]]:
    """Return each point that has a time as the cells of a table's row.

    CalTopo's points are left out: they are markers and clues, whatever times they have.
    """
    rows = []
    for feature in features:
        geometry = feature.get("geometry") or {}
        properties = feature.get("properties") or {}
        if geometry.get("type") == "Point" and not {"class", "title"} <= set(properties):
            cells = {key_of(name): str(value) for name, value in properties.items() if value is not None}
            place = dict(zip(_POSITION_KEYS, map(str, geometry["coordinates"]), strict=False))
            rows.append(place | {key: cell for key, cell in cells.items() if key not in place})
    time_keys = [column.key for column in columns_for("time", {key for row in rows for key in row})]
    return [row for row in rows if any(row.get(key) for key in time_keys)]


def _point_tracks(points: list[dict[str, str]], feedback: Feedback, clock: LogClock) -> list[Recording]:
    """Read the points as a table of fixes. Points that are mostly minutes apart are refused as markers."""
    if not any(point.get("amsl", "0").strip("0.") for point in points):
        points = [{key: cell for key, cell in point.items() if key != "amsl"} for point in points]
    keys = list(dict.fromkeys(key for point in points for key in point))
    lines = [Line(number, [point.get(key, "") for key in keys]) for number, point in enumerate(points, start=1)]
    recordings = table_recordings(Table("GeoJSON's points", keys, lines), feedback, clock, ["geojson_points"])
    steps_s = np.concatenate([np.diff(np.sort(recording.segments[0][:, TIME])) for recording in recordings])
    if not (steps_s <= _LONGEST_USUAL_STEP_S).sum() > len(steps_s) / 2 or not (steps_s > 0).any():
        raise InputError(
            f"its points do not follow each other within {_LONGEST_USUAL_STEP_S // 60} minutes, so they are taken for "
            "markers. If they are a track, join them (in QGIS: Points to path)"
        )
    return recordings


def _listed_times(feature: dict[str, Any]) -> list[object]:
    """Return the times that a feature's properties list for its vertices."""
    properties = feature.get("properties") or {}
    return properties.get("coordTimes") or (properties.get("coordinateProperties") or {}).get("times") or []


def _kind(caltopo_class: object, segments: list[Floats]) -> str:
    if caltopo_class == "Assignment":
        return "assignment"
    is_timed = any(np.isfinite(segment[:, TIME]).any() for segment in segments)
    return "track" if is_timed or caltopo_class in _RECORDED else "line"


def _recording(feature: dict[str, Any]) -> Recording:
    properties = feature.get("properties") or {}
    segments = [_segment(line) for line in _lines(feature.get("geometry") or {})]
    listed_times = _listed_times(feature)
    if listed_times and len(segments) == 1 and len(listed_times) == len(segments[0]):
        segments[0][:, TIME] = utc_seconds([str(time) for time in listed_times])
    return Recording(
        name=with_plain_spaces(str(properties.get("title") or properties.get("name") or "")),
        segments=segments,
        kind=_kind(properties.get("class"), segments),
        height_reference="sea level",
    )


def _segment(positions: list[list[object]]) -> Floats:
    """Return a line's fixes. A time of 0, or a height of 0 throughout, is not known.

    CalTopo's times are milliseconds since 1970, and some other programs' are seconds.
    """
    segment = to_fixes(positions)
    if not segment[:, HEIGHT].any():
        segment[:, HEIGHT] = np.nan
    times = np.where(segment[:, TIME] > 0, segment[:, TIME], np.nan)
    segment[:, TIME] = np.where((times > 1e9) & (times < 4e9), times, times / 1000)
    return segment


def _features(document: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the features of a collection, of a single feature or of a bare geometry."""
    if "features" in document:
        return list(document["features"])
    return [document if "geometry" in document else {"geometry": document}]


def _lines(geometry: dict[str, Any]) -> Iterator[list[list[object]]]:
    if geometry.get("type") == "LineString":
        yield geometry["coordinates"]
    elif geometry.get("type") == "MultiLineString":
        yield from geometry["coordinates"]
    for member in geometry.get("geometries", ()):
        yield from _lines(member)
