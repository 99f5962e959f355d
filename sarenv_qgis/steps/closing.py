"""This part of the page Results closes the case: the person is found, or the search is suspended."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsSettings
from qgis.gui import QgsFileWidget, QgsMapCanvas
from qgis.PyQt.QtCore import QStandardPaths, QUrl
from qgis.PyQt.QtGui import QDesktopServices

from ...core.jobs.closing import REPORT_FILE, ClosedCase, close_case
from ...core.values.case_record import CaseRecord
from ...core.values.errors import InputError
from ...core.values.feedback import Feedback
from ...processing_provider.resources import tr
from ..incident import Incident
from ..results import Results
from .file_settings import missions_folder
from .form import Form
from .widgets import text_box

_CASES_SETTING = "qsarenv/cases_file"
_USUAL_CASES_FILE = "search-cases.csv"


class ClosingForm(Form):
    """What is typed here is kept only once the case is closed. The table of cases is the same for every search."""

    def __init__(self, incident: Incident, results: Results, canvas: QgsMapCanvas) -> None:
        super().__init__(incident)
        self._results = results
        self._typed: dict[str, Any] = {}
        self._report: Path | None = None
        self.add_field(tr("Found at"), *self.position("found_at", tr("latitude, longitude; or UTM or MGRS"), canvas))
        self.add_field(tr("Time"), self.line_edit("closed_at", tr("now; or 15:40")))
        self.add_field(tr("Note"), self.line_edit("closing_note", tr("by whom, and in what state")))
        cases = self.file_edit("cases_file", tr("{} in Documents").format(_USUAL_CASES_FILE))
        cases.setStorageMode(QgsFileWidget.StorageMode.SaveFile)
        cases.setConfirmOverwrite(False)
        cases.setFilter(tr("CSV (*.csv)"))
        cases.setToolTip(tr("Each closed case adds a row. Validate map and Fit profile read the table."))
        self.add_field(tr("Table of cases"), cases)
        tip = tr("Close the case with a report")
        self.add_row(
            self.main_button("found_person", tr("Found"), tip, "mIconSuccess", partial(self._close, True)),
            self.main_button("suspend", tr("Suspended"), tip, "mTaskOnHold", partial(self._close, False)),
        )
        self._open = self.button("open_report", tr("Open the report"), "", "mActionFileOpen", self._open_report)
        self.add_row(self._open)
        self._outcome = text_box("outcome")
        self.add_row(self._outcome, stretch=1)
        self.follow(self._open, self._forget_if_open)

    def value(self, key: str) -> Any:
        if key == "cases_file":
            return QgsSettings().value(_CASES_SETTING, "")
        return self._typed.get(key, "")

    def set_value(self, key: str, value: object) -> None:
        if key == "cases_file":
            QgsSettings().setValue(_CASES_SETTING, value)
        else:
            self._typed[key] = value
            self._follow_the_state()

    def _forget_if_open(self) -> None:
        if self._report is not None and self.incident.state.record.closing is None:
            self._report = None
            self._outcome.clear()
        self._open.setEnabled(self._report is not None)

    def _close(self, is_found: bool) -> None:
        incident, debrief = self.incident, self._results.debrief
        if debrief is None:
            raise InputError(tr("The searches are still being counted. Try again in a moment."))
        if is_found and not self.value("found_at"):
            raise InputError(tr("Type where the person was found, or click it on the map with the button beside that."))
        state, before = incident.state, incident.record()
        scenario = debrief.operation.now.with_record(before)
        report = missions_folder(state) / REPORT_FILE
        documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
        given = {
            "found": self.value("found_at") if is_found else None,
            "still_out": self._results.unfinished(),
            "suspended": not is_found,
            "time": self.value("closed_at") or None,
            "time_zone": state.time_zone or None,
            "note": self.value("closing_note"),
            "cases": Path(self.value("cases_file") or Path(documents) / _USUAL_CASES_FILE).expanduser(),
        }

        def work(feedback: Feedback) -> ClosedCase:
            return close_case(scenario, report=report, feedback=feedback, **given)

        incident.restarted.emit()
        incident.background.compute("closing", work, partial(self._take, before, report), tr("Closing the case"))

    def _take(self, before: CaseRecord, report: Path, closed: ClosedCase) -> None:
        own, record = self.incident.state.record, closed.scenario.record
        new = [entry for entry in record.log if entry not in before.log]
        self._typed = {}
        self.incident.change(written=replace(own, log=(*own.log, *new), closing=record.closing).to_json())
        self._report = report
        self._open.setToolTip(str(report))
        self._outcome.setPlainText("\n".join(closed.describe()))
        self._follow_the_state()

    def _open_report(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._report)))
