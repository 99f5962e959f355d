"""What sightings are worth on a map."""

from __future__ import annotations

import numpy as np

from ..flight.mission import Mission
from ..geo.arrays import Floats
from ..probability.scenario import Scenario
from ..sensing.tiling import Sightings


def gains_of(scenario: Scenario, seen: Sightings, mission: Mission) -> dict[str, Floats]:
    """What each sighting adds to the two probabilities."""
    gain = scenario.probability.take(seen.cell)
    gain[seen.cell < 0] = 0
    gain *= seen.area_m2 / scenario.grid.cell_area_m2
    discounted = -mission.discount_rate_per_s * seen.time_s
    np.exp(discounted, out=discounted)
    discounted *= gain
    return {"probability": gain, "discounted_probability": discounted}
