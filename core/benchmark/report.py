"""Write the HTML report of a benchmark."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from ..reports import charts
from ..reports.aircraft_facts import aircraft_facts, describe_team
from ..reports.html_page import Html, element, facts, legend, page, table
from ..reports.palette import line_colour
from ..values.labels import planner_label, size_label
from .design import Design
from .figures import SCORES, draw_bars, draw_curves
from .tables import SETTING_COLUMNS, failed_planners, mean_and_margin, samples


def benchmark_report(
    design: Design,
    results: pd.DataFrame,
    timelines: pd.DataFrame,
    versions: Mapping[str, str],
    warnings: Sequence[str],
    credit: str,
    profiles: Sequence[str] = (),
) -> str:
    """Return the report, which has for each size and team the three scores, paired differences and a breakdown."""
    unit = "scenarios, after averaging each one's seeds" if len(design.scenarios) > 1 else "seeds"
    scope = f"Scenarios: {len(design.scenarios)}. Runs: {len(results):,}. Conventions: {design.planning.conventions}."
    sections = [
        element("p", scope),
        element("p", f"Figures are means with 95% confidence intervals (Student's t) across {unit}.", css="note"),
        *(element("p", warning, css="warning") for warning in warnings),
        *_failures(results),
    ]
    planners = [planner.name for planner in design.planners]
    for setting, part in results.groupby(SETTING_COLUMNS, sort=False):
        has_setting = (timelines[SETTING_COLUMNS] == setting).all(axis=1)
        sections += [
            _heading(design, *setting),
            *_charts(part, timelines[has_setting], planners),
            *_tables(part, planners),
        ]
    sections += [element("h2", "Settings"), _settings(design)]
    sections += [element("p", profile, css="note") for profile in profiles]
    sections += [element("h2", "Versions"), facts(versions)]
    return page("Benchmark", *sections, credit=credit)


def _heading(design: Design, size: str, drones: int, budget_km: float) -> Html:
    """Return the heading for the runs of one size and team."""
    mission = replace(design.filled_mission, drones=int(drones), budget_m=1000 * float(budget_km))
    sorties = f", {mission.sorties} sorties each" if mission.sorties > 1 else ""
    return element("h2", f"{size.capitalize()} size ({size_label(size)}), {describe_team(mission)}{sorties}")


def _charts(results: pd.DataFrame, timelines: pd.DataFrame, planners: Sequence[str]) -> list[Html]:
    """Return a legend, and each score as bars and over time, for the runs of one size and team."""
    colours = [(planner_label(name), line_colour(index)) for index, name in enumerate(planners)]
    images = [_bars(results, column) for column in SCORES]
    if len(timelines):
        images += [_curves(timelines, planners, column) for column in SCORES]
    figures = [element("figure", image) for image in images]
    return [legend(colours), element("div", *figures, css="figures")]


def _tables(results: pd.DataFrame, planners: Sequence[str]) -> list[Html]:
    """Return the tables for the runs of one size and team, each under its heading."""
    parts = [element("h3", "Means"), _means(results)]
    if len(planners) > 1:
        parts += [element("h3", "Paired differences"), *_differences(results)]
    return [*parts, element("h3", "Chance of finding (POS) by terrain and climate"), _breakdown(results)]


def _settings(design: Design) -> Html:
    """Return the design's settings as a list."""
    settings = {"scenarios": list(design.scenarios), **design.settings()}
    settings["planners"] = [f"{name} ({file})" if file else name for name, file in settings["planners"].items()]
    settings.pop("aircraft", None)
    for key, value in settings.items():
        if isinstance(value, list | tuple):
            settings[key] = ", ".join(map(str, value))
    return facts(settings | aircraft_facts(design.missions()[0]))


def _failures(results: pd.DataFrame) -> list[Html]:
    """Return a warning for each planner and cause of failed runs."""
    failed = results[results["error"] != ""].groupby(["planner", "error"], sort=False).size()
    return [
        element(
            "p",
            f"{count:,} runs of {planner_label(planner)} failed, so its means, marked *, cannot be compared with the "
            f"others; only the paired differences can. The cause: {error}",
            css="warning",
        )
        for (planner, error), count in failed.head(20).items()
    ]


