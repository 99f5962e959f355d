"""Set a benchmark's sarenv_results.csv beside the SAREnv authors' result tables, as a Markdown table.

Usage: compare_published.py OURS.csv THEIRS.csv...
"""

from __future__ import annotations

import sys

import pandas as pd

KEYS = ["Dataset", "Algorithm", "Budget (m)"]
SCORES = ["Likelihood Score", "Time-Discounted Score"]


def main(ours_file: str, their_files: list[str]) -> None:
    ours = pd.read_csv(ours_file).groupby(KEYS)[[*SCORES, "n_agents"]].mean()
    theirs = pd.concat(pd.read_csv(file) for file in their_files).set_index(KEYS)[SCORES].loc[ours.index]
    print(
        "| km per drone | Planner | Likelihood | Theirs | Discounted | Theirs | Worst row "
        "|\n|---|---|---|---|---|---|---|"
    )
    for (budget_m, planner), rows in ours.groupby(["Budget (m)", "Algorithm"]):
        published = theirs.loc[rows.index]
        means = " | ".join(f"{table[score].mean():.5f}" for score in SCORES for table in (rows, published))
        worst = (
            "unseeded"
            if planner in ("Greedy", "RandomWalk")
            else f"{(rows[SCORES] / published - 1).abs().max().max():.3%}"
        )
        print(f"| {budget_m / rows['n_agents'].iloc[0] / 1000:g} | {planner} | {means} | {worst} |")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
