"""A map, with or without paths, as a picture or an animation."""

from __future__ import annotations

from pathlib import Path

from matplotlib.figure import Figure

from ..files.staging import Staging
from ..probability.scenario import Scenario
from ..reports import map_figures
from ..reports.animation import save_animation
from ..scoring.score import Score
from ..values.errors import InputError, OutputError
from ..values.feedback import Feedback
from ..values.parameters.planning import SECONDS

_STILL = (".png", ".pdf", ".svg")
_MOVING = (".gif", ".mp4")


def save_figure(
    scenario: Scenario, score: Score | None, file: Path, seconds: float, staging: Staging, feedback: Feedback
) -> None:
    """Stage it, in the format of its extension. `seconds` is the length of an animation."""
    SECONDS.check(seconds)
    suffix = file.suffix.lower()
    if suffix not in (*_STILL, *_MOVING):
        raise OutputError(f"“{file.name}” must end in one of {', '.join((*_STILL, *_MOVING))}.")
    if suffix in _MOVING:
        if score is None:
            raise InputError("An animation needs paths. Give some, or end the file's name in .png.", "paths")
        save_animation(scenario, score, staging.path_for(file), seconds, feedback)
        return
    figure = Figure(figsize=(7, 6), layout="constrained")
    axes = figure.add_subplot()
    map_figures.draw_scenario(axes, scenario)
    if score is None:
        map_figures.frame(axes, scenario, scenario.grid.bounds)
    else:
        map_figures.draw_score(axes, scenario, score, swath=True)
    figure.savefig(staging.path_for(file), dpi=200)
