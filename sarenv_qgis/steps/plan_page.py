"""The page Plan says the chosen plan's POS, and shows one side of it at a time."""

from __future__ import annotations

from qgis.gui import QgisInterface

from ...processing_provider.resources import tr
from ..incident import Incident
from ..sorties import Sorties
from .broken_rules import BrokenRules
from .drawing import Drawing
from .form import Form
from .headline import Headline
from .leaderboard import Leaderboard


class PlanPage(Form):
    def __init__(self, incident: Incident, sorties: Sorties, iface: QgisInterface) -> None:
        super().__init__(incident)
        self.drawing = Drawing(incident, iface)
        self.leaderboard = Leaderboard(incident, sorties, iface)
        self.add_row(Headline(incident, sorties, self.drawing.tool))
        tip = tr("Run all planners once, and show the upper bound and the discounted score")
        compare = self.button("compare", tr("Compare"), tip, "mActionOpenTable", self._compare)
        self.add_row(self.drawing.draw_button, compare)

        self._plans = Form(incident)
        self._plans.add_row(self.drawing)
        self._plans.add_row(self.leaderboard, stretch=1)
        self._rules = BrokenRules(incident, iface.mapCanvas())
        parts = {tr("Leaderboard"): self._plans, tr("Charts"): self.leaderboard.charts, tr("Rules"): self._rules}
        self._tabs = self.add_tabs("plan_tabs", parts)
        self._rules.counted.connect(self._count_violations)
        self.drawing.tool.activated.connect(self._turn_to_the_leaderboard)

    def _compare(self) -> None:
        self.incident.compare()
        self._turn_to_the_leaderboard()

    def _turn_to_the_leaderboard(self) -> None:
        self._tabs.setCurrentWidget(self._plans)

    def _count_violations(self, count: int) -> None:
        self._tabs.setTabText(
            self._tabs.indexOf(self._rules), tr("⚠ Rules: {}").format(count) if count else tr("Rules")
        )
