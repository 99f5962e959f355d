"""The page Fly hands out the chosen plan and the assignments, and follows them until they are done."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any

from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices

from ...core.jobs import live_day, live_sorties
from ...core.jobs.live_plans import STILL_NOW_S, ScoredPlan, as_handed_out
from ...core.jobs.live_sorties import Entry
from ...core.jobs.live_tasking import Tasking, tasking_of, write_missions
from ...core.values.errors import InputError
from ...core.values.product import PLANNING_AID
from ...core.values.sortie_states import BEGUN, OVER, PLANNED, SORTIE
from ...processing_provider.resources import tr
from ...processing_provider.wording import percent
from ..briefing import add_sheets, save_sheets
from ..incident import Incident
from ..map_maker import MapMaker
from ..sorties import Sorties, task_of
from ..state import State
from ..withdrawals import titles_by_version
from .file_settings import FileSettings, missions_folder, out_of_date
from .form import Form
from .sortie_list import SortieList
from .widgets import Note, big_figure

_SHEETS_FILE = "tasking.pdf"


@dataclass(frozen=True, eq=False)
class _HandOut:
    """The `entries` of a plan and of the assignments are to be handed out, with this tasking."""

    scored: ScoredPlan
    entries: Sequence[Entry]
    tasking: Tasking


class FlyPage(Form):
    """This page keeps in `folder` where the last files went."""

    def __init__(self, incident: Incident, map_maker: MapMaker, sorties: Sorties, iface: QgisInterface) -> None:
        super().__init__(incident)
        self._iface = iface
        self._sorties = sorties
        self.folder: Path | None = None
        self._of_all = big_figure("pos_of_all")
        self._of_all.setToolTip(tr("The chance of finding (POS) of all sorties and assignments together"))
        tip = tr("The files have not been flown. Review each in the flight app.")
        self._advice = Note("written", lines=3, tip=f"{tip} {PLANNING_AID}")
        self.add_row(self._of_all, self._advice)
        tip = tr("For what is not tasked yet: a file for each sortie and assignment, and a PDF, in a new folder")
        self._fly = self.main_button("fly", tr("Make mission files and sheets"), tip, "mActionFileSaveAs", self._write)
        self.add_row(self._fly)
        self._open = [
            self.button("open_sheets", tr("Open the sheets"), "", "mActionSaveAsPDF", lambda: self._show(_SHEETS_FILE)),
            self.button("open_missions", tr("Open the folder"), "", "mActionFileOpen", lambda: self._show("")),
        ]
        tip = tr("Open the sheets alone, as a print layout that you can change")
        self._brief = self.button("brief", "", tip, "mIconLayout", self._open_layout, wide=False)
        self.add_row(*self._open, self._brief)
        self._settings = FileSettings(incident, map_maker)
        parts = {tr("Sorties and teams"): SortieList(incident, sorties, iface.mapCanvas()), tr("Files"): self._settings}
        self._tabs = self.add_tabs("fly_tabs", parts)
        self._settings.cautioned.connect(self._mark_settings)
        for signal in (incident.plans_changed, incident.state_changed, sorties.changed):
            signal.connect(self._fill)
        incident.restarted.connect(self._forget)
        self._forget()

    def _mark_settings(self, has_cautions: bool) -> None:
        self._tabs.setTabText(self._tabs.indexOf(self._settings), tr("⚠ Files") if has_cautions else tr("Files"))

    def _fill(self) -> None:
        overview = self._sorties.overview
        scored = self.incident.plans.get(self.incident.state.selected)
        has_tasks = (scored is not None and scored.score is not None) or (overview is not None and overview.has_teams)
        for button in (self._fly, self._brief):
            button.setEnabled(has_tasks)
        for button in self._open:
            button.setEnabled(self.folder is not None)
        self._of_all.setText("–" if overview is None or not overview.listed.entries else percent(overview.probability))
        self._advice.setText(self._what_next(scored))

    def _what_next(self, scored: ScoredPlan | None) -> str:
        overview = self._sorties.overview
        if scored is not None and scored.is_out_of_date:
            return tr("⚠ The map, the wind or the team has changed. Press Plan what is left.")
        if self.folder is not None:
            where = "/".join(self.folder.parts[1:][-3:])
            return tr("The files are in {}. Review each in the flight app.").format(where)
        if overview is None or not overview.listed.entries:
            return tr("No plan is ready yet.")
        if planned := sum(each.state == PLANNED for each in overview.listed.entries):
            return tr("The POS of everyone, with assumed PODs. Still to be tasked: {}.").format(planned)
        return tr("The POS of everyone, with assumed PODs. Mark what is done, and add the logs on the page Results.")

    def _handed_out(self) -> _HandOut:
        """Return what is only planned, or else all that has not begun. Refuse a plan that is out of date."""
        sorties, state, now = self._sorties, self.incident.state, live_day.present_moment()
        scored = sorties.plan()
        sorties.check_replaceable()
        everyone = sorties.entries(scored)
        waiting = [each for each in everyone if each.state not in BEGUN]
        entries = [each for each in waiting if each.state == PLANNED] or waiting
        if not entries:
            raise InputError(tr("There is nothing to hand out. Draw a line, or press Plan what is left."))
        if flown := [each for each in entries if each.kind == SORTIE]:
            scored.setup.check_flyable()
            if scored.is_out_of_date:
                raise InputError(out_of_date(scored))
        if state.selected != state.in_force:
            scored = as_handed_out(scored, now)
        elif scored.setup.starts_now and any(_is_overdue(each, now) for each in flown):
            raise InputError(tr("The planned take-offs have passed. Press Plan what is left, for new times."))
        assignments = sorties.assignments()
        if assignments is not None and scored.setup.starts_now and any(_is_overdue(each, now) for each in entries):
            assignments = live_sorties.starting_at(assignments, state.day.start_moment(now))
        tasks = set(map(task_of, entries))
        lost_link = state.export.action_on_lost_link(state.team)
        only = None if len(entries) == len(waiting) and not state.logs else tasks
        extras: dict[str, Any] = {"description": state.description, "assignments": assignments, "only": only}
        tasking = tasking_of(scored, state.name, state.period, lost_link, state.no_other_hazards, **extras)
        is_replaced = state.selected != state.in_force
        withdrawn = [each for each in state.filed if state.in_force and (each["withdrawn"] or is_replaced)]
        over = {task_of(each) for each in everyone if each.state in OVER}
        tasking = replace(tasking, withdrawn=titles_by_version(withdrawn), failed=state.failed, over=over)
        listed = live_sorties.list_of(scored, assignments, ()).entries
        return _HandOut(scored, [each for each in listed if task_of(each) in tasks], tasking)

    def _write(self) -> None:
        """Write the files into a new folder and under new names, so that two plans are never mixed."""
        self.incident.restarted.emit()
        out = self._handed_out()
        state = self.incident.state
        if state.is_map_outdated:
            raise InputError(tr("The map does not show your last changes to the case. Update it first."))
        version = _new_version(state)
        folder = missions_folder(state) / version
        # A controller shows no folders, and still holds the earlier files.
        prefix = "" if version == "period-1" else f"{version}-"
        work = partial(write_missions, out.scored, out.tasking, state.export, folder, prefix)
        then, show_why = partial(self._take_written, out, folder), partial(self._tabs.setCurrentWidget, self._settings)
        self.incident.background.compute("setup/fly", work, then, tr("Writing the mission files"), show_why)

    def _take_written(self, out: _HandOut, folder: Path, written: Tasking) -> None:
        """Print the sheets, and put the plan in force, as a layer that is saved with the project."""
        incident = self.incident
        incident.change(versions=[*incident.state.versions, folder.name])
        save_sheets(written, incident, folder / _SHEETS_FILE)
        self._sorties.put_in_force(out.scored)
        self._sorties.mark_as_tasked(out.entries, written)
        self.folder = folder
        self._open[1].setToolTip(str(folder))
        self._tabs.setCurrentIndex(0)
        self._fill()

    def _forget(self) -> None:
        self.folder = None
        self._fill()

    def _show(self, name: str) -> None:
        if self.folder is not None:
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(self.folder / name)))

    def _open_layout(self) -> None:
        self._iface.openLayoutDesigner(add_sheets(self._handed_out().tasking, self.incident))


def _is_overdue(entry: Entry, now: datetime) -> bool:
    """Return whether a task is not handed out, although its start lies well in the past."""
    return (
        entry.state == PLANNED and entry.start is not None and now.timestamp() - entry.start.timestamp() > STILL_NOW_S
    )


def _new_version(state: State) -> str:
    """Return a name that no earlier files of this incident had, in this folder or any other."""
    later = (f"period-{state.period}-version-{number}" for number in count(2))
    names = chain([f"period-{state.period}"], later)
    return next(name for name in names if name not in state.versions and not (missions_folder(state) / name).exists())
