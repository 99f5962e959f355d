"""This form holds the settings of one drone or team on foot, or of all while they are alike."""

from __future__ import annotations

from functools import partial
from html import escape
from pathlib import Path
from typing import Any

from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QInputDialog, QSizePolicy

from ...core.jobs import live_team
from ...core.jobs.live_launches import chosen_launch
from ...core.jobs.live_team import COLUMN_PARAMETERS, FORM_PARAMETERS, ROW_FIELDS, TeamForm
from ...core.values import aircraft, cameras
from ...core.values.labels import aircraft_label, camera_label
from ...core.values.parameters.assignments import HOURS
from ...core.values.parameters.kinds import Number
from ...core.values.parameters.maps import TABLES
from ...processing_provider.parameters.definitions import help_of
from ...processing_provider.resources import tr
from ...processing_provider.wording import short_decimal
from ..canvas.launch_sites import SiteTool
from ..incident import Incident
from .form import Form
from .widgets import Note, label

_FIRST = ("aircraft", "camera", "battery_min", "launch", "link", "budget_km", "altitude_m", "sorties")
"""These settings stand in front. Any other that a row can have is under the button for more."""


def _title_of(key: str) -> str:
    """Return the title of a setting's field. That of a height says what it counts from."""
    titles = {
        "altitude_m": tr("Height above ground"),
        "ceiling_m": tr("Most above ground"),
        "max_height_m": tr("Most above launch"),
        "sorties": tr("Sorties (batteries)"),
    }
    return titles.get(key) or tr(FORM_PARAMETERS[key].title)


class _RowForm(Form):
    """The widgets of this form show the team's row at `index`."""

    def __init__(self, incident: Incident) -> None:
        super().__init__(incident)
        self._index = 0

    @property
    def team(self) -> TeamForm:
        return self.incident.state.team

    @property
    def index(self) -> int:
        return min(self._index, self.team.count - 1)

    def show_row(self, index: int) -> None:
        self._index = index
        self._follow_the_state()

    def value(self, key: str) -> Any:
        return self.team.value(self.index, key)

    def set_value(self, key: str, value: object) -> None:
        """Change a cell. A row that becomes a team on foot gets a name, since a number would read as a drone."""
        index = self.index
        team = self.team.with_value(index, key, value)
        if team.rows and team.is_on_foot(index) != self.team.is_on_foot(index):
            name = tr("Foot team {}").format(index + 1)
            if team.value(index, "name") in ("", name):
                team = team.with_value(index, "name", name if team.is_on_foot(index) else "")
        self.incident.change_team(team)

    def counts(self, key: str) -> bool:
        return self.team.counts(self.index, key)

    def add_setting(self, key: str, *widgets: Any) -> None:
        """Add a field that is shown where it bears on the row. Without `widgets`, it has its parameter's editor."""
        parameter = FORM_PARAMETERS[key]
        self.add_field(_title_of(key), *widgets or [self.editor(parameter)], shown_if=partial(self.counts, key))


