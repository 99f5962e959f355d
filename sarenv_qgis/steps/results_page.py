"""The page Results takes what was flown, shows what it cleared and missed, and starts the next period."""

from __future__ import annotations

import math
from pathlib import Path

import geopandas as gpd
import pandas as pd
import shapely
from qgis.core import (
    Qgis,
    QgsProject,
)
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QDragEnterEvent, QDropEvent
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QTreeWidget,
    QTreeWidgetItem,
)

from ...core.jobs.coverage import describe_coverage
from ...core.jobs.live_flights import success_of_period
from ...core.reports import styles
from ...core.reports.palette import CAUSE_COLOURS
from ...processing_provider.resources import tr
from ...processing_provider.wording import decimal, percent
from ..canvas import periods, project_layers
from ..canvas.areas import add_area
from ..canvas.map_tools import PolygonTool
from ..canvas.view import show_place
from ..exchange import Exchange
from ..incident import Incident
from ..results import Results
from ..state import RESULTS_PAGE
from .batteries import Batteries
from .closing import ClosingForm
from .form import Form
from .imports import Imports
from .widgets import Note, big_figure, label, narrow, swatch, table

_SHAPE = Qt.ItemDataRole.UserRole
_ROLE_OF_TAB = ("logs", "coverage", "gaps", "ranking", "logs")
"""Each tab puts the layers of one role on the map."""


