"""Measure the estimates of 6 × 6 teams against real plans, and print the errors as a Markdown table.

Usage: fleet_figures.py SCENARIO [SETTINGS]. Those are JSON: a size, and the keywords of a mission.
"""

from __future__ import annotations

import json
import sys
from typing import Any

from qsarenv.core import Mission, load_scenario, plan_paths, score_paths, size_fleet
from qsarenv.core.values.feedback import SILENT

TEAMS = ((1, 1), (2, 1), (6, 1), (3, 3), (1, 6), (6, 6))


def main(folder: str, size: str | None = None, **settings: Any) -> None:
    scenario = load_scenario(folder, size, feedback=SILENT)
    fleet = size_fleet(scenario, Mission(**settings), drones=6, sorties=6, feedback=SILENT)
    print("| Drones × sorties | Planned POS | Error | Planned minutes | Error |\n|---|---|---|---|---|")
    for drones, sorties in TEAMS:
        team = fleet.teams.set_index(["drones", "sorties"]).loc[drones, sorties]
        paths = plan_paths(scenario, "optimised", Mission(drones=drones, sorties=sorties, **settings), feedback=SILENT)
        score = score_paths(scenario, paths, feedback=SILENT)
        found = f"{score.probability:.2%} | {team['probability'] / score.probability - 1:+.1%}"
        taken = f"{score.duration_min:.1f} | {team['duration_min'] / score.duration_min - 1:+.1%}"
        print(f"| {drones} × {sorties} | {found} | {taken} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], **json.loads(sys.argv[2] if sys.argv[2:] else "{}"))
