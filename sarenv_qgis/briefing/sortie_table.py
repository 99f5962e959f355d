"""The briefing's table: a row for each sortie, with what to set on its aircraft."""

from __future__ import annotations

import math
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

from ...core.flight.plan import Plan
from ...core.flight.returning import Return
from ...core.reports.palette import line_colour
from ...processing_provider.resources import tr
from ..steps.widgets import decimal
from .items import text_format

HEADER_MM = 6.0
ROW_MM = 5.0


def add_sorties(layout: QgsPrintLayout, plan: Plan, returns: Sequence[Return], box: QRectF) -> QgsLayoutItemManualTable:
    table = QgsLayoutItemManualTable.create(layout)
    layout.addMultiFrame(table)
    contents = []
    for owner, row in zip(plan.owners.tolist(), _rows(plan, returns), strict=True):
        cells = [QgsTableCell(text) for text in row]
        coloured = text_format(7.5, bold=True)
        coloured.setColor(QColor(line_colour(owner)))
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
    return table


def _rows(plan: Plan, returns: Sequence[Return]) -> list[list[str]]:
    """A drone has one return height and one height limit for all its sorties."""
    rows = []
    for flight, number, owner in zip(plan.flights, plan.sortie_numbers, plan.owners, strict=True):
        drone = flight.drone
        own = [each for each, its_owner in zip(returns, plan.owners, strict=True) if its_owner == owner]
        return_m = math.ceil(max(each.return_m for each in own))
        limit_m = max(each.height_limit_m for each in own)
        if drone.max_height_m is not None and return_m <= drone.max_height_m:
            limit_m = min(limit_m, drone.max_height_m)
        minutes = decimal(flight.duration_s / 60)
        if math.isfinite(drone.battery_s):
            minutes = tr("{} of {}").format(minutes, decimal(drone.battery_s / 60))
        name = f"{drone.name} {drone.aircraft or ''}".strip()[:12]
        start = tr("min {}").format(decimal(flight.start_s / 60))
        rows.append(
            [name, str(number), start, minutes, decimal(flight.length_m / 1000), f"{return_m} m", f"{limit_m:.0f} m"]
        )
    return rows
