"""An algorithm's dialog opens with the dock's values. Only here does the dock use Processing."""

from __future__ import annotations

import csv
from typing import Any

from qgis.core import QgsApplication, QgsProcessingAlgorithm

from ..core.jobs.coverage import together
from ..core.jobs.live_maps import RASTER_WORDS, CaseForm
from ..core.jobs.live_tasking import format_of_team
from ..core.jobs.live_team import MARGIN, save_team
from ..core.values.errors import InputError
from ..core.values.feedback import SILENT
from ..core.values.parameters import fleet, maps
from ..processing_provider.extras import optional_extra
from ..processing_provider.parameters.per_drone import FILE_KEYS
from ..processing_provider.resources import tr
from ..processing_provider.runtime.dialogs import keep_dialogs
from ..processing_provider.runtime.layers import crs_text, to_frame
from .canvas import periods, project_files, project_layers
from .incident import Incident, records_of
from .map_maker import raster_layer_of
from .state import CASE_PAGE, FLY_PAGE, PLAN_PAGE, RESULTS_PAGE, TEAM_PAGE, State

_PLANNING = ("planpaths", "scorepaths", "compareplanners")
_OF_PAGE = {
    CASE_PAGE: ("buildscenario", "samplepersons", "exportscenario"),
    TEAM_PAGE: ("launchsites", "sizefleet", *_PLANNING),
    PLAN_PAGE: (*_PLANNING, "assignteams"),
    FLY_PAGE: ("exportmission", "taskingsheets"),
    RESULTS_PAGE: ("importflights", "coveragemap", "ranksegments", "updateprobability"),
}
_PLACE_COLUMNS = ("wkt", "weight", "name", "subject", "direction_deg", "direction_confidence", "radius_m")


def algorithms_of(page: int) -> list[QgsProcessingAlgorithm]:
    """Return the algorithms that go with one of the dock's pages."""
    return [QgsApplication.processingRegistry().algorithmById(f"sarenv:{name}") for name in _OF_PAGE[page]]


def open_dialog(incident: Incident, algorithm_id: str) -> None:
    """Show an algorithm's dialog with those of the dock's values that it takes."""
    algorithm = QgsApplication.processingRegistry().algorithmById(algorithm_id)
    name = algorithm.name()
    values = _case_arguments(incident) if name == "buildscenario" else _arguments(incident, name)
    known = {key: value for key, value in values.items() if algorithm.parameterDefinition(key) is not None}
    with optional_extra(tr("Opening an algorithm's dialog")):
        from processing import createAlgorithmDialog

        dialog = createAlgorithmDialog(algorithm_id, known)
        keep_dialogs()
        dialog.show()
        dialog.window().show()  # from QGIS 4.2 on, it is no window itself
        return
    advice = tr("The dialog cannot be opened from here. Switch on the plugin Processing, and open {} in its toolbox.")
    raise InputError(advice.format(algorithm.displayName()))


def _arguments(incident: Incident, name: str) -> dict[str, Any]:
    """Return the values for an algorithm that takes a map.

    Paths record their own settings, so a step that takes them gets only the day and a team table. Logs get no team,
    since it would overrule what they record.
    """
    state = incident.state
    values: dict[str, Any] = {
        "MAP": state.map or None,
        "NO_FLY": next(iter(state.zones), None),
        "NO_FLY_LAYERS": state.zones[1:],
        "NO_FLY_MARGIN_M": state.no_fly_margin_m,
        "HAZARDS": state.hazards or None,
        "SEGMENTS": state.segments or None,
        "ASSIGNMENTS": state.assignments or None,
        "WIND": state.day.wind_text(state.team),
        "TIME_ZONE": state.time_zone or None,
    }
    if name not in _OF_PAGE[RESULTS_PAGE]:
        values["START"] = state.day.text_of("start") or "now"
    if features := project_layers.of_map(state.map, "features"):
        values["FEATURES"] = features[0].id()
    if name in ("planpaths", "compareplanners", "launchsites"):
        values |= mission_arguments(state)
    elif name == "sizefleet":
        # Its numbers are the most to try, so that teams larger than the dock's are tried too.
        values |= mission_arguments(state)
        values["DRONES"] = max(state.team.count, fleet.DRONES.default)
        values["SORTIES"] = max(values.get("SORTIES") or 0, fleet.SORTIES.default)
    elif name in _OF_PAGE[RESULTS_PAGE]:
        values["PATHS"] = _layer_of_logs(incident)
    elif name in ("scorepaths", "assignteams", *_OF_PAGE[FLY_PAGE]):
        shown = [layer.id() for layer in project_layers.with_role("plan")]
        values["PATHS"] = state.selected if state.selected in state.attempts else next(iter(shown), None)
        values |= {"TEAM": mission_arguments(state).get("TEAM"), "HOURS": state.hours}
        if state.selected == state.in_force and name != "assignteams":
            values |= {"START": None, "WIND": None}  # its pilots have the ones that it records
    if name == "taskingsheets":
        values |= {
            "TITLE": state.name or None,
            "DESCRIPTION": state.description or None,
            "NO_OTHER_HAZARDS": state.no_other_hazards,
        }
    if name == "exportmission":
        values |= {
            "FORMAT": state.format or format_of_team(state.team),
            "RECORDING": state.recording,
            "LOST_LINK": state.export.action_on_lost_link(state.team),
            "LEVEL_GROUND": state.level_ground,
            "NO_OTHER_HAZARDS": state.no_other_hazards,
            "LAUNCH_HEIGHT_M": state.launch_height_m,
        }
    return values


