"""This job plans the sorties of a team."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import geopandas as gpd

from ..files.planner_files import choose_planner
from ..flight.layers.plan_to_layer import sortie_layer
from ..flight.mission import Mission, PlannerSettings
from ..flight.notes import describe_basis, describe_day
from ..flight.plan import Plan
from ..flight.zone_layers import GivenZones
from ..flight.zones import NoFlyZones
from ..geo.shapes import Polygons
from ..planning.planning import plan_sorties
from ..probability.scenario import Scenario
from ..scoring.score import Score
from ..values.errors import InputError
from ..values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback, QuietLog
from ..values.planners import Planner, planner_names
from .arguments import (
    File,
    Files,
    Lines,
    mission_or_default,
    paths_of,
    polygons_of,
    scenario_of,
)
from .hazards import GivenHazards, with_given_hazards
from .scores import score_paths


def plan_paths(
    scenario: Scenario,
    planner: Planner,
    mission: Mission | None = None,
    seed: int = 0,
    *,
    no_fly: Polygons | Files = None,
    within: Polygons | Files = None,
    hazards: GivenHazards | None = None,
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
        planner: One of `planner_names()`, a function as `register_planner` takes it, or a Python file that has one, as
            "FILE.py" or "FILE.py:NAME".
        mission: The team, its budget and its sensor. Without one, five M3T fly a battery each.
        seed: The same seed gives the same plan.
        no_fly: Polygons that no line enters.
        within: Polygons that the drones leave only on their way to them, from them and between them.
        hazards: A file or a frame of points and lines with a `height`, an OpenStreetMap file, or a list of those.
            They join the scenario's. "none" is your word that there are no others.
        after: Lines that drones fly first, one each. The plan goes on from their ends with the budget that is left.
        conventions: "exact", or "published" to start the drones as the SAREnv authors did.
        objective: What the planner optimised maximises: "probability" or "discounted_probability".
        effort: Multiplies the work of the planner optimised.
        heading_deg: Of lawnmower's tracks or square's first leg, clockwise from grid north.
        preview: Is soon given a first plan that can be flown, while optimised works on. The result is the same
            without it.
        feedback: Where messages and progress go.

    Returns:
        The lines, in the scenario's CRS. Their fields record each drone's settings, its schedule and its budget, and
        the zones and hazards, so that scoring and exporting need none of them again.

    Example:
        >>> paths = plan_paths(load_scenario("steg"), "pizza", Mission(drones=2, budget_m=3000, altitude_m=60))
        >>> paths[["drone", "length_km", "altitude_m"]].round(1).to_numpy().tolist()
        [[1.0, 3.0, 60.0], [2.0, 3.0, 60.0]]
    """
    with QuietLog(feedback) as feedback:
        plan = make_plan(
            scenario,
            planner,
            mission,
            seed,
            no_fly=no_fly,
            within=within,
            hazards=hazards,
            after=after,
            conventions=conventions,
            objective=objective,
            effort=effort,
            heading_deg=heading_deg,
            preview=None if preview is None else lambda so_far: preview(sortie_layer(so_far)),
            feedback=feedback,
        )
        for line in (*describe_day(plan), describe_basis(plan.drones, scenario.origin.model)):
            feedback.info(line)
    return sortie_layer(plan)


def make_plan(
    scenario: Scenario,
    planner: Planner,
    mission: Mission | None = None,
    seed: int = 0,
    *,
    no_fly: GivenZones | Files = None,
    within: Polygons | Files = None,
    hazards: GivenHazards | None = None,
    after: Lines | None = None,
    conventions: str = "exact",
    objective: str = "probability",
    effort: float = 1.0,
    heading_deg: float | None = None,
    preview: Callable[[Plan], None] | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Plan:
    """Return the `Plan` that `plan_paths` gives as a layer. Every job that takes paths takes it, and parses nothing."""
    scenario = with_given_hazards(scenario_of(scenario), hazards, feedback)
    mission = mission_or_default(mission)
    if isinstance(planner, str) and ".py" in planner.lower() and planner not in planner_names():
        planner = load_planner(planner)
    return plan_sorties(
        scenario,
        planner,
        mission,
        seed,
        no_fly=no_fly if isinstance(no_fly, NoFlyZones) else polygons_of(no_fly, "no_fly", feedback),
        within=polygons_of(within, "within", feedback),
        after=None if after is None else paths_of(after, scenario.crs, mission, feedback, "after"),
        settings=PlannerSettings(conventions=conventions, objective=objective, effort=effort, heading_deg=heading_deg),
        preview=preview,
        feedback=feedback,
    )


def load_planner(file: File, preferred: str = "") -> str:
    """Run a Python file, register its planner and return that name. Of several, the `preferred` one is taken."""
    return choose_planner(str(file), preferred).name


def score_of_planned(scenario: Scenario, paths: gpd.GeoDataFrame, feedback: Feedback) -> Score:
    """Return the score that `score_paths` gives a new plan. Planning has said all else, so only progress is told.

    The published conventions count if the plan was made by them, and they can score its sensor.
    """
    quiet = replace(SILENT, on_progress=feedback.on_progress, is_cancelled=feedback.is_cancelled)
    try:
        return score_paths(scenario, paths, conventions=str(paths["conventions"].iloc[0]), feedback=quiet)
    except InputError as error:
        if error.parameter != "conventions":
            raise
        return score_paths(scenario, paths, feedback=quiet)


def describe_paths(paths: gpd.GeoDataFrame) -> str:
    """Return a line for a log with what a pilot wants to know of a plan."""
    length_km = max(paths["length_km"].sum(), 1e-9)
    return (
        f"{len(paths)} paths, {length_km:,.2f} km in all, with {paths['turns'].sum() / length_km:.1f} turns and "
        f"{paths['waypoints'].sum() / length_km:.1f} waypoints per km; conventions {paths['conventions'].iloc[0]}"
    )
