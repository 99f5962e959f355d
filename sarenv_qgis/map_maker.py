"""The incident's map is made from the case, opened from a folder or a layer, and made anew when more is known."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsMapLayer, QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import QObject, QThreadPool, QTimer, pyqtSignal

from ..core import Scenario
from ..core.jobs import live_maps
from ..core.jobs.live_flights import flights_by_period
from ..core.jobs.live_maps import CASE_KEYS, CaseForm
from ..core.jobs.sources import Servers
from ..core.values import sample
from ..core.values.case_record import CaseRecord
from ..core.values.errors import InputError
from ..core.values.feedback import Feedback
from ..core.values.server import WORLDCOVER, Exchange, Server
from ..processing_provider.resources import tr
from ..processing_provider.runtime.network import qgis_transport
from ..processing_provider.runtime.threads import QgisThread
from ..processing_provider.settings import server_settings, tile_server
from .canvas import case_layers, hazard_layers, periods, project_files, project_layers
from .incident import Incident
from .state import PERIOD_KEYS, State

_SETTLE_MS = 600

Make = Callable[[Path, Feedback], Scenario]
"""Such a job writes a scenario into a folder, and returns it."""


class MapMaker(QObject):
    """The map maker brings clues, a direction and a time to the map by itself. Other changes wait for `build`.

    `moved` gives a map of another place, and whether it was opened and not built.
    """

    moved = pyqtSignal(object, bool)

    def __init__(self, incident: Incident) -> None:
        super().__init__(incident)
        self._incident = incident
        self._tried: CaseForm | None = None
        self._network_threads = QThreadPool(self)
        self._network_threads.setExpiryTimeout(0)  # a thread keeps the proxy that QGIS had when it started
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS, timeout=self._update)
        incident.state_changed.connect(self._wait_for_more_changes)
        incident.hazards_joined.connect(self._show_hazards)
        incident.setup_changed.connect(self._learn_what_the_map_shows)

    def open_sample(self) -> None:
        self._make(live_maps.build_sample, partial(self.start_anew, sample.NAME), tr("Building the sample"))

    def open_folder(self, folder: Path) -> None:
        make = partial(live_maps.copy_map, folder)
        self._make(make, partial(self.start_anew, folder.name), tr("Opening the folder"))

    def open_layer(self, layer: QgsMapLayer) -> None:
        """Give the incident a copy of a map, which is saved with the project, and switch the layer off."""
        project_layers.show(layer, False)
        name = periods.incident_of(layer) or layer.name().removeprefix(tr("Probability: {}").format(""))
        self._make(partial(live_maps.copy_map, layer.source()), partial(self.start_anew, name), tr("Opening the map"))

    def build(self) -> None:
        """Give the map all changes in the quickest way. Earlier periods count on it, and the paths stay."""
        incident = self._incident
        if not incident.state.ipp:
            raise InputError(tr("There is no IPP. Type it, or use the button beside it to click it on the map."))
        if incident.map_change().leaves_the_elevation:
            incident.change(elevation="")
        if incident.state.earlier and incident.scenario is None:
            raise InputError(tr("The map with the earlier periods is not open. Wait for it, or open its folder."))
        change, source = incident.map_change(), incident.map_source() or ""
        self._tried = change.wanted
        then = partial(self._go_on_with, incident.state.values(CASE_KEYS))
        if self._can_update():
            self._make(partial(live_maps.update_map, change, source, self._servers()), then, tr("Updating the map"))
            return
        crs = _assigned_crs(change.wanted)
        if live_maps.is_of_a_folder(source) and change.only_adds_elevation:
            make = partial(live_maps.add_elevation, change, source, crs, self._servers())
            self._make(make, then, tr("Adding the elevation"))
            return
        self._make(partial(live_maps.build_map, change, crs, self._servers()), then, tr("Building the map"))
        if change.leaves_own_settings:
            incident.background.said.emit(
                tr("The new map is made from the page Case alone, without the earlier one's model, area or own data."),
                False,
            )

    def add_hazards(self, source: str) -> None:
        """Give the map the hazards of an OpenStreetMap file, or of a download."""
        incident = self._incident
        if (present := incident.map_source()) is None or self.is_under_way():
            raise InputError(tr("The map is not ready. Add the hazards when it is."))
        make = partial(live_maps.add_hazards, present, source, self._servers())
        self._make(make, partial(self._go_on_with, incident.state.built), tr("Adding the hazards"))

    def is_under_way(self) -> bool:
        return self._settle.isActive() or self._incident.background.is_busy("scenario")

    def _can_update(self) -> bool:
        return live_maps.is_of_a_folder(self._incident.map_source() or "") and self._incident.map_change().is_update

    def _wait_for_more_changes(self) -> None:
        if self._can_update() and self._incident.state.case != self._tried:
            self._settle.start()

    def _update(self) -> None:
        if self._can_update():
            self._incident.background.do_now(self.build)

    def _servers(self) -> Servers:
        """Return the servers of the plugin's options, which are reached through QGIS's proxy."""
        return Servers(
            overpass=Server.configured(*server_settings()),
            transport=partial(_through_qgis, self._network_threads),
            elevation=tile_server(refresh=False),
            canopy=tile_server(refresh=False, service=WORLDCOVER),
        )

    def _make(self, make: Make, then: Callable[[Path, Scenario], None], title: str) -> None:
        """Make a scenario in a new folder, in the background, and give both to `then`."""
        folder = project_files.scratch_folder()
        self._incident.restarted.emit()
        self._incident.background.compute("scenario", partial(make, folder), partial(then, folder), title)

    def start_anew(self, name: str, folder: Path, scenario: Scenario) -> None:
        """Let another incident take the place of the present one, whose maps and paths stay in the project."""
        incident = self._incident
        self._set_the_incident_aside()
        nothing = State().values(PERIOD_KEYS)
        earlier = [nothing] * len(scenario.origin.searches)
        for number, (source, flights) in flights_by_period(scenario).items():
            layer = periods.add_flown(flights, source, number, incident.state.team.names)
            earlier[number - 1] = nothing | {"logs": [layer.id()]}
        raster = periods.add_map(folder, len(earlier) + 1)
        periods.show(len(earlier) + 1)
        shown = _values_of(scenario)
        self._add_case_layers(raster, folder, scenario)
        first = nothing if incident.state.map else nothing | {"start": incident.state.start}
        record = scenario.record
        own = CaseRecord(closing=record.closing).to_json()
        case = {"name": record.incident or name, "description": record.description, "written": own, "failed": []}
        case["caltopo_file"] = ""
        incident.change_map(raster, scenario, **first, **shown, **case, built=shown, earlier=earlier, drone=1)
        self.moved.emit(scenario, True)

    def _set_the_incident_aside(self) -> None:
        incident = self._incident
        incident.change(unsearched=False, selected="")
        for layer in project_layers.with_ids([incident.state.map, *incident.state.attempts]):
            if role := project_layers.role_of(layer):
                project_layers.move(layer, periods.group_for(role, incident.state.period))
        periods.set_aside(incident.state.name or incident.state.built.get("ipp", ""))
        project_layers.remove_layers(project_layers.of_map(incident.state.map, *case_layers.ROLES))

    def _go_on_with(self, shown: dict[str, Any], folder: Path, scenario: Scenario) -> None:
        """Put a new map of the same incident in the place of the old one. It was made from the values `shown`."""
        incident = self._incident
        old = incident.layer("map")
        has_moved = old is None or shown["ipp"] != incident.state.built.get("ipp")
        raster = periods.add_map(folder, incident.state.period)
        case_layers.hand_over(incident.state.map, raster.id())
        self._add_case_layers(raster, folder, scenario)
        incident.change_map(raster, scenario, built=shown)
        if old is not None and project_layers.role_of(old):
            project_layers.remove_layers([old])
        elif old is not None:
            project_layers.show(old, False)
        if has_moved:
            self.moved.emit(scenario, False)

    def _add_case_layers(self, raster: QgsMapLayer, folder: Path, scenario: Scenario) -> None:
        """Put the case over the map, and the base map under it."""
        incident = self._incident
        case_layers.put_case_layers(raster.id(), folder, scenario)

        def add(layers: dict[str, tuple[str, str]]) -> None:
            if incident.state.map:
                case_layers.put_base_map(incident.state.map, layers)

        incident.background.compute("base map", partial(live_maps.draw_base_map, scenario, folder), add)

    def _show_hazards(self, scenario: Scenario) -> None:
        hazard_layers.show_hazards(self._incident.state.map, scenario)

    def _learn_what_the_map_shows(self) -> None:
        """Fill in what format version 1 did not save. A typed IPP that is not the map's stays, as a change to build."""
        state = self._incident.state
        scenario = self._incident.scenario
        if scenario is None or state.built:
            return
        shown = _values_of(scenario) | {"osm_file": state.osm_file}
        if not state.ipp:
            self._incident.change(**shown)
        elif live_maps.is_ipp_of(state.ipp, scenario):
            shown["ipp"] = state.ipp
        self._incident.change(built=shown)


