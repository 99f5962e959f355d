"""One click's work: the mission files of the chosen plan, and the sheets that go with them."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain, count
from pathlib import Path

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QStandardPaths

from ..core.export.dji_models import lacks_payload, preset_name, usual_format
from ..core.export.settings import ExportSettings
from ..core.files.staging import staged
from ..core.jobs.exporting import Export, export_missions
from ..core.values.errors import InputError
from ..core.values.feedback import Feedback
from ..processing_provider.resources import tr
from ..processing_provider.runtime.layers import to_frame
from .briefing.sheets import save_sheets
from .briefing.tasking import Tasking
from .entries import Entry, plain_lines
from .incident import Incident
from .state import State

SHEETS_FILE = "tasking.pdf"


def missions_folder(state: State) -> Path:
    """The user's choice, or else one for the incident: beside the project or, until that is saved, in Documents."""
    if state.missions_folder:
        return Path(state.missions_folder).expanduser()
    parent = QgsProject.instance().absolutePath()
    parent = parent or QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return Path(parent) / "-".join(["missions", *re.findall(r"[^\W_]+", state.name)])[:60]


def format_for(state: State, entry: Entry) -> str:
    """The one that is chosen, or else that of the aircraft's own app."""
    if state.format:
        return state.format
    formats = {usual_format(flight.resource.aircraft) for flight in entry.live.plan.flights}
    if len(formats) > 1:
        raise InputError(tr("The aircraft fly with different apps. Choose a format that all can use."))
    return formats.pop()


def asks_for_model(state: State, entry: Entry) -> bool:
    """Return whether the files must name DJI's model of an aircraft that is the team's own."""
    drones = entry.live.plan.drones
    return state.format == "wpml" and any(drone.aircraft and not preset_name(drone.aircraft) for drone in drones)


def asks_for_payload(state: State, entry: Entry) -> bool:
    """Return whether the files must name a payload that the plan's camera does not tell."""
    own_model = state.dji_model if asks_for_model(state, entry) else None
    drones = entry.live.plan.drones
    return state.format in ("", "wpml") and any(lacks_payload(each.aircraft, own_model, each.frame) for each in drones)


def out_of_date(entry: Entry) -> str:
    """Return why a tasked plan cannot be handed out again, and what to do."""
    return tr(
        "“{}” is out of date: the map, the team, the launch point or the zones have changed since it was planned. "
        "Choose a planner's new plan."
    ).format(entry.name)


def tasking_of(incident: Incident) -> Tasking:
    """Return the chosen plan, unless it is out of date."""
    entry, setup = incident.chosen()
    if entry.is_out_of_date:
        raise InputError(out_of_date(entry))
    return Tasking(entry=entry, setup=setup, state=incident.state)


def fly(incident: Incident, then: Callable[[Tasking, Path], None]) -> None:
    """Each time into a new folder and under new names, so that two plans are never mixed. `then` gets the folder."""
    tasking = tasking_of(incident)
    state = incident.state
    if state.not_on_the_map():
        raise InputError(tr("The map does not show your last changes to the case. Update it first."))
    settings = _settings(state, tasking.entry, tasking.setup.scenario.landscape.terrain is not None)
    version = _new_version(state)
    folder = missions_folder(state) / version
    # A controller shows no folders, and still holds the earlier files.
    prefix = "" if version == "period-1" else f"{version}-"

    def print_sheets(written: Tasking) -> None:
        incident.change(versions=[*incident.state.versions, version])
        save_sheets(written, incident.layer("map"), folder / SHEETS_FILE)
        then(written, folder)

    work = partial(_export, tasking, settings, folder, prefix)
    incident.background.compute("setup/fly", work, print_sheets, tr("Writing the mission files"))


def _settings(state: State, entry: Entry, has_elevation: bool) -> ExportSettings:
    """Return the choices of the page Fly, as far as it shows them for this plan."""
    settings = ExportSettings(
        format=format_for(state, entry),
        recording=state.recording,
        level_ground=state.level_ground,
        launch_height_m=state.launch_height_m if has_elevation else None,
        dji_model=state.dji_model or None if asks_for_model(state, entry) else None,
        payload=state.payload or None if asks_for_payload(state, entry) else None,
    )
    return replace(settings, lost_link=state.lost_link or None) if settings.limits.holds_lost_link else settings


def _new_version(state: State) -> str:
    """Return a name that no earlier files of this search had, in this folder or any other."""
    names = (f"period-{state.period}-version-{number}" for number in count(2))
    names_in_order = chain([f"period-{state.period}"], names)
    return next(
        name for name in names_in_order if name not in state.versions and not (missions_folder(state) / name).exists()
    )


def _export(tasking: Tasking, settings: ExportSettings, folder: Path, prefix: str, feedback: Feedback) -> Tasking:
    setup = tasking.setup
    export = Export(
        paths=to_frame(plain_lines(tasking.entry.records, setup)),
        settings=settings,
        given={},
        scenario=setup.scenario,
        prefix=prefix,
    )
    warnings: list[str] = []
    with staged() as staging:
        exported = export_missions(export, folder, staging, feedback.recording(warnings))
    return replace(tasking, settings=settings, folder=folder, exported=exported, warnings=tuple(warnings))
