"""Each period has layers for its map, for what was flown and for what came of it.

They stand in two groups, so that the user's own layers can lie between them: under its paths, and over its map.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import geopandas as gpd
from qgis.core import QgsLayerTreeGroup, QgsMapLayer, QgsProject

from ...core.jobs.coverage import Debrief
from ...core.jobs.scenarios import map_file_in
from ...core.reports import styles
from ...processing_provider.map_layers import drop_categories
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import Records, from_frame
from . import project_files, project_layers

_INCIDENT = "qsarenv/search"
_PERIOD = "qsarenv/period"

RESULT_ROLES = ("ranking", "gaps", "coverage")
SOURCE = "qsarenv/source"
"""In this property, a layer of flights names the files that they came from."""
_MADE_OF = "qsarenv/made of"


def add(source: str | Records, name: str, role: str, style: str, period: int) -> QgsMapLayer:
    return project_layers.add(source, name, role, style, group_for(role, period))


def group_for(role: str, period: int) -> QgsLayerTreeGroup:
    """Return a period's group for the layers of a role, and make it if need be."""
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
    """Switch one period on and the others off. The map may be that of another period."""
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
        group.setCustomProperty(_INCIDENT, name)
        group.setName(f"{name}, {group.name()}")


def incident_of(layer: QgsMapLayer) -> str:
    """Return the name of the incident with which a layer was set aside, or empty text."""
    node = QgsProject.instance().layerTreeRoot().findLayer(layer)
    return "" if node is None else str(node.parent().customProperty(_INCIDENT, ""))


def _let_the_user_s_layers_out(group: QgsLayerTreeGroup) -> None:
    """Move the user's layers out of a group. QGIS puts a new one beside the active layer, and so maybe in there."""
    for layer in [node.layer() for node in group.findLayers() if node.parent() is group]:
        if layer is not None and not project_layers.role_of(layer):
            project_layers.move(layer, group.parent(), group.parent().children().index(group))


def _groups() -> list[QgsLayerTreeGroup]:
    return [each for each in QgsProject.instance().layerTreeRoot().findGroups(True) if each.customProperty(_PERIOD)]


def _number_of(group: QgsLayerTreeGroup) -> int:
    return int(group.customProperty(_PERIOD).split()[0])


def add_map(folder: Path, period: int) -> QgsMapLayer:
    style = map_file_in(folder).with_suffix(".qml").read_text(encoding="utf-8")
    return add(str(map_file_in(folder)), tr("Probability"), "map", style, period)


def add_flown(flights: gpd.GeoDataFrame, source: str, period: int, names: Sequence[str]) -> QgsMapLayer:
    """Add a layer of flights, in the colours of the team's `names`. It keeps its settings when the team changes."""
    title = tr("Flown in period {}").format(period)
    if layers_in(period, "logs"):
        title = project_layers.unused_name(f"{title}: {source}")
    layer = add(file_of_lines(flights), title, "logs", styles.flown([*names, *flights["drone"]]), period)
    drop_categories(layer, set(names) - set(flights["drone"]))
    layer.setCustomProperty(SOURCE, source)
    return layer


def put_results(debrief: Debrief, pod_file: Path, made_of: str, period: int) -> None:
    """Add a period's results in the place of its earlier ones, unless those were `made_of` the same."""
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
