"""A scenario is read from a folder of either kind or from a raster, with its cover and its earlier searches."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path

import geopandas as gpd
import shapely

from ...geo.grid import Grid
from ...geo.projection import reproject
from ...landscape.canopy import LAND_COVER, OSM_SOURCE, Canopy, CanopyRecord, StoredCanopy, tells_of_cover
from ...landscape.features import no_features, no_shapes, with_source_shapes
from ...landscape.sea import may_hold_sea_bed
from ...landscape.terrain import Terrain
from ...operation.operation import FLIGHTS_FIELDS, Operation, plans_in
from ...probability.cover import OWN_SOURCE, MappedShapes, with_cover
from ...probability.scenario import Scenario
from ...values.errors import InputError, blaming
from ...values.feedback import DEFAULT_FEEDBACK, SILENT, WHEN_BUILT, WHEN_ELEVATION_ADDED, Feedback
from ...values.position import Position
from ...values.product import OSM_CREDIT
from ..rasters.canopy_sources import CanopySource, read_cover
from ..rasters.elevation_sources import ElevationSource, over_the_sea, with_elevation
from ..rasters.probability_raster import read_map, recorded_canopy
from ..rasters.stored import is_stored_canopy, read_stored_canopy
from ..vectors.hazard_files import with_edits
from ..vectors.vector import geometry_types, read_layer
from .layout import (
    CANOPY_FILE,
    FIRST_MAP_FILE,
    FLIGHTS_FILE,
    LAYERS_FILE,
    MAP_FILE,
    REACH_LAYER,
    canopy_file_of,
    companions_of,
    folder_of,
    history_of,
)
from .sarenv_folder import (
    FEATURES_FILE,
    HEATMAP_FILE,
    is_sarenv_folder,
    read_sarenv_features,
    read_sarenv_map,
    read_sarenv_shapes,
)

_ADD_AGAIN = (
    "Put the map's own file there, or add the cover again (Import scenario, or qsarenv convert --canopy). With "
    "--canopy none, the cover is that of the folder's features."
)


def read_scenario(
    source: str | PathLike[str],
    size: str | None = None,
    *,
    ipp: Position | None = None,
    new_elevation: ElevationSource | None = None,
    new_canopy: CanopySource | None = None,
    feedback: Feedback,
) -> Scenario:
    """Return a stored scenario with its history, cut to `size`, and with any new elevation or canopy for its own."""
    path = Path(source).expanduser()
    with blaming("scenario"):
        scenario = _read_map(source, path, ipp, new_elevation is None, feedback)
        scenario = _with_layers(scenario, path)
        if (hazards := scenario.landscape.hazards) is not None and _is_of_folder(path):
            scenario = scenario.with_hazards(with_edits(hazards, folder_of(path) / LAYERS_FILE, feedback))
    if scenario.profile is not None:
        for line in scenario.describe_case():
            feedback.assume(f"the profile “{scenario.profile.name}”", line)
    if terrain := scenario.landscape.terrain:
        for warning in terrain.origin.warnings:
            feedback.warn(WHEN_ELEVATION_ADDED + warning)
        if terrain.low_land is None:
            scenario = scenario.with_terrain(over_the_sea(terrain, scenario))
    scenario = with_elevation(scenario, new_elevation, feedback)
    if new_canopy is None:
        scenario = _with_stored_cover(scenario, path)
    else:
        scenario = _with_new_cover(scenario, path, new_canopy, feedback)
    if operation := _stored_operation(path, scenario):
        scenario = operation.now
    for warning in scenario.origin.warnings:
        feedback.warn(WHEN_BUILT + warning)
    return scenario.cut(size, feedback)


def with_known_coast(terrain: Terrain, scenario: Scenario | None) -> Terrain:
    """Return a terrain with the sea of `scenario`, or else with that of the folder in which it is stored."""
    if scenario is None and terrain.file and terrain.low_land is None and may_hold_sea_bed(terrain):
        with suppress(InputError):
            scenario = _with_layers(read_map(terrain.file.with_name(MAP_FILE), "", None, SILENT), terrain.file.parent)
    return terrain if scenario is None else over_the_sea(terrain, scenario)


def _read_map(
    source: str | PathLike[str], path: Path, ipp: Position | None, own_elevation: bool, feedback: Feedback
) -> Scenario:
    """Return the bare map of a folder or a raster."""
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
    """Return the scenario with its folder's reach and features, which are read when a step needs them.

    A raster by itself has neither.
    """
    if not _is_of_folder(source):
        return scenario
    folder = folder_of(source).absolute()
    layers = folder / LAYERS_FILE
    has_reach = scenario.case.hours_missing is not None and layers.is_file() and REACH_LAYER in geometry_types(layers)
    reach = read_layer(layers, "Polygon", REACH_LAYER) if has_reach else None
    return replace(scenario, reach=reach, feature_source=partial(load_features, folder, scenario))


def _is_of_folder(source: Path) -> bool:
    """Return whether a source is a folder or one of a folder's maps, and not a raster by itself."""
    return source.is_dir() or source.name in (MAP_FILE, FIRST_MAP_FILE)


