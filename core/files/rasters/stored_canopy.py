"""A scenario's canopy is stored as a GeoTIFF on the map's grid.

A cell holds the share of persons who are hidden, which is 1 less the gap. So a copy that has lost its metadata, and is
taken for a canopy raster, still has its trees where they are.
"""

from __future__ import annotations

import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from ...geo.grid import Grid
from ...landscape.canopy import GAP_DECIMALS, OPEN_GAP, Canopy, CanopyRecord, StoredCanopy
from ...landscape.landscape import Landscape
from ...values.errors import InputError
from ..records import DAMAGE
from .raster import read_raster, warp, write_geotiff
from .stored import CANOPY_TAG, read_record, tags_for


def record_of(landscape: Landscape) -> CanopyRecord | None:
    """Return a map's record of its canopy. One that cannot be read keeps its record, so that the fault stays known."""
    try:
        canopy = landscape.canopy_on_grid
    except InputError:
        return landscape.canopy.record if isinstance(landscape.canopy, StoredCanopy) else None
    return None if canopy is None else CanopyRecord.of(canopy)


def write_stored(canopy: Canopy, path: Path) -> None:
    tags = tags_for(CANOPY_TAG, asdict(CanopyRecord.of(canopy)), canopy.credit)
    write_geotiff(path, (1 - canopy.gap).round(GAP_DECIMALS), canopy.grid, tags)


def record_in(path: Path) -> CanopyRecord | None:
    """Return a file's own record, or None unless it was written as a scenario's canopy."""
    try:
        return CanopyRecord(**json.loads(read_record(path, CANOPY_TAG) or ""))
    except DAMAGE:
        return None


def is_stored(path: Path) -> bool:
    """Return whether the file was written as a scenario's cover."""
    return record_in(path) is not None


def read_stored(path: Path, record: CanopyRecord, grid: Grid) -> Canopy | None:
    """Return a stored canopy on a map's grid, or None unless the file is as written for the map with this record."""
    try:
        raster = read_raster(path)
    except InputError:
        return None
    if not ((raster.values >= 0) & (raster.values <= 1)).all():
        return None
    west, cell_m, _, north, _, _ = raster.geotransform
    rows, columns = raster.values.shape
    canopy = Canopy(
        grid=replace(grid, west=west, north=north, cell_m=cell_m, rows=rows, columns=columns),
        gap=(1 - raster.values).round(GAP_DECIMALS),
        source=record.source,
        credit=record.credit,
        is_from_features=record.is_from_features,
    )
    if canopy.fingerprint != record.fingerprint:
        return None
    if canopy.grid == grid:
        return canopy
    # The map was clipped or warped since.
    gap = warp(replace(raster, values=canopy.gap), grid, "average")
    return replace(canopy, grid=grid, gap=np.nan_to_num(gap, nan=OPEN_GAP).round(GAP_DECIMALS))
