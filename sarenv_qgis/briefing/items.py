"""Putting labels and other items on a layout. Boxes are in millimetres."""

from __future__ import annotations

import math
from typing import TypeVar

from qgis.core import (
    QgsLayoutItem,
    QgsLayoutItemLabel,
    QgsPrintLayout,
    QgsTextFormat,
)
from qgis.PyQt.QtCore import QRectF, Qt
from qgis.PyQt.QtGui import QFontMetricsF

Item = TypeVar("Item", bound=QgsLayoutItem)
_MM_PER_PT = 25.4 / 72
_MEASURING_PX = 100


def add_label(
    layout: QgsPrintLayout, name: str, text: str, box: QRectF, size_pt: float, bold: bool = False
) -> QgsLayoutItemLabel:
    label = add_item(layout, QgsLayoutItemLabel(layout), name, box)
    label.setText(text.replace("[%", "[ %"))  # which would start an expression
    label.setTextFormat(text_format(size_pt, bold))
    return label


def add_item(layout: QgsPrintLayout, item: Item, name: str, box: QRectF) -> Item:
    item.setId(name)
    layout.addLayoutItem(item)
    item.attemptSetSceneRect(box)
    return item


def text_format(size_pt: float, bold: bool = False) -> QgsTextFormat:
    text = QgsTextFormat()
    text.setSize(size_pt)
    text.setForcedBold(bold)
    return text


def round_up(value: float, steps: tuple[float, ...]) -> float:
    decade = 10.0 ** math.floor(math.log10(value))
    return next(step * decade for step in steps if step * decade >= value)


def height_of(text: str, width_mm: float, size_pt: float) -> float:
    """The millimetres that a label needs for the text, wrapped to this width."""
    font = QgsTextFormat().font()
    font.setPixelSize(_MEASURING_PX)
    mm_per_px = size_pt * _MM_PER_PT / _MEASURING_PX
    box = QFontMetricsF(font).boundingRect(QRectF(0, 0, width_mm / mm_per_px, 0), Qt.TextFlag.TextWordWrap, text)
    return float(box.height() * mm_per_px)
