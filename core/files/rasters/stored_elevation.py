"""A scenario's elevation is stored as a GeoTIFF in metres, with the outcome of its checks in the metadata."""

from __future__ import annotations

import base64
import json
import math
import zlib
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from ...geo.arrays import Bools
from ...landscape.elevation_checks import Fill
from ...landscape.terrain import Terrain, TerrainOrigin
from ...values.errors import InputError
from ...values.file_references import reference_to, without_folders
from ..folders.layout import ELEVATION_FILE, elevation_file_of
from ..records import DAMAGE, checked
from .raster import read_raster, write_raster
from .stored import ELEVATION_TAG, read_record, tags_for

_FINEST_CELL_M = 0.01
_COARSEST_CELL_M = 1e6


def write_stored(terrain: Terrain, path: Path) -> None:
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


def is_stored(path: Path) -> bool:
    """Return whether the file was written as a scenario's elevation."""
    return read_record(path, ELEVATION_TAG) is not None


def read_stored(path: Path, crs: str) -> Terrain | None:
    """Return the terrain for points in the metric `crs`, or None unless the file is a stored elevation, unchanged."""
    if not is_stored(path):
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


def find_stored(map_file: Path, fingerprint: str, crs: str) -> Terrain:
    """Return the elevation with this fingerprint beside a map: in its own file, or in that of the folder."""
    own_file = elevation_file_of(map_file)
    for file in dict.fromkeys([own_file, map_file.with_name(ELEVATION_FILE)]):
        terrain = read_stored(file, crs)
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
