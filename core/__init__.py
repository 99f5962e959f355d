"""The Python interface. The names in `__all__` are public; every module below this package is internal.

    scenario = load_scenario("steg", size="medium")
    mission = Mission(drones=5, budget_m=20_000)
    paths = plan_paths(scenario, "pizza", mission, seed=0)
    score_paths(scenario, paths, mission).probability

Names are imported on first use, so that QGIS loads the plugin quickly and even where a package is missing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .values.aircraft import Aircraft
from .values.cameras import Camera
from .values.errors import InputError, SearchError, SearchWarning
from .values.planners import planner_names, register_planner
from .values.sample import OSM_FILE as SAMPLE_OSM

if TYPE_CHECKING:
    from .api.scenarios import build_scenario, explain_cell, save_scenario, update_scenario
    from .api.validation import validate_models
    from .files.folders.scenarios import load_scenario
    from .files.tables.aircraft import read_aircraft
    from .files.tables.cameras import read_camera
    from .flight.mission import Mission
    from .operation.explanation import Explanation
    from .planning.planning import plan_paths
    from .probability.hypothesis import Hypothesis
    from .probability.persons import sample_persons
    from .probability.scenario import Scenario
    from .probability.validation import Validation
    from .scoring.score import Score
    from .scoring.scoring import score_paths

__all__ = [
    "SAMPLE_OSM",
    "Aircraft",
    "Camera",
    "Explanation",
    "Hypothesis",
    "InputError",
    "Mission",
    "Scenario",
    "Score",
    "SearchError",
    "SearchWarning",
    "Validation",
    "build_scenario",
    "explain_cell",
    "load_scenario",
    "plan_paths",
    "planner_names",
    "read_aircraft",
    "read_camera",
    "register_planner",
    "sample_persons",
    "save_scenario",
    "score_paths",
    "update_scenario",
    "validate_models",
]

_MODULES = {
    "Explanation": ".operation.explanation",
    "Hypothesis": ".probability.hypothesis",
    "Mission": ".flight.mission",
    "Scenario": ".probability.scenario",
    "Score": ".scoring.score",
    "Validation": ".probability.validation",
    "build_scenario": ".api.scenarios",
    "explain_cell": ".api.scenarios",
    "load_scenario": ".files.folders.scenarios",
    "plan_paths": ".planning.planning",
    "read_aircraft": ".files.tables.aircraft",
    "read_camera": ".files.tables.cameras",
    "sample_persons": ".probability.persons",
    "save_scenario": ".api.scenarios",
    "score_paths": ".scoring.scoring",
    "update_scenario": ".api.scenarios",
    "validate_models": ".api.validation",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
