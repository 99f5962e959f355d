"""Rank planners and the user's own plans on one scenario."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import geopandas as gpd
import pandas as pd
import shapely

from ..flight.airspace import launch_points, scene_of
from ..flight.layers.plan_fields import LOG_FIELDS, PLAN_FIELDS
from ..flight.mission import Mission
from ..flight.resource import team_of
from ..flight.rules import check
from ..flight.violations import summaries_of
from ..flight.zone_layers import as_zones
from ..flight.zones import NoFlyZones
from ..geo.polygons import as_polygon
from ..probability.scenario import Scenario
from ..scoring.score import Score
from ..scoring.scoring import score_paths
from ..values.checks import check_choice
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from ..values.planners import Planner
from ..values.vocabulary import OBJECTIVES, SCORE_TITLES
from .differences import differences
from .planning import PlanOptions, plan_paths, with_usual_aircraft

_FIGURES = (
    *SCORE_TITLES,
    "upper_bound",
    "search_area_share",
    "area_km2",
    "length_km",
    "turns_per_km",
    "waypoints_per_km",
    "conventions",
    "aircraft",
    "camera",
    "model",
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Comparison:
    """A comparison holds several plans on one map. `compare_plans` makes one.

    Attributes:
        scores: Each plan's `Score` by its name, the best first.
        planners: The names of the plans that the planner of that name made.

    Example:
        >>> compared = compare_plans(load_scenario("steg"), ["pizza", "random"], Mission(drones=2, budget_m=3000))
        >>> compared.ranking()[["rank", "plan"]].to_numpy().tolist()
        [[1, 'pizza'], [2, 'random']]
    """

    scenario: Scenario
    mission: Mission
    scores: Mapping[str, Score]
    rank_by: str
    persons: int
    seed: int
    planners: Sequence[str] = ()
    no_fly: shapely.Geometry | None = None
    within: shapely.Geometry | None = None
    _zones: NoFlyZones | None = None

    def ranking(self) -> pd.DataFrame:
        """Return a table with a row per plan.

        Equal scores share a rank. `notes` has what makes a plan unsafe, or not like for like.
        """
        ranking = pd.DataFrame([self._row(name, score) for name, score in self.scores.items()])
        ranks = ranking[self.rank_by].round(12).rank(method="min", ascending=False)
        ranking.insert(0, "rank", ranks.astype(int))
        return ranking

    def _repr_html_(self) -> str:
        return str(self.ranking().to_html(index=False))

    def _row(self, name: str, score: Score) -> dict[str, object]:
        figures = {figure: getattr(score, figure) for figure in _FIGURES}
        violations = score.violations
        if self._zones is not None:
            violations = check(score.plan.with_zones(self._zones, score.landscape), score.landscape)
        notes = "; ".join([*summaries_of(violations), *differences(score.plan, self.scenario, self.mission)])
        return {"plan": name, **figures, "drones": len(score.drones), "notes": notes}

    def paths(self) -> gpd.GeoDataFrame:
        """Return the lines of all plans, with a row per plan and drone."""
        lines = pd.concat([score.paths().assign(plan=name) for name, score in self.scores.items()], ignore_index=True)
        recorded = [name for name in (*PLAN_FIELDS, *LOG_FIELDS) if name in lines and name != "drone"]
        return lines[["plan", "drone", "probability", "length_km", "conventions", *recorded, "geometry"]]


def compare_plans(
    scenario: Scenario,
    mission: Mission,
    planners: Mapping[str, Planner],
    own_plans: Sequence[tuple[str, gpd.GeoDataFrame]],
    persons: gpd.GeoDataFrame,
    *,
    drone_field: str | None = None,
    rank_by: str = "probability",
    seed: int = 0,
    options: PlanOptions,
    feedback: Feedback,
) -> Comparison:
    """Score each planner's paths and each named own plan. `drone_field` groups the own plans that have it.

    The optimised planner aims for the score that ranks the plans.
    """
    check_choice(rank_by, SCORE_TITLES, "score", "rank_by")
    if not planners and not own_plans:
        raise InputError("There is nothing to compare. Choose a planner, or a layer with your own paths.", "planners")
    if drone_field and own_plans and not any(drone_field in paths for _, paths in own_plans):
        raise InputError(f"None of your own plans has a field “{drone_field}”. Check its name.", "drone_field")

    options = _options_for_all(options, rank_by, scenario, feedback)
    conventions = options.get("conventions", "exact")
    mission = with_usual_aircraft(mission, planners.values(), conventions)
    launches, zones = launch_points(scenario, team_of(mission)), None
    if options.get("no_fly") is not None:
        with blaming("no_fly"):
            options["no_fly"] = zones = as_zones(
                options["no_fly"], scenario.crs, scene_of(scenario, launches), feedback
            )
    plans = [*((name, None) for name in planners), *own_plans]
    scores: dict[str, Score] = {}
    warned: set[str] = set()
    for done, (name, paths) in enumerate(plans):
        step = feedback.part(done / len(plans), (done + 1) / len(plans))
        step = _each_warning_once(step, warned, name, is_own=paths is not None)
        if paths is None:
            paths = plan_paths(scenario, planners[name], mission, seed, **options, feedback=step.part(0, 0.7))
            field = None
        else:
            field = drone_field if drone_field in paths else None
        with _naming_plan(name):
            score = score_paths(
                scenario,
                paths,
                mission,
                persons,
                drone_field=field,
                conventions=conventions,
                feedback=step.part(0.7, 1),
            )
        scores[_unused_name(name, scores)] = score
    ranked = dict(sorted(scores.items(), key=lambda item: -getattr(item[1], rank_by)))
    drones = [drone for score in scores.values() for drone in score.plan.drones]
    return Comparison(
        scenario=scenario,
        mission=mission,
        scores=ranked,
        rank_by=rank_by,
        persons=len(persons),
        seed=seed,
        planners=tuple(name for name, planner in planners.items() if planner == name),
        no_fly=None if zones is None else zones.binding(drones, launches, scenario.landscape.terrain),
        within=options["within"],
        _zones=zones,
    )


def _options_for_all(options: PlanOptions, rank_by: str, scenario: Scenario, feedback: Feedback) -> PlanOptions:
    """Return `options` with the objective that suits `rank_by`, and with the polygons read once for all planners."""
    options = options.copy()
    options["objective"] = rank_by if rank_by in OBJECTIVES else OBJECTIVES[0]
    with blaming("within"):
        given = options.get("within")
        options["within"] = None if given is None else as_polygon(given, scenario.crs, feedback)
    return options


@contextmanager
def _naming_plan(name: str) -> Iterator[None]:
    """Put the plan's name before the message of an InputError, unless the persons are at fault."""
    try:
        yield
    except InputError as error:
        if error.parameter == "persons":
            raise
        raise InputError(f"{name}: {error}", error.parameter) from None


