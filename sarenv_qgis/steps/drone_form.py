"""The aircraft, camera, battery and launch point of one drone, or of all."""

from __future__ import annotations

from typing import Any

from qgis.gui import QgsMapCanvas

from ...core.values.aircraft import find_preset, is_ideal
from ...processing_provider.resources import tr
from ..search import Search
from ..state import MISSION_PARAMETERS
from .equipment_choice import EquipmentChoice, equipment
from .form import Form
from .widgets import decimal


class DroneForm(Form):
    """It shows the drone at `place`. While all are alike, its values are those of all."""

    def __init__(self, search: Search, canvas: QgsMapCanvas) -> None:
        super().__init__(search)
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
        team = self.search.state.team()
        return team[min(self.place, len(team) - 1)][key]

    def set_value(self, key: str, value: object) -> None:
        if not self.search.state.own:
            self.search.change(**{key: value})
            return
        team = self.search.state.team()
        place = min(self.place, len(team) - 1)
        team[place] = team[place] | {key: value}
        self.search.change(own=team)

    def _name_its_own_battery(self) -> None:
        preset = find_preset(self.value("aircraft"))
        minutes = None if preset is None else preset.battery_min
        text = tr("the aircraft's own") if minutes is None else tr("its own: {} min").format(decimal(minutes, 0))
        self._battery.setSpecialValueText(text)