def raster_layer_of(source: str | None) -> QgsRasterLayer | None:
    """Return the project's raster layer with this source, if it has one."""
    layers = QgsProject.instance().mapLayers().values()
    return next((each for each in layers if isinstance(each, QgsRasterLayer) and each.source() == source), None)


def _assigned_crs(case: CaseForm) -> str | None:
    """Return the CRS that the project gives to an elevation whose file names none. Any other such CRS is refused."""
    assigned = None
    for key in ("elevation", "canopy"):
        layer = raster_layer_of(getattr(case, key))
        if layer is None or not layer.crs().isValid() or layer.crs() == layer.dataProvider().crs():
            continue
        if key != "elevation" or layer.dataProvider().crs().isValid():
            text = tr(
                "The coordinate system of “{}” is set in the project only, and the file says otherwise. Store it in "
                "the file with Raster, Projections, Assign projection."
            )
            raise InputError(text.format(layer.name()))
        assigned = layer.crs().toWkt()
    return assigned


def _values_of(scenario: Scenario) -> dict[str, Any]:
    """Return the state's values of the case that a map shows."""
    form = CaseForm.of(scenario)
    return {key: getattr(form, key) for key in CASE_KEYS}


def _through_qgis(threads: QThreadPool, exchange: Exchange) -> int:
    """Carry out a request to Overpass, and return its status. QGIS's network manager needs one of Qt's threads."""
    thread = QgisThread()
    status: Future[int] = Future()

    def serve() -> None:
        try:
            status.set_result(thread.serve(partial(qgis_transport, thread, exchange)))
        except BaseException as error:  # noqa: BLE001 - raised again in the job, which is waiting for it
            status.set_exception(error)

    threads.start(serve)
    return status.result()
