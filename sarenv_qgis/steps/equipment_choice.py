"""The mission's aircraft: none, a preset, or one from a team's own table."""

from __future__ import annotations

from pathlib import Path

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QInputDialog, QSizePolicy

from ...core.files.tables.aircraft import aircraft_names, read_aircraft
from ...core.values.aircraft import presets
from ...core.values.errors import SearchError
from ...core.values.feedback import SILENT
from ...core.values.parameters.maps import TABLES
from ...processing_provider.parameters.table import help_of
from ...processing_provider.resources import tr
from ..search import Search
from ..state import MISSION_PARAMETERS


def short_name(aircraft: str) -> str:
    """Without the file of a table."""
    return aircraft.rpartition("|")[2]


class AircraftChoice(QComboBox):
    """Its last item asks for a table. The aircraft from one is listed before that, for as long as it is chosen."""

    def __init__(self, search: Search) -> None:
        super().__init__(objectName="aircraft", toolTip=help_of(MISSION_PARAMETERS["aircraft"]))
        self._search = search
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.activated.connect(self._take)
        search.state_changed.connect(self._fill)
        self._fill()
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 2 * self.fontMetrics().height())

    def _fill(self) -> None:
        chosen = self._search.state.aircraft
        self.clear()
        self.addItem(tr("none"), None)
        for name, preset in presets().items():
            self._add(name, preset.source)
        if chosen is not None and chosen not in presets():
            self._add(chosen, chosen)
        self.addItem(tr("from a table…"))
        self.setCurrentIndex(0 if chosen is None else self.findData(chosen))

    def _add(self, aircraft: str, tip: str) -> None:
        self.addItem(short_name(aircraft), aircraft)
        self.setItemData(self.count() - 1, tip, Qt.ItemDataRole.ToolTipRole)

    def _take(self, index: int) -> None:
        """Minutes that were typed are those of the former aircraft's battery, and are dropped."""
        aircraft = self._ask_for_table() if index == self.count() - 1 else self.itemData(index)
        if aircraft != self._search.state.aircraft:
            self._search.change(aircraft=aircraft, battery_min=None)
        self._fill()

    def _ask_for_table(self) -> str | None:
        """FILE|NAME, or the present aircraft if the user cancels or the table is unfit."""
        present: str | None = self._search.state.aircraft
        kinds = f"{tr(TABLES)};;{tr('All files (*.*)')}"
        file, _ = QFileDialog.getOpenFileName(self, tr("Open a table of aircraft"), "", kinds)
        if not file:
            return present
        try:
            names = aircraft_names(Path(file))
            name = None
            if len(names) > 1:
                name, is_chosen = QInputDialog.getItem(self, tr("Aircraft"), Path(file).name, names, editable=False)
                if not is_chosen:
                    return present
            return f"{file}|{read_aircraft(file, name, SILENT).name}"
        except SearchError as error:
            self._search.background.said.emit(str(error), True)
            return present
