"""This part of the page Results takes the logs and the tracks that come back, and lists them."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QFileDialog,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QSizePolicy,
    QToolButton,
)

from ...core.jobs.named_files import is_log
from ...core.values.parameters import flights
from ...core.values.parameters.mission import mission_parameters
from ...processing_provider.parameters.flight_parameters import flight_files
from ...processing_provider.parameters.layer_files import file_of
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import to_frame
from ..canvas import project_layers
from ..canvas.periods import SOURCE
from ..exchange import Exchange
from ..incident import Incident, records_of
from ..results import Results
from ..state import POD
from .form import Form
from .resource_form import equipment_title
from .widgets import add_menu, as_typed, label, narrow

_KEY = Qt.ItemDataRole.UserRole
_FLOWN = "flown_"  # before each widget's name, since the other pages have settings of the same keys


class _Stated(Form):
    """This form holds what the user says of the next logs. Their layer records it, and the form is then emptied."""

    def __init__(self, incident: Incident, stated: dict[str, Any]) -> None:
        super().__init__(incident)
        self._stated = stated
        launch = self.line_edit(f"{_FLOWN}launch", tr("as logged, or the plan's"))
        launch.setToolTip(tr(flights.TAKE_OFF.help))
        self.add_field(tr("Launch"), launch)
        altitude = next(each for each in mission_parameters("update") if each.key == "altitude_m")
        numbers = {tr("Height above ground"): altitude, tr("Pitch"): flights.GIMBAL_PITCH_DEG}
        for title, number in numbers.items():
            self.add_field(title, self.editor(number.replace(key=_FLOWN + number.key, if_empty="as logged")))
        self.add_row(self.editor(flights.LEVEL_GROUND.replace(key=f"{_FLOWN}level_ground")))

    def value(self, key: str) -> Any:
        unset = {"launch": "", "level_ground": False}
        return (unset | self._stated).get(key.removeprefix(_FLOWN))

    def set_value(self, key: str, value: object) -> None:
        self._stated.pop(key := key.removeprefix(_FLOWN), None)
        if value not in (None, ""):
            self._stated[key] = value


class Imports(Form):
    """This form lists a period's imports, and has the ways to add one."""

    def __init__(self, incident: Incident, results: Results, exchange: Exchange) -> None:
        super().__init__(incident)
        self._results = results
        self._exchange = exchange
        self._last_folder = ""
        self._camera = narrow(
            QComboBox(objectName="flown_with", toolTip=tr("Whose the logs and tracks are that you add next"))
        )
        self.add_field(tr("Searched by"), self._camera)
        self.follow(self._camera, self._list_cameras)
        pod = self.editor(POD)
        pod.setToolTip(tr("For the logs that you add next, in place of the camera's own. A plain disc needs one."))
        self.add_field(tr(POD.title), pod)
        results.refused.connect(lambda: self.findChild(QToolButton, "more_stated").setChecked(True))
        self._hint = label(tr("Drop flight logs, teams' tracks or a folder of photos here."), name="drop", wrap=True)
        self._hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._hint.setStyleSheet("border: 1px dashed gray; border-radius: 3px; padding: 18px")
        self._list = QListWidget(objectName="logs", minimumHeight=4 * self.fontMetrics().height())
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._list.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        add = self.button(
            "add_logs", tr("Add logs…"), tr("Logs, mission files or photos"), "mActionAdd", self._ask_for_files
        )
        add_menu(add, self._list_other_ways, QToolButton.ToolButtonPopupMode.MenuButtonPopup)
        tip = tr("Take back the import that is chosen in the list")
        self._take_back = self.button("take_back", tr("Take back"), tip, "mActionUndo", self._take_back_chosen)
        self.add_row(add, self._take_back)
        self.align(self.add_more("more_stated", tr("What the logs do not say"), _Stated(incident, results.stated)))
        self.add_row(self._hint, self._list, stretch=1)
        self.follow(self._list, self._list_imports)

    def add_files(self, files: list[Path]) -> None:
        self._last_folder = str(files[0].parent)
        self.incident.restarted.emit()
        self._results.add_files(files, self._index())

    def _index(self) -> int | None:
        index: int | None = self._camera.currentData()
        return index

    def _cameras(self) -> dict[str, int | None]:
        """Return in words each named resource and each other kind of sensor, with the index of one that has it."""
        team = self.incident.state.team
        titles: dict[str, int | None] = {tr("Whoever was tasked there"): None}
        for index in range(team.count):
            if team.is_dog(index):
                title = tr("A dog")
            elif (camera := team.value(index, "camera")) is not None:
                title = equipment_title("camera", camera)
            elif team.sees_a_disc(index):
                title = tr("A plain disc")
            else:
                title = tr("{}, with its own camera").format(equipment_title("aircraft", team.value(index, "aircraft")))
            name = team.value(index, "name")
            titles[f"{name}: {title}" if name else title] = index
        return titles

    def _list_cameras(self) -> None:
        cameras = self._cameras()
        listed = [(self._camera.itemText(at), self._camera.itemData(at)) for at in range(self._camera.count())]
        if listed != (wanted := list(cameras.items())):
            self._camera.clear()
            for title, index in wanted:
                self._camera.addItem(title, index)

    def _list_imports(self) -> None:
        layers = self.incident.layers("logs")
        if [layer.id() for layer in layers] != [self._list.item(row).data(_KEY) for row in range(self._list.count())]:
            self._list.clear()
            for layer in layers:
                QListWidgetItem(layer.customProperty(SOURCE), self._list).setData(_KEY, layer.id())
            self._list.setCurrentRow(len(layers) - 1)
        self._list.setVisible(bool(layers))
        self._hint.setVisible(not layers)
        self._take_back.setEnabled(bool(layers))

    def _take_back_chosen(self) -> None:
        if (item := self._list.currentItem()) is not None:
            self._results.take_back(item.data(_KEY))

    def _ask_for_files(self) -> None:
        files, _ = QFileDialog.getOpenFileNames(
            self, tr("Add logs"), self._last_folder, flight_files().createFileFilter()
        )
        if files:
            self.add_files([Path(file) for file in files])

    def _ask_for_photos(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, tr("Add a folder of photos"), self._last_folder):
            self.add_files([Path(folder)])

    def _ask_for_caltopo(self) -> None:
        kinds = tr("CalTopo's GeoJSON (*.json *.geojson)")
        if file := QFileDialog.getOpenFileName(self, tr("Add CalTopo's export"), self._last_folder, kinds)[0]:
            self.incident.restarted.emit()
            self._exchange.read_caltopo(Path(file))

    def _list_other_ways(self, menu: QMenu) -> None:
        menu.addAction(tr("A folder of photos…"), lambda: self.do_now(self._ask_for_photos))
        menu.addAction(tr("CalTopo's export…"), lambda: self.do_now(self._ask_for_caltopo))
        if (scored := self.incident.plans.get(self.incident.state.selected)) is not None and scored.score is not None:
            title = tr("“{}”, flown as planned").format(as_typed(scored.name))
            menu.addAction(title, lambda: self.do_now(self._add_chosen_plan))
        menu.addSeparator()
        for layer in QgsProject.instance().layerTreeRoot().layerOrder():
            has_lines = isinstance(layer, QgsVectorLayer) and layer.geometryType() == Qgis.GeometryType.Line
            if has_lines and not project_layers.role_of(layer):
                title = tr("The layer “{}”").format(as_typed(layer.name()))
                menu.addAction(title, lambda chosen=layer: self.do_now(lambda: self._add_layer(chosen)))

    def _add_chosen_plan(self) -> None:
        self._results.add_plan(self.incident.chosen())

    def _add_layer(self, layer: QgsVectorLayer) -> None:
        """Add a copy of a layer. A log is read from its file, since QGIS drops its times and keeps its holes."""
        if (file := file_of(layer)) is not None and is_log(file.path):
            self._results.add_files([file.path], self._index())
        else:
            self._results.add_lines(to_frame(records_of(layer)), layer.name(), self._index())
        project_layers.show(layer, False)