def _unused_name(name: str, used: Container[str]) -> str:
    """Return `name`, or if that is used the first of "name (2)", "name (3)" and so on that is not."""
    candidate = name
    number = 1
    while candidate in used:
        number += 1
        candidate = f"{name} ({number})"
    return candidate


def _each_warning_once(feedback: Feedback, warned: set[str], plan: str, is_own: bool) -> Feedback:
    """Return feedback that skips the warnings in `warned`, or one about the map would come once per plan."""

    def warn(text: str) -> None:
        if text not in warned:
            warned.add(text)
            feedback.warn(f"{plan}: {text}" if is_own else text)

    return replace(feedback, warn=warn)


def describe_ranking(ranking: pd.DataFrame) -> list[str]:
    """Return the ranking as lines of a fixed-width table."""
    width = max(4, *(len(name) for name in ranking["plan"]))
    lines = [f"Rank  {'Plan':<{width}}  Probability  Discounted  Persons  Upper bound  Length"]
    lines += [
        f"{row.rank:>4}  {row.plan:<{width}}  {row.probability:>11.2%}  {row.discounted_probability:>10.2%}  "
        f"{row.persons_found:>7,}  {row.upper_bound:>11.2%}  {row.length_km:.1f} km  {row.notes}".rstrip()
        for row in ranking.itertuples()
    ]
    kinds = dict.fromkeys(
        f"{row.aircraft} with {row.camera if isinstance(row.camera, str) else 'a disc'}" for row in ranking.itertuples()
    )
    model = ranking["model"].iloc[0]
    return [*lines, f"For: {'; '.join(kinds)}" + (f", on the model {model}" if isinstance(model, str) else "")]