def is_scenario_folder(path: Path) -> bool:
    """Return whether a folder holds a scenario, in our format or in the SAREnv authors'."""
    return (path / MAP_FILE).is_file() or is_sarenv_folder(path)


def load_features(source: Path, scenario: Scenario, feedback: Feedback = DEFAULT_FEEDBACK) -> gpd.GeoDataFrame | None:
    """Return the feature layer of a folder of either kind, named by itself or by its map. A raster has none."""
    if not _is_of_folder(source):
        return None
    folder = folder_of(source)
    if (folder / LAYERS_FILE).is_file():
        features = read_layer(folder / LAYERS_FILE, "Polygon", "features")
        return features if len(features) else no_features(scenario.crs)
    return read_sarenv_features(folder, scenario, feedback) if is_sarenv_folder(folder) else None


def scenario_files(source: Path) -> list[Path]:
    """Return the files that make up a scenario, which no output may replace."""
    folder = source if source.is_dir() else source.parent if source.name == MAP_FILE else None
    names = (MAP_FILE, LAYERS_FILE, FIRST_MAP_FILE, FLIGHTS_FILE, HEATMAP_FILE, FEATURES_FILE)
    if folder is not None:
        return [*(folder / name for name in names), *companions_of(folder / MAP_FILE)]
    if source.name == FIRST_MAP_FILE:
        return [source, *companions_of(source), *companions_of(source.with_name(MAP_FILE))]
    return [source, *companions_of(source)]


def _with_stored_cover(scenario: Scenario, source: Path) -> Scenario:
    """Return the scenario with the cover of `source`, a folder or a raster. It is read when a step needs it."""
    features = _FolderFeatures.of(scenario, source)
    map_file = source / MAP_FILE if source.is_dir() else source
    file = canopy_file_of(map_file)
    if map_file.name == FIRST_MAP_FILE and not file.exists():
        file = map_file.with_name(CANOPY_FILE)
    record = recorded_canopy(map_file)
    if record and (file.is_file() or not record.is_from_features):
        read = partial(_read_cover, file.absolute(), record, scenario.grid, features)
        return scenario.with_canopy(StoredCanopy(read=read, record=record))
    return scenario.with_canopy(StoredCanopy(read=features.canopy) if features else None)


def _with_new_cover(scenario: Scenario, source: Path, canopy: CanopySource, feedback: Feedback) -> Scenario:
    """Return the scenario from `source` with this canopy and its features' cover in place of what it had."""
    rasters = None if canopy.is_declined else read_cover(canopy, scenario.grid, feedback)
    features = _FolderFeatures.of(scenario, source)
    scenario = with_cover(scenario, features.mapped() if features else None, rasters, feedback)
    if rasters is not None and rasters.land_cover is not None:
        feedback.info("The probability map stays as it is. To give it this land cover too, build it again.")
    return scenario


