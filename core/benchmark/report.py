"""The HTML report of a benchmark."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from ..reports import charts
from ..reports.html_page import Html, element, facts, page, swatch, table
from ..reports.palette import line_colour
from .design import Design
from .tables import SETTING_COLUMNS, mean_and_margin, samples

_SCORES = {
    "probability": "Probability of detection",
    "discounted_probability": "Time-discounted probability",
    "persons_found_share": "Persons found",
}
_MOMENTS = 80


def benchmark_report(
    design: Design,
    results: pd.DataFrame,
    timelines: pd.DataFrame,
    versions: Mapping[str, str],
    warnings: Sequence[str],
    credit: str,
) -> str:
    """For each size and team: the three scores as bars and over time, paired differences, and a breakdown."""
    planners = [planner.name for planner in design.planners]
    unit = "scenarios, after averaging each one's seeds" if len(design.scenarios) > 1 else "seeds"
    sections = [
        element(
            "p",
            f"Scenarios: {len(design.scenarios)}. Runs: {len(results):,}. Conventions: {design.planning.conventions}.",
        ),
        element("p", f"Figures are means with 95% confidence intervals (Student's t) across {unit}.", css="note"),
        *(element("p", warning, css="warning") for warning in warnings),
        *_failures(results),
    ]
    timelines = timelines.assign(persons_found_share=timelines["persons_found"] / design.persons)
    for setting, part in results.groupby(SETTING_COLUMNS, sort=False):
        size, drones, budget_km = setting
        curves = timelines[(timelines[SETTING_COLUMNS] == setting).all(axis=1)]
        figures = [_bars(part, column) for column in _SCORES] + [
            _curves(curves, planners, column) for column in _SCORES if len(curves)
        ]
        sections += [
            element("h2", f"{size.capitalize()} size, {drones} × {budget_km:g} km"),
            element(
                "p",
                *(element("span", swatch(line_colour(index)), name) for index, name in enumerate(planners)),
                css="legend",
            ),
            element("div", *(element("figure", figure) for figure in figures), css="figures"),
            element("h3", "Means"),
            _means(part),
            *([element("h3", "Paired differences"), *_differences(part)] if len(planners) > 1 else []),
            element("h3", "Probability of detection by terrain and climate"),
            _breakdown(part),
        ]
    settings = {"scenarios": list(design.scenarios), **design.settings()}
    settings["planners"] = [f"{name} ({file})" if file else name for name, file in settings["planners"].items()]
    shown = {key: ", ".join(map(str, value)) if isinstance(value, list) else value for key, value in settings.items()}
    return page(
        "Benchmark",
        *sections,
        element("h2", "Settings"),
        facts(shown),
        element("h2", "Versions"),
        facts(versions),
        credit=credit,
    )


def _failures(results: pd.DataFrame) -> list[Html]:
    failed = results[results["error"] != ""].groupby(["planner", "error"], sort=False).size()
    return [
        element(
            "p",
            f"{count:,} runs of {planner} failed, so its means, marked *, cannot be compared with the others; only "
            f"the paired differences can. The cause: {error}",
            css="warning",
        )
        for (planner, error), count in failed.head(20).items()
    ]


def _interval(values: pd.Series, sign: str = "") -> str:
    mean, margin = mean_and_margin(values)
    return (
        "none"
        if np.isnan(mean)
        else f"{100 * mean:{sign}.2f}" + (f" ± {100 * margin:.2f}" if np.isfinite(margin) else "")
    )


def _labels(results: pd.DataFrame) -> dict[str, str]:
    """A planner's means cannot be set beside the others' if some of its runs failed."""
    return {
        name: name + "*" * failed for name, failed in (results["error"] != "").groupby(results["planner"]).any().items()
    }


def _means(results: pd.DataFrame) -> Html:
    tables = [samples(results, column) for column in (*_SCORES, "upper_bound")]
    labels = _labels(results)
    ranked = sorted(tables[0].mean().sort_values(ascending=False).index, key=lambda name: labels[name] != name)
    rows = [[labels[name], tables[0][name].count(), *(_interval(each[name]) for each in tables)] for name in ranked]
    return table(["Planner", "Samples", *(f"{title} (%)" for title in (*_SCORES.values(), "Upper bound"))], rows)


def _differences(results: pd.DataFrame) -> list[Html]:
    tables = [samples(results, column) for column in _SCORES]
    rows = []
    for first, second in combinations(tables[0].mean().sort_values(ascending=False).index, 2):
        cells = []
        for each in tables:
            mean, margin = mean_and_margin(each[first] - each[second])
            cells.append(
                element("strong" if abs(mean) > margin else "span", _interval(each[first] - each[second], "+"))
            )
        rows.append([f"{first} − {second}", *cells])
    note = "In percentage points, on the same samples. Bold differences have an interval that excludes 0."
    return [table(["Planners", *_SCORES.values()], rows), element("p", note, css="note")]


def _breakdown(results: pd.DataFrame) -> Html:
    rows = [
        [
            f"{terrain}, {climate}",
            part["scenario"].nunique(),
            *(_interval(values) for _, values in samples(part, "probability").items()),
        ]
        for (terrain, climate), part in results.fillna({"terrain": "unknown", "climate": "unknown"}).groupby(
            ["terrain", "climate"]
        )
    ]
    return table(["Terrain, climate", "Scenarios", *(f"{name} (%)" for name in results["planner"].unique())], rows)


def _bars(results: pd.DataFrame, column: str) -> Html:
    mean, margin = mean_and_margin(samples(results, column))
    figure, axes = charts.chart(_SCORES[column], "")
    places, labels = np.arange(len(mean)), _labels(results)
    axes.barh(
        places,
        mean.fillna(0),
        xerr=margin.fillna(0),
        color=[line_colour(index) for index in range(len(mean))],
        ecolor="#8a919b",
        capsize=3,
    )
    axes.set_yticks(places, [name[:18] + "*" * (labels[name] != name) for name in mean.index], parse_math=False)
    axes.invert_yaxis()
    axes.set_xlim(left=0)
    axes.locator_params(axis="x", nbins=5)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return Html(charts.image(figure, _SCORES[column]))


def _curves(timelines: pd.DataFrame, planners: Sequence[str], column: str) -> Html:
    figure, axes = charts.chart(f"{_SCORES[column]} over time", "Minutes since the start")
    minutes = np.linspace(0, timelines["time_min"].max(), _MOMENTS)
    unit = "scenario" if timelines["scenario"].nunique() > 1 else "seed"
    for planner, runs in timelines.groupby("planner"):
        curves = {
            key: np.interp(minutes, run["time_min"], run[column]) for key, run in runs.groupby(["scenario", "seed"])
        }
        mean, margin = mean_and_margin(pd.DataFrame(curves).T.rename_axis(["scenario", "seed"]).groupby(unit).mean())
        colour = line_colour(planners.index(planner))
        axes.fill_between(minutes, mean - margin, mean + margin, color=colour, alpha=0.1, linewidth=0)
        axes.plot(minutes, mean, color=colour, linewidth=1.6)
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return Html(charts.image(figure, f"{_SCORES[column]} over time"))
