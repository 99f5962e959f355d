"""The map tool that says what gives a cell its value."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from html import escape
from pathlib import Path

from qgis.core import QgsPointXY
from qgis.gui import QgsMapCanvas, QgsMapToolEmitPoint
from qgis.PyQt.QtCore import pyqtSignal

from ...core.files.vectors.vector import read_layer
from ...core.geo.projection import to_position
from ...core.operation.explanation import Explanation, explain, factor_text
from ...core.operation.operation import Operation
from ...core.probability.scenario import Scenario
from ...core.values.feedback import SILENT, Feedback
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import crs_text
from ..search import Search
from . import case_layers


class WhyTool(QgsMapToolEmitPoint):
    """`explained` gives the answer to each click, as HTML."""

    explained = pyqtSignal(str)

    def __init__(self, canvas: QgsMapCanvas, search: Search) -> None:
        super().__init__(canvas)
        self._search = search
        self._operations: dict[Scenario, Operation] = {}
        self.canvasClicked.connect(self._ask)

    def _ask(self, point: QgsPointXY) -> None:
        scenario = self._search.scenario
        crs = crs_text(self.canvas().mapSettings().destinationCrs())
        if scenario is None or crs is None:
            return
        if scenario not in self._operations:
            self._operations = {scenario: _operation(scenario, case_layers.features_file(self._search.state.map))}
        work = partial(_answer, self._operations[scenario], point.x(), point.y(), crs)
        self._search.background.cancel("stage/why")
        self._search.background.compute("stage/why", work, self.explained.emit, "")


def _operation(scenario: Scenario, features_file: Path | None) -> Operation:
    """Version 1 kept a map's features in a file of their own."""
    if features_file is not None and not scenario.origin.searches:
        scenario = replace(scenario, feature_source=partial(read_layer, features_file, "Polygon", "features"))
    return Operation.of(scenario, SILENT)


def _answer(operation: Operation, x: float, y: float, crs: str, _feedback: Feedback) -> str:
    return _as_html(explain(operation, to_position(x, y, crs)))


def _as_html(explanation: Explanation) -> str:
    ratio = factor_text(explanation.probability / explanation.mean_probability)
    rows = [
        f"<tr><td><nobr>× {factor_text(row.factor)}&nbsp;&nbsp;</nobr></td>"
        f"<td><b>{escape(row.cause)}:</b> {escape(row.detail)}</td></tr>"
        for row in explanation.factors.itertuples()
    ]
    return f"{escape(tr('This cell holds {} times the mean cell:').format(ratio))}<table>{''.join(rows)}</table>"
