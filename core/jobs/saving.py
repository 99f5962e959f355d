"""These steps stage the files of a scenario, with the styles in which QGIS opens them."""

from __future__ import annotations

import shutil
from collections.abc import Collection
from itertools import count
from pathlib import Path

import geopandas as gpd

from ..files.folders.layout import (
    AREAS_LAYER,
    CANOPY_FILE,
    ELEVATION_FILE,
    FIRST_MAP_FILE,
    FLIGHTS_FILE,
    LAYERS_FILE,
    MAP_FILE,
    POINTS_LAYER,
    REACH_LAYER,
    canopy_file_of,
    elevation_file_of,
    history_of,
)
from ..files.folders.sarenv_folder import is_sarenv_folder
from ..files.rasters.probability_raster import read_map, write_map
from ..files.rasters.stored import (
    is_stored_canopy,
    is_stored_elevation,
    read_canopy_record,
    write_stored_canopy,
    write_stored_elevation,
)
from ..files.staging import Staging
from ..files.vectors.geopackage import copy_database, other_layers
from ..files.vectors.vector import write_layer
from ..landscape.features import no_features
from ..operation.operation import Operation, flights_layer
from ..probability.origin import PastSearch
from ..probability.scenario import Scenario
from ..reports import styles
from ..values.errors import InputError, OutputError
from ..values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback
from .hazards import hazard_layers


def stage_map(scenario: Scenario, path: Path, staging: Staging, feedback: Feedback = DEFAULT_FEEDBACK) -> None:
    """Stage the map, and beside it its elevation, its cover and the style that QGIS applies on opening it."""
    write_map(scenario, staging.path_for(path))
    staging.path_for(path.with_suffix(".qml")).write_text(styles.probability(scenario), encoding="utf-8")
    _stage_elevation(scenario, elevation_file_of(path), staging, feedback)
    _stage_canopy(scenario, canopy_file_of(path), staging, feedback)
    if path.name == MAP_FILE:
        _set_searches_aside(path.parent, scenario, staging, feedback)


def _stage_elevation(scenario: Scenario, path: Path, staging: Staging, feedback: Feedback) -> None:
    """Stage the elevation, or the removal of an earlier map's. A file of the user's own at `path` is never touched."""
    terrain = scenario.landscape.terrain
    if terrain is None:
        if is_stored_elevation(path):
            staging.remove(path)
            feedback.warn(f"The new map has no elevation, so “{path}”, which was the earlier map's, is removed.")
        return
    if path.exists() and not is_stored_elevation(path):
        raise OutputError(
            f"The map's elevation would replace “{path}”, which is not a scenario's or is damaged. Rename or remove "
            "that file, or choose another place for the map."
        )
    write_stored_elevation(terrain, staging.path_for(path))


def _stage_canopy(scenario: Scenario, path: Path, staging: Staging, feedback: Feedback) -> None:
    """Stage the cover, or the removal of an earlier map's. A file of the user's own at `path` is never touched.

    Saving needs no cover, so one that cannot be read is no error.
    """
    try:
        canopy = scenario.landscape.canopy_on_grid
    except InputError as error:
        feedback.warn(f"The map is saved without its cover. {error}")
        return
    earlier = read_canopy_record(path)
    if earlier and not earlier.is_from_features and (canopy is None or canopy.is_from_features):
        feedback.warn(f"The earlier map had cover from {earlier.source}, in “{path}”. The new map has not.")
    if canopy is None:
        if earlier:
            staging.remove(path)
    elif earlier or not path.exists():
        write_stored_canopy(canopy, staging.path_for(path))
    elif canopy.is_from_features:
        feedback.warn(f"“{path}” is not a scenario's cover, or is damaged. It is left as it is, and is not used.")
    else:
        raise OutputError(
            f"The map's cover would replace “{path}”, which is not a scenario's or is damaged. Rename or remove that "
            "file, or choose another place for the map."
        )


