"""The briefing sheet: a print layout of one plan, on A4."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import count
from typing import TypeVar

import shapely
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsLayoutFrame,
    QgsLayoutItem,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemManualTable,
    QgsLayoutItemMap,
    QgsLayoutItemMapGrid,
    QgsLayoutItemPicture,
    QgsLayoutItemScaleBar,
    QgsLayoutMultiFrame,
    QgsLayoutSize,
    QgsLayoutTable,
    QgsLayoutTableColumn,
    QgsLegendStyle,
    QgsMapLayer,
    QgsMapLayerLegendUtils,
    QgsPrintLayout,
    QgsProject,
    QgsRectangle,
    QgsTableCell,
    QgsTextFormat,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDateTime, QRectF, Qt
from qgis.PyQt.QtGui import QColor

from ...core.flight.plan_to_layer import sortie_layer
from ...core.geo.positions import to_mgrs
from ...core.geo.projection import to_position
from ...core.reports import styles
from ...core.reports.palette import line_colour
from ...core.scoring.score import Score
from ...core.sensing.sweeps import sensor_of
from ...core.values.errors import InputError
from ...core.values.product import NAME, OSM_CREDIT, PLANNING_AID, VERSION
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import Records, from_frame
from ..canvas import project_files, project_layers
from ..entries import Entry, Stage, plain_lines
from ..steps.widgets import decimal, percent

Item = TypeVar("Item", bound=QgsLayoutItem)

# In millimetres. The column stands to the right of the map.
_MAP = QRectF(14, 22, 176, 172)
_COLUMN_X, _COLUMN_WIDTH = 198, 91
_ROWS_BESIDE_THE_MAP = 8
_DRONES_IN_THE_LEGEND = 10
_LEGEND_PART = getattr(Qgis, "LegendComponent", None) or QgsLegendStyle.Style  # renamed after QGIS 3.40


def make_briefing(entry: Entry, stage: Stage, map_layer: QgsMapLayer, left_out: Sequence[str]) -> QgsPrintLayout:
    """Add the layout to the project, with copies of the plan, the zones and the IPP that later edits leave alone."""
    project, score = QgsProject.instance(), entry.score
    if score is None:
        raise InputError(tr("This layer has no lines yet. Draw some, or choose another plan."))
    layout, title = QgsPrintLayout(project), tr("Briefing: {}").format(entry.name)
    layout.initializeDefaults()
    names = (f"{title} {number}" if number > 1 else title for number in count(1))
    layout.setName(next(name for name in names if project.layoutManager().layoutByName(name) is None))
    group = project.layerTreeRoot().addGroup(layout.name())
    group.setItemVisibilityChecked(False)
    group.setExpanded(False)

    def copy(records: Records, name: str, style: str) -> QgsMapLayer:
        return project_layers.add(project_files.vector_file(records), name, "briefing", style, group)

    crs = stage.scenario.crs
    ipp = copy(from_frame(stage.scenario.ipp_layer(), "Point"), tr("IPP"), styles.ipp())
    plan = copy(
        plain_lines(entry.records, stage), tr("Paths"), styles.paths(score.drones["drone"], 0.55, for_print=True)
    )
    zones = [] if stage.no_fly is None else [Records({"zone": "i"}, [[1]], [stage.no_fly.wkb], crs, "MultiPolygon")]
    no_fly = [copy(each, tr("No-fly zones"), styles.no_fly()) for each in zones]
    page = _map(layout, score, stage, [ipp, plan, *no_fly, *_background(map_layer, left_out)])
    _label(layout, "title", tr("Search plan: {}").format(entry.name), QRectF(8, 7, 281, 9), 16, bold=True)
    _label(layout, "facts", _facts(entry, score, stage), QRectF(_COLUMN_X, 21, _COLUMN_WIDTH, 58), 8)
    _sorties(layout, score)
    _legend(layout, page, [*[plan] * (len(score.drones) <= _DRONES_IN_THE_LEGEND), *no_fly, map_layer])
    credit = tr("Map data {}. Made with {} {} on {}.").format(
        stage.scenario.origin.attribution or OSM_CREDIT,
        NAME,
        VERSION,
        QDateTime.currentDateTime().toString("yyyy-MM-dd HH:mm t"),
    )
    _label(layout, "credit", f"{credit}\n{PLANNING_AID}", QRectF(8, 199.5, 281, 7), 6.5)
    project.layoutManager().addLayout(layout)
    return layout


def _facts(entry: Entry, score: Score, stage: Stage) -> str:
    scenario = stage.scenario
    crs = QgsCoordinateReferenceSystem(scenario.crs)
    drones = [flight.drone for flight in score.plan.flights]
    starts = {tuple(flights[0].xy[0].round()) for flights in score.plan.by_drone.values()}
    x, y = score.plan.flights[0].xy[0]
    launch = to_position(x, y, scenario.crs)
    at_ipp = len(starts) == 1 and math.dist(next(iter(starts)), scenario.ipp_xy) < 2
    lines = [
        tr("IPP: {}").format(scenario.ipp) + tr(" (assumed)") * scenario.ipp_is_assumed,
        tr("MGRS: {}").format(to_mgrs(scenario.ipp)),
        tr("Launch: {}").format(
            tr("at the IPP") if at_ipp else launch if len(starts) == 1 else tr("at the dots on the map")
        ),
        tr("Datum and grid: {}, in metres").format(crs.description() or scenario.crs[:60]),
        tr("Altitude {} m above ground, speed {} m/s").format(
            _each((drone.altitude_m for drone in drones), 0), _each((drone.speed_mps for drone in drones), 1)
        ),
        tr("Field of view {}°, swath {} m").format(
            _each((drone.fov_deg for drone in drones), 0), _each((sensor_of(drone).swath_m for drone in drones), 0)
        ),
        tr("Probability of detection: {}").format(percent(score.probability)),
        tr("Profile: {}").format(scenario.profile.name if scenario.profile else tr("none")),
        tr("Date of the map data: {}").format(scenario.origin.data_date or tr("not recorded")),
        tr("The paths may cross. Give each drone its own height.") * (len(score.drones) > 1),
        *(tr("Warning: {}").format(text) for text in (entry.notes, *scenario.origin.warnings) if text),
    ]
    return "\n".join(filter(None, lines))


def _each(values: Iterable[float], decimals: int) -> str:
    """The different values, in the order of the drones."""
    return " / ".join(dict.fromkeys(decimal(value, decimals) for value in values))


def _background(map_layer: QgsMapLayer, left_out: Sequence[str]) -> list[QgsMapLayer]:
    """The layers on show, without other plans and their swaths, which would pass for this one's."""
    root = QgsProject.instance().layerTreeRoot()

    def is_wanted(layer: QgsMapLayer) -> bool:
        has_drones = isinstance(layer, QgsVectorLayer) and "drone" in layer.fields().names()
        is_plain = project_layers.role_of(layer) in ("", "rings", "features") and layer.id() not in left_out
        return layer is map_layer or (layer in root.checkedLayers() and is_plain and not has_drones)

    return list(filter(is_wanted, root.layerOrder()))


