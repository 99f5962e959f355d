"""This job writes a mission file for each sortie of a plan. No file that an aircraft could fly breaks a rule."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import shapely

from ..export.dji_models import usual_format
from ..export.fitted_plan import FittedPlan, fit_plan
from ..export.ground import NEAR_ROUTES_M, GroundSource, ground_flown, level_ground
from ..export.lines import Line, lines_to_export, plan_to_export, with_wanted
from ..export.mission_files import MissionFile, mission_files, sortie_names
from ..export.pilot_notes import notes_file, pilot_notes, report_export, report_written
from ..export.settings import ExportSettings
from ..export.thinning_scores import log_scores
from ..export.writers import stage_files
from ..flight.conflicts import conflicts_of
from ..flight.layers.searched_areas import without_areas
from ..flight.mission import Mission
from ..flight.plan import Plan, lines_of
from ..flight.returning import Briefing, ReturnHeights, briefings_of, returns_of
from ..flight.violations import Violation, concerning, refuse, warn_of
from ..geo.projection import to_position
from ..geo.shapes import Polygons
from ..landscape.hazards import Hazards
from ..landscape.landscape import Landscape
from ..landscape.lost_hazards import still_lost
from ..probability.scenario import Scenario
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback
from ..values.sortie_states import TASKED
from .arguments import File, Files, Lines, mission_or_default, named_path, paths_of, polygons_of, scenario_of
from .hazards import GivenHazards, HazardSources, known_hazards
from .outputs import Staging, staged_outputs

_GIVE_HAZARDS = (
    "Give an OpenStreetMap file or a layer of hazards that covers the routes, or a scenario that has them. If you have "
    "made sure that there are no others, say none (in a dialog: No other hazards)."
)
_UNMAPPED = "Wires and masts that nobody mapped are not known. Look for them before you fly."


@dataclass(frozen=True, kw_only=True)
class Export:
    """An export is a plan or a path layer, with all that decides its files.

    The paths' own settings, or else the defaults, count where the `mission` gives none. The `prefix` stands before
    each file's name. With `only`, just these sorties get files, by drone and number. The `teammates` are drones that
    get theirs from another export, by the settings given here, so that all exports of a team have one schedule.
    """

    paths: Plan | gpd.GeoDataFrame
    settings: ExportSettings
    mission: Mission = field(default_factory=Mission)
    no_fly: Polygons = None
    hazards: HazardSources = field(default_factory=HazardSources)
    elevation: tuple[str, ...] = ()
    elevation_unit: str | None = None
    elevation_crs: str | None = None
    scenario: Scenario | None = None
    prefix: str = ""
    only: Collection[tuple[str, int]] | None = None
    teammates: Mapping[str, ExportSettings] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True, eq=False)
class Exported:
    """An export results in `files`, and in the `plan` as they fly it, with `returns` and `briefings` for its flights.

    All flights keep their order, also those that get no file. `notes` is the text file for the pilots, if there are
    any. Only GPX and KML files can have `violations`.
    """

    files: list[MissionFile]
    plan: Plan
    returns: list[ReturnHeights]
    briefings: list[Briefing]
    notes: Path | None
    violations: list[Violation]
    conflicts: gpd.GeoDataFrame


class MissionFiles(list[Path]):
    """This list has the files that `export_mission` wrote, and tells what their pilots must know.

    A front end finds the rest in `exported`.
    """

    def __init__(self, folder: Path, exported: Exported) -> None:
        self.exported = exported
        self.sorties = [briefing for briefing in exported.briefings if briefing.files]
        self.notes = exported.notes
        self.violations = exported.violations
        super().__init__(folder / name for briefing in self.sorties for name in briefing.files)

    def describe(self) -> str:
        """Return a line for a log with the number of files and of their waypoints."""
        waypoints = sum(len(file.waypoints) for file in self.exported.files)
        return f"{len(self):,} mission {'file' if len(self) == 1 else 'files'}, with {waypoints:,} waypoints"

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
    hazards: GivenHazards | None = None,
    elevation: Files | None = None,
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
    prefix: str = "",
    staging: Staging | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> MissionFiles:
    """Write a mission file for each sortie, and notes for the pilots. Review each file in the flight app.

    A plan that is not safe to fly is refused with an `InputError`, except as GPX or KML, which are for looking at.
    A sortie that is under way or over gets no file.

    Args:
        paths: As for `score_paths`. Bare lines need their `scenario`.
        folder: It is made if need be.
        format: "wpml" for DJI Pilot 2, "djifly", "litchi", "plan" for QGroundControl, "waypoints" for Mission
            Planner, "gpx" or "kml".
        mission: The values given in it, such as a launch point or the wind, overrule those that the paths record.
            The rows of its team go to the drones of their names.
        scenario: For its elevation and its hazards.
        no_fly: Polygons that the files must keep out of, besides those that the paths were planned around.
        hazards: A file or a frame of points and lines with a `height`, an OpenStreetMap file, or a list of those.
            They join those of the scenario and of the plan. Where none of these tells the hazards, files for an
            aircraft need "none": your word that there are no others. It drops none that are known.
        elevation: A raster of the ground's heights, or several tiles, in place of the scenario's or the plan's own.
        elevation_unit: "m" or "ft", for a raster or a scenario's elevation whose unit is not known.
        elevation_crs: The coordinate system of a raster that names none, such as "EPSG:2056".
        level_ground: Your word that the ground is level. Without it, files for an aircraft need elevation.
        launch_height_m: The launch point's height above sea level, where the elevation has trees or a roof there.
            With `level_ground`, it is the ground's, whose thin air then counts for the battery.
        recording: "video", "photos" or "none". DJI Fly cannot take photos by interval.
        photo_overlap: The share of the footprint's length that each photo has in common with the last.
        lost_link: For DJI's formats: "return", "hover", "land" or "continue".
        payload: The camera of an M300 or M350, for the format wpml, in place of that of the plan's camera.
        dji_model: Which model an aircraft of your own is, for the format wpml.
        tolerance_m: How far the thinned path may lie from the plan, in metres.
        height_tolerance_m: How far the height above the ground may stray from the altitude, in metres.
        max_waypoints: The most in one file, in place of the format's limit.
        prefix: Letters to put before each file's name, so that a controller's earlier files are told apart.
        staging: A front end's own staging, in which the files wait for its other outputs.
        feedback: Where messages and progress go.

    Returns:
        The mission files, as a list of paths. Its `sorties` each have a `drone`, `sortie`, `launch` point,
        `launch_height_m` above the sea, `start_min`, `flight_min`, `battery_left` as a share at landing,
        `return_height_m`, `height_limit_m` and `files`. Its `notes` is the path of the text file that tells the pilots
        the same, and its `violations` are those of a GPX or KML file.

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
    if not re.fullmatch(r"[\w-]*", prefix):
        raise InputError(f"“{prefix}” cannot start a file's name. Use letters, digits and hyphens.", "prefix")
    rasters = [elevation] if isinstance(elevation, str | PathLike) else elevation or ()
    export = Export(
        paths=without_areas(
            paths_of(paths, None if scenario is None else scenario_of(scenario).crs, mission, feedback)
        ),
        settings=settings,
        mission=mission,
        no_fly=polygons_of(no_fly, "no_fly", feedback),
        hazards=HazardSources.given(hazards),
        elevation=tuple(str(named_path(each)) for each in rasters),
        elevation_unit=elevation_unit,
        elevation_crs=elevation_crs,
        scenario=scenario,
        prefix=prefix,
    )
    target = named_path(folder)
    with staged_outputs("folder", staging=staging) as staging:
        return MissionFiles(target, export_missions(export, target, staging, feedback))


