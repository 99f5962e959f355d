"""This is the Python interface. The names in `__all__` are public; every module below this package is internal.

    scenario = load_scenario("steg", size="medium")
    mission = Mission(drones=5, budget_m=20_000)
    paths = plan_paths(scenario, "pizza", mission, seed=0)
    score_paths(scenario, paths, mission).probability

Names are imported on first use, so that QGIS loads the plugin quickly and even where a package is missing.
`Plan` and `Resource` are here for the front ends, which get them from the jobs. They are not public.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .values.aircraft import Aircraft
from .values.cameras import Camera
from .values.errors import InputError, SearchError, SearchWarning
from .values.planners import planner_names, register_planner
from .values.sample import ELEVATION_FILE as SAMPLE_ELEVATION
from .values.sample import OSM_FILE as SAMPLE_OSM

if TYPE_CHECKING:
    from .benchmark.running import Benchmark
    from .files.tables.aircraft import read_aircraft
    from .files.tables.cameras import read_camera
    from .files.tables.team import read_team
    from .flight.mission import Mission
    from .flight.plan import Plan as Plan
    from .flight.resource import Resource as Resource
    from .flight.violations import Violation
    from .jobs.assignments import assign_teams, save_gpx
    from .jobs.base_maps import save_base_map
    from .jobs.batteries import BatteryFit, fit_battery
    from .jobs.benchmarks import run_benchmark
    from .jobs.caltopo import CalTopo, export_caltopo, read_caltopo
    from .jobs.case_log import log_case
    from .jobs.closing import ClosedCase, close_case
    from .jobs.comparisons import compare_plans
    from .jobs.coverage import CoverageMap, coverage_map, rank_segments
    from .jobs.districts import build_district
    from .jobs.exporting import export_mission
    from .jobs.figures import animate, plot_benchmark, plot_features, plot_paths, plot_scenario, plot_scores
    from .jobs.fleets import size_district_fleets, size_fleet
    from .jobs.flights import read_flights
    from .jobs.handover import Handover, pack_case, unpack_case
    from .jobs.launching import launch_reach, rank_bases, rank_launch_sites
    from .jobs.maps import build_scenario, explain_cell
    from .jobs.persons import sample_persons
    from .jobs.plans import plan_paths
    from .jobs.replanning import replan_paths
    from .jobs.scenarios import load_scenario, save_scenario
    from .jobs.scores import score_paths
    from .jobs.sorties import list_sorties, mark_sorties
    from .jobs.updates import update_scenario
    from .jobs.validation import validate_models
    from .operation.explanation import Explanation
    from .operation.operation import Operation
    from .operation.sortie_list import SortieList
    from .planning.comparison import Comparison
    from .planning.district_fleets import DistrictFleets
    from .planning.fleet import Fleet
    from .planning.own_planners import sarenv_planner
    from .probability.hypothesis import Hypothesis
    from .probability.scenario import Scenario
    from .probability.validation import Validation
    from .scoring.alternatives import Alternatives
    from .scoring.score import Score
    from .stepping.gym import gym_env
    from .stepping.search import Search, Step
    from .values.case_record import CaseRecord

__all__ = [
    "SAMPLE_ELEVATION",
    "SAMPLE_OSM",
    "Aircraft",
    "Alternatives",
    "BatteryFit",
    "Benchmark",
    "CalTopo",
    "Camera",
    "CaseRecord",
    "ClosedCase",
    "Comparison",
    "CoverageMap",
    "DistrictFleets",
    "Explanation",
    "Fleet",
    "Handover",
    "Hypothesis",
    "InputError",
    "Mission",
    "Operation",
    "Scenario",
    "Score",
    "Search",
    "SearchError",
    "SearchWarning",
    "SortieList",
    "Step",
    "Validation",
    "Violation",
    "animate",
    "assign_teams",
    "build_district",
    "build_scenario",
    "close_case",
    "compare_plans",
    "coverage_map",
    "explain_cell",
    "export_caltopo",
    "export_mission",
    "fit_battery",
    "gym_env",
    "launch_reach",
    "list_sorties",
    "load_scenario",
    "log_case",
    "mark_sorties",
    "pack_case",
    "plan_paths",
    "planner_names",
    "plot_benchmark",
    "plot_features",
    "plot_paths",
    "plot_scenario",
    "plot_scores",
    "rank_bases",
    "rank_launch_sites",
    "rank_segments",
    "read_aircraft",
    "read_caltopo",
    "read_camera",
    "read_flights",
    "read_team",
    "register_planner",
    "replan_paths",
    "run_benchmark",
    "sample_persons",
    "sarenv_planner",
    "save_base_map",
    "save_gpx",
    "save_scenario",
    "score_paths",
    "size_district_fleets",
    "size_fleet",
    "unpack_case",
    "update_scenario",
    "validate_models",
]

_MODULES = {
    "BatteryFit": ".jobs.batteries",
    "Benchmark": ".benchmark.running",
    "CalTopo": ".jobs.caltopo",
    "CaseRecord": ".values.case_record",
    "ClosedCase": ".jobs.closing",
    "Comparison": ".planning.comparison",
    "CoverageMap": ".jobs.coverage",
    "Explanation": ".operation.explanation",
    "DistrictFleets": ".planning.district_fleets",
    "Fleet": ".planning.fleet",
    "Handover": ".jobs.handover",
    "Hypothesis": ".probability.hypothesis",
    "Mission": ".flight.mission",
    "Operation": ".operation.operation",
    "Plan": ".flight.plan",
    "Resource": ".flight.resource",
    "Scenario": ".probability.scenario",
    "Alternatives": ".scoring.alternatives",
    "Score": ".scoring.score",
    "Search": ".stepping.search",
    "SortieList": ".operation.sortie_list",
    "Step": ".stepping.search",
    "Validation": ".probability.validation",
    "Violation": ".flight.violations",
    "animate": ".jobs.figures",
    "build_district": ".jobs.districts",
    "build_scenario": ".jobs.maps",
    "close_case": ".jobs.closing",
    "compare_plans": ".jobs.comparisons",
    "coverage_map": ".jobs.coverage",
    "explain_cell": ".jobs.maps",
    "export_caltopo": ".jobs.caltopo",
    "export_mission": ".jobs.exporting",
    "fit_battery": ".jobs.batteries",
    "gym_env": ".stepping.gym",
    "launch_reach": ".jobs.launching",
    "list_sorties": ".jobs.sorties",
    "load_scenario": ".jobs.scenarios",
    "mark_sorties": ".jobs.sorties",
    "log_case": ".jobs.case_log",
    "pack_case": ".jobs.handover",
    "assign_teams": ".jobs.assignments",
    "save_gpx": ".jobs.assignments",
    "plan_paths": ".jobs.plans",
    "plot_benchmark": ".jobs.figures",
    "plot_features": ".jobs.figures",
    "plot_paths": ".jobs.figures",
    "plot_scenario": ".jobs.figures",
    "plot_scores": ".jobs.figures",
    "rank_bases": ".jobs.launching",
    "rank_launch_sites": ".jobs.launching",
    "rank_segments": ".jobs.coverage",
    "read_aircraft": ".files.tables.aircraft",
    "read_caltopo": ".jobs.caltopo",
    "read_camera": ".files.tables.cameras",
    "read_flights": ".jobs.flights",
    "read_team": ".files.tables.team",
    "replan_paths": ".jobs.replanning",
    "run_benchmark": ".jobs.benchmarks",
    "sample_persons": ".jobs.persons",
    "sarenv_planner": ".planning.own_planners",
    "save_base_map": ".jobs.base_maps",
    "save_scenario": ".jobs.scenarios",
    "score_paths": ".jobs.scores",
    "size_district_fleets": ".jobs.fleets",
    "size_fleet": ".jobs.fleets",
    "unpack_case": ".jobs.handover",
    "update_scenario": ".jobs.updates",
    "validate_models": ".jobs.validation",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
