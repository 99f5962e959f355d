"""This part of the page Team says which hazards count, and lets the user add more or open a helipad."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import shapely
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtWidgets import QFileDialog, QInputDialog, QMenu

from ...core.jobs import live_hazards
from ...core.jobs.live_maps import RASTER_WORDS
from ...core.values.errors import InputError
from ...core.values.feedback import Feedback
from ...core.values.position import Position
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import Records
from ..canvas import hazard_layers
from ..canvas.areas import add_as_layers, records_by_type
from ..canvas.map_tools import LineTool, PointTool
from ..incident import Incident
from ..map_maker import MapMaker
from .form import Form
from .widgets import Note

_DOWNLOAD, _ = RASTER_WORDS
_USUAL_WIRE_M = 40
_USUAL_MAST_M = 60
_TALLEST_M = 1000


class HazardSources(Form):
    """The menus of this form take hazards from the project's layers, from a file or from a download."""

    def __init__(self, incident: Incident, map_maker: MapMaker) -> None:
        super().__init__(incident)
        self._map_maker = map_maker

    def list_sources(self, menu: QMenu) -> None:
        self.list_layers(menu, "hazards", "wires", "masts")
        menu.addAction(tr("Open a file of hazards…")).triggered.connect(lambda: self.do_now(self._open_file))
        download = partial(self._map_maker.add_hazards, _DOWNLOAD)
        menu.addAction(tr("Download them from OpenStreetMap")).triggered.connect(lambda: self.do_now(download))

    def _open_file(self) -> None:
        kinds = tr("Hazards (*.pbf *.osm *.gpkg *.geojson *.json *.shp *.kml *.kmz *.gpx *.csv);;All files (*)")
        if not (file := QFileDialog.getOpenFileName(self, tr("Open a file of hazards"), "", kinds)[0]):
            return
        path = Path(file)
        if live_hazards.is_map_data(path):
            self._map_maker.add_hazards(file)
        else:
            work, then = partial(_records_of_file, path), partial(self._use_file, path.stem)
            self.incident.background.compute(f"hazards/{file}", work, then, tr("Reading the hazards"))

    def _use_file(self, name: str, layers: list[Records]) -> None:
        self.incident.change(hazards=[*self.value("hazards"), *add_as_layers(name, layers)])


class HazardForm(HazardSources):
    def __init__(self, incident: Incident, map_maker: MapMaker, canvas: QgsMapCanvas) -> None:
        super().__init__(incident, map_maker)
        self.add_heading(tr("Hazards"))
        wire = LineTool(canvas, incident, self._add_wire, tr("Click each pylon or pole, and right-click to finish."))
        mast = PointTool(canvas, incident, self._add_mast, tr("Click where the mast or the crane stands."))
        helipad = PointTool(canvas, incident, self._open_helipad, tr("Click the helipad whose operator has agreed."))
        tip = tr("Take back the last wire, mast or opening")
        self.add_row(
            self.tool_button("draw_wire", tr("Draw a wire"), wire.advice, "mActionCaptureLine", wire),
            self.tool_button("click_mast", tr("Add a mast"), mast.advice, "mActionCapturePoint", mast),
            self.button("undo_hazard", "", tip, "mActionUndo", hazard_layers.remove_last_own, wide=False),
        )
        tip = tr("Tick layers of points and lines with a height, open a file, or download what is mapped")
        self.add_row(
            self.tool_button("open_helipad", tr("Open a helipad"), helipad.advice, "unlocked", helipad),
            self.menu_button("hazards", tr("From layers"), tip, "mIconLineLayer", self.list_sources),
        )
        self._known = Note("hazards_in_use", lines=2)
        self.add_row(self._known)
        self.follow(self, lambda: self.setEnabled(bool(self.value("map"))))
        incident.setup_changed.connect(self._describe)

    def _describe(self) -> None:
        text = ""
        if (setup := self.incident.setup) is not None:
            hazards = setup.scenario.landscape.hazards
            if hazards is not None and live_hazards.are_known(setup.scenario):
                text = hazards.describe()
            else:
                text = tr("⚠ This map does not know its wires and masts. Add them under From layers.")
        self._known.setText(text)

    def _add_wire(self, line: shapely.LineString) -> None:
        self._add_with_height(line, "wire", tr("The height of its supports above the ground, in m"), _USUAL_WIRE_M)

    def _add_mast(self, position: Position) -> None:
        point = shapely.Point(position.lon, position.lat)
        self._add_with_height(point, "mast", tr("Its height above the ground, in m"), _USUAL_MAST_M)

    def _add_with_height(self, shape: shapely.Geometry, kind: str, question: str, usual_m: int) -> None:
        height_m, is_given = QInputDialog.getInt(self, tr("How high is it?"), question, usual_m, 1, _TALLEST_M)
        if is_given:
            self.use_layer("hazards", hazard_layers.add_own(shape, kind=kind, height_m=float(height_m)).id(), True)

    def _open_helipad(self, position: Position) -> None:
        setup = self.incident.setup
        scenario = self.incident.scenario if setup is None else setup.scenario
        if scenario is None:
            raise InputError(tr("The map is not open yet. Try again in a moment."))
        kind = live_hazards.landing_place_at(scenario, position)
        layer = hazard_layers.add_own(shapely.Point(position.lon, position.lat), kind=kind, is_open="yes")
        self.use_layer("hazards", layer.id(), True)


def _records_of_file(path: Path, _feedback: Feedback) -> list[Records]:
    return records_by_type(live_hazards.layers_of_file(path))
