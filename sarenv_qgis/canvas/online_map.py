"""OpenStreetMap's tiles under everything else, for those who ask for them."""

from __future__ import annotations

import os
from urllib.parse import quote

from qgis.core import QgsRasterLayer

from ...core.values.product import OSM_CREDIT
from ...processing_provider.resources import tr
from . import project_layers

_URL = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"


def is_on() -> bool:
    return bool(project_layers.with_role("online"))


def switch(on: bool) -> None:
    """QSARENV_BASE_MAP_URL names other tiles. The scenario's own roads and land cover make way for them."""
    project_layers.remove("online")
    if on:
        url = quote(os.environ.get("QSARENV_BASE_MAP_URL", _URL), safe=":/")
        layer = QgsRasterLayer(
            f"type=xyz&zmin=0&zmax=19&url={url}", tr("Online base map ({})").format(OSM_CREDIT), "wms"
        )
        project_layers.adopt(layer, "online")
    for layer in project_layers.with_role("base"):
        if layer.source().endswith(("=areas", "=lines")):
            project_layers.show(layer, not on)
