"""Page 1: who is missing, where from, and what else is known."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProject, QgsRasterLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QCheckBox, QFileDialog, QLabel, QMenu, QMessageBox, QToolButton

from ...core.probability.parts import describe_terrain
from ...core.probability.profile import limits_of
from ...core.values.labels import size_label, subject_label
from ...core.values.parameters import maps
from ...processing_provider.parameters.table import help_of
from ...processing_provider.resources import tr
from ..canvas import online_map, project_layers
from ..canvas.shape_tools import DirectionTool
from ..canvas.why_tool import WhyTool
from ..mapping import Mapping
from ..search import Search
from ..state import CASE_PARAMETERS
from .clue_list import ClueList
from .form import Form
from .raster_choice import RasterChoice
from .widgets import label


class CasePage(Form):
    def __init__(self, search: Search, mapping: Mapping, canvas: QgsMapCanvas) -> None:
        super().__init__(search)
        self._mapping = mapping
        self._canvas = canvas
        self._add_ways_to_open()
        self._add_person()
        self._add_data()
        self._add_build()
        self._add_news()
        self._add_why()
        self._add_limits()
        self.fill_up()

    def _add_ways_to_open(self) -> None:
        tip = tr("The Alps around Steg, Liechtenstein. It needs no network.")
        sample = self.button("sample", tr("Open the sample"), tip, "mIconRaster", self._open_sample)
        tip = tr("A scenario folder with any earlier searches, one of the SAREnv dataset, or a raster of the project")
        other = self.button("open", tr("Open a map"), tip, "mActionFileOpen", lambda: None)
        other.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        other.setMenu(QMenu(other))
        other.menu().aboutToShow.connect(lambda: self._list_maps(other.menu()))
        self.add_row(sample, other)

    def _list_maps(self, menu: QMenu) -> None:
        menu.clear()
        menu.addAction(tr("A scenario folder…"), self._ask_for_folder)
        menu.addSeparator()
        state = self.search.state
        own = {state.map, *(period["map"] for period in state.earlier)}
        for node in QgsProject.instance().layerTreeRoot().findLayers():
            layer = node.layer()
            if (
                isinstance(layer, QgsRasterLayer)
                and project_layers.role_of(layer) in ("", "map")
                and layer.id() not in own
            ):
                title = " / ".join(filter(None, [node.parent().name(), layer.name()])).replace("&", "&&")
                menu.addAction(title, lambda chosen=layer: self._open_layer(chosen))

    def _open_sample(self) -> None:
        if self._may_leave_the_search():
            self._mapping.open_sample()

    def _open_layer(self, layer: QgsRasterLayer) -> None:
        if self._may_leave_the_search():
            self._mapping.open_layer(layer)

    def _ask_for_folder(self) -> None:
        folder = QFileDialog.getExistingDirectory(self, tr("Open a scenario folder"))
        if folder and self._may_leave_the_search():
            self._mapping.open_folder(Path(folder))

    def _may_leave_the_search(self) -> bool:
        """The user is asked once it has clues or flights."""
        state = self.search.state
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
        self.add_field(tr("Climate"), climate, shown_if=lambda: self.search.state.depends_on("climate"))
        terrains = {None: tr("From the elevation"), "flat": tr("Flat"), "mountainous": tr("Mountainous")}
        terrain = self.choice("terrain", terrains, help_of(maps.TERRAIN))
        self.add_field(tr("Terrain"), terrain, shown_if=lambda: self.search.state.depends_on("terrain"))
        self.add_field(tr("Missing for"), self.editor(CASE_PARAMETERS["hours_missing"].replace(decimals=1)))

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
        self.align(more)
        self._online = QCheckBox(tr("Online base map"), objectName="online", toolTip=tr("OpenStreetMap's tiles"))
        self._online.clicked.connect(lambda on: self.attempt(lambda: online_map.switch(on)))
        QgsProject.instance().layersAdded.connect(self._show_online)
        QgsProject.instance().layersRemoved.connect(self._show_online)
        self._show_online()

    def _show_online(self) -> None:
        self._online.setChecked(online_map.is_on())

    def _add_build(self) -> None:
        tip = tr("Earlier periods count on the new map, and your paths stay")
        build = self.main_button("build", "", tip, "mActionStart", self._mapping.build)
        self.follow(build, lambda: build.setText(tr("Update the map") if self.value("map") else tr("Build the map")))
        self.add_row(build)

    def _add_limits(self) -> None:
        self._about = label(name="ground", wrap=True)
        self.add_row(self._about)
        self.search.stage_changed.connect(self._describe_map)
        self._describe_map()

    def _describe_map(self) -> None:
        """What it rests on."""
        scenario = self.search.scenario
        self._about.setVisible(scenario is not None)
        if scenario is None:
            return
        sentences = [] if scenario.profile is None else [limits_of(scenario.profile)]
        sentences += describe_terrain(scenario.parts, scenario.case)
        if (terrain := scenario.landscape.terrain) is None:
            sentences.append(tr("The map has no elevation, so its ground counts as level."))
        else:
            sentences.append(tr("Elevation: {}.").format(terrain.origin.source.rstrip(".")))
        self._about.setText(" ".join(filter(None, sentences)))

    def _add_news(self) -> None:
        self.add_heading(tr("Direction, clues and hypotheses"))
        tool = DirectionTool(self._canvas, self.search, lambda degrees: self.set_value("direction_deg", degrees))
        arrow = self.tool_button("draw_direction", "", tr("Draw it as an arrow from the IPP"), "mActionAddArrow", tool)
        self.follow(arrow, lambda: arrow.setEnabled(bool(self.value("map"))))
        direction = self.editor(CASE_PARAMETERS["direction_deg"].replace(decimals=0))
        self.add_field(tr("Direction (°)"), direction, arrow)
        confidence = self.percent_box("direction_confidence", tr("The chance that the person did set out that way"))
        self.add_field(tr("Its chance"), confidence, shown_if=lambda: self.value("direction_deg") is not None)
        self.add_row(ClueList(self.search, self._canvas))

    def _add_why(self) -> None:
        tool = WhyTool(self._canvas, self.search)
        tip = tr("Click on the map to see what gives a cell its value")
        button = self.tool_button("why", tr("Why here?"), tip, "mActionIdentify", tool)
        answer = QLabel(objectName="why_answer", textFormat=Qt.TextFormat.RichText, wordWrap=True, visible=False)
        tool.explained.connect(answer.setText)
        tool.explained.connect(answer.show)
        for outdated in (tool.deactivated, self.search.stage_changed):
            outdated.connect(answer.hide)
        self.follow(button, lambda: button.setEnabled(bool(self.value("map"))))
        self.add_row(button, self._online)
        self.add_row(answer)
