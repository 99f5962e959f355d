"""The tasking sheets are a print layout, with an overview and a page for each sortie."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

import shapely
from qgis.core import (
    Qgis,
    QgsLayoutExporter,
    QgsLayoutFrame,
    QgsLayoutItemManualTable,
    QgsLayoutItemPicture,
    QgsLayoutTable,
    QgsLayoutTableColumn,
    QgsPrintLayout,
    QgsProject,
    QgsTableCell,
)
from qgis.PyQt.QtCore import QBuffer, QRectF
from qgis.PyQt.QtGui import QColor, QImage, QPainter

from ...core.jobs.live_tasking import SortieSheet, Tasking
from ...core.values.errors import OutputError
from ..resources import tr
from ..wording import decimal, drone_title, whole_percent
from . import texts
from .maps import SheetLayers, add_legend, add_map, add_wind_arrow
from .page import Page, add_item, text_format
from .profile import paint_profile

# In millimetres on the page.
_MAP = QRectF(14, 25, 176, 164)
_SORTIE_MAP = QRectF(14, 25, 176, 124)
_PROFILE = QRectF(8, 155, 182, 38)
_LEGEND_MM = 38
_DPI = 200
_PROFILE_PX_PER_MM = 10

_ROWS_ON_A_PAGE = 30
_HEADER_MM = 5.0
_ROW_MM = 4.9
_LONGEST_NAME = 12


def new_layout(project: QgsProject) -> QgsPrintLayout:
    """Return an empty layout for sheets, which is not yet among the project's."""
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    return layout


def add_pages(layout: QgsPrintLayout, tasking: Tasking, layers: SheetLayers) -> None:
    """Add a tasking's overview and a page for each of its sorties."""
    _add_overview(layout, tasking, layers)
    for sortie in tasking.sorties:
        _add_sortie(layout, tasking, layers, sortie)


def write_pdf(layout: QgsPrintLayout, file: Path) -> None:
    """Write a layout as a PDF whose text stays text."""
    settings = QgsLayoutExporter.PdfExportSettings()
    settings.dpi = _DPI
    settings.textRenderFormat = Qgis.TextRenderFormat.AlwaysText
    settings.appendGeoreference = False
    if QgsLayoutExporter(layout).exportToPdf(str(file), settings) != QgsLayoutExporter.ExportResult.Success:
        raise OutputError(tr("“{}” cannot be written. Make room on the disk.").format(file.name))


def _add_overview(layout: QgsPrintLayout, tasking: Tasking, layers: SheetLayers) -> None:
    scenario = tasking.scored.setup.scenario
    page = Page(layout, texts.titles(tr("Tasking: overview"), tasking), texts.credit(tasking), "", text_pt=7.5)
    shapes = [shapely.Point(scenario.ipp_xy), *(flight.line for flight in tasking.scored.plan.flights)]
    frame = add_map(page, _MAP, shapes, scenario.crs, layers.of_overview)
    add_wind_arrow(frame, tasking)
    add_legend(frame, layers.in_legend, page.keep_free(_LEGEND_MM))
    page.write("cautions", tr("Warnings"), texts.cautions(tasking, tasking.sorties))
    page.write("facts", tr("The search"), texts.search(tasking))
    page.write("hazards", tr("Hazards"), texts.hazards(tasking, tasking.sorties))
    page.write("plan", tr("The plan"), texts.plan(tasking))
    for first in range(0, len(tasking.sorties), _ROWS_ON_A_PAGE):
        sorties = tasking.sorties[first : first + _ROWS_ON_A_PAGE]
        _add_table(layout, sorties, page.next_box(_table_height_mm(len(sorties))))


