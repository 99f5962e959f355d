"""The Python interface. The names in `__all__` are public; every module below this package is internal.

    scenario = load_scenario("steg", size="medium")
    mission = Mission(drones=5, budget_m=20_000)
    paths = plan_paths(scenario, "pizza", mission, seed=0)
    score_paths(scenario, paths, mission).probability

Names are imported on first use, so that QGIS loads the plugin quickly and even where a package is missing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .values.errors import InputError, SearchError, SearchWarning
from .values.mission import Mission
from .values.planners import planner_names, register_planner

if TYPE_CHECKING:
    from .compute.persons import sample_persons
    from .compute.planning import plan_paths
    from .compute.scenario import Scenario
    from .compute.scoring import Score, score_paths
    from .files.scenarios import load_scenario

__all__ = [
    "InputError",
    "Mission",
    "Scenario",
    "Score",
    "SearchError",
    "SearchWarning",
    "load_scenario",
    "plan_paths",
    "planner_names",
    "register_planner",
    "sample_persons",
    "score_paths",
]

_MODULES = {
    "Scenario": ".compute.scenario",
    "Score": ".compute.scoring",
    "load_scenario": ".files.scenarios",
    "plan_paths": ".compute.planning",
    "sample_persons": ".compute.persons",
    "score_paths": ".compute.scoring",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
