"""The first map and the flights that an updated folder keeps: reading them, and saving them from being replaced."""

from __future__ import annotations

import shutil
from dataclasses import replace
from itertools import count
from pathlib import Path

from ...operation.flights_layer import REQUIRED_FIELDS, periods_of
from ...operation.operation import Operation
from ...probability.origin import PastSearch
from ...probability.scenario import Scenario
from ...values.errors import InputError
from ...values.feedback import SILENT, Feedback
from ..rasters import stored_canopy, stored_elevation
from ..rasters.probability_raster import read_map
from ..staging import Staging
from ..vectors.geopackage import copy_database
from ..vectors.vector import read_layer
from .layout import (
    CANOPY_FILE,
    ELEVATION_FILE,
    FIRST_MAP_FILE,
    FLIGHTS_FILE,
    LAYERS_FILE,
    MAP_FILE,
    folder_of,
    history_of,
)


def stored_operation(source: Path, scenario: Scenario) -> Operation | None:
    """Return the operation that is stored with the folder or raster `source`, if it is whole and led to this map."""
    own_files = [] if source.is_dir() else [history_of(source)]
    places = dict.fromkeys([*own_files, history_of(folder_of(source) / MAP_FILE)])
    return next(filter(None, (_operation_in(*files, scenario) for files in places)), None)


def _operation_in(first_file: Path, flights_file: Path, scenario: Scenario) -> Operation | None:
    searches = scenario.origin.searches
    if not searches:
        return None
    try:
        first = read_map(first_file, scenario.name, None, SILENT)
        flights = read_layer(flights_file, "LineString", "flights")
    except InputError:
        return None
    if (first.fingerprint, scenario.fingerprint) != (searches[-1].before, searches[-1].after):
        return None
    if not set(flights) >= REQUIRED_FIELDS:
        return None
    first = replace(first, reach=scenario.reach, feature_source=scenario.feature_source)
    first = first.with_canopy(scenario.landscape.canopy)
    later = searches[len(first.origin.searches) :]
    lengths_km = flights.length.groupby(flights["search"]).sum() / 1000
    if len(lengths_km) != len(later):
        return None
    if any(abs(km - search.length_km) > 1e-6 for km, search in zip(lengths_km, later, strict=True)):
        return None
    try:
        # On level ground, because elevation that was added later may not reach as far as the flights did.
        periods = periods_of(flights, first.landscape)
    except InputError:
        return None
    return Operation.resumed(first.with_terrain(scenario.landscape.terrain), periods, scenario)


def set_searches_aside(folder: Path, scenario: Scenario, staging: Staging, feedback: Feedback) -> None:
    """If `folder` holds other searches than those of `scenario`, stage it once more as a folder inside itself."""
    stored = _searches_in(folder / MAP_FILE)
    history_files = [folder / name for name in (FIRST_MAP_FILE, FLIGHTS_FILE) if (folder / name).is_file()]
    if stored and stored == scenario.origin.searches:
        return
    if not stored and len(history_files) < 2:
        return

    aside = next(place for number in count(1) if not (place := folder / f"earlier-searches-{number}").exists())
    files = [folder / MAP_FILE, (folder / MAP_FILE).with_suffix(".qml"), folder / LAYERS_FILE, *history_files]
    if stored_elevation.is_stored(folder / ELEVATION_FILE):
        files.append(folder / ELEVATION_FILE)
    if stored_canopy.is_stored(folder / CANOPY_FILE):
        files.append(folder / CANOPY_FILE)
    for file in files:
        if file.is_file():
            copy = copy_database if file.suffix == ".gpkg" else shutil.copyfile
            copy(file, staging.path_for(aside / file.name))
    for file in history_files:
        staging.remove(file)
    feedback.warn(f"The searches that “{folder}” held are moved to “{aside}”, which opens as a scenario.")


def _searches_in(map_file: Path) -> tuple[PastSearch, ...]:
    try:
        return read_map(map_file, "", None, SILENT).origin.searches
    except InputError:
        return ()
