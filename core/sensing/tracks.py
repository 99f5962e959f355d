"""A flight is cut into the short pieces that its sensor takes, so that a small area can be scored by itself."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from ..flight.resource import Flight
from ..geo.arrays import Bools, Floats
from ..values.feedback import SILENT
from .disc import Disc
from .looks import Blocks
from .pinhole import Pinhole
from .sensor import Passes, PersonPasses
from .sweeps import sensor_on
from .tiling import Tiling
from .views import views_of

_SAME = 1e-7  # in metres, seconds and degrees


class Box(NamedTuple):
    """A box is given by its south-west and north-east corners."""

    low: Floats
    high: Floats

    def holds(self, xy: Floats) -> Bools:
        return np.asarray(((xy >= self.low) & (xy <= self.high)).all(axis=1))


class Track(ABC):
    """A track is one flight in short pieces, each with a box around the ground that it may see.

    Each piece has a row of `parameters`, which decide what it sees and when. `changed` has the corners of the boxes of
    all pieces that are not the same as in the track `before`.
    """

    def __init__(self, parameters: Floats, before: Track | None) -> None:
        self._parameters = parameters
        kept = 0 if before is None else _same_rows(parameters, before._parameters)
        old = np.zeros((0, 2, 2)) if before is None else before._boxes
        new = self._boxes_from(kept)
        self._boxes: Floats = np.concatenate([old[:kept], new])
        self.changed: Floats = np.concatenate([old[kept:], new]).reshape(-1, 2)

    @abstractmethod
    def _boxes_from(self, first: int) -> Floats:
        """Return the boxes of the pieces from `first` on, indexed by piece, by corner, and by x and y."""

    @abstractmethod
    def passes(self, box: Box, persons: Floats) -> tuple[Passes, PersonPasses]:
        """Return the passes over the tiles in the box, and over `persons`, who are in it.

        Any passes over other tiles are wrong.
        """

    def near(self, box: Box) -> Bools:
        """Return whether each piece may see ground in the box."""
        (west, south), (east, north) = self._boxes.transpose(1, 2, 0)
        is_near: Bools = (east >= box.low[0]) & (west <= box.high[0]) & (north >= box.low[1]) & (south <= box.high[1])
        return is_near


def track_of(flight: Flight, tiling: Tiling, before: Track | None) -> Track:
    """Return a flight's track. `before` is the track of an earlier version of the flight."""
    sensor = sensor_on(flight)
    if isinstance(sensor, Disc):
        return _DiscTrack(sensor, flight, tiling, before)
    if isinstance(sensor, Pinhole):
        return _CameraTrack(sensor, flight, tiling, before)
    raise TypeError(f"There is no track for a {type(sensor).__name__}.")


class _DiscTrack(Track):
    """A disc's track has legs for its pieces."""

    def __init__(self, disc: Disc, flight: Flight, tiling: Tiling, before: Track | None) -> None:
        self._disc = disc
        self._tiling = tiling
        self._legs = disc.legs(tiling, [flight])
        super().__init__(np.column_stack([self._legs.end, self._legs.end_s]), before)

    def _boxes_from(self, first: int) -> Floats:
        ends = np.stack([self._legs.start[first:], self._legs.end[first:]], axis=1)
        reach_m = self._disc.radius_m + self._tiling.tile_m
        return np.asarray(np.sort(ends, axis=1) + np.array([[-reach_m], [reach_m]]))

    def passes(self, box: Box, persons: Floats) -> tuple[Passes, PersonPasses]:
        is_needed = self.near(box)
        is_needed[:-1] |= is_needed[1:].copy()  # the leg before tells whether a person was in view already
        legs = self._legs.take(np.flatnonzero(is_needed))
        over_persons = self._disc.passes_along_over(persons, legs, SILENT) if len(persons) else PersonPasses.none()
        return self._disc.passes_along(self._tiling, legs, SILENT), over_persons


class _CameraTrack(Track):
    """A camera's track has views for its pieces."""

    def __init__(self, camera: Pinhole, flight: Flight, tiling: Tiling, before: Track | None) -> None:
        self._camera = camera
        self._tiling = tiling
        self._views = views_of([flight], tiling.landscape, camera.swath_m)
        super().__init__(np.column_stack([self._views.start, self._views.end]), before)

    def _boxes_from(self, first: int) -> Floats:
        views = self._views.take(np.arange(first, len(self._views.flight)))
        if not len(views.flight):
            return np.zeros((0, 2, 2))
        return np.stack(self._camera.footage(self._tiling.landscape, views).reach.boxes, axis=1)

    def passes(self, box: Box, persons: Floats) -> tuple[Passes, PersonPasses]:
        landscape = self._tiling.landscape
        footage = self._camera.footage(landscape, self._views.take(np.flatnonzero(self.near(box))))
        over_tiles = self._camera.passes_along(self._tiling, footage, SILENT, Blocks(self._tiling).in_box(*box))
        if not len(persons):
            return over_tiles, PersonPasses.none()
        return over_tiles, self._camera.passes_along_over(persons, landscape, footage, SILENT)


def _same_rows(one: Floats, other: Floats) -> int:
    """Return how many rows at the start of two arrays are the same."""
    common = min(len(one), len(other))
    differing = np.flatnonzero(np.abs(one[:common] - other[:common]) > _SAME)
    return int(differing[0]) // one.shape[1] if len(differing) else common
