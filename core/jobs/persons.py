"""This job samples lost persons, to count how many of them a plan finds."""

from __future__ import annotations

import geopandas as gpd

from ..probability.persons import draw_persons
from ..probability.scenario import Scenario
from ..values.checks import check_kind
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from .arguments import scenario_of


def sample_persons(
    scenario: Scenario | None,
    count: int = 100,
    *,
    seed: int = 0,
    uniform_share: float = 0.0,
    features: gpd.GeoDataFrame | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> gpd.GeoDataFrame:
    """Draw places where the lost person may be, to count how many of them a plan finds.

    Args:
        scenario: The map to draw from, whose search area holds all persons. With None, `features` are needed, and
            their convex hull is the search area.
        count: How many persons to draw.
        seed: The same seed gives the same persons.
        uniform_share: The share of the persons, from 0 to 1, who are spread evenly over the search area instead.
        features: Polygons with a field `poa`, in any CRS, to draw from in place of the map: first a polygon by its
            `poa`, then a point in it.
        feedback: Where messages and progress go.

    Returns:
        Points in the scenario's CRS or, without a scenario, in the features' UTM zone. The field `person` numbers them
        from 1, and `source` is "map", "features" or "uniform".

    Example:
        >>> persons = sample_persons(load_scenario("steg"), 50, seed=1, uniform_share=0.2)
        >>> persons["source"].value_counts().to_dict()
        {'map': 40, 'uniform': 10}
    """
    if scenario is not None:
        scenario_of(scenario)
    if features is not None:
        check_kind(features, gpd.GeoDataFrame, "features", "Read them with geopandas.read_file.")
    if features is not None and scenario is not None:
        if scenario.origin.searches:
            feedback.warn("The features' POA is from before the searches. Sample from the map to allow for them.")
        if scenario.case.shapes_the_map or scenario.case.cut_at_reach:
            feedback.warn("The features' POA knows no direction, clue, hypothesis or time. Sample from the map.")
    return draw_persons(scenario, count, seed=seed, uniform_share=uniform_share, features=features, feedback=feedback)
