"""The colours that layers and reports share."""

from __future__ import annotations

import colorsys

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
CLUE_COLOUR = "#1a237e"
REACH_COLOUR = "#00695c"
CONFLICT_COLOUR = "#b3ff00e6"  # translucent magenta, which the map has nowhere
_LINE_COLOURS = ("#0b57d0", "#00875a", "#8e24aa", "#00a5bd", "#22262b", "#6a9a00", "#d02f9a", "#5e6fd8")
_LOWEST_QUANTILE = 0.01


def line_colour(index: int) -> str:
    """The colour of the drone or plan at `index`."""
    if index < len(_LINE_COLOURS):
        return _LINE_COLOURS[index]
    # Steps of the golden ratio keep neighbours apart, among the hues from green to purple.
    hue = 0.25 + index * 0.618 % 1 * 0.65
    lightness = 0.3 + index % 3 * 0.08
    rgb = colorsys.hls_to_rgb(hue, lightness, 0.8)
    return "#" + "".join(f"{round(part * 255):02x}" for part in rgb)


def probability_stops(scenario: Scenario) -> list[float]:
    """The cell value at each of `PROBABILITY_COLOURS`, evenly spaced in logs because values span decades."""
    positive = scenario.probability[scenario.probability > 0]
    highest = float(positive.max())
    lowest = float(np.clip(np.quantile(positive, _LOWEST_QUANTILE), highest * 1e-6, highest / 2))
    return [float(stop) for stop in np.geomspace(lowest, highest, len(PROBABILITY_COLOURS))]


def percent_per_km2(scenario: Scenario, cell_value: float) -> str:
    """A cell's value as a density, in two significant digits."""
    density = cell_value * 1e8 / scenario.grid.cell_area_m2
    return np.format_float_positional(density, precision=2, fractional=False, unique=False, trim="-")
