"""The upper half of the page Plan has the buttons for drawing, and the figures that follow the pointer."""

from __future__ import annotations

from qgis.core import Qgis, QgsVectorLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QComboBox, QProgressBar, QSizePolicy

from ...core.flight.notes import aircraft_names
from ...core.flight.resource import Resource
from ...core.reports import styles
from ...core.reports.palette import line_colour
from ...core.scoring.live import Figures
from ...core.scoring.overlays import Spending
from ...core.values.errors import InputError
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import Records
from ..canvas import periods, project_files, project_layers
from ..canvas.draw_tool import DrawTool
from ..canvas.map_tools import put_away
from ..canvas.marks import OVER_BUDGET
from ..canvas.path_layers import record_mission
from ..incident import Incident
from .form import Form
from .widgets import big_figure, decimal, label, percent, swatch

_LEAST_STYLED_DRONES = 5
_LONGEST_HINT = 200

_STEPS = 1000
_DECIMALS = 3  # less than a metre over is rounding


def new_attempt(iface: QgisInterface, incident: Incident, name: str, records: Records) -> QgsVectorLayer:
    """Add a layer of the user's own paths, and make it the one that is drawn in."""
    numbers = range(1, max(incident.state.drones, _LEAST_STYLED_DRONES) + 1) if records.fields["drone"] == "i" else ()
    drones = [*numbers, *(row[0] for row in records.rows)]
    source = project_files.vector_file(records)
    layer = periods.add(
        source, project_layers.unused_name(name), "paths", styles.paths(drones, width_mm=0.7), incident.state.period
    )
    if incident.setup is not None:
        record_mission(layer, incident.setup.cells)
    layer.startEditing()
    iface.setActiveLayer(layer)
    incident.draw_in(layer)
    return layer


class Drawing(Form):
    """`figures` and `spending` are those of the user's paths. A planner's plan that is chosen is shown instead."""

    def __init__(self, incident: Incident, iface: QgisInterface) -> None:
        super().__init__(incident)
        self._iface, self.tool = iface, DrawTool(iface.mapCanvas(), incident)
        self.figures: Figures | None = None
        self.spending: Spending | None = None
        self._obstacle = ""
        layers = self.layer_choice(
            "paths",
            Qgis.LayerFilter.LineLayer,
            tr("Draw in a new layer"),
            incident.draw_in,
        )
        self._layers = layers
        self.follow(layers, self._offer_layers)
        incident.entries_changed.connect(self._offer_layers)
        layers.setToolTip(tr("Any line layer is scored, also while you edit it with QGIS's own tools"))
        self.add_row(
            layers,
            self.button(
                "new", "", tr("Start another attempt in a new layer"), "mActionAdd", self._start_anew, wide=False
            ),
        )
        self._drone = QComboBox(objectName="drone", toolTip=tr("The drone to draw for. Keys: 1 to 9."))
        self._drone.activated.connect(lambda index: incident.change(drone=index + 1))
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
        self._found = big_figure("found")
        self._details = label(name="details")
        self._found.setToolTip(tr("The chance that your drones find the person. A plain disc finds all it sees."))
        self._details.setToolTip(tr("Of the chosen plan. Length and time are the team's."))
        self.add_row(self._found, self._details)
        self._details.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self._budget, self._hint = BudgetBar(), label(name="hint", wrap=True)
        self.add_row(self._budget)
        self.add_row(self._hint)
        self.tool.moved.connect(self._show)
        self.tool.activated.connect(self._advise)
        self.tool.deactivated.connect(self._advise)
        incident.entries_changed.connect(self._advise)
        incident.state_changed.connect(self._advise)
        self._show(None, None, "")

    def _offer_layers(self) -> None:
        """Those that only show something are no paths to draw in, nor are those of other periods."""
        attempts = self.incident.state.attempts
        self._layers.blockSignals(True)
        self._layers.setExceptedLayerList([each for each in project_layers.with_role() if each.id() not in attempts])
        self._layers.setLayer(self.incident.layer("paths"))
        self._layers.setCurrentIndex(max(self._layers.currentIndex(), 0))
        self._layers.blockSignals(False)

    def _list_drones(self) -> None:
        state = self.incident.state
        if self._drone.count() != (count := max(state.drones, state.drone)):
            self._drone.clear()
            for index in range(count):
                self._drone.addItem(swatch(line_colour(index)), tr("Drone {}").format(index + 1))
        self._drone.setCurrentIndex(state.drone - 1)

    def _start_anew(self) -> None:
        if (layer := self.incident.layer("map")) is not None:
            crs = self.incident.setup.scenario.crs if self.incident.setup else layer.crs().toWkt()
            new_attempt(self._iface, self.incident, tr("My paths"), Records({"drone": "i"}, [], [], crs, "LineString"))
            self.incident.change(drone=1)

    def _toggle(self) -> None:
        canvas = self._iface.mapCanvas()
        if canvas.mapTool() is self.tool:
            put_away(self.tool)
            return
        self._draw.setChecked(False)
        if self.incident.layer("paths") is None:
            self._start_anew()
        if (layer := self.incident.layer("paths")) is not None:
            self.incident.draw_in(layer)
            self._iface.setActiveLayer(layer)
            canvas.setMapTool(self.tool)
            canvas.setFocus()

    def _move_points(self) -> None:
        """With QGIS's own vertex tool."""
        state = self.incident.state
        if (layer := self.incident.layer("paths")) is None or state.selected != state.paths:
            raise InputError(tr("Only your own lines can be changed. Choose a plan below, and press Copy to edit."))
        self._iface.setActiveLayer(layer)
        layer.startEditing()
        self._iface.actionVertexToolActiveLayer().trigger()

    def _show(self, figures: Figures | None, spending: Spending | None, obstacle: str) -> None:
        self.figures = figures
        self.spending = spending
        state = self.incident.state
        planned = None if state.selected in state.attempts else self.incident.entries.get(state.selected)
        if planned is not None:
            figures = planned.live.figures
        self._found.setText(percent(figures.probability) if figures else "–")
        shown = figures or Figures()
        has_camera = not self.incident.state.sees_a_disc()
        title = tr("Chance of finding (POS), assumed POD") if has_camera else tr("Chance of finding (POS)")
        self._details.setText(
            f"{title}\n{decimal(shown.length_km, 2)} km, {decimal(shown.duration_min)} min{self._assumptions()}"
            f"{self._basis()}"
        )
        self._budget.show_spending(state.drone, spending)
        self._budget.setVisible(planned is None)
        if obstacle != self._obstacle:
            self._obstacle = obstacle
            self._advise()

    def _basis(self) -> str:
        """Return a further line that names the drone and the model that the figure is for."""
        setup = self.incident.setup
        if setup is None:
            return ""
        entry = self.incident.entries.get(self.incident.state.selected)
        drones = entry.score.plan.drones if entry and entry.score else [Resource.of(setup.mission)]
        return "\n" + ", ".join(filter(None, [aircraft_names(drones), setup.scenario.origin.model]))

    def _assumptions(self) -> str:
        setup = self.incident.setup
        if setup is None or not setup.mission.has_aircraft:
            return ""
        return tr(" (level, still air)") if setup.scenario.landscape.terrain is None else tr(" (still air)")

    def _advise(self) -> None:
        entry = self.incident.entries.get(self.incident.state.selected)
        if self._obstacle:
            text = f"⚠ {self._obstacle}"
        elif entry is not None and entry.warnings:
            text = f"⚠ {'; '.join(entry.warnings)[:_LONGEST_HINT]}"
        elif self._draw.isChecked():
            text = tr("Click to add a leg. Right-click ends this drone.")
        else:
            text = (
                ""
                if entry is not None and entry.score
                else tr("Press Draw and fly where it is darkest, or click a plan below.")
            )
        self._hint.setText(text)
        self._hint.setVisible(bool(text))


