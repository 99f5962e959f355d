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
    QgsLayoutItemMap,
    QgsLayoutItemPicture,
    QgsLayoutTable,
    QgsLayoutTableColumn,
    QgsPrintLayout,
    QgsProject,
    QgsTableCell,
)
from qgis.PyQt.QtCore import QBuffer, QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter
from qgis.PyQt.QtSvg import QSvgGenerator

from ...core.jobs.live_tasking import SortieSheet, Tasking
from ...core.jobs.sheets import Viewport, add_viewports
from ...core.values.errors import OutputError
from ..resources import tr
from ..runtime.layers import crs_text
from ..wording import decimal, drone_title, whole_percent
from . import texts
from .maps import SheetLayers, add_legend, add_map, add_wind_arrow
from .page import MM_PER_PT, Page, add_item, add_label, text_format
from .profile import paint_profile

# In millimetres on the page.
_MAP = QRectF(14, 25, 176, 164)
_SORTIE_MAP = QRectF(14, 25, 176, 124)
_PROFILE = QRectF(8, 155, 182, 38)
_LEGEND_MM = 38
_DPI = 200
_PROFILE_PX_PER_MM = 10
_PROFILE_TEXT_MM = 2.6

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
    """Write a layout as a PDF whose text stays text, and in which each map is georeferenced."""
    settings = QgsLayoutExporter.PdfExportSettings()
    settings.dpi = _DPI
    settings.textRenderFormat = Qgis.TextRenderFormat.AlwaysText
    settings.appendGeoreference = False  # which serves only one page
    settings.exportMetadata = False  # GDAL would add the user's name, in an update of its own
    if QgsLayoutExporter(layout).exportToPdf(str(file), settings) != QgsLayoutExporter.ExportResult.Success:
        raise OutputError(tr("“{}” cannot be written. Make room on the disk.").format(file.name))
    add_viewports(file, [_viewport(each) for each in layout.items() if isinstance(each, QgsLayoutItemMap)])


def _viewport(frame: QgsLayoutItemMap) -> Viewport:
    """Return where a map is on its page and on the ground."""
    page = frame.layout().pageCollection().page(frame.page()).rect()
    box = QRectF(frame.pagePos(), frame.rect().size())
    extent = frame.extent()
    return Viewport(
        page=frame.page(),
        page_mm=(page.width(), page.height()),
        box_mm=(box.left(), box.top(), box.right(), box.bottom()),
        bounds=(extent.xMinimum(), extent.yMinimum(), extent.xMaximum(), extent.yMaximum()),
        crs=str(crs_text(frame.crs())),
    )


def _add_overview(layout: QgsPrintLayout, tasking: Tasking, layers: SheetLayers) -> None:
    scenario = tasking.scenario
    page = Page(layout, texts.titles(tr("Tasking: overview"), tasking), texts.credit(tasking), "", text_pt=7.5)
    shapes = [shapely.Point(scenario.ipp_xy), *(flight.line for flight in tasking.plan.flights)]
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
    frame = add_map(page, _SORTIE_MAP, [sortie.flight.line], tasking.scenario.crs, layers.of_sortie)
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


class _PainterWithoutText(QPainter):
    """This painter keeps each text with its box and alignment, since a drawing's letters are printed as shapes."""

    def __init__(self, drawing: QSvgGenerator) -> None:
        super().__init__(drawing)
        self.texts: list[tuple[QRectF, Qt.AlignmentFlag, str]] = []

    def drawText(self, box: QRectF, alignment: Qt.AlignmentFlag, text: str) -> None:
        self.texts.append((box, alignment, text))


def _add_profile(page: Page, tasking: Tasking, sortie: SortieSheet) -> None:
    """Add a sortie's height profile, as a drawing that the layout holds itself."""
    box = QRectF(QPointF(), _PROFILE.size() * _PROFILE_PX_PER_MM)
    svg = QBuffer()
    drawing = QSvgGenerator()
    drawing.setOutputDevice(svg)
    drawing.setSize(box.size().toSize())
    drawing.setViewBox(box)
    painter = _PainterWithoutText(drawing)
    font = painter.font()
    font.setPixelSize(round(_PROFILE_TEXT_MM * _PROFILE_PX_PER_MM))
    painter.setFont(font)
    colour, ink = QColor(sortie.colour), QColor("black")
    paint_profile(painter, box, sortie.profile, tr("Height profile"), colour, ink, tasking.has_elevation)
    painter.end()
    picture = add_item(page.layout, QgsLayoutItemPicture(page.layout), f"profile{page.suffix}", page.box(_PROFILE))
    picture.setPicturePath(f"base64:{b64encode(bytes(svg.data())).decode()}", Qgis.PictureFormat.SVG)
    for text_box, alignment, text in painter.texts:
        corner = picture.pos() + text_box.topLeft() / _PROFILE_PX_PER_MM
        place = QRectF(corner, text_box.size() / _PROFILE_PX_PER_MM)
        if alignment == Qt.AlignmentFlag.AlignRight:
            place.setLeft(0)  # or a height that fills its box would be wrapped
        label = add_label(page.layout, f"profile text{page.suffix}", text, place, _PROFILE_TEXT_MM / MM_PER_PT)
        label.setHAlign(Qt.AlignmentFlag.AlignHCenter if alignment == Qt.AlignmentFlag.AlignCenter else alignment)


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
        texts.clock_times(sortie) or tr("+{} min").format(decimal(flown.start_s / 60)),
        decimal(flown.duration_s / 60),
        "" if (left := sortie.briefing.battery_left) is None else whole_percent(left),
        decimal(flown.length_m / 1000),
        *([tr("on foot"), ""] if sortie.is_on_foot else heights),
    ]
