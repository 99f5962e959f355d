"""These jobs draw figures on matplotlib axes, and write pictures and animations."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..benchmark.figures import SCORES, THREE_CHARTS_IN, draw_figure_6
from ..benchmark.running import Benchmark
from ..benchmark.tables import SETTING_COLUMNS
from ..flight.mission import Mission
from ..geo.projection import reproject
from ..planning.comparison import Comparison
from ..probability.scenario import Scenario
from ..reports import charts, map_figures
from ..reports.animation import save_animation
from ..scoring.score import Score
from ..values.checks import check_choice, check_kind
from ..values.errors import InputError, OutputError
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from ..values.parameters.planning import SECONDS
from ..values.vocabulary import SCORE_TITLES
from .arguments import File, Lines, Points, named_path, points_of, scenario_of
from .outputs import Staging, staged_outputs
from .scores import score_paths

_MAP_IN = (7, 6)
_STILL = (".png", ".pdf", ".svg")
_MOVING = (".gif", ".mp4")


def plot_scenario(
    scenario: Scenario,
    ax: Axes | None = None,
    *,
    persons: Points | None = None,
    landmarks: bool = True,
    colorbar: bool = True,
) -> Axes:
    """Draw the probability on a log scale, with the rings, the IPP and the clues. The axes are in the scenario's CRS.

    Args:
        scenario: The map.
        ax: The axes to draw on. Without them, pyplot makes a figure.
        persons: Points to draw, such as those of `sample_persons`.
        landmarks: Whether roads, trails, streams and the hills' shade are drawn, where the scenario has them.
        colorbar: Whether the colours get a key.

    Returns:
        The axes.

    Example:
        >>> plot_scenario(load_scenario("steg")).figure.savefig("map.png")
    """
    points = points_of(persons, scenario_of(scenario).crs, "persons")
    ax = ax or _new_axes(_MAP_IN)
    map_figures.draw_scenario(ax, scenario, landmarks, colorbar)
    if points is not None:
        map_figures.draw_persons(ax, reproject(points, scenario.crs))
    map_figures.frame(ax, scenario, scenario.grid.bounds)
    return ax


def plot_features(scenario: Scenario, ax: Axes | None = None) -> Axes:
    """Draw the features that the map was built from, in a colour for each class.

    Args:
        scenario: The map.
        ax: The axes to draw on. Without them, pyplot makes a figure.

    Returns:
        The axes, in the scenario's CRS.

    Example:
        >>> plot_features(load_scenario("steg")).figure.savefig("features.png")
    """
    features = scenario_of(scenario).features
    if features is None or features.empty:
        raise InputError("This map has no features. Open its folder, or use plot_scenario.", "scenario")
    ax = ax or _new_axes(_MAP_IN)
    handles = map_figures.draw_features(ax, reproject(features, scenario.crs))
    charts.add_legend(ax, handles, loc="upper left", bbox_to_anchor=(1, 1))
    map_figures.draw_case(ax, scenario)
    map_figures.frame(ax, scenario, scenario.grid.bounds)
    return ax


def plot_paths(
    scenario: Scenario,
    paths: Lines,
    ax: Axes | None = None,
    *,
    mission: Mission | None = None,
    swath: bool = True,
    landmarks: bool = True,
    colorbar: bool = True,
) -> Axes:
    """Draw paths over the map, in a colour for each drone.

    Args:
        scenario: The map.
        paths: As for `score_paths`; or a `Score`, whose persons are then drawn as found or missed.
        ax: The axes to draw on. Without them, pyplot makes a figure.
        mission: As for `score_paths`.
        swath: Whether the ground in view is tinted.
        landmarks: Whether roads, trails, streams and the hills' shade are drawn, where the scenario has them.
        colorbar: Whether the probability's colours get a key.

    Returns:
        The axes, in the scenario's CRS.

    Example:
        >>> scenario = load_scenario("steg")
        >>> paths = plan_paths(scenario, "pizza", Mission(drones=3, budget_m=5000))
        >>> plot_paths(scenario, paths).figure.savefig("paths.png")
    """
    score = _scored(scenario, paths, mission, DEFAULT_FEEDBACK)
    ax = ax or _new_axes(_MAP_IN)
    map_figures.draw_scenario(ax, scenario, landmarks, colorbar)
    map_figures.draw_score(ax, scenario, score, swath)
    return ax


def plot_scores(
    scores: Score | Mapping[str, Score] | Comparison, ax: Axes | None = None, *, score: str = "probability"
) -> Axes:
    """Draw a score over time, with a line for each plan.

    Args:
        scores: One, several by name, or the result of `compare_plans`.
        ax: The axes to draw on. Without them, pyplot makes a figure.
        score: "probability", "discounted_probability" or "persons_found".

    Returns:
        The axes, in minutes.

    Example:
        >>> compared = compare_plans(load_scenario("steg"), ["pizza", "greedy"], Mission(drones=2, budget_m=3000))
        >>> len(plot_scores(compared).lines)
        2
    """
    check_choice(score, SCORE_TITLES, "score", "score")
    if isinstance(scores, Comparison):
        scores = scores.scores
    named = scores if isinstance(scores, Mapping) else {"": scores}
    for each in named.values():
        check_kind(each, Score, "scores", "Use the result of score_paths or compare_plans.")
        if score not in each.timeline:
            raise InputError("These paths were scored without persons. Give some to score_paths.", "score")
    ax = ax or _new_axes((6, 4))
    charts.style(ax, SCORE_TITLES[score])
    charts.draw_over_time(ax, {name: each.timeline for name, each in named.items()}, score)
    if any(named):
        charts.add_legend(ax, ax.lines[-len(named) :])
    return ax


def plot_benchmark(benchmark: Benchmark | pd.DataFrame, axes: Sequence[Axes] | None = None) -> list[Axes]:
    """Draw the paper's Figure 6: each planner's three mean scores, with a bar for each size, team and budget.

    The whiskers are 95% confidence intervals across scenarios or, with one scenario, across seeds. A star marks a
    planner with failed runs.

    Args:
        benchmark: The result of `run_benchmark`, or some rows of its `results` or of results.csv.
        axes: Three axes to draw on. Without them, pyplot makes a figure.

    Returns:
        The three axes.

    Example:
        >>> benchmark = run_benchmark("steg", ["pizza", "greedy"], drones=[2], budgets_km=[2, 4])
        >>> plot_benchmark(benchmark)[0].figure.savefig("figure-6.png")
    """
    results = benchmark.results if isinstance(benchmark, Benchmark) else benchmark
    needed = {"scenario", "seed", "planner", "error", *SETTING_COLUMNS, *SCORES}
    if not isinstance(results, pd.DataFrame) or results.empty or not needed <= set(results):
        raise InputError("These are no rows of a benchmark's results. Use the result of run_benchmark.", "benchmark")
    three = list(np.ravel(_new_axes(THREE_CHARTS_IN, len(SCORES)) if axes is None else np.array(axes)))
    if len(three) != len(SCORES):
        raise InputError("The figure needs three axes, as pyplot.subplots(1, 3) makes them.", "axes")
    draw_figure_6(three, results.fillna({"error": ""}))
    return three


def animate(
    scenario: Scenario,
    paths: Lines,
    file: File,
    *,
    mission: Mission | None = None,
    seconds: float = 8,
    staging: Staging | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Path:
    """Write the flights in motion over the map, with the time and the chance of finding so far.

    Args:
        scenario: The map.
        paths: As for `score_paths`; or a `Score`, whose persons then turn green as they are found.
        file: A .gif, or a .mp4, which needs the program ffmpeg.
        mission: As for `score_paths`.
        seconds: How long it runs, up to 60.
        staging: A front end's own staging, in which the file waits for its other outputs.
        feedback: Where messages and progress go.

    Returns:
        The file.

    Example:
        >>> scenario = load_scenario("steg", size="small")
        >>> animate(scenario, plan_paths(scenario, "spiral"), "spiral.gif", seconds=0.5).name
        'spiral.gif'
    """
    SECONDS.check(seconds)
    score = _scored(scenario, paths, mission, feedback)
    target = named_path(file)
    with staged_outputs("file", staging=staging) as staging:
        save_animation(scenario, score, staging.path_for(target), seconds, feedback)
    return target


def save_figure(
    scenario: Scenario,
    file: File,
    *,
    paths: Lines | None,
    persons: Points | None,
    seconds: float,
    staging: Staging,
    feedback: Feedback,
) -> None:
    """Stage the map with any paths, as a picture or as an animation of that many `seconds`, by the file's extension."""
    SECONDS.check(seconds)
    target = named_path(file)
    suffix = target.suffix.lower()
    if suffix not in (*_STILL, *_MOVING):
        raise OutputError(f"“{target.name}” must end in one of {', '.join((*_STILL, *_MOVING))}.", "file")
    if paths is None and persons is not None:
        raise InputError("Persons are drawn as found or missed by paths. Give some.", "paths")
    if paths is None and suffix in _MOVING:
        raise InputError("An animation needs paths. Give some, or end the file's name in .png.", "paths")

    score = None if paths is None else score_paths(scenario, paths, persons=persons, feedback=feedback)
    if score is not None and suffix in _MOVING:
        animate(scenario, score, target, seconds=seconds, staging=staging, feedback=feedback)
        return
    figure = Figure(figsize=_MAP_IN, layout="constrained")
    if score is None:
        plot_scenario(scenario, figure.add_subplot())
    else:
        plot_paths(scenario, score, figure.add_subplot())
    figure.savefig(staging.path_for(target), dpi=200)


def _scored(scenario: Scenario, paths: Lines, mission: Mission | None, feedback: Feedback) -> Score:
    """Return the paths' score. One that is given is kept, unless it is in another CRS or a mission overrules it."""
    if not isinstance(paths, Score):
        return score_paths(scenario, paths, mission, feedback=feedback)
    if paths.plan.crs != scenario_of(scenario).crs or mission is not None:
        return score_paths(scenario, paths.plan, mission, paths.persons, feedback=feedback)
    return paths


def _new_axes(size_in: tuple[float, float], count: int = 1) -> Any:
    """Return the axes of a new figure. Nothing else in the product may touch pyplot, which opens windows."""
    from matplotlib import pyplot

    return pyplot.subplots(1, count, figsize=size_in, layout="constrained")[1]