class BudgetBar(QProgressBar):
    def __init__(self) -> None:
        tip = tr(
            "With an aircraft: minutes from take-off to landing, with the dashed way home, out of the battery less its "
            "reserve. They are for still air, by a model that was checked against a simulator and never in flight."
        )
        super().__init__(objectName="budget", maximum=_STEPS, toolTip=tip)

    def show_spending(self, drone: int, spending: Spending | None) -> None:
        """For the drone with this number. Without figures, the bar is empty."""
        is_over = spending is not None and round(spending.left, _DECIMALS) < 0
        if spending is None:
            self.setFormat(tr("Drone {}").format(drone))
            self.setValue(0)
        else:
            self.setFormat(_text(drone, spending, is_over))
            self.setValue(
                _STEPS if spending.left <= 0 else int(_STEPS * spending.used / (spending.used + spending.left))
            )
        self._set_colour(QColor(OVER_BUDGET if is_over else line_colour(drone - 1)))

    def _set_colour(self, colour: QColor) -> None:
        sheet = (
            "QProgressBar {text-align: center; border: 1px solid gray; border-radius: 2px; background: transparent}"
            f"QProgressBar::chunk {{background: rgba({colour.red()}, {colour.green()}, {colour.blue()}, 110)}}"
        )
        if sheet != self.styleSheet():
            self.setStyleSheet(sheet)


def _text(drone: int, spending: Spending, is_over: bool) -> str:
    if spending.is_timed:
        text = tr("Drone {}: {} min, {} over the budget") if is_over else tr("Drone {}: {} min to landing, {} left")
        return text.format(drone, decimal(spending.used), decimal(abs(spending.left)))
    text = tr("Drone {}: {} km over the budget") if is_over else tr("Drone {}: {} km left")
    return text.format(drone, decimal(abs(spending.left), 2))
