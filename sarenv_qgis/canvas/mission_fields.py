"""Keeping the dock's mission in the fields of its own path layers, so that scoring and exporting them finds it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd
from qgis.core import QgsField, QgsVariantUtils, QgsVectorLayer
from qgis.PyQt.QtCore import QMetaType

from ...core.flight.plan_fields import BUDGET
from ...core.values.aircraft import FIGURES
from ...processing_provider.resources import tr

_LAST_WRITTEN = "qsarenv/mission"
_OF_THE_AIRCRAFT = (*FIGURES, BUDGET)  # another aircraft replaces these, even where a line has values of its own


def field_kinds(cells: Mapping[str, Any]) -> dict[str, str]:
    """The numpy kind of each field, as `Records` has it."""
    return {name: "f" if isinstance(value, float) else "O" for name, value in cells.items()}


def attributes(layer: QgsVectorLayer, cells: Mapping[str, Any]) -> dict[int, Any]:
    """The cells that the layer has fields for, by their index."""
    fields = layer.fields()
    return {fields.indexOf(name): value for name, value in _plain(cells).items() if fields.indexOf(name) >= 0}


def record_mission(layer: QgsVectorLayer, cells: Mapping[str, Any]) -> None:
    """Write what has changed in the dock to all lines, and fill in empty cells. A line's other values stay its own."""
    values = _plain(cells)
    last = json.loads(layer.customProperty(_LAST_WRITTEN) or json.dumps(values))
    changed = {name: values.get(name) for name in last | values if values.get(name) != last.get(name)}
    if "aircraft" in changed:
        changed |= {name: values.get(name) for name in _OF_THE_AIRCRAFT}
    layer.setCustomProperty(_LAST_WRITTEN, json.dumps(values))

    missing = {name: kind for name, kind in field_kinds(cells).items() if layer.fields().indexOf(name) < 0}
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


def _edits(layer: QgsVectorLayer, values: Mapping[str, Any], changed: Mapping[str, Any]) -> dict[int, dict[int, Any]]:
    """The new attributes of each feature that needs any."""
    usual = attributes(layer, values)
    forced = attributes(layer, changed)
    edits = {}
    for feature in layer.getFeatures():
        old = [None if QgsVariantUtils.isNull(cell) else cell for cell in feature.attributes()]
        new = {at: value for at, value in usual.items() if old[at] is None} | forced
        if differing := {at: value for at, value in new.items() if value != old[at]}:
            edits[feature.id()] = differing
    return edits


def _plain(cells: Mapping[str, Any]) -> dict[str, Any]:
    return {name: None if pd.isna(value) else value for name, value in cells.items()}