def stage_folder(
    scenario: Scenario,
    features: gpd.GeoDataFrame | None,
    folder: Path,
    staging: Staging,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> None:
    """Stage a scenario folder. Other files in `folder` stay, and so do other layers in its GeoPackage."""
    if is_sarenv_folder(folder) and not (folder / MAP_FILE).is_file():
        raise OutputError(f"“{folder}” holds a scenario in the SAREnv authors' format. Choose another folder.")
    stage_map(scenario, folder / MAP_FILE, staging, feedback)
    occasional = case_layers(scenario) | hazard_layers(scenario)
    stale = other_layers(folder / LAYERS_FILE, ())
    layers = _stage_with_other_layers(
        folder / LAYERS_FILE, ("features", "rings", "ipp", *occasional), staging, feedback
    )
    write_layer(no_features(scenario.crs) if features is None else features, layers, "features", styles.features())
    write_layer(scenario.rings(), layers, "rings", styles.rings())
    write_layer(scenario.ipp_layer(), layers, "ipp", styles.ipp())
    _write_unless_empty(occasional, stale, layers)


def stage_hazards(scenario: Scenario, folder: Path, staging: Staging) -> None:
    """Stage the layers of hazards in a scenario's own folder. All its other layers stay."""
    target = folder / LAYERS_FILE
    scratch = staging.path_for(target)
    if stale := other_layers(target, ()):
        copy_database(target, scratch)
    else:
        write_layer(no_features(scenario.crs), scratch, "features", styles.features())
    _write_unless_empty(hazard_layers(scenario), stale, scratch)


def _write_unless_empty(layers: dict[str, tuple[gpd.GeoDataFrame, str]], stale: Collection[str], file: Path) -> None:
    """Write the styled layers that have features, or that take the place of a `stale` one."""
    for name, (layer, style) in layers.items():
        if len(layer) or name in stale:
            write_layer(layer, file, name, style)


def case_layers(scenario: Scenario) -> dict[str, tuple[gpd.GeoDataFrame, str]]:
    """Return the layers that show the case, each with its style and by its name in a folder. Any may be empty."""
    hypotheses = scenario.hypotheses()
    is_point = hypotheses.geom_type == "Point"
    reach = gpd.GeoDataFrame({"label": []}, geometry=[], crs=scenario.crs) if scenario.reach is None else scenario.reach
    return {
        REACH_LAYER: (reach, styles.reach()),
        AREAS_LAYER: (hypotheses[~is_point], styles.hypothesis_areas()),
        POINTS_LAYER: (hypotheses[is_point], styles.hypothesis_points()),
    }


def _stage_with_other_layers(target: Path, ours: Collection[str], staging: Staging, feedback: Feedback) -> Path:
    """Return where to write the layers `ours` of a GeoPackage, so that the user's own layers in it stay."""
    scratch = staging.path_for(target)
    if others := other_layers(target, ours):
        copy_database(target, scratch)
        feedback.info(f"{target.name} keeps its other layers: {', '.join(others)}.")
    return scratch


def stage_history(operation: Operation, map_file: Path, staging: Staging, feedback: Feedback) -> None:
    """Stage the first map and all flights beside the operation's map, if there are any."""
    if not operation.periods:
        return
    first_file, flights_file = history_of(map_file)
    write_map(operation.first, staging.path_for(first_file))
    flights = flights_layer(operation)
    scratch = _stage_with_other_layers(flights_file, ["flights"], staging, feedback)
    write_layer(flights, scratch, "flights", styles.flown(flights["drone"]))


def _set_searches_aside(folder: Path, scenario: Scenario, staging: Staging, feedback: Feedback) -> None:
    """Stage a copy of `folder` inside itself, if it holds other searches than those of `scenario`."""
    stored = _searches_in(folder / MAP_FILE)
    history_files = [folder / name for name in (FIRST_MAP_FILE, FLIGHTS_FILE) if (folder / name).is_file()]
    if stored and stored == scenario.origin.searches:
        return
    if not stored and len(history_files) < 2:
        return

    aside = next(place for number in count(1) if not (place := folder / f"earlier-searches-{number}").exists())
    files = [folder / MAP_FILE, (folder / MAP_FILE).with_suffix(".qml"), folder / LAYERS_FILE, *history_files]
    if is_stored_elevation(folder / ELEVATION_FILE):
        files.append(folder / ELEVATION_FILE)
    if is_stored_canopy(folder / CANOPY_FILE):
        files.append(folder / CANOPY_FILE)
    for file in files:
        if file.is_file():
            copy = copy_database if file.suffix == ".gpkg" else shutil.copyfile
            copy(file, staging.path_for(aside / file.name))
    for file in history_files:
        staging.remove(file)
    feedback.warn(f"The searches that “{folder}” held are moved to “{aside}”, which opens as a scenario.")


def _searches_in(map_file: Path) -> tuple[PastSearch, ...]:
    """Return the searches that a stored map records, or none if it cannot be read."""
    try:
        return read_map(map_file, "", None, SILENT).origin.searches
    except InputError:
        return ()
