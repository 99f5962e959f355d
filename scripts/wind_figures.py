"""Measure what planning for a wind gains with two M3T, and print the figures as a Markdown table.

Usage: wind_figures.py SCENARIO...
"""

from __future__ import annotations

import sys

import geopandas as gpd

from qsarenv.core import Mission, Scenario, load_scenario, plan_paths, score_paths
from qsarenv.core.flight.budget import Budget, straight
from qsarenv.core.flight.plan import Plan
from qsarenv.core.values.feedback import SILENT

CALM = Mission(drones=2)
WINDY = Mission(drones=2, wind="10 m/s from W")


def cut_to_fit(scenario: Scenario, paths: gpd.GeoDataFrame) -> Plan:
    """Return the plan in which each sortie turns straight home as late as its battery allows in the wind."""
    plan = score_paths(scenario, paths, WINDY, feedback=SILENT).plan
    routes = [[Budget(each.resource, scenario.landscape).within(each.xy, straight)[0]] for each in plan.flights]
    return Plan.of_routes(plan.drones, routes, scenario.landscape)


def main(folders: list[str]) -> None:
    print("| IPP | In still air | That plan, cut to fit the wind | Planned for the wind | Gain |")
    print("|---|---|---|---|---|")
    for folder in folders:
        scenario = load_scenario(folder, feedback=SILENT)
        for_calm, for_wind = (plan_paths(scenario, "optimised", each, feedback=SILENT) for each in (CALM, WINDY))
        plans = (for_calm, cut_to_fit(scenario, for_calm), for_wind)
        calm, cut, windy = (score_paths(scenario, each, feedback=SILENT).probability for each in plans)
        place = f"{scenario.ipp.lat:g}, {scenario.ipp.lon:g}"
        print(f"| {place} | {calm:.2%} | {cut:.2%} | {windy:.2%} | {windy / cut - 1:.0%} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
