"""These jobs write a plan as mission files, and read what was flown."""

from __future__ import annotations

from os import PathLike
from pathlib import Path

import geopandas as gpd

from ..export.settings import ExportSettings
from ..files.staging import staged
from ..flight.layers.stated import with_stated
from ..flight.mission import Mission
from ..geo.shapes import Polygons
from ..probability.scenario import Scenario
from ..values.errors import blaming
from ..values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback
from ..values.parameters.mission import mission_parameters
from ..values.parameters.team import Place
from ..values.vocabulary import DEFAULT_MAX_SPEED_MPS
from .arguments import File, Files, Lines, lines_of, mission_or_default, named_path, polygons_of, scenario_of
from .exporting import Export, Exported, export_missions
from .importing import import_flights


class MissionFiles(list[Path]):
    """The files that `export_mission` wrote, as a list, with what their pilots must know."""

    def __init__(self, folder: Path, exported: Exported) -> None:
        self.sorties = [briefing for briefing in exported.briefings if briefing.files]
        self.notes = exported.notes
        self.violations = exported.violations
        super().__init__(folder / name for briefing in self.sorties for name in briefing.files)

    def __repr__(self) -> str:
        return f"MissionFiles({super().__repr__()}, sorties={self.sorties!r})"


def export_mission(
    paths: Lines,
    folder: File,
    format: str,
    mission: Mission | None = None,
    *,
    scenario: Scenario | None = None,
    no_fly: Polygons | Files = None,
    elevation: File | None = None,
    elevation_unit: str | None = None,
    elevation_crs: str | None = None,
    level_ground: bool = False,
    launch_height_m: float | None = None,
    recording: str = "video",
    photo_overlap: float = 0.6,
    lost_link: str | None = None,
    payload: str | None = None,
    dji_model: str | None = None,
    tolerance_m: float = 2,
    height_tolerance_m: float = 5,
    max_waypoints: int | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> MissionFiles:
    """Write a mission file for each sortie, and notes for the pilots. Review each file in the flight app.

    A plan that is not safe to fly is refused with an `InputError`, except as GPX or KML, which are for looking at.

    Args:
        paths: As for `score_paths`. Bare lines need their `scenario`.
        folder: It is made if need be.
        format: "wpml" for DJI Pilot 2, "djifly", "litchi", "plan" for QGroundControl, "waypoints" for Mission
            Planner, "gpx" or "kml".
        mission: The values given in it, such as a launch point or a ceiling, overrule those that the paths record.
        scenario: For its elevation.
        no_fly: Polygons that the files must keep out of, besides those that the paths were planned around.
        elevation: A raster of the ground's heights, in place of the scenario's or the plan's own.
        elevation_unit: "m" or "ft", for a raster or a scenario's elevation whose unit is not known.
        elevation_crs: The coordinate system of a raster that names none, such as "EPSG:2056".
        level_ground: Your word that the ground is level. Without it, files for an aircraft need elevation.
        launch_height_m: The launch point's height above sea level, where the elevation has trees or a roof there.
        recording: "video", "photos" or "none".
        photo_overlap: The share of the footprint's length that each photo has in common with the last.
        lost_link: For DJI's formats: "return", "hover", "land" or "continue".
        payload: The camera of an M300 or M350, for the format wpml, in place of that of the plan's camera.
        dji_model: Which model an aircraft of your own is, for the format wpml.
        tolerance_m: How far the thinned path may lie from the plan, in metres.
        height_tolerance_m: How far the height above the ground may stray from the altitude, in metres.
        max_waypoints: The most in one file, in place of the format's limit.
        feedback: Where messages and progress go.

    Returns:
        The mission files, as a list of paths. Its `sorties` each have a `drone`, `sortie`, `launch` point,
        `launch_height_m` above the sea, `start_min`, `flight_min`, `return_height_m`, `height_limit_m` and `files`.
        Its `notes` is the path of the text file that tells the pilots the same, and its `violations` are those of a
        GPX or KML file.

    Example:
        >>> paths = plan_paths(load_scenario("steg"), "square", Mission(drones=1, aircraft="M3T", battery_min=10))
        >>> files = export_mission(paths, "missions", "wpml", level_ground=True)
        >>> [file.name for file in files], files.notes.name
        (['drone-1-sortie-1.kmz'], 'pilot-notes-kmz.txt')
        >>> print(files.sorties[0].launch)
        47.11000° N, 9.58000° E
    """
    mission = mission_or_default(mission)
    settings = ExportSettings(
        format=format,
        level_ground=level_ground,
        launch_height_m=launch_height_m,
        recording=recording,
        photo_overlap=photo_overlap,
        lost_link=lost_link,
        payload=payload,
        dji_model=dji_model,
        tolerance_m=tolerance_m,
        height_tolerance_m=height_tolerance_m,
        max_waypoints=max_waypoints,
    )
    values = {each.key: getattr(mission, each.key) for each in mission_parameters("export")}
    export = Export(
        paths=lines_of(paths, None if scenario is None else scenario_of(scenario).crs, feedback),
        settings=settings,
        given={key: value for key, value in values.items() if value is not None},
        no_fly=polygons_of(no_fly, "no_fly", feedback),
        elevation=None if elevation is None else str(named_path(elevation)),
        elevation_unit=elevation_unit,
        elevation_crs=elevation_crs,
        scenario=scenario,
    )
    target = named_path(folder)
    with blaming("folder"), staged() as staging:
        exported = export_missions(export, target, staging, feedback)
    return MissionFiles(target, exported)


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
        plan: The paths that were planned. A flight that records no take-off point gets that of the one it follows.
        gimbal_pitch_deg: For files that record none, in degrees: 0 is the horizon, and -90 straight down.
        level_ground: Whether the ground is as high as the take-off point, for a scenario without elevation.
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
    planned = None if plan is None else lines_of(plan, None, SILENT, "plan")
    return with_stated(
        paths, feedback, launch=launch, plan=planned, gimbal_pitch_deg=gimbal_pitch_deg, level_ground=level_ground
    )
