"""Step 1: the sample, a folder, a map of the project, or a new scenario around an IPP."""

from __future__ import annotations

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
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QFileDialog, QLineEdit

from ...core.files.folders.layout import LAYERS_FILE, MAP_FILE
from ...core.files.scratch import new_folder
from ...core.reports import styles
from ...core.values import sample
from ...core.values.errors import InputError
from ...core.values.parameters import maps
from ...processing_provider.resources import tr
from ..canvas import project_files, project_layers
from ..search import Search
from .widgets import Box, label

_FEATURE_OPACITY = 0.35
_MAP_OF = "qsarenv/map"


class ScenarioBox(Box):
    opened = pyqtSignal()

    def __init__(self, search: Search, canvas: QgsMapCanvas) -> None:
        super().__init__(search, tr("1. Scenario"))
        self._canvas = canvas
        self._is_new = False
        self._add_ways_to_open()
        self._add_builder()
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

    def _add_builder(self) -> None:
        search = self.search
        self.add_row(label(tr("Or build one around the point where the person was last seen:"), wrap=True))
        self.add_row(label(tr("IPP")), *self.position("ipp", tr("47.11, 9.58, or UTM, or MGRS"), self._canvas))
        sizes = {"small": tr("25% ring"), "medium": tr("50% ring"), "large": tr("75% ring"), "xlarge": tr("95% ring")}
        self.add_row(
            self.choice("terrain", {"flat": tr("flat"), "mountainous": tr("mountainous")}, tr(maps.TERRAIN.help)),
            self.choice("climate", {"temperate": tr("temperate"), "dry": tr("dry")}, tr(maps.CLIMATE.help)),
            self.choice("size", sizes, tr("Build out to the distance within which this share of hikers is found")),
        )
        file = QgsFileWidget(objectName="osm_file")
        file.setFilter(tr(maps.OSM_FILE.file_filter))
        file.lineEdit().setPlaceholderText(tr("OSM file (empty: download)"))
        self.follow(file, lambda: file.filePath() == search.state.osm_file or file.setFilePath(search.state.osm_file))
        file.fileChanged.connect(lambda path: search.change(osm_file=path))
        build = self.button(
            "build",
            tr("Build"),
            tr("The statistics describe hikers. Build scenario, in the toolbox, takes others."),
            "mActionStart",
            self._build,
        )
        self.add_row(file, build)

    def open_folder(self, folder: Path) -> None:
        self._make("importscenario", {"INPUT": str(folder)}, folder.name, tr("Opening the folder"))

    def _ask_for_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, tr("Open a scenario folder")):
            self.open_folder(Path(folder))

    def _open_sample(self) -> None:
        place = {"IPP_TEXT": str(sample.IPP), "TERRAIN": sample.TERRAIN, "CLIMATE": sample.CLIMATE, "SIZE": sample.SIZE}
        self._make("buildscenario", place | {"OSM_FILE": str(sample.OSM_FILE)}, sample.NAME, tr("Building the sample"))

    def _build(self) -> None:
        self.findChild(QLineEdit, "ipp").editingFinished.emit()
        state = self.search.state
        if not state.ipp:
            raise InputError(tr("There is no IPP. Type it, or use the button beside it to click it on the map."))
        place = {"IPP_TEXT": state.ipp, "TERRAIN": state.terrain, "CLIMATE": state.climate, "SIZE": state.size}
        self._make("buildscenario", place | {"OSM_FILE": state.osm_file}, state.ipp, tr("Building the scenario"))

    def _make(self, algorithm: str, parameters: dict[str, Any], name: str, title: str) -> None:
        folder = new_folder(Path(QgsProcessingUtils.tempFolder()))
        self.search.restarted.emit()
        outputs = {"MAP": str(folder / "map.tif"), "FOLDER": str(folder)}
        self.search.background.run(
            "scenario", algorithm, parameters | outputs, lambda _: self.attempt(lambda: self._load(folder, name)), title
        )

    def _load(self, folder: Path, name: str) -> None:
        was_empty = not QgsProject.instance().count()
        layers = project_files.copy_of(folder / LAYERS_FILE)
        style = (folder / MAP_FILE).with_suffix(".qml").read_text(encoding="utf-8")
        raster = project_layers.add(
            project_files.copy_of(folder / MAP_FILE), tr("Probability: {}").format(name), "map", style
        )
        for role, title, look in (
            ("features", tr("Features"), styles.features()),
            ("rings", tr("Rings"), styles.rings()),
            ("ipp", tr("IPP"), styles.ipp()),
        ):
            layer = project_layers.add(f"{layers}|layername={role}", title, role, look)
            layer.setCustomProperty(_MAP_OF, raster.id())
            if role == "features":
                layer.setOpacity(_FEATURE_OPACITY)
        if was_empty or not QgsProject.instance().crs().isValid():
            QgsProject.instance().setCrs(raster.crs())
        self.search.change(launch="", paths="", attempts=[], selected="", drone=1)
        self._choose(raster)

    def _choose(self, raster: QgsMapLayer | None) -> None:
        """Show this map and go there. Other scenarios stay in the project, hidden."""
        self.search.change(unsearched=False)
        key = "" if raster is None else raster.id()
        self._is_new = True
        own = project_layers.with_role("map", "features", "rings", "ipp")
        has_own = any(layer.customProperty(_MAP_OF) == key for layer in own)
        for layer in own if raster is None else [*own, raster]:
            if has_own or layer.customProperty(_MAP_OF) is None:
                project_layers.show(layer, key in (layer.id(), layer.customProperty(_MAP_OF)))
        self.search.change(map=key)

    def _show_stage(self) -> None:
        layer = self.search.layer("map")
        stage = self.search.stage
        self.summarise("" if layer is None else layer.name().removeprefix(tr("Probability: {}").format("")))
        if layer is None:
            self.setCollapsed(False)
        elif stage is not None and self._is_new:
            self._is_new = False
            scenario = stage.scenario
            reach_m = scenario.radius_m
            if scenario.profile:
                reach_m = min(reach_m, 1.15 * scenario.profile.radius_m("small"))
            view = QgsRectangle.fromCenterAndSize(QgsPointXY(*scenario.ipp_xy), 2 * reach_m, 2 * reach_m)
            self._canvas.setReferencedExtent(QgsReferencedRectangle(view, QgsCoordinateReferenceSystem(scenario.crs)))
            self._canvas.refresh()
            self.opened.emit()
