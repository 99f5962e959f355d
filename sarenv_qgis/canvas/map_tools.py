"""These map tools take a point, a direction, a line or a polygon from the user, or explain a cell."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from html import escape

import shapely
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
)
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool, QgsMapToolEmitPoint, QgsRubberBand
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QKeyEvent
from qgis.utils import iface

from ...core import Scenario
from ...core.jobs import live_maps
from ...core.jobs.layers import position_at
from ...core.reports.palette import CLUE_COLOUR
from ...core.values.errors import InputError
from ...core.values.feedback import Feedback
from ...core.values.position import Position
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import crs_text
from ..incident import Incident
from . import case_layers

_HEAD_PIXELS = 14
_HEAD_DEG = 155


class ShapeTool(QgsMapTool):
    """A shape tool is used once, and then gives way, as it does on Esc. Its `advice` says how to use it."""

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
        self._incident.background.do_now(action)

    def _crs(self) -> str:
        crs = crs_text(self.canvas().mapSettings().destinationCrs())
        if crs is None or not QgsProject.instance().count():
            raise InputError(tr("The project has no map to click on. Tick Online base map, or type the position."))
        return crs

    def _position(self, point: QgsPointXY) -> Position:
        return position_at(point.x(), point.y(), self._crs())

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
    def __init__(
        self, canvas: QgsMapCanvas, incident: Incident, take: Callable[[Position], object], advice: str = ""
    ) -> None:
        super().__init__(canvas, incident, advice or tr("Click the place on the map."))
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
        try:
            start = transform(scenario.crs, self._crs()).transform(QgsPointXY(*scenario.ipp_xy))
        except QgsCsException:
            return
        tip = event.mapPoint()
        head = _HEAD_PIXELS * self.canvas().mapUnitsPerPixel()
        left, right = (tip.project(head, start.azimuth(tip) + turn_deg) for turn_deg in (-_HEAD_DEG, _HEAD_DEG))
        self._sketch(QgsGeometry.fromMultiPolylineXY([[start, tip], [left, tip, right]]))

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        scenario = self._incident.scenario
        if event.button() != Qt.MouseButton.LeftButton or scenario is None:
            put_away(self)
            return
        tip = event.mapPoint()
        self._finish(lambda: self._take(live_maps.direction_to(self._position(tip), scenario)))


class LineTool(ShapeTool):
    """Clicks are the corners of a line, which `take` gets with the longitude as x."""

    def __init__(
        self, canvas: QgsMapCanvas, incident: Incident, take: Callable[[shapely.Geometry], object], advice: str = ""
    ) -> None:
        super().__init__(canvas, incident, advice or tr("Click each corner, and right-click to finish."))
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
        self._sketch(self._outline([*self._corners, event.snapPoint()]) if self._corners else None)

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._corners.append(event.snapPoint())
        elif self._corners:
            self._finish(
                lambda: self._take(self._shape([(at.lon, at.lat) for at in map(self._position, self._corners)]))
            )
        else:
            put_away(self)

    def _outline(self, corners: list[QgsPointXY]) -> QgsGeometry:
        return QgsGeometry.fromPolylineXY(corners)

    def _shape(self, corners: list[tuple[float, float]]) -> shapely.Geometry:
        if len(set(corners)) < 2:
            raise InputError(tr("A line needs two points or more. Draw it again."))
        return shapely.LineString(corners)


class PolygonTool(LineTool):
    """Clicks are the corners of a polygon."""

    def _outline(self, corners: list[QgsPointXY]) -> QgsGeometry:
        return QgsGeometry.fromPolygonXY([corners])

    def _shape(self, corners: list[tuple[float, float]]) -> shapely.Geometry:
        if len(corners) < 3 or not (polygon := shapely.Polygon(corners)).is_valid:
            raise InputError(tr("An area needs three corners or more, and no edges that cross. Draw it again."))
        return polygon


def put_away(tool: QgsMapTool) -> None:
    """If `tool` is in use, go back to panning.

    The canvas must keep a tool. Without one, QGIS 3.40 crashes as soon as a vector layer becomes the active one.
    """
    if tool.isActive():
        iface.actionPan().trigger()


def transform(*systems: str | QgsCoordinateReferenceSystem) -> QgsCoordinateTransform:
    """Return the project's transform from the first coordinate system to the second."""
    return QgsCoordinateTransform(*(QgsCoordinateReferenceSystem(each) for each in systems), QgsProject.instance())


class WhyTool(QgsMapToolEmitPoint):
    """This tool says what gives a cell its value. `explained` gives the answer to each click, as HTML."""

    explained = pyqtSignal(str)

    def __init__(self, canvas: QgsMapCanvas, incident: Incident) -> None:
        super().__init__(canvas)
        self._incident = incident
        self._with_features: dict[Scenario, Scenario] = {}
        self.canvasClicked.connect(self._ask)

    def _ask(self, point: QgsPointXY) -> None:
        scenario = self._incident.scenario
        crs = crs_text(self.canvas().mapSettings().destinationCrs())
        if scenario is None or crs is None:
            return
        if scenario not in self._with_features:
            file = None if scenario.origin.searches else case_layers.features_file(self._incident.state.map)
            self._with_features = {scenario: live_maps.with_features(scenario, file)}
        work = partial(_explain, self._with_features[scenario], point.x(), point.y(), crs)
        self._incident.background.compute("setup/why", work, self.explained.emit)


def _explain(scenario: Scenario, x: float, y: float, crs: str, _feedback: Feedback) -> str:
    """Return the factors of the cell at a point, as HTML."""
    ratio, factors = live_maps.factors_at(scenario, position_at(x, y, crs))
    rows = [
        f"<tr><td><nobr>× {factor}&nbsp;&nbsp;</nobr></td><td><b>{escape(cause)}:</b> {escape(detail)}</td></tr>"
        for factor, cause, detail in factors
    ]
    return f"{escape(tr('This cell holds {} times the mean cell:').format(ratio))}<table>{''.join(rows)}</table>"
