"""The rasters of a scenario are GeoTIFFs, each with a record in a metadata item that marks its kind."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path

from ...values.product import NAME, VERSION
from .raster import read_tags

MAP_TAG = "QSARENV"
ELEVATION_TAG = "QSARENV_ELEVATION"
CANOPY_TAG = "QSARENV_CANOPY"


def tags_for(tag: str, record: Mapping[str, object], credit: str | None) -> dict[str, str]:
    """Return the metadata of a stored raster: its record under `tag`, the product's name, and any credit."""
    tags = {tag: json.dumps(record), "TIFFTAG_SOFTWARE": f"{NAME} {VERSION}"}
    if credit:
        tags["TIFFTAG_COPYRIGHT"] = credit
    return tags


def read_record(path: Path, tag: str) -> str | None:
    """Return the JSON that a file holds under `tag`, or None if it is missing, no raster, or of another kind."""
    return read_tags(path).get(tag) if path.is_file() else None
