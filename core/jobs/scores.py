"""This job scores paths, and says where they are not safe to fly."""

from __future__ import annotations

from typing import Any

import geopandas as gpd

from ..flight.mission import Mission
from ..flight.radio import NO_ELEVATION
from ..flight.violations import as_record
from ..probability.scenario import Scenario
from ..scoring.score import Score
from ..scoring.scoring import score_with_notes
from ..values.errors import InputError
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from .arguments import (
    Lines,
    Points,
    mission_or_default,
    paths_of,
    points_of,
    scenario_of,
)
from .hazards import GivenHazards, known_hazards, with_given_hazards


def score_paths(
    scenario: Scenario,
    paths: Lines,
    mission: Mission | None = None,
    persons: Points | None = None,
    *,
    hazards: GivenHazards | None = None,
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
        mission: The values given in it overrule those that the paths record. The rows of its team go to the
            drones of their names. It also gives the time horizon.
        persons: Points to be marked as found or missed: those of `sample_persons`, a file, or rows of x and y.
        hazards: A file or a frame of points and lines with a `height`, an OpenStreetMap file, or a list of those.
            They join the scenario's and the paths' own. "none" is your word that there are no others.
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
    mission = mission_or_default(mission)
    lines = paths_of(paths, crs, mission, feedback)
    known, _ = known_hazards(lines, scenario, crs)
    if known is not scenario.landscape.hazards:
        scenario = scenario.with_hazards(known)
    return score_with_notes(
        with_given_hazards(scenario, hazards, feedback),
        lines,
        mission,
        points_of(persons, crs, "persons"),
        drone_field=drone_field,
        conventions=conventions,
        feedback=feedback,
    )


def figures_of(score: Score) -> dict[str, Any]:
    """Return a score's single figures and its violations, as plain values for JSON."""
    return score.summary() | {"violations": [as_record(each) for each in score.violations]}


def known_radio_shadow(score: Score) -> gpd.GeoDataFrame:
    """Return a score's radio shadow. Without elevation it is refused, since an empty layer would pass for none."""
    if score.landscape.terrain is None:
        raise InputError(NO_ELEVATION, "radio_shadow")
    return score.radio_shadow
