"""This job updates a map in the course of a search, with what was flown and with what has become known.

When more is known, the map is built again, and all earlier flights count on the new one.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import geopandas as gpd

from ..files.rasters.canopy_sources import CanopySource
from ..files.rasters.copernicus import is_download
from ..files.rasters.elevation_sources import ElevationSource, with_elevation
from ..flight.layers.assignment_layer import Reports
from ..flight.layers.plan_from_paths import plan_from_paths
from ..flight.layers.repeats import NothingNewError
from ..flight.mission import Mission
from ..flight.plan import Plan
from ..flight.resource import Flight
from ..landscape.features import with_source_shapes
from ..landscape.hazards import all_hazards
from ..operation.operation import Operation, Period
from ..probability.case import Case
from ..probability.last_seen import TimeMissing, time_missing
from ..probability.origin import DataFiles
from ..probability.parts import radius_holding
from ..probability.scenario import Scenario
from ..probability.settings import MapSettings
from ..probability.time_missing import with_reach
from ..values.errors import DownloadError, InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback
from ..values.file_references import name_in, place_of
from ..values.limits import MAX_HOURS_MISSING
from ..values.vocabulary import DEFAULT_BACKGROUND_WEIGHT, MODELS, SIZES, TAG_TABLES
from .arguments import (
    File,
    Hypotheses,
    Layer,
    Lines,
    Place,
    hypotheses_of,
    mission_or_default,
    path_of,
    paths_of,
    scenario_of,
)
from .assignments import searched_on_foot
from .building import make_map_of_features, make_scenario
from .case_log import with_news_logged
from .hazards import with_hazards_of_paths
from .map_request import with_terrain_class
from .sources import Servers, Sources

_BUILD_AGAIN = (
    "Build it again with all that is known, and name this scenario as the earlier searches (--searched): its flights "
    "then count."
)


def update_scenario(
    scenario: Scenario,
    paths: Lines | None = None,
    mission: Mission | None = None,
    *,
    assignments: Layer | None = None,
    reported: Reports | None = None,
    direction_deg: float | None = None,
    direction_confidence: float | None = None,
    clue: Place | Sequence[Place] | None = None,
    clue_confidence: float | Sequence[float] | None = None,
    clues: Hypotheses | None = None,
    hypotheses: Hypotheses | None = None,
    hours_missing: float | None = None,
    last_seen: datetime | str | None = None,
    cut_at_reach: bool = False,
    osm: File | None = None,
    source: str = "paths",
    servers: Servers | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Scenario:
    """Give the map that remains after a search that found nobody, or once more is known, or both.

    With a clue, a direction, a hypothesis or a time, the map is made anew, and all earlier flights count on it.

    Args:
        scenario: The map so far. If it was cut after earlier searches, the whole one is updated.
        paths: What was flown or walked, as for `score_paths`. Once any sortie or assignment has begun, only those
            that are over count.
        mission: How it was flown and seen, as for `score_paths`. Unless the paths record it, it must name the
            camera, the aircraft, a POD or a sweep width.
        assignments: Those of the teams on the ground, as for `score_paths`.
        reported: The PODs that those teams report, as for `score_paths`.
        direction_deg: The direction of travel from the IPP, clockwise from true north. It replaces any earlier one.
        direction_confidence: The chance that the person did set out that way. With 0, the map keeps no direction.
            Without it, the direction has 1.
        clue: Where something was found that may be the person's: text, (latitude, longitude), or a list of those.
        clue_confidence: The chance that a clue is the person's, for all clues or for each one in `clue`. The clues
            without one share 0.5.
        clues: Clues as points in a frame or a file, which may have the fields `confidence` and `name`.
        hypotheses: `Hypothesis` values, or points and polygons in a frame or a file with a field `weight`.
        hours_missing: Gives the scenario its `reach`: how far the person can have walked.
        last_seen: In its place, a time as for `build_scenario`, which is counted to the mission's `start`, or else
            to the end of paths that record their times, or else to now. One that the map keeps is counted on likewise.
        cut_at_reach: Whether what lies beyond the reach counts as off the map.
        osm: An OpenStreetMap file for the new map, in place of the file or download that the first was built from.
        source: What the map's record calls the paths, such as the names of their files.
        servers: A front end's own settings for downloads. Without them, the environment names the servers.
        feedback: Where messages and progress go.

    Returns:
        A new scenario, which knows the first map and all flights. `Operation.of` gives them, and the figures.

    Example:
        >>> scenario = load_scenario("steg")
        >>> mission = Mission(drones=1, budget_m=5000, pod=0.8)
        >>> after = update_scenario(scenario, plan_paths(scenario, "spiral", mission), mission)
        >>> after.total < scenario.total
        True
    """
    added = hypotheses_of(
        hypotheses=hypotheses, clues=clues, clue=clue, clue_confidence=clue_confidence, feedback=feedback
    )
    # A case refuses a direction or a confidence that is not valid.
    Case(direction_deg=direction_deg, direction_confidence=1 if direction_confidence is None else direction_confidence)
    mission = mission_or_default(mission)
    earlier = scenario_of(scenario).case.last_seen
    flown = None if paths is None else paths_of(paths, scenario.crs, mission, feedback)
    flown, areas = searched_on_foot(scenario, flown, mission, assignments, reported, feedback)
    until = _next_start(scenario, flown, mission) if last_seen else None
    zone = mission.time_zone or scenario.record.time_zone
    missing = time_missing(hours_missing, last_seen, until, zone, scenario.ipp, earlier)
    is_more_known = direction_deg is not None or missing.hours is not None or bool(added) or cut_at_reach
    if missing.hours is None and earlier is not None:
        missing = _counted_on(scenario, flown, mission)
        cut_at_reach = cut_at_reach or scenario.case.cut_at_reach
        is_more_known = is_more_known or (missing.hours is not None and cut_at_reach)
    if not is_more_known and missing.hours is None and flown is None and not areas:
        raise InputError(
            "There is nothing new. Give flown paths, assignments, a clue, a direction, hypotheses or a time missing.",
            "paths",
        )
    operation = Operation.of(scenario, feedback)
    if operation.periods:  # hazards may have been added since the first map
        operation = replace(operation, first=operation.first.with_hazards(scenario.landscape.hazards))
    case = operation.first.case.with_direction(direction_deg, direction_confidence, feedback)
    if is_more_known:
        check_flights_known(operation, "scenario")
        case = case.with_additions(added, missing, cut_at_reach, feedback)
        rebuilt = _rebuilt(operation.first, case, path_of(osm), servers or Servers(), feedback.part(0, 0.8))
        operation = operation.on_map(rebuilt, feedback.part(0.8, 1))
    elif osm is not None:
        raise InputError(
            "The file is read only for a clue, a direction, a hypothesis or a time. Leave it out.", "osm_file"
        )
    elif missing.hours is not None:
        operation = _with_time_missing(operation, case.with_additions((), missing, False, feedback), feedback)
    try:
        operation = _after(operation, flown, areas, mission, source, feedback)
    except NothingNewError as error:
        if not is_more_known:
            raise
        feedback.warn(f"No search is added. {error}")
    return with_news_logged(operation.now, scenario, mission.time_zone)


def _after(
    operation: Operation,
    flown: gpd.GeoDataFrame | Plan | None,
    areas: Sequence[Flight],
    mission: Mission,
    source: str,
    feedback: Feedback,
) -> Operation:
    """Return the operation with one more period, if there are paths or the flights of assignments."""
    if flown is None:
        return operation.after(None, mission, "assignments", feedback, areas) if areas else operation
    operation = replace(operation, first=with_hazards_of_paths(operation.first, flown, feedback))
    return operation.after(flown, mission, source, feedback, areas)


def _next_start(scenario: Scenario, flown: gpd.GeoDataFrame | Plan | None, mission: Mission) -> datetime | None:
    """Return the mission's start, or else the end of the flights, or None if they have no times."""
    if mission.start_moment is not None or flown is None:
        return mission.start_moment
    with blaming("paths"):
        plan = plan_from_paths(flown, scenario.landscape, mission, SILENT)
    ends = (plan.end, Period(number=0, source="", plan=plan).end)
    return next((end for end in ends if end is not None and end.tzinfo is not None), None)


