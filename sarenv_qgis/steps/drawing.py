"""Step 3: drawing, and the figures that follow the pointer."""

from __future__ import annotations

from qgis.core import Qgis, QgsVectorLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtGui import QColor, QIcon, QPixmap
from qgis.PyQt.QtWidgets import QComboBox

from ...core.planning.violations import TOO_NEAR
from ...core.reports import styles
from ...core.reports.palette import line_colour
from ...core.scoring.live import Figures
from ...core.scoring.overlays import Spending
from ...core.values.errors import InputError
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import Records
from ..canvas import project_files, project_layers
from ..canvas.draw_tool import DrawTool
from ..canvas.mission_fields import record_mission
from ..canvas.tools import put_away
from ..entries import Entry, pairs_in
from ..search import Search
from .budget_bar import BudgetBar
from .widgets import Box, decimal, label, percent

_LEAST_STYLED_DRONES = 5
_LONGEST_HINT = 200


def new_attempt(iface: QgisInterface, search: Search, name: str, records: Records) -> QgsVectorLayer:
    """Add a layer of the user's own paths, and make it the one that is drawn in."""
    numbers = range(1, max(search.state.drones, _LEAST_STYLED_DRONES) + 1) if records.fields["drone"] == "i" else ()
    drones = [*numbers, *(row[0] for row in records.rows)]
    source = project_files.vector_file(records)
    layer = project_layers.add(source, project_layers.unused_name(name), "paths", styles.paths(drones, width_mm=0.7))
    if search.stage is not None:
        record_mission(layer, search.stage.cells)
    layer.startEditing()
    iface.setActiveLayer(layer)
    search.draw_in(layer)
    return layer


class PathsBox(Box):
    """`figures` and `spending` are those on show."""

    def __init__(self, search: Search, iface: QgisInterface) -> None:
        super().__init__(search, tr("3. Your paths"))
        self._iface, self.tool = iface, DrawTool(iface.mapCanvas(), search)
        self.figures: Figures | None = None
        self.spending: Spending | None = None
        self._obstacle = ""
        layers = self.layer_choice(
            "paths",
            Qgis.LayerFilter.LineLayer,
            tr("a new layer"),
            lambda layer: self.attempt(lambda: self._choose(layer)),
        )
        layers.setToolTip(tr("Any line layer is scored, also while you edit it with QGIS's own tools"))
        self.add_row(
            layers,
            self.button(
                "new", "", tr("Start another attempt in a new layer"), "mActionAdd", self._start_anew, wide=False
            ),
        )
        self._drone = QComboBox(objectName="drone", toolTip=tr("The drone to draw for. Keys: 1 to 9."))
        self._drone.activated.connect(lambda index: search.change(drone=index + 1))
        self.follow(self._drone, self._list_drones)
        self._draw = self.button(
            "draw", tr("Draw"), tr("Click on the map to add legs"), "mActionCaptureLine", self._toggle
        )
        self._draw.setCheckable(True)
        self.tool.setButton(self._draw)
        self.add_row(
            self._drone,
            self._draw,
            self.button(
                "undo",
                "",
                tr("Take back the last leg. Key: Backspace."),
                "mActionUndo",
                self.tool.take_back,
                wide=False,
            ),
            self.button(
                "clear",
                "",
                tr("Clear this drone's path"),
                "mActionDeleteSelected",
                lambda: self.tool.take_back(True),
                wide=False,
            ),
        )
        self._found, self._details = label(name="found"), label(name="details")
        font = self._found.font()
        font.setPointSizeF(font.pointSizeF() * 1.7)
        font.setBold(True)
        self._found.setFont(font)
        self._found.setToolTip(tr("The probability that your drones find the person. A plain disc finds all it sees."))
        self._details.setToolTip(tr("The discounted score counts early finds more. Length and time are the team's."))
        self.add_row(self._found, self._details)
        self._budget, self._hint = BudgetBar(), label(name="hint", wrap=True)
        self.add_row(self._budget)
        self.add_row(self._hint)
        self.tool.moved.connect(self._show)
        self.tool.activated.connect(self._advise)
        self.tool.deactivated.connect(self._advise)
        search.entries_changed.connect(self._advise)
        self._show(None, None, "")

    def _choose(self, layer: QgsVectorLayer | None) -> None:
        if layer is not None and project_layers.role_of(layer) in project_layers.TRANSIENT:
            self.search.state_changed.emit()
            raise InputError(tr("This layer only shows a plan. Press Copy to edit."))
        self.search.draw_in(layer)

    def _list_drones(self) -> None:
        state = self.search.state
        if self._drone.count() != (count := max(state.drones, state.drone)):
            self._drone.clear()
            for index in range(count):
                swatch = QPixmap(12, 12)
                swatch.fill(QColor(line_colour(index)))
                self._drone.addItem(QIcon(swatch), tr("Drone {}").format(index + 1))
        self._drone.setCurrentIndex(state.drone - 1)

    def _start_anew(self) -> None:
        if (layer := self.search.layer("map")) is not None:
            crs = self.search.stage.scenario.crs if self.search.stage else layer.crs().toWkt()
            new_attempt(self._iface, self.search, tr("My paths"), Records({"drone": "i"}, [], [], crs, "LineString"))
            self.search.change(drone=1)

    def _toggle(self) -> None:
        canvas = self._iface.mapCanvas()
        if canvas.mapTool() is self.tool:
            put_away(self.tool)
            return
        self._draw.setChecked(False)
        if self.search.layer("paths") is None:
            self._start_anew()
        if (layer := self.search.layer("paths")) is not None:
            self.search.draw_in(layer)
            self._iface.setActiveLayer(layer)
            canvas.setMapTool(self.tool)
            canvas.setFocus()

    def _show(self, figures: Figures | None, spending: Spending | None, obstacle: str) -> None:
        self.figures = figures
        self.spending = spending
        self._found.setText(percent(figures.probability) if figures else "–")
        shown = figures or Figures()
        has_camera = self.search.state.camera is not None
        found = tr("found (assumed POD)\n{} discounted") if has_camera else tr("found; {} discounted")
        self._details.setText(
            found.format(percent(shown.discounted_probability))
            + f"\n{decimal(shown.length_km, 2)} km, {decimal(shown.duration_min)} min"
            + self._assumptions()
        )
        self._budget.show_spending(self.search.state.drone, spending)
        if obstacle != self._obstacle:
            self._obstacle = obstacle
            self._advise()

    def _assumptions(self) -> str:
        stage = self.search.stage
        if stage is None or stage.mission.aircraft is None:
            return ""
        return tr(" (level, still air)") if stage.scenario.landscape.terrain is None else tr(" (still air)")

    def _advise(self) -> None:
        entry = self.search.entries.get(self.search.state.paths)
        if self._obstacle:
            text = f"⚠ {self._obstacle}"
        elif entry is not None and (warnings := _warnings_of(entry)):
            text = f"⚠ {warnings[:_LONGEST_HINT]}"
        elif self._draw.isChecked():
            text = tr("Click to add a leg. Right-click ends this drone.")
        else:
            text = "" if entry is not None and entry.score else tr("Press Draw, and fly where it is darkest.")
        self._hint.setText(text)
        self._hint.setVisible(bool(text))


def _warnings_of(entry: Entry) -> str:
    """Its notes, with a fuller one on conflicts."""
    if entry.conflicts is None or entry.conflicts.empty:
        return entry.notes
    conflicts = tr("Drones {} could collide where the map is marked pink").format(pairs_in(entry.conflicts))
    return "; ".join(filter(None, [conflicts, *(note for note in entry.notes.split("; ") if note != TOO_NEAR)]))
