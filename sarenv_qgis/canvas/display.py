"""Showing the leaderboard's chosen plan on the map: its lines, swath and conflicts, and what it leaves unsearched."""

from __future__ import annotations

from pathlib import Path

import shapely
from qgis.core import QgsProcessingUtils, QgsProject
from qgis.gui import QgsMapCanvas

from ...core.files.rasters.raster import write_geotiff
from ...core.files.scratch import new_folder
from ...core.reports import styles
from ...core.scoring.overlays import unsearched
from ...core.sensing.sweeps import sensor_of
from ...core.values.errors import SearchError
from ...core.values.feedback import Feedback
from ...processing_provider.resources import tr
from ..entries import Entry, Stage, plain_lines
from ..search import Search
from . import project_files, project_layers
from .marks import ConflictMarks, Marks

_SWATH_COLOUR, _LAUNCH_COLOUR = "#ffffff", "#22262b"


class Display:
    def __init__(self, search: Search, canvas: QgsMapCanvas) -> None:
        self._search, self.marks, self.launch = search, Marks(canvas), Marks(canvas)
        self.conflicts = ConflictMarks(canvas)
        self._is_hidden = False
        self._shown: tuple[str, Entry | None, bool, bool] = ("", None, False, False)
        search.entries_changed.connect(self._update)
        search.state_changed.connect(self._update)
        search.stage_changed.connect(self._mark_launch)

    def _mark_launch(self) -> None:
        stage = self._search.stage
        self.launch.clear()
        if stage is not None and stage.mission.launches:
            pad = shapely.Point(stage.launch).buffer(sensor_of(stage.mission).swath_m / 2)
            self.launch.show(stage.scenario.crs, _LAUNCH_COLOUR, pad.wkb, pad.exterior.wkb, b"")

    def set_hidden(self, hidden: bool) -> None:
        """Hide the plan, so that its playback can be seen."""
        self._is_hidden = hidden
        self._update()

    def _update(self) -> None:
        state, stage = self._search.state, self._search.stage
        entry = self._search.entries.get(state.selected)
        wanted = (state.selected, entry, state.unsearched, self._is_hidden)
        if wanted == self._shown:
            return
        before, self._shown = self._shown, wanted
        self.marks.clear()
        self.conflicts.clear()
        if entry is not None and stage is not None and not self._is_hidden:
            self.marks.show(stage.scenario.crs, _SWATH_COLOUR, entry.swath, entry.ways_home, entry.excess)
            if entry.conflicts is not None:
                stretches = shapely.MultiLineString(list(entry.conflicts.geometry))
                self.conflicts.show(stage.scenario.crs, _SWATH_COLOUR, b"", b"", stretches.wkb)
        try:
            self._show_lines(entry, stage, is_another=before[0] != state.selected or before[3] != self._is_hidden)
            if state.unsearched or before[2]:
                self._show_unsearched(entry, stage)
        except SearchError as error:
            self._search.background.said.emit(str(error), True)

    def _show_lines(self, entry: Entry | None, stage: Stage | None, is_another: bool) -> None:
        state = self._search.state
        project_layers.remove("plan")
        is_planners = state.selected not in state.attempts and not self._is_hidden
        if is_planners and stage is not None and entry is not None and entry.score is not None:
            style = styles.paths(entry.score.drones["drone"], width_mm=0.7)
            project_layers.add(plain_lines(entry.records, stage), tr("Plan: {}").format(entry.name), "plan", style)
        if is_another and state.selected:
            for layer in project_layers.with_role("paths"):
                project_layers.show(layer, False)
            if (layer := QgsProject.instance().mapLayer(state.selected)) is not None:
                project_layers.show(layer, not self._is_hidden)

    def _show_unsearched(self, entry: Entry | None, stage: Stage | None) -> None:
        background = self._search.background
        background.cancel("stage/unsearched")
        if not self._search.state.unsearched or stage is None or entry is None or entry.score is None:
            self._put_unsearched(None)
            return
        plan = entry.score.plan
        scenario = stage.scenario
        file = new_folder(Path(QgsProcessingUtils.tempFolder())) / "unsearched.tif"

        def write(feedback: Feedback) -> tuple[Path, str]:
            write_geotiff(file, unsearched(scenario, plan, feedback), scenario.grid, {})
            return file, styles.probability(scenario)

        background.compute("stage/unsearched", write, self._put_unsearched)

    def _put_unsearched(self, file_and_style: tuple[Path, str] | None) -> None:
        """It takes the map's place, in the map's colours."""
        project_layers.remove("unsearched")
        if file_and_style is not None:
            file, style = file_and_style
            project_layers.add(project_files.copy_of(file, unique=False), tr("Still unsearched"), "unsearched", style)
            file.unlink()
        if (layer := self._search.layer("map")) is not None:
            project_layers.show(layer, file_and_style is None)
