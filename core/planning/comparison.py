"""Rank planners and the user's own plans on one scenario, and note where a plan is not like for like."""

from __future__ import annotations

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import geopandas as gpd
import pandas as pd
import shapely

from ..flight.airspace import has_launch_points, launch_points, scene_of
from ..flight.budget import Budget, resource_for, with_budgets
from ..flight.layers.plan_fields import LOG_FIELDS, PLAN_FIELDS, SCOPE_FIELDS
from ..flight.mission import Mission, PlannerSettings
from ..flight.notes import to_plan_for
from ..flight.plan import Plan
from ..flight.resource import Resource, team_of
from ..flight.rules import outlasts_battery
from ..flight.sun import describe_sun
from ..flight.violations import summaries_of
from ..flight.zone_layers import as_zones
from ..geo.shapes import Polygons, as_polygon
from ..probability.scenario import Scenario
from ..scoring.alternatives import PlanMessages, best_first, naming_plan, ranking_lines, ranking_of
from ..scoring.score import Score
from ..scoring.scoring import score_with_notes
from ..sensing.sweeps import sensor_of
from ..values.cameras import Camera
from ..values.checks import check_choice
from ..values.clock_times import describe_moment
from ..values.errors import InputError, blaming
from ..values.feedback import SILENT, Feedback
from ..values.planners import Planner
from ..values.position import is_auto
from ..values.vocabulary import SCORE_TITLES
from .launch_choice import with_chosen_launches
from .like_for_like import describe_time, in_wind_of, records_wind, with_recorded_settings, with_time_of
from .planning import in_last_wind, plan_sorties, with_usual_aircraft

_BUDGET_TOLERANCE = 0.001


