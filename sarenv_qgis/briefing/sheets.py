"""The tasking sheets are a print layout, with an overview and a page for each sortie."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from itertools import count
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
    QgsMapLayer,
    QgsPrintLayout,
    QgsProject,
    QgsTableCell,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QBuffer, QRectF
from qgis.PyQt.QtGui import QColor, QImage, QPainter

from ...core.reports.palette import line_colour
from ...core.values.errors import OutputError
from ...processing_provider.resources import tr
from ..canvas import project_layers
from ..steps.charts import paint_profile
from ..steps.widgets import decimal
from . import texts
from .maps import SheetLayers, add_legend, add_map, sheet_layers
from .page import Page, add_item, text_format
from .tasking import Sortie, Tasking
from .texts import minutes_of

# In millimetres on the page.
_MAP = QRectF(14, 25, 176, 164)
_SORTIE_MAP = QRectF(14, 25, 176, 124)
_PROFILE = QRectF(8, 155, 182, 38)
_LEGEND_MM = 38
_DPI = 200
_PROFILE_PX_PER_MM = 10

ROWS_ON_A_PAGE = 30
_HEADER_MM = 5.0
_ROW_MM = 4.9


def add_sheets(tasking: Tasking, map_layer: QgsMapLayer) -> QgsPrintLayout:
    """Add the layout to the project, with copies of the plan and the map that later changes leave alone."""
    layout, _ = _make(tasking, map_layer)
    QgsProject.instance().layoutManager().addLayout(layout)
    return layout


def save_sheets(tasking: Tasking, map_layer: QgsMapLayer, file: Path) -> None:
    """As a PDF. The project stays as it was."""
    layout, layers = _make(tasking, map_layer)
    settings = QgsLayoutExporter.PdfExportSettings()
    settings.dpi = _DPI
    settings.textRenderFormat = Qgis.TextRenderFormat.AlwaysText
    settings.appendGeoreference = False
    outcome = QgsLayoutExporter(layout).exportToPdf(str(file), settings)
    sip.delete(layout)
    project_layers.remove_layers(layers.copies)
    if outcome != QgsLayoutExporter.ExportResult.Success:
        raise OutputError(tr("The mission files are written, but “{}” cannot be. Make room on the disk.").format(file))


def _make(tasking: Tasking, map_layer: QgsMapLayer) -> tuple[QgsPrintLayout, SheetLayers]:
    sorties = tasking.sorties
    layout = _new_layout(tr("Tasking, period {}: {}").format(tasking.state.period, tasking.entry.name))
    layers = sheet_layers(tasking, map_layer, layout.name())
    _add_overview(layout, tasking, layers)
    for sortie in sorties:
        _add_sortie(layout, tasking, layers, sortie)
    return layout, layers


def _new_layout(title: str) -> QgsPrintLayout:
    project = QgsProject.instance()
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    names = (f"{title} {number}" if number > 1 else title for number in count(1))
    layout.setName(next(name for name in names if project.layoutManager().layoutByName(name) is None))
    return layout


def _add_overview(layout: QgsPrintLayout, tasking: Tasking, layers: SheetLayers) -> None:
    scenario = tasking.setup.scenario
    page = Page(layout, (tr("Tasking: overview"), texts.subtitle(tasking)), texts.credit(tasking), "", text_pt=7.5)
    shapes = [shapely.Point(scenario.ipp_xy), *(flight.line for flight in tasking.plan.flights)]
    frame = add_map(page, _MAP, shapes, scenario.crs, layers.of_overview)
    add_legend(frame, layers.in_legend, page.keep_free(_LEGEND_MM))
    page.write("cautions", tr("Warnings"), texts.cautions(tasking, tasking.sorties))
    page.write("facts", tr("The search"), texts.search(tasking))
    page.write("plan", tr("The plan"), texts.plan(tasking))
    for first in range(0, len(tasking.sorties), ROWS_ON_A_PAGE):
        sorties = tasking.sorties[first : first + ROWS_ON_A_PAGE]
        add_sorties(layout, sorties, page.take(table_height_mm(len(sorties))))


def _add_sortie(layout: QgsPrintLayout, tasking: Tasking, layers: SheetLayers, sortie: Sortie) -> None:
    title = tr("Drone {}, sortie {}").format(sortie.flight.resource.name, sortie.number)
    page = Page(layout, (title, texts.subtitle(tasking)), texts.credit(tasking), f" {sortie.place + 1}", text_pt=8)
    add_map(page, _SORTIE_MAP, [sortie.flight.line], tasking.setup.scenario.crs, layers.of_sortie)
    _add_profile(page, tasking, sortie)
    page.write("cautions", tr("Warnings"), texts.cautions(tasking, [sortie]))
    page.write("file", tr("Mission file"), texts.file(tasking, sortie))
    page.write("launch", tr("Launch point"), texts.launch(tasking, sortie))
    page.write("heights", tr("Heights"), texts.heights(tasking, sortie))
    page.write("flight", tr("Flight"), texts.flight(tasking, sortie))
    page.write("facts", tr("The search"), texts.search(tasking, in_short=True))


def _add_profile(page: Page, tasking: Tasking, sortie: Sortie) -> None:
    """As a picture that the layout holds itself."""
    size = (_PROFILE.size() * _PROFILE_PX_PER_MM).toSize()
    image = QImage(size, QImage.Format.Format_RGB32)
    image.fill(QColor("white"))
    painter = QPainter(image)
    font = painter.font()
    font.setPixelSize(round(2.6 * _PROFILE_PX_PER_MM))
    painter.setFont(font)
    heights = tasking.entry.profiles[sortie.place]
    has_terrain = tasking.score.landscape.terrain is not None
    colour = QColor(line_colour(sortie.owner))
    paint_profile(painter, QRectF(image.rect()), heights, tr("Height profile"), colour, QColor("black"), has_terrain)
    painter.end()
    png = QBuffer()
    image.save(png, "PNG")
    picture = add_item(page.layout, QgsLayoutItemPicture(page.layout), f"profile{page.suffix}", page.box(_PROFILE))
    picture.setPicturePath(f"base64:{b64encode(bytes(png.data())).decode()}", Qgis.PictureFormat.Raster)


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
