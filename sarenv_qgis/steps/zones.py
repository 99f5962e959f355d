"""This part of the page Team says where the drones may not fly."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import shapely
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtWidgets import QFileDialog, QMenu

from ...core.jobs.live_team import FORM_PARAMETERS, MARGIN
from ...core.reports import styles
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import Records
from ..canvas import project_layers
from ..canvas.areas import add_area, add_as_layers, remove_last_shape, zone_records
from ..canvas.map_tools import PolygonTool
from ..incident import Incident
from .form import Form
from .widgets import Note


class ZoneForm(Form):
    def __init__(self, incident: Incident, canvas: QgsMapCanvas) -> None:
        super().__init__(incident)
        self.add_heading(tr("No-fly zones"))
        tool = PolygonTool(canvas, self.incident, self._add_zone)
        draw = self.tool_button("draw_zone", tr("Draw a zone"), tool.advice, "mActionCapturePolygon", tool)
        tip = tr("Tick any layers, or open a file of zones")
        layers = self.menu_button("zones", tr("From layers"), tip, "mIconPolygonLayer", self._list_layers)
        undo = self.button(
            "undo_zone", "", tr("Remove the last zone that was drawn"), "mActionUndo", self._remove_zone, wide=False
        )
        self.add_row(draw, layers, undo)
        self.add_field(tr("Margin"), self.editor(FORM_PARAMETERS[MARGIN]))
        self._zones = Note("zones_in_use", lines=3)
        self.add_row(self._zones)
        self.incident.setup_changed.connect(self._name_zones)
        self.follow(self._zones, self._name_zones)

    def _name_zones(self) -> None:
        names = [f"{layer.name()} ({layer.featureCount()})" for layer in self.incident.layers("zones")]
        in_use = tr("In use: {}").format(", ".join(names)) if names else tr("No zone is in use.")
        note = "" if self.incident.setup is None else self.incident.setup.zones_note
        self._zones.setText(f"{in_use}\n{note}".strip())

    def _add_zone(self, polygon: shapely.Polygon) -> None:
        self.use_layer("zones", add_area(polygon, "zones", tr("No-fly zones"), styles.no_fly()).id(), True)

    def _remove_zone(self) -> None:
        for layer in project_layers.with_role("zones"):
            remove_last_shape(layer)

    def _open_zones(self) -> None:
        kinds = tr("Zones (*.json *.geojson *.kml *.kmz *.txt *.air *.openair *.plan *.gpkg *.shp);;All files (*)")
        if file := QFileDialog.getOpenFileName(self, tr("Open a file of no-fly zones"), "", kinds)[0]:
            path = Path(file)
            work, then = partial(zone_records, path), partial(self._use_file, path.stem)
            self.incident.background.compute(f"zones/{file}", work, then, tr("Reading the zones"))

    def _use_file(self, name: str, layers: list[Records]) -> None:
        self.incident.change(zones=[*self.value("zones"), *add_as_layers(name, layers)])

    def _list_layers(self, menu: QMenu) -> None:
        self.list_layers(menu, "zones", "zones")
        menu.addAction(tr("Open a file of zones…")).triggered.connect(lambda: self._open_zones())
