"""The map tool that draws a path per drone, and scores the leg under the pointer."""

from __future__ import annotations

import math

import numpy as np
import shapely
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsPointLocator,
    QgsPointXY,
    QgsProject,
    QgsVectorLayer,
)
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool, QgsSnapIndicator
from qgis.PyQt.QtCore import QEvent, Qt, pyqtSignal
from qgis.PyQt.QtGui import QKeyEvent, QKeySequence

from ...core.flight.budget import Budget
from ...core.flight.resource import Flight, Resource
from ...core.geo.arrays import Floats
from ...core.reports.palette import line_colour
from ...core.scoring.live import Figures
from ...core.scoring.overlays import Spending, budget_of, leg_over_budget, legs_in_zones, spending, ways_home
from ...core.sensing.sweeps import sensor_of
from ...core.values.errors import SearchError
from ...processing_provider.resources import tr
from ...processing_provider.runtime.threads import RIGHT_OF_WAY
from ..entries import Entry, Stage
from ..search import Search
from ..state import PLAN_PAGE
from . import path_editing
from .marks import OVER_BUDGET, Marks
from .tools import put_away

_SNAP_PIXELS = 10
_LONGEST_LEG_M = 100_000


class DrawTool(QgsMapTool):
    """A click adds a leg, Backspace takes one back, a digit picks the drone, and a right click or Esc ends.

    `moved` gives the team's `Figures` and the sortie's `Spending`, both with the leg under the pointer. If that leg
    cannot be flown, they are without it. The text says what is wrong with the leg.
    """

    moved = pyqtSignal(object, object, str)

    def __init__(self, canvas: QgsMapCanvas, search: Search) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._search, self.marks, self._snap = search, Marks(canvas), QgsSnapIndicator(canvas)
        self._pointer: QgsPointXY | None = None
        self._flight: Flight | None = None
        search.entries_changed.connect(self._refresh)
        search.state_changed.connect(self._refresh)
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
        layer, stage = self._search.layer("paths"), self._search.stage
        if event.button() == Qt.MouseButton.RightButton:
            self._next_drone()
        elif event.button() == Qt.MouseButton.LeftButton and layer is not None and stage is not None:
            self._pointer = self._snapped(event)
            try:
                self._check_ground(layer, self._pointer, stage)
                start = _transform(stage.scenario.crs, layer.crs()).transform(QgsPointXY(*self._launch(stage)))
                point = self.toLayerCoordinates(layer, self._pointer)
                path_editing.extend(layer, self._search.state.drone, start, point, stage.cells[self._place(stage)])
            except (SearchError, QgsCsException) as error:
                self._search.background.said.emit(str(error), True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        layer, state = self._search.layer("paths"), self._search.state
        if event.key() in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete):
            self.take_back()
        elif event.matches(QKeySequence.StandardKey.Undo) and layer is not None:
            layer.undoStack().undo()
            layer.triggerRepaint()
        elif event.key() == Qt.Key.Key_Escape:
            put_away(self)
        elif event.text().isdecimal() and 1 <= int(event.text()) <= state.drones:
            self._search.change(drone=int(event.text()))
        else:
            return
        event.ignore()  # which tells QGIS that the key is dealt with

    def take_back(self, wholly: bool = False) -> None:
        """Remove the drone's last leg, or all."""
        try:
            if (layer := self._search.layer("paths")) is not None:
                path_editing.shorten(layer, self._search.state.drone, wholly)
        except SearchError as error:
            self._search.background.said.emit(str(error), True)

    def remove(self) -> None:
        self.canvas().viewport().removeEventFilter(self)
        put_away(self)
        self.marks.remove()

    def _next_drone(self) -> None:
        """Go on to a drone that has no path yet, or stop."""
        layer, state = self._search.layer("paths"), self._search.state
        if layer is not None and state.drone < state.drones and path_editing.feature_of(layer, state.drone + 1) is None:
            self._search.change(drone=state.drone + 1)
        else:
            put_away(self)

    def _snapped(self, event: QgsMapMouseEvent) -> QgsPointXY:
        """By the project's snapping, and always to the launch point."""
        point = event.snapPoint()
        self._snap.setMatch(event.mapPointMatch())
        if (stage := self._search.stage) is not None and not event.mapPointMatch().isValid():
            try:
                launch = _transform(stage.scenario.crs, self._map_crs()).transform(QgsPointXY(*self._launch(stage)))
            except QgsCsException:
                return point
            if launch.distance(point) < _SNAP_PIXELS * self.canvas().mapUnitsPerPixel():
                return launch
        return point

    def _place(self, stage: Stage) -> int:
        """That in the team of the drone which is drawn for."""
        return int((self._search.state.drone - 1) % stage.mission.drones)

    def _drone(self, stage: Stage) -> Resource:
        return Resource.of(stage.mission, self._place(stage))

    def _launch(self, stage: Stage) -> Floats:
        return np.asarray(stage.launches[self._place(stage)])

    def _map_crs(self) -> QgsCoordinateReferenceSystem:
        return self.canvas().mapSettings().destinationCrs()

    def _refresh(self) -> None:
        layer, entry = self._search.layer("paths"), self._search.entries.get(self._search.state.paths)
        if self._search.state.paths not in self._search.stale:
            feature = (
                None if layer is None or entry is None else path_editing.feature_of(layer, self._search.state.drone)
            )
            self._flight = None if feature is None or entry is None else entry.flight_of(feature.id())
        if (
            layer is None
            or not self._search.state.map
            or self._search.state.selected != self._search.state.paths
            or self._search.state.page != PLAN_PAGE
        ):
            put_away(self)
        self._point_at(self._pointer)

    def _point_at(self, point: QgsPointXY | None) -> None:
        self._pointer, search = point, self._search
        stage, entry = search.stage, search.entries.get(search.state.paths)
        if point is None:
            self._snap.setMatch(QgsPointLocator.Match())
        if search.state.paths in search.stale and point is not None:
            return  # the figures stand until the new ones come
        self.marks.clear()
        if stage is None or (entry is None and search.state.paths):
            self.moved.emit(None, None, "")
        elif entry is None:
            unspent = spending(None, Budget(self._drone(stage), stage.scenario.landscape), stage.mission)
            self.moved.emit(Figures(), unspent, "")
        else:
            with RIGHT_OF_WAY:
                preview = self._preview(point, entry, stage)
            self.moved.emit(*preview)

    def _preview(self, point: QgsPointXY | None, entry: Entry, stage: Stage) -> tuple[Figures, Spending, str]:
        """Mark the leg to `point`, and give what `moved` gives."""
        before = self._flight
        landscape = stage.scenario.landscape
        if before is None:
            budget = Budget(self._drone(stage), landscape, entry.live.plan.zones)
        else:
            budget = budget_of(before, entry.live.plan, entry.mission, landscape)
        as_drawn = (entry.live.figures, spending(before, budget, stage.mission))
        leg = self._leg(self._launch(stage) if before is None else before.xy[-1], point, stage.scenario.crs)
        if leg is None:
            return *as_drawn, ""

        line = shapely.linestrings(leg)
        try:
            whole = entry.live.extended(leg, before, self._drone(stage))
            excess = leg_over_budget(whole, before, budget, stage.mission)
        except SearchError as error:
            self.marks.show(stage.scenario.crs, OVER_BUDGET, b"", line.wkb, b"")
            return *as_drawn, str(error)
        colour = line_colour(self._search.state.drone - 1)
        swath = sensor_of(whole.resource).outline(line)
        dashed = shapely.MultiLineString([leg, *ways_home([whole])])
        is_in_zone = not legs_in_zones([leg], stage.no_fly, stage.mission.no_fly_margin_m).is_empty
        red = line if is_in_zone else shapely.LineString(excess)
        self.marks.show(stage.scenario.crs, colour, swath.wkb, dashed.wkb, red.wkb)
        caution = tr("This leg enters a no-fly zone or its margin.") if is_in_zone else ""
        return entry.live.with_flight(whole, before), spending(whole, budget, stage.mission), caution

    def _check_ground(self, layer: QgsVectorLayer, point: QgsPointXY, stage: Stage) -> None:
        """Refuse an aircraft's leg over unknown ground, with which the layer could not be scored."""
        if not stage.mission.has_aircraft:
            return
        start = self._launch(stage)
        if (feature := path_editing.feature_of(layer, self._search.state.drone)) is not None:
            *_, last = feature.geometry().vertices()
            end = _transform(layer.crs(), stage.scenario.crs).transform(QgsPointXY(last))
            start = np.array([end.x(), end.y()])
        if (leg := self._leg(start, point, stage.scenario.crs)) is not None:
            self._drone(stage).fly(leg, stage.scenario.landscape)

    def _leg(self, start: Floats, point: QgsPointXY | None, crs: str) -> Floats | None:
        if point is None:
            return None
        try:
            end = _transform(self._map_crs(), crs).transform(point)
        except QgsCsException:
            return None
        return np.array([start, (end.x(), end.y())]) if math.dist(start, (end.x(), end.y())) < _LONGEST_LEG_M else None


def _transform(*systems: str | QgsCoordinateReferenceSystem) -> QgsCoordinateTransform:
    return QgsCoordinateTransform(*(QgsCoordinateReferenceSystem(each) for each in systems), QgsProject.instance())
