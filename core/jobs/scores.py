"""This job scores paths as one team or as alternatives, and says where they are not safe to fly."""

from __future__ import annotations

from functools import partial
from typing import Any, overload

import geopandas as gpd

from ..flight.airspace import scene_of
from ..flight.layers.alternatives import alternatives_in, hint_at_alternatives, plan_field_of
from ..flight.layers.assignment_layer import Reports
from ..flight.mission import Mission
from ..flight.plan import Plan
from ..flight.radio import NO_ELEVATION
from ..flight.violations import as_record
from ..flight.zone_layers import GivenZones, as_zones
from ..flight.zones import NoFlyZones
from ..geo.projection import reproject
from ..probability.scenario import Scenario
from ..scoring.alternatives import ALL_LINES, Alternatives, PlanMessages, best_first, naming_plan
from ..scoring.score import Score
from ..scoring.scoring import score_with_notes
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, Feedback, QuietLog
from .arguments import (
    Files,
    Layer,
    Lines,
    Points,
    lines_of,
    mission_or_default,
    paths_of,
    points_of,
    polygons_of,
    scenario_of,
)
from .assignments import searched_on_foot
from .hazards import GivenHazards, known_hazards, with_given_hazards


@overload
def score_paths(
    scenario: Scenario,
    paths: Lines | None,
    mission: Mission | None = None,
    persons: Points | None = None,
    *,
    assignments: Layer | None = None,
    reported: Reports | None = None,
    no_fly: GivenZones | Files = None,
    hazards: GivenHazards | None = None,
    drone_field: str | None = None,
    conventions: str = "exact",
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Score: ...


@overload
def score_paths(
    scenario: Scenario,
    paths: Lines | None,
    mission: Mission | None = None,
    persons: Points | None = None,
    **keywords: Any,
) -> Score | Alternatives: ...


def score_paths(  # type: ignore[misc]
    scenario: Scenario,
    paths: Lines | None,
    mission: Mission | None = None,
    persons: Points | None = None,
    *,
    assignments: Layer | None = None,
    reported: Reports | None = None,
    no_fly: GivenZones | Files = None,
    hazards: GivenHazards | None = None,
    drone_field: str | None = None,
    plan_field: str | None = None,
    each_feature: bool = False,
    conventions: str = "exact",
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Score | Alternatives:
    """Score paths as they are: each is flown from its first vertex, and no budget cuts it short.

    Args:
        scenario: The map.
        paths: A GeoDataFrame or GeoSeries in any CRS; files of lines, logs or missions; or, in the scenario's CRS,
            shapely lines or an array of x and y for each. What their fields record, such as each drone's altitude,
            speed and schedule, counts. With `assignments`, they may be None.
        mission: The values given in it overrule those that the paths record. The rows of its team go to the
            drones of their names. It also gives the time horizon.
        persons: Points to be marked as found or missed: those of `sample_persons`, a file, or rows of x and y.
        assignments: Those of `assign_teams`, as a frame or a file. Each counts with its team's track if that is among
            the paths, else with its reported POD, and else as planned.
        reported: The PODs that teams report, as {"Alpha": 0.6} or "Alpha=60%; Bravo 2=45%", where 2 is an
            assignment's number.
        no_fly: Zones, as for `plan_paths`, beside any that the paths record. A sortie that enters one is a violation.
        hazards: A file or a frame of points and lines with a `height`, an OpenStreetMap file, or a list of those.
            They join the scenario's and the paths' own. "none" is your word that there are no others.
        drone_field: Features with the same value in this field are one drone. Without it, each feature is a drone,
            unless the features are numbered sorties.
        plan_field: Tells alternatives apart. Each value is a plan of its own, scored as if the others were not flown.
        each_feature: Whether each feature is such a plan, in place of a field.
        conventions: "exact", or "published" to compute the two probabilities as the SAREnv authors did.
        feedback: Where messages and progress go.

    Returns:
        A `Score`, with its tables by drone and over time. With `plan_field` or `each_feature`, the `Alternatives`,
        which have one for each plan.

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
    alternatives = score_plans(
        scenario,
        paths,
        mission,
        persons,
        assignments=assignments,
        reported=reported,
        no_fly=no_fly,
        hazards=hazards,
        drone_field=drone_field,
        plan_field=plan_field,
        each_feature=each_feature,
        conventions=conventions,
        splits_ranked=False,
        feedback=feedback,
    )
    return alternatives if alternatives.is_split else alternatives.scores[ALL_LINES]


def score_plans(
    scenario: Scenario,
    paths: Lines | None,
    mission: Mission | None = None,
    persons: Points | None = None,
    *,
    assignments: Layer | None = None,
    reported: Reports | None = None,
    no_fly: GivenZones | Files = None,
    hazards: GivenHazards | None = None,
    drone_field: str | None = None,
    plan_field: str | None = None,
    each_feature: bool = False,
    conventions: str = "exact",
    splits_ranked: bool = True,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Alternatives:
    """Return what `score_paths` does, but a single team too as `Alternatives`, so that front ends treat both alike.

    Lines that were ranked before are told apart as they were then, or refused without `splits_ranked`.
    """
    crs = scenario_of(scenario).crs
    mission = mission_or_default(mission)
    with QuietLog(feedback) as feedback:
        lines = None if paths is None else paths_of(paths, crs, mission, feedback)
        lines, areas = searched_on_foot(scenario, lines, mission, assignments, reported, feedback)
        if lines is not None and (known := known_hazards(lines, scenario, crs)[0]) is not scenario.landscape.hazards:
            scenario = scenario.with_hazards(known)
        scenario = with_given_hazards(scenario, hazards, feedback)
        score = partial(
            score_with_notes,
            scenario,
            mission=mission,
            persons=points_of(persons, crs, "persons"),
            areas=areas,
            drone_field=drone_field,
            conventions=conventions,
            zones=None if lines is None else _zones_of(no_fly, scenario, lines, feedback),
        )
        if splits_ranked and isinstance(lines, gpd.GeoDataFrame):
            plan_field = plan_field_of(lines, plan_field, each_feature)
        if lines is None or not (plan_field or each_feature):
            layers = {ALL_LINES: gpd.GeoDataFrame(geometry=[], crs=crs)} if lines is None else {}
            if isinstance(lines, gpd.GeoDataFrame):
                layers[ALL_LINES] = lines.reset_index(drop=True)
                hint_at_alternatives(lines, mission, drone_field, feedback)
            return Alternatives(scores={ALL_LINES: score(lines, feedback=feedback)}, _layers=layers, is_split=False)

        layers = alternatives_in(lines_of(lines, crs, feedback), plan_field, each_feature)
        messages = PlanMessages(feedback)
        scores = {}
        for done, (name, layer) in enumerate(layers.items()):
            step = messages.of(name, feedback.part(done / len(layers), (done + 1) / len(layers)))
            with naming_plan(name):
                scores[name] = score(layer.reset_index(drop=True), feedback=step)
        messages.tell()
    return Alternatives(scores=best_first(scores, "probability"), _layers=layers)


def _zones_of(
    no_fly: GivenZones | Files, scenario: Scenario, lines: gpd.GeoDataFrame | Plan, feedback: Feedback
) -> NoFlyZones | None:
    """Return the given zones around the search area and the lines, which may leave it, or None if none are given."""
    if no_fly is None or isinstance(no_fly, NoFlyZones):
        return no_fly
    layer = lines_of(lines, scenario.crs, feedback)
    with blaming("paths"):
        vertices = reproject(layer, scenario.crs).get_coordinates().to_numpy()
    with blaming("no_fly"):
        return as_zones(polygons_of(no_fly, "no_fly", feedback), scenario.crs, scene_of(scenario, vertices), feedback)


def figures_of(score: Score) -> dict[str, Any]:
    """Return a score's single figures and its violations, as plain values for JSON."""
    return score.summary() | {"violations": [as_record(each) for each in score.violations]}


def figures_of_plans(alternatives: Alternatives) -> dict[str, Any]:
    """Return the best plan's figures and its name, and under `plans` the figures of each, as plain values for JSON."""
    ranks = alternatives.ranking()["rank"].tolist()
    plans = [
        {"rank": rank, "plan": name, **figures_of(score)}
        for rank, (name, score) in zip(ranks, alternatives.scores.items(), strict=True)
    ]
    return figures_of(alternatives.scores[alternatives.best]) | {"best_plan": alternatives.best, "plans": plans}


def known_radio_shadow(score: Score) -> gpd.GeoDataFrame:
    """Return a score's radio shadow. Without elevation it is refused, since an empty layer would pass for none."""
    if score.landscape.terrain is None:
        raise InputError(NO_ELEVATION, "radio_shadow")
    return score.radio_shadow
