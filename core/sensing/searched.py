"""A searched map's history says where in each cell earlier searches have left the probability."""

from __future__ import annotations

from ..flight.plan import Plan
from ..probability.scenario import Scenario
from .sweeps import Sweep

FORGOTTEN_FLIGHTS = (
    "The map's first version and earlier flights are not beside it, or one of them was edited. What remains in a "
    "cell is taken to be spread evenly over it, which overrates flying the same line again. To avoid that, use the "
    "scenario folder of the update."
)


def earlier_sweeps(scenario: Scenario) -> tuple[Sweep, ...]:
    """Return the sweeps that have searched a scenario, which for a plain map are none."""
    return () if scenario.history is None else tuple(scenario.history.sweeps)


def earlier_periods(scenario: Scenario) -> tuple[Plan, ...]:
    """Return the plans that were flown on a scenario, as far as they are known."""
    return () if scenario.history is None else tuple(scenario.history.plans)