def _interval(values: pd.Series, sign: str = "") -> str:
    """Return the mean and its margin in percent, such as "12.34 ± 0.56". The `sign` "+" writes a plus too."""
    mean, margin = mean_and_margin(values)
    if np.isnan(mean):
        return "none"
    text = f"{100 * mean:{sign}.2f}"
    if np.isfinite(margin):
        text += f" ± {100 * margin:.2f}"
    return text


def _best_first(results: pd.DataFrame) -> list[str]:
    """Return the planners in the order of their mean chance of finding, the best first."""
    return list(samples(results, "probability").mean().sort_values(ascending=False).index)


def _means(results: pd.DataFrame) -> Html:
    """Return the table of each planner's means. Planners with failed runs come last."""
    titles = {**SCORES, "upper_bound": "Upper bound"}
    by_score = {column: samples(results, column) for column in titles}
    failed = failed_planners(results)
    flying = _flying(results)
    rows = []
    for planner in sorted(_best_first(results), key=lambda planner: planner in failed):
        label = planner_label(planner) + ("*" if planner in failed else "")
        intervals = [_interval(values[planner]) for values in by_score.values()]
        flown = [f"{values[planner]:.1f}" for values in flying.values()]
        rows.append([label, by_score["probability"][planner].count(), *intervals, *flown])
    return table(["Planner", "Samples", *(f"{title} (%)" for title in titles.values()), *flying], rows)


def _flying(results: pd.DataFrame) -> dict[str, pd.Series]:
    """Return by their titles the means that show whether the battery or the budget in km ended the sorties."""
    if "usable_min" not in results:
        return {}
    return {
        "Flown per drone (km)": samples(results, "length_km").mean() / results["drones"].iloc[0],
        "Longest sortie (min)": samples(results, "flight_min").mean(),
    }


def _differences(results: pd.DataFrame) -> list[Html]:
    """Return the table of the paired differences between each two planners, with its note."""
    by_score = [samples(results, column) for column in SCORES]
    rows = []
    for first, second in combinations(_best_first(results), 2):
        cells = [_difference(values[first] - values[second]) for values in by_score]
        rows.append([f"{planner_label(first)} − {planner_label(second)}", *cells])
    note = "In percentage points, on the same samples. Bold differences have an interval that excludes 0."
    return [table(["Planners", *SCORES.values()], rows), element("p", note, css="note")]


def _difference(differences: pd.Series) -> Html:
    """Return the mean difference and its margin, in bold if the interval excludes 0."""
    mean, margin = mean_and_margin(differences)
    return element("strong" if abs(mean) > margin else "span", _interval(differences, sign="+"))


def _breakdown(results: pd.DataFrame) -> Html:
    """Return a table of the chance of finding, with a row for each terrain and climate and a column per planner."""
    labelled = results.fillna({"terrain": "unknown", "climate": "unknown"})
    rows = []
    for (terrain, climate), part in labelled.groupby(["terrain", "climate"]):
        intervals = [_interval(values) for _, values in samples(part, "probability").items()]
        rows.append([f"{terrain}, {climate}", part["scenario"].nunique(), *intervals])
    planners = [f"{planner_label(name)} (%)" for name in results["planner"].unique()]
    return table(["Terrain, climate", "Scenarios", *planners], rows)


def _bars(results: pd.DataFrame, column: str) -> Html:
    """Return one score's bars as an image."""
    figure, axes = charts.chart(SCORES[column], "")
    draw_bars(axes, results, column)
    return Html(charts.image(figure, SCORES[column]))


def _curves(timelines: pd.DataFrame, planners: Sequence[str], column: str) -> Html:
    """Return one score's curves over time as an image."""
    title = f"{SCORES[column]} over time"
    figure, axes = charts.chart(title, "")
    draw_curves(axes, timelines, planners, column)
    return Html(charts.image(figure, title))
