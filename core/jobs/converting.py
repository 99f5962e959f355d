"""Saving an opened scenario as a folder, which may be its own if it has been given elevation or cover."""

from __future__ import annotations

from pathlib import Path

import geopandas as gpd

from ..files.folders.earlier_searches import stored_operation
from ..files.folders.layout import CANOPY_FILE, ELEVATION_FILE, FIRST_MAP_FILE, MAP_FILE
from ..files.rasters.probability_raster import write_map
from ..files.staging import Staging
from ..probability.scenario import Scenario
from ..values.feedback import Feedback
from .saving import save_map, save_operation, save_scenario


def is_own_folder(source: Path, folder: Path) -> bool:
    """Whether `source` is the scenario folder `folder`, or the map in it."""
    map_file = source / MAP_FILE if source.is_dir() else source
    own_map = folder.expanduser() / MAP_FILE
    return map_file.is_file() and own_map.is_file() and map_file.samefile(own_map)


def unprotected(inputs: list[Path], folder: Path) -> list[Path]:
    """The inputs without the files of `folder` that new elevation or cover changes."""
    changed = {
        (folder.expanduser() / name).resolve() for name in (MAP_FILE, FIRST_MAP_FILE, ELEVATION_FILE, CANOPY_FILE)
    }
    return [file for file in inputs if file.resolve() not in changed]


def save_converted(
    scenario: Scenario,
    features: gpd.GeoDataFrame | None,
    source: Path,
    folder: Path,
    staging: Staging,
    feedback: Feedback,
) -> None:
    """Stage the scenario from `source` with its earlier searches. In its own folder, the layers stay as they are."""
    operation = stored_operation(source, scenario)
    if is_own_folder(source, folder):
        save_map(scenario, folder / MAP_FILE, staging, feedback)
        if operation:
            write_map(operation.first, staging.path_for(folder / FIRST_MAP_FILE))
    elif operation:
        save_operation(operation, folder, staging, feedback)
    else:
        save_scenario(scenario, features, folder, staging, feedback)
