"""Below the pages stand advice on the tool in hand, notes on the day and on an outdated map, messages and progress."""

from __future__ import annotations

from qgis.core import QgsProject
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QResizeEvent
from qgis.PyQt.QtWidgets import QPlainTextEdit, QProgressBar, QSizePolicy, QWidget

from ...core.jobs.live_maps import worth_saying
from ...processing_provider.resources import tr
from ..canvas.map_tools import ShapeTool
from ..incident import Incident
from ..map_maker import MapMaker
from .form import Form
from .widgets import label

_MOST_LINES = 4
_MOST_LINES_OF_ERRORS = 7
_BESIDE_NOTICES_PX = 60  # the margins and the button
_RED_FRAME = "border: 2px solid #d92d20"
_OF_AN_ERROR = f"QPlainTextEdit {{{_RED_FRAME}}}"


class Status(Form):
    def __init__(self, incident: Incident, map_maker: MapMaker, canvas: QgsMapCanvas) -> None:
        super().__init__(incident)
        self._canvas = canvas
        self._map_maker = map_maker
        self._said: set[str] = set()
        self._errors: list[str] = []
        self._warnings: list[str] = []
        self.grid.setContentsMargins(5, 0, 5, 2)
        self._advice = label(name="advice", wrap=True)
        self._advice.setStyleSheet("font-weight: bold")
        self._add_hidden(self._advice)
        self._grounded = label(name="grounded", wrap=True)
        self._grounded.setStyleSheet(f"{_RED_FRAME}; padding: 3px")
        self._add_hidden(self._grounded)
        update = self.button("update_map", tr("Update"), "", "mActionRefresh", map_maker.build)
        self._outdated = self._add_hidden(label(tr("⚠ The map lacks your last changes."), name="outdated"), update)
        self._closed = label(name="closed", wrap=True)
        self._closed.setStyleSheet("font-weight: bold")
        reopen = self.button("reopen_case", tr("Reopen"), tr("Go on with the search"), "mActionUndo", self._reopen)
        reopen.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._closed_row = self._add_hidden(self._closed, reopen)
        self.notices = QPlainTextEdit(objectName="notices", readOnly=True)
        dismiss = self.button("dismiss", "", tr("Dismiss"), "mIconClose", self._clear, wide=False)
        self._notice_row = self._add_hidden(self.notices, dismiss)
        self.progress = QProgressBar(objectName="progress", alignment=Qt.AlignmentFlag.AlignCenter)
        cancel = self.button("cancel", "", tr("Cancel"), "mIconClose", incident.background.cancel_shown, wide=False)
        self._progress_row = self._add_hidden(self.progress, cancel)

        kept = self.progress.sizePolicy()
        kept.setRetainSizeWhenHidden(True)  # or the page would change its height with each task
        self.progress.setSizePolicy(kept)
        cancel.setMaximumHeight(self.progress.sizeHint().height())

        canvas.mapToolSet.connect(self._advise)
        incident.background.changed.connect(self._show_progress)
        incident.background.said.connect(self._notice)
        incident.restarted.connect(self._clear)
        QgsProject.instance().cleared.connect(self._forget)
        self.follow(self, self._show_outdated)
        self.follow(self, self._show_refusal)
        self.follow(self, self._show_closing)
        incident.setup_changed.connect(self._show_refusal)
        self._selected = incident.state.selected
        self.follow(self, self._drop_errors_of_another_plan)

    def _add_hidden(self, *widgets: QWidget) -> tuple[QWidget, ...]:
        self.add_row(*widgets)
        _set_visible(widgets, False)
        return widgets

    def _advise(self) -> None:
        tool = self._canvas.mapTool()
        self._advice.setText(tool.advice if isinstance(tool, ShapeTool) else "")
        self._advice.setVisible(isinstance(tool, ShapeTool))

    def _show_outdated(self) -> None:
        _set_visible(self._outdated, self.incident.state.is_map_outdated and not self._map_maker.is_under_way())

    def _show_closing(self) -> None:
        closing = self.incident.state.record.closing
        self._closed.setText("" if closing is None else closing.describe())
        _set_visible(self._closed_row, closing is not None)

    def _reopen(self) -> None:
        self.incident.change(written=self.incident.state.record.reopened().to_json())

    def _show_refusal(self) -> None:
        """Say on every page why the team cannot fly, for as long as that holds."""
        setup = self.incident.setup
        refusal = self.incident.wind_refusal or ("" if setup is None else setup.why_grounded)
        self._grounded.setText(refusal and tr("No sortie is planned. {}").format(refusal))
        self._grounded.setVisible(bool(refusal))

    def _drop_errors_of_another_plan(self) -> None:
        if self._selected != self.incident.state.selected:
            self._selected = self.incident.state.selected
            self._errors.clear()
            self._show_notices()

    def _show_progress(self) -> None:
        shown = self.incident.background.shown()
        _set_visible(self._progress_row, shown is not None)
        self._show_outdated()
        if shown is not None:
            self.progress.setFormat(f"{shown[0]}…")
            self.progress.setValue(shown[1])

    def _notice(self, text: str, is_error: bool) -> None:
        """Show a message that is new. Errors come first, and of each kind the newest."""
        plain = worth_saying(text, self._said)
        if plain is not None and plain not in self.notices.toPlainText():
            (self._errors if is_error else self._warnings).insert(0, text)
            self._show_notices()

    def _show_notices(self) -> None:
        lines = [*map(tr("Error: {}").format, self._errors), *map(tr("Warning: {}").format, self._warnings)]
        _set_visible(self._notice_row, bool(lines))
        self.notices.setStyleSheet(_OF_AN_ERROR if self._errors else "")
        self.notices.setPlainText("\n".join(lines))
        self._fit_notices()

    def _fit_notices(self) -> None:
        metrics = self.fontMetrics()
        width = self.width() - _BESIDE_NOTICES_PX
        text = self.notices.toPlainText()
        text_px = metrics.boundingRect(0, 0, width, 0, Qt.TextFlag.TextWordWrap, text).height()
        most_lines = _MOST_LINES_OF_ERRORS if self._errors else _MOST_LINES
        self.notices.setFixedHeight(min(text_px, most_lines * metrics.lineSpacing()) + metrics.lineSpacing())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_notices()

    def _forget(self) -> None:
        self._said.clear()

    def _clear(self) -> None:
        self._errors.clear()
        self._warnings.clear()
        self._show_notices()


def _set_visible(widgets: tuple[QWidget, ...], is_visible: bool) -> None:
    for widget in widgets:
        widget.setVisible(is_visible)