def _case_arguments(incident: Incident) -> dict[str, Any]:
    """Return the values for Build scenario. The open map gives its searches and, at the same IPP, its data."""
    change = incident.map_change()
    case = change.wanted
    elevation, unit = change.elevation()
    values: dict[str, Any] = {"IPP_TEXT": case.ipp, "OSM_FILE": change.osm_file, "ELEVATION_UNIT": unit}
    values |= {key.upper(): getattr(case, key) for key in ("subject", "terrain", "climate", "size", "hours_missing")}
    if case.last_seen:
        day = incident.state.day
        times = {"LAST_SEEN": day.text_of("last_seen"), "START": day.text_of("start"), "TIME_ZONE": day.time_zone}
        values |= {key: text or None for key, text in times.items()} | {"HOURS_MISSING": None}
    values |= {"INCIDENT": incident.state.name or None, "DESCRIPTION": incident.state.description or None}
    values["HAZARDS"] = incident.state.hazards or None
    if case.direction_deg is not None:
        values |= {"DIRECTION_DEG": case.direction_deg, "DIRECTION_CONFIDENCE": case.direction_confidence}
    if incident.scenario is not None and incident.scenario.origin.searches:
        values["SEARCHED"] = incident.map_source()
    return values | _tables_of_places(case) | _raster("ELEVATION", elevation) | _raster("CANOPY", case.canopy)


def _raster(key: str, source: str | None) -> dict[str, Any]:
    """Return the parameter for an elevation or a canopy. A layer of the project may have another CRS than its file."""
    if not source:
        return {}
    if source in RASTER_WORDS:
        return {f"DOWNLOAD_{key}": dict(zip(RASTER_WORDS, (maps.YES, maps.NO), strict=True))[source]}
    layer = raster_layer_of(source)
    return {key: [source if layer is None else layer.id()]}


def _tables_of_places(case: CaseForm) -> dict[str, str]:
    """Return the clues and the hypotheses as two files, since a dialog takes neither values nor mixed shapes."""
    tables = {}
    for key, is_clue in (("CLUES", True), ("HYPOTHESES", False)):
        if rows := [{**each, "wkt": each["place"]} for each in case.hypotheses if each["is_clue"] == is_clue]:
            file = project_files.scratch_folder() / f"{key.lower()}.csv"
            with file.open("w", encoding="utf-8", newline="") as stream:
                writer = csv.DictWriter(stream, _PLACE_COLUMNS, extrasaction="ignore")
                writer.writeheader()
                writer.writerows(rows)
            tables[key] = str(file)
    return tables


def _layer_of_logs(incident: Incident) -> str | None:
    """Return the period's imports as the one layer that a dialog takes. Several are joined in a file."""
    logs = incident.layers("logs")
    if len(logs) < 2:
        return next((layer.id() for layer in logs), None)
    lines = together([to_frame(records_of(layer)).to_crs(crs_text(logs[0].crs())) for layer in logs])
    return periods.file_of_lines(lines)


def mission_arguments(state: State) -> dict[str, Any]:
    """Return the dock's team as an algorithm's parameters. One that they cannot hold goes into a team table."""
    team = state.team
    values = team.values_for_all()
    if team.rows or isinstance(values.get("aircraft"), dict):
        file = project_files.scratch_folder() / "team.csv"
        save_team(team, file, SILENT)
        return {"TEAM": str(file), "RETURN_TO_LAUNCH": state.return_to_launch, MARGIN.upper(): values.get(MARGIN)}
    arguments = {}
    for key, value in values.items():
        if key in FILE_KEYS and "|" in value:
            arguments[FILE_KEYS[key]] = value
        else:
            arguments["LAUNCH_TEXT" if key == "launch" else key.upper()] = value
    return arguments
