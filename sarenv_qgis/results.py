"""What was flown in a period, what came of it, and the step to the next period and back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import pandas as pd
from qgis.core import QgsMapLayer, QgsProject
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ..core import Mission, Operation, Scenario
from ..core.flight.layers.plan_fields import cells_of
from ..core.flight.layers.stated import with_stated
from ..core.flight.plan import Plan
from ..core.geo.projection import WGS84, reproject
from ..core.jobs.coverage import Debrief, debrief, save_pod
from ..core.jobs.importing import import_flights
from ..core.jobs.scenarios import save_scenario
from ..core.values.errors import InputError
from ..core.values.feedback import SILENT, Feedback
from ..processing_provider.resources import tr
from ..processing_provider.runtime.layers import Records, from_frame, to_frame
from .canvas import case_layers, periods, project_files, project_layers
from .entries import Setup
from .incident import Incident, records_of
from .state import PERIOD_KEYS, PLAN_PAGE, State

_MOST_NAMES = 3


class Results(QObject):
    """`debrief` is for the map, the imports and the segments as they are now. It is None while it is computed.

    `stated` is what the user says of the next import alone: its `altitude_m`, and the arguments of `with_stated`.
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

    def add_files(self, files: Sequence[Path], place: int) -> None:
        """Logs, mission files, photos and folders of photos, flown with the camera of the drone at `place`."""
        names = [file.name for file in files]
        source = ", ".join(names[:_MOST_NAMES]) + ", …" * (len(names) > _MOST_NAMES)

        def read(feedback: Feedback) -> Records:
            return from_frame(import_flights(files, feedback), "MultiLineStringZ")

        add = partial(self.add_lines, source=source, place=place)
        self._stage()
        self._incident.background.compute(f"logs/read {source}/", read, add, tr("Reading the logs"))

    def add_lines(self, records: Records, source: str, place: int) -> None:
        """What they record of their height and camera counts before the team's."""
        incident = self._incident
        is_camera_chosen = incident.state.team()[place]["camera"] is not None
        chosen = incident.entries.get(incident.state.selected)
        plans = [entry.records for entry in ([chosen] if chosen else incident.entries.values()) if entry.records.rows]
        given = self.stated | {"pod": incident.state.pod}
        work = partial(_as_flown, records, self._stage(), place, is_camera_chosen, given, plans)

        def add(flown: Plan) -> None:
            layer = periods.add_flown(flown, source, incident.state.period)
            incident.change(logs=[*incident.state.logs, layer.id()])

        incident.background.compute(f"logs/add {source}/", work, add, tr("Reading the logs"), self.refused.emit)

    def take_back(self, key: str) -> None:
        """One of this period's imports."""
        self._incident.restarted.emit()
        project_layers.remove_layers([QgsProject.instance().mapLayer(key)])

    def start_next_period(self) -> None:
        state = self._incident.state
        if not state.logs or self.debrief is None:
            raise InputError(tr("Nothing was flown in this period. Add its logs first."))
        folder = project_files.scratch_folder()
        work = partial(_save, self.debrief.operation, folder)
        then = partial(self._enter_next_period, folder, state)
        self._incident.background.compute("scenario", work, then, tr("Making the next period's map"))

    def reopen_last_period(self) -> None:
        """Its imports can then be taken back or added to. Paths that were drawn since go with it."""
        state = self._incident.state
        operation = Operation.of(self._stage().scenario, SILENT)
        if state.logs:
            raise InputError(tr("Period {} has imports of its own. Take those back first.").format(state.period))
        if not operation.periods:
            raise InputError(tr("The map was opened without the flights of its earlier periods. Open their folder."))
        folder = project_files.scratch_folder()

        def work(feedback: Feedback) -> None:
            _save(operation.without_last_period(feedback), folder, feedback)

        then = partial(self._enter_last_period, folder, operation)
        self._incident.background.compute("scenario", work, then, tr("Reopening the period"))

    def _stage(self) -> Setup:
        if self._incident.setup is None:
            raise InputError(tr("The map is not open yet, or the team is not complete. See the pages Case and Team."))
        return self._incident.setup

    def _enter_next_period(self, folder: Path, asked_in: State, _: None) -> None:
        incident = self._incident
        if (incident.state.map, incident.state.logs) != (asked_in.map, asked_in.logs):
            return
        ended = incident.state.values(PERIOD_KEYS)
        incident.draw_in(None)
        incident.change(unsearched=False)
        _file_under(incident.state.period, [ended["map"], *ended["attempts"]])
        raster = periods.add_map(folder, incident.state.period + 1)
        self._enter(raster, State().values(PERIOD_KEYS), [*incident.state.earlier, ended], page=PLAN_PAGE)
        if (hours := incident.state.hours_missing) is not None:
            text = tr("The person still counts as missing for {:g} h. Bring that up to date on the page Case.")
            incident.background.said.emit(text.format(hours), False)

    def _enter_last_period(self, folder: Path, operation: Operation, _: None) -> None:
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
            period = operation.periods[-1]
            last["logs"] = [periods.add_flown(period.plan, period.source, state.period - 1).id()]
        last["attempts"] = [key for key in (*last["attempts"], *state.attempts) if project.mapLayer(key)]
        incident.draw_in(None)
        _file_under(state.period - 1, state.attempts)
        self._enter(periods.add_map(folder, state.period - 1), last, state.earlier[:-1], page=state.page)
        project_layers.remove_layers(outdated)

    def _enter(self, raster: QgsMapLayer, period: dict[str, Any], earlier: list[dict[str, Any]], page: int) -> None:
        case_layers.hand_over(self._incident.state.map, raster.id())
        self._incident.restarted.emit()
        self._incident.change(**period | {"map": raster.id()}, earlier=earlier, page=page, drone=1)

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


