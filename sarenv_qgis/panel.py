"""The dock's contents: the four steps, and below them what is going on."""

from __future__ import annotations

import re
from collections.abc import Callable

from qgis.core import QgsApplication
from qgis.gui import QgisInterface, QgsMapTool, QgsScrollArea
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QFrame, QHBoxLayout, QPlainTextEdit, QProgressBar, QToolButton, QVBoxLayout, QWidget

from ..core.flight.flight_notes import LEVEL_GROUND
from ..processing_provider.resources import tr
from .background import Background
from .canvas.tools import put_away
from .search import Search
from .steps.team_page import MissionBox
from .steps.drawing import PathsBox
from .steps.leaderboard import ResultsBox
from .steps.case_page import ScenarioBox


class Panel(QWidget):
    def __init__(self, iface: QgisInterface, background: Background) -> None:
        super().__init__()
        self._canvas, self.search = iface.mapCanvas(), Search(background)
        self.scenario, self.mission = ScenarioBox(self.search, self._canvas), MissionBox(self.search, self._canvas)
        self.paths, self.results = PathsBox(self.search, iface), ResultsBox(self.search, iface)
        self.paths.tool.activated.connect(self._make_room)
        self.scenario.opened.connect(self._make_room)

        steps = QVBoxLayout(inner := QWidget())
        steps.setContentsMargins(3, 3, 3, 0)
        steps.setSpacing(2)
        for box in (self.scenario, self.mission, self.paths, self.results):
            steps.addWidget(box, 100 * (box is self.results))
        steps.addStretch(1)
        scroll = QgsScrollArea(widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
        scroll.setWidget(inner)
        scroll.setVerticalOnly(True)

        self.notices = QPlainTextEdit(
            objectName="notices", readOnly=True, maximumHeight=4 * self.fontMetrics().height()
        )
        self.progress = QProgressBar(objectName="progress", alignment=Qt.AlignmentFlag.AlignCenter)
        self._notice_row = _closable(self.notices, "dismiss", tr("Dismiss"), self._clear_notices)
        self._progress_row = _closable(self.progress, "cancel", tr("Cancel"), background.cancel_shown)
        whole = QVBoxLayout(self)
        whole.setContentsMargins(0, 0, 0, 0)
        whole.setSpacing(2)
        for widget in (scroll, self._notice_row, self._progress_row):
            whole.addWidget(widget, widget is scroll)

        background.changed.connect(self._show_progress)
        background.said.connect(self._notice)
        self.search.restarted.connect(self._clear_notices)
        self.search.state_changed.connect(self._enable)
        self.search.restore()
        if self.search.state.map:
            self._make_room()

    def close_down(self) -> None:
        """Take everything off the canvas. The layers are the user's, and stay."""
        self.results.playback.stop()
        self.search.close()
        for tool in self.findChildren(QgsMapTool):
            put_away(tool)
        self.paths.tool.remove()
        self.results.display.marks.remove()
        self.results.display.launch.remove()
        self.results.display.conflicts.remove()

    def _make_room(self) -> None:
        self.scenario.setCollapsed(True)
        self.mission.setCollapsed(self.mission.isCollapsed() or self.height() < 45 * self.fontMetrics().height())

    def _enable(self) -> None:
        for box in (self.paths, self.results):
            box.setEnabled(bool(self.search.state.map))
        self.results.setVisible(bool(self.search.state.map))

    def _show_progress(self) -> None:
        shown = self.search.background.shown()
        self._progress_row.setVisible(shown is not None)
        if shown is not None:
            self.progress.setFormat(f"{shown[0]}…")
            self.progress.setValue(int(shown[1]))

    def _notice(self, text: str, is_error: bool) -> None:
        """The newest error comes first. That the ground is level is said beside the figures."""
        if text == LEVEL_GROUND:
            return
        text = re.sub(r" \[[A-Z_]+\]:", ":", text)  # the toolbox's key for a parameter
        line, old = (tr("Error: {}") if is_error else tr("Warning: {}")).format(text), self.notices.toPlainText()
        if text.removeprefix("When the map was built: ") not in old:
            self.notices.setPlainText(f"{line}\n{old}".strip() if is_error else f"{old}\n{line}".strip())
        self._notice_row.show()

    def _clear_notices(self) -> None:
        self.notices.clear()
        self._notice_row.hide()


def _closable(widget: QWidget, name: str, tip: str, close: Callable[[], None]) -> QWidget:
    row = QHBoxLayout(holder := QWidget(visible=False))
    button = QToolButton(
        objectName=name, toolTip=tip, autoRaise=True, icon=QgsApplication.getThemeIcon("/mIconClose.svg")
    )
    button.clicked.connect(lambda: close())
    row.setContentsMargins(3, 0, 3, 2)
    row.addWidget(widget)
    row.addWidget(button, alignment=Qt.AlignmentFlag.AlignTop)
    return holder