def _read_cover(file: Path, record: CanopyRecord, grid: Grid, features: _FolderFeatures | None) -> Canopy | None:
    """Return a map's stored cover, and refuse one that is missing or has changed."""
    if canopy := read_stored_canopy(file, record, grid):
        return canopy
    # A file of the user's own keeps the scenario's from being written.
    if features and record.is_from_features and not is_stored_canopy(file):
        return features.canopy()
    fault = "was replaced, edited or damaged" if file.exists() else "is missing"
    raise InputError(f"The map's cover, “{file}”, {fault}. {_ADD_AGAIN}", "scenario")


@dataclass(frozen=True, kw_only=True)
class _FolderFeatures:
    """The features in `folder` can give a map its cover. They end at `area`, and `source` names them for the user."""

    folder: Path
    grid: Grid
    area: shapely.Geometry
    source: str

    @classmethod
    def of(cls, scenario: Scenario, source: Path) -> _FolderFeatures | None:
        """Return the features of the folder that `source` is or is the map of, or None if it has none."""
        folder = folder_of(source).absolute()
        if not _is_of_folder(source) or not ((folder / LAYERS_FILE).is_file() or is_sarenv_folder(folder)):
            return None
        words = OSM_SOURCE if OSM_CREDIT in (scenario.origin.attribution or "") else OWN_SOURCE
        return cls(folder=folder, grid=scenario.grid, area=scenario.search_area, source=words)

    def canopy(self) -> Canopy | None:
        """Return the canopy that the features make, or None if they say nothing of the cover."""
        mapped = self.mapped()
        return mapped.canopy(self.grid, mapped.cover(self.grid)) if tells_of_cover(mapped.shapes) else None

    def mapped(self) -> MappedShapes:
        """Return the features of land cover that lie near the area."""
        with blaming("scenario"):
            shapes = self._shapes()
        is_near = shapes.envelope.intersects(self.area.envelope)
        return MappedShapes(shapes=shapes[is_near], area=self.area, source=self.source)

    def _shapes(self) -> gpd.GeoDataFrame:
        file = self.folder / LAYERS_FILE
        if is_sarenv_folder(self.folder) and not file.is_file():
            return read_sarenv_shapes(self.folder, self.grid.crs, SILENT)
        features = read_layer(file, "Polygon", "features")
        if "class" not in features:
            return no_shapes(self.grid.crs)
        return with_source_shapes(reproject(features[features["class"].isin(LAND_COVER)], self.grid.crs), SILENT)


def _stored_operation(source: Path, scenario: Scenario) -> Operation | None:
    """Return the operation that is stored with the folder or raster `source`, if it is whole and led to this map."""
    own_files = [] if source.is_dir() else [history_of(source)]
    places = dict.fromkeys([*own_files, history_of(folder_of(source) / MAP_FILE)])
    return next(filter(None, (_operation_in(*files, scenario) for files in places)), None)


def _operation_in(first_file: Path, flights_file: Path, scenario: Scenario) -> Operation | None:
    """Return the operation in these two files, or None if they cannot be read or did not lead to this map."""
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
    if not set(flights) >= FLIGHTS_FIELDS:
        return None
    first = replace(first, reach=scenario.reach, feature_source=scenario.feature_source)
    first = first.with_canopy(scenario.landscape.canopy).with_hazards(scenario.landscape.hazards)
    later = searches[len(first.origin.searches) :]
    try:
        # On level ground, because elevation that was added later may not reach as far as the flights did.
        plans = plans_in(flights, first.landscape)
    except InputError:
        return None
    if len(plans) != len(later):
        return None
    # The layer has all of an aborted sortie's line, and the plan only what was flown.
    if any(abs(plan.length_m / 1000 - search.length_km) > 1e-6 for plan, search in zip(plans, later, strict=True)):
        return None
    return Operation.resumed(first.with_terrain(scenario.landscape.terrain), plans, scenario)
