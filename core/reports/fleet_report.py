"""The report of a fleet shows what each team finds, by its sorties and by its time."""

from __future__ import annotations

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ..planning.fleet import Fleet
from . import charts
from .html_page import Html, element, page, table
from .palette import INK, line_colour

_RED = "#bd0026"
_TITLE = "Chance of finding (POS)"


def fleet_report(fleet: Fleet) -> str:
    """Return the report, with the answer, the charts and the table."""
    first, *more = fleet.answer()
    headings, *rows = fleet.grid()
    smallest = {(team["drones"], team["sorties"]) for team in fleet.smallest}
    cells = [
        [element("b", cell) if (drones, sorties) in smallest else cell for sorties, cell in enumerate(row)]
        for drones, row in enumerate(rows, start=1)
    ]
    note = "The time runs to the last landing, with the usual waits of aircraft that share a launch point."
    return page(
        f"Drones and batteries: {fleet.name}" if fleet.name else "Drones and batteries",
        element("p", element("b", first)),
        *(element("p", line) for line in more),
        element("figure", Html(charts.image(fleet_figure(fleet), f"{_TITLE} by sorties and by time"))),
        element("h2", f"{_TITLE} and time of each team"),
        table(headings, cells),
        element("p", f"{note} {fleet.assumptions}", css="note"),
        credit=fleet.credit,
    )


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
