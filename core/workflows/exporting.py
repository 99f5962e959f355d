"""From a path layer to a mission file for each sortie."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from ..files.flights.writing import WRITERS
from ..files.rasters.elevation import read_terrain
from ..files.staging import Staging
from ..flight.airspace import positions_at_launch
from ..flight.conflicts import CONFLICT_ADVICE, conflicts_of, warn_of_conflicts
from ..flight.export_notes import report_format
from ..flight.export_settings import ExportSettings
from ..flight.flight_notes import report_clock, report_returns
from ..flight.layers.plan_fields import PLAN_FIELDS, numbers_of
from ..flight.layers.plan_from_layer import plan_from_layer
from ..flight.layers.plan_to_layer import sortie_layer
from ..flight.mission import Mission
from ..flight.mission_files import SHORTEST_M, MissionFile, Sortie, flight_of, mission_files
from ..flight.plan import Plan
from ..flight.returning import returns_of
from ..geo.grid import Grid
from ..geo.polygons import Polygons, as_zones
from ..geo.projection import require_crs, to_position, to_xy, utm_crs
from ..landscape.landscape import Landscape
from ..probability.scenario import Scenario
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from ..values.limits import MAX_MISSION_FILES
from ..values.vocabulary import DEFAULT_CELL_M
from .missions import mission_of
from .thinning_scores import log_scores

_NOTABLE_SHARE = 0.05
_LOWEST_FLOWN_M = 5


@dataclass(frozen=True, kw_only=True)
class Export:
    """`given` has the mission's values that the user set; the paths' own fields, or the defaults, give the rest."""

    paths: gpd.GeoDataFrame
    settings: ExportSettings
    given: Mapping[str, Any]
    no_fly: Polygons = None
    elevation: str | None = None
    elevation_unit: str | None = None
    scenario: Scenario | None = None
    prefix: str = ""
    """Of each file's name."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Exported:
    """The files, and the stretches on which their drones come too near each other."""

    files: list[MissionFile]
    conflicts: gpd.GeoDataFrame


def export_missions(export: Export, folder: Path, staging: Staging, feedback: Feedback) -> Exported:
    """Stage the files, each named after its `MissionFile`."""
    feedback = feedback.without_repeats()
    with blaming("paths"):
        level = _level_ground(export)
        plan = _plan(export, level, feedback)
        sorties = list(_sorties(plan, export, feedback))
        if not sorties:
            raise InputError("No path is longer than a metre. Choose another layer.")
    settings = _settings_for(export, plan, feedback)
    landscape = _with_terrain(level, export, plan, sorties, feedback)

    flights = []
    for done, sortie in enumerate(sorties):
        feedback.progress(0.6 * done / len(sorties))
        with _naming(sortie):
            flights.append(flight_of(sortie, landscape, settings, feedback))
    flown = replace(plan, flights=tuple(flights))
    report_clock(flown, landscape, feedback)
    files = _files(sorties, flown, landscape, settings, feedback)
    conflicts = conflicts_of(flown, landscape, feedback.part(0.6, 0.7))
    warn_of_conflicts(conflicts, flown, CONFLICT_ADVICE, feedback)

    planned = [sortie.drone.fly_evenly(sortie.xy, level) for sortie in sorties]
    log_scores(planned, flights, level, export.scenario, feedback.part(0.7, 0.9))
    _write(files, settings, folder, staging, feedback)
    return Exported(files=files, conflicts=conflicts)


@contextmanager
def _naming(sortie: Sortie) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{sortie.name}: {error}", error.parameter or "elevation") from None


def _files(
    sorties: Sequence[Sortie], flown: Plan, landscape: Landscape, settings: ExportSettings, feedback: Feedback
) -> list[MissionFile]:
    returns = returns_of(flown, landscape, feedback)
    files: list[MissionFile] = []
    for sortie, flight, home in zip(sorties, flown.flights, returns, strict=True):
        with _naming(sortie):
            files += mission_files(sortie, flight, home, landscape, settings, feedback)
        if len(files) > MAX_MISSION_FILES:
            raise InputError(
                f"That makes more than {MAX_MISSION_FILES:,} files. Raise the tolerance, or export fewer paths.",
                "tolerance_m",
            )
    report_format(files, [flight.drone for flight in flown.flights], settings, feedback)
    report_returns(flown, returns, feedback)
    return files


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


def _plan(export: Export, landscape: Landscape, feedback: Feedback) -> Plan:
    """The paths' plan, with the zones that are given besides its own."""
    mission = mission_of({key: value for key, value in export.given.items() if key != "launch"}, feedback)
    plan = plan_from_layer(_with_altitudes(export.paths, feedback), landscape, mission, feedback)
    for key, words in (("altitude_m", "altitude, so {:g} m"), ("speed_mps", "speed, so {:g} m/s")):
        if drone := next((flight.drone for flight in plan.flights if key in flight.drone.assumed), None):
            feedback.warn(f"A path records no {words.format(getattr(drone, key))} is used. Give one to change that.")
    if export.no_fly is None:
        return plan
    with blaming("no_fly"):
        scene = shapely.multipoints([flight.xy[0] for flight in plan.flights])
        given = as_zones(export.no_fly, plan.crs, scene, feedback)
    return replace(plan, zones=shapely.union_all([given, plan.zones]), lacks_zones=False)


