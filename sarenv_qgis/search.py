"""The search behind the dock: its state, and the scores and plans that follow from it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from qgis.core import QgsFeedback, QgsMapLayer, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ..core.values.errors import SearchError
from ..core.values.feedback import Feedback
from ..core.values.planners import planner_names
from ..core.values.vocabulary import MOUNTAIN_PLANNERS
from ..processing_provider.resources import tr
from ..processing_provider.runtime.layers import Records, read_records
from .background import Background
from .canvas import project_files, project_layers
from .canvas.mission_fields import record_mission
from .entries import Entry, Stage, first_plan, make_entry, set_stage
from .state import MISSION_PARAMETERS, State

_STAGE_KEYS = {"map", "no_fly", *MISSION_PARAMETERS}
_LAYER_KEYS = ("map", "no_fly", "paths", "elevation")
_SETTLE_MS = 250


def records_of(layer: QgsVectorLayer) -> Records:
    return read_records(layer.getFeatures(), layer.fields(), layer.crs(), QgsFeedback())


def snapshot(layer: QgsVectorLayer, geometry_type: str) -> QgsVectorLayer | None:
    """A copy for an algorithm, with the unsaved edits, or None if there are no features."""
    records = replace(records_of(layer), geometry_type=geometry_type)
    return project_layers.in_memory(records, layer.name()) if records.rows else None


class Search(QObject):
    """`entries` holds a row for each planner and attempt that is scored for the present `stage`.

    `stale` names the attempts whose layers have changed since.
    """

    state_changed = pyqtSignal()
    stage_changed = pyqtSignal()
    entries_changed = pyqtSignal()
    restarted = pyqtSignal()

    def __init__(self, background: Background) -> None:
        super().__init__()
        self.background, self.state = background, State()
        self.stage: Stage | None = None
        self.entries: dict[str, Entry] = {}
        self.stale: set[str] = set()
        self._loaded: Stage | None = None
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
            (project.writeProject, self._save_edits),
            (project.layersWillBeRemoved, self._let_go),
        ]
        for signal, handler in self._links:
            signal.connect(handler)

    def layer(self, key: str) -> QgsMapLayer | None:
        """The layer that a field of the state names."""
        return QgsProject.instance().mapLayer(getattr(self.state, key))

    def change(self, **changes: Any) -> None:
        """Change the state, save it with the project, and bring all that follows from it up to date."""
        if changed := {key for key, value in changes.items() if getattr(self.state, key) != value}:
            state = replace(self.state, **changes)
            state.save()
            self._enter(state, changed)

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
        state = replace(state, **gone, attempts=[key for key in state.attempts if key in layers])
        self._enter(state, set(asdict(state)))

    def close(self) -> None:
        self._save_edits()
        for signal, slot in self._links:
            signal.disconnect(slot)
        self._forget()

    def planning_parameters(self, planner: str) -> dict[str, Any]:
        """For the algorithm planpaths. Layers are copied, because the user may remove them meanwhile."""
        map_layer, no_fly = self.layer("map"), self.layer("no_fly")
        features = project_layers.of_map(self.state.map, "features") if planner == "trails" else []
        return self.state.mission_arguments() | {
            "FEATURES": features[0].source() if features else None,
            "MAP": map_layer and map_layer.source(),
            "PLANNER": planner,
            "NO_FLY": snapshot(no_fly, "MultiPolygon") if no_fly is not None else None,
            "OUTPUT": "TEMPORARY_OUTPUT",
        }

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
        self.change(**gone, attempts=[key for key in self.state.attempts if key not in ids])

    def _save_edits(self, *_: object) -> None:
        """The dock's own layers are saved with the project. The user's files are theirs to save."""
        for layer in project_layers.with_role("paths"):
            if layer.isModified() and not layer.commitChanges(False):
                self.background.said.emit(" ".join(layer.commitErrors()), True)
        try:
            project_files.gather(project_layers.with_role())
        except SearchError as error:
            self.background.said.emit(str(error), True)

    def _watch(self) -> None:
        for signal, slot in self._watched:
            signal.disconnect(slot)
        self._watched = []
        if (map_layer := self.layer("map")) is not None:
            self._watched.append((map_layer.dataSourceChanged, lambda: self._reset_stage(reload=True)))
        slots: dict[str, Callable[..., None]] = {key: partial(self._mark_stale, key) for key in self.state.attempts}
        for key, slot in (slots | {self.state.no_fly: lambda *_: self._reset_stage(reload=False)}).items():
            if (layer := QgsProject.instance().mapLayer(key)) is not None:
                edits = (layer.layerModified, layer.dataChanged, layer.afterRollBack, layer.afterCommitChanges)
                self._watched += [
                    (signal, slot)
                    for signal in (*edits, layer.crsChanged, layer.subsetStringChanged, layer.nameChanged)
                ]
        for signal, slot in self._watched:
            signal.connect(slot)

    def _reset_stage(self, reload: bool) -> None:
        """Nothing that was computed for other settings stays on show."""
        self.background.cancel("stage")
        self.stage, self._loaded, self.entries, self.stale = None, None if reload else self._loaded, {}, set()
        self._restage.start() if self.state.map else self._restage.stop()
        self.restarted.emit()
        self.stage_changed.emit()
        self.entries_changed.emit()

    def _set_stage(self) -> None:
        map_layer, no_fly = self.layer("map"), self.layer("no_fly")
        try:
            mission = self.state.mission(Feedback(warn=lambda text: self.background.said.emit(text, False)))
        except SearchError as error:
            self.background.said.emit(str(error), True)
            return
        if map_layer is not None:
            source = self._loaded.scenario if self._loaded else map_layer.source()
            work = partial(set_stage, source, mission, None if no_fly is None else records_of(no_fly))
            self.background.compute("stage/set", work, self._take_stage, tr("Opening the map"))

    def _take_stage(self, stage: Stage) -> None:
        self.stage = self._loaded = stage
        for layer in project_layers.with_role("paths"):
            if layer.id() in self.state.attempts:
                record_mission(layer, stage.cells)
        self.stage_changed.emit()
        for key in self.state.attempts:
            self._mark_stale(key)
        self.background.compute("stage/first plan", partial(first_plan, stage), self._take_first_plan)
        self._plan(sorted(planner_names(), key=lambda name: name == "optimised"), [])

    def _take_first_plan(self, records: Records | None) -> None:
        if records is not None:
            self._score("optimised", tr("optimised (first draft)"), records)

    def _plan(self, planners: list[str], planned: list[Records]) -> None:
        """One after another, so that the quick ones are on the leaderboard while the slow one works.

        With nothing to follow, contour and trails fly a pattern that is `planned` already, and then get no row.
        """
        if planners:
            name, go_on = planners[0], partial(self._plan, planners[1:], planned)

            def take(results: dict[str, Any]) -> None:
                records = records_of(results["OUTPUT"])
                if name == "optimised":
                    self.background.cancel("stage/first plan")
                if name not in MOUNTAIN_PLANNERS or all(records.wkb != each.wkb for each in planned):
                    planned.append(records)
                    self._score(name, name, records)
                go_on()

            # The last planner's warnings about the mission stand for all.
            title, quiet = tr("Planning: {}").format(name), len(planners) > 1
            self.background.run("stage/plan", "planpaths", self.planning_parameters(name), take, title, go_on, quiet)

    def _mark_stale(self, key: str, *_: object) -> None:
        self.stale.add(key)
        if key == self.state.paths:
            self.background.cancel("stage/finish")
        self.background.cancel(f"stage/score/{key}/")
        self._rescore.start()

    def _score_stale(self) -> None:
        for key in self.stale:
            if (layer := QgsProject.instance().mapLayer(key)) is not None:
                self._score(key, layer.name(), records_of(layer))

    def _score(self, key: str, name: str, records: Records) -> None:
        def take(entry: Entry | None = None) -> None:
            self.entries.pop(key, None)
            self.entries |= {key: entry} if entry and (key in self.state.attempts or key in planner_names()) else {}
            self.stale.discard(key)
            self.entries_changed.emit()

        if self.stage is not None:
            work = partial(make_entry, name, records, self.stage, key in self.state.attempts)
            self.background.compute(f"stage/score/{key}/", work, take, "", take)
