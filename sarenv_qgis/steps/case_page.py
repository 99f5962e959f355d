"""The page Case asks who is missing, from where, and what else is known."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import shapely
from qgis.core import QgsProject, QgsRasterLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QLabel,
    QLineEdit,
    QMenu,
    QMessageBox,
    QVBoxLayout,
)

from ...core.jobs.live_maps import OF_THE_MAP, RASTER_WORDS, describe_basis
from ...core.values.labels import size_label, subject_label
from ...core.values.parameters import maps
from ...core.values.position import Position
from ...processing_provider.parameters.definitions import help_of
from ...processing_provider.resources import tr
from ...processing_provider.wording import decimal
from ..canvas import case_layers, project_layers
from ..canvas.map_tools import DirectionTool, PointTool, PolygonTool, WhyTool
from ..incident import Incident
from ..map_maker import MapMaker
from ..state import CASE_PARAMETERS
from .day_form import LastSeenFields
from .form import Form
from .widgets import as_typed, label, narrow

_DOWNLOAD, _NONE = RASTER_WORDS


class CasePage(Form):
    def __init__(self, incident: Incident, map_maker: MapMaker, canvas: QgsMapCanvas) -> None:
        super().__init__(incident)
        self._map_maker = map_maker
        self._canvas = canvas
        self._add_ways_to_open()
        self._add_person()
        self._add_data()
        self._add_build()
        self._add_clues()
        self._add_why()
        self._add_limits()
        self.fill_up()

    def _add_ways_to_open(self) -> None:
        tip = tr("The Alps around Steg, Liechtenstein. It needs no network.")
        sample = self.button("sample", tr("Open the sample"), tip, "mIconRaster", self._open_sample)
        tip = tr("A scenario folder with any earlier searches, one of the SAREnv dataset, or a raster of the project")
        other = self.menu_button("open", tr("Open a map"), tip, "mActionFileOpen", self._list_maps)
        self.add_row(sample, other)

    def _list_maps(self, menu: QMenu) -> None:
        menu.addAction(tr("A scenario folder…"), self._ask_for_folder)
        menu.addSeparator()
        state = self.incident.state
        own = {state.map, *(period["map"] for period in state.earlier)}
        for node in QgsProject.instance().layerTreeRoot().findLayers():
            layer = node.layer()
            if (
                isinstance(layer, QgsRasterLayer)
                and project_layers.role_of(layer) in ("", "map")
                and layer.id() not in own
            ):
                title = as_typed(" / ".join(filter(None, [node.parent().name(), layer.name()])))
                menu.addAction(title, lambda chosen=layer: self._open_layer(chosen))

    def _open_sample(self) -> None:
        if self._may_leave_the_incident():
            self._map_maker.open_sample()

    def _open_layer(self, layer: QgsRasterLayer) -> None:
        if self._may_leave_the_incident():
            self._map_maker.open_layer(layer)

    def _ask_for_folder(self) -> None:
        folder = QFileDialog.getExistingDirectory(self, tr("Open a scenario folder"))
        if folder and self._may_leave_the_incident():
            self._map_maker.open_folder(Path(folder))

    def _may_leave_the_incident(self) -> bool:
        """Return whether another map may be opened. The user is asked once the incident has clues or flights."""
        state = self.incident.state
        if not (state.map and (state.hypotheses or state.logs or state.earlier)):
            return True
        text = tr(
            "This ends the search that is under way. Its maps and paths stay in the project, switched off. To keep it "
            "as it is, cancel, save the project and start a new one."
        )
        buttons = QMessageBox.StandardButton.Ok | QMessageBox.StandardButton.Cancel
        answer = QMessageBox.question(self, tr("Open another map?"), text, buttons, QMessageBox.StandardButton.Cancel)
        return bool(answer == QMessageBox.StandardButton.Ok)

    def _add_person(self) -> None:
        self.add_field(tr("Incident"), self.line_edit("name", tr("its name or number, for the sheets")))
        hint = tr("latitude, longitude; or UTM or MGRS")
        self.add_field(tr("Last seen (IPP)"), *self.position("ipp", hint, self._canvas))
        subjects = {name: tr(subject_label(name)) for name in maps.SUBJECT.names}
        self.add_field(tr("Subject"), self.choice("subject", subjects, tr(maps.SUBJECT.help)))
        climates = {None: tr("Choose one"), "temperate": tr("Temperate"), "dry": tr("Dry")}
        climate = self.choice("climate", climates, help_of(maps.CLIMATE))
        self.add_field(tr("Climate"), climate, shown_if=lambda: self.incident.state.case.depends_on("climate"))
        terrains = {None: tr("From the elevation"), "flat": tr("Flat"), "mountainous": tr("Mountainous")}
        terrain = self.choice("terrain", terrains, help_of(maps.TERRAIN))
        self.add_field(tr("Terrain"), terrain, shown_if=lambda: self.incident.state.case.depends_on("terrain"))
        self.add_field(tr("Missing for"), self.editor(CASE_PARAMETERS["hours_missing"].replace(decimals=1)))
        self._last_seen = LastSeenFields(self.incident)
        self.add_row(self._last_seen)

    def _add_data(self) -> None:
        file = self.file_edit("osm_file", tr("download, or an OpenStreetMap file"))
        file.setFilter(tr(maps.OSM_FILE.file_filter))
        self.add_field(tr("Map data"), file)
        tip = tr("The ground's height above sea level. Without it, times and heights are for level ground.")
        self.add_field(tr("Elevation"), RasterChoice(self, "elevation", tr("None: level ground"), tr("Download"), tip))
        canopy = RasterChoice(
            self, "canopy", tr("None: from the map data"), tr("Download (WorldCover)"), tr(maps.CANOPY.help)
        )
        self.add_field(tr("Tree cover"), canopy)
        more = self.add_more("more_case", tr("Size and unit"))
        sizes = {None: tr("95%, or what the file covers")} | {name: tr(size_label(name)) for name in maps.SIZE.names}
        more.add_field(tr("Map holds"), more.choice("size", sizes, help_of(maps.SIZE)))
        units = {"": tr("As its file says"), "m": tr("Metres"), "ft": tr("Feet")}
        more.add_field(tr("Elevation in"), more.choice("elevation_unit", units, help_of(maps.ELEVATION_UNIT)))
        self.align(more, self._last_seen)
        self._online = QCheckBox(tr("Online base map"), objectName="online", toolTip=tr("OpenStreetMap's tiles"))
        self._online.clicked.connect(lambda on: self.do_now(lambda: case_layers.switch_online_map(on)))
        QgsProject.instance().layersAdded.connect(self._show_online)
        QgsProject.instance().layersRemoved.connect(self._show_online)
        self._show_online()

    def _show_online(self) -> None:
        self._online.setChecked(case_layers.has_online_map())

    def _add_build(self) -> None:
        tip = tr("Earlier periods count on the new map, and your paths stay")
        build = self.main_button("build", "", tip, "mActionStart", self._map_maker.build)
        self.follow(build, lambda: build.setText(tr("Update the map") if self.value("map") else tr("Build the map")))
        self.add_row(build)

    def _add_limits(self) -> None:
        self._about = label(name="ground", wrap=True)
        self.add_row(self._about)
        self.incident.setup_changed.connect(self._describe_map)
        self._describe_map()

    def _describe_map(self) -> None:
        """Say what the map rests on."""
        scenario = self.incident.scenario
        self._about.setVisible(scenario is not None)
        if scenario is None:
            return
        sentences = describe_basis(scenario)
        if (terrain := scenario.landscape.terrain) is None:
            sentences.append(tr("The map has no elevation, so its ground counts as level."))
        else:
            sentences.append(tr("Elevation: {}.").format(terrain.origin.source.rstrip(".")))
        self._about.setText(" ".join(filter(None, sentences)))

    def _add_clues(self) -> None:
        self.add_heading(tr("Direction, clues and hypotheses"))
        tool = DirectionTool(self._canvas, self.incident, lambda degrees: self.set_value("direction_deg", degrees))
        arrow = self.tool_button("draw_direction", "", tr("Draw it as an arrow from the IPP"), "mActionAddArrow", tool)
        self.follow(arrow, lambda: arrow.setEnabled(bool(self.value("map"))))
        direction = self.editor(CASE_PARAMETERS["direction_deg"].replace(decimals=0))
        self.add_field(tr("Direction (°)"), direction, arrow)
        confidence = self.percent_box("direction_confidence", tr("The chance that the person did set out that way"))
        self.add_field(tr("Its chance"), confidence, shown_if=lambda: self.value("direction_deg") is not None)
        self.add_row(ClueList(self.incident, self._canvas))

    def _add_why(self) -> None:
        tool = WhyTool(self._canvas, self.incident)
        tip = tr("Click on the map to see what gives a cell its value")
        button = self.tool_button("why", tr("Why here?"), tip, "mActionIdentify", tool)
        answer = QLabel(objectName="why_answer", textFormat=Qt.TextFormat.RichText, wordWrap=True, visible=False)
        tool.explained.connect(answer.setText)
        tool.explained.connect(answer.show)
        for outdated in (tool.deactivated, self.incident.setup_changed):
            outdated.connect(answer.hide)
        self.follow(button, lambda: button.setEnabled(bool(self.value("map"))))
        self.add_row(button, self._online)
        self.add_row(answer)


class RasterChoice(QComboBox):
    """This list says where an elevation or a canopy comes from: nowhere, a download, a layer or a file.

    Its last item asks for a file, which is not added to the project. While nothing is chosen, it shows what the map
    will then get: a download, unless the map data is a file.
    """

    def __init__(self, form: Form, key: str, none_title: str, download_title: str, tip: str) -> None:
        super().__init__(objectName=key, toolTip=tip)
        self._form = form
        self._key = key
        self._usual = {_DOWNLOAD: download_title, _NONE: none_title}
        narrow(self)
        self.activated.connect(self._take)
        QgsProject.instance().layersAdded.connect(self._fill)
        QgsProject.instance().layersRemoved.connect(self._fill)
        form.incident.setup_changed.connect(self._fill)
        form.follow(self, self._fill)

    def _fill(self) -> None:
        chosen = self._form.value(self._key)
        incident = self._form.incident
        chosen = chosen or (_NONE if incident.map_change().osm_file else _DOWNLOAD)
        titles = dict(self._usual)
        if OF_THE_MAP in (chosen, incident.state.built.get(self._key)):
            titles[OF_THE_MAP] = tr("That of the map")
        for layer in QgsProject.instance().mapLayers().values():
            if (
                isinstance(layer, QgsRasterLayer)
                and layer.providerType() == "gdal"
                and not project_layers.role_of(layer)
            ):
                titles[layer.source()] = layer.name()
        titles.setdefault(chosen, Path(chosen).name)
        if list(titles) != [self.itemData(index) for index in range(self.count() - 1)]:
            self.clear()
            for source, title in titles.items():
                self.addItem(title, source)
            self.addItem(tr("From a file…"))
        self.setCurrentIndex(list(titles).index(chosen))

    def _take(self, index: int) -> None:
        if index < self.count() - 1:
            self._form.set_value(self._key, self.itemData(index))
        elif file := QFileDialog.getOpenFileName(self, tr("Open a raster"))[0]:
            self._form.set_value(self._key, file)
        self._fill()


class ClueList(Form):
    """This list has a row for each of the case's clues and hypotheses, and the ways to add one."""

    def __init__(self, incident: Incident, canvas: QgsMapCanvas) -> None:
        super().__init__(incident)
        clue = PointTool(canvas, incident, lambda position: self._add(position, is_clue=True))
        start = PointTool(canvas, incident, lambda position: self._add(position, is_clue=False))
        area = PolygonTool(canvas, incident, lambda polygon: self._add(polygon, is_clue=False))
        self.add_row(
            self.tool_button("click_clue", tr("Clue"), tr("Click where something was found"), "mActionAddMarker", clue),
            self.tool_button(
                "click_start",
                tr("Other start"),
                tr("Click where else the person may have set out from"),
                "mActionCapturePoint",
                start,
            ),
            self.tool_button(
                "draw_area", tr("Likely area"), tr("Draw where the person may have gone"), "mActionCapturePolygon", area
            ),
        )
        self._typed = QLineEdit(objectName="clue", placeholderText=tr("or type a clue: latitude, longitude, Enter"))
        self._typed.setToolTip(tr("A phone's ping is spread over its radius: paste its AML message, or add ±1200 m"))
        self._typed.returnPressed.connect(lambda: self.do_now(self._add_typed))
        self.add_row(self._typed)
        self._rows = QVBoxLayout()
        self.grid.addLayout(self._rows, self.grid.rowCount(), 0, 1, -1)
        self._places: list[str] = []
        self.follow(self, self._list)

    def _add_typed(self) -> None:
        self._add(self._typed.text(), is_clue=True)
        self._typed.clear()

    def _add(self, place: str | Position | shapely.Polygon, is_clue: bool) -> None:
        name = tr("clue {}") if is_clue else tr("start {}")
        if isinstance(place, shapely.Polygon):
            name = tr("area {}")
        case = self.incident.state.case.with_place(place, is_clue, name, self.incident.background.feedback())
        self.incident.change(hypotheses=case.hypotheses)

    def _list(self) -> None:
        places = [each["place"] for each in self.incident.state.hypotheses]
        if places == self._places:
            return
        self._places = places
        while (item := self._rows.takeAt(0)) is not None:
            item.widget().retire()
        for index in range(len(places)):
            self._rows.addWidget(_Row(self.incident, index))


