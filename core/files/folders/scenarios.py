"""Scenario folders, and opening a scenario from wherever it is stored."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from os import PathLike
from pathlib import Path

import geopandas as gpd

from ...geo.positions import parse_position
from ...landscape.features import no_features
from ...operation.operation import sweeps_of
from ...probability.scenario import Scenario
from ...reports import styles
from ...values.errors import InputError, OutputError, blaming
from ...values.feedback import DEFAULT_FEEDBACK, Feedback
from ...values.position import Position, text_or_position
from ..rasters.probability_raster import read_map, write_map
from ..staging import Staging
from ..vectors.geopackage import copy_database, other_layers
from ..vectors.vector import read_layer, write_layer
from .earlier_searches import set_searches_aside, stored_history
from .layout import FIRST_MAP_FILE, FLIGHTS_FILE, LAYERS_FILE, MAP_FILE, folder_of
from .sarenv_folder import (
    FEATURES_FILE,
    HEATMAP_FILE,
    is_sarenv_folder,
    read_sarenv_features,
    read_sarenv_map,
    save_sarenv_folder,
)


def load_scenario(
    source: str | PathLike[str],
    size: str | None = None,
    *,
    ipp: str | Position | tuple[float, float] | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Scenario:
    """Open a scenario folder, a SAREnv folder or a raster, cut to the ring called `size` if one is given.

    A raster from elsewhere is normalised to 1. It records no IPP, so give one as `ipp`, such as "47.11, 9.58".
    """
    with blaming("ipp"):
        given = None if ipp is None else text_or_position(ipp)
        position = parse_position(given, feedback) if isinstance(given, str) else given
    path = Path(source).expanduser()
    with blaming("scenario"):
        scenario = _read(source, path, position, feedback)
    if history := stored_history(folder_of(path), scenario):
        scenario = replace(scenario, searched=sweeps_of(history.flights))
    for warning in scenario.origin.warnings:
        feedback.warn(f"When the map was built: {warning}")
    return scenario.cut(size, feedback)


def _read(source: str | PathLike[str], path: Path, ipp: Position | None, feedback: Feedback) -> Scenario:
    if path.is_dir() and not is_scenario_folder(path):
        raise InputError(
            f"The folder “{path}” is not a scenario: it has no {MAP_FILE} or {HEATMAP_FILE}. Choose another."
        )
    if path.is_dir() and not (path / MAP_FILE).is_file():
        if ipp is not None:
            raise InputError("A SAREnv folder records its IPP. Leave the IPP out.", "ipp")
        return read_sarenv_map(path, feedback)
    path = path / MAP_FILE if path.is_dir() else path
    # What is not a file may still be one of GDAL's names, such as GPKG:file:table.
    if not path.exists() and not (":" in str(source)[2:] or str(source).startswith("/vsi")):
        raise InputError(f"There is no file or folder “{path}”. Check the name.")
    name = path.resolve().parent.name if path.name == MAP_FILE else path.stem
    return read_map(path if path.exists() else str(source), name, ipp, feedback)


def is_scenario_folder(path: Path) -> bool:
    """Ours, or the SAREnv authors'."""
    return (path / MAP_FILE).is_file() or is_sarenv_folder(path)


def load_features(source: Path, scenario: Scenario, feedback: Feedback) -> gpd.GeoDataFrame | None:
    """The feature layer of a folder of either kind. A raster has none."""
    if (source / LAYERS_FILE).is_file():
        return read_layer(source / LAYERS_FILE, "Polygon", "features")
    return read_sarenv_features(source, scenario, feedback) if is_sarenv_folder(source) else None


def scenario_files(source: Path) -> list[Path]:
    """The files that make up a scenario, which no output may replace."""
    folder = source if source.is_dir() else source.parent if source.name == MAP_FILE else None
    names = (MAP_FILE, LAYERS_FILE, FIRST_MAP_FILE, FLIGHTS_FILE, HEATMAP_FILE, FEATURES_FILE)
    return [source] if folder is None else [folder / name for name in names]


def save_map(scenario: Scenario, path: Path, staging: Staging, feedback: Feedback = DEFAULT_FEEDBACK) -> None:
    """Stage the map, and beside it the style that QGIS applies on opening it."""
    write_map(scenario, staging.path_for(path))
    staging.path_for(path.with_suffix(".qml")).write_text(styles.probability(scenario), encoding="utf-8")
    if path.name == MAP_FILE:
        set_searches_aside(path.parent, scenario, staging, feedback)


def save_scenario(
    scenario: Scenario,
    features: gpd.GeoDataFrame | None,
    folder: Path,
    staging: Staging,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> None:
    """Stage a scenario folder. Other files in `folder` stay, and so do other layers in its GeoPackage."""
    if is_sarenv_folder(folder) and not (folder / MAP_FILE).is_file():
        raise OutputError(f"“{folder}” holds a scenario in the SAREnv authors' format. Choose another folder.")
    save_map(scenario, folder / MAP_FILE, staging, feedback)
    layers = stage_with_other_layers(folder / LAYERS_FILE, ("features", "rings", "ipp"), staging, feedback)
    write_layer(no_features(scenario.crs) if features is None else features, layers, "features", styles.features())
    write_layer(scenario.rings(), layers, "rings", styles.rings())
    write_layer(scenario.ipp_layer(), layers, "ipp", styles.ipp())


def stage_with_other_layers(target: Path, ours: Collection[str], staging: Staging, feedback: Feedback) -> Path:
    """Where to write the layers `ours` of a GeoPackage, so that the user's own in it stay."""
    scratch = staging.path_for(target)
    if others := other_layers(target, ours):
        copy_database(target, scratch)
        feedback.info(f"{target.name} keeps its other layers: {', '.join(others)}.")
    return scratch


def save_folder(
    scenario: Scenario,
    features: gpd.GeoDataFrame | None,
    folder: Path,
    format: str,
    staging: Staging,
    feedback: Feedback,
) -> None:
    """Stage a folder in our format, qsarenv, or in the authors', sarenv."""
    if format == "sarenv":
        save_sarenv_folder(scenario, features, folder, staging, feedback)
    else:
        save_scenario(scenario, features, folder, staging, feedback)
