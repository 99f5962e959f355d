"""From a path layer to a mission file for each sortie. No file that an aircraft could fly breaks a rule."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from ..export.mission_files import Fitted, Line, MissionFile, fitted_to_format, format_violations, mission_files
from ..export.notes import report_format
from ..export.pilot_notes import NOTES_STEM, pilot_notes
from ..export.settings import ExportSettings
from ..export.thinning_scores import log_scores
from ..export.writing import WRITERS
from ..files.folders.scenarios import with_known_coast
from ..files.rasters.elevation_sources import Elevation, crs_as_wkt, terrain_under
from ..files.staging import Staging
from ..flight.conflicts import conflicts_of
from ..flight.flight_notes import report_clock, report_returns
from ..flight.layers.plan_fields import PLAN_FIELDS
from ..flight.layers.plan_to_layer import sortie_layer
from ..flight.plan import Plan, lines_of
from ..flight.returning import Briefing, Return, briefings_of, returns_of
from ..flight.rules import check
from ..flight.schedule import staggered
from ..flight.violations import Violation, messages_of, refuse, warn_of
from ..geo.grid import Grid
from ..geo.polygons import Polygons
from ..geo.projection import require_crs, to_position, to_xy, utm_crs
from ..landscape.landscape import SAME_TAKE_OFF_M, Landscape
from ..probability.scenario import Scenario
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from ..values.file_references import name_in, place_of
from ..values.limits import MAX_MISSION_FILES
from ..values.vocabulary import DEFAULT_CELL_M
from .exported_lines import lines_to_export, plan_to_export

_LAUNCH_BELOW_M = 80.0  # the tallest trees
_LAUNCH_ABOVE_M = 40.0  # a roof, or a knoll that the cells smooth away
_NOT_FLOWN = (
    "These files were checked against specifications and samples, and have not been flown. Review each in the flight "
    "app."
)


@dataclass(frozen=True, kw_only=True)
class Export:
    """`given` has the mission's values that the user set; the paths' own fields, or the defaults, give the rest."""

    paths: gpd.GeoDataFrame
    settings: ExportSettings
    given: Mapping[str, Any]
    no_fly: Polygons = None
    elevation: str | None = None
    elevation_unit: str | None = None
    elevation_crs: str | None = None
    scenario: Scenario | None = None
    prefix: str = ""
    """Of each file's name."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Exported:
    """The files, and the `plan` as they fly it, with the `returns` and the `briefings` of each of its flights.

    `notes` is the text file for the pilots, if there are any. Only GPX and KML files can have `violations`.
    """

    files: list[MissionFile]
    plan: Plan
    returns: list[Return]
    briefings: list[Briefing]
    notes: Path | None
    violations: list[Violation]
    conflicts: gpd.GeoDataFrame


def export_missions(export: Export, folder: Path, staging: Staging, feedback: Feedback) -> Exported:
    """Stage the files, each named after its `MissionFile`, and the notes for the pilots."""
    feedback = feedback.without_repeats()
    with blaming("paths"):
        level = _level_ground(export)
        plan = plan_to_export(export.paths, export.given, export.no_fly, level, export.settings, feedback)
        lines = lines_to_export(plan, export.paths, export.given, export.settings, feedback)
    export = replace(export, settings=_settings_for(export.settings, plan, feedback))
    settings = export.settings

    landscape, fitted = _over_the_ground(export, plan, lines, level, feedback)
    flown = replace(plan, flights=staggered([each.flight for each in fitted])).with_zones_over(landscape)
    if export.no_fly is not None:
        feedback.info(flown.all_zones.summary(flown.drones, flown.starts, landscape.terrain, lines_of(flown.flights)))
    if export.given.get("launch"):
        flown = replace(flown, launches={})
    cautions: list[str] = []
    noting = feedback.recording(cautions)
    returns = returns_of(flown, landscape, noting)
    conflicts = conflicts_of(flown, landscape, feedback.part(0.6, 0.7))
    violations = check(flown, landscape, needs_elevation=not settings.level_ground, conflicts=conflicts)
    if settings.limits.is_for_aircraft:
        for index, each in enumerate(fitted):
            violations += format_violations(flown, index, each, returns[index], settings)
        refuse(violations)
    warn_of(violations, feedback)

    by_sortie = _files(export, flown, fitted, returns)
    files = [file for own in by_sortie for file in own]
    briefings = [
        replace(briefing, files=tuple(file.name + settings.limits.extension for file in own))
        for briefing, own in zip(briefings_of(flown, returns), by_sortie, strict=True)
    ]
    advice: list[str] = []
    report_clock(flown, landscape, feedback)
    report_format(files, [flight.resource for flight in flown.flights], settings, _also_into(advice, noting))
    _report_sorties(briefings, flown, feedback)
    report_returns(flown, returns, noting)
    planned = [line.flight.resource.fly_evenly(line.xy, level) for line in lines]
    log_scores(planned, flown.flights, level, export.scenario, feedback.part(0.7, 0.9))

    _write(files, export, folder, staging, feedback)
    notes = None
    if flown.has_aircraft:
        notes = folder / f"{export.prefix}{NOTES_STEM}-{settings.limits.extension[1:]}.txt"
        unsafe = [f"NOT SAFE TO FLY. {message}" for message in messages_of(violations)]
        text = pilot_notes([each for each in briefings if each.files], [*unsafe, *cautions], [*advice, _NOT_FLOWN])
        staging.path_for(notes).write_text(text, encoding="utf-8")
        feedback.info(f"Give the pilots {notes.name}, which has the take-off points and the heights to set.")
    return Exported(
        files=files,
        plan=flown,
        returns=returns,
        briefings=briefings,
        notes=notes,
        violations=violations,
        conflicts=conflicts,
    )


