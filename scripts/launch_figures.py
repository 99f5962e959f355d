"""Measure the ranking of launch sites against real plans for two M3T, and print the figures as a Markdown table.

Usage: launch_figures.py SCENARIO...
"""

from __future__ import annotations

import sys

import numpy as np

from qsarenv.core import Mission, Scenario, load_scenario, plan_paths, rank_launch_sites, score_paths
from qsarenv.core.values.feedback import SILENT


def found(scenario: Scenario, launch: str | None = None, link: str | None = None) -> float:
    """Return the POS of the planner optimised."""
    mission = Mission(drones=2, launch=launch, link=link)
    paths = plan_paths(scenario, "optimised", mission, effort=0.3, feedback=SILENT)
    return score_paths(scenario, paths, feedback=SILENT).probability


def main(folders: list[str]) -> None:
    print("| IPP | From the IPP, link ignored | `auto` | Rank 1 | Best of the first ten | Estimate / planned |")
    print("|---|---|---|---|---|---|")
    for folder in folders:
        scenario = load_scenario(folder, feedback=SILENT)
        sites = rank_launch_sites(scenario, Mission(drones=2), feedback=SILENT)
        tried = sites.iloc[[*range(min(10, len(sites))), len(sites) // 2, len(sites) * 3 // 4]]
        planned = np.array([found(scenario, launch) for launch in tried["launch"]])
        ratios = tried["probability"] / planned
        figures = [found(scenario, link="ignore"), found(scenario, "auto"), planned[0], planned[:-2].max()]
        cells = [f"{scenario.ipp.lat:g}, {scenario.ipp.lon:g}", *(f"{each:.2%}" for each in figures)]
        print(f"| {' | '.join(cells)} | {ratios.min():.2f} to {ratios.max():.2f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
