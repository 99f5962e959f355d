"""Planning, scoring and comparing."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import geopandas as gpd

from ..files.staging import staged
from ..flight.layers.plan_to_layer import sortie_layer
from ..flight.mission import Mission, PlannerSettings
from ..flight.plan import Plan
from ..flight.zone_layers import GivenZones
from ..flight.zones import NoFlyZones
from ..geo.shapes import Polygons
from ..planning import planning
from ..planning.comparison import Comparison
from ..planning.planning import plan_sorties
from ..probability.scenario import Scenario
from ..scoring import scoring
from ..scoring.score import Score
from ..values.errors import blaming
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from ..values.planners import Planner
from ..values.vocabulary import USUAL_PLANNERS
from .arguments import (
    File,
    Files,
    Lines,
    Points,
    by_name,
    lines_of,
    mission_or_default,
    paths_of,
    points_of,
    polygons_of,
    scenario_of,
)


def plan_paths(
    scenario: Scenario,
    planner: Planner,
    mission: Mission | None = None,
    seed: int = 0,
    *,
    no_fly: Polygons | Files = None,
    within: Polygons | Files = None,
    after: Lines | None = None,
    conventions: str = "exact",
    objective: str = "probability",
    effort: float = 1.0,
    heading_deg: float | None = None,
    preview: Callable[[gpd.GeoDataFrame], None] | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> gpd.GeoDataFrame:
    """Plan a line for each drone and sortie. Each starts at its launch point and keeps the budget.

    Unless the aircraft is "ideal", each drone gets an area of its own, and every sortie comes home on its battery.

    Polygons are GeoDataFrames in any CRS, files, shapely polygons in the scenario's CRS, or a list of those.

    Args:
        scenario: The map. Unless it was given a size, the patterns keep to its medium ring: see `Scenario.cut`.
        planner: One of `planner_names()`, or a function as `register_planner` takes it.
        mission: The team, its budget and its sensor. Without one, five M3T fly a battery each.
        seed: The same seed gives the same plan.
        no_fly: Polygons that no line enters.
        within: Polygons that the drones leave only on their way to them, from them and between them.
        after: Lines that drones fly first, one each. The plan goes on from their ends with the budget that is left.
        conventions: "exact", or "published" to start the drones as the SAREnv authors did.
        objective: What the planner optimised maximises: "probability" or "discounted_probability".
        effort: Multiplies the work of the planner optimised.
        heading_deg: Of lawnmower's tracks or square's first leg, clockwise from grid north.
        preview: Is given the plan so far while optimised works: a first one soon, and a better one as each aircraft
            is done. Each can be flown. The result is the same without it.
        feedback: Where messages and progress go.

    Returns:
        The lines, in the scenario's CRS. Their fields record each drone's settings, its schedule and its budget, and
        the zones, so that scoring and exporting need none of them again.

    Example:
        >>> paths = plan_paths(load_scenario("steg"), "pizza", Mission(drones=2, budget_m=3000, altitude_m=60))
        >>> paths[["drone", "length_km", "altitude_m"]].round(1).to_numpy().tolist()
        [[1.0, 3.0, 60.0], [2.0, 3.0, 60.0]]
    """
    plan = make_plan(
        scenario,
        planner,
        mission,
        seed,
        no_fly=no_fly,
        within=within,
        after=after,
        conventions=conventions,
        objective=objective,
        effort=effort,
        heading_deg=heading_deg,
        preview=None if preview is None else lambda so_far: preview(sortie_layer(so_far)),
        feedback=feedback,
    )
    return sortie_layer(plan)


def make_plan(
    scenario: Scenario,
    planner: Planner,
    mission: Mission | None = None,
    seed: int = 0,
    *,
    no_fly: GivenZones | Files = None,
    within: Polygons | Files = None,
    after: Lines | None = None,
    conventions: str = "exact",
    objective: str = "probability",
    effort: float = 1.0,
    heading_deg: float | None = None,
    preview: Callable[[Plan], None] | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Plan:
    """Return the `Plan` that `plan_paths` gives as a layer. Every job that takes paths takes it, and parses nothing."""
    return plan_sorties(
        scenario_of(scenario),
        planner,
        mission_or_default(mission),
        seed,
        no_fly=no_fly if isinstance(no_fly, NoFlyZones) else polygons_of(no_fly, "no_fly", feedback),
        within=polygons_of(within, "within", feedback),
        after=None if after is None else paths_of(after, scenario.crs, feedback, "after"),
        settings=PlannerSettings(conventions=conventions, objective=objective, effort=effort, heading_deg=heading_deg),
        preview=preview,
        feedback=feedback,
    )


def score_paths(
    scenario: Scenario,
    paths: Lines,
    mission: Mission | None = None,
    persons: Points | None = None,
    *,
    drone_field: str | None = None,
    conventions: str = "exact",
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Score:
    """Score paths as they are: each is flown from its first vertex, and no budget cuts it short.

    Args:
        scenario: The map.
        paths: A GeoDataFrame or GeoSeries in any CRS; files of lines, logs or missions; or, in the scenario's CRS,
            shapely lines or an array of x and y for each. What their fields record, such as each drone's altitude,
            speed and schedule, counts.
        mission: The values given in it overrule those that the paths record. It also gives the time horizon.
        persons: Points to be marked as found or missed: those of `sample_persons`, a file, or rows of x and y.
        drone_field: Features with the same value in this field are one drone. Without it, each feature is a drone,
            unless the features are numbered sorties.
        conventions: "exact", or "published" to compute the two probabilities as the SAREnv authors did.
        feedback: Where messages and progress go.

    Returns:
        The scores, with their tables by drone and over time.

    Example:
        >>> scenario = load_scenario("steg")
        >>> x, y = scenario.ipp_xy
        >>> line = shapely.LineString([(x, y), (x + 600, y), (x + 600, y + 600)])
        >>> score = score_paths(scenario, [line])
        >>> score.aircraft, score.camera, round(score.length_km, 1)
        ('M3T', 'M3T-thermal', 1.2)
        >>> score_paths(scenario, [line], Mission(aircraft="ideal", speed_mps=5)).duration_min
        4.0
    """
    crs = scenario_of(scenario).crs
    return scoring.score_paths(
        scenario,
        paths_of(paths, crs, feedback),
        mission_or_default(mission),
        points_of(persons, crs, "persons"),
        drone_field=drone_field,
        conventions=conventions,
        feedback=feedback,
    )


def compare_plans(
    scenario: Scenario,
    plans: Sequence[Planner] | Mapping[str, Planner | Lines] = USUAL_PLANNERS,
    mission: Mission | None = None,
    persons: Points | int = 100,
    *,
    rank_by: str = "probability",
    seed: int = 0,
    no_fly: Polygons | Files = None,
    within: Polygons | Files = None,
    conventions: str = "exact",
    effort: float = 1.0,
    report: File | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Comparison:
    """Rank planners and your own plans on one map.

    Args:
        scenario: The map. Each planner searches the same part of it as in `plan_paths`, and all of it is scored.
        plans: Planners, as for `plan_paths`. Or a dictionary from any names to planners and to paths, as for
            `score_paths`; there, give a file as a `Path`.
        mission: What the planners plan for. Your own paths are scored as they are, with a note where they break it.
        persons: How many lost persons to sample, or their points.
        rank_by: "probability", "discounted_probability" or "persons_found". The planner optimised aims for it.
        seed: For the planners and the persons.
        no_fly: Polygons that no planner's line enters.
        within: Polygons for the planners to search.
        conventions: "exact", or "published" to plan and score as the SAREnv authors did.
        effort: Multiplies the work of the planner optimised.
        report: An HTML file to write, with the ranking, the scores over time and a map of each plan.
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
    from .comparing import compare_and_report  # which brings matplotlib, and so takes its time

    crs = scenario_of(scenario).crs
    named: dict[str, Any] = by_name(plans, "plans")
    planners = {name: plan for name, plan in named.items() if isinstance(plan, str) or callable(plan)}
    own = [(name, lines_of(plan, crs, feedback, "plans")) for name, plan in named.items() if name not in planners]
    options: planning.PlanOptions = {
        "no_fly": polygons_of(no_fly, "no_fly", feedback),
        "within": polygons_of(within, "within", feedback),
        "conventions": conventions,
        "effort": effort,
    }
    comparison, html = compare_and_report(
        scenario,
        mission_or_default(mission),
        planners,
        own,
        persons if isinstance(persons, int | Integral) else points_of(persons, crs, "persons"),
        rank_by=rank_by,
        seed=seed,
        options=options,
        with_report=report is not None,
        feedback=feedback,
    )
    if report is not None:
        with blaming("report"), staged() as staging:
            staging.path_for(Path(report).expanduser()).write_text(html, encoding="utf-8")
    return comparison
