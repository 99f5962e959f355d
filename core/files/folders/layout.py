"""The names in a scenario folder."""

from __future__ import annotations

from pathlib import Path

MAP_FILE = "probability.tif"
LAYERS_FILE = "scenario.gpkg"
FIRST_MAP_FILE = "first.tif"
FLIGHTS_FILE = "flights.gpkg"


def folder_of(source: Path) -> Path:
    """The folder of a scenario that is named by that or by its map."""
    return source if source.is_dir() else source.parent
