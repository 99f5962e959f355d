"""A sheet's map, with its grid, scale bar, north arrow and legend."""

from __future__ import annotations

from collections.abc import Sequence

import shapely
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemMapGrid,
    QgsLayoutItemPicture,
    QgsLayoutItemScaleBar,
    QgsLayoutSize,
    QgsLegendStyle,
    QgsMapLayer,
    QgsMapLayerLegendUtils,
    QgsRectangle,
)
from qgis.PyQt.QtCore import QRectF, Qt
from qgis.PyQt.QtGui import QColor

from ...processing_provider.resources import tr
from .items import add_item, add_label, round_up, text_format
from .page import Page

_LEGEND_PART = getattr(Qgis, "LegendComponent", None) or QgsLegendStyle.Style  # renamed after QGIS 3.40


def add_map(
    page: Page, box: QRectF, shapes: Sequence[shapely.Geometry], crs: str, layers: list[QgsMapLayer]
) -> QgsLayoutItemMap:
    """At a round scale at which all `shapes` are on it."""
    layout = page.layout
    box = page.box(box)
    frame = add_item(layout, QgsLayoutItemMap(layout), f"map{page.suffix}", box)
    frame.setLayers(layers)
    frame.setKeepLayerSet(True)
    frame.setCrs(QgsCoordinateReferenceSystem(crs))
    view = QgsRectangle(*shapely.total_bounds(shapes))
    frame.zoomToExtent(view.buffered(max(100, 0.06 * max(view.width(), view.height()))))
    frame.setScale(round_up(frame.scale(), (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 7.5, 10)))
    frame.setFrameEnabled(True)
    _add_grid(frame)
    _add_scale_and_north(frame, box)
    return frame


def _add_grid(frame: QgsLayoutItemMap) -> None:
    grid = frame.grid()
    step_m = round_up(frame.extent().width() / 8, (1, 2, 5, 10))
    grid.setEnabled(True)
    grid.setIntervalX(step_m)
    grid.setIntervalY(step_m)
    grid.setGridLineColor(QColor(0, 0, 0, 110))
    grid.setGridLineWidth(0.12)
    grid.setAnnotationEnabled(True)
    grid.setAnnotationPrecision(0)
    grid.setAnnotationTextFormat(text_format(7))
    for side in (QgsLayoutItemMapGrid.BorderSide.Left, QgsLayoutItemMapGrid.BorderSide.Right):
        grid.setAnnotationDirection(QgsLayoutItemMapGrid.AnnotationDirection.Vertical, side)
    frame.updateBoundingRect()


def _add_scale_and_north(frame: QgsLayoutItemMap, box: QRectF) -> None:
    layout = frame.layout()
    bar = add_item(
        layout, QgsLayoutItemScaleBar(layout), "scale bar", QRectF(box.left() + 2, box.bottom() - 9.5, 60, 7.5)
    )
    bar.setLinkedMap(frame)
    bar.applyDefaultSettings()
    bar.setTextFormat(text_format(7))
    bar.applyDefaultSize(Qgis.DistanceUnit.Meters)
    bar.setHeight(1.5)
    bar.setLabelBarSpace(1)
    bar.setBackgroundEnabled(True)
    bar.attemptResize(QgsLayoutSize(1, 7.5))  # it keeps the least width that it needs
    arrow = add_item(
        layout, QgsLayoutItemPicture(layout), "north arrow", QRectF(box.right() - 13, box.top() + 3, 10, 13)
    )
    arrow.setPicturePath(":/images/north_arrows/layout_default_north_arrow.svg")
    arrow.setLinkedMap(frame)
    add_label(layout, "north", tr("Grid north"), QRectF(box.right() - 18, box.top() + 16.5, 20, 4), 7).setHAlign(
        Qt.AlignmentFlag.AlignHCenter
    )


def add_legend(frame: QgsLayoutItemMap, layers: list[QgsMapLayer], box: QRectF) -> None:
    layout = frame.layout()
    legend = add_item(layout, QgsLayoutItemLegend(layout), "legend", box)
    legend.setLinkedMap(frame)
    legend.setAutoUpdateModel(False)
    root = legend.model().rootGroup()
    root.removeAllChildren()
    for layer in layers:
        node = root.addLayer(layer)
        if layer is layers[-1]:
            # The first entry is the band's name, which says nothing.
            QgsMapLayerLegendUtils.setLegendNodeOrder(node, list(range(1, len(legend.model().layerLegendNodes(node)))))
            legend.model().refreshLayerLegend(node)
            node.setCustomProperty("legend/column-break", True)
    for part in (_LEGEND_PART.Subgroup, _LEGEND_PART.SymbolLabel):
        legend.rstyle(part).setTextFormat(text_format(7, bold=part == _LEGEND_PART.Subgroup))
    legend.rstyle(_LEGEND_PART.Symbol).setMargin(0.7)
    legend.setSymbolHeight(2.6)
    legend.setColumnCount(2)
    legend.setBoxSpace(0)
