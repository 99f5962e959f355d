"""The HTML report of a validation shows how the models did on past cases."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from ..probability.validation import (
    AROUND_FIND_M,
    FLOOR_NOTE,
    LEAST_RATIO,
    SQUARE_M,
    WITH_IPP,
    Validation,
    found_after,
    ring_shares,
    score_text,
)
from . import charts
from .html_page import Html, element, facts, page, swatch, table
from .palette import line_colour

_SCORES = (
    "The gain is the logarithm of how much denser the map is at the find than on the ground compared: 0 is no better "
    "than an even map, and 0.69 twice as dense. R is MapScore's rank: 1 if the find's cell is searched first, 0 by "
    "chance. Each is a mean with its standard error. A difference under twice its error may be chance."
)
_LIMITS = (
    "The errors take the cases to be independent, and are too small if finds cluster. People are found more easily "
    "near trails, and their positions may be recorded there, which flatters a map that favours trails. Cases that a "
    "profile or a model was fitted to flatter it too. Nothing here tests a direction or a clue."
)
_RING_HEADINGS = ["25% ring", "50% ring", "75% ring", "95% ring"]
_DASHES = ("solid", (0, (9, 3)), (0, (3, 3)), (0, (1, 2)))
"""Models often agree, so each line lets those under it show."""


def validation_report(validation: Validation, name: str, near_trail_m: float, settings: Mapping[str, str]) -> str:
    """Return the report, with scores, differences, rings and a curve for the cases with and without an IPP."""
    summary = validation.summary()
    differences = validation.differences()
    sections = [element("p", f"{_SCORES} {FLOOR_NOTE}"), element("p", _LIMITS, css="note")]
    if warnings := validation.data_warnings():
        sections += [element("h2", "Warnings"), element("ul", *(element("li", each) for each in warnings))]
    for group, cases in validation.cases.groupby("group", sort=False):
        means = summary[summary["group"] == group]
        sections += [
            element("h2", f"Cases {group}: {cases['line'].nunique():,}"),
            element("p", _method(str(group), near_trail_m), css="note"),
            _scores_table(means),
            *_curve(cases.dropna(subset="gain"), str(group)),
            *_differences_table(differences[differences["group"] == group]),
            *(_rings_table(means) if group == WITH_IPP else []),
        ]
    if len(validation.left_out):
        lines = validation.left_out.groupby("reason", sort=False)["line"]
        rows = [[reason, len(numbers), ", ".join(map(str, numbers))] for reason, numbers in lines]
        sections += [element("h2", "Cases without scores"), table(["Reason", "Cases", "Lines"], rows, (0, 2))]
    profiles = element("span", *(element("p", each, style="margin:0 0 .4em") for each in validation.profiles))
    sections += [element("h2", "Settings"), facts({"Profiles": profiles, "Data": validation.data, **settings})]
    return page(f"Maps against real finds: {name}", *sections, credit=validation.credit)


def _method(group: str, near_trail_m: float) -> str:
    """Return a sentence on what the finds of a group are compared with."""
    if group == WITH_IPP:
        return (
            f"Each find is compared with the square of {SQUARE_M / 1000:g} km around its IPP. Finds outside it, or at "
            "the IPP itself, count only in the rings."
        )
    near_trail = f", and both within {near_trail_m:,g} m of a trail" if near_trail_m else ""
    return (
        "Only the features are judged, and not the distances: each find is compared with the ground within "
        f"{AROUND_FIND_M / 1000:g} km of it{near_trail}."
    )


def _scores_table(means: pd.DataFrame) -> Html:
    """Return the table of each model's mean scores."""
    headings = ["Subject", "Model", "Cases scored", "Gain (nats)", "R", f"Finds under {LEAST_RATIO:.1%} of the mean"]
    rows = [
        [
            row["subject"],
            row["model"],
            row["scored"],
            score_text(row, "gain"),
            score_text(row, "mapscore_r"),
            row["unforeseen"],
        ]
        for _, row in means.iterrows()
    ]
    return table(headings, rows, text_columns=(0, 1))


def _differences_table(pairs: pd.DataFrame) -> list[Html]:
    """Return the heading and the table of the paired differences, if there are any."""
    if pairs.empty:
        return []
    rows = [
        [row["model"], row["against"], score_text(row, "gain"), score_text(row, "mapscore_r")]
        for _, row in pairs.iterrows()
    ]
    return [element("h3", "Paired differences"), table(["Model", "Minus", "Gain (nats)", "R"], rows, (0, 1))]


def _rings_table(means: pd.DataFrame) -> list[Html]:
    """Return the section that sets the finds inside each ring against each model's probability there."""
    rows: list[Sequence[object]] = []
    for subject, of_subject in means.groupby("subject", sort=False):
        first = of_subject.iloc[0]
        finds = f"{first['cases']:,} {'find' if first['cases'] == 1 else 'finds'}"
        rows.append([element("strong", cell) for cell in (subject, finds, *ring_shares(first, "finds"))])
        rows += [["", row["model"], *ring_shares(row, "map")] for _, row in of_subject.iterrows()]
    return [
        element("h3", "Inside the rings"),
        element("p", "The share of the finds, and below it the probability that each model puts there.", css="note"),
        table(["Subject", "", *_RING_HEADINGS], rows, text_columns=(0, 1)),
    ]


def _curve(cases: pd.DataFrame, group: str) -> list[Html]:
    """Return a chart of the share of the finds that each model makes over a growing area, best cells first."""
    if cases.empty:
        return []
    title = "Finds against area searched"
    has_ipp = group == WITH_IPP
    whole = (SQUARE_M / 1000) ** 2 if has_ipp else 1.0
    figure, axes = charts.chart(title, "Area searched (km², log scale)" if has_ipp else "Share of the ground searched")
    figure.set_size_inches(6.6, 3.6)
    least = whole * max(cases["area_share"].min(), 1e-5) / 2 if has_ipp else 0.0
    even = np.geomspace(whole * 1e-6, whole, 200)
    axes.plot(even, even / whole, color="#9aa1ab", linewidth=1, linestyle=(0, (4, 3)))
    legend = []
    areas = np.geomspace(least, whole, 1000) if has_ipp else np.linspace(least, whole, 1000)
    for index, (model, of_model) in enumerate(cases.groupby("model", sort=False)):
        found = found_after(of_model, areas / whole)
        axes.plot(areas, found, color=line_colour(index), linewidth=1.8, linestyle=_DASHES[index % len(_DASHES)])
        legend.append(element("span", swatch(line_colour(index)), model))
    axes.set(xscale="log" if has_ipp else "linear", xlim=(least, whole), ylim=(0, 1.02))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}") if has_ipp else PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return [
        element("figure", Html(charts.image(figure, title)), style="max-width:44em;margin-top:1.5em"),
        element("p", *legend, element("span", swatch("#9aa1ab"), "searching at random"), css="legend"),
    ]
