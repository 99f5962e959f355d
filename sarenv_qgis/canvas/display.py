"""Showing the leaderboard's chosen plan on the map: its lines, swath and faults, and what it leaves unsearched."""

from __future__ import annotations

from pathlib import Path

import shapely
from qgis.gui import QgsMapCanvas

from ...core.files.rasters.raster import write_geotiff
from ...core.reports import styles
from ...core.reports.palette import CONFLICT_COLOUR
from ...core.scoring.overlays import unsearched
from ...core.values.errors import SearchError
from ...core.values.feedback import Feedback
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import from_frame
from ..entries import Entry, Stage, plain_lines
from ..search import Search
from ..state import RESULTS_PAGE
from . import periods, project_files, project_layers
from .marks import IN_A_ZONE, OUT_OF_SIGHT, Halo, Marks

_SWATH_COLOUR = "#ffffff"


class Display:
    def __init__(self, search: Search, canvas: QgsMapCanvas) -> None:
        self._search = search
        self.marks = Marks(canvas)
        self.out_of_sight = Halo(canvas, OUT_OF_SIGHT, 9)
        self.conflicts = Halo(canvas, CONFLICT_COLOUR, 16)
        self.in_zones = Halo(canvas, IN_A_ZONE, 10)
        self._all_marks = (self.marks, self.out_of_sight, self.conflicts, self.in_zones)
        self._is_hidden = False
        self._shown: tuple[str, Entry | None, bool, bool] = ("", None, False, False)
        search.entries_changed.connect(self._update)
        search.state_changed.connect(self._update)
        search.stage_changed.connect(self._show_launches)

    def remove(self) -> None:
        for marks in self._all_marks:
            marks.remove()

    def _show_launches(self) -> None:
        stage = self._search.stage
        project_layers.remove("launch")
        if stage is not None and stage.mission.launches:
            project_layers.add(
                from_frame(stage.launch_layer(), "Point"), tr("Launch points"), "launch", styles.launch_points()
            )

    def set_hidden(self, hidden: bool) -> None:
        """Hide the plan, so that its playback can be seen."""
        self._is_hidden = hidden
        self._update()

    def _update(self) -> None:
        state, stage = self._search.state, self._search.stage
        entry = self._search.entries.get(state.selected)
        is_hidden = self._is_hidden or state.page == RESULTS_PAGE
        wanted = (state.selected, entry, state.unsearched and not is_hidden, is_hidden)
        if wanted == self._shown:
            return
        before, self._shown = self._shown, wanted
        for marks in self._all_marks:
            marks.clear()
        if entry is not None and stage is not None and not is_hidden:
            self._mark(entry, stage.scenario.crs)
        try:
            self._show_lines(entry, stage, is_hidden, is_another=before[0] != state.selected or before[3] != is_hidden)
            if wanted[2] or before[2]:
                self._show_unsearched(entry if wanted[2] else None, stage)
        except SearchError as error:
            self._search.background.said.emit(str(error), True)

    def _mark(self, entry: Entry, crs: str) -> None:
        self.marks.show(crs, _SWATH_COLOUR, entry.swath, entry.ways_home, entry.excess)
        self.out_of_sight.show(crs, entry.out_of_sight)
        self.in_zones.show(crs, entry.in_zones)
        if entry.conflicts is not None:
            self.conflicts.show(crs, shapely.MultiLineString(list(entry.conflicts.geometry)).wkb)

    def _show_lines(self, entry: Entry | None, stage: Stage | None, is_hidden: bool, is_another: bool) -> None:
        state = self._search.state
        project_layers.remove("plan")
        is_planners = state.selected not in state.attempts and not is_hidden
        if is_planners and stage is not None and entry is not None and entry.score is not None:
            style = styles.paths(entry.score.drones["drone"], width_mm=0.7)
            title = tr("Plan: {}").format(entry.name)
            periods.add(plain_lines(entry.records, stage), title, "plan", style, state.period)
        if is_another and state.selected:
            for layer in self._search.layers("attempts"):
                if layer.id() == state.selected or project_layers.role_of(layer):
                    project_layers.show(layer, layer.id() == state.selected and not is_hidden)

    def _show_unsearched(self, entry: Entry | None, stage: Stage | None) -> None:
        background = self._search.background
        background.cancel("stage/unsearched")
        if stage is None or entry is None or entry.score is None:
            self._put_unsearched(None)
            return
        plan = entry.score.plan
        scenario = stage.scenario
        file = project_files.scratch_folder() / "unsearched.tif"

        def write(feedback: Feedback) -> tuple[Path, str]:
            write_geotiff(file, unsearched(scenario, plan, feedback), scenario.grid, {})
            return file, styles.probability(scenario)

        background.compute("stage/unsearched", write, self._put_unsearched)

    def _put_unsearched(self, file_and_style: tuple[Path, str] | None) -> None:
        """It takes the map's place, in the map's colours."""
        project_layers.remove("unsearched")
        if file_and_style is not None:
            file, style = file_and_style
            periods.add(str(file), tr("Still unsearched"), "unsearched", style, self._search.state.period)
        if (layer := self._search.layer("map")) is not None:
            project_layers.show(layer, file_and_style is None)
