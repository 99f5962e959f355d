"""The page Team has the day's conditions, the drones and the teams on foot, and where they may not go."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import chain, count
from pathlib import Path
from string import ascii_uppercase

import pandas as pd
from qgis.core import Qgis, QgsProject, QgsVectorLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QFrame,
    QInputDialog,
    QMenu,
    QSizePolicy,
    QTabBar,
    QToolButton,
    QVBoxLayout,
)

from ...core.jobs import live_team
from ...core.jobs.live_team import FORM_PARAMETERS, MARGIN, ROW_FIELDS
from ...core.reports.palette import TEAM_COLOURS, line_colour
from ...core.values.cameras import DOG, FOOT
from ...core.values.errors import InputError
from ...core.values.parameters.maps import TABLES
from ...core.values.vocabulary import DRONE
from ...processing_provider.parameters.layer_files import file_of
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import to_frame
from ...processing_provider.wording import drone_title
from .. import dialogs, saved_teams
from ..canvas import project_layers
from ..incident import Incident, records_of
from ..map_maker import MapMaker
from .day_form import DayFields
from .form import Form
from .hazards import HazardForm
from .resource_form import ResourceForm
from .widgets import add_menu, as_typed, ask_where_to_save, label, narrow, swatch
from .zones import ZoneForm

_OF_A_TEAM = (Qgis.GeometryType.Point, Qgis.GeometryType.Null)


class TeamPage(Form):
    def __init__(self, incident: Incident, map_maker: MapMaker, canvas: QgsMapCanvas) -> None:
        super().__init__(incident)
        team = TeamFields(incident, canvas)
        day = Form(incident)
        day.add_row(DayFields(incident))
        day.add_row(ZoneForm(incident, canvas))
        day.add_row(HazardForm(incident, map_maker, canvas))
        day.fill_up()
        self.add_tabs("team_tabs", {tr("Drones and teams"): team, tr("Wind, time and airspace"): day})


class TeamFields(Form):
    def __init__(self, incident: Incident, canvas: QgsMapCanvas) -> None:
        super().__init__(incident)
        self._add_saved_teams()
        self._add_drones(canvas)
        self._add_shared_settings()
        self.align(self._resource, self._resource.more)
        self.fill_up()

    def _add_saved_teams(self) -> None:
        self._teams = narrow(
            QComboBox(objectName="team", toolTip=tr("Teams that you saved on this computer, or a team table"))
        )
        self._teams.activated.connect(lambda index: self.do_now(partial(self._load_team, index)))
        tip = tr("Save this team for the next call-out")
        save = self.button("save_team", "", tip, "mActionFileSave", self._save_team, wide=False)
        add_menu(save, self._list_ways_to_save, QToolButton.ToolButtonPopupMode.MenuButtonPopup)
        tip = tr("Forget this saved team")
        self._forget = self.button("forget_team", "", tip, "mActionDeleteSelected", self._forget_team, wide=False)
        self.add_field(tr("Saved team"), self._teams, save, self._forget)
        self.follow(self._teams, self._list_teams)

    def _list_teams(self) -> None:
        name = saved_teams.name_of(self.incident.state.team)
        self._teams.clear()
        if name is None:
            self._teams.addItem(tr("Not saved"))
        for each in saved_teams.names():
            self._teams.addItem(each, each)
        self._teams.addItem(tr("From a table…"))
        self._teams.addItem(tr("From a layer…"))
        self._teams.setCurrentIndex(0 if name is None else self._teams.findData(name))
        self._forget.setEnabled(name is not None)

    def _load_team(self, index: int) -> None:
        """Take the saved team that was chosen in the list, or ask for a table or a layer, which are its last items."""
        name, from_end = self._teams.itemData(index), self._teams.count() - index
        self._list_teams()
        if name is not None:
            self.incident.change(**saved_teams.changes_for(name, self.incident.state))
        elif from_end == 2:
            self._ask_for_table()
        elif from_end == 1:
            self._ask_for_layer()

    def _ask_for_table(self) -> None:
        kinds = f"{tr(TABLES)};;{tr('All files (*.*)')}"
        if file := QFileDialog.getOpenFileName(self, tr("Open a team table"), "", kinds)[0]:
            self._open_team(Path(file), Path(file).parent)

    def _ask_for_layer(self) -> None:
        """Open a table of the project, or a layer whose points are the launch points."""
        layers: dict[str, QgsVectorLayer] = {}
        for node in QgsProject.instance().layerTreeRoot().findLayers():
            layer = node.layer()
            if (
                isinstance(layer, QgsVectorLayer)
                and layer.geometryType() in _OF_A_TEAM
                and not project_layers.role_of(layer)
            ):
                layers[layer.name() if layer.name() not in layers else f"{layer.name()} ({len(layers) + 1})"] = layer
        if not layers:
            raise InputError(tr("The project has no table and no point layer of yours. Add one, or open a table."))
        text = tr("A table or a point layer with a row for each drone or team on foot")
        name, is_chosen = QInputDialog.getItem(self, tr("Open a team"), text, list(layers), editable=False)
        if is_chosen:
            file = file_of(layers[name])
            self._open_team(to_frame(records_of(layers[name])), Path() if file is None else file.path.parent)

    def _open_team(self, source: Path | pd.DataFrame, folder: Path) -> None:
        feedback = self.incident.background.feedback()
        warnings: list[str] = []
        team = live_team.open_team(source, folder, self.incident.state.team, replace(feedback, warn=warnings.append))
        self.incident.change_team(team)
        for warning in warnings:  # only now, since a change to the team clears the messages
            feedback.warn(warning)

    def _list_ways_to_save(self, menu: QMenu) -> None:
        menu.addAction(tr("Save as a table…"), lambda: self.do_now(self._save_table))

    def _save_table(self) -> None:
        if (file := ask_where_to_save(self, tr("Save the team as a table"), tr("CSV (*.csv)"), "csv")) is not None:
            live_team.save_team(self.incident.state.team, file, self.incident.background.feedback())

    def _save_team(self) -> None:
        name, is_named = QInputDialog.getText(
            self, tr("Save the team"), tr("Its name. A team of that name is replaced.")
        )
        if is_named and name.strip():
            saved_teams.save(name.strip(), self.incident.state.team)
            self._list_teams()

    def _forget_team(self) -> None:
        saved_teams.forget(self._teams.currentData())
        self._list_teams()

    def _add_drones(self, canvas: QgsMapCanvas) -> None:
        """Add the form of a resource. While they differ, each has a tab."""
        alike = QCheckBox(tr("All alike"), objectName="alike")
        alike.setToolTip(tr("Untick it to give each drone its own name and settings"))
        self.follow(alike, lambda: alike.setChecked(not self.value("rows")))
        alike.toggled.connect(self._make_alike)
        tip = tr("How many drones and batteries? Size the fleet for this map and this drone.")
        sizing = partial(dialogs.open_dialog, self.incident, "sarenv:sizefleet")
        how_many = self.button("size_fleet", "", tip, "mActionCalculateField", sizing, wide=False)
        tip = tr("Add a drone, a team on foot or a dog")
        add = self.menu_button("add_resource", tr("Add"), tip, "mActionAdd", self._list_kinds)
        add.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        tip = tr("Remove the drone or the team on show")
        remove = self.button("remove_resource", "", tip, "mActionDeleteSelected", self._remove, wide=False)
        self.enable_if(remove, lambda: self.value("drones") > 1)
        number = self.editor(FORM_PARAMETERS["drones"])
        number.setMinimumWidth(3 * self.fontMetrics().height())
        self.add_row(label(tr("Number")), number, alike, add, remove, how_many)
        self._tabs = QTabBar(objectName="which_drone", expanding=False, drawBase=False, usesScrollButtons=True)
        self._tabs.setElideMode(Qt.TextElideMode.ElideNone)
        self._resource = ResourceForm(self.incident, canvas)
        frame = QFrame(frameShape=QFrame.Shape.StyledPanel)
        QVBoxLayout(frame).addWidget(self._resource)
        frame.layout().setContentsMargins(4, 4, 4, 0)
        tabbed = QVBoxLayout(spacing=0)
        tabbed.addWidget(self._tabs)
        tabbed.addWidget(frame)
        self.grid.addLayout(tabbed, self.grid.rowCount(), 0, 1, -1)
        self._tabs.currentChanged.connect(lambda index: self._resource.show_row(max(index, 0)))
        self.follow(self._tabs, self._list_drones)

    def _list_kinds(self, menu: QMenu) -> None:
        menu.addAction(tr("A drone"), partial(self._add, DRONE, ""))
        menu.addAction(tr("A team on foot"), partial(self._add, FOOT, tr("Team {}")))
        menu.addAction(tr("A dog"), partial(self._add, DOG, tr("Dog {}")))

    def _add(self, kind: str, name_pattern: str) -> None:
        """Add a resource, whose name has the first free letter in the pattern's {}, and turn to it."""
        team = self.incident.state.team
        name = next(
            each for each in map(name_pattern.format, chain(ascii_uppercase, count(1))) if each not in team.names
        )
        self.incident.change_team(team.with_another(kind, name))
        self._tabs.setCurrentIndex(team.count)

    def _remove(self) -> None:
        team = self.incident.state.team
        if team.rows:
            self.incident.change_team(team.without(self._resource.index))
        else:
            self.incident.change(drones=team.count - 1)

    def _make_alike(self, is_alike: bool) -> None:
        """Make all resources like the one on show, or give each a row of its own."""
        team = self.incident.state.team
        self.incident.change_team(team.all_like(self._resource.index) if is_alike else team.with_rows())

    def _list_drones(self) -> None:
        team = self.incident.state.team
        titles = list(map(drone_title, team.names)) if team.rows else [tr("All of them")]
        with_areas = list(filter(team.gets_an_area, range(team.count)))
        while self._tabs.count() > len(titles):
            self._tabs.removeTab(self._tabs.count() - 1)
        for index, title in enumerate(titles):
            if index == self._tabs.count():
                self._tabs.addTab("")
            colour = (
                TEAM_COLOURS[with_areas.index(index) % len(TEAM_COLOURS)] if index in with_areas else line_colour(index)
            )
            self._tabs.setTabIcon(index, swatch(colour))
            self._tabs.setTabText(index, as_typed(title))
        self._resource.show_row(self._tabs.currentIndex())

    def _add_shared_settings(self) -> None:
        """Add the settings of the whole team. Only one without an aircraft can be told to return."""
        for key, parameter in FORM_PARAMETERS.items():
            if key not in (*ROW_FIELDS, "drones", MARGIN, "return_to_launch"):
                self.add_field(tr(parameter.title), self.editor(parameter))
        returning = self.editor(FORM_PARAMETERS["return_to_launch"])
        self.add_row(returning)
        self.show_if(returning, lambda: not self.incident.state.team.has_only_aircraft)
