"""Lines are edited in any line layer, as steps that QGIS can undo.

The dock's own layers also keep the team in their fields, so that the algorithms score and export them alike.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pandas as pd
from qgis.core import (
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

from ...core.flight.layers.plan_fields import BUDGET, label_of
from ...core.values.aircraft import FIGURES
from ...core.values.errors import OutputError
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import place_in_layer

_LAST_WRITTEN = "qsarenv/mission"
_OF_THE_AIRCRAFT = (*FIGURES, BUDGET)  # another aircraft replaces these, even where a line has values of its own


def feature_of(layer: QgsVectorLayer, drone: int) -> QgsFeature | None:
    """The drone's last line: by the field `drone` if that numbers all lines, and else by their order."""
    features = sorted(
        (each for each in layer.getFeatures() if not each.geometry().isEmpty()),
        key=lambda each: place_in_layer(each.id()),
    )
    if "drone" in layer.fields().names():
        labels = [label_of(feature["drone"]) for feature in features]
        if all(label.isdecimal() for label in labels):
            return dict(zip(map(int, labels), features, strict=True)).get(drone)
    return features[drone - 1] if drone <= len(features) else None


def extend(layer: QgsVectorLayer, drone: int, start: QgsPointXY, point: QgsPointXY, cells: Mapping[str, Any]) -> None:
    """Add a leg to `point`. A drone without a line begins at `start` and gets `cells`. Both are in the layer's CRS."""
    feature = feature_of(layer, drone)
    with _step(layer, tr("Add a leg")):
        if feature is None:
            line = QgsGeometry(QgsLineString([QgsPoint(start), QgsPoint(point)])).coerceToType(layer.wkbType())[0]
            layer.addFeature(
                QgsVectorLayerUtils.createFeature(layer, line, attributes(layer, {**cells, "drone": drone}))
            )
        else:
            geometry = feature.geometry()
            last = geometry.constGet().nCoordinates() - 1
            vertex, (_, place) = geometry.vertexAt(last), geometry.vertexIdFromVertexNr(last)
            vertex.setX(point.x())
            vertex.setY(point.y())
            place.vertex += 1
            geometry.get().insertVertex(place, vertex)
            layer.changeGeometry(feature.id(), geometry)


def shorten(layer: QgsVectorLayer, drone: int, wholly: bool = False) -> None:
    """Take back the drone's last leg, or its whole line."""
    if (feature := feature_of(layer, drone)) is None:
        return
    geometry = feature.geometry()
    count = geometry.constGet().nCoordinates()
    with _step(layer, tr("Clear a path") if wholly else tr("Take back a leg")):
        if wholly or count <= 2:
            layer.deleteFeature(feature.id())
        else:
            geometry.deleteVertex(count - 1)
            layer.changeGeometry(feature.id(), geometry)


@contextmanager
def _step(layer: QgsVectorLayer, title: str) -> Iterator[None]:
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


def field_kinds(cells: Mapping[str, Any]) -> dict[str, str]:
    """The numpy kind of each field, as `Records` has it."""
    return {name: "f" if isinstance(value, float) else "O" for name, value in cells.items()}


def attributes(layer: QgsVectorLayer, cells: Mapping[str, Any]) -> dict[int, Any]:
    """The cells that the layer has fields for, by their index."""
    fields = layer.fields()
    return {fields.indexOf(name): value for name, value in _plain(cells).items() if fields.indexOf(name) >= 0}


def record_mission(layer: QgsVectorLayer, team: Sequence[Mapping[str, Any]]) -> None:
    """Write what has changed in the dock to each drone's lines, and fill in empty cells. Other values stay.

    `team` has the cells of each drone.
    """
    values = [_plain(cells) for cells in team]
    last = json.loads(layer.customProperty(_LAST_WRITTEN) or json.dumps(values))
    changed = [_changes(last[place % len(last)], new) for place, new in enumerate(values)]
    layer.setCustomProperty(_LAST_WRITTEN, json.dumps(values))

    kinds = {name: kind for cells in team for name, kind in field_kinds(cells).items()}
    missing = {name: kind for name, kind in kinds.items() if layer.fields().indexOf(name) < 0}
    if not missing and not _edits(layer, values, changed):
        return
    was_editable = layer.isEditable()
    layer.startEditing()
    layer.beginEditCommand(tr("Change the mission"))
    for name, kind in missing.items():
        layer.addAttribute(QgsField(name, QMetaType.Type.Double if kind == "f" else QMetaType.Type.QString))
    for feature_id, new in _edits(layer, values, changed).items():
        layer.changeAttributeValues(feature_id, new)
    layer.endEditCommand()
    if not was_editable:
        layer.commitChanges()


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    changed = {name: new.get(name) for name in {*old, *new} if new.get(name) != old.get(name)}
    if "aircraft" in changed:
        changed |= {name: new.get(name) for name in _OF_THE_AIRCRAFT}
    return changed


def _edits(
    layer: QgsVectorLayer, values: Sequence[Mapping[str, Any]], changed: Sequence[Mapping[str, Any]]
) -> dict[int, dict[int, Any]]:
    """The new attributes of each feature that needs any."""
    edits = {}
    for feature in layer.getFeatures():
        name = label_of(feature["drone"]) if "drone" in layer.fields().names() else ""
        place = (int(name) - 1) % len(values) if name.isdecimal() else 0
        old = [None if QgsVariantUtils.isNull(cell) else cell for cell in feature.attributes()]
        new = {at: value for at, value in attributes(layer, values[place]).items() if old[at] is None}
        new |= attributes(layer, changed[place])
        if differing := {at: value for at, value in new.items() if value != old[at]}:
            edits[feature.id()] = differing
    return edits


def _plain(cells: Mapping[str, Any]) -> dict[str, Any]:
    return {name: None if pd.isna(value) else value for name, value in cells.items()}
