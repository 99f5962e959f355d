"""A base map from a scenario's own data, which needs no network."""

from __future__ import annotations

from pathlib import Path

import geopandas as gpd

from ..files.folders.layout import AREAS_OF_BASE, BASE_MAP_FILE, CONTOURS_OF_BASE, HILLSHADE_FILE, LINES_OF_BASE
from ..files.rasters.probability_raster import HILLSHADE_TAG
from ..files.rasters.raster import write_geotiff
from ..files.staging import Staging
from ..files.vectors.geopackage import other_layers
from ..files.vectors.vector import write_layer
from ..landscape.landmarks import Landmarks, landmarks_of
from ..probability.scenario import Scenario
from ..reports import base_styles
from ..values.errors import InputError, OutputError
from ..values.feedback import Feedback


def base_map_of(scenario: Scenario, feedback: Feedback) -> Landmarks:
    terrain = scenario.landscape.terrain
    if scenario.features is None and terrain is None:
        raise InputError("This raster has neither features nor elevation to draw. Give a scenario folder.", "scenario")
    if scenario.features is None:
        feedback.warn("A raster alone has no features, so the base map has only contours and hillshade.")
    if terrain is None:
        feedback.info("The map has no elevation, so the base map has no contours and no hillshade.")
    return landmarks_of(scenario.grid, scenario.features, terrain, feedback)


def layers_of(landmarks: Landmarks) -> dict[str, tuple[gpd.GeoDataFrame, str]]:
    """The lowest first, each with its style and by its name in the file. Any may be empty."""
    return {
        AREAS_OF_BASE: (landmarks.areas, base_styles.areas()),
        CONTOURS_OF_BASE: (landmarks.contours, base_styles.contours()),
        LINES_OF_BASE: (landmarks.lines, base_styles.lines()),
    }


def save_base_map(landmarks: Landmarks, folder: Path, staging: Staging) -> list[Path]:
    """Stage its files in a folder, and name them."""
    layers = layers_of(landmarks)
    file = folder / BASE_MAP_FILE
    if others := other_layers(file, layers):
        raise OutputError(f"“{file}” holds other layers, such as “{others[0]}”. Choose another folder.")
    scratch = staging.path_for(file)
    for name, (layer, style) in layers.items():
        write_layer(layer, scratch, name, style)
    if landmarks.shade is None:
        return [file]
    save_hillshade(landmarks, folder / HILLSHADE_FILE, staging)
    return [file, folder / HILLSHADE_FILE]


def save_hillshade(landmarks: Landmarks, path: Path, staging: Staging) -> None:
    """Stage it, and beside it the style that QGIS applies on opening it. Two decimals are enough for the eye."""
    if landmarks.shade is not None:
        tags = {HILLSHADE_TAG: "The relief's shading, from 0 to 1"}
        write_geotiff(staging.path_for(path), landmarks.shade.round(2), landmarks.grid, tags)
        staging.path_for(path.with_suffix(".qml")).write_text(base_styles.hillshade(), encoding="utf-8")
