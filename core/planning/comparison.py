"""Rank planners and the user's own plans on one scenario, and note where a plan is not like for like."""

from __future__ import annotations

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import geopandas as gpd
import pandas as pd
import shapely

from ..flight.airspace import has_launch_points, launch_points, scene_of
from ..flight.budget import Budget, with_budgets
from ..flight.layers.plan_fields import LOG_FIELDS, PLAN_FIELDS
from ..flight.mission import Mission, PlannerSettings
from ..flight.notes import describe_basis
from ..flight.plan import Plan
from ..flight.resource import Resource, resource_for, team_of
from ..flight.rules import check, outlasts_battery
from ..flight.sun import describe_sun
from ..flight.violations import summaries_of
from ..flight.zone_layers import as_zones
from ..flight.zones import NoFlyZones
from ..geo.shapes import Polygons, as_polygon
from ..probability.scenario import Scenario
from ..scoring.score import Score
from ..scoring.scoring import score_with_notes
from ..sensing.sweeps import sensor_of
from ..values.cameras import Camera
from ..values.checks import check_choice
from ..values.clock_times import describe_moment
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from ..values.planners import Planner
from ..values.position import is_auto
from ..values.vocabulary import SCORE_TITLES
from .launch_choice import with_chosen_launches
from .planning import plan_sorties, with_usual_aircraft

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

_BUDGET_TOLERANCE = 0.001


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

    def describe(self) -> list[str]:
        """Return the ranking as lines of a fixed-width table."""
        ranking = self.ranking()
        width = max(4, *(len(name) for name in ranking["plan"]))
        lines = [f"Rank  {'Plan':<{width}}  Probability  Discounted  Persons  Upper bound  Length"]
        lines += [
            f"{row.rank:>4}  {row.plan:<{width}}  {row.probability:>11.2%}  {row.discounted_probability:>10.2%}  "
            f"{row.persons_found:>7,}  {row.upper_bound:>11.2%}  {row.length_km:.1f} km  {row.notes}".rstrip()
            for row in ranking.itertuples()
        ]
        drones = (drone for score in self.scores.values() for drone in score.plan.drones)
        start = self.mission.start_moment
        if start is not None:
            lines.append(f"From {describe_moment(start)}. {describe_sun(start, self.scenario.ipp)}.")
        return [*lines, describe_basis(drones, self.scenario.origin.model)]

    def _repr_html_(self) -> str:
        return str(self.ranking().to_html(index=False))

    def _row(self, name: str, score: Score) -> dict[str, object]:
        """Return a plan's row of the ranking, without its rank."""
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


def rank_plans(
    scenario: Scenario,
    mission: Mission,
    planners: Mapping[str, Planner],
    own_plans: Sequence[tuple[str, gpd.GeoDataFrame | Plan]],
    persons: gpd.GeoDataFrame,
    *,
    drone_field: str | None,
    rank_by: str,
    seed: int,
    no_fly: Polygons,
    within: Polygons,
    settings: PlannerSettings,
    feedback: Feedback,
) -> Comparison:
    """Score each planner's plan and each named own plan. `drone_field` groups the own layers that have it."""
    check_choice(rank_by, SCORE_TITLES, "score", "rank_by")
    if not planners and not own_plans:
        raise InputError("There is nothing to compare. Choose a planner, or a layer with your own paths.", "planners")
    if drone_field and own_plans and not any(_has_field(paths, drone_field) for _, paths in own_plans):
        raise InputError(f"None of your own plans has a field “{drone_field}”. Check its name.", "drone_field")

    with blaming("within"):
        area = None if within is None else as_polygon(within, scenario.crs, feedback)
    mission = with_usual_aircraft(mission, planners.values(), settings.conventions)
    launches = launch_points(scenario, team_of(mission))
    with blaming("no_fly"):
        zones = None if no_fly is None else as_zones(no_fly, scenario.crs, scene_of(scenario, launches), feedback)
    # All planners start from the same sites. The user's own plans keep theirs.
    as_given = mission
    if planners and settings.conventions == "exact":
        mission = with_chosen_launches(scenario, mission, zones, area, feedback)
        launches = launch_points(scenario, team_of(mission))

    plans = [*((name, None) for name in planners), *own_plans]
    scores: dict[str, Score] = {}
    warned: set[str] = set()
    for done, (name, paths) in enumerate(plans):
        step = feedback.part(done / len(plans), (done + 1) / len(plans))
        is_own = paths is not None
        step = _each_warning_once(step, warned, name, is_own)
        if paths is None:
            paths = plan_sorties(
                scenario,
                planners[name],
                mission,
                seed,
                no_fly=zones,
                within=area,
                settings=settings,
                feedback=step.part(0, 0.7),
            )
        with _naming_plan(name):
            scores[_unused_name(name, scores)] = score_with_notes(
                scenario,
                paths,
                as_given if is_own else mission,
                persons,
                drone_field=drone_field if _has_field(paths, drone_field) else None,
                conventions=settings.conventions,
                feedback=step.part(0.7, 1),
            )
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
        within=area,
        _zones=zones,
    )


