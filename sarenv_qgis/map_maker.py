"""Making the search's map: from the case, from a folder or a layer, and anew when more is known."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsMapLayer, QgsProject
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ..core import Operation, Scenario
from ..core.files.folders.layout import MAP_FILE
from ..core.files.rasters.sources import NONE
from ..core.geo.positions import parse_position
from ..core.geo.projection import distance_between_m
from ..core.jobs.scenarios import load_scenario
from ..core.values import sample
from ..core.values.errors import InputError, SearchError
from ..core.values.feedback import SILENT, Feedback
from ..core.values.parameters import maps
from ..processing_provider.resources import tr
from . import case
from .canvas import case_layers, periods, project_files, project_layers
from .canvas.case_layers import add_base_map, draw_base_map
from .canvas.periods import add_flown, add_map
from .incident import Incident
from .state import CASE_KEYS, ELEVATION_KEYS, PERIOD_KEYS, State

_SETTLE_MS = 600

Then = Callable[[Path, Scenario], None]


class MapMaker(QObject):
    """News of the person reach the map by themselves. Other changes wait for `build`.

    `moved` gives a map of another place, and whether it was opened and not built.
    """

    moved = pyqtSignal(object, bool)

    def __init__(self, incident: Incident) -> None:
        super().__init__(incident)
        self._incident = incident
        self._tried: dict[str, Any] = {}
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS, timeout=self._follow_news)
        incident.state_changed.connect(self._wait_for_more_news)
        incident.setup_changed.connect(self._learn_what_the_map_shows)

    def open_sample(self) -> None:
        data = {"OSM_FILE": str(sample.OSM_FILE), "ELEVATION": [str(sample.ELEVATION_FILE)]}
        parameters = {"IPP_TEXT": str(sample.IPP), "CLIMATE": sample.CLIMATE, **data}
        self._run("buildscenario", parameters, partial(self._start_anew, sample.NAME), tr("Building the sample"))

    def open_folder(self, folder: Path) -> None:
        then = partial(self._start_anew, folder.name)
        self._run("importscenario", {"INPUT": str(folder)}, then, tr("Opening the folder"))

    def open_layer(self, layer: QgsMapLayer) -> None:
        """The search gets a copy, which is saved with the project. The layer is switched off."""
        project_layers.show(layer, False)
        file = Path(layer.source())
        name = periods.search_of(layer) or layer.name().removeprefix(tr("Probability: {}").format(""))
        source = str(file.parent) if file.name == MAP_FILE else layer.source()
        self._run("importscenario", {"INPUT": source}, partial(self._start_anew, name), tr("Opening the map"))

    def build(self) -> None:
        """In the quickest way that gives the map all changes. Earlier periods count on it, and the paths stay."""
        incident = self._incident
        if incident.state.ipp and case.has_left_the_elevation(incident.state, incident.scenario):
            incident.change(elevation="")
        state = incident.state
        source = incident.map_source()
        if not state.ipp:
            raise InputError(tr("There is no IPP. Type it, or use the button beside it to click it on the map."))
        if state.earlier and incident.scenario is None:
            raise InputError(tr("The map with the earlier periods is not open. Wait for it, or open its folder."))
        self._tried = state.values(CASE_KEYS)
        then = partial(self._go_on_with, self._tried)
        if self._can_update():
            parameters = {"MAP": source, **case.news_arguments(state)}
            self._run("updateprobability", parameters, then, tr("Updating the map"), map_key="OUTPUT")
        elif self._can_add_elevation():
            parameters = {"INPUT": source, **case.elevation_arguments(state, incident.scenario)}
            self._run("importscenario", parameters, then, tr("Adding the elevation"))
        else:
            parameters = case.build_arguments(state, incident.scenario, source)
            self._run("buildscenario", parameters, then, tr("Building the map"))
            self._warn_of_what_is_left_behind()

    def is_under_way(self) -> bool:
        return self._settle.isActive() or self._incident.background.is_busy_with("scenario")

    def _has_folder(self) -> bool:
        """A map that version 1 saved is a file by itself. What was made from that would have no features."""
        return Path(self._incident.map_source() or "").name == MAP_FILE

    def _can_update(self) -> bool:
        return self._has_folder() and case.is_only_news(self._incident.state)

    def _can_add_elevation(self) -> bool:
        """The reach on foot and a terrain class that is not given depend on the elevation, and so need a new map."""
        state = self._incident.state
        if state.elevation in ("", NONE) or (state.terrain is None and state.depends_on("terrain")):
            return False
        changed = state.not_on_the_map()
        is_only_change = bool(changed) and changed <= set(ELEVATION_KEYS)
        return self._has_folder() and is_only_change and state.hours_missing is None

    def _wait_for_more_news(self) -> None:
        if self._can_update() and self._incident.state.values(CASE_KEYS) != self._tried:
            self._settle.start()

    def _follow_news(self) -> None:
        if self._can_update():
            self._incident.background.attempt(self.build)

    def _warn_of_what_is_left_behind(self) -> None:
        scenario = self._incident.scenario
        if scenario is None:
            return
        files = scenario.data_files
        has_own_data = files is not None and (files.has_own_layers or files.multiplier is not None)
        if has_own_data or scenario.boundary is not None or scenario.origin.model != maps.MODEL.default:
            self._incident.background.said.emit(
                tr("The new map is made from the page Case alone, without the earlier one's model, area or own data."),
                False,
            )

    def _run(self, algorithm: str, parameters: dict[str, Any], then: Then, title: str, map_key: str = "MAP") -> None:
        """`then` gets the scenario folder that the algorithm has written, and its scenario."""
        background = self._incident.background
        folder = project_files.scratch_folder()
        outputs = {map_key: str(project_files.scratch_folder() / "map.tif"), "FOLDER": str(folder)}

        def read(_: object) -> None:
            background.compute("scenario", partial(_read, folder), partial(then, folder), title)

        self._incident.restarted.emit()
        background.run("scenario", algorithm, parameters | outputs, read, title)

    def _start_anew(self, name: str, folder: Path, scenario: Scenario) -> None:
        """Another search takes the place of the present one, whose maps and paths stay in the project."""
        incident = self._incident
        self._set_the_search_aside()
        operation = Operation.of(scenario, SILENT)
        nothing = State().values(PERIOD_KEYS)
        earlier = [nothing] * len(operation.first.origin.searches)
        for period in operation.periods:
            earlier.append(nothing | {"logs": [add_flown(period.plan, period.source, period.number).id()]})
        raster = add_map(folder, len(earlier) + 1)
        periods.show(len(earlier) + 1)
        shown = case.case_of(scenario)
        self._dress(raster, folder, scenario)
        incident.change(**nothing | {"map": raster.id()}, **shown, built=shown, name=name, earlier=earlier, drone=1)
        self.moved.emit(scenario, True)

    def _set_the_search_aside(self) -> None:
        incident = self._incident
        incident.change(unsearched=False, selected="")
        for key in [incident.state.map, *incident.state.attempts]:
            if (layer := QgsProject.instance().mapLayer(key)) is not None and project_layers.role_of(layer):
                project_layers.move(layer, periods.group_for(project_layers.role_of(layer), incident.state.period))
        periods.set_aside(incident.state.name or incident.state.built.get("ipp", ""))
        project_layers.remove_layers(project_layers.of_map(incident.state.map, *case_layers.ROLES))

    def _go_on_with(self, shown: dict[str, Any], folder: Path, scenario: Scenario) -> None:
        incident = self._incident
        old = incident.layer("map")
        has_moved = old is None or shown["ipp"] != incident.state.built.get("ipp")
        raster = add_map(folder, incident.state.period)
        case_layers.hand_over(incident.state.map, raster.id())
        self._dress(raster, folder, scenario)
        incident.change(map=raster.id(), built=shown)
        if old is not None and project_layers.role_of(old):
            project_layers.remove_layers([old])
        elif old is not None:
            project_layers.show(old, False)
        if has_moved:
            self.moved.emit(scenario, False)

    def _dress(self, raster: QgsMapLayer, folder: Path, scenario: Scenario) -> None:
        """Put the case over the map, and the base map under it."""
        incident = self._incident
        case_layers.put_case_layers(raster.id(), folder, scenario)

        def add(filled: list[str]) -> None:
            if incident.state.map:
                add_base_map(incident.state.map, folder, filled)

        incident.background.compute("base map", partial(draw_base_map, folder), add)

    def _learn_what_the_map_shows(self) -> None:
        """Version 1 did not save that. An IPP that was typed, and is not the map's, stays as a change to be built."""
        state = self._incident.state
        scenario = self._incident.scenario
        if scenario is None or state.built:
            return
        shown = case.case_of(scenario) | {"osm_file": state.osm_file}
        if not state.ipp:
            self._incident.change(**shown)
        elif _is_ipp_of(state.ipp, scenario):
            shown["ipp"] = state.ipp
        self._incident.change(built=shown)


def _read(folder: Path, _feedback: Feedback) -> Scenario:
    return load_scenario(folder, feedback=SILENT)


def _is_ipp_of(text: str, scenario: Scenario) -> bool:
    try:
        return distance_between_m(parse_position(text, SILENT), scenario.ipp) < 1
    except SearchError:
        return False
