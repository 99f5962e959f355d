"""Lines are edited in any line layer, as steps that QGIS can undo.

The dock's own layers also keep the team in their fields, so that the algorithms score and export them alike.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsFeature,
    QgsField,
    QgsGeometry,
    QgsLineString,
    QgsPoint,
    QgsPointXY,
    QgsVariantUtils,
    QgsVectorLayer,
    QgsVectorLayerUtils,
)
from qgis.PyQt.QtCore import QMetaType

from ...core.jobs.live_drawing import changed_cells, last_line_of, plain_cells
from ...core.jobs.live_setup import Setup
from ...core.reports import styles
from ...core.values.errors import OutputError
from ...core.values.position import Position
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import Records, place_in_layer
from ...processing_provider.runtime.styling import apply_style
from . import periods, project_files, project_layers

WIDTH_MM = 0.7
_LAST_TEAM = "qsarenv/mission"


def add_paths(name: str, records: Records, names: Sequence[str], period: int) -> QgsVectorLayer:
    """Add a layer for the user's own paths. Its field `drone` is text, so that the team can be given names later."""
    column = list(records.fields).index("drone")
    rows = [[str(cell) if at == column else cell for at, cell in enumerate(row)] for row in records.rows]
    source = project_files.vector_file(replace(records, fields=records.fields | {"drone": "O"}, rows=rows))
    style = styles.paths([*names, *(row[column] for row in rows)], WIDTH_MM)
    return periods.add(source, project_layers.unused_name(name), "paths", style, period)


def feature_of(layer: QgsVectorLayer, index: int, names: Sequence[str]) -> QgsFeature | None:
    """Return the last line of the resource at `index` in a team with these names, if it has any."""
    features = [each for each in layer.getFeatures() if not each.geometry().isEmpty()]
    features.sort(key=lambda each: place_in_layer(each.id()))
    line = last_line_of(index, [_cells_of(each).get("drone") for each in features], names)
    return None if line is None else features[line]


def start_line(layer: QgsVectorLayer, start: QgsPointXY, end: QgsPointXY, index: int, setup: Setup) -> None:
    """Add a line of one leg for the resource at `index`. The points are in the layer's CRS."""
    cells = setup.cells[index] if _holds_names(layer) else setup.cells[index] | {"drone": index + 1}
    line = QgsGeometry(QgsLineString([QgsPoint(start), QgsPoint(end)])).coerceToType(layer.wkbType())[0]
    with _step(layer, tr("Add a leg")):
        layer.addFeature(QgsVectorLayerUtils.createFeature(layer, line, _attributes(layer, plain_cells(cells))))


def extend(layer: QgsVectorLayer, feature: QgsFeature, point: QgsPointXY) -> None:
    """Add a leg to a line. The point is in the layer's CRS."""
    geometry = feature.geometry()
    last = geometry.constGet().nCoordinates() - 1
    vertex = geometry.vertexAt(last)
    vertex.setX(point.x())
    vertex.setY(point.y())
    _, vertex_id = geometry.vertexIdFromVertexNr(last)
    vertex_id.vertex += 1
    geometry.get().insertVertex(vertex_id, vertex)
    with _step(layer, tr("Add a leg")):
        layer.changeGeometry(feature.id(), geometry)


def shorten(layer: QgsVectorLayer, feature: QgsFeature, wholly: bool) -> None:
    """Take back a line's last leg, or the whole line."""
    geometry = feature.geometry()
    count = geometry.constGet().nCoordinates()
    with _step(layer, tr("Clear a path") if wholly else tr("Take back a leg")):
        if wholly or count <= 2:
            layer.deleteFeature(feature.id())
        else:
            geometry.deleteVertex(count - 1)
            layer.changeGeometry(feature.id(), geometry)


def change_feature(layer: QgsVectorLayer, key: int, cells: Mapping[str, Any], shape: QgsGeometry | None) -> None:
    """Give a feature other cells, and any other shape. The edit is saved, unless the user is editing the layer."""
    was_editable = layer.isEditable()
    with _step(layer, tr("Change a task")):
        layer.changeAttributeValues(key, _attributes(layer, cells))
        if shape is not None:
            layer.changeGeometry(key, shape)
    if not was_editable and not layer.commitChanges():
        raise OutputError(tr("“{}” cannot be changed. Check that its file can be written.").format(layer.name()))


