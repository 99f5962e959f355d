"""The page Fly writes the mission files of the chosen plan, and the tasking sheets that go with them."""

from __future__ import annotations

import re
from functools import partial
from itertools import chain, count
from pathlib import Path

from qgis.core import QgsProject
from qgis.gui import QgisInterface, QgsFileWidget
from qgis.PyQt.QtCore import QStandardPaths, QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QComboBox

from ...core.jobs import live_day
from ...core.jobs.live_hazards import are_known
from ...core.jobs.live_plans import ScoredPlan, as_handed_out
from ...core.jobs.live_tasking import Tasking, broken_rules, format_of_team, tasking_of, write_missions
from ...core.jobs.live_team import TeamForm
from ...core.values.clock_times import clock_text, describe_moment
from ...core.values.errors import InputError
from ...core.values.labels import format_label
from ...core.values.parameters import export, maps
from ...core.values.product import PLANNING_AID
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import from_frame
from ...processing_provider.wording import decimal, percent, whole_percent
from ..briefing import add_sheets, save_sheets
from ..incident import Incident
from ..map_maker import MapMaker
from ..state import State
from .drawing import new_attempt
from .form import Form
from .hazards import HazardSources
from .widgets import label, narrow

_SHEETS_FILE = "tasking.pdf"
_MOST_NAMES = 6