def _counted_on(scenario: Scenario, flown: gpd.GeoDataFrame | Plan | None, mission: Mission) -> TimeMissing:
    """Return the time missing from the map's time last seen to the start, or else to the end of the flights.

    It is not known if they have no times, and flights never make it shorter.
    """
    until = _next_start(scenario, flown, mission)
    seen = scenario.case.last_seen
    if until is None or seen is None:
        return TimeMissing()
    hours = (until.timestamp() - seen.timestamp()) / 3600
    if flown is not None and not (scenario.case.hours_missing or 0) < hours <= MAX_HOURS_MISSING:
        return TimeMissing()
    return time_missing(None, seen, until, mission.time_zone, scenario.ipp)


def _with_time_missing(operation: Operation, case: Case, feedback: Feedback) -> Operation:
    """Return the operation with another time missing and its reach. The map is not cut there, so it stays as it is."""
    first = replace(operation.first, case=case, reach=None)
    if (features := first.features) is not None:
        first = with_reach(first, with_source_shapes(features, SILENT), feedback)
    now = replace(operation.now, case=case, reach=first.reach)
    return Operation.resumed(first, operation.plans, now) if operation.periods else Operation.starting_at(first)


def check_flights_known(operation: Operation, parameter: str) -> None:
    """Refuse an operation that began on a map whose earlier searches it knows only by their result."""
    if operation.first.origin.searches:
        raise InputError(
            "This map has been searched, but those flights are not stored with it, so they could not count on a new "
            "map. Give the scenario folder that the update wrote.",
            parameter,
        )


