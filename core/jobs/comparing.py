"""Comparing plans, from the scenario to the report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import geopandas as gpd

from ..flight.mission import Mission
from ..planning.comparison import Comparison, compare_plans
from ..planning.planning import PlanOptions
from ..probability.scenario import Scenario
from ..reports.comparison_report import comparison_report
from ..values.feedback import Feedback
from ..values.planners import Planner
from .persons import sample_persons


def compare_and_report(
    scenario: Scenario,
    mission: Mission,
    planners: Sequence[str] | Mapping[str, Planner],
    own_plans: Sequence[tuple[str, gpd.GeoDataFrame]] = (),
    persons: gpd.GeoDataFrame | int = 100,
    *,
    drone_field: str | None = None,
    rank_by: str = "probability",
    seed: int = 0,
    options: PlanOptions | None = None,
    with_report: bool = True,
    feedback: Feedback,
) -> tuple[Comparison, str]:
    """The comparison and its HTML report, which repeats every warning. `persons` may be a number to sample."""
    warnings = list(scenario.origin.warnings)
    if not isinstance(persons, gpd.GeoDataFrame):
        persons = sample_persons(scenario, persons, seed=seed, feedback=feedback.part(0, 0.05))
    comparison = compare_plans(
        scenario,
        mission,
        planners if isinstance(planners, Mapping) else {name: name for name in planners},
        own_plans,
        persons,
        drone_field=drone_field,
        rank_by=rank_by,
        seed=seed,
        options=options or {},
        feedback=feedback.part(0.05, 0.6).recording(warnings),
    )
    return comparison, comparison_report(comparison, warnings, feedback.part(0.6, 1)) if with_report else ""
