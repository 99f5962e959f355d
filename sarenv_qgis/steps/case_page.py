"""Step 1: the sample, a folder, a map of the project, or a new scenario around an IPP."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsPointXY,
    QgsProcessingUtils,
    QgsProject,
    QgsRectangle,
    QgsReferencedRectangle,
)
from qgis.gui import QgsFileWidget, QgsMapCanvas
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QFileDialog, QLabel, QLineEdit

from ...core.files.folders.layout import AREAS_LAYER, LAYERS_FILE, MAP_FILE, POINTS_LAYER, REACH_LAYER
from ...core.files.scratch import new_folder
from ...core.files.vectors.vector import geometry_types
from ...core.probability.parts import radius_holding
from ...core.reports import styles
from ...core.values import sample
from ...core.values.errors import InputError
from ...core.values.parameters import maps
from ...processing_provider.parameters.table import help_of
from ...processing_provider.resources import tr
from ..canvas import project_files, project_layers
from ..canvas.base_map import add_base_map, draw_base_map
from ..canvas.project_layers import MAP_OF
from ..canvas.why_tool import WhyTool
from ..search import Search
from .widgets import Box, label

_LONGEST_NAME = 22
_MODEL = {"MODEL": maps.MODEL.in_dock().default}


class ScenarioBox(Box):
    opened = pyqtSignal()

    def __init__(self, search: Search, canvas: QgsMapCanvas) -> None:
        super().__init__(search, tr("1. Scenario"))
        self._canvas = canvas
        self._is_new = False
        self._add_ways_to_open()
        self._add_why()
        self._add_builder()
        self._add_elevation()
        search.stage_changed.connect(self._show_stage)

    def _add_ways_to_open(self) -> None:
        self.add_row(
            self.button(
                "sample",
                tr("Open the sample"),
                tr("The Alps around Steg, Liechtenstein"),
                "mIconRaster",
                self._open_sample,
            ),
            self.button(
                "open",
                tr("Open a folder…"),
                tr("A scenario folder, or one of the SAREnv dataset"),
                "mActionFileOpen",
                self._ask_for_folder,
            ),
        )
        self.add_row(
            label(tr("Map")), self.layer_choice("map", Qgis.LayerFilter.RasterLayer, tr("none yet"), self._choose)
        )

    def _add_why(self) -> None:
        tool = WhyTool(self._canvas, self.search, self._features_file)
        tool.setParent(self)
        tip = tr("Click on the map to see what gives a cell its value")
        button = self.button("why", tr("Why here?"), tip, "mActionIdentify", lambda: self._canvas.setMapTool(tool))
        button.setCheckable(True)
        tool.setButton(button)
        answer = QLabel(objectName="why_answer", textFormat=Qt.TextFormat.RichText, wordWrap=True, visible=False)
        tool.explained.connect(answer.setText)
        tool.explained.connect(answer.show)
        for outdated in (tool.deactivated, self.search.stage_changed):
            outdated.connect(answer.clear)  # opening the box shows all that is in it
            outdated.connect(answer.hide)
        self.follow(button, lambda: button.setEnabled(bool(self.search.state.map)))
        self.add_row(button)
        self.add_row(answer)

    def _features_file(self) -> Path | None:
        layers = project_layers.of_map(self.search.state.map, "features")
        return Path(layers[0].source().rpartition("|")[0]) if layers else None

    def _add_builder(self) -> None:
        search = self.search
        self.add_row(label(tr("Or build one around the point where the person was last seen:"), wrap=True))
        self.add_row(label(tr("IPP")), *self.position("ipp", tr("47.11, 9.58, or UTM, or MGRS"), self._canvas))
        sizes = {"small": tr("25% ring"), "medium": tr("50% ring"), "large": tr("75% ring"), "xlarge": tr("95% ring")}
        self.add_row(label(tr("Subject")), self.editor(maps.SUBJECT))
        self.add_row(
            self.choice("terrain", {"flat": tr("flat"), "mountainous": tr("mountainous")}, tr(maps.TERRAIN.help)),
            self.choice("climate", {"temperate": tr("temperate"), "dry": tr("dry")}, tr(maps.CLIMATE.help)),
            self.choice("size", sizes, tr("Build out to the distance within which this share of past finds lay")),
        )
        file = QgsFileWidget(objectName="osm_file")
        file.setFilter(tr(maps.OSM_FILE.file_filter))
        file.lineEdit().setPlaceholderText(tr("OSM file (empty: download)"))
        self.follow(file, lambda: file.filePath() == search.state.osm_file or file.setFilePath(search.state.osm_file))
        file.fileChanged.connect(lambda path: search.change(osm_file=path))
        build = self.button(
            "build",
            tr("Build"),
            tr("Build scenario, in the toolbox, also takes a direction, clues and a time missing."),
            "mActionStart",
            self._build,
        )
        self.add_row(file, build)

    def _add_elevation(self) -> None:
        rasters = self.layer_choice(
            "elevation",
            Qgis.LayerFilter.RasterLayer,
            tr("no raster"),
            lambda layer: self.search.change(elevation="" if layer is None else layer.id(), download_elevation=False),
        )
        rasters.setToolTip(tr("A raster of the ground's height above sea level, for Build or for Add to this map"))
        units = {"": tr("its own unit"), **{unit: unit for unit in maps.ELEVATION_UNIT.names}}
        unit = self.choice("elevation_unit", units, help_of(maps.ELEVATION_UNIT))
        download = self.editor(maps.DOWNLOAD_ELEVATION)
        add = self.button(
            "add_elevation",
            tr("Add to this map"),
            tr("Give the map that is open this elevation. Your paths stay."),
            "mActionAddRasterLayer",
            self._add_elevation_to_map,
        )
        self._ground = label(name="ground", wrap=True)
        self.add_row(label(tr("Elevation")), rasters, unit)
        self.add_row(download, add)
        self.add_row(self._ground)

        def enable() -> None:
            state = self.search.state
            rasters.setEnabled(not state.download_elevation)
            unit.setEnabled(bool(state.elevation) and not state.download_elevation)
            add.setEnabled(bool(state.map))

        self.follow(add, enable)

    def _elevation_arguments(self) -> dict[str, Any]:
        """The raster is a copy, because the user may remove the layer meanwhile."""
        if self.search.state.download_elevation:
            return {"DOWNLOAD_ELEVATION": True}
        if (raster := self.search.layer("elevation")) is None:
            return {}
        return {"ELEVATION": [raster.clone()], "ELEVATION_UNIT": self.search.state.elevation_unit or None}

    def _add_elevation_to_map(self) -> None:
        layer = self.search.layer("map")
        elevation = self._elevation_arguments()
        if layer is None or not elevation:
            raise InputError(tr("There is no elevation to add. Choose a raster, or tick the download."))
        then = partial(self._put_in_place_of, layer.id())
        self._run("importscenario", {"INPUT": layer.source(), **elevation}, then, tr("Adding the elevation"))

    def _put_in_place_of(self, key: str, folder: Path) -> None:
        """The dock's own layer gets the new map. A user's layer and its file stay as they are."""
        layer = QgsProject.instance().mapLayer(key)
        if layer is None:
            return
        if project_layers.role_of(layer) == "map":
            layer.setDataSource(project_files.copy_of(folder / MAP_FILE), layer.name(), layer.providerType())
        else:
            project_layers.show(layer, False)
            self._choose(_add_map(folder, layer.name()))
        self._draw_base_map(folder, self._features_file())

    def _draw_base_map(self, folder: Path, features_file: Path | None = None) -> None:
        """Under the map that is open."""
        key = self.search.state.map

        def add(filled: list[str]) -> None:
            self.attempt(lambda: add_base_map(key, folder, filled))
            for layer in project_layers.of_map(key, "base"):
                project_layers.show(layer, key == self.search.state.map)

        self.search.background.compute(f"base map/{key}", partial(draw_base_map, folder, features_file), add)

    def open_folder(self, folder: Path) -> None:
        self._make("importscenario", {"INPUT": str(folder)}, folder.name, tr("Opening the folder"))

    def _ask_for_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, tr("Open a scenario folder")):
            self.open_folder(Path(folder))

    def _open_sample(self) -> None:
        place = {"IPP_TEXT": str(sample.IPP), "TERRAIN": sample.TERRAIN, "CLIMATE": sample.CLIMATE, "SIZE": sample.SIZE}
        self._make(
            "buildscenario",
            place | {"OSM_FILE": str(sample.OSM_FILE), **_MODEL},
            sample.NAME,
            tr("Building the sample"),
        )

    def _build(self) -> None:
        self.findChild(QLineEdit, "ipp").editingFinished.emit()
        state = self.search.state
        if not state.ipp:
            raise InputError(tr("There is no IPP. Type it, or use the button beside it to click it on the map."))
        place = {"IPP_TEXT": state.ipp, "TERRAIN": state.terrain, "CLIMATE": state.climate, "SIZE": state.size}
        sources = {"OSM_FILE": state.osm_file, **self._elevation_arguments()}
        self._make(
            "buildscenario",
            place | sources | {"SUBJECT": state.subject, **_MODEL},
            state.ipp,
            tr("Building the scenario"),
        )

    def _make(self, algorithm: str, parameters: dict[str, Any], name: str, title: str) -> None:
        self._run(algorithm, parameters, partial(self._load, name=name), title)

    def _run(self, algorithm: str, parameters: dict[str, Any], then: Callable[[Path], None], title: str) -> None:
        """`then` gets the scenario folder that the algorithm has written."""
        folder = new_folder(Path(QgsProcessingUtils.tempFolder()))
        self.search.restarted.emit()
        outputs = {"MAP": str(folder / "map.tif"), "FOLDER": str(folder)}
        self.search.background.run(
            "scenario", algorithm, parameters | outputs, lambda _: self.attempt(lambda: then(folder)), title
        )

    def _load(self, folder: Path, name: str) -> None:
        was_empty = not QgsProject.instance().count()
        layers = project_files.copy_of(folder / LAYERS_FILE)
        raster = _add_map(folder, name)
        present = geometry_types(folder / LAYERS_FILE)
        for name_in_file, role, title, look in (
            ("features", "features", tr("Features"), styles.features()),
            ("rings", "rings", tr("Rings"), styles.rings()),
            (REACH_LAYER, "rings", tr("Reach on foot"), styles.reach()),
            (AREAS_LAYER, "clues", tr("Areas of hypotheses"), styles.hypothesis_areas()),
            (POINTS_LAYER, "clues", tr("Clues and hypotheses"), styles.hypothesis_points()),
            ("ipp", "ipp", tr("IPP"), styles.ipp()),
        ):
            if name_in_file in present:
                layer = project_layers.add(f"{layers}|layername={name_in_file}", title, role, look)
                layer.setCustomProperty(MAP_OF, raster.id())
        if was_empty or not QgsProject.instance().crs().isValid():
            QgsProject.instance().setCrs(raster.crs())
        self.search.change(paths="", attempts=[], selected="", drone=1)
        self._choose(raster)
        self._draw_base_map(folder)

    def _choose(self, raster: QgsMapLayer | None) -> None:
        """Show this map and go there. Other scenarios stay in the project, hidden."""
        self.search.change(unsearched=False)
        key = "" if raster is None else raster.id()
        self._is_new = True
        own = project_layers.with_role("map", "features", "rings", "clues", "ipp", "base")
        has_own = any(layer.customProperty(MAP_OF) == key for layer in own)
        for layer in own if raster is None else [*own, raster]:
            if has_own or layer.customProperty(MAP_OF) is None:
                is_of_it = key in (layer.id(), layer.customProperty(MAP_OF))
                # The base map draws the features, whose own colours would mix with the probability's.
                project_layers.show(layer, is_of_it and project_layers.role_of(layer) != "features")
        self.search.change(map=key)

    def _show_stage(self) -> None:
        layer = self.search.layer("map")
        stage = self.search.stage
        self._show_ground("" if layer is None else layer.name().removeprefix(tr("Probability: {}").format("")))
        if layer is None:
            self.setCollapsed(False)
        elif stage is not None and self._is_new:
            self._is_new = False
            scenario = stage.scenario
            reach_m = scenario.radius_m
            if scenario.profile:
                reach_m = min(reach_m, 1.15 * radius_holding(scenario.parts, "small"))
            view = QgsRectangle.fromCenterAndSize(QgsPointXY(*scenario.ipp_xy), 2 * reach_m, 2 * reach_m)
            self._canvas.setReferencedExtent(QgsReferencedRectangle(view, QgsCoordinateReferenceSystem(scenario.crs)))
            self._canvas.refresh()
            self.opened.emit()

    def _show_ground(self, name: str) -> None:
        """Say whether the map has elevation, also in the title of the closed box."""
        stage = self.search.stage
        self._ground.setVisible(stage is not None)
        if stage is None:
            self.summarise(name)
        elif (terrain := stage.scenario.landscape.terrain) is None:
            self.summarise(tr("{}, no elevation").format(name[:_LONGEST_NAME]))
            self._ground.setText(tr("This map has no elevation, so its ground is taken to be level."))
        else:
            self.summarise(tr("{}, with elevation").format(name[:_LONGEST_NAME]))
            self._ground.setText(tr("This map's elevation: {}").format(terrain.origin.source))


def _add_map(folder: Path, name: str) -> QgsMapLayer:
    style = (folder / MAP_FILE).with_suffix(".qml").read_text(encoding="utf-8")
    title = tr("Probability: {}").format(name)
    return project_layers.add(project_files.copy_of(folder / MAP_FILE), title, "map", style)
