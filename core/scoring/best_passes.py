"""The most that passes can find where the POD differs by place: each goes to the cell where it gains most.

The k-th pass over a cell gains its probability × gap × POD × (1 - POD)^(k - 1). Put a price on a pass, and let each
cell take the passes that gain more than that. Their profit, plus the price of all passes that there are, is at least
the best plan's gain, whatever the price. So the lowest such sum is the bound.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.optimize import minimize_scalar

from ..geo.arrays import Floats
from ..probability.scenario import Scenario
from ..sensing.searched import SearchedScenario

_LEAST_PRICE = 1e-12  # of the best pass's gain


def best_passes(scenario: Scenario, effort_m2: float, best_pod: float, minds_cover: bool) -> float:
    """For passes whose areas times their PODs sum to `effort_m2`. No POD is above `best_pod`."""
    passes = effort_m2 / best_pod / scenario.grid.cell_area_m2
    at_first, findable = _findable(scenario, minds_cover)
    if not at_first.any():
        return 0.0
    if not isinstance(scenario, SearchedScenario) and len(at_first) > passes + 1:
        at_first = findable = np.partition(at_first, -int(passes + 1))[-int(passes + 1) :]
    first_gain = at_first * best_pod
    log_miss = math.log(max(1 - best_pod, 1e-12))

    def total(log_price: float) -> float:
        price = math.exp(log_price)
        worth_it = first_gain > price
        price_share = price / first_gain[worth_it]
        taken = np.ceil(np.log(price_share) / log_miss)
        profit = at_first[worth_it] * -np.expm1(taken * log_miss) - taken * price
        profit_on_rest = findable[worth_it] * (1 - price_share)
        return float(np.minimum(profit, profit_on_rest).sum() + passes * price)

    highest = math.log(first_gain.max())
    lowest = minimize_scalar(total, bounds=(highest + math.log(_LEAST_PRICE), highest), options={"xatol": 1e-4})
    return min(float(lowest.fun), total(highest))


def _findable(scenario: Scenario, minds_cover: bool) -> tuple[Floats, Floats]:
    """For the cells that hold any: the probability in view before earlier searches, and at most what is left of it."""
    holds = scenario.probability > 0
    values = scenario.probability[holds]
    gaps = scenario.landscape.gaps if minds_cover else None
    at_first = values if gaps is None else values * gaps[holds]
    if isinstance(scenario, SearchedScenario):
        at_first = at_first / scenario.share_left[holds].clip(1e-9)
    return at_first, np.minimum(at_first, values)
