"""Core checks the files behind layers, because QGIS takes the first layer of several and says nothing."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsMapLayer, QgsProviderRegistry

from ...core.jobs.layers import LayerFile


def file_of(layer: QgsMapLayer | None) -> LayerFile | None:
    """Return the file behind a layer, or None for one in memory or in a database. Call it on QGIS's thread."""
    if layer is None:
        return None
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    if not parts.get("path") or not Path(parts["path"]).exists():
        return None
    return LayerFile(Path(parts["path"]), parts.get("layerName") or None)
