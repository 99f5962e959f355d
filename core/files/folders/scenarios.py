"""Opening a scenario from wherever it is stored."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

import geopandas as gpd

from ...geo.positions import parse_position
from ...landscape.features import no_features
from ...landscape.sea import may_hold_sea_bed
from ...landscape.terrain import Terrain
from ...probability.scenario import Scenario
from ...values.errors import InputError, blaming
from ...values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback
from ...values.position import Position, text_or_position
from ..rasters.canopy_sources import CanopySource
from ..rasters.elevation_sources import Elevation, over_the_sea, with_elevation
from ..rasters.probability_raster import read_map
from ..vectors.vector import geometry_types, read_layer
from .earlier_searches import stored_operation
from .layout import FIRST_MAP_FILE, FLIGHTS_FILE, LAYERS_FILE, MAP_FILE, REACH_LAYER, companions_of, folder_of
from .sarenv_folder import (
    FEATURES_FILE,
    HEATMAP_FILE,
    is_sarenv_folder,
    read_sarenv_features,
    read_sarenv_map,
)
from .stored_cover import with_new_cover, with_stored_cover


def load_scenario(
    source: str | PathLike[str],
    size: str | None = None,
    *,
    ipp: str | Position | tuple[float, float] | None = None,
    elevation: str | PathLike[str] | Sequence[str | PathLike[str]] | None = None,
    elevation_unit: str | None = None,
    elevation_crs: str | None = None,
    canopy: str | PathLike[str] | Sequence[str | PathLike[str]] | None = None,
    canopy_unit: str | None = None,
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
        feedback: Where messages go. The warnings from when the map was built are repeated.

    Returns:
        The scenario.

    Example:
        >>> load_scenario("steg", size="small").radius_m
        1100.0
    """
    new_elevation = Elevation.given(elevation, elevation_unit, crs=elevation_crs)
    return open_scenario(source, size, ipp, new_elevation, feedback, CanopySource.given(canopy, canopy_unit))


def open_scenario(
    source: str | PathLike[str],
    size: str | None,
    ipp: str | Position | tuple[float, float] | None,
    new_elevation: Elevation | None,
    feedback: Feedback,
    new_canopy: CanopySource | None = None,
) -> Scenario:
    """Like `load_scenario`, for a caller that also chooses the servers."""
    with blaming("ipp"):
        given = None if ipp is None else text_or_position(ipp)
        position = parse_position(given, feedback) if isinstance(given, str) else given
    path = Path(source).expanduser()
    with blaming("scenario"):
        scenario = _read(source, path, position, new_elevation is None, feedback)
        scenario = _with_layers(scenario, path)
    for line in scenario.describe_case():
        feedback.info(line)
    if terrain := scenario.landscape.terrain:
        for warning in terrain.origin.warnings:
            feedback.warn(f"When the elevation was added: {warning}")
        if terrain.low_land is None:
            scenario = scenario.with_terrain(over_the_sea(terrain, scenario))
    scenario = with_elevation(scenario, new_elevation, feedback)
    if new_canopy is None:
        scenario = with_stored_cover(scenario, path)
    else:
        scenario = with_new_cover(scenario, path, new_canopy, feedback)
    if operation := stored_operation(path, scenario):
        scenario = operation.now
    for warning in scenario.origin.warnings:
        feedback.warn(f"When the map was built: {warning}")
    return scenario.cut(size, feedback)


def with_known_coast(terrain: Terrain, scenario: Scenario | None) -> Terrain:
    """Return a terrain with the sea of `scenario`, or else with that of the folder in which it is stored."""
    if scenario is None and terrain.file and terrain.low_land is None and may_hold_sea_bed(terrain):
        with suppress(InputError):
            scenario = _with_layers(read_map(terrain.file.with_name(MAP_FILE), "", None, SILENT), terrain.file.parent)
    return terrain if scenario is None else over_the_sea(terrain, scenario)


def _read(
    source: str | PathLike[str], path: Path, ipp: Position | None, own_elevation: bool, feedback: Feedback
) -> Scenario:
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
    return read_map(path if path.exists() else str(source), name, ipp, feedback, own_elevation)


def _with_layers(scenario: Scenario, source: Path) -> Scenario:
    """With its folder's features, which are read when a step needs them, and its reach. A raster has neither."""
    if not source.is_dir() and source.name not in (MAP_FILE, FIRST_MAP_FILE):
        return scenario
    folder = folder_of(source).absolute()
    layers = folder / LAYERS_FILE
    has_reach = scenario.case.hours_missing is not None and layers.is_file() and REACH_LAYER in geometry_types(layers)
    reach = read_layer(layers, "Polygon", REACH_LAYER) if has_reach else None
    return replace(scenario, reach=reach, feature_source=partial(load_features, folder, scenario))


def is_scenario_folder(path: Path) -> bool:
    """Ours, or the SAREnv authors'."""
    return (path / MAP_FILE).is_file() or is_sarenv_folder(path)


def load_features(source: Path, scenario: Scenario, feedback: Feedback = DEFAULT_FEEDBACK) -> gpd.GeoDataFrame | None:
    """The feature layer of a folder of either kind. A raster has none."""
    if (source / LAYERS_FILE).is_file():
        features = read_layer(source / LAYERS_FILE, "Polygon", "features")
        return features if len(features) else no_features(scenario.crs)
    return read_sarenv_features(source, scenario, feedback) if is_sarenv_folder(source) else None


def scenario_files(source: Path) -> list[Path]:
    """The files that make up a scenario, which no output may replace."""
    folder = source if source.is_dir() else source.parent if source.name == MAP_FILE else None
    names = (MAP_FILE, LAYERS_FILE, FIRST_MAP_FILE, FLIGHTS_FILE, HEATMAP_FILE, FEATURES_FILE)
    if folder is not None:
        return [*(folder / name for name in names), *companions_of(folder / MAP_FILE)]
    if source.name == FIRST_MAP_FILE:
        return [source, *companions_of(source), *companions_of(source.with_name(MAP_FILE))]
    return [source, *companions_of(source)]