class ResultsPage(Form):
    def __init__(self, incident: Incident, results: Results, exchange: Exchange, canvas: QgsMapCanvas) -> None:
        super().__init__(incident)
        self._results = results
        self._canvas = canvas
        self._exchange = exchange
        self._shown: tuple[object, ...] = ()
        self.setAcceptDrops(True)
        self._period = narrow(QComboBox(objectName="period", toolTip=tr("The period whose layers are on the map")))
        self._period.activated.connect(self._refresh)
        self.add_row(self._period)
        self.follow(self._period, self._list_periods)
        self._so_far = big_figure("pos_so_far")
        self._details = Note("results_details", lines=4)
        self.add_row(self._so_far, self._details)
        tip = tr("Nobody was found: make the map that remains, and plan on that")
        self._next = self.main_button("next_period", "", tip, "mActionArrowRight", results.start_next_period)
        tip = tr("Go back into the last period, to take back or add logs")
        self._reopen = self.main_button("reopen_period", "", tip, "mActionUndo", results.reopen_last_period)
        self.add_row(self._next, self._reopen)
        self._add_tables()
        results.changed.connect(self._refresh)
        incident.state_changed.connect(self._refresh)
        QgsProject.instance().cleared.connect(self._turn_to_tracks)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        files = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self._period.setCurrentIndex(self._period.count() - 1)
        self._turn_to_tracks()
        self.do_now(lambda: self._imports.add_files(files))

    def _add_tables(self) -> None:
        self._gaps = table("gaps", [tr("Gap"), tr("What to do"), tr("POA"), tr("km²")], wide_column=1)
        self._segments = table("ranked_segments", [tr("Segment"), tr("POA"), tr("POD so far"), tr("km²")])
        for rows, column in ((self._gaps, 2), (self._segments, 1)):
            rows.headerItem().setToolTip(column, tr("Probability of area: the chance that the person is in it now"))
            rows.itemClicked.connect(self._go_to)
        segments = Form(self.incident)
        self._outlines = segments.layer_choice(
            "segments", Qgis.LayerFilter.PolygonLayer, tr("Choose a layer of segments")
        )
        tool = PolygonTool(self._canvas, self.incident, self._add_segment)
        segments.add_row(
            self._outlines,
            segments.tool_button("draw_segment", "", tr("Draw a segment"), "mActionCapturePolygon", tool),
        )
        segments.add_row(self._segments, stretch=1)
        self._imports = Imports(self.incident, self._results, self._exchange)
        self._batteries = Batteries(self.incident)
        tracks = Form(self.incident)
        tracks.add_row(self._imports, stretch=1)
        tracks.add_row(self._batteries)
        self._coverage = label(name="coverage", wrap=True)
        self._coverage.setAlignment(Qt.AlignmentFlag.AlignTop)
        parts = {tr("Tracks"): tracks, tr("POD"): self._coverage, tr("Gaps"): self._gaps, tr("Segments"): segments}
        self._tables = self.add_tabs(
            "result_tables", parts | {tr("Close"): ClosingForm(self.incident, self._results, self._canvas)}
        )
        self._tables.currentChanged.connect(self._refresh)

    def _turn_to_tracks(self) -> None:
        self._tables.setCurrentIndex(0)

    def _add_segment(self, polygon: shapely.Polygon) -> None:
        self.incident.change(segments=add_area(polygon, "outlines", tr("Segments"), styles.outlines()).id())

    def _list_periods(self) -> None:
        """List the periods. Leaving the page goes back to the present one."""
        state = self.incident.state
        if self._period.count() != state.period or state.page != RESULTS_PAGE:
            self._period.clear()
            self._period.addItems([tr("Period {} (ended)").format(number) for number in range(1, state.period)])
            self._period.addItem(tr("Period {} (now)").format(state.period))
            self._period.setCurrentIndex(state.period - 1)

    def _refresh(self) -> None:
        state = self.incident.state
        period = self._period.currentIndex() + 1
        is_now = period == state.period
        self._show_layers(period)
        self._show_figures(period)
        self._next.setVisible(is_now)
        self._imports.setEnabled(is_now)
        self._batteries.setVisible(is_now and self._batteries.has_figures)
        self._next.setText(tr("Start period {}").format(state.period + 1))
        self._next.setEnabled(self._results.has_searched and state.record.closing is None)
        self._reopen.setText(tr("Reopen period {}").format(period))
        self._reopen.setVisible(period == state.period - 1)
        self._outlines.blockSignals(True)
        self._outlines.setExceptedLayerList(
            [each for each in project_layers.with_role() if project_layers.role_of(each) != "outlines"]
        )
        self._outlines.setLayer(self.incident.layer("segments"))
        self._outlines.blockSignals(False)

    def _show_layers(self, period: int) -> None:
        """Put a period's results on the map while this page is open. In between, the user's own ticks stay."""
        state = self.incident.state
        debrief = self._results.debrief
        shown = (period, state.period, state.page == RESULTS_PAGE, self._tables.currentIndex(), debrief)
        if shown == self._shown or not state.map:
            return
        self._shown = shown
        periods.show(period, period if periods.layers_in(period, "map") else state.period)
        on_show = _ROLE_OF_TAB[self._tables.currentIndex()] if state.page == RESULTS_PAGE else ""
        for layer in periods.layers_in(period, *_ROLE_OF_TAB):
            project_layers.show(layer, project_layers.role_of(layer) == on_show)
        for layer in periods.layers_in(period, "assignments"):
            project_layers.show(layer, on_show in ("", "logs"))
        for layer in project_layers.with_role("outlines"):
            project_layers.show(layer, not on_show)  # the ranking has them
        if debrief is None or period != state.period:
            self._list_gaps(None)
            self._list_segments(None)
            self._coverage.setText(tr("The map shows this period as it stood when it ended.") if debrief else "")
            return
        self._list_gaps(debrief.gaps)
        self._list_segments(debrief.segments)
        lines = [tr("Nothing is searched yet.")] if debrief.coverage is None else describe_coverage(debrief.coverage)
        self._coverage.setText("\n".join(lines))

    def _show_figures(self, period: int) -> None:
        debrief = self._results.debrief
        searches = () if debrief is None else debrief.operation.now.origin.searches[:period]
        if debrief is None or not searches:
            self._so_far.setText("–")
            self._details.setText(tr("Chance of finding (POS) so far"))
            return
        lines = [tr("Chance of finding (POS) so far")]
        if len(searches) == period:
            share = success_of_period(debrief, period)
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
        scenario = self.incident.scenario
        if scenario is None or not item.data(0, _SHAPE):
            return
        show_place(self._canvas, shapely.from_wkt(item.data(0, _SHAPE)), scenario.crs)


def _share(share: float) -> str:
    return "" if math.isnan(share) else f"{decimal(100 * share)}%"


def _add_row(rows: QTreeWidget, cells: list[str], shape: shapely.Geometry | None, first_figure: int) -> QTreeWidgetItem:
    item = QTreeWidgetItem(rows, cells)
    item.setData(0, _SHAPE, "" if shape is None else shape.wkt)
    for column in range(first_figure, len(cells)):
        item.setTextAlignment(column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    return item
