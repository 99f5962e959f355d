"""Page 5: what was flown, what it cleared and missed, and the next period."""

from __future__ import annotations

import math
from pathlib import Path

import geopandas as gpd
import pandas as pd
import shapely
from qgis.core import Qgis, QgsCoordinateReferenceSystem, QgsGeometry, QgsProject, QgsReferencedRectangle
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QDragEnterEvent, QDropEvent
from qgis.PyQt.QtWidgets import QComboBox, QSizePolicy, QTabWidget, QTreeWidget, QTreeWidgetItem, QWidget

from ...core.reports import styles
from ...core.reports.palette import CAUSE_COLOURS
from ...processing_provider.resources import tr
from ..canvas import periods, project_layers
from ..canvas.drawn_areas import add_area
from ..canvas.period_layers import RESULT_ROLES
from ..canvas.shape_tools import PolygonTool
from ..results import Results
from ..search import Search
from ..state import RESULTS_PAGE
from .form import Form
from .imports import Imports
from .widgets import big_figure, decimal, label, narrow, percent, swatch, table

_SHAPE = Qt.ItemDataRole.UserRole


class ResultsPage(Form):
    def __init__(self, search: Search, results: Results, canvas: QgsMapCanvas) -> None:
        super().__init__(search)
        self._results = results
        self._canvas = canvas
        self._shown: tuple[object, ...] = ()
        self.setAcceptDrops(True)
        self._period = narrow(QComboBox(objectName="period", toolTip=tr("The period whose layers are on the map")))
        self._period.activated.connect(self._refresh)
        self.add_row(self._period)
        self.follow(self._period, self._list_periods)
        self._imports = Imports(search, results)
        self.add_row(self._imports)
        self._so_far = big_figure("pos_so_far")
        self._details = label(name="results_details", wrap=True)
        self._details.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.add_row(self._so_far, self._details)
        self._add_tables()
        tip = tr("Nobody was found: make the map that remains, and plan on that")
        self._next = self.main_button("next_period", "", tip, "mActionArrowRight", results.start_next_period)
        tip = tr("Go back into the last period, to take back or add logs")
        self._reopen = self.button("reopen_period", "", tip, "mActionUndo", results.reopen_last_period)
        self._instead = label(tr("The map shows this period as it stood when it ended."), wrap=True)
        for widget in (self._next, self._instead, self._reopen, QWidget()):
            self.add_row(widget)
        results.changed.connect(self._refresh)
        search.state_changed.connect(self._refresh)
        QgsProject.instance().cleared.connect(self._turn_to_gaps)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        files = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self._period.setCurrentIndex(self._period.count() - 1)
        self.attempt(lambda: self._imports.add_files(files))

    def _add_tables(self) -> None:
        self._gaps = table("gaps", [tr("Gap"), tr("What to do"), tr("POA"), tr("km²")], wide_column=1)
        self._segments = table("ranked_segments", [tr("Segment"), tr("POA"), tr("POD so far"), tr("km²")])
        for rows, column in ((self._gaps, 2), (self._segments, 1)):
            rows.headerItem().setToolTip(column, tr("Probability of area: the chance that the person is in it now"))
            rows.itemClicked.connect(self._go_to)
        segments = Form(self.search)
        self._outlines = segments.layer_choice(
            "segments", Qgis.LayerFilter.PolygonLayer, tr("Choose a layer of segments")
        )
        tool = PolygonTool(self._canvas, self.search, self._add_segment)
        segments.add_row(
            self._outlines,
            segments.tool_button("draw_segment", "", tr("Draw a segment"), "mActionCapturePolygon", tool),
        )
        segments.add_row(self._segments, stretch=1)
        self._tables = QTabWidget(objectName="result_tables", documentMode=True)
        self._tables.addTab(self._gaps, tr("Gaps"))
        self._tables.addTab(segments, tr("Segments"))
        self._tables.currentChanged.connect(self._refresh)
        self._tables_row = self.grid.rowCount()
        self.add_row(self._tables, stretch=1)

    def _turn_to_gaps(self) -> None:
        """The tab Segments hides the gaps, and the next project may have no segments."""
        self._tables.setCurrentIndex(0)

    def _add_segment(self, polygon: shapely.Polygon) -> None:
        self.search.change(segments=add_area(polygon, "outlines", tr("Segments"), styles.outlines()).id())

    def _list_periods(self) -> None:
        """Leaving the page goes back to the present one."""
        state = self.search.state
        if self._period.count() != state.period or state.page != RESULTS_PAGE:
            self._period.clear()
            self._period.addItems([tr("Period {} (ended)").format(number) for number in range(1, state.period)])
            self._period.addItem(tr("Period {} (now)").format(state.period))
            self._period.setCurrentIndex(state.period - 1)

    def _refresh(self) -> None:
        state = self.search.state
        period = self._period.currentIndex() + 1
        is_now = period == state.period
        self._show_layers(period)
        self._show_figures(period)
        for widget in (self._imports, self._tables, self._next):
            widget.setVisible(is_now)
        self._instead.setVisible(not is_now)
        self.grid.setRowStretch(self._tables_row, int(is_now))
        self.grid.setRowStretch(self.grid.rowCount() - 1, int(not is_now))
        self._next.setText(tr("Start period {}").format(state.period + 1))
        self._next.setEnabled(bool(state.logs) and self._results.debrief is not None)
        self._reopen.setText(tr("Reopen period {}").format(period))
        self._reopen.setVisible(period == state.period - 1)
        self._outlines.blockSignals(True)
        self._outlines.setExceptedLayerList(
            [each for each in project_layers.with_role() if project_layers.role_of(each) != "outlines"]
        )
        self._outlines.setLayer(self.search.layer("segments"))
        self._outlines.blockSignals(False)

    def _show_layers(self, period: int) -> None:
        """Results are on the map while this page is open. In between, the user's own ticks stay."""
        state = self.search.state
        debrief = self._results.debrief
        shown = (period, state.period, state.page == RESULTS_PAGE, self._tables.currentIndex(), debrief)
        if shown == self._shown or not state.map:
            return
        self._shown = shown
        periods.show(period, period if periods.layers_in(period, "map") else state.period)
        hidden = "gaps" if self._tables.currentIndex() else "ranking"
        for layer in periods.layers_in(period, *RESULT_ROLES):
            project_layers.show(layer, state.page == RESULTS_PAGE and project_layers.role_of(layer) != hidden)
        for layer in project_layers.with_role("outlines"):
            project_layers.show(layer, not (state.page == RESULTS_PAGE and hidden == "gaps"))  # the ranking has them
        self._list_gaps(None if debrief is None else debrief.gaps)
        self._list_segments(None if debrief is None else debrief.segments)

    def _show_figures(self, period: int) -> None:
        debrief = self._results.debrief
        searches = () if debrief is None else debrief.operation.now.origin.searches[:period]
        if debrief is None or not searches:
            self._so_far.setText("–")
            self._details.setText(tr("Chance of finding (POS) so far"))
            return
        lines = [tr("Chance of finding (POS) so far")]
        if len(searches) == period:
            before = searches[-2].success if period > 1 else 0
            share = 1 - (1 - searches[-1].success) / (1 - before)
            lines.append(tr("This period: {} in {} km").format(percent(share), decimal(searches[-1].length_km)))
        lines.append(
            tr("It rests on an assumed POD: {}% per pass in the open.").format(decimal(100 * searches[-1].pod, 0))
        )
        self._so_far.setText(percent(searches[-1].success))
        self._details.setText("\n".join(lines))

    def _list_gaps(self, gaps: gpd.GeoDataFrame | None) -> None:
        self._gaps.clear()
        for gap in [] if gaps is None else gaps.itertuples():
            cells = [f"{gap.rank}. {gap.cause}", gap.advice, _share(gap.poa), decimal(gap.area_km2, 2)]
            item = _add_row(self._gaps, cells, gap.geometry, first_figure=2)
            item.setToolTip(1, gap.advice)
            item.setIcon(0, swatch(CAUSE_COLOURS[gap.cause], 10))

    def _list_segments(self, segments: gpd.GeoDataFrame | None) -> None:
        self._segments.clear()
        for row in [] if segments is None else segments.itertuples():
            name = row.name if pd.isna(row.rank) else f"{row.rank}. {row.name}"
            area = "" if math.isnan(row.area_km2) else decimal(row.area_km2, 2)
            _add_row(self._segments, [name, _share(row.poa), _share(row.pod), area], row.geometry, first_figure=1)

    def _go_to(self, item: QTreeWidgetItem) -> None:
        scenario = self.search.scenario
        if scenario is None or not item.data(0, _SHAPE):
            return
        shape = QgsGeometry.fromWkt(item.data(0, _SHAPE))
        crs = QgsCoordinateReferenceSystem(scenario.crs)
        self._canvas.setReferencedExtent(QgsReferencedRectangle(shape.boundingBox().buffered(500), crs))
        self._canvas.refresh()
        self._canvas.flashGeometries([shape], crs)


def _share(share: float) -> str:
    return "" if math.isnan(share) else f"{decimal(100 * share)}%"


def _add_row(rows: QTreeWidget, cells: list[str], shape: shapely.Geometry | None, first_figure: int) -> QTreeWidgetItem:
    item = QTreeWidgetItem(rows, cells)
    item.setData(0, _SHAPE, "" if shape is None else shape.wkt)
    for column in range(first_figure, len(cells)):
        item.setTextAlignment(column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    return item
