"""This module warns of paths that leave the map."""

from __future__ import annotations

from ..flight.plan import Plan, lines_of
from ..probability.scenario import Scenario
from ..sensing.sweeps import sweeps_of
from ..values.feedback import Feedback

_NOTABLE_SHARE = 0.01


def warn_of_places(scenario: Scenario, plan: Plan, feedback: Feedback) -> None:
    """Warn of paths that lie outside the search area, wholly or in part."""
    straying = {
        name: lines_of(flights)
        for name, flights in plan.by_drone.items()
        if not all(scenario.contains(*flight.xy.T).all() for flight in flights)
    }
    if not straying:
        return
    reach_m = max(sweep.sensor.swath_m for sweep in sweeps_of(plan.flights)) / 2
    gaps_m = {name: scenario.search_area.distance(lines) for name, lines in straying.items()}
    if off := {name: gap_m for name, gap_m in gaps_m.items() if gap_m > reach_m}:
        feedback.warn(
            f"{len(off)} of {len(plan.by_drone)} paths (drone {', '.join(list(off)[:10])}) lie wholly off the map, "
            f"the nearest {min(off.values()) / 1000:,.2f} km from the search area, and score nothing. "
            "Check their coordinate system and the size."
        )
    in_view = scenario.search_area.buffer(reach_m)
    outside_m = sum(lines.difference(in_view).length for name, lines in straying.items() if name not in off)
    if outside_m > _NOTABLE_SHARE * plan.length_m:
        feedback.warn(f"{outside_m / 1000:,.2f} km of the paths run outside the search area, and score nothing there.")
