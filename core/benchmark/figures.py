"""Draw a benchmark's means as charts: the paper's Figure 6, and the scores over time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ..geo.arrays import Floats
from ..reports import charts
from ..reports.palette import INK, line_colour
from ..values.labels import planner_label
from .tables import SETTING_COLUMNS, failed_planners, mean_and_margin, samples

SCORES = {
    "probability": "Chance of finding (POS)",
    "discounted_probability": "Time-discounted probability",
    "persons_found_share": "Persons found",
}
THREE_CHARTS_IN = (12, 3.8)
_SETTING_WORDS = {"size": "{}", "drones": "{} drones", "budget_km": "{:g} km per drone"}
_MOMENTS = 80
_LONGEST_LABEL = 18


def figures_of(results: pd.DataFrame, timelines: pd.DataFrame) -> Iterator[tuple[str, Figure]]:
    """Yield the figures with their files' names: Figure 6 for each size and team, and curves for each budget too."""
    planners = list(results["planner"].unique())
    for (size, drones), part in results.groupby(["size", "drones"], sort=False):
        figure = Figure(figsize=THREE_CHARTS_IN, layout="constrained")
        draw_figure_6(figure.subplots(1, len(SCORES)), part)
        yield f"scores-{size}-{drones}-drones", figure
    for (size, drones, budget_km), part in timelines.groupby(SETTING_COLUMNS, sort=False):
        figure = Figure(figsize=THREE_CHARTS_IN, layout="constrained")
        for axes, (column, title) in zip(figure.subplots(1, len(SCORES)), SCORES.items(), strict=True):
            charts.style(axes, title)
            draw_curves(axes, part, planners, column)
        charts.add_legend(figure.axes[0], figure.axes[0].lines)
        yield f"over-time-{size}-{drones}-drones-{budget_km:g}-km", figure


def draw_figure_6(three_axes: Sequence[Axes], results: pd.DataFrame) -> None:
    """Draw for each score and planner a bar for each setting, with its 95% confidence interval."""
    varying = [column for column in SETTING_COLUMNS if results[column].nunique() > 1] or ["budget_km"]
    settings = results.groupby(varying, sort=False)
    planners = list(results["planner"].unique())
    width = 0.8 / len(settings)
    for axes, (column, title) in zip(three_axes, SCORES.items(), strict=True):
        charts.style(axes, title)
        bars = []
        for index, (setting, part) in enumerate(settings):
            mean, margin = mean_and_margin(samples(part, column).reindex(columns=planners))
            label = ", ".join(_SETTING_WORDS[key].format(value) for key, value in zip(varying, setting, strict=True))
            places = np.arange(len(planners)) + (index + 0.5) * width - 0.4
            colours: dict[str, Any] = {"color": line_colour(index), "ecolor": INK}
            bars.append(axes.bar(places, mean, width, yerr=margin, capsize=2, label=label, **colours))
        names = _labels(planners, results)
        axes.set_xticks(range(len(planners)), names, rotation=30, ha="right", rotation_mode="anchor", parse_math=False)
        axes.grid(False, axis="x")
        axes.margins(y=0.2)
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    charts.add_legend(three_axes[0], bars)


def draw_bars(axes: Axes, results: pd.DataFrame, column: str) -> None:
    """Draw one setting's mean score as a bar in each planner's colour."""
    mean, margin = mean_and_margin(samples(results, column))
    places = np.arange(len(mean))
    axes.barh(
        places,
        mean.fillna(0),
        xerr=margin.fillna(0),
        color=[line_colour(index) for index in range(len(mean))],
        ecolor="#8a919b",
        capsize=3,
    )
    axes.set_yticks(places, _labels(mean.index, results), parse_math=False)
    axes.invert_yaxis()
    axes.set_xlim(left=0)
    axes.locator_params(axis="x", nbins=5)
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def draw_curves(axes: Axes, timelines: pd.DataFrame, planners: Sequence[str], column: str) -> None:
    """Draw each planner's mean over time for one setting, in a band of its 95% confidence interval."""
    minutes = np.linspace(0, timelines["time_min"].max(), _MOMENTS)
    unit = "scenario" if timelines["scenario"].nunique() > 1 else "seed"
    for planner, runs in timelines.groupby("planner", sort=False):
        mean, margin = mean_and_margin(_at_minutes(runs, column, minutes).groupby(unit).mean())
        colour = line_colour(planners.index(planner))
        axes.fill_between(minutes, mean - margin, mean + margin, color=colour, alpha=0.1, linewidth=0)
        axes.plot(minutes, mean, color=colour, linewidth=1.6, label=planner_label(planner))
    axes.set_xlabel("Minutes since the start", fontsize=9)
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _labels(planners: Sequence[str], results: pd.DataFrame) -> list[str]:
    """Return the planners' short labels, with a star for each that has failed runs."""
    failed = failed_planners(results)
    return [planner_label(name)[:_LONGEST_LABEL] + ("*" if name in failed else "") for name in planners]


def _at_minutes(timelines: pd.DataFrame, column: str, minutes: Floats) -> pd.DataFrame:
    """Return one planner's score, with a row for each scenario and seed and a column for each of the `minutes`."""
    runs = timelines.groupby(["scenario", "seed"])
    curves = {key: np.interp(minutes, run["time_min"], run[column]) for key, run in runs}
    return pd.DataFrame(curves).T.rename_axis(["scenario", "seed"])
