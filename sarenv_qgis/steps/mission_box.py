"""Step 2: the team, its budget and its sensor."""

from __future__ import annotations

from qgis.core import Qgis
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtWidgets import QCheckBox, QHBoxLayout

from ...processing_provider.resources import tr
from ..search import Search
from .widgets import Box, decimal, label


class MissionBox(Box):
    def __init__(self, search: Search, canvas: QgsMapCanvas) -> None:
        super().__init__(search, tr("2. Mission"))
        numbers = [
            (tr("Drones"), self.spin_box("drones", 1, 50, 0), tr("They all take off at time 0")),
            (
                tr("Budget"),
                self.spin_box("budget_km", 0.1, 500, 1, " km"),
                tr("How far each drone may fly in a sortie"),
            ),
            (tr("Altitude"), self.spin_box("altitude_m", 2, 2000, 0, " m"), tr("The height above the ground")),
            (tr("View"), self.spin_box("fov_deg", 1, 170, 1, "°"), tr("The camera's full field of view")),
            (tr("Speed"), self.spin_box("speed_mps", 0.5, 100, 1, " m/s"), tr("The speed over the ground")),
            (tr("Sorties"), self.spin_box("sorties", 1, 20, 0), tr("Batteries per drone, for the planners")),
        ]
        for place, (title, box, tip) in enumerate(numbers):
            box.setToolTip(tip)
            self.grid.addWidget(label(title), place // 2, place % 2 * 2)
            self.grid.addWidget(box, place // 2, place % 2 * 2 + 1)
        home = QCheckBox(tr("Return to launch, inside the budget"), objectName="return_to_launch")
        self.follow(home, lambda: home.setChecked(search.state.return_to_launch))
        home.toggled.connect(lambda checked: search.change(return_to_launch=checked))
        self.grid.addWidget(home, 5, 0, 1, 4)
        edit, button = self.position("launch", tr("at the IPP"), canvas)
        self.grid.addWidget(label(tr("Launch")), 3, 0)
        row = QHBoxLayout()
        row.addWidget(edit)
        row.addWidget(button)
        self.grid.addLayout(row, 3, 1, 1, 3)
        self.grid.addWidget(label(tr("No-fly")), 4, 0)
        self.grid.addWidget(self.layer_choice("no_fly", Qgis.LayerFilter.PolygonLayer, tr("no zones")), 4, 1, 1, 3)
        self.follow(self, lambda: self.summarise(f"{search.state.drones} × {decimal(search.state.budget_km)} km"))
