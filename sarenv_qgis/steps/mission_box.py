"""Step 2: the team, its budget and its sensor."""

from __future__ import annotations

from qgis.core import Qgis
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtWidgets import QHBoxLayout

from ...core.values.parameters.kinds import Choice, Number, Switch
from ...processing_provider.resources import tr
from ..search import Search
from ..state import MISSION_PARAMETERS
from .widgets import Box, decimal, label


class MissionBox(Box):
    """Numbers and choices two to a row, then the launch point and the zones, then the switches."""

    def __init__(self, search: Search, canvas: QgsMapCanvas) -> None:
        super().__init__(search, tr("2. Mission"))
        self._add_numbers_and_choices()
        self._add_launch(canvas)
        self._add_zones()
        for parameter in MISSION_PARAMETERS.values():
            if isinstance(parameter, Switch):
                self.grid.addWidget(self.editor(parameter), self.grid.rowCount(), 0, 1, 4)
        self.follow(self, lambda: self.summarise(f"{search.state.drones} × {decimal(search.state.budget_km)} km"))

    def _add_numbers_and_choices(self) -> None:
        parameters = [each for each in MISSION_PARAMETERS.values() if isinstance(each, Number | Choice)]
        for place, parameter in enumerate(parameters):
            row, half = divmod(place, 2)
            self.grid.addWidget(label(tr(parameter.title)), row, 2 * half)
            self.grid.addWidget(self.editor(parameter), row, 2 * half + 1)

    def _add_launch(self, canvas: QgsMapCanvas) -> None:
        launch = MISSION_PARAMETERS["launch"]
        widgets = QHBoxLayout()
        for widget in self.position(launch.key, tr(launch.if_empty), canvas):
            widgets.addWidget(widget)
        row = self.grid.rowCount()
        self.grid.addWidget(label(tr(launch.title)), row, 0)
        self.grid.addLayout(widgets, row, 1, 1, 3)

    def _add_zones(self) -> None:
        row = self.grid.rowCount()
        self.grid.addWidget(label(tr("No-fly")), row, 0)
        self.grid.addWidget(self.layer_choice("no_fly", Qgis.LayerFilter.PolygonLayer, tr("no zones")), row, 1, 1, 3)
