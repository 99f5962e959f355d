"""This part of the page Plan lists the rules that the chosen plan breaks. A click on one shows its place."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import pyqtSignal

from ...core import Violation
from ...core.jobs.live_plans import ScoredPlan, describe_pairs, place_of
from ...processing_provider.resources import tr
from ..canvas.view import show_place
from ..incident import Incident
from .form import Form
from .widgets import label, sentence_list


class BrokenRules(Form):
    """`counted` gives the number of violations whenever the list is filled."""

    counted = pyqtSignal(int)

    def __init__(self, incident: Incident, canvas: QgsMapCanvas) -> None:
        super().__init__(incident)
        self._canvas = canvas
        self._violations: Sequence[Violation] = ()
        self._verdict = label(name="rules_verdict")
        self.add_row(self._verdict)
        self._list = sentence_list("violations")
        self._list.clicked.connect(lambda index: self.do_now(lambda: self._show(index.row())))
        self.add_row(self._list, stretch=1)
        incident.plans_changed.connect(self._fill)
        incident.state_changed.connect(self._fill)

    def _fill(self) -> None:
        state = self.incident.state
        scored = self.incident.plans.get(state.selected)
        violations = [] if scored is None else scored.violations(state.export.action_on_lost_link(state.team))
        if violations:
            self._verdict.setText(tr("Click one to see its place."))
        else:
            self._verdict.setText(tr("No plan is ready.") if scored is None else tr("The plan breaks no rule."))
        if violations != self._violations:
            self._violations = violations
            self._list.clear()
            self._list.addItems([each.message for each in violations])
            self.counted.emit(len(violations))

    def _show(self, row: int) -> None:
        plan = self.incident.chosen().plan
        show_place(self._canvas, place_of(self._violations[row], plan), plan.crs)


def warnings_of(scored: ScoredPlan) -> list[str]:
    """Return a few words on each thing that the user should know of a plan, the gravest first."""
    warnings = [tr("out of date")] if scored.is_out_of_date else []
    if (conflicts := scored.conflicts) is not None:
        pairs = describe_pairs(conflicts)
        warnings.append(tr("Drones {} could collide where the map is marked pink").format(pairs))
    return [*warnings, *scored.summaries, *scored.notes]
