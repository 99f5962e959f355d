"""The chosen plan is shown on the map with its swath and its faults, and can be played back."""

from __future__ import annotations

import math
from pathlib import Path

from qgis.core import Qgis, QgsDateTimeRange, QgsInterval, QgsProject
from qgis.gui import QgisInterface, QgsMapCanvas, QgsVertexMarker
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime, QTimeZone
from qgis.PyQt.QtWidgets import QDockWidget

from ...core.jobs.live_plans import OPTIMISED, ScoredPlan, Sketch, save_unsearched
from ...core.jobs.live_sorties import Entry
from ...core.reports import styles
from ...core.reports.palette import CONFLICT_COLOUR
from ...core.values.errors import SearchError
from ...core.values.feedback import Feedback
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import Records, from_frame
from ..incident import Incident
from ..sorties import Sorties
from ..state import FLY_PAGE, RESULTS_PAGE
from . import path_layers, periods, project_files, project_layers
from .marks import IN_A_ZONE, LAUNCH_SITE, OUT_OF_SIGHT, OVER_BUDGET, Halo, Marks, Pins

_SWATH_COLOUR = "#ffffff"
_FAINT = 0.375

_FRAMES = 120
_FRAMES_PER_S = 8


class Display:
    """The display keeps the map in step with the chosen plan, and can show what that leaves unsearched.

    On the page Fly, the chosen sortie or assignment stands out, and the others are faint.
    """

    def __init__(self, incident: Incident, sorties: Sorties, canvas: QgsMapCanvas) -> None:
        self._incident = incident
        self._sorties = sorties
        self.marks = Marks(canvas)
        self.out_of_sight = Halo(canvas, OUT_OF_SIGHT, 9)
        self.conflicts = Halo(canvas, CONFLICT_COLOUR, 16)
        self.in_zones = Halo(canvas, IN_A_ZONE, 10)
        self.faults = Pins(canvas, OVER_BUDGET, QgsVertexMarker.IconType.ICON_RHOMBUS)
        self._all_marks = (self.marks, self.out_of_sight, self.conflicts, self.in_zones, self.faults)
        self.find = Pins(canvas, LAUNCH_SITE, QgsVertexMarker.IconType.ICON_CIRCLE)
        self._entry: Entry | None = None
        self._is_hidden = False
        self._shown: tuple[str, ScoredPlan | None, bool, bool] = ("", None, False, False)
        self._sketch: Sketch | None = None
        incident.sketched.connect(self._show_sketch, Qt.ConnectionType.QueuedConnection)
        incident.background.changed.connect(self._drop_sketch)
        incident.plans_changed.connect(self._update)
        incident.state_changed.connect(self._update)
        incident.state_changed.connect(self._mark_the_find)
        sorties.changed.connect(self._update)

    def remove(self) -> None:
        for marks in (*self._all_marks, self.find):
            marks.remove()
        self._show_entry(None)

    def set_hidden(self, hidden: bool) -> None:
        """Hide the plan, so that its playback can be seen."""
        self._is_hidden = hidden
        self._update()

    def _update(self) -> None:
        self._show_plan()
        entry = self._sorties.entry if self._incident.state.page == FLY_PAGE and self._incident.state.map else None
        self.marks.swath.setVisible(entry is None)
        self._show_entry(entry)

    def _show_entry(self, entry: Entry | None) -> None:
        """Draw a sortie or an assignment over the others, which become faint. Without one, none is faint."""
        opacity = 1.0 if entry is None else _FAINT
        for layer in project_layers.with_role("plan", "paths", "assignments"):
            if layer.opacity() != opacity and (entry is not None or layer.opacity() == _FAINT):
                layer.setOpacity(opacity)
                layer.triggerRepaint()
        if entry is self._entry:
            return
        self._entry = entry
        project_layers.remove("chosen")
        if entry is not None and (overview := self._sorties.overview) is not None:
            shape = entry.geometry
            records = Records({"label": "O"}, [[entry.title]], [shape.wkb], overview.listed.crs, shape.geom_type)
            periods.add(
                records,
                entry.title,
                "chosen",
                styles.chosen_task(entry.colour, bool(shape.area)),
                self._incident.state.period,
            )

    def _mark_the_find(self) -> None:
        closing = self._incident.state.record.closing
        place = None if closing is None else closing.place
        places = [] if place is None else [((place.lon, place.lat), tr("Found"))]
        if places != self.find.places:
            self.find.show("EPSG:4326", places)

    def _show_plan(self) -> None:
        state = self._incident.state
        scored = self._incident.plans.get(state.selected)
        is_hidden = self._is_hidden or state.page == RESULTS_PAGE
        wanted = (state.selected, scored, state.unsearched and not is_hidden, is_hidden)
        if wanted == self._shown:
            return
        before, self._shown = self._shown, wanted
        for marks in self._all_marks:
            marks.clear()
        if scored is not None and not is_hidden:
            self._mark(scored)
        try:
            self._show_lines(scored, is_hidden, is_another=before[0] != state.selected or before[3] != is_hidden)
            if wanted[2] or before[2]:
                self._show_unsearched(scored if wanted[2] else None)
        except SearchError as error:
            self._incident.background.said.emit(str(error), True)

    def _mark(self, scored: ScoredPlan) -> None:
        crs = scored.plan.crs
        self.marks.show(crs, _SWATH_COLOUR, scored.swath, scored.ways_home, scored.excess)
        self.out_of_sight.show(crs, scored.out_of_sight)
        self.in_zones.show(crs, scored.in_zones)
        self.conflicts.show(crs, scored.too_near)
        self.faults.show(crs, scored.faults)

    def _show_lines(self, scored: ScoredPlan | None, is_hidden: bool, is_another: bool) -> None:
        state = self._incident.state
        project_layers.remove("plan")
        self._sketch = None
        is_planners = state.selected not in state.attempts and not is_hidden
        if is_planners and scored is not None and scored.score is not None:
            self._add_lines(from_frame(scored.lines(), "LineString"), scored.name, scored.colours)
        if is_another and state.selected:
            for layer in self._incident.layers("attempts"):
                if layer.id() == state.selected or project_layers.role_of(layer):
                    project_layers.show(layer, layer.id() == state.selected and not is_hidden)

    def _add_lines(self, lines: Records, name: str, colours: dict[object, str]) -> None:
        style = styles.paths(colours, path_layers.WIDTH_MM)
        periods.add(lines, tr("Plan: {}").format(name), "plan", style, self._incident.state.period)

    def _show_sketch(self, sketch: Sketch) -> None:
        """Draw the lines of the chosen planner's first draft, until its score takes their place."""
        selected, scored, _, is_hidden = self._shown
        if self._is_awaited(sketch) and selected in ("", OPTIMISED) and scored is None and not is_hidden:
            self._sketch = sketch
            self._add_lines(from_frame(sketch.lines, "LineString"), tr("first draft"), sketch.colours)

    def _drop_sketch(self) -> None:
        if self._sketch is not None and not self._is_awaited(self._sketch):
            self._sketch = None
            project_layers.remove("plan")

    def _is_awaited(self, sketch: Sketch) -> bool:
        return sketch.setup is self._incident.setup and self._incident.background.is_busy("setup/plan")

    def _show_unsearched(self, scored: ScoredPlan | None) -> None:
        background = self._incident.background
        background.cancel("setup/unsearched")
        if scored is None or scored.score is None:
            self._put_unsearched(None)
            return
        file = project_files.scratch_folder() / "unsearched.tif"

        def write(feedback: Feedback) -> tuple[Path, str]:
            return save_unsearched(scored, file, feedback), styles.probability(scored.setup.scenario)

        background.compute("setup/unsearched", write, self._put_unsearched)

    def _put_unsearched(self, file_and_style: tuple[Path, str] | None) -> None:
        """Show a raster of what is unsearched in the map's place, or with None the map again."""
        project_layers.remove("unsearched")
        if file_and_style is not None:
            file, style = file_and_style
            periods.add(str(file), tr("Still unsearched"), "unsearched", style, self._incident.state.period)
        if (layer := self._incident.layer("map")) is not None:
            project_layers.show(layer, file_and_style is None)


class Playback:
    """A playback flies a plan in QGIS's Temporal Controller, whose clock then shows the time since take-off."""

    def __init__(self, iface: QgisInterface) -> None:
        self._iface, self._is_on = iface, False

    def start(self, scored: ScoredPlan) -> None:
        score = scored.score
        if score is None or score.persons is None:
            return
        start = QDateTime(QDate.currentDate(), QTime(0, 0), QTimeZone.utc())
        epoch_ms = start.toMSecsSinceEpoch()
        pieces = from_frame(scored.playback(), "LineString")
        persons = from_frame(score.persons[["person", "time_min", "drone", "geometry"]], "Point")
        for records, name, role, style in (
            (
                pieces,
                tr("Playback: {}").format(scored.name),
                "playback",
                styles.growing_swath(scored.colours, epoch_ms),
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
