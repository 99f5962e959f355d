"""The briefing's map, with its grid, scale bar, north arrow and legend."""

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
    QgsPrintLayout,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QRectF, Qt
from qgis.PyQt.QtGui import QColor

from ...core.scoring.score import Score
from ...processing_provider.resources import tr
from ..canvas import project_layers
from ..entries import Stage
from .items import add_item, add_label, round_up, text_format

_MAP = QRectF(14, 22, 176, 166)  # in millimetres
_LEGEND_PART = getattr(Qgis, "LegendComponent", None) or QgsLegendStyle.Style  # renamed after QGIS 3.40


def background_layers(map_layer: QgsMapLayer, left_out: Sequence[str]) -> list[QgsMapLayer]:
    """The layers on show, without other plans and their swaths, which would pass for this one's."""
    root = QgsProject.instance().layerTreeRoot()

    def is_wanted(layer: QgsMapLayer) -> bool:
        has_drones = isinstance(layer, QgsVectorLayer) and "drone" in layer.fields().names()
        is_plain = (
            project_layers.role_of(layer) in ("", "clues", "rings", "features", "base") and layer.id() not in left_out
        )
        return layer is map_layer or (layer in root.checkedLayers() and is_plain and not has_drones)

    return list(filter(is_wanted, root.layerOrder()))


def add_map(layout: QgsPrintLayout, score: Score, stage: Stage, layers: list[QgsMapLayer]) -> QgsLayoutItemMap:
    page = add_item(layout, QgsLayoutItemMap(layout), "map", _MAP)
    page.setLayers(layers)
    page.setKeepLayerSet(True)
    page.setCrs(QgsCoordinateReferenceSystem(stage.scenario.crs))
    view = QgsRectangle(
        *shapely.total_bounds([*(flight.line for flight in score.plan.flights), shapely.Point(stage.scenario.ipp_xy)])
    )
    page.zoomToExtent(view.buffered(max(100, 0.1 * max(view.width(), view.height()))))
    page.setScale(round_up(page.scale(), (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 7.5, 10)))
    page.setFrameEnabled(True)

    grid, step_m = page.grid(), round_up(page.extent().width() / 8, (1, 2, 5, 10))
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
    page.updateBoundingRect()

    bar = add_item(
        layout, QgsLayoutItemScaleBar(layout), "scale bar", QRectF(_MAP.left() + 2, _MAP.bottom() - 9.5, 60, 7.5)
    )
    bar.setLinkedMap(page)
    bar.applyDefaultSettings()
    bar.setTextFormat(text_format(7))
    bar.applyDefaultSize(Qgis.DistanceUnit.Meters)
    bar.setHeight(1.5)
    bar.setLabelBarSpace(1)
    bar.setBackgroundEnabled(True)
    bar.attemptResize(QgsLayoutSize(1, 7.5))  # it keeps the least width that it needs
    arrow = add_item(
        layout, QgsLayoutItemPicture(layout), "north arrow", QRectF(_MAP.right() - 13, _MAP.top() + 3, 10, 13)
    )
    arrow.setPicturePath(":/images/north_arrows/layout_default_north_arrow.svg")
    arrow.setLinkedMap(page)
    add_label(layout, "north", tr("Grid north"), QRectF(_MAP.right() - 18, _MAP.top() + 16.5, 20, 4), 7).setHAlign(
        Qt.AlignmentFlag.AlignHCenter
    )
    return page


def add_legend(layout: QgsPrintLayout, page: QgsLayoutItemMap, layers: list[QgsMapLayer], box: QRectF) -> None:
    legend = add_item(layout, QgsLayoutItemLegend(layout), "legend", box)
    legend.setLinkedMap(page)
    legend.setAutoUpdateModel(False)
    root = legend.model().rootGroup()
    root.removeAllChildren()
    for layer in layers:
        node = root.addLayer(layer)
        if layer is layers[-1]:
            node.setCustomProperty("legend/title-label", tr("Probability"))
            # The first entry is the band's name, which says nothing.
            QgsMapLayerLegendUtils.setLegendNodeOrder(node, list(range(1, len(legend.model().layerLegendNodes(node)))))
            legend.model().refreshLayerLegend(node)
            node.setCustomProperty("legend/column-break", True)
    for part in (_LEGEND_PART.Subgroup, _LEGEND_PART.SymbolLabel):
        legend.rstyle(part).setTextFormat(text_format(8, bold=part == _LEGEND_PART.Subgroup))
    legend.rstyle(_LEGEND_PART.Symbol).setMargin(0.8)
    legend.setSymbolHeight(3)
    legend.setColumnCount(2)
    legend.setBoxSpace(0)
