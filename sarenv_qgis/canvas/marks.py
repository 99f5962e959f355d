"""Shapes that lie over the map and belong to no layer."""

from __future__ import annotations

from qgis.core import Qgis, QgsCoordinateReferenceSystem, QgsGeometry
from qgis.gui import QgsMapCanvas, QgsRubberBand
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor

from ...core.reports.palette import CONFLICT_COLOUR

OVER_BUDGET = "#e0001b"


class Marks:
    """A swath, a line along it, and the part of that which is over the budget."""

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
        """Each shape is WKB in `crs`, or empty."""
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


class ConflictMarks(Marks):
    """A halo around the stretches on which drones come too near each other."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.excess.setColor(QColor(CONFLICT_COLOUR))
        self.excess.setSecondaryStrokeColor(QColor())
        self.excess.setWidth(16)