class FlyPage(Form):
    """This page keeps in `folder` where the last files went."""

    def __init__(self, incident: Incident, map_maker: MapMaker, iface: QgisInterface) -> None:
        super().__init__(incident)
        self._iface = iface
        self.folder: Path | None = None
        self._plans = narrow(QComboBox(objectName="plan_to_fly"))
        self._plans.activated.connect(lambda _: incident.choose(self._plans.currentData()))
        self.add_field(tr("Plan"), self._plans)
        self._hazards_are_lacking = False
        self._add_settings()
        self._add_missing_hazards(map_maker)
        tip = tr("A file for each sortie and a PDF, in a new folder")
        self._fly = self.main_button("fly", tr("Make mission files and sheets"), tip, "mActionFileSaveAs", self._write)
        self.add_row(self._fly)
        self._open = [
            self.button("open_sheets", tr("Open the sheets"), "", "mActionSaveAsPDF", lambda: self._show(_SHEETS_FILE)),
            self.button("open_missions", tr("Open the folder"), "", "mActionFileOpen", lambda: self._show("")),
        ]
        self.add_row(*self._open)
        tip = tr("The sheets alone, as a print layout that you can change")
        self._brief = self.button("brief", tr("Sheets as a layout"), tip, "mIconLayout", self._open_layout)
        self.add_row(self._brief)
        self._summary = label(name="plan_summary", wrap=True)
        self.add_row(self._summary)
        self._written = label(name="written", wrap=True)
        self.add_row(self._written)
        self.fill_up()
        self.add_row(
            label(tr("The files have not been flown. Review each in the flight app.") + f" {PLANNING_AID}", wrap=True)
        )
        incident.plans_changed.connect(self._fill)
        incident.state_changed.connect(self._fill)
        incident.restarted.connect(self._forget)
        self._forget()

    def _add_missing_hazards(self, map_maker: MapMaker) -> None:
        """Add the two ways on from a plan whose hazards are not known: to add them, or the user's word."""
        form = HazardSources(self.incident, map_maker)
        tip = tr("From OpenStreetMap, from a file or from a layer. The planners then plan anew.")
        add = form.menu_button("add_hazards", tr("Add the hazards"), tip, "mActionAdd", form.list_sources)
        form.add_row(add, self.editor(maps.NO_OTHER_HAZARDS))
        self.add_row(form)
        self.show_if(form, self._lacks_hazards)

    def _add_settings(self) -> None:
        formats = {"": ""} | {name: tr(format_label(name)) for name in export.FORMAT.names}
        self._format = self.choice("format", formats, tr("The app that will fly the files"))
        self.add_field(tr("Flight app"), self._format)
        recordings = {"video": tr("Video"), "photos": tr("Photos"), "none": tr("Nothing")}
        self.add_field(tr("Record"), self.choice("recording", recordings, tr(export.RECORDING.help)))
        actions = {"": "", "return": tr("Return"), "hover": tr("Hover"), "land": tr("Land"), "continue": tr("Fly on")}
        self._lost_link = self.choice("lost_link", actions, tr("What the aircraft does without its remote control"))
        self.add_field(tr("On a lost link"), self._lost_link, enabled_if=self._holds_lost_link)
        for parameter in (export.DJI_MODEL, export.PAYLOAD):
            key, names = parameter.key, parameter.names
            box = self.choice(key, {"": tr("Choose…")} | {name: name for name in names}, tr(parameter.help))
            self.add_field(tr(parameter.title), box, shown_if=partial(self._asks, key))
        level = self.editor(export.LEVEL_GROUND)
        self.add_row(level)
        self.show_if(level, self._lacks_elevation)
        height = self.editor(export.LAUNCH_HEIGHT_M.replace(decimals=0))
        self.add_field(tr("Launch above sea"), height)
        self.incident.plans_changed.connect(self._follow_the_state)
        self._folder = self.file_edit("missions_folder", "")
        self._folder.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.add_field(tr("Folder"), self._folder)
        QgsProject.instance().fileNameChanged.connect(self._fill)

    def _asks(self, key: str) -> bool:
        """Return whether the chosen plan needs an answer that most plans do not."""
        scored = self.incident.plans.get(self.incident.state.selected)
        return scored is not None and self.incident.state.export.asks_for(key, scored)

    def _lacks_elevation(self) -> bool:
        scenario = self.incident.scenario
        return scenario is not None and scenario.landscape.terrain is None

    def _lacks_hazards(self) -> bool:
        """Return whether the route's hazards are unknown. The answer stands while the dock sets up anew."""
        if (scored := self.incident.plans.get(self.incident.state.selected)) is not None:
            self._hazards_are_lacking = not are_known(scored.setup.scenario, scored.plan.flights)
        elif self.incident.setup is not None:
            self._hazards_are_lacking = not are_known(self.incident.setup.scenario)
        return self._hazards_are_lacking

    def _holds_lost_link(self) -> bool:
        return self.incident.state.export.holds_lost_link(self.incident.state.team)

    def _fill(self) -> None:
        incident = self.incident
        state = incident.state
        usual = format_of_team(state.team)
        self._format.setItemText(0, tr("The aircraft's: {}").format(tr(format_label(usual))))
        self._lost_link.setItemText(0, _usual_action(state.team))
        self._folder.lineEdit().setPlaceholderText(_missions_folder(state).name)
        self._folder.setToolTip(str(_missions_folder(state)))
        scores = {key: scored.score for key, scored in incident.plans.items() if scored.score is not None}
        self._plans.clear()
        for key in sorted(scores, key=lambda key: -scores[key].probability):
            self._plans.addItem(incident.plans[key].name, key)
        self._plans.setCurrentIndex(self._plans.findData(state.selected))
        for button in (self._fly, self._brief):
            button.setEnabled(state.selected in scores)
        self._summary.setText(self._describe() if state.selected in scores else tr("No plan is chosen or ready yet."))

    def _describe(self) -> str:
        state = self.incident.state
        scored = self.incident.plans[state.selected]
        figures = scored.live.figures
        text = tr("Chance of finding (POS): {}\nSorties: {}, of {} km in all and {} min.").format(
            percent(figures.probability),
            len(scored.live.plan.flights),
            decimal(figures.length_km),
            decimal(figures.duration_min, 0),
        )
        if (start := scored.plan.start) is not None and (end := scored.plan.end) is not None:
            line = tr("From {} to {}. {}.")
            text += "\n" + line.format(describe_moment(start), clock_text(end), scored.plan.describe_sun())
        if (left := scored.plan.battery_left) is not None:
            line = tr("Battery left at landing: at least {}, in {}.")
            text += "\n" + line.format(whole_percent(left), scored.plan.describe_wind())
        if scored.is_out_of_date:
            return f"{text}\n⚠ {_out_of_date(scored)}"
        cautions = broken_rules(scored, state.export.action_on_lost_link(state.team))
        if cautions:
            cautions.insert(0, tr("Not safe to fly, so only GPX and KML files can be made."))
        if self._lacks_elevation() and not state.level_ground:
            cautions.append(tr("The map has no elevation. Add it on the page Case, or state that the ground is level."))
        if self._lacks_hazards() and not state.no_other_hazards:
            cautions.append(
                tr("The wires and masts on this route are not known. Add them, or state that there are no others.")
            )
        if scored.notes:
            cautions.append("; ".join(scored.notes))
        return "\n⚠ ".join([text, *cautions])

    def _handed_out(self) -> tuple[ScoredPlan, Tasking]:
        """Return the chosen plan with its tasking, and refuse one that is out of date."""
        scored = self.incident.chosen()
        if scored.is_out_of_date:
            raise InputError(_out_of_date(scored))
        scored, state = as_handed_out(scored, live_day.present_moment()), self.incident.state
        lost_link = state.export.action_on_lost_link(state.team)
        return scored, tasking_of(scored, state.name, state.period, lost_link, state.no_other_hazards)

    def _write(self) -> None:
        """Write the files into a new folder and under new names, so that two plans are never mixed."""
        self.incident.restarted.emit()
        scored, tasking = self._handed_out()
        state = self.incident.state
        if state.is_map_outdated:
            raise InputError(tr("The map does not show your last changes to the case. Update it first."))
        version = _new_version(state)
        folder = _missions_folder(state) / version
        # A controller shows no folders, and still holds the earlier files.
        prefix = "" if version == "period-1" else f"{version}-"
        work = partial(write_missions, scored, tasking, state.export, folder, prefix)
        self.incident.background.compute(
            "setup/fly", work, partial(self._take_written, scored, folder), tr("Writing the mission files")
        )

    def _take_written(self, scored: ScoredPlan, folder: Path, written: Tasking) -> None:
        """Print the sheets. A planner's plan becomes a layer of the period, which is saved with the project."""
        incident = self.incident
        incident.change(versions=[*incident.state.versions, folder.name])
        save_sheets(written, incident, folder / _SHEETS_FILE)
        if scored.layer is None:
            name = tr("{} (tasked)").format(scored.name)
            layer = new_attempt(self._iface, incident, name, from_frame(scored.lines(), "LineString"))
            incident.change(tasked=incident.state.tasked | {layer.id(): scored.setup.fingerprint})
        self.folder = folder
        names = [name for sortie in written.sorties for name in sortie.briefing.files]
        if len(names) > _MOST_NAMES:
            names = [*names[:_MOST_NAMES], "…"]
        listed = "\n".join([*names, _SHEETS_FILE])
        self._written.setText(tr("In the folder {}:\n{}").format(f"{folder.parent.name}/{folder.name}", listed))
        self._written.setToolTip(str(folder))
        self._written.show()
        for button in self._open:
            button.setEnabled(True)

    def _forget(self) -> None:
        self.folder = None
        self._written.hide()
        for button in self._open:
            button.setEnabled(False)

    def _show(self, name: str) -> None:
        if self.folder is not None:
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(self.folder / name)))

    def _open_layout(self) -> None:
        _, tasking = self._handed_out()
        self._iface.openLayoutDesigner(add_sheets(tasking, self.incident))


