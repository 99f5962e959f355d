"""The results are what was flown in a period and what came of it. They lead to the next period, and back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
from qgis.core import QgsMapLayer, QgsProject
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ..core import Scenario
from ..core.jobs import live_batteries, live_flights, live_maps
from ..core.jobs.coverage import Debrief
from ..core.jobs.live_plans import ScoredPlan
from ..core.jobs.live_setup import Setup
from ..core.values.errors import InputError
from ..core.values.feedback import Feedback
from ..processing_provider.resources import tr
from ..processing_provider.runtime.layers import Records, to_frame
from .canvas import case_layers, periods, project_files, project_layers
from .incident import Incident, records_of
from .state import PERIOD_KEYS, PLAN_PAGE, State

BATTERIES = "qsarenv/batteries"
"""This property of an import's layer holds what its logs took from the batteries."""
_MOST_NAMES = 3


class Results(QObject):
    """The results have a `debrief` of the map, the imports and the segments, which is None while it is computed.

    `stated` is what the user says of the next import alone: its `altitude_m`, and the keywords of `with_stated`.
    """

    changed = pyqtSignal()
    refused = pyqtSignal()

    def __init__(self, incident: Incident) -> None:
        super().__init__(incident)
        self._incident = incident
        self.debrief: Debrief | None = None
        self.stated: dict[str, Any] = {}
        self._stated_for: tuple[object, ...] = ()
        self._inputs: tuple[object, ...] = ()
        self._settle = QTimer(self, singleShot=True, interval=100, timeout=self._compute)
        incident.state_changed.connect(self._follow)
        incident.setup_changed.connect(self._follow)
        incident.results_edited.connect(self._forget)

    def add_files(self, files: Sequence[Path], index: int) -> None:
        """Add logs, mission files, photos and folders of photos, which the team's resource at `index` has flown."""
        names = [file.name for file in files]
        source = ", ".join(names[:_MOST_NAMES] if len(names) <= _MOST_NAMES else [*names[:_MOST_NAMES], "…"])
        work = partial(live_batteries.import_logs, files, self._setup(), index)

        def add(read: tuple[gpd.GeoDataFrame, str]) -> None:
            lines, batteries = read
            self.add_lines(lines, source, index, batteries)

        self._incident.background.compute(f"logs/read {source}/", work, add, tr("Reading the logs"))

    def add_lines(self, lines: gpd.GeoDataFrame, source: str, index: int, batteries: str = "") -> None:
        """Add lines that the team's resource at `index` has flown. What they record counts before what it has.

        `batteries` is the record of what their logs took from the batteries, which their layer keeps.
        """
        incident = self._incident
        chosen = incident.plans.get(incident.state.selected)
        plans = [chosen] if chosen else list(incident.plans.values())
        work = partial(live_flights.lines_as_flown, lines, self._setup(), index, self._all_stated(), plans)
        self._add(work, source, batteries)

    def add_plan(self, scored: ScoredPlan) -> None:
        """Add a plan as if it was flown."""
        work = partial(live_flights.plan_as_flown, scored, self._all_stated())
        self._add(work, tr("{}, as planned").format(scored.name))

    def take_back(self, key: str) -> None:
        """Remove the import of this period whose layer has this id."""
        self._incident.restarted.emit()
        project_layers.remove_layers([QgsProject.instance().mapLayer(key)])

    def start_next_period(self) -> None:
        """End the period, and go on with the map that remains."""
        state = self._incident.state
        if not state.logs or self.debrief is None:
            raise InputError(tr("Nothing was flown in this period. Add its logs first."))
        folder = project_files.scratch_folder()
        work = partial(live_maps.stored, self.debrief.operation.now, folder)
        then = partial(self._enter_next_period, folder, state)
        self._incident.background.compute("scenario", work, then, tr("Making the next period's map"))

    def reopen_last_period(self) -> None:
        """Go back into the last period, to take back or add imports. Paths that were drawn since go with it."""
        state = self._incident.state
        scenario = self._setup().scenario
        if state.logs:
            raise InputError(tr("Period {} has imports of its own. Take those back first.").format(state.period))
        if not (flights := live_flights.flights_by_period(scenario)):
            raise InputError(tr("The map was opened without the flights of its earlier periods. Open their folder."))
        folder = project_files.scratch_folder()
        work = partial(live_flights.reopen_period, scenario, folder)
        then = partial(self._enter_last_period, folder, *flights[max(flights)])
        self._incident.background.compute("scenario", work, then, tr("Reopening the period"))

    def _all_stated(self) -> dict[str, Any]:
        return self.stated | {"pod": self._incident.state.pod}

    def _add(self, work: Callable[[Feedback], gpd.GeoDataFrame], source: str, batteries: str = "") -> None:
        """Add the flights that `work` returns as an import of this period."""
        incident = self._incident

        def add(flights: gpd.GeoDataFrame) -> None:
            layer = periods.add_flown(flights, source, incident.state.period, incident.state.team.names)
            layer.setCustomProperty(BATTERIES, batteries)
            incident.change(logs=[*incident.state.logs, layer.id()])

        incident.background.compute(f"logs/add {source}/", work, add, tr("Reading the logs"), self.refused.emit)

    def _setup(self) -> Setup:
        if self._incident.setup is None:
            raise InputError(tr("The map is not open yet, or the team is not complete. See the pages Case and Team."))
        return self._incident.setup

    def _enter_next_period(self, folder: Path, asked_in: State, scenario: Scenario) -> None:
        incident = self._incident
        if (incident.state.map, incident.state.logs) != (asked_in.map, asked_in.logs):
            return
        ended = incident.state.values(PERIOD_KEYS)
        incident.draw_in(None)
        incident.change(unsearched=False)
        _file_under(incident.state.period, [ended["map"], *ended["attempts"]])
        raster = periods.add_map(folder, incident.state.period + 1)
        self._enter(raster, scenario, State().values(PERIOD_KEYS), [*incident.state.earlier, ended], page=PLAN_PAGE)
        if (hours := incident.state.hours_missing) is not None and not incident.state.last_seen:
            text = tr("The person still counts as missing for {:g} h. Bring that up to date on the page Case.")
            incident.background.said.emit(text.format(hours), False)

    def _enter_last_period(self, folder: Path, source: str, flights: gpd.GeoDataFrame, scenario: Scenario) -> None:
        incident = self._incident
        state = incident.state
        last = dict(state.earlier[-1])
        project = QgsProject.instance()
        logs = [project.mapLayer(key) for key in last["logs"]]
        outdated = [
            *periods.layers_in(state.period - 1, "map"),
            *periods.layers_in(state.period, "map", *periods.RESULT_ROLES),
        ]
        if not logs or None in logs:
            outdated += [layer for layer in logs if layer is not None]
            last["logs"] = [periods.add_flown(flights, source, state.period - 1, state.team.names).id()]
        last["attempts"] = [key for key in (*last["attempts"], *state.attempts) if project.mapLayer(key)]
        incident.draw_in(None)
        _file_under(state.period - 1, state.attempts)
        self._enter(periods.add_map(folder, state.period - 1), scenario, last, state.earlier[:-1], page=state.page)
        project_layers.remove_layers(outdated)

    def _enter(
        self, raster: QgsMapLayer, scenario: Scenario, period: dict[str, Any], earlier: list[dict[str, Any]], page: int
    ) -> None:
        case_layers.hand_over(self._incident.state.map, raster.id())
        self._incident.restarted.emit()
        self._incident.change_map(raster, scenario, **period, earlier=earlier, page=page, drone=1)

    def _follow(self) -> None:
        state = self._incident.state
        if (state.map, state.logs) != self._stated_for:
            self._stated_for = (state.map, state.logs)
            self.stated.clear()
        if (inputs := (self._incident.scenario, state.logs, state.segments)) != self._inputs:
            self._inputs = inputs
            self._forget()

    def _forget(self) -> None:
        self._incident.background.cancel("results")
        self.debrief = None
        self._settle.start()
        self.changed.emit()

    def _compute(self) -> None:
        incident = self._incident
        scenario = incident.scenario
        if scenario is None:
            return
        imports = [(layer.customProperty(periods.SOURCE), records_of(layer)) for layer in incident.layers("logs")]
        segments = incident.layer("segments")
        outlines = None if segments is None else records_of(segments)
        pod_file = project_files.scratch_folder() / "pod.tif"
        period = incident.state.period

        def take(result: tuple[Debrief, str]) -> None:
            self.debrief, made_of = result
            periods.put_results(self.debrief, pod_file, made_of, period)
            self.changed.emit()

        def fail() -> None:
            project_layers.remove_layers(periods.layers_in(period, *periods.RESULT_ROLES))

        work = partial(_debrief, scenario, imports, outlines, pod_file)
        incident.background.compute("results", work, take, tr("Scoring the flights") if imports else "", fail)


def _debrief(
    scenario: Scenario, imports: list[tuple[str, Records]], segments: Records | None, pod_file: Path, feedback: Feedback
) -> tuple[Debrief, str]:
    frames = [(source, to_frame(records)) for source, records in imports]
    outlines = to_frame(segments) if segments and segments.rows else None
    return live_flights.debrief_period(scenario, frames, outlines, pod_file, feedback)


def _file_under(period: int, keys: Sequence[str]) -> None:
    """Move the dock's own layers into a period's groups, and switch the user's off."""
    for layer in project_layers.with_ids(keys):
        if role := project_layers.role_of(layer):
            project_layers.move(layer, periods.group_for(role, period))
        else:
            project_layers.show(layer, False)
