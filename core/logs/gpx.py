"""In GPX, a route is read as a plan and a track as recorded, unless its extensions hold the fields of a path layer."""

from __future__ import annotations

from collections.abc import Sequence

from ..files.markup import Node
from ..geo.arrays import Floats
from .dates import utc_seconds
from .recordings import HEIGHT, TIME, Recording, number_or_nan, to_fixes

WAY_IN = ": way in, estimated"
TO_WALK = ": route to walk"
"""The names of an assignment's lines end in these, which tell them from tracks after a receiver has saved them."""


def read_gpx(root: Node) -> list[Recording]:
    """Return a recording for each route and each track that has points."""
    recordings = []
    for route in root.every("rte"):
        # Garmin's programs keep the way to the next point of a route inside each point.
        if points := [each for point in route.own("rtept") for each in (point, *point.every("rpt"))]:
            recordings.append(_recording(route, [_positions(points)], "plan"))
    for track in root.every("trk"):
        if segments := [_timed(points) for segment in track.own("trkseg") if (points := segment.own("trkpt"))]:
            recordings.append(_recording(track, segments, "track"))
    return recordings


def _recording(element: Node, segments: Sequence[Floats], kind: str) -> Recording:
    record = {
        field.name: field.text.strip() for extensions in element.own("extensions") for field in extensions.children
    }
    name = element.own_value("name")
    if record.get("kind") == "assignment" or name.endswith((WAY_IN, TO_WALK)):
        kind = "assignment"
    return Recording(name=name, segments=segments, kind=kind, height_reference="sea level", record=record)


def _positions(points: Sequence[Node]) -> Floats:
    rows = ((point.attributes.get("lon"), point.attributes.get("lat"), point.own_value("ele")) for point in points)
    return to_fixes([number_or_nan(text) for text in row] for row in rows)


def _timed(points: Sequence[Node]) -> Floats:
    """Return the fixes of a track's points with their times. A point that is marked as having no fix gets 0, 0."""
    segment = _positions(points)
    segment[[point.own_value("fix") == "none" for point in points], :HEIGHT] = 0
    times = [point.own_value("time") for point in points]
    if any(times):
        segment[:, TIME] = utc_seconds(times)
    return segment
