"""The map as a density that can be read anywhere."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import map_coordinates

from ...geo.arrays import Floats
from ...probability.scenario import Scenario


def density_at(scenario: Scenario, xy: Floats) -> Floats:
    """Probability per square metre, interpolated between cell centres."""
    column, row = (scenario.grid.to_cell_units(xy) - 0.5).T
    values = map_coordinates(scenario.probability, [row, column], order=1, mode="grid-constant", prefilter=False)
    return np.asarray(values / scenario.grid.cell_area_m2)
