"""The files and the layers of a scenario folder have these names."""

from __future__ import annotations

from pathlib import Path

MAP_FILE = "probability.tif"
BASE_MAP_FILE = "basemap.gpkg"
AREAS_OF_BASE = "areas"
CONTOURS_OF_BASE = "contours"
LINES_OF_BASE = "lines"
PLACES_OF_BASE = "places"
HILLSHADE_FILE = "hillshade.tif"
LAYERS_FILE = "scenario.gpkg"
FIRST_MAP_FILE = "first.tif"
FLIGHTS_FILE = "flights.gpkg"
ELEVATION_FILE = "elevation.tif"
CANOPY_FILE = "canopy.tif"
# The layers of LAYERS_FILE that only some scenarios have.
REACH_LAYER = "walking_reach"
POINTS_LAYER = "hypothesis_points"
AREAS_LAYER = "hypothesis_areas"
HAZARD_LAYERS = ("hazard_areas", "hazard_lines", "hazard_points")


def folder_of(source: Path) -> Path:
    """Return the folder of a scenario that is named by its folder or by its map."""
    return source if source.is_dir() else source.parent


def elevation_file_of(map_file: Path) -> Path:
    """Return where a map's elevation is written: the folder's file for a folder's map, and else NAME.elevation.tif."""
    return _beside(map_file, ELEVATION_FILE)


def canopy_file_of(map_file: Path) -> Path:
    """Return where a map's cover is written: the folder's file for a folder's map, and else NAME.canopy.tif."""
    return _beside(map_file, CANOPY_FILE)


def features_file_of(map_file: Path) -> Path:
    """Return where the features of a map outside a scenario folder are written: NAME.features.gpkg."""
    return map_file.parent / f"{map_file.stem}.features.gpkg"


def history_of(map_file: Path) -> tuple[Path, Path]:
    """Return where an updated map's first version and its flights are written."""
    return _beside(map_file, FIRST_MAP_FILE), _beside(map_file, FLIGHTS_FILE)


def companions_of(map_file: Path) -> list[Path]:
    """Return the files that must go with a copy of the map, where they exist."""
    return [elevation_file_of(map_file), canopy_file_of(map_file), *history_of(map_file)]


def _beside(map_file: Path, name: str) -> Path:
    return map_file.with_name(name if map_file.name == MAP_FILE else f"{map_file.stem}.{name}")
