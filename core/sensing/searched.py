"""A searched map knows where in each cell earlier searches have left the probability."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property

from ..flight.plan import Plan
from ..geo.arrays import Floats
from ..probability.scenario import Scenario
from ..values.feedback import SILENT
from .passes import remaining_share
from .sweeps import Sweep

FORGOTTEN_FLIGHTS = (
    "The map's first version and earlier flights are not beside it, or one of them was edited. What remains in a "
    "cell is taken to be spread evenly over it, which overrates flying the same line again. To avoid that, use the "
    "scenario folder of the update."
)


@dataclass(frozen=True, kw_only=True, eq=False)
class SearchedScenario(Scenario):
    """A searched scenario is a map after the sweeps `searched` found nobody.

    Where that is known, it is the map `first` after `periods`.
    """

    searched: tuple[Sweep, ...] = field(repr=False)
    first: Scenario | None = field(default=None, repr=False)
    periods: tuple[Plan, ...] = field(default=(), repr=False)

    @cached_property
    def share_left(self) -> Floats:
        """Return the share of each cell's first probability that the sweeps did not find."""
        return remaining_share(self.landscape, self.searched, SILENT)

    def _holding_share(self) -> Floats:
        return self.share_left


def with_sweeps(scenario: Scenario, sweeps: Sequence[Sweep]) -> Scenario:
    """Return the scenario as these sweeps left it. Without any, it is a plain map."""
    values = {each.name: getattr(scenario, each.name) for each in fields(Scenario)}
    return SearchedScenario(**values, searched=tuple(sweeps)) if sweeps else Scenario(**values)


def earlier_sweeps(scenario: Scenario) -> tuple[Sweep, ...]:
    """Return the sweeps that have searched a scenario, which for a plain map are none."""
    return scenario.searched if isinstance(scenario, SearchedScenario) else ()


def earlier_periods(scenario: Scenario) -> tuple[Plan, ...]:
    """Return the plans that were flown on a scenario, as far as they are known."""
    return scenario.periods if isinstance(scenario, SearchedScenario) else ()
