"""These layers go with a map through all periods: the IPP, the rings, the clues, the features and the base maps."""

from __future__ import annotations

import os
from pathlib import Path
from urllib.parse import quote

from qgis.core import QgsLayerTreeGroup, QgsMapLayer, QgsRasterLayer

from ...core import Scenario
from ...core.jobs import live_maps
from ...core.reports import styles
from ...core.values.product import OSM_CREDIT
from ...processing_provider.map_layers import direction_arrow
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import from_frame
from . import project_files, project_layers
from .project_layers import MAP_OF

ROLES = ("ipp", "clues", "hazards", "rings", "features", "base")
_PART = "qsarenv/part"

_ONLINE_URL = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"


def put_case_layers(map_key: str, folder: Path, scenario: Scenario) -> None:
    """Put the layers of a scenario's folder in the place of those that the map with this id had."""
    titles_and_roles = {
        "features": (tr("Features"), "features"),
        "rings": (tr("Rings"), "rings"),
        "walking_reach": (tr("Reach on foot"), "rings"),
        "hypothesis_areas": (tr("Areas of hypotheses"), "clues"),
        "hypothesis_points": (tr("Clues and hypotheses"), "clues"),
        "ipp": (tr("IPP"), "ipp"),
    }
    is_first = not project_layers.of_map(map_key, "features")
    kept = {
        part: _put_part(map_key, part, source, *titles_and_roles[part], style)
        for part, (source, style) in live_maps.case_layers(scenario, folder).items()
    }
    if is_first and "features" in kept:
        # The base map draws them, without colours that mix with the probability's.
        project_layers.show(kept["features"], False)
    if (arrow := direction_arrow(scenario)) is not None:
        source = project_files.vector_file(from_frame(arrow, "LineString"))
        title = tr("Direction of travel")
        kept["direction"] = _put_part(map_key, "direction", source, title, "clues", styles.direction())
    _remove_others(map_key, ("ipp", "clues", "rings", "features"), list(kept.values()))


def _put_part(
    map_key: str, part: str, source: str, title: str, role: str, style: str, group: QgsLayerTreeGroup | None = None
) -> QgsMapLayer:
    """Add the layer that is known as this `part` of a map, or give the one that it has a new source."""
    old = next((each for each in project_layers.of_map(map_key, role) if each.customProperty(_PART) == part), None)
    layer = project_layers.put(source, title, role, style, old, group)
    layer.setCustomProperty(MAP_OF, map_key)
    layer.setCustomProperty(_PART, part)
    return layer


def _remove_others(map_key: str, roles: tuple[str, ...], kept: list[QgsMapLayer]) -> None:
    project_layers.remove_layers([each for each in project_layers.of_map(map_key, *roles) if each not in kept])


def hand_over(old_key: str, new_key: str) -> None:
    """Give the layers of one map to the map that follows it."""
    for layer in project_layers.of_map(old_key, *ROLES):
        layer.setCustomProperty(MAP_OF, new_key)


def features_file(map_key: str) -> Path | None:
    """Return the file of a map's layer of features, or None if the project has no such layer."""
    layers = project_layers.of_map(map_key, "features")
    return Path(layers[0].source().rpartition("|")[0]) if layers else None


def put_base_map(map_key: str, layers: dict[str, tuple[str, str]]) -> None:
    """Put the layers of `draw_base_map` in a group below the map with this id, in the place of any that it had."""
    titles = {
        "areas": tr("Land cover and buildings"),
        "hillshade.tif": tr("Hillshade"),
        "contours": tr("Contours"),
        "lines": tr("Roads, trails and streams"),
        "places": tr("Names of places"),
    }
    old = project_layers.of_map(map_key, "base")
    if len(old) != len(layers):
        project_layers.remove_layers(old)
        old = []
    group = None
    if layers and not old:
        group = project_layers.add_group(tr("Base map"), "base")
        group.setExpanded(False)
    kept = [
        _put_part(map_key, part, source, titles[part], "base", style, group) for part, (source, style) in layers.items()
    ]
    _remove_others(map_key, ("base",), kept)


def has_online_map() -> bool:
    return bool(project_layers.with_role("online"))


def switch_online_map(on: bool) -> None:
    """Show or remove OpenStreetMap's tiles, for which the scenario's own roads and land cover make way.

    QSARENV_BASE_MAP_URL names other tiles.
    """
    project_layers.remove("online")
    if on:
        url = quote(os.environ.get("QSARENV_BASE_MAP_URL", _ONLINE_URL), safe=":/")
        layer = QgsRasterLayer(
            f"type=xyz&zmin=0&zmax=19&url={url}", tr("Online base map ({})").format(OSM_CREDIT), "wms"
        )
        project_layers.adopt(layer, "online")
    for layer in project_layers.with_role("base"):
        if layer.source().endswith(("=areas", "=lines")):
            project_layers.show(layer, not on)
