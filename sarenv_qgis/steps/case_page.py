"""The page Case asks who is missing, from where, and what else is known."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from qgis.core import QgsProject, QgsRasterLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QMenu,
    QMessageBox,
)

from ...core.jobs.live_maps import OF_THE_MAP, RASTER_WORDS
from ...core.values.labels import size_label, subject_label
from ...core.values.parameters import maps
from ...processing_provider.parameters.definitions import help_of
from ...processing_provider.resources import tr
from ..canvas import case_layers, project_layers
from ..exchange import Exchange
from ..incident import Incident
from ..map_maker import MapMaker
from ..state import CASE_PARAMETERS
from .case_log import CaseLog
from .clues import ClueForm
from .day_form import LastSeenFields
from .file_settings import missions_folder
from .form import Form
from .widgets import Note, as_typed, ask_where_to_save, narrow

_DOWNLOAD, _NONE = RASTER_WORDS


class CasePage(Form):
    def __init__(self, incident: Incident, map_maker: MapMaker, exchange: Exchange, canvas: QgsMapCanvas) -> None:
        super().__init__(incident)
        self._map_maker = map_maker
        self._exchange = exchange
        self._add_ways_to_open()
        parts: dict[str, Form] = {tr("Person and place"): PersonForm(incident, map_maker, canvas)}
        self.add_tabs("case_tabs", parts | {tr("Clues"): ClueForm(incident, canvas), tr("Log"): CaseLog(incident)})

    def _add_ways_to_open(self) -> None:
        tip = tr("The Alps around Steg, Liechtenstein. It needs no network.")
        sample = self.button("sample", tr("Open the sample"), tip, "mIconRaster", self._open_sample)
        tip = tr("A case that was handed over, a scenario folder with any earlier searches, or a raster of the project")
        other = self.menu_button("open", tr("Open"), tip, "mActionFileOpen", self._list_maps)
        tip = tr("Write the whole case as one file, for the next shift or for CalTopo")
        hand_over = self.menu_button("hand_over", tr("Hand over"), tip, "mActionSharingExport", self._list_ways_out)
        self.enable_if(hand_over, lambda: bool(self.value("map")))
        self.add_row(sample, other, hand_over)

    def _list_ways_out(self, menu: QMenu) -> None:
        whole = partial(self._save, tr("Handover files (*.zip)"), "zip", self._exchange.hand_over)
        menu.addAction(tr("The whole case, as one file…"), whole)
        caltopo = partial(self._save, tr("CalTopo's GeoJSON (*.json)"), "json", self._exchange.write_caltopo)
        menu.addAction(tr("For CalTopo…"), caltopo)

    def _save(self, kinds: str, suffix: str, write: Callable[[Path], None]) -> None:
        usual = missions_folder(self.incident.state)
        name = usual.with_name(f"{usual.name.replace('missions', 'case', 1)}.{suffix}")
        if (file := ask_where_to_save(self, tr("Hand over"), kinds, suffix, name)) is not None:
            self.do_now(partial(write, file))

    def _ask_for_handover(self) -> None:
        file, _ = QFileDialog.getOpenFileName(self, tr("Open a case"), "", tr("Handover files (*.zip)"))
        if file and self._may_leave_the_incident():
            self._exchange.take_over(Path(file))

    def _list_maps(self, menu: QMenu) -> None:
        menu.addAction(tr("A case that was handed over…"), self._ask_for_handover)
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
        if not (
            state.map
            and (state.hypotheses or state.logs or state.earlier or state.in_force or state.written.get("log"))
        ):
            return True
        text = tr(
            "This ends the search that is under way. Its maps and paths stay in the project, switched off. To keep it "
            "as it is, cancel, save the project and start a new one."
        )
        buttons = QMessageBox.StandardButton.Ok | QMessageBox.StandardButton.Cancel
        answer = QMessageBox.question(self, tr("Open another map?"), text, buttons, QMessageBox.StandardButton.Cancel)
        return bool(answer == QMessageBox.StandardButton.Ok)


class PersonForm(Form):
    """This form has all that a first map is built from."""

    def __init__(self, incident: Incident, map_maker: MapMaker, canvas: QgsMapCanvas) -> None:
        super().__init__(incident)
        self._map_maker = map_maker
        self._canvas = canvas
        self._add_person()
        self._add_data()
        self._add_online_map()
        self._add_build()
        self._add_seldom_needed()
        self.fill_up()

    def _add_person(self) -> None:
        self.add_field(tr("Incident"), self.line_edit("name", tr("its name or number, for the sheets")))
        description = self.line_edit("description", tr("name, age, clothes; for the sheets"))
        self.add_field(tr("Description"), description)
        hint = tr("latitude, longitude; or UTM or MGRS")
        self.add_field(tr("Last seen (IPP)"), *self.position("ipp", hint, self._canvas))
        subjects = {name: tr(subject_label(name)) for name in maps.SUBJECT.names}
        self.add_field(tr("Subject"), self.choice("subject", subjects, tr(maps.SUBJECT.help)))
        climates = {None: tr("Choose one"), "temperate": tr("Temperate"), "dry": tr("Dry")}
        climate = self.choice("climate", climates, help_of(maps.CLIMATE))
        self.add_field(tr("Climate"), climate, enabled_if=lambda: self.incident.state.case.depends_on("climate"))
        self.add_field(tr("Missing for"), self.editor(CASE_PARAMETERS["hours_missing"].replace(decimals=1)))
        self._last_seen = LastSeenFields(self.incident)
        self.add_row(self._last_seen)

    def _add_data(self) -> None:
        file = self.file_edit("osm_file", tr("download, or an OpenStreetMap file"))
        file.setFilter(tr(maps.OSM_FILE.file_filter))
        self.add_field(tr("Map data"), file)
        tip = tr("The ground's height above sea level. Without it, times and heights are for level ground.")
        self.add_field(tr("Elevation"), RasterChoice(self, "elevation", tr("None: level ground"), tr("Download"), tip))
        note = Note("elevation_note", lines=1)
        self.add_row(note)
        self.follow(note, lambda: note.setText(self._why_level()))

    def _why_level(self) -> str:
        if self.value("elevation") or not self.incident.map_change().osm_file:
            return ""
        return tr("⚠ Choose one: no elevation is downloaded for a file.")

    def _add_seldom_needed(self) -> None:
        more = self.add_more("more_case", tr("Tree cover, terrain and size"))
        canopy = RasterChoice(
            self, "canopy", tr("None: from the map data"), tr("Download (WorldCover)"), tr(maps.CANOPY.help)
        )
        more.add_field(tr("Tree cover"), canopy)
        terrains = {None: tr("From the elevation"), "flat": tr("Flat"), "mountainous": tr("Mountainous")}
        terrain = more.choice("terrain", terrains, help_of(maps.TERRAIN))
        more.add_field(tr("Terrain"), terrain, enabled_if=lambda: self.incident.state.case.depends_on("terrain"))
        sizes = {None: tr("95%, or what the file covers")} | {name: tr(size_label(name)) for name in maps.SIZE.names}
        more.add_field(tr("Map holds"), more.choice("size", sizes, help_of(maps.SIZE)))
        units = {"": tr("As its file says"), "m": tr("Metres"), "ft": tr("Feet")}
        more.add_field(tr("Elevation in"), more.choice("elevation_unit", units, help_of(maps.ELEVATION_UNIT)))
        self.align(more, self._last_seen)

    def _add_online_map(self) -> None:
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
        self.add_row(build, self._online)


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
