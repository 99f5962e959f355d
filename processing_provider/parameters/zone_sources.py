"""Layers of no-fly zones. QGIS drops the circles, heights and links of some files, so those are read from the file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
from qgis.core import QgsFeedback, QgsVectorLayer

from ...core.files.vectors.polygon_files import check_read_whole, spatial_layers
from ...core.files.zones.reading import has_own_reader, read_zones
from ...core.values.feedback import Feedback
from ..runtime.layers import Records, read_records, to_frame
from .sublayers import LayerFile, file_of


@dataclass(frozen=True, kw_only=True)
class ZoneSource:
    """The features of a layer, or the `file` to read in their place or beside them. They were `read_from` a file."""

    records: Records | None = None
    file: LayerFile | None = None
    read_from: Path | None = None


def zone_source(layer: QgsVectorLayer) -> ZoneSource:
    """Return what holds all of a layer's zones, or those that its filter leaves. Call it on QGIS's thread."""
    file = file_of(layer)
    lacks_zones = file is not None and not layer.subsetString() and _is_shown_in_part(file, layer.source())
    if lacks_zones and not layer.isModified():
        return ZoneSource(file=file)
    records = read_records(layer.getFeatures(), layer.fields(), layer.crs(), QgsFeedback())
    return ZoneSource(records=records, file=file if lacks_zones else None, read_from=file.path if file else None)


def _is_shown_in_part(file: LayerFile, source: str) -> bool:
    """Return whether QGIS shows one type of a layer's shapes, or the first of several layers, or less than we read."""
    if "|geometrytype=" in source or has_own_reader(file.path):
        return True
    return file.layer is None and len(spatial_layers(file.path)) > 1


def zone_frames(sources: Sequence[ZoneSource], feedback: Feedback) -> list[gpd.GeoDataFrame]:
    """Return the layers of zones that the sources hold. A file is read once, however many of its layers are given."""
    frames = [to_frame(source.records) for source in sources if source.records is not None]
    for path in dict.fromkeys(source.read_from for source in sources if source.read_from):
        check_read_whole(path)
    files = [source.file for source in sources if source.file is not None]
    for path in dict.fromkeys(file.path for file in files):
        layers = [file.layer for file in files if file.path == path]
        frames += read_zones(path, [] if None in layers else set(filter(None, layers)), feedback)
    return frames
