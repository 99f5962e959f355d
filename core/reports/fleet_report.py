"""The report of a fleet shows what each team finds, by its sorties and by its time. A district's shows each fleet."""

from __future__ import annotations

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ..planning.district_fleets import DistrictFleets
from ..planning.fleet import Fleet
from . import charts
from .html_page import Html, element, page, table
from .palette import INK, line_colour

_RED = "#bd0026"
_GREY = "#9ca3af"
_TITLE = "Chance of finding (POS)"
_NOTE = "The time runs to the last landing, with the usual waits of aircraft that share a launch point."
_LONGEST_LABEL = 40


def fleet_report(fleet: Fleet) -> str:
    """Return the report, with the answer, the charts and the table."""
    first, *more = fleet.answer()
    return page(
        f"Drones and batteries: {fleet.name}" if fleet.name else "Drones and batteries",
        element("p", element("b", first)),
        *(element("p", line) for line in more),
        element("figure", Html(charts.image(fleet_figure(fleet), f"{_TITLE} by sorties and by time"))),
        element("h2", f"{_TITLE} and time of each team"),
        _grid(fleet),
        element("p", f"{_NOTE} {fleet.assumptions}", css="note"),
        credit=fleet.credit,
    )


def district_report(sized: DistrictFleets) -> str:
    """Return the report of a district, with the answer, a row for each scenario, and then the table of each."""
    first, *more = sized.answer()
    headings, *rows = [[name, *figures] for *figures, name in sized.rows()]
    if sized.left_out:
        more.append(f"Left out: {', '.join(sized.left_out)}.")
    each = [
        element("section", element("h2", fleet.name), element("p", _in_one_line(fleet.answer())), _grid(fleet))
        for fleet in sized.fleets
    ]
    credits = dict.fromkeys(fleet.credit for fleet in sized.fleets if fleet.credit)
    return page(
        "Drones and batteries for the district",
        element("p", element("b", first)),
        *(element("p", line) for line in more),
        element("figure", Html(charts.image(district_figure(sized), "The batteries and the POS of each scenario"))),
        table(headings, rows),
        element("p", " ".join([_NOTE, *sized.assumptions]), css="note"),
        *each,
        credit="; ".join(credits),
    )


def _in_one_line(answer: list[str]) -> str:
    """Return the lines of an answer as running text."""
    first, *more = answer
    return f"{first} {'; '.join(more)}".removesuffix(".") + "."


def _grid(fleet: Fleet) -> Html:
    """Return the table of a fleet's teams, with the smallest in bold."""
    headings, *rows = fleet.grid()
    smallest = {(team["drones"], team["sorties"]) for team in fleet.smallest}
    cells = [
        [element("b", cell) if (drones, sorties) in smallest else cell for sorties, cell in enumerate(row)]
        for drones, row in enumerate(rows, start=1)
    ]
    return table(headings, cells)


def district_figure(sized: DistrictFleets) -> Figure:
    """Return bars of each scenario's batteries and of the most that can be found there, the easiest first."""
    choices = sized.choices.assign(most=[fleet.best["probability"] for fleet in sized.fleets])
    choices = choices.sort_values(["reaches_target", "batteries", "most"], ascending=[False, True, False])
    figure = Figure(figsize=(9.6, min(1.1 + 0.24 * len(choices), 100)), layout="constrained")
    panels = figure.subplots(1, 1 if sized.target is None else 2, sharey=True, squeeze=False)[0]
    rows = range(len(choices))
    is_enough = choices["reaches_target"] | (sized.target is None)
    most = panels[-1]
    charts.style(most, "POS of the largest team")
    most.barh(rows, choices["most"], color=[line_colour(0) if each else _GREY for each in is_enough])
    most.xaxis.set_major_formatter(PercentFormatter(1))
    if sized.target is not None:
        most.axvline(sized.target, color=_RED, linestyle="--", linewidth=1.2)
        charts.style(panels[0], f"Batteries for a POS of {100 * sized.target:.4g}%")
        bars = panels[0].barh(rows, choices["batteries"].where(is_enough, 0), color=line_colour(0))
        teams = zip(choices["drones"], choices["sorties"], is_enough, strict=True)
        labels = [f"{drones} × {sorties}" if reaches else "not reached" for drones, sorties, reaches in teams]
        panels[0].bar_label(bars, labels, padding=3, fontsize=8)
        panels[0].set_xlim(0, 1.15 * choices["batteries"].max())
        panels[0].set_xlabel("Drones × sorties", fontsize=9)
        panels[0].locator_params(axis="x", integer=True)
    names = [name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 1]}…" for name in choices["name"]]
    panels[0].set_yticks(rows, names, parse_math=False)
    panels[0].set_ylim(len(choices) - 0.4, -0.6)
    for axes in panels:
        axes.grid(False, axis="y")
    return figure


def fleet_figure(fleet: Fleet) -> Figure:
    """Return charts of the POS by the sorties and by the time, with a line for each number of drones."""
    figure = Figure(figsize=(9.6, 4), layout="constrained")
    by_sorties, by_time = figure.subplots(1, 2, sharey=True)
    charts.style(by_sorties, _TITLE)
    charts.style(by_time, "")
    by_time.set_title(fleet.name, loc="right", fontsize=10, parse_math=False)
    _draw(by_sorties, fleet, "sorties", "Sorties per drone")
    _draw(by_time, fleet, "duration_min", "Minutes to the last landing")
    by_sorties.set_xticks(fleet.teams["sorties"].unique())
    by_sorties.set_ylim(0, 1.08 * max(fleet.best["probability"], fleet.target or 0, 1e-4))
    by_sorties.yaxis.set_major_formatter(PercentFormatter(1))
    by_time.set_xlim(left=0)
    charts.add_legend(by_time, by_time.get_legend_handles_labels()[0], loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def _draw(axes: Axes, fleet: Fleet, column: str, label: str) -> None:
    """Draw the POS against a column, with the target, and the probability in reach if that falls short of it."""
    for index, (drones, teams) in enumerate(fleet.teams.groupby("drones")):
        name = f"{drones} drones" if index else "1 drone"
        axes.plot(teams[column], teams["probability"], "o-", color=line_colour(index), markersize=4, label=name)
    if fleet.target is not None:
        axes.axhline(fleet.target, color=_RED, linestyle="--", linewidth=1.2, label="Target")
        if fleet.poa_in_reach < fleet.target:
            axes.axhline(fleet.poa_in_reach, color=INK, linestyle=":", linewidth=1.2, label="In reach")
    if fleet.smallest:
        teams = fleet.teams[fleet.teams["is_smallest"]]
        axes.plot(teams[column], teams["probability"], "o", ms=12, mfc="none", mec=_RED, label="Smallest teams")
    axes.set_xlabel(label, fontsize=9)
