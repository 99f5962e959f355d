"""This part of the page Plan has the buttons for drawing, and the budget that follows the pointer."""

from __future__ import annotations

from qgis.core import Qgis, QgsVectorLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QComboBox, QProgressBar

from ...core.jobs.live_drawing import Preview
from ...core.reports.palette import line_colour
from ...core.values.errors import InputError
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import Records
from ...processing_provider.wording import decimal, drone_title, whole_percent
from ..canvas import path_layers, project_layers
from ..canvas.draw_tool import DrawTool
from ..canvas.map_tools import put_away
from ..canvas.marks import OVER_BUDGET
from ..incident import Incident
from .form import Form
from .widgets import swatch

_STEPS = 1000
_DECIMALS = 3  # less than a metre over is rounding


def new_attempt(iface: QgisInterface, incident: Incident, name: str, records: Records) -> QgsVectorLayer:
    """Add a layer of the user's own paths, and make it the one that is drawn in."""
    layer = path_layers.add_paths(name, records, incident.state.team.names, incident.state.period)
    if incident.setup is not None:
        path_layers.record_team(layer, incident.setup)
    layer.startEditing()
    iface.setActiveLayer(layer)
    incident.draw_in(layer)
    return layer


class Drawing(Form):
    """This form keeps the `preview` of the user's paths. The page gives the `draw_button` its place."""

    def __init__(self, incident: Incident, iface: QgisInterface) -> None:
        super().__init__(incident)
        self._iface = iface
        self.tool = DrawTool(iface.mapCanvas(), incident)
        self.preview: Preview | None = None
        self._names: list[str] = []
        layers = self.layer_choice(
            "paths",
            Qgis.LayerFilter.LineLayer,
            tr("Draw in a new layer"),
            incident.draw_in,
        )
        self._layers = layers
        self.follow(layers, self._offer_layers)
        incident.plans_changed.connect(self._offer_layers)
        layers.setToolTip(tr("Any line layer is scored, also while you edit it with QGIS's own tools"))
        self.add_row(
            layers,
            self.button(
                "new", "", tr("Start another attempt in a new layer"), "mActionAdd", self._start_anew, wide=False
            ),
        )
        self._drone = QComboBox(objectName="drone", toolTip=tr("The drone to draw for. Keys: 1 to 9."))
        self._drone.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._drone.setMinimumContentsLength(7)
        self._drone.activated.connect(lambda index: incident.change(drone=index + 1))
        self.follow(self._drone, self._list_drones)
        tip = tr("Click on the map to add legs, and see your paths on the leaderboard")
        self.draw_button = self.button("draw", tr("Draw"), tip, "mActionCaptureLine", self._toggle)
        self.draw_button.setCheckable(True)
        self.tool.setButton(self.draw_button)
        self.add_row(
            self._drone,
            self.button(
                "move",
                tr("Move"),
                tr("Move a point of your lines: click it, then its new place. Ctrl+Z undoes that."),
                "mActionVertexToolActiveLayer",
                self._move_points,
            ),
            self.button(
                "undo",
                "",
                tr("Delete this drone's last leg. Key: Backspace."),
                "mIconClearText",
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
        self._budget = BudgetBar()
        self.add_row(self._budget)
        self.tool.moved.connect(self._show)
        self._show(None)

    def _offer_layers(self) -> None:
        """Offer the line layers, without those that only show something or belong to other periods."""
        attempts = self.incident.state.attempts
        self._layers.blockSignals(True)
        self._layers.setExceptedLayerList([each for each in project_layers.with_role() if each.id() not in attempts])
        self._layers.setLayer(self.incident.layer("paths"))
        self._layers.setCurrentIndex(max(self._layers.currentIndex(), 0))
        self._layers.blockSignals(False)

    def _list_drones(self) -> None:
        state = self.incident.state
        if (names := state.team.names) != self._names:
            self._names = names
            self._drone.clear()
            for index, name in enumerate(names):
                self._drone.addItem(swatch(line_colour(index)), drone_title(name))
            self._drone.view().setMinimumWidth(self._drone.view().sizeHintForColumn(0) + self.fontMetrics().height())
        self._drone.setCurrentIndex(state.drawn_index)

    def _start_anew(self) -> None:
        if (layer := self.incident.layer("map")) is not None:
            crs = self.incident.setup.scenario.crs if self.incident.setup else layer.crs().toWkt()
            new_attempt(self._iface, self.incident, tr("My paths"), Records({"drone": "O"}, [], [], crs, "LineString"))
            self.incident.change(drone=1)

    def _toggle(self) -> None:
        canvas = self._iface.mapCanvas()
        if canvas.mapTool() is self.tool:
            put_away(self.tool)
            return
        self.draw_button.setChecked(False)
        if self.incident.layer("paths") is None:
            self._start_anew()
            self.incident.compare()
        if (layer := self.incident.layer("paths")) is not None:
            self.incident.draw_in(layer)
            self._iface.setActiveLayer(layer)
            canvas.setMapTool(self.tool)
            canvas.setFocus()

    def _move_points(self) -> None:
        """Start QGIS's own vertex tool on the layer that is drawn in."""
        state = self.incident.state
        if (layer := self.incident.layer("paths")) is None or state.selected != state.paths:
            raise InputError(tr("Only your own lines can be changed. Choose a plan below, and press Copy to edit."))
        self._iface.setActiveLayer(layer)
        layer.startEditing()
        self._iface.actionVertexToolActiveLayer().trigger()

    def _show(self, preview: Preview | None) -> None:
        self.preview = preview
        state = self.incident.state
        index = state.drawn_index
        self._budget.show_spending(drone_title(state.team.names[index]), line_colour(index), preview)


class BudgetBar(QProgressBar):
    """This bar shows what a sortie has used of its budget."""

    def __init__(self) -> None:
        tip = tr(
            "With an aircraft: minutes from take-off to landing in the day's wind, with the dashed way home; the "
            "battery at landing; and the minutes that are left before the reserve. The model was checked against a "
            "simulator and never in flight."
        )
        super().__init__(objectName="budget", maximum=_STEPS, toolTip=f"<p>{tip}</p>")
        self._text = ""

    def text(self) -> str:
        """Return the bar's text. In a format, Qt would replace a name's %p, %v and %m."""
        return self._text

    def show_spending(self, title: str, colour: str, preview: Preview | None) -> None:
        """Show what the resource with this title spends. Without a preview, the bar is empty."""
        if preview is None:
            self._show(title, 0, colour)
            return
        used, left = preview.spending.used, preview.spending.left
        is_over = round(left, _DECIMALS) < 0
        if preview.spending.is_timed:
            minutes = tr("{} min").format(decimal(used))
            if preview.battery_left:
                minutes += tr(", lands with {}").format(whole_percent(preview.battery_left))
            text = tr("{}: {}; {} over the budget") if is_over else tr("{}: {}; {} min left")
            text = text.format(title, minutes, decimal(abs(left)))
        else:
            text = tr("{}: {} km over the budget") if is_over else tr("{}: {} km left")
            text = text.format(title, decimal(abs(left), 2))
        self._show(text, 1 if left <= 0 else used / (used + left), OVER_BUDGET if is_over else colour)

    def _show(self, text: str, share: float, colour: str) -> None:
        self._text = text
        self.setValue(int(_STEPS * share))
        self._set_colour(QColor(colour))
        self.update()

    def _set_colour(self, colour: QColor) -> None:
        sheet = (
            "QProgressBar {text-align: center; border: 1px solid gray; border-radius: 2px; background: transparent}"
            f"QProgressBar::chunk {{background: rgba({colour.red()}, {colour.green()}, {colour.blue()}, 110)}}"
        )
        if sheet != self.styleSheet():
            self.setStyleSheet(sheet)
