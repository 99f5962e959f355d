"""Making a map anew in the course of a search, when more is known. All earlier flights count on the new one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import geopandas as gpd

from ..files.folders.scenarios import load_scenario
from ..files.rasters.canopy_sources import CanopySource
from ..files.rasters.copernicus import is_download
from ..files.rasters.elevation_sources import Elevation, with_elevation
from ..operation.operation import Operation
from ..operation.replaying import check_flights_known, replayed
from ..probability.case import Case
from ..probability.hypothesis import Hypothesis
from ..probability.origin import DataFiles
from ..probability.parts import radius_holding
from ..probability.scenario import Scenario
from ..probability.settings import MapSettings
from ..values.errors import DownloadError, InputError
from ..values.feedback import SILENT, Feedback
from ..values.file_references import name_in, place_of
from ..values.vocabulary import DEFAULT_BACKGROUND_WEIGHT, MODELS, SIZES, TAG_TABLES
from .building import Sources, build_scenario, map_from_features
from .map_request import with_terrain_class

_BUILD_AGAIN = (
    "Build it again with all that is known, and name this scenario as the earlier searches (--searched): its flights "
    "then count."
)


@dataclass(frozen=True, kw_only=True)
class News:
    """What has become known. `sources` say how to reach OpenStreetMap; their file replaces the recorded one."""

    direction_deg: float | None = None
    direction_confidence: float | None = None
    hypotheses: Sequence[Hypothesis] = ()
    hours_missing: float | None = None
    cut_at_reach: bool = False
    sources: Sources = field(default_factory=Sources)

    def __post_init__(self) -> None:
        confidence = 1.0 if self.direction_confidence is None else self.direction_confidence
        Case(direction_deg=self.direction_deg, direction_confidence=confidence)  # it checks them

    def __bool__(self) -> bool:
        has_figure = self.direction_deg is not None or self.hours_missing is not None
        return has_figure or bool(self.hypotheses) or self.cut_at_reach

    def require(self, has_paths: bool) -> None:
        """Refuse an update that would change nothing."""
        if not self and not has_paths:
            raise InputError(
                "There is nothing new. Give flown paths, a clue, a direction, hypotheses or a time missing.", "paths"
            )


def searches_in(source: Path | str) -> Operation:
    """The operation in an updated folder, whose flights are to count on a new map."""
    try:
        searched = load_scenario(source, feedback=SILENT)
    except InputError as error:
        raise InputError(str(error), "searched") from None
    return searches_of(searched)


def searches_of(searched: Scenario) -> Operation:
    """Likewise for a map that is open."""
    if not searched.origin.searches:
        raise InputError("This map has not been searched. Give the folder that an update wrote.", "searched")
    earlier = Operation.of(searched, SILENT)
    check_flights_known(earlier, "searched")
    return earlier


def remade(operation: Operation, news: News, feedback: Feedback) -> Operation:
    """The operation as if the news had been known from the start. The map's data is read again, as it may grow."""
    old = operation.first
    case = old.case.with_direction(news.direction_deg, news.direction_confidence, feedback)
    if not news:
        if news.sources.osm_file:
            raise InputError(
                "The file is read only for a clue, a direction, a hypothesis or a time. Leave it out.", "osm_file"
            )
        return operation
    check_flights_known(operation, "scenario")
    case = case.with_news(news.hypotheses, news.hours_missing, news.cut_at_reach, feedback)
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
    sources = _sources(old, files, news)
    building = feedback.part(0, 0.8)
    if files.osm_file and not sources.osm_file:
        cause = f"“{name_in(files.osm_file)}” is not at hand or has changed"
        new = _from_stored_features(old, settings, sources, cause, building)
    elif not sources.use_osm:
        new = _from_stored_features(old, settings, sources, "No OpenStreetMap data is recorded", building)
    else:
        try:
            new = _from_osm(old, settings, sources, files, building)
        except DownloadError as error:
            feedback.warn(str(error))
            new = _from_stored_features(old, settings, sources, "The download failed", building)
    new = _with_grown_elevation(old, new, sources, building.part(1, 1))
    return replayed(operation, replace(new, name=old.name), feedback.part(0.8, 1))


