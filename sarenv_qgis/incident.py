"""The search behind the dock: its state, and the scores and plans that follow from it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from qgis.core import QgsFeedback, QgsMapLayer, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ..core.jobs.scenarios import load_scenario
from ..core.probability.scenario import Scenario
from ..core.values.errors import InputError
from ..core.values.feedback import Feedback
from ..core.values.labels import planner_label
from ..core.values.planners import planner_names
from ..core.values.vocabulary import MOUNTAIN_PLANNERS
from ..processing_provider.parameters.zone_sources import zone_source
from ..processing_provider.resources import tr
from ..processing_provider.runtime.layers import Records, from_frame, read_records
from .background import Background
from .canvas import project_files, project_layers
from .canvas.areas import zones_for_algorithm
from .canvas.path_layers import record_mission
from .entries import Entry, Setup, first_plan, make_entry, set_stage
from .state import MISSION_PARAMETERS, State
from .team import mission_arguments, mission_from

_STAGE_KEYS = {"map", "zones", "own", *MISSION_PARAMETERS}
_LAYER_KEYS = ("map", "paths", "segments")
_LIST_KEYS = ("attempts", "zones", "logs")
_SETTLE_MS = 250


def records_of(layer: QgsVectorLayer) -> Records:
    return read_records(layer.getFeatures(), layer.fields(), layer.crs(), QgsFeedback())


def snapshot(layer: QgsVectorLayer, geometry_type: str) -> QgsVectorLayer | None:
    """A copy for an algorithm, with the unsaved edits, or None if there are no features."""
    records = replace(records_of(layer), geometry_type=geometry_type)
    return project_layers.in_memory(records, layer.name()) if records.rows else None


def planner_title(name: str) -> str:
    return tr(planner_label(name))


def _edits_of(layer: QgsVectorLayer) -> list[Any]:
    """The signals that tell of other contents."""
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


class Incident(QObject):
    """`entries` holds a row for each planner and attempt that is scored for the present `setup`.

    `stale` names the attempts whose layers have changed since. `scenario` is the map's, once that is read.
    """

    state_changed = pyqtSignal()
    setup_changed = pyqtSignal()
    entries_changed = pyqtSignal()
    results_edited = pyqtSignal()
    restarted = pyqtSignal()

    def __init__(self, background: Background) -> None:
        super().__init__()
        self.background, self.state = background, State()
        self.setup: Setup | None = None
        self.entries: dict[str, Entry] = {}
        self.stale: set[str] = set()
        self.scenario: Scenario | None = None
        self._is_gathering = False
        self._watched: list[tuple[Any, Callable[..., None]]] = []
        self._restage, self._rescore = QTimer(self), QTimer(self)
        for timer, wait_ms, slot in (
            (self._restage, _SETTLE_MS, self._set_stage),
            (self._rescore, 0, self._score_stale),
        ):
            timer.setSingleShot(True)
            timer.setInterval(wait_ms)
            timer.timeout.connect(slot)
        project = QgsProject.instance()
        self._links: list[tuple[Any, Callable[..., None]]] = [
            (project.aboutToBeCleared, self._forget),
            (project.readProject, self.restore),
            (project.cleared, project_files.remove_scratch),
            (project.writeProject, self._save_layers),
            (project.layersWillBeRemoved, self._let_go),
        ]
        for signal, handler in self._links:
            signal.connect(handler)

    def layer(self, key: str) -> QgsMapLayer | None:
        """The layer that a field of the state names."""
        return QgsProject.instance().mapLayer(getattr(self.state, key))

    def layers(self, key: str) -> list[QgsMapLayer]:
        """Likewise for a field that names several."""
        return project_layers.with_ids(getattr(self.state, key))

    def map_source(self) -> str | None:
        layer = self.layer("map")
        return None if layer is None else layer.source()

    def chosen(self) -> tuple[Entry, Setup]:
        """The leaderboard's chosen row."""
        entry = self.entries.get(self.state.selected)
        if entry is None or entry.score is None or self.setup is None:
            raise InputError(tr("No plan is chosen. Click a row of the leaderboard, on the page Plan."))
        if self.state.selected in self.stale:
            raise InputError(
                tr("Your last change to “{}” is not scored yet. Try again in a moment.").format(entry.name)
            )
        return entry, self.setup

    def change(self, **changes: Any) -> None:
        """Change the state, save it with the project, and bring all that follows from it up to date."""
        if changed := {key for key, value in changes.items() if getattr(self.state, key) != value}:
            state = replace(self.state, **changes)
            if "ipp" in changed and self.state.ipp:
                state = replace(state, level_ground=False)  # that was said of another place
                changed.add("level_ground")
            if changed & {"ipp", "launch", "own", "selected"} and self.state.launch_height_m is not None:
                state = replace(state, launch_height_m=None)  # the launch point may be another
                changed.add("launch_height_m")
            state.save()
            self._enter(state, changed)

    def choose(self, key: str) -> None:
        """A row of the leaderboard. One of the user's becomes the layer that is drawn in."""
        if key in self.state.attempts:
            self.draw_in(QgsProject.instance().mapLayer(key))
        else:
            self.change(selected=key)

    def draw_in(self, layer: QgsVectorLayer | None) -> None:
        """Make this the layer of the user's paths."""
        key, earlier = layer.id() if layer is not None else "", self.layer("paths")
        if earlier is not None and earlier is not layer and project_layers.role_of(earlier) and earlier.isEditable():
            earlier.commitChanges()  # or QGIS would ask about each attempt when the project closes
        self.change(paths=key, selected=key, attempts=list(filter(None, dict.fromkeys([*self.state.attempts, key]))))

    def restore(self, *_: object) -> None:
        project_layers.remove(*project_layers.TRANSIENT)
        state, layers = State.load(), QgsProject.instance().mapLayers()
        gone: dict[str, Any] = {key: "" for key in _LAYER_KEYS if getattr(state, key) not in layers}
        gone |= {key: [each for each in getattr(state, key) if each in layers] for key in _LIST_KEYS}
        state = replace(state, **gone)
        self._enter(state, set(asdict(state)))

    def close(self) -> None:
        if QgsProject.instance().fileName():
            self._save_layers()
        else:
            self._commit_edits()
        for signal, slot in self._links:
            signal.disconnect(slot)
        self._forget()

    def planning_parameters(self, planner: str) -> dict[str, Any]:
        """For the algorithm planpaths. Layers are copied, because the user may remove them meanwhile."""
        features = project_layers.of_map(self.state.map, "features") if planner == "trails" else []
        zones = [each for layer in self.layers("zones") for each in zones_for_algorithm(layer)]
        parameters = mission_arguments(self.state) | {
            "FEATURES": features[0].source() if features else None,
            "MAP": self.map_source(),
            "PLANNER": planner,
            "NO_FLY_LAYERS": zones or None,
            "OUTPUT": "TEMPORARY_OUTPUT",
        }
        if self.setup is not None and len(self.setup.mission.launches) > 1:
            parameters["LAUNCH_LAYER"] = project_layers.in_memory(from_frame(self.setup.launch_layer(), "Point"), "")
        return parameters

    def _enter(self, state: State, changed: set[str]) -> None:
        new_attempts, self.state = set(state.attempts) - set(self.state.attempts), state
        self._watch()
        if changed & _STAGE_KEYS:
            self._reset_stage(reload="map" in changed)
        elif "attempts" in changed:
            self.entries = {
                k: entry for k, entry in self.entries.items() if k in state.attempts or k in planner_names()
            }
            self.stale &= set(state.attempts)
            for key in new_attempts:
                self._mark_stale(key)
            self.entries_changed.emit()
        self.state_changed.emit()

    def _forget(self) -> None:
        self.background.let_go_of_files()
        self._enter(State(), set(asdict(self.state)))

    def _let_go(self, ids: list[str]) -> None:
        gone = {key: "" for key in (*_LAYER_KEYS, "selected") if getattr(self.state, key) in ids}
        left = {key: [each for each in getattr(self.state, key) if each not in ids] for key in _LIST_KEYS}
        self.change(**gone, **left)

    def _commit_edits(self) -> None:
        """Those in the dock's own layers. The user's files are theirs to save."""
        for layer in project_layers.with_role("paths", "zones", "outlines", "logs"):
            if layer.isModified() and not layer.commitChanges(False):
                self.background.said.emit(" ".join(layer.commitErrors()), True)

    def _save_layers(self, *_: object) -> None:
        """With the project go the dock's own layers, and those of the user's in use that would not outlast QGIS."""
        used = [self.state.map, self.state.segments, *self.state.zones, *self.state.attempts]
        used += [key for period in self.state.earlier for key in period["attempts"]]
        layers = [layer for layer in project_layers.with_ids(used) if project_files.is_temporary(layer)]
        layers += project_layers.with_role()
        lasting = [
            each
            for each in dict.fromkeys(layers)
            if each.providerType() != "memory" or not project_layers.role_of(each)
        ]
        self._is_gathering = True
        try:
            self._commit_edits()
            self.background.attempt(lambda: project_files.gather(lasting))
        finally:
            self._is_gathering = False
        for key in self.state.attempts:
            self._mark_stale(key)  # saved lines have new ids

    def _watch(self) -> None:
        for signal, slot in self._watched:
            signal.disconnect(slot)
        self._watched = []
        if (map_layer := self.layer("map")) is not None:
            self._watch_for([map_layer.dataSourceChanged], partial(self._reset_stage, reload=True))
        for layer in self.layers("attempts"):
            self._watch_for([*_edits_of(layer), layer.nameChanged], partial(self._mark_stale, layer.id()))
        for layer in self.layers("zones"):
            self._watch_for(_edits_of(layer), partial(self._reset_stage, reload=False))
        for layer in project_layers.with_ids([*self.state.logs, self.state.segments]):
            self._watch_for(_edits_of(layer), self.results_edited.emit)

    def _watch_for(self, signals: list[Any], action: Callable[[], None]) -> None:
        """Saving moves the layers' files, but changes nothing in them."""

        def slot(*_: object) -> None:
            if not self._is_gathering:
                action()

        for signal in signals:
            signal.connect(slot)
            self._watched.append((signal, slot))

    def _reset_stage(self, reload: bool) -> None:
        """Nothing that was computed for other settings stays on show."""
        self.background.cancel("setup")
        self.setup = None
        self.entries = {}
        self.stale = set()
        if reload:
            self.scenario = None
        self._restage.start() if self.state.map else self._restage.stop()
        if not reload or not self.state.map:
            self.restarted.emit()
        self.setup_changed.emit()
        self.entries_changed.emit()

    def _set_stage(self) -> None:
        if self.scenario is not None:
            self.background.attempt(partial(self._take_scenario, self.scenario))
        elif (source := self.map_source()) is not None:
            work = partial(_read_map, source)
            self.background.compute("setup/set", work, self._take_scenario, tr("Opening the map"))

    def _take_scenario(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.setup_changed.emit()
        mission = mission_from(self.state, Feedback(warn=lambda text: self.background.said.emit(text, False)))
        work = partial(set_stage, scenario, mission, [zone_source(layer) for layer in self.layers("zones")])
        self.background.compute("setup/set", work, self._take_stage, tr("Opening the map"))

    def _take_stage(self, setup: Setup) -> None:
        self.setup = setup
        for layer in project_layers.with_role("paths"):
            if layer.id() in self.state.attempts:
                record_mission(layer, setup.cells)
        self.setup_changed.emit()
        for key in self.state.attempts:
            self._mark_stale(key)
        self.background.compute("setup/first plan", partial(first_plan, setup), self._take_first_plan)
        # For an aircraft, the patterns take too long for the plan that will be flown to wait for them.
        patterns = [name for name in planner_names() if name != "optimised"]
        self._plan([*patterns, "optimised"] if not setup.mission.has_aircraft else ["optimised", *patterns], [])

    def _take_first_plan(self, records: Records | None) -> None:
        if records is not None:
            self._score("optimised", tr("{} (first draft)").format(planner_title("optimised")), records)

    def _plan(self, planners: list[str], planned: list[Records]) -> None:
        """One after another, so that each is on the leaderboard as soon as it is done.

        With nothing to follow, contour and trails fly a pattern that is `planned` already, and then get no row.
        """
        if planners:
            name, go_on = planners[0], partial(self._plan, planners[1:], planned)

            def take(results: dict[str, Any]) -> None:
                records = records_of(results["OUTPUT"])
                if name == "optimised":
                    self.background.cancel("setup/first plan")
                if name not in MOUNTAIN_PLANNERS or all(records.wkb != each.wkb for each in planned):
                    planned.append(records)
                    self._score(name, planner_title(name), records)
                go_on()

            quiet = name != "optimised"  # whose warnings about the mission stand for all
            title = tr("Planning: {}").format(planner_title(name))
            self.background.run("setup/plan", "planpaths", self.planning_parameters(name), take, title, go_on, quiet)

    def _mark_stale(self, key: str) -> None:
        self.stale.add(key)
        if key == self.state.paths:
            self.background.cancel("setup/finish")
        self.background.cancel(f"setup/score/{key}/")
        self._rescore.start()

    def _score_stale(self) -> None:
        for key in list(self.stale):
            if (layer := QgsProject.instance().mapLayer(key)) is not None:
                self._score(key, layer.name(), records_of(layer))

    def _score(self, key: str, name: str, records: Records) -> None:
        def take(entry: Entry | None = None) -> None:
            self.entries.pop(key, None)
            self.entries |= {key: entry} if entry and (key in self.state.attempts or key in planner_names()) else {}
            self.stale.discard(key)
            self.entries_changed.emit()

        if self.setup is not None:
            work = partial(make_entry, name, records, self.setup, self.state.tasked.get(key))
            self.background.compute(f"setup/score/{key}/", work, take, "", take)
