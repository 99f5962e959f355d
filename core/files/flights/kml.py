"""KML. GDAL writes it, but does not read the times of a gx:Track."""

from __future__ import annotations

import re
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely

from ...flight.recordings import Recording
from ...flight.waypoints import MissionFile
from ...geo.arrays import Floats
from ...geo.projection import WGS84
from ...values.errors import InputError
from ...values.feedback import Feedback
from ..vectors.vector import write_with_gdal
from .fields import fixes, seconds
from .markup import Node

_REFERENCES = {"absolute": "sea level", "relativeToGround": "ground"}


def read_kml(root: Node, feedback: Feedback) -> list[Recording]:
    """A recording per placemark that has lines."""
    recordings, others = [], 0
    for placemark in root.every("Placemark"):
        # Programs that write a track often draw it as a line as well.
        tracks = list(placemark.every("Track"))
        segments = [_track(track) for track in tracks] or [coordinates(line) for line in placemark.every("LineString")]
        others += not segments
        reference = _REFERENCES.get(placemark.value("altitudeMode"), "unknown")
        for segment in segments:
            if reference == "unknown" and not segment[:, 2].any():
                segment[:, 2] = np.nan
        if segments:
            recordings.append(
                Recording(
                    name=placemark.value("name"),
                    segments=segments,
                    kind="track" if tracks else "line",
                    height_reference=reference,
                )
            )
    if others:
        feedback.info(f"Left out {others:,} placemarks that are not lines.")
    return recordings


def coordinates(node: Node) -> Floats:
    points = [point.rstrip(",").split(",") for point in re.sub(r",\s+(?=\S)", ",", node.value("coordinates")).split()]
    if odd := [point for point in points if len(point) not in (2, 3)]:
        raise InputError(f"“{','.join(odd[0])[:60]}” is not longitude,latitude,height with decimal points")
    return fixes(points)


def _track(track: Node) -> Floats:
    segment, times = (
        fixes(node.text.split()[:3] for node in track.every("coord")),
        [node.text for node in track.every("when")],
    )
    if times and len(times) != len(segment):
        raise InputError(f"a track has {len(times):,} times for {len(segment):,} positions")
    segment[:, 3] = seconds(times) if times else np.nan
    return segment


def write_kml(mission: MissionFile, path: Path) -> None:
    """KML has no height above take-off, so without a terrain the heights stand above the ground."""
    line = shapely.linestrings(mission.waypoints + np.array([0, 0, mission.home_m or 0]))
    mode = "relativeToGround" if mission.home_m is None else "absolute"
    frame = gpd.GeoDataFrame({"Name": [mission.name]}, geometry=[line], crs=WGS84)
    write_with_gdal(frame, path, layer="mission", driver="KML", dataset_options={"AltitudeMode": mode})
