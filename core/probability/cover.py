"""A scenario's cover comes from its features, from rasters, or from rasters with the features where those end."""

from __future__ import annotations

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import shapely

from ..geo.arrays import Bools, Floats
from ..geo.grid import Grid
from ..landscape.canopy import (
    BUILDING_GAP,
    GAP_DECIMALS,
    OPEN_GAP,
    SCRUB_GAP,
    WOODLAND_GAP,
    Canopy,
    MappedCover,
    RasterCover,
    mapped_cover,
    tells_of_cover,
)
from ..values.feedback import Feedback
from .scenario import Scenario

OWN_SOURCE = "the land cover in your own layers"
_ASSUMPTIONS = (
    f"From straight above, a camera is taken to see {WOODLAND_GAP:.0%} of the persons under trees, {SCRUB_GAP:.0%} in "
    f"scrub and {BUILDING_GAP:.0%} in buildings. It sees all others, also where no land cover is known. These gaps "
    "are assumptions."
)


@dataclass(frozen=True, kw_only=True, eq=False)
class MappedShapes:
    """The mapped shapes are classed `shapes` that end at `area`. `source` names them for the user."""

    shapes: gpd.GeoDataFrame
    area: shapely.Geometry
    source: str

    def cover(self, grid: Grid) -> MappedCover:
        """Return what the shapes cover of each cell."""
        return mapped_cover(grid, self.shapes, self.area)

    def canopy(self, grid: Grid, cover: MappedCover) -> Canopy:
        """Return the canopy that this cover makes."""
        return Canopy(grid=grid, gap=cover.gap, source=self.source, is_from_features=True)


def with_cover(
    scenario: Scenario, mapped: MappedShapes | None, rasters: RasterCover | None, feedback: Feedback
) -> Scenario:
    """Return the scenario with this cover in place of any that it had, and log what the cover is."""
    grid = scenario.grid
    if mapped is not None and not tells_of_cover(mapped.shapes):
        mapped = None
    if rasters is not None:
        canopy, trees = _joined(scenario, mapped, rasters, feedback)
    elif mapped is not None:
        cover = mapped.cover(grid)
        canopy = mapped.canopy(grid, cover)
        trees = cover.trees
    else:
        feedback.info("Cover: unknown, because no land cover is mapped here. For a camera, give a canopy raster.")
        return scenario.with_canopy(None)
    feedback.info(
        f"Cover: {canopy.source}. {_share_of_map(scenario, trees):.0%} of the map's probability lies under trees."
    )
    feedback.assume("how much trees, scrub and buildings hide", _ASSUMPTIONS)
    return scenario.with_canopy(canopy)


def _joined(
    scenario: Scenario, mapped: MappedShapes | None, rasters: RasterCover, feedback: Feedback
) -> tuple[Canopy, Floats]:
    """Return the rasters' canopy with the mapped buildings in it, and each cell's share under trees."""
    grid = scenario.grid
    if mapped is None:
        feedback.info("No buildings are mapped here, so only those that the raster holds hide anyone.")
        cover = MappedCover(gap=np.full(grid.shape, OPEN_GAP), trees=np.zeros(grid.shape), buildings=np.zeros(1))
    else:
        cover = mapped.cover(grid)
    gap = rasters.gap
    trees = rasters.trees
    if not rasters.has_buildings:
        gap = gap + cover.buildings * (BUILDING_GAP - gap)
        trees = trees * (1 - cover.buildings)

    lacking = np.isnan(rasters.gap)
    source = rasters.source
    if share := _share_of_map(scenario, lacking):
        amount = f"{share:.1%}" if share >= 0.001 else "under 0.1%"
        instead = f"the cover is {mapped.source}" if mapped else "the ground is taken to be open"
        feedback.warn(f"There is no data in {source} for {amount} of the map's probability. There, {instead}.")
        source += f", and where that has no data, {mapped.source if mapped else 'open ground'}"
    gap = np.where(lacking, cover.gap, gap).round(GAP_DECIMALS)
    canopy = Canopy(grid=grid, gap=gap, source=source, credit=rasters.credit)
    return canopy, np.where(lacking, cover.trees, trees)


def _share_of_map(scenario: Scenario, share_of_cell: Floats | Bools) -> float:
    """Return the share of the map's probability that lies on these shares of its cells."""
    return float((scenario.probability * share_of_cell).sum()) / scenario.total
