"""The upper half of the page Plan has the buttons for drawing, and the figures that follow the pointer."""

from __future__ import annotations

from qgis.core import Qgis, QgsVectorLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QComboBox, QProgressBar, QSizePolicy

from ...core.jobs.live_drawing import Preview
from ...core.jobs.live_plans import describe_aircraft
from ...core.reports.palette import line_colour
from ...core.values.clock_times import clock_text, later
from ...core.values.errors import InputError
from ...core.values.wind import compass_point
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import Records
from ...processing_provider.wording import decimal, drone_title, percent, whole_percent
from ..canvas import path_layers, project_layers
from ..canvas.draw_tool import DrawTool
from ..canvas.map_tools import put_away
from ..canvas.marks import OVER_BUDGET
from ..incident import Incident, warnings_of
from .day_form import wind_speed
from .form import Form
from .widgets import big_figure, label, swatch

_LONGEST_HINT = 200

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
    """This form shows the `preview` of the user's paths or, if one is chosen, the figures of a planner's plan."""

    def __init__(self, incident: Incident, iface: QgisInterface) -> None:
        super().__init__(incident)
        self._iface = iface
        self.tool = DrawTool(iface.mapCanvas(), incident)
        self.preview: Preview | None = None
        self._names: list[str] = []
        self._obstacle = ""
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
        self._details.setToolTip(
            tr("Of the chosen plan. Length and time are the team's, and the battery is the emptiest.")
        )
        self.add_row(self._found, self._details)
        self._details.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self._budget, self._hint = BudgetBar(), label(name="hint", wrap=True)
        self.add_row(self._budget)
        self.add_row(self._hint)
        self.tool.moved.connect(self._show)
        self.tool.activated.connect(self._advise)
        self.tool.deactivated.connect(self._advise)
        incident.plans_changed.connect(self._advise)
        incident.state_changed.connect(self._advise)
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
        self._draw.setChecked(False)
        if self.incident.layer("paths") is None:
            self._start_anew()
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
        """Show the figures of the user's paths, or those of a planner's plan if one is chosen."""
        self.preview = preview
        state = self.incident.state
        index = state.drawn_index
        planned = None if state.selected in state.attempts else self.incident.plans.get(state.selected)
        figures = None if preview is None else preview.figures
        if planned is not None:
            figures = planned.live.figures
        self._found.setText("–" if figures is None else percent(figures.probability))
        length_km, duration_min = (0.0, 0.0) if figures is None else (figures.length_km, figures.duration_min)
        title = (
            tr("Chance of finding (POS)") if state.team.sees_only_discs else tr("Chance of finding (POS), assumed POD")
        )
        totals = f"{decimal(length_km, 2)} km, {decimal(duration_min)} min"
        if planned is not None and (left := planned.plan.battery_left) is not None:
            totals += tr(", lands with {}").format(whole_percent(left))
        self._details.setText("\n".join(filter(None, [title, totals, self._assumptions(), self._basis(duration_min)])))
        self._budget.show_spending(drone_title(state.team.names[index]), line_colour(index), preview)
        self._budget.setVisible(planned is None)

        obstacle = "" if preview is None else preview.obstacle
        if preview is not None and preview.is_in_zone:
            obstacle = tr("This leg enters a no-fly zone or its margin.")
        if obstacle != self._obstacle:
            self._obstacle = obstacle
            self._advise()

    def _basis(self, duration_min: float) -> str:
        """Return a line with the clock times, and the drone and the model that the figure is for."""
        setup = self.incident.setup
        if setup is None:
            return ""
        scored = self.incident.plans.get(self.incident.state.selected)
        basis = [describe_aircraft(setup, scored), setup.scenario.origin.model]
        if scored is not None and (start := scored.plan.start) is not None:
            end = later(start, 60 * duration_min)
            basis.insert(0, tr("{} to {}").format(clock_text(start), clock_text(end)))
        return ", ".join(filter(None, basis))

    def _assumptions(self) -> str:
        """Return a line with the wind that the minutes are for, and whether they are for level ground."""
        setup = self.incident.setup
        if setup is None or setup.refusal or not setup.has_aircraft:
            return ""
        day = self.incident.state.day
        text = tr("Still air")
        if day.wind_mps and day.wind_from_deg is not None:
            text = tr("Wind {} from {}").format(wind_speed(self.incident.state), compass_point(day.wind_from_deg))
        return text + tr(", level ground") if setup.scenario.landscape.terrain is None else text

    def _advise(self) -> None:
        scored = self.incident.plans.get(self.incident.state.selected)
        if self.incident.wind_refusal:
            text = tr("Change the wind or the aircraft on the page Team.")
        elif self._obstacle:
            text = f"⚠ {self._obstacle}"
        elif scored is not None and (warnings := warnings_of(scored)):
            text = f"⚠ {'; '.join(warnings)[:_LONGEST_HINT]}"
        elif self._draw.isChecked():
            text = tr("Click to add a leg. Right-click ends this drone.")
        elif scored is None or scored.score is None:
            text = tr("Press Draw and fly where it is darkest, or click a plan below.")
        else:
            text = ""
        self._hint.setText(text)
        self._hint.setVisible(bool(text))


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
