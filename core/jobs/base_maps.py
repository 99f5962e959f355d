"""This job draws a base map from a scenario's own data, and so needs no network."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd

from ..files.folders.layout import (
    AREAS_OF_BASE,
    BASE_MAP_FILE,
    CONTOURS_OF_BASE,
    HILLSHADE_FILE,
    LINES_OF_BASE,
    PLACES_OF_BASE,
)
from ..files.rasters.probability_raster import HILLSHADE_TAG
from ..files.rasters.raster import write_geotiff
from ..files.vectors.geopackage import other_layers
from ..files.vectors.vector import write_layer
from ..landscape.landmarks import Landmarks, landmarks_of
from ..landscape.places import places_layer
from ..probability.scenario import Scenario
from ..reports import base_styles
from ..values.errors import InputError, OutputError
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from .arguments import File, named_path, scenario_of
from .hazards import hazard_layers
from .outputs import Staging, staged_outputs


@dataclass(frozen=True, eq=False)
class BaseMap:
    """A base map is a scenario's landmarks, its named `places` and its `hazard_layers`, with their styles."""

    landmarks: Landmarks
    places: gpd.GeoDataFrame
    hazards: dict[str, tuple[gpd.GeoDataFrame, str]]

    @property
    def layers(self) -> dict[str, tuple[gpd.GeoDataFrame, str]]:
        """Return "areas", "contours", "lines", "places" and the hazards, the lowest first, with their styles."""
        return {
            AREAS_OF_BASE: (self.landmarks.areas, base_styles.areas()),
            CONTOURS_OF_BASE: (self.landmarks.contours, base_styles.contours()),
            LINES_OF_BASE: (self.landmarks.lines, base_styles.lines()),
            PLACES_OF_BASE: (self.places, base_styles.places()),
            **self.hazards,
        }

    @property
    def hillshade_style(self) -> str | None:
        """Return the style of the hillshade, or None if the scenario has no elevation and so no hillshade."""
        return None if self.landmarks.shade is None else base_styles.hillshade()

    def describe(self) -> str:
        """Return a line for a log with what the base map shows."""
        counts = {
            "roads, trails and streams": len(self.landmarks.lines),
            "areas": len(self.landmarks.areas),
            "contours": len(self.landmarks.contours),
            "named places": len(self.places),
            "hazards": sum(len(layer) for layer, _ in self.hazards.values()),
        }
        return f"On the base map: {'; '.join(f'{kind} {count:,}' for kind, count in counts.items())}."

    def save(self, folder: Path, staging: Staging) -> list[Path]:
        """Stage the base map's files in a folder, and return them."""
        layers = self.layers
        file = folder / BASE_MAP_FILE
        if others := other_layers(file, layers):
            raise OutputError(f"“{file}” holds other layers, such as “{others[0]}”. Choose another folder.")
        scratch = staging.path_for(file)
        for name, (layer, style) in layers.items():
            if len(layer) or name not in self.hazards:
                write_layer(layer, scratch, name, style)
        if self.landmarks.shade is None:
            return [file]
        self.save_hillshade(folder / HILLSHADE_FILE, staging)
        return [file, folder / HILLSHADE_FILE]

    def save_hillshade(self, path: Path, staging: Staging) -> None:
        """Stage any hillshade, and beside it the style that QGIS applies. Two decimals are enough for the eye."""
        if self.landmarks.shade is not None:
            tags = {HILLSHADE_TAG: "The relief's shading, from 0 to 1"}
            write_geotiff(staging.path_for(path), self.landmarks.shade.round(2), self.landmarks.grid, tags)
            staging.path_for(path.with_suffix(".qml")).write_text(base_styles.hillshade(), encoding="utf-8")


def base_map_of(scenario: Scenario, feedback: Feedback) -> BaseMap:
    """Return the base map of a scenario, and refuse one that has neither features nor elevation."""
    terrain = scenario_of(scenario).landscape.terrain
    if scenario.features is None and terrain is None:
        raise InputError("This raster has neither features nor elevation to draw. Give a scenario folder.", "scenario")
    if scenario.features is None:
        feedback.warn("A raster alone has no features, so the base map has only contours and hillshade.")
    if terrain is None:
        feedback.info("The map has no elevation, so the base map has no contours and no hillshade.")
    landmarks = landmarks_of(scenario.landscape, scenario.features, feedback)
    return BaseMap(landmarks, places_layer(scenario.origin.places, scenario.crs), hazard_layers(scenario))


def save_base_map(
    scenario: Scenario, folder: File, *, staging: Staging | None = None, feedback: Feedback = DEFAULT_FEEDBACK
) -> list[Path]:
    """Write styled layers to find your way by: villages, roads, trails, streams, land cover, hazards, and any relief.

    Args:
        scenario: A map with features or elevation.
        folder: It is made if need be.
        staging: A front end's staging, so that it writes these files together with its other outputs or not at all.
        feedback: Where messages and progress go.

    Returns:
        The files.

    Example:
        >>> [file.name for file in save_base_map(load_scenario("steg"), "base")]
        ['basemap.gpkg']
    """
    base_map = base_map_of(scenario, feedback)
    with staged_outputs("folder", staging=staging) as staging:
        return base_map.save(named_path(folder), staging)
