"""This is an own planner. Try it with: qsarenv plan SCENARIO --planner examples/spokes.py --out paths.gpkg"""

import numpy as np

from qsarenv.core import Mission, Scenario


def spokes(scenario: Scenario, mission: Mission, rng: np.random.Generator) -> list[np.ndarray]:
    """Each drone flies from the IPP to a random cell of the map and back, again and again.

    For real aircraft, a planner is called once for each, with the map of that aircraft's own area.
    """
    cells = scenario.grid.centres(np.flatnonzero(scenario.probability))
    mean_m = max(np.hypot(*(cells - scenario.ipp_xy).T).mean(), scenario.grid.cell_m)
    lines = []
    for _ in range(mission.drones):
        targets = rng.choice(cells, int((mission.budget_m or 0) / mean_m) + 2)
        line = np.full((2 * len(targets), 2), scenario.ipp_xy)
        line[1::2] = targets
        lines.append(line)
    return lines
