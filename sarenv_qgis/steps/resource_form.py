"""This form holds the settings of one drone or team on foot, or of all while they are alike."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QInputDialog, QSizePolicy

from ...core.files.tables.aircraft import aircraft_names, read_aircraft
from ...core.files.tables.cameras import camera_names, read_camera
from ...core.values import aircraft, cameras
from ...core.values.aircraft import find_preset, is_ideal
from ...core.values.errors import SearchError
from ...core.values.feedback import SILENT, Feedback
from ...core.values.labels import aircraft_label, camera_label
from ...core.values.parameters.maps import TABLES
from ...processing_provider.parameters.table import help_of
from ...processing_provider.resources import tr
from ..incident import Incident
from ..state import MISSION_PARAMETERS
from .form import Form
from .widgets import decimal


class DroneForm(Form):
    """It shows the drone at `place`. While all are alike, its values are those of all."""

    def __init__(self, incident: Incident, canvas: QgsMapCanvas) -> None:
        super().__init__(incident)
        self.place = 0
        for key, kind in equipment().items():
            self.add_field(tr(MISSION_PARAMETERS[key].title), EquipmentChoice(self, kind))
        self._battery = self.editor(MISSION_PARAMETERS["battery_min"])
        self.add_field(tr("Battery"), self._battery, shown_if=lambda: not is_ideal(self.value("aircraft")))
        self.follow(self._battery, self._name_its_own_battery)
        self.add_field(tr("Launch"), *self.position("launch", tr("at the IPP; or latitude, longitude"), canvas))

    def show_drone(self, place: int) -> None:
        self.place = place
        self._follow_the_state()

    def value(self, key: str) -> Any:
        team = self.incident.state.team()
        return team[min(self.place, len(team) - 1)][key]

    def set_value(self, key: str, value: object) -> None:
        if not self.incident.state.own:
            self.incident.change(**{key: value})
            return
        team = self.incident.state.team()
        place = min(self.place, len(team) - 1)
        team[place] = team[place] | {key: value}
        self.incident.change(own=team)

    def _name_its_own_battery(self) -> None:
        preset = find_preset(self.value("aircraft"))
        minutes = None if preset is None else preset.battery_min
        text = tr("the aircraft's own") if minutes is None else tr("its own: {} min").format(decimal(minutes, 0))
        self._battery.setSpecialValueText(text)


def short_name(choice: str) -> str:
    """Without the file of a table."""
    return choice.rpartition("|")[2]


@dataclass(frozen=True, kw_only=True)
class Equipment:
    """A kind of thing to choose. `plain` is the choice that is no preset, which is listed first.

    `its_settings` are the state's fields that another choice empties.
    """

    key: str
    plain: str | None
    plain_title: str
    file_title: str
    presets: Mapping[str, aircraft.Aircraft | cameras.Camera]
    names_in: Callable[[Path], list[str]]
    read: Callable[[str, str | None, Feedback], aircraft.Aircraft | cameras.Camera]
    label_of: Callable[[str], str]
    its_settings: tuple[str, ...] = ()


def equipment() -> dict[str, Equipment]:
    """By the parameter's key."""
    kinds = (
        Equipment(
            key="aircraft",
            plain=aircraft.IDEAL,
            plain_title=tr(aircraft_label(aircraft.IDEAL)),
            file_title=tr("Open a table of aircraft"),
            presets=aircraft.presets(),
            names_in=aircraft_names,
            read=read_aircraft,
            label_of=aircraft_label,
            its_settings=("battery_min", "camera"),
        ),
        Equipment(
            key="camera",
            plain=None,
            plain_title=tr("The aircraft's own"),
            file_title=tr("Open a table of cameras"),
            presets=cameras.presets(),
            names_in=camera_names,
            read=read_camera,
            label_of=camera_label,
        ),
    )
    return {kind.key: kind for kind in kinds}


class EquipmentChoice(QComboBox):
    """Its last item asks for a table. A choice from one is listed before that, for as long as it is chosen."""

    def __init__(self, form: Form, kind: Equipment) -> None:
        super().__init__(objectName=kind.key, toolTip=help_of(MISSION_PARAMETERS[kind.key]))
        self._form = form
        self._kind = kind
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.activated.connect(self._take)
        form.follow(self, self._fill)
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 2 * self.fontMetrics().height())

    @property
    def _chosen(self) -> str | None:
        chosen: str | None = self._form.value(self._kind.key)
        return chosen

    def _fill(self) -> None:
        chosen = self._chosen
        if self.count() and self.currentIndex() < self.count() - 1 and self.currentData() == chosen:
            return
        self.clear()
        self.addItem(self._kind.plain_title, self._kind.plain)
        for name, preset in self._kind.presets.items():
            self._add(name, preset.source)
        if chosen is not None and chosen != self._kind.plain and chosen not in self._kind.presets:
            self._add(chosen, chosen)
        self.addItem(tr("From a table…"))
        self.setCurrentIndex(0 if chosen is None else self.findData(chosen))

    def _add(self, choice: str, tip: str) -> None:
        self.addItem(tr(self._kind.label_of(short_name(choice))), choice)
        self.setItemData(self.count() - 1, tip, Qt.ItemDataRole.ToolTipRole)

    def _take(self, index: int) -> None:
        choice = self._ask_for_table() if index == self.count() - 1 else self.itemData(index)
        if choice != self._chosen:
            self._form.set_value(self._kind.key, choice)
            for key in self._kind.its_settings:
                self._form.set_value(key, None)
        self._fill()

    def _ask_for_table(self) -> str | None:
        """FILE|NAME, or the present choice if the user cancels or the table is unfit."""
        kinds = f"{tr(TABLES)};;{tr('All files (*.*)')}"
        file, _ = QFileDialog.getOpenFileName(self, self._kind.file_title, "", kinds)
        if not file:
            return self._chosen
        try:
            names = self._kind.names_in(Path(file))
            name = None
            if len(names) > 1:
                title = tr(MISSION_PARAMETERS[self._kind.key].title)
                name, is_chosen = QInputDialog.getItem(self, title, Path(file).name, names, editable=False)
                if not is_chosen:
                    return self._chosen
            return f"{file}|{self._kind.read(file, name, SILENT).name}"
        except SearchError as error:
            self._form.incident.background.said.emit(str(error), True)
            return self._chosen
