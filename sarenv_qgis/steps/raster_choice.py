"""Where a map's elevation or canopy comes from: nowhere, a download, a layer or a file."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProject, QgsRasterLayer
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog

from ...core.files.rasters.sources import DOWNLOAD, NONE
from ...processing_provider.resources import tr
from ..canvas import project_layers
from ..case import osm_file_of
from ..state import OF_THE_MAP
from .form import Form
from .widgets import narrow


class RasterChoice(QComboBox):
    """Its last item asks for a file, which is not added to the project.

    While nothing is chosen, it shows what the map will then get: a download, unless the map data is a file.
    """

    def __init__(self, form: Form, key: str, none_title: str, download_title: str, tip: str) -> None:
        super().__init__(objectName=key, toolTip=tip)
        self._form = form
        self._key = key
        self._usual = {DOWNLOAD: download_title, NONE: none_title}
        narrow(self)
        self.activated.connect(self._take)
        QgsProject.instance().layersAdded.connect(self._fill)
        QgsProject.instance().layersRemoved.connect(self._fill)
        form.search.stage_changed.connect(self._fill)
        form.follow(self, self._fill)

    def _fill(self) -> None:
        chosen = self._form.value(self._key)
        search = self._form.search
        chosen = chosen or (NONE if osm_file_of(search.state, search.scenario) else DOWNLOAD)
        titles = dict(self._usual)
        if OF_THE_MAP in (chosen, search.state.built.get(self._key)):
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
