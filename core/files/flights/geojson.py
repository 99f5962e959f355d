"""GeoJSON as CalTopo writes it. GDAL would drop the fourth value of a position, which is its time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...flight.recordings import HEIGHT, TIME, Recording
from ...geo.arrays import Floats
from ...values.feedback import Feedback
from .fields import fixes, seconds

_RECORDED = ("AppTrack", "LiveTrack")


def is_caltopo(document: dict[str, Any]) -> bool:
    return any({"class", "title"} <= set(feature.get("properties") or ()) for feature in _features(document))


def read_geojson(document: dict[str, Any], feedback: Feedback) -> list[Recording]:
    """A recording for each feature that has lines."""
    features = _features(document)
    recordings = [recording for recording in map(_recording, features) if recording.segments]
    if others := len(features) - len(recordings):
        feedback.info(f"Left out {others:,} markers, areas and folders.")
    return recordings


def _recording(feature: dict[str, Any]) -> Recording:
    properties = feature.get("properties") or {}
    segments = [_segment(line) for line in _lines(feature.get("geometry") or {})]
    listed_times = properties.get("coordTimes") or (properties.get("coordinateProperties") or {}).get("times")
    if listed_times and len(segments) == 1 and len(listed_times) == len(segments[0]):
        segments[0][:, TIME] = seconds([str(time) for time in listed_times])
    is_timed = any(np.isfinite(segment[:, TIME]).any() for segment in segments)
    return Recording(
        name=str(properties.get("title") or properties.get("name") or ""),
        segments=segments,
        kind="track" if is_timed or properties.get("class") in _RECORDED else "line",
        height_reference="sea level",
    )


def _segment(positions: list[list[object]]) -> Floats:
    """CalTopo's times are milliseconds. It writes 0 for a height or a time that it does not know."""
    segment = fixes(positions)
    if not segment[:, HEIGHT].any():
        segment[:, HEIGHT] = np.nan
    segment[:, TIME] = np.where(segment[:, TIME] > 0, segment[:, TIME] / 1000, np.nan)
    return segment


def _features(document: dict[str, Any]) -> list[dict[str, Any]]:
    """Of a collection, a single feature or a bare geometry."""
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
