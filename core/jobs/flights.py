"""These jobs read what was flown, and complete it with what the user states."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import geopandas as gpd

from ..flight.layers.stated import with_stated
from ..flight.layers.walked_tracks import as_walked
from ..flight.mission import Mission
from ..flight.resource import team_of
from ..geo.shapes import Polygons
from ..values.errors import blaming
from ..values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback
from ..values.parameters.team import Place
from ..values.vocabulary import DEFAULT_MAX_SPEED_MPS
from .arguments import Files, Layer, Lines, lines_of, named_path, polygons_of
from .missions import mission_of
from .named_files import import_flights, read_paths
from .sorties import with_own_sorties


def read_flights(
    files: Files,
    *,
    utc_offset_h: float | None = None,
    date_order: str | None = None,
    keep_from: str | None = None,
    keep_until: str | None = None,
    keep_within: Polygons | Files = None,
    launch: Place | None = None,
    plan: Lines | None = None,
    gimbal_pitch_deg: float | None = None,
    level_ground: bool = False,
    team: Sequence[Mapping[str, Any]] | Layer | None = None,
    max_speed_mps: float = DEFAULT_MAX_SPEED_MPS,
    clean: bool = True,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> gpd.GeoDataFrame:
    """Read what was flown, with its times, heights and camera angles.

    Args:
        files: Logs, mission files, photos and folders of photos. Give those of one search together.
        utc_offset_h: The hours that local clocks are ahead of UTC, in the logs and in the two times below.
        date_order: "day-first" or "month-first", for logs whose dates could be either.
        keep_from: Minutes into each log ("5"), a time of day ("15:20") or a date and time ("2025-06-14 15:20").
        keep_until: Likewise.
        keep_within: Polygons, as frames or files. What lies outside them is left out.
        launch: Where the flights took off, which their heights count from, as text or as (latitude, longitude).
        plan: The paths that were planned. A log gets the `drone` and the `sortie` of the one that it follows, and
            its camera and its take-off point if it records none.
        gimbal_pitch_deg: For files that record none, in degrees: 0 is the horizon, and -90 straight down.
        level_ground: Whether the ground is as high as the take-off point, for a scenario without elevation.
        team: A team table, or its rows. A track that has the name or the call sign of a team on foot or a dog, in its
            own name or its file's, records that team and its sweep width.
        max_speed_mps: A faster leg of a track is a jump, in metres a second.
        clean: Whether jumps and holes are left out.
        feedback: Is told what was read, left out and trimmed.

    Returns:
        Paths in longitude and latitude, for `score_paths` and `update_scenario`: a row for each track or route.

    Example:
        >>> with open("log.csv", "w") as file:
        ...     print("time,latitude,longitude", "0,47.11,9.58", "10,47.111,9.58", sep="\\n", file=file)
        >>> read_flights("log.csv")["length_km"].round(2).tolist()
        [0.11]
    """
    listed = [files] if isinstance(files, str | PathLike) else files
    with blaming("files"):
        paths = import_flights(
            [named_path(file) for file in listed],
            feedback,
            max_speed_mps,
            clean,
            utc_offset_h=utc_offset_h,
            date_order=date_order,
            keep_from=keep_from,
            keep_until=keep_until,
            keep_within=polygons_of(keep_within, "keep_within", feedback),
        )
    if team is not None:
        paths = as_walked(paths, team_of(mission_of({"team": team}, feedback)))
    return flown_paths(
        paths, launch=launch, plan=plan, gimbal_pitch_deg=gimbal_pitch_deg, level_ground=level_ground, feedback=feedback
    )


def flown_paths(
    paths: gpd.GeoDataFrame | Sequence[str],
    *,
    launch: Place | None = None,
    plan: Lines | None = None,
    gimbal_pitch_deg: float | None = None,
    level_ground: bool = False,
    keep_within: Polygons | Files = None,
    mission: Mission | None = None,
    feedback: Feedback,
    **reading: Any,
) -> gpd.GeoDataFrame:
    """Return a layer, or files of lines, logs and missions, with what the user states of those flights.

    The keywords are those of `read_flights`. `reading` has the ones that set the logs' clocks and trim them by time.
    In several files, the drones of the `mission`'s team keep their names.
    """
    if not isinstance(paths, gpd.GeoDataFrame):
        reading["keep_within"] = polygons_of(keep_within, "keep_within", feedback)
        paths = read_paths(paths, feedback, reading, mission=mission)
    planned = None if plan is None else lines_of(plan, None, SILENT, "plan")
    paths = with_stated(
        paths, feedback, launch=launch, plan=planned, gimbal_pitch_deg=gimbal_pitch_deg, level_ground=level_ground
    )
    return paths if planned is None else with_own_sorties(paths, planned, feedback=feedback)


def describe_flights(paths: gpd.GeoDataFrame) -> str:
    """Return a line for a log with the number and the length of the paths that were read."""
    return f"{len(paths):,} {'path' if len(paths) == 1 else 'paths'}, {paths['length_km'].sum():,.2f} km"
