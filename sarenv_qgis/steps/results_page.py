"""The page Results takes what was flown, shows what it cleared and missed, and starts the next period."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import shapely
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsGeometry,
    QgsProject,
    QgsReferencedRectangle,
    QgsVectorLayer,
)
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QDragEnterEvent, QDropEvent
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QFileDialog,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QSizePolicy,
    QTabWidget,
    QToolButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from ...core.jobs.live_flights import success_of_period
from ...core.jobs.named_files import is_log
from ...core.reports import styles
from ...core.reports.palette import CAUSE_COLOURS
from ...core.values.parameters import flights
from ...core.values.parameters.mission import mission_parameters
from ...processing_provider.parameters.flight_parameters import flight_files
from ...processing_provider.parameters.layer_files import file_of
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import to_frame
from ...processing_provider.wording import decimal, percent
from ..canvas import periods, project_layers
from ..canvas.areas import add_area
from ..canvas.map_tools import PolygonTool
from ..canvas.periods import RESULT_ROLES, SOURCE
from ..incident import Incident, records_of
from ..results import Results
from ..state import POD, RESULTS_PAGE
from .batteries import Batteries
from .form import Form
from .resource_form import equipment_title
from .widgets import add_menu, as_typed, big_figure, label, narrow, swatch, table

_SHAPE = Qt.ItemDataRole.UserRole

_KEY = Qt.ItemDataRole.UserRole
_FLOWN = "flown_"  # before each widget's name, since the other pages have settings of the same keys


class ResultsPage(Form):
    def __init__(self, incident: Incident, results: Results, canvas: QgsMapCanvas) -> None:
        super().__init__(incident)
        self._results = results
        self._canvas = canvas
        self._shown: tuple[object, ...] = ()
        self.setAcceptDrops(True)
        self._period = narrow(QComboBox(objectName="period", toolTip=tr("The period whose layers are on the map")))
        self._period.activated.connect(self._refresh)
        self.add_row(self._period)
        self.follow(self._period, self._list_periods)
        self._imports = Imports(incident, results)
        self.add_row(self._imports)
        self._so_far = big_figure("pos_so_far")
        self._details = label(name="results_details", wrap=True)
        self._details.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.add_row(self._so_far, self._details)
        self._batteries = Batteries(incident)
        self.add_row(self._batteries)
        self._add_tables()
        tip = tr("Nobody was found: make the map that remains, and plan on that")
        self._next = self.main_button("next_period", "", tip, "mActionArrowRight", results.start_next_period)
        tip = tr("Go back into the last period, to take back or add logs")
        self._reopen = self.button("reopen_period", "", tip, "mActionUndo", results.reopen_last_period)
        self._instead = label(tr("The map shows this period as it stood when it ended."), wrap=True)
        for widget in (self._next, self._instead, self._reopen, QWidget()):
            self.add_row(widget)
        results.changed.connect(self._refresh)
        incident.state_changed.connect(self._refresh)
        QgsProject.instance().cleared.connect(self._turn_to_gaps)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        files = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self._period.setCurrentIndex(self._period.count() - 1)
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
        self._tables = QTabWidget(objectName="result_tables", documentMode=True)
        self._tables.addTab(self._gaps, tr("Gaps"))
        self._tables.addTab(segments, tr("Segments"))
        self._tables.currentChanged.connect(self._refresh)
        self._tables_row = self.grid.rowCount()
        self.add_row(self._tables, stretch=1)

    def _turn_to_gaps(self) -> None:
        """Show the tab Gaps. The other one hides the gaps, and the next project may have no segments."""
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
        for widget in (self._imports, self._tables, self._next):
            widget.setVisible(is_now)
        self._batteries.setVisible(is_now and self._batteries.has_figures)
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


class _Stated(Form):
    """This form holds what the user says of the next logs. Their layer records it, and the form is then emptied."""

    def __init__(self, incident: Incident, stated: dict[str, Any]) -> None:
        super().__init__(incident)
        self._stated = stated
        launch = self.line_edit(f"{_FLOWN}launch", tr("as logged, or the plan's"))
        launch.setToolTip(tr(flights.TAKE_OFF.help))
        self.add_field(tr("Launch"), launch)
        altitude = next(each for each in mission_parameters("update") if each.key == "altitude_m")
        numbers = {tr("Altitude"): altitude, tr("Pitch"): flights.GIMBAL_PITCH_DEG}
        for title, number in numbers.items():
            self.add_field(title, self.editor(number.replace(key=_FLOWN + number.key, if_empty="as logged")))
        self.add_row(self.editor(flights.LEVEL_GROUND.replace(key=f"{_FLOWN}level_ground")))

    def value(self, key: str) -> Any:
        unset = {"launch": "", "level_ground": False}
        return (unset | self._stated).get(key.removeprefix(_FLOWN))

    def set_value(self, key: str, value: object) -> None:
        self._stated.pop(key := key.removeprefix(_FLOWN), None)
        if value not in (None, ""):
            self._stated[key] = value


class Imports(Form):
    """This form lists a period's imports, and has the ways to add one."""

    def __init__(self, incident: Incident, results: Results) -> None:
        super().__init__(incident)
        self._results = results
        self._last_folder = ""
        self._camera = narrow(
            QComboBox(objectName="flown_with", toolTip=tr("The drone or the camera of the logs that you add next"))
        )
        self.add_field(tr("Flown with"), self._camera)
        self.follow(self._camera, self._list_cameras)
        pod = self.editor(POD)
        pod.setToolTip(tr("For the logs that you add next, in place of the camera's own. A plain disc needs one."))
        self.add_field(tr(POD.title), pod)
        self.align(self.add_more("more_stated", tr("What the logs do not say"), _Stated(incident, results.stated)))
        results.refused.connect(lambda: self.findChild(QToolButton, "more_stated").setChecked(True))
        self._hint = label(tr("Drop flight logs or a folder of photos here."), name="drop")
        self._hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._hint.setStyleSheet("border: 1px dashed gray; border-radius: 3px; padding: 18px")
        self.add_row(self._hint)
        self._list = QListWidget(objectName="logs", maximumHeight=3 * self.fontMetrics().height() + 8)
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.add_row(self._list)
        add = self.button(
            "add_logs", tr("Add logs…"), tr("Logs, mission files or photos"), "mActionAdd", self._ask_for_files
        )
        add_menu(add, self._list_other_ways, QToolButton.ToolButtonPopupMode.MenuButtonPopup)
        tip = tr("Take back the import that is chosen in the list")
        self._take_back = self.button("take_back", tr("Take back"), tip, "mActionUndo", self._take_back_chosen)
        self.add_row(add, self._take_back)
        self.follow(self._list, self._list_imports)

    def add_files(self, files: list[Path]) -> None:
        self._last_folder = str(files[0].parent)
        self.incident.restarted.emit()
        self._results.add_files(files, self._index())

    def _index(self) -> int:
        return int(self._camera.currentData() or 0)

    def _cameras(self) -> dict[str, int]:
        """Return in words each named resource and each other kind of sensor, with the index of one that has it."""
        team = self.incident.state.team
        titles = {}
        for index in range(team.count):
            if (camera := team.value(index, "camera")) is not None:
                title = equipment_title("camera", camera)
            elif team.sees_a_disc(index):
                title = tr("A plain disc")
            else:
                title = tr("{}, with its own camera").format(equipment_title("aircraft", team.value(index, "aircraft")))
            name = team.value(index, "name")
            titles[f"{name}: {title}" if name else title] = index
        return titles

    def _list_cameras(self) -> None:
        cameras = self._cameras()
        listed = [(self._camera.itemText(at), self._camera.itemData(at)) for at in range(self._camera.count())]
        if listed != (wanted := list(cameras.items())):
            self._camera.clear()
            for title, index in wanted:
                self._camera.addItem(title, index)

    def _list_imports(self) -> None:
        layers = self.incident.layers("logs")
        if [layer.id() for layer in layers] != [self._list.item(row).data(_KEY) for row in range(self._list.count())]:
            self._list.clear()
            for layer in layers:
                QListWidgetItem(layer.customProperty(SOURCE), self._list).setData(_KEY, layer.id())
            self._list.setCurrentRow(len(layers) - 1)
        self._list.setVisible(bool(layers))
        self._hint.setVisible(not layers)
        self._take_back.setEnabled(bool(layers))

    def _take_back_chosen(self) -> None:
        if (item := self._list.currentItem()) is not None:
            self._results.take_back(item.data(_KEY))

    def _ask_for_files(self) -> None:
        files, _ = QFileDialog.getOpenFileNames(
            self, tr("Add logs"), self._last_folder, flight_files().createFileFilter()
        )
        if files:
            self.add_files([Path(file) for file in files])

    def _ask_for_photos(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, tr("Add a folder of photos"), self._last_folder):
            self.add_files([Path(folder)])

    def _list_other_ways(self, menu: QMenu) -> None:
        menu.addAction(tr("A folder of photos…"), lambda: self.do_now(self._ask_for_photos))
        if (scored := self.incident.plans.get(self.incident.state.selected)) is not None and scored.score is not None:
            title = tr("“{}”, flown as planned").format(as_typed(scored.name))
            menu.addAction(title, lambda: self.do_now(self._add_chosen_plan))
        menu.addSeparator()
        for layer in QgsProject.instance().layerTreeRoot().layerOrder():
            has_lines = isinstance(layer, QgsVectorLayer) and layer.geometryType() == Qgis.GeometryType.Line
            if has_lines and not project_layers.role_of(layer):
                title = tr("The layer “{}”").format(as_typed(layer.name()))
                menu.addAction(title, lambda chosen=layer: self.do_now(lambda: self._add_layer(chosen)))

    def _add_chosen_plan(self) -> None:
        self._results.add_plan(self.incident.chosen())

    def _add_layer(self, layer: QgsVectorLayer) -> None:
        """Add a copy of a layer. A log is read from its file, since QGIS drops its times and keeps its holes."""
        if (file := file_of(layer)) is not None and is_log(file.path):
            self._results.add_files([file.path], self._index())
        else:
            self._results.add_lines(to_frame(records_of(layer)), layer.name(), self._index())
        project_layers.show(layer, False)
