"""An example of an own planner. Try it with: qsarenv plan SCENARIO --planner examples/spokes.py --out paths.gpkg"""

import numpy as np

from qsarenv.core import Scenario, Team


def spokes(scenario: Scenario, mission: Team, rng: np.random.Generator) -> list[np.ndarray]:
    """Each drone flies from the IPP to a point on the rim and back, again and again, at random bearings."""
    lines = []
    for _ in range(mission.drones):
        angles = rng.uniform(0, 2 * np.pi, int(mission.budget_m / scenario.radius_m) + 1)
        reach_m = scenario.radius_m * (np.arange(len(angles) * 2) % 2)
        bearings = np.repeat(angles, 2)
        lines.append(np.column_stack([reach_m * np.cos(bearings), reach_m * np.sin(bearings)]) + scenario.ipp_xy)
    return lines
