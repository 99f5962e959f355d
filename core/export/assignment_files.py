"""Write a GPX file for each assignment, which a hand receiver or a phone shows: its outline, and the way there."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import shapely

from ..files.markup import escaped
from ..files.staging import Staging
from ..files.vectors.line_markup import gpx_points, write_gpx
from ..flight.assignment import Assignment
from ..geo.arrays import simple_parts
from ..geo.projection import WGS84, reproject_geometry
from ..logs.gpx import TO_WALK, WAY_IN
from ..values.clock_times import describe_moment
from .mission_files import file_labels


def gpx_names(assignments: Sequence[Assignment], prefix: str = "") -> list[str]:
    """Return the name of each assignment's file, such as "team-Alpha-assignment-1.gpx"."""
    labels = file_labels(list(dict.fromkeys(each.name for each in assignments)))
    return [f"{prefix}team-{labels[each.name]}-assignment-{each.sortie}.gpx" for each in assignments]


def stage_gpx(assignment: Assignment, file: Path, staging: Staging) -> None:
    """Stage a file with a waypoint at the drop-off, and a track for each line. Receivers cut long routes short.

    The tracks have no times, and their kind keeps them from being taken for a record of what was walked.
    """
    title = f"{assignment.name} {assignment.sortie}"
    lines = {title + TO_WALK: assignment.route} if assignment.route is not None else _outlines(assignment.ground, title)
    if len(way := assignment.approach.xy) > 2:
        lines[title + WAY_IN] = shapely.linestrings(way).simplify(assignment.footing.grid.cell_m / 2)
    place = assignment.drop_off
    elements = [
        f'<wpt lat="{place.lat:.7f}" lon="{place.lon:.7f}"><name>{escaped(title)}: start</name>'
        f"<desc>{escaped(_description(assignment))}</desc></wpt>\n"
    ]
    for name, line in lines.items():
        points = gpx_points("trkpt", reproject_geometry(line, assignment.crs, WGS84))
        elements.append(
            f"<trk>\n<name>{escaped(name)}</name>\n<extensions><ogr:kind>assignment</ogr:kind></extensions>\n"
            f"<trkseg>\n{points}</trkseg>\n</trk>\n"
        )
    write_gpx(elements, staging.path_for(file))


def _outlines(ground: shapely.Geometry, title: str) -> dict[str, shapely.Geometry]:
    """Return each ring of an area by a name, which tells those that are to be kept out of."""
    polygons = [each for each in simple_parts(np.array([ground]))[0] if each.area]
    rims = {
        title + (f": part {number}" if number > 1 else ""): each.exterior for number, each in enumerate(polygons, 1)
    }
    holes = [ring for each in polygons for ring in each.interiors]
    return rims | {f"{title}: leave out {number}": ring for number, ring in enumerate(holes, start=1)}


def _description(assignment: Assignment) -> str:
    team = assignment.resource
    facts = {
        "Call sign": team.call_sign,
        "Radio channel": team.radio_channel,
        "Back at the road": f"after {assignment.hours:g} h"
        if assignment.end is None
        else describe_moment(assignment.end),
    }
    return ". ".join(f"{title}: {fact}" for title, fact in facts.items() if fact)
