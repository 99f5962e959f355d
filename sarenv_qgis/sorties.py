"""A period's sorties and assignments are planned, tasked and marked, and what is left of them is planned again."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from datetime import datetime
from functools import partial
from typing import Any

import geopandas as gpd
import shapely
from qgis.core import QgsGeometry, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ..core.jobs import live_day, live_sorties
from ..core.jobs.live_plans import ScoredPlan, plan_without_lines
from ..core.jobs.live_sorties import REPORTED_AT, RETURN_HEIGHT, Entry, Overview
from ..core.jobs.replanning import Replanned
from ..core.jobs.tasking import Task, Tasking
from ..core.values.clock_times import clock_text, moment_text
from ..core.values.errors import InputError
from ..core.values.feedback import SILENT, Feedback
from ..core.values.sortie_states import (
    ABORTED,
    ASSIGNMENT,
    BEGUN,
    FLOWN,
    FLOWN_SHARE,
    OVER,
    PLANNED,
    SORTIE,
    STATE,
    TASKED,
    sortie_title,
)
from ..core.values.vocabulary import NOTE, RESULT, TASKING
from ..processing_provider.resources import tr
from ..processing_provider.runtime.layers import from_frame, to_frame
from ..processing_provider.wording import drone_title, whole_percent
from . import withdrawals
from .canvas import assignment_layers, path_layers, project_layers
from .incident import Incident, frames_of, records_of


def task_of(entry: Entry) -> Task:
    return entry.drone, entry.sortie, entry.kind


class Sorties(QObject):
    """The sorties have an `overview` of the chosen plan with the assignments, in which one task may be `chosen`.

    Until a plan is in force, the assignments follow the chosen plan, unless the user has changed them. From then on,
    the two layers hold the states, and only `plan_what_is_left` and `assign_anew` change what is planned.
    """

    changed = pyqtSignal()

    def __init__(self, incident: Incident) -> None:
        super().__init__(incident)
        self._incident = incident
        self.overview: Overview | None = None
        self.chosen: Task | None = None
        self._clicked: Task | None = None
        self._grounded: ScoredPlan | None = None
        self._names: tuple[str, list[str]] = ("", [])
        self._inputs: tuple[object, ...] = ()
        self._assigned_for: tuple[object, ...] = ()
        self._settle = QTimer(self, singleShot=True, interval=50, timeout=self._compute)
        for signal in (incident.state_changed, incident.setup_changed, incident.plans_changed):
            signal.connect(self._follow)
        incident.results_edited.connect(self._start_over)
        incident.state_changed.connect(self._follow_names)

    @property
    def entry(self) -> Entry | None:
        """Return the chosen sortie or assignment."""
        entries = () if self.overview is None else self.overview.listed.entries
        return next((each for each in entries if task_of(each) == self.chosen), None)

    def choose(self, task: Task) -> None:
        self.chosen = self._clicked = task
        self.changed.emit()

    def stop(self) -> None:
        self._settle.stop()

    def is_busy(self) -> bool:
        return self._settle.isActive() or self._incident.background.is_busy("setup/sorties")

    def plan(self) -> ScoredPlan:
        """Return the chosen plan, and refuse one that is not ready. If no drone can fly, it has no lines."""
        incident = self._incident
        scored = self._shown_plan()
        if scored is None or incident.state.selected in incident.stale:
            return incident.chosen()
        return scored

    def assignments(self) -> gpd.GeoDataFrame | None:
        layer = self._incident.layer("assignments")
        return None if layer is None or not layer.featureCount() else to_frame(records_of(layer))

    def entries(self, scored: ScoredPlan) -> Sequence[Entry]:
        """Return the sorties of a plan and the assignments as they stand, and refuse while those are being made."""
        if self._incident.background.is_busy("setup/sorties/new") or self._is_to_assign(self._shown_plan()):
            raise InputError(tr("The teams are getting their areas, or the sorties are being planned. Wait for that."))
        return live_sorties.list_of(scored, self.assignments(), frames_of(self._incident.imports())).entries

    def check_replaceable(self) -> None:
        """Refuse to put the chosen plan in force if that would lose sorties which have begun."""
        incident = self._incident
        key, layer = incident.state.in_force, incident.layer("in_force")
        if layer is None or key == incident.state.selected:
            return
        if key not in incident.plans or any(each.has_begun for each in incident.plans[key].plan.flights):
            text = tr("Sorties of “{}” have begun. Choose that plan, and press Plan what is left, which keeps them.")
            raise InputError(text.format(layer.name()))

    def put_in_force(self, scored: ScoredPlan) -> None:
        """Make a copy of a plan the one that the pilots fly, unless it is that."""
        in_force = self._incident.layer("in_force")
        if scored.score is not None and (in_force is None or scored.layer is None or scored.name != in_force.name()):
            self._replace_plan(tr("{} (tasked)").format(scored.name), scored.lines(), scored.setup.fingerprint)
            if in_force is None:
                self._incident.change(filed=[])  # they are another period's or another search's
            self._withdraw(None)

    def mark_as_tasked(self, entries: Sequence[Entry], written: Tasking) -> None:
        """Mark the sorties of the plan in force and the assignments whose files are `written`.

        Each keeps the return height or the start that its sheet gives.
        """
        flown = [each for each in written.sorties if not each.is_on_foot]
        heights_m = {(each.name, each.number): float(each.briefing.return_height_m) for each in flown}
        for entry in entries:
            if entry.kind == SORTIE:
                self._set_cells(entry, {STATE: TASKED, RETURN_HEIGHT: heights_m.get(entry.key)})
            else:
                self._set_cells(entry, {STATE: TASKED, "start": entry.start and moment_text(entry.start)})
        self._incident.change(filed=[*self._incident.state.filed, *withdrawals.filed_in(written)])
        new = [each for each in entries if each.state == PLANNED]
        self._incident.log(TASKING, *(f"{each.title}, {each.describe_times()}" for each in new))

    def mark(self, state: str, share: float | None = None) -> None:
        """Give the chosen sortie or assignment a state. An aborted sortie was flown for a `share` of its length."""
        entry = self._entry_to_change()
        self._set_cells(entry, {STATE: state, FLOWN_SHARE: share, "reported_pod": None, REPORTED_AT: None})
        words = tr("aborted at {}").format(whole_percent(share or 0)) if state == ABORTED else tr(state)
        self._incident.log(RESULT if state in OVER else NOTE, f"{entry.title}: {words}")

    def report(self, pod: float) -> None:
        """Finish the chosen assignment with the POD that its team reports."""
        entry = self._entry_to_change()
        cells = {STATE: FLOWN, "reported_pod": pod}
        if entry.state not in OVER:
            cells[REPORTED_AT] = moment_text(live_day.present_moment())
        self._set_cells(entry, cells)
        self._incident.log(RESULT, tr("{}: the team reports a POD of {}").format(entry.title, whole_percent(pod)))

    def redraw(self, polygon: shapely.Polygon) -> None:
        """Give the chosen assignment another area, in degrees. If it was tasked, it needs a new sheet."""
        entry, layer = self._entry_to_change(), self._incident.layer("assignments")
        if entry.kind != ASSIGNMENT:
            raise InputError(tr("Choose an assignment in the list first."))
        self._set_cells(
            entry, {STATE: PLANNED} if entry.state == TASKED else {}, assignment_layers.in_layer(polygon, layer)
        )
        if entry.state != PLANNED:
            self._incident.log(NOTE, tr("{} is redrawn.").format(entry.title))

    def set_failed(self, name: str, has_failed: bool) -> None:
        incident = self._incident
        others = [each for each in incident.state.failed if each != name]
        incident.change(failed=[*others, name] if has_failed else others)
        text = tr("{} has failed, and flies no more.") if has_failed else tr("{} is back in service.")
        incident.log(NOTE, text.format(drone_title(name)))

    def assign_anew(self) -> None:
        """Give each team that has no task, or only a planned one, the best ground that is left."""
        self._assign(self.plan(), self.assignments(), self._start(), are_suggested=not self._incident.state.in_force)

    def plan_what_is_left(self, area: tuple[shapely.Polygon, str] | None = None) -> None:
        """Plan anew all that has not begun. Any `area` is in degrees, has its pattern, and is searched first."""
        incident = self._incident
        state = incident.state
        if state.is_map_outdated:
            raise InputError(tr("The map does not show your last changes to the case yet. Wait for it, or update it."))
        scored = incident.chosen(state.in_force or state.selected)
        lines = to_frame(records_of(incident.layer("in_force"))) if state.in_force else scored.lines()
        now, logs, assignments = live_day.present_moment(), frames_of(incident.imports()), self.assignments()
        start = self._start()

        def work(feedback: Feedback) -> tuple[Replanned, gpd.GeoDataFrame | None]:
            mission = state.day.mission(state.team.with_rows(), now, SILENT)
            drones = live_sorties.plan_what_is_left(
                lines, scored.setup, mission, now, logs, assignments, area, feedback.part(0, 0.8)
            )
            if area is not None:
                return drones, assignments
            return drones, live_sorties.next_assignments(
                scored.setup, drones.plan, state.hours, start, assignments, logs, feedback.part(0.8, 1)
            )

        def take(result: tuple[Replanned, gpd.GeoDataFrame | None]) -> None:
            if self._marks() != marks:
                raise InputError(tr("A state or a log has changed meanwhile. Press Plan what is left again."))
            drones, teams = result
            self._replace_plan(tr("Plan of {}").format(clock_text(start)), drones.layer, scored.setup.fingerprint)
            if teams is not assignments:
                self.replace_assignments(teams)
            withdrawn = [tr("{} is withdrawn.").format(sortie_title(*each)) for each in drones.withdrawn]
            incident.log(TASKING, *withdrawn, *drones.describe())
            if not state.in_force:
                incident.change(filed=[])
            self._withdraw(drones.withdrawn)

        marks = self._marks()
        incident.restarted.emit()
        incident.background.compute("setup/sorties/new", work, take, tr("Planning what is left"))

    def _withdraw(self, sorties: Collection[tuple[str, int]] | None) -> None:
        """Move the mission files of these sorties aside, or those of all."""
        filed, warnings = withdrawals.withdraw(self._incident.state.filed, sorties)
        self._incident.change(filed=filed)
        for text in warnings:
            self._incident.background.feedback().warn(text)

    def _marks(self) -> list[object]:
        """Return all that tells what has been done, which a new plan must not overwrite."""
        layers = map(self._incident.layer, ("in_force", "assignments"))
        return [self._incident.state.logs, *(layer and assignment_layers.digest(layer) for layer in layers)]

    def _start(self) -> datetime:
        """Return when a team that is tasked now sets out: at the start, or now if the search has begun."""
        state, now = self._incident.state, live_day.present_moment()
        start = state.day.start_moment(now)
        return now.astimezone(start.tzinfo) if state.in_force and now.timestamp() > start.timestamp() else start

    def _entry_to_change(self) -> Entry:
        """Return the chosen entry as it stands. A sortie's plan comes into force, since its layer holds the state."""
        scored = self.plan()
        entry = next((each for each in self.entries(scored) if task_of(each) == self.chosen), None)
        if entry is None:
            raise InputError(tr("Choose a sortie or an assignment in the list first."))
        self._clicked = self.chosen
        if entry.kind == SORTIE:
            self.check_replaceable()
            self.put_in_force(scored)
        return entry

    def _set_cells(self, entry: Entry, cells: dict[str, Any], shape: QgsGeometry | None = None) -> None:
        layer = self._incident.layer("in_force" if entry.kind == SORTIE else "assignments")
        records = records_of(layer)
        row = live_sorties.row_of(entry, to_frame(records))
        path_layers.change_feature(layer, records.ids[row], cells, shape)

    def _replace_plan(self, name: str, lines: gpd.GeoDataFrame, fingerprint: str) -> None:
        """Put lines in force. The plan that was stays in the project, switched off."""
        incident = self._incident
        state = incident.state
        if (old := incident.layer("in_force")) is not None:
            old.commitChanges()
            project_layers.show(old, False)
        lines = lines if RETURN_HEIGHT in lines else lines.assign(**{RETURN_HEIGHT: math.nan})
        key = path_layers.add_paths(name, from_frame(lines, "LineString"), state.team.names, state.period).id()
        attempts = [*(each for each in state.attempts if each not in state.tasked), key]
        incident.change(attempts=attempts, tasked=state.tasked | {key: fingerprint})
        incident.choose(key)
        incident.change(launch_height_m=state.launch_height_m)  # which the choice of another plan drops

    def replace_assignments(self, assignments: gpd.GeoDataFrame | None, are_suggested: bool = False) -> None:
        incident = self._incident
        old: QgsVectorLayer | None = incident.layer("assignments")
        if assignments is not None:
            assignments = assignments if REPORTED_AT in assignments else assignments.assign(**{REPORTED_AT: None})
            layer = assignment_layers.add_assignments(assignments, incident.state.period)
            if are_suggested and set(assignments[STATE]) == {PLANNED}:
                assignment_layers.mark_as_suggested(layer)
            incident.change(assignments=layer.id())
        if old is not None:
            old.rollBack()
            project_layers.remove_layers([old])

    def _shown_plan(self) -> ScoredPlan | None:
        """Return the chosen plan, or one without lines while no drone can fly."""
        incident = self._incident
        scored, setup = incident.plans.get(incident.state.selected), incident.setup
        if scored is None and setup is not None and setup.why_grounded and not incident.state.in_force:
            if self._grounded is None or self._grounded.setup is not setup:
                self._grounded = plan_without_lines("", setup)
            return self._grounded
        return scored

    def _follow(self) -> None:
        state = self._incident.state
        if (inputs := (self._shown_plan(), state.assignments, state.logs, state.hours, state.map)) != self._inputs:
            self._inputs = inputs
            self._start_over()

    def _follow_names(self) -> None:
        """Let a drone or a team that is renamed keep its tasks, and a failed one stay down."""
        incident = self._incident
        state = incident.state
        (old_map, before), self._names = self._names, (state.map, state.team.names)
        changes = [pair for pair in zip(before, state.team.names, strict=False) if pair[0] != pair[1]]
        if old_map != state.map or len(before) != state.team.count or len(changes) != 1 or changes[0][1] in before:
            return
        old, new = changes[0]
        for layer in project_layers.with_ids([state.in_force, state.assignments]):
            if not assignment_layers.is_as_suggested(layer):
                path_layers.rename(layer, old, new)
        filed = [each | {"drone": new} if each["drone"] == old else each for each in state.filed]
        incident.change(failed=[new if name == old else name for name in state.failed], filed=filed)

    def _start_over(self) -> None:
        self._incident.background.cancel("setup/sorties/overview")
        self._settle.start()

    def _is_to_assign(self, scored: ScoredPlan | None) -> bool:
        """Return whether the assignments are suggestions, and were not made for this plan."""
        state, layer = self._incident.state, self._incident.layer("assignments")
        if scored is None or state.in_force or self._assigned_for == (scored, state.hours):
            return False
        return live_sorties.has_teams_to_assign(scored) if layer is None else assignment_layers.is_as_suggested(layer)

    def _assign(self, scored: ScoredPlan, kept: gpd.GeoDataFrame | None, start: datetime, are_suggested: bool) -> None:
        incident = self._incident
        self._assigned_for = (scored, incident.state.hours)
        marks, logs = self._marks(), frames_of(incident.imports())

        def take(assignments: gpd.GeoDataFrame | None) -> None:
            if self._marks() == marks:
                self.replace_assignments(assignments, are_suggested)
            self._start_over()

        fail = partial(take, None) if kept is None else self._start_over
        work = partial(
            live_sorties.next_assignments, scored.setup, scored.plan, incident.state.hours, start, kept, logs
        )
        incident.background.compute("setup/sorties/new", work, take, tr("Giving the teams their areas"), fail)

    def _compute(self) -> None:
        incident = self._incident
        if (scored := self._shown_plan()) is None:
            if not incident.state.in_force or incident.state.selected != incident.state.in_force:
                self._take(None)  # the list of the plan in force stands while that is read anew
        elif self._is_to_assign(scored):
            self._assign(scored, None, scored.setup.mission.start_moment or self._start(), are_suggested=True)
        else:
            work = partial(live_sorties.overview_of, scored, self.assignments(), frames_of(incident.imports()))
            incident.background.compute("setup/sorties/overview", work, self._take, "", partial(self._take, None))

    def _take(self, overview: Overview | None) -> None:
        self.overview = overview
        layer = self._incident.layer("assignments")
        if overview is not None and overview.assignments is not None and layer is not None:
            assignment_layers.write_figures(layer, overview.assignments)
        if overview is not None and (self.entry is None or self.chosen != self._clicked):
            entries = overview.listed.entries
            self.chosen = next((task_of(each) for each in entries if each.state not in BEGUN), None)
        self.changed.emit()