def export_missions(export: Export, folder: Path, staging: Staging, feedback: Feedback) -> Exported:
    """Stage the files, each named after its `MissionFile`, and the notes for the pilots."""
    feedback = feedback.without_repeats()
    fitted, lines, names, level, hazards, flown, unknown = _fitting(export, feedback)
    plan, landscape, settings = fitted.plan, fitted.landscape, fitted.settings
    if export.no_fly is not None:
        feedback.info(plan.all_zones.summary(plan.drones, plan.starts, landscape.terrain, lines_of(plan.flights)))

    cautions: list[str] = []
    returns = fitted.returns(feedback.recording(cautions))
    conflicts = conflicts_of(fitted.in_the_air, landscape, feedback.part(0.6, 0.7))
    sorties = zip(lines, plan.drones, plan.sortie_numbers, strict=True)
    wanted = {(drone.name, number) for line, drone, number in sorties if line.is_wanted}
    violations = concerning(fitted.violations(returns, conflicts), wanted, conflicts)
    if settings.limits.is_for_aircraft:
        refuse(violations)
        if unknown is not None:
            raise InputError(f"{unknown} {_GIVE_HAZARDS}", "hazards")
    warn_of(violations, feedback)

    by_sortie = mission_files(fitted, names, returns)
    files = [file for own in by_sortie for file in own]
    briefings = [
        replace(briefing, files=tuple(file.name + settings.limits.extension for file in own))
        for briefing, own in zip(fitted.briefings(returns), by_sortie, strict=True)
    ]
    advice = report_export(fitted, files, briefings, returns, cautions, feedback)
    if fitted.in_the_air.has_aircraft:
        advice.append(_advice_on(hazards, flown, unknown))
        feedback.info(advice[-1])
    log_scores(lines, plan, level, export.scenario, feedback.part(0.7, 0.9))

    stage_files(files, settings, folder, export.prefix, staging, feedback.part(0.9, 1))
    report_written(settings, feedback)
    notes = None
    if plan.has_aircraft and not all(file.is_on_foot for file in files):
        notes = notes_file(folder, export.prefix, settings.limits.extension)
        staging.path_for(notes).write_text(pilot_notes(plan, briefings, violations, cautions, advice), encoding="utf-8")
        feedback.info(f"Give the pilots {notes.name}, which has the take-off points and times, and the heights to set.")
    return Exported(
        files=files,
        plan=plan,
        returns=returns,
        briefings=briefings,
        notes=notes,
        violations=violations,
        conflicts=conflicts,
    )


