"""Define the colours and the legends' words that layers and reports share."""

from __future__ import annotations

import colorsys
import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import cycle

import numpy as np

from ..probability.scenario import Scenario
from ..values.vocabulary import HIDDEN, LOW_POD, NOT_FLOWN, TOO_HIGH, TREES

CLASS_COLOURS = {
    "structure": "#7b3f3f",
    "road": "#5c5c66",
    "linear": "#d9822b",
    "drainage": "#62b6e0",
    "water": "#2f74c0",
    "brush": "#cdb98c",
    "scrub": "#a9bd7a",
    "woodland": "#6fa570",
    "field": "#e3e9a8",
    "rock": "#c4c0bc",
    "sea": "#cfe3f2",
}
# ColorBrewer's YlOrRd, by Cynthia Brewer. Lines avoid these hues, so that they stand out on the map.
PROBABILITY_COLOURS = ("#ffffcc", "#ffeda0", "#fed976", "#feb24c", "#fd8d3c", "#f03b20", "#bd0026", "#800026")
# ColorBrewer's Blues. Cleared ground is cold, where the map's probability is warm.
POD_COLOURS = ("#deebf7", "#9ecae1", "#4292c6", "#08519c", "#08306b")
CAUSE_COLOURS = {NOT_FLOWN: "#d7301f", TREES: "#1b7837", TOO_HIGH: "#e69f00", LOW_POD: "#8c510a", HIDDEN: "#8e24aa"}
INK = "#22262b"
CLUE_COLOUR = "#1a237e"
REACH_COLOUR = "#6a1b9a"
HAZARD_COLOUR = "#111111"
LANDING_COLOUR = "#a0106a"
PEAK_COLOUR = "#6b4423"
POWER_LINES = ("power line", "minor power line")
LIFTS = ("cable car", "gondola", "chair lift", "goods lift", "zip line", "drag lift")
CONFLICT_COLOUR = "#b3ff00e6"  # translucent magenta, which the map has nowhere
_LINE_COLOURS = ("#0b57d0", "#00875a", "#8e24aa", "#00a5bd", "#22262b", "#6a9a00", "#d02f9a", "#5e6fd8")
TEAM_COLOURS = ("#1a237e", "#004d40", "#6a1b9a", "#3e2723", "#01579b", "#33691e")
_SHARES_BELOW_THE_ENDS = (0.1, 0.98)


def line_colour(index: int) -> str:
    """Return the colour of the drone or the plan at `index`."""
    if index < len(_LINE_COLOURS):
        return _LINE_COLOURS[index]
    # Steps of the golden ratio keep neighbours apart, among the hues from green to purple.
    hue = 0.25 + index * 0.618 % 1 * 0.65
    lightness = 0.3 + index % 3 * 0.08
    rgb = colorsys.hls_to_rgb(hue, lightness, 0.8)
    return "#" + "".join(f"{round(part * 255):02x}" for part in rgb)


def line_colours(names: Iterable[object]) -> dict[object, str]:
    """Return a line colour for each different drone or plan, in the order in which their names first appear."""
    return {name: line_colour(index) for index, name in enumerate(dict.fromkeys(names))}


def team_colours(names: Iterable[object]) -> dict[object, str]:
    """Return a colour for each different team on the ground, in the order in which their names first appear."""
    return dict(zip(dict.fromkeys(names), cycle(TEAM_COLOURS)))


def drone_label(name: object) -> str:
    """Return what a legend calls a drone: "Drone 2" for a number, and else its name, which may be a team's on foot."""
    return f"Drone {name}" if re.fullmatch(r"[\d.]+", str(name)) else str(name)


def probability_stops(scenario: Scenario) -> list[float]:
    """Return the cell value at each of `PROBABILITY_COLOURS`, evenly spaced in logs because values span decades.

    The colours are spent on the ground that holds nearly all of the probability, and not on a few extreme cells.
    """
    values = np.sort(scenario.probability[scenario.probability > 0])
    low, high = values[np.searchsorted(values.cumsum(), np.multiply(_SHARES_BELOW_THE_ENDS, values.sum()))]
    highest = float(high)
    lowest = float(np.clip(low, highest * 1e-6, highest / 2))
    return [float(stop) for stop in np.geomspace(lowest, highest, len(PROBABILITY_COLOURS))]


def densities_in_words(scenario: Scenario, cell_values: Sequence[float]) -> list[str]:
    """Return cell values in two significant digits, per hectare or, if that would hold over half, per 100 m²."""
    per_m2 = np.divide(cell_values, scenario.grid.cell_area_m2)
    area_m2, unit = (10_000, "hectare") if per_m2.max() * 10_000 <= 0.5 else (100, "100 m²")
    digits = partial(np.format_float_positional, precision=2, fractional=False, unique=False, trim="-")
    return [f"{digits(100 * area_m2 * each)}% per {unit}" for each in per_m2]
