"""The overview's table: a row for each sortie, with what to set on its aircraft."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import (
    QgsLayoutFrame,
    QgsLayoutItemManualTable,
    QgsLayoutTable,
    QgsLayoutTableColumn,
    QgsPrintLayout,
    QgsTableCell,
)
from qgis.PyQt.QtCore import QRectF
from qgis.PyQt.QtGui import QColor

from ...core.reports.palette import line_colour
from ...processing_provider.resources import tr
from ..steps.widgets import decimal
from .items import text_format
from .tasking import Sortie
from .texts import minutes_of

ROWS_ON_A_PAGE = 30
_HEADER_MM = 5.0
_ROW_MM = 4.9


def table_height_mm(rows: int) -> float:
    return _HEADER_MM + _ROW_MM * rows


def add_sorties(layout: QgsPrintLayout, sorties: Sequence[Sortie], box: QRectF) -> None:
    table = QgsLayoutItemManualTable.create(layout)
    layout.addMultiFrame(table)
    contents = []
    for sortie in sorties:
        cells = [QgsTableCell(text) for text in _row(sortie)]
        coloured = text_format(7.5, bold=True)
        coloured.setColor(QColor(line_colour(sortie.owner)))
        cells[0].setTextFormat(coloured)
        contents.append(cells)
    table.setTableContents(contents)
    headings = (
        tr("Drone"),
        tr("Sortie"),
        tr("Take-off"),
        tr("Minutes"),
        tr("km"),
        tr("Return at"),
        tr("Limit"),
    )
    table.setHeaders([QgsLayoutTableColumn(heading) for heading in headings])
    table.setIncludeTableHeader(True)
    table.setHeaderMode(QgsLayoutTable.HeaderMode.AllFrames)
    table.setHeaderTextFormat(text_format(6.5, bold=True))
    table.setContentTextFormat(text_format(7.5))
    table.setGridStrokeWidth(0.15)
    table.setCellMargin(0.8)
    frame = QgsLayoutFrame(layout, table)
    frame.setId("sorties")
    frame.attemptSetSceneRect(box)
    table.addFrame(frame)


def _row(sortie: Sortie) -> list[str]:
    flight = sortie.flown
    return [
        f"{flight.resource.name} {flight.resource.aircraft or ''}".strip()[:12],
        str(sortie.number),
        tr("min {}").format(decimal(flight.start_s / 60)),
        minutes_of(flight),
        decimal(flight.length_m / 1000),
        f"{sortie.briefing.return_height_m} m",
        f"{sortie.briefing.height_limit_m:.0f} m",
    ]
