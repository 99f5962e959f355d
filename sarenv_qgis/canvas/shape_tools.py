"""Map tools that take a point, a direction or a polygon from the user, in latitude and longitude."""

from __future__ import annotations

from collections.abc import Callable

import shapely
from qgis.core import Qgis, QgsGeometry, QgsPointXY, QgsProject
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool, QgsRubberBand
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor, QKeyEvent

from ...core.geo.projection import GEOD, to_position, to_xy
from ...core.reports.palette import CLUE_COLOUR
from ...core.values.errors import InputError
from ...core.values.position import Position
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import crs_text
from ..search import Search
from .tools import put_away

_HEAD_PIXELS = 14
_HEAD_DEG = 155


class ShapeTool(QgsMapTool):
    """It is used once, and then gives way. So does Esc. `advice` says how to use it."""

    def __init__(self, canvas: QgsMapCanvas, search: Search, advice: str) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.advice = advice
        self._search = search
        self._band: QgsRubberBand | None = None

    def deactivate(self) -> None:
        self._sketch(None)
        super().deactivate()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            put_away(self)

    def _finish(self, action: Callable[[], object]) -> None:
        put_away(self)
        self._search.background.attempt(action)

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
    def __init__(self, canvas: QgsMapCanvas, search: Search, take: Callable[[Position], object]) -> None:
        super().__init__(canvas, search, tr("Click the place on the map."))
        self._take = take

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        point = event.snapPoint()
        if event.button() == Qt.MouseButton.LeftButton:
            self._finish(lambda: self._take(self._position(point)))
        else:
            put_away(self)


class DirectionTool(ShapeTool):
    """An arrow from the IPP follows the pointer. `take` gets its degrees clockwise from true north."""

    def __init__(self, canvas: QgsMapCanvas, search: Search, take: Callable[[float], object]) -> None:
        super().__init__(canvas, search, tr("Point the arrow the way that the person went, and click."))
        self._take = take

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        if (scenario := self._search.scenario) is None:
            return
        start = QgsPointXY(*to_xy(scenario.ipp, self._crs()))
        tip = event.mapPoint()
        head = _HEAD_PIXELS * self.canvas().mapUnitsPerPixel()
        left, right = (tip.project(head, start.azimuth(tip) + turn_deg) for turn_deg in (-_HEAD_DEG, _HEAD_DEG))
        self._sketch(QgsGeometry.fromMultiPolylineXY([[start, tip], [left, tip, right]]))

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        scenario = self._search.scenario
        if event.button() != Qt.MouseButton.LeftButton or scenario is None:
            put_away(self)
            return
        tip = self._position(event.mapPoint())
        direction_deg, _, _ = GEOD.inv(scenario.ipp.lon, scenario.ipp.lat, tip.lon, tip.lat)
        self._finish(lambda: self._take(float(round(direction_deg) % 360)))


class PolygonTool(ShapeTool):
    """`take` gets a polygon whose x is the longitude."""

    def __init__(self, canvas: QgsMapCanvas, search: Search, take: Callable[[shapely.Polygon], object]) -> None:
        super().__init__(canvas, search, tr("Click each corner, and right-click to finish."))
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
