"""This part of the page Case takes the direction of travel, clues and hypotheses, and explains the map."""

from __future__ import annotations

from typing import Any

import shapely
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QLabel, QLineEdit, QVBoxLayout

from ...core.jobs.live_maps import describe_basis
from ...core.values.position import Position
from ...processing_provider.resources import tr
from ...processing_provider.wording import decimal
from ..canvas.map_tools import DirectionTool, PointTool, PolygonTool, WhyTool
from ..incident import Incident
from ..state import CASE_PARAMETERS
from .form import Form
from .widgets import Note, label


class ClueForm(Form):
    def __init__(self, incident: Incident, canvas: QgsMapCanvas) -> None:
        super().__init__(incident)
        self._canvas = canvas
        self._add_direction()
        self._add_clues()
        self._add_limits()
        self.fill_up()

    def _add_limits(self) -> None:
        self._about = label(name="ground", wrap=True)
        self.add_row(self._about)
        self.incident.setup_changed.connect(self._describe_map)
        self._describe_map()

    def _describe_map(self) -> None:
        """Say what the map rests on."""
        scenario = self.incident.scenario
        self._about.setVisible(scenario is not None)
        if scenario is None:
            return
        sentences = describe_basis(scenario)
        if (terrain := scenario.landscape.terrain) is None:
            sentences.append(tr("The map has no elevation, so its ground counts as level."))
        else:
            sentences.append(tr("Elevation: {}.").format(terrain.origin.source.rstrip(".")))
        self._about.setText(" ".join(filter(None, sentences)))

    def _add_direction(self) -> None:
        tool = DirectionTool(self._canvas, self.incident, lambda degrees: self.set_value("direction_deg", degrees))
        arrow = self.tool_button("draw_direction", "", tr("Draw it as an arrow from the IPP"), "mActionAddArrow", tool)
        self.follow(arrow, lambda: arrow.setEnabled(bool(self.value("map"))))
        direction = self.editor(CASE_PARAMETERS["direction_deg"].replace(decimals=0))
        self.add_field(tr("Direction (°)"), direction, arrow)
        confidence = self.percent_box("direction_confidence", tr("The chance that the person did set out that way"))
        self.add_field(tr("Its chance"), confidence, enabled_if=lambda: self.value("direction_deg") is not None)

    def _add_clues(self) -> None:
        tool = WhyTool(self._canvas, self.incident)
        tip = tr("Click on the map to see what gives a cell its value")
        button = self.tool_button("why", tr("Why here?"), tip, "mActionIdentify", tool)
        answer = QLabel(objectName="why_answer", textFormat=Qt.TextFormat.RichText, wordWrap=True, visible=False)
        tool.explained.connect(answer.setText)
        tool.explained.connect(answer.show)
        for outdated in (tool.deactivated, self.incident.setup_changed):
            outdated.connect(answer.hide)
        self.follow(button, lambda: button.setEnabled(bool(self.value("map"))))
        self.add_row(button)
        self.add_row(ClueList(self.incident, self._canvas))
        self.add_row(answer)


