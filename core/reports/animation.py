"""Show a plan in motion, as a GIF or an MP4."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.animation import FFMpegWriter
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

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
_INCHES = (6, 6.4)
_DPI = 100


def save_animation(scenario: Scenario, score: Score, file: Path, seconds: float, feedback: Feedback) -> None:
    """Write a plan's flights, from the first take-off to the last landing. Swaths are as wide as on level ground."""
    suffix = file.suffix.lower()
    if suffix not in (".gif", ".mp4"):
        raise OutputError(f"An animation is a GIF or an MP4, so “{file.name}” must end in .gif or .mp4.")
    if suffix == ".mp4" and not FFMpegWriter.isAvailable():
        raise MissingPackageError("An MP4 needs the program ffmpeg. Install it, or end the file's name in .gif.")

    scene = _Scene(scenario, score)
    times_s = np.linspace(0, score.plan.end_s, max(round(seconds * _FRAMES_A_SECOND), 2))
    if suffix == ".gif":
        _write_gif(scene, times_s, file, feedback)
    else:
        _write_mp4(scene, times_s, file, feedback)


def _write_gif(scene: _Scene, times_s: Floats, file: Path, feedback: Feedback) -> None:
    """Write the frames in one set of colours, so that the map does not flicker and only the changes are stored."""
    samples = np.concatenate([scene.frame_at(time_s) for time_s in (0, times_s[-1] / 2, times_s[-1])])
    palette = Image.fromarray(samples[::2, ::2]).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    frames = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in scene.frames(times_s, feedback))
    next(frames).save(file, save_all=True, append_images=frames, duration=1000 / _FRAMES_A_SECOND, loop=0)


def _write_mp4(scene: _Scene, times_s: Floats, file: Path, feedback: Feedback) -> None:
    figure = Figure(figsize=_INCHES, dpi=_DPI)
    FigureCanvasAgg(figure)
    picture = figure.figimage(np.asarray(scene.frame_at(0)))
    writer = FFMpegWriter(_FRAMES_A_SECOND)
    with writer.saving(figure, file, _DPI):
        for frame in scene.frames(times_s, feedback):
            picture.set_data(np.asarray(frame))
            writer.grab_frame()


class _Scene:
    """A scene draws the map once, and for each frame only what moves over it."""

    def __init__(self, scenario: Scenario, score: Score) -> None:
        self._score = score
        figure = Figure(figsize=_INCHES, dpi=_DPI)
        canvas: Any = FigureCanvasAgg(figure)
        self._axes = axes = figure.add_axes((0.06, 0.09, 0.89, 0.835))
        map_figures.draw_scenario(axes, scenario, colour_bar=False)
        map_figures.draw_areas(axes, scenario, score.plan.zones, None)
        map_figures.frame(axes, scenario, map_figures.map_bounds(scenario, [score]))
        axes.autoscale(False)
        self._title = axes.set_title("", loc="left", fontsize=11)
        canvas.draw()
        self._canvas, self._map = canvas, canvas.copy_from_bbox(figure.bbox)

        flights = zip(score.plan.flights, score.plan.owners, strict=True)
        self._tracks = [_Track(axes, flight, line_colour(owner)) for flight, owner in flights]
        self._dots = None if score.persons is None else map_figures.draw_persons(axes, score.persons)
        moving = [self._title, *(artist for track in self._tracks for artist in track.artists)]
        self._moving = sorted(moving if self._dots is None else [*moving, self._dots], key=Artist.get_zorder)

    def frames(self, times_s: Floats, feedback: Feedback) -> Iterator[Image.Image]:
        for done, time_s in enumerate(times_s):
            feedback.progress(done / len(times_s))
            yield self.frame_at(time_s)

    def frame_at(self, time_s: float) -> Image.Image:
        score = self._score
        for track in self._tracks:
            track.show(time_s)
        if self._dots is not None and score.persons is not None:
            found_min = score.persons["time_min"].to_numpy()[: map_figures.MAX_DOTS]
            map_figures.colour_persons(self._dots, found_min <= time_s / 60)
        found = np.interp(time_s / 60, score.timeline["time_min"], score.timeline["probability"])
        self._title.set_text(f"Minute {time_s / 60:.1f}. Chance of finding (POS): {found:.1%}")

        self._canvas.restore_region(self._map)
        for artist in self._moving:
            self._axes.draw_artist(artist)
        return Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")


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
        self.artists: list[Artist] = [self._swath, self._line, self._drone]

    def show(self, time_s: float) -> None:
        """Show the flight as far as it has come at this time."""
        flight = self._flight
        for artist in self.artists:
            artist.set_visible(time_s >= flight.start_s)
        place: Floats = points_at(flight.xy, flight.time_s, np.array([time_s]))
        flown = np.concatenate([flight.xy[flight.time_s <= time_s], place])
        self._swath.set_data(*flown.T)
        self._line.set_data(*flown.T)
        self._drone.set_data(*place.T)
        self._drone.set_visible(flight.start_s <= time_s <= flight.end_s)