def _rebuilt(old: Scenario, case: Case, osm_file: Path | None, servers: Servers, feedback: Feedback) -> Scenario:
    """Return a first map as if this case had been known from the start. Its data is read again, since it may grow.

    `osm_file` takes the place of the file or the download that the map records.
    """
    try:
        settings = _settings(old, case, feedback)
    except InputError as error:
        if error.parameter not in ("terrain", "climate"):
            raise
        raise InputError(
            f"A new subject needs the {error.parameter}, and the map was built without one. {_BUILD_AGAIN}",
            "hypotheses",
        ) from None
    files = old.data_files or _files_of_older_map(old)
    sources = _sources(old, files, osm_file, servers)
    if files.osm_file and not sources.osm_file:
        cause = f"“{name_in(files.osm_file)}” is not at hand or has changed"
        new = _from_stored_features(old, settings, sources, cause, feedback)
    elif not sources.use_osm:
        new = _from_stored_features(old, settings, sources, "No OpenStreetMap data is recorded", feedback)
    else:
        try:
            new = _from_osm(old, settings, sources, files, feedback)
        except DownloadError as error:
            feedback.warn(str(error))
            new = _from_stored_features(old, settings, sources, "The download failed", feedback)
    new = _with_grown_elevation(old, new, sources, feedback.part(1, 1))
    return replace(new, name=old.name).with_hazards(all_hazards(new.crs, old.landscape.hazards, new.landscape.hazards))


def _settings(old: Scenario, case: Case, feedback: Feedback) -> MapSettings:
    """Return the settings that a map was built with, but with another case."""
    if old.profile is None or old.origin.model not in MODELS:
        raise InputError(
            "This map is a raster from elsewhere, so it cannot be made anew. Build one from features.", "scenario"
        )
    sizes = [size for size in SIZES if math.isclose(radius_holding(old.parts, size), old.radius_m)]
    if not sizes and old.boundary is None:
        raise InputError(f"The map does not end at one of its rings. {_BUILD_AGAIN}", "scenario")
    if old.data_files and old.data_files.size in sizes:  # several fit if a polygon sets the radius
        sizes = [old.data_files.size]
    case = replace(case, terrain=case.terrain or old.profile.terrain, climate=case.climate or old.profile.climate)
    is_calibrated = old.origin.model == "calibrated"
    return MapSettings(
        ipp=old.ipp,
        profile=old.profile,
        size=(sizes or SIZES)[-1],
        boundary=old.boundary,
        cell_m=old.grid.cell_m,
        model=old.origin.model,
        background_weight=(old.origin.background_weight or 0.0) if is_calibrated else DEFAULT_BACKGROUND_WEIGHT,
        case=with_terrain_class(case, None, old.ipp, old.landscape.terrain, feedback),
    )


def _files_of_older_map(old: Scenario) -> DataFiles:
    """Return the data files of a map of format version 1, which names its data only in words."""
    source = old.origin.source or ""
    if "; times " in source:
        raise InputError(f"The map was multiplied by a raster whose place is not recorded. {_BUILD_AGAIN}", "scenario")
    return DataFiles(
        use_osm=False,
        osm_file=None,
        tags="sarenv" if "tag table sarenv" in source else TAG_TABLES[0],
        has_own_layers=source.startswith("layer ") or "; layer " in source,
        multiplier=None,
        canopy=None,
        canopy_unit=None,
    )