def _map(layout: QgsPrintLayout, score: Score, stage: Stage, layers: list[QgsMapLayer]) -> QgsLayoutItemMap:
    page = _place(layout, QgsLayoutItemMap(layout), "map", _MAP)
    page.setLayers(layers)
    page.setKeepLayerSet(True)
    page.setCrs(QgsCoordinateReferenceSystem(stage.scenario.crs))
    view = QgsRectangle(
        *shapely.total_bounds([*(flight.line for flight in score.plan.flights), shapely.Point(stage.scenario.ipp_xy)])
    )
    page.zoomToExtent(view.buffered(max(100, 0.1 * max(view.width(), view.height()))))
    page.setScale(_round_up(page.scale(), (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 7.5, 10)))
    page.setFrameEnabled(True)

    grid, step_m = page.grid(), _round_up(page.extent().width() / 8, (1, 2, 5, 10))
    grid.setEnabled(True)
    grid.setIntervalX(step_m)
    grid.setIntervalY(step_m)
    grid.setGridLineColor(QColor(0, 0, 0, 110))
    grid.setGridLineWidth(0.12)
    grid.setAnnotationEnabled(True)
    grid.setAnnotationPrecision(0)
    grid.setAnnotationTextFormat(_text(7))
    for side in (QgsLayoutItemMapGrid.BorderSide.Left, QgsLayoutItemMapGrid.BorderSide.Right):
        grid.setAnnotationDirection(QgsLayoutItemMapGrid.AnnotationDirection.Vertical, side)
    page.updateBoundingRect()

    bar = _place(
        layout, QgsLayoutItemScaleBar(layout), "scale bar", QRectF(_MAP.left() + 2, _MAP.bottom() - 9.5, 60, 7.5)
    )
    bar.setLinkedMap(page)
    bar.applyDefaultSettings()
    bar.setTextFormat(_text(7))
    bar.applyDefaultSize(Qgis.DistanceUnit.Meters)
    bar.setHeight(1.5)
    bar.setLabelBarSpace(1)
    bar.setBackgroundEnabled(True)
    bar.attemptResize(QgsLayoutSize(1, 7.5))  # it keeps the least width that it needs
    arrow = _place(
        layout, QgsLayoutItemPicture(layout), "north arrow", QRectF(_MAP.right() - 13, _MAP.top() + 3, 10, 13)
    )
    arrow.setPicturePath(":/images/north_arrows/layout_default_north_arrow.svg")
    arrow.setLinkedMap(page)
    _label(layout, "north", tr("Grid north"), QRectF(_MAP.right() - 18, _MAP.top() + 16.5, 20, 4), 7).setHAlign(
        Qt.AlignmentFlag.AlignHCenter
    )
    return page


