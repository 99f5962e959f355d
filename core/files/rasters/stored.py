"""A scenario's elevation and canopy are stored beside its map. Each GeoTIFF has a record that marks its kind.

The elevation is in metres. It was checked when it was made, and its record has the outcome.

The canopy is on the map's grid. A cell holds the share of persons who are hidden, which is 1 less the gap. So a copy
that has lost its metadata, and is taken for a canopy raster, still has its trees where they are.
"""

from __future__ import annotations

import base64
import json
import math
import zlib
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from ...geo.arrays import Bools
from ...geo.grid import Grid
from ...landscape.canopy import GAP_DECIMALS, OPEN_GAP, Canopy, CanopyRecord, StoredCanopy
from ...landscape.elevation_checks import Fill
from ...landscape.landscape import Landscape
from ...landscape.terrain import Terrain, TerrainOrigin
from ...values.errors import InputError
from ...values.file_references import reference_to, without_folders
from ...values.product import NAME, VERSION
from ..folders.layout import ELEVATION_FILE, elevation_file_of
from ..records import DAMAGE, checked
from .raster import read_raster, read_tags, warp, write_geotiff, write_raster

MAP_TAG = "QSARENV"
ELEVATION_TAG = "QSARENV_ELEVATION"
CANOPY_TAG = "QSARENV_CANOPY"

_FINEST_CELL_M = 0.01
_COARSEST_CELL_M = 1e6


def tags_for(tag: str, record: Mapping[str, object], credit: str | None) -> dict[str, str]:
    """Return the metadata of a stored raster: its record under `tag`, the product's name, and any credit."""
    tags = {tag: json.dumps(record), "TIFFTAG_SOFTWARE": f"{NAME} {VERSION}"}
    if credit:
        tags["TIFFTAG_COPYRIGHT"] = credit
    return tags


def read_record(path: Path, tag: str) -> str | None:
    """Return the JSON that a file holds under `tag`, or None if it is missing, no raster, or of another kind."""
    return read_tags(path).get(tag) if path.is_file() else None


def write_stored_elevation(terrain: Terrain, path: Path) -> None:
    record = {
        "fingerprint": terrain.fingerprint,
        "cell_m": terrain.cell_m,
        "origin": asdict(terrain.origin),
        "doubtful": _packed(terrain.doubtful),
        "filled_voids": _packed(terrain.filled_voids),
    }
    if terrain.low_land is not None:
        record["low_land"] = _packed(terrain.low_land)
    tags = tags_for(ELEVATION_TAG, record, terrain.origin.credit)
    write_raster(path, replace(terrain.heights, tags=tags))


def is_stored_elevation(path: Path) -> bool:
    """Return whether the file was written as a scenario's elevation."""
    return read_record(path, ELEVATION_TAG) is not None


def read_stored_elevation(path: Path, crs: str) -> Terrain | None:
    """Return the terrain for points in the metric `crs`, or None unless the file is a stored elevation, unchanged."""
    if not is_stored_elevation(path):
        return None
    try:
        raster = read_raster(path)
        record = json.loads(raster.tags[ELEVATION_TAG])
        if not _FINEST_CELL_M <= record["cell_m"] <= _COARSEST_CELL_M or raster.unit not in ("", "m"):
            return None
        doubtful = _unpacked(record["doubtful"], raster.values.shape)
        warnings = tuple(map(without_folders, record["origin"]["warnings"]))
        origin = TerrainOrigin(**record["origin"] | {"warnings": warnings})
        fill = Fill(certain=np.zeros_like(doubtful), doubtful=doubtful)
        # A file that does not record its filled voids has a warning of them among those that are repeated.
        filled_voids = _unpacked(record["filled_voids"], raster.values.shape) if "filled_voids" in record else None
        terrain = Terrain(
            raster,
            raster.values,
            record["cell_m"],
            crs,
            fill=fill,
            filled_voids=filled_voids,
            low_land=_unpacked(record["low_land"], raster.values.shape) if "low_land" in record else None,
            origin=checked(origin),
            file=path.resolve(),
            reference=reference_to(path),
            is_unit_assumed=not raster.unit,
        )
        # GIS tools carry the metadata along, whatever they do to the heights.
        return terrain if terrain.fingerprint == record["fingerprint"] else None
    except (*DAMAGE, zlib.error):
        return None


def find_stored_elevation(map_file: Path, fingerprint: str, crs: str) -> Terrain:
    """Return the elevation with this fingerprint beside a map: in its own file, or in that of the folder."""
    own_file = elevation_file_of(map_file)
    for file in dict.fromkeys([own_file, map_file.with_name(ELEVATION_FILE)]):
        terrain = read_stored_elevation(file, crs)
        if terrain and terrain.fingerprint == fingerprint:
            return terrain
    fault = "is another map's, or was edited or damaged" if own_file.exists() else "is missing"
    raise InputError(
        f"The map was saved with elevation, but “{own_file}” {fault}. Put the map's own file there, or add elevation "
        "again (Import scenario, or qsarenv convert --elevation). With --elevation none, the ground is level."
    )


def _packed(cells: Bools) -> str:
    return base64.b64encode(zlib.compress(np.packbits(cells).tobytes())).decode()


def _unpacked(text: str, shape: tuple[int, ...]) -> Bools:
    count = shape[0] * shape[1]
    size = math.ceil(count / 8)
    unpacker = zlib.decompressobj()
    bits = np.frombuffer(unpacker.decompress(base64.b64decode(text), size + 1), dtype=np.uint8)
    if len(bits) != size or not unpacker.eof:
        raise ValueError("The cells are cut short, or too many.")
    return np.unpackbits(bits, count=count).reshape(shape).astype(bool)


def canopy_record_of(landscape: Landscape) -> CanopyRecord | None:
    """Return a map's record of its canopy. One that cannot be read keeps its record, so that the fault stays known."""
    try:
        canopy = landscape.canopy_on_grid
    except InputError:
        return landscape.canopy.record if isinstance(landscape.canopy, StoredCanopy) else None
    return None if canopy is None else CanopyRecord.of(canopy)


def write_stored_canopy(canopy: Canopy, path: Path) -> None:
    tags = tags_for(CANOPY_TAG, asdict(CanopyRecord.of(canopy)), canopy.credit)
    write_geotiff(path, (1 - canopy.gap).round(GAP_DECIMALS), canopy.grid, tags)


def read_canopy_record(path: Path) -> CanopyRecord | None:
    """Return a file's own record, or None unless it was written as a scenario's canopy."""
    try:
        return CanopyRecord(**json.loads(read_record(path, CANOPY_TAG) or ""))
    except DAMAGE:
        return None


def is_stored_canopy(path: Path) -> bool:
    """Return whether the file was written as a scenario's cover."""
    return read_canopy_record(path) is not None


def read_stored_canopy(path: Path, record: CanopyRecord, grid: Grid) -> Canopy | None:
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