def _sources(old: Scenario, files: DataFiles, new_osm_file: Path | None, servers: Servers) -> Sources:
    """Return all that a map was built from, except the user's own layers."""
    canopy = old.landscape.canopy
    if files.canopy is None and canopy is not None and not canopy.is_from_features:
        raise InputError(
            f"The map got its canopy after it was built, and cannot grow with it. {_BUILD_AGAIN}", "scenario"
        )
    rasters = tuple(map(_required_file, files.canopy or ()))
    osm_file = new_osm_file or (files.osm_file and place_of(files.osm_file))
    return Sources(
        servers=servers,
        osm_file=Path(osm_file) if osm_file else None,
        use_osm=files.use_osm or new_osm_file is not None,
        tags=files.tags if files.tags in TAG_TABLES else Path(_required_file(files.tags)),
        raster=files.multiplier and _required_file(files.multiplier),
        elevation=old.landscape.terrain or ElevationSource(is_declined=True),
        canopy=CanopySource(rasters=rasters, unit=files.canopy_unit, is_declined=files.canopy is None),
    )


def _with_grown_elevation(old: Scenario, new: Scenario, sources: Sources, feedback: Feedback) -> Scenario:
    """Return the new map with a new download of the elevation, if it has grown and the old one's was downloaded."""
    terrain = old.landscape.terrain
    if terrain is None or new.radius_m <= old.radius_m or not is_download(terrain.origin.source):
        return new
    try:
        return with_elevation(new, sources.servers.for_elevation(ElevationSource()), feedback)
    except DownloadError:
        feedback.warn("The download of the elevation failed, so it reaches as far as it did. No route may leave it.")
        return new


def _required_file(reference: str) -> str:
    """Return the place of a file that the map cannot be made without."""
    if place := place_of(reference):
        return place
    raise InputError(
        f"The map was built with “{name_in(reference)}”, which is not at hand or has changed. {_BUILD_AGAIN}",
        "scenario",
    )


def _from_osm(old: Scenario, settings: MapSettings, sources: Sources, files: DataFiles, feedback: Feedback) -> Scenario:
    """Return the map from OpenStreetMap data, with the user's own features as far as the old map kept them."""
    if not files.has_own_layers:
        return make_scenario(settings, sources, feedback)
    features = _stored_features(old, "It was built from your own layers")
    own = features[features["osm_id"].isna()]
    new = make_scenario(settings, replace(sources, layers=[("own features", own)]), feedback)
    return _with_warning(new, "Your own layers count only as far as the earlier map reached.", feedback)


def _from_stored_features(
    old: Scenario, settings: MapSettings, sources: Sources, cause: str, feedback: Feedback
) -> Scenario:
    """Return the map from the old one's stored features, for a search that must go on without the data."""
    features = _stored_features(old, cause)
    only_features = replace(sources, use_osm=False, osm_file=None, layers=[("features", features)])
    try:
        new = make_map_of_features(settings, only_features, feedback)
    except DownloadError as error:
        raise DownloadError(f"{error} That needs a new map. {_BUILD_AGAIN}", "scenario") from None
    origin = replace(old.origin, warnings=tuple(dict.fromkeys([*old.origin.warnings, *new.origin.warnings])))
    new = replace(new, origin=origin, data_files=old.data_files, feature_source=features)
    return _with_warning(
        new,
        f"{cause}, so the map is made from the scenario's stored features. Ground beyond them counts as unmapped. To "
        "mend that, add the clue, the direction or the time again with an OpenStreetMap file (--osm).",
        feedback,
    )


def _stored_features(old: Scenario, cause: str) -> gpd.GeoDataFrame:
    """Return a map's features, and refuse a raster that has none. `cause` says why they are needed."""
    if old.features is None:
        raise InputError(
            f"The map cannot be made anew. {cause}, and a raster alone has no features. Give the scenario's folder.",
            "scenario",
        )
    return old.features


def _with_warning(scenario: Scenario, warning: str, feedback: Feedback) -> Scenario:
    """Warn, and return the scenario with that warning for later steps to repeat."""
    feedback.warn(warning)
    warnings = tuple(dict.fromkeys([*scenario.origin.warnings, warning]))
    return replace(scenario, origin=replace(scenario.origin, warnings=warnings))
