"""Opening an algorithm's dialog with the dock's values."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsApplication, QgsProcessingAlgorithm

from ..core.export.dji_models import usual_format
from ..core.jobs.coverage import together
from ..core.values.errors import InputError
from ..processing_provider.resources import tr
from ..processing_provider.runtime.dialogs import keep_dialogs
from ..processing_provider.runtime.layers import crs_text, to_frame
from . import case
from .canvas import project_layers
from .canvas.periods import file_of_lines
from .incident import Incident, records_of
from .state import CASE_PAGE, FLY_PAGE, PLAN_PAGE, RESULTS_PAGE, TEAM_PAGE
from .team import mission_arguments

_PLANNING = ("planpaths", "scorepaths", "compareplanners")
_OF_PAGE = {
    CASE_PAGE: ("buildscenario", "samplepersons", "exportscenario"),
    TEAM_PAGE: _PLANNING,
    PLAN_PAGE: _PLANNING,
    FLY_PAGE: ("exportmission",),
    RESULTS_PAGE: ("importflights", "coveragemap", "ranksegments", "updateprobability"),
}


def algorithms_of(page: int) -> list[QgsProcessingAlgorithm]:
    return [QgsApplication.processingRegistry().algorithmById(f"sarenv:{name}") for name in _OF_PAGE[page]]


def open_dialog(incident: Incident, algorithm_id: str) -> None:
    try:
        from processing import createAlgorithmDialog
    except ImportError:
        raise InputError(tr("The dialogs need the plugin Processing. Switch it on under Plugins.")) from None
    algorithm = QgsApplication.processingRegistry().algorithmById(algorithm_id)
    values = _values(incident, algorithm.name())
    known = {key: value for key, value in values.items() if algorithm.parameterDefinition(key) is not None}
    dialog = createAlgorithmDialog(algorithm_id, known)
    keep_dialogs()
    dialog.show()


def _values(incident: Incident, name: str) -> dict[str, Any]:
    """For any algorithm that has these keys. Paths record their own team, so only a planner gets the dock's."""
    state = incident.state
    if name == "buildscenario":
        return case.build_arguments(state, incident.scenario, incident.map_source())
    values: dict[str, Any] = {
        "MAP": state.map or None,
        "NO_FLY": next(iter(state.zones), None),
        "NO_FLY_LAYERS": state.zones[1:],
        "NO_FLY_MARGIN_M": state.no_fly_margin_m,
        "SEGMENTS": state.segments or None,
    }
    if features := project_layers.of_map(state.map, "features"):
        values["FEATURES"] = features[0].id()
    if name in ("planpaths", "compareplanners"):
        values |= mission_arguments(state)
        if "LAUNCH_TEXT" not in values:
            values["LAUNCH_LAYER"] = next((layer.id() for layer in project_layers.with_role("launch")), None)
    elif name in _OF_PAGE[RESULTS_PAGE]:
        values["PATHS"] = _layer_of_logs(incident)
    else:
        shown = [layer.id() for layer in project_layers.with_role("plan")]
        values["PATHS"] = state.selected if state.selected in state.attempts else next(iter(shown), None)
    if name == "exportmission":
        values["FORMAT"] = state.format or usual_format(state.team()[0]["aircraft"])
        values |= {
            "RECORDING": state.recording,
            "LOST_LINK": state.lost_link or None,
            "LEVEL_GROUND": state.level_ground,
            "LAUNCH_HEIGHT_M": state.launch_height_m,
        }
    return values


def _layer_of_logs(incident: Incident) -> str | None:
    """A dialog takes one layer, so several imports are joined in a file."""
    logs = incident.layers("logs")
    if len(logs) < 2:
        return next((layer.id() for layer in logs), None)
    lines = together([to_frame(records_of(layer)).to_crs(crs_text(logs[0].crs())) for layer in logs])
    return file_of_lines(lines)
