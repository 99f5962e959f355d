"""Set the optimised planner beside the best other built-in planner, as Markdown tables.

Usage: planner_figures.py SCENARIO...
"""

from __future__ import annotations

import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np

from qsarenv.core import Mission, load_scenario, plan_paths, score_paths
from qsarenv.core.scoring.bound import upper_bound
from qsarenv.core.values.feedback import SILENT
from qsarenv.core.values.vocabulary import BUILT_IN_PLANNERS, OBJECTIVES, SCORE_TITLES

TEAMS = ((5, 20), (5, 5), (1, 20), (1, 5))


def figures(objective: str, source: str, team: tuple[int, int]) -> tuple[float, float, float, float]:
    """The optimised and the best other score as shares of the upper bound; its turns and waypoints per km."""
    scenario, mission = (
        load_scenario(source, "medium", feedback=SILENT),
        Mission(drones=team[0], budget_m=team[1] * 1000),
    )
    plans = {
        name: plan_paths(scenario, name, mission, objective=objective, feedback=SILENT) for name in BUILT_IN_PLANNERS
    }
    scores = {name: score_paths(scenario, paths, mission, feedback=SILENT) for name, paths in plans.items()}
    ours, bound = scores.pop("optimised"), upper_bound(scenario, mission, mission.drones * mission.budget_m)
    other = max(getattr(score, objective) for score in scores.values())
    return getattr(ours, objective) / bound, other / bound, ours.turns_per_km, ours.waypoints_per_km


def main(sources: list[str]) -> None:
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(figures, *zip(*product(OBJECTIVES, sources, TEAMS), strict=True)))
    for objective, table in zip(
        OBJECTIVES, np.reshape(results, (len(OBJECTIVES), len(sources), len(TEAMS), 4)), strict=True
    ):
        print(f"\n| {SCORE_TITLES[objective]} |", *(f"{n} × {km} km |" for n, km in TEAMS))
        print("|---" * (len(TEAMS) + 1) + "|")
        for name, row in [
            *zip((Path(source).name for source in sources), table, strict=True),
            ("Mean", table.mean(axis=0)),
        ]:
            print(f"| {name} |", *(f"{ours:.3f} ({other:.3f}) |" for ours, other, _, _ in row))
        print(
            "| Turns; waypoints per km |",
            *(f"{turns:.1f}; {points:.1f} |" for _, _, turns, points in table.mean(axis=0)),
        )


if __name__ == "__main__":
    main(sys.argv[1:])