def _as_flown(
    records: Records,
    setup: Setup,
    place: int,
    is_camera_chosen: bool,
    given: Mapping[str, Any],
    plans: Sequence[Records],
    feedback: Feedback,
) -> Plan:
    """Return the flights of the drone at `place`. What the lines record counts before what the team has."""
    stated = dict(given)
    flown_with = {key: stated.pop(key, None) for key in ("pod", "altitude_m")}
    plan = pd.concat([reproject(to_frame(each), WGS84) for each in plans], ignore_index=True) if plans else None
    lines = with_stated(to_frame(records), feedback, plan=plan, **stated)
    drone = setup.mission.alone(place)
    if not all(cells_of(lines, "camera")):
        team = {"camera": drone.camera} if is_camera_chosen else {"aircraft": drone.aircraft, "fov_deg": drone.fov_deg}
        flown_with |= team
    return Operation.of(setup.scenario, SILENT).as_flown(lines, Mission(**flown_with), feedback, usual=drone)


def _debrief(
    scenario: Scenario,
    imports: list[tuple[str, Records]],
    segments: Records | None,
    pod_file: Path,
    feedback: Feedback,
) -> tuple[Debrief, str]:
    """With a fingerprint of what it was made of."""
    frames = [(source, to_frame(records)) for source, records in imports]
    outlines = to_frame(segments) if segments and segments.rows else None
    result = debrief(scenario, frames, outlines, feedback)
    if result.coverage is not None:
        save_pod(result.coverage, pod_file)
    made_of = repr((result.operation.now.fingerprint, segments and (segments.rows, segments.wkb)))
    return result, sha256(made_of.encode()).hexdigest()


def _save(operation: Operation, folder: Path, feedback: Feedback) -> None:
    save_scenario(operation.now, folder, feedback=feedback)


def _file_under(period: int, keys: Sequence[str]) -> None:
    """Move the dock's own layers into that period's groups, and switch the user's off."""
    for layer in project_layers.with_ids(keys):
        if role := project_layers.role_of(layer):
            project_layers.move(layer, periods.group_for(role, period))
        else:
            project_layers.show(layer, False)
