"""Log what thinning the waypoints costs a plan."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..flight.mission import Mission
from ..flight.plan import Plan
from ..flight.resource import Flight
from ..geo.projection import transformer
from ..landscape.landscape import Landscape
from ..probability.scenario import Scenario
from ..scoring.score import Score
from ..scoring.scoring import score_plan
from ..sensing.detection import sightings
from ..sensing.notes import report_sensors
from ..values.feedback import SILENT, Feedback
from .lines import Line


def log_scores(
    lines: Sequence[Line], flown: Plan, level: Landscape, scenario: Scenario | None, feedback: Feedback
) -> None:
    """Log the score of the exported lines before and after thinning. Without a map, the ground seen stands for it."""
    before = [line.flight.resource.fly_evenly(line.xy, level) for line in lines if not line.is_left_out]
    after = [flight for line, flight in zip(lines, flown.flights, strict=True) if not line.is_left_out]
    figures = []
    for done, flights in enumerate((before, after)):
        feedback.progress(done / 2)
        vertices = sum(len(flight.xy) for flight in flights)
        length_km = sum(flight.length_m for flight in flights) / 1000
        text = f"{vertices:,} vertices, {length_km:,.2f} km"
        if scenario is None:
            area_km2 = sightings(level, flights, SILENT).area_m2.sum() / 1e6
            figures.append(f"{text}, {area_km2:,.3f} km² seen")
        else:
            only_first_warnings = SILENT if done else replace(SILENT, warn=feedback.warn)
            score = _score(flights, flown.crs, scenario, only_first_warnings)
            figures.append(f"{text}, {score.area_km2:,.3f} km² seen, chance of finding (POS) {score.probability:.3%}")
    advice = " Give the map to see the chance of finding too." if scenario is None else ""
    feedback.info(f"Before thinning: {figures[0]}. After: {figures[1]}.{advice}")


def _score(flights: Sequence[Flight], crs: str, scenario: Scenario, feedback: Feedback) -> Score:
    """Score the flights' routes on a map, at their drones' altitudes and at an even speed."""
    to_map = transformer(crs, scenario.crs).transform
    ground = scenario.landscape.with_voids_bridged()
    on_map = [
        flight.resource.fly_evenly(np.column_stack(to_map(*flight.xy.T)), ground, flight.start_s) for flight in flights
    ]
    plan = Plan(crs=scenario.crs, flights=tuple(on_map))
    report_sensors(plan, scenario.landscape, feedback)
    return score_plan(scenario, plan, Mission(), None, "exact", feedback)
