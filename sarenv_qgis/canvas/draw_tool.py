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
from ..entries import Entry, Setup
from ..incident import Incident
from ..state import PLAN_PAGE
from . import path_layers
from .map_tools import put_away
from .marks import OVER_BUDGET, Marks

_SNAP_PIXELS = 10
_LONGEST_LEG_M = 100_000


class DrawTool(QgsMapTool):
    """A click adds a leg, Backspace takes one back, a digit picks the drone, and a right click or Esc ends.

    `moved` gives the team's `Figures` and the sortie's `Spending`, both with the leg under the pointer. If that leg
    cannot be flown, they are without it. The text says what is wrong with the leg.
    """

    moved = pyqtSignal(object, object, str)

    def __init__(self, canvas: QgsMapCanvas, incident: Incident) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._incident, self.marks, self._snap = incident, Marks(canvas), QgsSnapIndicator(canvas)
        self._pointer: QgsPointXY | None = None
        self._flight: Flight | None = None
        incident.entries_changed.connect(self._refresh)
        incident.state_changed.connect(self._refresh)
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
                self._check_ground(layer, self._pointer, setup)
                start = _transform(setup.scenario.crs, layer.crs()).transform(QgsPointXY(*self._launch(setup)))
                point = self.toLayerCoordinates(layer, self._pointer)
                path_layers.extend(layer, self._incident.state.drone, start, point, setup.cells[self._place(setup)])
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
        """Remove the drone's last leg, or all."""
        try:
            if (layer := self._incident.layer("paths")) is not None:
                path_layers.shorten(layer, self._incident.state.drone, wholly)
        except SearchError as error:
            self._incident.background.said.emit(str(error), True)

    def remove(self) -> None:
        self.canvas().viewport().removeEventFilter(self)
        put_away(self)
        self.marks.remove()

    def _next_drone(self) -> None:
        """Go on to a drone that has no path yet, or stop."""
        layer, state = self._incident.layer("paths"), self._incident.state
        if layer is not None and state.drone < state.drones and path_layers.feature_of(layer, state.drone + 1) is None:
            self._incident.change(drone=state.drone + 1)
        else:
            put_away(self)

    def _snapped(self, event: QgsMapMouseEvent) -> QgsPointXY:
        """By the project's snapping, and always to the launch point."""
        point = event.snapPoint()
        self._snap.setMatch(event.mapPointMatch())
        if (setup := self._incident.setup) is not None and not event.mapPointMatch().isValid():
            try:
                launch = _transform(setup.scenario.crs, self._map_crs()).transform(QgsPointXY(*self._launch(setup)))
            except QgsCsException:
                return point
            if launch.distance(point) < _SNAP_PIXELS * self.canvas().mapUnitsPerPixel():
                return launch
        return point

    def _place(self, setup: Setup) -> int:
        """That in the team of the drone which is drawn for."""
        return int((self._incident.state.drone - 1) % setup.mission.drones)

    def _drone(self, setup: Setup) -> Resource:
        return Resource.of(setup.mission, self._place(setup))

    def _launch(self, setup: Setup) -> Floats:
        return np.asarray(setup.launches[self._place(setup)])

    def _map_crs(self) -> QgsCoordinateReferenceSystem:
        return self.canvas().mapSettings().destinationCrs()

    def _refresh(self) -> None:
        layer, entry = self._incident.layer("paths"), self._incident.entries.get(self._incident.state.paths)
        if self._incident.state.paths not in self._incident.stale:
            feature = (
                None if layer is None or entry is None else path_layers.feature_of(layer, self._incident.state.drone)
            )
            self._flight = None if feature is None or entry is None else entry.flight_of(feature.id())
        if (
            layer is None
            or not self._incident.state.map
            or self._incident.state.selected != self._incident.state.paths
            or self._incident.state.page != PLAN_PAGE
        ):
            put_away(self)
        self._point_at(self._pointer)

    def _point_at(self, point: QgsPointXY | None) -> None:
        self._pointer, incident = point, self._incident
        setup, entry = incident.setup, incident.entries.get(incident.state.paths)
        if point is None:
            self._snap.setMatch(QgsPointLocator.Match())
        if incident.state.paths in incident.stale and point is not None:
            return  # the figures stand until the new ones come
        self.marks.clear()
        if setup is None or (entry is None and incident.state.paths):
            self.moved.emit(None, None, "")
        elif entry is None:
            unspent = spending(None, Budget(self._drone(setup), setup.scenario.landscape), setup.mission)
            self.moved.emit(Figures(), unspent, "")
        else:
            with RIGHT_OF_WAY:
                preview = self._preview(point, entry, setup)
            self.moved.emit(*preview)

    def _preview(self, point: QgsPointXY | None, entry: Entry, setup: Setup) -> tuple[Figures, Spending, str]:
        """Mark the leg to `point`, and give what `moved` gives."""
        before = self._flight
        landscape = setup.scenario.landscape
        if before is None:
            budget = Budget(self._drone(setup), landscape, entry.live.plan.zones)
        else:
            budget = budget_of(before, entry.live.plan, entry.mission, landscape)
        as_drawn = (entry.live.figures, spending(before, budget, setup.mission))
        leg = self._leg(self._launch(setup) if before is None else before.xy[-1], point, setup.scenario.crs)
        if leg is None:
            return *as_drawn, ""

        line = shapely.linestrings(leg)
        try:
            whole = entry.live.extended(leg, before, self._drone(setup))
            excess = leg_over_budget(whole, before, budget, setup.mission)
        except SearchError as error:
            self.marks.show(setup.scenario.crs, OVER_BUDGET, b"", line.wkb, b"")
            return *as_drawn, str(error)
        colour = line_colour(self._incident.state.drone - 1)
        swath = sensor_of(whole.resource).outline(line)
        dashed = shapely.MultiLineString([leg, *ways_home([whole])])
        is_in_zone = not legs_in_zones([leg], setup.no_fly, setup.mission.no_fly_margin_m).is_empty
        red = line if is_in_zone else shapely.LineString(excess)
        self.marks.show(setup.scenario.crs, colour, swath.wkb, dashed.wkb, red.wkb)
        caution = tr("This leg enters a no-fly zone or its margin.") if is_in_zone else ""
        return entry.live.with_flight(whole, before), spending(whole, budget, setup.mission), caution

    def _check_ground(self, layer: QgsVectorLayer, point: QgsPointXY, setup: Setup) -> None:
        """Refuse an aircraft's leg over unknown ground, with which the layer could not be scored."""
        if not setup.mission.has_aircraft:
            return
        start = self._launch(setup)
        if (feature := path_layers.feature_of(layer, self._incident.state.drone)) is not None:
            *_, last = feature.geometry().vertices()
            end = _transform(layer.crs(), setup.scenario.crs).transform(QgsPointXY(last))
            start = np.array([end.x(), end.y()])
        if (leg := self._leg(start, point, setup.scenario.crs)) is not None:
            self._drone(setup).fly(leg, setup.scenario.landscape)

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