def _sorties(layout: QgsPrintLayout, score: Score) -> None:
    """A long table gets pages of its own."""
    table, rows = QgsLayoutItemManualTable.create(layout), sortie_layer(score.plan)
    layout.addMultiFrame(table)
    headings = (tr("Drone"), tr("Sortie"), tr("Start (min)"), tr("Time (min)"), tr("km"), tr("Waypoints"))
    colours, contents = {name: line_colour(index) for index, name in enumerate(score.plan.by_drone)}, []
    for row in rows.itertuples():
        cells = (
            str(row.drone)[:12],
            row.sortie,
            decimal(row.start_min),
            decimal(row.flight_min),
            decimal(row.length_km, 2),
            row.waypoints,
        )
        contents.append([QgsTableCell(str(cell)) for cell in cells])
        text = _text(8, bold=True)
        text.setColor(QColor(colours[str(row.drone)]))
        contents[-1][0].setTextFormat(text)
    table.setTableContents(contents)
    table.setHeaders([QgsLayoutTableColumn(heading) for heading in headings])
    table.setIncludeTableHeader(True)
    table.setHeaderMode(QgsLayoutTable.HeaderMode.AllFrames)
    table.setHeaderTextFormat(_text(7, bold=True))
    table.setContentTextFormat(_text(8))
    table.setGridStrokeWidth(0.15)
    frame, box = QgsLayoutFrame(layout, table), QRectF(_COLUMN_X, 82, _COLUMN_WIDTH, 48)
    frame.setId("sorties")
    if len(rows) > _ROWS_BESIDE_THE_MAP:
        _label(layout, "more", tr("The sorties are on the next page."), box, 8)
        layout.pageCollection().extendByNewPage()
        box = QRectF(14, layout.pageCollection().page(1).pos().y() + 14, 200, 182)
    frame.attemptSetSceneRect(box)
    table.addFrame(frame)
    if len(rows) > _ROWS_BESIDE_THE_MAP:
        table.setResizeMode(QgsLayoutMultiFrame.ResizeMode.ExtendToNextPage)


def _legend(layout: QgsPrintLayout, page: QgsLayoutItemMap, layers: list[QgsMapLayer]) -> None:
    legend = _place(layout, QgsLayoutItemLegend(layout), "legend", QRectF(_COLUMN_X, 134, _COLUMN_WIDTH, 60))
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
        legend.rstyle(part).setTextFormat(_text(8, bold=part == _LEGEND_PART.Subgroup))
    legend.rstyle(_LEGEND_PART.Symbol).setMargin(0.8)
    legend.setSymbolHeight(3)
    legend.setColumnCount(2)
    legend.setBoxSpace(0)


def _label(
    layout: QgsPrintLayout, name: str, text: str, box: QRectF, size_pt: float, bold: bool = False
) -> QgsLayoutItemLabel:
    label = _place(layout, QgsLayoutItemLabel(layout), name, box)
    label.setText(text.replace("[%", "[ %"))  # which would start an expression
    label.setTextFormat(_text(size_pt, bold))
    return label


def _place(layout: QgsPrintLayout, item: Item, name: str, box: QRectF) -> Item:
    item.setId(name)
    layout.addLayoutItem(item)
    item.attemptSetSceneRect(box)
    return item


def _text(size_pt: float, bold: bool = False) -> QgsTextFormat:
    text = QgsTextFormat()
    text.setSize(size_pt)
    text.setForcedBold(bold)
    return text


def _round_up(value: float, steps: tuple[float, ...]) -> float:
    decade = 10.0 ** math.floor(math.log10(value))
    return next(step * decade for step in steps if step * decade >= value)
