"""Step 2: the team, its aircraft, its budget and its sensor."""

from __future__ import annotations

from qgis.core import Qgis
from qgis.gui import QgsDoubleSpinBox, QgsMapCanvas
from qgis.PyQt.QtWidgets import QGridLayout, QLabel, QVBoxLayout, QWidget

from ...core.flight.drone import Drone
from ...core.sensing.notes import ASSUMPTIONS, sensor_lines
from ...core.values.aircraft import find_preset
from ...core.values.parameters.kinds import Choice, Number, Switch
from ...processing_provider.resources import tr
from ..search import Search
from ..state import MISSION_PARAMETERS
from .equipment_choice import EquipmentChoice, equipment, short_name
from .widgets import Box, decimal, label

_FIRST = ("aircraft", "drones", "budget_km", "battery_min", "reserve_percent", "sorties", "camera", "fov_deg")
_GREYED = ("fov_deg",)
"""These stay in their place when they do not count. The others are hidden."""


class MissionBox(Box):
    """The numbers and choices that count, two to a row; then the launch point and the zones; then the switches."""

    def __init__(self, search: Search, canvas: QgsMapCanvas) -> None:
        super().__init__(search, tr("2. Mission"))
        self._holder = QWidget()  # opening the box shows all its own children, but not this one's
        self._holder_rows = QVBoxLayout(self._holder)
        self._holder_rows.setContentsMargins(0, 0, 0, 0)
        self._pairs = QGridLayout()
        self._holder_rows.addLayout(self._pairs)
        self._editors: dict[str, tuple[QLabel, QWidget]] = {}
        self._shown: list[str] = []
        self._add_numbers_and_choices()
        self._sensor = label(name="sensor", wrap=True)
        self._sensor.setToolTip(f"<p>{ASSUMPTIONS}</p>")
        self._holder_rows.addWidget(self._sensor)
        search.stage_changed.connect(self._show_sensor)
        self._show_sensor()
        launch = MISSION_PARAMETERS["launch"]
        self.add_row(label(tr(launch.title)), *self.position(launch.key, tr(launch.if_empty), canvas))
        self.add_row(label(tr("No-fly")), self.layer_choice("no_fly", Qgis.LayerFilter.PolygonLayer, tr("no zones")))
        switches = {key: self.editor(each) for key, each in MISSION_PARAMETERS.items() if isinstance(each, Switch)}
        for switch in switches.values():
            self.add_row(switch)
        self._return = switches["return_to_launch"]
        self.follow(self._return, self._show_return)
        self.follow(self, self._arrange)
        self.follow(self, self._show_budget)

    def _add_numbers_and_choices(self) -> None:
        kinds = equipment()
        for key in dict.fromkeys([*_FIRST, *MISSION_PARAMETERS]):
            parameter = MISSION_PARAMETERS[key]
            if isinstance(parameter, Number | Choice):
                editor = EquipmentChoice(self.search, kinds[key]) if key in kinds else self.editor(parameter)
                self._editors[key] = (label(tr(parameter.title)), editor)
                for widget in self._editors[key]:
                    widget.setParent(self._holder)
        self._pairs.setColumnStretch(1, 1)
        self._pairs.setColumnStretch(3, 1)
        self._pairs.setContentsMargins(0, 0, 0, 0)
        self._pairs.setSpacing(self.grid.spacing())
        self.add_row(self._holder)

    def _arrange(self) -> None:
        state = self.search.state
        for key in _GREYED:
            for widget in self._editors[key]:
                widget.setEnabled(state.counts(key))
        shown = [key for key in self._editors if key in _GREYED or state.counts(key)]
        if shown == self._shown:
            return
        self._shown = shown
        for key, widgets in self._editors.items():
            for widget in widgets:
                self._pairs.removeWidget(widget)
                widget.setVisible(key in shown)
        for place, key in enumerate(shown):
            row, half = divmod(place, 2)
            for column, widget in enumerate(self._editors[key], start=2 * half):
                self._pairs.addWidget(widget, row, column)

    def _show_sensor(self) -> None:
        stage = self.search.stage
        lines = [] if stage is None else sensor_lines(Drone.of(stage.mission))
        self._sensor.setText(" ".join(lines))
        self._sensor.setVisible(bool(lines))

    def _show_return(self) -> None:
        """An aircraft always returns. The user's own choice is kept for when there is none."""
        state = self.search.state
        self._return.setEnabled(state.aircraft is None)
        self._return.setChecked(state.return_to_launch or state.aircraft is not None)

    def _show_budget(self) -> None:
        state = self.search.state
        camera = "" if state.camera is None else f", {short_name(state.camera)}"
        if state.aircraft is None:
            self.summarise(f"{state.drones} × {decimal(state.budget_km)} km{camera}")
            return
        preset = find_preset(state.aircraft)
        own_min = None if preset is None else preset.battery_min
        battery: QgsDoubleSpinBox = self._editors["battery_min"][1]
        battery.setSpecialValueText(tr("its own") if own_min is None else tr("own: {} min").format(decimal(own_min, 0)))
        summary = f"{state.drones} × {short_name(state.aircraft)}"
        if minutes := state.battery_min or own_min:
            summary += tr(", battery {} min").format(decimal(minutes, 0))
        self.summarise(summary + camera)
