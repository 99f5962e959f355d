"""This part of the page Case shows the timed log, and takes notes for it."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QLineEdit

from ...core.values.case_record import LogEntry
from ...core.values.vocabulary import NOTE
from ...processing_provider.resources import tr
from ..incident import Incident
from .form import Form
from .widgets import sentence_list


class CaseLog(Form):
    def __init__(self, incident: Incident) -> None:
        super().__init__(incident)
        self._shown: tuple[LogEntry, ...] = ()
        self._note = QLineEdit(objectName="note", placeholderText=tr("Type a note, and press Enter"))
        self._note.returnPressed.connect(lambda: self.do_now(self._add_note))
        self.add_row(self._note)
        self._entries = sentence_list("log")
        self._entries.setToolTip(tr("The newest first. Clues, taskings and results are entered by themselves."))
        self.add_row(self._entries, stretch=1)
        self.follow(self._entries, self._list)
        incident.setup_changed.connect(self._list)

    def _add_note(self) -> None:
        self.incident.log(NOTE, self._note.text())
        self._note.clear()

    def _list(self) -> None:
        if self.incident.state.map and self.incident.scenario is None:
            return
        if (entries := self.incident.record().log) != self._shown:
            self._shown = entries
            self._entries.clear()
            self._entries.addItems([entry.describe() for entry in reversed(entries)])
