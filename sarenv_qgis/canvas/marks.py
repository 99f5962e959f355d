"""Marks are shapes that lie over the map and belong to no layer."""

from __future__ import annotations

from qgis.core import Qgis, QgsCoordinateReferenceSystem, QgsGeometry
from qgis.gui import QgsMapCanvas, QgsRubberBand
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor

OVER_BUDGET = "#e0001b"
IN_A_ZONE = "#99e0001b"
OUT_OF_SIGHT = "#66311b92"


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
