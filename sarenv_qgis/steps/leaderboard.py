"""This part of the page Plan has the leaderboard, its charts, and what can be done with a plan."""

from __future__ import annotations

from functools import partial
from html import escape

import geopandas as gpd
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QTreeWidgetItem

from ...core.jobs.live_plans import ScoredPlan, use_what_is_left
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import from_frame
from ...processing_provider.wording import decimal, percent
from ..canvas.display import Display, Playback
from ..incident import Incident
from ..sorties import Sorties
from ..state import PLAN_PAGE
from .broken_rules import warnings_of
from .charts import OWN_COLOUR, SELECTED_COLOUR, Chart, Curve, HeightProfile
from .drawing import new_attempt
from .form import Form
from .widgets import Note, swatch, table

_KEY = Qt.ItemDataRole.UserRole
_DISCOUNTED = 2


class Leaderboard(Form):
    def __init__(self, incident: Incident, sorties: Sorties, iface: QgisInterface) -> None:
        super().__init__(incident)
        self._iface = iface
        self.display = Display(incident, sorties, iface.mapCanvas())
        self.playback = Playback(iface)
        self.board = table("board", [tr("Plan"), tr("POS"), tr("Discounted"), tr("km")])
        self.board.headerItem().setToolTip(1, tr("Chance of finding (POS)"))
        self.board.headerItem().setToolTip(_DISCOUNTED, tr("The chance of finding, with early finds counted more"))
        self.board.itemSelectionChanged.connect(self._choose)
        self.chart = Chart()
        self.profile = HeightProfile(incident)
        self.charts = Form(incident)
        self.charts.add_row(self.chart, stretch=1)
        self.charts.add_row(self.profile, stretch=1)
        tip = tr("The share of the length that terrain hides, and the POS if each sortie ends where it loses its link")
        self._radio = Note("radio", lines=2, tip=tip)
        self.charts.add_row(self._radio)
        self._finish = self.button(
            "finish",
            tr("Use what is left"),
            tr("The optimised planner goes on from the ends of your lines, in a new layer"),
            "mActionFilter2",
            self._use_what_is_left,
        )
        self._copy = self.button(
            "copy",
            tr("Copy to edit"),
            tr("Copy the chosen plan into a new layer of your own"),
            "mActionEditCopy",
            self._copy_plan,
        )
        self._unsearched = self.button(
            "unsearched",
            "",
            tr("Unsearched: show the probability that the chosen plan leaves"),
            "mIconRaster",
            lambda: incident.change(unsearched=self._unsearched.isChecked()),
            wide=False,
        )
        self._play = self.button(
            "play",
            "",
            tr("Play the chosen plan in the Temporal Controller"),
            "temporal_navigation/forward",
            self._toggle_playback,
            wide=False,
        )
        self._unsearched.setCheckable(True)
        self._play.setCheckable(True)
        self.add_row(self._finish, self._copy, self._unsearched, self._play)
        self.add_row(self.board, stretch=1)
        self._played: ScoredPlan | None = None
        incident.plans_changed.connect(self._fill)
        incident.state_changed.connect(self._fill)

    def _choose(self) -> None:
        for item in self.board.selectedItems():
            self.incident.choose(item.data(0, _KEY))

    def _fill(self) -> None:
        state, setup = self.incident.state, self.incident.setup
        scores = {key: scored.score for key, scored in self.incident.plans.items() if scored.score is not None}
        scrolled = self.board.verticalScrollBar().value()
        self.board.blockSignals(True)
        self.board.clear()
        curves = []
        self.board.headerItem().setText(1, tr("Drones' POS") if state.assignments else tr("POS"))
        self.board.setColumnHidden(_DISCOUNTED, not self.incident.compares)
        if setup is not None and (bound := self.incident.bound) is not None:
            item = self._add_row(
                "", tr("Upper bound"), percent(bound["probability"].iloc[-1]), "", decimal(setup.range_km)
            )
            item.setFlags(Qt.ItemFlag.ItemIsEnabled)
            tip = tr("No plan can find more. It ignores the way there, and who stayed hidden from earlier passes.")
            item.setToolTip(0, tip)
            curves.append(Curve(bound, dashed=True, name=tr("Upper bound")))
        for rank, (key, score) in enumerate(sorted(scores.items(), key=lambda item: -item[1].probability), start=1):
            scored, is_own = self.incident.plans[key], key in state.attempts
            colour = OWN_COLOUR if key == state.paths else SELECTED_COLOUR if key == state.selected else ""
            warnings = warnings_of(scored)
            name = f"{rank}. ⚠ {scored.name}" if warnings else f"{rank}. {scored.name}"
            item = self._add_row(
                key,
                name,
                percent(score.probability),
                percent(score.discounted_probability),
                decimal(score.length_km),
                colour=colour,
                bold=is_own,
            )
            item.setToolTip(0, "".join(f"<p>{escape(text)}</p>" for text in warnings or [scored.name]))
            curves.append(Curve(score.timeline, colour, name=scored.name))
            if key == state.selected:
                self.board.setCurrentItem(item)
        self.board.blockSignals(False)
        self.board.doItemsLayout()
        self.board.verticalScrollBar().setValue(scrolled)
        self.board.scrollToItem(self.board.currentItem())
        self.chart.show_curves(curves)
        self._show_radio()

        self._finish.setEnabled(state.paths in scores)
        self._unsearched.setChecked(state.unsearched)
        for button in (self._copy, self._play):
            button.setEnabled(state.selected in scores)
        if self._played is not None and (
            self._played is not self.incident.plans.get(state.selected) or state.page != PLAN_PAGE
        ):
            self._stop_playback()

    def _show_radio(self) -> None:
        scored = self.incident.plans.get(self.incident.state.selected)
        share = 0.0 if scored is None else scored.hidden_share
        text = ""
        if scored is not None and share:
            text = tr("Out of sight (violet): {}%.").format(decimal(100 * share, 0))
            if scored.probability_with_link is not None:
                text += " " + tr("POS until then: {}").format(percent(scored.probability_with_link))
        self._radio.setText(text)

    def _add_row(self, key: str, *cells: str, colour: str = "", bold: bool = False) -> QTreeWidgetItem:
        item = QTreeWidgetItem(self.board, cells)
        font = self.board.font()
        item.setData(0, _KEY, key)
        item.setIcon(0, swatch(colour or "transparent", 10))
        font.setBold(bold)
        font.setItalic(not key)
        for column in range(len(cells)):
            item.setFont(column, font)
            item.setTextAlignment(
                column,
                Qt.AlignmentFlag.AlignVCenter | (Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft),
            )
        return item

    def _copy_plan(self) -> None:
        scored = self.incident.chosen()
        self._add_attempt(tr("{} (copy)").format(scored.name), scored.lines())

    def _add_attempt(self, name: str, lines: gpd.GeoDataFrame) -> None:
        new_attempt(self._iface, self.incident, name, from_frame(lines, "LineString"))

    def _use_what_is_left(self) -> None:
        drawn = self.incident.chosen(self.incident.state.paths)
        self._iface.actionPan().trigger()
        work, then = (
            partial(use_what_is_left, drawn),
            partial(self._add_attempt, tr("{} + optimised").format(drawn.name)),
        )
        self.incident.background.compute("setup/finish", work, then, tr("Planning after your lines"))

    def _toggle_playback(self) -> None:
        if self._played is None:
            self._played = self.incident.chosen()
            self.display.set_hidden(True)
            self.playback.start(self._played)
        else:
            self._stop_playback()

    def _stop_playback(self) -> None:
        self._played = None
        self._play.setChecked(False)
        self.playback.stop()
        self.display.set_hidden(False)
