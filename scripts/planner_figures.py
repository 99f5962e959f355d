"""Measure the planner optimised, and print the figures as a Markdown table.

Usage: planner_figures.py flat SCENARIO...
       planner_figures.py real CALIBRATED EMPIRICAL [CALIBRATED EMPIRICAL]...
       planner_figures.py default SCENARIO...

The scenarios of `real` are the two maps of one place, with elevation.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from qsarenv.core import Mission, Resource, Scenario, Score, load_scenario, plan_paths, score_paths
from qsarenv.core.scoring.bound import upper_bound
from qsarenv.core.values.feedback import SILENT
from qsarenv.core.values.vocabulary import BUILT_IN_PLANNERS, OBJECTIVES

TEAMS = ((5, 20), (5, 5), (1, 20), (1, 5))
CASES: dict[str, dict[str, Any]] = {
    "`ardupilot`, disc, `calibrated`": {"aircraft": "ardupilot", "fov_deg": 45},
    "The same at 6 m/s up and down": {"aircraft": "ardupilot", "fov_deg": 45, "climb_mps": 6, "descent_mps": 6},
    "`M3T`, `M3T-thermal`, `empirical`": {"aircraft": "M3T", "camera": "M3T-thermal"},
}
PATTERNS = ("lawnmower", "square", "contour", "trails")
_BUDGET_STEP = 0.98


def scores_of(scenario: Scenario, mission: Mission, objective: str) -> tuple[Score, dict[str, float]]:
    """Return the score of optimised, and each other planner's figure for the objective."""
    scores = {}
    for name in BUILT_IN_PLANNERS:
        paths = plan_paths(scenario, name, mission, objective=objective, feedback=SILENT)
        scores[name] = score_paths(scenario, paths, mission, feedback=SILENT)
    return scores.pop("optimised"), {name: getattr(score, objective) for name, score in scores.items()}


def flat_figures(source: str, objective: str, team: tuple[int, int]) -> tuple[float, float]:
    """Return the optimised and the best other score, as shares of the upper bound."""
    scenario = load_scenario(source, "medium", feedback=SILENT)
    mission = Mission(aircraft="ideal", drones=team[0], budget_m=team[1] * 1000).with_defaults()
    ours, others = scores_of(scenario, mission, objective)
    bound = upper_bound(scenario, mission, mission.drones * Resource.of(mission).budget_m)
    return getattr(ours, objective) / bound, max(others.values()) / bound


def flat_table(sources: list[str]) -> None:
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(flat_figures, *zip(*product(sources, OBJECTIVES, TEAMS), strict=True)))
    table = np.reshape(results, (len(sources), len(OBJECTIVES), len(TEAMS), 2))
    print("| Map |", *(f"{drones} × {km} km |" for drones, km in TEAMS))
    print("|---" * (len(TEAMS) + 1) + "|")
    rows = {Path(source).name: figures[0] for source, figures in zip(sources, table, strict=True)}
    rows["Mean"], rows["Mean, discounted"] = table.mean(axis=0)
    for name, figures in rows.items():
        print(f"| {name} |", *(f"{ours:.3f} ({other:.3f}) |" for ours, other in figures))
    print(f"\nThe least lead over the best other planner is {(table[..., 0] / table[..., 1]).min() - 1:.2%}.")


def cut_to_fit(scenario: Scenario, mission: Mission) -> Score:
    """Score the plan for level ground and a disc, with the longest budget that fits the battery, to within 2%."""
    fov_deg = 2 * math.degrees(math.atan(mission.footprint_radius_m / Resource.of(mission).altitude_m))

    def score_with(budget_m: float) -> Score:
        plain = Mission(
            aircraft="ideal", drones=mission.drones, budget_m=budget_m, fov_deg=fov_deg, return_to_launch=True
        )
        lines = plan_paths(scenario.with_terrain(None), "optimised", plain, feedback=SILENT).geometry
        return score_paths(scenario, list(lines), mission, feedback=SILENT)

    def share_spent(score: Score) -> float:
        return max(flight.spent_s for flight in score.plan.flights) / mission.usable_s(0)

    # The search starts well above the budget that would fit at the pace of a first plan.
    budget_m = 1.1 * Resource.of(mission).budget_m / share_spent(score_with(Resource.of(mission).budget_m))
    while share_spent(score := score_with(budget_m)) > 1:
        budget_m *= _BUDGET_STEP
    return score


def real_row(source: str, case: str) -> str:
    scenario = load_scenario(source, "medium", feedback=SILENT)
    mission = Mission(drones=2, battery_min=30, link="ignore", **CASES[case]).with_defaults()
    ours, others = scores_of(scenario, mission, OBJECTIVES[0])
    cut = cut_to_fit(scenario, mission).probability
    mountain = [others.pop("contour"), others.pop("trails")]
    best = max(others, key=lambda name: others[name])
    shares = [f"{each:.2%}" for each in (ours.probability, cut, *mountain)]
    cells = [
        scenario.ipp,
        case,
        *shares[:2],
        f"{ours.probability / cut:.2f}",
        *shares[2:],
        f"{others[best]:.2%} `{best}`",
    ]
    return f"| {' | '.join(map(str, cells))} |"


def real_table(sources: list[str]) -> None:
    pairs = zip(sources[::2], sources[1::2], strict=True)
    maps = [source for calibrated, empirical in pairs for source in (calibrated, calibrated, empirical)]
    print("| IPP | Case | `optimised` | Cut to fit | Ratio | `contour` | `trails` | Best of the rest |")
    print("|---" * 8 + "|")
    with ProcessPoolExecutor() as pool:
        print(*pool.map(real_row, maps, list(CASES) * (len(sources) // 2)), sep="\n")


def crossings_per_km(lines: Iterable[shapely.Geometry]) -> float:
    count, length_m = 0, 0.0
    for line in lines:
        xy = shapely.get_coordinates(line)
        legs = shapely.linestrings(np.stack([xy[:-1], xy[1:]], axis=1))
        count += np.triu(shapely.crosses(legs[:, np.newaxis], legs), 2).sum()
        length_m += line.length
    return 1000 * count / length_m


def default_table(sources: list[str]) -> None:
    """Print what two of the default aircraft find from the IPP."""
    runs = [("optimised", "keep"), ("optimised", "ignore"), *product(PATTERNS, ["keep"])]
    print("| IPP | Crossings per km | `optimised` | With `--link ignore` |", *(f"`{name}` |" for name in PATTERNS))
    print("|---" * (len(runs) + 2) + "|")
    rows = {}
    for source in sources:
        scenario = load_scenario(source, "medium", feedback=SILENT)
        plans = [plan_paths(scenario, name, Mission(drones=2, link=link), feedback=SILENT) for name, link in runs]
        shares = [score_paths(scenario, paths, feedback=SILENT).probability for paths in plans]
        rows[str(scenario.ipp)] = [crossings_per_km(plans[0].geometry), *shares]
    rows["Mean"] = np.mean(list(rows.values()), axis=0).tolist()
    for name, (crossings, *shares) in rows.items():
        print(f"| {name} | {crossings:.2f} |", *(f"{share:.2%} |" for share in shares))


if __name__ == "__main__":
    {"flat": flat_table, "real": real_table, "default": default_table}[sys.argv[1]](sys.argv[2:])
