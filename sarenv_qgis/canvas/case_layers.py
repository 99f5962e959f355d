"""The layers that go with a scenario's map through all periods: the IPP, the rings, the clues and the features."""

from __future__ import annotations

import math
from pathlib import Path

import geopandas as gpd
import shapely
from qgis.core import QgsLayerTreeGroup, QgsMapLayer

from ...core.files.folders.layout import AREAS_LAYER, LAYERS_FILE, POINTS_LAYER, REACH_LAYER
from ...core.geo.projection import GEOD, to_xy
from ...core.probability.scenario import Scenario
from ...core.reports import styles
from ...core.values.position import Position
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import from_frame
from . import project_files, project_layers
from .project_layers import MAP_OF

ROLES = ("ipp", "clues", "rings", "features", "base")
_PART = "qsarenv/part"
_ARROW_SHARE = 0.6  # of the innermost ring's radius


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
