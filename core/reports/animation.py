"""Show a plan in motion, as a GIF or an MP4."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.animation import AbstractMovieWriter, FFMpegWriter, PillowWriter
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from ..flight.resource import Flight
from ..geo.arrays import Floats
from ..geo.lines import points_at
from ..probability.scenario import Scenario
from ..scoring.score import Score
from ..sensing.sweeps import sensor_of
from ..values.errors import MissingPackageError, OutputError
from ..values.feedback import Feedback
from . import map_figures
from .palette import line_colour

_FRAMES_A_SECOND = 10
_DPI = 100


def save_animation(scenario: Scenario, score: Score, file: Path, seconds: float, feedback: Feedback) -> None:
    """Write a plan's flights, from the first take-off to the last landing. Swaths are as wide as on level ground."""
    writer = _writer_for(file)
    figure = Figure(figsize=(6, 6.4))
    FigureCanvasAgg(figure)
    axes = figure.add_axes((0.06, 0.09, 0.89, 0.835))
    map_figures.draw_scenario(axes, scenario, colour_bar=False)
    map_figures.draw_areas(axes, scenario, score.plan.zones, None)
    map_figures.frame(axes, scenario, map_figures.map_bounds(scenario, [score]))
    axes.autoscale(False)
    plan = score.plan
    tracks = [_Track(axes, flight, line_colour(owner)) for flight, owner in zip(plan.flights, plan.owners, strict=True)]
    dots = None if score.persons is None else map_figures.draw_persons(axes, score.persons)

    times_s = np.linspace(0, plan.end_s, max(round(seconds * _FRAMES_A_SECOND), 2))
    with writer.saving(figure, file, _DPI):
        for done, time_s in enumerate(times_s):
            feedback.progress(done / len(times_s))
            for track in tracks:
                track.show(time_s)
            if dots is not None and score.persons is not None:
                found_min = score.persons["time_min"].to_numpy()[: map_figures.MAX_DOTS]
                map_figures.colour_persons(dots, found_min <= time_s / 60)
            found = np.interp(time_s / 60, score.timeline["time_min"], score.timeline["probability"])
            axes.set_title(f"Minute {time_s / 60:.1f}. Chance of finding (POS): {found:.1%}", loc="left", fontsize=11)
            writer.grab_frame()


class _Track:
    """A track draws one flight's swath, line and drone."""

    def __init__(self, axes: Axes, flight: Flight, colour: str) -> None:
        self._flight = flight
        west, east = axes.get_xlim()
        points_per_m = 72 * axes.bbox.width / axes.figure.dpi / (east - west)
        swath_pt = sensor_of(flight.resource).swath_m * points_per_m
        (self._swath,) = axes.plot([], [], color=colour, alpha=0.25, linewidth=swath_pt, solid_capstyle="round")
        (self._line,) = axes.plot([], [], color=colour, linewidth=0.9)
        (self._drone,) = axes.plot([], [], "X", color=colour, markeredgecolor="white", markersize=10, zorder=5)

    def show(self, time_s: float) -> None:
        """Show the flight as far as it has come at this time."""
        flight = self._flight
        if time_s < flight.start_s:
            return
        place: Floats = points_at(flight.xy, flight.time_s, np.array([time_s]))
        flown = np.concatenate([flight.xy[flight.time_s <= time_s], place])
        self._swath.set_data(*flown.T)
        self._line.set_data(*flown.T)
        self._drone.set_data(*place.T)
        self._drone.set_visible(time_s <= flight.end_s)


def _writer_for(file: Path) -> AbstractMovieWriter:
    """Return the writer for a file's extension, or refuse one that has none."""
    if file.suffix.lower() == ".gif":
        return PillowWriter(_FRAMES_A_SECOND)
    if file.suffix.lower() != ".mp4":
        raise OutputError(f"An animation is a GIF or an MP4, so “{file.name}” must end in .gif or .mp4.")
    if not FFMpegWriter.isAvailable():
        raise MissingPackageError("An MP4 needs the program ffmpeg. Install it, or end the file's name in .gif.")
    return FFMpegWriter(_FRAMES_A_SECOND)
