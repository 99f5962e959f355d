"""The job that writes a mission file for each sortie of a plan. No file that an aircraft could fly breaks a rule."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import geopandas as gpd

from ..export.fitted_plan import fit_plan
from ..export.ground import GroundSource, level_ground
from ..export.lines import lines_to_export, plan_to_export
from ..export.mission_files import MissionFile, mission_files, sortie_names
from ..export.pilot_notes import notes_file, pilot_notes, report_export, report_written
from ..export.settings import ExportSettings
from ..export.thinning_scores import log_scores
from ..export.writers import stage_files
from ..files.staging import Staging
from ..flight.conflicts import conflicts_of
from ..flight.mission import Mission
from ..flight.plan import Plan, lines_of
from ..flight.returning import Briefing, ReturnHeights, briefings_of
from ..flight.violations import Violation, refuse, warn_of
from ..geo.shapes import Polygons
from ..probability.scenario import Scenario
from ..values.errors import blaming
from ..values.feedback import Feedback
from ..values.position import is_pair
from .missions import mission_of


@dataclass(frozen=True, kw_only=True)
class Export:
    """An export is a plan or a path layer, with all that decides its files.

    `given` has the mission's values that the user set, with any `team`. The paths' own settings, or else the defaults,
    give the rest. The `prefix` stands before each file's name.
    """

    paths: Plan | gpd.GeoDataFrame
    settings: ExportSettings
    given: Mapping[str, Any]
    no_fly: Polygons = None
    elevation: str | None = None
    elevation_unit: str | None = None
    elevation_crs: str | None = None
    scenario: Scenario | None = None
    prefix: str = ""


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


def export_missions(export: Export, folder: Path, staging: Staging, feedback: Feedback) -> Exported:
    """Stage the files, each named after its `MissionFile`, and the notes for the pilots."""
    feedback = feedback.without_repeats()
    source = GroundSource(
        scenario=export.scenario, raster=export.elevation, unit=export.elevation_unit, crs=export.elevation_crs
    )
    with blaming("paths"):
        level = level_ground(export.paths, source)
        mission = _mission_of(export.given, feedback)
        planned = plan_to_export(export.paths, mission, export.no_fly, level, export.settings, feedback)
        lines = lines_to_export(planned, export.paths, mission, export.settings, feedback)
    names = sortie_names(planned, export.prefix)
    fitted = fit_plan(planned, lines, names, level, source, export.settings, feedback.part(0, 0.6))
    plan, landscape, settings = fitted.plan, fitted.landscape, fitted.settings
    if export.no_fly is not None:
        feedback.info(plan.all_zones.summary(plan.drones, plan.starts, landscape.terrain, lines_of(plan.flights)))

    cautions: list[str] = []
    returns = fitted.returns(feedback.recording(cautions))
    conflicts = conflicts_of(fitted.in_the_air, landscape, feedback.part(0.6, 0.7))
    violations = fitted.violations(returns, conflicts)
    if settings.limits.is_for_aircraft:
        refuse(violations)
    warn_of(violations, feedback)

    by_sortie = mission_files(fitted, names, returns)
    files = [file for own in by_sortie for file in own]
    briefings = [
        replace(briefing, files=tuple(file.name + settings.limits.extension for file in own))
        for briefing, own in zip(briefings_of(plan, returns), by_sortie, strict=True)
    ]
    advice = report_export(fitted, files, briefings, returns, cautions, feedback)
    log_scores(lines, plan, level, export.scenario, feedback.part(0.7, 0.9))

    stage_files(files, settings, folder, export.prefix, staging, feedback.part(0.9, 1))
    report_written(settings, feedback)
    notes = None
    if plan.has_aircraft:
        notes = notes_file(folder, export.prefix, settings.limits.extension)
        staging.path_for(notes).write_text(pilot_notes(plan, briefings, violations, cautions, advice), encoding="utf-8")
        feedback.info(f"Give the pilots {notes.name}, which has the take-off points and the heights to set.")
    return Exported(
        files=files,
        plan=plan,
        returns=returns,
        briefings=briefings,
        notes=notes,
        violations=violations,
        conflicts=conflicts,
    )


def _mission_of(given: Mapping[str, Any], feedback: Feedback) -> Mission:
    """Return the mission of the given values. Without a team, several launch points tell the number of drones."""
    launch = given.get("launch")
    if (
        given.get("team") is None
        and isinstance(launch, Iterable)
        and not isinstance(launch, str)
        and not is_pair(launch)
    ):
        launches = list(launch)
        given = {**given, "launch": launches or None, "drones": len(launches) or None}
    return mission_of(given, feedback)
