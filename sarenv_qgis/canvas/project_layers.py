"""Each layer that the dock adds has a role, which decides its place in the layer tree."""

from __future__ import annotations

from collections.abc import Iterable

from qgis.core import (
    QgsLayerTree,
    QgsLayerTreeGroup,
    QgsMapLayer,
    QgsProject,
    QgsVectorLayer,
)

from ...processing_provider.map_layers import styled_layer
from ...processing_provider.runtime.layers import Records
from ...processing_provider.runtime.styling import apply_style, hide_band_name

_ROLE = "qsarenv/role"
# From the top of the layer tree down.
_OVERLAYS = (
    "ipp",
    "launch",
    "clues",
    "zones",
    "outlines",
    "persons",
    "playback",
    "chosen",
    "assignments",
    "paths",
    "plan",
    "logs",
    "hazards",
    "masts",
    "wires",
    "ranking",
    "gaps",
)
_UNDERLAYS = ("reach", "rings", "unsearched", "coverage", "map", "features", "base", "online")
_ROLES = (*_OVERLAYS, "briefing", *_UNDERLAYS)

TRANSIENT = ("plan", "chosen", "playback", "persons", "launch", "reach", "unsearched")
"""The layers of these roles follow the dock, and are not saved."""

MAP_OF = "qsarenv/map"
"""In this property, a layer that belongs to a map holds that map's id."""


def role_of(layer: QgsMapLayer) -> str:
    """Return a layer's role, which is empty if the dock did not add it or it is a user's duplicate."""
    role, _, owner = str(layer.customProperty(_ROLE, "")).partition(" ")
    return role if owner == layer.id() else ""


def with_ids(keys: Iterable[str]) -> list[QgsMapLayer]:
    """Return the layers with these ids that are still in the project."""
    return [layer for layer in map(QgsProject.instance().mapLayer, keys) if layer is not None]


def of_map(key: str, *roles: str) -> list[QgsMapLayer]:
    return [layer for layer in with_role(*roles) if layer.customProperty(MAP_OF) == key]


def with_role(*roles: str) -> list[QgsMapLayer]:
    """Return the layers of these roles, or of any role if none is named."""
    return [layer for layer in QgsProject.instance().mapLayers().values() if role_of(layer) in (roles or _ROLES)]


def add(source: str | Records, name: str, role: str, style: str, group: QgsLayerTreeGroup | None = None) -> QgsMapLayer:
    """Add a file, or records in memory: to `group`, or in its role's place in the tree."""
    return adopt(styled_layer(source, name, style), role, group)


def adopt(layer: QgsMapLayer, role: str, group: QgsLayerTreeGroup | None = None) -> QgsMapLayer:
    """Give a layer a role and add it to the project: to `group`, or in its role's place in the tree."""
    layer.setCustomProperty(_ROLE, f"{role} {layer.id()}")
    layer.setCustomProperty("skipMemoryLayersCheck", 1)  # saving the project gives it a lasting file
    parent = QgsProject.instance().layerTreeRoot() if group is None else group
    node = parent.insertLayer(_index_for(role, parent), QgsProject.instance().addMapLayer(layer, False))
    node.setExpanded(role == "map")
    if role != "online":
        hide_band_name(node)
    return layer


def release(layer: QgsMapLayer) -> None:
    """Leave a layer to the user, switched off."""
    layer.removeCustomProperty(_ROLE)
    show(layer, False)


def add_group(name: str, role: str) -> QgsLayerTreeGroup:
    """Add a group where the layers of this role belong."""
    root = QgsProject.instance().layerTreeRoot()
    return root.insertGroup(_index_for(role, root), name)


def move(layer: QgsMapLayer, group: QgsLayerTreeGroup, index: int | None = None) -> None:
    """Move a layer to this index in `group`, or else to its role's place there."""
    node = QgsProject.instance().layerTreeRoot().findLayer(layer)
    if node is not None and node.parent() is not group:
        group.insertChildNode(_index_for(role_of(layer), group) if index is None else index, node.clone())
        node.parent().removeChildNode(node)


def is_underlay(role: str) -> bool:
    """Return whether the layers of a role lie below the user's own."""
    return role in _UNDERLAYS


def _index_for(role: str, parent: QgsLayerTreeGroup) -> int:
    """Return where a role belongs: below those that come first, and for an underlay below the user's vector layers."""
    above = _ROLES[: _ROLES.index(role)]

    def stays_above(layer: QgsMapLayer | None) -> bool:
        is_the_user_s = isinstance(layer, QgsVectorLayer) and not role_of(layer)
        return layer is not None and (role_of(layer) in above or (is_the_user_s and role in _UNDERLAYS))

    below = 0
    for index, node in enumerate(parent.children()):
        members = [node] if QgsLayerTree.isLayer(node) else node.findLayers()
        if any(
            stays_above(member.layer())
            for member in members
            if member.layer() and role_of(member.layer()) != "briefing"
        ):
            below = index + 1
    return below


def put(
    source: str, name: str, role: str, style: str, old: QgsMapLayer | None, group: QgsLayerTreeGroup | None = None
) -> QgsMapLayer:
    """Add a layer, or give an `old` one the file. That keeps its place, and the layouts that show it."""
    if old is None:
        return add(source, name, role, style, group)
    old.setDataSource(source, old.name(), old.providerType())
    apply_style(old, style)
    return old


def remove(*roles: str) -> None:
    """Remove the layers of these roles."""
    remove_layers(with_role(*roles))


def remove_layers(layers: list[QgsMapLayer]) -> None:
    """Remove layers, with any files of theirs that are attached to the project and the groups that they leave empty."""
    project = QgsProject.instance()
    root = project.layerTreeRoot()
    groups = {node.parent() for node in map(root.findLayer, layers) if node is not None} - {root}
    files = [layer.source() for layer in layers]
    project.removeMapLayers([layer.id() for layer in layers])
    for group in groups:
        if not group.children():
            group.parent().removeChildNode(group)
    for file in set(files) - {layer.source() for layer in project.mapLayers().values()}:
        project.removeAttachedFile(file)


def show(layer: QgsMapLayer, visible: bool = True) -> None:
    if node := QgsProject.instance().layerTreeRoot().findLayer(layer):
        node.setItemVisibilityChecked(visible)


def unused_name(name: str) -> str:
    """Return `name`, with a number if a layer has it already."""
    taken = {layer.name() for layer in QgsProject.instance().mapLayers().values()}
    return next(each for each in (name, *(f"{name} {n + 2}" for n in range(len(taken)))) if each not in taken)
