"""The tasking sheets are a print layout, with an overview and a page for each sortie and assignment."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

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
    QgsMapLayer,
    QgsPrintLayout,
    QgsProject,
    QgsTableCell,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QBuffer, QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter
from qgis.PyQt.QtSvg import QSvgGenerator

from ...core import Resource
from ...core.jobs.assignment_sheets import AssignmentSheet
from ...core.jobs.sheets import Backdrop, Viewport, add_viewports
from ...core.jobs.tasking import SortieSheet, Tasking
from ...core.reports import styles
from ...core.values.errors import OutputError
from ..map_layers import styled_layer
from ..resources import tr
from ..runtime.layers import Records, crs_text, from_frame
from ..wording import decimal, whole_percent
from . import team_texts, texts
from .legend import add_legend
from .maps import SheetLayers, add_map, add_wind_arrow, sheet_layers
from .page import MM_PER_PT, Page, add_item, add_label, text_format
from .profile import paint_profile

# In millimetres on the page. The map shares its box with the grid's figures, the legend and what stands under that.
_MAP = QRectF(14, 25, 176, 170)
_FIGURES_MM = 4.5
_LEGEND_MM = 14
_PROFILE = QRectF(8, 165, 182, 30)
_DPI = 200
_PROFILE_PX_PER_MM = 10
_PROFILE_TEXT_MM = 2.6

_ROWS_UNDER_THE_MAP = 12
_ROWS_ON_A_PAGE = 30
_HEADER_MM = 5.0
_ROW_MM = 4.9
_LONGEST_NAME = 18


class _Row(NamedTuple):
    colour: str
    cells: list[str]


def new_layout(project: QgsProject) -> QgsPrintLayout:
    """Return an empty layout for sheets, which is not yet among the project's."""
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    return layout


def add_pages(layout: QgsPrintLayout, tasking: Tasking, layers: SheetLayers) -> None:
    """Add a tasking's overview, and a page for each of its sorties and assignments."""
    if tasking.has_overview:
        _add_overview(layout, tasking, layers)
    for sortie in tasking.sorties:
        _add_sortie(layout, tasking, layers, sortie)
    for sheet in tasking.teams:
        _add_assignment(layout, tasking, layers, sheet)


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
    """Add the map of everyone's tasks with their table under it. A long table goes on a page of its own."""
    scenario = tasking.scenario
    page = Page(layout, texts.overview_head(tasking), texts.credit(tasking), "")
    shapes = [
        shapely.Point(scenario.ipp_xy),
        *(each.flight.line for each in tasking.sorties),
        *(each.assignment.area for each in tasking.teams),
    ]
    rows = [*map(_sortie_row, tasking.sorties), *map(_assignment_row, tasking.teams)]
    table_mm = _table_height_mm(len(rows)) if len(rows) <= _ROWS_UNDER_THE_MAP else 0
    _add_map_with_legend(page, tasking, shapes, layers.of_overview, layers.wash, table_mm)
    if table_mm:
        _add_table(layout, rows, page.box(QRectF(_MAP.left(), _MAP.bottom() - table_mm, _MAP.width(), table_mm)))
    page.write(texts.overview_blocks(tasking))
    for first in range(0, 0 if table_mm else len(rows), _ROWS_ON_A_PAGE):
        part = rows[first : first + _ROWS_ON_A_PAGE]
        _add_table(layout, part, page.wide_box(_table_height_mm(len(part))))
    page.append(texts.whole_description(tasking))


def _add_sortie(layout: QgsPrintLayout, tasking: Tasking, layers: SheetLayers, sortie: SortieSheet) -> None:
    page = Page(layout, texts.sortie_head(tasking, sortie), texts.credit(tasking), f" {tasking.number_of(sortie)}")
    _add_map_with_legend(page, tasking, [sortie.flight.line], layers.of_sortie, layers.wash, _PROFILE.height())
    _add_profile(page, tasking, sortie)
    page.write(texts.sortie_blocks(tasking, sortie))
    page.append(texts.whole_description(tasking))


def _add_assignment(layout: QgsPrintLayout, tasking: Tasking, layers: SheetLayers, sheet: AssignmentSheet) -> None:
    page = Page(layout, team_texts.head(tasking, sheet), texts.credit(tasking), f" {tasking.number_of(sheet)}")
    shapes = [sheet.assignment.area, shapely.multipoints(sheet.assignment.approach.xy)]
    _add_map_with_legend(page, tasking, shapes, layers.of_assignment, layers.wash, 0)
    page.write(team_texts.blocks(tasking, sheet))
    page.append(texts.whole_description(tasking))


