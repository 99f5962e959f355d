"""Draw charts for reports, as images that need no other file."""

from __future__ import annotations

import base64
import io
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from .palette import INK, line_colour


def over_time(timelines: Mapping[str, pd.DataFrame], column: str, title: str) -> str:
    """Return a chart of one score against time, as an HTML image."""
    figure, axes = chart(title, "")
    draw_over_time(axes, timelines, column)
    return image(figure, f"{title} over time")


def draw_over_time(axes: Axes, timelines: Mapping[str, pd.DataFrame], column: str) -> None:
    """Draw one score against time, with a line for each plan in the colour of its index in `timelines`."""
    for index, (name, timeline) in enumerate(timelines.items()):
        axes.plot(timeline["time_min"], timeline[column], color=line_colour(index), linewidth=1.8, label=name)
    if column != "persons_found":
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    else:
        axes.locator_params(axis="y", integer=True)
    axes.set_xlabel("Minutes since the start", fontsize=9)
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=0)


def add_legend(axes: Axes, handles: Sequence[Any], **placing: Any) -> None:
    """Add a legend in which users' names stay text, even one with the leading underscore that matplotlib hides."""
    legend = axes.legend(handles, [""] * len(handles), fontsize=8, **placing)
    for text, handle in zip(legend.get_texts(), handles, strict=True):
        text.set(text=handle.get_label(), parse_math=False)


def chart(title: str, x_label: str) -> tuple[Figure, Axes]:
    """Return an empty chart in the reports' style."""
    figure = Figure(figsize=(4.4, 3.3), layout="constrained")
    axes = figure.add_subplot()
    style(axes, title)
    axes.set_xlabel(x_label, fontsize=9)
    return figure, axes


def style(axes: Axes, title: str) -> None:
    """Give axes a title and the reports' style."""
    axes.set_title(title, loc="left", fontsize=11, fontweight="bold", color=INK)
    axes.tick_params(labelsize=9)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e5e7eb", linewidth=0.7)
    axes.set_axisbelow(True)


def image(figure: Figure, alt: str) -> str:
    """Return an HTML image that holds the figure."""
    data = io.BytesIO()
    FigureCanvasAgg(figure).print_figure(data, format="png", dpi=180, metadata={"Software": None})
    return f'<img alt="{escape(alt)}" src="data:image/png;base64,{base64.b64encode(data.getvalue()).decode()}">'
