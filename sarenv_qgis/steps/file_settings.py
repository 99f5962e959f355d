"""This part of the page Fly has the settings of the mission files, and says what keeps a plan from being handed out."""

from __future__ import annotations

import re
from functools import partial
from pathlib import Path

from qgis.core import QgsProject
from qgis.gui import QgsFileWidget
from qgis.PyQt.QtCore import QStandardPaths, pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox

from ...core.jobs.live_hazards import are_known
from ...core.jobs.live_plans import ScoredPlan
from ...core.jobs.live_tasking import broken_rules, format_of_team
from ...core.jobs.live_team import TeamForm
from ...core.values.clock_times import clock_text, describe_moment
from ...core.values.labels import format_label
from ...core.values.parameters import export, maps
from ...processing_provider.resources import tr
from ...processing_provider.wording import decimal, whole_percent
from ..incident import Incident
from ..map_maker import MapMaker
from ..state import State
from .form import Form
from .hazards import HazardSources
from .widgets import narrow, text_box


class FileSettings(Form):
    """`cautioned` tells whether there is anything that the user should read here before handing out."""

    cautioned = pyqtSignal(bool)

    def __init__(self, incident: Incident, map_maker: MapMaker) -> None:
        super().__init__(incident)
        self._plans = narrow(QComboBox(objectName="plan_to_fly"))
        self._plans.activated.connect(lambda _: incident.choose(self._plans.currentData()))
        self.add_field(tr("Plan"), self._plans)
        self._hazards_are_lacking = False
        self._add_settings()
        self._add_missing_hazards(map_maker)
        self._summary = text_box("plan_summary")
        self.add_row(self._summary, stretch=1)
        incident.plans_changed.connect(self._fill)
        incident.state_changed.connect(self._fill)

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
        self._folder.lineEdit().setPlaceholderText(missions_folder(state).name)
        self._folder.setToolTip(str(missions_folder(state)))
        scores = {key: scored.score for key, scored in incident.plans.items() if scored.score is not None}
        self._plans.clear()
        for key in sorted(scores, key=lambda key: -scores[key].probability):
            self._plans.addItem(incident.plans[key].name, key)
        self._plans.setCurrentIndex(self._plans.findData(state.selected))
        text = self._describe() if state.selected in scores else tr("No plan is chosen or ready yet.")
        if text != self._summary.toPlainText():
            self._summary.setPlainText(text)
            self.cautioned.emit("⚠" in text)

    def _describe(self) -> str:
        state = self.incident.state
        scored = self.incident.plans[state.selected]
        figures = scored.live.figures
        text = tr("Sorties: {}, of {} km in all and {} min.").format(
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
            return f"⚠ {out_of_date(scored)}\n{text}"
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
        return "\n".join([*(f"⚠ {each}" for each in cautions), text])


def _usual_action(team: TeamForm) -> str:
    """Return the title for leaving the action on a lost link to the radio link, which the page Team sets."""
    links = {team.value(index, "link") for index in range(team.count) if team.counts(index, "link")}
    if len(links) > 1:
        return tr("By each drone's radio link")
    return tr("Fly on, as the link is ignored") if links == {"ignore"} else tr("Return, as the link is kept")


def missions_folder(state: State) -> Path:
    """Return the user's choice, or else a folder for the incident: beside a saved project, or in Documents."""
    if state.missions_folder:
        return Path(state.missions_folder).expanduser()
    parent = QgsProject.instance().absolutePath()
    parent = parent or QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return Path(parent) / "-".join(["missions", *re.findall(r"[^\W_]+", state.name)])[:60]


def out_of_date(scored: ScoredPlan) -> str:
    """Return why a tasked plan cannot be handed out again, and what to do."""
    return tr(
        "“{}” is out of date: the map, the wind, the start, the team, the launch point, the zones or the hazards have "
        "changed since it was planned. Press Plan what is left."
    ).format(scored.name)
