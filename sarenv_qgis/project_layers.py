"""The layers that the dock adds. Their data is attached to the project, so that saving it saves them."""

from __future__ import annotations

import shutil
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeedback,
    QgsLayerTree,
    QgsMapLayer,
    QgsProject,
    QgsRasterLayer,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from ..core.values.errors import OutputError
from ..processing_provider.layers import Records, qgis_fields, write_records
from ..processing_provider.styling import apply_style

_ROLE = "qsarenv/role"
# From the top of the layer tree down.
_ROLES = ("ipp", "persons", "playback", "paths", "plan", "briefing", "rings", "unsearched", "map", "features")


def role_of(layer: QgsMapLayer) -> str:
    """Empty for a layer that the dock did not add."""
    return str(layer.customProperty(_ROLE, ""))


def with_role(*roles: str) -> list[QgsMapLayer]:
    return [layer for layer in QgsProject.instance().mapLayers().values() if role_of(layer) in roles]


def attached_copy(file: Path) -> str:
    """The name of a copy that belongs to the project."""
    target = str(QgsProject.instance().createAttachedFile(file.name))
    try:
        shutil.copyfile(file, target)
    except OSError as error:
        raise OutputError(
            f"Cannot copy {file.name} into the project: {error.strerror}. Make room on the disk."
        ) from error
    return target


def attached_vector(records: Records) -> str:
    """The name of a new file with the records. It is no GeoPackage, whose edits wait in a file beside it."""
    project, options = QgsProject.instance(), QgsVectorFileWriter.SaveVectorOptions()
    path = str(project.createAttachedFile("layer.sqlite"))
    options.driverName = "SQLite"
    kind, crs = getattr(Qgis.WkbType, records.geometry_type), QgsCoordinateReferenceSystem(records.crs)
    writer = QgsVectorFileWriter.create(path, qgis_fields(records), kind, crs, project.transformContext(), options)
    if writer.hasError():
        raise OutputError(f"Cannot add a layer to the project: {writer.errorMessage()} Make room on the disk.")
    write_records(records, writer, QgsFeedback())
    return path


def add(source: str, name: str, role: str, style: str | None = None) -> QgsMapLayer:
    """Add a layer in its role's place in the tree."""
    layer = QgsRasterLayer(source, name) if role in ("map", "unsearched") else QgsVectorLayer(source, name)
    if not layer.isValid():
        raise OutputError(f"QGIS cannot open “{source}”. Check that the file is whole.")
    layer.setCustomProperty(_ROLE, role)
    layer.setCustomProperty("skipMemoryLayersCheck", 1)  # or QGIS would warn that attached files will be lost
    if style:
        apply_style(layer, style)
    root = QgsProject.instance().layerTreeRoot()
    above = _ROLES[: _ROLES.index(role)]
    roles = [role_of(node.layer()) if QgsLayerTree.isLayer(node) and node.layer() else "" for node in root.children()]
    place = max((index + 1 for index, other in enumerate(roles) if other in above), default=0)
    root.insertLayer(place, QgsProject.instance().addMapLayer(layer, False)).setExpanded(role == "map")
    return layer


def replace(source: str, name: str, role: str, style: str) -> QgsMapLayer:
    """Add a layer in place of those of its role."""
    remove(role)
    return add(source, name, role, style)


def remove(*roles: str) -> None:
    """Remove the layers of these roles, with their attached files."""
    project, layers = QgsProject.instance(), with_role(*roles)
    files = {layer.source().partition("|")[0] for layer in layers}
    project.removeMapLayers([layer.id() for layer in layers])
    for file in files - {layer.source().partition("|")[0] for layer in project.mapLayers().values()}:
        project.removeAttachedFile(file)


def show(layer: QgsMapLayer, visible: bool = True) -> None:
    if node := QgsProject.instance().layerTreeRoot().findLayer(layer):
        node.setItemVisibilityChecked(visible)


def unused_name(name: str) -> str:
    """`name`, with a number if a layer has it already."""
    taken = {layer.name() for layer in QgsProject.instance().mapLayers().values()}
    return next(each for each in (name, *(f"{name} {n + 2}" for n in range(len(taken)))) if each not in taken)