def _level_ground(export: Export) -> Landscape:
    """In the UTM zone of the first vertex, or on the grid of a scenario whose terrain is to be followed."""
    paths = export.paths
    corners = shapely.get_coordinates(paths.geometry.to_numpy())
    if not len(corners):
        raise InputError("There are no lines to export. Draw or select at least one, or choose another layer.")
    require_crs(paths)
    if export.scenario is not None and export.scenario.landscape.terrain is not None and not export.elevation:
        return Landscape(grid=export.scenario.grid)
    start = to_position(corners[0, 0], corners[0, 1], paths.crs.to_wkt())
    crs = utm_crs(start)
    return Landscape(grid=Grid.around(crs, to_xy(start, crs), DEFAULT_CELL_M, DEFAULT_CELL_M))


def _settings_for(settings: ExportSettings, plan: Plan, feedback: Feedback) -> ExportSettings:
    """Paths that were planned around zones which are not at hand must stay exactly where they are."""
    if (settings.max_waypoints or 0) > settings.limits.waypoints:
        feedback.warn(
            f"The format {settings.format} usually holds only {settings.limits.waypoints} waypoints per file."
        )
    if not plan.lacks_zones:
        return settings
    feedback.warn("Without the zones, no corner is cut. Give them to get fewer waypoints.")
    return replace(settings, tolerance_m=0)


def _over_the_ground(
    export: Export, plan: Plan, lines: Sequence[Line], level: Landscape, feedback: Feedback
) -> tuple[Landscape, list[Fitted]]:
    """Return the ground, and the lines as they follow it. Files for looking at do without ground that is not known."""
    try:
        with blaming("elevation"):
            landscape = _with_terrain(level, export, plan, lines, feedback)
            landscape = _with_launch_height(landscape, export.settings.launch_height_m, lines, feedback)
            return landscape, _fitted(export, plan, lines, landscape, feedback)
    except InputError as error:
        if export.settings.limits.is_for_aircraft or error.parameter != "elevation":
            raise
        feedback.warn(f"The files are written without elevation. {error}")
    return level, _fitted(export, plan, lines, level, feedback)


def _with_terrain(level: Landscape, export: Export, plan: Plan, lines: Sequence[Line], feedback: Feedback) -> Landscape:
    """The raster that is given counts first, then the scenario's elevation, and then the plan's own."""
    routes = [line.xy for line in lines]
    terrain = None if export.scenario is None else export.scenario.landscape.terrain
    if export.elevation_crs and not export.elevation:
        raise InputError("A CRS is given, but no elevation raster. Give one, or leave it out.", "elevation_crs")
    if terrain is not None and not export.elevation:
        terrain = terrain.with_unit(export.elevation_unit)
        feedback.info(f"The elevation is the scenario's.{terrain.range_under(routes)}")
        terrain.warn_of_doubtful_fill(routes, feedback)
        return replace(level, terrain=terrain)
    if source := export.elevation or _recorded_elevation(plan):
        elevation = Elevation(rasters=(source,), unit=export.elevation_unit, crs=crs_as_wkt(export.elevation_crs))
        spots = () if export.scenario is None else export.scenario.origin.spot_heights
        terrain = terrain_under(routes, elevation, level.grid.crs, spots, feedback)
        return replace(level, terrain=with_known_coast(terrain, export.scenario))
    return level


def _with_launch_height(
    landscape: Landscape, height_m: float | None, lines: Sequence[Line], feedback: Feedback
) -> Landscape:
    """Return the landscape with any height that is given for the one point at which all the lines start."""
    if height_m is None:
        return landscape
    if landscape.terrain is None:
        raise InputError(
            "The launch point's height counts only with elevation. Give one, or leave it out.", "launch_height_m"
        )
    starts = np.array([line.xy[0] for line in lines])
    if np.hypot(*(starts - starts[0]).T).max() > SAME_TAKE_OFF_M:
        raise InputError(
            "One height is given, but the paths start at several launch points. Export those of each by themselves, "
            "or give one launch point.",
            "launch_height_m",
        )
    surface_m = landscape.terrain.heights_along(starts[:1])[0]
    heights = (
        f"The launch point is given as {height_m:,.0f} m above sea level, and the elevation has {surface_m:,.0f} m"
    )
    if not -_LAUNCH_BELOW_M <= height_m - surface_m <= _LAUNCH_ABOVE_M:
        raise InputError(
            f"{heights} there. Trees or a roof do not explain that. Give metres above sea level, not feet or a height "
            "above the ellipsoid, or leave it out.",
            "launch_height_m",
        )
    feedback.info(f"{heights} there. All heights count from the one that is given.")
    return replace(landscape, launch=(starts[0, 0], starts[0, 1], height_m))


