"""This map tool draws a path for each drone, and scores the leg under the pointer."""

from __future__ import annotations

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCsException,
    QgsFeature,
    QgsPointLocator,
    QgsPointXY,
    QgsVectorLayer,
)
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool, QgsSnapIndicator
from qgis.PyQt.QtCore import QEvent, Qt, pyqtSignal
from qgis.PyQt.QtGui import QKeyEvent, QKeySequence

from ...core.jobs.live_drawing import Point, check_leg, preview_leg
from ...core.jobs.live_setup import Setup
from ...core.reports.palette import line_colour
from ...core.values.errors import SearchError
from ...processing_provider.runtime.threads import RIGHT_OF_WAY
from ..incident import Incident
from ..state import PLAN_PAGE
from . import path_layers
from .map_tools import put_away, transform
from .marks import OVER_BUDGET, Marks

_SNAP_PIXELS = 10


class DrawTool(QgsMapTool):
    """A click adds a leg, Backspace takes one back, a digit picks the drone, and a right click or Esc ends.

    `moved` gives the `Preview` with the leg under the pointer, or None while there are no figures.
    """

    moved = pyqtSignal(object)

    def __init__(self, canvas: QgsMapCanvas, incident: Incident) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.marks = Marks(canvas)
        self._incident = incident
        self._snap = QgsSnapIndicator(canvas)
        self._pointer: QgsPointXY | None = None
        self._feature_id: int | None = None
        incident.plans_changed.connect(self._refresh)
        incident.state_changed.connect(self._refresh)
        incident.setup_changed.connect(self._refresh)
        canvas.viewport().installEventFilter(self)

    def eventFilter(self, watched: object, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._point_at(None)
        return False

    def deactivate(self) -> None:
        self._point_at(None)
        super().deactivate()

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        self._point_at(self._snapped(event))

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        layer, setup = self._incident.layer("paths"), self._incident.setup
        if event.button() == Qt.MouseButton.RightButton:
            self._next_drone()
        elif event.button() == Qt.MouseButton.LeftButton and layer is not None and setup is not None:
            self._pointer = self._snapped(event)
            try:
                self._add_leg(layer, self._pointer, setup)
            except (SearchError, QgsCsException) as error:
                self._incident.background.said.emit(str(error), True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        layer, state = self._incident.layer("paths"), self._incident.state
        if event.key() in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete):
            self.take_back()
        elif event.matches(QKeySequence.StandardKey.Undo) and layer is not None:
            layer.undoStack().undo()
            layer.triggerRepaint()
        elif event.key() == Qt.Key.Key_Escape:
            put_away(self)
        elif event.text().isdecimal() and 1 <= int(event.text()) <= state.drones:
            self._incident.change(drone=int(event.text()))
        else:
            return
        event.ignore()  # which tells QGIS that the key is dealt with

    def take_back(self, wholly: bool = False) -> None:
        """Remove the drone's last leg, or its whole line."""
        if (feature := self._feature(self._incident.state.drawn_index)) is not None:
            layer = self._incident.layer("paths")
            self._incident.background.do_now(lambda: path_layers.shorten(layer, feature, wholly))

    def remove(self) -> None:
        self.canvas().viewport().removeEventFilter(self)
        put_away(self)
        self.marks.remove()

    def _feature(self, index: int) -> QgsFeature | None:
        """Return the last line of the resource at `index`, in the layer that is drawn in."""
        layer = self._incident.layer("paths")
        return None if layer is None else path_layers.feature_of(layer, index, self._incident.state.team.names)

    def _add_leg(self, layer: QgsVectorLayer, point: QgsPointXY, setup: Setup) -> None:
        index = self._incident.state.drawn_index
        end = self.toLayerCoordinates(layer, point)
        if (feature := self._feature(index)) is None:
            check_leg(setup, index, None, _in_scenario(point, self._map_crs(), setup))
            path_layers.start_line(layer, self._launch(setup, layer.crs()), end, index, setup)
        else:
            *_, last = feature.geometry().vertices()
            start = _in_scenario(QgsPointXY(last), layer.crs(), setup)
            check_leg(setup, index, start, _in_scenario(point, self._map_crs(), setup))
            path_layers.extend(layer, feature, end)

    def _next_drone(self) -> None:
        """Go on to the next drone if that has no path yet, or else stop."""
        state = self._incident.state
        if state.paths and state.drone < state.drones and self._feature(state.drawn_index + 1) is None:
            self._incident.change(drone=state.drone + 1)
        else:
            put_away(self)

    def _launch(self, setup: Setup, crs: QgsCoordinateReferenceSystem) -> QgsPointXY:
        """Return the launch point of the resource that is drawn for."""
        x, y = setup.launches[self._incident.state.drawn_index]
        return transform(setup.scenario.crs, crs).transform(QgsPointXY(x, y))

    def _snapped(self, event: QgsMapMouseEvent) -> QgsPointXY:
        """Return the pointer's place, snapped by the project's settings and always to the launch point."""
        point = event.snapPoint()
        self._snap.setMatch(event.mapPointMatch())
        if (setup := self._incident.setup) is not None and not event.mapPointMatch().isValid():
            try:
                launch = self._launch(setup, self._map_crs())
            except QgsCsException:
                return point
            if launch.distance(point) < _SNAP_PIXELS * self.canvas().mapUnitsPerPixel():
                return launch
        return point

    def _map_crs(self) -> QgsCoordinateReferenceSystem:
        return self.canvas().mapSettings().destinationCrs()

    def _refresh(self) -> None:
        state = self._incident.state
        if state.paths not in self._incident.stale:
            feature = self._feature(state.drawn_index)
            self._feature_id = None if feature is None else feature.id()
        is_drawable = self._incident.layer("paths") is not None and bool(state.map) and state.selected == state.paths
        if not is_drawable or state.page != PLAN_PAGE:
            put_away(self)
        self._point_at(self._pointer)

    def _point_at(self, point: QgsPointXY | None) -> None:
        """Mark and score the leg to a point on the map, or none."""
        self._pointer = point
        state, setup = self._incident.state, self._incident.setup
        drawn = self._incident.plans.get(state.paths)
        if point is None:
            self._snap.setMatch(QgsPointLocator.Match())
        elif state.paths in self._incident.stale:
            return  # the figures stand until the new ones come
        self.marks.clear()
        if setup is None or setup.refusal or (drawn is None and state.paths):
            self.moved.emit(None)
            return
        end = None if point is None else _in_scenario(point, self._map_crs(), setup)
        with RIGHT_OF_WAY:
            preview = preview_leg(setup, drawn, state.drawn_index, self._feature_id, end)
        if preview.line:
            colour = OVER_BUDGET if preview.obstacle else line_colour(state.drawn_index)
            self.marks.show(setup.scenario.crs, colour, preview.swath, preview.line, preview.excess)
        self.moved.emit(preview)


def _in_scenario(point: QgsPointXY, crs: QgsCoordinateReferenceSystem, setup: Setup) -> Point | None:
    """Return a point in the scenario's coordinate system, or None if it has no place there."""
    try:
        moved = transform(crs, setup.scenario.crs).transform(point)
    except QgsCsException:
        return None
    return moved.x(), moved.y()
