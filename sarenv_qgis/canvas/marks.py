"""Marks are shapes that lie over the map and belong to no layer."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
)
from qgis.gui import QgsMapCanvas, QgsRubberBand, QgsVertexMarker
from qgis.PyQt.QtCore import QPoint, QPointF, Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QGraphicsTextItem

OVER_BUDGET = "#e0001b"
IN_A_ZONE = "#99e0001b"
OUT_OF_SIGHT = "#66311b92"
LAUNCH_SITE = "#00695c"

_PIN_PX = 14


class Marks:
    """These marks are a swath, a line along it, and the part of that line which is over the budget."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        self._canvas, self._crs = canvas, QgsCoordinateReferenceSystem()
        kinds = (Qgis.GeometryType.Polygon, *[Qgis.GeometryType.Line] * 2)
        self.swath, self.line, self.excess = self._bands = [QgsRubberBand(canvas, kind) for kind in kinds]
        self._shapes: list[QgsGeometry] = []
        self.swath.setStrokeColor(QColor(255, 255, 255, 170))
        self.line.setWidth(2)
        self.line.setLineStyle(Qt.PenStyle.DashLine)
        self.excess.setColor(QColor(OVER_BUDGET))
        self.excess.setSecondaryStrokeColor(QColor("white"))
        self.excess.setWidth(3)
        canvas.destinationCrsChanged.connect(self._place)

    def show(self, crs: str, colour: str, swath: bytes, line: bytes, excess: bytes) -> None:
        """Show three shapes, of which each is WKB in `crs` or empty."""
        self._crs, self._shapes = QgsCoordinateReferenceSystem(crs), [QgsGeometry() for _ in self._bands]
        for shape, wkb in zip(self._shapes, (swath, line, excess), strict=True):
            if wkb:
                shape.fromWkb(wkb)
        self.line.setColor(QColor(colour))
        self.swath.setFillColor(QColor(f"#48{colour[1:]}"))
        self._place()

    def clear(self) -> None:
        self._shapes = [QgsGeometry() for _ in self._bands]
        self._place()

    def remove(self) -> None:
        self._canvas.destinationCrsChanged.disconnect(self._place)
        for band in self._bands:
            self._canvas.scene().removeItem(band)

    def _place(self) -> None:
        for band, shape in zip(self._bands, self._shapes, strict=False):
            band.setToGeometry(shape, self._crs)


class Halo:
    """A halo is a wide, translucent band around the stretches of a plan that something is wrong with."""

    def __init__(self, canvas: QgsMapCanvas, colour: str, width_px: int) -> None:
        self._marks = Marks(canvas)
        self.band = self._marks.excess
        self.band.setColor(QColor(colour))
        self.band.setSecondaryStrokeColor(QColor())
        self.band.setWidth(width_px)
        self.clear = self._marks.clear
        self.remove = self._marks.remove

    def show(self, crs: str, stretches: bytes) -> None:
        self._marks.show(crs, "#ffffff", b"", b"", stretches)


class Pins:
    """Pins mark places, each with a few words. `places` has them as `show` took them."""

    def __init__(self, canvas: QgsMapCanvas, colour: str, icon: QgsVertexMarker.IconType) -> None:
        self._canvas, self._colour, self._icon = canvas, colour, icon
        self._crs = QgsCoordinateReferenceSystem()
        self._items: list[tuple[QgsVertexMarker, QGraphicsTextItem]] = []
        self.places: Sequence[tuple[tuple[float, float], str]] = []
        canvas.destinationCrsChanged.connect(self._place)

    def show(self, crs: str, places: Sequence[tuple[tuple[float, float], str]]) -> None:
        """Mark each x and y in `crs` with its text."""
        self._crs, self.places = QgsCoordinateReferenceSystem(crs), places
        self._place()

    def clear(self) -> None:
        self.places = []
        self._place()

    def remove(self) -> None:
        self.clear()
        self._canvas.destinationCrsChanged.disconnect(self._place)

    def centres(self) -> list[QgsPointXY]:
        """Return the places in the canvas's coordinate system, or none if that cannot show them."""
        move = QgsCoordinateTransform(self._crs, self._canvas.mapSettings().destinationCrs(), QgsProject.instance())
        try:
            return [move.transform(QgsPointXY(*xy)) for xy, _ in self.places]
        except QgsCsException:
            return []

    def index_at(self, pixel: QPoint) -> int | None:
        """Return the index of the nearest place whose pin or words lie at a pixel of the canvas, if any do."""
        point = QPointF(pixel)
        hits = [
            ((marker.pos() - point).manhattanLength(), index)
            for index, (marker, words) in enumerate(self._items)
            if words.sceneBoundingRect().united(marker.sceneBoundingRect()).contains(point)
        ]
        return min(hits)[1] if hits else None

    def _place(self) -> None:
        for marker, words in self._items:
            words.setParentItem(None)
            self._canvas.scene().removeItem(words)
            self._canvas.scene().removeItem(marker)
        self._items = [self._pin(centre, text) for centre, (_, text) in zip(self.centres(), self.places, strict=False)]

    def _pin(self, centre: QgsPointXY, text: str) -> tuple[QgsVertexMarker, QGraphicsTextItem]:
        marker = QgsVertexMarker(self._canvas)
        marker.setCenter(centre)
        marker.setIconType(self._icon)
        marker.setIconSize(_PIN_PX)
        marker.setColor(QColor("white"))
        marker.setFillColor(QColor(self._colour))
        marker.setPenWidth(2)
        marker.setZValue(1)
        words = QGraphicsTextItem(marker)
        words.setHtml(f'<b style="color: white; background: {self._colour}">&nbsp;{escape(text)}&nbsp;</b>')
        size = words.boundingRect()
        fits_right = marker.x() + _PIN_PX + size.width() < self._canvas.width()
        words.setPos(_PIN_PX / 2 if fits_right else -_PIN_PX / 2 - size.width(), -size.height() / 2)
        return marker, words