def _has_field(paths: gpd.GeoDataFrame | Plan, name: str | None) -> bool:
    """Return whether paths are a layer with this field."""
    return not isinstance(paths, Plan) and name in paths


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


def differences(plan: Plan, scenario: Scenario, mission: Mission) -> list[str]:
    """Return a few words for each way in which a plan differs from the mission. `check` says what is unsafe."""
    team = team_of(mission)
    allowed = [resource_for(mission, name, index) for index, name in enumerate(plan.by_drone)]
    launches = shapely.multipoints(launch_points(scenario, team))
    half_swath_m = sensor_of(team[0]).swath_m / 2

    notes = []
    if not any(is_auto(each.launch) for each in team) and (start_m := _farthest_start_m(plan, launches)) > half_swath_m:
        notes.append(f"starts up to {start_m:,.0f} m from the {'launch point' if has_launch_points(team) else 'IPP'}")
    notes += _budget_notes(plan, scenario, allowed)
    notes += _setting_notes(plan, allowed, [each.camera for each in team], mission.auto_altitude)
    # An aircraft always returns, since its clock counts the way.
    ends = [
        flights[-1].xy[-1]
        for flights, resource in zip(plan.by_drone.values(), allowed, strict=True)
        if resource.return_to_launch and not flights[-1].resource.is_aircraft
    ]
    if ends and launches.distance(shapely.points(ends)).max() > half_swath_m:
        notes.append("does not return")
    if len(plan.by_drone) > len(team):
        notes.append(f"uses {len(plan.by_drone)} drones, not {len(team)}")
    return notes


def _farthest_start_m(plan: Plan, launches: shapely.Geometry) -> float:
    """Return how far from the mission's launch points any drone starts.

    An aircraft counts by its own launch point, because it breaks a rule if its line starts elsewhere.
    """
    starts = [
        plan.launch_of(name) if flights[0].resource.is_aircraft else flights[0].xy[0]
        for name, flights in plan.by_drone.items()
    ]
    return float(launches.distance(shapely.points(starts)).max())


def _budget_notes(plan: Plan, scenario: Scenario, allowed: Sequence[Resource]) -> Iterator[str]:
    """Yield how far the plan is over the mission's budget. A sortie that outlasts its own battery breaks a rule."""
    over_m, worst = 0.0, allowed[0]
    for flights, resource in zip(plan.by_drone.values(), allowed, strict=True):
        for flight, drone in zip(flights, with_budgets(flights, resource), strict=True):
            if outlasts_battery(flight):
                continue
            spare_m = Budget(drone, scenario.landscape, plan.zones).spare_m(flight.xy)
            if -spare_m > over_m:
                over_m, worst = -spare_m, resource
    if over_m <= worst.budget_m * _BUDGET_TOLERANCE:
        return
    if worst.clock.is_even:
        yield f"up to {over_m / 1000:,.2f} km over the budget"
    else:
        yield f"up to {worst.clock.seconds_for(over_m) / 60:,.1f} min over the budget"


def _setting_notes(
    plan: Plan, allowed: Sequence[Resource], cameras: Sequence[Camera | None], auto_altitude: bool
) -> Iterator[str]:
    """Yield each way in which the plan's drones are set otherwise than the mission's."""
    if others := [drone.camera for drone in plan.drones if drone.camera not in cameras]:
        yield "has no camera" if others[0] is None else f"has the camera {others[0]}"
    wind = allowed[0].conditions.describe_wind()
    if (own_wind := plan.describe_wind()) not in ("", wind) and allowed[0].is_aircraft:
        yield f"is timed in {own_wind}, not in {wind}"
    start = allowed[0].start
    if plan.start is not None and plan.start != start and any(drone.minds_light for drone in plan.drones):
        others_start = "by day" if start is None else f"at {describe_moment(start)}"
        yield f"starts at {describe_moment(plan.start)}, not {others_start}"
    for key, words in (("altitude_m", "flies at {:g} m"), ("fov_deg", "sees {:g}°"), ("speed_mps", "flies {:g} m/s")):
        pairs = [
            (getattr(drone, key), getattr(allowed[owner], key))
            for drone, owner in zip(plan.drones, plan.owners, strict=True)
            if (key != "fov_deg" or drone.camera is None)
            and not (key == "altitude_m" and auto_altitude and key in allowed[owner].assumed)
        ]
        if unlike := [pair for pair in pairs if not math.isclose(*pair, rel_tol=1e-6)]:
            value, usual = max(unlike)
            yield f"{words.format(value)}, not {usual:g}"
