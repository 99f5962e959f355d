"""The canvas is brought to a new map, to the ground in the team's reach, and to a place that the user asks for."""

from __future__ import annotations

import shapely
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsRectangle,
    QgsReferencedRectangle,
)
from qgis.gui import QgisInterface, QgsMapCanvas, QgsMapToolPan
from qgis.PyQt.QtWidgets import QPushButton

from ...core import Scenario
from ...core.jobs.live_maps import first_view_m
from ...core.values.product import NAME
from ...processing_provider.resources import tr
from . import project_layers

_AROUND_A_PLACE_M = 400
_ROOM_AROUND_THE_REACH = 1.05
_SAME_PLACE_PX = 2


class FirstView:
    """A new map shows its median ring, and widens to the team's reach until the user moves it or takes up a tool."""

    def __init__(self, iface: QgisInterface) -> None:
        self._iface = iface
        self._canvas = iface.mapCanvas()
        self._view: QgsReferencedRectangle | None = None
        self._centre = QgsPointXY()
        self._units_per_pixel = 0.0

    def go_to(self, scenario: Scenario) -> None:
        """Zoom to a map. A project without layers of the user's gets its CRS, and one in degrees is offered it."""
        project = QgsProject.instance()
        crs = QgsCoordinateReferenceSystem(scenario.crs)
        self._iface.layerTreeCanvasBridge().setCanvasLayers()  # now, because for a project's first layers it zooms out
        if not project.crs().isValid() or len(project_layers.with_role()) == project.count():
            project.setCrs(crs)
        elif project.crs().isGeographic():
            self._offer(crs)
        width_m = 2 * first_view_m(scenario)
        ring = QgsRectangle.fromCenterAndSize(QgsPointXY(*scenario.ipp_xy), width_m, width_m)
        self._view = QgsReferencedRectangle(ring, crs)
        self._zoom()

    def widen_to(self, bounds: tuple[float, float, float, float]) -> None:
        """Take in these bounds, which are in the map's CRS."""
        if self._view is None or self._was_moved() or not isinstance(self._canvas.mapTool(), QgsMapToolPan):
            return
        reach = QgsRectangle(*bounds)
        if not self._view.contains(reach):
            self._view.combineExtentWith(reach.scaled(_ROOM_AROUND_THE_REACH))
            self._zoom()

    def forget(self) -> None:
        self._view = None

    def _was_moved(self) -> bool:
        units = self._canvas.mapUnitsPerPixel()
        is_panned = self._canvas.center().distance(self._centre) > _SAME_PLACE_PX * units
        return bool(is_panned or abs(units / self._units_per_pixel - 1) > 0.2)

    def _zoom(self) -> None:
        if self._view is not None:
            self._canvas.setReferencedExtent(self._view)
            self._canvas.refresh()
            self._centre = self._canvas.center()
            self._units_per_pixel = self._canvas.mapUnitsPerPixel()

    def _offer(self, crs: QgsCoordinateReferenceSystem) -> None:
        bar = self._iface.messageBar()
        message = bar.createMessage(NAME, tr("This project is in degrees, so rings look oval."))
        button = QPushButton(tr("Use {}").format(crs.description()), objectName="use_crs")

        def use() -> None:
            QgsProject.instance().setCrs(crs)
            self._zoom()

        # The slot must not hold the message: a garbage collection would empty it with that cycle.
        button.clicked.connect(use)
        button.clicked.connect(message.dismiss)
        message.layout().addWidget(button)
        bar.pushWidget(message, Qgis.MessageLevel.Info, 0)


def show_place(canvas: QgsMapCanvas, shape: shapely.Geometry, metric_crs: str) -> None:
    """Zoom to a shape with the ground around it, and flash it."""
    geometry = QgsGeometry.fromWkt(shape.wkt)
    crs = QgsCoordinateReferenceSystem(metric_crs)
    canvas.setReferencedExtent(QgsReferencedRectangle(geometry.boundingBox().buffered(_AROUND_A_PLACE_M), crs))
    canvas.refresh()
    canvas.flashGeometries([geometry], crs)