def _recorded_elevation(plan: Plan) -> str | None:
    if plan.elevation is None:
        return None
    if place := place_of(plan.elevation):
        return place
    raise InputError(
        f"The paths were planned over terrain whose file is not at hand, or has changed ({name_in(plan.elevation)}). "
        "Give their scenario, or an elevation raster.",
        "elevation",
    )


def _fitted(
    export: Export, plan: Plan, lines: Sequence[Line], landscape: Landscape, feedback: Feedback
) -> list[Fitted]:
    """Return each line as the format's files will fly it over this landscape."""
    fitted = []
    zones = plan.with_zones_over(landscape).zones
    for done, (line, name) in enumerate(zip(lines, _sortie_names(plan, export.prefix), strict=True)):
        feedback.progress(0.6 * done / len(lines))
        with _naming(name):
            fitted.append(fitted_to_format(line, zones, landscape, export.settings, feedback))
        if sum(len(each.parts) for each in fitted) > MAX_MISSION_FILES:
            raise InputError(
                f"That makes more than {MAX_MISSION_FILES:,} files. Raise the tolerance, or export fewer paths.",
                "tolerance_m",
            )
    return fitted


def _files(export: Export, flown: Plan, fitted: Sequence[Fitted], returns: Sequence[Return]) -> list[list[MissionFile]]:
    """Return the files of each sortie. One with heights of its own records no altitude, which would replace them."""
    layer = sortie_layer(flown)
    records = layer[[name for name in PLAN_FIELDS if name in layer]].to_dict("records")
    files = []
    for name, each, home, record in zip(_sortie_names(flown, export.prefix), fitted, returns, records, strict=True):
        if each.flight.has_own_heights and np.ptp(each.flight.z) > 0:
            del record["altitude_m"]
        with _naming(name):
            files.append(mission_files(name, each, home, record, flown.crs, export.settings))
    return files


def _sortie_names(plan: Plan, prefix: str) -> list[str]:
    """Return the stem of each sortie's files. No two drones get the same, in any letter case."""
    drones: list[str] = []
    for place, drone in enumerate(plan.by_drone, start=1):
        name = "-".join(re.findall(r"[^\W_]+", drone))[:30] or str(place)
        while name.casefold() in map(str.casefold, drones):
            name += f"-{place}"
        drones.append(name)
    pairs = zip(plan.owners, plan.sortie_numbers, strict=True)
    return [f"{prefix}drone-{drones[owner]}-sortie-{number}" for owner, number in pairs]


@contextmanager
def _naming(sortie: str) -> Iterator[None]:
    """Put the sortie's name before the message of an InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{sortie}: {error}", error.parameter) from None


def _also_into(said: list[str], feedback: Feedback) -> Feedback:
    """Return feedback that also appends its messages to `said`."""

    def info(text: str) -> None:
        said.append(text)
        feedback.info(text)

    return replace(feedback, info=info)


def _report_sorties(briefings: Sequence[Briefing], flown: Plan, feedback: Feedback) -> None:
    """Say of each sortie what its files hold, and where and when it takes off."""
    for briefing, flight in zip(briefings, flown.flights, strict=True):
        if not briefing.files:
            continue
        files = "1 file" if len(briefing.files) == 1 else f"{len(briefing.files)} files"
        ground = "" if briefing.launch_height_m is None else f", {briefing.launch_height_m:,.0f} m above sea level"
        feedback.info(
            f"Sortie {briefing.sortie} of drone {briefing.drone}: {len(flight.xy):,} waypoints at "
            f"{flight.resource.altitude_m:g} m and {flight.resource.speed_mps:g} m/s in {files}, for "
            f"{briefing.flight_min:,.1f} min. Take off in minute {briefing.start_min:,.1f} at "
            f"{briefing.launch}{ground}."
        )


def _write(files: Sequence[MissionFile], export: Export, folder: Path, staging: Staging, feedback: Feedback) -> None:
    """Stage the files. Those for aircraft are not mixed with an earlier export's, which `check` has not seen."""
    settings = export.settings
    extension = settings.limits.extension
    written = {file.name for file in files}
    earlier = folder.glob(f"{export.prefix}drone-*{extension}")
    if stale := sorted(path.name for path in earlier if path.stem not in written):
        text = f"The folder holds {len(stale):,} files of an earlier export that this one leaves, such as {stale[0]}."
        if settings.limits.is_for_aircraft:
            raise InputError(f"{text} They could be flown by mistake. Choose another folder, or remove them.")
        feedback.warn(text)

    for file in files:
        feedback.progress(0.9)
        WRITERS[settings.format](file, staging.path_for(folder / f"{file.name}{extension}"))
    if not settings.limits.holds_plan:
        feedback.info(
            f"The format {settings.format} holds heights and speed, but not the field of view, the battery, the "
            "schedule or the zones. Keep the path layer, to score the plan or to export it again."
        )
    feedback.info(_NOT_FLOWN)
