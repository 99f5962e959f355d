"""This job ranks planners and the user's own plans on one map, and writes the report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Integral
from os import PathLike
from typing import Any, TypeAlias, cast

import geopandas as gpd

from ..flight.layers.alternatives import alternatives_in, hint_at_alternatives, plan_field_of
from ..flight.mission import Mission, PlannerSettings
from ..flight.plan import Plan
from ..geo.shapes import Polygons
from ..planning.comparison import Comparison, rank_plans
from ..probability.scenario import Scenario
from ..scoring.alternatives import naming_plan
from ..values.errors import InputError
from ..values.feedback import DEFAULT_FEEDBACK, Feedback, QuietLog
from ..values.planners import Planner
from ..values.vocabulary import OBJECTIVES, USUAL_PLANNERS
from .arguments import (
    File,
    Files,
    Lines,
    Points,
    lines_of,
    mission_or_default,
    named_path,
    paths_of,
    planners_of,
    points_of,
    polygons_of,
    scenario_of,
)
from .hazards import GivenHazards, with_given_hazards
from .named_files import split_name
from .outputs import Staging, staged_outputs
from .persons import sample_persons

OwnPlan: TypeAlias = PathLike[str] | tuple[str, Lines]


def compare_plans(
    scenario: Scenario,
    plans: Sequence[Planner | OwnPlan] | Mapping[str, Planner | Lines] = USUAL_PLANNERS,
    mission: Mission | None = None,
    persons: Points | int = 100,
    *,
    rank_by: str = "probability",
    seed: int = 0,
    no_fly: Polygons | Files = None,
    within: Polygons | Files = None,
    hazards: GivenHazards | None = None,
    conventions: str = "exact",
    effort: float = 1.0,
    heading_deg: float | None = None,
    drone_field: str | None = None,
    plan_field: str | None = None,
    each_feature: bool = False,
    same_time: bool = False,
    report: File | None = None,
    staging: Staging | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Comparison:
    """Rank planners and your own plans on one map.

    Args:
        scenario: The map. Each planner searches the same part of it as in `plan_paths`, and all of it is scored.
        plans: Planners, as for `plan_paths`, and your own plans, each as a file's `Path` or as a pair of a name and
            paths. Or a dictionary from any names to planners and to paths, where a file is a `Path` too.
        mission: What the planners plan for. Your own paths are scored as they are, with a note where they break it.
            An aircraft, a camera, a wind or a start that it does not give, and that they all record alike, counts too.
        persons: How many lost persons to sample, or their points.
        rank_by: "probability", "discounted_probability" or "persons_found". The planner optimised aims for it.
        seed: For the planners and the persons.
        no_fly: Polygons that no planner's line enters.
        within: Polygons for the planners to search.
        hazards: A file or a frame of points and lines with a `height`, an OpenStreetMap file, or a list of those.
            They join the scenario's. "none" is your word that there are no others.
        conventions: "exact", or "published" to plan and score as the SAREnv authors did.
        effort: Multiplies the work of the planner optimised.
        heading_deg: Of lawnmower's tracks or square's first leg, clockwise from grid north.
        drone_field: Groups the features of your own paths into drones, where they have it.
        plan_field: Splits your own paths into a plan for each value, where they have it.
        each_feature: Whether each feature of your own paths is a plan by itself.
        same_time: Whether the planners get the drones, sorties, minutes, launch points, aircraft, wind and start of
            your best plan.
        report: An HTML file to write, with the ranking, the scores over time and a map of each plan.
        staging: A front end's own staging, in which the report waits for its other outputs.
        feedback: Where messages and progress go.

    Returns:
        The scores, and their `ranking()`.

    Example:
        >>> scenario = load_scenario("steg")
        >>> x, y = scenario.ipp_xy
        >>> plans = {"wedges": "pizza", "mine": [(x, y), (x + 500, y)]}
        >>> list(compare_plans(scenario, plans, Mission(drones=1, budget_m=3000)).scores)
        ['wedges', 'mine']
    """
    log = QuietLog(feedback)
    with log as feedback:
        scenario = with_given_hazards(scenario_of(scenario), hazards, feedback)
        crs = scenario.crs
        mission = mission_or_default(mission)
        given_planners, given_plans = _planners_and_own_plans(plans)
        planners = {each.name: each.given or each.name for each in planners_of(given_planners, "plans")}
        own_plans = [(name, paths_of(paths, crs, mission, feedback, "plans")) for name, paths in given_plans]
        own_plans = _split(own_plans, plan_field, each_feature, mission, drone_field, feedback)
        objective = rank_by if rank_by in OBJECTIVES else OBJECTIVES[0]
        settings = PlannerSettings(conventions=conventions, objective=objective, effort=effort, heading_deg=heading_deg)
        points = None if isinstance(persons, Integral) else points_of(persons, crs, "persons")
        if points is None:
            points = sample_persons(scenario, cast(int, persons), seed=seed, feedback=feedback.part(0, 0.05))

        warnings = list(scenario.origin.warnings)
        comparison = rank_plans(
            scenario,
            mission,
            planners,
            own_plans,
            points,
            drone_field=drone_field,
            same_time=same_time,
            rank_by=rank_by,
            seed=seed,
            no_fly=polygons_of(no_fly, "no_fly", feedback),
            within=polygons_of(within, "within", feedback),
            settings=settings,
            feedback=feedback.part(0.05, 0.6).recording(warnings),
        )
    if report is not None:
        from ..reports.comparison_report import comparison_report  # it brings matplotlib, which is slow to load

        html = comparison_report(comparison, warnings, list(log.assumptions), feedback.part(0.6, 1))
        with staged_outputs("report", staging=staging) as staging:
            staging.path_for(named_path(report)).write_text(html, encoding="utf-8")
    return comparison


def _split(
    plans: Sequence[tuple[str, gpd.GeoDataFrame | Plan]],
    plan_field: str | None,
    each_feature: bool,
    mission: Mission,
    drone_field: str | None,
    feedback: Feedback,
) -> list[tuple[str, gpd.GeoDataFrame | Plan]]:
    """Return the user's plans with each layer split into its alternatives. Of several layers, those name theirs."""
    has_field = [not isinstance(paths, Plan) and plan_field in paths for _, paths in plans]
    if plan_field and plans and not any(has_field):
        raise InputError(f"None of your own plans has a field “{plan_field}”. Check its name.", "plan_field")
    split: list[tuple[str, gpd.GeoDataFrame | Plan]] = []
    for (name, paths), is_split in zip(plans, has_field, strict=True):
        field = plan_field if is_split else None
        if not isinstance(paths, Plan):
            field = plan_field_of(paths, field, each_feature)
        if field or each_feature:
            with naming_plan(name):
                layers = alternatives_in(lines_of(paths, None, feedback), field, each_feature)
            prefix = f"{name}: " if len(plans) > 1 else ""
            split += [(prefix + value, layer.reset_index(drop=True)) for value, layer in layers.items()]
        else:
            split.append((name, paths))
            if not isinstance(paths, Plan):
                hint_at_alternatives(paths, mission, drone_field, feedback)
    return split


def _planners_and_own_plans(plans: Any) -> tuple[Any, list[tuple[str, Lines]]]:
    """Return the planners in the form in which they were given, and the user's own plans with their names."""
    if isinstance(plans, Mapping):
        planners = {name: each for name, each in plans.items() if isinstance(each, str) or callable(each)}
        return planners, [(str(name), each) for name, each in plans.items() if name not in planners]
    others = []
    own: list[tuple[str, Lines]] = []
    for each in plans if isinstance(plans, list | tuple) else [plans]:
        if isinstance(each, PathLike):
            own.append((split_name(str(each))[0].stem, each))
        elif isinstance(each, tuple) and len(each) == 2 and isinstance(each[0], str):
            own.append(each)
        else:
            others.append(each)
    return others, own
