"""The layers that the dock adds, each with a role."""

from __future__ import annotations

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeedback,
    QgsLayerTree,
    QgsLayerTreeGroup,
    QgsMapLayer,
    QgsMemoryProviderUtils,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ...core.values.errors import OutputError
from ...processing_provider.runtime.layers import Records, qgis_fields, write_records
from ...processing_provider.runtime.styling import apply_style

_ROLE = "qsarenv/role"
# From the top of the layer tree down.
_ROLES = ("ipp", "persons", "playback", "paths", "plan", "briefing", "rings", "unsearched", "map", "features")


TRANSIENT = ("plan", "playback", "persons")
"""The roles of layers in memory, which follow the leaderboard."""


def role_of(layer: QgsMapLayer) -> str:
    """Empty for a layer that the dock did not add, and for a user's duplicate of one."""
    role, _, owner = str(layer.customProperty(_ROLE, "")).partition(" ")
    return role if owner == layer.id() else ""


def with_role(*roles: str) -> list[QgsMapLayer]:
    """The layers of these roles, or of any if none is named."""
    return [layer for layer in QgsProject.instance().mapLayers().values() if role_of(layer) in (roles or _ROLES)]


def add(source: str | Records, name: str, role: str, style: str, group: QgsLayerTreeGroup | None = None) -> QgsMapLayer:
    """Add a file, or records in memory: to `group`, or in its role's place in the tree."""
    if isinstance(source, Records):
        layer = in_memory(source, name)
    else:
        layer = QgsRasterLayer(source, name) if role in ("map", "unsearched") else QgsVectorLayer(source, name)
    if not layer.isValid():
        raise OutputError(f"QGIS cannot open the layer “{name}”. Check that the disk has room.")
    layer.setCustomProperty(_ROLE, f"{role} {layer.id()}")
    apply_style(layer, style)
    parent, above = QgsProject.instance().layerTreeRoot() if group is None else group, _ROLES[: _ROLES.index(role)]
    roles = [role_of(node.layer()) if QgsLayerTree.isLayer(node) and node.layer() else "" for node in parent.children()]
    place = max((index + 1 for index, other in enumerate(roles) if other in above), default=0)
    parent.insertLayer(place, QgsProject.instance().addMapLayer(layer, False)).setExpanded(role == "map")
    return layer


def in_memory(records: Records, name: str) -> QgsVectorLayer:
    """A layer that is in no project."""
    kind, crs = getattr(Qgis.WkbType, records.geometry_type), QgsCoordinateReferenceSystem(records.crs)
    layer = QgsMemoryProviderUtils.createMemoryLayer(name, qgis_fields(records), kind, crs)
    write_records(records, layer.dataProvider(), QgsFeedback())
    layer.setReadOnly(True)
    layer.setCustomProperty("skipMemoryLayersCheck", 1)
    return layer


def remove(*roles: str) -> None:
    """Remove the layers of these roles, and any files of theirs that are attached to the project."""
    project, layers = QgsProject.instance(), with_role(*roles)
    files = [layer.source() for layer in layers]
    project.removeMapLayers([layer.id() for layer in layers])
    for file in set(files) - {layer.source() for layer in project.mapLayers().values()}:
        project.removeAttachedFile(file)


def show(layer: QgsMapLayer, visible: bool = True) -> None:
    if node := QgsProject.instance().layerTreeRoot().findLayer(layer):
        node.setItemVisibilityChecked(visible)


def unused_name(name: str) -> str:
    """`name`, with a number if a layer has it already."""
    taken = {layer.name() for layer in QgsProject.instance().mapLayers().values()}
    return next(each for each in (name, *(f"{name} {n + 2}" for n in range(len(taken)))) if each not in taken)
