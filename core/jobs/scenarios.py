"""These jobs open a scenario, save it, and convert it from one kind of folder to another."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import geopandas as gpd

from ..files.folders import scenarios as stored
from ..files.folders.layout import (
    AREAS_LAYER,
    CANOPY_FILE,
    ELEVATION_FILE,
    FIRST_MAP_FILE,
    LAYERS_FILE,
    MAP_FILE,
    POINTS_LAYER,
    REACH_LAYER,
    features_file_of,
)
from ..files.folders.sarenv_folder import save_sarenv_folder
from ..files.rasters.canopy_sources import CanopySource
from ..files.rasters.elevation_sources import ElevationSource
from ..files.rasters.probability_raster import write_map
from ..files.rasters.sources import Rasters
from ..files.vectors.geopackage import other_layers
from ..files.vectors.vector import geometry_types, read_layer, write_layer
from ..geo.projection import to_xy
from ..landscape.features import no_features
from ..operation.operation import Operation
from ..probability.feature_record import records_in
from ..probability.scenario import Scenario
from ..reports import styles
from ..values.errors import InputError
from ..values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback
from ..values.lists import as_list
from ..values.parameters.maps import FOLDER_FORMAT
from ..values.vocabulary import FOLDER_FORMATS, SIZES
from . import saving
from .arguments import File, Place, named_path, position_of
from .hazards import GivenHazards, with_given_hazards
from .outputs import Staging, input_files, staged_outputs
from .sources import Servers

_FEATURES_OF_MAP = "features_of_map"


def load_scenario(
    source: File,
    size: str | None = None,
    *,
    ipp: Place | None = None,
    elevation: Rasters | None = None,
    elevation_unit: str | None = None,
    elevation_crs: str | None = None,
    canopy: Rasters | None = None,
    canopy_unit: str | None = None,
    hazards: GivenHazards | None = None,
    servers: Servers | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Scenario:
    """Open a scenario. One that was updated brings its earlier flights, which scores on it allow for.

    Args:
        source: A scenario folder, a folder of the SAREnv authors, or a raster. A raster from elsewhere is normalised
            to 1.
        size: The ring to cut the map to: "small", "medium", "large" or "xlarge". Without it, the map is whole, and the
            patterns keep to its medium ring. With "whole", they search all of it.
        ipp: For a raster that records no IPP: text such as "47.11, 9.58", or (latitude, longitude).
        elevation: A raster of the ground's heights, several tiles, or "download" for Copernicus GLO-30. It takes the
            place of any that the scenario has, and "none" leaves that out. Nothing is written into the scenario.
        elevation_unit: "m" or "ft", for rasters that do not state the unit of their heights.
        elevation_crs: The coordinate system of a raster that names none, such as "EPSG:2056".
        canopy: What hides a person from a camera: a raster of the share of the ground under crowns, a tile of ESA
            WorldCover, several such files, or "download" for WorldCover. It takes the place of the scenario's cover.
            "none" leaves that of its features. The probabilities stay as they are, and nothing is written.
        canopy_unit: "fraction", "percent" or "worldcover", for rasters whose values do not show what they are.
        hazards: A file or a frame of points and lines with a `height`, an OpenStreetMap file, or a list of those.
            They join the scenario's, and nothing is written. "download" takes OpenStreetMap's from Overpass, and "none"
            is your word that there are no others.
        servers: A front end's own settings for downloads. Without them, the environment names the servers.
        feedback: Where messages go. The warnings from when the map was built are repeated.

    Returns:
        The scenario.

    Example:
        >>> load_scenario("steg", size="small").radius_m
        1100.0
    """
    servers = servers or Servers()
    new_elevation = ElevationSource.given(elevation, elevation_unit, crs=elevation_crs)
    new_canopy = servers.for_canopy(CanopySource.given(canopy, canopy_unit))
    scenario = stored.read_scenario(
        source,
        size,
        ipp=None if ipp is None else position_of(ipp, "ipp", feedback),
        new_elevation=None if new_elevation is None else servers.for_elevation(new_elevation),
        new_canopy=new_canopy,
        feedback=feedback,
    )
    if (beside := features_file_of(Path(source).expanduser())).is_file():
        scenario = replace(scenario, feature_source=partial(_features_beside, beside.absolute(), scenario))
    return with_given_hazards(scenario, hazards, feedback, servers.download_hazards)


def save_features_beside(scenario: Scenario, map_file: File, staging: Staging, feedback: Feedback) -> None:
    """Stage a scenario's features beside a map outside a folder. A file of the user's own there is never touched."""
    file = features_file_of(named_path(map_file))
    if other_layers(file, [_FEATURES_OF_MAP]):
        feedback.warn(f"“{file}” holds other layers, so the map is saved without its features. Rename that file.")
    else:
        write_layer(features_or_empty(scenario), staging.path_for(file), _FEATURES_OF_MAP, styles.features())


def _features_beside(file: Path, scenario: Scenario) -> gpd.GeoDataFrame | None:
    """Return a scenario's own features, or else those in a file beside its map, if they were made for its IPP."""
    if scenario.features is not None or _FEATURES_OF_MAP not in geometry_types(file):
        return scenario.features
    features = read_layer(file, "Polygon", _FEATURES_OF_MAP)
    ipps = [to_xy(position_of(record["ipp"], "scenario", SILENT), scenario.crs) for record in records_in(features)]
    return features if any(math.dist(xy, scenario.ipp_xy) < 1 for xy in ipps) else None