def _with_altitudes(paths: gpd.GeoDataFrame, feedback: Feedback) -> gpd.GeoDataFrame:
    """An imported path that records no altitude gets its mean height, if that is above the ground or the take-off."""
    if not {"height_m", "height_reference"} <= set(paths):
        return paths
    heights_m = numbers_of(paths, "height_m")
    altitudes_m = numbers_of(paths, "altitude_m")
    if (np.isfinite(heights_m) & np.isnan(altitudes_m)).any():
        feedback.warn(
            "The imported paths' own heights and actions are not exported. Each is flown at one altitude: the one "
            "given, or else its mean height above ground or take-off, or else the default."
        )
    serves = np.isnan(altitudes_m) & paths["height_reference"].isin(("ground", "take-off"))
    serves &= heights_m > _LOWEST_FLOWN_M
    return paths.drop(columns="height_m").assign(altitude_m=np.where(serves, heights_m.round(1), altitudes_m))


def _sorties(plan: Plan, export: Export, feedback: Feedback) -> Iterator[Sortie]:
    """One for each flight that goes anywhere, from its drone's launch point if any are given."""
    positions = positions_at_launch(Mission(drones=len(plan.by_drone), launch=export.given.get("launch")), feedback)
    launches = [to_xy(position, plan.crs) for position in positions]
    names = _file_names(list(plan.by_drone))
    layer = sortie_layer(plan)
    records = layer[[name for name in PLAN_FIELDS if name in layer]].to_dict("records")

    for flight, owner, number, record in zip(plan.flights, plan.owners, plan.sortie_numbers, records, strict=True):
        xy = np.vstack([launches[owner % len(launches)], flight.xy]) if launches else flight.xy
        if (added_m := math.dist(xy[0], flight.xy[0])) > _NOTABLE_SHARE * flight.length_m:
            feedback.warn(
                f"The way from the launch point adds {added_m / 1000:,.2f} km to sortie {number} of drone "
                f"{flight.drone.name}. Check the point, and the battery."
            )
        if flight.length_m < SHORTEST_M:
            feedback.warn(f"Sortie {number} of drone {flight.drone.name} goes nowhere, and gets no file.")
            continue
        name = f"{export.prefix}drone-{names[owner]}-sortie-{number}"
        yield Sortie(
            name=name,
            xy=xy,
            drone=flight.drone,
            zones=plan.zones,
            lacks_zones=plan.lacks_zones,
            must_keep_battery=True,
            record=record,
        )


def _file_names(drones: Sequence[str]) -> list[str]:
    """For each drone, a part of a file's name that no other has, in any letter case."""
    names: list[str] = []
    for place, drone in enumerate(drones, start=1):
        name = "-".join(re.findall(r"[^\W_]+", drone))[:30] or str(place)
        while name.casefold() in map(str.casefold, names):
            name += f"-{place}"
        names.append(name)
    return names


def _settings_for(export: Export, plan: Plan, feedback: Feedback) -> ExportSettings:
    """Paths that were planned around zones which are not at hand must stay exactly where they are."""
    settings = export.settings
    if (settings.max_waypoints or 0) > settings.limits.waypoints:
        feedback.warn(
            f"The format {settings.format} usually holds only {settings.limits.waypoints} waypoints per file."
        )
    if not plan.lacks_zones:
        return settings
    if export.given.get("launch"):
        raise InputError(
            "The way from the launch point could cross the zones that the paths were planned around. Give the zones.",
            "no_fly",
        )
    feedback.warn("Without the zones, no corner is cut. Give them to get fewer waypoints.")
    return replace(settings, tolerance_m=0)


def _with_terrain(
    level: Landscape, export: Export, plan: Plan, sorties: Sequence[Sortie], feedback: Feedback
) -> Landscape:
    """The raster that is given counts first, then the scenario's elevation, and then the plan's own."""
    routes = [sortie.xy for sortie in sorties]
    terrain = None if export.scenario is None else export.scenario.landscape.terrain
    if terrain is not None and not export.elevation:
        feedback.info(f"The elevation is the scenario's.{terrain.range_under(routes)}")
        terrain.warn_of_doubtful_fill(routes, feedback)
        return replace(level, terrain=terrain)
    if source := export.elevation or _recorded_elevation(plan):
        unit = export.elevation_unit if export.elevation else None
        with blaming("elevation"):
            return replace(level, terrain=read_terrain(source, routes, level.grid.crs, unit, feedback))
    feedback.warn(
        "There is no elevation raster, so heights are relative to take-off and ignore the terrain. Where the "
        "ground rises, the drone may fly into it."
    )
    return level


def _recorded_elevation(plan: Plan) -> str | None:
    if plan.elevation is None or Path(plan.elevation).is_file():
        return plan.elevation
    raise InputError(
        f"The paths were planned over terrain whose file is not at hand ({plan.elevation}). Give their scenario, or "
        "an elevation raster.",
        "elevation",
    )


def _write(
    files: Sequence[MissionFile], settings: ExportSettings, folder: Path, staging: Staging, feedback: Feedback
) -> None:
    extension = settings.limits.extension
    for file in files:
        feedback.progress(0.9)
        WRITERS[settings.format](file, staging.path_for(folder / f"{file.name}{extension}"))
    written = {file.name for file in files}
    if stale := sorted(path.name for path in folder.glob(f"drone-*{extension}") if path.stem not in written):
        feedback.warn(
            f"The folder also holds {len(stale):,} files of an earlier export, such as {stale[0]}. Do not fly those."
        )
    if not settings.limits.holds_plan:
        feedback.info(
            f"The format {settings.format} holds heights and speed, but not the field of view, the battery, the "
            "schedule or the zones. Keep the path layer, to score the plan or to export it again."
        )
    feedback.info(
        "These files were checked against specifications and samples, and have not been flown. Review each in the "
        "flight app."
    )
