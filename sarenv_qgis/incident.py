"""An incident is the search behind the dock: its state, and the plans and scores that follow from it."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from datetime import datetime
from functools import partial
from typing import Any

import pandas as pd
from qgis.core import QgsFeedback, QgsMapLayer, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, Qt, QTimer, pyqtSignal

from ..core import Plan, Scenario
from ..core.jobs import live_case, live_day, live_plans, live_setup, live_sorties
from ..core.jobs.layers import LayerFile
from ..core.jobs.live_day import DAY_KEYS
from ..core.jobs.live_hazards import with_own_layers
from ..core.jobs.live_maps import MapChange
from ..core.jobs.live_plans import OPTIMISED, ScoredPlan
from ..core.jobs.live_setup import Setup
from ..core.jobs.live_team import FORM_PARAMETERS, TeamForm
from ..core.jobs.scenarios import load_scenario
from ..core.values.case_record import CaseRecord
from ..core.values.errors import InputError
from ..core.values.feedback import Feedback
from ..core.values.labels import planner_label
from ..core.values.planners import planner_names
from ..core.values.position import Position
from ..processing_provider.parameters.layer_files import ZoneSource, file_of, zone_frames, zone_source
from ..processing_provider.resources import tr
from ..processing_provider.runtime.layers import Records, read_records, to_frame
from .background import Background
from .canvas import case_layers, path_layers, project_files, project_layers, saving
from .canvas.periods import SOURCE
from .state import State, team_changes

_ALL_KEYS = {each.name for each in fields(State)}
_SETUP_KEYS = {"map", "zones", "hazards", "rows", "failed", *FORM_PARAMETERS, *DAY_KEYS} - {"last_seen"}
_LAYER_KEYS = ("map", "paths", "segments", "assignments")
_LIST_KEYS = ("attempts", "zones", "hazards", "logs")
_SETTLE_MS = 250
_IN_A_ROW_S = 1.0

Imports = list[tuple[str, Records]]


class Incident(QObject):
    """An incident has in `plans` each planner's and each attempt's plan that is scored for the present `setup`.

    `stale` names the attempts whose layers have changed since. `scenario` is the map's, once that is read. The
    setup's has the user's hazards too, and `hazards_joined` gives it even if the team is then refused. While
    `wind_refusal` says why the team cannot fly, there are no plans. Unless a start is typed, plans are for `now`,
    which moves on only when the dock plans anew.

    Each setup is planned once. While the incident `compares`, the other planners and the upper `bound` follow, until
    the setup changes. Once a plan is in force, nothing is planned unless the user asks for it.
    """

    state_changed = pyqtSignal()
    setup_changed = pyqtSignal()
    hazards_joined = pyqtSignal(object)
    plans_changed = pyqtSignal()
    results_edited = pyqtSignal()
    restarted = pyqtSignal()
    sketched = pyqtSignal(object)
    _drafted = pyqtSignal(object)

    def __init__(self, background: Background) -> None:
        super().__init__()
        self.background = background
        self.state = State()
        self.scenario: Scenario | None = None
        self.setup: Setup | None = None
        self.plans: dict[str, ScoredPlan] = {}
        self.stale: set[str] = set()
        self.compares = False
        self.bound: pd.DataFrame | None = None
        self.wind_refusal = ""
        self._planned: dict[str, Plan | None] = {}
        self.now = live_day.present_moment()
        self._is_saving = False
        self._changed_s = 0.0
        self._launches: list[list[float]] | None = None
        self._watched: list[tuple[Any, Callable[..., None]]] = []
        self._setup_timer = QTimer(self, singleShot=True, timeout=self._set_up)
        self._score_timer = QTimer(self, singleShot=True, interval=0, timeout=self._score_stale)
        self._drafted.connect(self._take_draft, Qt.ConnectionType.QueuedConnection)
        project = QgsProject.instance()
        self._links: list[tuple[Any, Callable[..., None]]] = [
            (project.aboutToBeCleared, self._forget),
            (project.readProject, self.restore),
            (project.cleared, project_files.remove_scratch),
            (project.writeProject, self._save_layers),
            (project.layersWillBeRemoved, self._drop_layers),
        ]
        for signal, handler in self._links:
            signal.connect(handler)

    def layer(self, key: str) -> QgsMapLayer | None:
        """Return the layer that a field of the state names."""
        return QgsProject.instance().mapLayer(getattr(self.state, key))

    def layers(self, key: str) -> list[QgsMapLayer]:
        """Return the layers that a field of the state lists."""
        return project_layers.with_ids(getattr(self.state, key))

    def map_source(self) -> str | None:
        layer = self.layer("map")
        return None if layer is None else layer.source()

    def map_change(self) -> MapChange:
        """Return what the map lacks of the case."""
        return MapChange(self.state.case, self.state.case_on_the_map, self.scenario)

    def place(self) -> Position | None:
        """Return where the search is, as far as that is known."""
        return live_day.place_of_search(self.scenario, self.state.ipp)

    def record(self) -> CaseRecord:
        """Return the case's name, the person's description, the whole log and any closing."""
        return live_case.whole_record(self.scenario, self.state.record, self.state.name, self.state.description)

    def log(self, kind: str, *texts: str) -> None:
        """Enter what has just happened into the case's log."""
        record = live_case.with_entries(self.state.record, kind, texts, self.state.time_zone)
        self.change(written=record.to_json())

    def imports(self) -> Imports:
        """Return the source and the contents of each of this period's imports."""
        return [(layer.customProperty(SOURCE), records_of(layer)) for layer in self.layers("logs")]

    def chosen(self, key: str | None = None) -> ScoredPlan:
        """Return the leaderboard's chosen plan or that of a `key`, and refuse one that is not ready."""
        key = self.state.selected if key is None else key
        scored = self.plans.get(key)
        if self.wind_refusal:
            raise InputError(self.wind_refusal)
        if scored is None or scored.score is None:
            raise InputError(tr("No plan is ready. Wait for it, or choose one on the page Plan."))
        if key in self.stale:
            raise InputError(
                tr("Your last change to “{}” is not scored yet. Try again in a moment.").format(scored.name)
            )
        return scored

    def change(self, **changes: Any) -> None:
        """Change the state, save it with the project, and bring all that follows from it up to date."""
        if changed := {key for key, value in changes.items() if getattr(self.state, key) != value}:
            state = replace(self.state, **changes)
            if "ipp" in changed and self.state.ipp:
                state = replace(state, level_ground=False, no_other_hazards=False)  # that was said of another place
            if changed & {"ipp", "launch", "rows"} or ("selected" in changed and self.state.selected):
                state = replace(state, launch_height_m=None)  # the launch point may be another
            if "hours_missing" in changed and "last_seen" not in changes:
                state = replace(state, last_seen="")  # typed hours take its place
            elif changed & {"last_seen", "start", "time_zone", "earlier"} and "built" not in changed:
                state = replace(state, **_time_missing(state))
            state.save()
            self._enter(state, changed)

    def start_now(self) -> None:
        """Plan anew for the present moment."""
        if self.state.start:
            self.change(start="")
        else:
            self.change(**_time_missing(self.state))
            self._reset_setup(reload=False)

    def change_team(self, team: TeamForm) -> None:
        self.change(**team_changes(team))

    def change_map(self, raster: QgsMapLayer, scenario: Scenario, **changes: Any) -> None:
        """Make a layer the map, whose scenario is at hand and need not be read again."""
        self.change(**changes | {"map": raster.id()})
        self.scenario = scenario
        self._setup_timer.stop()
        self._set_up()

    def choose(self, key: str) -> None:
        """Choose a row of the leaderboard. One of the user's becomes the layer that is drawn in."""
        if key in self.state.attempts:
            self.draw_in(QgsProject.instance().mapLayer(key))
        else:
            self.change(selected=key)

    def compare(self) -> None:
        """Put all planners and the upper bound on the leaderboard, for the present setup."""
        if not self.compares:
            self.compares = True
            if self.setup is not None and not self.setup.refusal:
                self._plan(self.setup)
            self.plans_changed.emit()

    def draw_in(self, layer: QgsVectorLayer | None) -> None:
        """Make this the layer of the user's paths."""
        key = "" if layer is None else layer.id()
        earlier = self.layer("paths")
        if earlier is not None and earlier is not layer and project_layers.role_of(earlier) and earlier.isEditable():
            earlier.commitChanges()  # or QGIS would ask about each attempt when the project closes
        self.change(paths=key, selected=key, attempts=list(filter(None, dict.fromkeys([*self.state.attempts, key]))))

    def restore(self, *_: object) -> None:
        """Take up the state that the project holds, without the layers that are gone."""
        project_layers.remove(*project_layers.TRANSIENT)
        state, layers = State.load(), QgsProject.instance().mapLayers()
        gone: dict[str, Any] = {key: "" for key in _LAYER_KEYS if getattr(state, key) not in layers}
        gone |= {key: [each for each in getattr(state, key) if each in layers] for key in _LIST_KEYS}
        self._enter(replace(state, **gone), _ALL_KEYS)

    def replace_state(self, state: State) -> None:
        """Take up a state as it is, such as one that was handed over."""
        state.save()
        self._enter(state, _ALL_KEYS)

    def close(self) -> None:
        """Save the edits in the dock's own layers, and stop following the project."""
        if QgsProject.instance().fileName():
            self._save_layers()
        else:
            saving.commit_edits(self.background)
        for signal, slot in self._links:
            signal.disconnect(slot)
        self._forget()

    def _enter(self, state: State, changed: set[str]) -> None:
        """Take a new state, in which the fields `changed` differ."""
        new_attempts = set(state.attempts) - set(self.state.attempts)
        self.state = state
        self._watch()
        if changed & _SETUP_KEYS:
            self.wind_refusal = state.day.refusal(state.team)
            self._reset_setup(reload="map" in changed)
        elif "attempts" in changed:
            self.plans = {key: scored for key, scored in self.plans.items() if self._is_on_the_board(key)}
            self.stale &= set(state.attempts)
            for key in new_attempts:
                self._mark_stale(key)
            if self.setup is not None and not self.setup.refusal:
                self._plan(self.setup)  # if the plan in force is gone
            self.plans_changed.emit()
        if "logs" in changed and state.in_force:
            self._mark_stale(state.in_force)
        self.state_changed.emit()

    def _is_on_the_board(self, key: str) -> bool:
        return key in self.state.attempts or key in planner_names()

    def _forget(self) -> None:
        """Empty the state and end all work, since the project is about to delete its files."""
        self._launches = None
        self._enter(State(), _ALL_KEYS)
        self.background.stop()

    def _drop_layers(self, ids: list[str]) -> None:
        gone = {key: "" for key in (*_LAYER_KEYS, "selected") if getattr(self.state, key) in ids}
        left = {key: [each for each in getattr(self.state, key) if each not in ids] for key in _LIST_KEYS}
        self.change(**gone, **left)

    def _save_layers(self, *_: object) -> None:
        self._is_saving = True
        try:
            saving.save_layers(self.state, self.background)
        finally:
            self._is_saving = False
        for key in self.state.attempts:
            self._mark_stale(key)  # saved lines have new ids

    def _watch(self) -> None:
        """Follow the layers that the state names."""
        for signal, slot in self._watched:
            signal.disconnect(slot)
        self._watched = []
        if (map_layer := self.layer("map")) is not None:
            self._watch_for([map_layer.dataSourceChanged], partial(self._reset_setup, reload=True))
        for layer in self.layers("attempts"):
            self._watch_for([*_edit_signals(layer), layer.nameChanged], partial(self._mark_stale, layer.id()))
        for layer in (*self.layers("zones"), *self.layers("hazards")):
            self._watch_for(_edit_signals(layer), partial(self._reset_setup, reload=False))
        for layer in project_layers.with_ids(
            [*self.state.logs, self.state.segments, self.state.assignments, self.state.in_force]
        ):
            self._watch_for(_edit_signals(layer), self.results_edited.emit)

    def _watch_for(self, signals: list[Any], action: Callable[[], None]) -> None:
        """Act on these signals, except during a save, which moves the layers' files but changes nothing in them."""

        def slot(*_: object) -> None:
            if not self._is_saving:
                action()

        for signal in signals:
            signal.connect(slot)
            self._watched.append((signal, slot))

    def _reset_setup(self, reload: bool) -> None:
        """Drop all that was computed for other settings, and set up anew: at once, or when a row of changes is over."""
        self.background.cancel("setup")
        self.now = live_day.present_moment()
        self.setup = None
        self.plans = {}
        self.stale = set()
        self.compares = False
        self.bound = None
        self._planned = {}
        if reload:
            self.scenario = None
        before_s, self._changed_s = self._changed_s, time.monotonic()
        if self.state.map:
            self._setup_timer.start(_SETTLE_MS if self._changed_s - before_s < _IN_A_ROW_S else 0)
        else:
            self._setup_timer.stop()
        if not reload or not self.state.map:
            self.restarted.emit()
        self.setup_changed.emit()
        self.plans_changed.emit()

    def _set_up(self) -> None:
        if self.scenario is not None:
            self.background.do_now(partial(self._take_scenario, self.scenario))
        elif (source := self.map_source()) is not None:
            self.background.compute("setup/set", partial(_read_map, source), self._take_scenario, tr("Opening the map"))

    def _take_scenario(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.setup_changed.emit()
        if layers := [(layer.name(), records_of(layer), file_of(layer)) for layer in self.layers("hazards")]:
            are_drawn = all(project_layers.role_of(each) or each.featureCount() == 0 for each in self.layers("hazards"))
            work = partial(_with_hazards, scenario, layers, are_drawn)
            self.background.compute("setup/set", work, self._take_hazards, tr("Reading the hazards"))
        else:
            self._take_hazards(scenario)

    def _take_hazards(self, scenario: Scenario) -> None:
        self.hazards_joined.emit(scenario)
        zones = [zone_source(layer) for layer in self.layers("zones")]
        in_force = self.layer("in_force")
        launches = {} if in_force is None else path_layers.launches_in(in_force)
        work = partial(_make_setup, scenario, self.state, self.now, zones, launches)
        self.background.compute("setup/set", work, self._take_setup, tr("Opening the map"))

    def _take_setup(self, setup: Setup) -> None:
        self.setup = setup
        if setup.refusal:
            self.stale = set()
            self.setup_changed.emit()
            if self.state.in_force:
                self._mark_stale(self.state.in_force)
            return
        before, self._launches = self._launches, setup.launches.round().tolist()
        if before not in (None, self._launches):
            self.change(launch_height_m=None)  # a launch point that is chosen for the user moves with the map
        for layer in project_layers.with_role("paths"):
            if layer.id() in self.state.attempts and layer.id() not in self.state.tasked:
                path_layers.record_team(layer, setup)
        self.setup_changed.emit()
        for key in self.state.attempts:
            self._mark_stale(key)
        self._plan(setup)

    def _take_draft(self, draft: ScoredPlan) -> None:
        if draft.setup is self.setup and OPTIMISED not in self.plans:
            self._take_scored(OPTIMISED, replace(draft, name=tr("{} (first draft)").format(planner_title(OPTIMISED))))

    def _planners_left(self, setup: Setup) -> list[str]:
        if self.state.in_force and not self.compares:
            return []
        planners = live_plans.planners_in_order(setup, self.state.selected, self.compares)
        return [name for name in planners if name not in self._planned]

    def _plan(self, setup: Setup) -> None:
        """Run the planners that are left one after another, so that each is shown as soon as it is done."""
        if self.compares and self.bound is None and not self.background.is_busy("setup/bound"):
            self.background.compute("setup/bound", partial(live_plans.upper_bound_of, setup), self._take_bound)
        if self.background.is_busy("setup/plan") or not (planners := self._planners_left(setup)):
            return
        planner = planners[0]
        earlier = [plan for plan in self._planned.values() if plan is not None]
        self._planned[planner] = None
        go_on = partial(self._plan, setup)

        def take(plan: Plan) -> None:
            if not live_plans.is_repeat(plan, earlier):
                self._planned[planner] = plan
                self._score(planner, partial(live_plans.score_planned, planner_title(planner), plan, setup))
            go_on()

        features_file = case_layers.features_file(self.state.map)
        work = partial(live_plans.run_planner, setup, planner, features_file, self.sketched.emit, self._drafted.emit)
        self.background.compute("setup/plan", work, take, tr("Planning: {}").format(planner_title(planner)), go_on)

    def _take_bound(self, bound: pd.DataFrame) -> None:
        self.bound = bound
        self.plans_changed.emit()

    def _mark_stale(self, key: str) -> None:
        self.stale.add(key)
        if key == self.state.paths:
            self.background.cancel("setup/finish")
        self.background.cancel(f"setup/score/{key}/")
        self._score_timer.start()

    def _score_stale(self) -> None:
        if self.setup is None:
            return
        if self.setup.refusal:
            self.stale &= {self.state.in_force}
        for layer in project_layers.with_ids(list(self.stale)):
            tasked_for = self.state.tasked.get(layer.id())
            logs = [] if tasked_for is None else self.imports()
            work = partial(_score_records, layer.name(), records_of(layer), self.setup, tasked_for, logs)
            self._score(layer.id(), work)

    def _score(self, key: str, work: Callable[[Feedback], ScoredPlan]) -> None:
        """Put the result of `work` on the leaderboard. If it fails, the row goes."""
        take = partial(self._take_scored, key)
        self.background.compute(f"setup/score/{key}/", work, take, "", take)

    def _take_scored(self, key: str, scored: ScoredPlan | None = None) -> None:
        self.plans.pop(key, None)
        if scored is not None and self._is_on_the_board(key):
            self.plans[key] = scored
        self.stale.discard(key)
        if not self.state.selected and OPTIMISED in self.plans:
            self.change(selected=OPTIMISED)
        self.plans_changed.emit()


def records_of(layer: QgsVectorLayer) -> Records:
    """Return a layer's features with their unsaved edits, as values that another thread may use."""
    return read_records(layer.getFeatures(), layer.fields(), layer.crs(), QgsFeedback())


def frames_of(imports: Imports) -> live_sorties.Logs:
    return [(source, to_frame(records)) for source, records in imports]


def planner_title(name: str) -> str:
    return tr(planner_label(name))


def _time_missing(state: State) -> dict[str, Any]:
    """Return the time last seen with the hours from it to the start, or nothing if there is no such time."""
    if not state.last_seen:
        return {}
    hours = None
    with suppress(InputError):  # the page Case says why
        hours = state.day.hours_missing(live_day.present_moment())
    return {"last_seen": state.last_seen, "hours_missing": hours}


def _edit_signals(layer: QgsVectorLayer) -> list[Any]:
    """Return the signals that tell of other contents in a layer."""
    return [
        layer.layerModified,
        layer.dataChanged,
        layer.afterRollBack,
        layer.afterCommitChanges,
        layer.crsChanged,
        layer.subsetStringChanged,
    ]


def _read_map(source: str, feedback: Feedback) -> Scenario:
    return load_scenario(source, feedback=feedback)


def _with_hazards(
    scenario: Scenario, layers: Sequence[tuple[str, Records, LayerFile | None]], are_drawn: bool, feedback: Feedback
) -> Scenario:
    frames = [(name, to_frame(records), file) for name, records, file in layers]
    return with_own_layers(scenario, frames, are_drawn, feedback)


def _make_setup(
    scenario: Scenario,
    state: State,
    now: datetime,
    zones: Sequence[ZoneSource],
    tasked_from: dict[str, Position],
    feedback: Feedback,
) -> Setup:
    # Without rows, the drones after one that has failed would get other numbers.
    mission = state.day.mission(state.team.with_rows() if state.failed else state.team, now, feedback)
    no_fly = zone_frames(zones, feedback)
    return live_setup.set_up(scenario, mission, no_fly, not state.start, feedback, state.failed, tasked_from)


def _score_records(
    name: str, records: Records, setup: Setup, tasked_for: str | None, logs: Imports, feedback: Feedback
) -> ScoredPlan:
    lines = live_sorties.as_the_logs_show(to_frame(records), frames_of(logs))
    return live_plans.score_layer(name, lines, records.ids, setup, tasked_for, feedback)
