"""Core checks the files behind layers, because QGIS takes the first layer of several and says nothing.

QGIS also drops the circles, heights and links of some files of no-fly zones, so those are read from the file.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
from qgis.core import QgsFeedback, QgsMapLayer, QgsProviderRegistry, QgsVectorLayer

from ...core.jobs.layers import LayerFile, is_read_as_zones, zones_in
from ...core.values.feedback import Feedback
from ..runtime.layers import Records, read_records, to_frame


def file_of(layer: QgsMapLayer | None) -> LayerFile | None:
    """Return the file behind a layer, or None for one in memory or in a database. Call it on QGIS's thread."""
    if layer is None:
        return None
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    if not parts.get("path") or not Path(parts["path"]).exists():
        return None
    return LayerFile(Path(parts["path"]), parts.get("layerName") or None)


@dataclass(frozen=True, kw_only=True)
class ZoneSource:
    """A zone source has a layer's features, or the `file` to read in their place or beside them.

    `read_from` is the file that QGIS read the features from.
    """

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
    return "|geometrytype=" in source or is_read_as_zones(file)


def zone_frames(sources: Sequence[ZoneSource], feedback: Feedback) -> list[gpd.GeoDataFrame]:
    """Return the layers of zones that the sources hold. A file is read once, however many of its layers are given."""
    frames = [to_frame(source.records) for source in sources if source.records is not None]
    files = [source.file for source in sources if source.file is not None]
    return frames + zones_in(files, [source.read_from for source in sources if source.read_from], feedback)