class ResourceForm(_RowForm):
    """A resource's form has a field for each setting that the dock shows, and names the row's other cells."""

    def __init__(self, incident: Incident, canvas: QgsMapCanvas) -> None:
        super().__init__(incident)
        name = self.line_edit("name", tr("for the map, files and sheets"))
        name.setObjectName("drone_name")
        self.add_field(tr("Name"), name, shown_if=lambda: bool(self.team.rows))
        radio = self.line_edit("call_sign", tr("call sign")), self.line_edit("radio_channel", tr("channel"))
        self.add_field(tr("Radio"), *radio, shown_if=lambda: bool(self.team.rows))
        self._add_equipment("aircraft", tr("Aircraft"), tr("Kind"))
        self._add_equipment("camera", tr("Camera"), tr("Searches"))
        self._add_ground_settings()
        self._battery = self.editor(FORM_PARAMETERS["battery_min"])
        self.add_setting("battery_min", self._battery)
        self.follow(self._battery, self._name_its_own_battery)
        self.add_setting("launch", *self.position("launch", tr("IPP; or latitude, longitude; or auto"), canvas))
        self._add_sites(canvas)
        links = {"keep": tr("Keep: stay in sight"), "ignore": tr("Ignore: we have a relay")}
        self.add_setting("link", self.choice("link", links, help_of(FORM_PARAMETERS["link"])))
        for key in _FIRST[_FIRST.index("link") + 1 :]:
            self.add_setting(key)
        self._described: tuple[TeamForm, int] | None = None
        self._sensor = Note("sensor", lines=3)
        self.add_row(self._sensor)
        self.follow(self._sensor, self._describe_sensor)
        incident.setup_changed.connect(self._describe_sensor)
        self._others = label(name="other_cells", wrap=True)
        self.follow(self._others, self._list_other_cells)

        self.more = _RowForm(incident)
        self.add_more("more_team", tr("Speed, reserve and limits"), self.more)
        for key in ROW_FIELDS:
            if key not in _FIRST:
                self.more.add_setting(key)
        self.add_row(self._others)

    def show_row(self, index: int) -> None:
        super().show_row(index)
        self.more.show_row(index)

    def value(self, key: str) -> Any:
        return self.incident.state.hours if key == HOURS.key else super().value(key)

    def set_value(self, key: str, value: object) -> None:
        if key == HOURS.key:
            self.incident.change(hours=value)
        else:
            super().set_value(key, value)

    def counts(self, key: str) -> bool:
        """Return whether a field is shown. A team that gets an area sets out from the nearest road, once."""
        return super().counts(key) and not (
            self.team.gets_an_area(self.index) and key in ("launch", "sorties", "budget_km")
        )

    def _is_dog(self) -> bool:
        return self.team.is_dog(self.index)

    def _is_on_the_ground(self) -> bool:
        return bool(self.team.rows) and self.team.is_on_foot(self.index)

    def _add_ground_settings(self) -> None:
        searchers = self.editor(COLUMN_PARAMETERS["searchers"])
        self.add_field(tr("Searchers"), searchers, shown_if=self._is_on_the_ground)
        width = self.editor(COLUMN_PARAMETERS["sweep_width_m"].replace(decimals=0))
        width.setToolTip(tr("The effective sweep width of one searcher, or of one dog"))
        self.add_field(tr("Sweep width"), width, shown_if=self._is_on_the_ground)
        self.follow(
            width, lambda: width.setSpecialValueText(tr("ask the handler") if self._is_dog() else tr("the usual"))
        )
        hours = self.editor(HOURS.replace(decimals=1))
        hours.setToolTip(tr("From leaving the road until back there. It is the same for all teams."))
        self.add_field(tr("Time in the field"), hours, shown_if=lambda: self.team.gets_an_area(self.index))

    def _add_sites(self, canvas: QgsMapCanvas) -> None:
        """Add the button for the best launch sites, and a line that tells a launch point which was chosen."""
        self._chosen = Note("chosen_launch", lines=1)
        tip = tr("Mark the points along roads and tracks from which the whole team finds most")
        tool = SiteTool(canvas, self.incident)
        find = self.tool_button("find_sites", tr("Suggest launch sites"), tip, "mActionZoomToSelected", tool)
        self.follow(find, lambda: find.setEnabled(bool(self.incident.state.map)))
        find.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.add_row(find, self._chosen)
        for widget in (find, self._chosen):
            self.show_if(widget, partial(self.counts, "launch"))
        self.follow(self._chosen, self._tell_chosen_launch)
        self.incident.setup_changed.connect(self._tell_chosen_launch)

    def _tell_chosen_launch(self) -> None:
        setup = self.incident.setup
        launch = "" if setup is None else chosen_launch(setup, self.team, self.index)
        self._chosen.setText(launch and tr("At {}").format(launch))

    def _name_its_own_battery(self) -> None:
        preset = aircraft.find_preset(str(self.value("aircraft")))
        minutes = None if preset is None else preset.battery_min
        text = tr("the aircraft's own") if minutes is None else tr("its own: {} min").format(short_decimal(minutes))
        self._battery.setSpecialValueText(text)

    def _describe_sensor(self) -> None:
        """Show the sensor's figures. They stand while the same team is set up anew, so that the form keeps still."""
        setup = self.incident.setup
        if setup is None and self.incident.state.map and self._described == (self.team, self.index):
            return
        self._described = (self.team, self.index)
        text, assumptions = ("", "") if setup is None else setup.describe_sensor(self.index)
        if self.team.sees_a_disc(self.index):
            text = tr("A plain disc finds everyone in view, even under trees. A real search needs a camera.")
        self._sensor.tip = assumptions
        self._sensor.setText(text)

    def _add_equipment(self, key: str, title: str, on_foot: str) -> None:
        heading = self.add_field(title, EquipmentChoice(self, key), shown_if=lambda: not self._is_dog())
        self.follow(heading, lambda: heading.setText(on_foot if self.team.is_on_foot(self.index) else title))

    def _list_other_cells(self) -> None:
        cells = []
        for key, value in self.team.other_cells(self.index).items():
            parameter = COLUMN_PARAMETERS[key]
            cell = f"{value:g}{parameter.suffix}" if isinstance(parameter, Number) else value
            cells.append(f"{tr(parameter.title)}: {cell}")
        self._others.setText(tr("Also from the table. {}").format("; ".join(cells)))
        self._others.setVisible(bool(cells))


