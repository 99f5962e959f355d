"""KML is read here, because GDAL reads neither the times of a gx:Track nor, without libkml, ExtendedData."""

from __future__ import annotations

import re

import numpy as np

from ..files.markup import Node
from ..geo.arrays import Floats
from ..values.errors import InputError
from ..values.feedback import Feedback
from .dates import utc_seconds
from .recordings import HEIGHT, TIME, Recording, timed_by_points, to_fixes

_REFERENCES = {"absolute": "sea level", "relativeToGround": "ground"}


def read_kml(root: Node, feedback: Feedback) -> list[Recording]:
    """Return a recording for each placemark that has lines."""
    placemarks = [root] if root.name == "Placemark" else list(root.every("Placemark"))
    recordings = [recording for recording in map(_recording, placemarks) if recording.segments]
    if others := len(placemarks) - len(recordings):
        feedback.info(f"Left out {others:,} placemarks that are not lines.")
    points = [each for each in placemarks if any(each.every("Point")) and each.value("when")]
    if not points or not any(recording.kind == "line" for recording in recordings):
        return recordings
    stamped = to_fixes(point.value("coordinates").split(",")[:2] for point in points)
    stamped[:, TIME] = utc_seconds([point.value("when") for point in points])
    return [timed_by_points(recording, stamped) for recording in recordings]


def coordinates(node: Node) -> Floats:
    """Return the fixes of the first <coordinates> in `node`."""
    text = re.sub(r",\s+(?=\S)", ",", node.value("coordinates"))
    points = [point.rstrip(",").split(",") for point in text.split()]
    if odd := [point for point in points if len(point) not in (2, 3)]:
        raise InputError(f"“{','.join(odd[0])[:60]}” is not longitude,latitude,height with decimal points")
    return to_fixes(points)


def _recording(placemark: Node) -> Recording:
    # Programs that write a track often draw it as a line as well.
    tracks = [_track(track) for track in placemark.every("Track")]
    segments = tracks or [coordinates(line) for line in placemark.every("LineString")]
    reference = _REFERENCES.get(placemark.value("altitudeMode"), "unknown")
    for segment in segments:
        if reference == "unknown" and not segment[:, HEIGHT].any():
            segment[:, HEIGHT] = np.nan
    return Recording(
        name=placemark.value("name"),
        segments=segments,
        kind="track" if tracks else "line",
        height_reference=reference,
        record=_extended_data(placemark),
    )


def _extended_data(placemark: Node) -> dict[str, str]:
    """Return the placemark's fields, with a schema or without."""
    typed = {node.attributes.get("name", ""): node.text.strip() for node in placemark.every("SimpleData")}
    untyped = {node.attributes.get("name", ""): node.value("value") for node in placemark.every("Data")}
    return untyped | typed


def _track(track: Node) -> Floats:
    """Return the fixes of a gx:Track, with its times if it has any."""
    segment = to_fixes(node.text.split()[:3] for node in track.every("coord"))
    times = [node.text for node in track.every("when")]
    if not times:
        return segment
    if len(times) != len(segment):
        raise InputError(f"a track has {len(times):,} times for {len(segment):,} positions")
    segment[:, TIME] = utc_seconds(times)
    return segment
