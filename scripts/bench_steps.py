"""This is the benchmark's table for `Search`: what a step of one cell costs, early and late in an episode."""

from __future__ import annotations

import math
import time
from dataclasses import replace

import numpy as np

from qsarenv.core import Mission, Scenario, Search, sample_persons
from qsarenv.core.values.feedback import SILENT
from qsarenv.scripts.bench_cameras import CAMERA, in_the_mountains
from qsarenv.scripts.timing import row

TURNING_SHARE = 0.2


def step_times_s(scenario: Scenario, mission: Mission, steps: int, on_grid: bool = True) -> list[float]:
    """Return the time of each step of a walk that turns now and then, and back at the rim.

    There are 100 persons, and the drones take turns.
    """
    search = Search(scenario, mission, sample_persons(scenario), feedback=SILENT)
    rng = np.random.default_rng(0)
    headings = rng.uniform(0, 2 * math.pi, mission.drones)
    times_s = []
    for step in range(steps):
        index = step % mission.drones
        xy = np.array(search.positions[index + 1])
        east_m, north_m = xy - scenario.ipp_xy
        if math.hypot(east_m, north_m) > scenario.radius_m:
            headings[index] = math.atan2(-north_m, -east_m)
        elif rng.random() < TURNING_SHARE:
            headings[index] += rng.normal(0, 1)
        direction = np.array([math.cos(headings[index]), math.sin(headings[index])])
        to = xy + scenario.grid.cell_m * (direction.round() if on_grid else direction + rng.normal(0, 0.01, 2))

        start = time.perf_counter()
        status = search.move(index + 1, to).status
        times_s.append(time.perf_counter() - start)
        if status != "flown":
            raise RuntimeError(f"The budget ended after {step} of {steps} steps.")
    return times_s


def step_table(scenario: Scenario, u: float) -> None:
    """Print the table, in which each figure is the mean of a tenth of the episode."""
    far = Mission(aircraft="ideal", drones=1, budget_m=500_000)
    team = Mission(aircraft="ideal", budget_m=100_000)
    aircraft = Mission(aircraft="M3T", camera=CAMERA)
    print("\n| A step of one cell in `Search` | Seconds | Ratio | Target | Met |\n|---|---|---|---|---|")
    for work, times_s, target in (
        ("One drone", step_times_s(scenario, far, 10_000), 0.001),
        ("Off the cells' centres", step_times_s(scenario, far, 10_000, on_grid=False), None),
        ("Five drones with a POD of 0.8", step_times_s(scenario, replace(team, pod=0.8), 2_000), None),
        (f"Five with the {CAMERA}", step_times_s(scenario, replace(team, camera=CAMERA), 2_000), None),
        ("Five M3T with it, in the mountains", step_times_s(in_the_mountains(scenario), aircraft, 1_000), None),
    ):
        steps = len(times_s)
        row(f"{work}: early in {steps:,} steps", float(np.mean(times_s[: steps // 10])), "U", u, target)
        row(f"{work}: late", float(np.mean(times_s[-steps // 10 :])), "U", u, target)
