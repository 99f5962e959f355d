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
from ..core.jobs import live_flights
from ..core.jobs.coverage import Debrief
from ..core.jobs.live_flights import Import, Importer
from ..core.jobs.live_plans import ScoredPlan
from ..core.jobs.live_setup import Setup
from ..core.jobs.sorties import list_sorties
from ..core.values.errors import InputError
from ..core.values.feedback import SILENT, Feedback
from ..core.values.sortie_states import TASKED, UNDER_WAY
from ..core.values.vocabulary import NOTE, RESULT
from ..processing_provider.resources import tr
from ..processing_provider.runtime.layers import Records, to_frame
from .canvas import case_layers, periods, project_files, project_layers
from .incident import Imports, Incident, frames_of, records_of
from .state import PERIOD_KEYS, PLAN_PAGE, State

BATTERIES = "qsarenv/batteries"
"""This property of an import's layer holds what its logs took from the batteries."""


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

    @property
    def has_searched(self) -> bool:
        """Return whether anything of the present period counts yet."""
        searches = () if self.debrief is None else self.debrief.operation.now.origin.searches
        return len(searches) == self._incident.state.period

    def add_files(self, files: Sequence[Path], index: int | None) -> None:
        """Add logs, tracks, mission files and photos: those of the resource at `index`, or each finds its own."""
        self._add(partial(self.importer(index).of_files, files), str(files))

    def add_lines(self, lines: gpd.GeoDataFrame, source: str, index: int | None) -> None:
        """Add lines, likewise. What they record counts before what the team has."""
        importer = self.importer(index)
        self._add(lambda feedback: [importer.of_lines(lines, source, feedback)], source)

    def add_plan(self, scored: ScoredPlan) -> None:
        """Add a plan as if it was flown."""
        source, stated = tr("{}, as planned").format(scored.name), self._all_stated()
        self._add(lambda feedback: [live_flights.plan_as_flown(scored, source, stated, feedback)], source)

    def take_back(self, key: str) -> None:
        """Remove the import of this period whose layer has this id."""
        layer = QgsProject.instance().mapLayer(key)
        self._incident.restarted.emit()
        self._incident.log(NOTE, tr("“{}” is taken back.").format(layer.customProperty(periods.SOURCE)))
        project_layers.remove_layers([layer])

    def start_next_period(self) -> None:
        """End the period, and go on with the map that remains."""
        state, scenario = self._incident.state, self._incident.scenario
        if self.debrief is None or scenario is None or not self.has_searched:
            raise InputError(tr("Nothing was searched in this period. Add its logs first."))
        folder = project_files.scratch_folder()
        work = partial(live_flights.next_period, self.debrief, scenario, state.time_zone, folder)
        then = partial(self._enter_next_period, folder, self.debrief)
        self._incident.background.compute("scenario", work, then, tr("Making the next period's map"))

    def reopen_last_period(self) -> None:
        """Go back into the last period, to take back or add imports. Paths that were drawn since go with it."""
        state = self._incident.state
        scenario = self._setup().scenario
        if state.logs or state.in_force:
            text = tr("Period {} has begun. Take back its imports, and remove the layer of its tasked plan, first.")
            raise InputError(text.format(state.period))
        if not (flights := live_flights.flights_by_period(scenario)):
            raise InputError(tr("The map was opened without the flights of its earlier periods. Open their folder."))
        folder = project_files.scratch_folder()
        work = partial(live_flights.reopen_period, scenario, folder)
        then = partial(self._enter_last_period, folder, *flights[max(flights)])
        self._incident.background.compute("scenario", work, then, tr("Reopening the period"))

    def _all_stated(self) -> dict[str, Any]:
        return self.stated | {"pod": self._incident.state.pod}

    def importer(self, index: int | None) -> Importer:
        """Return what makes flights of the next import, which is that of the resource at `index` if one is given."""
        incident = self._incident
        chosen = incident.plans.get(incident.state.in_force or incident.state.selected)
        if chosen is None and incident.state.in_force:
            raise InputError(tr("The plan in force is being read. Try again in a moment."))
        assignments = incident.layer("assignments")
        return Importer(
            setup=self._setup(),
            plans=[chosen] if chosen else list(incident.plans.values()),
            assignments=None if assignments is None else to_frame(records_of(assignments)),
            index=index,
            stated=self._all_stated(),
        )

    def add_imports(self, imports: Sequence[Import]) -> None:
        """Add imports to this period, each as a layer."""
        incident, keys = self._incident, []
        for each in imports:
            layer = periods.add_flown(each.flights, each.source, incident.state.period, incident.state.team.names)
            layer.setCustomProperty(BATTERIES, each.batteries)
            keys.append(layer.id())
            incident.log(RESULT, *each.findings or [tr("“{}” is added.").format(each.source)])
        incident.change(logs=[*incident.state.logs, *keys])

    def _add(self, work: Callable[[Feedback], list[Import]], key: str) -> None:
        title = tr("Reading the logs")
        self._incident.background.compute(f"logs/add {key}/", work, self.add_imports, title, self.refused.emit)

    def _setup(self) -> Setup:
        if self._incident.setup is None:
            raise InputError(tr("The map is not open yet, or the team is not complete. See the pages Case and Team."))
        return self._incident.setup

    def _enter_next_period(self, folder: Path, made_of: Debrief, scenario: Scenario) -> None:
        incident = self._incident
        if self.debrief is not made_of:
            return
        ended, unfinished = incident.state.values(PERIOD_KEYS), self.unfinished()
        incident.draw_in(None)
        incident.change(unsearched=False)
        _file_under(incident.state.period, [ended["map"], *ended["attempts"]])
        raster = periods.add_map(folder, incident.state.period + 1)
        self._enter(raster, scenario, State().values(PERIOD_KEYS), [*incident.state.earlier, ended], page=PLAN_PAGE)
        if unfinished:
            text = tr("These do not count, since nothing came back of them: {}. To add that, reopen the period.")
            incident.background.said.emit(text.format("; ".join(unfinished)), False)
        if (hours := incident.state.hours_missing) is not None and not incident.state.last_seen:
            text = tr("The person still counts as missing for {:g} h. Bring that up to date on the page Case.")
            incident.background.said.emit(text.format(hours), False)

    def unfinished(self) -> list[str]:
        """Return the titles of the sorties and the assignments that were tasked, and are neither over nor logged."""
        incident = self._incident
        layers = map(incident.layer, ("in_force", "assignments"))
        paths, assignments = (None if layer is None else to_frame(records_of(layer)) for layer in layers)
        entries = list_sorties(paths, assignments, frames_of(incident.imports()) or None, feedback=SILENT).entries
        return [each.title for each in entries if each.state in (TASKED, UNDER_WAY)]

    def _enter_last_period(self, folder: Path, source: str, flights: gpd.GeoDataFrame, scenario: Scenario) -> None:
        incident = self._incident
        state = incident.state
        last = State().values(PERIOD_KEYS) | state.earlier[-1]
        project = QgsProject.instance()
        logs = [project.mapLayer(key) for key in last["logs"]]
        outdated = [
            *periods.layers_in(state.period - 1, "map"),
            *periods.layers_in(state.period, "map", "assignments", *periods.RESULT_ROLES),
        ]
        if None in logs or not (
            logs or project.mapLayer(last["assignments"]) or set(last["attempts"]) & set(state.tasked)
        ):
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
        if (
            inputs := (self._incident.scenario, state.logs, state.segments, state.in_force, state.assignments)
        ) != self._inputs:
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
        imports = incident.imports()
        layers = map(incident.layer, ("in_force", "assignments", "segments"))
        others = [None if layer is None else records_of(layer) for layer in layers]
        pod_file = project_files.scratch_folder() / "pod.tif"
        period = incident.state.period

        def take(result: tuple[Debrief, str]) -> None:
            self.debrief, made_of = result
            periods.put_results(self.debrief, pod_file, made_of, period)
            self.changed.emit()

        def fail() -> None:
            project_layers.remove_layers(periods.layers_in(period, *periods.RESULT_ROLES))

        work = partial(_debrief, scenario, imports, others, pod_file)
        incident.background.compute("results", work, take, tr("Scoring the flights") if imports else "", fail)


def _debrief(
    scenario: Scenario, imports: Imports, others: list[Records | None], pod_file: Path, feedback: Feedback
) -> tuple[Debrief, str]:
    in_force, assignments, segments = (to_frame(each) if each and each.rows else None for each in others)
    return live_flights.debrief_period(
        scenario, frames_of(imports), in_force, assignments, segments, pod_file, feedback
    )


def _file_under(period: int, keys: Sequence[str]) -> None:
    """Move the dock's own layers into a period's groups, and switch the user's off."""
    for layer in project_layers.with_ids(keys):
        if role := project_layers.role_of(layer):
            project_layers.move(layer, periods.group_for(role, period))
        else:
            project_layers.show(layer, False)
