"""This part of the page Fly lists the sorties and the assignments, takes their states, and plans what is left."""

from __future__ import annotations

from functools import partial

import shapely
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtWidgets import QInputDialog, QMenu, QTreeWidgetItem

from ...core.jobs.live_sorties import Entry
from ...core.jobs.tasking import Task
from ...core.values.clock_times import clock_text
from ...core.values.parameters.sorties import AREA_PATTERNS
from ...core.values.sortie_states import ABORTED, ASSIGNMENT, BEGUN, FLOWN, OVER, SORTIE, TASKED, UNDER_WAY
from ...processing_provider.resources import tr
from ...processing_provider.wording import decimal, drone_title, percent, whole_percent
from ..canvas.map_tools import PolygonTool
from ..canvas.view import show_place
from ..incident import Incident, planner_title
from ..sorties import Sorties, task_of
from .form import Form
from .widgets import Note, as_typed, swatch, table


class SortieList(Form):
    def __init__(self, incident: Incident, sorties: Sorties, canvas: QgsMapCanvas) -> None:
        super().__init__(incident)
        self._sorties = sorties
        self._canvas = canvas
        self._tasks: list[Task] = []
        self._table = table("sortie_list", [tr("Who"), tr("No."), tr("Time"), tr("State")])
        self._table.itemSelectionChanged.connect(self._choose)
        self._table.itemDoubleClicked.connect(self._go_to_chosen)
        self._table.setToolTip(tr("A click shows it on the map, and a double click zooms to it"))
        self._add_replanning()
        self._add_states()  # above the list, whose height changes with the messages below
        self.add_row(self._table, stretch=1)
        self._about = Note("about_sortie", lines=2)
        self.add_row(self._about)
        sorties.changed.connect(self._fill)
        self._fill()

    def _add_states(self) -> None:
        """Add the buttons for the chosen row, of which two are a sortie's and two an assignment's."""
        mark = self._sorties.mark
        tip = tr("It has taken off, or the team has set out")
        self._under_way = self.button("under_way", tr("Under way"), tip, "mActionStart", partial(mark, UNDER_WAY))
        tip = tr("It was flown to its end. It counts as planned until you add its log.")
        self._flown = self.button("flown", tr("Flown"), tip, "mIconSuccess", partial(mark, FLOWN))
        self._aborted = self.button("aborted", tr("Aborted…"), tr("It was broken off"), "mTaskCancel", self._abort)
        tip = tr("The team is back, and reports its POD. A track on the page Results counts in its place.")
        self._report = self.button("report_pod", tr("POD…"), tip, "mIconSuccess", self._ask_for_pod)
        tool = PolygonTool(self._canvas, self.incident, self._sorties.redraw)
        tip = tr("Draw another area for this team")
        self._redraw = self.tool_button("redraw", tr("Redraw"), tip, "mActionCapturePolygon", tool)
        tip = tr("Take the state back: it has not begun")
        self._undo = self.button("undo_state", "", tip, "mActionUndo", partial(mark, TASKED), wide=False)
        self.add_row(self._under_way, self._flown, self._aborted, self._report, self._redraw, self._undo)

    def _add_replanning(self) -> None:
        self._pattern = AREA_PATTERNS[0]
        self._area_tool = PolygonTool(self._canvas, self.incident, self._search_area)
        self._area_tool.setParent(self)
        tip = tr("Choose a pattern, and draw the area. The next drone that is ready flies it.")
        area = self.menu_button(
            "search_area", tr("Search this area"), tip, "mActionCapturePolygon", self._list_patterns
        )
        tip = tr("Tick a drone that flies no more")
        failed = self.menu_button("failed", tr("Failed"), tip, "mIconWarning", self._list_drones)
        tip = tr("Suggest areas anew for the teams on the ground that are not tasked")
        self._assign = self.button("assign", tr("Assign"), tip, "mIconPolygonLayer", self._sorties.assign_anew)
        tip = tr("After an abort, a failed drone, a clue or a change of wind. What is under way or done is kept.")
        self._replan = self.main_button(
            "replan", tr("Plan what is left"), tip, "mActionRefresh", self._sorties.plan_what_is_left
        )
        self.enable_if(self._replan, lambda: bool(self.incident.state.in_force))
        self.add_row(self._replan)
        self.add_row(area, failed, self._assign)
        self.enable_if(self._assign, self._has_teams)

    def _has_teams(self) -> bool:
        team = self.incident.state.team
        return any(map(team.gets_an_area, range(team.count)))

    def _list_patterns(self, menu: QMenu) -> None:
        for pattern in AREA_PATTERNS:
            menu.addAction(planner_title(pattern), partial(self._draw_area, pattern))

    def _draw_area(self, pattern: str) -> None:
        self._pattern = pattern
        self._canvas.setMapTool(self._area_tool)
        self._canvas.setFocus()

    def _search_area(self, polygon: shapely.Polygon) -> None:
        self._sorties.plan_what_is_left((polygon, self._pattern))

    def _list_drones(self, menu: QMenu) -> None:
        state = self.incident.state
        for index, name in enumerate(state.team.names):
            if not state.team.is_on_foot(index):
                action = menu.addAction(as_typed(drone_title(name)))
                action.setCheckable(True)
                action.setChecked(name in state.failed)
                action.toggled.connect(partial(self._sorties.set_failed, name))

    def _abort(self) -> None:
        question = tr("How much of its route was flown, in %? Its log will count in place of this.")
        if (share := self._ask_for_share(question, 100)) is not None:
            self._sorties.mark(ABORTED, share)

    def _ask_for_pod(self) -> None:
        if (pod := self._ask_for_share(tr("The POD that the team reports for its area, in %"), 99)) is not None:
            self._sorties.report(pod)

    def _ask_for_share(self, question: str, most_percent: int) -> float | None:
        title = "" if self._sorties.entry is None else self._sorties.entry.title
        number, is_given = QInputDialog.getInt(self, title, question, 0, 0, most_percent, 5)
        return number / 100 if is_given else None

    def _choose(self) -> None:
        for item in self._table.selectedItems():
            self._sorties.choose(self._tasks[self._table.indexOfTopLevelItem(item)])

    def _go_to_chosen(self) -> None:
        if (entry := self._sorties.entry) is not None and (overview := self._sorties.overview) is not None:
            show_place(self._canvas, entry.geometry, overview.listed.crs)

    def _fill(self) -> None:
        overview, chosen = self._sorties.overview, self._sorties.entry
        entries = () if overview is None else overview.listed.entries
        self._table.blockSignals(True)
        if (tasks := list(map(task_of, entries))) != self._tasks:
            self._tasks = tasks
            self._table.clear()
            self._table.addTopLevelItems([QTreeWidgetItem() for _ in tasks])
        for row, entry in enumerate(entries):
            item = self._table.topLevelItem(row)
            cells = [drone_title(entry.drone), str(entry.sortie), _times(entry), tr(entry.describe_state())]
            for column, text in enumerate(cells):
                item.setText(column, text)
            item.setIcon(0, swatch(entry.colour, 10))
            if entry is chosen:
                self._table.setCurrentItem(item)
        self._table.blockSignals(False)
        self._about.setText("" if chosen is None else self._describe(chosen))
        self._offer_states(chosen)

    def _offer_states(self, chosen: Entry | None) -> None:
        is_sortie = chosen is None or chosen.kind == SORTIE
        is_open = chosen is not None and not chosen.files
        for button in (self._flown, self._aborted):
            button.setVisible(is_sortie)
            button.setEnabled(chosen is not None)
        for button in (self._report, self._redraw):
            button.setVisible(not is_sortie)
        self._report.setEnabled(is_open)
        self._redraw.setEnabled(chosen is not None and chosen.state not in OVER)
        self._under_way.setEnabled(chosen is not None and chosen.state not in BEGUN)
        self._undo.setEnabled(chosen is not None and is_open and chosen.state in BEGUN)

    def _describe(self, entry: Entry) -> str:
        """Return the figures of a sortie or an assignment, and what has come back of it."""
        overview, back = self._sorties.overview, ""
        figures = tr("{} km.").format(decimal(entry.geometry.length / 1000))
        if entry.kind == ASSIGNMENT and overview is not None and overview.assignments is not None:
            row = overview.assignments.iloc[entry.row]
            figures = tr("{} km², {} min from the road. Planned POD {}; adds {}.").format(
                decimal(row["area_km2"], 2),
                decimal(row["walk_in_min"], 0),
                whole_percent(row["planned_pod"]),
                percent(row["pos"]),
            )
            if row["reported_pod"] >= 0:
                back = tr("Reported POD: {}.").format(whole_percent(row["reported_pod"]))
        if entry.files:
            back = tr("Counts by {}.").format(", ".join(entry.files))
        return f"{entry.title}: {figures} {back}".strip()


def _times(entry: Entry) -> str:
    if entry.start is None or entry.end is None:
        return entry.describe_times()
    return f"{clock_text(entry.start)}–{clock_text(entry.end)}"
