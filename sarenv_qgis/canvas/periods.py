"""Each period has layers for its map, for what was flown and for what came of it.

They stand in two groups, so that the user's own layers can lie between them: under its paths, and over its map.
"""

from __future__ import annotations

from pathlib import Path

import geopandas as gpd
from qgis.core import QgsLayerTreeGroup, QgsMapLayer, QgsProject

from ...core.files.folders.layout import MAP_FILE
from ...core.flight.layers.plan_to_layer import drone_layer
from ...core.flight.plan import Plan
from ...core.jobs.coverage import Debrief
from ...core.reports import styles
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import Records, from_frame
from . import project_files, project_layers

_SEARCH = "qsarenv/search"
_PERIOD = "qsarenv/period"

RESULT_ROLES = ("ranking", "gaps", "coverage")
SOURCE = "qsarenv/source"
"""The property in which a layer of flights names the files that they came from."""
_MADE_OF = "qsarenv/made of"


def add(source: str | Records, name: str, role: str, style: str, period: int) -> QgsMapLayer:
    return project_layers.add(source, name, role, style, group_for(role, period))


def group_for(role: str, period: int) -> QgsLayerTreeGroup:
    """It is made if need be."""
    is_map = project_layers.is_underlay(role)
    key = f"{period} {'map' if is_map else 'paths'}"
    group = next((each for each in _groups() if each.customProperty(_PERIOD) == key), None)
    if group is None:
        title = tr("Period {}: map") if is_map else tr("Period {}: paths")
        group = project_layers.add_group(title.format(period), "unsearched" if is_map else "paths")
        group.setCustomProperty(_PERIOD, key)
    return group


def layers_in(period: int, *roles: str) -> list[QgsMapLayer]:
    nodes = [node for group in _groups() if _number_of(group) == period for node in group.findLayers()]
    return [node.layer() for node in nodes if node.layer() and project_layers.role_of(node.layer()) in roles]


def show(period: int, map_period: int | None = None) -> None:
    """Switch this one on and the others off. The map may be that of another period."""
    for group in _groups():
        is_map = group.customProperty(_PERIOD).endswith("map")
        is_on = _number_of(group) == ((map_period or period) if is_map else period)
        if not is_on and group.itemVisibilityChecked():
            _let_the_user_s_layers_out(group)
        group.setItemVisibilityChecked(is_on)
        group.setExpanded(is_on)


def set_aside(name: str) -> None:
    """Leave all periods to the user, switched off and under the `name` of their search."""
    show(0)
    for group in _groups():
        group.removeCustomProperty(_PERIOD)
        group.setCustomProperty(_SEARCH, name)
        group.setName(f"{name}, {group.name()}")


def search_of(layer: QgsMapLayer) -> str:
    """The name under which it was set aside, if it was."""
    node = QgsProject.instance().layerTreeRoot().findLayer(layer)
    return "" if node is None else str(node.parent().customProperty(_SEARCH, ""))


def _let_the_user_s_layers_out(group: QgsLayerTreeGroup) -> None:
    """QGIS puts a new layer beside the active one, so one of the user's may have got into the group."""
    for layer in [node.layer() for node in group.findLayers() if node.parent() is group]:
        if layer is not None and not project_layers.role_of(layer):
            project_layers.move(layer, group.parent(), group.parent().children().index(group))


def _groups() -> list[QgsLayerTreeGroup]:
    return [each for each in QgsProject.instance().layerTreeRoot().findGroups(True) if each.customProperty(_PERIOD)]


def _number_of(group: QgsLayerTreeGroup) -> int:
    return int(group.customProperty(_PERIOD).split()[0])


def add_map(folder: Path, period: int) -> QgsMapLayer:
    style = (folder / MAP_FILE).with_suffix(".qml").read_text(encoding="utf-8")
    return add(str(folder / MAP_FILE), tr("Probability"), "map", style, period)


def add_flown(flown: Plan, source: str, period: int) -> QgsMapLayer:
    """The layer records how they were flown, so later changes to the team leave them as they are."""
    lines = drone_layer(flown)
    title = tr("Flown in period {}").format(period)
    if layers_in(period, "logs"):
        title = project_layers.unused_name(f"{title}: {source}")
    layer = add(file_of_lines(lines), title, "logs", styles.flown(lines["drone"]), period)
    layer.setCustomProperty(SOURCE, source)
    return layer


def put_results(debrief: Debrief, pod_file: Path, made_of: str, period: int) -> None:
    """In place of the period's earlier ones, unless those were `made_of` the same."""
    old = layers_in(period, *RESULT_ROLES)
    if old and all(layer.customProperty(_MADE_OF) == made_of for layer in old):
        return
    project_layers.remove_layers(old)
    sources = []
    if debrief.coverage is not None:
        sources.append((str(pod_file), tr("POD so far"), "coverage", styles.pod()))
    if debrief.gaps is not None:
        sources.append((_file_of(debrief.gaps, "MultiPolygon"), tr("Gaps"), "gaps", styles.gaps(debrief.gaps["cause"])))
    if debrief.segments is not None:
        sources.append(
            (_file_of(debrief.segments, "MultiPolygon"), tr("Ranked segments"), "ranking", styles.segments())
        )
    for source, title, role, style in sources:
        add(source, title, role, style, period).setCustomProperty(_MADE_OF, made_of)


def file_of_lines(lines: gpd.GeoDataFrame) -> str:
    return _file_of(lines, "MultiLineStringZ" if lines.has_z.any() else "MultiLineString")


def _file_of(frame: gpd.GeoDataFrame, geometry_type: str) -> str:
    return project_files.vector_file(from_frame(frame, geometry_type))
