"""The case's clues and hypotheses, a row each, and the ways to add one."""

from __future__ import annotations

from itertools import count
from typing import Any

import shapely
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtWidgets import QLineEdit, QVBoxLayout

from ...core.geo.positions import parse_ping
from ...core.probability.case import shares_of, weights_of
from ...core.probability.hypothesis import Hypothesis, hypothesis_of_record, hypothesis_record
from ...core.values.feedback import Feedback
from ...core.values.position import Position
from ...processing_provider.resources import tr
from ..canvas.shape_tools import PointTool, PolygonTool
from ..search import Search
from .form import Form
from .widgets import decimal, label

_USUAL_WEIGHT = 0.3


class ClueList(Form):
    def __init__(self, search: Search, canvas: QgsMapCanvas) -> None:
        super().__init__(search)
        clue = PointTool(canvas, search, lambda position: self._add(position, is_clue=True))
        start = PointTool(canvas, search, lambda position: self._add(position, is_clue=False))
        area = PolygonTool(canvas, search, lambda polygon: self._add(polygon, is_clue=False))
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
        self._typed.returnPressed.connect(lambda: self.attempt(self._add_typed))
        self.add_row(self._typed)
        self._rows = QVBoxLayout()
        self.grid.addLayout(self._rows, self.grid.rowCount(), 0, 1, -1)
        self._places: list[str] = []
        self.follow(self, self._list)

    def _add_typed(self) -> None:
        feedback = Feedback(warn=lambda text: self.search.background.said.emit(text, False))
        position, radius_m = parse_ping(self._typed.text(), feedback)
        self._add(position, is_clue=True, radius_m=radius_m)
        self._typed.clear()

    def _add(self, place: Position | shapely.Polygon, is_clue: bool, radius_m: float | None = None) -> None:
        listed = self.search.state.hypotheses
        noun = tr("clue {}") if is_clue else tr("area {}") if isinstance(place, shapely.Polygon) else tr("start {}")
        name = next(
            noun.format(number) for number in count(1) if all(each["name"] != noun.format(number) for each in listed)
        )
        new = Hypothesis(place, None if is_clue else _USUAL_WEIGHT, name=name, is_clue=is_clue, radius_m=radius_m)
        self.search.change(hypotheses=[*listed, hypothesis_record(new)])

    def _list(self) -> None:
        places = [each["place"] for each in self.search.state.hypotheses]
        if places == self._places:
            return
        self._places = places
        while (item := self._rows.takeAt(0)) is not None:
            item.widget().retire()
        for place in range(len(places)):
            self._rows.addWidget(_Row(self.search, place))


class _Row(Form):
    """The name and the chance of the hypothesis at `place` in the list."""

    def __init__(self, search: Search, place: int) -> None:
        super().__init__(search)
        self._place = place
        hypothesis = hypothesis_of_record(search.state.hypotheses[place])
        name = self.line_edit("name", tr("clue") if hypothesis.is_clue else tr("hypothesis"))
        name.setObjectName(f"clue_name_{place + 1}")
        name.setToolTip(str(hypothesis.position))
        if hypothesis.is_clue:
            tip = tr("The chance that it is the person's. Clues that are not rated share 50%.")
        else:
            tip = tr("The chance that the person is there, or set out from there. The IPP keeps the rest.")
        chance = self.percent_box("weight", tip, tr("shares 50%") if hypothesis.is_clue else "")
        chance.setObjectName(f"clue_chance_{place + 1}")
        remove = self.button(
            f"remove_clue_{place + 1}", "", tr("Remove it"), "mActionDeleteSelected", self._remove, wide=False
        )
        self.add_row(name, label(tr("chance")), chance, remove)
        self._note = label(name=f"clue_note_{place + 1}", wrap=True)
        self.add_row(self._note)
        self.follow(self._note, self._explain)

    def _explain(self) -> None:
        """Say the radius of a ping, and the chance on the map where that is not the one in the box."""
        listed = [hypothesis_of_record(each) for each in self.search.state.hypotheses]
        notes = []
        if self._place < len(listed):
            own, share = listed[self._place], shares_of(listed)[self._place]
            if own.radius_m:
                notes.append(tr("Within {} m.").format(decimal(own.radius_m, 0)))
            if share < weights_of(listed)[self._place] - 0.005:
                notes.append(
                    tr("Counts as {}%, since the chances add up to over 100%.").format(decimal(100 * share, 0))
                )
        self._note.setText(" ".join(notes))
        self._note.setVisible(bool(notes))

    def value(self, key: str) -> Any:
        listed = self.search.state.hypotheses
        return listed[self._place][key] if self._place < len(listed) else ""

    def set_value(self, key: str, value: object) -> None:
        listed = list(self.search.state.hypotheses)
        if self._place < len(listed):
            listed[self._place] = listed[self._place] | {key: value}
            self.search.change(hypotheses=listed)

    def _remove(self) -> None:
        listed = self.search.state.hypotheses
        self.search.change(hypotheses=[*listed[: self._place], *listed[self._place + 1 :]])
