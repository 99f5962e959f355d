"""Page 4: mission files and tasking sheets."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from qgis.core import QgsProject
from qgis.gui import QgisInterface, QgsFileWidget
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QComboBox

from ...core.export.dji_models import PAYLOADS, PILOT_MODELS, usual_format
from ...core.export.settings import FORMATS, ExportSettings
from ...core.flight.violations import messages_of
from ...core.values.labels import format_label
from ...core.values.parameters.fields import parameters_of
from ...core.values.product import PLANNING_AID
from ...processing_provider.resources import tr
from .. import flying
from ..briefing.sheets import add_sheets
from ..briefing.tasking import Tasking
from ..entries import Entry, plain_lines
from ..incident import Incident
from ..state import FLY_PAGE, State
from .drawing import new_attempt
from .form import Form
from .widgets import decimal, label, narrow, percent


class FlyPage(Form):
    """`folder` is where the last files went."""

    def __init__(self, incident: Incident, iface: QgisInterface) -> None:
        super().__init__(incident)
        self._iface = iface
        self.folder: Path | None = None
        self._plans = narrow(QComboBox(objectName="plan_to_fly"))
        self._plans.activated.connect(lambda _: incident.choose(self._plans.currentData()))
        self.add_field(tr("Plan"), self._plans)
        self._summary = label(name="plan_summary", wrap=True)
        self.add_row(self._summary)
        self._add_settings()
        tip = tr("A file for each sortie and a PDF, in a new folder")
        self._fly = self.main_button("fly", tr("Make mission files and sheets"), tip, "mActionFileSaveAs", self._write)
        self.add_row(self._fly)
        self._written = label(name="written", wrap=True)
        self.add_row(self._written)
        self._open = [
            self.button(
                "open_sheets", tr("Open the sheets"), "", "mActionSaveAsPDF", lambda: self._show(flying.SHEETS_FILE)
            ),
            self.button("open_missions", tr("Open the folder"), "", "mActionFileOpen", lambda: self._show("")),
        ]
        self.add_row(*self._open)
        tip = tr("The sheets alone, as a print layout that you can change")
        self._brief = self.button("brief", tr("Sheets as a layout"), tip, "mIconLayout", self._open_layout)
        self.add_row(self._brief)
        self.fill_up()
        self.add_row(
            label(tr("The files have not been flown. Review each in the flight app.") + f" {PLANNING_AID}", wrap=True)
        )
        incident.entries_changed.connect(self._fill)
        incident.state_changed.connect(self._fill)
        incident.restarted.connect(self._forget)
        self._forget()

    def _add_settings(self) -> None:
        parameters = parameters_of(ExportSettings)
        formats = {"": ""} | {name: tr(format_label(name)) for name in FORMATS}
        self._format = self.choice("format", formats, tr("The app that will fly the files"))
        self.add_field(tr("Flight app"), self._format)
        recordings = {"video": tr("Video"), "photos": tr("Photos"), "none": tr("Nothing")}
        self.add_field(tr("Record"), self.choice("recording", recordings, tr(parameters["recording"].help)))
        actions = {"": tr("Return"), "hover": tr("Hover"), "land": tr("Land"), "continue": tr("Fly on")}
        lost_link = self.choice("lost_link", actions, tr("What the aircraft does without its remote control"))
        self.add_field(tr("On a lost link"), lost_link, shown_if=lambda: FORMATS[self._format_in_use()].holds_lost_link)
        for key, names, is_asked in (
            ("dji_model", PILOT_MODELS, flying.asks_for_model),
            ("payload", PAYLOADS, flying.asks_for_payload),
        ):
            box = self.choice(key, {"": tr("Choose…")} | {name: name for name in names}, tr(parameters[key].help))
            self.add_field(tr(parameters[key].title), box, shown_if=partial(self._asks, is_asked))
        level = self.editor(parameters["level_ground"])
        self.add_row(level)
        self.show_if(level, self._lacks_elevation)
        height = self.editor(parameters["launch_height_m"].replace(decimals=0))
        self.add_field(tr("Launch point at"), height, shown_if=lambda: not self._lacks_elevation())
        self.incident.entries_changed.connect(self._follow_the_state)
        self._folder = self.file_edit("missions_folder", "")
        self._folder.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.add_field(tr("Folder"), self._folder)
        QgsProject.instance().fileNameChanged.connect(self._fill)

    def _asks(self, is_asked: Callable[[State, Entry], bool]) -> bool:
        """Return whether the chosen plan needs an answer that most plans do not."""
        entry = self.incident.entries.get(self.incident.state.selected)
        return entry is not None and is_asked(self.incident.state, entry)

    def _lacks_elevation(self) -> bool:
        scenario = self.incident.scenario
        return scenario is not None and scenario.landscape.terrain is None

    def _format_in_use(self) -> str:
        return self.incident.state.format or usual_format(self.incident.state.team()[0]["aircraft"])

    def _fill(self) -> None:
        incident = self.incident
        state = incident.state
        usual = usual_format(state.team()[0]["aircraft"])
        self._format.setItemText(0, tr("The aircraft's: {}").format(tr(format_label(usual))))
        self._folder.lineEdit().setPlaceholderText(flying.missions_folder(state).name)
        self._folder.setToolTip(str(flying.missions_folder(state)))
        scores = {key: entry.score for key, entry in incident.entries.items() if entry.score is not None}
        if state.page == FLY_PAGE and not state.selected and "optimised" in scores:
            incident.choose("optimised")
            return
        self._plans.clear()
        for key in sorted(scores, key=lambda key: -scores[key].probability):
            self._plans.addItem(incident.entries[key].name, key)
        self._plans.setCurrentIndex(self._plans.findData(state.selected))
        for button in (self._fly, self._brief):
            button.setEnabled(state.selected in scores)
        self._summary.setText(self._describe() if state.selected in scores else tr("No plan is chosen or ready yet."))

    def _describe(self) -> str:
        entry = self.incident.entries[self.incident.state.selected]
        figures = entry.live.figures
        text = tr("Chance of finding (POS): {}\nSorties: {}, of {} km in all. The last lands at minute {}.").format(
            percent(figures.probability),
            len(entry.live.plan.flights),
            decimal(figures.length_km),
            decimal(figures.duration_min, 0),
        )
        if entry.is_out_of_date:
            return f"{text}\n⚠ {flying.out_of_date(entry)}"
        cautions = messages_of(entry.violations)
        if cautions:
            cautions.insert(0, tr("Not safe to fly, so only GPX and KML files can be made."))
        if self._lacks_elevation() and not self.incident.state.level_ground:
            cautions.append(tr("The map has no elevation. Add it on the page Case, or state that the ground is level."))
        if entry.radio_hidden_share:
            caution = tr("Terrain hides the radio link on {}% of the route. Mind what a lost link does, below.")
            cautions.append(caution.format(decimal(100 * entry.radio_hidden_share, 0)))
        if entry.notes:
            cautions.append("; ".join(entry.notes))
        return "\n⚠ ".join([text, *cautions])

    def _write(self) -> None:
        self.incident.restarted.emit()
        flying.fly(self.incident, self._take_written)

    def _take_written(self, written: Tasking, folder: Path) -> None:
        """A planner's plan becomes a layer of the period, which is saved with the project."""
        if written.state.selected not in written.state.attempts:
            name = tr("{} (tasked)").format(written.entry.name)
            layer = new_attempt(self._iface, self.incident, name, plain_lines(written.entry.records, written.setup))
            self.incident.change(tasked=self.incident.state.tasked | {layer.id(): written.setup.fingerprint})
        self.folder = folder
        names = [name for sortie in written.sorties for name in sortie.briefing.files]
        listed = "\n".join([*names[:6], *["…"] * (len(names) > 6), flying.SHEETS_FILE])
        self._written.setText(tr("In the folder {}:\n{}").format(f"{folder.parent.name}/{folder.name}", listed))
        self._written.setToolTip(str(folder))
        for widget in (self._written, *self._open):
            widget.show()

    def _forget(self) -> None:
        self.folder = None
        for widget in (self._written, *self._open):
            widget.hide()

    def _show(self, name: str) -> None:
        if self.folder is not None:
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(self.folder / name)))

    def _open_layout(self) -> None:
        sheets = flying.tasking_of(self.incident)
        self._iface.openLayoutDesigner(add_sheets(sheets, self.incident.layer("map")))
