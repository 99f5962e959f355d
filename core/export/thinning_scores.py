"""What thinning the waypoints costs a plan, for the log of an export."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..flight.layers.plan_to_layer import sortie_layer
from ..flight.plan import Plan
from ..flight.resource import Flight
from ..landscape.landscape import Landscape
from ..probability.scenario import Scenario
from ..scoring.scoring import score_paths
from ..sensing.coverage import sightings
from ..values.aircraft import IDEAL
from ..values.feedback import SILENT, Feedback


def log_scores(
    planned: Sequence[Flight],
    exported: Sequence[Flight],
    level: Landscape,
    scenario: Scenario | None,
    feedback: Feedback,
) -> None:
    """Without a map, the ground seen stands for the score."""
    for done, (moment, flights) in enumerate((("Before", planned), ("After", exported))):
        feedback.progress(done / 2)
        plan = Plan(crs=level.grid.crs, flights=tuple(flights))
        text = (
            f"{moment} thinning: {sum(len(flight.xy) for flight in flights):,} vertices, {plan.length_m / 1000:,.2f} km"
        )
        if scenario is None:
            area_km2 = sightings(level, flights, SILENT).area_m2.sum() / 1e6
            advice = ". Give the map to see the probability too." if done else ""
            feedback.info(f"{text}, {area_km2:,.3f} km² seen{advice}")
        else:
            only_first_warnings = SILENT if done else replace(SILENT, warn=feedback.warn)
            untimed = sortie_layer(plan).assign(aircraft=IDEAL).drop(columns="ceiling_m", errors="ignore")
            score = score_paths(scenario, untimed, drone_field="drone", feedback=only_first_warnings)
            feedback.info(f"{text}, {score.area_km2:,.3f} km² seen, probability of detection {score.probability:.3%}")
