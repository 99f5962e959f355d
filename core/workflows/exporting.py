"""From a path layer to a mission file for each sortie."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from ..files.flights.writing import WRITERS
from ..files.rasters.elevation import Terrain
from ..files.staging import Staging
from ..flight.airspace import positions_at_launch
from ..flight.export_settings import ExportSettings
from ..flight.mission import Mission
from ..flight.plan_from_layer import as_flights, numbers_in
from ..flight.waypoints import MissionFile, Zones, pieces, thinned, with_heights
from ..geo.arrays import Floats, distances_along
from ..geo.grid import Grid
from ..geo.polygons import Polygons, as_zones
from ..geo.projection import WGS84, require_crs, to_position, to_xy, transformer, utm_crs
from ..probability.scenario import Scenario
from ..scoring.scoring import score_paths
from ..sensing.coverage import sightings
from ..values.errors import InputError, blaming
from ..values.feedback import SILENT, Feedback
from ..values.limits import MAX_BUDGET_M, MAX_MISSION_FILES

_PLANNED = {"altitude_m": "altitude_m", "fov_deg": "fov_deg", "speed_mps": "speed_mps", "no_fly_margin_m": "margin_m"}
_SHORTEST_M = 1.0
_NOTABLE_SHARE = 0.05
_WAYS_HOME = 100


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


@dataclass(frozen=True, eq=False)
class _Sortie:
    name: str
    xy: Floats
    mission: Mission


def export_missions(export: Export, folder: Path, staging: Staging, feedback: Feedback) -> list[MissionFile]:
    """Stage the files, each named after its `MissionFile`."""
    with blaming("paths"):
        crs = _metric_crs(export.paths)
        sorties = list(_sorties(export, crs, feedback))
        if not sorties:
            raise InputError("No path is longer than a metre. Choose another layer.")
    with blaming("no_fly"):
        scene = shapely.multipoints([sortie.xy[0] for sortie in sorties])
        no_fly = None if export.no_fly is None else as_zones(export.no_fly, crs, scene, feedback)
    unknown_zones = no_fly is None and bool(np.isfinite(numbers_in(export.paths, "margin_m")).any())
    settings = _settings_for(export, unknown_zones, feedback)
    with blaming("elevation"):
        routes = [sortie.xy for sortie in sorties]
        terrain = Terrain(export.elevation, routes, crs, export.elevation_unit, feedback) if export.elevation else None
    if terrain is None:
        feedback.warn(
            "There is no elevation raster, so heights are relative to take-off and ignore the terrain. Where the "
            "ground rises, the drone may fly into it."
        )

    files: list[MissionFile] = []
    lines: list[Floats] = []
    for done, sortie in enumerate(sorties):
        feedback.progress(0.7 * done / len(sorties))
        zones = Zones(no_fly, sortie.mission.no_fly_margin_m)
        try:
            lines.append(thinned(_checked(sortie, settings, zones, terrain is not None), settings, zones))
            is_closed = math.dist(lines[-1][0], lines[-1][-1]) < _SHORTEST_M
            may_return = is_closed or (not unknown_zones and zones.allow(lines[-1][[-1, 0]]))
            files += _files(replace(sortie, xy=lines[-1]), settings, terrain, may_return, crs, feedback)
        except InputError as error:
            raise InputError(f"{sortie.name}: {error}", error.parameter or "elevation") from None
        if len(files) > MAX_MISSION_FILES:
            raise InputError(
                f"That makes more than {MAX_MISSION_FILES:,} files. Raise the tolerance, or export fewer paths.",
                "tolerance_m",
            )
    _log_scores(sorties, lines, export.scenario, crs, feedback.part(0.7, 0.9))

    names = {file.name + settings.limits.extension: file for file in files}
    for name, file in names.items():
        feedback.progress(0.9)
        WRITERS[settings.format](file, staging.path_for(folder / name))
    if stale := sorted(
        path.name for path in folder.glob(f"drone-*{settings.limits.extension}") if path.name not in names
    ):
        feedback.warn(
            f"The folder also holds {len(stale):,} files of an earlier export, such as {stale[0]}. Do not fly those."
        )
    feedback.info(
        "These files were checked against specifications and samples, and have not been flown. Review each in the "
        "flight app."
    )
    return files


def _settings_for(export: Export, unknown_zones: bool, feedback: Feedback) -> ExportSettings:
    """Paths that were planned around zones which are not at hand must stay exactly where they are."""
    settings = export.settings
    if (settings.max_waypoints or 0) > settings.limits.waypoints:
        feedback.warn(
            f"The format {settings.format} usually holds only {settings.limits.waypoints} waypoints per file."
        )
    if not unknown_zones:
        return settings
    if export.given.get("launch"):
        raise InputError(
            "The way from the launch point could cross the zones that the paths were planned around. Give the zones.",
            "no_fly",
        )
    feedback.warn(
        "The paths were planned around no-fly zones, which are not given here, so no corner is cut. Give the zones to "
        "get fewer waypoints."
    )
    return replace(settings, tolerance_m=0)


def _metric_crs(paths: gpd.GeoDataFrame) -> str:
    """The UTM zone of the first vertex."""
    corners = shapely.get_coordinates(paths.geometry.to_numpy())
    if not len(corners):
        raise InputError("There are no lines to export. Draw or select at least one, or choose another layer.")
    require_crs(paths)
    return utm_crs(to_position(corners[0, 0], corners[0, 1], paths.crs.to_wkt()))


def _sorties(export: Export, crs: str, feedback: Feedback) -> Iterator[_Sortie]:
    """Each unbroken line is one."""
    paths, taken = export.paths, set[str]()
    flights = as_flights(
        paths.drop(columns=[*_PLANNED.values(), "height_m"], errors="ignore"), crs, Mission(), None, feedback
    )
    planned = {key: numbers_in(paths, field) for key, field in _PLANNED.items()}
    if np.isfinite(heights_m := numbers_in(paths, "height_m")).any() and "height_reference" in paths:
        feedback.warn(
            "The imported paths' own heights and actions are not exported. Each is flown at one altitude: the one "
            "given, or else its mean height above ground or take-off, or else the default."
        )
        planned["altitude_m"] = np.where(
            paths["height_reference"].isin(("ground", "take-off")) & (heights_m > 5), heights_m.round(1), np.nan
        )
    given = {key: value for key, value in export.given.items() if value is not None}
    launches = positions_at_launch(Mission(drones=len(flights), launch=given.pop("launch", None)), feedback)
    for place, flight in enumerate(flights, start=1):
        launch = [to_xy(launches[(place - 1) % len(launches)], crs)] if launches else []
        drone = "-".join(re.findall(r"[^\W_]+", flight.drone))[:30] or str(place)
        while drone.casefold() in taken:
            drone += f"-{place}"
        taken.add(drone.casefold())
        for number, (track, row) in enumerate(zip(flight.tracks, flight.features, strict=True), start=1):
            recorded = {key: float(each[row]) for key, each in planned.items() if np.isfinite(each[row])}
            mission = Mission.from_user_units(recorded | given)
            xy = np.vstack([*launch, track.xy])
            if (added_m := math.dist(xy[0], track.xy[0])) > _NOTABLE_SHARE * track.length_m:
                feedback.warn(
                    f"The way from the launch point adds {added_m / 1000:,.2f} km to sortie {number} of drone "
                    f"{flight.drone}. Check the point, and the battery."
                )
            if track.length_m < _SHORTEST_M:
                feedback.warn(f"Sortie {number} of drone {flight.drone} goes nowhere, and gets no file.")
            else:
                yield _Sortie(f"drone-{drone}-sortie-{number}", xy, mission)


def _checked(sortie: _Sortie, settings: ExportSettings, zones: Zones, follows_terrain: bool) -> Floats:
    mission = sortie.mission
    if not (length_m := distances_along(sortie.xy)[-1]) <= MAX_BUDGET_M:
        raise InputError(
            f"It is {length_m / 1000:,.0f} km long. Look for a stray vertex, or a wrong launch point.", "paths"
        )
    if not zones.allow(sortie.xy, spare_m=-1e-3 if mission.no_fly_margin_m else 0):
        raise InputError(
            f"It enters a no-fly zone or its margin of {mission.no_fly_margin_m:g} m. Move it out.", "no_fly"
        )
    if mission.speed_mps > settings.limits.speed_mps:
        raise InputError(
            f"The format {settings.format} holds at most {settings.limits.speed_mps:g} m/s. Plan for less.", "speed_mps"
        )
    if follows_terrain and settings.height_tolerance_m > mission.altitude_m / 2:
        raise InputError(
            f"At an altitude of {mission.altitude_m:g} m, give at most half of that.", "height_tolerance_m"
        )
    return sortie.xy


def _files(
    sortie: _Sortie, settings: ExportSettings, terrain: Terrain | None, may_return: bool, crs: str, feedback: Feedback
) -> list[MissionFile]:
    xyz, highest_m = with_heights(sortie.xy, sortie.mission.altitude_m, terrain, settings)
    home, home_m = (
        to_position(xyz[0, 0], xyz[0, 1], crs),
        None if terrain is None else round(float(terrain(xyz[:1, :2])[0]), 2),
    )
    parts, return_m, clearance_m = pieces(xyz, settings), float(xyz[:, 2].max()), sortie.mission.altitude_m / 2
    if terrain is not None and home_m is not None:
        ridge_m, last_ridge_m = (
            terrain.highest_on_ways(starts, xyz[0, :2]) - home_m
            for starts in (xyz[:: len(xyz) // _WAYS_HOME + 1, :2], xyz[-1:, :2])
        )
        return_m, may_return = (
            max(return_m, max(ridge_m, last_ridge_m) + clearance_m),
            may_return and bool(xyz[-1, 2] >= last_ridge_m + clearance_m),
        )
    feedback.info(
        f"{sortie.name}: {len(xyz):,} waypoints at {sortie.mission.altitude_m:g} m in {len(parts)} "
        f"file{'s' * (len(parts) > 1)}. Take off at {home}"
        + (
            "."
            if home_m is None
            else f", {home_m:,.0f} m above sea level: the heights are right only from there. To clear the ground, "
            f"a straight way home needs {return_m:,.0f} m above take-off."
        )
    )
    if highest_m > settings.ceiling_m:
        feedback.warn(
            f"{sortie.name} flies up to {highest_m:,.0f} m above the ground, which is more than "
            f"{settings.ceiling_m:g} m."
        )
    if not may_return:
        feedback.warn(
            f"{sortie.name} ends in a hover, because the straight way home may cross a no-fly zone or higher ground."
        )
    to_degrees = transformer(crs, WGS84).transform
    return [
        MissionFile(
            name=sortie.name + f"-part-{index + 1:0{len(str(len(parts)))}}" * (len(parts) > 1),
            waypoints=np.column_stack([*np.round(to_degrees(*part[:, :2].T), 8), part[:, 2].round(2)]),
            home=(round(home.lon, 8), round(home.lat, 8)),
            home_m=home_m,
            return_m=return_m,
            speed_mps=float(sortie.mission.speed_mps),
            take_off=index == 0,
            return_home=may_return and index + 1 == len(parts),
            aircraft=settings.aircraft,
        )
        for index, part in enumerate(parts)
    ]


def _log_scores(
    sorties: Sequence[_Sortie], lines: Sequence[Floats], scenario: Scenario | None, crs: str, feedback: Feedback
) -> None:
    """Without a map, the ground seen stands for the score."""
    mission, said = sorties[0].mission, list[str]()
    for routes in ([sortie.xy for sortie in sorties], lines):
        paths = gpd.GeoSeries([shapely.linestrings(xy) for xy in routes], crs=crs)
        feedback.progress(len(said) / 2)
        text = f"{sum(map(len, routes)):,} vertices, {paths.length.sum() / 1000:,.2f} km, "
        if scenario is None:
            grid = Grid.around(crs, (routes[0][0, 0], routes[0][0, 1]), 1, mission.footprint_radius_m)
            seen = sightings(grid, as_flights(paths, crs, mission, None, SILENT), mission.footprint_radius_m, SILENT)
            said.append(f"{text}{seen.area_m2.sum() / 1e6:,.3f} km² seen")
        else:
            score = score_paths(
                scenario, paths, mission, feedback=SILENT if said else replace(SILENT, warn=feedback.warn)
            )
            said.append(f"{text}{score.area_km2:,.3f} km² seen, probability of detection {score.probability:.3%}")
    feedback.info(f"Before thinning: {said[0]}")
    feedback.info(f"After thinning: {said[1]}" + ". Give the map to see the probability too." * (scenario is None))