def exported_return_heights_m(plan: Plan, scenario: Scenario) -> list[float]:
    """Return the return height of each flight, as an export in each aircraft's own format gives it by default."""
    flights = tuple(each if each.return_height_m else each.with_state(TASKED) for each in plan.flights)
    formats = {each.name: ExportSettings(format=usual_format(each.aircraft)) for each in plan.drones}
    waiting = replace(plan, flights=flights)
    export = Export(paths=waiting, settings=ExportSettings(format="gpx"), scenario=scenario, teammates=formats)
    try:
        returns = _fitting(export, SILENT).fitted.returns(SILENT)
    except InputError:  # the pilots then had their heights from the sheets alone
        returns = returns_of(plan, scenario.landscape.with_voids_bridged(), SILENT)
    return [each.return_height_m for each in briefings_of(plan, returns)]


class _Fitting(NamedTuple):
    """A plan is `fitted` from these `lines`, among the `hazards` of the ground `flown`, of which some are `unknown`."""

    fitted: FittedPlan
    lines: list[Line]
    names: Sequence[str]
    level: Landscape
    hazards: Hazards | None
    flown: shapely.Geometry
    unknown: str | None


def _fitting(export: Export, feedback: Feedback) -> _Fitting:
    """Return the export's plan as its files will fly it."""
    source = GroundSource(
        scenario=export.scenario, rasters=export.elevation, unit=export.elevation_unit, crs=export.elevation_crs
    )
    with blaming("paths"):
        level = level_ground(export.paths, source)
        planned = plan_to_export(export.paths, export.mission, export.no_fly, level, export.settings, feedback)
        lines = lines_to_export(planned, export.paths, export.mission, export.settings, export.teammates, feedback)
        lines = with_wanted(lines, planned, export.only, feedback)
    names = sortie_names(planned, export.prefix)
    flown = ground_flown([line for line in lines if not line.flight.resource.is_on_foot] or lines)
    hazards, unknown = _hazards(export, planned, lines, flown, feedback)
    planned = replace(planned, hazards=() if hazards is None else (hazards.cut_to(flown.buffer(NEAR_ROUTES_M)).text,))
    fitted = fit_plan(
        planned, lines, names, replace(level, hazards=hazards), source, export.settings, feedback.part(0, 0.6)
    )
    return _Fitting(fitted, lines, names, level, hazards, flown, unknown)


def _hazards(
    export: Export, plan: Plan, lines: Sequence[Line], flown: shapely.Geometry, feedback: Feedback
) -> tuple[Hazards | None, str | None]:
    """Return the hazards of the plan, the scenario and the user, and a sentence if there may be others on `flown`."""
    known, lost = known_hazards(plan, export.scenario, plan.crs)
    given = export.hazards
    hazards = given.added_to(known, ground_flown(lines), plan.crs, feedback)
    if lost and (lacking := still_lost(lost, hazards, given.tables(plan.crs))):
        if export.settings.limits.is_for_aircraft:
            raise InputError(
                f"The paths were planned around hazards that their file does not hold, and {lacking} are lacking. "
                "Give their scenario and any hazards that the plan was given, or plan again into a GeoPackage.",
                "hazards",
            )
        hazards = None
    if hazards is None or not hazards.is_known_anywhere:
        return hazards, "It is not known what wires, masts and landing places there are."
    if hazards.known_area is None or (outside := flown.difference(hazards.known_area)).is_empty:
        return hazards, None
    point = outside.representative_point()
    place = to_position(point.x, point.y, plan.crs)
    return hazards, f"A route or its way home leaves the ground whose hazards are known, such as at {place}."


def _advice_on(hazards: Hazards | None, flown: shapely.Geometry, unknown: str | None) -> str:
    """Return what the pilots must know of the hazards near their routes, and of those that nobody knows."""
    described = None if hazards is None else hazards.describe(flown.buffer(NEAR_ROUTES_M))
    return " ".join(filter(None, [described, unknown, _UNMAPPED]))