def stored_features(source: File, scenario: Scenario, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the features in the folder that a scenario was opened from, and refuse a raster, which has none."""
    features = stored.load_features(named_path(source), scenario, feedback)
    if features is None:
        raise InputError("A raster has no features. Give a scenario folder.", "scenario")
    return features


def save_scenario(
    scenario: Scenario,
    folder: File,
    *,
    format: str = "qsarenv",
    staging: Staging | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> None:
    """Write a scenario folder, which QGIS, the command line and `load_scenario` open.

    Args:
        scenario: The map, with its features, its elevation and any earlier searches.
        folder: It is made if need be. Other files in it stay.
        format: "qsarenv", or "sarenv" for the authors' heatmap.npy and features.geojson, without elevation or flights.
        staging: A front end's staging, so that it writes these files together with its other outputs or not at all.
        feedback: Where messages go.

    Example:
        >>> save_scenario(load_scenario("steg", size="small"), "small")
        >>> load_scenario("small").radius_m
        1100.0
    """
    FOLDER_FORMAT.check(format)
    operation = Operation.of(scenario, SILENT)
    with staged_outputs("folder", staging=staging) as staging:
        target = named_path(folder)
        if format == "sarenv":
            if scenario.landscape.terrain:
                feedback.warn("The SAREnv authors' format holds no elevation, so it is left out.")
            save_sarenv_folder(scenario, scenario.features, target, staging, feedback)
            return
        if operation.periods and operation.first.grid != scenario.grid:
            feedback.warn("The map was cut after its searches, so it is saved without their flights. Save it whole.")
            operation = Operation.starting_at(scenario)
        saving.stage_folder(operation.now, scenario.features, target, staging, feedback)
        saving.stage_history(operation, target / MAP_FILE, staging, feedback)


def save_raster(
    scenario: Scenario, file: File, *, staging: Staging | None = None, feedback: Feedback = DEFAULT_FEEDBACK
) -> None:
    """Write a map as a GeoTIFF outside a scenario folder, with its elevation, its cover and its style beside it.

    A map that was searched takes its first version and its flights along.
    """
    path = named_path(file)
    with staged_outputs(staging=staging) as staging:
        saving.stage_map(scenario, path, staging, feedback)
        if scenario.origin.searches:
            saving.stage_history(Operation.of(scenario, SILENT), path, staging, feedback)


def map_file_in(folder: File) -> Path:
    """Return the map of a scenario folder. Opened there, it knows the folder's features and flights."""
    return Path(folder, MAP_FILE)


def layers_of_case(scenario: Scenario) -> dict[str, tuple[gpd.GeoDataFrame, str]]:
    """Return the layers of a scenario's case, each with its style, as "reach", "areas" and "points".

    A layer that the scenario has nothing for is left out.
    """
    layers = saving.case_layers(scenario)
    names = {"reach": REACH_LAYER, "areas": AREAS_LAYER, "points": POINTS_LAYER}
    return {key: layers[name] for key, name in names.items() if len(layers[name][0])}


def features_or_empty(scenario: Scenario) -> gpd.GeoDataFrame:
    """Return a scenario's feature layer, or for a raster an empty one with the same fields."""
    return no_features(scenario.crs) if scenario.features is None else scenario.features


def convert_scenario(
    source: File,
    folder: File | None,
    *,
    size: str | None = None,
    format: str = FOLDER_FORMATS[0],
    elevation: Rasters | None = None,
    canopy: Rasters | None = None,
    hazards: GivenHazards | None = None,
    staging: Staging | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
    **options: Any,
) -> Scenario:
    """Open a scenario with its features, save it as a `folder` of either format if one is given, and return it.

    The folder may be the scenario's own if the whole map gets a new elevation, canopy or hazards, and its other layers
    then stay as they are. The `options` are the other keywords of `load_scenario`. A caller's `staging` must protect
    the files of `conversion_inputs`.
    """
    FOLDER_FORMAT.check(format)
    for key, rasters in (("elevation", elevation), ("canopy", canopy)):
        if rasters and format == "sarenv":
            raise InputError(f"The SAREnv authors' format holds no {key}. Leave one of the two out.", key)
    scenario = load_scenario(
        source, size, elevation=elevation, canopy=canopy, hazards=hazards, feedback=feedback, **options
    )
    scenario = replace(scenario, feature_source=stored.load_features(Path(source).expanduser(), scenario, feedback))
    if folder is None:
        return scenario
    inputs = conversion_inputs(source, folder, size=size, elevation=elevation, canopy=canopy, hazards=hazards)
    with staged_outputs("folder", inputs, staging) as staging:
        target = named_path(folder)
        if format == "sarenv" or not _is_own_folder(source, target):
            save_scenario(scenario, target, format=format, staging=staging, feedback=feedback)
            return scenario
        saving.stage_map(scenario, target / MAP_FILE, staging, feedback)
        if as_list(hazards):
            saving.stage_hazards(scenario, target, staging)
        operation = Operation.of(scenario, SILENT)
        if operation.periods:
            write_map(operation.first, staging.path_for(target / FIRST_MAP_FILE))
    return scenario


def conversion_inputs(
    source: File,
    folder: File | None,
    *,
    size: str | None = None,
    elevation: Rasters | None = None,
    canopy: Rasters | None = None,
    hazards: GivenHazards | None = None,
) -> list[Path]:
    """Return the files that a conversion must not replace.

    Those are the new files and the scenario's, except the ones that the new files change in its own folder.
    """
    rasters = [
        raster
        for given in (elevation, canopy)
        if given
        for raster in ([given] if isinstance(given, str | PathLike) else given)
    ]
    own = input_files(scenarios=[source])
    of_hazards = as_list(hazards)
    own += input_files(each for each in of_hazards if isinstance(each, str | PathLike))
    if (
        (rasters or of_hazards)
        and folder
        and size not in SIZES
        and _is_own_folder(source, target := named_path(folder))
    ):
        names = (MAP_FILE, FIRST_MAP_FILE, ELEVATION_FILE, CANOPY_FILE, *([LAYERS_FILE] if of_hazards else []))
        changed = {(target / name).resolve() for name in names}
        own = [file for file in own if file.resolve() not in changed]
    return own + input_files(rasters)


def _is_own_folder(source: File, folder: Path) -> bool:
    """Return whether `source` is the scenario folder `folder`, or the map in it."""
    path = Path(source).expanduser()
    map_file = path / MAP_FILE if path.is_dir() else path
    return map_file.is_file() and (folder / MAP_FILE).is_file() and map_file.samefile(folder / MAP_FILE)


def stored_time_zone(source: str | Path) -> str | None:
    """Return the time zone that a stored scenario's case was given. What is wrong with the file is told on loading."""
    try:
        return load_scenario(source, feedback=SILENT).record.time_zone
    except InputError:
        return None
