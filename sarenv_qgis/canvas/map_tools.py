"""These map tools take a point, a direction or a polygon from the user, or explain a cell."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from html import escape
from pathlib import Path

import shapely
from qgis.core import Qgis, QgsGeometry, QgsPointXY, QgsProject
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool, QgsMapToolEmitPoint, QgsRubberBand
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QKeyEvent
from qgis.utils import iface

from ...core.files.vectors.vector import read_layer
from ...core.geo.projection import GEOD, to_position, to_xy
from ...core.operation.explanation import Explanation, explain, factor_text
from ...core.operation.operation import Operation
from ...core.probability.scenario import Scenario
from ...core.reports.palette import CLUE_COLOUR
from ...core.values.errors import InputError
from ...core.values.feedback import SILENT, Feedback
from ...core.values.position import Position
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import crs_text
from ..incident import Incident
from . import case_layers

_HEAD_PIXELS = 14
_HEAD_DEG = 155


class ShapeTool(QgsMapTool):
    """It is used once, and then gives way. So does Esc. `advice` says how to use it."""

    def __init__(self, canvas: QgsMapCanvas, incident: Incident, advice: str) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.advice = advice
        self._incident = incident
        self._band: QgsRubberBand | None = None

    def deactivate(self) -> None:
        self._sketch(None)
        super().deactivate()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            put_away(self)

    def _finish(self, action: Callable[[], object]) -> None:
        put_away(self)
        self._incident.background.attempt(action)

    def _crs(self) -> str:
        crs = crs_text(self.canvas().mapSettings().destinationCrs())
        if crs is None or not QgsProject.instance().count():
            raise InputError(tr("The project has no map to click on. Tick Online base map, or type the position."))
        return crs

    def _position(self, point: QgsPointXY) -> Position:
        return to_position(point.x(), point.y(), self._crs())

    def _sketch(self, shape: QgsGeometry | None) -> None:
        if self._band is not None:
            self.canvas().scene().removeItem(self._band)
            self._band = None
        if shape is not None:
            self._band = QgsRubberBand(self.canvas(), shape.type())
            self._band.setColor(QColor(CLUE_COLOUR))
            if shape.type() == Qgis.GeometryType.Polygon:
                self._band.setFillColor(QColor(f"#30{CLUE_COLOUR[1:]}"))
            self._band.setWidth(3)
            self._band.setToGeometry(shape, None)


class PointTool(ShapeTool):
    def __init__(self, canvas: QgsMapCanvas, incident: Incident, take: Callable[[Position], object]) -> None:
        super().__init__(canvas, incident, tr("Click the place on the map."))
        self._take = take

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        point = event.snapPoint()
        if event.button() == Qt.MouseButton.LeftButton:
            self._finish(lambda: self._take(self._position(point)))
        else:
            put_away(self)


class DirectionTool(ShapeTool):
    """An arrow from the IPP follows the pointer. `take` gets its degrees clockwise from true north."""

    def __init__(self, canvas: QgsMapCanvas, incident: Incident, take: Callable[[float], object]) -> None:
        super().__init__(canvas, incident, tr("Point the arrow the way that the person went, and click."))
        self._take = take

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        if (scenario := self._incident.scenario) is None:
            return
        start = QgsPointXY(*to_xy(scenario.ipp, self._crs()))
        tip = event.mapPoint()
        head = _HEAD_PIXELS * self.canvas().mapUnitsPerPixel()
        left, right = (tip.project(head, start.azimuth(tip) + turn_deg) for turn_deg in (-_HEAD_DEG, _HEAD_DEG))
        self._sketch(QgsGeometry.fromMultiPolylineXY([[start, tip], [left, tip, right]]))

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        scenario = self._incident.scenario
        if event.button() != Qt.MouseButton.LeftButton or scenario is None:
            put_away(self)
            return
        tip = self._position(event.mapPoint())
        direction_deg, _, _ = GEOD.inv(scenario.ipp.lon, scenario.ipp.lat, tip.lon, tip.lat)
        self._finish(lambda: self._take(float(round(direction_deg) % 360)))


class PolygonTool(ShapeTool):
    """`take` gets a polygon whose x is the longitude."""

    def __init__(self, canvas: QgsMapCanvas, incident: Incident, take: Callable[[shapely.Polygon], object]) -> None:
        super().__init__(canvas, incident, tr("Click each corner, and right-click to finish."))
        self._take = take
        self._corners: list[QgsPointXY] = []

    def activate(self) -> None:
        self._corners = []
        super().activate()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete):
            self._corners = self._corners[:-1]
            event.ignore()  # which tells QGIS that the key is dealt with
        super().keyPressEvent(event)

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        self._sketch(QgsGeometry.fromPolygonXY([[*self._corners, event.snapPoint()]]) if self._corners else None)

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._corners.append(event.snapPoint())
        elif self._corners:
            self._finish(lambda: self._take(self._polygon()))
        else:
            put_away(self)

    def _polygon(self) -> shapely.Polygon:
        corners = [(position.lon, position.lat) for position in map(self._position, self._corners)]
        if len(corners) < 3 or not (polygon := shapely.Polygon(corners)).is_valid:
            raise InputError(tr("An area needs three corners or more, and no edges that cross. Draw it again."))
        return polygon


def put_away(tool: QgsMapTool) -> None:
    """If `tool` is in use, go back to panning.

    The canvas must keep a tool. Without one, QGIS 3.40 crashes as soon as a vector layer becomes the active one.
    """
    if tool.isActive():
        iface.actionPan().trigger()


class WhyTool(QgsMapToolEmitPoint):
    """`explained` gives the answer to each click, as HTML."""

    explained = pyqtSignal(str)

    def __init__(self, canvas: QgsMapCanvas, incident: Incident) -> None:
        super().__init__(canvas)
        self._incident = incident
        self._operations: dict[Scenario, Operation] = {}
        self.canvasClicked.connect(self._ask)

    def _ask(self, point: QgsPointXY) -> None:
        scenario = self._incident.scenario
        crs = crs_text(self.canvas().mapSettings().destinationCrs())
        if scenario is None or crs is None:
            return
        if scenario not in self._operations:
            self._operations = {scenario: _operation(scenario, case_layers.features_file(self._incident.state.map))}
        work = partial(_answer, self._operations[scenario], point.x(), point.y(), crs)
        self._incident.background.cancel("setup/why")
        self._incident.background.compute("setup/why", work, self.explained.emit, "")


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