class ClueList(Form):
    """This list has a row for each of the case's clues and hypotheses, and the ways to add one."""

    def __init__(self, incident: Incident, canvas: QgsMapCanvas) -> None:
        super().__init__(incident)
        clue = PointTool(canvas, incident, lambda position: self._add(position, is_clue=True))
        start = PointTool(canvas, incident, lambda position: self._add(position, is_clue=False))
        area = PolygonTool(canvas, incident, lambda polygon: self._add(polygon, is_clue=False))
        self.add_row(
            self.tool_button("click_clue", tr("Clue"), tr("Click where something was found"), "mActionAddMarker", clue),
            self.tool_button(
                "click_start",
                tr("Other start"),
                tr("Click where else the person may have set out from"),
                "mActionCapturePoint",
                start,
            ),
            self.tool_button(
                "draw_area", tr("Likely area"), tr("Draw where the person may have gone"), "mActionCapturePolygon", area
            ),
        )
        self._typed = QLineEdit(objectName="clue", placeholderText=tr("or type a clue: latitude, longitude, Enter"))
        self._typed.setToolTip(tr("A phone's ping is spread over its radius: paste its AML message, or add ±1200 m"))
        self._typed.returnPressed.connect(lambda: self.do_now(self._add_typed))
        self.add_row(self._typed)
        self._rows = QVBoxLayout()
        self.grid.addLayout(self._rows, self.grid.rowCount(), 0, 1, -1)
        self._places: list[str] = []
        self.follow(self, self._list)

    def _add_typed(self) -> None:
        self._add(self._typed.text(), is_clue=True)
        self._typed.clear()

    def _add(self, place: str | Position | shapely.Polygon, is_clue: bool) -> None:
        name = tr("clue {}") if is_clue else tr("start {}")
        if isinstance(place, shapely.Polygon):
            name = tr("area {}")
        case = self.incident.state.case.with_place(place, is_clue, name, self.incident.background.feedback())
        self.incident.change(hypotheses=case.hypotheses)

    def _list(self) -> None:
        places = [each["place"] for each in self.incident.state.hypotheses]
        if places == self._places:
            return
        self._places = places
        while (item := self._rows.takeAt(0)) is not None:
            item.widget().retire()
        for index in range(len(places)):
            self._rows.addWidget(_Row(self.incident, index))


class _Row(Form):
    """A row has the name and the chance of the clue or the hypothesis at `index`."""

    def __init__(self, incident: Incident, index: int) -> None:
        super().__init__(incident)
        self._index = index
        hypothesis = incident.state.case.places[index]
        name = self.line_edit("name", tr("clue") if hypothesis.is_clue else tr("hypothesis"))
        name.setObjectName(f"clue_name_{index + 1}")
        name.setToolTip(str(hypothesis.position))
        if hypothesis.is_clue:
            tip = tr("The chance that it is the person's. All clues that are not rated have 50% between them.")
        else:
            tip = tr("The chance that the person is there, or set out from there. The IPP keeps the rest.")
        chance = self.percent_box("weight", tip, tr("not rated") if hypothesis.is_clue else "")
        chance.setObjectName(f"clue_chance_{index + 1}")
        remove = self.button(
            f"remove_clue_{index + 1}", "", tr("Remove it"), "mActionDeleteSelected", self._remove, wide=False
        )
        self.add_row(name, label(tr("chance")), chance, remove)
        self._note = Note(f"clue_note_{index + 1}", lines=1)
        self.add_row(self._note)
        self.follow(self._note, self._explain)

    def _explain(self) -> None:
        """Say the radius of a ping, and the chance on the map where that is not the one in the box."""
        case = self.incident.state.case
        notes = []
        if self._index < len(case.places):
            if radius_m := case.places[self._index].radius_m:
                notes.append(tr("Within {} m.").format(decimal(radius_m, 0)))
            if (share := case.unrated_chance(self._index)) is not None:
                notes.append(tr("Counts as {}% on the map.").format(decimal(100 * share, 0)))
            elif (share := case.reduced_chance(self._index)) is not None:
                notes.append(
                    tr("Counts as {}%, since the chances add up to over 100%.").format(decimal(100 * share, 0))
                )
        self._note.setText(" ".join(notes))

    def value(self, key: str) -> Any:
        listed = self.incident.state.hypotheses
        return listed[self._index][key] if self._index < len(listed) else ""

    def set_value(self, key: str, value: object) -> None:
        listed = list(self.incident.state.hypotheses)
        if self._index < len(listed):
            listed[self._index] = listed[self._index] | {key: value}
            self.incident.change(hypotheses=listed)

    def _remove(self) -> None:
        listed = self.incident.state.hypotheses
        self.incident.change(hypotheses=[*listed[: self._index], *listed[self._index + 1 :]])
