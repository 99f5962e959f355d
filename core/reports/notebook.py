"""Show a scenario or a score in a notebook."""

from __future__ import annotations

from matplotlib.figure import Figure

from ..probability.scenario import Scenario
from ..scoring.score import Score
from ..values.vocabulary import SCORE_TITLES
from . import charts, map_figures
from .html_page import Html, element


def scenario_html(scenario: Scenario) -> str:
    """Return a scenario's map beside its description, as HTML."""
    figure = Figure(figsize=(5.2, 4.4), layout="constrained")
    axes = figure.add_subplot()
    map_figures.draw_scenario(axes, scenario)
    map_figures.frame(axes, scenario, scenario.grid.bounds)
    lines = [f"IPP: {scenario.ipp}", *scenario.describe(), *scenario.describe_case()]
    return _beside(charts.image(figure, "The probability map"), scenario.name, lines)


def score_html(score: Score) -> str:
    """Return a score's curve over time beside its figures, as HTML."""
    title = SCORE_TITLES["probability"]
    curve = charts.over_time({"": score.timeline}, "probability", title)
    _, *lines = score.describe()
    return _beside(curve, f"{title}: {score.probability:.2%}", lines)


def _beside(image: str, title: str, lines: list[str]) -> str:
    """Return an image with a title and lines of text beside it."""
    picture = element("div", Html(image.replace("<img ", '<img width="460" ', 1)))
    words = element("div", element("b", title), *(element("div", line) for line in lines), style="max-width:30em")
    return element("div", picture, words, style="display:flex;flex-wrap:wrap;gap:1em")
