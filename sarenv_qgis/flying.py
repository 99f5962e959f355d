"""One click's work: the mission files of the chosen plan, and the sheets that go with them."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

import geopandas as gpd
from qgis.core import QgsProject
from qgis.PyQt.QtCore import QStandardPaths

from ..core.files.staging import staged
from ..core.flight.dji_models import usual_format
from ..core.flight.export_settings import ExportSettings
from ..core.values.errors import InputError
from ..core.values.feedback import Feedback
from ..core.workflows.exporting import Export, export_missions
from ..processing_provider.resources import tr
from ..processing_provider.runtime.layers import to_frame
from .briefing.sheets import save_sheets
from .briefing.tasking import Tasking
from .entries import Entry, plain_lines
from .search import Search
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
    formats = {usual_format(flight.drone.aircraft) for flight in entry.live.plan.flights}
    if len(formats) > 1:
        raise InputError(tr("The aircraft fly with different apps. Choose a format that all can use."))
    return formats.pop()


def fly(search: Search, then: Callable[[Tasking, Path], None]) -> None:
    """Each time into a new folder, so that the files of two plans are never mixed. `then` gets that."""
    entry, stage = search.chosen()
    state = search.state
    if state.not_on_the_map():
        raise InputError(tr("The map does not show your last changes to the case. Update it first."))
    settings = ExportSettings(
        format=format_for(state, entry), recording=state.recording, lost_link=state.lost_link or None
    )
    if not settings.limits.holds_lost_link:
        settings = replace(settings, lost_link=None)
    names = (f"period-{state.period}" + f"-version-{number}" * (number > 1) for number in count(1))
    folder = next(place for name in names if not (place := missions_folder(state) / name).exists())

    def print_sheets(tasking: Tasking) -> None:
        save_sheets(tasking, search.layer("map"), folder / SHEETS_FILE)
        then(tasking, folder)

    work = partial(_export, Tasking(entry=entry, stage=stage, state=state), settings, folder)
    search.background.compute("stage/fly", work, print_sheets, tr("Writing the mission files"))


def _export(tasking: Tasking, settings: ExportSettings, folder: Path, feedback: Feedback) -> Tasking:
    stage = tasking.stage
    period = tasking.state.period
    export = Export(
        paths=to_frame(plain_lines(tasking.entry.records, stage)),
        settings=settings,
        given={} if stage.no_fly is None else {"no_fly_margin_m": stage.mission.no_fly_margin_m},
        no_fly=None if stage.no_fly is None else gpd.GeoDataFrame(geometry=[stage.no_fly], crs=stage.scenario.crs),
        scenario=stage.scenario,
        prefix=f"period-{period}-" if period > 1 else "",  # the controller still holds the earlier files
    )
    warnings: list[str] = []
    with staged() as staging:
        exported = export_missions(export, folder, staging, feedback.recording(warnings))
    extension = settings.limits.extension
    files: dict[tuple[str, int], list[str]] = {}
    for file in exported.files:
        sortie = (str(file.record["drone"]), int(str(file.record["sortie"])))
        files[sortie] = [*files.get(sortie, []), f"{file.name}{extension}"]
    return replace(tasking, settings=settings, folder=folder, files=files, warnings=tuple(warnings))
