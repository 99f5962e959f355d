"""The cover of a scenario that is opened: from its own file, or else from its folder's features."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import geopandas as gpd
import shapely

from ...geo.grid import Grid
from ...geo.projection import reproject
from ...landscape.canopy import LAND_COVER, OSM_SOURCE, Canopy, CanopyRecord, StoredCanopy, tells_of_cover
from ...landscape.features import no_shapes, unwrapped
from ...probability.cover import OWN_SOURCE, Mapped, with_cover
from ...probability.scenario import Scenario
from ...values.errors import InputError, blaming
from ...values.feedback import SILENT, Feedback
from ...values.product import OSM_CREDIT
from ..rasters.canopy_sources import CanopySource, read_cover
from ..rasters.probability_raster import recorded_canopy
from ..rasters.stored_canopy import is_stored, read_stored
from ..vectors.vector import read_layer
from .layout import CANOPY_FILE, FIRST_MAP_FILE, LAYERS_FILE, MAP_FILE, canopy_file_of, folder_of
from .sarenv_folder import is_sarenv_folder, read_sarenv_shapes

_ADD_AGAIN = (
    "Put the map's own file there, or add the cover again (Import scenario, or qsarenv convert --canopy). With "
    "--canopy none, the cover is that of the folder's features."
)


def with_stored_cover(scenario: Scenario, source: Path) -> Scenario:
    """The scenario from `source`, a folder or a raster, with its cover. That is not read until a step needs it."""
    features = _Features.of(scenario, source)
    map_file = source / MAP_FILE if source.is_dir() else source
    file = canopy_file_of(map_file)
    if map_file.name == FIRST_MAP_FILE and not file.exists():
        file = map_file.with_name(CANOPY_FILE)
    record = recorded_canopy(map_file)
    if record and (file.is_file() or not record.is_from_features):
        read = partial(_read, file.absolute(), record, scenario.grid, features)
        return scenario.with_canopy(StoredCanopy(read=read, record=record))
    return scenario.with_canopy(StoredCanopy(read=features.canopy) if features else None)


def with_new_cover(scenario: Scenario, source: Path, canopy: CanopySource, feedback: Feedback) -> Scenario:
    """The scenario from `source`, with this cover and that of its features in place of what it had."""
    rasters = None if canopy.is_declined else read_cover(canopy, scenario.grid, feedback)
    features = _Features.of(scenario, source)
    scenario = with_cover(scenario, features.mapped() if features else None, rasters, feedback)
    if rasters is not None and rasters.land_cover is not None:
        feedback.info("The probability map stays as it is. To give it this land cover too, build it again.")
    return scenario


def _read(file: Path, record: CanopyRecord, grid: Grid, features: _Features | None) -> Canopy | None:
    if canopy := read_stored(file, record, grid):
        return canopy
    # A file of the user's own keeps the scenario's from being written.
    if features and record.is_from_features and not is_stored(file):
        return features.canopy()
    fault = "was replaced, edited or damaged" if file.exists() else "is missing"
    raise InputError(f"The map's cover, “{file}”, {fault}. {_ADD_AGAIN}", "scenario")


@dataclass(frozen=True, kw_only=True)
class _Features:
    """The features in `folder`, which end at `area`. `source` names them as a source of cover."""

    folder: Path
    grid: Grid
    area: shapely.Geometry
    source: str

    @classmethod
    def of(cls, scenario: Scenario, source: Path) -> _Features | None:
        """Those of a folder of either kind, which `source` is or whose map it is."""
        folder = folder_of(source).absolute()
        is_folders_map = source.is_dir() or source.name in (MAP_FILE, FIRST_MAP_FILE)
        if not is_folders_map or not ((folder / LAYERS_FILE).is_file() or is_sarenv_folder(folder)):
            return None
        words = OSM_SOURCE if OSM_CREDIT in (scenario.origin.attribution or "") else OWN_SOURCE
        return cls(folder=folder, grid=scenario.grid, area=scenario.search_area, source=words)

    def canopy(self) -> Canopy | None:
        mapped = self.mapped()
        return mapped.canopy(self.grid, mapped.cover(self.grid)) if tells_of_cover(mapped.shapes) else None

    def mapped(self) -> Mapped:
        with blaming("scenario"):
            shapes = self._shapes()
        is_near = shapes.envelope.intersects(self.area.envelope)
        return Mapped(shapes=shapes[is_near], area=self.area, source=self.source)

    def _shapes(self) -> gpd.GeoDataFrame:
        file = self.folder / LAYERS_FILE
        if is_sarenv_folder(self.folder) and not file.is_file():
            return read_sarenv_shapes(self.folder, self.grid.crs, SILENT)
        features = read_layer(file, "Polygon", "features")
        if "class" not in features:
            return no_shapes(self.grid.crs)
        return unwrapped(reproject(features[features["class"].isin(LAND_COVER)], self.grid.crs), SILENT)