def equipment_title(key: str, cell: Any) -> str:
    """Return what the dock calls the aircraft or the camera in a cell."""
    return tr((aircraft_label if key == "aircraft" else camera_label)(live_team.equipment_name(cell)))


class EquipmentChoice(QComboBox):
    """This list offers the presets of the "aircraft" or the "camera", and as its last item asks for a table.

    A choice from a table is listed before that, for as long as it is chosen.
    """

    def __init__(self, form: _RowForm, key: str) -> None:
        super().__init__(objectName=key, toolTip=help_of(FORM_PARAMETERS[key]))
        self._form = form
        self._key = key
        self._cells: list[Any] = []
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.activated.connect(lambda index: form.do_now(partial(self._take, index)))
        form.follow(self, self._fill)
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 2 * self.fontMetrics().height())

    def _offered(self) -> list[tuple[Any, str, str]]:
        """Return each choice's cell, title and tooltip. A team on foot has sweeps in place of cameras."""
        if self._key == "aircraft":
            sources = {aircraft.IDEAL: ""} | {name: each.source for name, each in aircraft.presets().items()}
            first, last = [], [(None, tr("Team on foot"), "")]
        else:
            is_on_foot = self._form.team.is_on_foot(self._form.index)
            sources = {name: each.source for name, each in cameras.presets().items() if each.is_on_foot == is_on_foot}
            needs_one = is_on_foot and not self._form.team.is_dog(self._form.index)
            first, last = [] if needs_one else [(None, tr("The aircraft's own"), "")], []
        return [*first, *((name, equipment_title(self._key, name), tip) for name, tip in sources.items()), *last]

    def _fill(self) -> None:
        chosen = self._form.value(self._key)
        choices = self._offered()
        if chosen not in [cell for cell, *_ in choices]:
            choices.append((chosen, equipment_title(self._key, chosen), chosen if isinstance(chosen, str) else ""))
        if (cells := [cell for cell, *_ in choices]) != self._cells:
            self._cells = cells
            self.clear()
            for cell, title, tip in choices:
                self.addItem(title, cell)
                self.setItemData(self.count() - 1, tip and f"<p>{escape(tip)}</p>", Qt.ItemDataRole.ToolTipRole)
            self.addItem(tr("From a table…"))
        self.setCurrentIndex(cells.index(chosen))

    def _take(self, index: int) -> None:
        chosen = self._form.value(self._key)
        self._fill()
        cell = self._cells[index] if index < len(self._cells) else self._ask_for_table() or chosen
        if cell != chosen:
            self._form.set_value(self._key, cell)

    def _ask_for_table(self) -> str | None:
        """Return the cell for a row of a table that the user chooses, or None if they cancel."""
        title = tr("Open a table of aircraft") if self._key == "aircraft" else tr("Open a table of cameras")
        file, _ = QFileDialog.getOpenFileName(self, title, "", f"{tr(TABLES)};;{tr('All files (*.*)')}")
        if not file:
            return None
        names = live_team.equipment_names(self._key, Path(file))
        name = None
        if len(names) > 1:
            title = tr(FORM_PARAMETERS[self._key].title)
            name, is_chosen = QInputDialog.getItem(self, title, Path(file).name, names, editable=False)
            if not is_chosen:
                return None
        return live_team.equipment_cell(self._key, Path(file), name)
