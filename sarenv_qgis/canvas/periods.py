"""The groups in which each period's layers stand.

A period has two, so that the user's own layers can lie between them: under its paths, and over its map.
"""

from __future__ import annotations

from qgis.core import QgsLayerTreeGroup, QgsMapLayer, QgsProject

from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import Records
from . import project_layers

_SEARCH = "qsarenv/search"
_PERIOD = "qsarenv/period"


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