@dataclass(frozen=True, kw_only=True, eq=False)
class Comparison:
    """A comparison holds several plans on one map. `compare_plans` makes one.

    Attributes:
        scores: Each plan's `Score` by its name, the best first.
        planners: The names of the plans that the planner of that name made.
        time_of: The name of your plan whose time the planners were given, or None.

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
    time_of: str | None = None

    def ranking(self) -> pd.DataFrame:
        """Return a table with a row per plan.

        Equal scores share a rank. `notes` has what makes a plan unsafe, or not like for like.
        """
        notes = [
            summaries_of(score.violations)
            + ([] if name == self.time_of else differences(score.plan, self.scenario, self.mission))
            for name, score in self.scores.items()
        ]
        return ranking_of(self.scores, self.rank_by).assign(notes=["; ".join(each) for each in notes])

    def describe(self) -> list[str]:
        """Return the ranking as lines of a fixed-width table, and what it is for."""
        lines = [*ranking_lines(self.ranking(), self.scores), *self.describe_time()]
        if (start := self.mission.start_moment) is not None:
            lines.append(f"From {describe_moment(start)}. {describe_sun(start, self.scenario.ipp)}.")
        return lines

    def describe_time(self) -> list[str]:
        """Return a line with what the planners were given of your plan, or no line if they were not given its time."""
        if self.time_of is None:
            return []
        return [describe_time(self.time_of, self.scores[self.time_of].plan, self.mission)]

    def _repr_html_(self) -> str:
        return str(self.ranking().to_html(index=False))

    def paths(self) -> gpd.GeoDataFrame:
        """Return the lines of all plans, with a row per plan and drone."""
        lines = pd.concat([score.paths().assign(plan=name) for name, score in self.scores.items()], ignore_index=True)
        recorded = [name for name in (*PLAN_FIELDS, *SCOPE_FIELDS, *LOG_FIELDS) if name in lines and name != "drone"]
        return lines[["plan", "drone", "probability", "length_km", "conventions", *recorded, "geometry"]]


def rank_plans(
    scenario: Scenario,
    mission: Mission,
    planners: Mapping[str, Planner],
    own_plans: Sequence[tuple[str, gpd.GeoDataFrame | Plan]],
    persons: gpd.GeoDataFrame,
    *,
    drone_field: str | None,
    same_time: bool,
    rank_by: str,
    seed: int,
    no_fly: Polygons,
    within: Polygons,
    settings: PlannerSettings,
    feedback: Feedback,
) -> Comparison:
    """Score each planner's plan and each named own plan. `drone_field` groups the own layers that have it.

    Own plans are scored first. The planners take after them wholly with `same_time`, and else in what is not given.
    """
    check_choice(rank_by, SCORE_TITLES, "score", "rank_by")
    _check_plans(planners, own_plans, drone_field, same_time)

    with blaming("within"):
        area = None if within is None else as_polygon(within, scenario.crs, feedback)
    mission = with_usual_aircraft(mission, planners.values(), settings.conventions)
    launches = launch_points(scenario, team_of(mission))
    with blaming("no_fly"):
        zones = None if no_fly is None else as_zones(no_fly, scenario.crs, scene_of(scenario, launches), feedback)

    own: dict[str, gpd.GeoDataFrame | Plan] = {}
    for name, paths in own_plans:
        own[_unused_name(name, [*planners, *own])] = paths
    messages = PlanMessages(feedback)
    shares = {name: done for done, name in enumerate([*own, *planners])}

    def step_of(name: str) -> Feedback:
        return messages.of(name, feedback.part(shares[name] / len(shares), (shares[name] + 1) / len(shares)))

    score = partial(score_with_notes, scenario, persons=persons, conventions=settings.conventions)
    if planners and not all(map(records_wind, own.values())):
        mission = in_last_wind(mission, scenario, feedback)
    own_scores = {}
    for name, paths in own.items():
        step, field = step_of(name), drone_field if _has_field(paths, drone_field) else None
        with naming_plan(name):
            own_scores[name] = score(paths, mission, drone_field=field, zones=zones, feedback=step)

    mission = to_plan_for(mission, feedback) if planners else mission
    time_of = next(iter(best_first(own_scores, rank_by))) if same_time and planners else None
    if time_of is not None:
        model = own_scores[time_of].plan
        mission = with_time_of(model, scenario, mission, feedback)
        zones = model.all_zones if model.all_zones.zones else zones
    elif planners:
        mission = with_recorded_settings(mission, [each.plan for each in own_scores.values()], feedback)
    if planners:
        mission = in_wind_of(mission, [each.plan for each in own_scores.values()], scenario, feedback)
    # All planners start from the same sites. The user's own plans keep theirs.
    if planners and settings.conventions == "exact":
        mission = with_chosen_launches(scenario, mission, zones, area, feedback)
        launches = launch_points(scenario, team_of(mission))

    plan_with = partial(
        plan_sorties, no_fly=zones, within=area, settings=settings, known_ground={}, will_be_scored=True
    )
    scores = {}
    for name, planner in planners.items():
        step = step_of(name)
        plan = plan_with(scenario, planner, mission, seed, feedback=step.part(0, 0.7))
        with naming_plan(name):
            scores[name] = score(plan, mission, feedback=replace(step.part(0.7, 1), info=SILENT.info))
    messages.tell(planners)
    scores |= own_scores
    drones = [drone for each in scores.values() for drone in each.plan.drones]
    return Comparison(
        scenario=scenario,
        mission=mission,
        scores=best_first(scores, rank_by),
        rank_by=rank_by,
        persons=len(persons),
        seed=seed,
        planners=tuple(name for name, planner in planners.items() if planner == name),
        no_fly=None if zones is None else zones.binding(drones, launches, scenario.landscape.terrain),
        within=area,
        time_of=time_of,
    )


def _check_plans(
    planners: Mapping[str, Planner],
    own_plans: Sequence[tuple[str, gpd.GeoDataFrame | Plan]],
    drone_field: str | None,
    same_time: bool,
) -> None:
    """Refuse a comparison without plans, and settings for own plans that none of them can meet."""
    if not planners and not own_plans:
        raise InputError("There is nothing to compare. Choose a planner, or a layer with your own paths.", "planners")
    if drone_field and own_plans and not any(_has_field(paths, drone_field) for _, paths in own_plans):
        raise InputError(f"None of your own plans has a field “{drone_field}”. Check its name.", "drone_field")
    if same_time and not own_plans:
        raise InputError("The planners can get the time of your own plan only if you give one.", "same_time")


def _has_field(paths: gpd.GeoDataFrame | Plan, name: str | None) -> bool:
    """Return whether paths are a layer with this field."""
    return not isinstance(paths, Plan) and name in paths


def _unused_name(name: str, used: Container[str]) -> str:
    """Return `name`, or if that is used the first of "name (2)", "name (3)" and so on that is not."""
    candidate = name
    number = 1
    while candidate in used:
        number += 1
        candidate = f"{name} ({number})"
    return candidate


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
