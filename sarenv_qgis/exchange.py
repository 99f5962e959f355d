"""A case is handed over as one file and taken over from one, and goes to CalTopo and back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from html import escape
from pathlib import Path
from typing import Any
from uuid import uuid4

import geopandas as gpd
from qgis.core import Qgis, QgsApplication, QgsMapLayer
from qgis.utils import iface

from ..core import Scenario
from ..core.jobs import live_case, live_team
from ..core.jobs.caltopo import export_caltopo
from ..core.jobs.handover import pack_case
from ..core.jobs.live_case import CalTopoNews, Received
from ..core.jobs.live_maps import OF_THE_MAP
from ..core.jobs.sorties import list_sorties
from ..core.reports import styles
from ..core.values.errors import InputError
from ..core.values.feedback import SILENT, Feedback
from ..core.values.product import NAME
from ..core.values.sortie_states import PLANNED
from ..core.values.vocabulary import NOTE, RESULT
from ..processing_provider.parameters.layer_files import zone_frames, zone_source
from ..processing_provider.resources import tr
from ..processing_provider.runtime.layers import from_frame, to_frame
from .canvas import assignment_layers, path_layers, periods, project_files, project_layers
from .canvas.areas import add_as_layers, records_by_type
from .incident import Incident, records_of
from .map_maker import MapMaker
from .results import BATTERIES, Results
from .sorties import Sorties
from .state import FLY_PAGE, FORMAT_VERSION, PLAN_PAGE, State, team_changes

_KEY_OF_GROUP = {
    "paths": "attempts",
    "assignments": "assignments",
    "logs": "logs",
    "no_fly": "zones",
    "hazards": "hazards",
    "segments": "segments",
}
"""Each group of a handover file has the layers that one field of the state names."""
_SINGLE = ("assignments", "segments")
_DRAWN: dict[str, tuple[str, Callable[[], str]]] = {
    "zones": ("Polygon", styles.no_fly),
    "outlines": ("Polygon", styles.outlines),
    "wires": ("LineString", partial(styles.own_hazards, True)),
    "masts": ("Point", partial(styles.own_hazards, False)),
}
"""The layers of these roles were drawn in the dock, and can be drawn in again. Each has its type and its style."""


class Exchange:
    def __init__(self, incident: Incident, map_maker: MapMaker, sorties: Sorties, results: Results) -> None:
        self._incident = incident
        self._map_maker = map_maker
        self._sorties = sorties
        self._results = results

    def hand_over(self, file: Path) -> None:
        """Write the map, the team, all layers in use and the dock's settings as one file."""
        incident = self._incident
        self._scenario()
        incident.log(NOTE, tr("The case is handed over."))
        scenario, state = self._scenario(), incident.state
        groups: dict[str, list[tuple[str, gpd.GeoDataFrame]]] = {}
        about: dict[str, list[dict[str, str]]] = {}
        for group, key in _KEY_OF_GROUP.items():
            keys = [getattr(state, key)] if key in _SINGLE else getattr(state, key)
            parts = [
                (layer, frame)
                for layer in project_layers.with_ids(keys)
                for frame in _frames(layer, group)
                if len(frame)
            ]
            groups[group] = [(layer.customProperty(periods.SOURCE) or layer.name(), frame) for layer, frame in parts]
            about[group] = [_about(layer) for layer, _ in parts]
        filed = [each | {"folder": ""} for each in state.filed]  # the files stay on this computer
        settings = {
            "format_version": FORMAT_VERSION,
            "state": asdict(replace(state, earlier=[], written={}, filed=filed)),
            "layers": about,
        }
        team_file = project_files.scratch_folder() / "team.csv"

        def work(feedback: Feedback) -> None:
            live_team.save_team(state.team, team_file, SILENT)
            layers: dict[str, Any] = groups
            pack_case(scenario, file, team=team_file, settings=settings, feedback=feedback, **layers)

        incident.background.compute("handover", work, lambda _: _tell_written(file), tr("Packing the case"))

    def take_over(self, file: Path) -> None:
        """Let the case of a handover file take the place of the present one."""
        lasting = Path(QgsApplication.qgisSettingsDirPath()) / "qsarenv" / "received" / uuid4().hex[:12]
        folder = project_files.scratch_folder()
        self._incident.restarted.emit()
        work, then = partial(live_case.receive_case, file, lasting, folder), partial(self._enter, file.stem, folder)
        self._incident.background.compute("scenario", work, then, tr("Opening the case"))

    def write_caltopo(self, file: Path) -> None:
        scenario, scored = self._scenario(), self._sorties.plan()
        self._sorties.entries(scored)  # which refuses while the teams get their areas
        plan, assignments = scored.plan if scored.score else None, self._sorties.assignments()
        theirs = Path(self._incident.state.caltopo_file)
        onto = theirs if theirs.is_file() else None

        def work(feedback: Feedback) -> Path:
            return export_caltopo(scenario, file, plan, assignments, onto=onto, feedback=feedback)

        self._incident.background.compute("handover", work, _tell_written, tr("Writing for CalTopo"))

    def read_caltopo(self, file: Path) -> None:
        """Take the tracks, the clues and the completed assignments of CalTopo's export."""
        incident = self._incident
        assignments, importer = self._sorties.assignments(), self._results.importer(None)

        def take(news: CalTopoNews) -> None:
            incident.log(RESULT, f"“{file.name}”, from CalTopo. {news.summary}")
            if news.assignments is not None:
                self._sorties.replace_assignments(news.assignments)
            self._results.add_imports(news.imports)
            incident.change(caltopo_file=str(file))
            known = {each["place"] for each in incident.state.hypotheses}
            incident.change(
                hypotheses=[*incident.state.hypotheses, *(each for each in news.clues if each["place"] not in known)]
            )

        work = partial(live_case.news_from_caltopo, file, importer, assignments)
        incident.background.compute(f"logs/add {file}/", work, take, tr("Reading CalTopo's export"))

    def _scenario(self) -> Scenario:
        incident = self._incident
        if incident.scenario is None or incident.state.is_map_outdated or self._map_maker.is_under_way():
            raise InputError(tr("The map does not show your last changes yet. Wait for it, or update it."))
        return incident.scenario.with_record(incident.record())

    def _enter(self, name: str, folder: Path, received: Received) -> None:
        incident, settings = self._incident, received.handover.settings
        self._map_maker.start_anew(name, folder, received.scenario)
        here = incident.state
        if "state" in settings:
            here = replace(here, **team_changes(State.of(settings["state"]).team))  # for the layers' colours
        new_keys: dict[str, str] = {}
        layers: dict[str, Any] = {}
        for group, key in _KEY_OF_GROUP.items():
            named = received.layers.get(group, {})
            abouts = settings.get("layers", {}).get(group) or [{}] * len(named)
            keys = []
            for (title, parts), about in zip(named.items(), abouts, strict=False):
                keys += _add_layers(group, title, parts, about, here)
                new_keys[about.get("id", "")] = keys[-1] if keys else ""
            layers[key] = next(iter(keys), "") if key in _SINGLE else keys
        state = (
            _as_packed(settings["state"], here, new_keys) if "state" in settings else self._as_given(received, layers)
        )
        state = replace(state, **layers)
        incident.replace_state(replace(state, page=FLY_PAGE if state.in_force else PLAN_PAGE))
        if received.log_files:
            names = ", ".join(each.name for each in received.log_files)
            text = tr("The file has logs that do not count yet: {}. Add them on the page Results, from {}.")
            incident.background.said.emit(text.format(names, received.log_files[0].parent), False)

    def _as_given(self, received: Received, layers: dict[str, Any]) -> State:
        """Return the state for a case that no dock has packed. A plan with a tasked sortie comes into force."""
        state = replace(self._incident.state, selected=next(iter(layers["attempts"]), ""))
        if (table := received.handover.team) is not None:
            team = live_team.open_team(table, table.parent, state.team, self._incident.background.feedback())
            state = replace(state, **team_changes(team))
        for layer in project_layers.with_ids(layers["attempts"]):
            entries = list_sorties(to_frame(records_of(layer)), feedback=SILENT).entries
            if any(each.state != PLANNED for each in entries):
                state = replace(state, selected=layer.id(), tasked={layer.id(): ""})
        return state


