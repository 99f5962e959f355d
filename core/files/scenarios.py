"""Scenario folders, and opening a scenario from wherever it is stored."""

from __future__ import annotations

from os import PathLike
from pathlib import Path

import geopandas as gpd

from ..compute.positions import parse_position
from ..compute.scenario import Scenario
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from ..values.position import Position
from . import styles
from .probability_raster import read_map, write_map
from .staging import Staging
from .vector import read_layer, write_layer

MAP_FILE = "probability.tif"
LAYERS_FILE = "scenario.gpkg"


def load_scenario(
    source: str | PathLike[str],
    size: str | None = None,
    *,
    ipp: str | Position | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Scenario:
    """Open a scenario folder or a raster, cut to the ring called `size` if one is given.

    A raster from elsewhere is normalised to 1. It records no IPP, so give one as `ipp`, such as "47.11, 9.58".
    """
    with blaming("ipp"):
        position = parse_position(ipp) if isinstance(ipp, str) else ipp
    path = Path(source).expanduser()
    with blaming("scenario"):
        if path.is_dir():
            if not (path / MAP_FILE).is_file():
                raise InputError(f"The folder “{path}” is not a scenario: it has no {MAP_FILE}. Choose another.")
            path /= MAP_FILE
        name = path.resolve().parent.name if path.name == MAP_FILE else path.stem
        # What is not a file may still be one of GDAL's names, such as GPKG:file:table.
        if not path.exists() and not (":" in str(source)[2:] or str(source).startswith("/vsi")):
            raise InputError(f"There is no file or folder “{path}”. Check the name.")
        scenario = read_map(path if path.exists() else str(source), name, position, feedback)
    for warning in scenario.origin.warnings:
        feedback.warn(f"When the map was built: {warning}")
    return scenario.cut(size, feedback)


def load_features(folder: Path) -> gpd.GeoDataFrame:
    """The feature layer of a scenario folder."""
    if not (folder / LAYERS_FILE).is_file():
        raise InputError(
            f"“{folder}” is not a scenario folder with a {LAYERS_FILE}, so it has no features.", "scenario"
        )
    return read_layer(folder / LAYERS_FILE, "Polygon", "features")


def scenario_files(source: Path) -> list[Path]:
    """The files that make up a scenario, which no output may replace."""
    return [source / MAP_FILE, source / LAYERS_FILE] if source.is_dir() else [source]


def save_map(scenario: Scenario, path: Path, staging: Staging) -> None:
    """Stage the map, and beside it the style that QGIS applies on opening it."""
    write_map(scenario, staging.path_for(path))
    staging.path_for(path.with_suffix(".qml")).write_text(styles.probability(scenario), encoding="utf-8")


def save_scenario(scenario: Scenario, features: gpd.GeoDataFrame, folder: Path, staging: Staging) -> None:
    """Stage a scenario folder. Other files in `folder` stay."""
    save_map(scenario, folder / MAP_FILE, staging)
    layers = staging.path_for(folder / LAYERS_FILE)
    write_layer(features, layers, "features", styles.features())
    write_layer(scenario.rings(), layers, "rings", styles.rings())
    write_layer(scenario.ipp_layer(), layers, "ipp", styles.ipp())