def rename(layer: QgsVectorLayer, old: str, new: str) -> None:
    """Give the features of a drone or a team another name, under which they keep their colour."""
    for key in [each.id() for each in layer.getFeatures() if _cells_of(each).get("drone") == old]:
        change_feature(layer, key, {"drone": new}, None)
    renderer = layer.renderer()
    if isinstance(renderer, QgsCategorizedSymbolRenderer) and (index := renderer.categoryIndexForValue(old)) >= 0:
        renderer.updateCategoryValue(index, new)
        renderer.updateCategoryLabel(index, new)


def launches_in(layer: QgsVectorLayer) -> dict[str, Position]:
    """Return the launch point that each drone's last line records."""
    rows = [_cells_of(feature) for feature in layer.getFeatures()]
    known = [each for each in rows if each.get("launch_lat") is not None and each.get("launch_lon") is not None]
    return {str(each["drone"]): Position(lat=each["launch_lat"], lon=each["launch_lon"]) for each in known}


def record_team(layer: QgsVectorLayer, setup: Setup) -> None:
    """Write what has changed in the team to each resource's lines, and fill in their empty cells."""
    team = [plain_cells(cells) for cells in setup.cells]
    last = json.loads(layer.customProperty(_LAST_TEAM) or json.dumps(team))
    layer.setCustomProperty(_LAST_TEAM, json.dumps(team))

    is_number = {name: isinstance(value, float) for cells in setup.cells for name, value in cells.items()}
    missing = [name for name in is_number if layer.fields().indexOf(name) < 0]
    if missing or _edits(layer, last, team):
        was_editable = layer.isEditable()
        layer.startEditing()
        layer.beginEditCommand(tr("Change the mission"))
        for name in missing:
            layer.addAttribute(QgsField(name, QMetaType.Type.Double if is_number[name] else QMetaType.Type.QString))
        for feature_id, attributes in _edits(layer, last, team).items():
            layer.changeAttributeValues(feature_id, attributes)
        layer.endEditCommand()
        if not was_editable:
            layer.commitChanges()
    if [cells.get("drone") for cells in last] != setup.names and _holds_names(layer):
        drawn = filter(None, (_cells_of(feature)["drone"] for feature in layer.getFeatures()))
        apply_style(layer, styles.paths([*setup.names, *drawn], WIDTH_MM))


def _edits(
    layer: QgsVectorLayer, last: Sequence[Mapping[str, Any]], team: Sequence[Mapping[str, Any]]
) -> dict[int, dict[int, Any]]:
    """Return the new attributes of each feature that needs any."""
    edits = {}
    for feature in layer.getFeatures():
        cells = changed_cells(_cells_of(feature), last, team)
        if not _holds_names(layer):
            cells.pop("drone", None)
        if cells:
            edits[feature.id()] = _attributes(layer, cells)
    return edits


def _holds_names(layer: QgsVectorLayer) -> bool:
    """Return whether a layer's field `drone` takes text. Otherwise a resource goes by its number."""
    return "drone" in layer.fields().names() and not layer.fields().field("drone").isNumeric()


def _cells_of(feature: QgsFeature) -> dict[str, Any]:
    return {name: None if QgsVariantUtils.isNull(cell) else cell for name, cell in feature.attributeMap().items()}


def _attributes(layer: QgsVectorLayer, cells: Mapping[str, Any]) -> dict[int, Any]:
    """Return the cells that a layer has fields for, by the index of each field."""
    fields = layer.fields()
    return {fields.indexOf(name): value for name, value in cells.items() if fields.indexOf(name) >= 0}


@contextmanager
def _step(layer: QgsVectorLayer, title: str) -> Iterator[None]:
    """Make the edits in the block one step for Undo, and refuse a layer that cannot be edited."""
    if not layer.isEditable() and not layer.startEditing():
        raise OutputError(
            tr("The layer “{}” cannot be edited. Copy it to edit, or start a new one.").format(layer.name())
        )
    layer.beginEditCommand(title)
    try:
        yield
    finally:
        layer.endEditCommand()
        layer.triggerRepaint()
