"""These layers go with a map through all periods: the IPP, the rings, the clues, the features and the base maps."""

from __future__ import annotations

import math
import os
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import geopandas as gpd
import shapely
from qgis.core import QgsLayerTreeGroup, QgsMapLayer, QgsRasterLayer

from ...core.files.folders.layout import (
    AREAS_LAYER,
    AREAS_OF_BASE,
    BASE_MAP_FILE,
    CONTOURS_OF_BASE,
    HILLSHADE_FILE,
    LAYERS_FILE,
    LINES_OF_BASE,
    POINTS_LAYER,
    REACH_LAYER,
)
from ...core.geo.projection import GEOD, to_xy
from ...core.jobs.base_maps import base_map_of
from ...core.jobs.outputs import staged_outputs
from ...core.jobs.scenarios import load_scenario
from ...core.probability.scenario import Scenario
from ...core.reports import base_styles, styles
from ...core.values.feedback import SILENT, Feedback
from ...core.values.position import Position
from ...core.values.product import OSM_CREDIT
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import from_frame
from . import project_files, project_layers
from .project_layers import MAP_OF

ROLES = ("ipp", "clues", "rings", "features", "base")
_PART = "qsarenv/part"
_ARROW_SHARE = 0.6  # of the innermost ring's radius

_URL = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"


def put_case_layers(map_key: str, folder: Path, scenario: Scenario) -> None:
    """Those of a scenario's folder, in place of the ones that the map with this id had."""
    file = folder / LAYERS_FILE
    kinds = set(scenario.hypotheses().geom_type)
    has_features = scenario.features is not None and not scenario.features.empty
    wanted = [
        ("features", "features", tr("Features"), styles.features(), has_features),
        ("rings", "rings", tr("Rings"), styles.rings(), True),
        (REACH_LAYER, "rings", tr("Reach on foot"), styles.reach(), scenario.reach is not None),
        (AREAS_LAYER, "clues", tr("Areas of hypotheses"), styles.hypothesis_areas(), bool(kinds - {"Point"})),
        (POINTS_LAYER, "clues", tr("Clues and hypotheses"), styles.hypothesis_points(), "Point" in kinds),
        ("ipp", "ipp", tr("IPP"), styles.ipp(), True),
    ]
    is_first = not project_layers.of_map(map_key, "features")
    kept = [
        put_part(map_key, part, f"{file}|layername={part}", title, role, style)
        for part, role, title, style, is_there in wanted
        if is_there
    ]
    if is_first and has_features:
        project_layers.show(kept[0], False)  # the base map draws them, without colours that mix with the probability's
    if (arrow := direction_arrow(scenario)) is not None:
        source = project_files.vector_file(from_frame(arrow, "LineString"))
        kept.append(put_part(map_key, "direction", source, tr("Direction of travel"), "clues", styles.direction()))
    remove_others(map_key, ("ipp", "clues", "rings", "features"), kept)


def put_part(
    map_key: str, part: str, source: str, title: str, role: str, style: str, group: QgsLayerTreeGroup | None = None
) -> QgsMapLayer:
    """The map's layer that is known as `part`."""
    old = next((each for each in project_layers.of_map(map_key, role) if each.customProperty(_PART) == part), None)
    layer = project_layers.put(source, title, role, style, old, group)
    layer.setCustomProperty(MAP_OF, map_key)
    layer.setCustomProperty(_PART, part)
    return layer


def remove_others(map_key: str, roles: tuple[str, ...], kept: list[QgsMapLayer]) -> None:
    project_layers.remove_layers([each for each in project_layers.of_map(map_key, *roles) if each not in kept])


def hand_over(old_key: str, new_key: str) -> None:
    """From one map to the one that follows it."""
    for layer in project_layers.of_map(old_key, *ROLES):
        layer.setCustomProperty(MAP_OF, new_key)


def features_file(map_key: str) -> Path | None:
    layers = project_layers.of_map(map_key, "features")
    return Path(layers[0].source().rpartition("|")[0]) if layers else None


def direction_arrow(scenario: Scenario) -> gpd.GeoDataFrame | None:
    """A labelled line from the IPP, if a direction of travel is known."""
    direction_deg = scenario.case.direction_deg
    if direction_deg is None or scenario.profile is None:
        return None
    length_m = _ARROW_SHARE * scenario.profile.radius_m("small")
    lon, lat, _ = GEOD.fwd(scenario.ipp.lon, scenario.ipp.lat, direction_deg, max(length_m, 300))
    line = shapely.LineString([scenario.ipp_xy, to_xy(Position(lat=lat, lon=lon), scenario.crs)])
    label = tr("heading {}°").format(math.floor(direction_deg + 0.5))
    return gpd.GeoDataFrame({"label": [label]}, geometry=[line], crs=scenario.crs)


def draw_base_map(folder: Path, feedback: Feedback) -> list[str]:
    """Write it into a scenario's folder, off the main thread, and name the layers that hold something."""
    scenario = load_scenario(folder, feedback=SILENT)
    base_map = base_map_of(scenario, replace(feedback, info=SILENT.info))
    with staged_outputs() as staging:
        base_map.save(folder, staging)
    return [name for name, (layer, _) in base_map.layers.items() if len(layer)]


def add_base_map(map_key: str, folder: Path, filled: list[str]) -> None:
    """As a group below the map with this id, in place of any that it had."""
    file = folder / BASE_MAP_FILE
    parts = [
        (part, f"{file}|layername={part}", title, style)
        for part, title, style in (
            (AREAS_OF_BASE, tr("Land cover and buildings"), base_styles.areas()),
            (CONTOURS_OF_BASE, tr("Contours"), base_styles.contours()),
            (LINES_OF_BASE, tr("Roads, trails and streams"), base_styles.lines()),
        )
        if part in filled
    ]
    if (folder / HILLSHADE_FILE).is_file():
        shade = (HILLSHADE_FILE, str(folder / HILLSHADE_FILE), tr("Hillshade"), base_styles.hillshade())
        parts.insert(int(AREAS_OF_BASE in filled), shade)

    old = project_layers.of_map(map_key, "base")
    if len(old) != len(parts):
        project_layers.remove_layers(old)
        old = []
    group = None
    if parts and not old:
        group = project_layers.add_group(tr("Base map"), "base")
        group.setExpanded(False)
    kept = [put_part(map_key, part, source, title, "base", style, group) for part, source, title, style in parts]
    remove_others(map_key, ("base",), kept)


def has_online_map() -> bool:
    return bool(project_layers.with_role("online"))


def switch_online_map(on: bool) -> None:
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