def _frames(layer: QgsMapLayer, group: str) -> list[gpd.GeoDataFrame]:
    return zone_frames([zone_source(layer)], SILENT) if group == "no_fly" else [to_frame(records_of(layer))]


def _about(layer: QgsMapLayer) -> dict[str, str]:
    """Return what a layer is to the dock, which its cells do not tell."""
    return {"id": layer.id(), "role": project_layers.role_of(layer), "batteries": layer.customProperty(BATTERIES, "")}


def _add_layers(
    group: str, name: str, parts: list[tuple[gpd.GeoDataFrame, int]], about: dict[str, str], state: State
) -> list[str]:
    """Add what a handover file holds under one name, and return the layers' ids."""
    if not parts:
        return []
    frame, role = parts[0][0], about.get("role", "")
    if group == "paths":
        kind = "LineString" if set(frame.geom_type) == {"LineString"} else "MultiLineString"
        layer = path_layers.add_paths(name, from_frame(frame, kind), state.team.names, state.period)
    elif group == "assignments":
        layer = assignment_layers.add_assignments(frame, state.period)
    elif group == "logs":
        layer = periods.add_flown(frame, name, state.period, state.team.names)
        layer.setCustomProperty(BATTERIES, about.get("batteries", ""))
    elif role in _DRAWN:
        kind, style = _DRAWN[role]
        for old in project_layers.with_role(role):
            project_layers.release(old)
        layer = project_layers.add(project_files.vector_file(from_frame(frame, kind)), name, role, style())
    else:
        return add_as_layers(name, records_by_type(parts))
    return [layer.id()]


def _as_packed(stored: dict[str, Any], here: State, new_keys: dict[str, str]) -> State:
    """Return the state that a dock has packed, with the map, the record and the layers' ids that it has here."""
    state = State.of(stored)
    has_lost_elevation = here.elevation == OF_THE_MAP and not state.elevation
    elevation: dict[str, Any] = {"elevation": OF_THE_MAP} if has_lost_elevation else {}
    return replace(
        state,
        **here.values(("map", "earlier", "written")),
        **elevation,
        built=state.built | elevation,
        paths=new_keys.get(state.paths, "") if state.paths else "",
        selected=new_keys.get(state.selected, "") if state.selected else "",
        tasked={new_keys[key]: value for key, value in state.tasked.items() if key in new_keys},
    )


def _tell_written(file: Path) -> None:
    iface.messageBar().pushMessage(NAME, tr("“{}” is written.").format(escape(str(file))), Qgis.MessageLevel.Success)