def _settings(old: Scenario, case: Case, feedback: Feedback) -> MapSettings:
    """Those that `old` was built with, but for the case."""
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
    """A map of format version 1 names its data only in words."""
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


def _sources(old: Scenario, files: DataFiles, news: News) -> Sources:
    """All that `old` was built from, but for the user's own layers."""
    canopy = old.landscape.canopy
    if files.canopy is None and canopy is not None and not canopy.is_from_features:
        raise InputError(
            f"The map got its canopy after it was built, and cannot grow with it. {_BUILD_AGAIN}", "scenario"
        )
    rasters = tuple(map(_needed, files.canopy or ()))
    osm_file = news.sources.osm_file or (files.osm_file and place_of(files.osm_file))
    return replace(
        news.sources,
        osm_file=Path(osm_file) if osm_file else None,
        use_osm=files.use_osm or news.sources.osm_file is not None,
        tags=files.tags if files.tags in TAG_TABLES else Path(_needed(files.tags)),
        raster=files.multiplier and _needed(files.multiplier),
        elevation=old.landscape.terrain or Elevation(is_declined=True),
        canopy=CanopySource(rasters=rasters, unit=files.canopy_unit, is_declined=files.canopy is None),
    )


def _with_grown_elevation(old: Scenario, new: Scenario, sources: Sources, feedback: Feedback) -> Scenario:
    """Return the new map with a new download of the elevation, if it has grown and the old one's was downloaded."""
    terrain = old.landscape.terrain
    if terrain is None or new.radius_m <= old.radius_m or not is_download(terrain.origin.source):
        return new
    try:
        return with_elevation(new, Elevation(server=sources.elevation_server), feedback)
    except DownloadError:
        feedback.warn("The download of the elevation failed, so it reaches as far as it did. No route may leave it.")
        return new


def _needed(reference: str) -> str:
    """Return the place of a file that the map cannot be made without."""
    if place := place_of(reference):
        return place
    raise InputError(
        f"The map was built with “{name_in(reference)}”, which is not at hand or has changed. {_BUILD_AGAIN}",
        "scenario",
    )


def _from_osm(old: Scenario, settings: MapSettings, sources: Sources, files: DataFiles, feedback: Feedback) -> Scenario:
    if not files.has_own_layers:
        return build_scenario(settings, sources, feedback)[0]
    features = _stored_features(old, "It was built from your own layers")
    own = features[features["osm_id"].isna()]
    new, _ = build_scenario(settings, replace(sources, layers=[("own features", own)]), feedback)
    return _warned(new, "Your own layers count only as far as the earlier map reached.", feedback)


def _from_stored_features(
    old: Scenario, settings: MapSettings, sources: Sources, cause: str, feedback: Feedback
) -> Scenario:
    """For a search that must go on without the data."""
    features = _stored_features(old, cause)
    only_features = replace(sources, use_osm=False, osm_file=None, layers=[("features", features)])
    try:
        new = map_from_features(settings, only_features, feedback)
    except DownloadError as error:
        raise DownloadError(f"{error} That needs a new map. {_BUILD_AGAIN}", "scenario") from None
    origin = replace(old.origin, warnings=tuple(dict.fromkeys([*old.origin.warnings, *new.origin.warnings])))
    new = replace(new, origin=origin, data_files=old.data_files, feature_source=features)
    return _warned(
        new,
        f"{cause}, so the map is made from the scenario's stored features. Ground beyond them counts as unmapped. To "
        "mend that, add the clue, the direction or the time again with an OpenStreetMap file (--osm).",
        feedback,
    )


def _stored_features(old: Scenario, cause: str) -> gpd.GeoDataFrame:
    if old.features is None:
        raise InputError(
            f"The map cannot be made anew. {cause}, and a raster alone has no features. Give the scenario's folder.",
            "scenario",
        )
    return old.features


def _warned(scenario: Scenario, warning: str, feedback: Feedback) -> Scenario:
    """With a warning that later steps repeat."""
    feedback.warn(warning)
    warnings = tuple(dict.fromkeys([*scenario.origin.warnings, warning]))
    return replace(scenario, origin=replace(scenario.origin, warnings=warnings))
