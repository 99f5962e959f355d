"""The panel is the dock's contents: a page for each step, and below them what is going on."""

from __future__ import annotations

from functools import partial

from qgis.core import (
    QgsApplication,
    QgsProject,
)
from qgis.gui import QgisInterface, QgsMapTool, QgsScrollArea
from qgis.PyQt.QtGui import QHideEvent, QResizeEvent
from qgis.PyQt.QtWidgets import QFrame, QMenu, QTabWidget, QToolButton, QVBoxLayout, QWidget

from ..core import Scenario
from ..processing_provider.resources import tr
from . import dialogs
from .background import Background
from .canvas.launch_sites import LaunchLayers, SiteTool
from .canvas.map_tools import put_away
from .canvas.view import FirstView
from .exchange import Exchange
from .incident import Incident
from .map_maker import MapMaker
from .results import Results
from .sorties import Sorties
from .state import CASE_PAGE, FLY_PAGE, PLAN_PAGE, RESULTS_PAGE
from .steps.case_page import CasePage
from .steps.fly_page import FlyPage
from .steps.form import Form
from .steps.plan_page import PlanPage
from .steps.results_page import ResultsPage
from .steps.status import Status
from .steps.team_page import TeamPage
from .steps.widgets import add_menu


class _StillScroll(QgsScrollArea):
    """A page that is scrolled to its end stays where it is when the messages below it go, and leave more room."""

    def __init__(self, page: Form) -> None:
        super().__init__(widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
        self.setWidget(page)
        self.setVerticalOnly(True)
        self.verticalScrollBar().valueChanged.connect(self._drop_padding_at_the_top)

    def resizeEvent(self, event: QResizeEvent) -> None:
        page, scrolled = self.widget(), self.verticalScrollBar().value()
        if scrolled and (missing := scrolled + event.size().height() - page.height()) > 0:
            page.setContentsMargins(0, 0, 0, page.contentsMargins().bottom() + missing)
            page.layout().activate()
        super().resizeEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        self._drop_padding_at_the_top(0)
        super().hideEvent(event)

    def _drop_padding_at_the_top(self, scrolled: int) -> None:
        if not scrolled:
            self.widget().setContentsMargins(0, 0, 0, 0)


class Panel(QWidget):
    def __init__(self, iface: QgisInterface, background: Background) -> None:
        super().__init__()
        self._iface = iface
        canvas = iface.mapCanvas()
        self.incident = incident = Incident(background)
        self.map_maker = MapMaker(incident)
        self.results = Results(incident)
        self.sorties = Sorties(incident)
        exchange = Exchange(incident, self.map_maker, self.sorties, self.results)
        plan = PlanPage(incident, self.sorties, iface)
        self.drawing, self.leaderboard = plan.drawing, plan.leaderboard
        self.fly = FlyPage(incident, self.map_maker, self.sorties, iface)
        self._view = FirstView(iface)
        self._launches = LaunchLayers(incident, self._view.widen_to)

        self.pages = QTabWidget(objectName="pages", documentMode=True, usesScrollButtons=False)
        self._add_page(tr("1 Case"), CasePage(incident, self.map_maker, exchange, canvas))
        self._add_page(tr("2 Team"), TeamPage(incident, self.map_maker, canvas))
        self._add_page(tr("3 Plan"), plan)
        self._add_page(tr("4 Fly"), self.fly)
        self._add_page(tr("5 Results"), ResultsPage(incident, self.results, exchange, canvas))
        self.pages.setCornerWidget(self._toolbox_button())
        self.pages.currentChanged.connect(self._turn_to)
        self.status = Status(incident, self.map_maker, canvas)
        whole = QVBoxLayout(self)
        whole.setContentsMargins(0, 0, 0, 0)
        whole.setSpacing(2)
        whole.addWidget(self.pages, 1)
        whole.addWidget(self.status)

        self.map_maker.moved.connect(self._show_new_map)
        incident.state_changed.connect(self._follow_the_state)
        QgsProject.instance().cleared.connect(self._forget_the_view)
        incident.restore()

    def close_down(self) -> None:
        """Take everything off the canvas. The layers are the user's, and stay."""
        self.leaderboard.playback.stop()
        self.incident.close()
        self.sorties.stop()
        self._put_tools_away()
        self.drawing.tool.remove()
        for tool in self.findChildren(SiteTool):
            tool.pins.remove()
        self.leaderboard.display.remove()

    def _add_page(self, title: str, page: Form) -> None:
        page.grid.setContentsMargins(5, 5, 5, 2)
        self.pages.addTab(_StillScroll(page), title)

    def _toolbox_button(self) -> QToolButton:
        tip = tr("This step's dialogs, with all options. They start with the dock's values.")
        button = QToolButton(objectName="toolbox", toolTip=tip, autoRaise=True)
        button.setIcon(QgsApplication.getThemeIcon("/processingAlgorithm.svg"))
        add_menu(button, self._list_dialogs, QToolButton.ToolButtonPopupMode.InstantPopup)
        return button

    def _list_dialogs(self, menu: QMenu) -> None:
        for algorithm in dialogs.algorithms_of(self.incident.state.page):
            menu.addAction(algorithm.icon(), f"{algorithm.displayName()}…", partial(self._open_dialog, algorithm.id()))

    def _open_dialog(self, algorithm_id: str) -> None:
        self.incident.background.do_now(lambda: dialogs.open_dialog(self.incident, algorithm_id))

    def _turn_to(self, page: int) -> None:
        self._put_tools_away()
        if self._iface.actionVertexToolActiveLayer().isChecked():
            self._iface.actionPan().trigger()  # which takes its crosses off the places where lines cross
        self.incident.change(page=page)

    def _put_tools_away(self) -> None:
        for tool in self.findChildren(QgsMapTool):
            put_away(tool)

    def _forget_the_view(self) -> None:
        self._view.forget()

    def _follow_the_state(self) -> None:
        state = self.incident.state
        needing_a_map = (PLAN_PAGE, FLY_PAGE, RESULTS_PAGE)
        self.pages.blockSignals(True)
        for page in needing_a_map:
            self.pages.setTabEnabled(page, bool(state.map))
        self.pages.setCurrentIndex(CASE_PAGE if state.page in needing_a_map and not state.map else state.page)
        self.pages.blockSignals(False)

    def _show_new_map(self, scenario: Scenario, was_opened: bool) -> None:
        """Bring a new map into view. One that was built stays on its page, where a direction and clues come next."""
        self._view.go_to(scenario)
        self.incident.change(page=PLAN_PAGE if was_opened else self.pages.currentIndex())
