"""The leaderboard, its chart, the height profile, and what can be done with a plan."""

from __future__ import annotations

from html import escape
from typing import Any

from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QTabWidget, QTreeWidgetItem

from ...processing_provider.resources import tr
from ..canvas.display import Display, Playback
from ..entries import Entry, plain_lines
from ..incident import Incident, records_of, snapshot
from ..state import PLAN_PAGE
from .charts import OWN_COLOUR, SELECTED_COLOUR, Chart, Curve, HeightProfile
from .drawing import new_attempt
from .form import Form
from .widgets import decimal, label, percent, swatch, table

_KEY = Qt.ItemDataRole.UserRole


class Leaderboard(Form):
    def __init__(self, incident: Incident, iface: QgisInterface) -> None:
        super().__init__(incident)
        self._iface = iface
        self.display = Display(incident, iface.mapCanvas())
        self.playback = Playback(iface)
        self.board = table("board", [tr("Plan"), tr("POS"), tr("Discounted"), tr("km")])
        self.board.headerItem().setToolTip(1, tr("Chance of finding (POS)"))
        self.board.headerItem().setToolTip(2, tr("The chance of finding, with early finds counted more"))
        self.board.itemSelectionChanged.connect(self._choose)
        self.chart = Chart()
        self.profile = HeightProfile(incident)
        self._charts = QTabWidget(objectName="charts", documentMode=True)
        self._charts.addTab(self.chart, tr("POS over time"))
        self._charts.addTab(self.profile, tr("Height profile"))
        self.add_row(self.board, stretch=5)
        self.add_row(self._charts, stretch=4)
        self._radio = label(name="radio")
        self._radio.setToolTip(tr("The share of the chosen plan's length, by line of sight over the elevation alone"))
        self.add_row(self._radio)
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
            tr("Unsearched"),
            tr("Show the probability that the chosen plan leaves"),
            "mIconRaster",
            lambda: incident.change(unsearched=self._unsearched.isChecked()),
        )
        self._play = self.button(
            "play",
            tr("Play"),
            tr("Play the chosen plan in the Temporal Controller"),
            "temporal_navigation/forward",
            self._toggle_playback,
        )
        self._unsearched.setCheckable(True)
        self._play.setCheckable(True)
        self.add_row(self._finish, self._copy)
        self.add_row(self._unsearched, self._play)
        self._played: Entry | None = None
        incident.entries_changed.connect(self._fill)
        incident.state_changed.connect(self._fill)

    def _choose(self) -> None:
        for item in self.board.selectedItems():
            self.incident.choose(item.data(0, _KEY))

    def _fill(self) -> None:
        state, setup = self.incident.state, self.incident.setup
        scores = {key: entry.score for key, entry in self.incident.entries.items() if entry.score is not None}
        scrolled = self.board.verticalScrollBar().value()
        self.board.blockSignals(True)
        self.board.clear()
        curves = []
        if setup is not None:
            length_km = setup.mission.drones * state.sorties * setup.mission.budget_m / 1000
            item = self._add_row(
                "", tr("Upper bound"), percent(setup.bound["probability"].iloc[-1]), "", decimal(length_km)
            )
            item.setFlags(Qt.ItemFlag.ItemIsEnabled)
            tip = tr("No plan can find more. It ignores the way there, and who stayed hidden from earlier passes.")
            item.setToolTip(0, tip)
            curves.append(Curve(setup.bound, dashed=True, name=tr("Upper bound")))
        for rank, (key, score) in enumerate(sorted(scores.items(), key=lambda item: -item[1].probability), start=1):
            entry, is_own = self.incident.entries[key], key in state.attempts
            colour = OWN_COLOUR if key == state.paths else SELECTED_COLOUR if key == state.selected else ""
            name = f"{rank}. ⚠ {entry.name}" if entry.warnings else f"{rank}. {entry.name}"
            item = self._add_row(
                key,
                name,
                percent(score.probability),
                percent(score.discounted_probability),
                decimal(score.length_km),
                colour=colour,
                bold=is_own,
            )
            item.setToolTip(0, "".join(f"<p>{escape(text)}</p>" for text in entry.warnings or [entry.name]))
            curves.append(Curve(score.timeline, colour, name=entry.name))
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
            self._played is not self.incident.entries.get(state.selected) or state.page != PLAN_PAGE
        ):
            self._stop_playback()

    def _show_radio(self) -> None:
        entry = self.incident.entries.get(self.incident.state.selected)
        share = None if entry is None else entry.radio_hidden_share
        self._radio.setVisible(bool(share))
        if share:
            self._radio.setText(
                tr("Radio link hidden by terrain: {}% (violet on the map)").format(decimal(100 * share))
            )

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
        entry, setup = self.incident.chosen()
        new_attempt(self._iface, self.incident, tr("{} (copy)").format(entry.name), plain_lines(entry.records, setup))

    def _use_what_is_left(self) -> None:
        layer, setup = self.incident.layer("paths"), self.incident.setup
        if layer is None or setup is None:
            return
        self._iface.actionPan().trigger()
        name = tr("{} + optimised").format(layer.name())

        def take(results: dict[str, Any]) -> None:
            self.attempt(
                lambda: new_attempt(self._iface, self.incident, name, plain_lines(records_of(results["OUTPUT"]), setup))
            )

        parameters = self.incident.planning_parameters("optimised") | {"AFTER": snapshot(layer, "MultiLineString")}
        self.incident.background.run("setup/finish", "planpaths", parameters, take, tr("Planning after your lines"))

    def _toggle_playback(self) -> None:
        if self._played is None:
            self._played, _ = self.incident.chosen()
            self.display.set_hidden(True)
            self.playback.start(self._played)
        else:
            self._stop_playback()

    def _stop_playback(self) -> None:
        self._played = None
        self._play.setChecked(False)
        self.playback.stop()
        self.display.set_hidden(False)
