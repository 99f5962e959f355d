"""Turn a benchmark's records into tables, and take their means."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from .design import KEY_COLUMNS

TIMELINE_COLUMNS = ("time_min", "probability", "discounted_probability", "persons_found")
SETTING_COLUMNS = ["size", "drones", "budget_km"]
_FIGURES = (
    "probability",
    "discounted_probability",
    "persons_found",
    "persons_found_share",
    "upper_bound",
    "search_area_share",
    "area_km2",
    "length_km",
    "duration_min",
    "turns_per_km",
    "waypoints_per_km",
    "pod",
    "route_min",
    "flight_min",
    "battery_left",
    "radio_hidden_share",
    "probability_with_link",
)
_AUTHORS_PLANNERS = {
    "spiral": "Spiral",
    "concentric": "Concentric",
    "pizza": "Pizza",
    "greedy": "Greedy",
    "random": "RandomWalk",
}


def results_table(records: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """Return a row for each run. Runs on batteries also have their `usable_min`, the battery less the reserve."""
    table = pd.DataFrame(records)
    batteries = ["usable_min"] if "usable_min" in table else []
    basis = ["aircraft", *batteries, "camera", "model", "terrain", "climate", "conventions"]
    columns = [*KEY_COLUMNS, *basis, *_FIGURES, "error"]
    table = table.reindex(columns=[*columns, "paths"] if "paths" in table else columns)
    return table.astype(dict.fromkeys(_FIGURES, float)).astype({"persons_found": "Int64"})


def timelines_table(records: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """Return the scores over time, with a row for each run and time."""
    keys = [*KEY_COLUMNS, "conventions"]
    rows = []
    for record in records:
        if "timeline" in record:
            run = [record[key] for key in keys]
            columns = [record["timeline"][column] for column in TIMELINE_COLUMNS]
            rows += [(*run, *moment) for moment in zip(*columns, strict=True)]
    return pd.DataFrame(rows, columns=[*keys, *TIMELINE_COLUMNS])


def authors_table(results: pd.DataFrame) -> pd.DataFrame:
    """Return the results under the authors' column names, whose budget is the team's, with three more columns."""
    columns = {
        "Dataset": results["scenario"],
        "Algorithm": results["planner"].replace(_AUTHORS_PLANNERS),
        "Environment Type": results["terrain"],
        "Climate": results["climate"],
        "Environment Size": results["size"],
        "n_agents": results["drones"],
        "Budget (m)": (results["drones"] * results["budget_km"] * 1000).round().astype(int),
        "Likelihood Score": results["probability"],
        "Time-Discounted Score": results["discounted_probability"],
        "Victims Found (%)": (results["persons_found_share"] * 100).round(9),
        "Area Covered (km²)": results["area_km2"],
        "Total Path Length (km)": results["length_km"],
    }
    return pd.DataFrame(columns | {name.title(): results[name] for name in ("seed", "conventions", "error")})


def failed_planners(results: pd.DataFrame) -> set[str]:
    """Return the planners with a failed run. Their means cannot be set beside the others', and get a star."""
    return set(results["planner"][results["error"] != ""])


def samples(results: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return a score with a column for each planner, and a row for each sample.

    A sample is a scenario's mean over its seeds or, with one scenario, a seed.
    """
    unit = "scenario" if results["scenario"].nunique() > 1 else "seed"
    means = results.groupby([unit, "planner"], sort=False)[column].mean().astype(float)
    return means.unstack().reindex(columns=results["planner"].unique())


def mean_and_margin(values: pd.Series | pd.DataFrame) -> tuple[Any, Any]:
    """Return the mean down the rows, and half the width of its 95% confidence interval.

    The interval is by Student's t, and is NaN for one sample.
    """
    degrees_of_freedom = np.maximum(values.count() - 1, 1)
    return values.mean(), stats.t.ppf(0.975, degrees_of_freedom) * values.sem()


def means_table(results: pd.DataFrame) -> pd.DataFrame:
    """Return the means, with a row for each setting and planner. The best come first, and those that failed last."""
    groups = results.assign(failed_runs=results["error"] != "").groupby([*SETTING_COLUMNS, "planner"], sort=False)
    means = groups.agg(
        {"probability": "mean", "discounted_probability": "mean", "persons_found_share": "mean", "failed_runs": "sum"}
    ).reset_index()
    order = [*SETTING_COLUMNS, "failed_runs", "probability"]
    return means.sort_values(order, ascending=[column != "probability" for column in order], ignore_index=True)