class _Row(Form):
    """A row has the name and the chance of the clue or the hypothesis at `index`."""

    def __init__(self, incident: Incident, index: int) -> None:
        super().__init__(incident)
        self._index = index
        hypothesis = incident.state.case.places[index]
        name = self.line_edit("name", tr("clue") if hypothesis.is_clue else tr("hypothesis"))
        name.setObjectName(f"clue_name_{index + 1}")
        name.setToolTip(str(hypothesis.position))
        if hypothesis.is_clue:
            tip = tr("The chance that it is the person's. Clues that are not rated share 50%.")
        else:
            tip = tr("The chance that the person is there, or set out from there. The IPP keeps the rest.")
        chance = self.percent_box("weight", tip, tr("shares 50%") if hypothesis.is_clue else "")
        chance.setObjectName(f"clue_chance_{index + 1}")
        remove = self.button(
            f"remove_clue_{index + 1}", "", tr("Remove it"), "mActionDeleteSelected", self._remove, wide=False
        )
        self.add_row(name, label(tr("chance")), chance, remove)
        self._note = label(name=f"clue_note_{index + 1}", wrap=True)
        self.add_row(self._note)
        self.follow(self._note, self._explain)

    def _explain(self) -> None:
        """Say the radius of a ping, and the chance on the map where that is not the one in the box."""
        case = self.incident.state.case
        notes = []
        if self._index < len(case.places):
            if radius_m := case.places[self._index].radius_m:
                notes.append(tr("Within {} m.").format(decimal(radius_m, 0)))
            if (share := case.reduced_chance(self._index)) is not None:
                notes.append(
                    tr("Counts as {}%, since the chances add up to over 100%.").format(decimal(100 * share, 0))
                )
        self._note.setText(" ".join(notes))
        self._note.setVisible(bool(notes))

    def value(self, key: str) -> Any:
        listed = self.incident.state.hypotheses
        return listed[self._index][key] if self._index < len(listed) else ""

    def set_value(self, key: str, value: object) -> None:
        listed = list(self.incident.state.hypotheses)
        if self._index < len(listed):
            listed[self._index] = listed[self._index] | {key: value}
            self.incident.change(hypotheses=listed)

    def _remove(self) -> None:
        listed = self.incident.state.hypotheses
        self.incident.change(hypotheses=[*listed[: self._index], *listed[self._index + 1 :]])
