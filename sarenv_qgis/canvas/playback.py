"""Playing a plan in QGIS's Temporal Controller, whose clock then shows the time since take-off."""

from __future__ import annotations

import math

from qgis.core import Qgis, QgsDateTimeRange, QgsInterval, QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime, QTimeZone
from qgis.PyQt.QtWidgets import QDockWidget

from ...core.reports import styles
from ...core.scoring.overlays import timed_pieces
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import from_frame
from ..entries import Entry
from . import project_layers

_FRAMES = 120
_FRAMES_PER_S = 8


class Playback:
    def __init__(self, iface: QgisInterface) -> None:
        self._iface, self._is_on = iface, False

    def start(self, entry: Entry) -> None:
        score = entry.score
        if score is None or score.persons is None:
            return
        start = QDateTime(QDate.currentDate(), QTime(0, 0), QTimeZone.utc())
        epoch_ms = start.toMSecsSinceEpoch()
        pieces = from_frame(timed_pieces(score.plan, score.landscape), "LineString")
        persons = from_frame(score.persons[["person", "time_min", "drone", "geometry"]], "Point")
        for records, name, role, style in (
            (
                pieces,
                tr("Playback: {}").format(entry.name),
                "playback",
                styles.growing_swath(score.drones["drone"], epoch_ms),
            ),
            (persons, tr("Imaginary lost persons"), "persons", styles.persons_over_time(epoch_ms)),
        ):
            layer = project_layers.add(records, name, role, style)
            layer.temporalProperties().setMode(Qgis.VectorTemporalMode.RedrawLayerOnly)
            layer.temporalProperties().setIsActive(True)

        step_s = max(1, math.ceil(score.duration_min * 60 / _FRAMES))
        span = QgsDateTimeRange(start, start.addSecs(step_s * (math.ceil(score.duration_min * 60 / step_s) + 1)))
        QgsProject.instance().timeSettings().setTemporalRange(span)
        controller, self._is_on = self._iface.mapCanvas().temporalController(), True
        controller.setNavigationMode(Qgis.TemporalNavigationMode.Animated)
        controller.setTemporalExtents(span)
        controller.setFrameDuration(QgsInterval(step_s, Qgis.TemporalUnit.Seconds))
        controller.setFramesPerSecond(_FRAMES_PER_S)
        controller.setTemporalRangeCumulative(False)
        controller.rewindToStart()
        controller.playForward()
        self._show_controller(True)

    def stop(self) -> None:
        project_layers.remove("playback", "persons")
        if self._is_on:
            controller, self._is_on = self._iface.mapCanvas().temporalController(), False
            controller.pause()
            controller.setNavigationMode(Qgis.TemporalNavigationMode.Disabled)
            self._show_controller(False)

    def _show_controller(self, visible: bool) -> None:
        if dock := self._iface.mainWindow().findChild(QDockWidget, "Temporal Controller"):
            dock.setVisible(visible)
            self._iface.mainWindow().resizeDocks([dock], [9 * dock.fontMetrics().height()], Qt.Orientation.Vertical)
