"""GeoJSON as CalTopo writes it. GDAL would drop the fourth value of a position, which is its time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...flight.recordings import Recording
from ...values.feedback import Feedback
from .fields import fixes, seconds

_RECORDED = ("AppTrack", "LiveTrack")


def is_caltopo(document: dict[str, Any]) -> bool:
    return any({"class", "title"} <= set(feature.get("properties") or ()) for feature in _features(document))


def read_geojson(document: dict[str, Any], feedback: Feedback) -> list[Recording]:
    recordings, others = [], 0
    for feature in _features(document):
        properties = feature.get("properties") or {}
        segments = [fixes(line) for line in _lines(feature.get("geometry") or {})]
        others += not segments
        listed = properties.get("coordTimes") or (properties.get("coordinateProperties") or {}).get("times") or []
        for segment in segments:
            # CalTopo writes 0 for a height or a time that it does not know.
            segment[:, 2] *= 1 if segment[:, 2].any() else np.nan
            segment[:, 3] = np.where(segment[:, 3] > 0, segment[:, 3] / 1000, np.nan)
            if len(segments) == 1 and len(listed) == len(segment) > 0:
                segment[:, 3] = seconds([str(time) for time in listed])
        is_track = properties.get("class") in _RECORDED or any(np.isfinite(each[:, 3]).any() for each in segments)
        name = str(properties.get("title") or properties.get("name") or "")
        if segments:
            recordings.append(
                Recording(
                    name=name, segments=segments, kind="track" if is_track else "line", height_reference="sea level"
                )
            )
    if others:
        feedback.info(f"Left out {others:,} markers, areas and folders.")
    return recordings


def _features(document: dict[str, Any]) -> list[dict[str, Any]]:
    return list(document.get("features", [document if "geometry" in document else {"geometry": document}]))


def _lines(geometry: dict[str, Any]) -> Iterator[list[list[object]]]:
    if geometry.get("type") == "LineString":
        yield geometry["coordinates"]
    elif geometry.get("type") == "MultiLineString":
        yield from geometry["coordinates"]
    for member in geometry.get("geometries", ()):
        yield from _lines(member)
