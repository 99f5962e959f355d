"""Changing one drone's line in any line layer, as steps that QGIS can undo."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from qgis.core import (
    QgsFeature,
    QgsGeometry,
    QgsLineString,
    QgsPoint,
    QgsPointXY,
    QgsVectorLayer,
    QgsVectorLayerUtils,
)

from ...core.flight.layers.plan_fields import label_of
from ...core.values.errors import OutputError
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import place_in_layer
from .mission_fields import attributes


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