def _usual_action(team: TeamForm) -> str:
    """Return the title for leaving the action on a lost link to the radio link, which the page Team sets."""
    links = {team.value(index, "link") for index in range(team.count) if team.counts(index, "link")}
    if len(links) > 1:
        return tr("By each drone's radio link")
    return tr("Fly on, as the link is ignored") if links == {"ignore"} else tr("Return, as the link is kept")


def _missions_folder(state: State) -> Path:
    """Return the user's choice, or else a folder for the incident: beside a saved project, or in Documents."""
    if state.missions_folder:
        return Path(state.missions_folder).expanduser()
    parent = QgsProject.instance().absolutePath()
    parent = parent or QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return Path(parent) / "-".join(["missions", *re.findall(r"[^\W_]+", state.name)])[:60]


def _new_version(state: State) -> str:
    """Return a name that no earlier files of this incident had, in this folder or any other."""
    later = (f"period-{state.period}-version-{number}" for number in count(2))
    names = chain([f"period-{state.period}"], later)
    return next(name for name in names if name not in state.versions and not (_missions_folder(state) / name).exists())


def _out_of_date(scored: ScoredPlan) -> str:
    """Return why a tasked plan cannot be handed out again, and what to do."""
    return tr(
        "“{}” is out of date: the map, the wind, the start, the team, the launch point, the zones or the hazards have "
        "changed since it was planned. Choose a planner's new plan."
    ).format(scored.name)
