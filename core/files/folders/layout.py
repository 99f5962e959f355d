"""The names in a scenario folder."""

from __future__ import annotations

from pathlib import Path

MAP_FILE = "probability.tif"
LAYERS_FILE = "scenario.gpkg"
FIRST_MAP_FILE = "first.tif"
FLIGHTS_FILE = "flights.gpkg"
ELEVATION_FILE = "elevation.tif"


def folder_of(source: Path) -> Path:
    """The folder of a scenario that is named by that or by its map."""
    return source if source.is_dir() else source.parent


def elevation_file_of(map_file: Path) -> Path:
    """Where a map's elevation is written: the folder's file for a folder's map, and else NAME.elevation.tif."""
    return map_file.with_name(ELEVATION_FILE if map_file.name == MAP_FILE else f"{map_file.stem}.{ELEVATION_FILE}")