def _add_sortie(layout: QgsPrintLayout, tasking: Tasking, layers: SheetLayers, sortie: SortieSheet) -> None:
    title = tr("{}, sortie {}").format(drone_title(sortie.name), sortie.number)
    page = Page(layout, texts.titles(title, tasking), texts.credit(tasking), f" {sortie.index + 1}", text_pt=8)
    frame = add_map(page, _SORTIE_MAP, [sortie.flight.line], tasking.scored.setup.scenario.crs, layers.of_sortie)
    add_wind_arrow(frame, tasking)
    _add_profile(page, tasking, sortie)
    page.write("cautions", tr("Warnings"), texts.cautions(tasking, [sortie]))
    page.write("file", tr("Mission file"), texts.file(tasking, sortie))
    if sortie.is_on_foot:
        page.write("launch", tr("Starting point"), texts.launch(sortie))
        page.write("flight", tr("On foot"), texts.walk(sortie))
    else:
        page.write("launch", tr("Launch point"), texts.launch(sortie))
        page.write("heights", tr("Heights"), texts.heights(tasking, sortie))
        page.write("hazards", tr("Hazards"), texts.hazards(tasking, [sortie]))
        page.write("flight", tr("Flight"), texts.flight(tasking, sortie))
    page.write("facts", tr("The search"), texts.search(tasking, in_short=True))


def _add_profile(page: Page, tasking: Tasking, sortie: SortieSheet) -> None:
    """Add a sortie's height profile, as a picture that the layout holds itself."""
    size = (_PROFILE.size() * _PROFILE_PX_PER_MM).toSize()
    image = QImage(size, QImage.Format.Format_RGB32)
    image.fill(QColor("white"))
    painter = QPainter(image)
    font = painter.font()
    font.setPixelSize(round(2.6 * _PROFILE_PX_PER_MM))
    painter.setFont(font)
    colour, ink = QColor(sortie.colour), QColor("black")
    paint_profile(
        painter, QRectF(image.rect()), sortie.profile, tr("Height profile"), colour, ink, tasking.has_elevation
    )
    painter.end()
    png = QBuffer()
    image.save(png, "PNG")
    picture = add_item(page.layout, QgsLayoutItemPicture(page.layout), f"profile{page.suffix}", page.box(_PROFILE))
    picture.setPicturePath(f"base64:{b64encode(bytes(png.data())).decode()}", Qgis.PictureFormat.Raster)


def _table_height_mm(rows: int) -> float:
    return _HEADER_MM + _ROW_MM * rows


def _add_table(layout: QgsPrintLayout, sorties: Sequence[SortieSheet], box: QRectF) -> None:
    table = QgsLayoutItemManualTable.create(layout)
    layout.addMultiFrame(table)
    contents = []
    for sortie in sorties:
        cells = [QgsTableCell(text) for text in _row(sortie)]
        coloured = text_format(7.5, bold=True)
        coloured.setColor(QColor(sortie.colour))
        cells[0].setTextFormat(coloured)
        contents.append(cells)
    table.setTableContents(contents)
    headings = (
        tr("Drone"),
        tr("No."),
        tr("Time"),
        tr("Min"),
        tr("Battery"),
        tr("km"),
        tr("Return"),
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


def _row(sortie: SortieSheet) -> list[str]:
    """Return a sortie's cells. A drone that has only a number is told by its aircraft too."""
    flown = sortie.flown
    name = sortie.name
    if name.isdecimal():
        name = f"{name} {flown.resource.aircraft or ''}".strip()
    if len(name) > _LONGEST_NAME:
        name = f"{name[: _LONGEST_NAME - 4]}…{name[-3:]}"  # call signs often differ only at the end
    heights = [f"{sortie.briefing.return_height_m} m", f"{sortie.briefing.height_limit_m:.0f} m"]
    return [
        name,
        str(sortie.number),
        texts.clock_times(sortie),
        decimal(flown.duration_s / 60),
        "" if (left := sortie.briefing.battery_left) is None else whole_percent(left),
        decimal(flown.length_m / 1000),
        *([tr("on foot"), ""] if sortie.is_on_foot else heights),
    ]