def _add_map_with_legend(
    page: Page,
    tasking: Tasking,
    shapes: Sequence[shapely.Geometry],
    layers: list[QgsMapLayer],
    wash: QgsMapLayer,
    free_mm: float,
) -> None:
    """Add a map of the shapes with its legend under it, and leave so much free at the foot of the page."""
    box = _MAP.adjusted(0, 0, 0, -free_mm - _LEGEND_MM - _FIGURES_MM)
    # The map is printed as a picture, which is stretched unless it takes whole pixels.
    box = QRectF(*(round(each_mm * _DPI / 25.4) * 25.4 / _DPI for each_mm in box.getRect()))
    frame = add_map(page, box, shapes, tasking.scenario.crs, layers)
    add_wind_arrow(frame, tasking)
    add_legend(page, frame, wash, QRectF(box.left(), box.bottom() + _FIGURES_MM, box.width(), _LEGEND_MM))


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


def _add_table(layout: QgsPrintLayout, rows: Sequence[_Row], box: QRectF) -> None:
    table = QgsLayoutItemManualTable.create(layout)
    layout.addMultiFrame(table)
    contents = []
    for row in rows:
        cells = [QgsTableCell(text) for text in row.cells]
        cells[0].setTextFormat(text_format(7.5, bold=True, colour=row.colour))
        contents.append(cells)
    table.setTableContents(contents)
    headings = (
        tr("Who"),
        tr("No."),
        tr("Time"),
        tr("Min"),
        tr("Battery left"),
        tr("Size"),
        tr("Return at"),
        tr("Limit"),
        tr("Call sign"),
        tr("Channel"),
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


def _sortie_row(sortie: SortieSheet) -> _Row:
    """Return a sortie's row. A drone that has only a number is told by its aircraft too."""
    flown, briefing = sortie.flown, sortie.briefing
    name = f"{sortie.name} {flown.resource.aircraft or ''}".strip() if sortie.name.isdecimal() else sortie.name
    heights = [f"{briefing.return_height_m} m", f"{briefing.height_limit_m:.0f} m"]
    cells = [
        str(sortie.number),
        texts.times(sortie) if briefing.take_off else tr("+{} min").format(decimal(flown.start_s / 60)),
        decimal(flown.duration_s / 60),
        "" if briefing.battery_left is None else whole_percent(briefing.battery_left),
        f"{decimal(flown.length_m / 1000)} km",
        *(["", ""] if sortie.is_on_foot else heights),
    ]
    return _Row(sortie.colour, [_shortened(name), *cells, *_radio_cells(flown.resource)])


def _assignment_row(sheet: AssignmentSheet) -> _Row:
    task = sheet.assignment
    cells = [
        str(sheet.number),
        team_texts.times(sheet),
        decimal(60 * task.hours, 0),
        "",
        team_texts.size(sheet),
        "",
        "",
    ]
    return _Row(sheet.colour, [_shortened(sheet.name), *cells, *_radio_cells(task.resource)])


def _radio_cells(resource: Resource) -> list[str]:
    return [_shortened(text or "") for text in (resource.call_sign, resource.radio_channel)]


def _shortened(name: str) -> str:
    """Return a name that fits a cell. Its end stays, since call signs often differ only there."""
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 4]}…{name[-3:]}"


def print_sheets(taskings: Sequence[Tasking], backdrop: Backdrop, file: Path) -> int:
    """Write the sheets of plans on one map as one PDF, and return its number of pages. Call this on the main thread."""
    project = QgsProject()
    layout = new_layout(project)

    def add(source: str | Records, title: str, style: str) -> QgsMapLayer:
        return project.addMapLayer(styled_layer(source, title, style))

    try:
        scenario = taskings[0].scenario
        rings = add(from_frame(scenario.rings(), "LineString"), tr("Rings"), styles.rings())
        wash = add(str(backdrop.probability), tr("Probability"), styles.probability(scenario))
        base = [add(source, name, style) for name, (source, style) in reversed(backdrop.base_map.items())]
        for tasking in taskings:
            add_pages(layout, tasking, sheet_layers(tasking, add, wash, [rings, wash, *base]))
        write_pdf(layout, file)
        return int(layout.pageCollection().pageCount())
    finally:
        sip.delete(layout)
        sip.delete(project)
