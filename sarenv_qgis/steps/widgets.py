"""Small widgets and figures that the dock's pages share."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.PyQt.QtCore import QLocale, Qt
from qgis.PyQt.QtGui import QColor, QIcon, QPixmap
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QHeaderView,
    QLabel,
    QSizePolicy,
    QTreeWidget,
)


def swatch(colour: str, size_px: int = 12) -> QIcon:
    square = QPixmap(size_px, size_px)
    square.fill(QColor(colour))
    return QIcon(square)


def big_figure(name: str) -> QLabel:
    figure = label(name=name)
    font = figure.font()
    font.setPointSizeF(font.pointSizeF() * 1.7)
    font.setBold(True)
    figure.setFont(font)
    return figure


def table(name: str, headings: Sequence[str], wide_column: int = 0) -> QTreeWidget:
    """Its rows are text. One column takes the width that the others leave."""
    rows = QTreeWidget(objectName=name, rootIsDecorated=False, uniformRowHeights=True, minimumHeight=90)
    rows.setHeaderLabels(headings)
    rows.header().setStretchLastSection(False)
    rows.header().setMinimumSectionSize(20)
    rows.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    rows.header().setSectionResizeMode(wide_column, QHeaderView.ResizeMode.Stretch)
    rows.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
    return rows


def label(text: str = "", name: str = "", wrap: bool = False) -> QLabel:
    """It shows any text as it is."""
    return QLabel(text, objectName=name, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)


def decimal(value: float, decimals: int = 1) -> str:
    return str(QLocale().toString(float(value), "f", decimals))


def percent(share: float) -> str:
    return f"{decimal(100 * share, 2)}%"


def narrow(box: QComboBox) -> QComboBox:
    """Long names must not widen the dock."""
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(4)
    box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return box
