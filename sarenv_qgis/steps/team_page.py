"""Page 2: the drones, how they fly, and where they may not."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import shapely
from qgis.core import QgsProject, QgsVectorLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QFileDialog, QInputDialog, QMenu, QTabBar, QToolButton

from ...core.flight.resource import Resource
from ...core.reports import styles
from ...core.reports.palette import line_colour
from ...core.sensing.notes import ASSUMPTIONS, sensor_lines
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import Records
from .. import saved_teams
from ..canvas import project_layers
from ..canvas.areas import add_area, add_zone_layers, remove_last_area, zone_records
from ..canvas.map_tools import PolygonTool
from ..incident import Incident
from ..state import DRONE_KEYS, MISSION_PARAMETERS
from .form import Form
from .resource_form import DroneForm
from .widgets import label, narrow, swatch

_FIRST = ("budget_km", "altitude_m", "sorties")
_APART = ("drones", "no_fly_margin_m", "return_to_launch", *DRONE_KEYS)


class TeamPage(Form):
    def __init__(self, incident: Incident, canvas: QgsMapCanvas) -> None:
        super().__init__(incident)
        self._add_saved_teams()
        self._add_drones(canvas)
        self._add_flying()
        self._add_zones(canvas)
        self.fill_up()

    def _add_saved_teams(self) -> None:
        self._teams = narrow(QComboBox(objectName="team", toolTip=tr("Teams that you saved on this computer")))
        self._teams.activated.connect(self._load_team)
        tip = tr("Save this team for the next call-out")
        save = self.button("save_team", "", tip, "mActionFileSave", self._save_team, wide=False)
        tip = tr("Forget this saved team")
        self._forget = self.button("forget_team", "", tip, "mActionDeleteSelected", self._forget_team, wide=False)
        self.add_field(tr("Saved team"), self._teams, save, self._forget)
        self.follow(self._teams, self._list_teams)

    def _list_teams(self) -> None:
        name = saved_teams.name_of(self.incident.state)
        self._teams.clear()
        if name is None:
            self._teams.addItem(tr("Not saved"))
        for each in saved_teams.names():
            self._teams.addItem(each, each)
        self._teams.setCurrentIndex(0 if name is None else self._teams.findData(name))
        self._forget.setEnabled(name is not None)

    def _load_team(self) -> None:
        if (name := self._teams.currentData()) is not None:
            self.incident.change(**saved_teams.changes_for(name, self.incident.state))

    def _save_team(self) -> None:
        name, is_named = QInputDialog.getText(
            self, tr("Save the team"), tr("Its name. A team of that name is replaced.")
        )
        if is_named and name.strip():
            saved_teams.save(name.strip(), self.incident.state)
            self._list_teams()

    def _forget_team(self) -> None:
        saved_teams.forget(self._teams.currentData())
        self._list_teams()

    def _add_drones(self, canvas: QgsMapCanvas) -> None:
        alike = QCheckBox(tr("All alike"), objectName="alike")
        alike.setToolTip(tr("Untick it to give each drone its own aircraft, camera, battery and launch point"))
        self.follow(alike, lambda: alike.setChecked(not self.value("own")))
        alike.toggled.connect(self._make_alike)
        self.add_field(tr("Drones"), self.editor(MISSION_PARAMETERS["drones"]), alike)
        self._tabs = QTabBar(objectName="which_drone", expanding=False, drawBase=False)
        self.add_row(self._tabs)
        self._drone = DroneForm(self.incident, canvas)
        self.add_row(self._drone)
        self._tabs.currentChanged.connect(self._show_drone)
        self.follow(self._tabs, self._list_drones)

    def _make_alike(self, is_alike: bool) -> None:
        """Like the drone that is on show."""
        team = self.incident.state.team()
        if is_alike:
            self.incident.change(**team[min(self._drone.place, len(team) - 1)], own=[])
        else:
            self.incident.change(own=team)

    def _list_drones(self) -> None:
        count = self.value("drones")
        while self._tabs.count() > count:
            self._tabs.removeTab(self._tabs.count() - 1)
        for place in range(self._tabs.count(), count):
            self._tabs.addTab(swatch(line_colour(place)), tr("Drone {}").format(place + 1))
        self._tabs.setVisible(bool(self.value("own")))

    def _show_drone(self, place: int) -> None:
        self._drone.show_drone(max(place, 0))
        self._show_sensor()

    def _add_flying(self) -> None:
        for key in _FIRST:
            self._add_setting(self, key)
        self._sensor = label(name="sensor", wrap=True)
        self._sensor.setToolTip(f"<p>{ASSUMPTIONS}</p>")
        self.add_row(self._sensor)
        self.incident.setup_changed.connect(self._show_sensor)
        self._show_sensor()
        more = self.add_more("more_team", tr("Speed, reserve and limits"))
        for key in MISSION_PARAMETERS:
            if key not in (*_FIRST, *_APART):
                self._add_setting(more, key)
        returning = more.editor(MISSION_PARAMETERS["return_to_launch"])
        more.add_row(returning)
        more.show_if(returning, lambda: self.incident.state.counts("budget_km"))  # an aircraft always returns
        self.align(self._drone, more)

    def _add_setting(self, form: Form, key: str) -> None:
        parameter = MISSION_PARAMETERS[key]
        form.add_field(tr(parameter.title), form.editor(parameter), shown_if=lambda: self.incident.state.counts(key))

    def _show_sensor(self) -> None:
        setup = self.incident.setup
        lines = [] if setup is None else sensor_lines(Resource.of(setup.mission, self._drone.place))
        if self.incident.state.sees_a_disc():
            lines = [tr("A plain disc finds everyone in view, even under trees. A real search needs a camera.")]
        self._sensor.setText(" ".join(lines))

    def _add_zones(self, canvas: QgsMapCanvas) -> None:
        self.add_heading(tr("No-fly zones"))
        tool = PolygonTool(canvas, self.incident, self._add_zone)
        draw = self.tool_button("draw_zone", tr("Draw a zone"), tool.advice, "mActionCapturePolygon", tool)
        layers = self.button(
            "zones",
            tr("From layers"),
            tr("Tick any layers, or open a file of zones"),
            "mIconPolygonLayer",
            lambda: None,
        )
        layers.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        layers.setMenu(QMenu(layers))
        layers.menu().aboutToShow.connect(lambda: self._list_layers(layers.menu()))
        undo = self.button(
            "undo_zone", "", tr("Remove the last zone that was drawn"), "mActionUndo", self._remove_zone, wide=False
        )
        self.add_row(draw, layers, undo)
        self.add_field(tr("Margin"), self.editor(MISSION_PARAMETERS["no_fly_margin_m"]))
        self._zones = label(name="zones_in_use", wrap=True)
        self.add_row(self._zones)
        self.incident.setup_changed.connect(self._name_zones)
        self.follow(self._zones, self._name_zones)

    def _name_zones(self) -> None:
        names = [f"{layer.name()} ({layer.featureCount()})" for layer in self.incident.layers("zones")]
        in_use = tr("In use: {}").format(", ".join(names)) if names else tr("No zone is in use.")
        note = "" if self.incident.setup is None else self.incident.setup.zones_note
        self._zones.setText(f"{in_use}\n{note}".strip())

    def _add_zone(self, polygon: shapely.Polygon) -> None:
        self._use_zones(add_area(polygon, "zones", tr("No-fly zones"), styles.no_fly()).id(), True)

    def _remove_zone(self) -> None:
        for layer in project_layers.with_role("zones"):
            remove_last_area(layer)

    def _use_zones(self, key: str, is_used: bool) -> None:
        others = [each for each in self.value("zones") if each != key]
        self.incident.change(zones=[*others, key] if is_used else others)

    def _open_zones(self) -> None:
        kinds = tr("Zones (*.json *.geojson *.kml *.kmz *.txt *.air *.openair *.plan *.gpkg *.shp);;All files (*)")
        if file := QFileDialog.getOpenFileName(self, tr("Open a file of no-fly zones"), "", kinds)[0]:
            path = Path(file)
            work, then = partial(zone_records, path), partial(self._use_file, path.stem)
            self.incident.background.compute(f"zones/{file}", work, then, tr("Reading the zones"))

    def _use_file(self, name: str, layers: list[Records]) -> None:
        self.incident.change(zones=[*self.value("zones"), *add_zone_layers(name, layers)])

    def _list_layers(self, menu: QMenu) -> None:
        menu.clear()
        for layer in QgsProject.instance().layerTreeRoot().layerOrder():
            has_shapes = isinstance(layer, QgsVectorLayer) and layer.isSpatial()
            if has_shapes and project_layers.role_of(layer) in ("", "zones"):
                action = menu.addAction(layer.name().replace("&", "&&"))
                action.setCheckable(True)
                action.setChecked(layer.id() in self.value("zones"))
                action.toggled.connect(partial(self._use_zones, layer.id()))
        menu.addSeparator()
        menu.addAction(tr("Open a file of zones…")).triggered.connect(lambda: self._open_zones())
