"""The files behind layers. Given a file with several layers, QGIS takes the first and says nothing."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsMapLayer, QgsProviderRegistry


@dataclass(frozen=True)
class LayerFile:
    """`layer` is None where the user named only the file."""

    path: Path
    layer: str | None


def file_of(layer: QgsMapLayer | None) -> LayerFile | None:
    """On QGIS's thread. None for a layer in memory or in a database."""
    if layer is None:
        return None
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    if not parts.get("path") or not Path(parts["path"]).exists():
        return None
    return LayerFile(Path(parts["path"]), parts.get("layerName") or None)
