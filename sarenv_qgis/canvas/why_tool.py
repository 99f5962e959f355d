"""The map tool that says what gives a cell its value."""

from __future__ import annotations

from collections.abc import Callable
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


class WhyTool(QgsMapToolEmitPoint):
    """`explained` gives the answer to each click, as HTML. `features_file` names that of the open map's features."""

    explained = pyqtSignal(str)

    def __init__(self, canvas: QgsMapCanvas, search: Search, features_file: Callable[[], Path | None]) -> None:
        super().__init__(canvas)
        self._search = search
        self._features_file = features_file
        self._operations: dict[Scenario, Operation] = {}
        self.canvasClicked.connect(self._ask)

    def _ask(self, point: QgsPointXY) -> None:
        stage = self._search.stage
        crs = crs_text(self.canvas().mapSettings().destinationCrs())
        if stage is None or crs is None:
            return
        if stage.scenario not in self._operations:
            self._operations = {stage.scenario: _operation(stage.scenario, self._features_file())}
        work = partial(_answer, self._operations[stage.scenario], point.x(), point.y(), crs)
        self._search.background.cancel("stage/why")
        self._search.background.compute("stage/why", work, self.explained.emit, "")


def _operation(scenario: Scenario, features_file: Path | None) -> Operation:
    """The dock keeps a map's features in a file of their own."""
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
